//! Bringing one calendar's shelf up to date, asking the server only what changed.
//!
//! A server's filters are hints: several lose moved occurrences, RDATEs, tasks and journals. So a calendar is
//! fetched whole, unless its server has an index whose gaps are known and can be filled by asking for every series.

use super::cache::{Baseline, Coverage, Etags, Shelf, Stored};
use super::fetch::Fetcher;
use super::port::join_all;
use super::shared::Subject;
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::{Kind, Unreadable};
use crate::dav::href::Name;
use crate::dav::product::Product;
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Filter, Member, Members};
use crate::dav::{DavError, Request};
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

type Result<T> = std::result::Result<T, DavError>;

pub struct Refresh<'a> {
    pub fetcher: &'a Fetcher,
    pub calendar: &'a Rc<Calendar>,
    pub product: Product,
}

/// A refusal becomes `None`, so that another way can be tried.
fn unless_refused<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is_refusal() => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Refresh<'_> {
    /// Holds at least the entries of that kind (for events, those in `span`), as they were at or after the tick `began`.
    pub async fn shelf(&self, kind: Kind, span: Option<Span>, began: u64) -> Result<Rc<Shelf>> {
        let shared = &self.fetcher.shared;
        let _turn = shared.take_turn(&self.fetcher.port, Subject::Refreshing(self.calendar.id().to_owned())).await?;
        let known = shared.cache.borrow().get(self.calendar.id());
        let mut shelf = match known {
            // Another call asked while this one waited.
            Some(known) if known.asked_at >= began => known,
            known => Rc::new(self.update(known.as_deref()).await?),
        };
        let span = span.filter(|span| kind == Kind::Event && INDEXED.start < span.start && span.end < INDEXED.end);
        let widened = |margin: i64| span.as_ref().map(|span| span.start.plus(-margin)..span.end.plus(margin));
        if !shelf.coverage.includes(kind, widened(NEEDED_MARGIN).as_ref()) {
            self.extend(Rc::make_mut(&mut shelf), kind, widened(FETCHED_MARGIN)).await?;
        }
        shared.cache.borrow_mut().put(self.calendar.id(), &shelf);
        Ok(shelf)
    }

    async fn members(&self, request: Request) -> Result<Members> {
        Members::read(self.calendar, &self.fetcher.read_in(self.calendar, request).await?)
    }

    async fn all_members(&self, request: Request) -> Result<Members> {
        Some(self.members(request).await?).filter(|members| !members.is_truncated).ok_or(DavError::Incomplete)
    }

    /// On Radicale the time of the last change costs a tenth of a sync, and a plain query half of a first sync.
    async fn update(&self, known: Option<&Shelf>) -> Result<Shelf> {
        let asked_at = self.fetcher.shared.tick.get();
        let mut last_change = None;
        if self.product.dates_its_calendars {
            let reply = self.fetcher.read_in(self.calendar, report::ask_last_change(self.calendar)).await;
            last_change = unless_refused(reply.and_then(|reply| report::read_last_change(&reply)))?.flatten();
        }
        let shelf = match (known, last_change) {
            (Some(known), Some(_)) if known.last_change == last_change => self.retry_doubtful(known.clone()).await?,
            (Some(known), _) => self.revalidate(known).await?,
            (None, _) if self.product.dates_its_calendars => self.query_everything().await?,
            (None, _) => self.start().await?,
        };
        Ok(Shelf { last_change, asked_at, ..shelf })
    }

    /// Radicale refuses a report with the data of more than 10,000 events.
    async fn query_everything(&self) -> Result<Shelf> {
        let mut shelf = Shelf::empty(Baseline::None, Coverage::everything());
        match unless_refused(self.all_members(report::query(self.calendar, &Filter::Everything)).await)? {
            Some(members) => self.absorb(&mut shelf, members).await?,
            None => shelf = self.start_over(&shelf).await?,
        }
        Ok(shelf)
    }

    /// Radicale's ETags are hashes of the content, so what is held under a listed one need not come again.
    async fn start_over(&self, known: &Shelf) -> Result<Shelf> {
        if self.product.dates_its_calendars
            && let Some(Members { present, token: Some(token), strays, .. }) =
                unless_refused(self.all_members(report::list_by_sync(self.calendar)).await)?
        {
            let listed = present.into_iter().map(|member| (member.name, member.etag)).collect();
            let fresh = Shelf::empty(Baseline::Token(token), Coverage::everything());
            let mut shelf = Shelf { entries: known.entries.clone(), strays, ..fresh };
            self.match_listing(&mut shelf, &listed, &Etags::new()).await?;
            // Radicale notices a change only at a sync, so it would not report one made since and taken back.
            if listed.iter().any(|(name, etag)| shelf.entries.get(name).is_none_or(|held| held.etag != *etag)) {
                shelf.baseline = Baseline::None;
            }
            return Ok(shelf);
        }
        self.start().await
    }

    /// The baseline is taken before any entry, so that no change can fall between the two.
    async fn start(&self) -> Result<Shelf> {
        if self.product.hides_changes {
            return Ok(Shelf::empty(Baseline::None, Coverage::default()));
        } else if self.product.has_index {
            let reply = self.fetcher.read_in(self.calendar, report::ask_sync_token(self.calendar)).await;
            if let Some(token) = unless_refused(reply.and_then(|reply| report::read_sync_token(&reply)))?.flatten() {
                return Ok(Shelf::empty(Baseline::Token(token), Coverage::default()));
            }
        } else {
            let mut shelf = Shelf::empty(Baseline::Token(String::new()), Coverage::everything());
            if unless_refused(self.sync(&mut shelf, String::new()).await)?.is_some() {
                return Ok(shelf);
            }
        }
        let (etags, strays) = self.etags().await?;
        Ok(Shelf { strays, ..Shelf::empty(Baseline::Etags(Rc::new(etags)), Coverage::default()) })
    }

    async fn revalidate(&self, known: &Shelf) -> Result<Shelf> {
        let mut shelf = known.clone();
        match &known.baseline {
            Baseline::None => return self.start_over(known).await,
            Baseline::Token(token) => {
                if unless_refused(self.sync(&mut shelf, token.clone()).await)?.is_none() {
                    return self.start_over(known).await;
                }
                shelf = self.retry_doubtful(shelf).await?;
            }
            Baseline::Etags(before) => {
                let (etags, strays) = self.etags().await?;
                shelf.strays = strays;
                self.match_listing(&mut shelf, &etags, before).await?;
                shelf.baseline = Baseline::Etags(Rc::new(etags));
            }
        }
        Ok(shelf)
    }

    /// What was withheld or cut short may come whole this time, though the calendar has not changed.
    async fn retry_doubtful(&self, mut shelf: Shelf) -> Result<Shelf> {
        let names = shelf.entries.doubtful();
        self.fetch(&mut shelf, names).await?;
        Ok(shelf)
    }

    /// Drops what is not listed, and fetches what is listed under another ETag than it is held under, or had `before`.
    async fn match_listing(&self, shelf: &mut Shelf, listed: &Etags, before: &Etags) -> Result<()> {
        shelf.entries.keep_only(listed);
        let was = |name| shelf.entries.get(name).map(|stored| &stored.etag).or(before.get(name));
        let changed = listed.iter().filter(|&(name, etag)| etag.is_none() || was(name) != Some(etag));
        let names = changed.map(|(name, _)| name.clone()).collect();
        self.fetch(shelf, names).await
    }

    async fn etags(&self) -> Result<(Etags, usize)> {
        let members = self.all_members(report::list_etags(self.calendar)).await?;
        Ok((members.present.into_iter().map(|member| (member.name, member.etag)).collect(), members.strays))
    }

    /// Whatever is reported is taken again, even under a known ETag, since ETags can recur.
    async fn sync(&self, shelf: &mut Shelf, since: String) -> Result<()> {
        let (mut token, mut reported, mut names_deletions) = (since.clone(), BTreeSet::new(), false);
        loop {
            let mut members = self.members(report::sync(self.calendar, &token)).await?;
            let is_truncated = members.is_truncated;
            token = members.token.take().filter(|next| !is_truncated || *next != token).ok_or(DavError::Incomplete)?;
            reported.extend(members.present.iter().filter(|_| !since.is_empty()).map(|member| member.name.clone()));
            names_deletions |= !members.gone.is_empty();
            self.absorb(shelf, members).await?;
            if !is_truncated {
                break;
            }
        }
        if !since.is_empty() && token != since && !names_deletions {
            // A new token with no rows may be the answer to a forgotten one, so nothing can be trusted.
            if reported.is_empty() {
                return Err(DavError::Incomplete);
            }
            self.drop_unreported_deletions(shelf, &reported).await?;
        }
        shelf.baseline = Baseline::Token(token);
        Ok(())
    }

    /// DAViCal answers a token that it no longer knows with a full list, which names no deletions and looks
    /// like a list of changes. One unreported entry that is still there unchanged proves that it was the latter.
    async fn drop_unreported_deletions(&self, shelf: &mut Shelf, reported: &BTreeSet<Name>) -> Result<()> {
        let Some(witness) = shelf.entries.near(None).find(|held| !reported.contains(&held.name)) else { return Ok(()) };
        if let Some(place) = Place::new(self.calendar, witness.name.clone())
            && let Some(etag) = self.fetcher.etag_property(&place).await?
            && witness.etag.as_deref() == Some(etag.as_str())
        {
            return Ok(());
        }
        let (etags, _) = self.etags().await?;
        shelf.entries.keep_only(&etags);
        Ok(())
    }

    async fn extend(&self, shelf: &mut Shelf, kind: Kind, span: Option<Span>) -> Result<()> {
        if self.product.has_index {
            let mut filters = vec![span.clone().map_or(Filter::All(kind), Filter::EventsIn)];
            if span.is_some() && !shelf.coverage.series {
                filters.extend([Filter::EventsWith("RRULE"), Filter::EventsWith("RDATE")]);
                filters.extend(self.product.loses_lone_overrides.then_some(Filter::EventsWith("RECURRENCE-ID")));
            }
            let replies =
                join_all(filters.iter().map(|filter| self.all_members(report::query(self.calendar, filter)))).await;
            if let Some(replies) = unless_refused(replies.into_iter().collect::<Result<Vec<_>>>())? {
                for members in replies {
                    self.absorb(shelf, members).await?;
                }
                match span {
                    Some(span) => shelf.coverage.add(span),
                    None => _ = shelf.coverage.kinds.insert(kind),
                }
                return Ok(());
            }
        }
        let names: Vec<_> = match &shelf.baseline {
            Baseline::Etags(etags) => etags.keys().cloned().collect(),
            Baseline::Token(_) | Baseline::None => self.etags().await?.0.into_keys().collect(),
        };
        let missing = names.into_iter().filter(|name| shelf.entries.get(name).is_none()).collect();
        shelf.coverage = Coverage::everything();
        self.fetch(shelf, missing).await
    }

    async fn absorb(&self, shelf: &mut Shelf, members: Members) -> Result<()> {
        let without_data = self.store(shelf, members);
        self.fetch(shelf, without_data).await
    }

    /// Returns the names that came without data.
    fn store(&self, shelf: &mut Shelf, members: Members) -> Vec<Name> {
        shelf.strays += members.strays;
        let mut without_data = Vec::new();
        // A name that is both gone and present was deleted and made again, in an order that only the server knows.
        let gone: BTreeSet<_> = members.gone.into_iter().collect();
        gone.iter().for_each(|name| shelf.entries.remove(name));
        for Member { name, etag, data } in members.present {
            match data.filter(|_| !gone.contains(&name)) {
                Some(data) => {
                    shelf.entries.put(Stored::new(name, etag, data.into_bytes(), &self.fetcher.shared.viewer))
                }
                None => without_data.push(name),
            }
        }
        without_data
    }

    /// By multiget, and by GET whatever that leaves out. sabre/dav fails a whole multiget for one missing entry.
    async fn fetch(&self, shelf: &mut Shelf, names: Vec<Name>) -> Result<()> {
        let mut missing: BTreeSet<_> = names.iter().cloned().collect();
        let batches =
            names.chunks(NAMES_IN_A_MULTIGET).map(|batch| self.members(report::multiget(self.calendar, batch)));
        for reply in join_all(batches).await {
            if let Some(members) = unless_refused(reply)? {
                let answered = members.present.iter().filter(|member| member.data.is_some()).map(|member| &member.name);
                answered.for_each(|name| _ = missing.remove(name));
                self.store(shelf, members);
            }
        }
        let mut not_found = Vec::new();
        for batch in missing.into_iter().collect::<Vec<_>>().chunks(GETS_AT_ONCE) {
            for (name, outcome) in batch.iter().zip(join_all(batch.iter().map(|name| self.get(name))).await) {
                match outcome? {
                    Some(stored) => shelf.entries.put(stored),
                    None => not_found.push(name.clone()),
                }
            }
        }
        // It was deleted just now, unless it is still listed: DAViCal lists some names in a spelling that it does not serve.
        let listed = if not_found.is_empty() { BTreeMap::new() } else { self.etags().await?.0 };
        for name in not_found {
            shelf.entries.remove(&name);
            if listed.contains_key(&name) {
                shelf.entries.put(Stored::withheld(name));
            }
        }
        Ok(())
    }

    async fn get(&self, name: &Name) -> Result<Option<Stored>> {
        let Some(place) = Place::new(self.calendar, name.clone()) else {
            return Ok(Some(Stored::withheld(name.clone())));
        };
        Ok(match unless_refused(self.fetcher.get(&place).await)? {
            Some(found) => found.map(|response| {
                let etag = response.header("etag").map(str::to_owned);
                let mut stored = Stored::new(name.clone(), etag, response.body, &self.fetcher.shared.viewer);
                // HTTP does not always reveal a body that was cut short. Without its ETag it is asked for again.
                stored
                    .etag
                    .take_if(|_| matches!(stored.schedule, Err(Unreadable::Unbalanced | Unreadable::NotOneCalendar)));
                stored
            }),
            None => Some(Stored::withheld(name.clone())),
        })
    }
}
