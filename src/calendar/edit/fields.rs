//! Edits to the fields that are not times.

use super::{Field, Refusal, refuse};
use crate::calendar::clock::Instant;
use crate::calendar::details::{
    Details, TextField, Uid, description_of, is_alarm, is_formatted_description, is_simple_alarm,
    names_parent,
};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::outlook;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::value::{DateValue, Length, escape, unescape};
use crate::calendar::zone::Zone;
use crate::text::{Untrusted, html_with_paragraph};

/// `None` or an empty list removes the field.
#[derive(Clone)]
pub enum FieldEdit {
    Summary(String),
    Description(Option<String>),
    /// A paragraph more.
    AppendDescription(String),
    Location(Option<String>),
    /// It holds nothing that would need escaping.
    Url(Option<String>),
    Private(bool),
    Categories(Vec<String>),
    Status(&'static str),
    Transparent(bool),
    Priority(u32),
    PercentComplete(u32),
    Parent(Option<Uid>),
    /// Replaces the plain ones.
    Alarms(Vec<NewAlarm>),
    NoAlarms,
}

#[derive(Clone)]
pub struct NewAlarm {
    trigger: Trigger,
    description: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    Relative(Length),
    Absolute(Instant),
}

impl NewAlarm {
    /// `None` if the trigger is neither a duration nor a time, which is read in `zone`.
    pub fn new(
        trigger: &str,
        description: Option<String>,
        now: Instant,
        zone: &Zone,
    ) -> Option<Self> {
        let absolute = || {
            Some(Trigger::Absolute(
                TimeArgument::parse_at(trigger, now, zone)?.instant(zone),
            ))
        };
        Some(Self {
            trigger: Length::parse_typed(trigger)
                .map(Trigger::Relative)
                .or_else(absolute)?,
            description,
        })
    }

    /// How long after the start it rings, which is negative for before. `None` if it is set for a fixed time.
    pub fn delay(&self) -> Option<Length> {
        if let Trigger::Relative(length) = self.trigger {
            Some(length)
        } else {
            None
        }
    }

    fn is_met_by(&self, alarm: &Component) -> bool {
        let trigger = alarm.line("TRIGGER").map(Line::text).unwrap_or_default();
        let same_trigger = match self.trigger {
            Trigger::Relative(length) => Length::parse(&trigger)
                .is_some_and(|stored| stored.nominal_seconds() == length.nominal_seconds()),
            Trigger::Absolute(instant) => {
                DateValue::parse(&trigger) == Some(DateValue::Utc(instant.utc()))
            }
        };
        let stored = Details::of(alarm)
            .text(TextField::Description)
            .unwrap_or_default();
        is_simple_alarm(alarm)
            && same_trigger
            && self
                .description
                .as_ref()
                .is_none_or(|text| says(&stored, text))
    }

    fn component(&self, owner: &Component) -> Result<Component, Refusal> {
        let trigger = match self.trigger {
            Trigger::Absolute(instant) => {
                Line::new("TRIGGER", &instant.compact()).with_parameter("VALUE", Some("DATE-TIME"))
            }
            Trigger::Relative(length) => {
                // RFC 5545 §3.8.6.3: a trigger counts from DTSTART unless it says END.
                let related = match (owner.line("DTSTART"), owner.line("DUE")) {
                    (Some(_), _) => None,
                    (None, Some(_)) => Some("END"),
                    (None, None) => {
                        return refuse(
                            "An alarm such as -PT15M needs a `due` or `start` to count from. Give one, or make the trigger a date and time.",
                        );
                    }
                };
                Line::new("TRIGGER", &length.to_string()).with_parameter("RELATED", related)
            }
        };
        let description = Line::with_text(
            "DESCRIPTION",
            self.description.as_deref().unwrap_or("Reminder"),
        );
        Ok(Component::new(
            "VALARM",
            [Line::new("ACTION", "DISPLAY"), trigger, description],
        ))
    }
}

/// An argument equal to the text that was shown must not replace the unscrubbed original.
fn says(stored: &Untrusted, argument: &str) -> bool {
    stored.was_shown_as(argument) || *stored == Untrusted::new(unescape(&escape(argument)))
}

impl FieldEdit {
    /// Whether a series gives it also to the overrides that have a value of their own.
    /// RFC 5546 §3.2.5 calls off every occurrence with its series.
    pub fn reaches_all_overrides(&self) -> bool {
        matches!(
            self,
            Self::Status("CANCELLED")
                | Self::NoAlarms
                | Self::Private(true)
                | Self::AppendDescription(_)
        )
    }

