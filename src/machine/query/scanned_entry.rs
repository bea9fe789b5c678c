//! A cached entry that can be read, with the calendar that it is in.

use crate::calendar::clock::When;
use crate::calendar::{Entry, Schedule};
use crate::dav::id;
use crate::dav::reference::Ref;
use crate::dav::registry::{Calendar, Place};
use crate::machine::cache::CachedEntry;
use crate::machine::error::{Result, ToolError};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// An entry whose times are known. Its text is parsed only when [`ScannedEntry::open`] is called.
pub struct ScannedEntry {
    pub calendar: Rc<Calendar>,
    pub cached: Rc<CachedEntry>,
    pub schedule: Rc<Schedule>,
    /// Whether its expansion has run out of steps, so that some of its occurrences are missing.
    pub is_bounded: Cell<bool>,
    /// The twins of its calendar through which the scan has found this same entry.
    pub(super) also_in: RefCell<Vec<Rc<Calendar>>>,
}

impl ScannedEntry {
    pub fn new(calendar: &Rc<Calendar>, cached: &Rc<CachedEntry>, schedule: &Rc<Schedule>) -> Self {
        Self {
            calendar: Rc::clone(calendar),
            cached: Rc::clone(cached),
            schedule: Rc::clone(schedule),
            is_bounded: Cell::new(false),
            also_in: RefCell::default(),
        }
    }

    /// The id of the whole entry, which for a series is its `series_id`.
    pub fn id(&self) -> String {
        id::series(self.schedule.kind, &self.calendar, &self.cached.name)
    }

    /// Where the entry is stored, unless its name is one that no request may be sent to.
    pub fn place(&self) -> Option<Place> {
        Place::new(&self.calendar, self.cached.name.clone())
    }

    /// Whether this is the entry at that place.
    pub fn is_at(&self, place: &Place) -> bool {
        self.cached.name == *place.name() && self.is_in(&place.calendar)
    }

    /// Whether the entry was found in that calendar.
    pub fn is_in(&self, calendar: &Calendar) -> bool {
        let is_it = |one: &Rc<Calendar>| one.id() == calendar.id();
        is_it(&self.calendar) || self.also_in.borrow().iter().any(is_it)
    }

    /// The ref of the occurrence at that slot, or without a slot that of the whole entry.
    pub fn short_ref(&self, slot: Option<When>) -> String {
        Ref::format(self.schedule.kind, &self.calendar, &self.cached.name, slot)
    }

    /// Parses the entry.
    pub fn open(&self) -> Result<Entry> {
        // These very bytes were parsed once already, so a failure would be a bug.
        let document = self.cached.document().map_err(|_| ToolError::bug())?;
        Ok(Entry {
            schedule: Rc::clone(&self.schedule),
            document,
        })
    }
}

/// Keeps the parsed form of the series that have overrides, for a caller that comes back to such a
/// series for each of its parts. Other entries are not kept, to save memory.
#[derive(Default)]
pub struct Opened(BTreeMap<*const ScannedEntry, Rc<Entry>>);

impl Opened {
    /// Parses the entry, unless it was kept.
    pub fn entry(&mut self, source: &Rc<ScannedEntry>) -> Result<Rc<Entry>> {
        if let Some(entry) = self.0.get(&Rc::as_ptr(source)) {
            return Ok(Rc::clone(entry));
        }
        let entry = Rc::new(source.open()?);
        if source.schedule.overridden().next().is_some() {
            self.0.insert(Rc::as_ptr(source), Rc::clone(&entry));
        }
        Ok(entry)
    }
}
