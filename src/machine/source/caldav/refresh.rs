//! Bringing one calendar's snapshot up to date, asking the server only what changed.
//!
//! A server's filters are hints: several lose moved occurrences, RDATEs, tasks and journals. So a calendar is
//! fetched whole, unless its server has an index whose gaps are known and can be filled by asking for every series.

use super::fetching::{Fetched, Refresh, unless_refused};
use crate::calendar::Kind;
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Instant};
use crate::dav::href::Name;
use crate::dav::object::{self, Etag};
use crate::dav::registry::Place;
use crate::dav::report::{self, Criterion};
use crate::dav::{DavError, Failure};
use crate::machine::cache::{Baseline, CachedEntry, Coverage, Etags, Snapshot};
use crate::machine::runtime::join_all;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

/// Servers read floating, all-day and unknown-zone times as UTC, and some give an all-day event no length.
const NEEDED_MARGIN: i64 = 3 * DAY;
/// More than is needed, so that a window that moves with the clock stays covered.
const FETCHED_MARGIN: i64 = 5 * DAY;
/// The index of Cyrus holds 32-bit times.
const INDEXED: Span = Instant(0)..Instant(2_114_380_800);
/// A range that the server cuts short is halved so often.
const MAX_HALVINGS: usize = 5;
/// For so long the cheapest sign of no change is believed alone. A file that is copied over keeps its old date, and a
/// calendar that is made anew can reach the same token.
const TRUST: Duration = Duration::from_mins(2);
const SIGN_OF_LIFE: Duration = Duration::from_secs(2);

