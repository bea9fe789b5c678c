//! The properties of one component, by name.

use super::people::{OwnAddresses, Person, answer_in, person, stays_away};
use super::{description_of, keyword, meeting_link, untrusted};
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::outlook;
use crate::calendar::part::TRAVEL;
use crate::calendar::value::{DateValue, Length, text_list};
use crate::text::Untrusted;

/// Of a longer journey, only so much counts.
pub const MAX_TRAVEL: i64 = DAY;

#[derive(Clone, Copy)]
pub struct Details<'a> {
    pub part: &'a Component,
    /// The master, whose title an override has unless it has its own.
    pub(in crate::calendar) series: Option<&'a Component>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextField {
    Uid,
    Summary,
    Description,
    Location,
    Comment,
    Status,
    Url,
    Rule,
}

impl TextField {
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

impl<'a> Details<'a> {
    pub fn of(part: &'a Component) -> Self {
        Self { part, series: None }
    }

    pub fn text(self, field: TextField) -> Option<Untrusted> {
        let mut values = self.part.all(field.property()).map(Line::text);
        match field {
            TextField::Status => keyword(values.next()),
            TextField::Summary => {
                untrusted(values.next()).or_else(|| Self::of(self.series?).text(field))
            }
            TextField::Description => untrusted(Some(description_of(self.part))),
            // It may repeat (RFC 5545 §3.8.1.4).
            TextField::Comment => untrusted(Some(values.collect::<Vec<_>>().join("\n\n"))),
            _ => untrusted(values.next()),
        }
    }

    pub fn categories(self) -> Vec<Untrusted> {
        self.category_names()
            .into_iter()
            .map(Untrusted::new)
            .collect()
    }

    pub(in crate::calendar) fn category_names(self) -> Vec<String> {
        /// More than a result shows.
        const MAX_READ: usize = 5_000;
        let mut names = Vec::new();
        for line in self.part.all("CATEGORIES") {
            names.extend(text_list(&line.decoded()).take(MAX_READ - names.len()));
        }
        names
    }

    fn instant(self, name: &str) -> Option<Instant> {
        DateValue::parse(&self.part.line(name)?.value()).map(|stamp| Instant(stamp.wall().0))
    }

    pub fn created(self) -> Option<Instant> {
        self.instant("CREATED")
    }

    pub fn last_modified(self) -> Option<Instant> {
        self.instant("LAST-MODIFIED")
    }

    /// By the best stamp that it has.
    pub fn changed_at(self) -> Option<Instant> {
        self.last_modified()
            .or_else(|| self.instant("DTSTAMP").max(self.created()))
    }

    pub fn completed(self) -> Option<Instant> {
        self.instant("COMPLETED")
    }

    pub fn sequence(self) -> Option<u32> {
        self.part.number("SEQUENCE")
    }

    pub fn priority(self) -> Option<u32> {
        self.part
            .number("PRIORITY")
            .filter(|&priority| priority <= 9)
    }

    pub fn percent_complete(self) -> Option<u32> {
        self.part
            .number("PERCENT-COMPLETE")
            .filter(|&percent| percent <= 100)
    }

    pub fn transparent(self) -> Option<bool> {
        let standard = self
            .part
            .line("TRANSP")
            .map(|line| line.value_is("TRANSPARENT"));
        outlook::is_shown_as_free(self.part)
            .then_some(true)
            .or(standard)
    }

    pub fn is_cancelled(self) -> bool {
        self.part.says("STATUS", "CANCELLED")
    }

    pub fn is_completed(self) -> bool {
        let is_done =
            || self.part.line("COMPLETED").is_some() || self.percent_complete() == Some(100);
        self.part
            .line("STATUS")
            .map_or_else(is_done, |status| status.value_is("COMPLETED"))
    }

    pub fn is_private(self) -> bool {
        // RFC 5545 §3.8.1.3: a class that is not known counts as private.
        self.part
            .line("CLASS")
            .is_some_and(|class| !class.value_is("PUBLIC") && !class.value_is(""))
    }

    pub fn is_confidential(self) -> bool {
        self.part.says("CLASS", "CONFIDENTIAL")
    }

    /// Whether this is what Nextcloud shows in place of somebody else's confidential entry. That lacks even the
    /// DTSTAMP, which the server adds to every entry that it stores.
    pub fn is_masked_copy(self) -> bool {
        self.is_confidential() && self.part.line("DTSTAMP").is_none()
    }

    /// The UIDs of the series from which this one was split off.
    pub fn siblings(self) -> impl Iterator<Item = Uid> {
        self.part
            .all("RELATED-TO")
            .filter(|line| line.parameter_is("RELTYPE", "SIBLING"))
            .map(|line| Uid(line.text()))
    }

    /// The seconds that it takes to get there.
    pub fn travel(self) -> Option<i64> {
        let seconds = Length::parse(&self.part.line(TRAVEL)?.value())?.nominal_seconds();
        (seconds > 0).then_some(seconds.min(MAX_TRAVEL))
    }

    pub fn join_url(self) -> Option<Untrusted> {
        meeting_link::declared(self.part).or_else(|| meeting_link::mentioned(self.part))
    }

    pub fn is_open(self) -> bool {
        !self.is_completed() && !self.is_cancelled()
    }

    pub fn uid(self) -> Option<Uid> {
        self.part.line("UID").map(|line| Uid(line.text()))
    }

    pub fn parent(self) -> Option<Uid> {
        self.part
            .lines()
            .find(|line| names_parent(line))
            .map(|line| Uid(line.text()))
    }

