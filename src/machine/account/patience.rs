//! How long a call waits for one account once another has answered.

use super::Account;
use crate::machine::runtime::{Port, Timestamp, join_all};
use crate::setting::AccountId;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// How long a server may be silent. It is enough for one that has to wake up first.
const USUAL_SILENCE: Duration = Duration::from_secs(15);
/// A server that has been silent since an earlier call gets only this long to show that it is back.
const MIN_WAIT: Duration = Duration::from_secs(1);

/// What a call has seen of the accounts, so that it waits for a silent one only once.
#[derive(Clone)]
pub struct Patience {
    max_silence: Duration,
    /// The accounts that have given this call a good answer.
    answered: RefCell<BTreeSet<AccountId>>,
    /// When the call began to wait for each account that it has given up on.
    waited_since: RefCell<BTreeMap<AccountId, Timestamp>>,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            max_silence: USUAL_SILENCE,
            answered: RefCell::default(),
            waited_since: RefCell::default(),
        }
    }
}

impl Patience {
    /// The same, but allowing a server only that much silence.
    #[must_use]
    pub fn shortened_to(&self, max_silence: Duration) -> Self {
        Self {
            max_silence,
            ..self.clone()
        }
    }

    /// Runs one branch for each account, side by side.
    ///
    /// Once another account has given an answer that `is_good`, a branch whose server has been
    /// silent for too long is dropped, and gives `None`.
    pub async fn run<'a, F: Future>(
        &self,
        port: &Port,
        branches: impl Iterator<Item = (&'a Account, F)>,
        is_good: impl Fn(&F::Output) -> bool,
    ) -> Vec<Option<F::Output>> {
        let branches: Vec<_> = branches.collect();
        let (began, is_alone) = (port.now(), branches.len() == 1);
        let branches = branches.into_iter().map(async |(account, branch)| {
            let id = account.id();
            let since = self.waited_since.borrow().get(id).copied().unwrap_or(began);
            let outcome = port.within(|| self.deadline(account, since), branch).await;
            match &outcome {
                None => {
                    self.waited_since.borrow_mut().insert(id.clone(), since);
                }
                Some(answer) if is_good(answer) => {
                    let is_news = self.answered.borrow_mut().insert(id.clone());
                    // The branches before this one were polled without knowing of this answer.
                    if is_news && !is_alone {
                        port.poll_again();
                    }
                }
                Some(_) => {}
            }
            outcome
        });
        join_all(branches).await
    }

    /// When to give up on an account that the call has waited for `since` then. There is no such
    /// time while no other account is kept waiting.
    fn deadline(&self, account: &Account, since: Timestamp) -> Option<Timestamp> {
        let answered = self.answered.borrow();
        if answered.iter().all(|other| other == account.id()) {
            return None;
        }
        let silent_since = account
            .silent_since
            .get()
            .unwrap_or(since.max(account.heard_at.get()));
        Some((silent_since + self.max_silence).max(since + MIN_WAIT))
    }
}
