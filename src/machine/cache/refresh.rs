//! Bringing one calendar's snapshot up to date, asking the server only what changed.
//!
//! A server's filters are hints: several lose moved occurrences, RDATEs, tasks and journals. So a calendar is
//! fetched whole, unless its server has an index whose gaps are known and can be filled by asking for every series.

use super::snapshot::{Baseline, Cache, CachedEntry, Coverage, Etags, Snapshot};
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::zone::Zone;
use crate::calendar::{Kind, Unreadable};
use crate::dav::href::Name;
use crate::dav::product::Product;
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Filter, Member, Members};
use crate::dav::{DavError, Request};
use crate::machine::account::Fetcher;
use crate::machine::runtime::{LockKey, join_all};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Servers read floating, all-day and unknown-zone times as UTC, and some give an all-day event no length.
const NEEDED_MARGIN: i64 = 3 * DAY;
/// More than is needed, so that a window that moves with the clock stays covered.
const FETCHED_MARGIN: i64 = 5 * DAY;
/// The indexes of sabre/dav and Cyrus hold 32-bit times.
const INDEXED: Span = Instant(0)..Instant(2_114_380_800);
const NAMES_IN_A_MULTIGET: usize = 500;
const GETS_AT_ONCE: usize = 24;

type Fetched<T> = Result<T, DavError>;

pub struct Refresh<'a> {
    pub fetcher: &'a Fetcher,
    pub cache: &'a RefCell<Cache>,
    pub viewer: &'a Zone,
    pub calendar: &'a Rc<Calendar>,
    pub product: Product,
}

