//! One calendar resource: an event, task or journal with all its exceptions.

use super::document::{Component, Document, Unreadable};
use super::zone::Zone;
use super::{Occurrence, Schedule};
use std::rc::Rc;

pub const MAX_ENTRY_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct Entry {
    pub document: Document,
    pub schedule: Rc<Schedule>,
}

impl Entry {
    pub fn parse(bytes: &[u8], viewer: &Zone) -> Result<Self, Unreadable> {
        if bytes.len() > MAX_ENTRY_BYTES {
            return Err(Unreadable::TooLarge);
        }
        Self::from_document(Document::parse(bytes)?, viewer)
    }

    pub fn from_document(document: Document, viewer: &Zone) -> Result<Self, Unreadable> {
        Ok(Self { schedule: Rc::new(Schedule::read(&document, viewer)?), document })
    }

    /// The master and the overrides, in the order that [`Occurrence::part`] counts.
    pub fn parts(&self) -> Vec<&Component> {
        self.document.calendar.children(self.schedule.kind.component()).collect()
    }

    pub fn has_attendees(&self) -> bool {
        self.parts().iter().any(|part| part.line("ATTENDEE").is_some())
    }

    pub fn part_of(&self, occurrence: &Occurrence) -> &Component {
        let mut parts = self.document.calendar.children(self.schedule.kind.component());
        parts.nth(occurrence.part).unwrap_or(&self.document.calendar)
    }
}
