//! Turning the arguments of a create or an update into the changes that they ask for.

use super::notes::time_warnings;
use super::subtasks::parent_uid;
use crate::calendar::details::{Details, Uid};
use crate::calendar::edit::{Changes, Field, FieldEdit, NewAlarm, Patch};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone::Zone;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::query::{Call, window};
use schemars::JsonSchema;
use serde::Deserialize;

// The statuses that an event can be given.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Confirmed,
    Tentative,
    Cancelled,
}

impl Status {
    /// Its value in iCalendar.
    fn keyword(self) -> &'static str {
        match self {
            Self::Confirmed => "CONFIRMED",
            Self::Tentative => "TENTATIVE",
            Self::Cancelled => "CANCELLED",
        }
    }
}

// One reminder, as a call gives it.
#[derive(Deserialize, JsonSchema)]
pub struct AlarmArgument {
    /// -PT15M for 15 minutes before the start (else due), or a date and time
    trigger: String,
    #[schemars(length(max = 1000))]
    description: Option<String>,
}

// One reminder of `add_alarms`. The description of its trigger is left to `alarms`, to save room.
#[derive(Deserialize, JsonSchema)]
pub struct AddedAlarm {
    trigger: String,
    #[schemars(length(max = 1000))]
    description: Option<String>,
}

impl From<AddedAlarm> for AlarmArgument {
    fn from(added: AddedAlarm) -> Self {
        Self {
            trigger: added.trigger,
            description: added.description,
        }
    }
}

/// The arguments for any kind of entry. Each tool fills in those that it has.
#[derive(Default)]
pub struct Fields {
    pub summary: Option<String>,
    pub start: Option<String>,
    pub date: Option<String>,
    pub end: Option<String>,
    pub due: Option<String>,
    pub timezone: Option<String>,
    pub end_timezone: Option<String>,
    pub description: Option<String>,
    pub append_description: Option<String>,
    pub location: Option<String>,
    pub url: Option<String>,
    pub private: Option<bool>,
    pub categories: Option<Vec<String>>,
    pub status: Option<Status>,
    pub transparent: Option<bool>,
    pub priority: Option<u32>,
    pub percent_complete: Option<u32>,
    pub recurrence: Option<String>,
    pub restore: Vec<String>,
    pub skip: Vec<String>,
    pub alarms: Option<Vec<AlarmArgument>>,
    pub add_alarms: Vec<AlarmArgument>,
    pub parent_id: Option<String>,
    /// The names of the fields to remove or reset.
    pub clear: Vec<String>,
}

impl Fields {
    /// Whether the entry is to become private.
    pub fn makes_private(&self) -> bool {
        self.private == Some(true)
    }

    /// Tells of each `false` or 0 that was taken for a filler and would have changed what is
    /// `stored`. `ignored` has the names of all such arguments.
    pub fn note_on_ignored(&self, ignored: &[String], stored: Details) -> Option<String> {
        let mut kept = Vec::new();
        for (field, is_set) in [
            (Field::Private, stored.is_private()),
            (Field::Transparent, stored.transparent() == Some(true)),
            (Field::Priority, stored.priority() > Some(0)),
            (Field::PercentComplete, stored.percent_complete() > Some(0)),
        ] {
            if is_set && is_among(ignored, field) && !self.clears(field) {
                kept.push(format!("`{}`", field.name()));
            }
        }
        if kept.is_empty() {
            return None;
        }
        Some(format!(
            "Left as it was: {}. Beside blank arguments, false and 0 count as not given. If the \
             user wants such a field reset, name it in `clear`.",
            kept.join(" and ")
        ))
    }

