//! An account's settings, and what it remembers between calls.

use super::Discovery;
use super::refusals::Refusals;
use crate::calendar::clock::Instant;
use crate::config::AccountConfig;
use crate::dav::{Failure, Response};
use crate::machine::error::Result;
use crate::machine::runtime::{SentRequest, Timestamp};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// A request that fails sooner than this, as on a closed port, has kept nobody waiting.
const QUICK_FAILURE_MILLIS: i64 = 5_000;

pub struct Account {
    pub config: AccountConfig,
    /// When its server last gave any reply.
    pub(super) heard_at: Cell<Timestamp>,
    /// When the first request after that reply left.
    pub(super) silent_since: Cell<Option<Timestamp>>,
    /// What its server's clock showed in the latest reply that said so.
    pub server_time: Cell<Option<Instant>>,
    pub(super) last_attempt: RefCell<Option<Attempt>>,
    pub(super) refusals: RefCell<Refusals>,
    /// Nothing is sent until then, because the server is busy or limits the rate of requests.
    pub(super) paused_until: Cell<Timestamp>,
    /// Whether its latest reply was a 429 that named no time to wait.
    pub(super) is_throttled: Cell<bool>,
}

/// To find the calendars.
pub(super) struct Attempt {
    pub outcome: Result<Rc<Discovery>>,
    pub at: Timestamp,
    pub tick: u64,
}

impl Account {
    pub fn new(config: &AccountConfig) -> Self {
        Self {
            config: config.clone(),
            heard_at: Cell::new(Timestamp(i64::MIN)),
            silent_since: Cell::new(None),
            server_time: Cell::new(None),
            last_attempt: RefCell::default(),
            refusals: RefCell::default(),
            paused_until: Cell::new(Timestamp(i64::MIN)),
            is_throttled: Cell::new(false),
        }
    }

    /// What the latest discovery found, however long ago.
    pub fn last_discovery(&self) -> Option<Rc<Discovery>> {
        self.last_attempt.borrow().as_ref()?.outcome.clone().ok()
    }

    pub fn note_request(&self, now: Timestamp) {
        self.silent_since.update(|since| since.or(Some(now)));
    }

    /// The engine reports every outcome here, also that of a request whose call has ended.
    pub fn note_outcome(
        &self,
        sent: &SentRequest,
        outcome: &Result<Response, Failure>,
        now: Timestamp,
    ) {
        if outcome.is_ok() || now < sent.at.plus_millis(QUICK_FAILURE_MILLIS) {
            self.silent_since.set(None);
        }
        let Ok(response) = outcome else { return };
        self.heard_at.set(now);
        self.server_time
            .update(|earlier| response.date().map(Instant).or(earlier));
        if response.status == 401 {
            self.refusals
                .borrow_mut()
                .add(sent, self.last_discovery().as_deref(), now);
        } else if response.is_success() {
            self.refusals.borrow_mut().note_success(sent);
        }
    }
}
