//! Writes by which occurrences pass from one entry to another: a split, a move, and taking either back.
//!
//! One copy is removed only when the other has just been seen. Another process may be doing the opposite at the same
//! moment, so the other copy is looked at again afterwards, and the removal is reversed if it has gone. Of two such
//! processes the later one always sees the loss, so the worst outcome is that the entry is there twice.

use super::exchange::{Goal, Stored, WriteFailure};
use super::writer::Writer;
use super::{Current, Handover, Notice, Operation};
use crate::calendar::edit::with_new_stamps;
use crate::calendar::fingerprint::{
    describe_properties, keeps_all_of, lost_in, same_content, same_recurrence,
};
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::dav::{DavError, Response, object};
use crate::machine::account::{Fetcher, TrashAction};
use crate::machine::error::{ErrorKind, ToolError, Written};
use std::collections::BTreeSet;

const OTHER_COPY_GONE: &str = "Conflict: the other copy of the entry, or the other half of the series, was changed, \
    moved or deleted meanwhile. List the calendars to see how things stand.";
const NOT_PUT_BACK: &str = "The other copy of the entry, or the other half of the series, has gone meanwhile, and this \
    one could not be put back as it was, so some occurrences may be in neither.";
const CANNOT_MOVE: &str = "This server cannot MOVE, and copying and deleting would cancel the meeting for its \
    attendees. Use the server's own app.";

impl Handover {
    /// Whether the other entry is there now, with the occurrences that it should have.
    pub async fn stands(&self, fetcher: &Fetcher) -> Result<bool, DavError> {
        let found = fetcher.get_for_certain(&self.other).await?;
        Ok(found.is_some_and(|found| same_recurrence(&self.others_bytes, &found.body)))
    }
}

