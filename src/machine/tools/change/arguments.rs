//! The arguments that several tools share, as each kind of entry has them.
//!
//! The doc comments on their fields are the descriptions that a model reads.

use super::fields::{AddedAlarm, AlarmArgument, Fields, Status};
use crate::calendar::Kind;
use crate::calendar::edit::Field;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const CLEARABLE_IN_EVENT: &[Field] = &[
    Field::Description,
    Field::Location,
    Field::Url,
    Field::Categories,
    Field::Alarms,
    Field::Recurrence,
    Field::Private,
    Field::Transparent,
];
const CLEARABLE_IN_TASK: &[Field] = &[
    Field::Due,
    Field::Start,
    Field::Description,
    Field::Categories,
    Field::Alarms,
    Field::Recurrence,
    Field::Parent,
    Field::Priority,
    Field::PercentComplete,
];
const CLEARABLE_IN_JOURNAL: &[Field] = &[Field::Description, Field::Categories];

/// The fields that the argument `clear` takes for that kind of entry.
pub fn clearable_in(kind: Kind) -> &'static [Field] {
    match kind {
        Kind::Event => CLEARABLE_IN_EVENT,
        Kind::Task => CLEARABLE_IN_TASK,
        Kind::Journal => CLEARABLE_IN_JOURNAL,
    }
}

/// The argument of every tool that may ask a question.
#[derive(Deserialize, JsonSchema)]
pub struct Confirmable {
    /// Only when an earlier call asked for it
    #[expect(dead_code, reason = "the engine takes it out before a tool runs")]
    confirm_token: Option<String>,
}

/// What both a create and an update can set in an event.
#[derive(Deserialize, JsonSchema)]
pub struct EventFields {
    #[schemars(length(max = 1000))]
    summary: Option<String>,
    /// 2027-03-04T09:30, tomorrow 09:30, or a date for all day
    start: Option<String>,
    /// Exclusive. Default: the length stays; for a new event, one hour or one day
    end: Option<String>,
    /// IANA zone of the times. Default the user's
    timezone: Option<String>,
    /// Of end, if another, as for a flight
    end_timezone: Option<String>,
    #[schemars(length(max = 8192))]
    description: Option<String>,
    #[schemars(length(max = 1000))]
    location: Option<String>,
    #[schemars(length(max = 2000))]
    url: Option<String>,
    /// Hidden from those who share the calendar
    private: Option<bool>,
    /// Replaces all
    #[schemars(length(max = 50), inner(length(max = 1000)))]
    categories: Option<Vec<String>>,
    status: Option<Status>,
    /// Does not count as busy
    transparent: Option<bool>,
    /// RRULE, such as FREQ=WEEKLY;BYDAY=MO,WE;UNTIL=20270630
    #[schemars(length(max = 1000))]
    recurrence: Option<String>,
    /// Reminders; replaces all plain ones
    #[schemars(length(max = 20))]
    alarms: Option<Vec<AlarmArgument>>,
}

/// What both a create and an update can set in a task.
#[derive(Deserialize, JsonSchema)]
pub struct TaskFields {
    #[schemars(length(max = 1000))]
    summary: Option<String>,
    /// 2027-03-04 or 2027-03-04T09:30
    due: Option<String>,
    /// In the same form as due
    start: Option<String>,
    /// IANA zone of the times. Default the user's
    timezone: Option<String>,
    #[schemars(length(max = 8192))]
    description: Option<String>,
    /// 1 highest, 9 lowest, 0 none
    #[schemars(range(min = 0, max = 9))]
    priority: Option<u32>,
    /// Replaces all
    #[schemars(length(max = 50), inner(length(max = 1000)))]
    categories: Option<Vec<String>>,
    /// Reminders; replaces all plain ones
    #[schemars(length(max = 20))]
    alarms: Option<Vec<AlarmArgument>>,
    /// RRULE, such as FREQ=WEEKLY;BYDAY=MO
    #[schemars(length(max = 1000))]
    recurrence: Option<String>,
    /// Makes it a subtask of this task, in the same calendar
    parent_id: Option<String>,
}

/// What both a create and an update can set in a journal entry.
#[derive(Deserialize, JsonSchema)]
pub struct JournalFields {
    #[schemars(length(max = 1000))]
    summary: Option<String>,
    /// 2027-03-04 or 2027-03-04T09:30
    date: Option<String>,
    /// IANA zone of the time. Default the user's
    timezone: Option<String>,
    #[schemars(length(max = 100_000))]
    description: Option<String>,
    /// Replaces all
    #[schemars(length(max = 50), inner(length(max = 1000)))]
    categories: Option<Vec<String>>,
}

