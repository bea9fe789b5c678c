//! Which accounts a call concerns.
//!
//! A call's arguments tell that before any server is asked, so the other accounts are left alone.

use super::Resources;
use super::cursor::Cursor;
use crate::dav::id;
use crate::dav::reference::Ref;
use crate::dav::registry::split_id;
use crate::machine::account::Account;
use crate::machine::history;
use crate::machine::source::Finder;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What a tool works on when its arguments name no entry, calendar or change.
#[derive(Clone, Copy)]
pub enum Fallback {
    AllAccounts,
    DefaultCalendar,
    LatestChange,
}

/// The arguments that point into an account. Each means the same in every tool that has it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Pointers {
    id: Option<String>,
    parent_id: Option<String>,
    calendar_id: Option<String>,
    destination_calendar_id: Option<String>,
    calendars: Vec<String>,
    after: Option<String>,
    change_id: Option<String>,
    changes: Vec<InnerCall>,
}

/// One of the calls within a batch.
#[derive(Deserialize)]
struct InnerCall {
    arguments: Pointers,
}

/// Something that a call names, and that lies in an account.
enum Subject {
    /// An entry, by its id or its ref.
    Entry(String),
    /// One calendar, by its id or its name.
    Calendar(String),
    /// An item of `calendars`, which is a calendar or a whole account.
    CalendarOrAccount(String),
    /// A recorded change, by its id.
    Change(String),
}

/// Finds the accounts that a call's arguments name.
///
/// Returns `None` if the call concerns all accounts, or if its arguments do not tell which.
pub async fn concerned_accounts(
    resources: &Resources,
    finder: Finder<'_>,
    arguments: &Value,
    fallback: Fallback,
) -> Option<Vec<Rc<Account>>> {
    let all = &resources.accounts;
    if all.len() == 1 {
        return None;
    }
    let pointers = Pointers::deserialize(arguments).ok()?;
    let locator = Locator { all, finder };
    let mut ids = BTreeSet::new();
    for subject in pointers.subjects(resources, fallback)? {
        for account in locator.accounts_of(&subject).await? {
            ids.insert(account.id());
        }
    }
    let concerned = all.iter().filter(|account| ids.contains(account.id()));
    (!ids.is_empty()).then(|| concerned.cloned().collect())
}

impl Pointers {
    /// Lists all that the call works on. Returns `None` if that may be in any account.
    fn subjects(self, resources: &Resources, fallback: Fallback) -> Option<Vec<Subject>> {
        let mut subjects = Vec::new();
        for inner in self.changes {
            subjects.extend(inner.arguments.subjects(resources, fallback)?);
        }
        let (mut calendars, mut parent) = (self.calendars, given(self.parent_id));
        if let Some(text) = given(self.after) {
            let cursor = Cursor::parse(&text).ok()?;
            if cursor.calendars.is_empty() {
                return None;
            }
            calendars.extend(cursor.calendars);
            parent = parent.or(cursor.filter.parent_id);
        }
        subjects.extend(calendars.into_iter().map(Subject::CalendarOrAccount));

        let parent = parent.filter(|parent| id::kind_of(parent).is_some());
        let single = [
            given(self.id).map(Subject::Entry),
            given(self.calendar_id).map(Subject::Calendar),
            given(self.destination_calendar_id).map(Subject::Calendar),
            parent.map(Subject::Entry),
            given(self.change_id).map(Subject::Change),
        ];
        subjects.extend(single.into_iter().flatten());

        if subjects.is_empty() {
            let default_calendar = &resources.config.default_calendar;
            subjects.push(match fallback {
                Fallback::AllAccounts => return None,
                Fallback::DefaultCalendar => Subject::Calendar(default_calendar.clone()?),
                Fallback::LatestChange => Subject::Change(resources.undo_stack.latest()?),
            });
        }
        Some(subjects)
    }
}

/// Trims an argument, and takes a blank one for none. Those within a batch are not yet tidied.
fn given(argument: Option<String>) -> Option<String> {
    let text = argument?.trim().to_owned();
    (!text.is_empty()).then_some(text)
}

/// Finds the account in which a [`Subject`] lies.
struct Locator<'a> {
    all: &'a [Rc<Account>],
    finder: Finder<'a>,
}

impl<'a> Locator<'a> {
    /// Finds the accounts in which the subject lies. Returns `None` if it may be in any of them.
    async fn accounts_of(&self, subject: &Subject) -> Option<Vec<&'a Rc<Account>>> {
        match subject {
            Subject::Entry(text) => match Ref::parse(text) {
                Some(short) => self.of_ref(&short).await,
                None => Some(vec![self.of_calendar_id(&id::calendar_of(text)?)?]),
            },
            Subject::CalendarOrAccount(name)
                if let Some(account) = self.named(Some(name.trim())) =>
            {
                Some(vec![account])
            }
            Subject::Calendar(text) | Subject::CalendarOrAccount(text) => {
                Some(vec![self.of_calendar(text.trim()).await?])
            }
            Subject::Change(id) => self.of_change(id).await,
        }
    }

    fn named(&self, name: Option<&str>) -> Option<&'a Rc<Account>> {
        self.all.iter().find(|account| account.id().name() == name)
    }

    fn of_calendar_id(&self, id: &str) -> Option<&'a Rc<Account>> {
        let (account, _) = split_id(id);
        self.named(account)
    }

    /// Finds the account of a calendar that is named in any of the ways that tools accept.
    async fn of_calendar(&self, text: &str) -> Option<&'a Rc<Account>> {
        match split_id(text) {
            (name @ Some(_), _) => self.named(name),
            // A path is an id in the account without a name, unless that has no such calendar.
            (None, path) if path.starts_with('/') => {
                let account = self.named(None)?;
                match self.finder.discovery(account).await {
                    Ok(found) if found.allowed.at_path(path).is_none() => None,
                    _ => Some(account),
                }
            }
            (None, _) => None,
        }
    }

    async fn of_change(&self, id: &str) -> Option<Vec<&'a Rc<Account>>> {
        let port = self.finder.port;
        let change = history::recall(port, id.to_owned()).await.ok()?;
        let mut accounts = Vec::new();
        for step in &change.steps {
            accounts.push(self.of_calendar_id(&step.record.calendar)?);
            if let Some(destination) = &step.record.destination {
                accounts.push(self.of_calendar_id(destination)?);
            }
        }
        Some(accounts)
    }

    /// Finds the accounts with a calendar that fits a ref, which holds only a digest of its
    /// calendar. If no known calendar fits, all accounts are searched until one does.
    async fn of_ref(&self, short: &Ref) -> Option<Vec<&'a Rc<Account>>> {
        let fits = |account: &Rc<Account>| {
            account.last_discovery().is_some_and(|found| {
                let mut calendars = found.allowed.calendars.iter();
                calendars.any(|calendar| short.may_be_in(calendar))
            })
        };
        let any_fits = || self.all.iter().any(fits);
        if !any_fits() {
            self.finder.search_until(self.all, any_fits).await;
        }
        any_fits().then(|| self.all.iter().filter(|account| fits(account)).collect())
    }
}
