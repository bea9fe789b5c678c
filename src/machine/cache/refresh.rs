//! Bringing one calendar's snapshot up to date, asking the server only what changed.
//!
//! A server's filters are hints: several lose moved occurrences, RDATEs, tasks and journals. So a calendar is
//! fetched whole, unless its server has an index whose gaps are known and can be filled by asking for every series.

use super::entries::{Fetched, Refresh, unless_refused};
use super::snapshot::{Baseline, Cache, CachedEntry, Coverage, Etags, Snapshot};
use crate::calendar::Kind;
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Instant};
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::object::{self, Etag};
use crate::dav::registry::Place;
use crate::dav::report::{self, Criterion, Members};
use crate::machine::runtime::{LockKey, join_all};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// Servers read floating, all-day and unknown-zone times as UTC, and some give an all-day event no length.
const NEEDED_MARGIN: i64 = 3 * DAY;
/// More than is needed, so that a window that moves with the clock stays covered.
const FETCHED_MARGIN: i64 = 5 * DAY;
/// The indexes of sabre/dav and Cyrus hold 32-bit times.
const INDEXED: Span = Instant(0)..Instant(2_114_380_800);
/// A range that the server cuts short is halved so often.
const MOST_HALVINGS: usize = 5;
/// For so long the cheapest sign of no change is believed alone. A file that is copied over keeps its old date, and a
/// calendar that is made anew can reach the same token.
const MILLIS_TO_TRUST_A_SIGN: i64 = 2 * 60_000;

