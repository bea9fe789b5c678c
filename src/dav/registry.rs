//! The calendars that may be used. Only the registry makes a [`Calendar`], and only after the allow-list.

use super::Request;
use super::href::{self, Name};
use super::properties::CalendarFacts;
use std::rc::Rc;
use url::Url;

pub const MAX_CALENDARS: usize = 256;

pub struct Calendar {
    id: String,
    url: Url,
    pub facts: CalendarFacts,
}

impl Calendar {
    /// Its path, after `NAME:` in a named account.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Encoded, with its final slash.
    pub fn path(&self) -> &str {
        self.url.path()
    }

    pub fn account(&self) -> Option<&str> {
        split_id(&self.id).0
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Nextcloud serves a subscription's entries only to a client that asks for its copy.
    pub(super) fn prepare(&self, request: Request) -> Request {
        if self.facts.is_subscribed {
            request.with_header("X-NC-CalDAV-Webcal-Caching", "On")
        } else {
            request
        }
    }
}

/// Where an entry is, or will be: a direct member of an allowed calendar.
#[derive(Clone)]
pub struct Place {
    pub calendar: Rc<Calendar>,
    name: Name,
}

impl Place {
    pub fn new(calendar: &Rc<Calendar>, name: Name) -> Option<Self> {
        name.is_safe().then(|| Self {
            calendar: Rc::clone(calendar),
            name,
        })
    }

    pub fn fresh(calendar: &Rc<Calendar>, random: uuid::Uuid) -> Self {
        Self {
            calendar: Rc::clone(calendar),
            name: Name::new(&format!("{random}.ics")),
        }
    }

    #[must_use]
    pub fn moved_to(&self, calendar: &Rc<Calendar>) -> Self {
        Self {
            calendar: Rc::clone(calendar),
            name: self.name.clone(),
        }
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn url(&self) -> Url {
        let mut url = self.calendar.url.clone();
        url.set_path(&[self.calendar.path(), self.name.encoded()].concat());
        url
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegistryError {
    #[error(
        "Entry {0} of CALDAV_CALENDARS matches several calendars: {1}. Replace it with the full path of one."
    )]
    AmbiguousEntry(usize, String),
    #[error(
        "The account has more than the limit of {MAX_CALENDARS} calendars. Name those to use in CALDAV_CALENDARS."
    )]
    TooMany,
    #[error("That matches several calendars: {0}. Give the id of one.")]
    Ambiguous(String),
    #[error(
        "No such calendar is available: it does not exist, or CALDAV_CALENDARS does not allow it. {0}"
    )]
    Unknown(String),
    #[error(
        "That may be in an account that is not available. {0} For another account, put its name first, as in NAME:calendar."
    )]
    Unavailable(String),
}

/// What one account has.
pub struct Allowed {
    pub calendars: Vec<Rc<Calendar>>,
    /// How many the allow-list hides.
    pub withheld: usize,
    /// The allow-list's entries that match nothing, counted from 1. Their text could be a misplaced secret.
    pub unmatched: Vec<usize>,
    were_named: bool,
}

