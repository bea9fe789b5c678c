//! What the earlier changes of a plan will do, so that its later changes can allow for them.

use super::scanned_entry::ScannedEntry;
use crate::calendar::clock::When;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::registry::{Calendar, Place};
use crate::machine::cache::CachedEntry;
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::runtime::Timestamp;
use crate::machine::write::{Current, Operation};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// An event's new time, which is checked for conflicts only at the end of its draft. A later change
/// may still clear that time, or take it.
pub struct Placement {
    pub(super) place: Place,
    /// The slot of the one occurrence that has the new time, unless the whole event has.
    pub(super) only: Option<When>,
    /// The title, if a duplicate is to be looked for.
    pub(super) summary: Option<String>,
}

/// The writes that a plan of several changes holds so far. None of them has been sent.
#[derive(Default)]
pub struct Draft {
    /// When the planning began. Its look-ups share one deadline from then.
    pub(super) began: Timestamp,
    /// The stored entries that the plan has read, as it will leave them. An entry that will be gone
    /// is `None`.
    stored: RefCell<BTreeMap<Place, Option<Current>>>,
    /// What will be at each place that is written to, if anything.
    written: RefCell<BTreeMap<Place, Option<Rc<ScannedEntry>>>>,
    /// For each series that will be moved or split, the slot from which on the ids of its
    /// occurrences no longer hold. It is `None` if none of them holds.
    outdated_from: RefCell<BTreeMap<Place, Option<When>>>,
    /// The new times that are still to be checked for conflicts.
    pub placements: RefCell<Vec<Placement>>,
}

impl Draft {
    pub(super) fn new(began: Timestamp) -> Self {
        Self {
            began,
            ..Self::default()
        }
    }

    /// Keeps an entry that was read, so that the later changes work on the same version of it.
    pub(super) fn remember(&self, current: &Current) {
        self.stored
            .borrow_mut()
            .entry(current.place().clone())
            .or_insert_with(|| Some(current.clone()));
    }

    /// Lets the later changes see that write.
    pub fn foresee(&self, operation: &Operation, viewer: &Zone) {
        let (mut stored, mut written) = (self.stored.borrow_mut(), self.written.borrow_mut());
        if let Some(current) = operation.current() {
            let next = match operation {
                Operation::Replace { bytes, .. } => Some(current.amended(bytes)),
                _ => None,
            };
            stored.insert(current.place().clone(), next);
            written.insert(current.place().clone(), None);
        }
        if let Some((place, bytes)) = operation.result() {
            let name = place.name().clone();
            let cached = Rc::new(CachedEntry::new(name, None, bytes.to_vec(), viewer));
            let schedule = cached.schedule(viewer).as_ref().ok();
            let source = schedule.map(|one| ScannedEntry::new(&place.calendar, &cached, one));
            written.insert(place.clone(), source.map(Rc::new));
        }
    }

    /// Records that the slots of a series change their meaning: those from `from` on, or without it
    /// all of them.
    pub fn outdate_slots(&self, place: &Place, from: Option<When>) {
        let mut all = self.outdated_from.borrow_mut();
        let earliest = all.entry(place.clone()).or_insert(from);
        *earliest = from.min(*earliest);
    }

    /// Whether an earlier change has given that slot of the series another meaning.
    pub fn is_outdated(&self, place: &Place, slot: When) -> bool {
        let all = self.outdated_from.borrow();
        all.get(place).is_some_and(|&from| from <= Some(slot))
    }

    /// Gives the entry at that place as the earlier changes leave it, or `None` if the draft knows
    /// nothing of it. It fails if an earlier change takes the entry away, or has yet to create it.
    pub(super) fn entry(&self, place: &Place, viewer: &Zone) -> Result<Option<(Entry, Current)>> {
        match self.stored.borrow().get(place) {
            Some(Some(current)) => {
                let entry = Entry::parse(current.bytes(), viewer).map_err(|_| ToolError::bug())?;
                Ok(Some((entry, current.clone())))
            }
            Some(None) => fail(
                "An earlier change in this call deletes or moves that entry. Leave one of the two \
                 out.",
            ),
            None if self.outcome(place).is_some() => fail(
                "An earlier change in this call creates that entry or moves it there. Make this \
                 change in a later call.",
            ),
            None => Ok(None),
        }
    }

    /// The entry that the plan writes to that place, if it writes one.
    pub(super) fn outcome(&self, place: &Place) -> Option<Rc<ScannedEntry>> {
        self.written.borrow().get(place)?.clone()
    }

    /// Turns the entries that a scan of those calendars found into those that will be there.
    pub(super) fn overlay(
        &self,
        sources: &mut Vec<Rc<ScannedEntry>>,
        calendars: &[Rc<Calendar>],
        kind: Kind,
    ) {
        let written = self.written.borrow();
        sources.retain(|source| !written.keys().any(|place| source.is_at(place)));
        for source in written.values().flatten() {
            let is_scanned = calendars.iter().any(|one| one.id() == source.calendar.id());
            if is_scanned && source.schedule.kind == kind {
                sources.push(Rc::clone(source));
            }
        }
    }
}
