//! Edits the fields that are not times.

use super::alarms::{NewAlarm, add_alarms, replace_alarms};
use super::{Field, Refusal};
use crate::calendar::details::{
    Details, TextField, Uid, description_of, is_alarm, is_formatted_description, is_simple_alarm,
    means_the_same, names_parent,
};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::outlook;
use crate::calendar::value::escape;
use crate::text::{Untrusted, html_with_paragraph};

/// A new value for one field. `None` or an empty list removes the field.
#[derive(Clone)]
pub enum FieldEdit {
    Summary(String),
    Description(Option<String>),
    /// Adds a paragraph to the description.
    AppendDescription(String),
    Location(Option<String>),
    /// Sets the link, which must hold nothing that needs escaping.
    Url(Option<String>),
    Private(bool),
    Categories(Vec<String>),
    Status(&'static str),
    /// Sets whether the event leaves its time free.
    Transparent(bool),
    Priority(u32),
    PercentComplete(u32),
    /// Makes the task a subtask of the one with this UID.
    Parent(Option<Uid>),
    /// Replaces the simple alarms, and keeps any others.
    Alarms(Vec<NewAlarm>),
    /// Adds those of these alarms that are not there yet.
    AddAlarms(Vec<NewAlarm>),
    /// Removes all alarms, simple or not.
    NoAlarms,
}

impl FieldEdit {
    /// Whether this edit of a series also applies to the overrides that have a value of their own.
    /// For instance, cancelling a series cancels every occurrence (RFC 5546 §3.2.5).
    pub fn reaches_all_overrides(&self) -> bool {
        matches!(
            self,
            Self::Status("CANCELLED")
                | Self::NoAlarms
                | Self::Private(true)
                | Self::AppendDescription(_)
                | Self::AddAlarms(_)
        )
    }

    /// For a status or privacy, gives the value that a series imposes on all its occurrences, and
    /// the default value.
    pub(super) fn imposed_and_default(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Status(_) => Some(("CANCELLED", "CONFIRMED")),
            Self::Private(_) => Some(("PRIVATE", "PUBLIC")),
            _ => None,
        }
    }

    /// The field that this edit changes.
    pub fn field(&self) -> Field {
        self.names().0
    }

    /// The name of the property or component that holds this field.
    pub(super) fn property(&self) -> &'static str {
        self.names().1
    }

    /// The field, and the name of the property that holds it.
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
            Self::Alarms(_) | Self::AddAlarms(_) | Self::NoAlarms => (Field::Alarms, "VALARM"),
        }
    }

    /// Whether the line holds this field.
    fn owns(&self, line: &Line) -> bool {
        if matches!(self, Self::Parent(_)) {
            names_parent(line)
        } else {
            line.is(self.property())
        }
    }

    /// The field's present values in a part, sorted. They show whether an override still has the
    /// same as its series.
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
            Self::Transparent(_) => match Details::of(part).transparent() {
                Some(true) => vec!["TRANSPARENT".to_owned()],
                Some(false) | None => Vec::new(),
            },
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

    /// Whether a part already has the value that this edit asks for.
    pub fn is_met_by(&self, details: Details) -> bool {
        let part = details.part;
        let has_text = |field, wanted: Option<&String>| match (details.text(field), wanted) {
            (Some(stored), Some(wanted)) => means_the_same(&stored, wanted),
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
                        .all(|(stored, wanted)| means_the_same(stored, wanted))
            }
            Self::Status("CONFIRMED") if outlook::is_shown_as_tentative(part) => false,
            Self::Status(status) => part.says("STATUS", status),
            Self::Transparent(transparent) => {
                details.transparent().unwrap_or(false) == *transparent
            }
            Self::Priority(priority) => details.priority() == Some(*priority),
            Self::PercentComplete(percent) => details.percent_complete() == Some(*percent),
            Self::Parent(uid) => details.parent() == *uid,
            Self::AddAlarms(wanted) => wanted.iter().all(|alarm| alarm.is_in(part)),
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

    /// Writes the value into a part, and returns whether that changed anything.
    pub(super) fn apply(&self, part: &mut Component) -> Result<bool, Refusal> {
        if self.is_met_by(Details::of(part)) {
            return Ok(false);
        }
        if matches!(self, Self::Status("CONFIRMED")) && outlook::is_shown_as_tentative(part) {
            outlook::show_as_busy(part);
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
            Self::Transparent(true) => Some("TRANSPARENT".to_owned()),
            Self::Transparent(false) => Some("OPAQUE".to_owned()),
            Self::Priority(number) | Self::PercentComplete(number) => Some(number.to_string()),
            Self::Parent(uid) => uid.as_ref().map(|uid| escape(&uid.0)),
            Self::Alarms(wanted) => return replace_alarms(part, wanted).map(|()| true),
            Self::AddAlarms(wanted) => return add_alarms(part, wanted).map(|()| true),
            Self::NoAlarms => {
                part.remove_children(is_alarm);
                return Ok(true);
            }
        };
        let Some(value) = value else {
            part.remove_lines(|line| self.owns(line));
            return Ok(true);
        };
        part.remove_all_but_first(|line| self.owns(line));
        if let Some(line) = part.lines_mut().find(|line| self.owns(line)) {
            *line = as_plain_text(line.with_value(&value));
            return Ok(true);
        }
        part.add(Line::new(self.property(), &value));
        Ok(true)
    }
}

/// Drops the parameters that described a line's old value. Thunderbird keeps an HTML copy of the
/// old text in ALTREP, and would go on showing it.
fn as_plain_text(line: Line) -> Line {
    ["ALTREP", "ENCODING", "QUOTED-PRINTABLE", "CHARSET"]
        .iter()
        .fold(line, |line, name| line.with_parameter(name, None))
}

/// Adds the paragraph to the plain description and to any formatted one, so that nothing of either
/// is lost.
fn append_description(part: &mut Component, paragraph: &str) {
    // A description that exists only as HTML gets a plain copy first.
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
    let separator = if stored.is_empty() || stored.ends_with("\n\n") {
        ""
    } else if stored.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let addition = escape(&[separator, paragraph].concat());
    // The old value keeps its bytes, unless it is encoded, or ends with a backslash that would
    // escape the first character of the addition.
    let value = line.value();
    let final_backslashes = value.len() - value.trim_end_matches('\\').len();
    let ends_in_an_escape = final_backslashes % 2 == 1;
    let extended = if line.parameter("ENCODING").is_some() || ends_in_an_escape {
        line.with_value(&(escape(&stored) + &addition))
    } else {
        line.with_appended(&addition)
    };
    *line = as_plain_text(extended);
}

/// Writes the value of CATEGORIES. A category that is given as it was shown keeps its stored
/// spelling.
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
