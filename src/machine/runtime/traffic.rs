//! The requests of all calls: numbered for the driver, and let out a few at a time.

use super::login_gate::LoginGate;
use super::{RequestId, Timestamp};
use crate::dav::Request;
use crate::setting::AccountId;
use std::collections::{BTreeMap, VecDeque};

/// These hold for each account.
const MAX_IN_FLIGHT: usize = 6;
/// Of those, a calendar that hangs holds no more, and nor do the requests that nobody awaits.
const MAX_HELD: usize = 4;
/// With those that nobody awaits, which cannot be called back.
const MAX_OPEN: usize = 2 * MAX_IN_FLIGHT;

/// A machine, and its own number for a request.
pub type Sender = (u64, RequestId);

/// A request that has left.
pub struct SentRequest {
    pub sender: Sender,
    pub account: AccountId,
    pub collection: String,
    pub is_write: bool,
    /// Nothing in its call had shown that the login holds.
    pub is_trial: bool,
    pub at: Timestamp,
}

#[derive(Default)]
pub struct Traffic {
    queued: VecDeque<(Sender, Request)>,
    in_flight: BTreeMap<RequestId, SentRequest>,
    /// By the account's name.
    logins: BTreeMap<AccountId, LoginGate>,
    on_disk: BTreeMap<RequestId, Sender>,
    issued: u64,
}

impl Traffic {
    /// A write goes first: its entry has just been checked.
    pub fn enqueue(&mut self, sender: Sender, request: Request) {
        self.logins.entry(request.account.clone()).or_default();
        let place = if request.method.is_write() {
            self.queued
                .iter()
                .take_while(|(_, other)| other.method.is_write())
                .count()
        } else {
            self.queued.len()
        };
        self.queued.insert(place, (sender, request));
    }

    /// The next request that there is room for and that is still wanted.
    pub fn release(
        &mut self,
        now: Timestamp,
        is_awaited: impl Fn(Sender) -> bool,
    ) -> Option<(RequestId, Request)> {
        self.queued.retain(|(sender, _)| is_awaited(*sender));
        let place = self.next_place(now, &is_awaited)?;
        let (sender, request) = self.queued.remove(place)?;
        let login = self.logins.entry(request.account.clone()).or_default();
        let is_trial = !login.is_open_to(sender.0);
        if is_trial {
            login.begin_trial(request.collection());
        }
        let (id, account, collection) = (
            self.next_id(),
            request.account.clone(),
            request.collection().to_owned(),
        );
        let is_write = request.method.is_write();
        self.in_flight.insert(
            id,
            SentRequest {
                sender,
                account,
                collection,
                is_write,
                is_trial,
                at: now,
            },
        );
        Some((id, request))
    }

    fn next_place(&self, now: Timestamp, is_awaited: impl Fn(Sender) -> bool) -> Option<usize> {
        let of_account = |(account, login): (&AccountId, &LoginGate)| {
            let open = self.open_requests(account).count();
            let awaited = self
                .open_requests(account)
                .filter(|sent| is_awaited(sent.sender))
                .count();
            if open >= MAX_OPEN || awaited + (open - awaited).min(MAX_HELD) >= MAX_IN_FLIGHT {
                return None;
            }
            let may_try = self
                .latest_trial(account, login)
                .is_none_or(|sent_at| login.next_trial(sent_at).is_some_and(|due| due <= now));
            let has_room = |request: &Request| {
                let beside = self
                    .open_requests(account)
                    .filter(|sent| sent.collection == request.collection());
                request.method.is_write() || beside.count() < MAX_HELD
            };
            let mut doubtful = None;
            for (place, ((machine, _), request)) in self.queued.iter().enumerate() {
                let is_trial = !login.is_open_to(*machine);
                if request.account != *account || (is_trial && !may_try) || !has_room(request) {
                    continue;
                } else if !(is_trial && login.is_doubtful(request.collection())) {
                    return Some(place);
                }
                doubtful = doubtful.or(Some(place));
            }
            doubtful
        };
        self.logins.iter().filter_map(of_account).min()
    }

    fn open_requests(&self, account: &AccountId) -> impl Iterator<Item = &SentRequest> {
        self.in_flight
            .values()
            .filter(move |sent| sent.account == *account)
    }

    /// When the latest request left whose reply the next trial has to wait for.
    fn latest_trial(&self, account: &AccountId, login: &LoginGate) -> Option<Timestamp> {
        let is_undecided = |sent: &&SentRequest| {
            login.is_shut() || (sent.is_trial && !login.is_open_to(sent.sender.0))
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
        let waiting = self
            .logins
            .iter()
            .filter(|&(account, _)| is_waiting(account));
        let times = waiting
            .filter_map(|(account, login)| login.next_trial(self.latest_trial(account, login)?));
        times.filter(|&due| due > now).min()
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

    /// Notes that a request has ended, and gives what was known of it. `status` is that of the reply, if there was one.
    pub fn http_answered(&mut self, id: RequestId, status: Option<u16>) -> Option<SentRequest> {
        let sent = self.in_flight.remove(&id)?;
        if let Some((login, status)) = self.logins.get_mut(&sent.account).zip(status) {
            login.note_reply(&sent.collection, status);
        }
        Some(sent)
    }

    /// Machines that start after this one have to try each login anew.
    pub fn note_latest_machine(&mut self, machine: u64) {
        self.logins
            .values_mut()
            .for_each(|login| login.limit_to(machine));
    }

    pub fn disk_answered(&mut self, id: RequestId) -> Option<Sender> {
        self.on_disk.remove(&id)
    }

    fn next_id(&mut self) -> RequestId {
        self.issued += 1;
        RequestId(self.issued)
    }
}
