//! One write on the wire, and finding out what became of it.
//!
//! ```text
//! read again ─> write ─┬─> applied
//!                      ├─> refused, or a conflict
//!                      └─> reply lost ─> read again ─> applied, not applied or unknown
//! ```

use super::{Current, Notice, Operation, Write};
use crate::calendar::Entry;
use crate::calendar::fingerprint::{same_content, same_stamps};
use crate::calendar::zone::Zone;
use crate::dav::multistatus::is_web_page;
use crate::dav::object::{self, Etag};
use crate::dav::precondition::{Cause, cause_of};
use crate::dav::registry::Place;
use crate::dav::{DavError, Failure, Request};
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, ToolError};

/// Kept back from a write, for finding out what became of it.
const MILLIS_TO_READ_AGAIN: i64 = 8_000;
/// Between the readings, since one may overtake the write.
const PAUSES_MILLIS: [i64; 2] = [1_000, 2_000];
const CONFLICT: &str = "Conflict: the entry was changed or deleted by another client or call after it was read. Get it again, and repeat the call if the change still applies.";
const NAME_TAKEN: &str =
    "Conflict: the calendar already has an entry under that name or with that UID. List it to see what is there.";

pub enum WriteFailure {
    /// Certainly nothing was written.
    Refused(ToolError),
    /// The reply was lost, and the entry was as before when read again. Nothing that a late write would need is undone.
    NotYet(DavError),
    /// The server has no such method.
    Unsupported(u16),
    Unknown(String),
}

/// The new ETag, if the server gave one.
type Stored = Result<Option<Etag>, WriteFailure>;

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

#[derive(Default)]
pub struct ReadBack {
    pub etag: Option<Etag>,
    /// What the server made of the entry.
    pub stored: Option<Vec<u8>>,
    pub was_not_delivered: bool,
}

#[derive(Clone, Copy)]
enum Holds<'a> {
    Nothing,
    Anything,
    This(&'a [u8]),
}

/// What a place should hold, as one witness of whether a write happened.
type Expected<'a> = (&'a Place, Holds<'a>);

impl Writer {
    pub fn new(fetcher: &Fetcher) -> Self {
        Self { early: fetcher.on(fetcher.port.reserving(MILLIS_TO_READ_AGAIN)), late: fetcher.clone() }
    }

    /// Whether all is still as the write expects.
    pub async fn check(&self, write: &Operation) -> Result<(), WriteFailure> {
        // SOGo ignores several preconditions, and most servers ignore If-Match on MOVE.
        if let Operation::Move { to: place, .. } | Operation::Create { place, name_is_new: false, .. } = write
            && self.early.get(place).await?.is_some()
        {
            return refused(ErrorKind::Conflict, NAME_TAKEN);
        }
        if let Some(current) = write.current() {
            self.require_unchanged(current).await?;
        }
        Ok(())
    }

    /// Deletes what a create has just stored, unless somebody has changed it.
    pub async fn take_back(&self, created: &Operation) -> Option<()> {
        let ((place, bytes), writer) = (created.result()?, Self { early: self.late.clone(), late: self.late.clone() });
        writer.delete_if_it_holds(place, bytes, |request| request).await
    }

    async fn delete_if_it_holds(&self, place: &Place, bytes: &[u8], adjust: fn(Request) -> Request) -> Option<()> {
        let stored = self.early.get(place).await.ok()?.filter(|stored| same_content(&stored.body, bytes))?;
        let etag = self.early.strong_etag(place, &stored).await.ok()??;
        self.delete(adjust(object::delete(place, &etag)), place, &stored.body).await.ok().map(drop)
    }

    pub async fn perform(&self, Write { operation: write, notice, .. }: &Write) -> Stored {
        self.check(write).await?;
        let as_noticed = |request| if *notice == Notice::Suppressed { object::without_reply(request) } else { request };
        match write {
            Operation::Create { place, bytes, name_is_new } => {
                // Nobody else knows a new name, so whatever is there came from this write, however it is spelled.
                let after = if *name_is_new { Holds::Anything } else { Holds::This(bytes) };
                self.send(as_noticed(object::create(place, bytes)), &[(place, Holds::Nothing)], &[(place, after)]).await
            }
            Operation::Replace { current, bytes } => self.replace(current, bytes, as_noticed).await,
            Operation::Delete { current, farewell: None } => {
                let request = as_noticed(object::delete(current.place(), current.etag()));
                self.delete(request, current.place(), current.bytes()).await
            }
            Operation::Delete { current, farewell: Some(bytes) } => self.decline_then_delete(current, bytes).await,
            Operation::Move { current, to, .. } if current.place().calendar.account() != to.calendar.account() => {
                self.copy_then_delete(current, to).await
            }
            Operation::Move { current, to, may_copy } => self.relocate(current, to, *may_copy).await.map(|_| None),
        }
    }

