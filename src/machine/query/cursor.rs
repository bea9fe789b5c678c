//! A place in a listing's order, which outlives the entry that was there.

use super::filter::Filter;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::zone::Zone;
use crate::machine::error::{ErrorKind, Result, ToolError};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde::{Deserialize, Serialize};

pub const FORMAT: u8 = 1;

/// An occurrence's calendar, name and slot.
pub type Identity = (String, String, Option<i64>);

#[derive(Serialize, Deserialize)]
pub struct Cursor {
    #[serde(rename = "v")]
    pub format: u8,
    /// A checksum of the tool and its search.
    #[serde(rename = "q")]
    pub question: u32,
    #[serde(rename = "w")]
    pub window: (i64, i64, String),
    #[serde(rename = "c", default, skip_serializing_if = "Vec::is_empty")]
    pub calendars: Vec<String>,
    /// Whatever else the tool needs to go on.
    #[serde(rename = "m", default, skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<String>,
    /// Unless it is only a phrase, which is repeated with each page and checked by `question`.
    #[serde(rename = "f", default, skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    #[serde(rename = "k")]
    pub last: (i64, Identity),
    /// Entries that were at an earlier cursor, and have since moved ahead of it.
    #[serde(rename = "s", default, skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<Identity>,
}

pub fn malformed() -> ToolError {
    ErrorKind::Arguments.error(
        "`after` is not a cursor of this tool. Give `truncated.next_cursor` exactly as it came, or leave it out to start again.",
    )
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let cursor = BASE64
            .decode(text.trim())
            .ok()
            .and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        cursor
            .filter(|cursor| cursor.format == FORMAT)
            .ok_or_else(malformed)
    }

    pub fn format(&self) -> Result<String> {
        Ok(BASE64.encode(serde_json::to_vec(self).map_err(|_| ToolError::bug())?))
    }

    pub fn window(&self, most_days: i64) -> Result<Window> {
        let (from, to) = (Instant(self.window.0), Instant(self.window.1));
        let is_in_reach = (Instant::MIN..to).contains(&from)
            && to <= Instant::MAX
            && to <= from.plus((most_days + 1) * DAY);
        Ok(Window {
            from,
            to,
            zone: Zone::named(&self.window.2)
                .filter(|_| is_in_reach)
                .ok_or_else(malformed)?,
        })
    }
}
