//! The saves to the cache directory that wait. Nobody awaits their outcome.

use super::{FileRequest, Timestamp};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

/// So that no save delays the answer that led to it, and a burst of changes makes one.
const DELAY_MILLIS: i64 = 1_000;

type Encode = Box<dyn FnOnce() -> Vec<u8>>;

#[derive(Default)]
pub struct PendingSaves {
    pub is_on: bool,
    unsaved: RefCell<BTreeMap<String, Encode>>,
    due: Cell<Option<Timestamp>>,
}

impl PendingSaves {
    pub fn new(is_on: bool) -> Self {
        Self {
            is_on,
            ..Self::default()
        }
    }

    pub fn add(&self, now: Timestamp, name: String, encode: Encode) {
        if self.is_on {
            self.unsaved.borrow_mut().insert(name, encode);
            self.due
                .update(|due| due.or(Some(now.plus_millis(DELAY_MILLIS))));
        }
    }

    pub fn due(&self) -> Option<Timestamp> {
        self.due.get()
    }

    pub fn take_saves(&self) -> impl Iterator<Item = FileRequest> + use<> {
        self.due.set(None);
        self.unsaved
            .take()
            .into_iter()
            .map(|(name, encode)| FileRequest::Save {
                name,
                content: encode(),
            })
    }
}
