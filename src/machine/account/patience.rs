//! How long a call waits for one account once another has answered.

use super::Account;
use crate::machine::runtime::{Port, Timestamp, join_all};
use crate::setting::AccountId;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// How long a server may be silent. It is enough for one that has to wake up first.
const USUAL_MILLIS: i64 = 15_000;
/// A server that has been silent since an earlier call gets only this long to show that it is back.
const MIN_MILLIS: i64 = 1_000;

/// What a call has seen of the accounts, by name, so that it waits for a silent one only once.
#[derive(Clone)]
pub struct Patience {
    /// For how long a server may be silent.
    millis: i64,
    answered: RefCell<BTreeSet<AccountId>>,
    /// When the call began to wait for each account that it has given up on.
    waited_since: RefCell<BTreeMap<AccountId, Timestamp>>,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            millis: USUAL_MILLIS,
            answered: RefCell::default(),
            waited_since: RefCell::default(),
        }
    }
}

impl Patience {
    #[must_use]
    pub fn shortened_to(&self, millis: i64) -> Self {
        Self {
            millis,
            ..self.clone()
        }
    }

    /// Runs one branch for each account. Once another has given a `good` answer, one whose server has been silent for
    /// long gives `None`.
    pub async fn run<'a, F: Future>(
        &self,
        port: &Port,
        branches: impl Iterator<Item = (&'a Account, F)>,
        good: impl Fn(&F::Output) -> bool,
    ) -> Vec<Option<F::Output>> {
        let branches: Vec<_> = branches.collect();
        let (began, is_alone) = (port.now(), branches.len() == 1);
        let branches = branches.into_iter().map(async |(account, branch)| {
            let name = &account.config.id;
            let since = self
                .waited_since
                .borrow()
                .get(name)
                .copied()
                .unwrap_or(began);
            let limit = || {
                let keeps_another_waiting =
                    self.answered.borrow().iter().any(|other| other != name);
                let silent_since = account
                    .silent_since
                    .get()
                    .unwrap_or(since.max(account.heard_at.get()));
                keeps_another_waiting.then(|| {
                    silent_since
                        .plus_millis(self.millis)
                        .max(since.plus_millis(MIN_MILLIS))
                })
            };
            let outcome = port.within(limit, branch).await;
            match &outcome {
                None => _ = self.waited_since.borrow_mut().insert(name.clone(), since),
                // The branches before this one have yet to see it.
                Some(one)
                    if good(one)
                        && self.answered.borrow_mut().insert(name.clone())
                        && !is_alone =>
                {
                    port.poll_again();
                }
                Some(_) => {}
            }
            outcome
        });
        join_all(branches).await
    }
}
