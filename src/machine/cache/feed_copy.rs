//! What is known of a feed's snapshot beside its entries.

use crate::dav::feed::Version;
use crate::machine::runtime::{Port, Timestamp};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// When a feed was fetched, and what its entries cover. All times are seconds since 1970.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FeedCopy {
    /// When the server last sent or confirmed it, on the wall clock.
    pub fetched_at_wall: Timestamp,
    /// The same moment on the steady clock, unless the copy is from the disk.
    #[serde(skip)]
    pub fetched_at: Option<Timestamp>,
    pub version: Option<Version>,
    /// How far back it seems to reach, if any entry has a date.
    pub first: Option<i64>,
    /// How far ahead it seems to reach, if any entry has an end.
    pub last: Option<i64>,
    /// The spans outside which a feed of busy time says nothing. Other feeds have none.
    pub stated_spans: Vec<(i64, i64)>,
    /// Whether an entry does not say when it was last changed.
    pub lacks_change_times: bool,
    /// Whether it has messages about meetings, such as cancellations, which are no entries.
    pub has_messages: bool,
    /// The lines on which the components begin that were left out for another with their UID.
    pub lines_left_out: Vec<usize>,
}

impl FeedCopy {
    /// How long ago it was fetched. The steady clock may stand still while the machine sleeps, and
    /// the wall clock may be set back, so the longer of their two readings counts.
    pub fn age(&self, port: &Port) -> Duration {
        let by_steady_clock = port.now().since(self.fetched_at.unwrap_or(port.now()));
        by_steady_clock.max(port.wall_clock().since(self.fetched_at_wall))
    }
}
