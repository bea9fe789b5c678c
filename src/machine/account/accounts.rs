//! The accounts of one call.
//!
//! An account that fails, or stays silent while another has answered, is a gap in the answer.

use super::{Account, Discovery, Gap, Patience};
use crate::config::Login;
use crate::dav::registry::{Calendar, Registry, id_in};
use crate::machine::error::{ErrorKind, Result, ToolError};
use crate::machine::runtime::Timestamp;
use crate::message::{Message, message};
use crate::setting::AccountId;
use std::rc::Rc;

/// The accounts whose calendars one call has looked for. At least one of them has answered.
#[derive(Clone)]
pub struct Accounts(Rc<Contents>);

/// An account, and what came of looking for its calendars.
#[derive(Clone)]
pub struct Search {
    pub account: Rc<Account>,
    pub outcome: Result<Rc<Discovery>>,
}

#[derive(Default)]
struct Contents {
    searches: Vec<Search>,
    /// The accounts whose search succeeded.
    reached: Vec<(Rc<Account>, Rc<Discovery>)>,
    registry: Registry,
    gaps: Vec<Gap>,
    patience: Patience,
}

impl Accounts {
    /// Puts the outcomes of the searches together. It fails if none of them succeeded.
    pub fn new(searches: Vec<Search>, patience: Patience, now: Timestamp) -> Result<Self> {
        let mut contents = Contents {
            patience,
            ..Contents::default()
        };
        for Search { account, outcome } in &searches {
            let id = account.id();
            match outcome {
                Ok(discovery) => {
                    contents.registry.add(id, &discovery.allowed);
                    contents.gaps.extend_from_slice(&discovery.gaps);
                    let reached = (Rc::clone(account), Rc::clone(discovery));
                    contents.reached.push(reached);
                }
                Err(error) => {
                    let note = explain_failure(account, error, now);
                    contents.registry.add_missing(id, note.clone());
                    contents.gaps.push(Gap {
                        id: id_in(id.name(), "/"),
                        note,
                        is_transient: true,
                    });
                }
            }
        }
        if contents.reached.is_empty() {
            let notes = contents.gaps.into_iter().map(|gap| gap.note);
            let all = notes.reduce(|earlier, note| message![earlier, " ", note]);
            return Err(ErrorKind::Dav.error(all.unwrap_or_default()));
        }
        contents.searches = searches;
        Ok(Self(Rc::new(contents)))
    }

    /// The search for that account's calendars, if the call has made one.
    pub fn search_of(&self, account: &Account) -> Option<&Search> {
        let mut searches = self.0.searches.iter();
        searches.find(|search| search.account.id() == account.id())
    }

    /// The id of the account, if the call concerns only one. Advice must then be about that one.
    pub fn only_id(&self) -> Option<&AccountId> {
        match self.0.searches.as_slice() {
            [only] => Some(only.account.id()),
            _ => None,
        }
    }

    /// Takes an error to be about the call's account, if it has only one.
    pub fn attribute(&self, error: ToolError) -> ToolError {
        match self.only_id() {
            Some(account) => error.in_account(account),
            None => error,
        }
    }

    /// Each account whose calendars were found.
    pub fn each(&self) -> impl Iterator<Item = (&Account, &Rc<Discovery>)> {
        let reached = self.0.reached.iter();
        reached.map(|(account, discovery)| (&**account, discovery))
    }

    /// The account of a calendar, which must come from [`Accounts::registry`].
    pub fn of(&self, calendar: &Calendar) -> (&Account, &Rc<Discovery>) {
        let is_another = |account: &Account| account.id() != calendar.account();
        let index = self.each().take_while(|(account, _)| is_another(account));
        let (account, discovery) = &self.0.reached[index.count()];
        (account, discovery)
    }

    /// The calendars of all the accounts that were reached.
    pub fn registry(&self) -> &Registry {
        &self.0.registry
    }

    /// The reasons why calendars may be missing from the registry.
    pub fn gaps(&self) -> &[Gap] {
        &self.0.gaps
    }

    /// Each account whose calendars were not found, with what went wrong.
    pub fn missing(&self) -> impl Iterator<Item = (&AccountId, &ToolError)> {
        let searches = self.0.searches.iter();
        searches.filter_map(|search| Some((search.account.id(), search.outcome.as_ref().err()?)))
    }

    /// Whether every account that the call has asked has answered.
    pub fn all_answered(&self) -> bool {
        self.missing().next().is_none()
    }

    /// How long the call still waits for each account.
    pub fn patience(&self) -> &Patience {
        &self.0.patience
    }
}

/// The note on an account whose calendars could not be found.
fn explain_failure(account: &Account, error: &ToolError, now: Timestamp) -> Message {
    let cause = error.message().in_account(account.id());
    let Some(name) = account.id().name() else {
        return message!["The account without a name could not be read. ", cause];
    };
    let is_password_rejected =
        account.config.login == Login::Password && account.refusals.borrow().is_login_rejected(now);
    let advice = if is_password_rejected {
        format!(
            "To renew the password, run `caldav-mcp login --name {name}` in a terminal, then \
             restart the assistant."
        )
    } else {
        format!("Its settings are under [accounts.{name}] in the settings file.")
    };
    let heading = format!("The account {name} could not be read. ");
    message![heading, cause, " ", advice]
}
