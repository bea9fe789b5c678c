//! What an edit is asked to do, and what it did.

use super::FieldEdit;
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::OwnAddresses;
use crate::calendar::typed::Typed;
use crate::calendar::zone::Zone;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub viewer: &'a Zone,
    pub now: Instant,
    pub own: &'a OwnAddresses,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Set(T),
    Clear,
}

impl<T> Patch<T> {
    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }
}

#[derive(Clone, Default)]
pub struct Changes {
    pub fields: Vec<FieldEdit>,
    pub start: Patch<Typed>,
    /// An event's end, or a task's due time.
    pub end: Patch<Typed>,
    pub zone: Option<Zone>,
    pub recurrence: Patch<String>,
}

impl Changes {
    pub(super) fn names_a_time(&self) -> bool {
        !self.start.is_keep() || !self.end.is_keep()
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty() && !self.names_a_time() && self.recurrence.is_keep()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A single entry, or a series by its first start.
    Whole,
    Occurrence(When),
    /// A series, with any new time given as the new place of this slot.
    SeriesAt(When),
}

/// What an update did, beside the new entry.
#[derive(Clone, Default)]
pub struct Effect {
    /// By the names of the tools' arguments. Empty if nothing changed.
    pub changed: Vec<&'static str>,
    /// Where the target's slot now is.
    pub slot: Option<When>,
    pub dropped_exceptions: usize,
    pub alarms_preserved: usize,
}

impl Effect {
    pub fn changed_any(&self, names: &[&str]) -> bool {
        self.changed.iter().any(|name| names.contains(name))
    }

    pub fn changed_time(&self) -> bool {
        self.changed_any(&["start", "end", "due", "date", "timezone", "recurrence"])
    }

    /// What attendees are told about (RFC 5546 §2.1.4).
    pub fn is_significant(&self) -> bool {
        self.changed_time() || self.changed_any(&["status"])
    }

    pub(super) fn note(&mut self, name: &'static str) {
        if !self.changed.contains(&name) {
            self.changed.push(name);
        }
    }
}
