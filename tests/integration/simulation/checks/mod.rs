//! The oracle, which judges a run from the ledger and the intents alone. It never learns the right
//! answer from the engine.

mod copies;
mod coverage;
mod feed;
mod free_time;
mod history;
mod imports;
mod listings;
pub mod outcomes;
pub mod questions;
mod requests;
mod undos;
pub mod verdict;
mod writes;

use super::world::World;
use super::world::ledger::Transition;
use verdict::Verdict;

impl World<'_> {
    /// Runs when a write leaves the engine.
    pub fn check_sent_write(&mut self, write: usize) -> Verdict {
        self.check_approval(write)?;
        self.check_sent_in_bulk(&self.ledger.writes[write])?;
        self.check_saved_first(&self.ledger.writes[write])
    }

    /// Runs when a call gets its reply.
    pub fn check_reply(&mut self, call: usize) -> Verdict {
        self.check_listing(call)?;
        self.check_free_time(call)?;
        self.check_feed_in_reply(call)
    }

    /// Runs when the server has carried out a write, which made those transitions at that tick.
    pub fn check_applied_write(
        &self,
        write: usize,
        transitions: &[Transition],
        at: u64,
    ) -> Verdict {
        let write = &self.ledger.writes[write];
        self.check_content(write, transitions, at)?;
        self.check_other_copy_was_seen(write, transitions, at)
    }

    /// Runs when all is quiet, since a write may reach the server after its call's reply.
    pub fn check_finished_call(&mut self, call: usize) -> Verdict {
        self.check_nothing_is_lost(call)?;
        self.check_finished_undo(call)?;
        self.check_import_is_taken_back(call)?;
        self.check_outcome(call)?;
        self.check_history_is_kept(call)?;
        self.count_coverage(call);
        Ok(())
    }

    /// Whether a CalDAV request of the call's process has suffered a fault in this wave.
    fn had_fault(&self, call: usize) -> bool {
        self.ledger.incidents.iter().any(|incident| {
            incident.at > self.wave_began_at && incident.process == self.calls[call].process
        })
    }

    /// Whether such a fault, or the end of the process, may have kept the call from its work.
    fn is_disturbed(&self, call: usize) -> bool {
        self.had_fault(call) || self.processes[self.calls[call].process].is_closed
    }
}
