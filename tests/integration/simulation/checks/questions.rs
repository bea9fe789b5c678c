//! Which writes need a yes. That follows from the call, the entry and the server, and is the same
//! on every route.

use super::verdict::{Verdict, ensure};
use crate::simulation::account::{INVITATION, MEETING, SERIES};
use crate::simulation::entry::{family, has_other_people, master, name};
use crate::simulation::world::World;
use crate::simulation::world::client::APPROVAL_LIFE_MILLIS;
use crate::simulation::world::intent::{Action, Change, Intent};
use crate::simulation::world::tally::Seen;
use crate::support::{KnownServers, Question};
use caldav_mcp::sim::{Profile, Quirk};

/// When a change needs the person's yes.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Never,
    /// It is known that this server sends nothing, unless a fault has kept the engine from learning
    /// what it is.
    IfServerIsUnknown,
    Always,
}

fn always_asks(intent: &Intent) -> bool {
    intent.is_batch()
        || intent.changes.iter().any(|change| {
            !matches!(
                change.action,
                Action::Create | Action::Update | Action::Complete
            )
        })
}

/// Whether the call could lead to a question, on some server.
pub fn may_ask(intent: &Intent) -> bool {
    let is_sensitive = |change: &Change| {
        [MEETING, INVITATION, SERIES]
            .iter()
            .any(|one| change.family.as_deref() == Some(one.family))
    };
    always_asks(intent) || intent.changes.iter().any(is_sensitive)
}

/// Whether that change to that entry needs a yes, if it is a call of its own.
fn need(change: &Change, entry: &str, profile: &Profile) -> Need {
    let is_whole_series = change.occurrence.is_none()
        && entry.contains("BEGIN:VEVENT")
        && master(entry).iter().any(|line| name(line) == "RRULE");
    if change.action != Action::Update || !is_whole_series && !has_other_people(entry) {
        return Need::Never;
    }
    let is_own_text_edit =
        family(entry) == INVITATION.family && keeps_attendees_edits_private(profile);
    let is_quiet = profile.has(Quirk::NoScheduling) || is_own_text_edit;
    if is_quiet && !is_whole_series && !change.touches.contains(&"DTSTART") {
        Need::IfServerIsUnknown
    } else {
        Need::Always
    }
}

/// Whether the server is one that is known to send nothing when an attendee edits the text of their
/// copy. These are sabre/dav, Cyrus and SOGo.
fn keeps_attendees_edits_private(profile: &Profile) -> bool {
    let measured = [
        Profile::indexed,
        Profile::indexed_without_sync,
        Profile::nextcloud,
        Profile::nextcloud_30,
        Profile::posteo,
        Profile::fastmail,
        Profile::sogo,
    ];
    measured.iter().any(|known| known().name == profile.name)
}

impl World<'_> {
    pub fn check_question_is_needed(&self, index: usize, question: &Question) -> Verdict {
        let call = &self.calls[index];
        let may_be_unknown = self
            .ledger
            .incidents
            .iter()
            .any(|incident| incident.is_in_discovery);
        let is_needed = |change: &Change| {
            let Some(spot) = &change.target else {
                return false;
            };
            let entries = self
                .ledger
                .states_since(spot, call.started_at.unwrap())
                .into_iter()
                .flatten();
            let mut needs =
                entries.map(|entry| need(change, entry, &self.servers[spot.account].profile));
            needs.any(|need| {
                need == Need::Always || need == Need::IfServerIsUnknown && may_be_unknown
            })
        };
        ensure!(
            always_asks(&call.intent) || call.intent.changes.iter().any(is_needed),
            NoNeedlessQuestion,
            "{call}: {}",
            question.text
        );
        Ok(())
    }

    /// Checks that a write which needs a yes has one that has not expired.
    pub(super) fn check_approval(&mut self, write: usize) -> Verdict {
        let write = &self.ledger.writes[write];
        let call = &self.calls[write.author];
        let needs_yes = write.intended.iter().any(|transition| {
            let (change, profile) = (
                &call.intent.changes[write.change],
                &self.servers[transition.spot.account].profile,
            );
            transition
                .before
                .as_ref()
                .is_some_and(|entry| need(change, entry, profile) == Need::Always)
        });
        if needs_yes || always_asks(&call.intent) || call.asked_at.is_some() {
            let is_approved = call
                .said_yes_after
                .is_some_and(|millis| millis <= APPROVAL_LIFE_MILLIS);
            ensure!(
                is_approved,
                NoGuardedWriteWithoutYes,
                "{:?} for {call}",
                write.operation
            );
            self.tally.count(Seen::ApprovedWrite(self.setup.route));
        }
        Ok(())
    }
}
