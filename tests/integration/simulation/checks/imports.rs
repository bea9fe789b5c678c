//! An import adds what is new and replaces only what is older. It notifies nobody, counts truly, and
//! can be taken back.

use super::feed::rows;
use super::outcomes::UNKNOWN;
use super::verdict::{Verdict, ensure};
use crate::simulation::entry::{Revision, lines, name, parts, value};
use crate::simulation::world::World;
use crate::simulation::world::import::NEWCOMER;
use crate::simulation::world::intent::Change;
use crate::simulation::world::ledger::{Actor, Transition, Write};
use crate::simulation::world::servers::Spot;
use crate::simulation::world::tally::Seen;
use caldav_mcp::sim::Quirk;
use serde_json::Value;

/// The words before the number of writes that a bulk plan has made before it stopped.
const STOPPED: &str = "It stopped after ";
/// The words before the number of writes that the server has refused in the undo of an import.
const REFUSED: &str = "Writes refused: ";

impl World<'_> {
    /// Whether the call is an import, or an undo that goes back to one.
    pub(super) fn is_in_bulk(&self, index: usize) -> bool {
        let call = &self.calls[index];
        let mut steps = self.ledger.saved_steps.iter();
        call.intent.is_import()
            || steps.any(|step| {
                Some(&step.change_id) == call.change_id.as_ref() && step.record["in_bulk"] == true
            })
    }

    /// Checks a write of an import or its undo as it leaves, since a server may refuse a wrong one.
    pub(super) fn check_sent_in_bulk(&self, write: &Write) -> Verdict {
        let call = &self.calls[write.author];
        let Some(transition) = write.intended.first() else {
            return Ok(());
        };
        if !self.is_in_bulk(write.author) {
            return Ok(());
        }
        let Transition {
            spot,
            before,
            after,
        } = transition;
        let schedules = !self.servers[spot.account].profile.has(Quirk::NoScheduling);
        let names_people = before.iter().chain(after).any(|text| names_people(text));
        ensure!(
            !(schedules && names_people),
            ImportNotifiesNobody,
            "{call} turns {before:?} into {after:?}"
        );
        if let (None, Some(added)) = (before, after) {
            let is_doubled = self.spots_beside(spot).any(|other| {
                let states = self.ledger.states_since(other, call.started_at.unwrap());
                other != spot && states.iter().all(|state| has_uid_of(*state, added))
            });
            ensure!(!is_doubled, ImportDoublesNothing, "{call} adds {spot:?}");
        }
        Ok(())
    }

    /// Checks that a write of an import stores the file's version, and in place of nothing newer.
    pub(super) fn check_import(
        &self,
        write: &Write,
        change: &Change,
        transition: &Transition,
    ) -> Verdict {
        let (call, file) = (&self.calls[write.author], change.text.as_deref().unwrap());
        let [before, after] = [&transition.before, &transition.after].map(Option::as_deref);
        let calendar = change.destination.as_ref().unwrap();
        ensure!(
            transition.spot.shares_calendar_with(calendar)
                && has_uid_of(after, file)
                && (before.is_none() || has_uid_of(before, file)),
            WritesOnlyWhatWasAskedFor,
            "{call} turned {before:?} into {after:?} at {:?}",
            transition.spot
        );
        let [offered, old, new] =
            [Some(file), before, after].map(|text| parts(text.unwrap_or_default()));
        let is_the_same = |one: &str, other: &str| {
            Revision::of(one) == Revision::of(other)
                && ["SUMMARY", "CATEGORIES"]
                    .iter()
                    .all(|name| value(one, name) == value(other, name))
        };
        for (day, part) in &new {
            let mut sources = offered.get(day).into_iter().chain(old.get(day));
            ensure!(
                sources.any(|source| is_the_same(source, part)),
                WritesOnlyWhatWasAskedFor,
                "{call} stored {part:?}"
            );
        }
        let has_new_master = old
            .get(&None)
            .is_none_or(|old| !is_the_same(old, &new[&None]));
        for (day, part) in &old {
            let is_sound = match new.get(day) {
                Some(new) if is_the_same(new, part) => true,
                // Between two overrides of one age, the one that comes with the newer master counts.
                Some(new) if day.is_some() && has_new_master => {
                    Revision::of(new) >= Revision::of(part)
                }
                Some(new) => Revision::of(new) > Revision::of(part),
                // An override may go with its slot, under a master that was changed later.
                None => {
                    has_new_master
                        && Revision::of(&new[&None]).changed >= Revision::of(part).changed
                }
            };
            ensure!(
                is_sound,
                NewerVersionStays,
                "{call} turned {before:?} into {after:?}"
            );
        }
        ensure!(
            before.is_some() || new.len() == offered.len(),
            NothingIsLost,
            "{call} stored only {after:?}"
        );
        Ok(())
    }

    /// Checks the counts in the result of an import.
    pub(super) fn check_import_result(&self, index: usize, result: &Value) -> Verdict {
        let (call, count) = (&self.calls[index], |field| count(result, field));
        let all = ["new", "newer", "unchanged", "refused", "remaining"].map(count);
        let effect = self.ledger.net_effect(index);
        let written = |is_new: bool| {
            let mut spots: Vec<_> = self
                .ledger
                .writes_of(index)
                .filter(|write| self.came_about(write))
                .flat_map(|write| &write.intended)
                .filter(|own| own.before.is_none() == is_new)
                .map(|own| &own.spot)
                .collect();
            spots.dedup();
            spots.len()
        };
        let changes = &call.intent.changes;
        let may_be_there = changes.iter().filter(|one| self.had_as_new(index, one));
        ensure!(
            all.iter().sum::<usize>() == changes.len()
                && count("new") <= written(true)
                && count("newer") <= written(false)
                && count("unchanged") <= may_be_there.count(),
            ReplyTellsWhatHappened,
            "{call} says {result}"
        );
        self.check_no_write_is_left_out(index, result, count("new") + count("newer"))?;

        // An import stops at a write of which it cannot tell what became, because somebody else has
        // changed that entry.
        let mut spots = self
            .ledger
            .writes_of(index)
            .flat_map(|write| &write.intended);
        let was_crossed = spots.any(|own| {
            self.ledger.records_of(&own.spot).any(|record| {
                record.actor != Actor::Call(index) && Some(record.at) > call.started_at
            })
        });
        let is_calm = !self.is_disturbed(index)
            && !was_crossed
            && !self.history.full
            && !self.history.unwritable;
        let is_missing = |change: &Change| {
            let family = change.family.as_deref().unwrap();
            family.starts_with(NEWCOMER) && effect.iter().all(|own| own.family() != family)
        };
        ensure!(
            !is_calm || !changes.iter().any(is_missing),
            NothingIsLost,
            "{call} left out a new entry without a cause: {result}"
        );
        Ok(())
    }

    /// Checks the result of an undo that has reversed only some of an import's entries, or none.
    pub(super) fn check_partial_bulk_undo(&self, index: usize, result: &Value) -> Verdict {
        let writes = || self.ledger.writes_of(index);
        let mut tried: Vec<_> = writes()
            .flat_map(|write| &write.intended)
            .map(|own| &own.spot)
            .collect();
        tried.dedup();
        let came_about = writes().filter(|write| self.came_about(write)).count();
        // A write may be refused before it is sent, so the number of refusals gives only a limit.
        let stated = number_after(STOPPED, result);
        ensure!(
            stated.is_none_or(|done| done <= came_about),
            ReplyTellsWhatHappened,
            "{} says {result}",
            self.calls[index]
        );
        self.check_no_write_is_left_out(index, result, stated.unwrap_or(tried.len()))
    }

    /// Checks that the call has made no more writes than it has `stated`, but for one that it has
    /// cause to be unsure of.
    fn check_no_write_is_left_out(&self, index: usize, result: &Value, stated: usize) -> Verdict {
        let is_unsure = result.to_string().contains(UNKNOWN);
        ensure!(
            self.lasting_effect(index).len() <= stated + usize::from(is_unsure)
                && (!is_unsure || self.may_be_unsure(index)),
            ReplyTellsWhatHappened,
            "{} says {result}",
            self.calls[index]
        );
        Ok(())
    }

    /// Checks that an undo which says it is done has reversed each write of the import that it
    /// names, unless somebody else has touched that entry.
    pub(super) fn check_import_is_taken_back(&mut self, index: usize) -> Verdict {
        let undo = &self.calls[index];
        let id = undo.intent.arguments["change_id"].as_str();
        let import = self.calls.iter().position(|call| {
            call.intent.is_import() && id.is_some() && call.change_id.as_deref() == id
        });
        let (Some(import), Some(result)) = (import, undo.full_success()) else {
            return Ok(());
        };
        let reversed = self.ledger.net_effect(index);
        let records = self.ledger.records_by(import);
        for record in records.filter(|record| Some(record.at) < undo.started_at) {
            let spot = &record.transition.spot;
            let is_touched = self
                .ledger
                .records_of(spot)
                .any(|later| later.at > record.at && later.actor != Actor::Call(import));
            ensure!(
                is_touched,
                ImportIsTakenBack,
                "{undo} left {spot:?}, and says {result}"
            );
        }
        let has_reverted = reversed.iter().any(|own| own.after.is_some());
        let has_deleted = reversed.iter().any(|own| own.after.is_none());
        let has_spared = result.to_string().contains("Left alone");
        self.tally
            .count_if(has_reverted, Seen::ImportedVersionReverted);
        self.tally.count_if(has_deleted, Seen::ImportedEntryRemoved);
        self.tally.count_if(has_spared, Seen::ImportedEntrySpared);
        Ok(())
    }

    /// Says which of the situations of an import the call has reached.
    pub(super) fn seen_in_import(&self, index: usize) -> Vec<(bool, Seen)> {
        let call = &self.calls[index];
        if !self.is_in_bulk(index) {
            return Vec::new();
        }
        let effect = self.ledger.net_effect(index);
        if !call.intent.is_import() {
            let is_redo = effect.iter().any(|own| own.before.is_none());
            return vec![(is_redo, Seen::ImportRedone)];
        }
        let stored = || effect.iter().filter_map(|own| own.after.as_deref());
        let has_crashed = self.processes[call.process].has_crashed && call.outcome.is_none();
        let mut seen = vec![
            (has_crashed && !effect.is_empty(), Seen::CrashedDuringImport),
            (stored().any(names_people), Seen::ImportedWithPeople),
            (
                stored().any(|text| text.contains("X-CALDAV-MCP-ATTENDEE")),
                Seen::ImportedWithInertPeople,
            ),
        ];
        if let Some(Ok(result)) = &call.outcome {
            let refuses =
                |words| rows(result, "refusals").any(|row| row.to_string().contains(words));
            seen.extend([
                (count(result, "new") > 0, Seen::ImportedNew),
                (count(result, "newer") > 0, Seen::ImportedNewer),
                (count(result, "unchanged") > 0, Seen::ImportFoundUnchanged),
                (count(result, "remaining") > 0, Seen::ImportStopped),
                (refuses("is not newer"), Seen::ImportRefusedOlder),
                (refuses("as a meeting"), Seen::ImportRefusedMeeting),
                (refuses("Conflict"), Seen::ImportOvertaken),
            ]);
        }
        seen
    }

    /// Whether the calendar had that entry of the file during the call, in a version at least as new.
    fn had_as_new(&self, index: usize, change: &Change) -> bool {
        let file = change.text.as_deref().unwrap();
        let revision = |text| Revision::of(&parts(text)[&None]);
        self.spots_beside(change.destination.as_ref().unwrap())
            .flat_map(|spot| {
                self.ledger
                    .states_since(spot, self.calls[index].started_at.unwrap())
            })
            .flatten()
            .any(|text| has_uid_of(Some(text), file) && revision(text) >= revision(file))
    }

    /// Returns each spot in the same calendar that has ever held an entry.
    fn spots_beside<'a>(&'a self, spot: &'a Spot) -> impl Iterator<Item = &'a Spot> {
        let spots = self.ledger.spots().into_iter();
        spots.filter(|other| other.shares_calendar_with(spot))
    }
}

/// Whether the result is that of a bulk plan which has not made all of its writes.
pub(super) fn is_partial_in_bulk(result: &Value) -> bool {
    number_after(STOPPED, result)
        .or(number_after(REFUSED, result))
        .is_some()
}

fn number_after(words: &str, result: &Value) -> Option<usize> {
    let mut notes = rows(result, "notes").filter_map(Value::as_str);
    let rest = notes.find_map(|note| note.strip_prefix(words))?;
    rest.split([' ', '.']).next()?.parse().ok()
}

fn count(result: &Value, field: &str) -> usize {
    result[field].as_u64().unwrap_or(0) as usize
}

fn has_uid_of(state: Option<&str>, entry: &str) -> bool {
    state.is_some_and(|text| value(text, "UID") == value(entry, "UID"))
}

/// Whether the entry has a line from which a server would learn whom to write to.
fn names_people(text: &str) -> bool {
    let is_a_person = |name: &str| {
        name.eq_ignore_ascii_case("ORGANIZER") || name.eq_ignore_ascii_case("ATTENDEE")
    };
    lines(text).into_iter().map(name).any(is_a_person)
}
