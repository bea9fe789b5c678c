//! Reading the calendars of one call.

use super::caldav::{CalDav, TrashBins};
use super::feed::Staleness;
use super::kinds::Source;
use crate::calendar::busy::Span;
use crate::calendar::fingerprint::same_content;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::object::Etag;
use crate::dav::registry::{Calendar, Place};
use crate::machine::account::{Account, Accounts, Discovery, Fetcher};
use crate::machine::cache::{Cache, Snapshot, SnapshotRequest, Start};
use crate::machine::error::Result;
use crate::machine::runtime::{Port, join_all};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// All that a call can ask of its calendars. It has no method that writes.
///
/// Its clones share what the call has read so far.
#[derive(Clone)]
pub struct CalendarReader {
    pub(super) fetcher: Fetcher,
    cache: Rc<Cache>,
    viewer: Zone,
    /// When the call came or, on a later page of a listing, when the first page did.
    began: Rc<Cell<Start>>,
    /// The names of each calendar's entries by the calendar's id, once the server has listed them.
    listed: Rc<RefCell<BTreeMap<String, Rc<[Name]>>>>,
    trash_bins: Rc<TrashBins>,
}

impl CalendarReader {
    /// A reader whose answers are no older than `began`. It reads floating times in `viewer`.
    pub fn new(fetcher: Fetcher, cache: Rc<Cache>, viewer: Zone, began: Start) -> Self {
        Self {
            fetcher,
            cache,
            viewer,
            began: Rc::new(Cell::new(began)),
            listed: Rc::default(),
            trash_bins: Rc::default(),
        }
    }

    /// The same reader with other accounts, or another deadline.
    #[must_use]
    pub fn through(&self, fetcher: Fetcher) -> Self {
        Self {
            fetcher,
            ..self.clone()
        }
    }

    /// The accounts whose calendars it reads.
    pub fn accounts(&self) -> &Accounts {
        &self.fetcher.accounts
    }

    /// The zone in which floating times are read.
    pub fn viewer(&self) -> &Zone {
        &self.viewer
    }

    /// The moment that no answer of this reader is older than.
    pub fn began(&self) -> Start {
        self.began.get()
    }

