//! One appearance of an entry in time, and the window that it is looked for in.

use super::Kind;
use super::clock::{Instant, Wall, When};
use super::zone::Zone;

/// A half-open span of time, and the zone in which dates begin and end.
#[derive(Clone)]
pub struct Window {
    pub from: Instant,
    pub to: Instant,
    pub zone: Zone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// The component that describes it, counted among those of the entry's kind.
    pub part: usize,
    /// Its original place in a series. `None` for a single entry, or for the series as a whole.
    pub slot: Option<When>,
    pub start: Option<When>,
    /// An event's end, or a task's due time.
    pub end: Option<When>,
}

impl Occurrence {
    pub fn anchor(&self) -> Option<When> {
        self.start.or(self.end)
    }

    pub fn span(&self, zone: &Zone) -> Option<std::ops::Range<Instant>> {
        Some(zone.start_of(self.start?)..zone.start_of(self.end?))
    }

    pub fn is_past_due(&self, zone: &Zone, now: Instant) -> bool {
        self.deadline(zone).is_some_and(|deadline| deadline <= now)
    }

    /// A task that is due on a date is late once that day has ended.
    pub fn deadline(&self, zone: &Zone) -> Option<Instant> {
        Some(match self.end? {
            When::Day(date) => zone.instant(Wall::midnight(date).plus_days(1)),
            When::At(instant) => instant,
        })
    }

    pub fn overlaps(&self, kind: Kind, window: &Window) -> bool {
        let Some(anchor) = self.anchor() else {
            return false;
        };
        let start = window.zone.start_of(anchor);
        let last = self.end.unwrap_or(anchor);
        let end = match (kind, last) {
            (Kind::Task, When::Day(date)) => window.zone.instant(Wall::midnight(date).plus_days(1)),
            (Kind::Task, When::At(due)) => due.plus(1),
            _ => window.zone.start_of(last),
        };
        start < window.to && (end > window.from || start >= window.from)
    }
}
