//! Entering a finished call in the tally.

use super::outcomes::{UNKNOWN, says_not_applied};
use crate::simulation::entry::ORGANIZERS_VALUES;
use crate::simulation::world::World;
use crate::simulation::world::intent::{Action, OPTIONS};
use crate::simulation::world::ledger::{Operation, Write};
use crate::simulation::world::network::Fault;
use crate::simulation::world::tally::Seen;
use caldav_mcp::sim::Quirk;

impl World<'_> {
    pub(super) fn count_coverage(&mut self, index: usize) {
        let seen = [
            self.seen_in_outcome(index),
            self.seen_in_writes(index),
            self.seen_in_undo(index),
            self.seen_in_import(index),
            self.seen_in_arguments(index),
        ]
        .concat();
        for (happened, seen) in seen {
            self.tally.count_if(happened, seen);
        }
    }

    fn seen_in_arguments(&self, index: usize) -> Vec<(bool, Seen)> {
        let call = &self.calls[index];
        let is_used =
            |name| call.full_success().is_some() && !call.intent.arguments[name].is_null();
        OPTIONS.map(|name| (is_used(name), Seen::Used(name))).into()
    }

    fn seen_in_outcome(&self, index: usize) -> Vec<(bool, Seen)> {
        let call = &self.calls[index];
        let is_obscured = self
            .ledger
            .writes_of(index)
            .any(|write| write.fault.is_some_and(Fault::hides_outcome));
        let is_repeated = self
            .ledger
            .writes_of(index)
            .any(|write| write.fault == Some(Fault::Repeated));
        match &call.outcome {
            Some(Ok(_)) if call.full_success().is_some() => vec![
                (true, Seen::Succeeded(call.intent.tool)),
                (is_obscured, Seen::LostReplyFoundApplied),
                (is_repeated, Seen::RepeatFoundApplied),
            ],
            Some(Ok(_)) => vec![(!call.intent.is_import(), Seen::StoppedPartWay)],
            Some(Err(text)) if says_not_applied(text) => vec![
                (
                    true,
                    if is_obscured {
                        Seen::LostReplyFoundNotApplied
                    } else {
                        Seen::SaidNothingChanged
                    },
                ),
                (
                    call.intent.is_undo() && call.asked_at.is_none(),
                    Seen::UndoRefused,
                ),
            ],
            Some(Err(text)) => vec![(text.contains(UNKNOWN), Seen::SaidUnknown)],
            None => Vec::new(),
        }
    }

    fn seen_in_writes(&self, index: usize) -> Vec<(bool, Seen)> {
        let call = &self.calls[index];
        let applied: Vec<_> = self
            .ledger
            .writes_of(index)
            .filter(|write| write.is_applied())
            .collect();
        let has = |operation| applied.iter().any(|write| write.operation == operation);
        let effect = self.ledger.net_effect(index);
        let is_a_reply = |write: &&Write| {
            let has_edits = |state: &Option<_>| {
                Option::as_deref(state).map(|text: &str| text.contains(ORGANIZERS_VALUES))
            };
            let action = call.intent.changes[write.change].action;
            action != Action::Undo
                && write.intended.iter().any(|own| {
                    (has_edits(&own.before), has_edits(&own.after)) == (Some(true), Some(false))
                })
        };
        let mut seen = vec![
            (has(Operation::RestoreFromTrash), Seen::RestoredFromTrash),
            (has(Operation::RemoveFromTrash), Seen::RemovedFromTrash),
            (
                applied.iter().any(is_a_reply),
                Seen::ReplyWithoutPrivateEdits,
            ),
            (
                effect
                    .iter()
                    .any(|own| own.before.is_none() && own.after.is_none()),
                Seen::CopyTakenBack,
            ),
            (
                !self.last_copies_removed_by(index).is_empty()
                    && effect
                        .iter()
                        .any(|own| own.before.is_some() && own.before == own.after),
                Seen::RemovalReversed,
            ),
        ];
        if let ([change], Some(_)) = (call.intent.changes.as_slice(), call.full_success()) {
            seen.push((
                change.takes_subtasks
                    && applied.len() > 1
                    && effect
                        .iter()
                        .any(|own| own.spot.name.starts_with("subtask")),
                Seen::TookSubtasksAlong,
            ));
            if let Some((from, to)) = change.target.as_ref().zip(change.destination.as_ref()) {
                let respells = self.servers[to.account].profile.has(Quirk::Respells);
                seen.extend([
                    (has(Operation::Put), Seen::MovedByCopy),
                    (from.account != to.account, Seen::MovedBetweenAccounts),
                    (
                        has(Operation::Put) && respells,
                        Seen::MovedToRespellingServer,
                    ),
                ]);
            }
        }
        seen
    }

    fn seen_in_undo(&self, index: usize) -> Vec<(bool, Seen)> {
        let undo = &self.calls[index];
        let Some(id) = undo.intent.arguments["change_id"]
            .as_str()
            .filter(|_| undo.full_success().is_some())
        else {
            return Vec::new();
        };
        let Some(undone) = self
            .calls
            .iter()
            .find(|call| call.change_id.as_deref() == Some(id))
        else {
            return Vec::new();
        };
        let author = &self.processes[undone.process];
        let is_elsewhere = undone.process != undo.process;
        vec![
            (
                is_elsewhere && !author.is_running(),
                Seen::UndoneAfterRestart,
            ),
            (
                is_elsewhere && author.has_crashed && undone.outcome.is_none(),
                Seen::UndoneAfterCrashInMidWrite,
            ),
            (
                is_elsewhere && author.is_running(),
                Seen::UndoneBySecondProcess,
            ),
            (
                is_elsewhere && undone.ended_at > undo.ended_at,
                Seen::UndoneInMidChange,
            ),
            (undone.intent.tool == "split_series", Seen::UndoneSplit),
            (undone.intent.is_batch(), Seen::UndoneBatch),
        ]
    }
}
