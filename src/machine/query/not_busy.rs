//! The calendars that are shown but are not the user's own time, such as a partner's.

use super::Call;
use super::known_calendars::KnownCalendars;
use super::twins::{Address, is_reached_by_its_owner, is_the_same_calendar};
use crate::calendar::Kind;
use crate::dav::registry::{Calendar, RegistryError, split_id};
use crate::machine::account::Gap;
use crate::message::{Message, message};
use crate::setting::Setting;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What the setting `not_busy` comes to in the accounts of one call.
#[derive(Default)]
pub struct NotBusy {
    /// The names of the accounts that it lists as a whole.
    accounts: BTreeSet<String>,
    /// The ids of the calendars that it lists one by one, and those of their shares.
    calendars: BTreeSet<String>,
    /// A sentence on each entry of the setting that does not lead to one calendar or account.
    pub faults: Vec<Message>,
}

impl NotBusy {
    /// Resolves the setting. Each entry is read like an item of the argument `calendars`.
    pub fn of(call: &Call) -> Self {
        let mut not_busy = Self::default();
        if call.config().not_busy.is_empty() {
            return not_busy;
        }
        let known = call.known_calendars();
        let mut listed = Vec::new();
        for (entry, number) in call.config().not_busy.iter().zip(1..) {
            let mut accounts = call.resources.accounts.iter();
            if accounts.any(|account| account.id().name() == Some(entry.trim())) {
                not_busy.accounts.insert(entry.trim().to_owned());
                continue;
            }
            match known.registry.find(entry) {
                Ok(calendar) => listed.push(calendar),
                Err(error) => not_busy.faults.extend(explain(&known, number, error)),
            }
        }
        not_busy.calendars = listed.iter().map(|one| one.id().to_owned()).collect();
        let all = call.registry().all().iter();
        let (own, shared): (Vec<_>, Vec<_>) =
            all.partition(|one| is_reached_by_its_owner(call, one));
        // Two accounts with one login reach the same calendars, so listing one covers its twin. A
        // matching path is not enough here, since some servers give all logins the same paths.
        for calendar in &own {
            if listed
                .iter()
                .any(|one| is_the_same_calendar(call, one, calendar))
            {
                not_busy.calendars.insert(calendar.id().to_owned());
            }
        }
        // A listed calendar stays somebody else's where it is shared with the user.
        let of_listed_accounts = own.into_iter().filter(|one| not_busy.lists_account_of(one));
        let addresses: BTreeSet<_> = listed
            .iter()
            .chain(of_listed_accounts)
            .map(|one| Address::of(one))
            .collect();
        for calendar in shared {
            if addresses.contains(&Address::of(calendar)) {
                not_busy.calendars.insert(calendar.id().to_owned());
            }
        }
        not_busy
    }

    /// Whether the setting lists that calendar, or its whole account.
    pub fn lists(&self, calendar: &Calendar) -> bool {
        self.calendars.contains(calendar.id()) || self.lists_account_of(calendar)
    }

    /// Whether the setting keeps a calendar from counting as busy, where `wanted` has selected it.
    ///
    /// It does not if `wanted` names what the setting lists. Naming an account does not bring back
    /// one of its calendars that the setting lists by itself, unless the account has no other.
    pub fn leaves_out(&self, call: &Call, calendar: &Calendar, wanted: &[String]) -> bool {
        if wanted.is_empty() {
            return self.lists(calendar);
        }
        let names_it = |name: &String| {
            let selected = call.registry().select(std::slice::from_ref(name));
            let is_an_account = call.registry().knows(Some(name.trim()));
            !is_an_account
                && selected.is_ok_and(|all| all.iter().any(|one| one.id() == calendar.id()))
        };
        let counts_in_its_account = |other: &Rc<Calendar>| {
            other.account() == calendar.account()
                && other.facts.holds(Kind::Event)
                && !self.lists(other)
        };
        self.lists(calendar)
            && call.registry().all().iter().any(counts_in_its_account)
            && !wanted.iter().any(names_it)
    }

    /// The gaps in which calendars that count as busy may be missing from those that `wanted`
    /// selects. A gap in an account that the setting lists cannot hide any.
    pub fn gaps<'a>(&self, call: &'a Call, wanted: &[String]) -> Vec<&'a Gap> {
        let is_listed = |gap: &Gap| {
            let (account, _) = split_id(&gap.id);
            account.is_some_and(|name| self.accounts.contains(name))
        };
        let gaps = call.gaps_among(wanted).iter();
        gaps.filter(|gap| !is_listed(gap)).collect()
    }

    fn lists_account_of(&self, calendar: &Calendar) -> bool {
        let account = calendar.account().name();
        account.is_some_and(|name| self.accounts.contains(name))
    }
}

/// Says what is wrong with the setting's entry of that number, unless it may well be right. Its text
/// is not repeated, since it could be a misplaced secret.
fn explain(known: &KnownCalendars, number: usize, error: RegistryError) -> Option<Message> {
    let fault = match error {
        RegistryError::Ambiguous(ids) => format!(
            " matches several calendars ({ids}), so they all still count as the user's busy time. \
             Replace it with the id of one."
        ),
        // It may be in an account that this call has not read.
        _ if !known.has_every_account => return None,
        _ => " matches no calendar or account, so the one that was meant still counts as the \
              user's busy time. Correct it to a name from list_calendars, such as Holidays or \
              family:Holidays."
            .to_owned(),
    };
    Some(message![
        format!("Entry {number} of "),
        Setting::NotBusy,
        fault
    ])
}
