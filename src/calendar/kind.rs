//! The three kinds of entry.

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
