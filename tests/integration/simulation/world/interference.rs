//! Trouble that does not come from the network: the rival, the second process, cancellations, exits
//! and crashes.

use super::ledger::Actor;
use super::servers::Spot;
use super::tally::Seen;
use super::{Event, ProcessEvent, World};
use crate::simulation::account::{FIXTURES, VISIT};
use crate::simulation::checks::verdict::Verdict;
use crate::simulation::entry::{is_of_the_series, value};
use crate::simulation::rival::RivalAction;
use caldav_mcp::sim::Quirk;

/// Where a write is held up while the second process undoes its change.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    BeforeArrival,
    BeforeReply,
}

impl World<'_> {
    /// Plans trouble for some moment early in the wave.
    pub(super) fn plan_interruptions(&mut self) {
        let victim = self.rng.usize(self.first_of_wave..self.calls.len());
        let at_victim = |event| Event::At(self.calls[victim].process, event);
        let rivals = if self.setup.has_rival { 2 } else { u8::MAX };
        for (one_in, event) in [
            (rivals, Event::Rival(None)),
            (5, at_victim(ProcessEvent::Cancel(victim))),
            (16, at_victim(ProcessEvent::Close)),
            (12, at_victim(ProcessEvent::Crash)),
        ] {
            if self.rng.u8(..one_in) == 0 {
                self.interruptions.push((self.rng.usize(1..20), event));
            }
        }
    }

    /// May plan trouble for the moments around a write. They are few and matter most, so they get
    /// more than their share.
    pub(super) fn interfere_with(&mut self, write: usize) {
        let author = self.ledger.writes[write].author;
        let at_author = |event| Event::At(self.calls[author].process, event);
        let event = match self.rng.u8(..24) {
            0 => at_author(ProcessEvent::Cancel(author)),
            1 => at_author(ProcessEvent::Close),
            2 => at_author(ProcessEvent::Crash),
            3..7 if self.setup.has_rival => Event::Rival(self.spot_used_by(author)),
            7..11
                if self.setup.has_rival
                    && let Some(spot) = self.other_copy(write) =>
            {
                Event::RivalDeletes(spot)
            }
            _ => return,
        };
        let delay = self.rng.i64(0..80);
        self.after(delay, event);
    }

    /// Returns a spot that also holds an occurrence which the write is about to remove.
    fn other_copy(&self, write: usize) -> Option<Spot> {
        let write = &self.ledger.writes[write];
        let removal = write.intended.first()?;
        let holders = self
            .ledger
            .holders(removal.removed().first()?, write.sent_at);
        holders
            .into_iter()
            .find(|spot| **spot != removal.spot)
            .cloned()
    }

    /// Draws one of the spots that the call names or has written to.
    pub(super) fn spot_used_by(&mut self, call: usize) -> Option<Spot> {
        let targets = self.calls[call]
            .intent
            .changes
            .iter()
            .filter_map(|change| change.target.as_ref());
        let written = self
            .ledger
            .writes_of(call)
            .flat_map(|write| &write.intended)
            .map(|transition| &transition.spot);
        self.rng
            .choice(
                targets
                    .chain(written)
                    .filter(|spot| spot.is_allowed())
                    .collect::<Vec<_>>(),
            )
            .cloned()
    }

    /// Now and then has the second process undo the very change that this write is a part of.
    ///
    /// The write is then held up. When the second process writes in turn, a held write may be let
    /// go, so that the two reach the server at nearly the same time.
    pub(super) fn race_with(&mut self, write: usize) -> Verdict<Option<Hold>> {
        let author = self.ledger.writes[write].author;
        if self.calls[author].process != self.main_process {
            let held = self
                .held_write
                .take_if(|_| self.rng.bool())
                .and_then(|slot| self.agenda.remove(&slot));
            if let Some(arrival) = held {
                let delay = self.rng.i64(0..90);
                self.after(delay, arrival);
            }
            return Ok(None);
        }
        // A later write of a change is the likelier to leave something half done.
        let one_in = if self.ledger.writes_of(author).count() > 1 {
            2
        } else {
            8
        };
        let is_idle = self
            .wave()
            .all(|(_, call)| call.process == self.main_process);
        let may_race = self.setup.has_second_process && is_idle && self.lets_processes_overlap();
        let Some(change_id) = self.calls[author]
            .change_id
            .clone()
            .filter(|_| may_race && self.rng.u8(..one_in) == 0)
        else {
            return Ok(None);
        };
        self.undo_in_second_process(Some(&change_id))?;
        Ok(Some(if self.rng.u8(..3) > 0 {
            Hold::BeforeArrival
        } else {
            Hold::BeforeReply
        }))
    }

    /// Has the rival do something random, to that spot or else to any fixture.
    pub(super) fn rival_acts(&mut self, on: Option<Spot>) {
        let fixture = if self.rng.bool() {
            self.setup.contested
        } else {
            self.rng.choice(FIXTURES).unwrap()
        };
        let spot = on.unwrap_or_else(|| self.generator().spot(fixture));
        let action = if self.rng.bool() {
            RivalAction::Edit
        } else {
            self.rng.choice(RivalAction::ALL).unwrap()
        };
        self.rival_does(action, &spot);
    }

    pub(super) fn rival_does(&mut self, action: RivalAction, spot: &Spot) {
        // Where preconditions are ignored, nothing can close the gap between the last read and the
        // write.
        if self.servers[spot.account]
            .profile
            .has(Quirk::IgnoresPreconditions)
            && self.is_engine_waiting_for_io()
        {
            return;
        }

        let last_text = self
            .ledger
            .records_of(spot)
            .rev()
            .find_map(|record| record.transition.after.clone());
        let uid = last_text.as_deref().and_then(|text| {
            if is_of_the_series(text) {
                Some("series")
            } else {
                value(text, "UID")
            }
        });
        let fixture = FIXTURES
            .into_iter()
            .chain([VISIT])
            .find(|fixture| Some(fixture.uid) == uid);
        let tick = self.tick();
        let done = action.perform_at(
            &mut self.servers[spot.account],
            (&spot.calendar, &spot.name),
            fixture,
            tick,
        );
        self.tally.count_if(done.is_some(), Seen::Rival(action));
        self.ledger.observe(&self.servers, Actor::Rival, tick);
    }

    fn is_engine_waiting_for_io(&self) -> bool {
        use ProcessEvent::{Deliver, History};
        self.agenda.values().any(|event| {
            matches!(
                event,
                Event::Arrive(_) | Event::At(_, Deliver(..) | History(..))
            )
        })
    }
}
