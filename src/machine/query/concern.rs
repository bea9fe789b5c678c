//! Which accounts a call concerns. Its arguments tell that before any is asked, so the others are left alone.

use super::Resources;
use super::cursor::Cursor;
use crate::dav::id;
use crate::dav::reference::Ref;
use crate::dav::registry::split_id;
use crate::machine::account::Account;
use crate::machine::history;
use crate::machine::source::Finder;
use serde_json::Value;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Something in the arguments that lies in an account.
enum Subject {
    /// An id or a ref.
    Entry(String),
    /// As `calendar_id` names it.
    Calendar(String),
    /// An item of `calendars`, which may also be an account's name.
    Selection(String),
    Change(String),
}

/// The accounts that the call's arguments name. It is `None` if the call concerns all, or they do not say which.
pub async fn concerned_accounts(
    resources: &Resources,
    finder: Finder<'_>,
    tool: &str,
    arguments: &Value,
) -> Option<Vec<Rc<Account>>> {
    if resources.accounts.len() == 1 {
        return None;
    }
    let changes = arguments["changes"].as_array().map(|changes| {
        changes
            .iter()
            .map(|change| {
                (
                    change["tool"].as_str().unwrap_or_default(),
                    &change["arguments"],
                )
            })
            .collect()
    });
    let calls: Vec<_> = changes.unwrap_or_else(|| vec![(tool, arguments)]);
    let (locator, mut names) = (
        Locator {
            all: &resources.accounts,
            finder,
        },
        BTreeSet::new(),
    );
    for (tool, arguments) in calls {
        for subject in subjects(resources, tool, arguments)? {
            names.extend(
                locator
                    .accounts_of(&subject)
                    .await?
                    .into_iter()
                    .map(|account| &account.config.id),
            );
        }
    }
    let concerned = resources
        .accounts
        .iter()
        .filter(|account| names.contains(&account.config.id));
    Some(concerned.cloned().collect()).filter(|_| !names.is_empty())
}

fn subjects(resources: &Resources, tool: &str, arguments: &Value) -> Option<Vec<Subject>> {
    let text = |value: &Value| {
        value
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    };
    let given = |name: &str| text(&arguments[name]);
    if tool == "undo_change" {
        return Some(vec![Subject::Change(
            given("change_id").or_else(|| resources.undo_stack.latest())?,
        )]);
    }
    let mut calendars: Vec<_> = arguments["calendars"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(text)
        .collect();
    let mut parent = given("parent_id");
    if let Some(cursor) = given("after") {
        let cursor = Cursor::parse(&cursor)
            .ok()
            .filter(|cursor| !cursor.calendars.is_empty())?;
        calendars.extend(cursor.calendars);
        parent = parent.or(cursor.filter.and_then(|filter| filter.parent_id));
    }
    let mut subjects: Vec<_> = calendars.into_iter().map(Subject::Selection).collect();
    subjects.extend(given("id").map(Subject::Entry));
    subjects.extend(
        ["calendar_id", "destination_calendar_id"]
            .into_iter()
            .filter_map(given)
            .map(Subject::Calendar),
    );
    let parent = parent.filter(|parent| id::kind_of(parent).is_some());
    subjects.extend(parent.map(Subject::Entry));
    if subjects.is_empty() && tool.starts_with("create_") {
        subjects.extend(
            resources
                .config
                .default_calendar
                .clone()
                .map(Subject::Calendar),
        );
    }
    Some(subjects).filter(|subjects| !subjects.is_empty())
}

struct Locator<'a> {
    all: &'a [Rc<Account>],
    finder: Finder<'a>,
}

impl<'a> Locator<'a> {
    /// The accounts in which the subject lies. It is `None` if it may be in any of them.
    async fn accounts_of(&self, subject: &Subject) -> Option<Vec<&'a Rc<Account>>> {
        match subject {
            Subject::Entry(text) => match Ref::parse(text) {
                Some(short) => self.of_ref(&short).await,
                None => Some(vec![self.named(split_id(&id::calendar_of(text)?).0)?]),
            },
            Subject::Selection(name) if let Some(account) = self.named(Some(name.trim())) => {
                Some(vec![account])
            }
            Subject::Calendar(text) | Subject::Selection(text) => {
                Some(vec![self.of_calendar(text.trim()).await?])
            }
            Subject::Change(id) => {
                let change = history::recall(self.finder.port, id.clone()).await.ok()?;
                let records = change.steps.iter().map(|step| &step.record);
                let calendars =
                    records.flat_map(|record| record.destination.iter().chain([&record.calendar]));
                calendars
                    .map(|calendar| self.named(split_id(calendar).0))
                    .collect()
            }
        }
    }

    fn named(&self, name: Option<&str>) -> Option<&'a Rc<Account>> {
        self.all
            .iter()
            .find(|account| account.config.id.name() == name)
    }

    async fn of_calendar(&self, text: &str) -> Option<&'a Rc<Account>> {
        match split_id(text) {
            (name @ Some(_), _) => self.named(name),
            // A path is an id of the account without a name, unless that has no such calendar.
            (None, path) if path.starts_with('/') => {
                let account = self.named(None)?;
                let found = self.finder.discovery(account).await;
                found
                    .ok()
                    .is_none_or(|found| found.allowed.at_path(path).is_some())
                    .then_some(account)
            }
            (None, _) => None,
        }
    }

    /// A ref holds only a digest of its calendar. If no known calendar fits, all accounts are searched until one does.
    async fn of_ref(&self, short: &Ref) -> Option<Vec<&'a Rc<Account>>> {
        let fits = |account: &&Rc<Account>| {
            let found = account.last_discovery();
            found.is_some_and(|found| {
                found
                    .allowed
                    .calendars
                    .iter()
                    .any(|calendar| short.may_be_in(calendar))
            })
        };
        let fitting = || {
            Some(self.all.iter().filter(fits).collect::<Vec<_>>())
                .filter(|fitting| !fitting.is_empty())
        };
        if fitting().is_none() {
            self.finder
                .search_until(self.all, || fitting().is_some())
                .await;
        }
        fitting()
    }
}
