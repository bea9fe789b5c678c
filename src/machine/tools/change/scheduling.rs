//! What a write means beyond the entry itself: whose copy it changes, who hears of it, and what an undo cannot mend.

use super::loss::Loss;
use super::target::WriteTarget;
use crate::calendar::fingerprint::differs_only_in;
use crate::calendar::meeting::{Audience, Recipients};
use crate::calendar::{Entry, Kind};
use crate::machine::query::Call;
use crate::machine::query::selection::locate;
use crate::machine::write::{Asking, Notice};

pub const NOBODY_IS_NOTIFIED: &str = "Nobody is notified.";

const REPLACES_ALARMS: &str =
    "This server then replaces their copies, so they lose any reminders of their own.";
const MAY_CANCEL_FOR_OTHERS: &str = "Warning: this series ends in a cancelled occurrence. If the organiser's copy does \
    too, this server (sabre/dav) answers a reply by cancelling the whole series for the other attendees, until the \
    organiser next edits it. To be safe, tell the organiser directly instead.";
const OWNER_HAS_TWO: &str = "The calendar's owner is invited too, and this server (Nextcloud) updates only one of their \
    copies, so another in their own calendar may stay as it is.";
const KEEPS_SINGLE_ANSWERS: &str = "Warning: this server (SOGo) goes on showing the organiser the answers that were given to changed occurrences.";

/// What a write does to an entry.
#[derive(Clone, Copy)]
pub enum WriteKind<'a> {
    Replaced(&'a Entry),
    Deleted,
    Restored,
}

/// The consequences of one write.
pub struct Scheduling {
    /// Whom the entry concerns, as seen by the person whose copy it is.
    pub audience: Audience,
    pub notice: Notice,
    /// Whom the server would write to. `None` if the entry concerns nobody else.
    pub recipients: Option<Recipients>,
    pub warnings: Vec<&'static str>,
    pub losses: Vec<Loss>,
    /// Whether the server sends notices about such an entry, if it says.
    schedules: Option<bool>,
    /// Says whose the calendar is, if it is not the user's and the entry has attendees.
    whose_copy: Option<String>,
}

impl Scheduling {
    pub fn of(call: &Call, held: &WriteTarget, kind: WriteKind) -> Self {
        let (entry, quirks) = (&held.entry, held.discovery.quirks);
        let is_unscheduled = entry.schedule.kind == Kind::Task && quirks.schedules_only_events;
        let schedules = if is_unscheduled {
            Some(false)
        } else {
            held.discovery.schedules()
        };
        let recipients =
            Recipients::of(entry, &held.sender).filter(|_| entry.schedule.kind != Kind::Journal);
        let notice = match recipients.filter(|_| schedules != Some(false)) {
            None => Notice::None,
            Some(recipients) if is_meant_for(recipients, held, kind) => Notice::Sent,
            Some(recipients) => quiet_notice(recipients, held, kind),
        };
        let (is_reply, is_request) = match notice {
            Notice::Sent => (
                recipients == Some(Recipients::Organizer),
                recipients == Some(Recipients::Attendees),
            ),
            _ => (false, false),
        };
        let invites_the_owner = held
            .ownership
            .owner
            .as_ref()
            .is_some_and(|owner| entry.invites(owner) && !entry.is_organized_by(owner));
        let warnings = [
            (
                is_request && held.ownership.is_nextcloud_share && invites_the_owner,
                OWNER_HAS_TWO,
            ),
            (
                is_request
                    && quirks.replaces_attendees_copies
                    && matches!(kind, WriteKind::Replaced(_)),
                REPLACES_ALARMS,
            ),
            (
                is_reply
                    && quirks.goes_by_last_status
                    && entry.ends_with_a_cancelled_part()
                    && entry.count_attendees() > 1,
                MAY_CANCEL_FOR_OTHERS,
            ),
            (
                is_reply
                    && quirks.schedules_one_part
                    && matches!(kind, WriteKind::Deleted)
                    && entry.parts().len() > 1,
                KEEPS_SINGLE_ANSWERS,
            ),
        ];
        Self {
            audience: Audience::of(entry, held.editing(call).holder()),
            notice,
            recipients,
            warnings: warnings
                .into_iter()
                .filter_map(|(applies, warning)| applies.then_some(warning))
                .collect(),
            losses: Vec::new(),
            schedules,
            whose_copy: whose_copy(held),
        }
    }

    /// Has a delete tell nobody after all, as far as the server allows.
    pub fn hold_back(&mut self, held: &WriteTarget) {
        self.notice = self.recipients.map_or(Notice::None, |recipients| {
            quiet_notice(recipients, held, WriteKind::Deleted)
        });
        self.warnings.clear();
    }

    pub fn is_a_reply(&self) -> bool {
        (self.recipients, self.notice) == (Some(Recipients::Organizer), Notice::Sent)
    }

    /// For an edit that nothing else calls for a question about. `is_significant` for a new time, rule or status.
    pub fn asking(&self, is_significant: bool) -> Asking {
        if is_significant && !self.is_in_own_calendar() {
            Asking::Always
        } else {
            Asking::Never
        }
    }

    pub fn is_in_own_calendar(&self) -> bool {
        self.whose_copy.is_none()
    }

