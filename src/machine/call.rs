//! All that a tool can do: read. It holds the connection privately, so a tool cannot write.

use super::cache::Shelf;
use super::discovery::{self, Account};
use super::error::{Result, ToolError, fail};
use super::fetch::Fetcher;
use super::history::{self, Change};
use super::refresh::Refresh;
use super::shared::{Subject, Turn};
use super::tools::SeriesTexts;
use crate::calendar::busy::{self, Claim, Span};
use crate::calendar::clock::Instant;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind, edit};
use crate::dav::object::Etag;
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Members};
use crate::dav::{DavError, Response};
use std::cell::RefCell;
use std::rc::Rc;

/// An entry as a complete GET with a usable ETag has just given it. Only this can be replaced or deleted.
pub struct Current {
    place: Place,
    etag: Etag,
    response: Response,
}

impl Current {
    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn etag(&self) -> &Etag {
        &self.etag
    }

    pub fn bytes(&self) -> &[u8] {
        &self.response.body
    }

    /// As sent, though it may be weak or missing.
    pub fn etag_header(&self) -> Option<&str> {
        self.response.header("etag")
    }
}

#[derive(Clone)]
pub struct Call {
    pub account: Rc<Account>,
    /// One frozen time for the whole call.
    pub now: Instant,
    fetcher: Fetcher,
    began: u64,
    notes: Rc<RefCell<Vec<String>>>,
    turn: Rc<RefCell<Option<Turn>>>,
}

impl Call {
    pub(super) async fn begin(fetcher: Fetcher, began: u64, rediscover: bool) -> Result<Self> {
        let now = fetcher.port.now().instant();
        let account = discovery::account(&fetcher, began, rediscover).await?;
        Ok(Self { account, now, fetcher, began, notes: Rc::default(), turn: Rc::default() })
    }

    /// The notes for the result, and the turn on the entry that will be written.
    pub(super) fn end(self) -> (Vec<String>, Option<Turn>) {
        (self.notes.take(), self.turn.take())
    }

    /// The same call, for a look-up that must not hold up the rest.
    #[must_use]
    pub fn for_at_most(&self, millis: i64) -> Self {
        Self { fetcher: self.fetcher.on(self.fetcher.port.for_at_most(millis)), ..self.clone() }
    }

    /// The same call, with notes that go nowhere.
    #[must_use]
    pub fn quiet(self) -> Self {
        Self { notes: Rc::default(), ..self }
    }

    pub fn viewer(&self) -> &Zone {
        &self.fetcher.shared.viewer
    }

    pub fn default_limit(&self) -> usize {
        self.fetcher.shared.config.max_events
    }

    pub fn series_texts(&self) -> &RefCell<SeriesTexts> {
        &self.fetcher.shared.series_texts
    }

    pub fn keeps_history(&self) -> bool {
        self.fetcher.shared.config.history
    }

    pub fn uuid(&self) -> uuid::Uuid {
        self.fetcher.shared.uuid()
    }

    pub fn editing(&self) -> edit::Context<'_> {
        edit::Context { viewer: self.viewer(), now: self.now, own: &self.account.own }
    }

    pub fn note(&self, text: impl Into<String>) {
        self.notes.borrow_mut().push(text.into());
    }

    pub async fn shelf(&self, calendar: &Rc<Calendar>, kind: Kind, span: Option<Span>) -> Result<Rc<Shelf>, DavError> {
        Refresh { fetcher: &self.fetcher, calendar, product: self.account.product }.shelf(kind, span, self.began).await
    }

    pub async fn exists(&self, place: &Place) -> Result<bool> {
        Ok(self.fetcher.get(place).await?.is_some())
    }

    async fn get(&self, place: &Place, kind: Kind) -> Result<(Entry, Response)> {
        let noun = kind.noun();
        let Some(response) = self.fetcher.get(place).await? else {
            return fail(format!(
                "The {noun} was not found: it has been deleted or moved. Call list_{noun}s for current ids."
            ));
        };
        let entry = Entry::parse(&response.body, self.viewer()).map_err(|reason| {
            ToolError(format!("The {noun} cannot be read: {reason}. Repair it in a calendar app."))
        })?;
        if entry.schedule.kind != kind {
            return fail(format!("That is no {noun}. Call list_{}s for its id.", entry.schedule.kind.noun()));
        }
        Ok((entry, response))
    }

    pub async fn read(&self, place: &Place, kind: Kind) -> Result<(Entry, Option<Etag>)> {
        let (entry, response) = self.get(place, kind).await?;
        Ok((entry, self.fetcher.strong_etag(place, &response).await?))
    }

    /// Waits for this process's earlier writes to the entry, so that parallel calls both land.
    pub async fn read_for_write(&self, place: &Place, kind: Kind) -> Result<(Entry, Current)> {
        require_writable(&place.calendar)?;
        let turn = self.fetcher.shared.take_turn(&self.fetcher.port, Subject::writing(place)).await?;
        self.turn.replace(Some(turn));
        let (entry, response) = self.get(place, kind).await?;
        let Some(etag) = self.fetcher.strong_etag(place, &response).await? else {
            return fail(
                "The server gives this entry no strong ETag, so a write could overwrite somebody else's change unnoticed. \
                 A proxy that compresses replies is the usual cause: turn that off for CalDAV.",
            );
        };
        Ok((entry, Current { place: place.clone(), etag, response }))
    }

    pub async fn ask_free_busy(&self, calendar: &Calendar, span: &Span) -> Result<Vec<(Span, Claim)>, DavError> {
        let response = self.fetcher.read_in(calendar, report::free_busy(calendar, span)).await?;
        if !response.is_success() {
            return Err(DavError::Status(response.status));
        }
        busy::read_free_busy(&response.body).map_err(|_| DavError::Incomplete)
    }

    /// Whether a search for nonsense finds nothing. SOGo ignores the filter and returns everything.
    pub async fn probe_text_match(&self, calendar: &Calendar) -> Result<bool, DavError> {
        let response = self.fetcher.read_in(calendar, report::probe_text_match(calendar, self.uuid())).await?;
        Ok(Members::read(calendar, &response)?.present.is_empty())
    }

    /// Without an id, this process's latest change that is not yet undone.
    pub async fn recall(&self, change_id: Option<&str>) -> Result<Change> {
        history::recall(&self.fetcher, &self.account, change_id).await
    }
}

pub fn require_writable(calendar: &Calendar) -> Result<()> {
    if calendar.facts.is_read_only {
        return fail(format!(
            "The calendar {} is read-only for this account. Choose another, or ask its owner for write access.",
            calendar.id()
        ));
    }
    Ok(())
}
