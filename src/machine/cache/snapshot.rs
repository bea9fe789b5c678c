//! A calendar as it was last seen.

use super::coverage::Coverage;
use super::entries::{CachedEntry, Entries, Etags};
use super::feed_copy::FeedCopy;
use crate::dav::status::ChangeHint;
use crate::machine::runtime::{Port, Tick, Timestamp};
use std::rc::Rc;
use std::time::Duration;

/// Roughly how much memory the name and the ETag of a skipped entry take.
const BYTES_OF_A_SKIPPED_ENTRY: usize = 200;

/// What is known of one calendar. The default value knows nothing.
///
/// Each entry is held under the ETag that it came with. So a snapshot stays useful whenever work on
/// it is cut short: the next comparison with the server's ETags finds what is still missing.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub entries: Entries,
    /// The entries that the server has listed and that were not downloaded. For as long as they
    /// keep these ETags, they lie outside the coverage.
    pub skipped: Rc<Etags>,
    pub coverage: Coverage,
    /// The calendar's hint from before the last comparison, if the server gave one.
    pub hint: Option<ChangeHint>,
    /// The last time that this process made sure of the snapshot. One from the disk has none.
    pub check: Option<Check>,
    /// The entries were read with no right to write. Nextcloud masks some of them then, and does
    /// not change their ETags when the right is granted.
    pub is_read_only: bool,
    /// The server has listed entries at addresses outside the calendar, which were not read.
    pub has_strays: bool,
    /// The server cut its replies short in the latest read, so entries may be missing.
    pub has_gaps: bool,
    /// How many entries there were to download, if the server has listed them.
    pub expected: Option<usize>,
    /// How many refreshes in a row ran out of time, or were cancelled, before any entry arrived.
    pub stalls: u32,
    /// When it was fetched and what it covers, if the calendar is a feed.
    pub feed: Option<FeedCopy>,
}

/// When a snapshot was last made sure of.
#[derive(Clone, Copy)]
pub struct Check {
    /// When the server was last asked for a hint or for its ETags.
    pub asked_at: Tick,
    /// When the last comparison with the server's ETags began, on the steady clock.
    compared_at: Timestamp,
    /// The same moment on the wall clock.
    compared_at_wall: Timestamp,
}

impl Check {
    /// The check of a comparison that begins now.
    pub fn begin(port: &Port) -> Self {
        Self {
            asked_at: port.tick(),
            compared_at: port.now(),
            compared_at_wall: port.wall_clock(),
        }
    }

    /// How long ago the comparison began. The steady clock may stand still while the machine
    /// sleeps, and the wall clock may be set back, so the longer of their two readings counts.
    pub fn age(self, port: &Port) -> Duration {
        let by_wall_clock = port.wall_clock().since(self.compared_at_wall);
        port.now().since(self.compared_at).max(by_wall_clock)
    }
}

impl Snapshot {
    /// Takes in an entry that was downloaded.
    pub fn put(&mut self, cached: CachedEntry) {
        if self.skipped.contains_key(&cached.name) {
            Rc::make_mut(&mut self.skipped).remove(&cached.name);
        }
        self.entries.put(cached);
    }

    /// A snapshot of the same calendar that knows nothing.
    #[must_use]
    pub fn emptied(&self) -> Self {
        Self {
            is_read_only: self.is_read_only,
            ..Self::default()
        }
    }

    /// About how many bytes of memory it takes.
    pub fn weight(&self) -> usize {
        self.entries.weight + self.skipped.len() * BYTES_OF_A_SKIPPED_ENTRY
    }
}