    /// For status and privacy: the value that a series imposes on all its occurrences, and the default.
    pub(super) fn imposed_and_default(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Status(_) => Some(("CANCELLED", "CONFIRMED")),
            Self::Private(_) => Some(("PRIVATE", "PUBLIC")),
            _ => None,
        }
    }

    /// The field that it changes.
    pub fn field(&self) -> Field {
        self.names().0
    }

    pub(super) fn property(&self) -> &'static str {
        self.names().1
    }

    fn names(&self) -> (Field, &'static str) {
        match self {
            Self::Summary(_) => (Field::Summary, "SUMMARY"),
            Self::Description(_) => (Field::Description, "DESCRIPTION"),
            Self::AppendDescription(_) => (Field::Description, "DESCRIPTION"),
            Self::Url(_) => (Field::Url, "URL"),
            Self::Private(_) => (Field::Private, "CLASS"),
            Self::Location(_) => (Field::Location, "LOCATION"),
            Self::Categories(_) => (Field::Categories, "CATEGORIES"),
            Self::Status(_) => (Field::Status, "STATUS"),
            Self::Transparent(_) => (Field::Transparent, "TRANSP"),
            Self::Priority(_) => (Field::Priority, "PRIORITY"),
            Self::PercentComplete(_) => (Field::PercentComplete, "PERCENT-COMPLETE"),
            Self::Parent(_) => (Field::Parent, "RELATED-TO"),
            Self::Alarms(_) | Self::NoAlarms => (Field::Alarms, "VALARM"),
        }
    }

    fn owns(&self, line: &Line) -> bool {
        if matches!(self, Self::Parent(_)) {
            names_parent(line)
        } else {
            line.is(self.property())
        }
    }

    /// The field's present value, for telling whether an override still has its series'.
    pub(super) fn stored_in(&self, part: &Component) -> Vec<String> {
        let lines = part.lines().filter(|line| self.owns(line));
        let mut values: Vec<_> = match self {
            Self::Categories(_) => Details::of(part).category_names(),
            Self::Alarms(_) => {
                let text = |alarm: &Component| {
                    ["TRIGGER", "DESCRIPTION"]
                        .map(|name| alarm.line(name).map(Line::text).unwrap_or_default())
                        .join("\n")
                };
                part.components()
                    .filter(|alarm| is_simple_alarm(alarm))
                    .map(text)
                    .collect()
            }
            Self::Transparent(_) if outlook::is_shown_as_free(part) => {
                vec!["TRANSPARENT".to_owned()]
            }
            _ if let Some((_, default)) = self.imposed_and_default() => lines
                .map(|line| line.text().trim().to_ascii_uppercase())
                .filter(|value| value != default)
                .collect(),
            _ => lines
                .map(Line::text)
                .filter(|text| !text.is_empty())
                .collect(),
        };
        values.sort();
        values
    }

    pub fn is_met_by(&self, details: Details) -> bool {
        let part = details.part;
        let has_text = |field, wanted: Option<&String>| match (details.text(field), wanted) {
            (Some(stored), Some(wanted)) => says(&stored, wanted),
            (stored, wanted) => stored.is_none() && wanted.is_none(),
        };
        match self {
            Self::Summary(text) => has_text(TextField::Summary, Some(text)),
            Self::Description(text) => has_text(TextField::Description, text.as_ref()),
            Self::AppendDescription(_) => false,
            Self::Url(text) => has_text(TextField::Url, text.as_ref()),
            Self::Private(private) => details.is_private() == *private,
            Self::Location(text) => has_text(TextField::Location, text.as_ref()),
            Self::Categories(wanted) => {
                let stored = details.categories();
                stored.len() == wanted.len()
                    && stored
                        .iter()
                        .zip(wanted)
                        .all(|(stored, wanted)| says(stored, wanted))
            }
            Self::Status("CONFIRMED") if outlook::is_shown_as_tentative(part) => false,
            Self::Status(status) => part.says("STATUS", status),
            Self::Transparent(transparent) => {
                details.transparent().unwrap_or(false) == *transparent
            }
            Self::Priority(priority) => details.priority() == Some(*priority),
            Self::PercentComplete(percent) => details.percent_complete() == Some(*percent),
            Self::Parent(uid) => details.parent() == *uid,
            Self::NoAlarms => details.alarms().next().is_none(),
            Self::Alarms(wanted) => {
                let stored: Vec<_> = part
                    .components()
                    .filter(|alarm| is_simple_alarm(alarm))
                    .collect();
                stored.len() == wanted.len()
                    && stored
                        .iter()
                        .all(|alarm| wanted.iter().any(|new| new.is_met_by(alarm)))
                    && wanted
                        .iter()
                        .all(|new| stored.iter().any(|alarm| new.is_met_by(alarm)))
            }
        }
    }

    /// Whether that changed anything.
    pub(super) fn apply(&self, part: &mut Component) -> Result<bool, Refusal> {
        if self.is_met_by(Details::of(part)) {
            return Ok(false);
        }
        if matches!(self, Self::Status("CONFIRMED")) && outlook::is_shown_as_tentative(part) {
            part.remove(outlook::BUSY_STATUS);
        }
        let value = match self {
            Self::Summary(text) => Some(escape(text)),
            Self::Description(text) | Self::Location(text) => text.as_deref().map(escape),
            Self::AppendDescription(paragraph) => {
                append_description(part, paragraph);
                return Ok(true);
            }
            Self::Url(url) => url.clone(),
            Self::Private(private) => Some(if *private { "PRIVATE" } else { "PUBLIC" }.to_owned()),
            Self::Categories(names) => (!names.is_empty()).then(|| format_categories(names, part)),
            Self::Status(status) => Some((*status).to_owned()),
            Self::Transparent(transparent) => Some(
                if *transparent {
                    "TRANSPARENT"
                } else {
                    "OPAQUE"
                }
                .to_owned(),
            ),
            Self::Priority(number) | Self::PercentComplete(number) => Some(number.to_string()),
            Self::Parent(uid) => uid.as_ref().map(|uid| escape(&uid.0)),
            Self::Alarms(wanted) => return replace_alarms(part, wanted).map(|()| true),
            Self::NoAlarms => {
                part.remove_children(is_alarm);
                return Ok(true);
            }
        };
        let mut is_first = value.is_some();
        part.remove_lines(|line| self.owns(line) && !std::mem::take(&mut is_first));
        let Some(value) = value else { return Ok(true) };
        if let Some(line) = part.lines_mut().find(|line| self.owns(line)) {
            *line = as_plain_text(line.with_value(&value));
            return Ok(true);
        }
        part.add(Line::new(self.property(), &value));
        Ok(true)
    }
}

