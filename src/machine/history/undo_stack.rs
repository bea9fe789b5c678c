//! Which change "the latest" is, for one client.

use super::Link;
use std::cell::RefCell;

/// The changes that stand, oldest first. An undo is not among them, so that undoing twice goes two steps back.
#[derive(Default)]
pub struct UndoStack {
    standing: RefCell<Vec<String>>,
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

    pub fn latest(&self) -> Option<String> {
        self.standing.borrow().last().cloned()
    }

    pub fn forget(&self, change_id: &str) {
        self.standing
            .borrow_mut()
            .retain(|other| other != change_id);
    }

    pub fn push(&self, change_id: &str, undoes: Option<&Link>) {
        let mut standing = self.standing.borrow_mut();
        standing.retain(|other| undoes.is_none_or(|undone| undone.id != *other));
        if !self.is_shared && undoes.is_none_or(|undone| undone.revives.is_some()) {
            standing.push(change_id.to_owned());
        }
    }
}
