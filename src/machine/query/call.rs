//! All that a tool can do: read. It holds the connection privately, so a tool cannot write.

use super::draft::Draft;
use crate::calendar::busy::{self, BusyKind, Span};
use crate::calendar::clock::Instant;
use crate::calendar::fingerprint::same_content;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Flaw, Kind, edit};
use crate::config::Config;
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::object::{self, Etag};
use crate::dav::registry::{Calendar, Place, Registry};
use crate::dav::report::{self, Members};
use crate::dav::trash::Trashed;
use crate::machine::account::{
    self, Account, Accounts, Channel, Discovery, Fetcher, Gap, Ownership, SharedDiscovery,
};
use crate::machine::cache::{Cache, Refresh, Snapshot, Start};
use crate::machine::error::{Result, ToolError};
use crate::machine::history::{History, UndoStack};
use crate::machine::present::SeriesTexts;
use crate::machine::runtime::{Lock, LockKey, join_all};
use crate::machine::write::{Assumption, Current, Handover, Plan, Planned, require_writable};
use crate::mcp::{Object, ResultLimit};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What a call is lent: by the engine, by the account, and by its client's session.
#[derive(Clone)]
pub struct Resources {
    pub config: Rc<Config>,
    pub viewer: Zone,
    pub cache: Rc<RefCell<Cache>>,
    pub series_texts: Rc<RefCell<SeriesTexts>>,
    pub accounts: Rc<[Rc<Account>]>,
    pub history: Option<Rc<History>>,
    pub undo_stack: Rc<UndoStack>,
    pub room: Option<ResultLimit>,
}

#[derive(Clone)]
pub struct Call {
    /// One frozen time for the whole call.
    pub now: Instant,
    pub(super) resources: Resources,
    pub(super) fetcher: Fetcher,
    /// When it came, or the first page of its listing did.
    began: Rc<Cell<Start>>,
    notes: Rc<RefCell<Vec<String>>>,
    lock: Rc<RefCell<Option<Lock>>>,
    /// The names that were listed to look up refs, by calendar.
    listed: Rc<RefCell<BTreeMap<String, Vec<Name>>>>,
    /// What was found in the trash bin, by calendar.
    pub(super) trash: Rc<RefCell<BTreeMap<String, Rc<[Trashed]>>>>,
    draft: Option<Rc<Draft>>,
    /// Set by [`Call::require_accounts`].
    pub(super) needs_all_accounts: Rc<Cell<bool>>,
    /// What [`Call::in_all_accounts`] has found.
    all_accounts: Rc<OnceCell<Accounts>>,
}

impl Call {
    /// If an account that `may_matter` has not been asked, this fails, and the call starts again with all accounts.
    pub fn require_accounts(&self, may_matter: impl Fn(&Account) -> bool) -> Result<()> {
        if self
            .resources
            .accounts
            .iter()
            .any(|account| !self.accounts().has_asked(account) && may_matter(account))
        {
            self.needs_all_accounts.set(true);
            return Err(ToolError::bug());
        }
        Ok(())
    }

    /// The same call, for a look-up in all accounts. It waits at most `millis` for one that is silent.
    pub async fn in_all_accounts(&self, millis: i64) -> Result<Self> {
        let port = self.fetcher.port.clone();
        let accounts = match self.all_accounts.get() {
            Some(accounts) => accounts,
            None => {
                let finder = SharedDiscovery {
                    port: &port,
                    began: self.began.get().tick,
                    afresh: false,
                };
                let accounts = self
                    .accounts()
                    .widened(&self.resources.accounts, finder, millis)
                    .await?;
                self.all_accounts.get_or_init(|| accounts)
            }
        };
        Ok(Self {
            fetcher: Fetcher {
                accounts: accounts.clone(),
                port,
            },
            ..self.clone()
        })
    }

    pub(super) fn new(resources: Resources, fetcher: Fetcher, now: Instant, began: Start) -> Self {
        Self {
            now,
            resources,
            fetcher,
            began: Rc::new(Cell::new(began)),
            notes: Rc::default(),
            lock: Rc::default(),
            listed: Rc::default(),
            trash: Rc::default(),
            draft: None,
            needs_all_accounts: Rc::default(),
            all_accounts: Rc::default(),
        }
    }