impl Allowed {
    /// `is_configured` if CALDAV_URL is the one calendar found.
    pub fn new(
        account: Option<&str>,
        mut found: Vec<(Url, CalendarFacts)>,
        allow_list: &[String],
        is_configured: bool,
    ) -> Result<Self, RegistryError> {
        found.sort_by_cached_key(|(url, _)| href::segments(url.path()));
        found.dedup_by(|(one, _), (other, _)| href::is_same(one, other));
        let found = found
            .into_iter()
            .map(|(url, facts)| (href::as_collection(url), facts));
        let found: Vec<_> = found
            .map(|(url, facts)| {
                Rc::new(Calendar {
                    id: id_in(account, url.path()),
                    url,
                    facts,
                })
            })
            .collect();

        let is_own = |calendar: &Calendar| calendar.facts.delegator.is_none();
        let mut is_allowed: Vec<_> = found
            .iter()
            .map(|calendar| allow_list.is_empty() && is_own(calendar))
            .collect();
        let mut unmatched = Vec::new();
        for (entry, number) in allow_list.iter().zip(1..) {
            let entry = entry.strip_prefix(&id_in(account, "")).unwrap_or(entry);
            let mut matching: Vec<_> = (0..found.len())
                .filter(|&index| is_addressed_by(&found[index], entry))
                .collect();
            if matching.iter().any(|&index| is_own(&found[index])) {
                matching.retain(|&index| is_own(&found[index]));
            }
            match matching[..] {
                [] => unmatched.push(number),
                [only] => is_allowed[only] = true,
                _ => {
                    return Err(RegistryError::AmbiguousEntry(
                        number,
                        ids(matching.iter().map(|&index| &found[index])),
                    ));
                }
            }
        }
        let calendars: Vec<_> = found
            .iter()
            .zip(is_allowed)
            .filter(|&(_, allowed)| allowed)
            .map(|(calendar, _)| Rc::clone(calendar))
            .collect();
        if calendars.len() > MAX_CALENDARS {
            return Err(RegistryError::TooMany);
        }
        let count_own = |calendars: &[Rc<Calendar>]| {
            calendars.iter().filter(|calendar| is_own(calendar)).count()
        };
        Ok(Self {
            withheld: count_own(&found) - count_own(&calendars),
            calendars,
            unmatched,
            were_named: is_configured || !allow_list.is_empty(),
        })
    }

    pub fn at_path(&self, path: &str) -> Option<&Rc<Calendar>> {
        self.calendars.iter().find(|calendar| is_at(calendar, path))
    }
}

/// The calendars of all accounts.
#[derive(Default)]
pub struct Registry {
    calendars: Vec<Rc<Calendar>>,
    /// All but the subscriptions that the configuration does not name.
    usual: Vec<Rc<Calendar>>,
    /// The accounts whose calendars are known.
    accounts: Vec<Option<String>>,
    /// The accounts whose calendars are not known, each with the reason.
    missing: Vec<(Option<String>, String)>,
}

impl Registry {
    pub fn add(&mut self, account: Option<&str>, allowed: &Allowed) {
        self.accounts.push(account.map(str::to_owned));
        self.calendars.extend_from_slice(&allowed.calendars);
        let usual = allowed
            .calendars
            .iter()
            .filter(|calendar| allowed.were_named || !calendar.facts.is_subscribed);
        self.usual.extend(usual.cloned());
    }

    pub fn add_missing(&mut self, account: Option<&str>, reason: &str) {
        self.missing
            .push((account.map(str::to_owned), reason.to_owned()));
    }

    pub fn all(&self) -> &[Rc<Calendar>] {
        &self.calendars
    }

    /// By id, or else by address, or else by display name.
    pub fn find(&self, wanted: &str) -> Result<Rc<Calendar>, RegistryError> {
        let is_named = |calendar: &Calendar, text: &str| {
            calendar
                .facts
                .name
                .as_ref()
                .is_some_and(|name| name.same_words_as(text))
        };
        match self.only(wanted.trim(), is_addressed_by)? {
            Some(found) => Ok(found),
            None => self.only(wanted.trim(), is_named)?.ok_or_else(|| {
                RegistryError::Unknown(match self.calendars.is_empty() {
                    true => "Call list_calendars to see why there are none.".to_owned(),
                    false => {
                        format!(
                            "Use one of: {}. If it is new, call list_calendars first.",
                            ids(self.calendars.iter())
                        )
                    }
                })
            }),
        }
    }

    /// An id that names no account is that of the account without a name, or else good where exactly one has that path.
    pub fn with_id(&self, id: &str) -> Result<Option<Rc<Calendar>>, RegistryError> {
        let (account, path) = split_id(id);
        match self.knows(account) {
            true => Ok(self
                .calendars
                .iter()
                .find(|one| one.account() == account && is_at(one, path))
                .cloned()),
            false => self.only(id, is_at),
        }
    }

