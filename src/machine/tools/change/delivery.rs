//! Getting a change to a meeting through the server's scheduling as it was meant.
//!
//! Each known server sends some changes wrongly. Where another form of the change is sent rightly,
//! that form is stored first. Where none is, the change is refused with the alternative.
//! `docs/servers.md` lists the cases.

use super::scheduling::Scheduling;
use super::target::WriteTarget;
use crate::calendar::Entry;
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::edit::{self, Context, PartChanges};
use crate::calendar::fingerprint::{same_content, same_in};
use crate::calendar::meeting::Recipients;
use crate::machine::error::{Result, fail};
use crate::machine::query::selection::locate;
use crate::machine::write::Notice;

/// The most parts of a series that are sent to SOGo one by one. Each costs two requests.
const MAX_SEPARATE_PARTS: usize = 20;

const ANSWER_DIRECTLY: &str = "Answer the whole series instead, or tell the organiser directly. To \
    take the occurrence out of the user's own calendar, use delete_event.";
const MAY_NOT_HEAR_OF_DELETE: &str = "Warning: this server may not show the organiser that the \
    user misses that occurrence, so tell them directly.";
const MAY_NOT_HEAR_OF_ANSWER: &str = "Warning: if the organiser is on this server (Cyrus), their \
    calendar may not show a reply to one occurrence of this series, so tell them directly as well.";

/// What to store for a change: the versions that the server sends, in order, and the one that
/// stays.
pub struct Versions {
    pub announcements: Vec<Vec<u8>>,
    pub bytes: Vec<u8>,
}

/// A change from the `stored` version of a meeting to a `new` one, on its way to the server.
pub struct Dispatch<'a> {
    pub target: &'a WriteTarget,
    pub stored: &'a Entry,
    pub new: &'a Entry,
    /// The context for versions that are written in the sender's name.
    pub context: Context<'a>,
}

