//! No occurrence ends in neither place, unless a call or the rival has deleted it.
//!
//! A move, a split, a rollback and their undoing remove one copy of something that another spot is
//! to keep. The engine must have just seen that other copy. If it has gone all the same, the engine
//! must put its own back.

use super::verdict::{Verdict, ensure};
use crate::simulation::entry::{Occurrence, occurrences};
use crate::simulation::world::World;
use crate::simulation::world::intent::Action;
use crate::simulation::world::ledger::{Actor, Record, Transition, Write};
use crate::simulation::world::network::Fault;

impl World<'_> {
    /// Checks that the engine had just read another copy of whatever this write removes.
    pub(super) fn check_other_copy_was_seen(
        &self,
        write: &Write,
        transitions: &[Transition],
        at: u64,
    ) -> Verdict {
        let call = &self.calls[write.author];
        // A look counts if it comes after the question, and after the call's last write.
        let last_write = self
            .ledger
            .writes_of(write.author)
            .rfind(|other| other.sent_at < write.sent_at && other.is_applied());
        let since = last_write
            .map(|other| other.sent_at)
            .or(call.asked_at)
            .or(call.started_at)
            .unwrap();
        let added: Vec<_> = transitions.iter().flat_map(Transition::added).collect();
        for transition in transitions {
            for occurrence in transition
                .removed()
                .iter()
                .filter(|one| !added.contains(one) && self.must_keep(write.author, one, at))
            {
                let was_seen = self.ledger.reads.iter().any(|read| {
                    let is_recent = read.process == call.process
                        && (since..write.sent_at.min(at)).contains(&read.at);
                    let has_it = |text| occurrences(text).contains(occurrence);
                    is_recent
                        && read.spot != transition.spot
                        && self
                            .ledger
                            .state_at(&read.spot, read.at)
                            .is_some_and(has_it)
                });
                ensure!(
                    was_seen,
                    OtherCopySeenBeforeRemoval,
                    "{call} removed {occurrence:?} from {:?}",
                    transition.spot
                );
            }
        }
        Ok(())
    }

    pub(super) fn check_nothing_is_lost(&self, index: usize) -> Verdict {
        for (occurrence, removed_at) in self.last_copies_removed_by(index) {
            let came_back = self.ledger.records.iter().any(|record| {
                record.at > removed_at && record.transition.added().contains(&occurrence)
            });
            // The history still has such an entry, which is checked with the rest of the history.
            let is_excused = self.was_repair_hindered(index, removed_at);
            ensure!(
                came_back || is_excused,
                NothingIsLost,
                "{} left {occurrence:?} in neither place",
                self.calls[index]
            );
        }
        Ok(())
    }

    /// Returns the occurrences of which the call removed the last copy without being asked to, each
    /// with the tick.
    pub(super) fn last_copies_removed_by(&self, index: usize) -> Vec<(Occurrence, u64)> {
        let removals = self.ledger.records_by(index).flat_map(|record| {
            record
                .transition
                .removed()
                .into_iter()
                .map(|one| (one, record.at))
        });
        removals
            .filter(|(one, at)| {
                self.must_keep(index, one, *at) && self.ledger.holders(one, *at).is_empty()
            })
            .collect()
    }

    /// Whether a crash, a fault or another writer came between the removal at that tick and its
    /// repair.
    fn was_repair_hindered(&self, index: usize, removed_at: u64) -> bool {
        let call = &self.calls[index];
        let removal = self
            .ledger
            .writes_of(index)
            .rfind(|write| write.sent_at < removed_at && write.is_applied())
            .unwrap();
        let had_fault = self.ledger.incidents.iter().any(|incident| {
            let is_in_time = incident.at > removed_at
                && call.ended_at.is_none_or(|ended_at| incident.at < ended_at);
            incident.process == call.process && is_in_time
        });
        let was_overwritten = removal.intended.iter().any(|own| {
            self.ledger
                .records_of(&own.spot)
                .any(|record| record.at > removed_at && record.actor != Actor::Call(index))
        });
        let had_crash = self.processes[call.process].has_crashed && call.outcome.is_none();
        // A request that has timed out may arrive after the call's last look at its entry.
        let was_seen = self.ledger.reads.iter().any(|read| {
            let is_of_it = removal.intended.iter().any(|own| own.spot == read.spot);
            read.process == call.process && is_of_it && read.at > removed_at
        });
        let has_arrived_late = call.ended_at.is_some_and(|ended_at| ended_at < removed_at)
            || removal.fault == Some(Fault::ArrivesAfterTimeout) && !was_seen;
        had_fault
            || was_overwritten
            || had_crash
            || has_arrived_late
            || call.is_out_of_time(self.now)
    }

    /// Whether the call has to see to it that the occurrence is somewhere, when it removes a copy
    /// at that tick.
    ///
    /// It need not if the last that happened to the occurrence is that a call deleted that one day
    /// from another copy.
    fn must_keep(&self, index: usize, occurrence: &Occurrence, at: u64) -> bool {
        let names_it = |other: usize| {
            self.calls[other].intent.changes.iter().any(|change| {
                change.action == Action::Delete && change.occurrence == Some(&occurrence.key)
            })
        };
        let concerns_it = |record: &&Record| {
            [record.transition.added(), record.transition.removed()]
                .concat()
                .contains(occurrence)
        };
        let by_others = self
            .ledger
            .records
            .iter()
            .filter(|record| record.at < at && record.actor != Actor::Call(index));
        let latest = by_others.rev().find(concerns_it);
        let was_deleted = latest
            .is_some_and(|record| matches!(record.actor, Actor::Call(other) if names_it(other)));
        !was_deleted && !self.may_delete(index, occurrence)
    }

    /// Whether the call is meant to delete the occurrence: as a delete, or by undoing what brought
    /// it about.
    fn may_delete(&self, index: usize, occurrence: &Occurrence) -> bool {
        self.calls[index]
            .intent
            .changes
            .iter()
            .any(|change| match change.action {
                Action::Delete => {
                    change.family.as_ref() == Some(&occurrence.family)
                        && change.occurrence.is_none_or(|day| day == occurrence.key)
                }
                Action::Undo => self
                    .undone_by(index)
                    .into_iter()
                    .any(|undone| self.brought_about(undone, occurrence)),
                _ => false,
            })
    }

    /// Whether the call was meant to create the occurrence, or to put back a copy that had been
    /// deleted.
    fn brought_about(&self, index: usize, occurrence: &Occurrence) -> bool {
        let call = &self.calls[index];
        call.intent
            .changes
            .iter()
            .any(|change| match change.action {
                Action::Create => change.family.as_ref() == Some(&occurrence.family),
                Action::Import => {
                    let mut writes = self.ledger.writes_of(index).flat_map(|own| &own.intended);
                    writes.any(|own| own.added().contains(occurrence))
                }
                Action::Undo => {
                    // What counts is how things stood when it wrote, since another process may have
                    // been quicker.
                    let first = self.ledger.writes_of(index).next();
                    let was_nowhere = first.is_some_and(|first| {
                        self.ledger.holders(occurrence, first.sent_at).is_empty()
                    });
                    was_nowhere
                        || self.brings_back_a_spare(index, occurrence)
                        || self
                            .undone_by(index)
                            .into_iter()
                            .any(|undone| self.may_delete(undone, occurrence))
                }
                _ => false,
            })
    }
}
