//! Rewrites an edited entry, without changing its meaning, for servers that would misread it or
//! drop a part.

use super::Storage;
use crate::calendar::budget::Budget;
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::{Entry, Kind};

/// Applies the workarounds that this storage needs. The entry's schedule must be read again
/// afterwards.
pub fn adapt(entry: &mut Entry, storage: Storage) {
    if storage.drops_early_overrides {
        name_early_overrides(entry);
    }
    if storage.goes_by_last_status
        && storage.sends_notices
        && entry.schedule.kind == Kind::Event
        && entry.has_attendees()
    {
        end_with_a_live_part(entry);
    }
}

fn part_mut(entry: &mut Entry, index: usize) -> Option<&mut Component> {
    entry
        .document
        .calendar
        .children_mut(entry.schedule.kind.component())
        .nth(index)
}

/// Adds an RDATE for each override that lies before the series' start, so that the server keeps it.
fn name_early_overrides(entry: &mut Entry) {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    let (Some(master), Some(first)) = (schedule.master, schedule.anchor()) else {
        return;
    };
    let mut lines = Vec::new();
    for slot in schedule.overridden().filter_map(|other| other.slot) {
        if slot < first.when() && schedule.slot(slot, &budget).is_none() {
            lines.push(first.frame.moment_at(slot).line("RDATE"));
        }
    }
    if let Some(master) = part_mut(entry, master) {
        master.add_all(lines);
    }
}

/// Moves a part that is not cancelled to the end, for a server that goes by the last STATUS line.
/// Otherwise one cancelled occurrence would cancel the whole series for every attendee.
fn end_with_a_live_part(entry: &mut Entry) {
    if !entry.ends_with_a_cancelled_part() {
        return;
    }
    let details = entry.all_details();
    let overrides = entry.schedule.overridden().map(|other| other.part);
    let in_force: Vec<_> = entry.schedule.master.into_iter().chain(overrides).collect();
    let Some(&live) = in_force
        .iter()
        .find(|&&index| !details[index].is_cancelled())
    else {
        return;
    };
    if let Some(part) = part_mut(entry, live)
        && part.line("STATUS").is_none()
    {
        part.add(Line::new("STATUS", "CONFIRMED"));
    }
    entry
        .document
        .calendar
        .move_to_end(Kind::Event.component(), live);
}