/// A refusal becomes `None`, so that another way can be tried.
fn unless_refused<T>(outcome: Fetched<T>) -> Fetched<Option<T>> {
    match outcome {
        Err(error) if error.allows_fallback() => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Refresh<'_> {
    /// Holds at least the entries of that kind (for events, those in `span`), as they were at or after the tick `began`.
    pub async fn snapshot(&self, kind: Kind, span: Option<Span>, began: u64) -> Fetched<Rc<Snapshot>> {
        let _lock = self.fetcher.port.lock(&[LockKey::Snapshot(self.calendar.id().to_owned())]).await?;
        let known = self.cache.borrow().get(self.calendar.id());
        let mut snapshot = match known {
            // Another call asked while this one waited.
            Some(known) if known.asked_at >= began => known,
            known => Rc::new(self.update(known.as_deref()).await?),
        };
        let span = span.filter(|span| kind == Kind::Event && INDEXED.start < span.start && span.end < INDEXED.end);
        let widened = |margin: i64| span.as_ref().map(|span| span.start.plus(-margin)..span.end.plus(margin));
        if !snapshot.coverage.includes(kind, widened(NEEDED_MARGIN).as_ref()) {
            self.extend(Rc::make_mut(&mut snapshot), kind, widened(FETCHED_MARGIN)).await?;
        }
        self.cache.borrow_mut().put(self.calendar.id(), &snapshot);
        Ok(snapshot)
    }

    async fn members(&self, request: Request) -> Fetched<Members> {
        Members::read(self.calendar, &self.fetcher.read_in(self.calendar, request).await?)
    }

    async fn all_members(&self, request: Request) -> Fetched<Members> {
        Some(self.members(request).await?).filter(|members| !members.is_truncated).ok_or(DavError::Incomplete)
    }

    /// On Radicale the time of the last change costs a tenth of a sync, and a plain query half of a first sync.
    async fn update(&self, known: Option<&Snapshot>) -> Fetched<Snapshot> {
        let asked_at = self.fetcher.port.runtime.tick.get();
        let mut last_change = None;
        if self.product.dates_its_calendars {
            let reply = self.fetcher.read_in(self.calendar, report::ask_last_change(self.calendar)).await;
            last_change = unless_refused(reply.and_then(|reply| report::read_last_change(&reply)))?.flatten();
        }
        let snapshot = match (known, last_change) {
            (Some(known), Some(_)) if known.last_change == last_change => self.refetch(known.clone()).await?,
            (Some(known), _) => self.revalidate(known).await?,
            (None, _) if self.product.dates_its_calendars => self.query_everything().await?,
            (None, _) => self.start().await?,
        };
        Ok(Snapshot { last_change, asked_at, ..snapshot })
    }

    /// Radicale refuses a report with the data of more than 10,000 events.
    async fn query_everything(&self) -> Fetched<Snapshot> {
        let mut snapshot = Snapshot::empty(Baseline::None, Coverage::everything());
        match unless_refused(self.all_members(report::query(self.calendar, &Filter::Everything)).await)? {
            Some(members) => self.absorb(&mut snapshot, members).await?,
            None => snapshot = self.start_over(&snapshot).await?,
        }
        Ok(snapshot)
    }

    /// Radicale's ETags are hashes of the content, so what is held under a listed one need not come again.
    async fn start_over(&self, known: &Snapshot) -> Fetched<Snapshot> {
        if self.product.dates_its_calendars
            && let Some(Members { present, token: Some(token), strays, .. }) =
                unless_refused(self.all_members(report::list_by_sync(self.calendar)).await)?
        {
            let listed = present.into_iter().map(|member| (member.name, member.etag)).collect();
            let fresh = Snapshot::empty(Baseline::Token(token), Coverage::everything());
            let mut snapshot = Snapshot { entries: known.entries.clone(), strays, ..fresh };
            self.match_listing(&mut snapshot, &listed, &Etags::new()).await?;
            // Radicale notices a change only at a sync, so it would not report one made since and taken back.
            if listed.iter().any(|(name, etag)| snapshot.entries.get(name).is_none_or(|held| held.etag != *etag)) {
                snapshot.baseline = Baseline::None;
            }
            return Ok(snapshot);
        }
        self.start().await
    }

    /// The baseline is taken before any entry, so that no change can fall between the two.
    async fn start(&self) -> Fetched<Snapshot> {
        if self.product.hides_changes {
            return Ok(Snapshot::empty(Baseline::None, Coverage::default()));
        } else if self.product.has_index {
            let reply = self.fetcher.read_in(self.calendar, report::ask_sync_token(self.calendar)).await;
            if let Some(token) = unless_refused(reply.and_then(|reply| report::read_sync_token(&reply)))?.flatten() {
                return Ok(Snapshot::empty(Baseline::Token(token), Coverage::default()));
            }
        } else {
            let mut snapshot = Snapshot::empty(Baseline::Token(String::new()), Coverage::everything());
            if unless_refused(self.sync(&mut snapshot, String::new()).await)?.is_some() {
                return Ok(snapshot);
            }
        }
        let (etags, strays) = self.etags().await?;
        Ok(Snapshot { strays, ..Snapshot::empty(Baseline::Etags(Rc::new(etags)), Coverage::default()) })
    }

    async fn revalidate(&self, known: &Snapshot) -> Fetched<Snapshot> {
        let mut snapshot = known.clone();
        match &known.baseline {
            Baseline::None => return self.start_over(known).await,
            Baseline::Token(token) => {
                if unless_refused(self.sync(&mut snapshot, token.clone()).await)?.is_none() {
                    return self.start_over(known).await;
                }
                snapshot = self.refetch(snapshot).await?;
            }
            Baseline::Etags(before) => {
                let (etags, strays) = self.etags().await?;
                snapshot.strays = strays;
                self.match_listing(&mut snapshot, &etags, before).await?;
                snapshot.baseline = Baseline::Etags(Rc::new(etags));
            }
        }
        Ok(snapshot)
    }

    /// What was withheld or cut short may come whole this time, though the calendar has not changed.
    async fn refetch(&self, mut snapshot: Snapshot) -> Fetched<Snapshot> {
        let names = snapshot.entries.to_refetch();
        self.fetch(&mut snapshot, names).await?;
        Ok(snapshot)
    }

    /// Drops what is not listed, and fetches what is listed under another ETag than it is held under, or had `before`.
    async fn match_listing(&self, snapshot: &mut Snapshot, listed: &Etags, before: &Etags) -> Fetched<()> {
        snapshot.entries.keep_only(listed);
        let was = |name| snapshot.entries.get(name).map(|cached| &cached.etag).or(before.get(name));
        let changed = listed.iter().filter(|&(name, etag)| etag.is_none() || was(name) != Some(etag));
        let names = changed.map(|(name, _)| name.clone()).collect();
        self.fetch(snapshot, names).await
    }

    async fn etags(&self) -> Fetched<(Etags, usize)> {
        let members = self.all_members(report::list_etags(self.calendar)).await?;
        Ok((members.present.into_iter().map(|member| (member.name, member.etag)).collect(), members.strays))
    }

    /// Whatever is reported is taken again, even under a known ETag, since ETags can recur.
    async fn sync(&self, snapshot: &mut Snapshot, since: String) -> Fetched<()> {
        let (mut token, mut reported, mut names_deletions) = (since.clone(), BTreeSet::new(), false);
        loop {
            let mut members = self.members(report::sync(self.calendar, &token)).await?;
            let is_truncated = members.is_truncated;
            token = members.token.take().filter(|next| !is_truncated || *next != token).ok_or(DavError::Incomplete)?;
            reported.extend(members.present.iter().filter(|_| !since.is_empty()).map(|member| member.name.clone()));
            names_deletions |= !members.gone.is_empty();
            self.absorb(snapshot, members).await?;
            if !is_truncated {
                break;
            }
        }
        if !since.is_empty() && token != since && !names_deletions {
            // A new token with no rows may be the answer to a forgotten one, so nothing can be trusted.
            if reported.is_empty() {
                return Err(DavError::Incomplete);
            }
            self.drop_unreported_deletions(snapshot, &reported).await?;
        }
        snapshot.baseline = Baseline::Token(token);
        Ok(())
    }

    /// DAViCal answers a token that it no longer knows with a full list, which names no deletions and looks
    /// like a list of changes. One unreported entry that is still there unchanged proves that it was the latter.
    async fn drop_unreported_deletions(&self, snapshot: &mut Snapshot, reported: &BTreeSet<Name>) -> Fetched<()> {
        let Some(witness) = snapshot.entries.near(None).find(|held| !reported.contains(&held.name)) else {
            return Ok(());
        };
        if let Some(place) = Place::new(self.calendar, witness.name.clone())
            && let Some(etag) = self.fetcher.etag_property(&place).await?
            && witness.etag.as_deref() == Some(etag.as_str())
        {
            return Ok(());
        }
        let (etags, _) = self.etags().await?;
        snapshot.entries.keep_only(&etags);
        Ok(())
    }

    async fn extend(&self, snapshot: &mut Snapshot, kind: Kind, span: Option<Span>) -> Fetched<()> {
        if self.product.has_index {
            let mut filters = vec![span.clone().map_or(Filter::All(kind), Filter::EventsIn)];
            if span.is_some() && !snapshot.coverage.series {
                filters.extend([Filter::EventsWith("RRULE"), Filter::EventsWith("RDATE")]);
                filters.extend(self.product.loses_lone_overrides.then_some(Filter::EventsWith("RECURRENCE-ID")));
            }
            let replies =
                join_all(filters.iter().map(|filter| self.all_members(report::query(self.calendar, filter)))).await;
            if let Some(replies) = unless_refused(replies.into_iter().collect::<Fetched<Vec<_>>>())? {
                for members in replies {
                    self.absorb(snapshot, members).await?;
                }
                match span {
                    Some(span) => snapshot.coverage.add(span),
                    None => _ = snapshot.coverage.kinds.insert(kind),
                }
                return Ok(());
            }
        }
        let names: Vec<_> = match &snapshot.baseline {
            Baseline::Etags(etags) => etags.keys().cloned().collect(),
            Baseline::Token(_) | Baseline::None => self.etags().await?.0.into_keys().collect(),
        };
        let missing = names.into_iter().filter(|name| snapshot.entries.get(name).is_none()).collect();
        snapshot.coverage = Coverage::everything();
        self.fetch(snapshot, missing).await
    }

    async fn absorb(&self, snapshot: &mut Snapshot, members: Members) -> Fetched<()> {
        let without_data = self.store(snapshot, members);
        self.fetch(snapshot, without_data).await
    }

    /// Returns the names that came without data.
    fn store(&self, snapshot: &mut Snapshot, members: Members) -> Vec<Name> {
        snapshot.strays += members.strays;
        let mut without_data = Vec::new();
        // A name that is both gone and present was deleted and made again, in an order that only the server knows.
        let gone: BTreeSet<_> = members.gone.into_iter().collect();
        gone.iter().for_each(|name| snapshot.entries.remove(name));
        for Member { name, etag, data } in members.present {
            match data.filter(|_| !gone.contains(&name)) {
                Some(data) => snapshot.entries.put(CachedEntry::new(name, etag, data.into_bytes(), self.viewer)),
                None => without_data.push(name),
            }
        }
        without_data
    }

    /// By multiget, and by GET whatever that leaves out. sabre/dav fails a whole multiget for one missing entry.
    async fn fetch(&self, snapshot: &mut Snapshot, names: Vec<Name>) -> Fetched<()> {
        let mut missing: BTreeSet<_> = names.iter().cloned().collect();
        let batches =
            names.chunks(NAMES_IN_A_MULTIGET).map(|batch| self.members(report::multiget(self.calendar, batch)));
        for reply in join_all(batches).await {
            if let Some(members) = unless_refused(reply)? {
                let answered = members.present.iter().filter(|member| member.data.is_some()).map(|member| &member.name);
                answered.for_each(|name| _ = missing.remove(name));
                self.store(snapshot, members);
            }
        }
        let mut not_found = Vec::new();
        for batch in missing.into_iter().collect::<Vec<_>>().chunks(GETS_AT_ONCE) {
            for (name, outcome) in batch.iter().zip(join_all(batch.iter().map(|name| self.get(name))).await) {
                match outcome? {
                    Some(cached) => snapshot.entries.put(cached),
                    None => not_found.push(name.clone()),
                }
            }
        }
        // It was deleted just now, unless it is still listed: DAViCal lists some names in a spelling that it does not serve.
        let listed = if not_found.is_empty() { BTreeMap::new() } else { self.etags().await?.0 };
        for name in not_found {
            snapshot.entries.remove(&name);
            if listed.contains_key(&name) {
                snapshot.entries.put(CachedEntry::withheld(name));
            }
        }
        Ok(())
    }

    async fn get(&self, name: &Name) -> Fetched<Option<CachedEntry>> {
        let Some(place) = Place::new(self.calendar, name.clone()) else {
            return Ok(Some(CachedEntry::withheld(name.clone())));
        };
        Ok(match unless_refused(self.fetcher.get(&place).await)? {
            Some(found) => found.map(|response| {
                let etag = response.header("etag").map(str::to_owned);
                let mut cached = CachedEntry::new(name.clone(), etag, response.body, self.viewer);
                // HTTP does not always reveal a body that was cut short. Without its ETag it is asked for again.
                cached
                    .etag
                    .take_if(|_| matches!(cached.schedule, Err(Unreadable::Unbalanced | Unreadable::NotOneCalendar)));
                cached
            }),
            None => Some(CachedEntry::withheld(name.clone())),
        })
    }
}