    /// Wraps a check so that it runs just before the plan is carried out, on a call that reads everything anew.
    pub fn assumption(&self, check: impl AsyncFnOnce(Self) -> Result<()> + 'static) -> Assumption {
        let (resources, now) = (self.resources.clone(), self.now);
        Box::new(move |fetcher| {
            let began = Start {
                tick: fetcher.port.runtime.tick.get(),
                time: fetcher.port.now(),
            };
            Box::pin(async move { check(Self::new(resources, fetcher, now, began)).await })
        })
    }

    pub fn end(self, tool: &'static str, plan: Plan<Result<Object>>) -> Planned {
        Planned {
            tool,
            plan,
            notes: self.notes.take(),
            accounts: self.fetcher.accounts,
            lock: self.lock.take(),
        }
    }

    /// The same call, for a look-up that must not hold up the rest. Those of one draft share their time.
    #[must_use]
    pub fn for_at_most(&self, millis: i64) -> Self {
        let spent = self
            .draft
            .as_ref()
            .map_or(0, |draft| self.fetcher.port.now().0 - draft.began.0);
        Self {
            fetcher: self
                .fetcher
                .on(self.fetcher.port.for_at_most(millis - spent)),
            ..self.clone()
        }
    }

    /// The same call, for a plan of several writes. It reads without locks, which the commit takes all at once.
    #[must_use]
    pub fn drafting(&self) -> Self {
        let new = || Rc::new(Draft::new(self.fetcher.port.now()));
        Self {
            draft: Some(self.draft.clone().unwrap_or_else(new)),
            ..self.clone()
        }
    }

    /// The same call, seeing what is stored and not what the plan's earlier changes will make of it.
    #[must_use]
    pub fn without_draft(&self) -> Self {
        Self {
            draft: None,
            ..self.clone()
        }
    }

    pub fn draft(&self) -> Option<&Draft> {
        self.draft.as_deref()
    }

    /// `None` unless the draft has it.
    fn drafted(&self, place: &Place) -> Option<Result<(Entry, Current)>> {
        self.draft()?.entry(place, self.viewer())
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.notes.take()
    }

    /// The same call, with notes of its own.
    #[must_use]
    pub fn quiet(self) -> Self {
        Self {
            notes: Rc::default(),
            ..self
        }
    }

    pub fn accounts(&self) -> &Accounts {
        &self.fetcher.accounts
    }

    pub fn registry(&self) -> &Registry {
        self.accounts().registry()
    }

    pub fn gaps(&self) -> &[Gap] {
        self.accounts().gaps()
    }

    /// Of the calendar's account.
    pub fn discovery(&self, calendar: &Calendar) -> &Rc<Discovery> {
        self.accounts().of(calendar).1
    }

    /// The same call, for a part of the result that comes beside that JSON.
    #[must_use]
    pub fn leaving_room_for(&self, json: &str) -> Self {
        let room = self.resources.room.map(|room| room.less(json));
        Self {
            resources: Resources {
                room,
                ..self.resources.clone()
            },
            ..self.clone()
        }
    }

    pub fn viewer(&self) -> &Zone {
        &self.resources.viewer
    }

    pub fn config(&self) -> &Config {
        &self.resources.config
    }

    /// What a result may take beside the notes so far and some more, if there is a limit.
    pub fn room_left(&self) -> Option<(ResultLimit, usize)> {
        const FOR_LATER_NOTES: usize = 450;
        let room = self.resources.room?;
        let notes: usize = self
            .notes
            .borrow()
            .iter()
            .map(|note| room.cost(note) + 8)
            .sum();
        Some((
            room,
            room.size()
                .saturating_sub(notes.min(room.size() / 3) + room.cost(" ") * FOR_LATER_NOTES),
        ))
    }

    pub fn series_texts(&self) -> &RefCell<SeriesTexts> {
        &self.resources.series_texts
    }

    pub fn uuid(&self) -> uuid::Uuid {
        uuid::Builder::from_random_bytes(self.fetcher.port.runtime.random()).into_uuid()
    }

