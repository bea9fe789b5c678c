//! Why a step is not reversed.

use crate::machine::error::{ErrorKind, ToolError};

pub const UNDONE_ALREADY: &str = "That change has been undone already.";

/// What keeps a step from being reversed. Only a refusal stops the undo of the other steps.
pub enum Obstacle {
    /// The step was never confirmed, and the calendar shows nothing of it.
    NeverApplied,
    /// The entry that the step created is nowhere to be seen.
    Gone,
    /// The entry is as it was before the step. The sentence says how that shows.
    AlreadyUndone(&'static str),
    Refused(ToolError),
}

impl Obstacle {
    /// The refusal of a step whose entry has changed since.
    pub fn conflict(text: &str) -> Self {
        ErrorKind::Conflict.error(text).into()
    }
}

impl<E: Into<ToolError>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}
