//! One step of a plan, as the requests that it takes.

use super::exchange::{CONFLICT, Exchange, Goal, NAME_TAKEN, Stored, WriteFailure};
use super::{Current, Notice, Operation, Origin, Write};
use crate::calendar::edit::without_forced_notices;
use crate::calendar::fingerprint::{differs_only_in, same_content, same_stamps};
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::dav::{Response, object, trash};
use crate::machine::account::{Delivery, Fetcher, TrashAction};
use crate::machine::error::{ErrorKind, Written};
use std::rc::Rc;
use std::time::Duration;

/// The time that is kept back from a write, for finding out what became of it.
pub const TIME_TO_READ_AGAIN: Duration = Duration::from_secs(8);

const ONLY_ANNOUNCED: &str = "The other people may have been told, but a later request failed. So \
    the entry is as it was sent to them, which leaves out any text or time of the user's own.";
const NOT_ANNOUNCED: &str = "The entry is back in the calendar, but the last request failed, so \
    the other people may not have been told. Repeat the undo to tell them.";

/// How often a request that finishes a step is sent again while the server is in trouble.
const RETRIES: usize = 2;

/// Carries out steps.
pub struct Writer {
    pub(super) exchange: Exchange,
}

impl Writer {
    pub fn new(fetcher: &Fetcher) -> Self {
        let early = fetcher.on(fetcher.port.reserving(TIME_TO_READ_AGAIN));
        Self {
            exchange: Exchange {
                early,
                late: fetcher.clone(),
                has_failed_while_notifying: Rc::default(),
            },
        }
    }

    /// A writer that may use all the time that is left, to mend what a failure has left half done.
    pub(super) fn for_repairs(&self) -> Self {
        Self {
            exchange: Exchange {
                early: self.exchange.late.clone(),
                ..self.exchange.clone()
            },
        }
    }

    /// The fetcher for reads that come before a write.
    pub fn fetcher(&self) -> &Fetcher {
        &self.exchange.early
    }

    /// Checks that all is still as the operation expects.
    pub async fn check(&self, operation: &Operation) -> Result<(), WriteFailure> {
        // SOGo ignores several preconditions, and most servers ignore If-Match on MOVE.
        if let Operation::Move { to: place, .. }
        | Operation::Create {
            place,
            origin: Origin::History(_) | Origin::File(_),
            ..
        } = operation
            && self.fetcher().get(place).await?.is_some()
        {
            return Err(ErrorKind::Conflict.error(NAME_TAKEN).into());
        }
        match operation.current() {
            Some(current) => self.require_unchanged(current).await,
            None => Ok(()),
        }
    }

    /// Fails if the entry is no longer as it was read.
    ///
    /// This compares the content too, because SOGo reuses an ETag after a delete, and because an
    /// ETag that came from the `getetag` property was read after the body.
    pub(super) async fn require_unchanged(&self, current: &Current) -> Result<(), WriteFailure> {
        match self.fetcher().get(current.place()).await? {
            Some(now)
                if now.header("etag") == current.etag_header()
                    && same_content(&now.body, current.bytes()) =>
            {
                Ok(())
            }
            _ => Err(ErrorKind::Conflict.error(CONFLICT).into()),
        }
    }

    /// Makes the step, if all is still as it expects.
    pub async fn perform(&self, write: &Write) -> Stored {
        self.check(&write.operation).await?;
        let requests = self.perform_checked(write);
        match &write.handover {
            Some(handover) if handover.gives() => {
                self.give_up(&write.operation, handover, requests).await
            }
            _ => requests.await,
        }
    }

