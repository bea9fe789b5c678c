//! Removing the changes that are older than 30 days.
//!
//! Any call may find them, and the engine removes their files in the background. This computer's
//! clock may be a year off for a while, so it never decides alone that a change is old.

use super::Record;
use super::record::change_of;
use crate::calendar::clock::{DAY, Instant};
use crate::machine::runtime::{
    FileRequest, FileResult, Output, Port, RequestId, Timestamp, join_all,
};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const DAYS_KEPT: i64 = 30;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_mins(60);
const TIME_TO_LIST: Duration = Duration::from_secs(2);
/// How long one look for old changes may take. It reads each old change once, since the record may
/// name a later time than the id does.
const TIME_TO_LOOK: Duration = Duration::from_secs(10);
const TIME_TO_MAKE_ROOM: Duration = Duration::from_secs(5);
const LOADS_AT_ONCE: usize = 32;
/// How many removals are under way at most. The disk works in order, so a write's own files wait
/// behind them.
const REMOVALS_AT_ONCE: usize = 16;

/// Which of the expired files to remove.
#[derive(Clone, Copy)]
pub enum Batch {
    /// A few are removed, once those before them are gone.
    Next,
    /// All that are left are removed, because the process is ending.
    Rest,
}

/// Finds the old changes, and keeps track of the removal of their files.
#[derive(Default)]
pub struct Expiry {
    /// When old changes were last looked for, on the steady clock.
    looked_at: Cell<Option<Timestamp>>,
    /// What a server's clock last showed.
    server_time: Cell<Option<Instant>>,
    expired_ids: RefCell<BTreeSet<String>>,
    /// These names are sorted and taken from the end, so that a change's `ID.json` goes before its
    /// other files.
    files_to_remove: RefCell<Vec<String>>,
    /// The removals that have not been answered yet.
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

    /// Finds the old changes, and queues their files for removal.
    ///
    /// A change is old only if a server's clock agrees or, where none has told its time, if two
    /// other changes were made that much later.
    async fn look(&self, port: &Port) {
        let port = port.for_at_most(TIME_TO_LOOK);
        self.looked_at.set(Some(port.now()));
        let FileResult::Names(mut files) =
            port.for_at_most(TIME_TO_LIST).file(FileRequest::List).await
        else {
            return;
        };
        let changes: BTreeMap<_, _> = files.iter().filter_map(|file| change_of(file)).collect();
        let last_but_one_change = changes.values().copied().nth_back(1);
        let Some(witness) = self.server_time.get().or(last_but_one_change) else {
            return;
        };
        let own_time = port.wall_clock().instant();
        let is_old = |time: Instant| time.plus(DAYS_KEPT * DAY) < own_time.min(witness);
        let mut expired = BTreeSet::new();
        let mut suspects = Vec::new();
        for (id, time) in changes {
            if self.has_expired(id) {
                expired.insert(id.to_owned());
            } else if time > own_time || is_old(time) {
                suspects.push((id, time));
            }
        }
        for group in suspects.chunks(LOADS_AT_ONCE) {
            let loads = group.iter().map(|&(id, time)| kept_from(&port, id, time));
            let times = join_all(loads).await;
            if port.is_out_of_time() {
                // The next call goes on from here.
                self.looked_at.set(None);
                break;
            }
            for (&(id, _), time) in group.iter().zip(times) {
                if is_old(time) {
                    expired.insert(id.to_owned());
                }
            }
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
        let mut files = self.files_to_remove.borrow_mut();
        let mut under_way = self.under_way.borrow_mut();
        let count = match batch {
            Batch::Next if under_way.is_empty() => REMOVALS_AT_ONCE,
            Batch::Next => 0,
            Batch::Rest => files.len(),
        };
        let mut removals = Vec::new();
        while removals.len() < count
            && let Some(name) = files.pop()
        {
            let id = number();
            under_way.insert(id);
            removals.push(Output::File(id, FileRequest::Remove { name }));
        }
        removals
    }

    /// Takes note that a removal has ended. A file that could not be removed is found again by the
    /// next look.
    pub fn note_answer(&self, id: RequestId) {
        self.under_way.borrow_mut().remove(&id);
    }
}

/// When a change was made, by the later of this computer's clock and the server's.
async fn kept_from(port: &Port, id: &str, time_in_id: Instant) -> Instant {
    let name = format!("{id}.json");
    let FileResult::Content(json) = port.file(FileRequest::Load { name }).await else {
        return time_in_id;
    };
    let Ok((record, _)) = Record::parse(&json) else {
        return time_in_id;
    };
    record.server_at.map_or(record.made_at(time_in_id), Instant)
}
