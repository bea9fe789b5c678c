//! Converts between instants and wall-clock times.

use super::budget::Budget;
use super::clock::{DAY, Instant, Wall, When};
use super::iana::Iana;
use super::value::format_offset;
use super::windows_zones;
use std::rc::Rc;

/// The definition of a zone that has no IANA name.
pub trait Offsets {
    /// The zone's offset at that instant, in seconds east of UTC.
    fn offset_at(&self, instant: Instant) -> i64;

    /// The budget from which its rules are followed, if they are costly. Once that has run out, an
    /// offset may be wrong.
    fn budget(&self) -> Option<&Budget>;
}

/// A zone that is always this many seconds east of UTC.
struct Fixed(i64);

impl Offsets for Fixed {
    fn offset_at(&self, _: Instant) -> i64 {
        self.0
    }

    fn budget(&self) -> Option<&Budget> {
        None
    }
}

/// A time zone.
#[derive(Clone)]
pub enum Zone {
    Utc,
    Iana(Iana),
    /// A zone that one entry defines for itself.
    Private(Rc<dyn Offsets>),
}

impl Zone {
    /// Finds an IANA name, or else what Windows calls a zone.
    pub fn named(name: &str) -> Option<Self> {
        let zone = Iana::named(name).or_else(|| windows_zones::find(name))?;
        Some(if zone.name() == "UTC" {
            Self::Utc
        } else {
            Self::Iana(zone)
        })
    }

    pub fn fixed(offset: i64) -> Self {
        Self::Private(Rc::new(Fixed(offset)))
    }

    /// The zone's name, which is safe to show because it never comes from an entry.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Utc => "UTC",
            Self::Iana(zone) => zone.name(),
            Self::Private(_) => "the entry's own zone",
        }
    }

    /// The zone's offset at that instant, in seconds east of UTC.
    pub fn offset_at(&self, instant: Instant) -> i64 {
        match self {
            Self::Utc => 0,
            Self::Iana(zone) => zone.offset_at(instant),
            Self::Private(zone) => zone.offset_at(instant),
        }
    }

    /// What the clocks of the zone show at that instant.
    pub fn wall(&self, instant: Instant) -> Wall {
        instant.utc().plus(self.offset_at(instant))
    }

    /// The instant at which the clocks show `wall`. In an hour that they repeat, it is the first
    /// pass. An hour that they skip is read with the offset from before the change (RFC 5545
    /// §3.3.5).
    pub fn instant(&self, wall: Wall) -> Instant {
        let read_with = |offset: i64| Instant(wall.0).plus(-offset);
        let before = self.offset_at(Instant(wall.0).plus(-DAY));
        let after = self.offset_at(Instant(wall.0).plus(DAY));
        let is_consistent = |offset| self.offset_at(read_with(offset)) == offset;
        if before == after || is_consistent(before) || !is_consistent(after) {
            read_with(before)
        } else {
            read_with(after)
        }
    }

    /// The instant at which `when` begins. A date begins at its midnight in this zone.
    pub fn start_of(&self, when: When) -> Instant {
        match when {
            When::Day(date) => self.instant(Wall::midnight(date)),
            When::At(instant) => instant,
        }
    }

    /// What the clocks of the zone show when `when` begins.
    pub fn wall_of(&self, when: When) -> Wall {
        match when {
            When::Day(date) => Wall::midnight(date),
            When::At(instant) => self.wall(instant),
        }
    }

    /// The earliest and the latest wall time that could stand for an instant. They differ only
    /// within a day of a clock change.
    pub fn walls_around(&self, instant: Instant) -> (Wall, Wall) {
        let [before, after] =
            [-DAY, DAY].map(|away| instant.utc().plus(self.offset_at(instant.plus(away))));
        (before.min(after), before.max(after))
    }

    /// Formats an instant like `2027-01-04T09:00:00+01:00`, with `Z` for an offset of zero.
    pub fn iso(&self, instant: Instant) -> String {
        // RFC 3339 has no seconds in an offset, which local mean times have.
        match self.offset_at(instant) / 60 * 60 {
            0 => instant.utc().iso() + "Z",
            offset => instant.utc().plus(offset).iso() + &format_offset(offset, ":"),
        }
    }

    /// Formats a time or a date for a person, like `Tue 2027-01-05 15:00` or `Tue 2027-01-05`.
    pub fn readable(&self, when: When) -> String {
        match when {
            When::Day(date) => Wall::midnight(date).readable_date(),
            When::At(instant) => self.wall(instant).readable(),
        }
    }

    /// Formats as [`Zone::readable`] does, and adds the zone's name after a time.
    pub fn readable_with_zone(&self, when: When) -> String {
        match when {
            When::Day(_) => self.readable(when),
            When::At(_) => format!("{} {}", self.readable(when), self.name()),
        }
    }
}
