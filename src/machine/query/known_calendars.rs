//! The calendars of all accounts as far as they are known, and the short names that follow.
//!
//! A call may concern only one account, but a name that it hands out must lead to the same calendar
//! in a later call on all of them. No server is asked for that.

use super::Call;
use crate::dav::registry::{Calendar, Registry, id_in};
use crate::text;
use std::collections::BTreeMap;

/// A display name of more characters than this is not used as a short name.
const MAX_NAME_LENGTH: usize = 40;

/// What the call has found, together with what was last found in the accounts that it leaves alone.
pub struct KnownCalendars {
    pub(super) registry: Registry,
    /// Whether the calendars of every account are known. Only then can a name be known to be unique
    /// without its account's name before it.
    pub(super) has_every_account: bool,
    has_several_accounts: bool,
    /// The names that [`KnownCalendars::name_in_rows`] has chosen, by the calendar's id.
    chosen: BTreeMap<String, String>,
}

impl Call {
    /// Gathers the calendars that are known in all accounts.
    pub fn known_calendars(&self) -> KnownCalendars {
        let (mut registry, mut has_every_account) = (Registry::default(), true);
        for account in self.resources.accounts.iter() {
            let discovery = match self.accounts().search_of(account) {
                Some(search) => search.outcome.clone().ok(),
                None => account.last_discovery(),
            };
            match discovery {
                Some(discovery) => registry.add(account.id(), &discovery.allowed),
                None => has_every_account = false,
            }
        }
        KnownCalendars {
            registry,
            has_every_account,
            has_several_accounts: self.resources.accounts.len() > 1,
            chosen: BTreeMap::new(),
        }
    }

    /// Names a calendar briefly without any of its text, such as `work` or `office:work`. The name
    /// is made of the account's name and the path alone, so a question or a note may hold it.
    pub fn short_name(&self, calendar: &Calendar) -> String {
        let (known, segment) = (self.known_calendars(), last_segment(calendar));
        // A person who is asked about a calendar also wants to know its account.
        let account = calendar.account().name();
        let name = match account {
            Some(_) if known.has_several_accounts => known.with_account(calendar, segment),
            _ => known
                .alone(calendar, segment)
                .or_else(|| known.with_account(calendar, segment)),
        };
        name.unwrap_or_else(|| calendar.id().to_owned())
    }
}

impl KnownCalendars {
    /// Chooses the shortest name that a person would recognise and that the tools accept.
    ///
    /// That is usually the display name, which somebody else may have written. So only a result
    /// that is marked as untrusted may hold it.
    pub fn name_in_rows(&mut self, calendar: &Calendar) -> String {
        if let Some(name) = self.chosen.get(calendar.id()) {
            return name.clone();
        }
        let display_name = harmless_display_name(calendar);
        let candidates = [display_name.as_deref(), Some(last_segment(calendar))];
        let name = candidates.into_iter().flatten().find_map(|name| {
            self.alone(calendar, name)
                .or_else(|| self.with_account(calendar, name))
        });
        let name = name.unwrap_or_else(|| calendar.id().to_owned());
        self.chosen.insert(calendar.id().to_owned(), name.clone());
        name
    }

    /// Gives that name as it is, if it leads to the calendar without an account's name.
    fn alone(&self, calendar: &Calendar, name: &str) -> Option<String> {
        let may_name_an_account = self.has_several_accounts && name.contains(':');
        // As an argument, such a text would be taken for a blank or for JSON.
        let would_be_misread = name == "null" || name.starts_with(['[', '{']);
        let is_usable = self.has_every_account && !may_name_an_account && !would_be_misread;
        (is_usable && self.leads_to(calendar, name)).then(|| name.to_owned())
    }

    /// Gives that name after the name of the calendar's account, if that leads to the calendar.
    fn with_account(&self, calendar: &Calendar, name: &str) -> Option<String> {
        let name = id_in(Some(calendar.account().name()?), name);
        self.leads_to(calendar, &name).then_some(name)
    }

    /// Whether the name means that calendar alone, both as `calendar_id` and within `calendars`.
    fn leads_to(&self, calendar: &Calendar, name: &str) -> bool {
        let found = self.registry.find(name);
        let selected = self.registry.select(&[name.to_owned()]).unwrap_or_default();
        found.is_ok_and(|found| found.id() == calendar.id())
            && selected.iter().map(|one| one.id()).eq([calendar.id()])
    }
}

/// The last segment of the calendar's path, still percent-encoded.
fn last_segment(calendar: &Calendar) -> &str {
    let path = calendar.path().trim_end_matches('/');
    path.rsplit('/').next().unwrap_or(path)
}

/// The calendar's display name, if it is one short line in which nothing is suspicious. A row has
/// no room for a warning about its calendar.
fn harmless_display_name(calendar: &Calendar) -> Option<String> {
    let name = calendar.facts.name.as_ref()?;
    let (shown, signals) = (name.shown(MAX_NAME_LENGTH), text::inspect([name]));
    let is_harmless = !shown.was_cut
        && !shown.text.contains('\n')
        && !shown.text.contains(text::CUT_MARKER)
        && signals.warnings.is_empty()
        && signals.lookalike_words.is_empty();
    let trimmed = shown.text.trim();
    (is_harmless && !trimmed.is_empty()).then(|| trimmed.to_owned())
}
