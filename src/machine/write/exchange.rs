//! One writing request, and finding out what became of it.
//!
//! Only a clear success is believed. Any other reply may come from a proxy that has sent the
//! request twice, or from a server that failed halfway, so the entry is read before anything is
//! said about it.
//!
//! ```text
//! request ─┬─> never left ───────────────────> refused
//!          ├─> clear success ────────────────> applied
//!          └─> anything else ─> read again ─┬─> applied
//!                                           ├─> refused, or not applied yet
//!                                           └─> unknown
//! ```

use super::Notice;
use crate::calendar::document::Document;
use crate::calendar::fingerprint::{
    Evidence, evidence_of_edit, keeps_all_of, same_content, same_uid,
};
use crate::dav::multistatus::is_web_page;
use crate::dav::object::{self, Etag};
use crate::dav::precondition::{Cause, cause_of};
use crate::dav::quirks::ServerQuirks;
use crate::dav::registry::Place;
use crate::dav::{DavError, Failure, Request, Response};
use crate::machine::account::{Delivery, Fetcher};
use crate::machine::error::{ErrorKind, ToolError, Written};
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// The pauses between readings after a lost reply, since a reading may overtake the write.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(2)];

pub const CONFLICT: &str = "Conflict: the entry was changed or deleted by another client or call \
    after it was read. Get it again, and repeat the call if the change still applies.";
pub const NAME_TAKEN: &str = "Conflict: the calendar already has an entry under that name or with \
    that UID. List it to see what is there.";
const UNCLEAR_REPLY: &str = "The server's reply does not say whether it made the change.";
const BLOCKED_BY_TRASH: &str = "On this server (Nextcloud) the usual cause is a deleted copy of \
    the entry in a trash bin: that of the calendar's owner, or of somebody who is invited. It \
    works once they restore that copy or remove it.";

/// Why a write did not clearly happen.
pub struct WriteFailure {
    /// The error, which also says what may have been written.
    pub error: ToolError,
    /// The status of the reply, if there was one and the entry is as before.
    pub status: Option<u16>,
}

impl<E: Into<ToolError>> From<E> for WriteFailure {
    fn from(error: E) -> Self {
        Self {
            error: error.into(),
            status: None,
        }
    }
}

impl WriteFailure {
    /// Whether the calendar is known to be as it was, and to stay so.
    pub fn is_certain(&self) -> bool {
        self.error.written == Written::Nothing
    }

    /// Whether the server has refused the write for what it holds, and not because of a conflict.
    pub fn is_refusal_by_the_server(&self) -> bool {
        self.is_certain() && self.error.kind == ErrorKind::Dav && self.status.is_some()
    }
}

/// The outcome of a write. On success it has the entry's new ETag, if the server gave one.
pub type Stored = Result<Option<Etag>, WriteFailure>;

/// What one request is to bring about.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// An entry is created under a name that nobody else knows, so whatever is there came from this
    /// request.
    NewEntry {
        place: &'a Place,
    },
    /// An entry is created under a name that it has had before, or has in another calendar.
    KnownEntry {
        place: &'a Place,
        bytes: &'a [u8],
    },
    Edit {
        place: &'a Place,
        before: &'a [u8],
        bytes: &'a [u8],
    },
    Removal {
        place: &'a Place,
        before: &'a [u8],
    },
    Move {
        from: &'a Place,
        to: &'a Place,
        bytes: &'a [u8],
    },
}

/// What reading the entry again shows of a request.
#[derive(Clone, Copy, PartialEq)]
enum Finding {
    Applied,
    /// All is as it was before.
    Untouched,
    /// Somebody else has changed the entry, and nothing of the request shows in it.
    Overtaken,
    /// The entry is neither as before nor as written, so the request may or may not have been
    /// applied.
    Unclear,
}

/// Why the reply to a write does not show that it succeeded, so that the entry must be read again.
enum Doubt {
    /// The server says no. That may be its answer to a proxy's second attempt.
    Refusal(ToolError),
    /// The reply is missing, or says nothing about the entry.
    Silence(DavError),
}

