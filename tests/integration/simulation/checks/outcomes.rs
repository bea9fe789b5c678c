//! Holds what the reply to a write says against the ledger.

use super::imports::is_partial_in_bulk;
use super::verdict::{Verdict, ensure};
use crate::simulation::account::TASK;
use crate::simulation::entry::{content, value};
use crate::simulation::world::World;
use crate::simulation::world::intent::{Action, Change};
use crate::simulation::world::ledger::{Actor, State, Transition, Write, joined};
use crate::simulation::world::network::Fault;
use crate::simulation::world::servers::Spot;
use serde_json::Value;

pub const NOTHING_CHANGED: &str = "Nothing was changed";
pub const UNKNOWN: &str = "It is unknown whether";
pub const PARTLY: &str = "Only a part of the change was made";
/// The ways to say that a call, or the step at which it stopped, has left the calendar as it was.
const NOT_APPLIED: [&str; 4] = [
    NOTHING_CHANGED,
    "This calendar is as it was",
    "A late write is still possible",
    "That one was not applied",
];

pub fn says_not_applied(text: &str) -> bool {
    NOT_APPLIED.iter().any(|words| text.contains(words))
}

impl World<'_> {
    /// Checks that the reply to a write says what has happened on the servers.
    pub(super) fn check_outcome(&self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let Some(outcome) = &call.outcome else {
            return Ok(());
        };
        if call.intent.changes.is_empty() {
            return Ok(());
        }
        match outcome {
            Ok(result) if call.intent.is_import() => self.check_import_result(index, result)?,
            Ok(result) if call.intent.is_undo() && is_partial_in_bulk(result) => {
                self.check_partial_bulk_undo(index, result)?
            }
            Ok(result) if call.full_success().is_some() => {
                let is_done =
                    (0..call.intent.changes.len()).all(|change| self.is_done(index, change));
                ensure!(
                    is_done,
                    ReplyTellsWhatHappened,
                    "{call} did not do it, but says {result}"
                );
            }
            Ok(result) => self.check_partial_result(index, result)?,
            Err(text) if text.contains(UNKNOWN) => {
                ensure!(
                    self.may_be_unsure(index),
                    ReplyTellsWhatHappened,
                    "{call} could know, but says: {text}"
                );
            }
            Err(text) if text.contains(PARTLY) => {
                let has_written = self
                    .ledger
                    .writes_of(index)
                    .any(|write| self.came_about(write));
                ensure!(
                    has_written && self.may_be_unsure(index),
                    ReplyTellsWhatHappened,
                    "{call} says: {text}"
                );
            }
            Err(text) => {
                ensure!(
                    says_not_applied(text),
                    ReplyTellsWhatHappened,
                    "{call} names no outcome: {text}"
                );
                ensure!(
                    self.lasting_effect(index).is_empty(),
                    ReplyTellsWhatHappened,
                    "{call} wrote, but says: {text}"
                );
            }
        }
        Ok(())
    }

    /// Checks that a plan that stopped part-way has written something, and that a batch names
    /// exactly the changes that it made.
    fn check_partial_result(&self, index: usize, result: &Value) -> Verdict {
        let call = &self.calls[index];
        let has_written = self
            .ledger
            .writes_of(index)
            .any(|write| self.came_about(write));
        ensure!(
            has_written,
            ReplyTellsWhatHappened,
            "{call} wrote nothing, but says {result}"
        );
        let is_unsure = [UNKNOWN, PARTLY]
            .iter()
            .any(|words| result.to_string().contains(words));
        ensure!(
            !is_unsure || self.may_be_unsure(index),
            ReplyTellsWhatHappened,
            "{call} could know, but says {result}"
        );
        if !call.intent.is_batch() {
            return Ok(());
        }
        for (number, change) in call.intent.changes.iter().enumerate() {
            let is_listed = result["results"]
                .as_array()
                .unwrap()
                .iter()
                .any(|row| row["index"] == number);
            let has_several_steps = change.takes_subtasks || change.action == Action::Split;
            let may_be_half_done =
                result["failed"]["index"] == number && (is_unsure || has_several_steps);
            let written: Vec<_> = self
                .writes_for(index, number)
                .flat_map(|write| &write.intended)
                .map(|own| &own.spot)
                .collect();
            let has_effect = self
                .lasting_effect(index)
                .iter()
                .any(|trace| written.contains(&&trace.spot));
            let is_true = if is_listed {
                self.is_done(index, number)
            } else {
                may_be_half_done || !has_effect
            };
            ensure!(
                is_true,
                ReplyTellsWhatHappened,
                "{call} is wrong about change {number} in {result}"
            );
        }
        Ok(())
    }

    fn writes_for(&self, call: usize, change: usize) -> impl Iterator<Item = &Write> {
        self.ledger
            .writes_of(call)
            .filter(move |write| write.change == change && !write.intended.is_empty())
    }

    /// Whether what the change wanted came about: by its writes, or because it was so already.
    fn is_done(&self, index: usize, number: usize) -> bool {
        let call = &self.calls[index];
        let (change, started_at) = (&call.intent.changes[number], call.started_at.unwrap());
        let states = change
            .target
            .as_ref()
            .map(|spot| self.ledger.states_since(spot, started_at))
            .unwrap_or_default();
        let ever_had = |line: &str| {
            states
                .iter()
                .flatten()
                .any(|text| text.replace("\r\n ", "").contains(line))
        };
        let effect = joined(
            self.writes_for(index, number)
                .flat_map(|write| &write.intended),
        );
        let leaves_target = |is_filled| {
            effect.iter().any(|own| {
                Some(&own.spot) == change.target.as_ref() && own.after.is_some() == is_filled
            })
        };
        let fills = |to: &Spot| {
            effect
                .iter()
                .any(|own| own.spot.shares_calendar_with(to) && own.after.is_some())
        };
        let is_complete = match change.action {
            Action::Complete => leaves_target(true) || ever_had("STATUS:COMPLETED"),
            Action::Respond => {
                let keeps_edits = |own: &Transition| {
                    let has_edit = |state: &State| state.as_ref().unwrap().contains("wrote");
                    !has_edit(&own.before) || has_edit(&own.after)
                };
                ever_had(&format!("PARTSTAT={}", change.text.as_ref().unwrap()))
                    && effect.iter().all(keeps_edits)
            }
            Action::Delete => {
                leaves_target(false) || change.occurrence.is_some() && leaves_target(true)
            }
            Action::Move => leaves_target(false) && change.destination.as_ref().is_some_and(fills),
            Action::Update | Action::Split => leaves_target(true),
            Action::Create | Action::Import | Action::Undo => !effect.is_empty(),
        };
        is_complete
            && self
                .writes_for(index, number)
                .all(|write| self.came_about(write))
            && !self.leaves_subtask_out(change, started_at, call.ended_at.unwrap())
    }

    /// Whether a subtask that was to go along has stayed beside its parent untouched, all through
    /// the call.
    fn leaves_subtask_out(&self, change: &Change, started_at: u64, ended_at: u64) -> bool {
        let (Some(parent), true) = (&change.target, change.takes_subtasks) else {
            return false;
        };
        self.ledger
            .spots()
            .into_iter()
            .filter(|spot| spot.shares_calendar_with(parent))
            .any(|spot| {
                let is_due = |text: &str| {
                    value(text, "RELATED-TO") == Some(TASK.uid)
                        && !(change.action == Action::Complete && text.contains("STATUS:COMPLETED"))
                };
                let is_untouched = self
                    .ledger
                    .records_of(spot)
                    .all(|record| !(started_at..ended_at).contains(&record.at));
                is_untouched && self.ledger.state_at(spot, started_at).is_some_and(is_due)
            })
    }

    /// Whether the write was applied, or somebody else did the same, which the engine cannot tell
    /// apart.
    pub(super) fn came_about(&self, write: &Write) -> bool {
        let is_seen = |own: &Transition| {
            self.ledger
                .states_since(&own.spot, self.calls[write.author].started_at.unwrap())
                .into_iter()
                .any(|state| {
                    shows(own, state) || self.servers.are_alike(own.after.as_deref(), state)
                })
        };
        write.is_applied() || write.intended.iter().all(is_seen)
    }

    /// Returns what the call's writes did on balance, without anything that somebody else wiped out
    /// before the call ended.
    pub(super) fn lasting_effect(&self, index: usize) -> Vec<Transition> {
        let ended_at = self.calls[index].ended_at.unwrap_or(u64::MAX);
        let is_wiped = |own: &Transition| {
            let written_at = self
                .ledger
                .records_by(index)
                .find(|record| record.transition.spot == own.spot)
                .unwrap()
                .at;
            let mut later = self
                .ledger
                .records_of(&own.spot)
                .filter(|record| (written_at..ended_at).contains(&record.at));
            later.any(|record| {
                let state = record.transition.after.as_deref();
                // On a server that respells, the earlier version shares lines with the written one.
                let is_as_before = self.servers.are_alike(own.before.as_deref(), state);
                record.actor != Actor::Call(index) && (is_as_before || !shows(own, state))
            })
        };
        // A delete that finds its entry gone cannot tell who deleted it, so putting the entry back
        // leaves it as found.
        let intended = joined(
            self.ledger
                .writes_of(index)
                .flat_map(|write| &write.intended),
        );
        let is_as_found = |own: &Transition| {
            let mut starts = intended
                .iter()
                .filter(|first| first.spot == own.spot)
                .chain([own]);
            starts.any(|start| {
                self.servers
                    .are_alike(start.before.as_deref(), own.after.as_deref())
            })
        };
        let mut effect = self.ledger.net_effect(index);
        effect.retain(|own| !is_as_found(own) && !is_wiped(own));
        effect
    }

    /// Whether anything can have kept the call from finding out what became of its writes, or from
    /// finishing a step.
    ///
    /// A lost or repeated reply alone cannot: reading the entry again settles a write that was
    /// applied.
    pub(super) fn may_be_unsure(&self, index: usize) -> bool {
        let call = &self.calls[index];
        let writes: Vec<_> = self.ledger.writes_of(index).collect();
        let Some(first) = writes.first() else {
            return false;
        };
        let may_yet_arrive = |write: &&Write| {
            write.fault == Some(Fault::ArrivesAfterTimeout)
                || !write.is_applied() && write.fault.is_some_and(Fault::hides_outcome)
        };
        let is_half_done = writes
            .iter()
            .skip_while(|write| !self.came_about(write))
            .skip(1)
            .any(|write| !write.is_applied());
        let had_other_fault = self.ledger.incidents.iter().any(|incident| {
            let is_in_time = (first.sent_at..call.ended_at.unwrap()).contains(&incident.at);
            is_in_time && incident.process == call.process && incident.author != Some(index)
        });
        let had_interference = self
            .ledger
            .has_interference(index, call.started_at.unwrap());
        writes.iter().any(may_yet_arrive)
            || is_half_done
            || had_other_fault
            || had_interference
            || call.is_out_of_time(self.now)
    }
}

/// Whether a later state of the spot still shows that the transition took place.
fn shows(transition: &Transition, state: Option<&str>) -> bool {
    match (
        transition.before.as_deref(),
        transition.after.as_deref(),
        state,
    ) {
        (_, None, _) => state.is_none(),
        (_, Some(_), None) => false,
        (None, Some(after), Some(state)) => value(after, "UID") == value(state, "UID"),
        (Some(before), Some(after), Some(state)) => {
            let [before, after, state] = [before, after, state].map(content);
            let has_added_line = after
                .iter()
                .any(|line| !before.contains(line) && state.contains(line));
            let mut removed = before.iter().filter(|line| !after.contains(line));
            let only_removes = after.iter().all(|line| before.contains(line));
            has_added_line || only_removes && removed.all(|line| !state.contains(line))
        }
    }
}
