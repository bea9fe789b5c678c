//! The three kinds of entry.

/// What an entry is. An event takes time, a task can be due and done, and a journal is a dated
/// note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Event,
    Task,
    Journal,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Event, Self::Task, Self::Journal];

    /// The name of the iCalendar component that holds this kind.
    pub fn component(self) -> &'static str {
        match self {
            Self::Event => "VEVENT",
            Self::Task => "VTODO",
            Self::Journal => "VJOURNAL",
        }
    }

    /// The word for this kind in a message.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Task => "task",
            Self::Journal => "journal",
        }
    }

    /// The property that says when an entry of this kind ends.
    pub(super) fn end_property(self) -> &'static str {
        if self == Self::Task { "DUE" } else { "DTEND" }
    }
}
