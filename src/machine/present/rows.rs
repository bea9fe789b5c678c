//! Tasks and journal entries as short rows. Each row has the ref with which to act on its entry.

use super::{EntryView, as_typed};
use crate::calendar::Occurrence;
use crate::calendar::clock::When;
use crate::calendar::zone::Zone;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

// A task, or one occurrence of a repeating task.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct TaskRow {
    r#ref: String,
    summary: String,
    due: Option<String>,
    overdue: Option<bool>,
    completed: Option<String>,
    priority: Option<u32>,
    // The ref of the task that this one is a subtask of.
    pub parent: Option<String>,
    repeats: Option<bool>,
    status: Option<String>,
    pub calendar: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

impl TaskRow {
    /// Makes the row, with its times in `zone`. It has no parent and no calendar yet.
    pub fn new(occurrence: &Occurrence, view: EntryView, r#ref: String, zone: &Zone) -> Self {
        // Some apps leave the time of the last completion on a repeating task that is open again.
        let completed = if view.is_open {
            None
        } else {
            view.completed_at
        };
        let status = match view.status {
            Some(status) if status == "NEEDS-ACTION" => None,
            None if !view.is_open => Some("COMPLETED".to_owned()),
            other => other,
        };
        Self {
            r#ref,
            summary: view.summary.unwrap_or_default(),
            due: occurrence.end.map(|due| as_typed(due, zone)),
            overdue: view.overdue,
            completed: completed.map(|instant| as_typed(When::At(instant), zone)),
            priority: view.priority.filter(|&priority| priority > 0),
            parent: None,
            repeats: view.recurring.then_some(true),
            status,
            calendar: None,
            warnings: view.warnings,
        }
    }

    /// The texts that may be cut.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.status.iter_mut().chain([&mut self.summary])
    }
}

// A journal entry.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct JournalRow {
    r#ref: String,
    date: Option<String>,
    summary: String,
    // The words of the description around what a search has found in it.
    pub excerpt: Option<String>,
    pub calendar: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

impl JournalRow {
    /// Makes the row, with its time in `zone`. It has no excerpt and no calendar yet.
    pub fn new(occurrence: &Occurrence, view: EntryView, r#ref: String, zone: &Zone) -> Self {
        Self {
            r#ref,
            date: occurrence.start.map(|start| as_typed(start, zone)),
            summary: view.summary.unwrap_or_default(),
            excerpt: None,
            calendar: None,
            warnings: view.warnings,
        }
    }

    /// The texts that may be cut.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.excerpt.iter_mut().chain([&mut self.summary])
    }
}