    /// Checks and parses the arguments. `place` is where the entry is or will be, and `uid` is its
    /// UID if it exists.
    pub async fn to_changes(
        &self,
        call: &Call,
        place: &Place,
        uid: Option<Uid>,
    ) -> Result<Changes> {
        let zone = window::zone("timezone", self.timezone.as_deref())?;
        let end_zone = window::zone("end_timezone", self.end_timezone.as_deref())?;
        self.require_consistency()?;
        if zone.is_none() {
            time_warnings::note_fallback_zone(call, &self.times_without_a_zone_of_their_own());
        }
        let typed_in = zone.as_ref().unwrap_or(call.viewer());
        let parse =
            |field: Field, text: &String| window::instant(call, field.name(), text, typed_in);
        let time = |field, text: &Option<String>| {
            let typed = text.as_ref().map(|text| parse(field, text)).transpose()?;
            self.patch(field, typed)
        };
        let start = match self.date {
            Some(_) => time(Field::Date, &self.date)?,
            None => time(Field::Start, &self.start)?,
        };
        let end = match self.end {
            Some(_) => time(Field::End, &self.end)?,
            None => time(Field::Due, &self.due)?,
        };
        let restore = self.restore.iter().map(|text| parse(Field::Restore, text));
        let restore = restore.collect::<Result<_>>()?;
        let alarms = self
            .alarms
            .as_deref()
            .map(|alarms| parse_alarms(call, alarms, typed_in));
        let alarms = alarms.transpose()?;
        let added_alarms = parse_alarms(call, &self.add_alarms, typed_in)?;
        let parent = match &self.parent_id {
            Some(id) => Some(parent_uid(call, place, id, uid).await?),
            None => None,
        };
        Ok(Changes {
            fields: self.field_edits(alarms, added_alarms, parent)?,
            start,
            end,
            recurrence: self.patch(Field::Recurrence, self.recurrence.clone())?,
            restore,
            zone,
            end_zone,
        })
    }

    /// Refuses arguments that make no sense, alone or together.
    fn require_consistency(&self) -> Result<()> {
        if self.end_timezone.is_some() && self.end.is_none() {
            return fail("`end_timezone` is the zone of `end`. Give that too.");
        }
        let replaces_description = self.description.is_some() || self.clears(Field::Description);
        if self.append_description.is_some() && replaces_description {
            return fail(
                "`append_description` adds to the stored description. Do not replace or clear \
                 that in the same call.",
            );
        }
        let is_invisible = |character: char| character.is_whitespace() || character.is_control();
        if let Some(summary) = &self.summary
            && summary.chars().all(is_invisible)
        {
            return fail("`summary` has no visible text. Give a title.");
        }
        Ok(())
    }

    /// The arguments that may hold a time, and are read in the zone of `timezone`.
    fn times_without_a_zone_of_their_own(&self) -> Vec<&String> {
        let mut times: Vec<_> = [&self.start, &self.date, &self.due]
            .into_iter()
            .flatten()
            .collect();
        if let (Some(end), None) = (&self.end, &self.end_timezone) {
            times.push(end);
        }
        let alarms = self.alarms.iter().flatten().chain(&self.add_alarms);
        times.extend(alarms.map(|alarm| &alarm.trigger));
        times
    }

    /// The edits to the fields that are not times. The alarms and the parent have been parsed.
    fn field_edits(
        &self,
        mut alarms: Option<Vec<NewAlarm>>,
        added_alarms: Vec<NewAlarm>,
        parent: Option<Uid>,
    ) -> Result<Vec<FieldEdit>> {
        // Beside alarms to add, an empty `alarms` is a blank, and no wish to lose the others.
        if !added_alarms.is_empty() {
            alarms.take_if(|alarms| alarms.is_empty());
        }
        let url = self.url.as_deref().map(checked_url).transpose()?;
        let categories = self.categories.as_deref().map(trimmed);
        let edits = [
            self.summary.clone().map(FieldEdit::Summary),
            self.edit(
                Field::Description,
                self.description.clone(),
                FieldEdit::Description,
            )?,
            self.append_description
                .clone()
                .map(FieldEdit::AppendDescription),
            self.edit(Field::Url, url, FieldEdit::Url)?,
            self.edit_or_reset(Field::Private, self.private, FieldEdit::Private)?,
            self.edit(Field::Location, self.location.clone(), FieldEdit::Location)?,
            self.edit(Field::Categories, categories, |names| {
                FieldEdit::Categories(names.unwrap_or_default())
            })?,
            self.status
                .map(|status| FieldEdit::Status(status.keyword())),
            self.edit_or_reset(Field::Transparent, self.transparent, FieldEdit::Transparent)?,
            self.edit_or_reset(Field::Priority, self.priority, FieldEdit::Priority)?,
            self.edit_or_reset(
                Field::PercentComplete,
                self.percent_complete,
                FieldEdit::PercentComplete,
            )?,
            self.edit(Field::Parent, parent, FieldEdit::Parent)?,
            self.edit(Field::Alarms, alarms, |alarms| {
                alarms.map_or(FieldEdit::NoAlarms, FieldEdit::Alarms)
            })?,
            (!added_alarms.is_empty()).then_some(FieldEdit::AddAlarms(added_alarms)),
        ];
        Ok(edits.into_iter().flatten().collect())
    }

