//! What is left alone after a 401, so that retries cannot lock the user out.
//!
//! A 401 may be about the login or about one calendar. Asking the server which it is would be
//! another failed login, so the two are told apart by what came before.

use super::Discovery;
use crate::dav::{DavError, Request};
use crate::machine::runtime::{SentRequest, Timestamp};
use std::collections::BTreeMap;
use std::time::Duration;

/// How long nothing is sent after a 401. Nextcloud blocks an address after 10 failed logins in 30
/// minutes.
const REFUSAL_TIME: Duration = Duration::from_mins(15);
/// How often in 30 minutes a refusal can be lifted early. With the retries that come when refusals
/// run out, that stays under those 10.
const MAX_LIFTS: usize = 5;

/// The reads or the writes in one collection. A server may refuse only the writes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    collection: String,
    is_write: bool,
}

impl Access {
    fn of(sent: &SentRequest) -> Self {
        Self {
            collection: sent.collection.clone(),
            is_write: sent.is_write,
        }
    }
}

/// The 401s of one account that still forbid requests.
#[derive(Default)]
pub struct Refusals {
    /// Until when the login counts as rejected.
    account_until: Option<Timestamp>,
    /// When a refusal was lifted before its time.
    lifted_at: Vec<Timestamp>,
    /// Until when each access is refused. An item stays after its time, until that access succeeds,
    /// so that its next 401 is not blamed on the login.
    collections_until: BTreeMap<Access, Option<Timestamp>>,
}

impl Refusals {
    /// Notes a 401. It concerns only its collection if the login was accepted earlier in the same
    /// call, or if it comes from a calendar that has given one before. Otherwise it concerns the
    /// whole account.
    pub fn add(&mut self, sent: &SentRequest, known: Option<&Discovery>, now: Timestamp) {
        let (access, until) = (Access::of(sent), Some(now + REFUSAL_TIME));
        let mut calendars = known.iter().flat_map(|known| &known.allowed.calendars);
        let is_calendar = calendars.any(|calendar| calendar.url().as_str() == sent.collection);
        let is_repeated = is_calendar && self.collections_until.contains_key(&access);
        if is_repeated || (known.is_some() && !sent.is_trial) {
            self.collections_until.insert(access, until);
            return;
        }
        self.account_until = until;
        if is_calendar {
            self.collections_until.insert(access, None);
        }
    }

    /// Notes that an access works again.
    pub fn note_success(&mut self, sent: &SentRequest) {
        self.collections_until.remove(&Access::of(sent));
    }

    /// Lets everything be tried again, unless that has been asked for too often of late.
    pub fn lift(&mut self, now: Timestamp) {
        self.lifted_at.retain(|then| now < *then + 2 * REFUSAL_TIME);
        let is_refusing = self
            .collections_until
            .values()
            .chain([&self.account_until])
            .any(|&until| Some(now) < until);
        if !is_refusing || self.lifted_at.len() >= MAX_LIFTS {
            return;
        }
        self.lifted_at.push(now);
        self.account_until = None;
        self.collections_until
            .values_mut()
            .for_each(|until| *until = None);
    }

    /// Whether the whole account is being left alone.
    pub fn is_login_rejected(&self, now: Timestamp) -> bool {
        Some(now) < self.account_until
    }

    /// Why that request must not be sent now, if it must not.
    pub fn against(&self, request: &Request, now: Timestamp) -> Option<DavError> {
        if self.is_login_rejected(now) {
            return Some(DavError::Unauthorized);
        }
        let access = Access {
            collection: request.collection().to_owned(),
            is_write: request.method.is_write(),
        };
        self.collections_until
            .get(&access)
            .filter(|&&until| Some(now) < until)
            .map(|_| DavError::Denied)
    }
}
