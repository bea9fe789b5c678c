//! One occurrence that a scan has found.

use super::scanned_entry::ScannedEntry;
use crate::calendar::Occurrence;
use crate::dav::id;
use std::rc::Rc;

/// An occurrence, with the entry that it belongs to.
#[derive(Clone)]
pub struct Hit {
    pub source: Rc<ScannedEntry>,
    pub occurrence: Occurrence,
}

impl Hit {
    pub fn new(source: &Rc<ScannedEntry>, occurrence: Occurrence) -> Self {
        Self {
            source: Rc::clone(source),
            occurrence,
        }
    }

    /// The id of this one occurrence.
    pub fn id(&self) -> String {
        let frame = self.source.schedule.slot_frame();
        id::with_slot(&self.source.id(), self.occurrence.slot, frame)
    }

    /// The ref of this one occurrence.
    pub fn short_ref(&self) -> String {
        self.source.short_ref(self.occurrence.slot)
    }

    /// Splits hits into runs that belong to one entry, so that each entry is parsed once. A scan
    /// gives the hits of an entry next to each other.
    pub fn by_entry(hits: &[Self]) -> impl Iterator<Item = &[Self]> {
        hits.chunk_by(|one, other| Rc::ptr_eq(&one.source, &other.source))
    }
}
