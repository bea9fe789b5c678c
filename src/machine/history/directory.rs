//! The history directory as a whole, and naming a new change in it.
//!
//! The order of the ids does not rest on this computer's clock alone, which may be a year off for a while.

use super::expiry::Expiry;
use super::record::{change_of, time_of};
use crate::calendar::clock::{DAY, Instant};
use crate::machine::runtime::{FileRequest, FileResult, Port, Timestamp};
use std::cell::Cell;
use std::time::Duration;

/// The history directory, where there is one.
#[derive(Default)]
pub struct History {
    pub expiry: Expiry,
    /// The time in the latest id that this process has given out, which may not be on disk yet.
    latest_own: Cell<Option<Timestamp>>,
}

/// The id of a change that is about to be made.
pub struct ChangeId {
    pub id: String,
    /// When the change is made, by this computer's clock.
    at: Instant,
    /// What the server's clock showed, if that is more than a day later.
    pub(super) server_at: Option<Instant>,
}

impl ChangeId {
    /// When the change was made, if its id had to name a later time in order to sort after the earlier ids.
    pub(super) fn clock_if_earlier(&self) -> Option<Instant> {
        Some(self.at).filter(|&at| time_of(&self.id) > Some(at))
    }
}

impl History {
    /// An id that sorts after all earlier ones, so that their order is that of the writes whatever the clock says.
    pub async fn new_id(&self, port: &Port, server_time: Option<Instant>) -> ChangeId {
        let earlier_files = match port.file(FileRequest::List).await {
            FileResult::Names(names) => names,
            _ => Vec::new(),
        };
        let with_millis = |(id, time): (&str, Instant)| {
            let millis = id
                .split_once('-')
                .and_then(|(_, rest)| rest.get(..3)?.parse().ok());
            Timestamp(time.0 * 1_000) + Duration::from_millis(millis.unwrap_or(999))
        };
        let latest = earlier_files
            .iter()
            .filter_map(|file| change_of(file))
            .map(with_millis)
            .chain(self.latest_own.get());
        let now = port.wall_clock();
        let time = latest
            .max()
            .map_or(now, |latest| now.max(latest + Duration::from_millis(1)));
        self.latest_own.set(Some(time));
        let random = u128::from_le_bytes(port.runtime.random()) >> 92;
        let id = format!(
            "{}-{:03}{random:09x}",
            time.instant().compact(),
            time.0.rem_euclid(1_000)
        );
        let server_at = server_time.filter(|&time| time > now.instant().plus(DAY));
        ChangeId {
            id,
            at: now.instant(),
            server_at,
        }
    }
}
