//! The requests of all calls: numbered for the driver, and let out a few at a time.

use super::{Output, RequestId};
use crate::dav::Request;
use std::collections::{BTreeMap, VecDeque};

/// These hold for each account.
const MAX_IN_FLIGHT: usize = 6;
/// Of those, a calendar that hangs holds no more, and nor do the requests that nobody awaits.
const MAX_HELD: usize = 4;
/// With those that nobody awaits, which cannot be called back.
const MAX_OPEN: usize = 2 * MAX_IN_FLIGHT;

/// A machine, and its own number for a request.
pub type Sender = (u64, RequestId);

#[derive(Default)]
pub struct Traffic {
    queued: VecDeque<(Sender, Request)>,
    /// Each with its account and its collection.
    in_flight: BTreeMap<RequestId, (Sender, Option<String>, String)>,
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
        let mut by_account = BTreeMap::<_, (usize, usize)>::new();
        for (sender, account, _) in self.in_flight.values() {
            let (open, awaited) = by_account.entry(account.clone()).or_default();
            (*open, *awaited) = (*open + 1, *awaited + usize::from(is_awaited(*sender)));
        }
        by_account.retain(|_, &mut (open, awaited)| {
            open >= MAX_OPEN || awaited + (open - awaited).min(MAX_HELD) >= MAX_IN_FLIGHT
        });
        loop {
            let has_room = |request: &Request| {
                let is_beside = |(_, account, collection): &&(_, _, String)| {
                    *account == request.account && collection == request.collection()
                };
                !by_account.contains_key(&request.account)
                    && (request.method.is_write() || self.in_flight.values().filter(is_beside).count() < MAX_HELD)
            };
            let place = self.queued.iter().position(|(_, request)| has_room(request))?;
            let (sender, request) = self.queued.remove(place)?;
            if is_awaited(sender) {
                let id = self.next_id();
                self.in_flight.insert(id, (sender, request.account.clone(), request.collection().to_owned()));
                return Some(Output::Http(id, request));
            }
        }
    }

    /// Empties the queue.
    pub fn hand_back(&mut self) -> Vec<Sender> {
        self.queued.drain(..).map(|(sender, _)| sender).collect()
    }

    /// Numbers a request to the disk. Nobody waits for one without a sender.
    pub fn on_disk(&mut self, sender: Option<Sender>) -> RequestId {
        let id = self.next_id();
        self.on_disk.extend(sender.map(|sender| (id, sender)));
        id
    }

    pub fn answered(&mut self, id: RequestId) -> Option<Sender> {
        self.in_flight.remove(&id).map(|(sender, ..)| sender).or_else(|| self.on_disk.remove(&id))
    }

    fn next_id(&mut self) -> RequestId {
        self.issued += 1;
        RequestId(self.issued)
    }
}
