//! What a tool is given to work with. It holds the connection privately, so a tool can only read.

use super::draft::Draft;
use super::ref_indexes::RefIndexes;
use crate::calendar::clock::Instant;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Flaw, Kind, edit};
use crate::config::Config;
use crate::dav::object::Etag;
use crate::dav::registry::{Calendar, Place, Registry};
use crate::machine::account::{Account, Accounts, Discovery, Fetcher, Gap};
use crate::machine::cache::{Cache, Start};
use crate::machine::error::{Result, ToolError};
use crate::machine::history::{History, UndoStack};
use crate::machine::present::{Note, NoteKind, Notes, SeriesTexts, largest_fitting};
use crate::machine::runtime::{Lock, LockKey};
use crate::machine::source::{CalDav, CalendarReader, Finder, Reuse};
use crate::machine::write::{Assumption, Current, Handover, require_writable};
use crate::mcp::ResultLimit;
use crate::message::Message;
use serde::Serialize;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

/// What a call is lent by the engine and by its client's session.
#[derive(Clone)]
pub struct Resources {
    pub config: Rc<Config>,
    /// The user's own time zone.
    pub viewer: Zone,
    pub cache: Rc<Cache>,
    pub series_texts: Rc<RefCell<SeriesTexts>>,
    /// All accounts, also those that the call does not concern.
    pub accounts: Rc<[Rc<Account>]>,
    pub history: Option<Rc<History>>,
    pub undo_stack: Rc<UndoStack>,
    /// The file that the command `import` has read.
    pub upload: Option<Rc<Vec<u8>>>,
    /// How long a result may be, if there is a limit.
    pub limit: Option<ResultLimit>,
    /// Whether the client's grant lets it only read.
    pub has_read_only_grant: bool,
}

/// One tool call while it is being planned.
///
/// Its clones are the same call: they share the notes, the lock and what has been read.
#[derive(Clone)]
pub struct Call {
    /// One frozen time for the whole call.
    pub now: Instant,
    pub(super) resources: Resources,
    pub(super) fetcher: Fetcher,
    reader: CalendarReader,
    notes: Rc<Notes>,
    /// The lock on the entry that was read for writing.
    lock: Rc<RefCell<Option<Lock>>>,
    draft: Option<Rc<Draft>>,
    pub(super) ref_indexes: Rc<RefIndexes>,
    /// [`Call::require_accounts`] sets this, to have the call start again with all accounts.
    pub(super) needs_all_accounts: Rc<Cell<bool>>,
    /// What [`Call::in_all_accounts`] has found.
    all_accounts: Rc<OnceCell<Accounts>>,
}

impl Call {
    pub(super) fn new(resources: Resources, fetcher: Fetcher, now: Instant, began: Start) -> Self {
        let cache = Rc::clone(&resources.cache);
        Self {
            now,
            reader: CalendarReader::new(fetcher.clone(), cache, resources.viewer.clone(), began),
            resources,
            fetcher,
            notes: Rc::default(),
            lock: Rc::default(),
            draft: None,
            ref_indexes: Rc::default(),
            needs_all_accounts: Rc::default(),
            all_accounts: Rc::default(),
        }
    }

    pub fn config(&self) -> &Config {
        &self.resources.config
    }

    /// Whether the client's grant lets it only read.
    pub fn has_read_only_grant(&self) -> bool {
        self.resources.has_read_only_grant
    }

    /// The user's own time zone.
    pub fn viewer(&self) -> &Zone {
        &self.resources.viewer
    }

    /// The accounts that the call concerns.
    pub fn accounts(&self) -> &Accounts {
        &self.fetcher.accounts
    }

    /// The calendars of those accounts.
    pub fn registry(&self) -> &Registry {
        self.accounts().registry()
    }

    /// The reasons why calendars may be missing from the registry.
    pub fn gaps(&self) -> &[Gap] {
        self.accounts().gaps()
    }

    /// The reasons why calendars may be missing from those that `wanted` selects. There are none if
    /// it names its calendars, since each name has then been found.
    pub fn gaps_among(&self, wanted: &[String]) -> &[Gap] {
        if wanted.is_empty() { self.gaps() } else { &[] }
    }

    /// What is known about the calendar's account.
    pub fn discovery(&self, calendar: &Calendar) -> &Rc<Discovery> {
        self.accounts().of(calendar).1
    }

    /// Reads the calendars as they are stored.
    pub fn reader(&self) -> &CalendarReader {
        &self.reader
    }

