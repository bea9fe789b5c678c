//! The history directory as a whole, and naming a new change in it.
//!
//! The order of the ids does not rest on this computer's clock alone, which may be a year off for a
//! while.

use super::expiry::Expiry;
use super::record::{change_of, time_of};
use crate::calendar::clock::{DAY, Instant};
use crate::machine::runtime::{FileRequest, FileResult, Port, Timestamp};
use std::cell::Cell;
use std::time::Duration;

/// What this process knows of the history directory.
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
    /// When the change was made, if its id had to name a later time in order to sort after the
    /// earlier ids.
    pub(super) fn clock_if_earlier(&self) -> Option<Instant> {
        (time_of(&self.id) > Some(self.at)).then_some(self.at)
    }
}

impl History {
    /// Makes an id that sorts after all earlier ones, so that their order is that of the writes
    /// whatever the clock says.
    pub async fn new_id(&self, port: &Port, server_time: Option<Instant>) -> ChangeId {
        let earlier_files = match port.file(FileRequest::List).await {
            FileResult::Names(names) => names,
            _ => Vec::new(),
        };
        let times_on_disk = earlier_files.iter().filter_map(|file| {
            let (id, second) = change_of(file)?;
            Some(exact_time_of(id, second))
        });
        let now = port.wall_clock();
        let time = match times_on_disk.max().max(self.latest_own.get()) {
            Some(latest) => now.max(latest + Duration::from_millis(1)),
            None => now,
        };
        self.latest_own.set(Some(time));
        let nine_hex_digits = u128::from_le_bytes(port.runtime.random()) >> 92;
        let (second, millis) = (time.instant().compact(), time.0.rem_euclid(1_000));
        ChangeId {
            id: format!("{second}-{millis:03}{nine_hex_digits:09x}"),
            at: now.instant(),
            server_at: server_time.filter(|&time| time > now.instant().plus(DAY)),
        }
    }
}

/// The time in an id that begins with that `second`, with the milliseconds that follow its dash. If
/// those are no number, the id counts as the last of its second.
fn exact_time_of(id: &str, second: Instant) -> Timestamp {
    let digits = id.split_once('-').and_then(|(_, rest)| rest.get(..3));
    let millis = digits.and_then(|digits| digits.parse().ok());
    Timestamp(second.0 * 1_000) + Duration::from_millis(millis.unwrap_or(999))
}
