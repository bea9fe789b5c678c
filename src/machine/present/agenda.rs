//! Events as short rows, grouped by day. Each row has the ref with which to act on its event.

use super::{EntryView, Shortener, as_typed};
use crate::calendar::clock::{DAY, Wall, When};
use crate::calendar::zone::Zone;
use crate::calendar::{Occurrence, Window};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

// One event on one day.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct AgendaRow {
    // The number of the day under which the row stands.
    #[serde(skip)]
    day: i64,
    // The part of that day which the event takes.
    time: String,
    // The event's real start, if that lies before the day.
    starts: Option<String>,
    // The event's real end, if that lies after the day.
    ends: Option<String>,
    summary: String,
    pub r#ref: String,
    location: Option<String>,
    status: Option<String>,
    repeats: Option<bool>,
    // How many occurrences the row stands for, in a search with `one_per_series`.
    occurrences: Option<usize>,
    // The user's answer to the invitation, unless they have accepted it.
    reply: Option<String>,
    organizing: Option<bool>,
    clashes: Option<bool>,
    calendar: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

// A day that has events, with their rows.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Day {
    date: String,
    weekday: &'static str,
    events: Vec<AgendaRow>,
}

impl Day {
    fn new(number: i64, events: Vec<AgendaRow>) -> Self {
        let morning = Wall(number * DAY);
        Self {
            date: morning.iso_date(),
            weekday: morning.weekday_name(),
            events,
        }
    }

    /// Cuts the texts of its rows. Every row stays.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        for row in &mut self.events {
            let optional = [&mut row.location, &mut row.status].into_iter().flatten();
            shortener.texts("days", optional.chain([&mut row.summary]));
        }
    }
}

/// An event's time on the wall clock of the zone in which it is shown.
pub struct EventTime {
    start: Wall,
    end: Wall,
    /// Its start as a result gives it, which for whole days is the first of them.
    pub first: String,
    /// Its end as a result gives it, which for whole days is the last of them.
    pub last: String,
    /// The numbers of those of its days that lie in the window.
    pub days: RangeInclusive<i64>,
}

impl EventTime {
    /// Places an occurrence on the days of the `display` zone, unless it has no time.
    pub fn new(occurrence: &Occurrence, window: &Window, display: &Zone) -> Option<Self> {
        let (start, end) = (occurrence.start?, occurrence.end?);
        // A date is the same in every zone, so the window's own zone says which dates are in it.
        let zone_of_days = match start {
            When::Day(_) => &window.zone,
            When::At(_) => display,
        };
        let first = as_typed(start, display);
        let last = match end {
            When::Day(_) => display.wall_of(end).plus_days(-1).iso_date(),
            When::At(_) => as_typed(end, display),
        };
        let (start, end) = (display.wall_of(start), display.wall_of(end));
        let first_day = start.max(zone_of_days.wall(window.from)).day_number();
        let last_day = end.min(zone_of_days.wall(window.to)).plus(-1).day_number();
        Some(Self {
            start,
            end,
            first,
            last,
            days: first_day..=last_day.max(first_day),
        })
    }

    /// Leaves the event only the first of its days, so that it gets one row.
    pub fn keep_first_day(&mut self) {
        self.days = *self.days.start()..=*self.days.start();
    }

    /// Says which part of the day with that number the event takes.
    fn hours_on(&self, day: i64) -> String {
        let (morning, night) = (Wall(day * DAY), Wall((day + 1) * DAY));
        let from = self.start.max(morning).hour_and_minute();
        if self.end < night {
            format!("{from}-{}", self.end.hour_and_minute())
        } else if self.start > morning {
            format!("{from}-24:00")
        } else {
            "all day".to_owned()
        }
    }
}

/// What a row says about its event that the event's own view does not tell.
pub struct RowFacts {
    pub short_ref: String,
    /// The short name of its calendar.
    pub calendar: String,
    /// Whether it overlaps other busy time.
    pub clashes: bool,
    /// How many occurrences it stands for, if a search shows its series once.
    pub occurrences: Option<usize>,
}

/// Makes a row for each of the event's days.
pub fn rows(time: &EventTime, view: &EntryView, facts: &RowFacts) -> Vec<AgendaRow> {
    let status = match view.status.as_deref() {
        Some("CANCELLED") => Some("CANCELLED"),
        _ if view.is_declined => Some("DECLINED"),
        Some("CONFIRMED") => None,
        other => other,
    };
    let row = |day| AgendaRow {
        day,
        time: time.hours_on(day),
        starts: (time.start < Wall(day * DAY)).then(|| time.first.clone()),
        ends: (time.end > Wall((day + 1) * DAY)).then(|| time.last.clone()),
        summary: view.summary.clone().unwrap_or_default(),
        r#ref: facts.short_ref.clone(),
        location: view.location.clone(),
        status: status.map(str::to_owned),
        repeats: view.recurring.then_some(true),
        occurrences: facts.occurrences,
        reply: view.own_reply.clone().filter(|reply| reply != "ACCEPTED"),
        organizing: view.is_own_meeting.then_some(true),
        clashes: facts.clashes.then_some(true),
        calendar: Some(facts.calendar.clone()),
        warnings: view.warnings.clone(),
    };
    time.days.clone().map(row).collect()
}

/// Takes the calendar out of the rows if they all have the same one.
pub fn drop_common_calendar(rows: &mut [AgendaRow]) {
    if rows.iter().all(|row| row.calendar == rows[0].calendar) {
        for row in rows {
            row.calendar = None;
        }
    }
}

/// Groups the rows by their day, earliest first. Within a day they keep their order.
pub fn by_day(rows: Vec<AgendaRow>) -> Vec<Day> {
    let mut days: BTreeMap<i64, Vec<AgendaRow>> = BTreeMap::new();
    for row in rows {
        days.entry(row.day).or_default().push(row);
    }
    days.into_iter()
        .map(|(number, events)| Day::new(number, events))
        .collect()
}

/// Gives an empty [`Day`] for each day of these rows that is not yet among the `begun` ones, and
/// adds those days to `begun`. A page needs them to know how long it is.
pub fn new_headings(rows: &[AgendaRow], begun: &mut BTreeSet<i64>) -> Vec<Day> {
    let mut headings = Vec::new();
    for row in rows {
        if begun.insert(row.day) {
            headings.push(Day::new(row.day, Vec::new()));
        }
    }
    headings
}
