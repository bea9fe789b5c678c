//! What must hold for the content of each write that the server carries out.

use super::verdict::{Verdict, ensure};
use crate::simulation::entry::{
    ORGANIZERS_VALUES, STAMPS, components, has_other_people, lines, master, name, values,
};
use crate::simulation::world::World;
use crate::simulation::world::intent::{Action, Change};
use crate::simulation::world::ledger::{Operation, Transition, Write};

/// What an attendee may have edited in their own copy, and what a reply therefore sets back for a
/// moment.
const PRIVATE_EDITS: [&str; 5] = [
    "SUMMARY",
    "DESCRIPTION",
    "DTSTART",
    "DTEND",
    ORGANIZERS_VALUES,
];

impl World<'_> {
    /// Checks that a write which the server has carried out changed only what its call asked for.
    pub(super) fn check_content(
        &self,
        write: &Write,
        transitions: &[Transition],
        at: u64,
    ) -> Verdict {
        let call = &self.calls[write.author];
        let change = &call.intent.changes[write.change];
        let uses_trash = matches!(
            write.operation,
            Operation::RestoreFromTrash | Operation::RemoveFromTrash
        );
        let may_use_trash = matches!(
            change.action,
            Action::Move | Action::Split | Action::Import | Action::Undo
        );
        ensure!(
            !uses_trash || may_use_trash,
            WritesOnlyWhatWasAskedFor,
            "{call} reached into the trash bin"
        );
        for actual in transitions {
            let intended = write
                .intended
                .iter()
                .find(|intended| intended.spot == actual.spot);
            let Some(transition) = intended.filter(|intended| intended.before == actual.before)
            else {
                return Err(super::verdict::violation!(
                    NoRivalChangeOverwritten,
                    "{call} found {:?} at {:?}",
                    actual.before,
                    actual.spot
                ));
            };
            // A step may take several requests, so each is compared with what the first one found.
            let first = self
                .ledger
                .records_by(write.author)
                .find(|record| record.transition.spot == actual.spot)
                .unwrap();
            if first.at == at && !transition.only_restamps() {
                self.check_yes_is_current(write.author, transition)?;
            }
            let whole = Transition {
                before: first.transition.before.clone(),
                ..transition.clone()
            };
            match change.action {
                Action::Undo if transition.only_restamps() => {}
                Action::Undo => self.check_reversal(write, transition)?,
                Action::Move => self.check_move(write, change, transition)?,
                Action::Split => self.check_split(write, change, transition, &whole)?,
                Action::Import => self.check_import(write, change, transition)?,
                Action::Create => {}
                _ => self.check_edit(write, change, &whole)?,
            }
        }
        Ok(())
    }

    /// Checks that the entry is as it was when the question was put, since a yes covers no other.
    fn check_yes_is_current(&self, index: usize, transition: &Transition) -> Verdict {
        let call = &self.calls[index];
        let (Some(asked_at), Some(found)) = (call.asked_at, transition.before.as_deref()) else {
            return Ok(());
        };
        let mut changes = self
            .ledger
            .records_of(&transition.spot)
            .map(|record| record.at)
            .filter(|&at| at < asked_at && Some(at) > call.started_at);
        let held_it = |tick| {
            self.servers
                .are_alike(self.ledger.state_at(&transition.spot, tick), Some(found))
        };
        // A call may repair what it meant to write, although another process wrote it first.
        let mut intended = self
            .ledger
            .writes_of(index)
            .flat_map(|write| &write.intended);
        let is_its_own = intended.any(|own| {
            own.spot == transition.spot
                && !own.only_restamps()
                && self.servers.are_alike(own.after.as_deref(), Some(found))
        });
        ensure!(
            held_it(call.started_at.unwrap()) || changes.any(held_it) || is_its_own,
            NoRivalChangeOverwritten,
            "{call} acted on an old yes"
        );
        Ok(())
    }

    /// Checks an edit or a delete. `whole` leads from what the call first found to what this write
    /// leaves.
    fn check_edit(&self, write: &Write, change: &Change, whole: &Transition) -> Verdict {
        let (call, before) = (
            &self.calls[write.author],
            whole.before.as_deref().unwrap_or_default(),
        );
        let is_aimed_at = Some(&whole.spot) == change.target.as_ref()
            || change.takes_subtasks && before.contains("RELATED-TO");
        let is_asked_for =
            is_aimed_at && (whole.after.is_some() || change.action == Action::Delete);
        ensure!(
            is_asked_for,
            WritesOnlyWhatWasAskedFor,
            "{call} wrote {:?}",
            whole.spot
        );
        let Some(after) = whole.after.as_deref() else {
            return Ok(());
        };
        let without_alarm = change.alarm.as_deref().map(|it| without_alarm(after, it));
        ensure!(
            without_alarm.as_deref() != Some(after),
            WritesOnlyWhatWasAskedFor,
            "{call} added no alarm:\n{after}"
        );
        let after = without_alarm.as_deref().unwrap_or(after);
        let kept = |mark| values(after, "CATEGORIES").any(|other| other == mark);
        ensure!(
            values(before, "CATEGORIES").all(kept),
            NoRivalChangeOverwritten,
            "{call}:\n{before}\n{after}"
        );
        let is_the_reply = before.contains(ORGANIZERS_VALUES)
            && !after.contains(ORGANIZERS_VALUES)
            && !after.contains("wrote");
        let also_touches: &[_] = match change.action {
            Action::Update if has_other_people(before) => &[ORGANIZERS_VALUES],
            Action::Respond if is_the_reply => &PRIVATE_EDITS,
            Action::Delete if is_the_reply => &[&PRIVATE_EDITS[..], &["ATTENDEE"]].concat(),
            _ => &[],
        };
        ensure!(
            keeps_untouched_lines(change, also_touches, before, after),
            UntouchedLinesIdentical,
            "{call}:\n{before}\n{after}"
        );
        Ok(())
    }

    /// Checks that a move writes nothing but what was in another spot, and removes nothing that has
    /// not been in another.
    fn check_move(&self, write: &Write, change: &Change, transition: &Transition) -> Verdict {
        let (call, spot) = (&self.calls[write.author], &transition.spot);
        let mut ends = change.target.iter().chain(&change.destination);
        ensure!(
            ends.any(|end| end.shares_calendar_with(spot)),
            WritesOnlyWhatWasAskedFor,
            "{call} wrote {spot:?}"
        );
        let text = transition.after.as_deref().or(transition.before.as_deref());
        let elsewhere = self
            .ledger
            .spots()
            .into_iter()
            .filter(|other| *other != spot);
        let mut states =
            elsewhere.flat_map(|other| self.ledger.states_since(other, call.started_at.unwrap()));
        // The copy that stays may have more than the one that goes, if the rival has added to it.
        let without_additions = |state: &str| {
            let is_added = |line: &&str| {
                name(line) == "CATEGORIES" && text.is_some_and(|text| !text.contains(line))
            };
            lines(state)
                .into_iter()
                .filter(|line| !is_added(line))
                .collect::<String>()
        };
        ensure!(
            states.any(|state| self
                .servers
                .are_alike(state.map(without_additions).as_deref(), text)),
            UntouchedLinesIdentical,
            "{call}: only {spot:?} had {text:?}"
        );
        Ok(())
    }

    /// Checks that both halves of a split keep the lines of the series, and that a half that is
    /// taken back is as it was written.
    fn check_split(
        &self,
        write: &Write,
        change: &Change,
        transition: &Transition,
        whole: &Transition,
    ) -> Verdict {
        let call = &self.calls[write.author];
        match (transition.before.as_deref(), transition.after.as_deref()) {
            // The series is put back as it was, because its new half has gone.
            (Some(_), after @ Some(_)) if after == whole.before.as_deref() => {}
            (Some(before), Some(after)) => {
                let to_series = Change {
                    occurrence: None,
                    ..change.clone()
                };
                let is_exact = keeps_untouched_lines(
                    &to_series,
                    &[],
                    &master(before).concat(),
                    &master(after).concat(),
                );
                ensure!(
                    is_exact,
                    UntouchedLinesIdentical,
                    "{call}:\n{before}\n{after}"
                );
            }
            (None, Some(new_half)) => {
                ensure!(
                    new_half.contains("x-odd"),
                    UntouchedLinesIdentical,
                    "{call}:\n{new_half}"
                )
            }
            (removed, None) => {
                let mut written = self
                    .ledger
                    .writes_of(write.author)
                    .flat_map(|earlier| &earlier.intended);
                let is_its_own = written.any(|own| {
                    own.spot == transition.spot
                        && self.servers.are_alike(own.after.as_deref(), removed)
                });
                ensure!(
                    is_its_own,
                    NoRivalChangeOverwritten,
                    "{call} removed {removed:?}"
                );
            }
        }
        Ok(())
    }
}

