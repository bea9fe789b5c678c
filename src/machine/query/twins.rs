//! One calendar that is reached through two accounts, whose entries must count once.
//!
//! That happens when a login was added twice, or when a calendar is shared between two of the user's
//! logins. One server may go by several host names, and a proxy may put a prefix before its paths.
//! So calendars are called twins here if the path of one ends in that of the other. That alone
//! proves nothing, since other servers and other logins can have the same paths. Both twins are
//! therefore read, and only an entry that both have is dropped from one.

use super::Call;
use super::scanned_entry::ScannedEntry;
use crate::config::Login;
use crate::dav::href;
use crate::dav::registry::Calendar;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use url::Position;

/// Nextcloud serves a calendar that is shared with a user at `USER/NAME_shared_by_OWNER`.
const SHARED_BY: &[u8] = b"_shared_by_";

/// Where a calendar's owner has it.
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

    fn is_twin_of(&self, other: &Self) -> bool {
        self.segments.ends_with(&other.segments) || other.segments.ends_with(&self.segments)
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

/// Whether two calendars are certainly one, because one login reaches both at one URL.
pub fn is_the_same_calendar(call: &Call, one: &Calendar, other: &Calendar) -> bool {
    let user_of = |calendar: &Calendar| {
        let mut accounts = call.resources.accounts.iter();
        let config = &accounts
            .find(|account| account.id() == calendar.account())?
            .config;
        (config.login == Login::Password).then_some(config.checksum)
    };
    one.url() == other.url() && user_of(one).is_some() && user_of(one) == user_of(other)
}

/// Drops each entry that a twin of its calendar has too.
///
/// The entry that stays is the one of a calendar that counts as the user's own time, then that of
/// the owner's login, and else one that can be written.
pub fn drop_repeats(
    call: &Call,
    calendars: &[Rc<Calendar>],
    sources: &mut Vec<Rc<ScannedEntry>>,
    is_not_busy: impl Fn(&Calendar) -> bool,
) {
    let mut repeats = BTreeSet::new();
    for mut twins in groups_of_twins(calendars) {
        twins.sort_by_cached_key(|one| {
            let is_shared = !is_reached_by_its_owner(call, one);
            (is_not_busy(one), is_shared, one.facts.is_read_only)
        });
        let mut kept_by_name: BTreeMap<_, Vec<&Rc<ScannedEntry>>> = BTreeMap::new();
        for calendar in twins {
            let is_in_it = |source: &&Rc<ScannedEntry>| Rc::ptr_eq(&source.calendar, calendar);
            for source in sources.iter().filter(is_in_it) {
                let kept = kept_by_name.entry(&source.cached.name).or_default();
                match kept.iter().find(|other| is_the_same_entry(source, other)) {
                    Some(first) => {
                        first.also_in.borrow_mut().push(Rc::clone(calendar));
                        repeats.insert(Rc::as_ptr(source));
                    }
                    None => kept.push(source),
                }
            }
        }
    }
    sources.retain(|source| !repeats.contains(&Rc::as_ptr(source)));
}

/// Gives each group of two or more calendars that are twins of its first.
fn groups_of_twins(calendars: &[Rc<Calendar>]) -> Vec<Vec<&Rc<Calendar>>> {
    let mut groups: Vec<(Address, Vec<_>)> = Vec::new();
    // All feeds have one path, which says nothing about them.
    for calendar in calendars.iter().filter(|one| !one.facts.is_feed) {
        let address = Address::of(calendar);
        match groups
            .iter_mut()
            .find(|(first, _)| first.is_twin_of(&address))
        {
            Some((_, twins)) => twins.push(calendar),
            None => groups.push((address, vec![calendar])),
        }
    }
    let groups = groups.into_iter().map(|(_, twins)| twins);
    groups.filter(|twins| twins.len() > 1).collect()
}

/// Whether two entries, which have one name in twin calendars, are one and the same.
fn is_the_same_entry(one: &ScannedEntry, other: &ScannedEntry) -> bool {
    if one.cached.bytes() == other.cached.bytes() {
        return true;
    }
    // Nextcloud takes alarms and confidential text out of what it shows of a share, but leaves the
    // ETag as it is.
    let is_in_a_share = |entry: &ScannedEntry| owners_path(&entry.calendar).is_some();
    let has_same_etag = one.cached.etag.is_some() && one.cached.etag == other.cached.etag;
    (is_in_a_share(one) || is_in_a_share(other))
        && (has_same_etag || Address::of(&one.calendar) == Address::of(&other.calendar))
}
