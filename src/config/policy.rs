//! The policies in which a command differs from a server that a host has started.
//!
//! No user sets these. The command line chooses them for the command that it runs.

use serde::{Deserialize, Serialize};

/// Who makes the tool calls. The history records it with each change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Caller {
    /// An MCP host makes them, on behalf of a model.
    #[default]
    Host,
    /// One of this program's commands makes them, for a person or a script.
    Command,
}

/// Who reads the results of the tool calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reader {
    /// A model or a script reads them, and can call again with other arguments.
    #[default]
    Model,
    /// A command prints them for a person, who has no use for notes about arguments and pages.
    Terminal,
}

/// Where `undo_change` looks for the latest change when it is given no `change_id`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum UndoScope {
    /// It looks among the changes of the calling MCP session.
    #[default]
    Session,
    /// It looks in the history, among the changes that commands made. This is for `call`, whose
    /// session ends with the process.
    Commands,
    /// It looks in the history, among the changes of every client. This is for `undo`.
    AllClients,
}

/// A command that moves whole files. The engine then has only that command's tool, which no
/// catalog for a model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Transfer {
    Import,
    Export,
}

/// Whether a value is its type's default, which a trace leaves out.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
