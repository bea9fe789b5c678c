//! Adapts alarms to a series. An alarm at a fixed time rings only once, so it is made to count from
//! the start.

use super::derived::NEVER;
use super::{FieldEdit, NewAlarm};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Instant, Wall};
use crate::calendar::details::is_alarm;
use crate::calendar::line::Line;
use crate::calendar::value::{DateValue, Length};
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Schedule, Window};
use std::collections::BTreeMap;

/// Makes the fixed triggers that are `wanted` relative. Returns whether there were any.
pub fn make_relative(entry: &mut Entry, wanted: impl Fn(&Line) -> bool, viewer: &Zone) -> bool {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    if !schedule.recurs() {
        return false;
    }
    let mut distances = BTreeMap::new();
    let mut changed = false;
    for part in entry
        .document
        .calendar
        .children_mut(schedule.kind.component())
    {
        let related = part.line("DTSTART").is_none().then_some("END");
        let lines = part
            .children_mut("VALARM")
            .filter(|alarm| is_alarm(alarm))
            .flat_map(|alarm| alarm.lines_mut());
        for trigger in
            lines.filter(|line| line.is("TRIGGER") && !line.value_is(NEVER) && wanted(line))
        {
            let Some(at) = DateValue::parse(&trigger.value()).map(DateValue::as_utc) else {
                continue;
            };
            if let Some(length) = distances
                .entry(at)
                .or_insert_with(|| distance(schedule, at, viewer, &budget))
            {
                *trigger =
                    Line::new("TRIGGER", &length.to_string()).with_parameter("RELATED", related);
                changed = true;
            }
        }
    }
    changed
}

/// The same edit with its fixed triggers made relative, if it adds any such alarms to a series.
/// They must be in their final form before it can be told whether the series has them already.
pub fn with_relative_additions(
    edit: &FieldEdit,
    schedule: &Schedule,
    viewer: &Zone,
) -> Option<FieldEdit> {
    let FieldEdit::AddAlarms(alarms) = edit else {
        return None;
    };
    if !schedule.recurs() || alarms.iter().all(|alarm| alarm.fixed_time().is_none()) {
        return None;
    }
    let budget = Budget::for_one_series();
    let relative = |alarm: &NewAlarm| {
        let delay = alarm
            .fixed_time()
            .and_then(|at| distance(schedule, at, viewer, &budget));
        delay.map_or_else(|| alarm.clone(), |delay| alarm.with_delay(delay))
    };
    Some(FieldEdit::AddAlarms(alarms.iter().map(relative).collect()))
}

/// The distance of an alarm at `at` from the start of the occurrence that it is for. That is the
/// first one that is not over by then, or else the last.
fn distance(schedule: &Schedule, at: Instant, viewer: &Zone, budget: &Budget) -> Option<Length> {
    let later = Window {
        from: at,
        to: Instant::MAX,
        zone: viewer.clone(),
    };
    let mut meant = None;
    for occurrence in schedule.in_slot_order(Wall::MIN, budget) {
        meant = occurrence.anchor();
        if occurrence.overlaps(schedule.kind, &later) {
            break;
        }
    }
    let start = meant.filter(|_| !budget.ran_out())?;
    let zone = &schedule.anchor()?.frame.zone;
    Some(Length::seconds(zone.wall(at).0 - zone.wall_of(start).0))
}