    pub fn editing(&self, calendar: &Calendar) -> edit::Context<'_> {
        edit::Context {
            viewer: self.viewer(),
            now: self.now,
            own: &self.discovery(calendar).own,
            storage: edit::Storage::default(),
        }
    }

    pub fn note(&self, text: impl Into<String>) {
        let (mut notes, text) = (
            self.notes.borrow_mut(),
            self.config().in_its_own_terms(text.into()),
        );
        if !notes.contains(&text) {
            notes.push(text);
        }
    }

    /// Says so if the entry's times were read in a zone that is a guess.
    pub fn note_guessed_zone(&self, entry: &Entry) {
        if entry.schedule.has_guessed_zone() {
            self.note(format!(
                "About this {}: {}.",
                entry.schedule.kind.noun(),
                Flaw::UnknownZone
            ));
        }
    }

    pub async fn ownership(&self, calendar: &Calendar) -> Result<Rc<Ownership>, DavError> {
        account::ownership(
            self.fetcher.to(calendar),
            self.discovery(calendar),
            calendar,
        )
        .await
    }

    pub async fn hides_alarms(&self, calendar: &Calendar) -> Result<bool, DavError> {
        account::hides_alarms(
            self.fetcher.to(calendar),
            self.discovery(calendar),
            calendar,
        )
        .await
    }

    /// Whether the server stores no more bytes of the entry than it has served.
    pub async fn was_served_whole(&self, current: &Current) -> Result<bool, DavError> {
        let place = current.place();
        let (_, reply) = self
            .fetcher
            .to(&place.calendar)
            .read(object::ask_size(place), |_| false)
            .await?;
        Ok(object::read_size(&reply).ok().flatten() == Some(current.stored_bytes().len()))
    }

    /// The paths of other people's calendars that the allow-list could name, for whoever may know of them.
    pub async fn delegated(
        &self,
        account: &Account,
        discovery: &Discovery,
    ) -> Result<Vec<String>, DavError> {
        if !account.config.calendars.is_empty() && !self.config().reveals_unlisted_calendars {
            return Ok(Vec::new());
        }
        let found = account::delegated(
            Channel {
                account,
                port: &self.fetcher.port,
            },
            discovery,
        )
        .await?;
        let paths = found.into_iter().map(|(url, _)| url.path().to_owned());
        Ok(paths
            .filter(|path| discovery.allowed.at_path(path).is_none())
            .collect())
    }

    /// Runs `work` for each calendar, side by side. A silent account does not hold up the others for long.
    pub async fn for_each<T>(
        &self,
        calendars: &[Rc<Calendar>],
        work: impl AsyncFn(&Rc<Calendar>) -> Result<T, DavError>,
    ) -> Vec<Result<T, DavError>> {
        let groups = calendars.chunk_by(|one, other| one.account() == other.account());
        let branches = groups.clone().map(|group| {
            (
                self.accounts().of(&group[0]).0,
                join_all(group.iter().map(|one| work(one))),
            )
        });
        let outcomes =
            account::side_by_side(self.accounts(), &self.fetcher.port, branches, |all| {
                all.iter().any(Result::is_ok)
            })
            .await;
        let silent = |group: &[_]| group.iter().map(|_| Err(DavError::Silent)).collect();
        groups
            .zip(outcomes)
            .flat_map(|(group, outcome)| outcome.unwrap_or_else(|| silent(group)))
            .collect()
    }

    /// As [`Call::for_each`], for each account that was reached.
    pub async fn for_each_account<T>(
        &self,
        work: impl AsyncFn(&Account, &Discovery) -> Result<T>,
    ) -> Vec<Result<T>> {
        let branches = self
            .accounts()
            .each()
            .map(|(account, discovery)| (account, work(account, discovery)));
        let outcomes =
            account::side_by_side(self.accounts(), &self.fetcher.port, branches, Result::is_ok)
                .await;
        outcomes
            .into_iter()
            .map(|outcome| outcome.unwrap_or_else(|| Err(DavError::Silent.into())))
            .collect()
    }

    pub async fn snapshot(
        &self,
        calendar: &Rc<Calendar>,
        kind: Kind,
        span: Option<Span>,
    ) -> Result<Rc<Snapshot>, DavError> {
        Refresh {
            span,
            ..self.refresh(calendar)
        }
        .snapshot(&self.resources.cache, kind, self.began.get().tick)
        .await
    }

    /// Lets the page at that cursor share what the server said for this one.
    pub(super) fn give_cursor(&self, cursor: &str) {
        self.resources
            .cache
            .borrow_mut()
            .add_cursor(cursor, self.began.get());
    }

    pub(super) fn take_cursor(&self, cursor: &str) {
        self.began.update(|own| {
            self.resources
                .cache
                .borrow()
                .shared_start(cursor, &self.fetcher.port)
                .unwrap_or(own)
        });
    }

    fn refresh<'a>(&'a self, calendar: &'a Rc<Calendar>) -> Refresh<'a> {
        let quirks = self.discovery(calendar).quirks;
        Refresh {
            fetcher: &self.fetcher,
            viewer: self.viewer(),
            calendar,
            quirks,
            span: None,
        }
    }

    /// Of the entries in the cache, which may be few and out of date.
    pub(super) fn known_names(&self, calendar: &Calendar) -> Vec<Name> {
        let snapshot = self.resources.cache.borrow().get(calendar.id());
        snapshot
            .iter()
            .flat_map(|snapshot| snapshot.entries.near(None))
            .map(|cached| cached.name.clone())
            .collect()
    }

    pub(super) async fn names(&self, calendar: &Rc<Calendar>) -> Result<Vec<Name>, DavError> {
        if let Some(names) = self.listed.borrow().get(calendar.id()) {
            return Ok(names.clone());
        }
        let names: Vec<_> = self
            .refresh(calendar)
            .etags()
            .await?
            .0
            .into_keys()
            .collect();
        self.listed
            .borrow_mut()
            .insert(calendar.id().to_owned(), names.clone());
        Ok(names)
    }

    /// The one that the server delivers invitations to, if it says and there is no other account.
    pub async fn default_calendar(&self) -> Result<Option<Rc<Calendar>>, DavError> {
        match self
            .accounts()
            .each()
            .next()
            .filter(|_| self.resources.accounts.len() == 1)
        {
            Some((account, discovery)) => {
                account::default_calendar(
                    Channel {
                        account,
                        port: &self.fetcher.port,
                    },
                    discovery,
                )
                .await
            }
            None => Ok(None),
        }
    }

    pub async fn exists(&self, place: &Place) -> Result<bool> {
        Ok(self.fetcher.get(place).await?.is_some())
    }

    pub async fn holds(&self, place: &Place, bytes: &[u8]) -> Result<bool> {
        Ok(self
            .fetcher
            .get(place)
            .await?
            .is_some_and(|found| same_content(&found.body, bytes)))
    }

    /// Whether the other entry of a handover is there, with the occurrences that it should have.
    pub async fn stands(&self, handover: &Handover) -> Result<bool> {
        Ok(handover.stands(&self.fetcher).await?)
    }

    pub async fn read(&self, place: &Place, kind: Kind) -> Result<(Entry, Option<Etag>)> {
        if let Some((entry, current)) = self
            .drafted(place)
            .transpose()?
            .filter(|(entry, _)| entry.schedule.kind == kind)
        {
            return Ok((entry, Some(current.etag().clone())));
        }
        let (entry, response) = self.fetcher.entry(place, kind, self.viewer()).await?;
        Ok((entry, self.fetcher.strong_etag(place, &response).await?))
    }

    /// Waits for this process's earlier writes to the entry, so that parallel calls all land.
    /// Outside a draft a call does this once: holding one lock while waiting for another could deadlock.
    pub async fn read_for_write(&self, place: &Place, kind: Kind) -> Result<(Entry, Current)> {
        require_writable(&place.calendar)?;
        if let Some(drafted) = self
            .drafted(place)
            .transpose()?
            .filter(|(entry, _)| entry.schedule.kind == kind)
        {
            return Ok(drafted);
        } else if self.draft.is_none() {
            if self.lock.borrow().is_some() {
                return Err(ToolError::bug());
            }
            self.lock
                .replace(Some(self.fetcher.port.lock(&[LockKey::of(place)]).await?));
        }
        let (entry, current) = Current::read(&self.fetcher, place, kind, self.viewer()).await?;
        if let Some(draft) = &self.draft {
            draft.remember(&current);
        }
        Ok((entry, current))
    }

    pub async fn ask_free_busy(
        &self,
        calendar: &Calendar,
        span: &Span,
    ) -> Result<Vec<(Span, BusyKind)>, DavError> {
        let response = self
            .fetcher
            .read_in(calendar, report::free_busy(calendar, span))
            .await?;
        if !response.is_success() {
            return Err(DavError::Status(response.status));
        }
        busy::read_free_busy(&response.body).map_err(|_| DavError::Incomplete)
    }

    /// Whether a search for nonsense finds nothing. SOGo ignores the filter and returns everything.
    pub async fn probe_text_match(&self, calendar: &Calendar) -> Result<bool, DavError> {
        let response = self
            .fetcher
            .read_in(calendar, report::probe_text_match(calendar, self.uuid()))
            .await?;
        Ok(Members::read(calendar, &response)?.present.is_empty())
    }
}
