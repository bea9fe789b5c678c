//! Writes by which occurrences pass from one entry to another: a split, a move, and taking either
//! back.
//!
//! One copy is removed only when the other has just been seen. Another process may be doing the
//! opposite at the same moment, so the other copy is looked at again afterwards, and the removal is
//! reversed if it has gone. Of two such processes the later one always sees the loss, so the worst
//! outcome is that the entry is there twice.

use super::exchange::{Stored, WriteFailure};
use super::writer::Writer;
use super::{Current, Handover, Notice, Operation};
use crate::calendar::edit::with_new_stamps;
use crate::calendar::fingerprint::same_recurrence;
use crate::dav::DavError;
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Written};

pub(super) const OTHER_COPY_GONE: &str = "Conflict: the other copy of the entry, or the other half \
    of the series, was changed, moved or deleted meanwhile. List the calendars to see how things \
    stand.";
const NOT_PUT_BACK: &str = "The other copy of the entry, or the other half of the series, has gone \
    meanwhile, and this one could not be put back as it was, so some occurrences may be in \
    neither.";

impl Handover {
    /// Whether the other entry is there now, with the occurrences that it should have.
    pub async fn stands(&self, fetcher: &Fetcher) -> Result<bool, DavError> {
        let found = fetcher.get_for_certain(&self.other).await?;
        Ok(found.is_some_and(|found| same_recurrence(&self.others_bytes, &found.body)))
    }
}

impl Writer {
    /// Runs `removal`, which carries out `operation`, between two looks at the entry that keeps the
    /// occurrences.
    pub(super) async fn give_up(
        &self,
        operation: &Operation,
        handover: &Handover,
        removal: impl Future<Output = Stored>,
    ) -> Stored {
        if handover.is_threatened {
            // Only a stamp is written here, so a failure leaves both entries saying what they said
            // before.
            self.secure(handover)
                .await
                .map_err(|failure| failure.error.after(Written::Nothing))?;
        }
        if !handover.stands(self.fetcher()).await? {
            return Err(ErrorKind::Conflict.error(OTHER_COPY_GONE).into());
        }
        let etag = removal.await?;
        if handover.stands(&self.exchange.late).await != Ok(false) {
            return Ok(etag);
        }
        if let Err(failure) = self.for_repairs().reverse(operation, etag.as_ref()).await
            // The process that took the other copy away may have put this one back itself.
            && !self.is_back(operation).await
        {
            return Err(in_doubt(failure, NOT_PUT_BACK));
        }
        Err(ErrorKind::Conflict.error(OTHER_COPY_GONE).into())
    }

    /// Whether the entry is seen to have the occurrences that it had before the operation.
    async fn is_back(&self, operation: &Operation) -> bool {
        let Some(before) = operation.current() else {
            return false;
        };
        let to_itself = Handover::giving_to(before.place(), before.bytes());
        to_itself.stands(&self.exchange.late).await == Ok(true)
    }

    /// Gives the other entry a new ETag, so that a conditional write that is still on its way to it
    /// fails.
    async fn secure(&self, handover: &Handover) -> Result<(), WriteFailure> {
        let Some(found) = self.fetcher().get_for_certain(&handover.other).await? else {
            return Ok(());
        };
        if !same_recurrence(&handover.others_bytes, &found.body) {
            return Ok(());
        }
        let current = self.current(&handover.other, found).await?;
        let now = self.fetcher().port.wall_clock().instant();
        if let Some(bytes) = with_new_stamps(current.bytes(), now) {
            self.replace(&current, &bytes, Notice::None).await?;
        }
        Ok(())
    }

    /// Takes back a write that took occurrences over, now that the other entry is certain not to
    /// give them up.
    pub async fn take_back(
        &self,
        operation: &Operation,
        etag: Option<&Etag>,
        handover: &Handover,
    ) -> Result<(), WriteFailure> {
        let Some((place, written)) = operation.result() else {
            return Ok(());
        };
        let writer = self.for_repairs();
        let Some(before) = operation.current() else {
            return writer.remove_copy(place, written, etag, handover).await;
        };
        let current = writer.reread(place, written, etag).await?;
        let reverse = Operation::Replace {
            current: current.clone(),
            bytes: before.bytes().to_vec(),
        };
        let replace = writer.replace(&current, before.bytes(), Notice::None);
        writer.give_up(&reverse, handover, replace).await?;
        Ok(())
    }

    /// Deletes an entry that was just created as `written`, and whose occurrences the other entry
    /// of the handover has too.
    pub(super) async fn remove_copy(
        &self,
        place: &Place,
        written: &[u8],
        etag: Option<&Etag>,
        handover: &Handover,
    ) -> Result<(), WriteFailure> {
        if self.fetcher().get_for_certain(place).await?.is_none() {
            return Ok(());
        }
        let current = self.reread(place, written, etag).await?;
        self.delete_beside(&current, handover).await?;
        Ok(())
    }

    /// Deletes an entry while the other entry of the handover keeps its occurrences.
    pub(super) async fn delete_beside(&self, current: &Current, handover: &Handover) -> Stored {
        let operation = Operation::Delete {
            current: current.clone(),
        };
        let delete = self.delete(current, Notice::None);
        self.give_up(&operation, handover, delete).await
    }

    /// Reverses a replacement or a delete that was just made.
    async fn reverse(&self, operation: &Operation, etag: Option<&Etag>) -> Stored {
        let Some(before) = operation.current() else {
            return Ok(None);
        };
        let (place, bytes) = (before.place(), before.bytes());
        if let Some((_, written)) = operation.result() {
            let current = self.reread(place, written, etag).await?;
            return self.replace(&current, bytes, Notice::None).await;
        }
        let trash = self.fetcher().trash_of(&place.calendar).await?;
        let action = self.fetcher().trash_action(&trash, place, &[bytes]).await?;
        self.put_back(place, bytes, &action, Notice::None).await
    }
}

/// A failure after which it is not known how the two entries stand. `state` says what may be left.
pub(super) fn in_doubt(failure: WriteFailure, state: &str) -> WriteFailure {
    failure.error.and(state).after(Written::Unknown).into()
}
