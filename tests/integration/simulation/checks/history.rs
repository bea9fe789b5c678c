//! What the history directory must hold, before a write and after it.

use super::verdict::{Verdict, ensure};
use crate::simulation::world::World;
use crate::simulation::world::ledger::{Transition, Write};

impl World<'_> {
    /// Checks that the history has an entry's bytes before anything replaces or removes it.
    pub(super) fn check_saved_first(&self, write: &Write) -> Verdict {
        if !self.setup.has_history {
            return Ok(());
        }
        let call = &self.calls[write.author];
        for transition in &write.intended {
            // A later request of a step replaces only what an earlier one has stored.
            let mut earlier = self
                .ledger
                .writes_of(write.author)
                .filter(|other| other.sent_at < write.sent_at)
                .flat_map(|other| &other.intended);
            let is_its_own = earlier.any(|own| {
                own.spot == transition.spot
                    && self
                        .servers
                        .are_alike(own.after.as_deref(), transition.before.as_deref())
            });
            let is_saved = call
                .change_id
                .as_ref()
                .is_some_and(|id| self.has_saved(id, transition));
            ensure!(
                is_saved || is_its_own || transition.only_restamps(),
                SavedBeforeReplaced,
                "{:?} for {call}",
                write.operation
            );
        }
        Ok(())
    }

    /// Checks that whatever a call has left on the server is still in the history when the call is
    /// over.
    pub(super) fn check_history_is_kept(&self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let told = call
            .full_success()
            .and_then(|result| result["change_id"].as_str());
        ensure!(
            told.is_none() || told == call.change_id.as_deref(),
            HistoryIsKept,
            "{call} was saved as {:?}",
            call.change_id
        );
        if !self.setup.has_history {
            return Ok(());
        }
        for transition in &self.lasting_effect(index) {
            let is_kept = call
                .change_id
                .as_ref()
                .is_some_and(|id| self.has_saved(id, transition));
            ensure!(
                is_kept,
                HistoryIsKept,
                "{call} changed {:?}, and the history has {:?}",
                transition.spot,
                self.history.files.keys()
            );
        }
        Ok(())
    }

    /// Whether a step of that change has its record on disk, with the bytes that the transition
    /// replaces.
    fn has_saved(&self, change_id: &str, transition: &Transition) -> bool {
        let files = &self.history.files;
        let mut steps = files
            .keys()
            .filter(|name| name.starts_with(change_id))
            .filter_map(|name| name.strip_suffix(".json"));
        steps.any(|step| {
            let saved = files
                .get(&format!("{step}.ics"))
                .map(|bytes| str::from_utf8(bytes).unwrap());
            transition.before.is_none() || saved == transition.before.as_deref()
        })
    }
}
