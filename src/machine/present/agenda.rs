//! Entries as short rows, each with the ref to act on it: events by day, tasks and journals in a list.

use super::{EntryView, Shortener};
use crate::calendar::clock::{DAY, Wall, When};
use crate::calendar::zone::Zone;
use crate::calendar::{Occurrence, Window};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct AgendaRow {
    #[serde(skip)]
    day: i64,
    time: String,
    summary: String,
    pub r#ref: String,
    location: Option<String>,
    status: Option<String>,
    repeats: Option<bool>,
    pub occurrences: Option<usize>,
    reply: Option<String>,
    calendar: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Day {
    date: String,
    weekday: &'static str,
    events: Vec<AgendaRow>,
}

impl Day {
    /// Cuts the texts of its rows. Every row stays.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        for row in &mut self.events {
            let optional = [&mut row.location, &mut row.status].into_iter().flatten();
            shortener.texts("days", optional.chain([&mut row.summary]));
        }
    }

    fn new(number: i64, events: Vec<AgendaRow>) -> Self {
        let morning = Wall(number * DAY);
        Self {
            date: morning.iso_date(),
            weekday: morning.weekday_name(),
            events,
        }
    }
}

/// One row for each day of the window that the event touches.
pub fn rows(
    occurrence: &Occurrence,
    view: &EntryView,
    short_ref: &str,
    window: &Window,
    viewer: &Zone,
) -> Vec<AgendaRow> {
    let Some((start, end)) = occurrence.start.zip(occurrence.end) else {
        return Vec::new();
    };
    let days_of = if matches!(start, When::Day(_)) {
        &window.zone
    } else {
        viewer
    };
    let (start, end) = (viewer.wall_of(start), viewer.wall_of(end));
    let first = start.max(days_of.wall(window.from)).day_number();
    let last = end
        .min(days_of.wall(window.to))
        .plus(-1)
        .day_number()
        .max(first);
    let status = match view.status.as_deref() {
        status if status != Some("CANCELLED") && view.is_declined => Some("DECLINED".to_owned()),
        status => status
            .filter(|&status| status != "CONFIRMED")
            .map(str::to_owned),
    };
    let row = |day| {
        let (morning, night) = (Wall(day * DAY), Wall((day + 1) * DAY));
        let time = match (start <= morning, end >= night) {
            (true, true) => "all day".to_owned(),
            (_, true) => format!("{}-24:00", start.hour_and_minute()),
            (_, false) => format!(
                "{}-{}",
                start.max(morning).hour_and_minute(),
                end.hour_and_minute()
            ),
        };
        AgendaRow {
            day,
            time,
            summary: view.summary.clone().unwrap_or_default(),
            r#ref: short_ref.to_owned(),
            repeats: view.recurring.then_some(true),
            occurrences: None,
            reply: view.own_reply.clone().filter(|reply| reply != "ACCEPTED"),
            calendar: Some(view.calendar.clone()),
            location: view.location.clone(),
            status: status.clone(),
            warnings: view.warnings.clone(),
        }
    };
    (first..=last).map(row).collect()
}

/// Rows keep their calendar only if they come from several.
pub fn without_a_common_calendar(mut rows: Vec<AgendaRow>) -> Vec<AgendaRow> {
    if rows
        .windows(2)
        .all(|pair| pair[0].calendar == pair[1].calendar)
    {
        rows.iter_mut().for_each(|row| row.calendar = None);
    }
    rows
}

pub fn by_day(rows: Vec<AgendaRow>) -> Vec<Day> {
    let mut days: BTreeMap<i64, Vec<AgendaRow>> = BTreeMap::new();
    rows.into_iter()
        .for_each(|row| days.entry(row.day).or_default().push(row));
    days.into_iter()
        .map(|(number, events)| Day::new(number, events))
        .collect()
}

/// The days of these rows that are not yet among the `begun`, without events.
pub fn new_headings(rows: &[AgendaRow], begun: &mut BTreeSet<i64>) -> Vec<Day> {
    rows.iter()
        .filter(|row| begun.insert(row.day))
        .map(|row| Day::new(row.day, Vec::new()))
        .collect()
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct TaskRow {
    r#ref: String,
    summary: String,
    due: Option<String>,
    overdue: Option<bool>,
    priority: Option<u32>,
    parent: Option<String>,
    repeats: Option<bool>,
    status: Option<String>,
    pub calendar: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

impl TaskRow {
    /// The texts that may be cut.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.status.iter_mut().chain([&mut self.summary])
    }

    pub fn new(
        occurrence: &Occurrence,
        view: EntryView,
        r#ref: String,
        parent: Option<String>,
        zone: &Zone,
    ) -> Self {
        let implied = (!view.is_open).then(|| "COMPLETED".to_owned());
        Self {
            r#ref,
            summary: view.summary.unwrap_or_default(),
            due: occurrence.end.map(|due| as_typed(due, zone)),
            overdue: view.overdue,
            priority: view.priority.filter(|&priority| priority > 0),
            parent,
            repeats: view.recurring.then_some(true),
            status: view
                .status
                .or(implied)
                .filter(|status| status != "NEEDS-ACTION"),
            calendar: Some(view.calendar),
            warnings: view.warnings,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct JournalRow {
    r#ref: String,
    date: Option<String>,
    summary: String,
    pub calendar: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

impl JournalRow {
    /// The texts that may be cut.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        std::iter::once(&mut self.summary)
    }

    pub fn new(occurrence: &Occurrence, view: EntryView, r#ref: String, zone: &Zone) -> Self {
        let date = occurrence.start.map(|start| as_typed(start, zone));
        Self {
            r#ref,
            date,
            summary: view.summary.unwrap_or_default(),
            calendar: Some(view.calendar),
            warnings: view.warnings,
        }
    }
}

pub fn as_typed(when: When, zone: &Zone) -> String {
    let wall = zone.wall_of(when);
    match when {
        When::Day(_) => wall.iso_date(),
        When::At(_) => format!("{}T{}", wall.iso_date(), wall.hour_and_minute()),
    }
}
