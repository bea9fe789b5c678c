//! A calendar that may be used, its id, and the places in it.

use crate::dav::Request;
use crate::dav::href::{self, Name};
use crate::dav::properties::CalendarFacts;
use crate::setting::AccountId;
use std::cmp::Ordering;
use std::rc::Rc;
use url::Url;

/// A calendar that the allow-list admits.
pub struct Calendar {
    id: String,
    account: AccountId,
    url: Url,
    pub facts: CalendarFacts,
}

impl Calendar {
    pub(super) fn new(account: &AccountId, url: Url, facts: CalendarFacts) -> Self {
        let url = href::as_collection(url);
        Self {
            id: id_in(account.name(), url.path()),
            account: account.clone(),
            url,
            facts,
        }
    }

    /// The id is the calendar's path, which in a named account comes after `NAME:`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The path of its URL, percent-encoded and with its final slash.
    pub fn path(&self) -> &str {
        self.url.path()
    }

    pub fn account(&self) -> &AccountId {
        &self.account
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Adds what a request to this calendar needs. Nextcloud serves a subscription's entries only
    /// to a client that asks for its copy.
    pub(in crate::dav) fn prepare(&self, request: Request) -> Request {
        if self.facts.is_subscribed {
            request.with_header("X-NC-CalDAV-Webcal-Caching", "On")
        } else {
            request
        }
    }

    /// Whether the text is its path, its URL or the last segment of its path.
    pub(super) fn is_addressed_by(&self, address: &str) -> bool {
        let address = address.trim();
        let own = href::segments(self.path());
        match (Url::parse(address), href::segments(address).as_slice()) {
            (Ok(url), _) if url.has_host() => url == self.url || href::is_same(&url, &self.url),
            (_, [last]) if !address.starts_with('/') => own.last() == Some(last),
            (_, path) => own == path,
        }
    }

    /// Whether the text is its display name, apart from case, accents and spacing.
    pub(super) fn is_named(&self, text: &str) -> bool {
        let name = self.facts.name.as_ref();
        name.is_some_and(|name| name.same_words_as(text))
    }
}

/// Where an entry is, or will be: a direct member of an allowed calendar.
///
/// Two places are equal if they have the same calendar id and name.
#[derive(Clone)]
pub struct Place {
    pub calendar: Rc<Calendar>,
    name: Name,
}

impl Place {
    /// The place with that name, unless the name could lead out of the calendar.
    pub fn new(calendar: &Rc<Calendar>, name: Name) -> Option<Self> {
        name.is_safe().then(|| Self {
            calendar: Rc::clone(calendar),
            name,
        })
    }

    /// A place for a new entry, with a name that nobody has used.
    pub fn fresh(calendar: &Rc<Calendar>, random: uuid::Uuid) -> Self {
        Self {
            calendar: Rc::clone(calendar),
            name: Name::new(&format!("{random}.ics")),
        }
    }

    /// The place with the same name in another calendar.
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

impl Ord for Place {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.calendar.id(), &self.name).cmp(&(other.calendar.id(), &other.name))
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Place {}

/// The id of the calendar with that path in the account with that name.
pub fn id_in(account: Option<&str>, path: &str) -> String {
    match account {
        Some(account) => format!("{account}:{path}"),
        None => path.to_owned(),
    }
}

/// Splits an id, or a calendar's name as a user gives it, into the account's name and the rest.
pub fn split_id(id: &str) -> (Option<&str>, &str) {
    match id.split_once(':') {
        // The colon may also lie within a path, or end the scheme of a URL.
        Some((account, rest)) if !account.contains('/') && !rest.starts_with("//") => {
            (Some(account), rest)
        }
        _ => (None, id),
    }
}

/// Whether the calendar has that path, however it is percent-encoded.
pub fn is_at(calendar: &Calendar, path: &str) -> bool {
    path.starts_with('/') && href::segments(calendar.path()) == href::segments(path)
}

/// Lists the ids of the first few calendars, for a message.
pub fn ids<'a>(calendars: impl ExactSizeIterator<Item = &'a Rc<Calendar>>) -> String {
    const MAX_LISTED: usize = 12;
    let has_more = calendars.len() > MAX_LISTED;
    let listed: Vec<_> = calendars.take(MAX_LISTED).map(|one| one.id()).collect();
    let mut list = listed.join(", ");
    if has_more {
        list += " and more (call list_calendars)";
    }
    list
}
