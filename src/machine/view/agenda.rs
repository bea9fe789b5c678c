//! Events by day, in as few bytes as a person's overview needs.

use super::EntryView;
use crate::calendar::clock::{DAY, Wall, When};
use crate::calendar::zone::Zone;
use crate::calendar::{Occurrence, Window};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct AgendaRow {
    #[serde(skip)]
    day: i64,
    time: String,
    summary: String,
    location: Option<String>,
    status: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Day {
    date: String,
    weekday: &'static str,
    events: Vec<AgendaRow>,
}

/// One row for each day of the window that the event touches.
pub fn rows(occurrence: &Occurrence, view: &EntryView, window: &Window, viewer: &Zone) -> Vec<AgendaRow> {
    let Some((start, end)) = occurrence.start.zip(occurrence.end) else { return Vec::new() };
    let days_of = if matches!(start, When::Day(_)) { &window.zone } else { viewer };
    let (start, end) = (viewer.wall_of(start), viewer.wall_of(end));
    let first = start.max(days_of.wall(window.from)).day_number();
    let last = end.min(days_of.wall(window.to)).plus(-1).day_number().max(first);
    let status = match view.status.as_deref() {
        status if status != Some("CANCELLED") && view.is_declined() => Some("DECLINED".to_owned()),
        status => status.filter(|&status| status != "CONFIRMED").map(str::to_owned),
    };
    let row = |day| {
        let (morning, night) = (Wall(day * DAY), Wall((day + 1) * DAY));
        let time = match (start <= morning, end >= night) {
            (true, true) => "all day".to_owned(),
            (_, true) => format!("{}-24:00", start.hour_and_minute()),
            (_, false) => format!("{}-{}", start.max(morning).hour_and_minute(), end.hour_and_minute()),
        };
        AgendaRow {
            day,
            time,
            summary: view.summary.clone().unwrap_or_default(),
            location: view.location.clone(),
            status: status.clone(),
            warnings: view.warnings.clone(),
        }
    };
    (first..=last).map(row).collect()
}

pub fn by_day(rows: impl IntoIterator<Item = AgendaRow>) -> Vec<Day> {
    let mut days: BTreeMap<i64, Vec<AgendaRow>> = BTreeMap::new();
    rows.into_iter().for_each(|row| days.entry(row.day).or_default().push(row));
    let day = |(number, events)| Day {
        date: Wall(number * DAY).iso_date(),
        weekday: Wall(number * DAY).weekday_name(),
        events,
    };
    days.into_iter().map(day).collect()
}
