//! An account's settings, and what it remembers between calls.

use super::Discovery;
use super::feed::Fetches;
use super::refusals::Refusals;
use crate::calendar::clock::Instant;
use crate::config::AccountConfig;
use crate::dav::{Failure, Request, Response};
use crate::machine::error::Result;
use crate::machine::runtime::{SentRequest, Tick, Timestamp};
use crate::setting::AccountId;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use url::Url;

/// A request that fails sooner than this, as on a closed port, has kept nobody waiting.
const QUICK_FAILURE: Duration = Duration::from_secs(5);

/// One of the user's accounts, for as long as the process runs.
pub struct Account {
    pub config: AccountConfig,
    /// When its server last gave any reply.
    pub(super) heard_at: Cell<Timestamp>,
    /// When the first request after that reply left.
    pub(super) silent_since: Cell<Option<Timestamp>>,
    /// The latest tick at which a write to it was sent or answered.
    pub(super) wrote_at: Cell<Tick>,
    /// What its server's clock showed in the latest reply that said so.
    server_time: Cell<Option<Instant>>,
    last_attempt: RefCell<Option<DiscoveryAttempt>>,
    /// The replies by which the latest discovery found its homes.
    pub way_to_homes: RefCell<Option<WayToHomes>>,
    pub(super) refusals: RefCell<Refusals>,
    /// Nothing is sent until then, because the server is busy or limits the rate of requests.
    pub(super) paused_until: Cell<Timestamp>,
    /// Whether its latest reply was a 429 that named no time to wait.
    pub(super) is_throttled: Cell<bool>,
    /// What has come of fetching it, if it is a feed.
    pub fetches: Fetches,
}

/// The exchanges of a discovery, other than its lists of calendars. They say who the user is and
/// where their calendars are kept, which seldom changes.
pub struct WayToHomes {
    /// Each request with the URL that answered it, and the reply.
    pub exchanges: Vec<(Request, (Url, Response))>,
    /// When the server gave them.
    pub at: Timestamp,
}

/// One attempt to find an account's calendars, and when it ended.
#[derive(Clone)]
pub struct DiscoveryAttempt {
    pub outcome: Result<Rc<Discovery>>,
    pub at: Timestamp,
    pub tick: Tick,
}

impl Account {
    /// An account to which nothing has been sent yet.
    pub fn new(config: &AccountConfig) -> Self {
        Self {
            config: config.clone(),
            heard_at: Cell::new(Timestamp::LONG_AGO),
            silent_since: Cell::new(None),
            wrote_at: Cell::default(),
            server_time: Cell::new(None),
            last_attempt: RefCell::default(),
            way_to_homes: RefCell::default(),
            refusals: RefCell::default(),
            paused_until: Cell::new(Timestamp::LONG_AGO),
            is_throttled: Cell::new(false),
            fetches: Fetches::default(),
        }
    }

    pub fn id(&self) -> &AccountId {
        &self.config.id
    }

    /// What its server's clock showed in the latest reply that said so.
    pub fn server_time(&self) -> Option<Instant> {
        self.server_time.get()
    }

    /// Whether this process has sent it a write, or had one answered, at that tick or later.
    pub fn was_written_since(&self, tick: Tick) -> bool {
        self.wrote_at.get() >= tick
    }

    /// The latest attempt to find its calendars.
    pub fn last_attempt(&self) -> Option<DiscoveryAttempt> {
        self.last_attempt.borrow().clone()
    }

    /// Keeps an attempt as the latest.
    pub fn note_attempt(&self, attempt: DiscoveryAttempt) {
        self.last_attempt.replace(Some(attempt));
    }

    /// Has the next call look for its calendars again, because one of them has gone.
    pub fn expire_discovery(&self) {
        if let Some(attempt) = self.last_attempt.borrow_mut().as_mut() {
            attempt.at = Timestamp::LONG_AGO;
        }
        self.way_to_homes.take();
    }

    /// What the latest attempt found, however long ago it was.
    pub fn last_discovery(&self) -> Option<Rc<Discovery>> {
        self.last_attempt()?.outcome.ok()
    }

    /// Lets a login that was rejected be tried again, unless that has been done too often.
    pub fn lift_refusals(&self, now: Timestamp) {
        self.refusals.borrow_mut().lift(now);
    }

    /// Notes that a request has left for its server.
    pub fn note_request(&self, now: Timestamp) {
        self.silent_since.update(|since| since.or(Some(now)));
        if self.config.is_feed() {
            self.fetches.open_since.set(Some(now));
        }
    }

    /// Notes what came of a request. The engine reports every outcome here, also that of a request
    /// whose call has ended.
    pub fn note_outcome(
        &self,
        sent: &SentRequest,
        outcome: &Result<Response, Failure>,
        now: Timestamp,
    ) {
        if outcome.is_ok() || now < sent.at + QUICK_FAILURE {
            self.silent_since.set(None);
        }
        self.fetches.open_since.set(None);
        let Ok(response) = outcome else { return };
        self.heard_at.set(now);
        // A feed has no login, and a stranger's clock must not decide when the history expires.
        if self.config.is_feed() {
            return;
        }
        if let Some(date) = response.date() {
            self.server_time.set(Some(Instant(date)));
        }
        let mut refusals = self.refusals.borrow_mut();
        if response.status == 401 {
            refusals.add(sent, self.last_discovery().as_deref(), now);
        } else if response.is_success() {
            refusals.note_success(sent);
        }
    }
}
