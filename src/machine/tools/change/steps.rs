//! The steps that replace an entry, delete it or put it back.
//!
//! Every tool builds its steps here, so that the rules on other people and on losses hold for all
//! of them.

use super::delivery::{Dispatch, Versions};
use super::scheduling::{Scheduling, WriteKind};
use super::target::WriteTarget;
use crate::calendar::fingerprint::same_content;
use crate::calendar::meeting::{Audience, Recipients};
use crate::calendar::{Entry, edit};
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::query::Call;
use crate::machine::write::question::Loss;
use crate::machine::write::{Current, Fallback, Notice, Operation, Origin, Write};
use std::collections::BTreeSet;
use std::time::Duration;

/// The time that a delete spends on looking for duplicates, which only its undo needs to know of.
const TIME_FOR_DUPLICATES: Duration = Duration::from_secs(3);

const WITHOUT_ATTACHMENTS: &str = "The server had deleted the attached files, so the entry is back \
    without them. Attach them again in a calendar app.";

const WITHOUT_HIDDEN_ALARMS: &str =
    "This calendar hides alarms from apps (SOGo), so any that the entry had do not come back.";
const AS_PLAIN_LINKS: &str = "The server would not store the organiser's attached files in the \
    user's copy, so that now has plain links to them.";

impl WriteTarget {
    fn write(&self, operation: Operation, scheduling: &Scheduling) -> Write {
        Write::new(self.entry.schedule.kind, operation, scheduling.notice)
    }

    /// The step that replaces the entry with `new`.
    pub fn replacement(
        &self,
        call: &Call,
        current: Current,
        new: &Entry,
    ) -> Result<(Write, Scheduling)> {
        self.require_whole()?;
        // Earlier changes of a batch share this write, so the server compares it with what it has.
        let stored = if self.entry.has_attendees() && current.stored_bytes() != current.bytes() {
            Entry::parse(current.stored_bytes(), call.viewer()).map_err(|_| ToolError::bug())?
        } else {
            self.entry.clone()
        };
        let step = |new: &Entry| -> Result<(Write, Scheduling)> {
            let mut scheduling = Scheduling::of(call, self, WriteKind::Replaced(new));
            let dispatch = Dispatch {
                target: self,
                stored: &stored,
                new,
                context: self.sending(call),
            };
            let Versions {
                announcements,
                bytes,
            } = dispatch.versions(&mut scheduling)?;
            let current = current.clone();
            let mut write = self.write(Operation::Replace { current, bytes }, &scheduling);
            write.announcements = announcements;
            Ok((write, scheduling))
        };
        let (mut write, mut scheduling) = step(new)?;
        let is_attendee = scheduling.audience == Audience::Organizer;
        if !is_attendee && !dropped_attachments(&self.entry, new).is_empty() {
            scheduling.losses.push(Loss::Attachments);
        }
        if self.would_hide(new) {
            scheduling.losses.push(Loss::Vanishes);
        }
        // The server has no file that only an earlier version had, and an attendee's account never
        // had any.
        let doubtful = if is_attendee {
            edit::managed_attachments(new)
        } else {
            dropped_attachments(new, &self.entry)
        };
        write.fallback = self.fallback(call, new, &doubtful, |plain| Ok(step(plain)?.0))?;
        Ok((write, scheduling))
    }

    /// What to do if the server refuses `entry` because it lacks the files of the `doubtful`
    /// attachments. `step` builds the write.
    fn fallback(
        &self,
        call: &Call,
        entry: &Entry,
        doubtful: &BTreeSet<String>,
        step: impl Fn(&Entry) -> Result<Write>,
    ) -> Result<Option<Fallback>> {
        if doubtful.is_empty() {
            return Ok(None);
        }
        let context = self.editing(call);
        let note = match Audience::of(entry, context.holder()) {
            Audience::Organizer => AS_PLAIN_LINKS,
            _ => WITHOUT_ATTACHMENTS,
        };
        let write = Box::new(step(&edit::without_attachments(entry, doubtful, context)?)?);
        Ok(Some(Fallback { write, note }))
    }

