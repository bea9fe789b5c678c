//! The properties of one component, by name.

use super::people::{OwnAddresses, Person, person};
use super::{keyword, untrusted};
use crate::calendar::clock::Instant;
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::value::{Stamp, text_list};
use crate::text::Untrusted;

#[derive(Clone, Copy)]
pub struct Details<'a>(pub &'a Component);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Uid,
    Summary,
    Description,
    Location,
    Comment,
    Status,
    Url,
    Rule,
}

impl Text {
    pub(in crate::calendar) fn property(self) -> &'static str {
        match self {
            Self::Uid => "UID",
            Self::Summary => "SUMMARY",
            Self::Description => "DESCRIPTION",
            Self::Location => "LOCATION",
            Self::Comment => "COMMENT",
            Self::Status => "STATUS",
            Self::Url => "URL",
            Self::Rule => "RRULE",
        }
    }
}

pub struct Alarm {
    pub action: Option<Untrusted>,
    pub trigger: Option<Untrusted>,
    pub description: Option<Untrusted>,
    pub related: Option<Untrusted>,
    pub is_simple: bool,
}

pub struct Attachment {
    pub filename: Option<Untrusted>,
    pub mime_type: Option<Untrusted>,
    pub size: Option<u64>,
    pub url: Option<Untrusted>,
    pub is_inline: bool,
}

