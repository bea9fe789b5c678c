//! Decides whether a part of an entry in a file is newer than one in a calendar. Where the stamps
//! leave a doubt, it is not.

use crate::calendar::Entry;
use crate::calendar::clock::Instant;
use crate::calendar::document::Component;
use crate::calendar::used_zones::first_value;
use crate::calendar::value::DateValue;
use std::cmp::Ordering;

/// What one part says about its own age.
#[derive(Clone, Copy)]
pub struct Revision {
    sequence: u32,
    last_modified: Option<Instant>,
    stamp: Option<Instant>,
}

impl Revision {
    /// The revision of each of [`Entry::parts`], in the same order.
    pub fn of_each(entry: &Entry) -> Vec<Self> {
        entry.parts().into_iter().map(Self::of).collect()
    }

    fn of(part: &Component) -> Self {
        let time = |name| part.line(name).and_then(first_value).map(DateValue::as_utc);
        Self {
            sequence: part.number("SEQUENCE").unwrap_or(0),
            last_modified: time("LAST-MODIFIED"),
            stamp: time("DTSTAMP"),
        }
    }

    /// Compares a part of a file with the `stored` part that it would replace.
    pub fn compare(self, stored: Self) -> Ordering {
        self.sequence
            .cmp(&stored.sequence)
            .then(self.compare_times(stored))
    }

    /// Many programs set DTSTAMP to the time of the export, so it never counts against a
    /// LAST-MODIFIED in the calendar.
    fn compare_times(self, stored: Self) -> Ordering {
        match (self.last_modified, stored.last_modified, self.stamp) {
            (Some(own), _, _) => Some(own).cmp(&stored.last_modified.or(stored.stamp)),
            (None, Some(_), _) => Ordering::Less,
            (None, None, Some(own)) => Some(own).cmp(&stored.stamp),
            (None, None, None) => Ordering::Equal,
        }
    }

    /// Whether this master is newer than a `stored` override. Each counts its own SEQUENCE, so the
    /// times decide first.
    pub fn outdates(self, stored: Self) -> bool {
        let order = self.compare_times(stored);
        order.then(self.sequence.cmp(&stored.sequence)).is_gt()
    }
}