    /// Sends the requests of a step that has just been checked.
    async fn perform_checked(&self, write: &Write) -> Stored {
        let (notice, announcements) = (write.notice, &write.announcements[..]);
        match &write.operation {
            Operation::Create {
                place,
                bytes,
                origin,
            } => match origin {
                Origin::New => {
                    let request = object::create(place, bytes);
                    self.exchange
                        .send(request, Goal::NewEntry { place }, notice)
                        .await
                }
                Origin::File(trash) => self.put_back(place, bytes, trash, notice).await,
                Origin::History(trash) if announcements.is_empty() => {
                    self.put_back(place, bytes, trash, notice).await
                }
                Origin::History(trash) => {
                    let etag = self
                        .put_back(place, bytes, trash, Notice::Suppressed)
                        .await?;
                    self.announce_return(place, bytes, etag.as_ref(), announcements)
                        .await
                        .map_err(|failure| halfway(failure, NOT_ANNOUNCED))
                }
            },
            Operation::Replace { current, bytes } if announcements.is_empty() => {
                self.replace(current, bytes, notice).await
            }
            Operation::Replace { current, bytes } => {
                let announced = self.announce(current.clone(), announcements).await?;
                let writer = self.for_repairs();
                persist(async || writer.store_quietly(&announced, announcements, bytes).await)
                    .await
                    .map_err(|failure| halfway(failure, ONLY_ANNOUNCED))
            }
            Operation::Delete { current } if announcements.is_empty() => {
                self.delete(current, notice).await
            }
            Operation::Delete { current } => {
                let announced = self.announce(current.clone(), announcements).await?;
                let writer = self.for_repairs();
                persist(async || writer.delete(&announced, Notice::Suppressed).await)
                    .await
                    .map_err(|failure| halfway(failure, ONLY_ANNOUNCED))
            }
            Operation::Move {
                current,
                to,
                copy,
                trash,
            } => self.relocate(current, to, copy.as_deref(), trash).await,
        }
    }

    /// Tells the other people of a meeting that has just been put back as `bytes`, and leaves it
    /// so.
    async fn announce_return(
        &self,
        place: &Place,
        bytes: &[u8],
        etag: Option<&Etag>,
        announcements: &[Vec<u8>],
    ) -> Stored {
        let restored = self.reread(place, bytes, etag).await?;
        let announced = self.announce(restored, announcements).await?;
        self.store_quietly(&announced, announcements, bytes).await
    }

    /// Stores each version in turn for the server to send, and gives the entry as the last one
    /// leaves it.
    async fn announce(
        &self,
        mut current: Current,
        versions: &[Vec<u8>],
    ) -> Result<Current, WriteFailure> {
        for (number, version) in versions.iter().enumerate() {
            let etag = match self.replace(&current, version, Notice::Sent).await {
                Ok(etag) => etag,
                Err(failure) if number == 0 => return Err(failure),
                Err(failure) => return Err(halfway(failure, ONLY_ANNOUNCED)),
            };
            let writer = self.for_repairs();
            let stored = writer.reread(current.place(), version, etag.as_ref()).await;
            current = stored.map_err(|failure| halfway(failure, ONLY_ANNOUNCED))?;
        }
        Ok(current)
    }

    /// Stores `bytes` over an entry that has had the `earlier` versions, and tells nobody. If the
    /// last of those versions says the same, the entry stays as the server has left it.
    async fn store_quietly(&self, current: &Current, earlier: &[Vec<u8>], bytes: &[u8]) -> Stored {
        if !earlier.last().is_some_and(|last| same_content(last, bytes)) {
            return self.replace(current, bytes, Notice::Suppressed).await;
        }
        match without_forced_notices(current.bytes()) {
            Some(bytes) => self.replace(current, &bytes, Notice::Suppressed).await,
            None => Ok(Some(current.etag().clone())),
        }
    }

    pub(super) async fn replace(&self, current: &Current, bytes: &[u8], notice: Notice) -> Stored {
        let (place, before) = (current.place(), current.bytes());
        let request = object::replace(place, current.etag(), bytes);
        let goal = Goal::Edit {
            place,
            before,
            bytes,
        };
        self.exchange.send(request, goal, notice).await
    }

    pub(super) async fn delete(&self, current: &Current, notice: Notice) -> Stored {
        let (place, before) = (current.place(), current.bytes());
        let request = object::delete(place, current.etag());
        let goal = Goal::Removal { place, before };
        self.exchange.send(request, goal, notice).await
    }