    /// Asks the questions that only a CalDAV server can answer.
    pub fn caldav(&self) -> CalDav<'_> {
        self.reader.caldav()
    }

    /// The texts of the series that earlier pages have shown.
    pub fn series_texts(&self) -> &RefCell<SeriesTexts> {
        &self.resources.series_texts
    }

    /// A new random UUID.
    pub fn uuid(&self) -> uuid::Uuid {
        uuid::Builder::from_random_bytes(self.fetcher.port.runtime.random()).into_uuid()
    }

    /// What an edit or a view of an entry in that calendar needs to know of the user.
    pub fn editing(&self, calendar: &Calendar) -> edit::Context<'_> {
        edit::Context {
            viewer: self.viewer(),
            now: self.now,
            own: &self.discovery(calendar).own,
            storage: edit::Storage::default(),
        }
    }
}

/// The notes of a call, and the room that they leave for its result.
impl Call {
    /// Adds a note that every reader of the result needs.
    pub fn note(&self, message: impl Into<Message>) {
        self.notes.add(Note::fact(self.render(message.into())));
    }

    /// Adds a note that tells a model how to call the tool.
    pub fn note_usage(&self, message: impl Into<Message>) {
        self.notes.add(Note {
            kind: NoteKind::Usage,
            text: self.render(message.into()),
        });
    }

    /// Says so if the entry's times were read in a zone that is a guess.
    pub fn note_guessed_zone(&self, entry: &Entry) {
        if entry.schedule.has_guessed_zone() {
            let noun = entry.schedule.kind.noun();
            self.note(format!("About this {noun}: {}.", Flaw::UnknownZone));
        }
    }

    /// Takes out the notes so far.
    pub fn take_notes(&self) -> Vec<Note> {
        self.notes.take()
    }

    /// The text of a message, with its settings named as this user writes them.
    pub fn render(&self, mut message: Message) -> String {
        if let Some(account) = self.accounts().only_id() {
            message = message.in_account(account);
        }
        self.config().render(&message)
    }

    /// How long the whole result may be, if there is a limit.
    pub fn limit(&self) -> Option<ResultLimit> {
        self.resources.limit
    }

    /// What is left of the limit beside the notes so far, and a few more.
    pub fn limit_left(&self) -> Option<ResultLimit> {
        const CHARACTERS_FOR_LATER_NOTES: usize = 450;
        const PUNCTUATION_OF_A_NOTE: usize = 8;
        let limit = self.limit()?;
        let cost_of = |text: &str| limit.cost(text) + PUNCTUATION_OF_A_NOTE;
        // Notes that take more than this are cut when the result is rendered.
        let notes = self.notes.cost(cost_of).min(limit.size() / 3);
        let left = limit.less_bytes(notes);
        Some(left.less_characters(CHARACTERS_FOR_LATER_NOTES))
    }

    /// How many of the first `items` fit into one of so many equal `parts` of what is left.
    pub fn count_fitting(&self, items: &[impl Serialize], parts: usize) -> usize {
        let Some(left) = self.limit_left() else {
            return items.len();
        };
        let fits = |count| {
            let json = serde_json::to_string(&items[..count]);
            json.is_ok_and(|json| left.cost(&json) <= left.size() / parts)
        };
        largest_fitting(0, items.len(), fits)
    }
}

/// The same call, changed in one respect for a part of its work.
impl Call {
    /// The same call with notes of its own, which do not reach the result.
    #[must_use]
    pub fn quiet(self) -> Self {
        Self {
            notes: Rc::default(),
            ..self
        }
    }

    /// The same call, for a part of the result that comes beside that JSON.
    #[must_use]
    pub fn leaving_room_for(&self, json: &str) -> Self {
        let mut call = self.clone();
        call.resources.limit = self.resources.limit.map(|limit| limit.less(json));
        call
    }

    /// The same call, for a part of the result that may take one of so many equal `parts` of what
    /// is left.
    #[must_use]
    pub fn with_share_of_limit(&self, parts: usize) -> Self {
        let mut call = self.clone();
        if let (Some(limit), Some(left)) = (self.limit(), self.limit_left()) {
            let for_the_rest = left.size() - left.size() / parts;
            call.resources.limit = Some(limit.less_bytes(for_the_rest));
        }
        call
    }

    /// The same call, for a look-up that must not hold up the rest. The look-ups of one draft
    /// share their time.
    #[must_use]
    pub fn for_at_most(&self, duration: Duration) -> Self {
        let port = &self.fetcher.port;
        let spent = self.draft().map(|draft| port.now().since(draft.began));
        let left = duration.saturating_sub(spent.unwrap_or_default());
        self.through(self.fetcher.on(port.for_at_most(left)))
    }