    /// The step that deletes the whole entry.
    pub async fn deletion(&self, call: &Call, current: Current) -> Result<(Write, Scheduling)> {
        let place = current.place().clone();
        if call.caldav().is_in_the_trash(&place).await? {
            return fail(
                "This server (Nextcloud) cannot delete the entry while its trash bin holds an \
                 earlier one of the same name. Have the calendar's owner remove that from the \
                 trash bin in the Calendar app, then try again.",
            );
        }
        let mut scheduling = Scheduling::of(call, self, WriteKind::Deleted);
        let last_notice = self
            .notice_before_delete(call, &scheduling)
            .unwrap_or_else(|_| {
                // No right reply can be made, and that must not keep the user from deleting their
                // copy.
                scheduling.hold_back(self);
                None
            });
        let owns_files = scheduling.audience != Audience::Organizer
            && !edit::managed_attachments(&self.entry).is_empty();
        if owns_files {
            scheduling.losses.push(Loss::Attachments);
        }
        if self.hides_alarms {
            scheduling.losses.push(Loss::HiddenAlarms);
        }
        if self.ownership.is_nextcloud_share {
            scheduling.losses.push(Loss::InOwnersTrash);
        }
        let mut write = self.write(Operation::Delete { current }, &scheduling);
        write.announcements = Vec::from_iter(last_notice);
        if call.config().history {
            let call = call.for_at_most(TIME_FOR_DUPLICATES);
            write.duplicates = call.reader().other_copies(&self.entry, &place).await.len();
        }
        Ok((write, scheduling))
    }

    /// The version to send before the entry is deleted, where the delete itself would send the
    /// wrong notice or none.
    fn notice_before_delete(
        &self,
        call: &Call,
        scheduling: &Scheduling,
    ) -> Result<Option<Vec<u8>>> {
        if scheduling.notice != Notice::Sent {
            return Ok(None);
        }
        let context = self.sending(call);
        // In a share, Nextcloud schedules a DELETE in the owner's name alone.
        let has_another_sender = !self.sender.shares_any_with(&self.ownership.sender)
            && self.ownership.is_nextcloud_share;
        let version = match scheduling.recipients {
            Some(Recipients::Attendees) if has_another_sender => {
                Some(edit::with_all_cancelled(&self.entry, context)?)
            }
            Some(Recipients::Organizer) => {
                let (declined, _) = edit::reply(&self.entry, None, "DECLINED", context)?;
                let public = edit::without_private_edits(&self.entry, &declined, context)?;
                let is_private =
                    !same_content(&public.document.to_bytes(), &declined.document.to_bytes());
                let would_be_blank =
                    self.discovery.quirks.blanks_answers_on_delete && self.entry.parts().len() > 1;
                (has_another_sender || is_private || would_be_blank).then_some(public)
            }
            _ => None,
        };
        Ok(version.map(|version| version.document.to_bytes()))
    }