    /// The questions that only a CalDAV server can answer.
    pub fn caldav(&self) -> CalDav<'_> {
        CalDav::new(&self.fetcher, &self.trash_bins)
    }

    /// Runs `work` for each calendar, side by side. A silent account does not hold up the others
    /// for long. The calendars of one account must be next to each other.
    pub async fn for_each<T>(
        &self,
        calendars: &[Rc<Calendar>],
        work: impl AsyncFn(&Rc<Calendar>) -> Result<T, DavError>,
    ) -> Vec<Result<T, DavError>> {
        let groups = calendars.chunk_by(|one, other| one.account() == other.account());
        let branches = groups.clone().map(|group| {
            let (account, _) = self.accounts().of(&group[0]);
            (
                account,
                join_all(group.iter().map(|calendar| work(calendar))),
            )
        });
        let any_is_ok = |outcomes: &Vec<Result<T, DavError>>| outcomes.iter().any(Result::is_ok);
        let patience = self.accounts().patience();
        let outcomes = patience.run(self.port(), branches, any_is_ok).await;
        let silent = |group: &[_]| group.iter().map(|_| Err(DavError::Silent)).collect();
        groups
            .zip(outcomes)
            .flat_map(|(group, outcome)| outcome.unwrap_or_else(|| silent(group)))
            .collect()
    }

    /// Runs `work` for each account that was reached, as [`Self::for_each`] does for calendars.
    pub async fn for_each_account<T>(
        &self,
        work: impl AsyncFn(&Account, &Discovery) -> Result<T>,
    ) -> Vec<Result<T>> {
        let in_account = async |account: &Account, discovery: &Discovery| {
            let outcome = work(account, discovery).await;
            outcome.map_err(|error| error.in_account(account.id()))
        };
        let branches = self
            .accounts()
            .each()
            .map(|(account, discovery)| (account, in_account(account, discovery)));
        let patience = self.accounts().patience();
        let outcomes = patience.run(self.port(), branches, Result::is_ok).await;
        outcomes
            .into_iter()
            .map(|outcome| outcome.unwrap_or_else(|| Err(DavError::Silent.into())))
            .collect()
    }

    /// Gives a fresh snapshot that holds at least the calendar's entries of that kind. For events,
    /// a `span` narrows that to those which may take place in it.
    pub async fn snapshot(
        &self,
        calendar: &Rc<Calendar>,
        kind: Kind,
        span: Option<Span>,
    ) -> Result<Rc<Snapshot>, DavError> {
        let request = SnapshotRequest {
            calendar,
            kind,
            span,
            viewer: &self.viewer,
            began: self.began(),
        };
        let source = self.source_of(calendar);
        source.snapshot(&self.fetcher, &self.cache, request).await
    }

    /// Lets the page at that cursor share what the servers have said for this call.
    pub fn share_with_next_page(&self, cursor: &str) {
        self.cache.add_cursor(cursor, self.began());
    }

    /// Lets this call use what the servers said for the first page of its listing, if that was a
    /// moment ago and this process has written nothing since.
    pub fn share_with_earlier_pages(&self, cursor: &str) {
        let Some(start) = self.cache.shared_start(cursor, self.port().now()) else {
            return;
        };
        let mut accounts = self.accounts().each();
        if !accounts.any(|(account, _)| account.was_written_since(start.tick)) {
            self.began.set(start);
        }
    }

    /// What the cache holds of a calendar. That may be little, and out of date.
    pub fn cached(&self, calendar: &Calendar) -> Option<Rc<Snapshot>> {
        self.cache.get(calendar.id())
    }

    /// The last copy of a calendar that is a feed, for a call that has given up waiting for it.
    pub fn last_copy(&self, calendar: &Calendar) -> Option<Rc<Snapshot>> {
        self.cached(calendar).filter(|_| calendar.facts.is_feed)
    }

    /// How old a snapshot is and why, if it is a copy of a feed that should have been renewed.
    pub fn staleness(&self, calendar: &Calendar, snapshot: &Snapshot) -> Option<Staleness> {
        Staleness::of(
            snapshot.feed.as_ref()?,
            self.fetcher.to(calendar),
            self.began(),
        )
    }

    /// The names of all of a calendar's entries. The server is asked once in a call.
    pub async fn names(&self, calendar: &Calendar) -> Result<Rc<[Name]>, DavError> {
        if let Some(names) = self.listed.borrow().get(calendar.id()) {
            return Ok(Rc::clone(names));
        }
        let source = self.source_of(calendar);
        let names: Rc<[Name]> = source
            .names(&self.fetcher, &self.cache, calendar, &self.viewer)
            .await?
            .into();
        let mut listed = self.listed.borrow_mut();
        listed.insert(calendar.id().to_owned(), Rc::clone(&names));
        Ok(names)
    }

    /// Reads one entry as it is now, with its ETag if it has a strong one.
    pub async fn entry(&self, place: &Place, kind: Kind) -> Result<(Entry, Option<Etag>)> {
        let source = self.source_of(&place.calendar);
        let outcome = source
            .entry(&self.fetcher, &self.cache, place, kind, &self.viewer)
            .await;
        outcome.map_err(|error| error.in_account(place.calendar.account()))
    }

    /// Whether there is an entry at that place.
    pub async fn exists(&self, place: &Place) -> Result<bool> {
        Ok(self.fetcher.get(place).await?.is_some())
    }

    /// Whether the entry at that place says what `bytes` say.
    pub async fn holds(&self, place: &Place, bytes: &[u8]) -> Result<bool> {
        let found = self.fetcher.get(place).await?;
        Ok(found.is_some_and(|found| same_content(&found.body, bytes)))
    }

    fn port(&self) -> &Port {
        &self.fetcher.port
    }

    fn source_of(&self, calendar: &Calendar) -> Source {
        Source::of(self.accounts().of(calendar).0)
    }
}