    /// Where the link to a subtask is kept on its parent (RFC 5545 §3.2.15).
    pub fn children(self) -> impl Iterator<Item = Uid> {
        self.part
            .all("RELATED-TO")
            .filter(|line| line.parameter_is("RELTYPE", "CHILD"))
            .map(|line| Uid(line.text()))
    }

    pub fn organizer(self, own: &OwnAddresses) -> Option<Person> {
        self.part.line("ORGANIZER").map(|line| person(line, own))
    }

    pub fn attendees(self, own: &OwnAddresses) -> impl Iterator<Item = Person> {
        self.part.all("ATTENDEE").map(|line| person(line, own))
    }

    /// The user's PARTSTAT, if somebody else has invited them.
    pub fn own_reply(self, own: &OwnAddresses) -> Option<Untrusted> {
        let is_organizer = self
            .part
            .line("ORGANIZER")
            .is_some_and(|line| own.include(line));
        answer_in(self.part, own)
            .filter(|_| !is_organizer)
            .map(Untrusted::new)
    }

    /// `reply` is a PARTSTAT.
    pub fn has_replied(self, own: &OwnAddresses, reply: &str) -> bool {
        answer_in(self.part, own).is_some_and(|answer| answer == reply)
    }

    /// Whether the user is invited, and does not take part under any of their addresses.
    pub fn is_not_attended_by(self, own: &OwnAddresses) -> bool {
        let mut lines = self
            .part
            .all("ATTENDEE")
            .filter(|line| own.include(line))
            .peekable();
        self.has_replied(own, "DECLINED") || (lines.peek().is_some() && lines.all(stays_away))
    }

    pub fn alarms(self) -> impl Iterator<Item = Alarm> {
        self.part
            .components()
            .filter(|alarm| is_alarm(alarm))
            .map(|alarm| {
                let trigger = alarm.line("TRIGGER");
                let spelled = |line: &Line| match DateValue::parse(&line.value()) {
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
        self.part.all("ATTACH").map(|line| {
            let value = line.value();
            let is_encoded =
                line.parameter_is("ENCODING", "BASE64") || line.parameter_is("VALUE", "BINARY");
            let is_inline = is_encoded
                || line.parameters().is_none()
                || value
                    .get(..5)
                    .is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
            let decoded_size = is_encoded.then(|| value.trim_end_matches('=').len() as u64 * 3 / 4);
            Attachment {
                filename: untrusted(
                    ["FILENAME", "X-FILENAME", "X-APPLE-FILENAME"]
                        .iter()
                        .find_map(|name| line.parameter(name)),
                ),
                mime_type: untrusted(line.parameter("FMTTYPE")),
                size: decoded_size
                    .or_else(|| line.parameter("SIZE")?.parse::<u32>().ok().map(u64::from)),
                url: untrusted((!is_inline).then(|| value.into_owned())),
                is_inline,
            }
        })
    }

    /// Every text that a reader could be shown, of the first `items` of each list.
    pub fn all_text(self, items: usize) -> Vec<Untrusted> {
        let fields = [
            TextField::Uid,
            TextField::Summary,
            TextField::Description,
            TextField::Location,
            TextField::Comment,
            TextField::Status,
            TextField::Url,
            TextField::Rule,
        ];
        let nobody = OwnAddresses::default();
        let people = self
            .organizer(&nobody)
            .into_iter()
            .chain(self.attendees(&nobody).take(items));
        (fields.into_iter().map(|field| self.text(field)))
            .chain(
                people.flat_map(|person| [person.email, person.name, person.role, person.status]),
            )
            .chain(self.alarms().take(items).flat_map(|alarm| {
                [
                    alarm.action,
                    alarm.trigger,
                    alarm.description,
                    alarm.related,
                ]
            }))
            .chain(
                self.attachments()
                    .take(items)
                    .flat_map(|file| [file.filename, file.mime_type, file.url]),
            )
            .chain([meeting_link::declared(self.part)])
            .flatten()
            .chain(self.categories())
            .collect()
    }
}

/// A UID, for matching and linking entries. It cannot be shown.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uid(pub(in crate::calendar) String);

impl Uid {
    /// The text to search a server for.
    pub fn as_query(&self) -> &str {
        &self.0
    }

    /// A quick test that spares parsing most entries. It looks for the start of the UID, up to any escape or fold.
    pub fn may_be_in(&self, entry: &[u8]) -> bool {
        const BEFORE_A_FOLD: usize = 48;
        let plain = self
            .0
            .bytes()
            .take_while(|byte| byte.is_ascii_graphic() && !b"\\;,:\"".contains(byte))
            .count();
        memchr::memmem::find(entry, &self.0.as_bytes()[..plain.min(BEFORE_A_FOLD)]).is_some()
    }

    pub fn file_name(&self) -> String {
        format!("{}.ics", self.0)
    }
}

pub(in crate::calendar) fn names_parent(line: &Line) -> bool {
    line.is("RELATED-TO")
        && line
            .parameter("RELTYPE")
            .is_none_or(|kind| kind.eq_ignore_ascii_case("PARENT"))
}

/// Apple writes one that does nothing, to say that the default alarm is off.
pub(in crate::calendar) fn is_alarm(component: &Component) -> bool {
    component.is("VALARM") && !component.says("ACTION", "NONE")
}

pub(in crate::calendar) fn is_simple_alarm(alarm: &Component) -> bool {
    let is_plain = |line: &Line| {
        let name = line.name();
        name.starts_with("X-")
            || ["ACTION", "TRIGGER", "DESCRIPTION", "UID", "ACKNOWLEDGED"].contains(&name.as_str())
    };
    alarm.is("VALARM")
        && alarm.says("ACTION", "DISPLAY")
        && alarm.lines().all(is_plain)
        && alarm.components().next().is_none()
}
