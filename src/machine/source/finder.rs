//! Finding the calendars of a call's accounts. Calls share one discovery where they can.

use super::kinds::Source;
use crate::dav::DavError;
use crate::machine::account::{
    Account, Accounts, Channel, Discovery, DiscoveryAttempt, Patience, Search,
};
use crate::machine::cache::Cache;
use crate::machine::error::Result;
use crate::machine::runtime::{LockKey, Port, Tick, join_all};
use std::rc::Rc;
use std::time::Duration;

/// How long later calls may reuse a discovery that found everything. After that a calendar may have
/// been added, whose time must not be offered as free.
const REUSED_FOR: Duration = Duration::from_secs(30);

/// Whether a call is content with what was found before it began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    /// A recent discovery will do.
    Recent,
    /// The server is asked again, even if it has just answered or rejected the login.
    Never,
}

/// Finds the calendars of accounts for one call.
#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub port: &'a Port,
    pub cache: &'a Cache,
    /// The tick at which the call began.
    pub began: Tick,
    pub reuse: Reuse,
}

impl Finder<'_> {
    /// Searches all of the accounts, for a call that can do without some of them. It fails only if
    /// every account does.
    pub async fn search_all(self, all: &[Rc<Account>]) -> Result<Accounts> {
        let searches = self.search_patiently(all, &Patience::default(), None).await;
        // Somebody who has only variables need not be told which account has failed.
        if let [only] = searches.as_slice()
            && only.account.id().is_unnamed()
        {
            only.outcome.clone()?;
        }
        Accounts::new(searches, Patience::default(), self.port.now())
    }

    /// Searches the accounts that a call names, and so waits for each of them.
    pub async fn search_named(self, named: &[Rc<Account>]) -> Result<Accounts> {
        let searches = named.iter().map(async |account| Search {
            account: Rc::clone(account),
            outcome: self.discovery(account).await,
        });
        let searches = join_all(searches).await;
        Accounts::new(searches, Patience::default(), self.port.now())
    }

    /// Adds the rest of `all` to the `known` accounts, for a look-up that allows a server only
    /// `max_silence`.
    pub async fn widen(
        self,
        known: &Accounts,
        all: &[Rc<Account>],
        max_silence: Duration,
    ) -> Result<Accounts> {
        let patience = known.patience().shortened_to(max_silence);
        let searches = self.search_patiently(all, &patience, Some(known)).await;
        Accounts::new(searches, patience, self.port.now())
    }

    /// Searches all of the accounts at once, and stops as soon as `is_enough`. Each account keeps
    /// what was found in it.
    pub async fn search_until(self, accounts: &[Rc<Account>], is_enough: impl Fn() -> bool) {
        let patience = Patience::default();
        let searches = self.search_patiently(accounts, &patience, None);
        let limit = || is_enough().then(|| self.port.now());
        self.port.within(limit, searches).await;
    }

    /// Finds one account's calendars.
    ///
    /// Calls that overlap share one attempt, even if it fails. A later call reuses only a success.
    pub async fn discovery(self, account: &Account) -> Result<Rc<Discovery>> {
        let Self { port, cache, .. } = self;
        if let Some(outcome) = self.reusable_outcome(account) {
            return outcome;
        }
        let _lock = port
            .lock(&[LockKey::Discovery(account.id().clone())])
            .await?;
        if let Some(outcome) = self.reusable_outcome(account) {
            return outcome;
        }
        if self.reuse == Reuse::Never {
            account.lift_refusals(port.now());
            account.way_to_homes.take();
        }
        let outcome = Source::of(account)
            .discover(Channel { account, port }, cache)
            .await
            .map(Rc::new)
            .map_err(|error| error.in_account(account.id()));
        account.note_attempt(DiscoveryAttempt {
            outcome: outcome.clone(),
            at: port.now(),
            tick: port.tick(),
        });
        outcome
    }

    /// The outcome of the account's latest attempt, if this call may use it.
    fn reusable_outcome(self, account: &Account) -> Option<Result<Rc<Discovery>>> {
        let DiscoveryAttempt { outcome, at, tick } = account.last_attempt()?;
        let is_whole = outcome
            .as_ref()
            .is_ok_and(|found| !found.gaps.iter().any(|gap| gap.is_transient));
        let is_recent = self.reuse == Reuse::Recent && self.port.now() < at + REUSED_FOR;
        let overlaps_this_call = tick > self.began;
        ((is_whole && is_recent) || overlaps_this_call).then_some(outcome)
    }

    /// Searches the accounts side by side, except those that are `known` already. One that stays
    /// silent after another has answered counts as failed.
    async fn search_patiently(
        self,
        accounts: &[Rc<Account>],
        patience: &Patience,
        known: Option<&Accounts>,
    ) -> Vec<Search> {
        let search =
            async |account: &Account| match known.and_then(|known| known.search_of(account)) {
                Some(earlier) => earlier.outcome.clone(),
                None => self.discovery(account).await,
            };
        let branches = accounts.iter().map(|account| (&**account, search(account)));
        let outcomes = patience.run(self.port, branches, Result::is_ok).await;
        let searches = accounts
            .iter()
            .zip(outcomes)
            .map(|(account, outcome)| Search {
                account: Rc::clone(account),
                outcome: outcome.unwrap_or_else(|| Err(DavError::Silent.into())),
            });
        searches.collect()
    }
}
