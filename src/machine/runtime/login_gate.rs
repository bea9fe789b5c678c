//! Lets one request try a login before others follow.
//!
//! Servers lock out an address after a few failed logins, and a password may be revoked at any
//! time. So the requests of a call wait until the account has accepted the login since that call
//! began. The one request that goes ahead is called a trial.

use super::{MachineId, Timestamp};
use std::collections::BTreeSet;
use std::time::Duration;

/// If the login has worked before, another trial may leave after this long, since the first may
/// have gone to a calendar that hangs.
const TIME_BETWEEN_TRIALS: Duration = Duration::from_secs(3);

/// What is known about one account's login.
#[derive(Default)]
pub struct LoginGate {
    was_ever_accepted: bool,
    /// The latest machine that had started when the login was last accepted. A refusal clears it.
    open_up_to: Option<MachineId>,
    /// The collections whose last trial did not end in a success. Others are tried first.
    doubtful: BTreeSet<String>,
}

impl LoginGate {
    /// Whether that machine may send several requests at once.
    pub fn is_open_to(&self, machine: MachineId) -> bool {
        self.open_up_to.is_some_and(|latest| machine <= latest)
    }

    /// When the next trial may leave, though a request that left at `sent_at` is still unanswered.
    pub fn next_trial(&self, sent_at: Timestamp) -> Option<Timestamp> {
        self.was_ever_accepted
            .then(|| sent_at + TIME_BETWEEN_TRIALS)
    }

    /// Whether the last trial in that collection failed or is still unanswered.
    pub fn is_doubtful(&self, collection: &str) -> bool {
        self.doubtful.contains(collection)
    }

    /// Notes that a trial has left for that collection.
    pub fn begin_trial(&mut self, collection: &str) {
        self.doubtful.insert(collection.to_owned());
    }

    /// Whether no reply has accepted the login yet, or none since one that turned a request away.
    pub fn is_shut(&self) -> bool {
        self.open_up_to.is_none()
    }

    /// Limits a login that was just accepted to the machines that have started so far. Those
    /// include a commit that the accepting reply has led to.
    pub fn limit_to(&mut self, latest_machine: MachineId) {
        self.open_up_to = self.open_up_to.min(Some(latest_machine));
    }

    /// Opens the gate if the reply accepts the login, and shuts it on a refusal.
    /// [`Self::limit_to`] must be called before the next input.
    pub fn note_reply(&mut self, collection: &str, status: u16) {
        let is_accepted = match status {
            200..=299 => true,
            // At an address that was only guessed, a web server may say this without looking at
            // the login.
            404 | 412 => self.was_ever_accepted,
            _ => false,
        };
        if is_accepted {
            self.was_ever_accepted = true;
            self.open_up_to = Some(MachineId::MAX);
            self.doubtful.remove(collection);
        } else if matches!(status, 401 | 429) {
            self.open_up_to = None;
        }
    }
}
