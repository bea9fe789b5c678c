//! What a write means beyond the entry itself: whose copy it changes, who hears of it, and what an
//! undo cannot mend.

use super::target::WriteTarget;
use crate::calendar::fingerprint::differs_only_in;
use crate::calendar::meeting::{Audience, Recipients};
use crate::calendar::{Entry, Kind};
use crate::machine::query::Call;
use crate::machine::query::selection::locate;
use crate::machine::write::Notice;
use crate::machine::write::question::{Consequences, Loss, Notification, Owner, Party};

const REPLACES_ALARMS: &str =
    "This server then replaces their copies, so they lose any reminders of their own.";
const MAY_CANCEL_FOR_OTHERS: &str = "Warning: this series ends in a cancelled occurrence. If the \
    organiser's copy does too, this server (sabre/dav) answers a reply by cancelling the whole \
    series for the other attendees, until the organiser next edits it. To be safe, tell the \
    organiser directly instead.";
const OWNER_HAS_TWO: &str = "The calendar's owner is invited too, and this server (Nextcloud) \
    updates only one of their copies, so another in their own calendar may stay as it is.";
const KEEPS_SINGLE_ANSWERS: &str = "Warning: this server (SOGo) goes on showing the organiser the \
    answers that were given to changed occurrences.";

/// What a write does to an entry.
#[derive(Clone, Copy)]
pub enum WriteKind<'a> {
    /// The entry is replaced with this version.
    Replaced(&'a Entry),
    Deleted,
    /// The entry is put back after a delete.
    Restored,
}

/// What one write means for the other people in a meeting, and for an undo.
pub struct Scheduling {
    /// Whom the entry concerns, as seen by the person whose copy it is.
    pub audience: Audience,
    pub notice: Notice,
    /// Whom the server would write to, if the entry concerns anybody else.
    pub recipients: Option<Recipients>,
    pub warnings: Vec<&'static str>,
    pub losses: Vec<Loss>,
    /// Whether the server sends notices about such an entry, if it says.
    schedules: Option<bool>,
    /// The calendar's owner, if that is not the user and the entry has attendees.
    owner: Option<Owner>,
}

impl Scheduling {
    /// Works out who hears of that write. The caller adds any losses.
    pub fn of(call: &Call, target: &WriteTarget, kind: WriteKind) -> Self {
        let entry = &target.entry;
        let schedules = match entry.schedule.kind {
            Kind::Task if target.discovery.quirks.schedules_only_events => Some(false),
            _ => target.discovery.schedules(),
        };
        let recipients = match entry.schedule.kind {
            Kind::Journal => None,
            Kind::Event | Kind::Task => Recipients::of(entry, &target.sender),
        };
        let notice = match recipients {
            None => Notice::None,
            Some(_) if schedules == Some(false) => Notice::None,
            Some(recipients) if is_meant_for(recipients, target, kind) => Notice::Sent,
            Some(recipients) => quiet_notice(recipients, target, kind),
        };
        let warnings = match (notice, recipients) {
            (Notice::Sent, Some(Recipients::Attendees)) => warnings_on_a_request(target, kind),
            (Notice::Sent, Some(Recipients::Organizer)) => warnings_on_a_reply(target, kind),
            _ => Vec::new(),
        };
        Self {
            audience: Audience::of(entry, target.editing(call).holder()),
            notice,
            recipients,
            warnings,
            losses: Vec::new(),
            schedules,
            owner: target.other_owner(),
        }
    }

    /// Has a delete tell nobody after all, as far as the server allows.
    pub fn hold_back(&mut self, target: &WriteTarget) {
        self.notice = match self.recipients {
            Some(recipients) => quiet_notice(recipients, target, WriteKind::Deleted),
            None => Notice::None,
        };
        self.warnings.clear();
    }

    /// Whether the write sends an answer to the organiser.
    pub fn is_a_reply(&self) -> bool {
        self.recipients == Some(Recipients::Organizer) && self.notice == Notice::Sent
    }

    /// Whether the write leaves other people's copies of a meeting alone, but for any notices.
    pub fn is_in_own_calendar(&self) -> bool {
        self.owner.is_none()
    }

    /// The facts for a question.
    pub fn consequences(&self) -> Consequences {
        Consequences {
            owner: self.owner.clone(),
            notification: self.notification().unwrap_or_default(),
            warnings: self.warnings.clone(),
            losses: self.losses.clone(),
        }
    }

    /// Notes the same facts for the model, which may see no question.
    pub fn note(&self, call: &Call) {
        if let Some(owner) = &self.owner {
            call.note(owner.sentence());
        }
        if let Some(notification) = self.notification() {
            call.note(notification.sentence());
        }
        for caution in self.consequences().cautions() {
            call.note(caution);
        }
    }

