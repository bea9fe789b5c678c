//! For a plan of several writes: what its earlier changes will do, so that the later ones can allow for it.

use super::scanned_entry::ScannedEntry;
use crate::calendar::clock::When;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::registry::{Calendar, Place};
use crate::machine::cache::CachedEntry;
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::runtime::Timestamp;
use crate::machine::write::{Current, Operation};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A new time that waits for the rest of its draft, since a later change may clear the time or take it.
pub struct Placement {
    pub(super) place: Place,
    pub(super) only: Option<When>,
    pub(super) summary: Option<String>,
}

#[derive(Default)]
pub struct Draft {
    pub(super) began: Timestamp,
    /// The stored entries as they were read, or as they will be left. `None` for one that will be gone.
    stored: RefCell<BTreeMap<Place, Option<Current>>>,
    /// What will be in each place that is written to, if anything.
    written: RefCell<BTreeMap<Place, Option<Rc<ScannedEntry>>>>,
    /// Of a series that will be moved or split, the slot from which on its occurrences' ids no longer hold.
    outdated_from: RefCell<BTreeMap<Place, Option<When>>>,
    /// These are checked for conflicts once all changes are known.
    pub placements: RefCell<Vec<Placement>>,
}

impl Draft {
    pub(super) fn new(began: Timestamp) -> Self {
        Self {
            began,
            ..Self::default()
        }
    }

    pub(super) fn remember(&self, current: &Current) {
        self.stored
            .borrow_mut()
            .entry(current.place().clone())
            .or_insert_with(|| Some(current.clone()));
    }

    /// Lets the later changes see that write.
    pub fn foresee(&self, operation: &Operation, viewer: &Zone) {
        let mut written = self.written.borrow_mut();
        if let Some(current) = operation.current() {
            let next = if let Operation::Replace { bytes, .. } = operation {
                Some(current.amended(bytes))
            } else {
                None
            };
            self.stored
                .borrow_mut()
                .insert(current.place().clone(), next);
            written.insert(current.place().clone(), None);
        }
        if let Some((place, bytes)) = operation.result() {
            let cached = Rc::new(CachedEntry::new(
                place.name().clone(),
                None,
                bytes.to_vec(),
                viewer,
            ));
            let source = cached.schedule(viewer).clone().ok().map(|schedule| {
                Rc::new(ScannedEntry {
                    calendar: Rc::clone(&place.calendar),
                    cached,
                    schedule,
                    is_bounded: Cell::new(false),
                })
            });
            written.insert(place.clone(), source);
        }
    }

    /// Without a slot, all of the series' slots change their meaning.
    pub fn outdate_slots(&self, place: &Place, from: Option<When>) {
        let mut all = self.outdated_from.borrow_mut();
        all.entry(place.clone())
            .and_modify(|earlier| *earlier = from.min(*earlier))
            .or_insert(from);
    }

    pub fn is_outdated(&self, place: &Place, slot: When) -> bool {
        self.outdated_from
            .borrow()
            .get(place)
            .is_some_and(|&from| from <= Some(slot))
    }

    /// For reading or changing it. `None` if the draft knows nothing of it.
    pub(super) fn entry(&self, place: &Place, viewer: &Zone) -> Option<Result<(Entry, Current)>> {
        Some(match self.stored.borrow().get(place) {
            Some(Some(current)) => Entry::parse(current.bytes(), viewer)
                .map(|entry| (entry, current.clone()))
                .map_err(|_| ToolError::bug()),
            Some(None) => fail("An earlier change in this call deletes or moves that entry. Leave one of the two out."),
            None => self.outcome(place).map(|_| {
                fail("An earlier change in this call creates that entry or moves it there. Make this change in a later call.")
            })?,
        })
    }

    /// What will be there, if it is written.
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
        let is_scanned = |source: &&Rc<ScannedEntry>| {
            source.schedule.kind == kind
                && calendars
                    .iter()
                    .any(|calendar| calendar.id() == source.calendar.id())
        };
        if !written.is_empty() {
            sources.retain(|source| {
                source
                    .place()
                    .is_none_or(|place| !written.contains_key(&place))
            });
            sources.extend(written.values().flatten().filter(is_scanned).cloned());
        }
    }
}
