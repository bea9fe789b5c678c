//! Keeps the form of an all-day series that is written with times in place of dates.
//!
//! Edits work with dates. But other apps match a series' exceptions to its start by their form, and
//! an organiser's server matches a reply in the same way. So the dates that an edit wrote are put
//! into the form that the series came in.

use crate::calendar::Entry;
use crate::calendar::clock::Wall;
use crate::calendar::line::Line;
use crate::calendar::outlook::{Midnight, all_day_flag};
use crate::calendar::rule::{Rule, format_until, with_part};
use crate::calendar::value::DateValue;

/// Rewrites the dates that an edit wrote as times at that midnight. Their meaning stays the same,
/// but the entry's schedule must be read again.
pub fn respell(entry: &mut Entry, midnight: &Midnight) {
    let schedule = &entry.schedule;
    if !schedule.recurs() || !schedule.anchor().is_some_and(|first| first.frame.is_date()) {
        return;
    }
    for part in entry
        .document
        .calendar
        .children_mut(schedule.kind.component())
    {
        // The start and the end must have one form, and only the flag makes times mean days.
        let respells_times =
            all_day_flag(part) == Some(true) && part.line("DTSTART").is_some_and(Line::is_new);
        for line in part.lines_mut() {
            let is_time = respells_times && (line.is("DTSTART") || line.is("DTEND"));
            let is_slot = line.is_new()
                && ["RECURRENCE-ID", "EXDATE", "RDATE"]
                    .iter()
                    .any(|name| line.is(name));
            if (is_time || is_slot)
                && let Some(day) = as_day(DateValue::parse(&line.value()))
            {
                *line = midnight.of(day).written_on(line);
            } else if line.is("RRULE")
                && line.is_new()
                && let Some(day) =
                    as_day(Rule::parse(&line.value()).ok().and_then(|rule| rule.until))
            {
                *line = line.with_value(&with_part(
                    &line.value(),
                    "UNTIL",
                    &format_until(&midnight.of(day)),
                ));
            }
        }
    }
}

fn as_day(date: Option<DateValue>) -> Option<Wall> {
    if let Some(DateValue::Date(day)) = date {
        Some(day)
    } else {
        None
    }
}