/// What an update can change in an event.
#[derive(Deserialize, JsonSchema)]
pub struct EventChanges {
    #[serde(flatten)]
    fields: EventFields,
    /// Adds a paragraph
    #[schemars(length(max = 8192))]
    append_description: Option<String>,
    /// Adds to those there
    #[schemars(length(max = 20))]
    add_alarms: Option<Vec<AddedAlarm>>,
    /// Dates of a series' deleted occurrences to bring back
    #[schemars(length(max = 100))]
    restore: Option<Vec<String>>,
    /// Fields to remove or set to false
    #[schemars(extend("items" = one_of(CLEARABLE_IN_EVENT)))]
    clear: Option<Vec<String>>,
}

/// What an update can change in a task.
#[derive(Deserialize, JsonSchema)]
pub struct TaskChanges {
    #[serde(flatten)]
    fields: TaskFields,
    /// Adds a paragraph
    #[schemars(length(max = 8192))]
    append_description: Option<String>,
    /// Adds to those there
    #[schemars(length(max = 20))]
    add_alarms: Option<Vec<AddedAlarm>>,
    #[schemars(range(min = 0, max = 100))]
    percent_complete: Option<u32>,
    /// Fields to remove or set to 0
    #[schemars(extend("items" = one_of(CLEARABLE_IN_TASK)))]
    clear: Option<Vec<String>>,
}

/// What an update can change in a journal entry.
#[derive(Deserialize, JsonSchema)]
pub struct JournalChanges {
    #[serde(flatten)]
    fields: JournalFields,
    /// Adds a paragraph
    #[schemars(length(max = 100_000))]
    append_description: Option<String>,
    /// Fields to remove
    #[schemars(extend("items" = one_of(CLEARABLE_IN_JOURNAL)))]
    clear: Option<Vec<String>>,
}

/// The schema of the name of one of these fields.
fn one_of(fields: &[Field]) -> Value {
    let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
    json!({"type": "string", "enum": names})
}

fn as_alarms(added: Option<Vec<AddedAlarm>>) -> Vec<AlarmArgument> {
    added.into_iter().flatten().map(Into::into).collect()
}

impl From<EventFields> for Fields {
    fn from(given: EventFields) -> Self {
        Self {
            summary: given.summary,
            start: given.start,
            end: given.end,
            timezone: given.timezone,
            end_timezone: given.end_timezone,
            description: given.description,
            location: given.location,
            url: given.url,
            private: given.private,
            categories: given.categories,
            status: given.status,
            transparent: given.transparent,
            recurrence: given.recurrence,
            alarms: given.alarms,
            ..Self::default()
        }
    }
}

impl From<TaskFields> for Fields {
    fn from(given: TaskFields) -> Self {
        Self {
            summary: given.summary,
            due: given.due,
            start: given.start,
            timezone: given.timezone,
            description: given.description,
            priority: given.priority,
            categories: given.categories,
            alarms: given.alarms,
            recurrence: given.recurrence,
            parent_id: given.parent_id,
            ..Self::default()
        }
    }
}

impl From<JournalFields> for Fields {
    fn from(given: JournalFields) -> Self {
        Self {
            summary: given.summary,
            date: given.date,
            timezone: given.timezone,
            description: given.description,
            categories: given.categories,
            ..Self::default()
        }
    }
}

impl From<EventChanges> for Fields {
    fn from(given: EventChanges) -> Self {
        Self {
            append_description: given.append_description,
            add_alarms: as_alarms(given.add_alarms),
            restore: given.restore.unwrap_or_default(),
            clear: given.clear.unwrap_or_default(),
            ..given.fields.into()
        }
    }
}

impl From<TaskChanges> for Fields {
    fn from(given: TaskChanges) -> Self {
        Self {
            append_description: given.append_description,
            add_alarms: as_alarms(given.add_alarms),
            percent_complete: given.percent_complete,
            clear: given.clear.unwrap_or_default(),
            ..given.fields.into()
        }
    }
}

impl From<JournalChanges> for Fields {
    fn from(given: JournalChanges) -> Self {
        Self {
            append_description: given.append_description,
            clear: given.clear.unwrap_or_default(),
            ..given.fields.into()
        }
    }
}
