//! One discovery for many calls.

use super::discoverer::discover;
use super::patience::Patience;
use super::state::Attempt;
use super::{Account, Channel, Discovery};
use crate::machine::error::Result;
use crate::machine::runtime::{LockKey, Port};
use std::rc::Rc;

const KEPT_MILLIS: i64 = 5 * 60_000;

/// Finds the calendars of accounts for one call.
#[derive(Clone, Copy)]
pub struct SharedDiscovery<'a> {
    pub port: &'a Port,
    /// The tick at which the call began.
    pub began: u64,
    /// The server is asked again, even if it has just answered or rejected the login.
    pub afresh: bool,
}

impl SharedDiscovery<'_> {
    /// Looks in all of them at once, and stops as soon as `is_enough`. The accounts keep what was found.
    pub async fn discover_until(self, accounts: &[Rc<Account>], is_enough: impl Fn() -> bool) {
        let branches = accounts
            .iter()
            .map(|account| (&**account, self.discovery(account)));
        let patience = Patience::default();
        self.port
            .within(
                || is_enough().then(|| self.port.now()),
                patience.run(self.port, branches, Result::is_ok),
            )
            .await;
    }

    /// Calls that overlap share one discovery, even a failed one. A later call reuses only a success, unless `afresh`.
    pub async fn discovery(self, account: &Account) -> Result<Rc<Discovery>> {
        let Self {
            port,
            began,
            afresh,
        } = self;
        let known = || {
            let attempt = account.last_attempt.borrow();
            let Attempt { outcome, at, tick } = attempt.as_ref()?;
            let is_whole = outcome
                .as_ref()
                .is_ok_and(|found| !found.gaps.iter().any(|gap| gap.is_transient));
            let is_current = is_whole && !afresh && port.now() < at.plus_millis(KEPT_MILLIS);
            (is_current || *tick > began).then(|| outcome.clone())
        };
        if let Some(outcome) = known() {
            return outcome;
        }
        let _lock = port
            .lock(&[LockKey::Discovery(account.config.id.clone())])
            .await?;
        if let Some(outcome) = known() {
            return outcome;
        }
        if afresh {
            account.refusals.borrow_mut().lift(port.now());
        }
        let outcome = discover(Channel { account, port }).await.map(Rc::new);
        account.last_attempt.replace(Some(Attempt {
            outcome: outcome.clone(),
            at: port.now(),
            tick: port.runtime.tick.get(),
        }));
        outcome
    }
}
