//! Lets one request try a login before others follow.
//!
//! Servers lock out an address after a few failed logins, and a password may be revoked at any time. So the requests of
//! a call wait until the account has accepted the login since that call began. The one that goes ahead is a "trial".

use super::Timestamp;
use std::collections::BTreeSet;

/// If the login has worked before, another trial may leave after this long, since one calendar may hang.
const MILLIS_BETWEEN_TRIALS: i64 = 3_000;

/// What is known about one account's login.
#[derive(Default)]
pub struct LoginGate {
    was_ever_accepted: bool,
    /// The latest machine that had started when the login was last accepted. `None` again after a refusal.
    open_up_to: Option<u64>,
    /// The collections whose last trial did not end in a success. Others are tried first.
    doubtful: BTreeSet<String>,
}

impl LoginGate {
    /// Whether that machine may send several requests at once.
    pub fn is_open_to(&self, machine: u64) -> bool {
        self.open_up_to.is_some_and(|latest| machine <= latest)
    }

    /// When the next trial may leave, though a request that left at `sent_at` has yet to be answered.
    pub fn next_trial(&self, sent_at: Timestamp) -> Option<Timestamp> {
        self.was_ever_accepted
            .then(|| sent_at.plus_millis(MILLIS_BETWEEN_TRIALS))
    }

    pub fn is_doubtful(&self, collection: &str) -> bool {
        self.doubtful.contains(collection)
    }

    pub fn begin_trial(&mut self, collection: &str) {
        self.doubtful.insert(collection.to_owned());
    }

    /// Whether no reply has accepted the login yet, or none since one that turned a request away.
    pub fn is_shut(&self) -> bool {
        self.open_up_to.is_none()
    }

    /// A login that was just accepted holds for the machines up to this one, such as a commit that the reply has started.
    pub fn limit_to(&mut self, latest_machine: u64) {
        self.open_up_to = self.open_up_to.min(Some(latest_machine));
    }

    /// Opens the gate if the reply accepts the login, and shuts it on a refusal. [`Self::limit_to`] must be called
    /// before the next input.
    pub fn note_reply(&mut self, collection: &str, status: u16) {
        let is_accepted = match status {
            200..=299 => true,
            // At an address that was only guessed, a web server may say this without looking at the login.
            404 | 412 => self.was_ever_accepted,
            _ => false,
        };
        if is_accepted {
            self.was_ever_accepted = true;
            self.open_up_to = Some(u64::MAX);
            self.doubtful.remove(collection);
        } else if matches!(status, 401 | 429) {
            self.open_up_to = None;
        }
    }
}
