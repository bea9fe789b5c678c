//! How far off the times of an entry may be whose zone is a guess.

use super::clock::{HOUR, Instant, When};
use super::moment::{Form, Frame};
use super::zone::Zone;
use super::{Flaw, Occurrence, Schedule};
use std::ops::Range;

/// The offsets of the zones furthest to the west and to the east.
const WESTMOST: i64 = -12 * HOUR;
const EASTMOST: i64 = 14 * HOUR;
/// No guess is further off than this.
pub const GREATEST_ERROR: i64 = EASTMOST - WESTMOST;

/// By how many seconds the true time may be earlier or later than the one that was read.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Uncertainty {
    earlier: i64,
    later: i64,
}

impl Uncertainty {
    fn of(when: Option<When>, frame: Option<&Frame>) -> Self {
        match (when, frame) {
            // The name states an offset, so only summer time is in doubt.
            (
                Some(When::At(_)),
                Some(Frame {
                    form: Form::UnknownTzid(_),
                    zone: Zone::Private(_),
                }),
            ) => Self {
                earlier: HOUR,
                later: HOUR,
            },
            (
                Some(When::At(at)),
                Some(Frame {
                    form: Form::UnknownTzid(_),
                    zone,
                }),
            ) => Self {
                earlier: EASTMOST - zone.offset_at(at),
                later: zone.offset_at(at) - WESTMOST,
            },
            _ => Self::default(),
        }
    }

    /// All the time that the span may really cover.
    pub fn widen(self, span: Range<Instant>) -> Range<Instant> {
        span.start.plus(-self.earlier)..span.end.plus(self.later)
    }
}

impl Schedule {
    pub fn has_guessed_zone(&self) -> bool {
        self.flaws.contains(&Flaw::UnknownZone)
    }

    /// How far off the occurrence's times may be. It is `None` if they are certain.
    pub fn uncertainty(&self, occurrence: &Occurrence) -> Option<Uncertainty> {
        if !self.has_guessed_zone() {
            return None;
        }
        let (start_frame, end_frame) = self.frames(occurrence);
        let (start, end) = (
            Uncertainty::of(occurrence.start, start_frame),
            Uncertainty::of(occurrence.end, end_frame),
        );
        let written = Uncertainty {
            earlier: start.earlier.max(end.earlier),
            later: start.later.max(end.later),
        };
        // An RDATE may have a zone of its own, which is not kept.
        let is_extra = |slot, frame: &Frame| {
            self.extra_slots
                .binary_search_by_key(&frame.zone.wall(slot), |extra| extra.wall)
                .is_ok()
        };
        let is_extra = !self.is_override(occurrence)
            && matches!((occurrence.slot, start_frame), (Some(When::At(slot)), Some(frame)) if is_extra(slot, frame));
        let of_extra = is_extra.then_some(Uncertainty {
            earlier: GREATEST_ERROR,
            later: GREATEST_ERROR,
        });
        Some(written)
            .filter(|&uncertainty| uncertainty != Uncertainty::default())
            .or(of_extra)
    }
}
