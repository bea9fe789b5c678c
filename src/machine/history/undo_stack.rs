//! Which change "the latest" is, for one client.

use super::Link;
use std::cell::RefCell;

/// The changes that stand, oldest first. An undo is not among them, so that undoing twice goes two steps back.
#[derive(Default)]
pub struct UndoStack(RefCell<Vec<String>>);

impl UndoStack {
    pub fn latest(&self) -> Option<String> {
        self.0.borrow().last().cloned()
    }

    pub fn forget(&self, change_id: &str) {
        self.0.borrow_mut().retain(|other| other != change_id);
    }

    pub fn push(&self, change_id: &str, undoes: Option<&Link>) {
        let mut standing = self.0.borrow_mut();
        standing.retain(|other| undoes.is_none_or(|undone| undone.id != *other));
        if undoes.is_none_or(|undone| undone.revives.is_some()) {
            standing.push(change_id.to_owned());
        }
    }
}
