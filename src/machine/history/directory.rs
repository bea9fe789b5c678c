//! The history directory as a whole: naming a new change, and removing old ones.
//!
//! Neither trusts this computer's clock alone, which may be a year off for a while.

use super::Record;
use super::record::{read_stem, time_of};
use crate::calendar::clock::{DAY, Instant};
use crate::machine::runtime::{FileRequest, FileResult, Port, Timestamp};
use std::cell::Cell;
use std::collections::BTreeMap;

const KEPT_SECONDS: i64 = 30 * DAY;
const MILLIS_TO_TIDY: i64 = 2_000;

/// The history directory, where there is one.
#[derive(Default)]
pub struct History {
    /// When old changes were last removed, on the steady clock.
    tidied_at: Cell<Option<Timestamp>>,
    /// The time in the latest id that this process has given out, which may not be on disk yet.
    latest_own: Cell<Option<Timestamp>>,
}

/// The id of a change that is about to be made.
pub struct ChangeId {
    pub id: String,
    /// What the clock showed.
    at: Instant,
    /// What the server's clock showed, if that is more than a day later.
    pub(super) server_at: Option<Instant>,
    /// The files that were there before it.
    earlier_files: Vec<String>,
}

impl ChangeId {
    /// What the clock showed, if the id had to name a later time.
    pub(super) fn clock_if_earlier(&self) -> Option<Instant> {
        Some(self.at).filter(|&at| time_of(&self.id) > Some(at))
    }
}

/// The id that a file belongs to, with the time in that id. `None` for a file that is not ours.
fn change_of(file: &str) -> Option<(&str, Instant)> {
    let (id, _, time) = read_stem(file.strip_suffix(".json").or(file.strip_suffix(".ics"))?)?;
    Some((id, time))
}

impl History {
    /// An id that sorts after all earlier ones, so that their order is that of the writes whatever the clock says.
    pub async fn new_id(&self, port: &Port, server_time: Option<Instant>) -> ChangeId {
        let earlier_files = match port.file(FileRequest::List).await {
            FileResult::Names(names) => names,
            _ => Vec::new(),
        };
        let with_millis = |(id, time): (&str, Instant)| {
            let millis = id.split_once('-').and_then(|(_, rest)| rest.get(..3)?.parse().ok());
            Timestamp(time.0 * 1_000).plus_millis(millis.unwrap_or(999))
        };
        let latest =
            earlier_files.iter().filter_map(|file| change_of(file)).map(with_millis).chain(self.latest_own.get());
        let now = port.wall_clock();
        let time = latest.max().map_or(now, |latest| now.max(latest.plus_millis(1)));
        self.latest_own.set(Some(time));
        let random = u128::from_le_bytes(port.runtime.random()) >> 92;
        let id = format!("{}-{:03}{random:09x}", time.instant().compact(), time.0.rem_euclid(1_000));
        let server_at = server_time.filter(|&time| time > now.instant().plus(DAY));
        ChangeId { id, at: now.instant(), server_at, earlier_files }
    }

    /// Removes the changes that were old when `latest` was made, once a day. What is left over is removed another time.
    ///
    /// A change is old only if the server's clock agrees or, where the server has not told its time, if another
    /// change before `latest` was made that much later.
    pub async fn tidy(&self, port: &Port, latest: &ChangeId, server_time: Option<Instant>) {
        let port = port.for_at_most(MILLIS_TO_TIDY);
        if self.tidied_at.get().is_some_and(|then| port.now() < then.plus_millis(DAY * 1_000)) {
            return;
        }
        self.tidied_at.set(Some(port.now()));
        let files = || latest.earlier_files.iter().filter_map(|file| Some((file, change_of(file)?)));
        let Some(witness) = server_time.or_else(|| files().map(|(_, (_, time))| time).max()) else { return };
        let (now, mut made_at) = (latest.at.min(witness), BTreeMap::new());
        for (file, (id, time_in_id)) in files() {
            if !made_at.contains_key(id) {
                let is_surely_young = time_in_id <= latest.at && time_in_id.plus(KEPT_SECONDS) >= now;
                made_at.insert(id, if is_surely_young { time_in_id } else { kept_from(&port, id, time_in_id).await });
            }
            if made_at[id].plus(KEPT_SECONDS) < now {
                port.file(FileRequest::Remove { name: file.clone() }).await;
            }
        }
    }
}

/// When a change was made, by the later of this computer's clock and the server's.
async fn kept_from(port: &Port, id: &str, time_in_id: Instant) -> Instant {
    let FileResult::Content(json) = port.file(FileRequest::Load { name: format!("{id}.json") }).await else {
        return time_in_id;
    };
    Record::parse(&json).map_or(time_in_id, |(record, _)| record.server_at.map_or(record.made_at(time_in_id), Instant))
}
