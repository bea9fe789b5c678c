//! The error for a setting that cannot be used.

use crate::message::Message;
use crate::setting::Setting;
use std::fmt;

/// A setting that prevents start-up. The message is one line that names the variable and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    /// The setting at fault, if it is one in particular. The settings file has a line for it.
    pub(super) setting: Option<Setting>,
    /// It never repeats a value, which could be a secret that was pasted into the wrong place.
    pub(crate) message: Message,
}

impl ConfigError {
    /// Blames `setting`, with a message that says what is wrong and how to mend it.
    pub(crate) fn new(setting: Setting, message: impl Into<Message>) -> Self {
        Self {
            setting: Some(setting),
            message: message.into(),
        }
    }

    /// Blames `setting`, with a message that begins with its name and goes on with `rest`.
    pub(crate) fn about(setting: Setting, rest: impl Into<Message>) -> Self {
        Self::new(setting, Message::from(setting).then(" ").then(rest))
    }

    /// Describes a fault that lies in no single setting.
    pub(crate) fn general(message: impl Into<Message>) -> Self {
        Self {
            setting: None,
            message: message.into(),
        }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message.with_variables())
    }
}

impl std::error::Error for ConfigError {}
