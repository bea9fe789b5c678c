//! One step of a change, as its `.json` file holds it.

use crate::calendar::Kind;
use crate::calendar::clock::Instant;
use crate::calendar::value::DateValue;
use crate::dav::registry::{Calendar, Place};
use serde::{Deserialize, Serialize};

/// The format that is written. Format 1, which is read too, knew only changes of one step.
const FORMAT: u32 = 2;

/// What a step has done to its entry.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Edit,
    Delete,
    Move,
}

/// The change that an undo reverses.
#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub id: String,
    /// The change which that one had reversed, and which now stands again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revives: Option<String>,
}

/// Which way occurrences pass between two entries, as seen from the one that is written.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// This entry gets them. Its write comes first, and is taken back unless the other's is made
    /// too.
    Takes,
    /// This entry loses them. Its write is made only while the other has them.
    Gives,
}

/// The bytes of one version of an entry.
#[derive(Serialize, Deserialize)]
pub struct Version(#[serde(with = "crate::dav::bytes")] pub Vec<u8>);

/// The other half of a split series, which is in the same calendar.
#[derive(Serialize, Deserialize)]
pub struct OtherHalf {
    /// Its encoded name.
    pub name: String,
    /// Its version that has the occurrences which pass between the two.
    #[serde(with = "crate::dav::bytes")]
    pub bytes: Vec<u8>,
    pub direction: Direction,
}

/// One step of a change. Its fields are the keys of the file, so none may be renamed.
#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// The identity of the account, as its discovery gives it.
    pub account: String,
    pub action: Action,
    /// The kind of the entry: `event`, `task` or `journal`.
    kind: String,
    /// The id of the calendar that had the entry before the step, or has it after a create.
    pub calendar: String,
    /// The name that apps showed for that calendar, if it had one. Older records lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calendar_name: Option<String>,
    /// The entry's encoded name in that calendar.
    pub name: String,
    /// The id of the calendar that a move has taken the entry to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    /// The name that apps showed for that calendar, if it had one. Older records lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination_name: Option<String>,
    /// The identity of that calendar's account, if it is another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination_account: Option<String>,
    /// The checksum of the step's `.ics` file, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) before_crc32: Option<u32>,
    /// The entry as the step has left it. It is empty after a delete.
    #[serde(with = "crate::dav::bytes")]
    pub after: Vec<u8>,
    /// Whether the server has said that the step was made. After a crash or a lost reply, this
    /// stays false for good.
    pub confirmed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Link>,
    /// The tool that made the change. Older records may lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// How many steps the change was to have. Older records of one step lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) steps: Option<usize>,
    /// When the change was made by this computer's clock, in seconds since 1970. It is stored only
    /// if the id names a later time, which happens when the clock was set back, since ids must go
    /// on rising.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) at: Option<i64>,
    /// What the server's clock showed, if this computer's was more than a day behind it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) server_at: Option<i64>,
    /// The change was made on the command line, and not by an MCP client.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_command: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other_half: Option<OtherHalf>,
    /// The versions that the step stored on its way, for the server to send. One of them stays if
    /// it is cut short.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub announcements: Vec<Version>,
    /// How many other entries had the UID of the entry when it was deleted.
    #[serde(default)]
    pub duplicates: usize,
    /// The steps of the change have nothing to do with each other, and are all in one calendar, as
    /// those of an import are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_bulk: bool,
}

impl Record {
    /// The record of one of the `steps` that a call of `tool` is about to make. It holds no version
    /// of the entry yet, and is not confirmed.
    pub fn new(
        tool: &str,
        steps: usize,
        account: String,
        action: Action,
        kind: Kind,
        place: &Place,
    ) -> Self {
        Self {
            format: FORMAT,
            tool: Some(tool.to_owned()),
            steps: Some(steps),
            account,
            action,
            kind: kind.noun().to_owned(),
            calendar: place.calendar.id().to_owned(),
            calendar_name: shown_name(&place.calendar),
            name: place.name().encoded().to_owned(),
            destination: None,
            destination_name: None,
            destination_account: None,
            before_crc32: None,
            after: Vec::new(),
            confirmed: false,
            undoes: None,
            at: None,
            server_at: None,
            by_command: false,
            other_half: None,
            announcements: Vec::new(),
            duplicates: 0,
            in_bulk: false,
        }
    }