impl Refresh<'_> {
    /// Holds at least the entries of that kind (for events, those in `span`), as they were at or after the tick `began`.
    pub async fn snapshot(
        &self,
        cache: &RefCell<Cache>,
        kind: Kind,
        span: Option<Span>,
        began: u64,
    ) -> Fetched<Rc<Snapshot>> {
        let _lock = self.fetcher.port.lock(&[LockKey::Snapshot(self.calendar.id().to_owned())]).await?;
        let known = cache.borrow().get(self.calendar.id());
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
        cache.borrow_mut().put(self.calendar.id(), &snapshot);
        Ok(snapshot)
    }

    /// A subscription is read whole, since that shows whether the server holds a copy at all.
    fn has_index(&self) -> bool {
        self.product.has_index && !self.calendar.facts.is_subscribed
    }

    /// On Radicale the time of the last change costs a tenth of a sync, and a plain query half of a first sync.
    async fn update(&self, known: Option<&Snapshot>) -> Fetched<Snapshot> {
        let asked_at = self.fetcher.port.runtime.tick.get();
        let mut last_change = None;
        if self.product.dates_its_calendars {
            let reply = self.fetcher.read_in(self.calendar, report::ask_last_change(self.calendar)).await;
            last_change = unless_refused(reply.and_then(|reply| report::read_last_change(&reply)))?.flatten();
        }
        let now = self.fetcher.port.now();
        let compared_at =
            known.map(|known| known.compared_at).filter(|then| now < then.plus_millis(MILLIS_TO_TRUST_A_SIGN));
        let snapshot = match (known, last_change) {
            (Some(known), Some(_)) if known.last_change == last_change && compared_at.is_some() => {
                self.refetch(known.clone()).await?
            }
            (Some(known), _) => self.revalidate(known, compared_at.is_none()).await?,
            (None, _) if self.product.dates_its_calendars => self.query_everything().await?,
            (None, _) => self.start().await?,
        };
        Ok(Snapshot { last_change, asked_at, compared_at: compared_at.unwrap_or(now), has_gaps: false, ..snapshot })
    }

    /// Radicale refuses a report with the data of more than 10,000 events.
    async fn query_everything(&self) -> Fetched<Snapshot> {
        let mut snapshot = Snapshot::empty(Baseline::None, Coverage::everything());
        match unless_refused(self.all_members(report::query(self.calendar, &Criterion::Everything)).await)? {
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
        } else if self.has_index() {
            let reply = self.fetcher.read_in(self.calendar, report::ask_sync_token(self.calendar)).await;
            if let Some(token) = unless_refused(reply.and_then(|reply| report::read_sync_token(&reply)))?.flatten() {
                return Ok(Snapshot::empty(Baseline::Token(token), Coverage::default()));
            }
        } else {
            let mut snapshot = Snapshot::empty(Baseline::Token(String::new()), Coverage::everything());
            if let Some(is_whole) = unless_refused(self.sync(&mut snapshot, String::new()).await)? {
                if !is_whole && !self.compare_etags(&mut snapshot).await? {
                    (snapshot.is_read_in_pieces, snapshot.coverage) = (true, Coverage::default());
                }
                return Ok(snapshot);
            }
        }
        let (etags, strays) = self.etags().await?;
        Ok(Snapshot { strays, ..Snapshot::empty(Baseline::Etags(Rc::new(etags)), Coverage::default()) })
    }

    async fn revalidate(&self, known: &Snapshot, is_thorough: bool) -> Fetched<Snapshot> {
        let mut snapshot = known.clone();
        match &known.baseline {
            Baseline::None => return self.start_over(known).await,
            Baseline::Token(token)
                if self.product.reuses_tokens && self.is_still_at(known, token, is_thorough).await? =>
            {
                snapshot = self.refetch(snapshot).await?;
            }
            Baseline::Token(token) => {
                match unless_refused(self.sync(&mut snapshot, token.clone()).await)? {
                    Some(true) => {}
                    Some(false) if self.compare_etags(&mut snapshot).await? => {}
                    // What is held may be out of date, but the new token is good for reading it again.
                    Some(false) if snapshot.is_read_in_pieces => {
                        return Ok(Snapshot {
                            is_read_in_pieces: true,
                            ..Snapshot::empty(snapshot.baseline, Coverage::default())
                        });
                    }
                    _ => return self.start_over(known).await,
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

    /// For a snapshot whose sync cannot be relied on. False if that cannot mend it.
    async fn compare_etags(&self, snapshot: &mut Snapshot) -> Fetched<bool> {
        if snapshot.coverage.is_everything()
            && let Some((etags, _)) = unless_refused(self.etags().await)?
        {
            self.match_listing(snapshot, &etags, &Etags::new()).await?;
            return Ok(true);
        }
        Ok(false)
    }

    /// Whatever is reported is taken again, even under a known ETag, since ETags can recur.
    /// Returns whether what was reported can be taken for all that has changed.
    async fn sync(&self, snapshot: &mut Snapshot, since: String) -> Fetched<bool> {
        let (mut token, mut reported, mut gone, mut is_later_page) =
            (since.clone(), BTreeSet::new(), Vec::new(), false);
        let ends_with_nothing = loop {
            let mut members = self.members(report::sync(self.calendar, &token)).await?;
            let (is_truncated, is_empty) =
                (members.is_truncated, members.present.is_empty() && members.gone.is_empty());
            token = members.token.take().filter(|next| !is_truncated || *next != token).ok_or(DavError::Incomplete)?;
            if !since.is_empty() {
                reported.extend(members.present.iter().map(|member| member.name.clone()));
                gone.extend(members.gone.iter().cloned());
            }
            self.absorb(snapshot, members).await?;
            if !is_truncated {
                break is_empty;
            }
            is_later_page = true;
        };
        if !self.product.reports_true_deletions {
            self.confirm_gone(snapshot, &gone).await?;
        }
        let has_moved_on = token != since;
        snapshot.baseline = Baseline::Token(token);
        Ok(match () {
            // Stalwart gives the last token with a list that it has cut short.
            () if is_later_page && ends_with_nothing => false,
            () if since.is_empty() => true,
            // A new token with no rows may be the answer to a forgotten one. Where tokens are reused, a change was expected.
            () if ends_with_nothing => !has_moved_on && !self.product.reuses_tokens,
            () if !gone.is_empty() && !self.product.reuses_tokens => true,
            // DAViCal answers a token that it no longer knows with a full list, which looks like a list of changes.
            () => match self.witness(snapshot, &reported) {
                Some((place, held)) => is_unchanged(held, self.fetcher.etag_property(&place).await?),
                None => true,
            },
        })
    }

    /// An entry that was not reported. While it is there unchanged, this is the calendar that the token was for.
    fn witness<'s>(&self, snapshot: &'s Snapshot, reported: &BTreeSet<Name>) -> Option<(Place, &'s CachedEntry)> {
        let mut unreported = snapshot.entries.near(None).filter(|held| !reported.contains(&held.name));
        unreported.find_map(|held| Some((Place::new(self.calendar, held.name.clone())?, &**held)))
    }

    /// Where tokens are reused, a sync echoes one that the calendar has not reached, so the calendar is asked for its own.
    async fn is_still_at(&self, known: &Snapshot, token: &str, is_thorough: bool) -> Fetched<bool> {
        let witness = self.witness(known, &BTreeSet::new()).filter(|_| is_thorough);
        let requests = [report::ask_sync_token(self.calendar)]
            .into_iter()
            .chain(witness.iter().map(|(place, _)| object::ask_etag(place)));
        let replies = join_all(requests.map(|request| self.fetcher.read_in(self.calendar, request))).await;
        let Some(replies) = unless_refused(replies.into_iter().collect::<Fetched<Vec<_>>>())? else { return Ok(false) };
        Ok(report::read_sync_token(&replies[0]).is_ok_and(|current| current.as_deref() == Some(token))
            && witness.is_none_or(|(place, held)| {
                object::read_etag(&place, &replies[1]).is_ok_and(|etag| is_unchanged(held, etag))
            }))
    }

    async fn extend(&self, snapshot: &mut Snapshot, kind: Kind, span: Option<Span>) -> Fetched<()> {
        if self.has_index() || snapshot.is_read_in_pieces {
            let mut filters = vec![span.clone().map_or(Criterion::All(kind), Criterion::EventsIn)];
            if span.is_some() && !snapshot.coverage.series {
                filters.extend([Criterion::EventsWith("RRULE"), Criterion::EventsWith("RDATE")]);
                filters.extend(self.product.loses_lone_overrides.then_some(Criterion::EventsWith("RECURRENCE-ID")));
            }
            let is_whole = unless_refused(self.query(snapshot, filters).await)?;
            match (is_whole, span) {
                (Some(true), Some(span)) => snapshot.coverage.add(span),
                (Some(true), None) => snapshot.coverage.kinds.extend([kind]),
                _ => snapshot.has_gaps = is_whole.is_some() && snapshot.is_read_in_pieces,
            }
            if is_whole == Some(true) || snapshot.has_gaps {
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

    /// Returns whether every reply was whole in the end.
    async fn query(&self, snapshot: &mut Snapshot, mut filters: Vec<Criterion>) -> Fetched<bool> {
        let mut is_whole = true;
        for _ in 0..=MOST_HALVINGS {
            let replies =
                join_all(filters.iter().map(|filter| self.members(report::query(self.calendar, filter)))).await;
            let replies = replies.into_iter().collect::<Fetched<Vec<_>>>()?;
            for (filter, members) in std::mem::take(&mut filters).into_iter().zip(replies) {
                match filter {
                    _ if !members.is_truncated => {}
                    Criterion::EventsIn(Span { start, end }) => {
                        let middle = Instant(start.0.midpoint(end.0));
                        filters.extend([start..middle.plus(DAY), middle.plus(-DAY)..end].map(Criterion::EventsIn));
                    }
                    _ => is_whole = false,
                }
                self.absorb(snapshot, members).await?;
            }
        }
        Ok(is_whole && filters.is_empty())
    }
}

fn is_unchanged(held: &CachedEntry, etag: Option<Etag>) -> bool {
    etag.is_some_and(|etag| held.etag.as_deref() == Some(etag.as_str()))
}
