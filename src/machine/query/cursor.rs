//! The cursor of a listing: the whole question, and how far its pages have got.
//!
//! It holds a position in the listing's order rather than a count, so it stays right when entries
//! come and go between two pages. The fields have short names, because a model must copy it.

use super::filter::Filter;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::zone::Zone;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The version of the cursor's fields. A cursor of any other version is refused.
pub const FORMAT: u8 = 2;

/// What the next page of a listing needs to know.
#[derive(Serialize, Deserialize)]
pub struct Cursor {
    #[serde(rename = "v")]
    pub format: u8,
    #[serde(rename = "q")]
    pub kind: ListingKind,
    #[serde(rename = "w")]
    pub window: PinnedWindow,
    /// The calendars as the first page named them.
    #[serde(rename = "c", default, skip_serializing_if = "Vec::is_empty")]
    pub calendars: Vec<String>,
    #[serde(rename = "m", default, skip_serializing_if = "BTreeSet::is_empty")]
    pub modes: BTreeSet<Mode>,
    #[serde(rename = "f")]
    pub filter: Filter,
    #[serde(rename = "z", default, skip_serializing_if = "Option::is_none")]
    pub display_timezone: Option<String>,
    /// When the last occurrence of the page starts, in seconds since 1970.
    #[serde(rename = "t")]
    pub last_start: i64,
    /// The last occurrence of the page.
    #[serde(rename = "k")]
    pub last: Identity,
    /// Occurrences that ended an earlier page and have since moved ahead. They are not shown twice.
    #[serde(rename = "s", default, skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<Identity>,
}

/// The tool that a listing belongs to. A cursor is good only for the tool that gave it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ListingKind {
    Events,
    Search,
    Tasks,
    Journals,
    Calendar,
}

/// A switch that the first page of a listing sets for all of its pages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Entries are shown as short rows.
    Agenda,
    /// Completed and cancelled tasks are listed too.
    WithClosed,
    /// Only entries without a date are listed.
    Undated,
    /// Only late tasks are listed.
    Overdue,
    /// Tasks are listed whatever their date.
    AnyDate,
}

/// The window of the first page, with its ends in seconds since 1970.
#[derive(Serialize, Deserialize)]
pub struct PinnedWindow {
    #[serde(rename = "f")]
    from: i64,
    #[serde(rename = "t")]
    to: i64,
    #[serde(rename = "z")]
    zone: String,
}

/// What tells one occurrence from all others, whenever it takes place.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// The id of its calendar.
    #[serde(rename = "c")]
    pub calendar: String,
    /// The percent-encoded name of its entry.
    #[serde(rename = "n")]
    pub name: String,
    /// Its slot in a series, in seconds since 1970.
    #[serde(rename = "s", default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<i64>,
}

/// The one field that the cursors of all versions have.
#[derive(Deserialize)]
struct Version {
    #[serde(rename = "v")]
    format: u8,
}

impl Cursor {
    /// Reads the text that [`Cursor::encode`] has made.
    pub fn parse(text: &str) -> Result<Self> {
        let json = BASE64.decode(text.trim()).map_err(|_| malformed())?;
        let version: Version = serde_json::from_slice(&json).map_err(|_| malformed())?;
        if version.format != FORMAT {
            return fail(
                "`after` is a cursor of another version of this server. Leave it out and list \
                 again from the start.",
            );
        }
        serde_json::from_slice(&json).map_err(|_| malformed())
    }

    /// Makes the text that a result gives as `next_cursor`.
    pub fn encode(&self) -> Result<String> {
        let json = serde_json::to_vec(self).map_err(|_| ToolError::bug())?;
        Ok(BASE64.encode(json))
    }
}

impl PinnedWindow {
    pub fn new(window: &Window) -> Self {
        Self {
            from: window.from.0,
            to: window.to.0,
            zone: window.zone.name().to_owned(),
        }
    }

    /// Gives the window back. Anybody can make up a cursor, so its length is checked again.
    pub fn open(&self, max_days: i64) -> Result<Window> {
        let (from, to) = (Instant(self.from), Instant(self.to));
        // The extra day allows for a change of the clocks within the window.
        let is_valid = (Instant::MIN..to).contains(&from)
            && to <= Instant::MAX
            && to <= from.plus((max_days + 1) * DAY);
        match Zone::named(&self.zone) {
            Some(zone) if is_valid => Ok(Window { from, to, zone }),
            _ => Err(malformed()),
        }
    }
}

fn malformed() -> ToolError {
    ErrorKind::Arguments.error(
        "`after` is not a cursor of this tool. Give `truncated.next_cursor` exactly as it came, or \
         leave it out to start again.",
    )
}
