//! Says how far off an entry's times may be when its zone had to be guessed.

use super::clock::{HOUR, Instant, When};
use super::moment::{Form, Frame};
use super::zone::Zone;
use super::{Flaw, Occurrence, Schedule};
use std::ops::Range;

/// The offset of the zone furthest to the west, in seconds.
const WESTMOST: i64 = -12 * HOUR;
/// The offset of the zone furthest to the east, in seconds.
const EASTMOST: i64 = 14 * HOUR;
/// No guess is off by more seconds than this.
pub const GREATEST_ERROR: i64 = EASTMOST - WESTMOST;

/// By how many seconds the true time may be earlier or later than the one that was read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Uncertainty {
    earlier: i64,
    later: i64,
}

impl Uncertainty {
    /// The uncertainty of one time that is written in `frame`. It is zero for a date or a known
    /// zone.
    fn of(when: Option<When>, frame: Option<&Frame>, guesses_floating_zone: bool) -> Self {
        let (Some(When::At(at)), Some(frame)) = (when, frame) else {
            return Self::default();
        };
        let is_guessed = match frame.form {
            Form::UnknownTzid(_) => true,
            Form::Floating => guesses_floating_zone,
            _ => false,
        };
        match &frame.zone {
            _ if !is_guessed => Self::default(),
            // The name states an offset, so only summer time is in doubt.
            Zone::Private(_) => Self {
                earlier: HOUR,
                later: HOUR,
            },
            zone => Self {
                earlier: EASTMOST - zone.offset_at(at),
                later: zone.offset_at(at) - WESTMOST,
            },
        }
    }

    /// Widens a span to all the time that it may really cover.
    pub fn widen(self, span: Range<Instant>) -> Range<Instant> {
        span.start.plus(-self.earlier)..span.end.plus(self.later)
    }
}

impl Schedule {
    pub fn has_guessed_zone(&self) -> bool {
        self.flaws.contains(&Flaw::UnknownZone)
    }

    /// Says how far off the occurrence's times may be. Returns `None` if they are certain.
    pub fn uncertainty(&self, occurrence: &Occurrence) -> Option<Uncertainty> {
        if !self.has_guessed_zone() {
            return None;
        }
        let (start_frame, end_frame) = self.frames(occurrence);
        let (start, end) = (
            Uncertainty::of(occurrence.start, start_frame, self.guesses_floating_zone),
            Uncertainty::of(occurrence.end, end_frame, self.guesses_floating_zone),
        );
        let written = Uncertainty {
            earlier: start.earlier.max(end.earlier),
            later: start.later.max(end.later),
        };
        if written != Uncertainty::default() {
            return Some(written);
        }
        // An RDATE may have had the unknown zone as its own, which is not kept.
        let (Some(When::At(slot)), Some(frame)) = (occurrence.slot, start_frame) else {
            return None;
        };
        let is_from_rdate = !self.is_override(occurrence)
            && self
                .extra_slots
                .binary_search_by_key(&frame.zone.wall(slot), |extra| extra.wall)
                .is_ok();
        is_from_rdate.then_some(Uncertainty {
            earlier: GREATEST_ERROR,
            later: GREATEST_ERROR,
        })
    }
}
