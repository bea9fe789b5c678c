//! The entry that a question is about.

use crate::calendar::clock::{Instant, When};
use crate::calendar::details::OwnAddresses;
use crate::calendar::details::TextField;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::dav::registry::{Calendar, Place};
use crate::text::Title;
use std::rc::Rc;

/// What a person needs in order to recognise an entry, or one occurrence of it.
pub struct Subject {
    pub kind: Kind,
    pub extent: Extent,
    /// The times of the entry or the occurrence. A series has those of its first start.
    pub times: Times,
    /// When the entry was made, which helps to tell apart those that have no date.
    pub created: Option<Instant>,
    pub attendees: usize,
    pub calendar: Rc<Calendar>,
    pub title: Option<Title>,
}

/// How much of an entry is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// The entry does not repeat.
    Single,
    /// One occurrence of a series is meant.
    Occurrence,
    /// A whole series is meant. It has a `size` if it has a known end.
    Series { size: Option<usize> },
}

/// When an entry or an occurrence happens.
#[derive(Clone, Copy, PartialEq)]
pub struct Times {
    pub start: Option<When>,
    /// An event's end, or a task's due time.
    pub end: Option<When>,
}

impl Times {
    pub fn of(occurrence: &Occurrence) -> Self {
        Self {
            start: occurrence.start,
            end: occurrence.end,
        }
    }
}

impl Subject {
    /// Describes that occurrence of the entry at `place`. One without a slot stands for the whole
    /// entry.
    pub fn new(place: &Place, entry: &Entry, occurrence: &Occurrence) -> Self {
        let details = entry.details(occurrence);
        let extent = match occurrence.slot {
            Some(_) => Extent::Occurrence,
            None if entry.schedule.recurs() => Extent::Series {
                size: entry.schedule.count(),
            },
            None => Extent::Single,
        };
        let attendees = match extent {
            Extent::Occurrence => details.attendees(&OwnAddresses::default()).count(),
            _ => entry.count_attendees(),
        };
        let summary = details.text(TextField::Summary);
        Self {
            kind: entry.schedule.kind,
            extent,
            times: Times::of(occurrence),
            created: details.created(),
            attendees,
            calendar: Rc::clone(&place.calendar),
            title: summary.and_then(|summary| Title::new(&summary)),
        }
    }

    /// Describes the entry at `place` as a whole.
    pub fn whole(place: &Place, entry: &Entry) -> Self {
        Self::new(place, entry, &entry.schedule.whole())
    }

    pub fn is_a_whole_series(&self) -> bool {
        matches!(self.extent, Extent::Series { .. })
    }
}
