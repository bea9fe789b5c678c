//! The snapshots of all calendars, under one budget of memory.

use super::DiskCache;
use super::snapshot::Snapshot;
use crate::calendar::Kind;
use crate::calendar::busy::Span;
use crate::calendar::zone::Zone;
use crate::dav::registry::Calendar;
use crate::machine::runtime::{Port, Tick, Timestamp};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

/// How much memory all snapshots together may take.
pub const MAX_CACHE_BYTES: usize = 256 << 20;
/// How many of the latest cursors are remembered.
const MAX_CURSORS: usize = 64;
/// For so long after its first page, the pages of one listing share what the server said.
const SHARED_BETWEEN_PAGES: Duration = Duration::from_secs(10);

/// The moment at which a question came. No answer to it may be older.
#[derive(Clone, Copy)]
pub struct Start {
    pub tick: Tick,
    pub time: Timestamp,
}

impl Start {
    /// The start of a question that comes now.
    pub fn now(port: &Port) -> Self {
        Self {
            tick: port.tick(),
            time: port.now(),
        }
    }
}

/// What a call needs of one calendar.
pub struct SnapshotRequest<'a> {
    pub calendar: &'a Rc<Calendar>,
    pub kind: Kind,
    /// The time that the call asks about, unless that is all time.
    pub span: Option<Span>,
    /// The zone in which floating times are read.
    pub viewer: &'a Zone,
    pub began: Start,
}

/// Everything that one process keeps of its calendars.
#[derive(Default)]
pub struct Cache {
    /// The snapshots with the ids of their calendars. The least recently used is first.
    snapshots: RefCell<Vec<(String, Rc<Snapshot>)>>,
    /// The latest cursors that were given out, each with the start of its listing's first page.
    cursors: RefCell<VecDeque<(String, Start)>>,
    pub disk: DiskCache,
}

impl Cache {
    /// An empty cache that is also kept in the driver's cache directory.
    pub fn with_directory() -> Self {
        Self {
            disk: DiskCache::in_directory(),
            ..Self::default()
        }
    }

    /// Remembers when the listing began that gave out this cursor.
    pub fn add_cursor(&self, cursor: &str, start: Start) {
        let mut cursors = self.cursors.borrow_mut();
        cursors.push_front((cursor.to_owned(), start));
        cursors.truncate(MAX_CURSORS);
    }

    /// When the listing of that cursor began, if its pages may still share what the server said.
    pub fn shared_start(&self, cursor: &str, now: Timestamp) -> Option<Start> {
        let cursors = self.cursors.borrow();
        let &(_, start) = cursors.iter().find(|(known, _)| known == cursor)?;
        (now < start.time + SHARED_BETWEEN_PAGES).then_some(start)
    }

    /// The snapshot of the calendar with that id, however old it is.
    pub fn get(&self, calendar: &str) -> Option<Rc<Snapshot>> {
        let snapshots = self.snapshots.borrow();
        let (_, snapshot) = snapshots.iter().find(|(id, _)| id == calendar)?;
        Some(Rc::clone(snapshot))
    }

    /// Replaces the snapshot of the calendar with that id, and drops the least recently used ones
    /// to stay within the budget. A snapshot that is over the budget by itself is not kept.
    pub fn put(&self, calendar: &str, snapshot: &Rc<Snapshot>) {
        let mut snapshots = self.snapshots.borrow_mut();
        snapshots.retain(|(id, _)| id != calendar);
        if snapshot.weight() > MAX_CACHE_BYTES {
            return;
        }
        snapshots.push((calendar.to_owned(), Rc::clone(snapshot)));
        let mut total: usize = snapshots.iter().map(|(_, one)| one.weight()).sum();
        while total > MAX_CACHE_BYTES {
            total -= snapshots.remove(0).1.weight();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which calendars are kept after these are read, in this order and with these weights.
    fn kept(reads: &[(&str, usize)]) -> Vec<String> {
        let cache = Cache::default();
        for &(calendar, weight) in reads {
            let mut snapshot = Snapshot::default();
            snapshot.entries.weight = weight;
            cache.put(calendar, &Rc::new(snapshot));
        }
        cache
            .snapshots
            .take()
            .into_iter()
            .map(|(id, _)| id)
            .collect()
    }

    #[test]
    fn past_256_mib_the_least_recently_used_calendar_goes_first() {
        let half = 128 << 20;
        assert_eq!(
            kept(&[("work", half), ("home", half), ("work", half)]),
            ["home", "work"]
        );
        assert_eq!(
            kept(&[("work", half), ("home", half), ("work", half), ("club", 1)]),
            ["work", "club"]
        );
        assert_eq!(kept(&[("club", 1), ("work", 2 * half)]), ["work"]);
        assert_eq!(kept(&[("club", 1), ("work", 2 * half + 1)]), ["club"]);
    }
}
