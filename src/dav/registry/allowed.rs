//! Applying an account's allow-list to the calendars that were found in it.

use super::calendar::{Calendar, id_in, ids, is_at};
use super::error::RegistryError;
use crate::dav::href;
use crate::dav::properties::CalendarFacts;
use crate::setting::AccountId;
use std::collections::BTreeSet;
use std::rc::Rc;
use url::Url;

/// How many calendars of one account may be in use.
pub const MAX_CALENDARS: usize = 256;

/// The calendars of one account that may be used, in the order of their paths.
pub struct Allowed {
    pub calendars: Vec<Rc<Calendar>>,
    /// How many of the user's own calendars the allow-list hides.
    pub withheld: usize,
    /// The numbers of the allow-list's entries that match nothing, counted from 1. Their text is
    /// never repeated, since it could be a misplaced secret.
    pub unmatched: Vec<usize>,
    /// The settings name each of these calendars, so even a subscription is read unasked.
    pub were_named: bool,
}

impl Allowed {
    /// Keeps those of the calendars that the allow-list names. An empty list admits all of the
    /// user's own, and none that somebody has delegated to them.
    pub fn new(
        account: &AccountId,
        mut found: Vec<(Url, CalendarFacts)>,
        allow_list: &[String],
    ) -> Result<Self, RegistryError> {
        found.sort_by_cached_key(|(url, _)| href::segments(url.path()));
        found.dedup_by(|(one, _), (other, _)| href::is_same(one, other));
        let found: Vec<_> = found
            .into_iter()
            .map(|(url, facts)| Rc::new(Calendar::new(account, url, facts)))
            .collect();

        let (mut named, mut unmatched) = (BTreeSet::new(), Vec::new());
        for (entry, number) in allow_list.iter().zip(1..) {
            let entry = entry
                .strip_prefix(&id_in(account.name(), ""))
                .unwrap_or(entry);
            match matching(&found, entry)[..] {
                [] => unmatched.push(number),
                [only] => _ = named.insert(only.id()),
                ref several => {
                    let ids = ids(several.iter().copied());
                    return Err(RegistryError::AmbiguousEntry(number, ids));
                }
            }
        }
        let is_allowed = |calendar: &&Rc<Calendar>| {
            named.contains(calendar.id()) || (allow_list.is_empty() && is_own(calendar))
        };
        let calendars: Vec<_> = found.iter().filter(is_allowed).cloned().collect();
        if calendars.len() > MAX_CALENDARS {
            return Err(RegistryError::TooMany(MAX_CALENDARS));
        }
        let count_own = |all: &[Rc<Calendar>]| all.iter().filter(|one| is_own(one)).count();
        Ok(Self {
            withheld: count_own(&found) - count_own(&calendars),
            calendars,
            unmatched,
            were_named: !allow_list.is_empty(),
        })
    }

    /// The calendar with that path.
    pub fn at_path(&self, path: &str) -> Option<&Rc<Calendar>> {
        self.calendars.iter().find(|calendar| is_at(calendar, path))
    }
}

/// The calendars that an entry of the allow-list names. The user's own win over delegated ones.
fn matching<'a>(found: &'a [Rc<Calendar>], entry: &str) -> Vec<&'a Rc<Calendar>> {
    let mut matching: Vec<_> = found
        .iter()
        .filter(|one| one.is_addressed_by(entry))
        .collect();
    if matching.iter().any(|calendar| is_own(calendar)) {
        matching.retain(|calendar| is_own(calendar));
    }
    matching
}

fn is_own(calendar: &Calendar) -> bool {
    calendar.facts.delegator.is_none()
}
