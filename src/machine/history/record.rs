//! One change, as its `.json` file holds it.

use crate::calendar::Kind;
use crate::calendar::clock::Instant;
use crate::calendar::value::Stamp;
use crate::dav::registry::Place;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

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

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub(super) account: String,
    pub action: Action,
    /// `event`, `task` or `journal`.
    kind: String,
    /// The encoded path and name from before the change.
    pub calendar: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) before_crc32: Option<u32>,
    /// What the change left; empty after a delete.
    #[serde(with = "crate::dav::bytes")]
    pub after: Vec<u8>,
    /// False until the server has said so, and for good after a crash or a lost reply.
    pub confirmed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<Link>,
}

impl Record {
    /// With nothing from before or after, and not confirmed.
    pub fn new(account: String, action: Action, kind: Kind, place: &Place) -> Self {
        Self {
            format: FORMAT,
            account,
            action,
            kind: kind.noun().to_owned(),
            calendar: place.calendar.id().to_owned(),
            name: place.name().encoded().to_owned(),
            destination: None,
            before_crc32: None,
            after: Vec::new(),
            confirmed: false,
            undoes: None,
        }
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<(Self, Kind), &'static str> {
        let damaged = "its file is damaged";
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(|_| damaged)?;
        if value["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err("it was written by a newer caldav-mcp");
        }
        let record = Self::deserialize(value).map_err(|_| damaged)?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.noun() == record.kind).ok_or(damaged)?;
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
    let is_ours = time.len() == 16 && random.len() == 12 && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    Stamp::parse(time).filter(|_| is_ours).map(|stamp| Instant(stamp.wall().0))
}
