//! Small pieces that every result needs.

use crate::calendar::clock::When;
use crate::calendar::zone::Zone;

/// Writes a date, or a time to the minute in that zone, in the form that the tools accept.
pub fn as_typed(when: When, zone: &Zone) -> String {
    let wall = zone.wall_of(when);
    match when {
        When::Day(_) => wall.iso_date(),
        When::At(_) => format!("{}T{}", wall.iso_date(), wall.hour_and_minute()),
    }
}

/// Puts a number before a noun, as in "1 occurrence" and "2 occurrences".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Counts entries, as in "1 entry" and "2 entries".
pub fn entries_counted(count: usize) -> String {
    format!("{count} {}", if count == 1 { "entry" } else { "entries" })
}

/// Turns an empty list into `None`, so that a result leaves it out.
pub fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