    async fn replace(&self, current: &Current, bytes: &[u8], adjust: impl Fn(Request) -> Request) -> Stored {
        let (place, request) = (current.place(), adjust(object::replace(current.place(), current.etag(), bytes)));
        self.send(request, &[(place, Holds::This(current.bytes()))], &[(place, Holds::This(bytes))]).await
    }

    async fn decline_then_delete(&self, current: &Current, declined: &[u8]) -> Stored {
        self.replace(current, declined, |request| request).await?;
        let halfway =
            || WriteFailure::Unknown("The meeting was declined, and may still be in the calendar.".to_owned());
        self.delete_if_it_holds(current.place(), declined, object::without_reply)
            .await
            .map(|()| None)
            .ok_or_else(halfway)
    }

    async fn relocate(&self, current: &Current, to: &Place, may_copy: bool) -> Stored {
        let (from, entry) = (current.place(), Holds::This(current.bytes()));
        let (before, after) = ([(from, entry), (to, Holds::Nothing)], [(from, Holds::Nothing), (to, entry)]);
        let request = object::relocate(from, current.etag(), to);
        // RFC 4918 §9.9.4 gives 502 for a destination on another server, and a gateway gives it for any trouble.
        let is_disowned = |outcome: &_| matches!(outcome, Err(WriteFailure::NotYet(DavError::Status(502))));
        let mut outcome = self.send(request.clone(), &before, &after).await;
        if is_disowned(&outcome) && self.early.accounts.of(&from.calendar).1.product.may_disown_destinations {
            self.require_unchanged(current).await?;
            outcome = self.send(object::with_bare_destination(request, to), &before, &after).await;
        }
        match outcome {
            Err(WriteFailure::Unsupported(_)) if may_copy => self.copy_then_delete(current, to).await,
            Err(WriteFailure::Unsupported(_)) => refused(
                ErrorKind::Dav,
                "This server cannot MOVE, and copying and deleting would cancel the meeting for its attendees. Use the server's own app.",
            ),
            _ if is_disowned(&outcome) => Err(WriteFailure::NotYet(DavError::DestinationDisowned)),
            outcome => outcome,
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

    async fn delete(&self, request: Request, place: &Place, bytes: &[u8]) -> Stored {
        self.send(request, &[(place, Holds::This(bytes))], &[(place, Holds::Nothing)]).await
    }

    async fn copy_then_delete(&self, current: &Current, to: &Place) -> Stored {
        let (from, bytes) = (current.place(), current.bytes());
        self.send(object::create(to, bytes), &[(to, Holds::Nothing)], &[(to, Holds::This(bytes))]).await?;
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
            Ok(()) => self.delete(object::delete(from, current.etag()), from, bytes).await,
            Err(failure) => Err(failure),
        };
        match removed {
            Ok(_) => Ok(None),
            Err(WriteFailure::Unknown(_) | WriteFailure::NotYet(_)) => Err(both()),
            Err(failure) => {
                let etag = self.early.strong_etag(to, &copy).await.ok().flatten().ok_or_else(both)?;
                self.delete(object::delete(to, &etag), to, &copy.body).await.map_err(|_| both())?;
                Err(failure)
            }
        }
    }

    /// Sends a write once, to the first place of `before`. That and `after` decide the outcome if the reply does not.
    async fn send(&self, request: Request, before: &[Expected<'_>], after: &[Expected<'_>]) -> Stored {
        let is_create = request.header("if-none-match").is_some();
        let cause = match self.early.to(&before[0].0.calendar).send(&request).await {
            Err(DavError::Transport(failure)) if failure.may_have_arrived() => DavError::Transport(failure),
            Err(pause @ DavError::Paused { may_have_acted: true, .. }) => pause,
            Err(error) => return Err(error.into()),
            Ok(response) => match (response.status, cause_of(&response)) {
                // A login page in front of the server also answers 200.
                (200, _) if is_web_page(&response) || !response.body.trim_ascii().is_empty() => DavError::WebPage,
                (200 | 201 | 204, _) => return Ok(Etag::of(&response)),
                (400.., Some(Cause::Other(words))) => return refused(ErrorKind::Dav, words),
                (400.., Some(Cause::UidTaken)) => return refused(ErrorKind::Conflict, NAME_TAKEN),
                (409 | 412, _) if is_create => return refused(ErrorKind::Conflict, NAME_TAKEN),
                (404 | 410 | 412, _) if !is_create => return refused(ErrorKind::Conflict, CONFLICT),
                (status @ (405 | 501), _) => return Err(WriteFailure::Unsupported(status)),
                (status @ (300..=499 | 507), _) => return Err(DavError::Status(status).into()),
                (status, _) => DavError::Status(status),
            },
        };
        self.settle(cause, before, after).await.map(|()| None)
    }

    async fn settle(
        &self,
        cause: DavError,
        before: &[Expected<'_>],
        after: &[Expected<'_>],
    ) -> Result<(), WriteFailure> {
        let mut seen = self.look(before, after).await;
        for pause in PAUSES_MILLIS {
            if matches!(seen, Ok((true, false))) {
                self.late.port.sleep(pause).await;
                seen = self.look(before, after).await;
            }
        }
        let unknown = |finding: &str| Err(WriteFailure::Unknown(format!("{cause} {finding}")));
        match (seen, &cause) {
            (Err(_), _) => unknown("Reading the entry again failed too."),
            (Ok((_, true)), _) => Ok(()),
            (Ok((false, _)), _) => unknown("When read again, the entry was neither as before nor as written."),
            // A server or a gateway that timed out may still be working on it.
            (_, DavError::Transport(Failure::Timeout) | DavError::Status(202 | 504)) => {
                unknown("When read again the change was not applied, but it may be yet.")
            }
            (_, DavError::WebPage) => {
                refused(ErrorKind::Dav, &format!("{cause} The entry was read again, and the change was not applied."))
            }
            _ => Err(WriteFailure::NotYet(cause)),
        }
    }

    /// Whether the places hold what they did before, and whether they hold what was written.
    async fn look(&self, before: &[Expected<'_>], after: &[Expected<'_>]) -> Result<(bool, bool), DavError> {
        let mut found = Vec::new();
        for (place, _) in after {
            found.push(self.late.get_for_certain(place).await?);
        }
        let holds = |expected: &[Expected]| {
            expected.iter().zip(&found).all(|((_, expected), found)| match (expected, found) {
                (Holds::This(expected), Some(found)) => same_content(expected, &found.body),
                (Holds::Nothing, None) | (Holds::Anything, Some(_)) => true,
                _ => false,
            })
        };
        Ok((holds(before), holds(after)))
    }

    /// Reads the entry again if its ETag is missing, if `wants_bytes`, or for news of a notice. The write stands whatever happens here.
    pub async fn read_back(&self, write: &Write, etag: Option<Etag>, wants_bytes: bool) -> ReadBack {
        let is_sent = write.notice == Notice::Sent;
        let Some((place, written)) = write.operation.result().filter(|_| etag.is_none() || wants_bytes || is_sent)
        else {
            return ReadBack { etag, ..ReadBack::default() };
        };
        let fetcher = self.late.on(self.late.port.for_at_most(MILLIS_TO_READ_AGAIN / 2));
        let Ok(Some(now)) = fetcher.get(place).await else { return ReadBack { etag, ..ReadBack::default() } };
        let was_not_delivered =
            is_sent && Entry::parse(&now.body, &Zone::Utc).is_ok_and(|entry| entry.has_failed_delivery());
        // Anything else is already somebody else's version, whose ETag must not pass for ours.
        let is_ours = same_content(&now.body, written)
            || (etag.is_some() && Etag::of(&now) == etag && same_stamps(&now.body, written));
        ReadBack {
            etag: etag.or(Etag::of(&now).filter(|_| is_ours)),
            stored: is_ours.then_some(now.body),
            was_not_delivered,
        }
    }
}
