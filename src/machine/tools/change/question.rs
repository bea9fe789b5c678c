//! How a write is put to a person: by calendar, date and time. Only a `Title` may add text of the entry.

use super::scheduling::{NOBODY_IS_NOTIFIED, Scheduling};
use crate::calendar::clock::{Wall, When};
use crate::calendar::{Entry, Kind, Occurrence};
use crate::dav::registry::Place;
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::write::Notice;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Confirmable {
    /// Only when an earlier call asked for it
    #[expect(dead_code, reason = "the engine takes it out before a tool runs")]
    confirm_token: Option<String>,
}

pub fn time_of(call: &Call, occurrence: &Occurrence) -> String {
    let viewer = call.viewer();
    match (occurrence.anchor(), occurrence.start.and(occurrence.end)) {
        (None, _) => "no date".to_owned(),
        (Some(When::At(start)), Some(When::At(end))) if end > start => {
            let (start, end) = (viewer.wall(start), viewer.wall(end));
            let until = if start.day_number() == end.day_number() {
                format!("-{}", end.hour_and_minute())
            } else {
                format!(" to {}", end.readable())
            };
            format!("{}{until} {}", start.readable(), viewer.name())
        }
        (Some(When::Day(first)), Some(When::Day(end))) if (end - first).whole_days() > 1 => {
            format!(
                "{} to {}",
                Wall::midnight(first).readable_date(),
                Wall::midnight(end).plus_days(-1).readable_date()
            )
        }
        (Some(when), _) => viewer.readable_with_zone(when),
    }
}

pub fn size_of(entry: &Entry) -> String {
    entry
        .schedule
        .count()
        .map_or("no known end".to_owned(), |count| {
            counted(count, "occurrence")
        })
}

/// "the event (Mon 2027-01-04 09:00-10:00 Europe/Berlin) in calendar /alice/work/"
pub fn subject(call: &Call, place: &Place, entry: &Entry, occurrence: &Occurrence) -> String {
    let (kind, details) = (entry.schedule.kind, entry.details(occurrence));
    let noun = if kind == Kind::Journal {
        "journal entry"
    } else {
        kind.noun()
    };
    let due = occurrence.end.filter(|_| kind == Kind::Task);
    let time = match (
        due,
        details.created().filter(|_| occurrence.anchor().is_none()),
    ) {
        (Some(due), _) => {
            let start = occurrence
                .start
                .filter(|&start| start != due)
                .map(|start| format!("from {}, ", call.viewer().readable(start)));
            format!(
                "{}due {}",
                start.unwrap_or_default(),
                call.viewer().readable_with_zone(due)
            )
        }
        (_, Some(created)) => format!(
            "no date, created {}",
            call.viewer().readable(When::At(created))
        ),
        _ => time_of(call, occurrence),
    };
    let first = if due.is_some() { "first" } else { "first on" };
    let what = match occurrence.slot {
        Some(_) => format!("one occurrence ({time}) of a repeating {noun}"),
        None if entry.schedule.recurs() => format!(
            "the whole {noun} series ({}, {first} {time})",
            size_of(entry)
        ),
        None => format!("the {noun} ({time})"),
    };
    let attendees = if occurrence.slot.is_some() {
        details
            .attendees(&call.discovery(&place.calendar).own)
            .count()
    } else {
        entry.count_attendees()
    };
    let with = if attendees > 0 {
        format!(" with {}", counted(attendees, "attendee"))
    } else {
        String::new()
    };
    format!("{what}{with} in calendar {}", place.calendar.id())
}

const FOR_GOOD: &str = "This cannot be undone.";
const BUT_NOT_NOTICES: &str = "It can be undone for 30 days, but notices cannot be recalled.";
const NOT_FOR_GOOD: &str = "It can be undone for 30 days.";

pub fn whether_for_good(call: &Call, notice: Notice) -> &'static str {
    if !call.config().history {
        FOR_GOOD
    } else if notice.may_reach_others() {
        BUT_NOT_NOTICES
    } else {
        NOT_FOR_GOOD
    }
}

/// The sentences that close a question: who may hear of it, and whether it is for good.
pub fn consequences(call: &Call, others: &Scheduling) -> String {
    let closing = match others.losses.is_empty() || !call.config().history {
        true => whether_for_good(call, others.notice),
        false if others.losses.iter().any(|loss| loss.is_total()) => return others.sentences(),
        false => "The rest can be put back for 30 days.",
    };
    format!("{} {closing}", others.sentences())
}

/// A question as one line among several, without what their heading says for all. `calendar` is the only one.
pub fn in_brief(call: &Call, question: &str, calendar: Option<&str>) -> String {
    let common = [format!(" {}", call.viewer().name())]
        .into_iter()
        .chain(calendar.map(|id| format!(" in calendar {id}")));
    let routine = [FOR_GOOD, BUT_NOT_NOTICES, NOT_FOR_GOOD, NOBODY_IS_NOTIFIED]
        .map(|sentence| format!(" {sentence}"));
    common
        .chain(routine)
        .fold(question.replacen('?', ".", 1), |line, known| {
            line.replace(&known, "")
        })
}