    pub fn knows(&self, account: Option<&str>) -> bool {
        self.accounts
            .iter()
            .any(|known| known.as_deref() == account)
    }

    /// The one that `matches` the text, or what follows its account's name there.
    fn only(
        &self,
        text: &str,
        matches: impl Fn(&Calendar, &str) -> bool,
    ) -> Result<Option<Rc<Calendar>>, RegistryError> {
        let (account, rest) = split_id(text);
        let in_account =
            |calendar: &&Rc<Calendar>| calendar.account() == account && matches(calendar, rest);
        let mut matching: Vec<_> = self.calendars.iter().filter(in_account).collect();
        if matching.is_empty() || (account.is_none() && !text.starts_with('/')) {
            matching = self
                .calendars
                .iter()
                .filter(|calendar| matches(calendar, text))
                .collect();
            let is_elsewhere = account.is_some() && self.knows(account);
            let named = self
                .missing
                .iter()
                .find(|(name, _)| name.as_deref() == account);
            if let Some((_, reason)) = named.or(self.missing.first()).filter(|_| !is_elsewhere) {
                return Err(RegistryError::Unavailable(reason.clone()));
            }
        }
        match matching[..] {
            [] | [_] => Ok(matching.pop().cloned()),
            _ => Err(RegistryError::Ambiguous(ids(matching.into_iter()))),
        }
    }

    /// Those named, or else the usual ones. An account's name stands for its usual ones, unless one of its own
    /// calendars has that name.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<Rc<Calendar>>, RegistryError> {
        let mut named = Vec::new();
        for name in wanted {
            let account = Some(name.trim()).filter(|&name| self.knows(Some(name)));
            match self.find(&id_in(account, name.trim())) {
                Err(RegistryError::Unknown(_)) if account.is_some() => {
                    named.extend(
                        self.usual
                            .iter()
                            .filter(|one| one.account() == account)
                            .cloned(),
                    );
                }
                found => named.push(found?),
            }
        }
        let is_named = |calendar: &&Rc<Calendar>| named.iter().any(|one| Rc::ptr_eq(one, calendar));
        Ok(if wanted.is_empty() {
            self.usual.clone()
        } else {
            self.calendars.iter().filter(is_named).cloned().collect()
        })
    }
}

pub fn id_in(account: Option<&str>, path: &str) -> String {
    account.map_or_else(|| path.to_owned(), |account| format!("{account}:{path}"))
}

/// The account, if it names one, and the rest.
pub fn split_id(id: &str) -> (Option<&str>, &str) {
    match id.split_once(':') {
        Some((account, rest)) if !account.contains('/') && !rest.starts_with("//") => {
            (Some(account), rest)
        }
        _ => (None, id),
    }
}

pub fn is_at(calendar: &Calendar, path: &str) -> bool {
    path.starts_with('/') && href::segments(calendar.path()) == href::segments(path)
}

/// By path, same-origin URL or last segment.
fn is_addressed_by(calendar: &Calendar, address: &str) -> bool {
    let address = address.trim();
    let own = href::segments(calendar.path());
    match (Url::parse(address), href::segments(address).as_slice()) {
        (Ok(url), _) if url.has_host() => href::is_same(&url, &calendar.url),
        (_, [last]) if !address.starts_with('/') => own.last() == Some(last),
        (_, path) => own == path,
    }
}

pub fn ids<'a>(calendars: impl ExactSizeIterator<Item = &'a Rc<Calendar>>) -> String {
    const SHOWN: usize = 12;
    let more = if calendars.len() > SHOWN {
        " and more (call list_calendars)"
    } else {
        ""
    };
    calendars
        .take(SHOWN)
        .map(|calendar| calendar.id())
        .collect::<Vec<_>>()
        .join(", ")
        + more
}
