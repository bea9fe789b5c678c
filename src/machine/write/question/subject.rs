//! The entry that a question is about.

use crate::calendar::clock::{Instant, When};
use crate::calendar::details::{OwnAddresses, TextField};
use crate::calendar::moment::Frame;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::text::Title;

/// What a person needs in order to recognise an entry, or one occurrence of it.
pub struct Subject {
    pub extent: Extent,
    /// The times of the entry or the occurrence. A series has those of its first start.
    pub times: Times,
    /// When the entry was made, which helps to tell apart those that have no date.
    pub created: Option<Instant>,
    pub attendees: usize,
    pub calendar: CalendarName,
    pub title: Option<Title>,
}

/// What a calendar is called.
#[derive(Clone)]
pub struct CalendarName {
    /// The shortest name that tells it from all others. It is made of its account and its path.
    pub short: String,
    /// The name that apps show, which whoever owns the calendar has chosen.
    pub shown: Option<Title>,
}

/// How much of an entry is meant.
pub enum Extent {
    /// The entry does not repeat.
    Single,
    /// One occurrence of a series is meant.
    Occurrence,
    /// A whole series is meant.
    Series {
        /// Its rule in words, if it has exactly one.
        rule: Option<String>,
        /// How many occurrences it has, if it has a known end.
        size: Option<usize>,
    },
}

/// When an entry of that kind, or an occurrence of it, happens.
#[derive(Clone)]
pub struct Times {
    pub kind: Kind,
    pub start: Option<When>,
    /// An event's end, or a task's due time.
    pub end: Option<When>,
    /// The zone in which the entry states its start, if that is a known one.
    pub start_zone: Option<Zone>,
    pub end_zone: Option<Zone>,
}

impl Times {
    pub fn of(entry: &Entry, occurrence: &Occurrence) -> Self {
        let zone_of = |frame: Option<&Frame>| Some(Zone::Iana(frame?.iana()?));
        let (start_frame, end_frame) = entry.schedule.frames(occurrence);
        Self {
            kind: entry.schedule.kind,
            start: occurrence.start,
            end: occurrence.end,
            start_zone: zone_of(start_frame),
            end_zone: zone_of(end_frame),
        }
    }

    /// The zone of the start, or else of the end.
    pub fn zone(&self) -> Option<&Zone> {
        self.start_zone.as_ref().or(self.end_zone.as_ref())
    }

    /// Whether they are other points in time than those, whatever the zones.
    pub fn differ_from(&self, other: &Self) -> bool {
        (self.start, self.end) != (other.start, other.end)
    }

    /// The first of the times on the entry's own clock, if that shows another time than the user's.
    pub fn first_in_own_zone(&self, viewer: &Zone) -> Option<String> {
        let (when, zone) = match self.start {
            Some(start) => (start, self.start_zone.as_ref()?),
            None => (self.end?, self.end_zone.as_ref()?),
        };
        (zone.wall_of(when) != viewer.wall_of(when)).then(|| zone.readable_with_zone(when))
    }
}

impl Subject {
    /// Describes that occurrence of an entry. One without a slot stands for the whole entry.
    pub fn new(calendar: CalendarName, entry: &Entry, occurrence: &Occurrence) -> Self {
        let (schedule, details) = (&entry.schedule, entry.details(occurrence));
        let extent = match occurrence.slot {
            Some(_) => Extent::Occurrence,
            None if schedule.recurs() => Extent::Series {
                rule: schedule.rule_in_words(),
                size: schedule.count(),
            },
            None => Extent::Single,
        };
        let attendees = match extent {
            Extent::Occurrence => details.attendees(&OwnAddresses::default()).count(),
            _ => entry.count_attendees(),
        };
        let summary = details.text(TextField::Summary);
        Self {
            extent,
            times: Times::of(entry, occurrence),
            created: details.created(),
            attendees,
            calendar,
            title: summary.and_then(|summary| Title::new(&summary)),
        }
    }

    pub fn is_a_whole_series(&self) -> bool {
        matches!(self.extent, Extent::Series { .. })
    }
}