impl<'a> Goal<'a> {
    /// The place in whose account the request is made.
    fn place(self) -> &'a Place {
        match self {
            Self::NewEntry { place }
            | Self::KnownEntry { place, .. }
            | Self::Edit { place, .. }
            | Self::Removal { place, .. }
            | Self::Move { from: place, .. } => place,
        }
    }

    fn is_create(self) -> bool {
        matches!(self, Self::NewEntry { .. } | Self::KnownEntry { .. })
    }

    /// The error for a request that somebody else's write has got in the way of.
    fn conflict(self) -> ToolError {
        ErrorKind::Conflict.error(if self.is_create() {
            NAME_TAKEN
        } else {
            CONFLICT
        })
    }

    /// Reads the entry again, to see whether the request took effect. `condition` is the ETag that
    /// the request named.
    async fn look(self, fetcher: &Fetcher, condition: Option<&str>) -> Result<Finding, DavError> {
        let reply = fetcher.get_for_certain(self.place()).await?;
        let has_same_etag = match (self, &reply) {
            // An edit that only raises SEQUENCE or asks for a notice shows in nothing but the ETag.
            // So here it is worth a request to get past a proxy that weakens or drops the header.
            (Self::Edit { before, bytes, .. }, Some(reply))
                if same_content(before, &reply.body) && same_content(bytes, &reply.body) =>
            {
                let etag = fetcher.strong_etag(self.place(), reply).await?;
                etag.as_ref().map(Etag::as_str) == condition
            }
            (_, Some(reply)) => reply.header("etag") == condition,
            (_, None) => false,
        };
        let found = reply.as_ref().map(|found| found.body.as_slice());
        let kept_or_changed = |before, found| {
            if same_content(before, found) {
                Finding::Untouched
            } else {
                Finding::Overtaken
            }
        };
        Ok(match (self, found) {
            (Self::NewEntry { .. } | Self::KnownEntry { .. }, None) => Finding::Untouched,
            (Self::NewEntry { .. }, Some(_)) | (Self::Removal { .. }, None) => Finding::Applied,
            (Self::KnownEntry { bytes, .. }, Some(found)) if keeps_all_of(bytes, found) => {
                Finding::Applied
            }
            (Self::KnownEntry { bytes, .. }, Some(found)) if same_uid(bytes, found) => {
                Finding::Unclear
            }
            // A reply that was cut short may be this very entry.
            (Self::KnownEntry { .. }, Some(found)) if Document::parse(found).is_err() => {
                Finding::Unclear
            }
            (Self::KnownEntry { .. }, Some(_)) => Finding::Overtaken,
            (Self::Edit { .. }, None) => Finding::Unclear,
            (Self::Edit { before, .. }, Some(found))
                if has_same_etag && same_content(before, found) =>
            {
                Finding::Untouched
            }
            (Self::Edit { bytes, .. }, Some(found)) if same_content(bytes, found) => {
                Finding::Applied
            }
            (Self::Edit { before, bytes, .. }, Some(found)) => {
                match evidence_of_edit(before, bytes, found) {
                    Evidence::Whole => Finding::Applied,
                    Evidence::Partial => Finding::Unclear,
                    Evidence::None => kept_or_changed(before, found),
                }
            }
            (Self::Removal { before, .. }, Some(found)) => kept_or_changed(before, found),
            (Self::Move { to, bytes, .. }, found) => {
                let there = fetcher.get_for_certain(to).await?;
                let there = there.as_ref().map(|there| there.body.as_slice());
                // A reply that was cut short may be this very entry.
                if found
                    .into_iter()
                    .chain(there)
                    .any(|body| Document::parse(body).is_err())
                {
                    return Ok(Finding::Unclear);
                }
                let has_arrived = there.is_some_and(|there| same_uid(bytes, there));
                let left_behind = found.filter(|found| same_uid(bytes, found));
                match (left_behind, has_arrived) {
                    (None, true) => Finding::Applied,
                    (Some(found), false) => kept_or_changed(bytes, found),
                    _ => Finding::Unclear,
                }
            }
        })
    }

    /// Judges the reply to the request. Only a clear success gives `Ok`.
    fn judge(self, response: &Response) -> Result<(), Doubt> {
        let refusal = |error| Err(Doubt::Refusal(error));
        match (response.status, cause_of(response)) {
            // A login page in front of the server also answers 200.
            (200, _) if is_web_page(response) => refusal(DavError::WebPage.into()),
            (200, _) if !response.body.trim_ascii().is_empty() => {
                refusal(ErrorKind::Dav.error(UNCLEAR_REPLY))
            }
            (200 | 201 | 204, _) => Ok(()),
            (400.., Some(Cause::Other(words))) => refusal(ErrorKind::Dav.error(words)),
            (400.., Some(Cause::UidTaken)) => refusal(ErrorKind::Conflict.error(NAME_TAKEN)),
            (500, Some(Cause::Exception)) => {
                refusal(ErrorKind::Dav.error("The server failed on the write (HTTP 500)."))
            }
            (412, _) => refusal(self.conflict()),
            (409, _) if self.is_create() => refusal(self.conflict()),
            (404 | 410, _) if !self.is_create() => refusal(self.conflict()),
            (status @ (300..=499 | 501 | 507), _) => refusal(DavError::Status(status).into()),
            (status, _) => Err(Doubt::Silence(DavError::Status(status))),
        }
    }
}