    /// The step that puts a deleted entry back. `bytes` are those that it had, and `last_notice` is
    /// any version that was sent before its delete.
    pub async fn restoration(
        &self,
        call: &Call,
        place: &Place,
        bytes: &[u8],
        last_notice: Option<&[u8]>,
    ) -> Result<(Write, Scheduling)> {
        let mut scheduling = Scheduling::of(call, self, WriteKind::Restored);
        // A record of 0.2.0 does not hold the version that its delete sent, so that is worked out
        // again.
        let last_notice = last_notice
            .map(<[u8]>::to_vec)
            .or_else(|| self.notice_before_delete(call, &scheduling).ok()?);
        let mut versions = vec![bytes];
        if let Some(last_notice) = &last_notice {
            versions.push(last_notice);
        }
        let trash = call.caldav().trash_action(place, &versions).await?;
        if trash.discards_other_than(&versions) {
            return Err(ErrorKind::Conflict.error(
                "The trash bin holds another version of the entry than the one that was deleted \
                 then, and undoing would erase that. Undo later changes first, or restore it in \
                 the Calendar app.",
            ));
        }
        if self.hides_alarms {
            scheduling.warnings.push(WITHOUT_HIDDEN_ALARMS);
        }
        let revived = edit::revive(&self.entry, self.editing(call))?;
        let step = |entry: &Entry| -> Result<Write> {
            let operation = Operation::Create {
                place: place.clone(),
                bytes: entry.document.to_bytes(),
                origin: Origin::History(trash.clone()),
            };
            Ok(Write {
                announcements: self.notices_after_return(call, entry, &scheduling)?,
                ..self.write(operation, &scheduling)
            })
        };
        let entry = match &revived {
            Some(revived) if scheduling.notice == Notice::Sent => revived,
            _ => &self.entry,
        };
        let fallback = self.fallback(call, entry, &edit::managed_attachments(entry), step)?;
        let write = Write {
            fallback,
            ..step(entry)?
        };
        Ok((write, scheduling))
    }

    /// The step that sends the notices of a meeting which has been put back without them, if any
    /// are missing.
    pub fn reannouncement(
        &self,
        call: &Call,
        current: Current,
    ) -> Result<Option<(Write, Scheduling)>> {
        let scheduling = Scheduling::of(call, self, WriteKind::Restored);
        let revived = edit::revive(&self.entry, self.editing(call))?;
        let entry = revived.as_ref().unwrap_or(&self.entry);
        let announcements = self.notices_after_return(call, entry, &scheduling)?;
        if announcements.is_empty() {
            return Ok(None);
        }
        let bytes = entry.document.to_bytes();
        let mut write = self.write(Operation::Replace { current, bytes }, &scheduling);
        write.announcements = announcements;
        Ok(Some((write, scheduling)))
    }

    /// The versions to send once a deleted meeting is back, where storing it cannot send the right
    /// notices itself.
    fn notices_after_return(
        &self,
        call: &Call,
        entry: &Entry,
        scheduling: &Scheduling,
    ) -> Result<Vec<Vec<u8>>> {
        if scheduling.notice != Notice::Sent {
            return Ok(Vec::new());
        }
        let (context, quirks) = (self.sending(call), self.discovery.quirks);
        // A copy whose series was moved has no public version, and goes back as it is.
        let public = if scheduling.is_a_reply() {
            edit::without_private_edits(entry, entry, context).ok()
        } else {
            None
        };
        if quirks.replies_only_to_answers && scheduling.is_a_reply() {
            // The answer must be seen to change, and of a series with overrides SOGo would send one
            // of those instead.
            let Some(public) = public.filter(|public| public.parts().len() == 1) else {
                return Ok(Vec::new());
            };
            let (declined, _) = edit::reply(&public, None, "DECLINED", context)?;
            return Ok(vec![
                declined.document.to_bytes(),
                public.document.to_bytes(),
            ]);
        }
        let public = public.filter(|public| {
            !same_content(&public.document.to_bytes(), &entry.document.to_bytes())
        });
        if public.is_none() && !quirks.notifies_before_storing {
            return Ok(Vec::new());
        }
        let forced = edit::with_forced_notices(public.as_ref().unwrap_or(entry), context)?;
        Ok(vec![forced.document.to_bytes()])
    }
}

/// The ids of the managed attachments that `old` has and `new` lacks.
fn dropped_attachments(old: &Entry, new: &Entry) -> BTreeSet<String> {
    &edit::managed_attachments(old) - &edit::managed_attachments(new)
}

/// Refuses an edit by which the server would delete an attached file, because only a dropped
/// occurrence has it.
pub fn require_attachments_in(old: &Entry, new: &Entry) -> Result<()> {
    if !dropped_attachments(old, new).is_empty() {
        return fail(
            "That would drop a changed occurrence with an attached file, which the server would \
             then delete for good. Save the file in a calendar app and delete that occurrence \
             first.",
        );
    }
    Ok(())
}
