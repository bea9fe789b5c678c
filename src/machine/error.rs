//! Why a call failed, and what it had written by then.

use crate::calendar::edit::Refusal;
use crate::dav::DavError;
use crate::dav::id::IdError;
use crate::dav::registry::RegistryError;
use crate::message::{Message, message};
use crate::setting::AccountId;

/// What went wrong and what to do next, for a model to read.
///
/// It never quotes a calendar or a server's error page.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", message.with_variables())]
pub struct ToolError {
    pub(crate) kind: ErrorKind,
    pub(crate) written: Written,
    /// The server had a write that it tells other people of, and may have told them before it
    /// failed.
    may_have_notified: bool,
    /// The change under which the history keeps what may have been written.
    change_id: Option<String>,
    message: Message,
}

/// The broad cause of an error, for code that treats some causes differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The call asks for what cannot be done.
    Arguments,
    /// The entry, occurrence or calendar that the call names is not there.
    NotFound,
    /// Somebody else has changed what the call was about to write.
    Conflict,
    /// The fault lies with the server, the way to it, or what it holds.
    Dav,
    /// The history directory cannot be read or written.
    Disk,
    /// The fault is this program's.
    Bug,
}

/// How much of a failed change has reached the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Nothing,
    /// The change had not happened when it was looked for, and may happen yet.
    NotYet,
    /// Some of its requests were applied, and another was not.
    Partly,
    Unknown,
}

/// The result of anything that a tool does.
pub type Result<T, E = ToolError> = std::result::Result<T, E>;

/// Refuses what the call asks for.
pub fn fail<T>(message: impl Into<Message>) -> Result<T> {
    Err(ErrorKind::Arguments.error(message))
}

impl ErrorKind {
    /// Makes an error of this kind, for a call that has written nothing.
    pub fn error(self, message: impl Into<Message>) -> ToolError {
        ToolError {
            kind: self,
            written: Written::Nothing,
            may_have_notified: false,
            change_id: None,
            message: message.into(),
        }
    }
}

impl ToolError {
    /// The error for a state that the code should never reach. It takes the place of a panic.
    pub(crate) fn bug() -> Self {
        ErrorKind::Bug.error(
            "This call failed on a bug in caldav-mcp. Please report it; other calls still work.",
        )
    }

    /// The cause and the fix, without what has become of the calendar.
    pub(crate) fn message(&self) -> Message {
        self.message.clone()
    }

    /// The same error, for a change of which this much was written.
    pub(crate) fn after(self, written: Written) -> Self {
        Self { written, ..self }
    }

    /// The same error, for a change of which earlier requests stand. An unknown outcome stays
    /// unknown.
    pub(crate) fn after_earlier_writes(self) -> Self {
        match self.written {
            Written::Unknown => self,
            _ => self.after(Written::Partly),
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

    /// The same error, with the settings that it names taken as those of that account.
    pub(crate) fn in_account(self, account: &AccountId) -> Self {
        Self {
            message: self.message.in_account(account),
            ..self
        }
    }

    /// The same error with one more sentence.
    pub(crate) fn and(self, sentence: impl Into<Message>) -> Self {
        Self {
            message: message![self.message, " ", sentence],
            ..self
        }
    }

    /// The same error, beginning with what it is about.
    pub(crate) fn about(self, subject: impl Into<Message>) -> Self {
        Self {
            message: message![subject, ": ", self.message],
            ..self
        }
    }

    /// The error of one step, and what has become of that step, where earlier steps stand.
    pub(crate) fn with_outcome_of_a_step(&self) -> Message {
        self.with_outcome_or("That one was not applied.")
    }

    /// The error of a tool that writes, and what has become of the calendar.
    pub(crate) fn with_outcome(&self) -> Message {
        self.with_outcome_or(if self.may_have_notified {
            "This calendar is as it was."
        } else {
            "Nothing was changed."
        })
    }

    fn with_outcome_or(&self, if_nothing_was_written: &str) -> Message {
        let with_id = |advice| match &self.change_id {
            Some(id) => format!("{advice} with change_id {id}."),
            None => String::new(),
        };
        let outcome = match self.written {
            Written::Nothing => message![if_nothing_was_written],
            Written::NotYet => message![
                "When the entry was read again after a pause, the change was not applied. A late \
                 write is still possible: read the calendar before trying again."
            ],
            Written::Partly => message![
                "Only a part of the change was made.",
                with_id(" undo_change can reverse that part"),
            ],
            Written::Unknown => message![
                "It is unknown whether the change was applied: read the calendar before trying \
                 again.",
                with_id(" If it was, undo_change can reverse it"),
            ],
        };
        let notices = if self.may_have_notified {
            " The server may have sent its notices before it failed, so other people's copies may \
             have changed."
        } else {
            ""
        };
        message![self.message(), " ", outcome, notices]
    }
}

/// Lets `?` turn these errors into a [`ToolError`]. Their messages hold no stranger's text.
macro_rules! convert_errors {
    ($($error:ty => $kind:ident),*) => {$(
        #[doc(hidden)]
        impl From<$error> for ToolError {
            fn from(error: $error) -> Self {
                ErrorKind::$kind.error(error.message())
            }
        }
    )*};
}

convert_errors!(
    DavError => Dav,
    IdError => Arguments,
    Refusal => Arguments,
    RegistryError => NotFound
);
