//! Keeping free slots to the user's working hours.

use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Wall};
use crate::calendar::zone::Zone;
use crate::config::WorkingHours;
use std::time::Duration;

/// Gives the parts of the `free` spans that lie within the working hours, which go by the clock of
/// `zone`. The spans must be in order, and so are the parts.
pub fn within_working_hours(free: &[Span], hours: &WorkingHours, zone: &Zone) -> Vec<Span> {
    let mut parts: Vec<Span> = Vec::new();
    for span in free {
        for day in zone.wall(span.start).day_number()..=zone.wall(span.end).day_number() {
            let midnight = Wall(day * DAY);
            let at = |time: Duration| zone.instant(midnight.plus(time.as_secs() as i64));
            for shift in hours.on(midnight.date().weekday()) {
                let part = at(shift.start).max(span.start)..at(shift.end).min(span.end);
                match parts.last_mut() {
                    _ if part.is_empty() => {}
                    // A shift that goes on past midnight comes as two, which are joined here.
                    Some(last) if part.start <= last.end => last.end = last.end.max(part.end),
                    _ => parts.push(part),
                }
            }
        }
    }
    parts
}
