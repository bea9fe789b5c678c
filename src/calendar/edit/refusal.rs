//! The error of an edit.

use crate::message::Message;

/// Why an edit cannot be made, and what to do instead. It never quotes the entry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.with_variables())]
pub struct Refusal(pub(super) Message);

impl Refusal {
    /// The reason and the way out.
    pub(crate) fn message(&self) -> Message {
        self.0.clone()
    }
}

pub(super) fn refuse<T>(reason: impl Into<Message>) -> Result<T, Refusal> {
    Err(Refusal(reason.into()))
}
