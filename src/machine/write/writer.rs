//! One write on the wire, and finding out what became of it.
//!
//! ```text
//! read again ─> write ─┬─> applied
//!                      ├─> refused, or a conflict
//!                      └─> reply lost ─> read again ─> applied, not applied or unknown
//! ```

use super::{Current, Operation};
use crate::calendar::fingerprint::{same_content, same_stamps};
use crate::dav::multistatus::is_web_page;
use crate::dav::object::{self, Etag};
use crate::dav::registry::Place;
use crate::dav::{DavError, Failure, Request, Response};
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, ToolError};

/// Kept back from a write, for finding out what became of it.
const MILLIS_TO_READ_AGAIN: i64 = 8_000;
const MILLIS_TO_SETTLE: i64 = 1_000;
const CONFLICT: &str = "Conflict: the entry was changed or deleted by another client or call after it was read. Get it again, and repeat the call if the change still applies.";
const NAME_TAKEN: &str =
    "Conflict: the calendar already has an entry under that name or with that UID. List it to see what is there.";

pub enum WriteFailure {
    /// Certainly nothing was written.
    Refused(ToolError),
    /// The reply was lost, and the entry was as before when read again. Nothing that a late write would need is undone.
    NotApplied(ToolError),
    /// The server has no such method.
    Unsupported(u16),
    Unknown(String),
}

impl From<DavError> for WriteFailure {
    fn from(error: DavError) -> Self {
        Self::Refused(error.into())
    }
}

fn refused<T>(kind: ErrorKind, text: &str) -> Result<T, WriteFailure> {
    Err(WriteFailure::Refused(kind.error(text)))
}

pub struct Writer {
    /// For everything up to and including the write.
    pub early: Fetcher,
    late: Fetcher,
}

/// What a place should hold, as one witness of whether a write happened.
type Expected<'a> = (&'a Place, Option<&'a [u8]>);

impl Writer {
    pub fn new(fetcher: &Fetcher) -> Self {
        Self { early: fetcher.on(fetcher.port.reserving(MILLIS_TO_READ_AGAIN)), late: fetcher.clone() }
    }

    pub async fn perform(&self, write: &Operation) -> Result<Option<Etag>, WriteFailure> {
        // SOGo ignores several preconditions, and most servers ignore If-Match on MOVE.
        if let Operation::Move { to: place, .. } | Operation::Create { place, name_is_new: false, .. } = write
            && self.early.get(place).await?.is_some()
        {
            return refused(ErrorKind::Conflict, NAME_TAKEN);
        }
        if let Some(current) = write.current() {
            self.require_unchanged(current).await?;
        }
        match write {
            Operation::Create { place, bytes, .. } => self.create(place, bytes).await,
            Operation::Replace { current, bytes } => {
                let place = current.place();
                self.send(
                    object::replace(place, current.etag(), bytes),
                    &[(place, Some(current.bytes()))],
                    &[(place, Some(bytes))],
                )
                .await
            }
            Operation::Delete { current } => self.delete(current.place(), current.etag(), current.bytes()).await,
            Operation::Move { current, to, may_copy } => {
                let (from, bytes) = (current.place(), Some(current.bytes()));
                match self
                    .send(
                        object::relocate(from, current.etag(), to),
                        &[(from, bytes), (to, None)],
                        &[(from, None), (to, bytes)],
                    )
                    .await
                {
                    Err(WriteFailure::Unsupported(_)) if *may_copy => self.copy_then_delete(current, to).await,
                    Err(WriteFailure::Unsupported(_)) => refused(
                        ErrorKind::Dav,
                        "This server cannot MOVE, and copying and deleting would cancel the meeting for its attendees. Use the server's own app.",
                    ),
                    outcome => outcome.map(|_| None),
                }
            }
        }
    }

    /// By content too: SOGo reuses an ETag after a delete, and one from `getetag` was read after the body.
    async fn require_unchanged(&self, current: &Current) -> Result<(), WriteFailure> {
        match self.early.get(current.place()).await? {
            Some(now) if now.header("etag") == current.etag_header() && same_content(&now.body, current.bytes()) => {
                Ok(())
            }
            _ => refused(ErrorKind::Conflict, CONFLICT),
        }
    }

    async fn create(&self, place: &Place, bytes: &[u8]) -> Result<Option<Etag>, WriteFailure> {
        self.send(object::create(place, bytes), &[(place, None)], &[(place, Some(bytes))]).await
    }

    async fn delete(&self, place: &Place, etag: &Etag, bytes: &[u8]) -> Result<Option<Etag>, WriteFailure> {
        self.send(object::delete(place, etag), &[(place, Some(bytes))], &[(place, None)]).await
    }