    /// Stores an entry under a name that it has had before, or has in another calendar.
    pub(super) async fn put_back(
        &self,
        place: &Place,
        bytes: &[u8],
        trash: &TrashAction,
        notice: Notice,
    ) -> Stored {
        let TrashAction::Restore(trashed) = trash else {
            self.empty_trash(place, trash).await?;
            let request = object::create(place, bytes);
            let goal = Goal::KnownEntry { place, bytes };
            return self.exchange.send(request, goal, notice).await;
        };
        let goal = Goal::KnownEntry {
            place,
            bytes: &trashed.bytes,
        };
        self.exchange
            .send(trash::restore(&place.calendar, trashed), goal, Notice::None)
            .await?;
        let finish = async {
            let restored = self
                .reread(place, &trashed.bytes, Some(&trashed.etag))
                .await?;
            self.store_quietly(&restored, std::slice::from_ref(&trashed.bytes), bytes)
                .await
        };
        let needs_no_more =
            same_content(&trashed.bytes, bytes) && without_forced_notices(&trashed.bytes).is_none();
        match finish.await {
            // The step is complete, whatever has kept the entry from being read again.
            Err(_) if needs_no_more => Ok(Some(trashed.etag.clone())),
            outcome => outcome.map_err(|failure| halfway(failure, NOT_ANNOUNCED)),
        }
    }

    /// Removes the deleted versions that would keep an entry out of that place. If one stays, the
    /// write itself fails.
    pub(super) async fn empty_trash(
        &self,
        place: &Place,
        action: &TrashAction,
    ) -> Result<(), WriteFailure> {
        let deleted = match action {
            TrashAction::None => &[],
            TrashAction::Restore(trashed) => std::slice::from_ref(trashed),
            TrashAction::Discard(deleted) => deleted.as_slice(),
        };
        for trashed in deleted {
            let request = trash::discard(trashed);
            let delivery = self.fetcher().to(&place.calendar).deliver(&request).await;
            if let Delivery::NeverLeft(error) = delivery {
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// Reads an entry that was just `written`, for a further write. It fails if somebody has
    /// changed the entry since.
    pub(super) async fn reread(
        &self,
        place: &Place,
        written: &[u8],
        etag: Option<&Etag>,
    ) -> Result<Current, WriteFailure> {
        match self.fetcher().get(place).await? {
            Some(found) if is_as_written(&found, written, etag) => self.current(place, found).await,
            _ => Err(ErrorKind::Conflict.error(CONFLICT).into()),
        }
    }

    /// The entry in the reply to a GET that was just made, for a write that follows at once.
    pub(super) async fn current(
        &self,
        place: &Place,
        found: Response,
    ) -> Result<Current, WriteFailure> {
        let came_with_its_etag = Etag::of(&found).is_some();
        let current = Current::of(self.fetcher(), place, found).await?;
        // An ETag that had to be asked for afterwards may be that of somebody else's later version.
        if !came_with_its_etag {
            self.require_unchanged(&current).await?;
        }
        Ok(current)
    }
}

/// Whether `found` is the server's spelling of the version that was `written` and got that ETag.
pub(super) fn is_as_written(found: &Response, written: &[u8], etag: Option<&Etag>) -> bool {
    let is_ours = || match etag {
        Some(etag) => Etag::of(found).as_ref() == Some(etag),
        // A server that gives no ETag has changed the entry, and a scheduling one may have reset
        // somebody's answer.
        None => differs_only_in(&["ATTENDEE", "ORGANIZER"], &found.body, written),
    };
    // The stamps are compared because SOGo gives another entry the same ETag.
    same_content(&found.body, written) || (same_stamps(&found.body, written) && is_ours())
}

/// The failure of a later request, where an earlier one of the same step stands. `state` says what
/// is left.
fn halfway(failure: WriteFailure, state: &str) -> WriteFailure {
    failure.error.and(state).after_earlier_writes().into()
}

/// Repeats a conditional write that was seen not to be applied, and was not refused either.
async fn persist(write: impl AsyncFn() -> Stored) -> Stored {
    let mut outcome = write().await;
    for _ in 0..RETRIES {
        if let Err(failure) = &outcome
            && failure.error.written == Written::NotYet
        {
            outcome = write().await;
        }
    }
    outcome
}