/// Returns the entry without the alarm that has that trigger, if it has one.
fn without_alarm(text: &str, trigger: &str) -> String {
    let Some((head, tail)) = text.split_once(&format!(":{trigger}\r\n")) else {
        return text.to_owned();
    };
    let (head, _) = head.rsplit_once("BEGIN:VALARM").unwrap();
    let (_, tail) = tail.split_once("END:VALARM\r\n").unwrap();
    [head, tail].concat()
}

/// Whether every line that the change has no business with is still there, byte for byte and in the
/// same order.
fn keeps_untouched_lines(
    change: &Change,
    also_touches: &[&str],
    before: &str,
    after: &str,
) -> bool {
    let (mut before, mut after) = (components(before), components(after));
    let is_named = |component: &Vec<&str>| {
        change.occurrence.is_some_and(|day| {
            component
                .iter()
                .any(|line| name(line) == "RECURRENCE-ID" && line.contains(day))
        })
    };
    let [had_override, has_override] =
        [&before, &after].map(|entry| entry.iter().position(is_named));
    match (had_override, has_override) {
        (Some(dropped), None) if change.action == Action::Delete => drop(before.remove(dropped)),
        (None, Some(added)) if change.action != Action::Delete => {
            let (added, series) = (
                after.remove(added),
                before
                    .iter()
                    .find(|part| part[0].contains("VEVENT"))
                    .unwrap(),
            );
            let mut inherited = series
                .iter()
                .filter(|line| ["x-odd", "CATEGORIES"].contains(&name(line)));
            if !inherited.all(|line| added.contains(line)) {
                return false;
            }
        }
        _ => {}
    }
    let untouched = |component: &Vec<&str>| -> Vec<String> {
        let touches: &[_] = match change.occurrence {
            _ if component[0].contains("VTIMEZONE") && !change.touches.is_empty() => {
                return Vec::new();
            }
            Some(_) if change.action == Action::Delete => &["EXDATE"],
            Some(_) if !is_named(component) => &[],
            _ => &change.touches,
        };
        let kept = component.iter().filter(|line| {
            [touches, also_touches, &STAMPS]
                .iter()
                .all(|names| !names.contains(&name(line)))
        });
        kept.map(|line| line.to_string()).collect()
    };
    before
        .iter()
        .flat_map(untouched)
        .eq(after.iter().flat_map(untouched))
}
