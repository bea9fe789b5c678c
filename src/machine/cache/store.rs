//! The snapshots of all calendars, under one budget.

use super::snapshot::Snapshot;
use crate::machine::runtime::{Port, Timestamp};
use std::collections::VecDeque;
use std::rc::Rc;

const MAX_BYTES: usize = 256 << 20;
const MAX_CURSORS: usize = 64;
/// For so long the pages of one listing share what the server said.
const SHARED_MILLIS: i64 = 10_000;

/// When a question came. No answer to it may be older.
#[derive(Clone, Copy)]
pub struct Start {
    pub tick: u64,
    pub time: Timestamp,
}

#[derive(Default)]
pub struct Cache {
    /// By calendar id. The least recently used is first.
    snapshots: Vec<(String, Rc<Snapshot>)>,
    /// The latest cursors that were given out, each with the start of its listing's first page.
    cursors: VecDeque<(String, Start)>,
}

impl Cache {
    pub fn add_cursor(&mut self, cursor: &str, start: Start) {
        self.cursors.push_front((cursor.to_owned(), start));
        self.cursors.truncate(MAX_CURSORS);
    }

    /// When its listing began, if what the server said since then is still good for it.
    /// Without a cache directory each page asks the server again, as 0.1.0 promised.
    pub fn shared_start(&self, cursor: &str, port: &Port) -> Option<Start> {
        let &(_, start) = self.cursors.iter().find(|(known, _)| known == cursor)?;
        let is_recent = port.now() < start.time.plus_millis(SHARED_MILLIS)
            && port.runtime.wrote_at.get() < start.tick;
        (is_recent && port.runtime.pending_saves.is_on).then_some(start)
    }

    pub fn get(&self, calendar: &str) -> Option<Rc<Snapshot>> {
        self.snapshots
            .iter()
            .find(|(id, _)| id == calendar)
            .map(|(_, snapshot)| Rc::clone(snapshot))
    }

    /// Returns whether it is kept.
    pub fn put(&mut self, calendar: &str, snapshot: &Rc<Snapshot>) -> bool {
        self.snapshots.retain(|(id, _)| id != calendar);
        let is_kept = snapshot.strays == 0 && snapshot.entries.weight <= MAX_BYTES;
        if is_kept {
            self.snapshots
                .push((calendar.to_owned(), Rc::clone(snapshot)));
        }
        while self
            .snapshots
            .iter()
            .map(|(_, snapshot)| snapshot.entries.weight)
            .sum::<usize>()
            > MAX_BYTES
        {
            self.snapshots.remove(0);
        }
        is_kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::cache::snapshot::{Baseline, Coverage, Entries};

    /// Which calendars are kept after these are read, in this order and with these weights.
    fn kept(reads: &[(&str, usize)]) -> Vec<String> {
        let mut cache = Cache::default();
        for &(calendar, weight) in reads {
            let entries = Entries {
                weight,
                ..Entries::default()
            };
            cache.put(
                calendar,
                &Rc::new(Snapshot {
                    entries,
                    ..Snapshot::empty(Baseline::None, Coverage::default())
                }),
            );
        }
        cache.snapshots.into_iter().map(|(id, _)| id).collect()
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