    fn clears(&self, field: Field) -> bool {
        is_among(&self.clear, field)
    }

    /// What is to happen to a field, by the value that was `given` for it and by `clear`.
    fn patch<T>(&self, field: Field, given: Option<T>) -> Result<Patch<T>> {
        match (given, self.clears(field)) {
            (Some(_), true) => fail(format!(
                "`{}` is both given and in `clear`. Do one of the two.",
                field.name()
            )),
            (Some(value), false) => Ok(Patch::Set(value)),
            (None, true) => Ok(Patch::Clear),
            (None, false) => Ok(Patch::Keep),
        }
    }

    /// The edit to a field, if the call asks for one. `make` is given `None` if the field is
    /// cleared.
    fn edit<T>(
        &self,
        field: Field,
        given: Option<T>,
        make: impl FnOnce(Option<T>) -> FieldEdit,
    ) -> Result<Option<FieldEdit>> {
        Ok(match self.patch(field, given)? {
            Patch::Keep => None,
            Patch::Set(value) => Some(make(Some(value))),
            Patch::Clear => Some(make(None)),
        })
    }

    /// The edit to a switch or a number, for which `clear` stands for `false` or 0.
    fn edit_or_reset<T: Default + PartialEq>(
        &self,
        field: Field,
        given: Option<T>,
        make: fn(T) -> FieldEdit,
    ) -> Result<Option<FieldEdit>> {
        let says_it_twice = self.clears(field) && given == Some(T::default());
        let given = if says_it_twice { None } else { given };
        self.edit(field, given, |value| make(value.unwrap_or_default()))
    }
}

fn is_among(names: &[String], field: Field) -> bool {
    names.iter().any(|name| name == field.name())
}

/// The names without the space around them, and without those that are empty.
fn trimmed(names: &[String]) -> Vec<String> {
    let names = names.iter().map(|name| name.trim().to_owned());
    names.filter(|name| !name.is_empty()).collect()
}

/// Parses alarms, of which any fixed times are in that zone.
fn parse_alarms(call: &Call, alarms: &[AlarmArgument], zone: &Zone) -> Result<Vec<NewAlarm>> {
    let parse = |alarm: &AlarmArgument| {
        NewAlarm::new(&alarm.trigger, alarm.description.clone(), call.now, zone).ok_or_else(|| {
            ErrorKind::Arguments.error(format!(
                "An alarm's `trigger` must be a duration such as -PT15M or -P1D, or a time: {}.",
                TimeArgument::FORMS
            ))
        })
    };
    alarms.iter().map(parse).collect()
}

/// Refuses a URL that is not safe to store. Such a value is not escaped (RFC 5545 §3.3.13), and
/// calendar apps make a link of it.
fn checked_url(text: &str) -> Result<String> {
    let text = text.trim();
    let needs_escaping = |one: char| one.is_control() || one.is_whitespace() || one == '\\';
    match url::Url::parse(text) {
        Ok(url) if ["javascript", "vbscript", "data"].contains(&url.scheme()) => {
            fail("`url` would run a script in some calendar apps. Give a web address.")
        }
        Ok(_) if !text.contains(needs_escaping) => Ok(text.to_owned()),
        _ => fail(
            "`url` is not a whole address without spaces. Write it like https://example.com/page.",
        ),
    }
}
