//! Removing the changes that are older than 30 days.
//!
//! Any call may find them, and the engine removes their files in the background. This computer's clock may be a year
//! off for a while, so it never decides alone that a change is old.

use super::Record;
use super::record::change_of;
use crate::calendar::clock::{DAY, Instant};
use crate::machine::runtime::{
    FileRequest, FileResult, Output, Port, RequestId, Timestamp, join_all,
};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const KEPT_SECONDS: i64 = 30 * DAY;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_mins(60);
const TIME_TO_LIST: Duration = Duration::from_secs(2);
/// Each old change is read once, since its record may name a later time than its id.
const TIME_TO_LOOK: Duration = Duration::from_secs(10);
const TIME_TO_MAKE_ROOM: Duration = Duration::from_secs(5);
const LOADS_AT_ONCE: usize = 32;
/// The disk works in order, so a write's own files wait behind this many at most.
const REMOVALS_AT_ONCE: usize = 16;

/// Which of the expired files to remove.
#[derive(Clone, Copy)]
pub enum Batch {
    /// A few, once those before them are gone.
    Next,
    /// All that are left, because the process is ending.
    Rest,
}

#[derive(Default)]
pub struct Expiry {
    /// When old changes were last looked for, on the steady clock.
    looked_at: Cell<Option<Timestamp>>,
    /// What a server's clock last showed.
    server_time: Cell<Option<Instant>>,
    expired_ids: RefCell<BTreeSet<String>>,
    /// Sorted and taken from the end, so that a change's `ID.json` goes before its other files.
    files_to_remove: RefCell<Vec<String>>,
    under_way: RefCell<BTreeSet<RequestId>>,
}

impl Expiry {
    /// Looks for old changes once an hour, and when a server has first told its time.
    pub async fn look_if_due(&self, port: &Port, server_time: Option<Instant>) {
        let has_learnt_time =
            self.server_time.replace(server_time).is_none() && server_time.is_some();
        let is_due = self
            .looked_at
            .get()
            .is_none_or(|then| then + TIME_BETWEEN_LOOKS <= port.now());
        if is_due || has_learnt_time {
            self.look(port).await;
        }
    }

    /// Looks for old changes now, and waits a while for their removal.
    pub async fn make_room(&self, port: &Port) {
        let port = port.for_at_most(TIME_TO_MAKE_ROOM);
        self.look(&port).await;
        port.wait(|| self.files_to_remove.borrow().is_empty().then_some(()))
            .await;
    }

    /// A change is old only if a server's clock agrees or, where none has told its time, if two other changes were
    /// made that much later.
    async fn look(&self, port: &Port) {
        let port = port.for_at_most(TIME_TO_LOOK);
        self.looked_at.set(Some(port.now()));
        let FileResult::Names(mut files) =
            port.for_at_most(TIME_TO_LIST).file(FileRequest::List).await
        else {
            return;
        };
        let changes: BTreeMap<_, _> = files.iter().filter_map(|file| change_of(file)).collect();
        let Some(witness) = self
            .server_time
            .get()
            .or_else(|| changes.values().copied().nth_back(1))
        else {
            return;
        };
        let own_time = port.wall_clock().instant();
        let is_old = |time: Instant| time.plus(KEPT_SECONDS) < own_time.min(witness);
        let (known, unknown): (Vec<_>, Vec<_>) = changes
            .into_iter()
            .partition(|(id, _)| self.has_expired(id));
        let mut expired: BTreeSet<_> = known.into_iter().map(|(id, _)| id.to_owned()).collect();
        let suspects: Vec<_> = unknown
            .into_iter()
            .filter(|&(_, time)| time > own_time || is_old(time))
            .collect();
        for some in suspects.chunks(LOADS_AT_ONCE) {
            let times = join_all(
                some.iter()
                    .map(|&(id, time_in_id)| kept_from(&port, id, time_in_id)),
            )
            .await;
            if port.is_out_of_time() {
                // The next call goes on from here.
                self.looked_at.set(None);
                break;
            }
            expired.extend(
                some.iter()
                    .zip(times)
                    .filter(|&(_, time)| is_old(time))
                    .map(|(&(id, _), _)| id.to_owned()),
            );
        }
        files.retain(|file| change_of(file).is_some_and(|(id, _)| expired.contains(id)));
        self.files_to_remove.replace(files);
        self.expired_ids.replace(expired);
    }

    /// Whether the change with that id was found to be old. Some of its files may still be there.
    pub fn has_expired(&self, id: &str) -> bool {
        self.expired_ids.borrow().contains(id)
    }

    /// The requests that remove a batch of files. `number` gives each its id.
    pub fn removals(&self, batch: Batch, mut number: impl FnMut() -> RequestId) -> Vec<Output> {
        let (mut files, mut under_way) = (
            self.files_to_remove.borrow_mut(),
            self.under_way.borrow_mut(),
        );
        let count = match batch {
            Batch::Next if under_way.is_empty() => REMOVALS_AT_ONCE,
            Batch::Next => 0,
            Batch::Rest => files.len(),
        };
        let remove = |name| {
            let id = number();
            under_way.insert(id);
            Output::File(id, FileRequest::Remove { name })
        };
        std::iter::from_fn(|| files.pop())
            .take(count)
            .map(remove)
            .collect()
    }

    /// A file that could not be removed is found again by the next look.
    pub fn note_answer(&self, id: RequestId) {
        self.under_way.borrow_mut().remove(&id);
    }
}

/// When a change was made, by the later of this computer's clock and the server's.
async fn kept_from(port: &Port, id: &str, time_in_id: Instant) -> Instant {
    let FileResult::Content(json) = port
        .file(FileRequest::Load {
            name: format!("{id}.json"),
        })
        .await
    else {
        return time_in_id;
    };
    Record::parse(&json).map_or(time_in_id, |(record, _)| {
        record.server_at.map_or(record.made_at(time_in_id), Instant)
    })
}