/// Sends writing requests.
#[derive(Clone)]
pub struct Exchange {
    /// This fetcher sends the write and the reads before it. It gives up early enough to leave time
    /// for `late`.
    pub early: Fetcher,
    /// This fetcher sends the reads that find out what became of a write. It may use all the time
    /// that is left.
    pub late: Fetcher,
    /// A write that tells other people was applied, but the server or a proxy failed on it.
    pub has_failed_while_notifying: Rc<Cell<bool>>,
}

impl Exchange {
    /// Sends the request once. Unless the `notice` is to go out, the server is asked to tell
    /// nobody.
    pub async fn send(&self, request: Request, goal: Goal<'_>, notice: Notice) -> Stored {
        let request = if notice.is_held_back() {
            object::without_reply(request)
        } else {
            request
        };
        let place = goal.place();
        let account = place.calendar.account();
        let delivery = self.early.to(&place.calendar).deliver(&request).await;
        let (doubt, status) = match delivery {
            Delivery::NeverLeft(error) => {
                return Err(ToolError::from(error).in_account(account).into());
            }
            Delivery::Answered(response) => match goal.judge(&response) {
                Ok(()) => return Ok(Etag::of(&response)),
                Err(doubt) => (doubt, Some(response.status)),
            },
            Delivery::TurnedAway(error) => (Doubt::Refusal(error.into()), None),
            Delivery::Unanswered(error) => (Doubt::Silence(error), None),
        };
        // sabre/dav sends its notices after it has checked the conditions, and before it stores
        // anything.
        let may_have_notified =
            notice.may_reach_others() && !matches!(status, Some(300..=399 | 404 | 412));
        let Err(mut error) = self.settle(doubt, goal, request.header("if-match")).await else {
            if may_have_notified && matches!(status, Some(500..)) {
                self.has_failed_while_notifying.set(true);
            }
            return Ok(None);
        };
        if status == Some(500) && quirks_at(&self.early, place).has_trash_bin {
            error = error.and(BLOCKED_BY_TRASH);
        }
        if may_have_notified {
            error = error.after_notices();
        }
        Err(WriteFailure {
            status: status.filter(|_| error.written != Written::Unknown),
            error: error.in_account(account),
        })
    }

    /// Finds out what became of a request whose reply leaves a doubt. It gives `Ok` if the request
    /// was applied after all.
    async fn settle(
        &self,
        doubt: Doubt,
        goal: Goal<'_>,
        condition: Option<&str>,
    ) -> Result<(), ToolError> {
        let mut finding = goal.look(&self.late, condition).await;
        for pause in PAUSES {
            if finding == Ok(Finding::Untouched) && matches!(doubt, Doubt::Silence(_)) {
                self.late.port.sleep(pause).await;
                finding = goal.look(&self.late, condition).await;
            }
        }
        // A server or a gateway that timed out may still be working on it.
        let may_be_at_work = matches!(
            doubt,
            Doubt::Silence(DavError::Transport(Failure::Timeout) | DavError::Status(202 | 504))
        );
        let (is_refusal, error) = match doubt {
            Doubt::Refusal(error) => (true, error),
            Doubt::Silence(cause) => (false, cause.into()),
        };
        let unknown = |error: ToolError, finding| error.and(finding).after(Written::Unknown);
        Err(match finding {
            Ok(Finding::Applied) => return Ok(()),
            Ok(Finding::Untouched) if is_refusal => error,
            Ok(Finding::Overtaken) if is_refusal => goal.conflict(),
            Ok(Finding::Untouched) if may_be_at_work => unknown(
                error,
                "When read again the change was not applied, but it may be yet.",
            ),
            Ok(Finding::Untouched) => error.after(Written::NotYet),
            Ok(Finding::Overtaken | Finding::Unclear) => unknown(
                error,
                "When read again, the entry was neither as before nor as written.",
            ),
            Err(_) => unknown(error, "Reading the entry again failed too."),
        })
    }
}

/// What is known of the server that has this place.
pub fn quirks_at(fetcher: &Fetcher, place: &Place) -> ServerQuirks {
    let (_, discovery) = fetcher.accounts.of(&place.calendar);
    discovery.quirks
}
