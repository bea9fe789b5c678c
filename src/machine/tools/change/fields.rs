//! The arguments that create and update share, and the changes that they ask for.

use crate::calendar::Kind;
use crate::calendar::details::Uid;
use crate::calendar::edit::{Changes, FieldEdit, NewAlarm, Patch};
use crate::calendar::typed::Typed;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::query::subtasks::TaskTree;
use crate::machine::query::{Call, window};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct EventFields {
    #[schemars(length(max = 1000))]
    summary: Option<String>,
    /// 2027-03-04T09:30, or 2027-03-04 for all day
    start: Option<String>,
    /// Exclusive. Default: the length stays; for a new event, one hour or one day
    end: Option<String>,
    /// IANA zone of the times. Default the user's
    timezone: Option<String>,
    #[schemars(length(max = 8192))]
    description: Option<String>,
    #[schemars(length(max = 1000))]
    location: Option<String>,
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

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Status {
    Confirmed,
    Tentative,
    Cancelled,
}

#[derive(Deserialize, JsonSchema)]
pub struct AlarmArgument {
    /// -PT15M for 15 minutes before the start (else due), or a date and time
    trigger: String,
    #[schemars(length(max = 1000))]
    description: Option<String>,
}

/// The fields of any kind of entry.
#[derive(Default)]
pub struct Fields {
    pub summary: Option<String>,
    /// Each with the name of its argument.
    start: (&'static str, Option<String>),
    end: (&'static str, Option<String>),
    timezone: Option<String>,
    description: Option<String>,
    location: Option<String>,
    categories: Option<Vec<String>>,
    status: Option<Status>,
    transparent: Option<bool>,
    priority: Option<u32>,
    pub percent_complete: Option<u32>,
    recurrence: Option<String>,
    alarms: Option<Vec<AlarmArgument>>,
    parent_id: Option<String>,
    pub clear: Vec<String>,
}

impl From<EventFields> for Fields {
    fn from(given: EventFields) -> Self {
        let EventFields {
            summary,
            start,
            end,
            timezone,
            description,
            location,
            categories,
            status,
            transparent,
            recurrence,
            alarms,
        } = given;
        let (start, end) = (("start", start), ("end", end));
        Self {
            summary,
            start,
            end,
            timezone,
            description,
            location,
            categories,
            status,
            transparent,
            recurrence,
            alarms,
            ..Self::default()
        }
    }
}

impl From<TaskFields> for Fields {
    fn from(given: TaskFields) -> Self {
        let TaskFields {
            summary,
            due,
            start,
            timezone,
            description,
            priority,
            categories,
            alarms,
            recurrence,
            parent_id,
        } = given;
        let (start, end) = (("start", start), ("due", due));
        Self {
            summary,
            start,
            end,
            timezone,
            description,
            priority,
            categories,
            alarms,
            recurrence,
            parent_id,
            ..Self::default()
        }
    }
}

impl From<JournalFields> for Fields {
    fn from(JournalFields { summary, date, timezone, description, categories }: JournalFields) -> Self {
        Self { summary, start: ("date", date), timezone, description, categories, ..Self::default() }
    }
}

impl Fields {
    /// `place` is where the entry is or will be, and `uid` its UID if it exists.
    pub async fn into_changes(self, call: &Call, place: &Place, uid: Option<Uid>) -> Result<Changes> {
        let clear = &self.clear;
        let zone = window::zone(self.timezone.as_deref())?;
        let time = |(name, text): (&str, Option<String>)| {
            patch(clear, name, text.map(|text| window::instant(name, &text)).transpose()?)
        };
        let alarm = |AlarmArgument { trigger, description }| {
            NewAlarm::new(&trigger, description, zone.as_ref().unwrap_or(call.viewer())).ok_or_else(|| {
                ErrorKind::Arguments.error(format!(
                    "An alarm's `trigger` must be a duration such as -PT15M or -P1D, or a time: {}.",
                    Typed::FORMS
                ))
            })
        };
        let alarms = self.alarms.map(|alarms| alarms.into_iter().map(alarm).collect::<Result<Vec<_>>>()).transpose()?;
        let categories = self
            .categories
            .map(|names| names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect());
        if self
            .summary
            .as_ref()
            .is_some_and(|summary| summary.chars().all(|character| character.is_whitespace() || character.is_control()))
        {
            return fail("`summary` has no visible text. Give a title.");
        }
        let parent = match &self.parent_id {
            Some(id) => Some(parent(call, place, id, uid).await?),
            None => None,
        };
        let status = self.status.map(|status| match status {
            Status::Confirmed => "CONFIRMED",
            Status::Tentative => "TENTATIVE",
            Status::Cancelled => "CANCELLED",
        });
        let fields = [
            self.summary.map(FieldEdit::Summary),
            edit(clear, "description", self.description)?.map(FieldEdit::Description),
            edit(clear, "location", self.location)?.map(FieldEdit::Location),
            edit(clear, "categories", categories)?.map(|names| FieldEdit::Categories(names.unwrap_or_default())),
            status.map(FieldEdit::Status),
            self.transparent.map(FieldEdit::Transparent),
            self.priority.map(FieldEdit::Priority),
            self.percent_complete.map(FieldEdit::PercentComplete),
            edit(clear, "parent_id", parent)?.map(FieldEdit::Parent),
            edit(clear, "alarms", alarms)?.map(|alarms| alarms.map_or(FieldEdit::NoAlarms, FieldEdit::Alarms)),
        ];
        Ok(Changes {
            fields: fields.into_iter().flatten().collect(),
            start: time(self.start)?,
            end: time(self.end)?,
            recurrence: patch(clear, "recurrence", self.recurrence)?,
            zone,
        })
    }
}

fn patch<T>(clear: &[String], name: &str, given: Option<T>) -> Result<Patch<T>> {
    match (given, clear.iter().any(|cleared| cleared == name)) {
        (Some(_), true) => fail(format!("`{name}` is both given and in `clear`. Do one of the two.")),
        (Some(value), false) => Ok(Patch::Set(value)),
        (None, true) => Ok(Patch::Clear),
        (None, false) => Ok(Patch::Keep),
    }
}

/// `Some(None)` to clear.
fn edit<T>(clear: &[String], name: &str, given: Option<T>) -> Result<Option<Option<T>>> {
    Ok(match patch(clear, name, given)? {
        Patch::Keep => None,
        Patch::Set(value) => Some(Some(value)),
        Patch::Clear => Some(None),
    })
}

async fn parent(call: &Call, child: &Place, parent_id: &str, child_uid: Option<Uid>) -> Result<Uid> {
    let about = |error: ToolError| error.about("`parent_id`");
    let (place, _) =
        id::decode(parent_id, Kind::Task, &call.discovery.registry).map_err(|error| about(error.into()))?;
    let calendar = &place.calendar;
    if calendar.id() != child.calendar.id() {
        return fail(format!(
            "A subtask must be in its parent's calendar, {}, or task apps will not link them. Use that calendar.",
            calendar.id()
        ));
    }
    let (entry, _) = call.read(&place, Kind::Task).await.map_err(about)?;
    let Some(uid) = entry.main_details().uid() else {
        return fail("The task in `parent_id` has no UID, so nothing can refer to it. Choose another.");
    };
    match child_uid {
        Some(child) if TaskTree::of(call, calendar).await?.descends(calendar, &uid, &child) => {
            fail("`parent_id` is this task or one of its own subtasks. Choose another.")
        }
        _ => Ok(uid),
    }
}
