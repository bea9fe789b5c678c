//! The oracle, which judges a run from the ledger and the intents alone. It never learns the right
//! answer from the engine.

mod copies;
mod coverage;
mod history;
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
        self.check_saved_first(&self.ledger.writes[write])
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
        self.check_outcome(call)?;
        self.check_history_is_kept(call)?;
        self.count_coverage(call);
        Ok(())
    }
}
