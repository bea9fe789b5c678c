//! The ids of entries, which are `TAG.CALENDAR.NAME`, and those of occurrences, which add `.SLOT`.
//!
//! The tag gives the kind and the version of the format. The other parts are in base64url.

use super::href::Name;
use super::reference::Ref;
use super::registry::{Calendar, Place, Registry, RegistryError};
use crate::calendar::Kind;
use crate::calendar::clock::{Instant, Wall, When};
use crate::calendar::moment::Frame;
use crate::calendar::value::DateValue;
use crate::calendar::zone::Zone;
use crate::message::{Message, message};
use crate::setting::Setting;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};

/// Why a text is not the id of an entry that may be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IdError {
    /// It is no id at all. One of this kind was wanted.
    Malformed(&'static str),
    /// It is the id of an entry of this other kind.
    OtherKind(&'static str),
    /// Its calendar is not among those that may be used.
    NotAllowed,
    /// Its calendar could be one of several.
    Unclear(RegistryError),
}

impl IdError {
    /// Says what went wrong and what to do about it.
    pub fn message(&self) -> Message {
        match self {
            Self::Malformed(noun) => message![
                "That is no id or ref of this server. Use a `ref`, `id` or `series_id` exactly as ",
                format!("list_{noun}s gave it."),
            ],
            Self::OtherKind(noun) => message![
                format!("That id belongs to another kind of entry ({noun}). "),
                format!("Use get_{noun}, update_{noun} or delete_{noun}."),
            ],
            Self::NotAllowed => message![
                "That id is not in an available calendar: the calendar is gone, or ",
                Setting::Calendars,
                " does not allow it. List again for current ids.",
            ],
            Self::Unclear(error) => message![
                "That id names no one calendar. ",
                error.message(),
                " List again for current ids.",
            ],
        }
    }
}

impl From<RegistryError> for IdError {
    fn from(error: RegistryError) -> Self {
        Self::Unclear(error)
    }
}

fn tag(kind: Kind) -> &'static str {
    match kind {
        Kind::Event => "e1",
        Kind::Task => "t1",
        Kind::Journal => "j1",
    }
}

/// The id of an entry as a whole.
pub fn series(kind: Kind, calendar: &Calendar, name: &Name) -> String {
    format!(
        "{}.{}.{}",
        tag(kind),
        BASE64.encode(calendar.id()),
        BASE64.encode(name.encoded())
    )
}

/// The id of the occurrence at a slot, or without a slot the id of the series. `frame` is how the
/// series writes its slots, which decides whether the id names a zone.
pub fn with_slot(series_id: &str, slot: Option<When>, frame: Option<&Frame>) -> String {
    let text = match slot {
        None => return series_id.to_owned(),
        Some(When::Day(date)) => format!("VALUE=DATE:{}", Wall::midnight(date).compact_date()),
        Some(slot @ When::At(instant)) => {
            let local = frame.map(|frame| frame.moment_at(slot));
            match local.and_then(|local| Some((local.frame.iana()?, local.wall))) {
                Some((zone, wall)) => format!("TZID={}:{}", zone.name(), wall.compact()),
                None => instant.compact(),
            }
        }
    };
    format!("{series_id}.{}", BASE64.encode(text))
}

/// The kind of entry that an id or a ref says that it names.
pub fn kind_of(id: &str) -> Option<Kind> {
    let given = id.trim().split('.').next()?;
    Kind::ALL
        .into_iter()
        .find(|&kind| tag(kind) == given)
        .or_else(|| Some(Ref::parse(id)?.kind))
}

/// The id of the calendar that an entry's id names.
pub fn calendar_of(id: &str) -> Option<String> {
    String::from_utf8(BASE64.decode(id.trim().split('.').nth(1)?).ok()?).ok()
}

/// Reads the id of an entry of that kind. It gives the place, and the slot if there is one.
pub fn decode(id: &str, kind: Kind, registry: &Registry) -> Result<(Place, Option<When>), IdError> {
    let malformed = || IdError::Malformed(kind.noun());
    let (given, parts) = (
        kind_of(id).ok_or_else(malformed)?,
        id.trim().split('.').skip(1),
    );
    if given != kind {
        return Err(IdError::OtherKind(given.noun()));
    }
    let texts = parts
        .map(|part| String::from_utf8(BASE64.decode(part).ok()?).ok())
        .collect::<Option<Vec<_>>>()
        .ok_or_else(malformed)?;
    let (path, name, slot) = match texts.as_slice() {
        [path, name] => (path, name, None),
        [path, name, slot] => (path, name, Some(read_slot(slot).ok_or_else(malformed)?)),
        _ => return Err(malformed()),
    };
    let calendar = registry.with_id(path)?.ok_or(IdError::NotAllowed)?;
    Ok((
        Place::new(&calendar, Name::new(name))
            .filter(|_| !name.contains('/'))
            .ok_or_else(malformed)?,
        slot,
    ))
}

/// Reads a slot as [`with_slot`] writes it.
fn read_slot(text: &str) -> Option<When> {
    let (parameters, value) = text.rsplit_once(':').unwrap_or(("", text));
    Some(match DateValue::parse(value)? {
        DateValue::Date(day) => When::Day(day.date()),
        DateValue::Utc(wall) => When::At(Instant(wall.0)),
        DateValue::Local(wall) => {
            let name = parameters
                .split(';')
                .find_map(|parameter| parameter.strip_prefix("TZID="))?;
            When::At(Zone::named(name)?.instant(wall))
        }
    })
}
