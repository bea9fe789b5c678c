//! The arguments that create and update share, and the changes that they ask for.

use crate::calendar::Kind;
use crate::calendar::details::{Details, Uid};
use crate::calendar::edit::{Changes, FieldEdit, NewAlarm, Patch};
use crate::calendar::time_argument::TimeArgument;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::query::subtasks::TaskTree;
use crate::machine::query::{Call, window};
use schemars::JsonSchema;
use serde::Deserialize;
use std::marker::PhantomData;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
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

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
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

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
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

/// The fields of any kind of entry, by the names that the tools' own types give them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub summary: Option<String>,
    start: Option<String>,
    date: Option<String>,
    end: Option<String>,
    due: Option<String>,
    timezone: Option<String>,
    end_timezone: Option<String>,
    description: Option<String>,
    append_description: Option<String>,
    location: Option<String>,
    url: Option<String>,
    pub private: Option<bool>,
    categories: Option<Vec<String>>,
    status: Option<Status>,
    transparent: Option<bool>,
    priority: Option<u32>,
    percent_complete: Option<u32>,
    recurrence: Option<String>,
    restore: Vec<String>,
    alarms: Option<Vec<AlarmArgument>>,
    pub parent_id: Option<String>,
    clear: Vec<String>,
    /// The arguments whose `false` or 0 was taken for a filler.
    ignored: Vec<String>,
}

/// [`Fields`], of which a tool takes those that the schema of `S` has.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent, bound = "")]
#[schemars(bound = "S: JsonSchema")]
pub struct FieldsOf<S>(
    #[schemars(with = "S")] pub Fields,
    #[serde(skip)] pub PhantomData<S>,
);

impl Fields {
    /// Tells of each `false` or 0 that was taken for a filler and would have changed what is `stored`.
    pub fn note_on_ignored(&self, stored: Details) -> Option<String> {
        let are_set = [
            ("private", stored.is_private()),
            ("transparent", stored.transparent() == Some(true)),
            ("priority", stored.priority() > Some(0)),
            ("percent_complete", stored.percent_complete() > Some(0)),
        ];
        let kept: Vec<_> = are_set
            .into_iter()
            .filter(|&(name, is_set)| is_set && has(&self.ignored, name) && !has(&self.clear, name))
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        (!kept.is_empty()).then(|| {
            format!(
                "Left as it was: {}. Beside blank arguments, false and 0 count as not given. If the user wants such a \
                 field reset, name it in `clear`.",
                kept.join(" and ")
            )
        })
    }

    /// `place` is where the entry is or will be, and `uid` its UID if it exists.
    pub async fn into_changes(
        self,
        call: &Call,
        place: &Place,
        uid: Option<Uid>,
    ) -> Result<Changes> {
        let clear = &self.clear;
        let zone = window::zone("timezone", self.timezone.as_deref())?;
        let end_zone = window::zone("end_timezone", self.end_timezone.as_deref())?;
        if end_zone.is_some() && self.end.is_none() {
            return fail("`end_timezone` is the zone of `end`. Give that too.");
        } else if self.append_description.is_some()
            && (self.description.is_some() || has(clear, "description"))
        {
            return fail(
                "`append_description` adds to the stored description. Do not replace or clear that in the same call.",
            );
        }
        let typed_in = zone.as_ref().unwrap_or(call.viewer());
        if zone.is_none() {
            let end = self.end.iter().filter(|_| end_zone.is_none());
            let triggers = self.alarms.iter().flatten().map(|alarm| &alarm.trigger);
            let times = [&self.start, &self.date, &self.due]
                .into_iter()
                .flatten()
                .chain(end)
                .chain(triggers);
            super::time_warnings::note_fallback_zone(call, times);
        }
        let time = |name, text: Option<String>, zone| {
            patch(
                clear,
                name,
                text.map(|text| window::instant(call, name, &text, zone))
                    .transpose()?,
            )
        };
        let start = if self.date.is_some() {
            time("date", self.date, typed_in)?
        } else {
            time("start", self.start, typed_in)?
        };
        let end = match self.end {
            Some(end) => time("end", Some(end), typed_in)?,
            None => time("due", self.due, typed_in)?,
        };
        let restore = self
            .restore
            .iter()
            .map(|text| window::instant(call, "restore", text, typed_in));
        let restore = restore.collect::<Result<_>>()?;
        let alarm = |AlarmArgument {
                         trigger,
                         description,
                     }| {
            NewAlarm::new(&trigger, description, call.now, typed_in).ok_or_else(|| {
                ErrorKind::Arguments.error(format!(
                    "An alarm's `trigger` must be a duration such as -PT15M or -P1D, or a time: {}.",
                    TimeArgument::FORMS
                ))
            })
        };
        let alarms = self
            .alarms
            .map(|alarms| alarms.into_iter().map(alarm).collect::<Result<Vec<_>>>())
            .transpose()?;
        let categories = self.categories.map(|names| {
            names
                .iter()
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty())
                .collect()
        });
        if self.summary.as_ref().is_some_and(|summary| {
            summary
                .chars()
                .all(|character| character.is_whitespace() || character.is_control())
        }) {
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
            self.append_description.map(FieldEdit::AppendDescription),
            edit(clear, "url", self.url.as_deref().map(link).transpose()?)?.map(FieldEdit::Url),
            or_reset(clear, "private", self.private)?.map(FieldEdit::Private),
            edit(clear, "location", self.location)?.map(FieldEdit::Location),
            edit(clear, "categories", categories)?
                .map(|names| FieldEdit::Categories(names.unwrap_or_default())),
            status.map(FieldEdit::Status),
            or_reset(clear, "transparent", self.transparent)?.map(FieldEdit::Transparent),
            or_reset(clear, "priority", self.priority)?.map(FieldEdit::Priority),
            or_reset(clear, "percent_complete", self.percent_complete)?
                .map(FieldEdit::PercentComplete),
            edit(clear, "parent_id", parent)?.map(FieldEdit::Parent),
            edit(clear, "alarms", alarms)?
                .map(|alarms| alarms.map_or(FieldEdit::NoAlarms, FieldEdit::Alarms)),
        ];
        Ok(Changes {
            fields: fields.into_iter().flatten().collect(),
            start,
            end,
            end_zone,
            restore,
            recurrence: patch(clear, "recurrence", self.recurrence)?,
            zone,
        })
    }
}

