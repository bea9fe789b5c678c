//! Moving an entry to another calendar: with MOVE, or else as a copy and a delete.

use super::exchange::{Goal, Stored, WriteFailure, quirks_at};
use super::handover::{OTHER_COPY_GONE, in_doubt};
use super::writer::Writer;
use super::{Current, Handover, Notice};
use crate::calendar::fingerprint::{describe_properties, keeps_all_of, lost_in, same_content};
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::dav::{DavError, Response, object};
use crate::machine::account::TrashAction;
use crate::machine::error::{ErrorKind, ToolError, Written};
use crate::message::message;
use std::collections::BTreeSet;

const CANNOT_MOVE: &str = "This server cannot MOVE, and copying and deleting would cancel the \
    meeting for its attendees. Use the server's own app.";

impl Writer {
    /// Moves an entry. `copy` is what to store where MOVE cannot do it. Without a copy, such a move
    /// is refused.
    pub(super) async fn relocate(
        &self,
        current: &Current,
        to: &Place,
        copy: Option<&[u8]>,
        trash: &TrashAction,
    ) -> Stored {
        let (from, bytes) = (current.place(), current.bytes());
        if let Some(copy) = copy
            && from.calendar.account() != to.calendar.account()
        {
            return self.copy_then_delete(current, to, copy, trash).await;
        }
        self.empty_trash(to, trash).await?;
        let request = object::relocate(from, current.etag(), to);
        let goal = Goal::Move { from, to, bytes };
        let mut outcome = self
            .exchange
            .send(request.clone(), goal, Notice::None)
            .await;
        // RFC 4918 §9.9.4 gives 502 for a destination on another server, and a gateway gives it for
        // any trouble.
        if failure_status(&outcome) == Some(502)
            && quirks_at(self.fetcher(), from).may_disown_destinations
        {
            self.require_unchanged(current).await?;
            let request = object::with_bare_destination(request, to);
            outcome = self.exchange.send(request, goal, Notice::None).await;
        }
        match (failure_status(&outcome), copy) {
            (Some(405 | 501), Some(copy)) => {
                self.copy_then_delete(current, to, copy, &TrashAction::None)
                    .await
            }
            (Some(405 | 501), None) => Err(ErrorKind::Dav.error(CANNOT_MOVE).into()),
            (Some(502), _) => {
                let error = ToolError::from(DavError::DestinationDisowned);
                Err(error.after(Written::NotYet).into())
            }
            _ => outcome.map(|_| None),
        }
    }

    /// Stores `bytes` at the destination, and deletes the original. If that certainly stays, the
    /// copy is removed again.
    async fn copy_then_delete(
        &self,
        original: &Current,
        to: &Place,
        bytes: &[u8],
        trash: &TrashAction,
    ) -> Stored {
        let from = original.place();
        let etag = self.put_back(to, bytes, trash, Notice::None).await?;
        let left_in_both = |failure: WriteFailure| {
            let (to, from) = (to.calendar.id(), from.calendar.id());
            let state = format!("The entry was copied to {to}, and may still be in {from} too.");
            in_doubt(failure, &state)
        };
        let copy = match self.fetcher().get_for_certain(to).await {
            Ok(Some(copy)) => copy,
            Ok(None) => {
                return Err(left_in_both(
                    ErrorKind::Conflict.error(OTHER_COPY_GONE).into(),
                ));
            }
            Err(error) => return Err(left_in_both(error.into())),
        };
        let is_ours = !is_edited(&copy, bytes, etag.as_ref());
        let failure = match self.delete_original(original, to, bytes, &copy).await {
            Ok(_) if is_ours => return Ok(Etag::of(&copy)),
            Ok(_) => return Ok(None),
            Err(failure) if failure.is_certain() && is_ours => failure,
            Err(failure) => return Err(left_in_both(failure)),
        };
        let to_original = Handover::giving_to(from, original.bytes());
        let writer = self.for_repairs();
        match writer.remove_copy(to, &copy.body, None, &to_original).await {
            Ok(()) => Err(failure),
            Err(second) => {
                let cause = message!["Removing the copy failed too: ", second.error.message()];
                Err(left_in_both(failure.error.and(cause).into()))
            }
        }
    }

    /// Deletes the original, if the `copy` that was read at `to` has all that was `written` there.
    async fn delete_original(
        &self,
        original: &Current,
        to: &Place,
        written: &[u8],
        copy: &Response,
    ) -> Stored {
        match lost_in(written, &copy.body) {
            Some(lost) if lost.is_empty() => {}
            lost => return Err(not_kept(to, &lost.unwrap_or_default()).into()),
        }
        self.require_unchanged(original).await?;
        let to_copy = Handover::giving_to(to, &copy.body);
        self.delete_beside(original, &to_copy).await
    }
}

fn failure_status(outcome: &Stored) -> Option<u16> {
    outcome.as_ref().err()?.status
}

/// Whether somebody else has changed a copy since it was `written` and got that ETag. Neither a
/// rollback nor an undo may remove it then.
fn is_edited(copy: &Response, written: &[u8], etag: Option<&Etag>) -> bool {
    if same_content(written, &copy.body) {
        return false;
    }
    match etag.zip(Etag::of(copy)) {
        Some((ours, present)) => *ours != present,
        // Without ETags, a mere loss is taken for the server's doing, and anything new for somebody
        // else's.
        None => !keeps_all_of(&copy.body, written),
    }
}

/// The refusal of a move whose copy lacks those properties.
fn not_kept(to: &Place, lost: &BTreeSet<String>) -> ToolError {
    ErrorKind::Dav.error(format!(
        "The calendar {} did not keep the entry's {} unchanged, so the original stays. To move \
         it all the same, create it there anew and then delete it here.",
        to.calendar.id(),
        describe_properties(lost)
    ))
}