    /// Who hears of the write, if the entry concerns anybody else.
    fn notification(&self) -> Option<Notification> {
        let recipients = self.recipients?;
        let party = match (recipients, self.audience) {
            (Recipients::Attendees, _) => Party::Attendees,
            (Recipients::Organizer, _) if self.notice.may_reach_others() => Party::Organizer,
            (_, Audience::Attendees) => Party::Attendees,
            _ => Party::Organizer,
        };
        Some(match (self.notice, recipients) {
            (Notice::Sent, _) if self.schedules.is_none() => Notification::Uncertain(party),
            (Notice::Sent, _) => Notification::Sent(party),
            (Notice::Possible, _) => Notification::Unwanted(party),
            (Notice::None, _) => Notification::Unsupported(party),
            (Notice::Suppressed, Recipients::LeftToAnApp) => Notification::LeftToAnApp(party),
            (Notice::Suppressed, Recipients::NotAParty) => Notification::NotAParty(party),
            (Notice::Suppressed, _) if self.is_in_own_calendar() => Notification::Nobody,
            (Notice::Suppressed, _) => Notification::OnlyThisCopy,
        })
    }
}

/// What this server does wrong when it sends the organiser's change to the attendees.
fn warnings_on_a_request(target: &WriteTarget, kind: WriteKind) -> Vec<&'static str> {
    let (entry, ownership) = (&target.entry, &target.ownership);
    let mut warnings = Vec::new();
    if let Some(owner) = &ownership.owner
        && ownership.is_nextcloud_share
        && entry.invites(owner)
        && !entry.is_organized_by(owner)
    {
        warnings.push(OWNER_HAS_TWO);
    }
    if target.discovery.quirks.replaces_attendees_copies && matches!(kind, WriteKind::Replaced(_)) {
        warnings.push(REPLACES_ALARMS);
    }
    warnings
}

/// What this server does wrong when it sends an attendee's answer to the organiser.
fn warnings_on_a_reply(target: &WriteTarget, kind: WriteKind) -> Vec<&'static str> {
    let (entry, quirks) = (&target.entry, target.discovery.quirks);
    let mut warnings = Vec::new();
    if quirks.goes_by_last_status
        && entry.ends_with_a_cancelled_part()
        && entry.count_attendees() > 1
    {
        warnings.push(MAY_CANCEL_FOR_OTHERS);
    }
    if quirks.schedules_one_part && matches!(kind, WriteKind::Deleted) && entry.parts().len() > 1 {
        warnings.push(KEEPS_SINGLE_ANSWERS);
    }
    warnings
}

/// Whether the write is one that the other side should hear of.
fn is_meant_for(recipients: Recipients, target: &WriteTarget, kind: WriteKind) -> bool {
    let (entry, sender) = (&target.entry, &target.sender);
    // In a share the server would take a delete of the owner's copy for the user's own refusal.
    let owner = target.ownership.owner.as_ref();
    let speaks_for_holder = owner.is_none_or(|owner| owner.shares_any_with(sender));
    match (recipients, kind) {
        // The organiser's reminders are nobody else's business, and sending them would replace the
        // attendees' own.
        (Recipients::Attendees, WriteKind::Replaced(new)) => {
            !(target.discovery.quirks.stays_quiet_when_asked && differ_only_in_alarms(entry, new))
        }
        (Recipients::Attendees, WriteKind::Deleted | WriteKind::Restored) => true,
        (Recipients::Organizer, WriteKind::Replaced(new)) => {
            let is_in_both = |slot| locate(entry, slot).is_ok() && locate(new, slot).is_ok();
            let mut slots_with_new_answers = entry.other_answers(new, sender).into_iter();
            slots_with_new_answers.any(|slot| speaks_for_holder || is_in_both(slot))
        }
        (Recipients::Organizer, WriteKind::Deleted | WriteKind::Restored) => speaks_for_holder,
        (Recipients::LeftToAnApp | Recipients::NotAParty, _) => false,
    }
}

fn differ_only_in_alarms(one: &Entry, other: &Entry) -> bool {
    differs_only_in(
        &["VALARM"],
        &one.document.to_bytes(),
        &other.document.to_bytes(),
    )
}

/// The notice of a write that nobody should hear of. Silence is certain only where the server was
/// seen to keep it.
fn quiet_notice(recipients: Recipients, target: &WriteTarget, kind: WriteKind) -> Notice {
    let quirks = target.discovery.quirks;
    let is_private_edit =
        recipients == Recipients::Organizer && matches!(kind, WriteKind::Replaced(_));
    if quirks.stays_quiet_when_asked || (quirks.replies_only_to_answers && is_private_edit) {
        Notice::Suppressed
    } else {
        Notice::Possible
    }
}
