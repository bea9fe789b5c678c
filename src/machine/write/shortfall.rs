//! Saying how far a plan has got, when it has stopped part-way.

use super::{Progress, Write};
use crate::machine::error::ToolError;
use crate::message::{Message, message};

const MAY_BE_DOUBLED: &str = "One half of the series was written and the other not, so some \
    occurrences may be there twice until the change is undone.";

/// A plan of which some steps stand, although another has failed.
pub struct Shortfall<'a> {
    pub steps: &'a [Write],
    pub progress: &'a Progress,
    /// The number of the step that has failed.
    pub stopped_at: usize,
}

impl Shortfall<'_> {
    /// Adds a warning to the error if some occurrences may now be in two entries.
    pub fn with_warning_of_doubles(&self, error: ToolError) -> ToolError {
        if self.count_doubling_steps() == 0 {
            error
        } else {
            error.and(MAY_BE_DOUBLED)
        }
    }

    /// Whether the plan is a split whose old series was not cut. That has achieved nothing that was
    /// asked for.
    pub fn is_half_a_split(&self) -> bool {
        self.steps.len() == 2 && self.count_doubling_steps() == self.progress.done.len()
    }

    /// Says which entries were written, and where and why the plan has stopped.
    pub fn describe(&self, error: &ToolError) -> Message {
        let written: Vec<_> = self.done().map(Write::id).collect();
        let stopped_at = self.steps.get(self.stopped_at).map(Write::id);
        message![
            format!(
                "Only {} of {} writes were made. ",
                written.len(),
                self.steps.len()
            ),
            format!("It stopped at {}: ", stopped_at.unwrap_or_default()),
            error.with_outcome_of_a_step(),
            format!(" Written: {}.", written.join(", ")),
        ]
    }

    fn done(&self) -> impl Iterator<Item = &Write> {
        self.progress.done.keys().map(|&number| &self.steps[number])
    }

    /// Counts the steps that were made, and took occurrences over from an entry whose own step was
    /// not.
    fn count_doubling_steps(&self) -> usize {
        let mut not_done = Vec::new();
        for (number, step) in self.steps.iter().enumerate() {
            if !self.progress.done.contains_key(&number) {
                not_done.push(step);
            }
        }
        let doubles = |step: &&Write| step.takes_from(not_done.iter().copied()).is_some();
        self.done().filter(doubles).count()
    }
}