impl Refresh<'_> {
    /// Fetches what it lacks of that kind or, for events, of that span.
    pub(super) async fn cover(&self, snapshot: &mut Snapshot, kind: Kind) -> Fetched<()> {
        let span = self.span.as_ref().filter(|span| {
            kind == Kind::Event && INDEXED.start < span.start && span.end < INDEXED.end
        });
        let widened =
            |margin: i64| span.map(|span| span.start.plus(-margin)..span.end.plus(margin));
        if !snapshot
            .coverage
            .includes(kind, widened(NEEDED_MARGIN).as_ref())
        {
            self.extend(snapshot, kind, widened(FETCHED_MARGIN)).await?;
        }
        Ok(())
    }

    /// A subscription is read whole, since that shows whether the server holds a copy at all.
    fn has_index(&self) -> bool {
        self.quirks.has_index && !self.calendar.facts.is_subscribed
    }

    /// On Radicale the time of the last change costs a tenth of a list of ETags.
    pub(super) async fn update(&self, snapshot: &mut Snapshot, is_new: bool) -> Fetched<()> {
        let port = &self.fetcher.port;
        let (asked_at, now) = (port.tick(), port.wall_clock());
        let compared_at =
            Some(snapshot.compared_at).filter(|&then| (then..then + TRUST).contains(&now));
        // One that was read earlier stays good: any change since has given another.
        let mut last_change = snapshot.last_change;
        if self.quirks.dates_its_calendars && (compared_at.is_some() || last_change.is_none()) {
            let reply = self
                .fetcher
                .read_in(self.calendar, report::ask_last_change(self.calendar))
                .await;
            last_change =
                unless_refused(reply.and_then(|reply| report::read_last_change(&reply)))?.flatten();
        }
        if is_new {
            match self.start(snapshot).await {
                Err(DavError::Transport(Failure::Timeout))
                    if self.is_only_slow().await && self.resume(snapshot).await? => {}
                outcome => outcome?,
            }
        } else if last_change.is_some()
            && snapshot.last_change == last_change
            && compared_at.is_some()
        {
            self.refetch(snapshot).await?;
        } else {
            self.revalidate(snapshot, compared_at.is_none()).await?;
        }
        (snapshot.last_change, snapshot.asked_at, snapshot.has_gaps) =
            (last_change, asked_at, false);
        snapshot.compared_at = compared_at.unwrap_or(now);
        Ok(())
    }

    /// After a timeout: whether the calendar does answer a small request.
    async fn is_only_slow(&self) -> bool {
        let fetcher = self.fetcher.on(self.fetcher.port.for_at_most(SIGN_OF_LIFE));
        !self.quirks.hides_changes
            && fetcher
                .read_in(self.calendar, report::ask_type(self.calendar))
                .await
                .is_ok()
    }

    async fn sync_token(&self) -> Fetched<Option<String>> {
        let reply = self
            .fetcher
            .read_in(self.calendar, report::ask_sync_token(self.calendar))
            .await;
        Ok(unless_refused(reply.and_then(|reply| report::read_sync_token(&reply)))?.flatten())
    }

    /// Reads the whole calendar in small requests, less what is held under the ETag that is listed. False if there is no list.
    async fn resume(&self, snapshot: &mut Snapshot) -> Fetched<bool> {
        // For the first token of an imported calendar Radicale writes a file per entry, in ten times the time of a list.
        let token = if self.quirks.dates_its_calendars {
            None
        } else {
            self.sync_token().await?
        };
        let Some((etags, strays)) = unless_refused(self.etags().await)? else {
            return Ok(false);
        };
        (snapshot.strays, snapshot.coverage) = (strays, Coverage::everything());
        self.match_listing(snapshot, &etags, &Etags::new()).await?;
        snapshot.baseline = token.map_or(Baseline::None, Baseline::Token);
        Ok(true)
    }

    async fn start_over(&self, snapshot: &mut Snapshot) -> Fetched<()> {
        let is_worth_resuming = snapshot.coverage.is_everything()
            || matches!(snapshot.baseline, Baseline::Unfinished { .. });
        if is_worth_resuming && !self.quirks.hides_changes && self.resume(snapshot).await? {
            return Ok(());
        }
        self.start(snapshot).await
    }

    /// The baseline is taken before any entry, so that no change can fall between the two.
    async fn start(&self, snapshot: &mut Snapshot) -> Fetched<()> {
        *snapshot = Snapshot::empty(Baseline::None, Coverage::default());
        if self.quirks.hides_changes {
            return Ok(());
        } else if self.quirks.dates_its_calendars {
            // Radicale refuses a report with the data of more than 10,000 events.
            if let Some(members) = unless_refused(
                self.all_members(report::query(self.calendar, &Criterion::Everything))
                    .await,
            )? {
                snapshot.coverage = Coverage::everything();
                return self.absorb(snapshot, members).await;
            }
        } else if self.has_index() {
            if let Some(token) = self.sync_token().await? {
                snapshot.baseline = Baseline::Token(token);
                return Ok(());
            }
        } else if let Some(is_whole) = unless_refused(self.sync(snapshot, String::new()).await)? {
            snapshot.coverage = Coverage::everything();
            if !is_whole && !self.compare_etags(snapshot).await? {
                (snapshot.is_read_in_pieces, snapshot.coverage) = (true, Coverage::default());
            }
            return Ok(());
        }
        let (etags, strays) = self.etags().await?;
        *snapshot = Snapshot {
            strays,
            ..Snapshot::empty(Baseline::Etags(Rc::new(etags)), Coverage::default())
        };
        Ok(())
    }

    async fn revalidate(&self, snapshot: &mut Snapshot, is_thorough: bool) -> Fetched<()> {
        match snapshot.baseline.clone() {
            Baseline::None | Baseline::Unfinished { .. } => return self.start_over(snapshot).await,
            Baseline::Token(token)
                if self.quirks.reuses_tokens
                    && self.is_still_at(snapshot, &token, is_thorough).await? => {}
            Baseline::Token(token) => match unless_refused(self.sync(snapshot, token).await)? {
                Some(true) => {}
                Some(false) if self.compare_etags(snapshot).await? => {}
                // What is held may be out of date, but the new token is good for reading it again.
                Some(false) if snapshot.is_read_in_pieces => {
                    (snapshot.entries, snapshot.coverage) = Default::default();
                }
                _ => return self.start_over(snapshot).await,
            },
            Baseline::Etags(before) => {
                let (etags, strays) = self.etags().await?;
                snapshot.strays = strays;
                self.match_listing(snapshot, &etags, &before).await?;
                snapshot.baseline = Baseline::Etags(Rc::new(etags));
                return Ok(());
            }
        }
        self.refetch(snapshot).await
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
            let (is_truncated, is_empty) = (
                members.is_truncated,
                members.present.is_empty() && members.gone.is_empty(),
            );
            token = members
                .token
                .take()
                .filter(|next| !is_truncated || *next != token)
                .ok_or(DavError::Incomplete)?;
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
        if !self.quirks.reports_true_deletions {
            self.confirm_gone(snapshot, &gone).await?;
        }
        let has_moved_on = token != since;
        snapshot.baseline = Baseline::Token(token);
        Ok(match () {
            // Stalwart gives the last token with a list that it has cut short.
            () if is_later_page && ends_with_nothing => false,
            () if since.is_empty() => true,
            // A new token with no rows may be the answer to a forgotten one. Where tokens are reused, a change was expected.
            () if ends_with_nothing => !has_moved_on && !self.quirks.reuses_tokens,
            () if !gone.is_empty() && !self.quirks.reuses_tokens => true,
            // DAViCal answers a token that it no longer knows with a full list, which looks like a list of changes.
            () => match self.witness(snapshot, &reported) {
                Some((place, held)) => {
                    is_unchanged(held, self.fetcher.etag_property(&place).await?)
                }
                None => true,
            },
        })
    }

    /// An entry that was not reported. While it is there unchanged, this is the calendar that the token was for.
    fn witness<'s>(
        &self,
        snapshot: &'s Snapshot,
        reported: &BTreeSet<Name>,
    ) -> Option<(Place, &'s CachedEntry)> {
        let mut unreported = snapshot
            .entries
            .near(None)
            .filter(|held| !reported.contains(&held.name));
        unreported.find_map(|held| Some((Place::new(self.calendar, held.name.clone())?, &**held)))
    }

    /// Where tokens are reused, a sync echoes one that the calendar has not reached, so the calendar is asked for its own.
    async fn is_still_at(&self, known: &Snapshot, token: &str, is_thorough: bool) -> Fetched<bool> {
        let witness = self
            .witness(known, &BTreeSet::new())
            .filter(|_| is_thorough);
        let requests = [report::ask_sync_token(self.calendar)]
            .into_iter()
            .chain(witness.iter().map(|(place, _)| object::ask_etag(place)));
        let replies =
            join_all(requests.map(|request| self.fetcher.read_in(self.calendar, request))).await;
        let Some(replies) = unless_refused(replies.into_iter().collect::<Fetched<Vec<_>>>())?
        else {
            return Ok(false);
        };
        Ok(report::read_sync_token(&replies[0])
            .is_ok_and(|current| current.as_deref() == Some(token))
            && witness.is_none_or(|(place, held)| {
                object::read_etag(&place, &replies[1]).is_ok_and(|etag| is_unchanged(held, etag))
            }))
    }

    async fn extend(&self, snapshot: &mut Snapshot, kind: Kind, span: Option<Span>) -> Fetched<()> {
        if self.has_index() || snapshot.is_read_in_pieces {
            let mut filters = vec![
                span.clone()
                    .map_or(Criterion::All(kind), Criterion::EventsIn),
            ];
            if span.is_some() && !snapshot.coverage.series {
                filters.extend([
                    Criterion::EventsWith("RRULE"),
                    Criterion::EventsWith("RDATE"),
                ]);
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
            _ => self.etags().await?.0.into_keys().collect(),
        };
        snapshot.listed = Some(names.len());
        let missing = names
            .into_iter()
            .filter(|name| snapshot.entries.get(name).is_none())
            .collect();
        snapshot.coverage = Coverage::everything();
        self.fetch(snapshot, missing).await
    }

    /// Returns whether every reply was whole in the end.
    async fn query(&self, snapshot: &mut Snapshot, mut filters: Vec<Criterion>) -> Fetched<bool> {
        let mut is_whole = true;
        for _ in 0..=MAX_HALVINGS {
            let replies = join_all(
                filters
                    .iter()
                    .map(|filter| self.members(report::query(self.calendar, filter))),
            )
            .await;
            let replies = replies.into_iter().collect::<Fetched<Vec<_>>>()?;
            for (filter, members) in std::mem::take(&mut filters).into_iter().zip(replies) {
                match filter {
                    _ if !members.is_truncated => {}
                    Criterion::EventsIn(Span { start, end }) => {
                        let middle = Instant(start.0.midpoint(end.0));
                        filters.extend(
                            [start..middle.plus(DAY), middle.plus(-DAY)..end]
                                .map(Criterion::EventsIn),
                        );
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
