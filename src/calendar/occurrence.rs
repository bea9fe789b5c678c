//! One appearance of an entry in time, and the window that it is looked for in.

use super::Kind;
use super::clock::{Instant, Wall, When};
use super::zone::Zone;

/// The span of time that a listing covers. It includes `from` and excludes `to`.
#[derive(Clone)]
pub struct Window {
    pub from: Instant,
    pub to: Instant,
    /// The zone in which dates begin and end.
    pub zone: Zone,
}

/// One time at which an entry happens. A single entry has one, and a series has many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    /// The index of the part that describes the occurrence, among [`super::Entry::parts`].
    pub part: usize,
    /// The occurrence's original time in its series. It is `None` for a single entry, and for a
    /// series as a whole.
    pub slot: Option<When>,
    pub start: Option<When>,
    /// An event's end, or a task's due time.
    pub end: Option<When>,
}

impl Occurrence {
    /// The time by which the occurrence is placed: its start, or else a task's due time.
    pub fn anchor(&self) -> Option<When> {
        self.start.or(self.end)
    }

    /// The time from the start to the end, if there are both. Dates begin at midnight in `zone`.
    pub fn span(&self, zone: &Zone) -> Option<std::ops::Range<Instant>> {
        Some(zone.start_of(self.start?)..zone.start_of(self.end?))
    }

    pub fn is_past_due(&self, zone: &Zone, now: Instant) -> bool {
        self.deadline(zone).is_some_and(|deadline| deadline <= now)
    }

    /// The instant from which a task is late. For a task that is due on a date, it is the end of
    /// that day.
    pub fn deadline(&self, zone: &Zone) -> Option<Instant> {
        Some(match self.end? {
            When::Day(date) => zone.instant(Wall::midnight(date).plus_days(1)),
            When::At(instant) => instant,
        })
    }

    /// Whether the occurrence belongs in a listing of the window. A task lasts through its due
    /// time, and an occurrence without a length counts where it starts.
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