impl Dispatch<'_> {
    /// Works out the versions to store, and adds any warnings to `scheduling`.
    pub fn versions(&self, scheduling: &mut Scheduling) -> Result<Versions> {
        let as_it_is = || Versions {
            announcements: Vec::new(),
            bytes: self.new.document.to_bytes(),
        };
        if scheduling.notice == Notice::None {
            return Ok(as_it_is());
        }
        match scheduling.recipients {
            Some(Recipients::Attendees) if scheduling.notice == Notice::Sent => self.as_organizer(),
            Some(Recipients::Organizer) => {
                self.require_harmless_for_the_organizer()?;
                if scheduling.notice == Notice::Sent {
                    self.as_a_reply(scheduling)
                } else {
                    Ok(as_it_is())
                }
            }
            _ => Ok(as_it_is()),
        }
    }

    /// The versions by which the organiser's change reaches the attendees.
    fn as_organizer(&self) -> Result<Versions> {
        let (quirks, stored) = (self.target.discovery.quirks, self.stored);
        let mut new = self.new.clone();
        if quirks.misses_new_rules
            && new.parts().len() == 1
            && !self.agree_in(&["RRULE", "RDATE", "EXDATE"])
        {
            if !new.schedule.recurs() {
                return fail(
                    "This server (DAViCal) would not tell the attendees that the meeting no \
                     longer repeats. End the series with COUNT=1 or UNTIL in `recurrence` \
                     instead.",
                );
            }
            new = edit::with_an_override(&new, self.context)?;
        }
        let mut announcements = Vec::new();
        if quirks.misses_status_changes {
            if let Some(forced) = edit::with_forced_statuses(stored, &new, self.context)? {
                announcements.push(forced.document.to_bytes());
            }
        } else if quirks.schedules_one_part {
            // A part that SOGo does not send must keep its SEQUENCE, or the attendees' replies to
            // it count as outdated.
            new = edit::with_unchanged_parts_of(stored, &new, self.context)?;
            announcements = self.one_part_at_a_time(&new)?;
            // SOGo takes an override without RSVP for changed until it is stored once more, so the
            // stored version is written first.
            if stored.has_an_override_without_rsvp() && PartChanges::between(stored, &new).master {
                if announcements.is_empty() {
                    announcements.push(new.document.to_bytes());
                }
                announcements.insert(0, stored.document.to_bytes());
            }
        }
        Ok(Versions {
            announcements,
            bytes: new.document.to_bytes(),
        })
    }

    /// Refuses a write to an attendee's copy that the server would turn into an answer which the
    /// user has not given.
    fn require_harmless_for_the_organizer(&self) -> Result<()> {
        let (quirks, sender) = (self.target.discovery.quirks, &self.target.sender);
        if quirks.has_one_answer_per_series && self.new.has_different_answers(sender) {
            return fail(format!(
                "This server (DAViCal) keeps one answer for a whole series, so the organiser \
                 would see the answer to one occurrence as the answer to all. {ANSWER_DIRECTLY}"
            ));
        }
        let has_answered = !self
            .stored
            .main_details()
            .has_replied(sender, "NEEDS-ACTION");
        let whole_times =
            |entry: &Entry| (entry.schedule.whole().start, entry.schedule.whole().end);
        if quirks.has_one_answer_per_series
            && has_answered
            && whole_times(self.stored) != whole_times(self.new)
        {
            return fail(
                "This server (DAViCal) takes back the user's answer when their own copy gets \
                 another time. Ask the organiser to move the meeting, or create an event of the \
                 user's own for that time.",
            );
        }
        let comes_back = !deleted_between(self.new, self.stored).is_empty();
        if quirks.declines_on_undelete && comes_back {
            return fail(
                "This server (SOGo) would tell the organiser that the user declines the whole \
                 series, if a deleted occurrence of it came back. Ask the organiser to send it \
                 again.",
            );
        }
        if quirks.declines_on_undelete && PartChanges::between(self.stored, self.new).drops_one {
            return fail(
                "This server (SOGo) would tell the organiser that the user declines the whole \
                 series, if a changed occurrence of it were deleted. Decline that occurrence \
                 with respond_to_event instead.",
            );
        }
        Ok(())
    }

    /// The versions by which an attendee's answer, and none of their private edits, reaches the
    /// organiser.
    fn as_a_reply(&self, scheduling: &mut Scheduling) -> Result<Versions> {
        let (quirks, stored) = (self.target.discovery.quirks, self.stored);
        let deleted = deleted_between(stored, self.new);
        if quirks.misses_answers_to_counted_series {
            self.check_counted_series(&deleted, scheduling)?;
        }
        let mut reply = self.new.clone();
        if quirks.misses_deleted_occurrences && quirks.has_one_answer_per_series {
            if !deleted.is_empty() {
                scheduling.warnings.push(MAY_NOT_HEAR_OF_DELETE);
            }
        } else if quirks.misses_deleted_occurrences {
            reply = edit::with_declined_overrides(stored, &reply, &deleted, self.context)?;
        }
        let reply = edit::without_private_edits(stored, &reply, self.context)?;
        let (mut announcements, bytes) = (Vec::new(), self.new.document.to_bytes());
        if quirks.schedules_one_part {
            let changes_series = !deleted.is_empty()
                || stored
                    .other_answers(&reply, &self.target.sender)
                    .contains(&None);
            if deleted.len() > 1 || (changes_series && stored.has_an_override_without_rsvp()) {
                return fail(
                    "This server (SOGo) would not pass that on to the organiser: it misses a \
                     second deleted occurrence in one write, and any change to the series once \
                     an occurrence has been answered or edited alone. Answer single occurrences \
                     with respond_to_event, or answer in SOGo's own pages.",
                );
            }
            announcements = self.one_part_at_a_time(&reply)?;
        }
        let reply = reply.document.to_bytes();
        if announcements.is_empty() && !same_content(&reply, &bytes) {
            announcements.push(reply);
        }
        Ok(Versions {
            announcements,
            bytes,
        })
    }

    /// Refuses or warns of an answer that Cyrus would lose. In the organiser's copy, it cannot find
    /// an occurrence that comes from a rule with COUNT or from an RDATE, except for the first.
    fn check_counted_series(&self, deleted: &[When], scheduling: &mut Scheduling) -> Result<()> {
        let (schedule, sender) = (&self.stored.schedule, &self.target.sender);
        let is_missed = |slot: &When| {
            schedule.is_counted_or_extra(*slot) && schedule.whole().anchor() != Some(*slot)
        };
        // Bringing an occurrence back needs no news, since the organiser's copy has missed its
        // deletion too.
        let is_there = |slot: &When| locate(self.stored, Some(*slot)).is_ok();
        let missed = self
            .stored
            .other_answers(self.new, sender)
            .into_iter()
            .flatten()
            .filter(is_missed)
            .filter(is_there);
        let (deletes, answers): (Vec<_>, Vec<_>) = missed.partition(|slot| deleted.contains(slot));
        if !answers.is_empty() && self.stored.is_organized_in_the_domain_of(sender) {
            return fail(format!(
                "This server (Cyrus) would not show a reply to one occurrence of this series in \
                 the organiser's calendar. {ANSWER_DIRECTLY}"
            ));
        }
        if !answers.is_empty() {
            scheduling.warnings.push(MAY_NOT_HEAR_OF_ANSWER);
        }
        if !deletes.is_empty() {
            scheduling.warnings.push(MAY_NOT_HEAR_OF_DELETE);
        }
        Ok(())
    }

    /// The versions that lead to `new` by changing one part each. SOGo schedules only the last
    /// changed override of a PUT, and the master only if no override has changed.
    fn one_part_at_a_time(&self, new: &Entry) -> Result<Vec<Vec<u8>>> {
        let changes = PartChanges::between(self.stored, new);
        if changes.overrides.is_empty() {
            return Ok(Vec::new());
        }
        if changes.drops_one || changes.overrides.len() > MAX_SEPARATE_PARTS {
            return fail(
                "This server (SOGo) passes on one changed occurrence at a time, so the other \
                 people would get only a part of this change. Change single occurrences, or make \
                 the change in SOGo's own pages.",
            );
        }
        Ok(changes.one_at_a_time(self.stored, new))
    }

    /// Whether the stored and the new version are the same in those properties.
    fn agree_in(&self, properties: &[&str]) -> bool {
        same_in(
            properties,
            &self.stored.document.to_bytes(),
            &self.new.document.to_bytes(),
        )
    }
}

/// The occurrences that `before` has and that are deleted in `after`.
fn deleted_between(before: &Entry, after: &Entry) -> Vec<When> {
    let budget = Budget::for_one_series();
    let mut deleted = after.schedule.deleted_slots(&budget);
    deleted.retain(|&slot| before.schedule.occurrence_at(slot, &budget).is_some());
    deleted
}
