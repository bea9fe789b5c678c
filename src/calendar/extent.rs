//! The stretch of time that an entry stays within, so that a window can pass it over without expanding it.

use super::clock::{DAY, Instant, Wall};
use super::{Schedule, Window};

/// Wall times stand in for instants. The zones of the entry, the viewer and the window may each be a day off UTC,
/// and a task that is due on a date lasts through it.
const MARGIN: i64 = 4 * DAY;

#[derive(Clone, Copy)]
pub struct Extent {
    earliest: Instant,
    latest: Instant,
}

impl Extent {
    pub const ALWAYS: Self = Self { earliest: Instant(i64::MIN), latest: Instant(i64::MAX) };

    /// If not, the entry has no occurrence in the window, and there is nothing to say about it.
    pub fn touches(self, window: &Window) -> bool {
        self.earliest < window.to && window.from <= self.latest
    }
}

impl Schedule {
    /// Never too narrow. Unlimited for an entry with a flaw or without a date, which an answer may have to name.
    pub fn extent(&self) -> Extent {
        if !self.flaws.is_empty() || self.has_this_and_future() || self.parts.iter().any(|part| part.anchor.is_none()) {
            return Extent::ALWAYS;
        }
        let written = self.parts.iter().filter_map(|part| Some(part.anchor.as_ref()?.wall));
        let ruled =
            self.anchor().into_iter().flat_map(|first| self.rules.iter().map(|rule| rule.upper_bound(first.wall)));
        let starts = written.chain(ruled).chain(self.extra_slots.iter().map(|slot| slot.wall));
        let (first, last) =
            starts.fold((Wall::MAX, Wall::MIN), |(first, last), wall| (first.min(wall), last.max(wall)));
        let lengths = self.parts.iter().map(|part| part.length).chain(self.extra_slots.iter().map(|slot| slot.length));
        let longest = lengths.flatten().map(|length| length.nominal()).max().unwrap_or(0).max(0);
        Extent { earliest: Instant(first.0).plus(-MARGIN), latest: Instant(last.0).plus(longest).plus(MARGIN) }
    }
}
