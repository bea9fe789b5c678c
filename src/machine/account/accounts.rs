//! The accounts of one call. One that fails, or stays silent while another has answered, is a gap in the answer.

use super::discovery::Gap;
use super::patience::Patience;
use super::{Account, Discovery, SharedDiscovery};
use crate::config::Login;
use crate::config::keys::as_keys;
use crate::dav::DavError;
use crate::dav::registry::{Calendar, Registry, id_in};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{Port, join_all};
use std::rc::Rc;

/// Those whose calendars one call has found. There is at least one.
#[derive(Clone)]
pub struct Accounts(Rc<Reached>);

/// An account, and what came of looking for its calendars.
type Outcome = (Rc<Account>, Result<Rc<Discovery>>);

#[derive(Default)]
struct Reached {
    asked: Vec<Outcome>,
    each: Vec<(Rc<Account>, Rc<Discovery>)>,
    registry: Registry,
    gaps: Vec<Gap>,
    missing: Vec<(String, String)>,
    patience: Patience,
}

impl Accounts {
    /// For a call that can do without some of them. Fails if every account does.
    pub async fn discover(all: &[Rc<Account>], finder: SharedDiscovery<'_>) -> Result<Self> {
        let asked = Self::ask(all, finder, &Patience::default(), &[]).await;
        match &asked[..] {
            [(only, Err(error))] if only.config.id.is_unnamed() => Err(error.clone()),
            _ => Self::gather(asked, finder.port, Patience::default()),
        }
    }

    /// For a call that names these accounts, and so waits for each of them.
    pub async fn discover_named(
        named: &[Rc<Account>],
        finder: SharedDiscovery<'_>,
    ) -> Result<Self> {
        let asked = join_all(
            named
                .iter()
                .map(async |account| (Rc::clone(account), finder.discovery(account).await)),
        );
        Self::gather(asked.await, finder.port, Patience::default())
    }

    /// These and the rest of `all`, for a look-up that waits at most `millis` for a silent one.
    pub async fn widened(
        &self,
        all: &[Rc<Account>],
        finder: SharedDiscovery<'_>,
        millis: i64,
    ) -> Result<Self> {
        let patience = self.0.patience.shortened_to(millis);
        Self::gather(
            Self::ask(all, finder, &patience, &self.0.asked).await,
            finder.port,
            patience,
        )
    }

    /// Looks for the calendars of each account. One that has an outcome in `earlier` is not asked again.
    async fn ask(
        all: &[Rc<Account>],
        finder: SharedDiscovery<'_>,
        patience: &Patience,
        earlier: &[Outcome],
    ) -> Vec<Outcome> {
        let ask = async |account: &Rc<Account>| match earlier
            .iter()
            .find(|(other, _)| Rc::ptr_eq(other, account))
        {
            Some((_, outcome)) => outcome.clone(),
            None => finder.discovery(account).await,
        };
        let branches = all.iter().map(|account| (&**account, ask(account)));
        let outcomes = patience.run(finder.port, branches, Result::is_ok).await;
        let outcomes = outcomes
            .into_iter()
            .map(|outcome| outcome.unwrap_or_else(|| Err(DavError::Silent.into())));
        all.iter().cloned().zip(outcomes).collect()
    }

    fn gather(asked: Vec<Outcome>, port: &Port, patience: Patience) -> Result<Self> {
        let mut reached = Reached {
            patience,
            ..Reached::default()
        };
        for (account, outcome) in &asked {
            let name = account.config.id.name();
            match outcome {
                Ok(discovery) => {
                    reached.registry.add(name, &discovery.allowed);
                    reached.gaps.extend_from_slice(&discovery.gaps);
                    reached
                        .each
                        .push((Rc::clone(account), Rc::clone(discovery)));
                }
                Err(error) => {
                    let cause = as_keys(&error.to_string());
                    let is_rejected = account.config.login == Login::Password
                        && account.refusals.borrow().is_login_rejected(port.now());
                    let note = about_account(name, &cause, is_rejected);
                    reached.registry.add_missing(name, &note);
                    reached
                        .missing
                        .push((name.unwrap_or_default().to_owned(), cause));
                    reached.gaps.push(Gap {
                        id: id_in(name, "/"),
                        note,
                        is_transient: true,
                    });
                }
            }
        }
        if reached.each.is_empty() {
            let notes: Vec<_> = reached.gaps.iter().map(|gap| gap.note.as_str()).collect();
            return Err(ErrorKind::Dav.error(notes.join(" ")));
        }
        Ok(Self(Rc::new(Reached { asked, ..reached })))
    }

    /// Whether the call has looked for that account's calendars.
    pub fn has_asked(&self, account: &Rc<Account>) -> bool {
        self.0
            .asked
            .iter()
            .any(|(other, _)| Rc::ptr_eq(other, account))
    }

    pub fn each(&self) -> impl Iterator<Item = (&Account, &Rc<Discovery>)> {
        self.0
            .each
            .iter()
            .map(|(account, discovery)| (&**account, discovery))
    }

    /// The calendar is one of [`Accounts::registry`].
    pub fn of(&self, calendar: &Calendar) -> (&Account, &Rc<Discovery>) {
        let index = self
            .each()
            .take_while(|(account, _)| account.config.id.name() != calendar.account())
            .count();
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
