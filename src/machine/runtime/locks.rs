//! What only one call works on at a time.

use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::setting::AccountId;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockKey {
    /// By the account's name.
    Discovery(AccountId),
    /// By the calendar's id.
    Snapshot(String),
    /// By the calendar's id, while its part of the trash bin is read.
    Trash(String),
    Entry(String, Name),
}

impl LockKey {
    pub fn of(place: &Place) -> Self {
        Self::Entry(place.calendar.id().to_owned(), place.name().clone())
    }
}

#[derive(Default)]
pub struct Locks {
    held: RefCell<BTreeSet<LockKey>>,
    /// Rises whenever a lock is dropped, so that the engine knows to poll those who wait.
    pub releases: Cell<u64>,
}

impl Locks {
    /// All of them or none, so that no two calls can wait for each other.
    pub fn try_lock(self: &Rc<Self>, keys: &[LockKey]) -> Option<Lock> {
        let mut held = self.held.borrow_mut();
        keys.iter().all(|key| !held.contains(key)).then(|| {
            held.extend(keys.iter().cloned());
            Lock {
                locks: Rc::clone(self),
                keys: keys.to_vec(),
            }
        })
    }
}

/// Released when dropped, also by a cancelled call.
pub struct Lock {
    locks: Rc<Locks>,
    keys: Vec<LockKey>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.keys
            .iter()
            .for_each(|key| _ = self.locks.held.borrow_mut().remove(key));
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
