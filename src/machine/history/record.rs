//! One step of a change, as its `.json` file holds it.

use crate::calendar::Kind;
use crate::calendar::clock::Instant;
use crate::calendar::value::DateValue;
use crate::dav::registry::Place;
use serde::{Deserialize, Serialize};

/// A change of one step is written as format 1, which every release can undo.
const FORMAT_OF_SEVERAL_STEPS: u32 = 2;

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
    /// This entry gets them. Its write comes first, and is taken back unless the other's is made too.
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

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub account: String,
    pub action: Action,
    /// `event`, `task` or `journal`.
    kind: String,
    /// The calendar's id and the encoded name from before the change.
    pub calendar: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    /// Unless it is `account`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination_account: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) before_crc32: Option<u32>,
    /// What the change left; empty after a delete.
    #[serde(with = "crate::dav::bytes")]
    pub after: Vec<u8>,
    /// False until the server has said so, and for good after a crash or a lost reply.
    pub confirmed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Link>,
    /// Unless the rest implies it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// How many the change was to have, if several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) steps: Option<usize>,
    /// When the change was made by this computer's clock, in seconds since 1970. It is stored only if the id names a
    /// later time, which happens when the clock was set back, since ids must go on rising.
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
    /// The versions that the step stored on its way, for the server to send. One of them stays if it is cut short.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub announcements: Vec<Version>,
    /// For a delete: how many other entries had the same UID then.
    #[serde(default)]
    pub duplicates: usize,
}

impl Record {
    /// With nothing from before or after, and not confirmed.
    pub fn new(account: String, action: Action, kind: Kind, place: &Place) -> Self {
        Self {
            format: 1,
            tool: None,
            steps: None,
            account,
            action,
            kind: kind.noun().to_owned(),
            calendar: place.calendar.id().to_owned(),
            name: place.name().encoded().to_owned(),
            destination: None,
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
        }
    }

    #[must_use]
    pub fn of_a_call(self, tool: &str, steps: usize) -> Self {
        let (format, steps) = if steps > 1 {
            (FORMAT_OF_SEVERAL_STEPS, Some(steps))
        } else {
            (self.format, None)
        };
        Self {
            format,
            steps,
            tool: Some(tool.to_owned()).filter(|tool| *tool != self.tool()),
            ..self
        }
    }

    /// Of 0.1.0, every edit passes for an update.
    pub fn tool(&self) -> String {
        let verb = match self.action {
            _ if let Some(tool) = &self.tool => return tool.clone(),
            _ if self.undoes.is_some() => return "undo_change".to_owned(),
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

    pub(super) fn parse(bytes: &[u8]) -> Result<(Self, Kind), &'static str> {
        let damaged = "its file is damaged";
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(|_| damaged)?;
        if value["format"]
            .as_u64()
            .is_some_and(|format| format > FORMAT_OF_SEVERAL_STEPS.into())
        {
            return Err("it was written by a newer caldav-mcp");
        }
        let record = Self::deserialize(value).map_err(|_| damaged)?;
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| kind.noun() == record.kind)
            .ok_or(damaged)?;
        Ok((record, kind))
    }

    pub(super) fn check_before(&self, before: Option<&[u8]>) -> Result<(), &'static str> {
        let is_needed = self.action != Action::Create;
        if is_needed && (before.is_none() || before.map(crc32fast::hash) != self.before_crc32) {
            return Err("its saved .ics is missing or damaged");
        }
        Ok(())
    }
}

/// `None` unless it is the id of a change.
pub fn time_of(id: &str) -> Option<Instant> {
    let (time, random) = id.split_once('-')?;
    let is_ours = time.len() == 16
        && random.len() == 12
        && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    DateValue::parse(time)
        .filter(|_| is_ours)
        .map(|stamp| Instant(stamp.wall().0))
}

/// The name of a step's files, without their extension.
pub fn stem(id: &str, step: usize) -> String {
    if step == 0 {
        id.to_owned()
    } else {
        format!("{id}.{step}")
    }
}

/// The reverse of [`stem`], with the time of the change.
pub fn read_stem(stem: &str) -> Option<(&str, usize, Instant)> {
    let (id, step) = stem.split_once('.').unwrap_or((stem, "0"));
    Some((id, step.parse().ok()?, time_of(id)?))
}

/// The id that a file belongs to, with the time in that id. `None` for a file that is not ours.
pub fn change_of(file: &str) -> Option<(&str, Instant)> {
    let (id, _, time) = read_stem(file.strip_suffix(".json").or(file.strip_suffix(".ics"))?)?;
    Some((id, time))
}
