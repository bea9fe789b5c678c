//! Reads the properties of one part.

use super::people::{OwnAddresses, Person, answer_in, person, stays_away};
use super::{description_of, keyword, meeting_link, untrusted};
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::outlook;
use crate::calendar::part::TRAVEL;
use crate::calendar::value::{DateValue, Length, text_list};
use crate::text::Untrusted;

/// The most seconds of travel time that count.
pub const MAX_TRAVEL: i64 = DAY;

/// A view of one part, with a method for each thing that it can say.
#[derive(Clone, Copy)]
pub struct Details<'a> {
    pub part: &'a Component,
    /// The master, whose title an override has unless it has its own.
    pub(in crate::calendar) series: Option<&'a Component>,
}

/// A property that is read as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextField {
    Uid,
    /// The title.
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

/// A reminder (VALARM).
pub struct Alarm {
    /// How it reminds, such as DISPLAY or EMAIL.
    pub action: Option<Untrusted>,
    /// When it rings: at a distance such as `-PT15M`, or at a fixed time.
    pub trigger: Option<Untrusted>,
    pub description: Option<Untrusted>,
    /// Whether the distance counts from the START or from the END.
    pub related: Option<Untrusted>,
    /// Whether it counts from the end of a part that also has a start.
    pub is_from_the_end: bool,
    /// Whether it is like those that we write, so that an edit may replace it.
    pub is_simple: bool,
}

/// A file that is attached to an entry.
pub struct Attachment {
    pub filename: Option<Untrusted>,
    pub mime_type: Option<Untrusted>,
    pub size: Option<u64>,
    pub url: Option<Untrusted>,
    /// Whether the file is in the entry itself, and not behind a link.
    pub is_inline: bool,
}

impl<'a> Details<'a> {
    /// Views a component on its own, without a series to fall back on.
    pub fn of(part: &'a Component) -> Self {
        Self { part, series: None }
    }

    /// The text of a field, unless it is missing or empty.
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
        /// The most categories that are read, which is more than a result shows.
        const MAX_READ: usize = 5_000;
        let mut names = Vec::new();
        for line in self.part.all("CATEGORIES") {
            names.extend(text_list(&line.decoded()).take(MAX_READ - names.len()));
        }
        names
    }

    /// Reads a property whose value must be in UTC.
    fn instant(self, name: &str) -> Option<Instant> {
        DateValue::parse(&self.part.line(name)?.value()).map(DateValue::as_utc)
    }

    pub fn created(self) -> Option<Instant> {
        self.instant("CREATED")
    }

    pub fn last_modified(self) -> Option<Instant> {
        self.instant("LAST-MODIFIED")
    }

    /// When the part was last changed, according to the best time stamp that it has.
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

    /// A task's priority, from 1 (the highest) to 9. Zero means that it has none.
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

    /// Whether the event leaves its time free, which iCalendar calls transparent. Returns `None` if
    /// it does not say.
    pub fn transparent(self) -> Option<bool> {
        outlook::is_shown_as_free(self.part)
            .or_else(|| Some(self.part.line("TRANSP")?.value_is("TRANSPARENT")))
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

    /// Whether this is the stand-in that Nextcloud shows for somebody else's confidential entry. A
    /// stand-in lacks even the DTSTAMP, which that server adds to every entry that it stores.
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

    /// The link by which the meeting is joined online.
    pub fn join_url(self) -> Option<Untrusted> {
        meeting_link::declared(self.part).or_else(|| meeting_link::mentioned(self.part))
    }

    /// Whether a task is still to be done.
    pub fn is_open(self) -> bool {
        !self.is_completed() && !self.is_cancelled()
    }

    pub fn uid(self) -> Option<Uid> {
        self.part.line("UID").map(|line| Uid(line.text()))
    }

    /// The UID of the task of which this is a subtask.
    pub fn parent(self) -> Option<Uid> {
        self.part
            .lines()
            .find(|line| names_parent(line))
            .map(|line| Uid(line.text()))
    }

    /// The UIDs of a task's subtasks, for the apps that keep those links on the parent (RFC 5545
    /// §3.2.15).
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

    /// The user's answer, if somebody else has invited them.
    pub fn own_reply(self, own: &OwnAddresses) -> Option<Untrusted> {
        let is_organizer = self
            .part
            .line("ORGANIZER")
            .is_some_and(|line| own.include(line));
        if is_organizer {
            return None;
        }
        answer_in(self.part, own).map(Untrusted::new)
    }

    /// Whether the user's answer is `reply`, which is a PARTSTAT such as `ACCEPTED`.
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
        let has_start = self.part.line("DTSTART").is_some();
        self.part
            .components()
            .filter(|alarm| is_alarm(alarm))
            .map(move |alarm| {
                let trigger = alarm.line("TRIGGER");
                let spelled = |line: &Line| match DateValue::parse(&line.value()) {
                    Some(date) => date.wall().iso() + "Z",
                    None => line.text(),
                };
                Alarm {
                    action: keyword(alarm.line("ACTION").map(Line::text)),
                    trigger: untrusted(trigger.map(spelled)),
                    description: untrusted(alarm.line("DESCRIPTION").map(Line::text)),
                    related: keyword(trigger.and_then(|line| line.parameter("RELATED"))),
                    is_from_the_end: has_start
                        && trigger.is_some_and(|line| line.parameter_is("RELATED", "END")),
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

    /// Collects every text that a reader could be shown. Of the attendees, alarms and attachments,
    /// only the first `items` count.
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
        let mut texts = Vec::from(fields.map(|field| self.text(field)));
        for person in people {
            texts.extend([person.email, person.name, person.role, person.status]);
        }
        for alarm in self.alarms().take(items) {
            texts.extend([
                alarm.action,
                alarm.trigger,
                alarm.description,
                alarm.related,
            ]);
        }
        for file in self.attachments().take(items) {
            texts.extend([file.filename, file.mime_type, file.url]);
        }
        texts.push(meeting_link::declared(self.part));
        texts
            .into_iter()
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

    /// Whether an entry may have this UID. This quick test spares parsing most entries. It looks
    /// for the start of the UID, up to where an escape or a fold could be.
    pub fn may_be_in(&self, entry: &[u8]) -> bool {
        const BEFORE_A_FOLD: usize = 48;
        let plain = self
            .0
            .bytes()
            .take_while(|byte| byte.is_ascii_graphic() && !b"\\;,:\"".contains(byte))
            .count();
        memchr::memmem::find(entry, &self.0.as_bytes()[..plain.min(BEFORE_A_FOLD)]).is_some()
    }

    /// The name under which most apps store the entry with this UID.
    pub fn file_name(&self) -> String {
        format!("{}.ics", self.0)
    }
}

/// Whether the line links a subtask to its parent.
pub(in crate::calendar) fn names_parent(line: &Line) -> bool {
    line.is("RELATED-TO")
        && line
            .parameter("RELTYPE")
            .is_none_or(|kind| kind.eq_ignore_ascii_case("PARENT"))
}

/// Whether the component is an alarm that does something. Apple writes one that does nothing, to
/// say that the default alarm is off.
pub(in crate::calendar) fn is_alarm(component: &Component) -> bool {
    component.is("VALARM") && !component.says("ACTION", "NONE")
}

/// Whether an alarm only shows a message once, like those that we write.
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
