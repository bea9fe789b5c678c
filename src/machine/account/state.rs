//! An account's settings, and what it remembers between calls.

use super::Discovery;
use crate::calendar::clock::Instant;
use crate::config::AccountConfig;
use crate::machine::error::Result;
use crate::machine::runtime::Timestamp;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Account {
    pub config: AccountConfig,
    /// When its server last gave any reply.
    pub(super) heard_at: Cell<Timestamp>,
    /// What its server's clock showed in the latest reply that said so.
    pub server_time: Cell<Option<Instant>>,
    pub(super) last_attempt: RefCell<Option<Attempt>>,
    /// After a 401 nothing is sent until then, so that retries cannot lock the account.
    pub(super) rejected_until: Cell<Timestamp>,
    /// The same for single calendars, by their URLs.
    pub(super) denied_until: RefCell<BTreeMap<String, Timestamp>>,
    /// As the server has asked by Retry-After.
    pub(super) paused_until: Cell<Timestamp>,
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
            server_time: Cell::new(None),
            last_attempt: RefCell::default(),
            rejected_until: Cell::new(Timestamp(i64::MIN)),
            denied_until: RefCell::default(),
            paused_until: Cell::new(Timestamp(i64::MIN)),
        }
    }
}
