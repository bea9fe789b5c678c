//! Keeps track of a client's latest change, which is what an undo without an id means.

use super::Link;
use std::cell::RefCell;

/// The ids of a client's changes that have not been undone, oldest first. An undo is not among
/// them, so that undoing twice goes two steps back.
#[derive(Default)]
pub struct UndoStack {
    changes: RefCell<Vec<String>>,
    is_shared: bool,
}

impl UndoStack {
    /// The stack of clients that cannot be told apart. None of them has a latest change.
    pub fn shared() -> Self {
        Self {
            is_shared: true,
            ..Self::default()
        }
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// The id of the change that an undo without an id means.
    pub fn latest(&self) -> Option<String> {
        self.changes.borrow().last().cloned()
    }

    /// Removes a change that has nothing left to undo.
    pub fn forget(&self, change_id: &str) {
        self.changes.borrow_mut().retain(|other| other != change_id);
    }

    /// Adds a change that has just been made, and removes the one that it undoes.
    pub fn push(&self, change_id: &str, undoes: Option<&Link>) {
        if let Some(undone) = undoes {
            self.forget(&undone.id);
        }
        // The undo of an undo makes the first change again, and so can be undone like one.
        let is_plain_undo = undoes.is_some_and(|undone| undone.revives.is_none());
        if !self.is_shared && !is_plain_undo {
            self.changes.borrow_mut().push(change_id.to_owned());
        }
    }
}
