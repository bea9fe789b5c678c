//! The view of an entry: its fields, and how they are filled in.

use super::cutter::Cutter;
use super::parts::{AlarmView, AttachmentView, PersonView, Time};
use crate::calendar::clock::{Instant, MINUTE, When};
use crate::calendar::details::{Details, TextField, Uid};
use crate::calendar::edit::Context;
use crate::calendar::{Entry, Kind, Occurrence, Schedule};
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::registry::Calendar;
use crate::machine::present::{Depth, non_empty};
use crate::text;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

/// An answer to an invitation is one word, unless the entry is broken or hostile.
const MAX_REPLY_LENGTH: usize = 40;

// An event, a task or a journal entry as results show it. All of its text has been scrubbed.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct EntryView {
    pub id: String,
    pub(super) series_id: String,
    pub calendar: String,
    pub summary: Option<String>,
    pub when: Option<String>,
    pub(super) start: Option<Time>,
    pub end: Option<Time>,
    pub(super) due: Option<Time>,
    pub overdue: Option<bool>,
    pub(super) completed: Option<Time>,
    pub(super) percent_complete: Option<u32>,
    pub priority: Option<u32>,
    pub parent_id: Option<String>,
    pub recurring: bool,
    pub(super) recurrence_rule: Option<String>,
    pub(super) recurrence_id: Option<Time>,
    pub(super) is_override: Option<bool>,
    pub location: Option<String>,
    pub description: Option<String>,
    pub(super) comment: Option<String>,
    pub(super) categories: Option<Vec<String>>,
    pub status: Option<String>,
    pub(super) transparent: Option<bool>,
    pub(super) private: Option<bool>,
    pub(super) travel_minutes: Option<i64>,
    pub(super) url: Option<String>,
    pub(super) join_url: Option<String>,
    pub(super) organizer: Option<PersonView>,
    pub(super) attendees: Option<Vec<PersonView>>,
    pub(super) alarms: Option<Vec<AlarmView>>,
    pub(super) attachments: Option<Vec<AttachmentView>>,
    pub(super) uid: Option<String>,
    pub(super) created: Option<String>,
    pub(super) last_modified: Option<String>,
    pub(super) sequence: Option<u32>,
    pub warnings: Option<Vec<&'static str>>,
    pub(super) lookalike_words: Option<Vec<String>>,
    pub(super) truncated_fields: Option<Vec<&'static str>>,
    // The fields from here on are not part of a result. Short rows and links are made from them.
    // Whether it is a task that is neither completed nor cancelled.
    #[serde(skip)]
    pub is_open: bool,
    // The user's answer, if they are invited.
    #[serde(skip)]
    pub own_reply: Option<String>,
    #[serde(skip)]
    pub is_declined: bool,
    // Whether it is a meeting with other people that the user organises.
    #[serde(skip)]
    pub is_own_meeting: bool,
    #[serde(skip)]
    pub completed_at: Option<Instant>,
    #[serde(skip)]
    pub lineage: Option<Lineage>,
}

/// What it takes to find the parent of a task.
#[derive(Clone)]
pub struct Lineage {
    pub uid: Uid,
    /// The parent that the task itself names.
    pub parent: Option<Uid>,
}

impl EntryView {
    /// Shows one occurrence of the entry with that name, or the entry as a whole.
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
        let texts = details.all_text(Depth::FULL.items);
        let signals = text::inspect(texts.iter().chain(&series.text(TextField::Rule)));
        let event = (schedule.kind == Kind::Event).then_some(details);
        let task = (schedule.kind == Kind::Task).then_some(details);
        let mut cutter = Cutter::new(depth);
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
            travel_minutes: event
                .and_then(Details::travel)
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
            transparent: event.and_then(Details::transparent),
            completed: task
                .and_then(Details::completed)
                .map(|instant| Time::new(When::At(instant), None, context.viewer)),
            percent_complete: task.and_then(Details::percent_complete),
            priority: task.and_then(Details::priority),
            lineage: task.map(|task| Lineage {
                uid: task.uid().unwrap_or_default(),
                parent: task.parent(),
            }),
            is_open: task.is_some_and(Details::is_open),
            is_own_meeting: details.organizer(own).is_some_and(|person| person.is_self)
                && details.attendees(own).any(|person| !person.is_self),
            completed_at: task.and_then(Details::completed),
            is_declined: details.has_replied(own, "DECLINED"),
            own_reply: details
                .own_reply(own)
                .map(|reply| reply.shown(MAX_REPLY_LENGTH).text),
            created: details.created().map(Instant::iso_with_millis),
            last_modified: details.last_modified().map(Instant::iso_with_millis),
            sequence: details.sequence(),
            warnings: non_empty(signals.warnings),
            lookalike_words: non_empty(signals.lookalike_words),
            truncated_fields: non_empty(cutter.into_cut_fields()),
            ..Self::default()
        };
        view.at(context, schedule, occurrence)
    }

    /// Fills in the id and the times of an occurrence. That makes a view fit any other occurrence
    /// which the same part of the entry describes.
    #[must_use]
    pub fn at(self, context: Context, schedule: &Schedule, occurrence: &Occurrence) -> Self {
        let viewer = context.viewer;
        let (start_frame, end_frame) = schedule.frames(occurrence);
        let end = occurrence.end.map(|end| Time::new(end, end_frame, viewer));
        let (end, due) = match schedule.kind {
            Kind::Event => (end, None),
            Kind::Task => (None, end),
            Kind::Journal => (None, None),
        };
        let is_late = self.is_open && occurrence.is_past_due(viewer, context.now);
        Self {
            id: id::with_slot(&self.series_id, occurrence.slot, schedule.slot_frame()),
            when: occurrence.anchor().map(|anchor| viewer.readable(anchor)),
            start: occurrence
                .start
                .map(|start| Time::new(start, start_frame, viewer)),
            end,
            due,
            overdue: is_late.then_some(true),
            recurrence_id: occurrence
                .slot
                .map(|slot| Time::new(slot, schedule.slot_frame(), viewer)),
            is_override: occurrence.slot.map(|_| schedule.is_override(occurrence)),
            ..self
        }
    }
}
