//! What a write applies to, and how that is put to a person: by calendar, date and time, never by its text.

use super::get::locate;
use crate::calendar::clock::When;
use crate::calendar::details::Audience;
use crate::calendar::edit::Target;
use crate::calendar::{Entry, Occurrence};
use crate::dav::registry::Place;
use crate::machine::call::Call;
use crate::machine::error::{Result, fail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    ThisOccurrence,
    EntireSeries,
}

/// Models ask for it, though it is not advertised.
pub const THIS_AND_FUTURE: &str = "The scope this_and_future is not supported, because no single write makes it exact. Take two steps: \
    end the series with update_event (series_id, and `recurrence` with UNTIL before that occurrence), then create_event for a new series from there.";

#[derive(Deserialize, JsonSchema)]
pub struct Confirmable {
    /// Only when an earlier call asked for it
    #[expect(dead_code, reason = "the server takes it out before a tool runs")]
    confirm_token: Option<String>,
}

/// The part of an entry that an id and a scope name.
pub struct Aim {
    pub target: Target,
    pub scope: Scope,
    /// The occurrence, or else the entry as a whole.
    pub subject: Occurrence,
}

impl Aim {
    pub fn new(entry: &Entry, slot: Option<When>, scope: Option<Scope>) -> Result<Self> {
        let located = locate(entry, slot)?;
        let whole = entry.schedule.whole();
        let (target, scope, subject) = match (located.slot, scope) {
            (Some(slot), Some(Scope::EntireSeries)) => (Target::SeriesAt(slot), Scope::EntireSeries, whole),
            (Some(slot), _) => (Target::Occurrence(slot), Scope::ThisOccurrence, located),
            (None, Some(Scope::ThisOccurrence)) if entry.schedule.recurs() => {
                return fail("That id names the whole series. For one occurrence, use its own `id` from list_events.");
            }
            (None, scope) => (Target::Whole, scope.unwrap_or(Scope::EntireSeries), whole),
        };
        Ok(Self { target, scope, subject })
    }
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
                format!(" to {}", end.spoken())
            };
            format!("{}{until} {}", start.spoken(), viewer.name())
        }
        (Some(when), _) => viewer.spoken_in_full(when),
    }
}

pub fn size_of(entry: &Entry) -> String {
    match entry.schedule.count() {
        Some(1) => "1 occurrence".to_owned(),
        Some(count) => format!("{count} occurrences"),
        None => "no known end".to_owned(),
    }
}

/// "the event (Mon 2027-01-04 09:00-10:00 Europe/Berlin) in calendar /alice/work/"
pub fn subject(call: &Call, place: &Place, entry: &Entry, occurrence: &Occurrence) -> String {
    let (noun, time) = (entry.schedule.kind.noun(), time_of(call, occurrence));
    let what = match occurrence.slot {
        Some(_) => format!("one occurrence ({time}) of a repeating {noun}"),
        None if entry.schedule.recurs() => format!("the whole {noun} series ({}, first on {time})", size_of(entry)),
        None => format!("the {noun} ({time})"),
    };
    format!("{what} in calendar {}", place.calendar.id())
}

pub fn notices(audience: Audience) -> &'static str {
    match audience {
        Audience::Nobody => "Nobody is notified.",
        Audience::Attendees => "Its attendees may be notified.",
        Audience::Organizer => "Its organiser may be notified.",
    }
}

/// The sentences that close a question: who may hear of it, and whether it is for good.
pub fn consequences(call: &Call, audience: Audience) -> String {
    let undo = match (call.keeps_history(), audience) {
        (false, _) => "This cannot be undone.",
        (true, Audience::Nobody) => "It can be undone for 30 days.",
        (true, _) => "It can be undone for 30 days, but notices cannot be recalled.",
    };
    format!("{} {undo}", notices(audience))
}
