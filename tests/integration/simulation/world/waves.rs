//! The course of a run: a few waves of concurrent calls, each judged once all is quiet, and then a
//! calm listing.

use super::client::Conversation;
use super::generator::Generator;
use super::intent::Intent;
use super::{Event, ProcessEvent, World};
use crate::simulation::checks::verdict::{Verdict, ensure};
use crate::simulation::history::change_ids;
use caldav_mcp::sim::Quirk;

impl World<'_> {
    /// Runs the seed to its end, or to the first broken promise.
    pub fn run(&mut self) -> Verdict {
        let backups = self.setup.has_mishap.then(|| self.servers.backups());
        self.main_process = self.start_process()?;
        // A seed with a feed has further waves that are about it alone.
        let waves = if self.setup.has_feed {
            2
        } else if self.setup.is_focused {
            4
        } else {
            self.rng.u8(1..=2) + u8::from(self.setup.has_history)
        };
        for _ in 0..waves {
            if self.setup.has_feed {
                self.let_the_feed_age()?;
            }
            self.plan_wave()?;
            self.finish_wave()?;
            if self.setup.has_disk_cache && self.rng.u8(..waves) == 0 {
                self.restart_main_process()?;
            }
        }
        // Whatever the faults left in the cache must not show once they are over.
        self.begin_wave(0);
        self.add_call(self.main_process, Intent::listing("list_events"), 0);
        self.finish_wave()?;
        if self.setup.has_feed {
            self.watch_the_feed()?;
        }
        if let Some(backups) = backups {
            self.run_aftermath(&backups)?;
        }
        // A replay takes half as long as its run, so an unoptimised build makes do with a sample.
        if cfg!(debug_assertions) && self.rng.u8(..8) > 0 {
            return Ok(());
        }
        self.processes
            .iter()
            .try_for_each(|process| process.check_replay(&mut self.rng))
    }

    /// Ends the main process in order, so that it saves its cache, and starts the next one from
    /// that.
    pub(super) fn restart_main_process(&mut self) -> Verdict {
        self.begin_wave(0);
        self.after(0, Event::At(self.main_process, ProcessEvent::Close));
        self.finish_wave()
    }

    pub(super) fn begin_wave(&mut self, fault_percent: u8) {
        (self.first_of_wave, self.fault_percent) = (self.calls.len(), fault_percent);
        self.wave_began_at = self.tick();
    }

    /// Draws the calls of a wave, and the trouble that they meet.
    fn plan_wave(&mut self) -> Verdict {
        let fault_percent = self.rng.choice([0, 0, 4, 10, 20]).unwrap();
        self.begin_wave(fault_percent);
        (self.history.full, self.history.unwritable) =
            (self.rng.u8(..24) == 0, self.rng.u8(..24) == 0);
        let change_id = self.rng.choice(change_ids(&self.history));
        if change_id.is_some() && self.setup.has_second_process && self.rng.u8(..4) == 0 {
            self.undo_in_second_process(change_id.as_deref())?;
            if !self.lets_processes_overlap() {
                return Ok(());
            }
        }
        if change_id.is_some() && self.rng.bool() {
            let means_latest = self.rng.u8(..4) == 0;
            self.add_call_soon(Intent::undo(change_id.as_deref().filter(|_| !means_latest)));
        }
        let roll = self.rng.u8(..16);
        let crowd = if self.setup.is_focused {
            1
        } else if roll == 0 {
            8
        } else {
            self.rng.u8(1..=3)
        };
        for _ in 0..crowd {
            let intent = self.generator().any();
            if !self.wave().any(|(_, call)| {
                call.process == self.main_process && call.intent.is_confusable_with(&intent)
            }) {
                self.add_call_soon(intent);
            }
        }
        if !self.setup.is_focused || self.rng.u8(..4) == 0 {
            self.plan_interruptions();
        }
        Ok(())
    }

    pub(super) fn generator(&mut self) -> Generator<'_> {
        Generator {
            rng: &mut self.rng,
            setup: &self.setup,
            servers: &self.servers,
            feed: &self.feed,
            serial: self.calls.len(),
        }
    }

    /// Whether two processes may write at once. Where preconditions are ignored, nothing can
    /// protect one process's write from another's.
    pub(super) fn lets_processes_overlap(&self) -> bool {
        !self.servers.any_has(Quirk::IgnoresPreconditions)
    }

    pub(super) fn undo_in_second_process(&mut self, change_id: Option<&str>) -> Verdict {
        let process = match self.second_process {
            Some(process) => process,
            None => self.start_process()?,
        };
        self.second_process = Some(process);
        self.add_call(process, Intent::undo(change_id), 0);
        Ok(())
    }

    fn add_call_soon(&mut self, intent: Intent) {
        let delay = if self.rng.bool() {
            0
        } else {
            self.rng.i64(0..400)
        };
        self.add_call(self.main_process, intent, delay);
    }

    pub(super) fn add_call(&mut self, process: usize, intent: Intent, delay: i64) {
        self.after(
            delay,
            Event::At(process, ProcessEvent::Start(self.calls.len())),
        );
        self.calls.push(Conversation::new(process, intent));
    }

    /// Runs the wave to its end, judges its calls, and replaces a main process that has ended.
    pub(super) fn finish_wave(&mut self) -> Verdict {
        self.settle()?;
        self.interruptions.clear();
        for index in self.first_of_wave..self.calls.len() {
            let call = &self.calls[index];
            ensure!(
                call.open.is_none() || !self.processes[call.process].is_running(),
                OneReplyPerCall,
                "no reply to {call}"
            );
            self.check_finished_call(index)?;
        }
        let lingers = self
            .processes
            .iter()
            .any(|process| process.is_closed && process.is_running());
        ensure!(!lingers, OneReplyPerCall, "the engine never exits");
        self.second_process = self
            .second_process
            .filter(|&process| self.processes[process].is_running());
        if !self.processes[self.main_process].is_running() {
            self.main_process = self.start_process()?;
        }
        Ok(())
    }
}