    /// The sentences for a question.
    pub fn sentences(&self) -> String {
        let who = self
            .who_hears()
            .unwrap_or_else(|| NOBODY_IS_NOTIFIED.to_owned());
        self.whose_copy
            .iter()
            .map(String::as_str)
            .chain([who.as_str()])
            .chain(self.cautions())
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Notes the same for the model, which may see no question.
    pub fn note(&self, call: &Call) {
        self.whose_copy
            .iter()
            .cloned()
            .chain(self.who_hears())
            .for_each(|note| call.note(note));
        self.cautions().for_each(|note| call.note(note));
    }

    fn cautions(&self) -> impl Iterator<Item = &str> {
        self.warnings
            .iter()
            .copied()
            .chain(self.losses.iter().map(|loss| loss.sentence()))
    }

    fn who_hears(&self) -> Option<String> {
        let recipients = self.recipients?;
        let (who, whom) = match (recipients, self.audience) {
            (Recipients::Attendees, _)
            | (Recipients::LeftToAnApp | Recipients::NotAParty, Audience::Attendees) => {
                ("Its attendees", "the attendees")
            }
            (Recipients::Organizer, Audience::Attendees) if !self.notice.may_reach_others() => {
                ("Its attendees", "the attendees")
            }
            _ => ("Its organiser", "the organiser"),
        };
        Some(match (self.notice, recipients) {
            (Notice::Sent, _) if self.schedules.is_none() => {
                format!(
                    "{who} may be notified, but this server does not say whether it sends notices."
                )
            }
            (Notice::Sent, _) => format!("{who} may be notified."),
            (Notice::Possible, _) => {
                format!("{who} may be notified, although the server is asked to send nothing.")
            }
            (Notice::None, _) => {
                format!("This server sends no notices about it, so {whom} will not be told.")
            }
            (Notice::Suppressed, Recipients::LeftToAnApp) => {
                format!(
                    "The entry leaves notices to another app (SCHEDULE-AGENT), so {whom} will not be told by the server."
                )
            }
            (Notice::Suppressed, Recipients::NotAParty) => {
                format!(
                    "The server does not take this for a meeting of the calendar's user, so {whom} will not be told."
                )
            }
            (Notice::Suppressed, _) if self.is_in_own_calendar() => NOBODY_IS_NOTIFIED.to_owned(),
            (Notice::Suppressed, _) => {
                "Nobody is notified, so all other copies stay as they are.".to_owned()
            }
        })
    }
}

/// Whether the write is one that the other side should hear of.
fn is_meant_for(recipients: Recipients, held: &WriteTarget, kind: WriteKind) -> bool {
    let (entry, sender) = (&held.entry, &held.sender);
    // In a share the server would take a delete of the owner's copy for the user's own refusal.
    let speaks_for_holder = held
        .ownership
        .owner
        .as_ref()
        .is_none_or(|owner| owner.shares_any_with(sender));
    match (recipients, kind) {
        // The organiser's reminders are nobody else's business, and sending them would replace the attendees' own.
        (Recipients::Attendees, WriteKind::Replaced(new)) => {
            let has_only_new_alarms = || {
                differs_only_in(
                    &["VALARM"],
                    &entry.document.to_bytes(),
                    &new.document.to_bytes(),
                )
            };
            !(held.discovery.quirks.stays_quiet_when_asked && has_only_new_alarms())
        }
        (Recipients::Attendees, WriteKind::Deleted | WriteKind::Restored) => true,
        (Recipients::Organizer, WriteKind::Replaced(new)) => {
            let is_in_both = |slot| {
                [entry, new]
                    .into_iter()
                    .all(|one| locate(one, slot).is_ok())
            };
            entry
                .other_answers(new, sender)
                .into_iter()
                .any(|slot| speaks_for_holder || is_in_both(slot))
        }
        (Recipients::Organizer, WriteKind::Deleted | WriteKind::Restored) => speaks_for_holder,
        (Recipients::LeftToAnApp | Recipients::NotAParty, _) => false,
    }
}

/// The notice of a write that nobody should hear of. Silence is certain only where the server was seen to keep it.
fn quiet_notice(recipients: Recipients, held: &WriteTarget, kind: WriteKind) -> Notice {
    let quirks = held.discovery.quirks;
    let is_private_edit =
        recipients == Recipients::Organizer && matches!(kind, WriteKind::Replaced(_));
    if quirks.stays_quiet_when_asked || (quirks.replies_only_to_answers && is_private_edit) {
        Notice::Suppressed
    } else {
        Notice::Possible
    }
}

/// The sentence that says whose the calendar is, if it is not the user's and the entry has attendees.
pub fn whose_copy(held: &WriteTarget) -> Option<String> {
    let owner = held
        .ownership
        .owner
        .as_ref()
        .filter(|_| held.entry.has_attendees())?;
    // A question is made of our own words, so it takes an address only if that is nothing more.
    let is_plain = |address: &String| {
        address.len() <= 80
            && address
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "@.+-_/".contains(letter))
    };
    let owner = owner
        .emails()
        .next()
        .map(|address| address.scrubbed())
        .filter(is_plain);
    Some(format!(
        "The calendar belongs to {}, so it is their copy that changes.",
        owner.as_deref().unwrap_or("somebody else")
    ))
}