/// A URI value is not escaped (RFC 5545 §3.3.13), and calendar apps make a link of it.
fn link(text: &str) -> Result<String> {
    let text = text.trim();
    match url::Url::parse(text) {
        Ok(url) if ["javascript", "vbscript", "data"].contains(&url.scheme()) => {
            fail("`url` would run a script in some calendar apps. Give a web address.")
        }
        Ok(_)
            if !text
                .contains(|one: char| one.is_control() || one.is_whitespace() || one == '\\') =>
        {
            Ok(text.to_owned())
        }
        _ => fail(
            "`url` is not a whole address without spaces. Write it like https://example.com/page.",
        ),
    }
}

fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|other| other == name)
}

/// For a switch or a number, `clear` stands for `false` or 0.
fn or_reset<T: Default + PartialEq>(
    clear: &[String],
    name: &str,
    given: Option<T>,
) -> Result<Option<T>> {
    let given = given.filter(|value| !(has(clear, name) && *value == T::default()));
    Ok(edit(clear, name, given)?.map(Option::unwrap_or_default))
}

fn patch<T>(clear: &[String], name: &str, given: Option<T>) -> Result<Patch<T>> {
    match (given, has(clear, name)) {
        (Some(_), true) => fail(format!(
            "`{name}` is both given and in `clear`. Do one of the two."
        )),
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

fn about_parent(error: ToolError) -> ToolError {
    error.about("`parent_id`")
}

pub async fn parent_place(call: &Call, parent_id: &str) -> Result<Place> {
    Ok(call
        .resolve(parent_id, Kind::Task)
        .await
        .map_err(about_parent)?
        .0)
}

async fn parent(
    call: &Call,
    child: &Place,
    parent_id: &str,
    child_uid: Option<Uid>,
) -> Result<Uid> {
    let place = parent_place(call, parent_id).await?;
    let calendar = &place.calendar;
    if calendar.id() != child.calendar.id() {
        return fail(format!(
            "A subtask must be in its parent's calendar, {}, or task apps will not link them. Use that calendar.",
            calendar.id()
        ));
    }
    let (entry, _) = call.read(&place, Kind::Task).await.map_err(about_parent)?;
    let Some(uid) = entry.main_details().uid() else {
        return fail(
            "The task in `parent_id` has no UID, so nothing can refer to it. Choose another.",
        );
    };
    match child_uid {
        Some(child)
            if TaskTree::of(call, calendar)
                .await?
                .descends(calendar, &uid, &child) =>
        {
            fail("`parent_id` is this task or one of its own subtasks. Choose another.")
        }
        _ => Ok(uid),
    }
}
