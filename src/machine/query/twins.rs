//! One calendar that is reached through two accounts, whose entries must count once.
//!
//! That happens when a login was added twice, or when a calendar is shared between two of the user's
//! logins. Calendars with the same address on their server are called twins here. An address alone
//! proves nothing, since some servers give each login its own calendars under the same paths. So
//! both twins are read, and only an entry that both have is dropped from one.

use super::Call;
use super::scanned_entry::ScannedEntry;
use crate::dav::href;
use crate::dav::registry::Calendar;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use url::Position;

/// Nextcloud serves a calendar that is shared with a user at `USER/NAME_shared_by_OWNER`.
const SHARED_BY: &[u8] = b"_shared_by_";

/// Where a calendar's owner has it. Twins have the same one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    origin: String,
    /// The decoded segments of the path.
    segments: Vec<Vec<u8>>,
}

impl Address {
    pub fn of(calendar: &Calendar) -> Self {
        Self {
            origin: calendar.url()[..Position::BeforePath].to_owned(),
            segments: owners_path(calendar).unwrap_or_else(|| href::segments(calendar.path())),
        }
    }
}

/// The path at which its owner has a calendar, if that is a share on Nextcloud.
fn owners_path(calendar: &Calendar) -> Option<Vec<Vec<u8>>> {
    let mut segments = href::segments(calendar.path());
    let (last, _user) = (segments.pop()?, segments.pop()?);
    let at = memchr::memmem::rfind(&last, SHARED_BY)?;
    segments.push(last[at + SHARED_BY.len()..].to_vec());
    segments.push(last[..at].to_vec());
    Some(segments)
}

/// Whether a calendar belongs to the login of its account, as far as its path tells.
pub fn is_reached_by_its_owner(call: &Call, calendar: &Calendar) -> bool {
    let path = href::segments(calendar.path());
    let mut homes = call.discovery(calendar).homes.iter();
    homes.any(|home| path.starts_with(&href::segments(home.path())))
        && owners_path(calendar).is_none()
        && calendar.facts.delegator.is_none()
}

/// Drops each entry that a twin of its calendar has too.
///
/// The entry that stays is the one of the owner's login, or else one that can be written.
pub fn drop_repeats(call: &Call, calendars: &[Rc<Calendar>], sources: &mut Vec<Rc<ScannedEntry>>) {
    let mut by_address: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for calendar in calendars {
        let twins = by_address.entry(Address::of(calendar)).or_default();
        twins.push(calendar);
    }
    let mut repeats = BTreeSet::new();
    for mut twins in by_address.into_values().filter(|twins| twins.len() > 1) {
        twins.sort_by_key(|one| (!is_reached_by_its_owner(call, one), one.facts.is_read_only));
        // Nextcloud takes alarms and confidential text out of what it shows of a share.
        let is_a_share = twins.iter().any(|one| owners_path(one).is_some());
        let mut first_by_name = BTreeMap::new();
        for calendar in twins {
            let is_in_it = |source: &&Rc<ScannedEntry>| Rc::ptr_eq(&source.calendar, calendar);
            for source in sources.iter().filter(is_in_it) {
                let first = *first_by_name.entry(&source.cached.name).or_insert(source);
                let is_the_same = is_a_share || first.cached.bytes() == source.cached.bytes();
                if is_the_same && !Rc::ptr_eq(first, source) {
                    first.also_in.borrow_mut().push(Rc::clone(calendar));
                    repeats.insert(Rc::as_ptr(source));
                }
            }
        }
    }
    sources.retain(|source| !repeats.contains(&Rc::as_ptr(source)));
}
