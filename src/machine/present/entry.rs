//! One entry, or one occurrence of it, in full.

use super::{Depth, Shortener, non_empty};
use crate::calendar::clock::{Instant, MINUTE, Wall, When};
use crate::calendar::details::{self, Details, TextField};
use crate::calendar::edit::Context;
use crate::calendar::moment::Frame;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind, Occurrence, Schedule};
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::registry::Calendar;
use crate::text::{self, CUT_MARKER, Untrusted};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Time {
    value: String,
    tzid: Option<&'static str>,
    all_day: bool,
}

impl Time {
    fn new(when: When, frame: Option<&Frame>, viewer: &Zone) -> Self {
        match (when, frame.and_then(Frame::iana)) {
            (When::Day(date), _) => Self {
                value: Wall::midnight(date).iso_date(),
                tzid: None,
                all_day: true,
            },
            (When::At(instant), Some(zone)) => Self {
                value: Zone::Iana(zone).iso(instant),
                tzid: Some(zone.name()),
                all_day: false,
            },
            (When::At(instant), None) => Self {
                value: viewer.iso(instant),
                tzid: None,
                all_day: false,
            },
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct PersonView {
    email: Option<String>,
    name: Option<String>,
    role: Option<String>,
    status: Option<String>,
    rsvp: Option<bool>,
    is_self: Option<bool>,
    delivery: Option<&'static str>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct AlarmView {
    action: Option<String>,
    trigger: Option<String>,
    description: Option<String>,
    related: Option<String>,
    simple: bool,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct AttachmentView {
    filename: Option<String>,
    mime_type: Option<String>,
    size: Option<u64>,
    url: Option<String>,
    inline: bool,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct EntryView {
    pub id: String,
    series_id: String,
    pub(super) calendar: String,
    pub summary: Option<String>,
    pub when: Option<String>,
    start: Option<Time>,
    pub end: Option<Time>,
    due: Option<Time>,
    pub(super) overdue: Option<bool>,
    completed: Option<Time>,
    percent_complete: Option<u32>,
    pub(super) priority: Option<u32>,
    pub parent_id: Option<String>,
    pub(super) recurring: bool,
    recurrence_rule: Option<String>,
    recurrence_id: Option<Time>,
    is_override: Option<bool>,
    pub location: Option<String>,
    pub description: Option<String>,
    comment: Option<String>,
    categories: Option<Vec<String>>,
    pub status: Option<String>,
    transparent: Option<bool>,
    private: Option<bool>,
    travel_minutes: Option<i64>,
    url: Option<String>,
    join_url: Option<String>,
    organizer: Option<PersonView>,
    attendees: Option<Vec<PersonView>>,
    alarms: Option<Vec<AlarmView>>,
    attachments: Option<Vec<AttachmentView>>,
    uid: Option<String>,
    created: Option<String>,
    last_modified: Option<String>,
    sequence: Option<u32>,
    pub warnings: Option<Vec<&'static str>>,
    lookalike_words: Option<Vec<String>>,
    truncated_fields: Option<Vec<&'static str>>,
    #[serde(skip)]
    pub(super) is_open: bool,
    #[serde(skip)]
    pub(super) own_reply: Option<String>,
    #[serde(skip)]
    pub(super) is_declined: bool,
    #[serde(skip)]
    /// A task's UID, and that of the parent which it names.
    pub lineage: Option<(details::Uid, Option<details::Uid>)>,
}

/// Scrubs and cuts, and remembers which fields it cut.
struct Cutter {
    depth: Depth,
    cut: Vec<&'static str>,
}

impl Cutter {
    fn mark(&mut self, field: &'static str) {
        if !self.cut.contains(&field) {
            self.cut.push(field);
        }
    }

    fn text(&mut self, field: &'static str, text: Option<Untrusted>) -> Option<String> {
        let shown = text?.shown(self.depth.characters);
        if shown.was_cut {
            self.mark(field);
        }
        Some(shown.text).filter(|text| !text.is_empty())
    }

    /// One that begins in the middle is marked too, so that no write takes it for the whole.
    fn description(&mut self, text: Option<Untrusted>) -> Option<String> {
        if self.depth.skipped == 0 {
            return self.text("description", text);
        }
        let rest: String = text?.scrubbed().chars().skip(self.depth.skipped).collect();
        self.mark("description");
        Some(
            [
                CUT_MARKER,
                &self
                    .text("description", Some(Untrusted::new(rest)))
                    .unwrap_or_default(),
            ]
            .concat(),
        )
    }

    fn list<T, V>(
        &mut self,
        field: &'static str,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(&mut Self, T) -> V,
    ) -> Option<Vec<V>> {
        let mut items = items.into_iter();
        let shown = items
            .by_ref()
            .take(self.depth.items)
            .map(|item| show(self, item))
            .collect();
        if items.next().is_some() {
            self.mark(field);
        }
        non_empty(shown)
    }

    fn person(&mut self, field: &'static str, person: details::Person) -> PersonView {
        let [email, name, role, status] = [person.email, person.name, person.role, person.status]
            .map(|text| self.text(field, text));
        PersonView {
            email,
            name,
            role,
            status,
            rsvp: person.rsvp,
            is_self: person.is_self.then_some(true),
            delivery: person.was_not_reached.then_some("failed"),
        }
    }

    fn alarm(&mut self, alarm: details::Alarm) -> AlarmView {
        let [action, trigger, description, related] = [
            alarm.action,
            alarm.trigger,
            alarm.description,
            alarm.related,
        ]
        .map(|text| self.text("alarms", text));
        AlarmView {
            action,
            trigger,
            description,
            related,
            simple: alarm.is_simple,
        }
    }

    fn attachment(&mut self, file: details::Attachment) -> AttachmentView {
        let [filename, mime_type, url] =
            [file.filename, file.mime_type, file.url].map(|text| self.text("attachments", text));
        AttachmentView {
            filename,
            mime_type,
            size: file.size,
            url,
            inline: file.is_inline,
        }
    }
}

impl EntryView {
    pub fn new(
        context: Context,
        calendar: &Calendar,
        name: &Name,
        entry: &Entry,
        occurrence: &Occurrence,
        depth: Depth,
    ) -> Self {
        let (schedule, own) = (&entry.schedule, context.own);
        let details = entry.details(occurrence);
        let series = entry.main_details();
        let signals = text::inspect(
            details
                .all_text(Depth::FULL.items)
                .iter()
                .chain(&series.text(TextField::Rule)),
        );
        let task = Some(details).filter(|_| schedule.kind == Kind::Task);
        let mut cutter = Cutter {
            depth,
            cut: Vec::new(),
        };
        let view = Self {
            series_id: id::series(schedule.kind, calendar, name),
            calendar: calendar.id().to_owned(),
            recurring: schedule.recurs(),
            summary: cutter.text("summary", details.text(TextField::Summary)),
            location: cutter.text("location", details.text(TextField::Location)),
            description: cutter.description(details.text(TextField::Description)),
            comment: cutter.text("comment", details.text(TextField::Comment)),
            status: cutter.text("status", details.text(TextField::Status)),
            url: cutter.text("url", details.text(TextField::Url)),
            join_url: cutter.text("join_url", details.join_url()),
            private: details.is_private().then_some(true),
            travel_minutes: details
                .travel()
                .filter(|_| schedule.kind == Kind::Event)
                .map(|seconds| (seconds + MINUTE - 1) / MINUTE),
            uid: cutter.text("uid", details.text(TextField::Uid)),
            recurrence_rule: cutter.text("recurrence_rule", series.text(TextField::Rule)),
            categories: cutter.list("categories", details.categories(), |cutter, name| {
                cutter.text("categories", Some(name)).unwrap_or_default()
            }),
            organizer: details
                .organizer(own)
                .map(|person| cutter.person("organizer", person)),
            attendees: cutter.list("attendees", details.attendees(own), |cutter, person| {
                cutter.person("attendees", person)
            }),
            alarms: cutter.list("alarms", details.alarms(), Cutter::alarm),
            attachments: cutter.list("attachments", details.attachments(), Cutter::attachment),
            transparent: details
                .transparent()
                .filter(|_| schedule.kind == Kind::Event),
            completed: task
                .and_then(Details::completed)
                .map(|instant| Time::new(When::At(instant), None, context.viewer)),
            percent_complete: task.and_then(Details::percent_complete),
            priority: task.and_then(Details::priority),
            lineage: task.map(|task| (task.uid().unwrap_or_default(), task.parent())),
            is_open: task.is_some_and(Details::is_open),
            is_declined: details.has_replied(own, "DECLINED"),
            own_reply: details.own_reply(own).map(|reply| reply.shown(40).text),
            created: details.created().map(Instant::iso_with_millis),
            last_modified: details.last_modified().map(Instant::iso_with_millis),
            sequence: details.sequence(),
            warnings: non_empty(signals.warnings),
            lookalike_words: non_empty(signals.lookalike_words),
            truncated_fields: non_empty(cutter.cut),
            ..Self::default()
        };
        view.at(context, schedule, occurrence)
    }

    /// The same text at another occurrence that the same component describes.
    #[must_use]
    pub fn at(self, context: Context, schedule: &Schedule, occurrence: &Occurrence) -> Self {
        let viewer = context.viewer;
        let (start_frame, end_frame) = schedule.frames(occurrence);
        let end = occurrence.end.map(|end| Time::new(end, end_frame, viewer));
        let is_late = self.is_open && occurrence.is_past_due(viewer, context.now);
        Self {
            id: id::with_slot(&self.series_id, occurrence.slot, schedule.slot_frame()),
            when: occurrence.anchor().map(|anchor| viewer.readable(anchor)),
            start: occurrence
                .start
                .map(|start| Time::new(start, start_frame, viewer)),
            end: end.clone().filter(|_| schedule.kind == Kind::Event),
            due: end.filter(|_| schedule.kind == Kind::Task),
            overdue: is_late.then_some(true),
            recurrence_id: occurrence
                .slot
                .map(|slot| Time::new(slot, schedule.slot_frame(), viewer)),
            is_override: occurrence.slot.map(|_| schedule.is_override(occurrence)),
            ..self
        }
    }
}

/// Fitting an entry into a result.
impl EntryView {
    /// Cuts its texts and lists to that depth, and names what was cut in `truncated_fields`.
    pub fn shorten(&mut self, depth: Depth) {
        let mut shortener = Shortener::new(depth);
        for (field, text) in [
            ("summary", &mut self.summary),
            ("recurrence_rule", &mut self.recurrence_rule),
            ("location", &mut self.location),
            ("description", &mut self.description),
            ("comment", &mut self.comment),
            ("status", &mut self.status),
            ("url", &mut self.url),
            ("join_url", &mut self.join_url),
            ("uid", &mut self.uid),
        ] {
            shortener.texts(field, text);
        }
        for (field, list) in [
            ("categories", &mut self.categories),
            ("lookalike_words", &mut self.lookalike_words),
        ] {
            let kept = shortener.list(field, list);
            shortener.texts(field, kept);
        }
        shortener.texts(
            "organizer",
            self.organizer.iter_mut().flat_map(PersonView::texts),
        );
        let attendees = shortener.list("attendees", &mut self.attendees);
        shortener.texts(
            "attendees",
            attendees.iter_mut().flat_map(PersonView::texts),
        );
        for alarm in shortener.list("alarms", &mut self.alarms) {
            let texts = [
                &mut alarm.action,
                &mut alarm.trigger,
                &mut alarm.description,
                &mut alarm.related,
            ];
            shortener.texts("alarms", texts.into_iter().flatten());
        }
        for file in shortener.list("attachments", &mut self.attachments) {
            let texts = [&mut file.filename, &mut file.mime_type, &mut file.url];
            shortener.texts("attachments", texts.into_iter().flatten());
        }
        for field in shortener.cut_fields() {
            let truncated = self.truncated_fields.get_or_insert_default();
            if !truncated.contains(&field) {
                truncated.push(field);
            }
        }
    }

    /// All that people wrote in the entry, each text with a label.
    pub(super) fn labelled_texts(&self) -> Vec<(&'static str, String)> {
        let categories = self.categories.as_ref().map(|names| names.join(", "));
        let mut texts: Vec<_> = [
            ("Summary", &self.summary),
            ("Location", &self.location),
            ("URL", &self.url),
            ("Join", &self.join_url),
            ("Comment", &self.comment),
            ("Description", &self.description),
            ("Categories", &categories),
        ]
        .into_iter()
        .filter_map(|(label, text)| Some((label, text.clone()?)))
        .collect();
        let mut add = |label, parts: [&Option<String>; 2]| {
            let given: Vec<_> = parts.into_iter().filter_map(Option::as_deref).collect();
            texts.push((label, given.join(" ")));
        };
        if let Some(person) = &self.organizer {
            add("Organizer", [&person.name, &person.email]);
        }
        for person in self.attendees.iter().flatten() {
            add("Attendee", [&person.name, &person.email]);
        }
        for alarm in self.alarms.iter().flatten() {
            add("Alarm", [&alarm.trigger, &alarm.description]);
        }
        for file in self.attachments.iter().flatten() {
            add("Attachment", [&file.filename, &file.url]);
        }
        texts
    }
}

impl PersonView {
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [
            &mut self.email,
            &mut self.name,
            &mut self.role,
            &mut self.status,
        ]
        .into_iter()
        .flatten()
    }
}
