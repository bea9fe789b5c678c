//! The requests of all calls: numbered for the driver, and let out a few at a time.

use super::login_gate::LoginGate;
use super::{MachineId, RequestId, Timestamp};
use crate::dav::Request;
use crate::setting::AccountId;
use std::collections::{BTreeMap, VecDeque};

/// How many requests one account may have in flight.
const MAX_IN_FLIGHT: usize = 6;
/// How many of those places the reads of one calendar may take, so that a calendar which hangs
/// leaves room for the others. Abandoned requests together count for no more than this either.
const MAX_HELD: usize = 4;
/// How many requests one account may have open, counting all the abandoned ones. A request that
/// has left cannot be called back when its call is cancelled.
const MAX_OPEN: usize = 2 * MAX_IN_FLIGHT;

/// Who waits for the answer to a request.
#[derive(Clone, Copy)]
pub struct Sender {
    pub machine: MachineId,
    /// The machine's own number for the request, which is not the one that the driver sees.
    pub request: RequestId,
}

/// A request that has left.
pub struct SentRequest {
    pub sender: Sender,
    pub account: AccountId,
    /// The URL of the calendar or other collection that it went to.
    pub collection: String,
    pub is_write: bool,
    /// Nothing in its call had yet shown that the login holds.
    pub is_trial: bool,
    /// When it left.
    pub at: Timestamp,
}

/// The requests that wait to leave, and those that wait for an answer.
#[derive(Default)]
pub struct Traffic {
    queued: VecDeque<(Sender, Request)>,
    in_flight: BTreeMap<RequestId, SentRequest>,
    logins: BTreeMap<AccountId, LoginGate>,
    /// The requests to the disk whose answer a machine waits for.
    on_disk: BTreeMap<RequestId, Sender>,
    last_id: u64,
}

impl Traffic {
    /// Queues a request. A write goes before the reads, since its entry has just been checked.
    pub fn enqueue(&mut self, sender: Sender, request: Request) {
        self.logins.entry(request.account.clone()).or_default();
        let position = if request.method.is_write() {
            let queued = self.queued.iter();
            queued
                .take_while(|(_, other)| other.method.is_write())
                .count()
        } else {
            self.queued.len()
        };
        self.queued.insert(position, (sender, request));
    }

    /// Lets out the next request that there is room for and that is still wanted.
    pub fn release(
        &mut self,
        now: Timestamp,
        is_awaited: impl Fn(Sender) -> bool,
    ) -> Option<(RequestId, Request)> {
        self.queued.retain(|(sender, _)| is_awaited(*sender));
        let position = self
            .logins
            .iter()
            .filter(|(account, _)| self.has_room(account, &is_awaited))
            .filter_map(|(account, login)| self.next_in_queue(account, login, now))
            .min()?;
        let (sender, request) = self.queued.remove(position)?;
        let login = self.logins.entry(request.account.clone()).or_default();
        let is_trial = !login.is_open_to(sender.machine);
        if is_trial {
            login.begin_trial(request.collection());
        }
        let sent = SentRequest {
            sender,
            account: request.account.clone(),
            collection: request.collection().to_owned(),
            is_write: request.method.is_write(),
            is_trial,
            at: now,
        };
        let id = self.next_id();
        self.in_flight.insert(id, sent);
        Some((id, request))
    }

    /// Whether the account may have one more request in flight.
    fn has_room(&self, account: &AccountId, is_awaited: impl Fn(Sender) -> bool) -> bool {
        let open = self.open_requests(account).count();
        let awaited = self
            .open_requests(account)
            .filter(|sent| is_awaited(sent.sender))
            .count();
        let abandoned = open - awaited;
        open < MAX_OPEN && awaited + abandoned.min(MAX_HELD) < MAX_IN_FLIGHT
    }

    /// The position in the queue of the account's request that should leave next, if any may.
    fn next_in_queue(
        &self,
        account: &AccountId,
        login: &LoginGate,
        now: Timestamp,
    ) -> Option<usize> {
        let may_try_login = self
            .latest_trial(account, login)
            .is_none_or(|sent_at| login.next_trial(sent_at).is_some_and(|due| due <= now));
        let has_room_in_collection = |request: &Request| {
            let beside = self
                .open_requests(account)
                .filter(|sent| sent.collection == request.collection());
            request.method.is_write() || beside.count() < MAX_HELD
        };
        let mut first_doubtful = None;
        for (position, (sender, request)) in self.queued.iter().enumerate() {
            let is_trial = !login.is_open_to(sender.machine);
            if request.account != *account
                || (is_trial && !may_try_login)
                || !has_room_in_collection(request)
            {
                continue;
            }
            if !is_trial || !login.is_doubtful(request.collection()) {
                return Some(position);
            }
            first_doubtful.get_or_insert(position);
        }
        first_doubtful
    }

    fn open_requests(&self, account: &AccountId) -> impl Iterator<Item = &SentRequest> {
        self.in_flight
            .values()
            .filter(move |sent| sent.account == *account)
    }

    /// When the latest request left whose reply the next trial has to wait for.
    fn latest_trial(&self, account: &AccountId, login: &LoginGate) -> Option<Timestamp> {
        let is_undecided = |sent: &&SentRequest| {
            login.is_shut() || (sent.is_trial && !login.is_open_to(sent.sender.machine))
        };
        self.open_requests(account)
            .filter(is_undecided)
            .map(|sent| sent.at)
            .max()
    }

    /// The next time after `now` at which a request may leave even if no reply has come.
    pub fn poll_timeout(&self, now: Timestamp) -> Option<Timestamp> {
        let is_waiting = |account: &AccountId| {
            self.queued
                .iter()
                .any(|(_, request)| request.account == *account)
        };
        self.logins
            .iter()
            .filter(|&(account, _)| is_waiting(account))
            .filter_map(|(account, login)| login.next_trial(self.latest_trial(account, login)?))
            .filter(|&due| due > now)
            .min()
    }

    /// Empties the queue, and gives the senders of the requests that were in it.
    pub fn hand_back(&mut self) -> Vec<Sender> {
        self.queued.drain(..).map(|(sender, _)| sender).collect()
    }

    /// Numbers a request to the disk. Nobody waits for one that has no sender.
    pub fn on_disk(&mut self, sender: Option<Sender>) -> RequestId {
        let id = self.next_id();
        if let Some(sender) = sender {
            self.on_disk.insert(id, sender);
        }
        id
    }

    /// Notes that a request has ended, and gives what was known of it. `status` is that of the
    /// reply, if there was one.
    pub fn http_answered(&mut self, id: RequestId, status: Option<u16>) -> Option<SentRequest> {
        let sent = self.in_flight.remove(&id)?;
        if let Some((login, status)) = self.logins.get_mut(&sent.account).zip(status) {
            login.note_reply(&sent.collection, status);
        }
        Some(sent)
    }

    /// Makes the machines that start after this one try each login anew.
    pub fn note_latest_machine(&mut self, machine: MachineId) {
        for login in self.logins.values_mut() {
            login.limit_to(machine);
        }
    }

    /// Notes that the disk has answered, and gives who waits for that answer.
    pub fn disk_answered(&mut self, id: RequestId) -> Option<Sender> {
        self.on_disk.remove(&id)
    }

    fn next_id(&mut self) -> RequestId {
        self.last_id += 1;
        RequestId(self.last_id)
    }
}
