//! A cached entry that can be read, with the calendar that it is in.

use crate::calendar::clock::When;
use crate::calendar::{Entry, Schedule};
use crate::dav::id;
use crate::dav::reference::Ref;
use crate::dav::registry::{Calendar, Place};
use crate::machine::cache::CachedEntry;
use crate::machine::error::{Result, ToolError};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct ScannedEntry {
    pub calendar: Rc<Calendar>,
    pub cached: Rc<CachedEntry>,
    pub schedule: Rc<Schedule>,
    /// Its expansion ran out of steps.
    pub is_bounded: Cell<bool>,
}

/// The entries that one answer has opened, so that none is parsed twice.
#[derive(Default)]
pub struct Opened(BTreeMap<*const ScannedEntry, Rc<Entry>>);

impl Opened {
    pub fn entry(&mut self, source: &Rc<ScannedEntry>) -> Result<Rc<Entry>> {
        if let Some(entry) = self.0.get(&Rc::as_ptr(source)) {
            return Ok(Rc::clone(entry));
        }
        let entry = Rc::new(source.open()?);
        // Only an entry with overrides is asked for again.
        if source.schedule.overridden().next().is_some() {
            self.0.insert(Rc::as_ptr(source), Rc::clone(&entry));
        }
        Ok(entry)
    }
}

impl ScannedEntry {
    pub fn id(&self) -> String {
        id::series(self.schedule.kind, &self.calendar, &self.cached.name)
    }

    pub fn place(&self) -> Option<Place> {
        Place::new(&self.calendar, self.cached.name.clone())
    }

    pub fn short_ref(&self, slot: Option<When>) -> String {
        Ref::format(self.schedule.kind, &self.calendar, &self.cached.name, slot)
    }

    pub fn open(&self) -> Result<Entry> {
        // These very bytes were read once already.
        Ok(Entry {
            schedule: Rc::clone(&self.schedule),
            document: self.cached.document().map_err(|_| ToolError::bug())?,
        })
    }
}
