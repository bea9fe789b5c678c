//! Reading every entry of a calendar as its bytes, for an import or an export.

use super::feed::Staleness;
use super::reader::CalendarReader;
use crate::calendar::Kind;
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::registry::{Calendar, Place};
use crate::machine::cache::Snapshot;
use crate::machine::runtime::join_all;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// How many single entries are asked for side by side.
const GETS_AT_ONCE: usize = 8;

/// All that a calendar holds.
#[derive(Default)]
pub struct WholeCalendar {
    pub entries: BTreeMap<Name, Vec<u8>>,
    /// The names of the entries that the server lists and does not send.
    pub withheld: Vec<Name>,
    /// Whether the server has cut its replies short, or lists entries outside the calendar.
    pub may_lack_entries: bool,
    /// Why this is only an old copy, if it is a feed that could not be fetched.
    pub staleness: Option<Staleness>,
}

impl CalendarReader {
    /// Reads the whole calendar. What its snapshots lack, or do not hold as it is stored, is
    /// fetched by itself.
    pub async fn whole(&self, calendar: &Rc<Calendar>) -> Result<WholeCalendar, DavError> {
        let mut whole = WholeCalendar::default();
        let mut missing = BTreeSet::new();
        let mut latest: Option<Rc<Snapshot>> = None;
        for kind in Kind::ALL {
            let is_covered = |snapshot: &Rc<Snapshot>| snapshot.coverage.includes(kind, None);
            if !calendar.facts.holds(kind) || latest.as_ref().is_some_and(is_covered) {
                continue;
            }
            let snapshot = self.snapshot(calendar, kind, None).await?;
            whole.may_lack_entries |= snapshot.has_gaps || snapshot.has_strays;
            whole.staleness = self.staleness(calendar, &snapshot);
            for cached in snapshot.entries.near(None) {
                if !calendar.facts.is_feed && may_differ_from_stored(cached.bytes()) {
                    missing.insert(cached.name.clone());
                } else {
                    whole
                        .entries
                        .insert(cached.name.clone(), cached.bytes().to_vec());
                }
            }
            latest = Some(snapshot);
        }
        // A server's filters may lose entries, and find none of a kind that we do not know.
        if self.accounts().of(calendar).1.quirks.sync.has_index() {
            let listed = self.names(calendar).await?;
            let is_missing = |name: &&Name| !whole.entries.contains_key(name);
            missing.extend(listed.iter().filter(is_missing).cloned());
        }
        for names in Vec::from_iter(missing).chunks(GETS_AT_ONCE) {
            let outcomes = join_all(names.iter().map(|name| self.stored(calendar, name))).await;
            for (name, outcome) in names.iter().zip(outcomes) {
                match outcome? {
                    Some(bytes) => _ = whole.entries.insert(name.clone(), bytes),
                    None => whole.withheld.push(name.clone()),
                }
            }
        }
        Ok(whole)
    }

    /// The bytes of one entry, unless the server refuses them.
    async fn stored(
        &self,
        calendar: &Rc<Calendar>,
        name: &Name,
    ) -> Result<Option<Vec<u8>>, DavError> {
        let Some(place) = Place::new(calendar, name.clone()) else {
            return Ok(None);
        };
        match self.fetcher.get(&place).await {
            Err(error) if error.allows_fallback() => Ok(None),
            outcome => Ok(outcome?.map(|response| response.body)),
        }
    }
}

/// Whether the bytes in a snapshot may not be those on the server. An entry that cannot be read has
/// none, and decoding a report replaces each byte that is not UTF-8.
fn may_differ_from_stored(bytes: &[u8]) -> bool {
    bytes.is_empty() || memchr::memmem::find(bytes, "\u{fffd}".as_bytes()).is_some()
}
