//! An undo reverses the change that it names and nothing else, and it doubles no occurrence.

use super::verdict::{Verdict, ensure};
use crate::simulation::entry::{Occurrence, has_other_people, without_send_requests};
use crate::simulation::world::World;
use crate::simulation::world::client::Conversation;
use crate::simulation::world::ledger::{Actor, Transition, Write, joined};

impl World<'_> {
    /// Returns the calls whose writes that undo may reverse.
    ///
    /// The history cannot tell whether an unconfirmed step took effect or another call did the very
    /// same. So an undo of such a step may also reverse another call's write, unless that has a
    /// text of its own.
    pub(super) fn undone_by(&self, undo: usize) -> Vec<usize> {
        let call = &self.calls[undo];
        let earlier = || {
            (0..self.calls.len()).filter(|&other| {
                self.calls[other]
                    .started_at
                    .is_some_and(|at| Some(at) < call.started_at)
            })
        };
        let mut meant: Vec<_> = match call.intent.arguments["change_id"].as_str() {
            Some(id) => earlier()
                .filter(|&other| self.calls[other].change_id.as_deref() == Some(id))
                .collect(),
            None => self.latest_changes_before(undo),
        };
        if meant.is_empty()
            || meant
                .iter()
                .any(|&other| self.calls[other].full_success().is_none())
        {
            meant.extend(earlier().filter(|&other| {
                self.calls[other]
                    .intent
                    .changes
                    .iter()
                    .any(|change| change.marker().is_none())
            }));
        }
        meant
    }

    /// Returns the calls that an undo without an id may mean: those of its own process, but for any
    /// that a later one hides.
    fn latest_changes_before(&self, undo: usize) -> Vec<usize> {
        let call = &self.calls[undo];
        let own = || {
            self.calls
                .iter()
                .enumerate()
                .filter(|(index, other)| *index != undo && other.process == call.process)
        };
        let undos = || {
            own().filter(|(_, other)| other.intent.is_undo() && other.started_at < call.started_at)
        };
        let stands = |other: &Conversation| {
            let is_finished = other.full_success().is_some()
                && other.change_id.is_some()
                && other.ended_at < call.started_at;
            is_finished
                && undos().all(|(_, earlier)| {
                    earlier
                        .ended_at
                        .is_some_and(|at| Some(at) < other.started_at)
                })
        };
        let hidden_before = own()
            .filter(|(_, other)| stands(other))
            .filter_map(|(_, other)| other.started_at)
            .max();
        let is_visible =
            |other: &Conversation| other.ended_at.is_none() || other.ended_at > hidden_before;
        let is_in_time =
            |other: &Conversation| !other.intent.is_undo() || other.started_at < call.started_at;
        own()
            .filter(|(_, other)| {
                other.change_id.is_some() && is_visible(other) && is_in_time(other)
            })
            .map(|(index, _)| index)
            .collect()
    }

    /// Checks that a write of an undo replaces only what the change left, and stores only what the
    /// change found.
    pub(super) fn check_reversal(&self, write: &Write, transition: &Transition) -> Verdict {
        let undo = write.author;
        // The undo's own earlier requests count too, for a step of several requests and for a
        // rollback.
        let own = self
            .ledger
            .writes_of(undo)
            .filter(|earlier| earlier.sent_at < write.sent_at)
            .flat_map(|earlier| &earlier.intended);
        let undone: Vec<_> = self
            .undone_by(undo)
            .into_iter()
            .flat_map(|call| self.intended_by(call))
            .collect();
        let known: Vec<_> = undone
            .iter()
            .chain(own)
            .filter(|earlier| self.is_same_place(earlier, transition))
            .collect();
        let (found, left) = (transition.before.as_deref(), transition.after.as_deref());
        // Another undo may have put a meeting back, and not yet have finished telling the other
        // people.
        let is_back = |earlier: &Transition| {
            let is_before =
                |text: Option<&str>| self.servers.are_alike(earlier.before.as_deref(), text);
            found.is_some_and(has_other_people)
                && left.is_some()
                && (is_before(found) || is_before(found.map(without_send_requests).as_deref()))
        };
        let erases_nothing = known.iter().any(|earlier| {
            self.servers.are_alike(earlier.after.as_deref(), found) || is_back(earlier)
        });
        // A meeting passes through versions that are only there to be sent. Where it ends up is
        // checked afterwards.
        let invents_nothing = found
            .zip(left)
            .is_some_and(|(found, _)| has_other_people(found))
            || known
                .iter()
                .any(|earlier| self.servers.are_alike(earlier.before.as_deref(), left));
        let is_reversal = erases_nothing && invents_nothing
            || self.restores_for_an_unconfirmed_step(undo, transition);
        ensure!(
            is_reversal,
            UndoOnlyReverses,
            "{} turned {found:?} into {left:?} at {:?}",
            self.calls[undo],
            transition.spot
        );
        Ok(())
    }

    /// Returns what the call's requests were to do. For a MOVE, that covers a copy and a delete as
    /// well.
    fn intended_by(&self, call: usize) -> Vec<Transition> {
        self.ledger
            .writes_of(call)
            .flat_map(|write| write.intended.clone())
            .collect()
    }

    /// Whether the two are at the same spot. On SOGo the same calendar will do, since it names
    /// whatever it moves after its UID, on the way back too.
    fn is_same_place(&self, one: &Transition, other: &Transition) -> bool {
        let may_rename = self.servers[one.spot.account].profile.name == "SOGo";
        one.spot == other.spot || may_rename && one.spot.shares_calendar_with(&other.spot)
    }

    /// Whether the undo puts back an entry whose delete or move was saved but not confirmed.
    ///
    /// Somebody else may have removed the entry instead. The history cannot tell that from a crash
    /// just after the write, so this is allowed.
    fn restores_for_an_unconfirmed_step(&self, undo: usize, transition: &Transition) -> bool {
        let mut earlier_states = self
            .ledger
            .records_of(&transition.spot)
            .map(|record| record.transition.before.as_deref());
        transition.before.is_none()
            && self
                .undone_by(undo)
                .into_iter()
                .any(|call| self.calls[call].full_success().is_none())
            && earlier_states
                .any(|state| self.servers.are_alike(state, transition.after.as_deref()))
    }

    /// Checks that an undo which says it is done has left each spot as the change found it, and has
    /// doubled nothing.
    pub(super) fn check_finished_undo(&self, undo: usize) -> Verdict {
        let call = &self.calls[undo];
        if !call.intent.is_undo() || call.full_success().is_none() {
            return Ok(());
        }
        let undone: Vec<_> = self
            .undone_by(undo)
            .into_iter()
            .flat_map(|call| joined(self.intended_by(call).iter()))
            .collect();
        for own in joined(self.intended_by(undo).iter())
            .into_iter()
            .filter(|own| !own.only_restamps())
        {
            let is_as_found = |earlier: &Transition| {
                // A step that was cut short may have left a request to send a notice, which no
                // later step keeps.
                let without_request = earlier.before.as_deref().map(without_send_requests);
                let is_left =
                    |found: Option<&str>| self.servers.are_alike(found, own.after.as_deref());
                self.is_same_place(earlier, &own)
                    && (is_left(earlier.before.as_deref()) || is_left(without_request.as_deref()))
            };
            let is_reversal =
                undone.iter().any(is_as_found) || self.restores_for_an_unconfirmed_step(undo, &own);
            ensure!(
                is_reversal,
                UndoOnlyReverses,
                "{call} left {:?} at {:?}",
                own.after,
                own.spot
            );
        }
        let effect = self.ledger.net_effect(undo);
        let removed: Vec<_> = effect.iter().flat_map(Transition::removed).collect();
        for occurrence in effect
            .iter()
            .flat_map(Transition::added)
            .filter(|one| !removed.contains(one))
        {
            // Only a copy that was there all along counts, since two writers at once may leave an
            // entry twice.
            let [before, after] = [call.started_at, call.ended_at]
                .map(|tick| self.ledger.holders(&occurrence, tick.unwrap()));
            let was_away = |spot| {
                self.ledger.records_of(spot).any(|record| {
                    let is_meanwhile = (call.started_at..call.ended_at).contains(&Some(record.at));
                    is_meanwhile && record.transition.removed().contains(&occurrence)
                })
            };
            let is_doubled = after.len() > 1
                && after.iter().any(|spot| {
                    before.contains(spot)
                        && !was_away(spot)
                        && effect.iter().all(|own| own.spot != **spot)
                });
            ensure!(
                !is_doubled || self.may_double(undo, &occurrence),
                UndoDoublesNothing,
                "{call} left {occurrence:?} in {after:?}"
            );
        }
        Ok(())
    }

    /// Whether the change that is undone was to do no more to the occurrence than remove one of two
    /// copies.
    pub(super) fn brings_back_a_spare(&self, undo: usize, occurrence: &Occurrence) -> bool {
        self.undone_by(undo).into_iter().any(|index| {
            let (call, effect) = (&self.calls[index], joined(self.intended_by(index).iter()));
            // An undo that was cut short may have saved that step without getting to send it.
            let is_cut_short = call.intent.is_undo() && call.full_success().is_none();
            let removes_it = effect.iter().any(|own| own.removed().contains(occurrence));
            let sent_at = self.ledger.writes_of(index).map(|write| write.sent_at);
            let mut ticks = call
                .started_at
                .into_iter()
                .chain(call.asked_at)
                .chain(sent_at);
            (removes_it || is_cut_short)
                && effect.iter().all(|own| !own.added().contains(occurrence))
                && ticks.any(|tick| self.ledger.holders(occurrence, tick).len() > 1)
        })
    }

    /// Whether the occurrence may be there twice after the undo.
    fn may_double(&self, undo: usize, occurrence: &Occurrence) -> bool {
        // The rival or an import has stored the whole series again, or an undo has brought back a
        // spare half. Nothing ties the days of a series to those of a half with another UID.
        let mut from_outside = self
            .ledger
            .records
            .iter()
            .filter(|record| match record.actor {
                Actor::Call(call) if self.calls[call].intent.is_undo() => {
                    call != undo && self.brings_back_a_spare(call, occurrence)
                }
                Actor::Call(call) => self.calls[call].intent.is_import(),
                actor => actor == Actor::Rival,
            });
        // An undo looks only in its own account, so it does not see a copy imported into another.
        let written = self
            .ledger
            .writes_of(undo)
            .flat_map(|write| &write.intended);
        let accounts: Vec<_> = written.map(|own| own.spot.account).collect();
        let was_imported_elsewhere = self.ledger.records.iter().any(|record| {
            matches!(record.actor, Actor::Call(call) if self.calls[call].intent.is_import())
                && record.transition.added().contains(occurrence)
                && !accounts.contains(&record.transition.spot.account)
        });
        let is_a_day = occurrence.key.starts_with("2027");
        // It was there as often before the change as it is after the undo.
        let copies_at = |tick: Option<u64>| self.ledger.holders(occurrence, tick.unwrap()).len();
        let is_as_before = |call: usize| {
            copies_at(self.calls[call].started_at) >= copies_at(self.calls[undo].ended_at)
        };
        let named = |call: &usize| {
            self.calls[undo].intent.arguments["change_id"]
                .as_str()
                .is_none_or(|id| self.calls[*call].change_id.as_deref() == Some(id))
        };
        self.undone_by(undo)
            .into_iter()
            .filter(named)
            .any(is_as_before)
            || self.brings_back_a_spare(undo, occurrence)
            || was_imported_elsewhere
            || is_a_day && from_outside.any(|record| record.transition.added().contains(occurrence))
    }
}
