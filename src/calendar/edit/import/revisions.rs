//! Decides whether the version of an entry in a file is newer than the one in a calendar.
//!
//! Each part is judged by itself, so that a file with a later change to one occurrence cannot take
//! back the user's change to another. Where the stamps leave a doubt, the calendar's version stays.

use crate::calendar::Entry;
use crate::calendar::clock::{Instant, When};
use crate::calendar::document::Component;
use crate::calendar::edit::editor::parts_by_slot;
use crate::calendar::used_zones::first_value;
use crate::calendar::value::DateValue;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// What one part says about its own age.
#[derive(Clone, Copy)]
struct Revision {
    sequence: u32,
    last_modified: Option<Instant>,
    stamp: Option<Instant>,
}

/// The revision of each part of an entry by its slot, with `None` for the master.
pub struct Revisions(BTreeMap<Option<When>, Revision>);

impl Revisions {
    pub fn of(entry: &Entry) -> Self {
        let parts = parts_by_slot(entry).into_iter();
        Self(
            parts
                .map(|(slot, part)| (slot, Revision::of(part)))
                .collect(),
        )
    }

    /// Whether these are of the same parts as the `stored` ones, and of the same age.
    pub fn equal(&self, stored: &Self) -> bool {
        let mut pairs = self.0.values().zip(stored.0.values());
        self.0.keys().eq(stored.0.keys()) && pairs.all(|(own, old)| own.compare(*old).is_eq())
    }

    /// Whether these have something new, and would replace nothing that is newer.
    pub fn supersede(&self, stored: &Self) -> bool {
        let mut has_news = false;
        for (slot, revision) in &self.0 {
            // An override that the calendar lacks replaces an occurrence of its master.
            let (old, is_added) = match stored.0.get(slot) {
                Some(old) => (Some(old), false),
                None => (stored.0.get(&None), true),
            };
            let order = old.map_or(Ordering::Greater, |old| revision.compare(*old));
            if order.is_lt() && !is_added {
                return false;
            }
            has_news |= order.is_gt() || (is_added && order.is_eq());
        }
        // A part that only the calendar has may go only for a master that is newer than it.
        let mut dropped = stored
            .0
            .iter()
            .filter(|(slot, _)| !self.0.contains_key(slot));
        let master = self.0.get(&None);
        has_news && dropped.all(|(_, old)| master.is_some_and(|master| master.outdates(*old)))
    }
}

impl Revision {
    fn of(part: &Component) -> Self {
        let time = |name| part.line(name).and_then(first_value).map(DateValue::as_utc);
        Self {
            sequence: part.number("SEQUENCE").unwrap_or(0),
            last_modified: time("LAST-MODIFIED"),
            stamp: time("DTSTAMP"),
        }
    }

    /// Compares a part of a file with the `stored` part that it would replace.
    fn compare(self, stored: Self) -> Ordering {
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
    fn outdates(self, stored: Self) -> bool {
        let order = self.compare_times(stored);
        order.then(self.sequence.cmp(&stored.sequence)).is_gt()
    }
}