/// Thunderbird keeps an HTML copy of the old text in ALTREP, and would go on showing it.
fn as_plain_text(line: Line) -> Line {
    ["ALTREP", "ENCODING", "QUOTED-PRINTABLE", "CHARSET"]
        .iter()
        .fold(line, |line, name| line.with_parameter(name, None))
}

/// Adds the paragraph to the plain description and to any formatted one, so that nothing of either is lost.
fn append_description(part: &mut Component, paragraph: &str) {
    let shown = description_of(part);
    if part
        .all("DESCRIPTION")
        .all(|line| line.text().trim().is_empty())
        && !shown.trim().is_empty()
    {
        part.set(Line::with_text("DESCRIPTION", &shown));
    }
    for line in part
        .lines_mut()
        .filter(|line| is_formatted_description(line))
    {
        *line =
            as_plain_text(line.with_value(&escape(&html_with_paragraph(&line.text(), paragraph))));
    }
    let Some(line) = part
        .lines_mut()
        .filter(|line| line.is("DESCRIPTION"))
        .last()
    else {
        return part.add(Line::with_text("DESCRIPTION", paragraph));
    };
    let stored = line.text();
    let breaks = if stored.is_empty() {
        0
    } else {
        2 - stored
            .chars()
            .rev()
            .take(2)
            .take_while(|&last| last == '\n')
            .count()
    };
    let addition = escape(&("\n".repeat(breaks) + paragraph));
    // A backslash that escapes nothing would take the first character of the addition.
    let is_open = line
        .value()
        .bytes()
        .rev()
        .take_while(|&last| last == b'\\')
        .count()
        % 2
        == 1;
    *line = as_plain_text(match line.parameter("ENCODING").is_some() || is_open {
        true => line.with_value(&(escape(&stored) + &addition)),
        false => line.with_more(&addition),
    });
}

/// A category that is given as it was shown keeps its stored spelling.
fn format_categories(names: &[String], part: &Component) -> String {
    let stored = Details::of(part).category_names();
    let format = |name: &String| {
        escape(
            stored
                .iter()
                .find(|old| Untrusted::new(*old).was_shown_as(name))
                .unwrap_or(name),
        )
    };
    names.iter().map(format).collect::<Vec<_>>().join(",")
}

fn replace_alarms(part: &mut Component, wanted: &[NewAlarm]) -> Result<(), Refusal> {
    let mut missing = wanted.to_vec();
    part.remove_children(
        |alarm| match missing.iter().position(|new| new.is_met_by(alarm)) {
            Some(index) => {
                missing.remove(index);
                false
            }
            None => is_simple_alarm(alarm),
        },
    );
    for alarm in missing {
        part.push_child(alarm.component(part)?);
    }
    Ok(())
}
