//! The last part of some runs: a server suffers a mishap, and only listings follow.
//!
//! No call writes here. A restore undoes writes behind the engine's back, which the checks of
//! writes could not judge.

use super::intent::Intent;
use super::ledger::{Actor, HiddenChange};
use super::tally::Seen;
use super::{Event, ProcessEvent, World};
use crate::simulation::checks::verdict::Verdict;
use crate::simulation::mishap::{MAX_MILLIS_HIDDEN, Mishap};
use caldav_mcp::Timestamp;
use caldav_mcp::sim::Dav;

impl World<'_> {
    /// `backups` holds an earlier clone of each account's server.
    pub(super) fn run_aftermath(&mut self, backups: &[Dav]) -> Verdict {
        let account = self.rng.usize(..backups.len());
        let mishap = self.rng.choice(Mishap::ALL).unwrap();
        let tick = self.tick();
        // The rival's serial numbers are ticks, and these must be others.
        let serial = 1_000_000;
        mishap.strike(
            &mut self.servers[account],
            &backups[account],
            &mut self.rng,
            serial,
        );
        let has_changed = !self
            .ledger
            .observe(&self.servers, Actor::Rival, tick)
            .is_empty();
        self.tally.count_if(has_changed, Seen::Suffered(mishap));
        self.ledger.hidden_change = Some(HiddenChange {
            at: tick,
            account,
            shows_from: Timestamp(self.now.0 + MAX_MILLIS_HIDDEN),
            processes_before: self.processes.len(),
        });

        if self.rng.u8(..3) == 0 {
            self.restart_main_process()?;
        }
        let fault_percent = self.rng.choice([0, 10, 30]).unwrap();
        self.begin_wave(fault_percent);
        for _ in 0..self.rng.u8(1..=3) {
            let intent = match self.rng.usize(..3) {
                0 | 1 => Intent::listing("list_events"),
                _ => Intent::listing("list_tasks").with("include_completed", true),
            };
            let pause = self
                .rng
                .choice([0, MAX_MILLIS_HIDDEN / 2, MAX_MILLIS_HIDDEN])
                .unwrap();
            let delay = pause + self.rng.i64(0..100);
            if self.rng.u8(..4) == 0 {
                let cancel = ProcessEvent::Cancel(self.calls.len());
                let cancelled_after = delay + self.rng.i64(1..200);
                self.after(cancelled_after, Event::At(self.main_process, cancel));
            }
            self.add_call(self.main_process, intent, delay);
        }
        self.finish_wave()?;

        self.begin_wave(0);
        let wait = self
            .ledger
            .hidden_change
            .as_ref()
            .map_or(0, |change| change.shows_from.0 - self.now.0);
        self.add_call(
            self.main_process,
            Intent::listing("list_events"),
            wait.max(0),
        );
        self.finish_wave()
    }
}
