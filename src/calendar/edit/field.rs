//! Names the things about an entry that an update can change.

use crate::calendar::Kind;

/// Something about an entry that an update can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Summary,
    Description,
    Location,
    Url,
    Private,
    Categories,
    Status,
    Transparent,
    Priority,
    PercentComplete,
    Parent,
    Alarms,
    Start,
    /// The date of a journal entry.
    Date,
    End,
    Due,
    Timezone,
    Recurrence,
    /// The deleted occurrences of a series, some of which have come back.
    Restore,
}

impl Field {
    /// The fields by which the tools name the start and the end of that kind of entry.
    pub fn times_of(kind: Kind) -> [Self; 2] {
        match kind {
            Kind::Event => [Self::Start, Self::End],
            Kind::Task => [Self::Start, Self::Due],
            Kind::Journal => [Self::Date, Self::End],
        }
    }

    /// The name of the tools' argument that changes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Summary => "summary",
            Self::Description => "description",
            Self::Location => "location",
            Self::Url => "url",
            Self::Private => "private",
            Self::Categories => "categories",
            Self::Status => "status",
            Self::Transparent => "transparent",
            Self::Priority => "priority",
            Self::PercentComplete => "percent_complete",
            Self::Parent => "parent_id",
            Self::Alarms => "alarms",
            Self::Start => "start",
            Self::Date => "date",
            Self::End => "end",
            Self::Due => "due",
            Self::Timezone => "timezone",
            Self::Recurrence => "recurrence",
            Self::Restore => "restore",
        }
    }

    /// Whether it has a say in when the entry happens.
    pub fn is_about_time(self) -> bool {
        matches!(
            self,
            Self::Start
                | Self::Date
                | Self::End
                | Self::Due
                | Self::Timezone
                | Self::Recurrence
                | Self::Restore
        )
    }
}
