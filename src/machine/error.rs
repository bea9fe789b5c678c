//! Why a call failed, and what it had written by then.

use crate::calendar::edit::Refusal;
use crate::dav::DavError;
use crate::dav::id::IdError;
use crate::dav::registry::RegistryError;

/// What went wrong and what to do next, for a model to read. It never quotes a calendar or a server's error page.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct ToolError {
    pub(crate) kind: ErrorKind,
    pub(crate) written: Written,
    /// The server had a write that it tells other people of, and may have told them before it failed.
    may_have_notified: bool,
    /// The change under which the history keeps what may have been written.
    change_id: Option<String>,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The call asks for what cannot be done.
    Arguments,
    NotFound,
    Conflict,
    /// The server, the way to it, or what it holds.
    Dav,
    Disk,
    Bug,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Nothing,
    /// It had not happened when it was looked for, and may yet.
    NotYet,
    /// Some of its requests were applied, and another was not.
    Partly,
    Unknown,
}

pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// Refuses what the call asks for.
pub fn fail<T>(text: impl Into<String>) -> Result<T> {
    Err(ErrorKind::Arguments.error(text))
}

impl ErrorKind {
    pub fn error(self, text: impl Into<String>) -> ToolError {
        ToolError {
            kind: self,
            written: Written::Nothing,
            may_have_notified: false,
            change_id: None,
            text: text.into(),
        }
    }
}

impl ToolError {
    pub(crate) fn bug() -> Self {
        ErrorKind::Bug.error(
            "This call failed on a bug in caldav-mcp. Please report it; other calls still work.",
        )
    }

    pub(crate) fn after(self, written: Written) -> Self {
        Self { written, ..self }
    }

    /// The same error, for a change of which earlier requests stand. An unknown outcome stays unknown.
    pub(crate) fn after_earlier_writes(self) -> Self {
        if self.written == Written::Unknown {
            self
        } else {
            self.after(Written::Partly)
        }
    }

    /// The same error, naming the change under which the history keeps what may have been written.
    pub(crate) fn recorded_as(self, change_id: Option<String>) -> Self {
        Self { change_id, ..self }
    }

    /// The same error, for a write that the server may have told other people of.
    pub(crate) fn after_notices(self) -> Self {
        Self {
            may_have_notified: true,
            ..self
        }
    }

    /// The same error with one more sentence.
    pub(crate) fn and(self, sentence: &str) -> Self {
        Self {
            text: format!("{} {sentence}", self.text),
            ..self
        }
    }

    pub(crate) fn about(self, subject: &str) -> Self {
        Self {
            text: format!("{subject}: {}", self.text),
            ..self
        }
    }

    /// As [`Self::with_outcome`], where earlier steps stand.
    pub(crate) fn with_outcome_of_a_step(&self) -> String {
        self.with_outcome_or("That one was not applied.")
    }

    /// For a tool that writes: the error, and what has become of the calendar.
    pub(crate) fn with_outcome(&self) -> String {
        self.with_outcome_or(if self.may_have_notified {
            "This calendar is as it was."
        } else {
            "Nothing was changed."
        })
    }

    fn with_outcome_or(&self, if_nothing_was_written: &str) -> String {
        let with_id = |advice| {
            self.change_id
                .as_ref()
                .map_or_else(String::new, |id| format!("{advice} with change_id {id}."))
        };
        let outcome = match self.written {
            Written::Nothing => if_nothing_was_written.to_owned(),
            Written::NotYet => {
                "When the entry was read again after a pause, the change was not applied. \
                 A late write is still possible: read the calendar before trying again."
                    .to_owned()
            }
            Written::Partly => {
                format!(
                    "Only a part of the change was made.{}",
                    with_id(" undo_change can reverse that part")
                )
            }
            Written::Unknown => format!(
                "It is unknown whether the change was applied: read the calendar before trying again.{}",
                with_id(" If it was, undo_change can reverse it")
            ),
        };
        let others = " The server may have sent its notices before it failed, so other people's copies may have changed.";
        format!(
            "{self} {outcome}{}",
            if self.may_have_notified { others } else { "" }
        )
    }
}

/// Only for errors whose messages are known to hold no stranger's text.
macro_rules! speaks_for_itself {
    ($($error:ty => $kind:ident),*) => {$(
        #[doc(hidden)]
        impl From<$error> for ToolError {
            fn from(error: $error) -> Self {
                ErrorKind::$kind.error(error.to_string())
            }
        }
    )*};
}

speaks_for_itself!(DavError => Dav, IdError => Arguments, Refusal => Arguments, RegistryError => NotFound);