    /// Sets the calendar that a move takes the entry to.
    pub fn set_destination(&mut self, calendar: &Calendar) {
        self.destination = Some(calendar.id().to_owned());
        self.destination_name = shown_name(calendar);
    }

    /// The tool that made the change. Where an older record does not name it, it follows from the
    /// action.
    pub fn tool(&self) -> String {
        if let Some(tool) = &self.tool {
            return tool.clone();
        }
        if self.undoes.is_some() {
            return "undo_change".to_owned();
        }
        let verb = match self.action {
            Action::Create => "create",
            Action::Edit => "update",
            Action::Delete => "delete",
            Action::Move => "move",
        };
        format!("{verb}_{}", self.kind)
    }

    /// When the change was made, given the time in its id.
    pub(super) fn made_at(&self, time_in_id: Instant) -> Instant {
        self.at
            .filter(|at| (0..time_in_id.0).contains(at))
            .map_or(time_in_id, Instant)
    }

    /// Reads a `.json` file. An error says why it cannot be used.
    pub(super) fn parse(bytes: &[u8]) -> Result<(Self, Kind), &'static str> {
        let damaged = "its file is damaged";
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(|_| damaged)?;
        if value["format"].as_u64() > Some(FORMAT.into()) {
            return Err("it was written by a newer caldav-mcp");
        }
        let record = Self::deserialize(value).map_err(|_| damaged)?;
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| kind.noun() == record.kind)
            .ok_or(damaged)?;
        Ok((record, kind))
    }

    /// Checks that `before`, the content of the step's `.ics` file, is what was saved.
    pub(super) fn check_before(&self, before: Option<&[u8]>) -> Result<(), &'static str> {
        let is_needed = self.action != Action::Create;
        if is_needed && (before.is_none() || before.map(crc32fast::hash) != self.before_crc32) {
            return Err("its saved .ics is missing or damaged");
        }
        Ok(())
    }
}

/// The name that apps show for a calendar, cut to a length that every step can afford to store.
fn shown_name(calendar: &Calendar) -> Option<String> {
    const MAX_CHARS: usize = 100;
    Some(calendar.facts.name.as_ref()?.shown(MAX_CHARS).text)
}

/// The time at the start of a change's id. Any other text gives `None`.
pub fn time_of(id: &str) -> Option<Instant> {
    let (time, random) = id.split_once('-')?;
    let is_hexadecimal = random.bytes().all(|byte| byte.is_ascii_hexdigit());
    if time.len() != 16 || random.len() != 12 || !is_hexadecimal {
        return None;
    }
    Some(Instant(DateValue::parse(time)?.wall().0))
}

/// The name of a step's files, without their extension.
pub fn stem(id: &str, step: usize) -> String {
    if step == 0 {
        id.to_owned()
    } else {
        format!("{id}.{step}")
    }
}

/// Reverses [`stem`]. It gives the id, the number of the step and the time in the id.
pub fn read_stem(stem: &str) -> Option<(&str, usize, Instant)> {
    let (id, step) = stem.split_once('.').unwrap_or((stem, "0"));
    Some((id, step.parse().ok()?, time_of(id)?))
}

/// The id that a file belongs to, with the time in that id. A file that is not ours gives `None`.
pub fn change_of(file: &str) -> Option<(&str, Instant)> {
    let stem = file.strip_suffix(".json").or(file.strip_suffix(".ics"))?;
    let (id, _, time) = read_stem(stem)?;
    Some((id, time))
}
