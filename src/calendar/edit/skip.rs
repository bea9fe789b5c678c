//! Leaves dates out of a new series.

use super::{Context, Refusal, editor, refuse};
use crate::calendar::Entry;
use crate::calendar::budget::Budget;
use crate::calendar::clock::{DAY, When};
use crate::calendar::time_argument::TimeArgument;
use std::collections::BTreeMap;

/// The most occurrences that can be left out. Each takes a line of the entry.
const MAX_SKIPPED: usize = 2_000;

/// A stretch of time in which a series is to have no occurrence. It includes both its ends, and the
/// whole day of an end that is a date.
#[derive(Clone, Copy)]
pub struct Gap {
    pub first: TimeArgument,
    pub last: TimeArgument,
}

/// A series without the occurrences that begin in some gaps.
pub struct Skipped {
    pub entry: Entry,
    /// The slots that are left out, in order.
    pub slots: Vec<When>,
    /// The indices of the gaps in which the series had no occurrence anyway.
    pub empty_gaps: Vec<usize>,
}

/// Adds an EXDATE to a series that was just made, for each occurrence that begins in a gap. Dates
/// and times without an offset are on the series' own clock.
pub fn skip(entry: Entry, gaps: &[Gap], context: Context) -> Result<Skipped, Refusal> {
    let schedule = &entry.schedule;
    let (Some(anchor), true) = (schedule.anchor(), schedule.recurs()) else {
        return refuse(
            "`skip` leaves dates out of a series. Give `recurrence` too, or leave `skip` out.",
        );
    };
    let (frame, budget) = (&anchor.frame, Budget::for_one_series());
    let wall_of = |time: TimeArgument| match time {
        TimeArgument::Date(wall) | TimeArgument::Local(wall) => wall,
        _ => frame.zone.wall(time.instant(&frame.zone)),
    };
    let (mut lines, mut empty_gaps) = (BTreeMap::new(), Vec::new());
    for (index, gap) in gaps.iter().enumerate() {
        let rest_of_day = if gap.last.is_date() { DAY - 1 } else { 0 };
        let (first, last) = (wall_of(gap.first), wall_of(gap.last).plus(rest_of_day));
        if last < first {
            return refuse("A range in `skip` ends before it begins. Write it as FIRST/LAST.");
        }
        let mut is_empty = true;
        for slot in schedule.slots(frame.at(first).wall..=last, &budget) {
            is_empty = false;
            lines.insert(slot.when, frame.at(slot.wall).line("EXDATE"));
            if lines.len() > MAX_SKIPPED {
                return refuse(format!(
                    "`skip` would leave out more than the limit of {MAX_SKIPPED} occurrences. \
                     End the series with UNTIL, and create another after the gap."
                ));
            }
        }
        if is_empty {
            empty_gaps.push(index);
        }
    }
    if budget.ran_out() {
        return refuse(
            "The dates in `skip` lie beyond the limit on expanding one series. Give nearer ones.",
        );
    }

    let slots = lines.keys().copied().collect();
    let (component, mut document) = (schedule.kind.component(), entry.document);
    if let Some(series) = document.calendar.children_mut(component).next() {
        series.add_all(lines.into_values());
    }
    let entry = editor::reread(document, context.viewer)?;
    if entry.schedule.count() == Some(0) {
        return refuse(
            "`skip` leaves out every occurrence. Give fewer dates, or let the series run longer.",
        );
    }
    Ok(Skipped {
        entry,
        slots,
        empty_gaps,
    })
}
