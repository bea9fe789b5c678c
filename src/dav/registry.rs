//! The calendars that may be used. Only the registry makes a [`Calendar`], and only after the allow-list.

use super::Request;
use super::href::{self, Name};
use super::properties::CalendarFacts;
use std::rc::Rc;
use url::Url;

pub const MAX_CALENDARS: usize = 256;

pub struct Calendar {
    url: Url,
    pub facts: CalendarFacts,
}

impl Calendar {
    /// The encoded path, with its final slash.
    pub fn id(&self) -> &str {
        self.url.path()
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Nextcloud serves a subscription's entries only to a client that asks for its copy.
    pub(super) fn prepare(&self, request: Request) -> Request {
        if self.facts.is_subscribed { request.with_header("X-NC-CalDAV-Webcal-Caching", "On") } else { request }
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
        name.is_safe().then(|| Self { calendar: Rc::clone(calendar), name })
    }

    pub fn fresh(calendar: &Rc<Calendar>, random: uuid::Uuid) -> Self {
        Self { calendar: Rc::clone(calendar), name: Name::new(&format!("{random}.ics")) }
    }

    #[must_use]
    pub fn moved_to(&self, calendar: &Rc<Calendar>) -> Self {
        Self { calendar: Rc::clone(calendar), name: self.name.clone() }
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn url(&self) -> Url {
        let mut url = self.calendar.url.clone();
        url.set_path(&[self.calendar.id(), self.name.encoded()].concat());
        url
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RegistryError {
    #[error("Entry {0} of CALDAV_CALENDARS matches several calendars: {1}. Replace it with the full path of one.")]
    AmbiguousEntry(usize, String),
    #[error("The account has more than the limit of {MAX_CALENDARS} calendars. Name those to use in CALDAV_CALENDARS.")]
    TooMany,
    #[error("That matches several calendars: {0}. Give the id of one.")]
    Ambiguous(String),
    #[error("No such calendar is available: it does not exist, or CALDAV_CALENDARS does not allow it. {0}")]
    Unknown(String),
}

pub struct Registry {
    calendars: Vec<Rc<Calendar>>,
    /// How many the allow-list hides.
    pub withheld: usize,
    /// The allow-list's entries that match nothing, counted from 1. Their text could be a misplaced secret.
    pub unmatched: Vec<usize>,
    were_named: bool,
}

impl Registry {
    /// `is_configured` if CALDAV_URL is the one calendar found.
    pub fn new(
        mut found: Vec<(Url, CalendarFacts)>,
        allow_list: &[String],
        is_configured: bool,
    ) -> Result<Self, RegistryError> {
        found.sort_by_cached_key(|(url, _)| href::segments(url.path()));
        found.dedup_by(|(one, _), (other, _)| href::is_same(one, other));
        let found: Vec<_> =
            found.into_iter().map(|(url, facts)| Rc::new(Calendar { url: href::as_collection(url), facts })).collect();

        let is_own = |calendar: &Calendar| calendar.facts.delegator.is_none();
        let mut is_allowed: Vec<_> = found.iter().map(|calendar| allow_list.is_empty() && is_own(calendar)).collect();
        let mut unmatched = Vec::new();
        for (entry, number) in allow_list.iter().zip(1..) {
            let mut matching: Vec<_> =
                (0..found.len()).filter(|&index| is_addressed_by(&found[index], entry)).collect();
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
        let count_own = |calendars: &[Rc<Calendar>]| calendars.iter().filter(|calendar| is_own(calendar)).count();
        Ok(Self {
            withheld: count_own(&found) - count_own(&calendars),
            calendars,
            unmatched,
            were_named: is_configured || !allow_list.is_empty(),
        })
    }

    pub fn all(&self) -> &[Rc<Calendar>] {
        &self.calendars
    }

    /// By address, or else by display name.
    pub fn find(&self, wanted: &str) -> Result<Rc<Calendar>, RegistryError> {
        let mut matching: Vec<_> = self.calendars.iter().filter(|calendar| is_addressed_by(calendar, wanted)).collect();
        if matching.is_empty() {
            let is_named =
                |calendar: &&Rc<Calendar>| calendar.facts.name.as_ref().is_some_and(|name| name.same_words_as(wanted));
            matching = self.calendars.iter().filter(is_named).collect();
        }
        match matching[..] {
            [only] => Ok(Rc::clone(only)),
            [] if self.calendars.is_empty() => {
                Err(RegistryError::Unknown("Call list_calendars to see why there are none.".to_owned()))
            }
            [] => Err(RegistryError::Unknown(format!(
                "Use one of: {}. If it is new, call list_calendars first.",
                ids(self.calendars.iter())
            ))),
            _ => Err(RegistryError::Ambiguous(ids(matching.into_iter()))),
        }
    }

    pub fn at_path(&self, path: &str) -> Option<&Rc<Calendar>> {
        let wanted = href::segments(path);
        self.calendars.iter().find(|calendar| path.starts_with('/') && href::segments(calendar.id()) == wanted)
    }

    /// Those named, or else all but the subscriptions that the configuration does not name.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<Rc<Calendar>>, RegistryError> {
        let named = wanted.iter().map(|name| self.find(name)).collect::<Result<Vec<_>, _>>()?;
        let is_selected = |calendar: &&Rc<Calendar>| match wanted {
            [] => self.were_named || !calendar.facts.is_subscribed,
            _ => named.iter().any(|one| Rc::ptr_eq(one, calendar)),
        };
        Ok(self.calendars.iter().filter(is_selected).cloned().collect())
    }
}

/// By path, same-origin URL or last segment.
fn is_addressed_by(calendar: &Calendar, address: &str) -> bool {
    let address = address.trim();
    let own = href::segments(calendar.id());
    match (Url::parse(address), href::segments(address).as_slice()) {
        (Ok(url), _) if url.has_host() => href::is_same(&url, &calendar.url),
        (_, [last]) if !address.starts_with('/') => own.last() == Some(last),
        (_, path) => own == path,
    }
}

pub fn ids<'a>(calendars: impl ExactSizeIterator<Item = &'a Rc<Calendar>>) -> String {
    const SHOWN: usize = 12;
    let more = if calendars.len() > SHOWN { " and more (call list_calendars)" } else { "" };
    calendars.take(SHOWN).map(|calendar| calendar.id()).collect::<Vec<_>>().join(", ") + more
}
