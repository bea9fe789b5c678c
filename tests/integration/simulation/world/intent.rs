//! A tool call, with what it is entitled to do.

use super::servers::Spot;
use crate::support::Call;
use serde_json::{Value, json};

/// The tools that must each succeed in some seed.
pub const TOOLS: [&str; 28] = [
    "list_calendars",
    "get_server_info",
    "list_events",
    "get_event",
    "search_events",
    "get_free_busy",
    "list_tasks",
    "get_task",
    "list_journals",
    "get_journal",
    "create_event",
    "create_task",
    "create_journal",
    "update_event",
    "update_task",
    "update_journal",
    "complete_task",
    "respond_to_event",
    "move_event",
    "delete_event",
    "delete_task",
    "delete_journal",
    "undo_change",
    "apply_changes",
    "split_series",
    "move_task",
    "list_changes",
    "import_entries",
];

/// The arguments with which some call must succeed.
pub const OPTIONS: [&str; 6] = [
    "clashing",
    "duplicates",
    "totals_by",
    "completed_from",
    "add_alarms",
    "skip",
];

/// What a change does to its entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Complete,
    Respond,
    Move,
    Split,
    Delete,
    /// One entry of a file is imported.
    Import,
    Undo,
}

/// What one tool that writes is asked to do. A batch has several of these.
#[derive(Clone, Debug)]
pub struct Change {
    pub action: Action,
    /// The family of the entries that it may write. An undo has none.
    pub family: Option<String>,
    /// Where its entry was when the call was drawn.
    pub target: Option<Spot>,
    /// The original day of the one occurrence that it names.
    pub occurrence: Option<&'static str>,
    /// Where a move is to put the entry. Some servers choose another name. For an import, only the
    /// calendar counts.
    pub destination: Option<Spot>,
    pub takes_subtasks: bool,
    /// Text that this change alone writes, the answer that it gives to an invitation, or the entry
    /// that it imports.
    pub text: Option<String>,
    /// The trigger of the alarm that it adds.
    pub alarm: Option<String>,
    /// The properties that it may change, beside the stamps.
    pub touches: Vec<&'static str>,
}

impl Change {
    pub fn new(action: Action) -> Self {
        Self {
            action,
            family: None,
            target: None,
            occurrence: None,
            destination: None,
            takes_subtasks: false,
            text: None,
            alarm: None,
            touches: Vec::new(),
        }
    }

    /// Returns the text by which its one request is known, if it has such a text. Other requests
    /// are known by their family.
    pub fn marker(&self) -> Option<&str> {
        self.text
            .as_deref()
            .filter(|_| matches!(self.action, Action::Create | Action::Update))
    }

    /// Whether a request could not be traced to one of the two, were they to run at once in one
    /// process.
    fn is_confusable_with(&self, other: &Self) -> bool {
        let may_meet = self.action == Action::Undo
            || other.action == Action::Undo
            || self.family == other.family;
        may_meet && self.marker().is_none() && other.marker().is_none()
    }
}

/// A tool call, with the changes that it is entitled to make.
#[derive(Clone, Debug)]
pub struct Intent {
    pub tool: &'static str,
    pub arguments: Value,
    /// The changes, of which a call that only reads has none.
    pub changes: Vec<Change>,
    /// It asks for a change to the feed, and so is entitled to none.
    pub writes_to_the_feed: bool,
}

impl Intent {
    pub fn read(tool: &'static str, arguments: Value) -> Self {
        Self {
            tool,
            arguments,
            changes: Vec::new(),
            writes_to_the_feed: false,
        }
    }

    /// Makes a call for the weeks in which all the fixtures lie, in the view that has their ids.
    pub fn listing(tool: &'static str) -> Self {
        Self::read(
            tool,
            json!({"from": "2027-01-04", "to": "2027-03-01", "view": "full"}),
        )
    }

    pub fn write(tool: &'static str, arguments: Value, change: Change) -> Self {
        Self {
            changes: vec![change],
            ..Self::read(tool, arguments)
        }
    }

    /// Makes a call that undoes that change, or else the process's latest.
    pub fn undo(change_id: Option<&str>) -> Self {
        Self::write(
            "undo_change",
            change_id.map_or(json!({}), |id| json!({"change_id": id})),
            Change::new(Action::Undo),
        )
    }

    pub fn batch(parts: Vec<Self>) -> Self {
        let requested: Vec<_> = parts
            .iter()
            .map(|part| json!({"tool": part.tool, "arguments": part.arguments}))
            .collect();
        let changes = parts.into_iter().flat_map(|part| part.changes).collect();
        Self {
            changes,
            ..Self::read("apply_changes", json!({"changes": requested}))
        }
    }

    pub fn call(&self) -> Call {
        Call::new(self.tool, self.arguments.clone())
    }

    pub fn is_undo(&self) -> bool {
        self.tool == "undo_change"
    }

    pub fn is_import(&self) -> bool {
        self.tool == "import_entries"
    }

    pub fn is_batch(&self) -> bool {
        self.tool == "apply_changes"
    }

    pub fn is_confusable_with(&self, other: &Self) -> bool {
        self.changes.iter().any(|own| {
            other
                .changes
                .iter()
                .any(|theirs| own.is_confusable_with(theirs))
        })
    }

    /// Sets an argument.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments[name] = value.into();
        self
    }
}
