//! Locks on the things that only one call may work on at a time.

use crate::dav::registry::Place;
use crate::setting::AccountId;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Something that can be locked.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockKey {
    /// The search for an account's calendars.
    Discovery(AccountId),
    /// The refresh of the calendar with this id.
    Snapshot(String),
    /// The reading of the trash bin for the calendar with this id.
    Trash(String),
    /// An entry that is about to be written.
    Entry(Place),
}

/// All the locks that are held in one process.
#[derive(Default)]
pub struct Locks {
    held: RefCell<BTreeSet<LockKey>>,
    releases: Cell<u64>,
}

impl Locks {
    /// Takes all of the keys or none, so that no two calls can wait for each other.
    pub fn try_lock(self: &Rc<Self>, keys: &[LockKey]) -> Option<Lock> {
        let mut held = self.held.borrow_mut();
        if keys.iter().any(|key| held.contains(key)) {
            return None;
        }
        held.extend(keys.iter().cloned());
        Some(Lock {
            locks: Rc::clone(self),
            keys: keys.to_vec(),
        })
    }

    /// How many locks have been released. When it rises, the engine polls the calls that wait.
    pub fn releases(&self) -> u64 {
        self.releases.get()
    }
}

/// Holds some keys until it is dropped, so a cancelled call releases them too.
pub struct Lock {
    locks: Rc<Locks>,
    keys: Vec<LockKey>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        let mut held = self.locks.held.borrow_mut();
        for key in &self.keys {
            held.remove(key);
        }
        self.locks.releases.update(|count| count + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_cannot_have_every_key_holds_none() {
        let locks = Rc::<Locks>::default();
        let keys = |ids: &[&str]| {
            ids.iter()
                .map(|&id| LockKey::Snapshot(id.to_owned()))
                .collect::<Vec<_>>()
        };
        let first = locks.try_lock(&keys(&["b"]));
        assert!(locks.try_lock(&keys(&["a", "b"])).is_none());
        assert!(locks.try_lock(&keys(&["a"])).is_some());
        drop(first);
        assert!(locks.try_lock(&keys(&["a", "b"])).is_some());
    }
}