    /// The same call, for a look-up in all accounts. It allows a server only `max_silence`.
    pub async fn in_all_accounts(&self, max_silence: Duration) -> Result<Self> {
        let port = self.fetcher.port.clone();
        let accounts = match self.all_accounts.get() {
            Some(accounts) => accounts,
            None => {
                let finder = Finder {
                    port: &port,
                    cache: &self.resources.cache,
                    began: self.reader.began().tick,
                    reuse: Reuse::Recent,
                };
                let all = &self.resources.accounts;
                let accounts = finder.widen(self.accounts(), all, max_silence).await?;
                self.all_accounts.get_or_init(|| accounts)
            }
        };
        Ok(self.through(Fetcher {
            accounts: accounts.clone(),
            port,
        }))
    }

    /// Makes sure that the call has asked every account that `may_matter`. If it has not, this
    /// fails, and the call starts again with all accounts.
    pub fn require_accounts(&self, may_matter: impl Fn(&Account) -> bool) -> Result<()> {
        let is_unasked = |account: &Account| self.accounts().search_of(account).is_none();
        let mut all = self.resources.accounts.iter();
        if all.any(|account| is_unasked(account) && may_matter(account)) {
            self.needs_all_accounts.set(true);
            return Err(ToolError::bug());
        }
        Ok(())
    }

    /// The same call, for a plan of several writes. It reads without locks, which the commit then
    /// takes all at once.
    #[must_use]
    pub fn drafting(&self) -> Self {
        let mut call = self.clone();
        let new_draft = || Rc::new(Draft::new(self.fetcher.port.now()));
        call.draft.get_or_insert_with(new_draft);
        call
    }

    /// The same call, seeing what is stored and not what the plan's earlier changes make of it.
    #[must_use]
    pub fn without_draft(&self) -> Self {
        Self {
            draft: None,
            ..self.clone()
        }
    }

    pub(super) fn through(&self, fetcher: Fetcher) -> Self {
        Self {
            reader: self.reader.through(fetcher.clone()),
            fetcher,
            ..self.clone()
        }
    }
}

/// Reading entries as a plan sees them: with its earlier changes, and under its lock.
impl Call {
    /// What the plan's earlier changes will do, if it has several.
    pub fn draft(&self) -> Option<&Draft> {
        self.draft.as_deref()
    }

    /// Reads one entry, with its ETag if it has a strong one.
    pub async fn read(&self, place: &Place, kind: Kind) -> Result<(Entry, Option<Etag>)> {
        match self.drafted(place, kind)? {
            Some((entry, current)) => Ok((entry, Some(current.etag().clone()))),
            None => {
                let found = self.reader.entry(place, kind).await?;
                if let Some(copy) = self.reader.last_copy(&place.calendar) {
                    self.note_staleness(&place.calendar, &copy);
                }
                Ok(found)
            }
        }
    }

    /// Reads an entry that is to be written.
    ///
    /// It waits for this process's earlier writes to the entry, so that parallel calls all land.
    /// Outside a draft a call may do this only once, because holding one lock while waiting for
    /// another could deadlock.
    pub async fn read_for_write(&self, place: &Place, kind: Kind) -> Result<(Entry, Current)> {
        require_writable(&place.calendar)?;
        if let Some(drafted) = self.drafted(place, kind)? {
            return Ok(drafted);
        }
        if self.draft.is_none() {
            if self.lock.borrow().is_some() {
                return Err(ToolError::bug());
            }
            let lock = self
                .fetcher
                .port
                .lock(&[LockKey::Entry(place.clone())])
                .await?;
            self.lock.replace(Some(lock));
        }
        let (entry, current) = Current::read(&self.fetcher, place, kind, self.viewer())
            .await
            .map_err(|error| error.in_account(place.calendar.account()))?;
        if let Some(draft) = &self.draft {
            draft.remember(&current);
        }
        Ok((entry, current))
    }

    /// Takes out the lock of [`Call::read_for_write`], for the commit to hold.
    pub fn take_lock(&self) -> Option<Lock> {
        self.lock.take()
    }

    /// Whether the other entry of a handover is there, with the occurrences that it should have.
    pub async fn stands(&self, handover: &Handover) -> Result<bool> {
        Ok(handover.stands(&self.fetcher).await?)
    }

    /// Wraps a check so that it runs just before the plan is carried out, on a call that reads
    /// everything anew.
    pub fn assumption(&self, check: impl AsyncFnOnce(Self) -> Result<()> + 'static) -> Assumption {
        let (resources, now) = (self.resources.clone(), self.now);
        Box::new(move |fetcher| {
            let began = Start::now(&fetcher.port);
            Box::pin(async move { check(Self::new(resources, fetcher, now, began)).await })
        })
    }

    /// The entry of that kind as the draft has it, if the draft has it.
    fn drafted(&self, place: &Place, kind: Kind) -> Result<Option<(Entry, Current)>> {
        let Some(draft) = self.draft() else {
            return Ok(None);
        };
        let drafted = draft.entry(place, self.viewer())?;
        Ok(drafted.filter(|(entry, _)| entry.schedule.kind == kind))
    }
}