impl Details<'_> {
    pub fn text(self, field: Text) -> Option<Untrusted> {
        let mut values = self.0.all(field.property()).map(Line::text);
        match field {
            Text::Status => keyword(values.next()),
            // These may repeat (RFC 5545 §3.6.3, §3.8.1.4).
            Text::Description | Text::Comment => untrusted(Some(values.collect::<Vec<_>>().join("\n\n"))),
            _ => untrusted(values.next()),
        }
    }

    pub fn categories(self) -> Vec<Untrusted> {
        self.category_names().into_iter().map(Untrusted::new).collect()
    }

    pub(in crate::calendar) fn category_names(self) -> Vec<String> {
        /// More than a result shows.
        const MOST_READ: usize = 5_000;
        let mut names = Vec::new();
        for line in self.0.all("CATEGORIES") {
            names.extend(text_list(&line.value()).take(MOST_READ - names.len()));
        }
        names
    }

    fn instant(self, name: &str) -> Option<Instant> {
        Stamp::parse(&self.0.line(name)?.value()).map(|stamp| Instant(stamp.wall().0))
    }

    pub fn created(self) -> Option<Instant> {
        self.instant("CREATED")
    }

    pub fn last_modified(self) -> Option<Instant> {
        self.instant("LAST-MODIFIED")
    }

    pub fn completed(self) -> Option<Instant> {
        self.instant("COMPLETED")
    }

    pub fn sequence(self) -> Option<u32> {
        self.0.number("SEQUENCE")
    }

    pub fn priority(self) -> Option<u32> {
        self.0.number("PRIORITY").filter(|&priority| priority <= 9)
    }

    pub fn percent_complete(self) -> Option<u32> {
        self.0.number("PERCENT-COMPLETE").filter(|&percent| percent <= 100)
    }

    pub fn transparent(self) -> Option<bool> {
        self.0.line("TRANSP").map(|line| line.value_is("TRANSPARENT"))
    }

    pub fn is_cancelled(self) -> bool {
        self.0.says("STATUS", "CANCELLED")
    }

    pub fn is_completed(self) -> bool {
        self.0.line("STATUS").map_or_else(|| self.0.line("COMPLETED").is_some(), |status| status.value_is("COMPLETED"))
    }

    pub fn has_alarm_at_a_fixed_time(self) -> bool {
        self.0
            .children("VALARM")
            .filter_map(|alarm| alarm.line("TRIGGER"))
            .any(|line| Stamp::parse(&line.value()).is_some())
    }

    pub fn has_formatted_description(self) -> bool {
        self.0.line("X-ALT-DESC").is_some()
    }

    pub fn has_map_position(self) -> bool {
        self.0.lines().any(|line| line.is("GEO") || line.is("X-APPLE-STRUCTURED-LOCATION"))
    }

    pub fn is_open(self) -> bool {
        !self.is_completed() && !self.is_cancelled()
    }

    pub fn uid(self) -> Option<Uid> {
        self.0.line("UID").map(|line| Uid(line.text()))
    }

    pub fn parent(self) -> Option<Uid> {
        self.0.lines().find(|line| names_parent(line)).map(|line| Uid(line.text()))
    }

    pub fn organizer(self, own: &OwnAddresses) -> Option<Person> {
        self.0.line("ORGANIZER").map(|line| person(line, own))
    }

    pub fn attendees(self, own: &OwnAddresses) -> impl Iterator<Item = Person> {
        self.0.all("ATTENDEE").map(|line| person(line, own))
    }

    pub(in crate::calendar) fn has_replied(self, own: &OwnAddresses, reply: &str) -> bool {
        self.0.all("ATTENDEE").any(|line| own.include(line) && line.parameter_is("PARTSTAT", reply))
    }

    pub fn alarms(self) -> impl Iterator<Item = Alarm> {
        self.0.children("VALARM").map(|alarm| {
            let trigger = alarm.line("TRIGGER");
            let spelled = |line: &Line| match Stamp::parse(&line.value()) {
                Some(stamp) => stamp.wall().iso() + "Z",
                None => line.text(),
            };
            Alarm {
                action: keyword(alarm.line("ACTION").map(Line::text)),
                trigger: untrusted(trigger.map(spelled)),
                description: untrusted(alarm.line("DESCRIPTION").map(Line::text)),
                related: keyword(trigger.and_then(|line| line.parameter("RELATED"))),
                is_simple: is_simple_alarm(alarm),
            }
        })
    }

    pub fn attachments(self) -> impl Iterator<Item = Attachment> {
        self.0.all("ATTACH").map(|line| {
            let value = line.value();
            let is_encoded = line.parameter_is("ENCODING", "BASE64") || line.parameter_is("VALUE", "BINARY");
            let is_inline = is_encoded
                || line.parameters().is_none()
                || value.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
            let decoded_size = is_encoded.then(|| value.trim_end_matches('=').len() as u64 * 3 / 4);
            Attachment {
                filename: untrusted(
                    ["FILENAME", "X-FILENAME", "X-APPLE-FILENAME"].iter().find_map(|name| line.parameter(name)),
                ),
                mime_type: untrusted(line.parameter("FMTTYPE")),
                size: decoded_size.or_else(|| line.parameter("SIZE")?.parse::<u32>().ok().map(u64::from)),
                url: untrusted((!is_inline).then(|| value.into_owned())),
                is_inline,
            }
        })
    }

    /// Every text that a reader could be shown, of the first `items` of each list.
    pub fn all_text(self, items: usize) -> Vec<Untrusted> {
        let fields = [
            Text::Uid,
            Text::Summary,
            Text::Description,
            Text::Location,
            Text::Comment,
            Text::Status,
            Text::Url,
            Text::Rule,
        ];
        let nobody = OwnAddresses::default();
        let people = self.organizer(&nobody).into_iter().chain(self.attendees(&nobody).take(items));
        (fields.into_iter().map(|field| self.text(field)))
            .chain(people.flat_map(|person| [person.email, person.name, person.role, person.status]))
            .chain(
                self.alarms()
                    .take(items)
                    .flat_map(|alarm| [alarm.action, alarm.trigger, alarm.description, alarm.related]),
            )
            .chain(self.attachments().take(items).flat_map(|file| [file.filename, file.mime_type, file.url]))
            .flatten()
            .chain(self.categories())
            .collect()
    }
}

/// A UID, for matching and linking entries. It cannot be shown.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uid(pub(in crate::calendar) String);

impl Uid {
    pub fn file_name(&self) -> String {
        format!("{}.ics", self.0)
    }
}

pub(in crate::calendar) fn names_parent(line: &Line) -> bool {
    line.is("RELATED-TO") && line.parameter("RELTYPE").is_none_or(|kind| kind.eq_ignore_ascii_case("PARENT"))
}

pub(in crate::calendar) fn is_simple_alarm(alarm: &Component) -> bool {
    let is_plain = |line: &Line| {
        let name = line.name();
        name.starts_with("X-") || ["ACTION", "TRIGGER", "DESCRIPTION", "UID", "ACKNOWLEDGED"].contains(&name.as_str())
    };
    alarm.is("VALARM")
        && alarm.says("ACTION", "DISPLAY")
        && alarm.lines().all(is_plain)
        && alarm.components().next().is_none()
}
