//! What the view needs to frame a period: its days, its zone and clock changes, and its calendars.

use super::colours;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant, When};
use crate::calendar::zone::Zone;
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use crate::machine::present::{Shortener, as_typed, largest_fitting, non_empty};
use crate::machine::query::Call;
use crate::machine::query::listing::Listing;
use crate::machine::query::not_busy::NotBusy;
use crate::text::{self, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};

const MAX_NAME_LENGTH: usize = 80;
/// A result's limit is divided by this to give the room for the calendars' labels.
const PARTS_FOR_LABELS: usize = 5;
/// The zone's offsets are given for so many days before and after the period too.
const DAYS_OF_OFFSETS_AROUND: i64 = 60;

// The frame of a picture. The page knows no time zones, so all days and times come ready-made.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Legend {
    first_day: String,
    last_day: String,
    timezone: String,
    // The current time on the wall clock of `timezone`.
    local_now: String,
    // The same time in UTC, from which the page can tell how old the result is.
    read_at: String,
    clock_changes: Option<Vec<ClockChange>>,
    // With these the page puts a time from get_event on the same clock as the rows.
    utc_offsets: Vec<UtcOffset>,
    calendars: Vec<CalendarLabel>,
}

// A stretch of time in which the wall clock is so many seconds ahead of UTC.
#[derive(Clone, Serialize, JsonSchema)]
struct UtcOffset {
    from: String,
    to: String,
    seconds: i64,
}

// A jump of the wall clock, as at the start of summer time.
#[derive(Clone, Serialize, JsonSchema)]
struct ClockChange {
    date: String,
    from: String,
    to: String,
}

// How the page names and colours a calendar.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct CalendarLabel {
    id: String,
    // What the rows call it.
    short_name: String,
    name: Option<String>,
    account: Option<String>,
    // Its own colour, or a spare one if it has none or that looks like another calendar's.
    color: Option<String>,
    // It is set if the calendar is a copy of one that is published elsewhere.
    feed: Option<bool>,
    // It is set if its events are not the user's own time, by the settings or by its server's word.
    not_busy: Option<bool>,
    warnings: Option<Vec<&'static str>>,
}

impl Legend {
    pub fn new(call: &Call, listing: &Listing) -> Result<Self> {
        let calendars = call.registry().select(&listing.calendars)?;
        let (mut known, not_busy) = (call.known_calendars(), NotBusy::of(call));
        let (mut labels, mut colours) = (Vec::new(), colours_by_id(call)?);
        for calendar in &calendars {
            let (name, color) = (known.name_in_rows(calendar), colours.remove(calendar.id()));
            labels.push(label(calendar, name, color, &not_busy));
        }
        labels.truncate(call.count_fitting(&labels, PARTS_FOR_LABELS));
        if labels.len() < calendars.len() {
            call.note(format!(
                "For lack of room, only {} of the {} calendars are named.",
                labels.len(),
                calendars.len()
            ));
        }
        let (window, zone) = (&listing.window, &listing.display);
        Ok(Self {
            first_day: zone.wall(window.from).iso_date(),
            last_day: zone.wall(window.to.plus(-1)).iso_date(),
            timezone: zone.name().to_owned(),
            local_now: as_typed(When::At(call.now), zone),
            read_at: call.now.iso_with_millis(),
            clock_changes: non_empty(clock_changes(window, zone)),
            utc_offsets: utc_offsets(window, zone),
            calendars: labels,
        })
    }

    /// Cuts its lists and the texts of its labels.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.list("clock_changes", &mut self.clock_changes);
        for label in shortener.list("calendars", &mut self.calendars) {
            shortener.texts("calendars", &mut label.name);
        }
    }
}

/// Colours all calendars of the call's accounts, so that asking for fewer of them changes none.
fn colours_by_id(call: &Call) -> Result<BTreeMap<String, String>> {
    let registry = call.registry();
    let (mut calendars, mut seen) = (registry.select(&[])?, BTreeSet::new());
    calendars.extend_from_slice(registry.all());
    calendars.retain(|calendar| seen.insert(calendar.id().to_owned()));
    let given: Vec<_> = calendars
        .iter()
        .map(|calendar| calendar.facts.color.as_ref().map(show))
        .collect();
    let ids = calendars.iter().map(|calendar| calendar.id().to_owned());
    Ok(ids.zip(colours::distinct(&given)).collect())
}

fn show(text: &Untrusted) -> String {
    text.shown(MAX_NAME_LENGTH).text
}

fn label(
    calendar: &Calendar,
    short_name: String,
    color: Option<String>,
    not_busy: &NotBusy,
) -> CalendarLabel {
    let facts = &calendar.facts;
    CalendarLabel {
        id: calendar.id().to_owned(),
        short_name,
        name: facts.name.as_ref().map(show),
        account: calendar.account().name().map(str::to_owned),
        color,
        feed: (facts.is_feed || facts.is_subscribed).then_some(true),
        not_busy: (facts.is_transparent || not_busy.lists(calendar)).then_some(true),
        warnings: non_empty(text::inspect(facts.name.iter().chain(&facts.color)).warnings),
    }
}

fn clock_changes(window: &Window, zone: &Zone) -> Vec<ClockChange> {
    let describe = |change: Instant| ClockChange {
        date: zone.wall(change).iso_date(),
        from: zone.wall(change.plus(-1)).plus(1).hour_and_minute(),
        to: zone.wall(change).hour_and_minute(),
    };
    let changes = changes_of_offset(window.from, window.to, zone);
    changes.into_iter().map(describe).collect()
}

fn utc_offsets(window: &Window, zone: &Zone) -> Vec<UtcOffset> {
    let margin = DAYS_OF_OFFSETS_AROUND * DAY;
    let (from, to) = (window.from.plus(-margin), window.to.plus(margin));
    let changes = changes_of_offset(from.plus(1), to, zone);
    let starts = [from].into_iter().chain(changes.iter().copied());
    let ends = changes.iter().copied().chain([to]);
    let describe = |(from, to): (Instant, Instant)| UtcOffset {
        from: from.utc().iso() + "Z",
        to: to.utc().iso() + "Z",
        seconds: zone.offset_at(from),
    };
    starts.zip(ends).map(describe).collect()
}

/// Finds the instants at which the zone's offset changes, by comparing it from day to day.
fn changes_of_offset(from: Instant, to: Instant, zone: &Zone) -> Vec<Instant> {
    let mut changes = Vec::new();
    // It starts a second early, so that a change at the very start is seen too.
    for start in (from.0 - 1..to.0 - 1).step_by(DAY as usize) {
        let after = |seconds: usize| Instant(start).plus(seconds as i64);
        let is_unchanged = |seconds| zone.offset_at(after(seconds)) == zone.offset_at(after(0));
        if is_unchanged(DAY as usize) {
            continue;
        }
        let change = after(largest_fitting(0, DAY as usize, is_unchanged)).plus(1);
        if change < to {
            changes.push(change);
        }
    }
    changes
}
