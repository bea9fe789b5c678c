//! The three kinds of entry.

use super::document::Component;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Event,
    Task,
    Journal,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Event, Self::Task, Self::Journal];

    pub(super) fn of(component: &Component) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| component.is(kind.component()))
    }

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
