//! All accounts at once. One that fails, or stays silent while another has answered, is a gap in the answer.

use super::discovery::Gap;
use super::{Account, Channel, Discovery, memo};
use crate::config::Login;
use crate::config::keys::as_keys;
use crate::dav::registry::{Calendar, Registry, id_in};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{Port, Timestamp, join_all};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const SILENT_MILLIS: i64 = 7_000;
/// Naming only its calendars would not help here, since they are looked for before any argument is read.
const SILENT: &str =
    "Its server did not answer within 7 s. Try again; `caldav-mcp check` waits longer and names the cause.";

/// Those whose calendars one call has found. There is at least one.
#[derive(Clone)]
pub struct Accounts(Rc<Reached>);

#[derive(Default)]
struct Reached {
    each: Vec<(Rc<Account>, Rc<Discovery>)>,
    registry: Registry,
    gaps: Vec<Gap>,
    missing: Vec<(String, String)>,
    patience: Patience,
}

/// What a call has seen of the accounts, by name, so that it waits for a silent one only once.
#[derive(Default)]
struct Patience {
    answered: RefCell<BTreeSet<Option<String>>>,
    silent_since: RefCell<BTreeMap<Option<String>, Timestamp>>,
}

impl Accounts {
    /// `began` is the call's tick. Fails if every account does.
    pub async fn discover(all: &[Rc<Account>], port: &Port, began: u64, afresh: bool) -> Result<Self> {
        let branches =
            all.iter().map(|account| (&**account, memo::discovery(Channel { account, port }, began, afresh)));
        let (mut reached, mut first_failure) = (Reached::default(), None);
        for (account, outcome) in all.iter().zip(Patience::default().run(port, branches, Result::is_ok).await) {
            let name = account.config.name.as_deref();
            match outcome.unwrap_or_else(|| Err(ErrorKind::Dav.error(SILENT))) {
                Ok(discovery) => {
                    reached.registry.add(name, &discovery.allowed);
                    reached.gaps.extend_from_slice(&discovery.gaps);
                    reached.each.push((Rc::clone(account), discovery));
                }
                Err(error) => {
                    let cause = as_keys(&error.to_string());
                    let is_rejected =
                        account.config.login == Login::Password && port.now() < account.rejected_until.get();
                    let note = about_account(name, &cause, is_rejected);
                    reached.registry.add_missing(name, &note);
                    reached.missing.push((name.unwrap_or_default().to_owned(), cause));
                    reached.gaps.push(Gap { id: id_in(name, "/"), note, is_transient: true });
                    first_failure = first_failure.or(Some(error));
                }
            }
        }
        match (first_failure, all) {
            (Some(error), [only]) if only.config.name.is_none() => Err(error),
            _ if reached.each.is_empty() => {
                Err(ErrorKind::Dav
                    .error(reached.gaps.iter().map(|gap| gap.note.as_str()).collect::<Vec<_>>().join(" ")))
            }
            _ => Ok(Self(Rc::new(reached))),
        }
    }

    pub fn each(&self) -> impl Iterator<Item = (&Account, &Rc<Discovery>)> {
        self.0.each.iter().map(|(account, discovery)| (&**account, discovery))
    }

    /// The calendar is one of [`Accounts::registry`].
    pub fn of(&self, calendar: &Calendar) -> (&Account, &Rc<Discovery>) {
        let index = self.each().take_while(|(account, _)| account.config.name.as_deref() != calendar.account()).count();
        (&self.0.each[index].0, &self.0.each[index].1)
    }

    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    /// Why calendars may be missing from the registry.
    pub fn gaps(&self) -> &[Gap] {
        &self.0.gaps
    }

    /// The names of the others, each with what went wrong.
    pub fn missing(&self) -> &[(String, String)] {
        &self.0.missing
    }
}

fn about_account(name: Option<&str>, cause: &str, is_rejected: bool) -> String {
    match name {
        Some(name) if is_rejected => format!(
            "The account {name} could not be read. {cause} To renew the password, run `caldav-mcp login --name {name}` in a terminal, then restart the assistant."
        ),
        Some(name) => format!(
            "The account {name} could not be read. {cause} Its settings are under [accounts.{name}] in the settings file."
        ),
        None => format!("The account without a name could not be read. {cause}"),
    }
}

/// One branch for each account. Once another has given a `good` answer in this call, one whose server has been silent
/// for long gives `None`.
pub async fn side_by_side<'a, F: Future>(
    accounts: &Accounts,
    port: &Port,
    branches: impl Iterator<Item = (&'a Account, F)>,
    good: impl Fn(&F::Output) -> bool,
) -> Vec<Option<F::Output>> {
    accounts.0.patience.run(port, branches, good).await
}

impl Patience {
    async fn run<'a, F: Future>(
        &self,
        port: &Port,
        branches: impl Iterator<Item = (&'a Account, F)>,
        good: impl Fn(&F::Output) -> bool,
    ) -> Vec<Option<F::Output>> {
        let branches: Vec<_> = branches.collect();
        let (began, is_alone) = (port.now(), branches.len() == 1);
        let branches = branches.into_iter().map(async |(account, branch)| {
            let name = &account.config.name;
            let since = self.silent_since.borrow().get(name).copied().unwrap_or(began);
            let limit = || {
                let keeps_another_waiting = self.answered.borrow().iter().any(|other| other != name);
                keeps_another_waiting.then(|| since.max(account.heard_at.get()).plus_millis(SILENT_MILLIS))
            };
            let outcome = port.within(limit, branch).await;
            match &outcome {
                None => _ = self.silent_since.borrow_mut().insert(name.clone(), since),
                // The branches before this one have yet to see it.
                Some(one) if good(one) && self.answered.borrow_mut().insert(name.clone()) && !is_alone => {
                    port.poll_again();
                }
                Some(_) => {}
            }
            outcome
        });
        join_all(branches).await
    }
}
