//! Finding calendars by the names and ids that tools are given.

use super::allowed::Allowed;
use super::calendar::{Calendar, ids, is_at, split_id};
use super::error::RegistryError;
use crate::message::Message;
use crate::setting::AccountId;
use std::rc::Rc;

/// The calendars of all the accounts of one call.
#[derive(Default)]
pub struct Registry {
    calendars: Vec<Rc<Calendar>>,
    /// The calendars that a call reads if it names none. That leaves out the subscriptions which
    /// the settings do not name.
    usual: Vec<Rc<Calendar>>,
    /// The accounts whose calendars are known.
    accounts: Vec<AccountId>,
    /// The accounts whose calendars are not known, each with the reason.
    missing: Vec<(AccountId, Message)>,
    /// Whether the settings limit any of the accounts to some of its calendars.
    has_allow_list: bool,
}

impl Registry {
    /// Adds the calendars of an account.
    pub fn add(&mut self, account: &AccountId, allowed: &Allowed) {
        self.accounts.push(account.clone());
        self.has_allow_list |= allowed.were_named;
        self.calendars.extend_from_slice(&allowed.calendars);
        let calendars = allowed.calendars.iter();
        let usual = calendars.filter(|one| allowed.were_named || !one.facts.is_subscribed);
        self.usual.extend(usual.cloned());
    }

    /// Notes that an account's calendars could not be found, so that no name is taken to be unique
    /// which may also be in there.
    pub fn add_missing(&mut self, account: &AccountId, reason: Message) {
        self.missing.push((account.clone(), reason));
    }

    /// All calendars, by account and then by path.
    pub fn all(&self) -> &[Rc<Calendar>] {
        &self.calendars
    }

    /// Whether the calendars of the account with that name are known.
    pub fn knows(&self, account: Option<&str>) -> bool {
        self.accounts.iter().any(|known| known.name() == account)
    }

    /// Finds one calendar by its id or address, or else by its display name.
    pub fn find(&self, wanted: &str) -> Result<Rc<Calendar>, RegistryError> {
        for matches in [Calendar::is_addressed_by, Calendar::is_named] {
            if let Some(found) = self.only(wanted.trim(), matches)? {
                return Ok(found);
            }
        }
        let available = (!self.calendars.is_empty()).then(|| ids(self.calendars.iter()));
        Err(RegistryError::Unknown {
            available,
            has_allow_list: self.has_allow_list,
        })
    }

    /// Finds the calendar with that id.
    ///
    /// An id that names no account is one of the account without a name. If there is no such
    /// account, the id still holds where exactly one calendar has that path.
    pub fn with_id(&self, id: &str) -> Result<Option<Rc<Calendar>>, RegistryError> {
        let (account, path) = split_id(id);
        if !self.knows(account) {
            return self.only(id, is_at);
        }
        let is_meant = |one: &&Rc<Calendar>| one.account().name() == account && is_at(one, path);
        Ok(self.calendars.iter().find(is_meant).cloned())
    }

    /// The calendars that `wanted` names, or the usual ones if it is empty.
    ///
    /// An account's name stands for its usual calendars, even if a calendar has that name too.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<Rc<Calendar>>, RegistryError> {
        if wanted.is_empty() {
            return Ok(self.usual.clone());
        }
        let mut named = Vec::new();
        for (name, number) in wanted.iter().map(|name| name.trim()).zip(1..) {
            if self.knows(Some(name)) {
                let is_in_it = |one: &&Rc<Calendar>| one.account().name() == Some(name);
                named.extend(self.usual.iter().filter(is_in_it).cloned());
            } else if wanted.len() == 1 {
                named.push(self.find(name)?);
            } else {
                let in_list = |error| RegistryError::InList(number, Box::new(error));
                named.push(self.find(name).map_err(in_list)?);
            }
        }
        let is_named = |calendar: &&Rc<Calendar>| named.iter().any(|one| Rc::ptr_eq(one, calendar));
        Ok(self.calendars.iter().filter(is_named).cloned().collect())
    }

    /// The one calendar that `matches` the text. If the text begins with an account's name, the
    /// rest of it is tried in that account first.
    fn only(
        &self,
        text: &str,
        matches: impl Fn(&Calendar, &str) -> bool,
    ) -> Result<Option<Rc<Calendar>>, RegistryError> {
        let (account, rest) = split_id(text);
        let in_account =
            |one: &&Rc<Calendar>| one.account().name() == account && matches(one, rest);
        let mut matching: Vec<_> = self.calendars.iter().filter(in_account).collect();
        let is_bare_name = account.is_none() && !text.starts_with('/');
        if matching.is_empty() || is_bare_name {
            if let Some(reason) = self.missing_candidates(account) {
                return Err(self.doubt_about(text, reason));
            }
            matching = self
                .calendars
                .iter()
                .filter(|one| matches(one, text))
                .collect();
        }
        match matching[..] {
            [] => Ok(None),
            [only] => Ok(Some(Rc::clone(only))),
            _ => Err(RegistryError::Ambiguous(ids(matching.into_iter()))),
        }
    }

    /// The reason why a name with that account before it may mean a calendar that is not known.
    fn missing_candidates(&self, account: Option<&str>) -> Option<&Message> {
        if account.is_some() && self.knows(account) {
            return None;
        }
        let named = self.missing.iter().find(|(id, _)| id.name() == account);
        named.or(self.missing.first()).map(|(_, reason)| reason)
    }

    /// The error for a name that may be in a missing account. It offers the known calendars of that
    /// name.
    fn doubt_about(&self, text: &str, reason: &Message) -> RegistryError {
        let matches = |one: &&Rc<Calendar>| one.is_addressed_by(text) || one.is_named(text);
        let known: Vec<_> = self.calendars.iter().filter(matches).collect();
        if known.is_empty() {
            return RegistryError::Unavailable(reason.clone());
        }
        RegistryError::Uncertain(ids(known.into_iter()), reason.clone())
    }
}
