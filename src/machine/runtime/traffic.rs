//! The requests of all calls: numbered for the driver, and let out a few at a time.

use super::{FileRequest, Output, RequestId};
use crate::dav::Request;
use std::collections::{BTreeMap, VecDeque};

const MAX_IN_FLIGHT: usize = 6;

/// A machine, and its own number for a request.
pub type Sender = (u64, RequestId);

#[derive(Default)]
pub struct Traffic {
    queued: VecDeque<(Sender, Request)>,
    in_flight: BTreeMap<RequestId, Sender>,
    on_disk: BTreeMap<RequestId, Sender>,
    issued: u64,
}

impl Traffic {
    /// A write goes first: its entry has just been checked.
    pub fn enqueue(&mut self, sender: Sender, request: Request) {
        let place = if request.method.is_write() {
            self.queued.iter().take_while(|(_, other)| other.method.is_write()).count()
        } else {
            self.queued.len()
        };
        self.queued.insert(place, (sender, request));
    }

    /// The next request that there is room for and that is still wanted.
    pub fn release(&mut self, is_awaited: impl Fn(Sender) -> bool) -> Option<Output> {
        while self.in_flight.len() < MAX_IN_FLIGHT {
            let (sender, request) = self.queued.pop_front()?;
            if is_awaited(sender) {
                let id = self.next_id();
                self.in_flight.insert(id, sender);
                return Some(Output::Http(id, request));
            }
        }
        None
    }

    pub fn file(&mut self, sender: Sender, request: FileRequest) -> Output {
        let id = self.next_id();
        self.on_disk.insert(id, sender);
        Output::File(id, request)
    }

    pub fn answered(&mut self, id: RequestId) -> Option<Sender> {
        self.in_flight.remove(&id).or_else(|| self.on_disk.remove(&id))
    }

    fn next_id(&mut self) -> RequestId {
        self.issued += 1;
        RequestId(self.issued)
    }
}