    async fn copy_then_delete(&self, current: &Current, to: &Place) -> Result<Option<Etag>, WriteFailure> {
        self.create(to, current.bytes()).await?;
        let both = || {
            WriteFailure::Unknown(format!(
                "The entry was copied to {}, and may still be in {} too.",
                to.calendar.id(),
                current.place().calendar.id()
            ))
        };
        let copy = self
            .early
            .get(to)
            .await
            .ok()
            .flatten()
            .filter(|copy| same_content(&copy.body, current.bytes()))
            .ok_or_else(both)?;
        let removed = match self.require_unchanged(current).await {
            Ok(()) => self.delete(current.place(), current.etag(), current.bytes()).await,
            Err(failure) => Err(failure),
        };
        match removed {
            Ok(_) => Ok(None),
            Err(WriteFailure::Unknown(_) | WriteFailure::NotApplied(_)) => Err(both()),
            Err(failure) => {
                let etag = self.early.strong_etag(to, &copy).await.ok().flatten().ok_or_else(both)?;
                self.delete(to, &etag, &copy.body).await.map_err(|_| both())?;
                Err(failure)
            }
        }
    }

    /// Sends a write once. `before` and `after` decide the outcome if the reply does not.
    async fn send(
        &self,
        request: Request,
        before: &[Expected<'_>],
        after: &[Expected<'_>],
    ) -> Result<Option<Etag>, WriteFailure> {
        let is_create = request.header("if-none-match").is_some();
        let cause = match self.early.send(request).await {
            Err(DavError::Transport(failure)) if failure.may_have_arrived() => DavError::Transport(failure),
            Err(error) => return Err(error.into()),
            Ok(response) => match response.status {
                // A login page in front of the server also answers 200.
                200 if is_web_page(&response) => DavError::WebPage,
                200 | 201 | 204 => return Ok(Etag::of(&response)),
                405 | 501 => return Err(WriteFailure::Unsupported(response.status)),
                300..=499 | 507 => return Err(explain_refusal(&response, is_create)),
                status => DavError::Status(status),
            },
        };
        let mut seen = self.look(before, after).await;
        if matches!(seen, Ok((true, false))) {
            // The read may have overtaken the write.
            self.late.port.sleep(MILLIS_TO_SETTLE).await;
            seen = self.look(before, after).await;
        }
        let (is_as_before, is_as_written) =
            seen.map_err(|_| WriteFailure::Unknown(format!("{cause} Reading the entry again failed too.")))?;
        // A server or a gateway that timed out may still be working on it.
        let may_be_under_way = matches!(cause, DavError::Transport(Failure::Timeout) | DavError::Status(202 | 504));
        match (is_as_written, is_as_before) {
            (true, _) => Ok(None),
            (false, true) if may_be_under_way => Err(WriteFailure::Unknown(format!(
                "{cause} When read again the change was not applied, but it may be yet."
            ))),
            (false, true) => Err(WriteFailure::NotApplied(
                ErrorKind::Dav.error(format!("{cause} The entry was read again, and the change was not applied.")),
            )),
            (false, false) => Err(WriteFailure::Unknown(format!(
                "{cause} When read again, the entry was neither as before nor as written."
            ))),
        }
    }

    /// Whether the places hold what they did before, and whether they hold what was written.
    async fn look(&self, before: &[Expected<'_>], after: &[Expected<'_>]) -> Result<(bool, bool), DavError> {
        let mut found = Vec::new();
        for (place, _) in after {
            found.push(self.late.get(place).await?);
        }
        let holds = |expected: &[Expected]| {
            expected.iter().zip(&found).all(|((_, expected), found)| match (expected, found) {
                (Some(expected), Some(found)) => same_content(expected, &found.body),
                (expected, found) => expected.is_none() && found.is_none(),
            })
        };
        Ok((holds(before), holds(after)))
    }

    /// The new ETag and, if `wants_bytes`, what the server made of the entry. The write stands whatever happens here.
    pub async fn read_back(
        &self,
        write: &Operation,
        etag: Option<Etag>,
        wants_bytes: bool,
    ) -> (Option<Etag>, Option<Vec<u8>>) {
        let Some((place, written)) = write.result().filter(|_| etag.is_none() || wants_bytes) else {
            return (etag, None);
        };
        let fetcher = self.late.on(self.late.port.for_at_most(MILLIS_TO_READ_AGAIN / 2));
        // Anything else is already somebody else's version, whose ETag must not pass for ours.
        let is_ours = |now: &Response| {
            same_content(&now.body, written)
                || (etag.is_some() && Etag::of(now) == etag && same_stamps(&now.body, written))
        };
        match fetcher.get(place).await {
            Ok(Some(now)) if is_ours(&now) => (etag.or(Etag::of(&now)), Some(now.body)),
            _ => (etag, None),
        }
    }
}

fn explain_refusal(response: &Response, is_create: bool) -> WriteFailure {
    WriteFailure::Refused(match response.status {
        _ if object::is_uid_conflict(response) => ErrorKind::Conflict.error(NAME_TAKEN),
        409 | 412 if is_create => ErrorKind::Conflict.error(NAME_TAKEN),
        404 | 410 | 412 if !is_create => ErrorKind::Conflict.error(CONFLICT),
        status => DavError::Status(status).into(),
    })
}
