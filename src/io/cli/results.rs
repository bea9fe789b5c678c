//! The parts of the tools' results that the commands read. docs/tools.md describes each field.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The result of `list_calendars`.
#[derive(Deserialize)]
pub struct CalendarList {
    pub calendars: Vec<Calendar>,
    /// How many calendars the allow-list hides.
    pub withheld: usize,
    /// The allow-list's entries that match no calendar, counted from 1.
    #[serde(default)]
    pub unmatched: Vec<usize>,
    #[serde(default)]
    pub notes: Vec<String>,
}

/// One calendar of a [`CalendarList`].
#[derive(Deserialize)]
pub struct Calendar {
    pub id: String,
    pub account: Option<String>,
    pub name: Option<String>,
    /// What the rows of an agenda call it.
    pub short_name: String,
    /// The kinds of entry that it holds, such as `VEVENT`. An empty list means all kinds.
    pub components: Vec<String>,
    pub read_only: bool,
    /// Whether it is the server's copy of a calendar that is published elsewhere.
    #[serde(default)]
    pub subscribed: bool,
    /// Whose it is, if the server says that it is not the user's.
    pub owner: Option<String>,
}

impl Calendar {
    pub fn holds(&self, component: &str) -> bool {
        self.components.is_empty() || self.components.iter().any(|held| held == component)
    }

    /// The last segment of its path.
    pub fn segment(&self) -> &str {
        let path = self.id.trim_end_matches('/');
        path.rsplit('/').next().unwrap_or_default()
    }

    /// Its name, or else the last segment of its path.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(self.segment())
    }
}

/// The result of `get_server_info`.
#[derive(Deserialize)]
pub struct ServerInfo {
    /// The path under which the server knows the user.
    pub principal: Option<String>,
    /// Whether the server sends invitations and replies.
    pub scheduling: bool,
    #[serde(default)]
    pub self_addresses: Vec<String>,
    /// The paths of other people's calendars that the allow-list could name.
    #[serde(default)]
    pub delegated: Vec<String>,
    /// How many entries it has, if the account is a feed.
    pub feed_entries: Option<usize>,
}

/// One page of `list_events` or `list_tasks`, in the agenda view.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Page {
    /// The events, by day.
    pub days: Vec<Day>,
    /// The tasks.
    pub rows: Vec<Task>,
    pub notes: Vec<String>,
    pub truncated: Truncation,
    /// It is there if an account, a calendar or an entry could not be read.
    pub incomplete: Option<IgnoredAny>,
}

/// Says how to get the rows that are not on a [`Page`].
#[derive(Default, Deserialize)]
pub struct Truncation {
    pub next_cursor: Option<String>,
    pub follow_up: Option<String>,
}

/// The events of one day of a [`Page`].
#[derive(Deserialize)]
pub struct Day {
    pub date: String,
    pub events: Vec<Event>,
}

/// The row of an event on one [`Day`].
#[derive(Deserialize)]
pub struct Event {
    /// The part of the day that it takes, such as `09:00-10:00` or `all day`.
    pub time: String,
    /// When it starts, if that is before this day.
    pub starts: Option<String>,
    /// When it ends, if that is after this day.
    pub ends: Option<String>,
    pub summary: String,
    pub location: Option<String>,
    pub status: Option<String>,
    /// The user's answer to the invitation, unless they have accepted.
    pub reply: Option<String>,
    pub calendar: Option<String>,
}

/// The row of a task on a [`Page`].
#[derive(Deserialize)]
pub struct Task {
    pub summary: String,
    /// A date, or a date and a time with `T` between them.
    pub due: Option<String>,
    pub calendar: Option<String>,
}

/// The result of `undo_change`.
#[derive(Deserialize)]
pub struct Undone {
    /// Whether every step of the change was reversed.
    pub undone: bool,
    /// The id of the undo itself.
    pub change_id: Option<String>,
    #[serde(default)]
    pub notes: Vec<String>,
}
