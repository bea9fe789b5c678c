//! From an entry of a file to the entry that is stored.

use super::Context;
use super::conformance::respell_times;
use super::revision::Revision;
use super::unfit::Unfit;
use super::{people, plain};
use crate::calendar::Entry;
use crate::calendar::clock::Instant;
use crate::calendar::document::{Component, Document};
use crate::calendar::edit::storage;
use crate::calendar::line::Line;
use crate::calendar::moment::Frame;
use crate::calendar::split::Piece;
use crate::calendar::used_zones::{UsedZones, first_value, is_a_time, is_floating};
use crate::calendar::value::DateValue;
use crate::calendar::zone::Zone;
use crate::calendar::zone_resolver::ZoneResolver;

/// The property that keeps the UID which an entry shared with others in its file. By it, the entry
/// is found again when one of them is imported later.
const SHARED_UID: &str = "X-CALDAV-MCP-SHARED-UID";

/// An entry of a file, as it is to be stored.
pub struct Imported {
    pub entry: Entry,
    /// Whether its organiser and attendees have been given inert names.
    pub has_inert_people: bool,
    /// Whether an alarm that would mail somebody else, or run a program, now only shows a message.
    pub has_muted_alarms: bool,
    /// The revisions of its parts as the file gives them.
    pub(super) revisions: Vec<Revision>,
}

/// Prepares an entry of a file. Storing the result tells nobody, and its times mean the same to the
/// server and to other apps as they do in the file.
pub fn prepare(piece: &Piece, context: Context) -> Result<Imported, Unfit> {
    if piece.is_busy_period {
        return Err(Unfit::BusyPeriod);
    }
    let viewer = context.viewer;
    let mut document = Document::new(plain::rewrite(&Entry::parse_lines(&piece.bytes)?.calendar)?);
    respell_times(&mut document, piece.kind, viewer);
    let calendar = &mut document.calendar;
    let of_the_file = calendar.line("X-WR-TIMEZONE");
    let floating = of_the_file
        .and_then(|line| Zone::named(line.text().trim()))
        .or_else(|| context.storage.zones_floating_times.then(|| viewer.clone()));
    calendar.remove("X-WR-TIMEZONE");
    for part in calendar.children_mut(piece.kind.component()) {
        name_value_types(part);
        if let Some(zone) = &floating {
            pin_floating_times(part, zone);
        }
    }
    let mut entry = Entry::from_document(document, viewer)?;
    let revisions = Revision::of_each(&entry);

    let changed = people::silence(&mut entry, context);
    let mut used = UsedZones::default();
    for part in entry.document.calendar.children_mut(piece.kind.component()) {
        identify(part, &piece.uid, context.now);
        if let Some(shared) = &piece.shared_uid {
            part.set(Line::with_text(SHARED_UID, shared));
        }
        used.add(part);
    }
    let defined = ZoneResolver::new(&entry.document, viewer);
    for definition in used.missing_definitions(move |tzid| defined.defines(tzid)) {
        entry.document.calendar.prepend_child(definition);
    }
    storage::adapt(&mut entry, context.storage);
    Ok(Imported {
        entry: Entry::parse(&entry.document.to_bytes(), viewer)?,
        has_inert_people: changed.people,
        has_muted_alarms: changed.alarms,
        revisions,
    })
}

/// The UID that a stored entry shared with others in the file that it came from.
pub fn shared_uid_of(bytes: &[u8]) -> Option<String> {
    memchr::memmem::find(bytes, SHARED_UID.as_bytes())?;
    let line = Line::split(bytes).find(|line| line.is(SHARED_UID))?;
    Some(line.text().trim().to_owned())
}

/// Gives a part its one UID, and the DTSTAMP in UTC that servers insist on.
fn identify(part: &mut Component, uid: &str, now: Instant) {
    part.remove_all_but_first(|line| line.is("UID"));
    if part.line("UID").is_none_or(|line| line.text() != uid) {
        part.set(Line::with_text("UID", uid));
    }
    let stamp = part.line("DTSTAMP").and_then(first_value);
    part.set(Line::new(
        "DTSTAMP",
        &stamp.map_or(now, DateValue::as_utc).compact(),
    ));
}

/// Makes the VALUE parameter of each time agree with the value, which is what we go by.
fn name_value_types(part: &mut Component) {
    for line in part.lines_mut().filter(|line| is_a_time(line)) {
        let Some(value) = first_value(line) else {
            continue;
        };
        let is_date = matches!(value, DateValue::Date(_));
        if is_date != line.parameter_is("VALUE", "DATE") {
            *line = line.with_parameter("VALUE", is_date.then_some("DATE"));
        }
    }
}

/// Puts the floating times of a part into that zone.
fn pin_floating_times(part: &mut Component, zone: &Zone) {
    let starts_floating = part.line("DTSTART").is_some_and(is_floating);
    let in_utc = |text: &str| match DateValue::parse(text) {
        Some(DateValue::Local(wall)) => zone.instant(wall).compact(),
        _ => text.to_owned(),
    };
    for line in part.lines_mut() {
        if is_floating(line) {
            *line = match Frame::of(zone).iana() {
                Some(zone) => line.with_parameter("TZID", Some(zone.name())),
                None => line.with_value(&map_pieces(&line.value(), &[',', '/'], in_utc)),
            };
        } else if starts_floating && line.is("RRULE") {
            // Beside a start in a zone, UNTIL must be in UTC (RFC 5545 §3.3.10).
            *line = line.with_value(&map_pieces(&line.value(), &[';', '='], in_utc));
        }
    }
}

/// Converts each piece of a text between its `separators`.
fn map_pieces(text: &str, separators: &[char], convert: impl Fn(&str) -> String) -> String {
    let with_separator = |piece: &str| {
        let bare = piece.trim_end_matches(separators);
        convert(bare) + &piece[bare.len()..]
    };
    text.split_inclusive(separators)
        .map(with_separator)
        .collect()
}
