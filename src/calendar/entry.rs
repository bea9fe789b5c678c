//! One calendar resource: an event, task or journal with all its exceptions.

use super::document::{Component, Document, MAX_LINES, MAX_NESTING};
use super::zone::Zone;
use super::{Occurrence, Schedule};
use std::rc::Rc;

pub const MAX_ENTRY_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Event,
    Task,
    Journal,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Event, Self::Task, Self::Journal];

    pub fn component(self) -> &'static str {
        match self {
            Self::Event => "VEVENT",
            Self::Task => "VTODO",
            Self::Journal => "VJOURNAL",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Task => "task",
            Self::Journal => "journal",
        }
    }

    pub(super) fn end_property(self) -> &'static str {
        if self == Self::Task { "DUE" } else { "DTEND" }
    }
}

/// Why an entry cannot be read, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is larger than the limit of 8 MiB")]
    TooLarge,
    #[error("it has more than the limit of {MAX_LINES} lines")]
    TooManyLines,
    #[error("its components are nested deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("it is not one iCalendar object")]
    NotOneCalendar,
    #[error("it is cut short, or its BEGIN and END lines do not match")]
    Unbalanced,
    #[error("it holds no event, task or journal")]
    NoEntry,
    #[error("its start is missing or is not a date")]
    NoStart(Kind),
    #[error("the server did not send it")]
    NotSent,
}

impl Unreadable {
    /// Whether a listing of this kind may be missing something because of it.
    pub fn may_hide(self, kind: Kind) -> bool {
        match self {
            Self::NoEntry => false,
            Self::NoStart(own) => own == kind,
            _ => true,
        }
    }
}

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