impl Writer {
    /// Runs `removal`, which carries out `operation`, between two looks at the entry that keeps the occurrences.
    pub(super) async fn give_up(
        &self,
        operation: &Operation,
        handover: &Handover,
        removal: impl Future<Output = Stored>,
    ) -> Stored {
        if handover.is_threatened {
            // Only a stamp is written here, so a failure leaves both entries saying what they said before.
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
        if let Err(failure) = self.for_repairs().reverse(operation, etag.as_ref()).await {
            // The process that took the other copy away may have put this one back itself.
            let own = operation
                .current()
                .map(|before| Handover::giving_to(before.place(), before.bytes()));
            let is_back = async || own?.stands(&self.exchange.late).await.ok();
            if is_back().await != Some(true) {
                return Err(in_doubt(failure, NOT_PUT_BACK));
            }
        }
        Err(ErrorKind::Conflict.error(OTHER_COPY_GONE).into())
    }

    /// Gives the other entry a new ETag, so that a conditional write that is still on its way to it fails.
    async fn secure(&self, handover: &Handover) -> Result<(), WriteFailure> {
        let found = self.fetcher().get_for_certain(&handover.other).await?;
        let Some(found) =
            found.filter(|found| same_recurrence(&handover.others_bytes, &found.body))
        else {
            return Ok(());
        };
        let current = Current::of(self.fetcher(), &handover.other, found).await?;
        let Some(bytes) =
            with_new_stamps(current.bytes(), self.fetcher().port.wall_clock().instant())
        else {
            return Ok(());
        };
        self.replace(&current, &bytes, Notice::None).await.map(drop)
    }

    /// Takes back a write that took occurrences over, now that the other entry is certain not to give them up.
    pub async fn take_back(
        &self,
        operation: &Operation,
        etag: Option<&Etag>,
        handover: &Handover,
    ) -> Result<(), WriteFailure> {
        let Some((place, written)) = operation.result() else {
            return Ok(());
        };
        self.for_repairs()
            .withdraw(
                place,
                (written, etag),
                operation.current().map(Current::bytes),
                handover,
            )
            .await
    }

    /// Gives an entry that was just written its `earlier` version again or, without one, deletes it.
    async fn withdraw(
        &self,
        place: &Place,
        (written, etag): (&[u8], Option<&Etag>),
        earlier: Option<&[u8]>,
        handover: &Handover,
    ) -> Result<(), WriteFailure> {
        if earlier.is_none() && self.fetcher().get_for_certain(place).await?.is_none() {
            return Ok(());
        }
        let current = self.reread(place, written, etag).await?;
        let withdrawn = match earlier {
            Some(bytes) => {
                let operation = Operation::Replace {
                    current: current.clone(),
                    bytes: bytes.to_vec(),
                };
                self.give_up(
                    &operation,
                    handover,
                    self.replace(&current, bytes, Notice::None),
                )
                .await
            }
            None => {
                let operation = Operation::Delete {
                    current: current.clone(),
                };
                self.give_up(&operation, handover, self.delete(&current, Notice::None))
                    .await
            }
        };
        withdrawn.map(drop)
    }

    /// Reverses a replacement or a delete that was just made.
    async fn reverse(&self, operation: &Operation, etag: Option<&Etag>) -> Stored {
        let Some(before) = operation.current() else {
            return Ok(None);
        };
        let (place, bytes) = (before.place(), before.bytes());
        if let Some((_, written)) = operation.result() {
            return self
                .replace(
                    &self.reread(place, written, etag).await?,
                    bytes,
                    Notice::None,
                )
                .await;
        }
        let trash = self.fetcher().trash_of(&place.calendar).await?;
        let action = self.fetcher().trash_action(&trash, place, &[bytes]).await?;
        self.put_back(place, bytes, &action, Notice::None).await
    }

    /// Moves an entry. `copy` is what to store where MOVE cannot do it, and without one that is refused.
    pub(super) async fn relocate(
        &self,
        current: &Current,
        to: &Place,
        copy: Option<&[u8]>,
        trash: &TrashAction,
    ) -> Stored {
        let (from, bytes) = (current.place(), current.bytes());
        if let Some(copy) = copy.filter(|_| from.calendar.account() != to.calendar.account()) {
            return self.copy_then_delete(current, to, copy, trash).await;
        }
        self.empty_trash(to, trash).await?;
        let (request, goal) = (
            object::relocate(from, current.etag(), to),
            Goal::Move { from, to, bytes },
        );
        // RFC 4918 §9.9.4 gives 502 for a destination on another server, and a gateway gives it for any trouble.
        let status = |outcome: &Stored| outcome.as_ref().err().and_then(|failure| failure.status);
        let mut outcome = self
            .exchange
            .send(request.clone(), goal, Notice::None)
            .await;
        if status(&outcome) == Some(502)
            && self
                .fetcher()
                .accounts
                .of(&from.calendar)
                .1
                .quirks
                .may_disown_destinations
        {
            self.require_unchanged(current).await?;
            outcome = self
                .exchange
                .send(
                    object::with_bare_destination(request, to),
                    goal,
                    Notice::None,
                )
                .await;
        }
        match (status(&outcome), copy) {
            (Some(405 | 501), Some(copy)) => {
                self.copy_then_delete(current, to, copy, &TrashAction::None)
                    .await
            }
            (Some(405 | 501), None) => Err(ErrorKind::Dav.error(CANNOT_MOVE).into()),
            (Some(502), _) => Err(ToolError::from(DavError::DestinationDisowned)
                .after(Written::NotYet)
                .into()),
            _ => outcome.map(|_| None),
        }
    }

    async fn copy_then_delete(
        &self,
        original: &Current,
        to: &Place,
        bytes: &[u8],
        trash: &TrashAction,
    ) -> Stored {
        let from = original.place();
        let etag = self.put_back(to, bytes, trash, Notice::None).await?;
        let twice = |failure| {
            let (to, from) = (to.calendar.id(), from.calendar.id());
            in_doubt(
                failure,
                &format!("The entry was copied to {to}, and may still be in {from} too."),
            )
        };
        let copy = match self.fetcher().get_for_certain(to).await {
            Ok(Some(copy)) => copy,
            Ok(None) => return Err(twice(ErrorKind::Conflict.error(OTHER_COPY_GONE).into())),
            Err(error) => return Err(twice(error.into())),
        };
        let delete = async {
            match lost_in(bytes, &copy.body) {
                Some(lost) if lost.is_empty() => {}
                lost => return Err(not_kept(to, &lost.unwrap_or_default()).into()),
            }
            self.require_unchanged(original).await?;
            let (operation, to_copy) = (
                Operation::Delete {
                    current: original.clone(),
                },
                Handover::giving_to(to, &copy.body),
            );
            self.give_up(&operation, &to_copy, self.delete(original, Notice::None))
                .await
        };
        let is_ours = !is_edited(&copy, bytes, etag.as_ref());
        let failure = match delete.await {
            Ok(_) => return Ok(Etag::of(&copy).filter(|_| is_ours)),
            Err(failure) if failure.is_certain() && is_ours => failure,
            Err(failure) => return Err(twice(failure)),
        };
        let to_original = Handover::giving_to(from, original.bytes());
        match self
            .for_repairs()
            .withdraw(to, (&copy.body, None), None, &to_original)
            .await
        {
            Ok(()) => Err(failure),
            Err(second) => Err(twice(
                failure
                    .error
                    .and(&format!("Removing the copy failed too: {}", second.error))
                    .into(),
            )),
        }
    }
}

/// Whether somebody else has changed a copy since it was `written` and got that ETag.
/// Neither a rollback nor an undo may remove it then.
fn is_edited(copy: &Response, written: &[u8], etag: Option<&Etag>) -> bool {
    match etag.zip(Etag::of(copy)) {
        _ if same_content(written, &copy.body) => false,
        Some((ours, present)) => *ours != present,
        // Without ETags, a mere loss is taken for the server's doing, and anything new for somebody else's.
        None => !keeps_all_of(&copy.body, written),
    }
}

/// A failure after which it is not known how the two entries stand. `state` says what may be left.
fn in_doubt(failure: WriteFailure, state: &str) -> WriteFailure {
    failure.error.and(state).after(Written::Unknown).into()
}

/// The refusal of a move whose copy lacks those properties.
fn not_kept(to: &Place, lost: &BTreeSet<String>) -> ToolError {
    ErrorKind::Dav.error(format!(
        "The calendar {} did not keep the entry's {} unchanged, so the original stays. To move it all the same, \
         create it there anew and then delete it here.",
        to.calendar.id(),
        describe_properties(lost)
    ))
}
