//! Random tool calls, each with what it is entitled to do.

use super::account::*;
use crate::support::Call;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use caldav_mcp::sim::{Dav, Quirk};
use fastrand::Rng;
use serde_json::{Value, json};

pub const TOOLS: [&str; 23] = [
    "list_calendars",
    "get_server_info",
    "list_events",
    "get_event",
    "search_events",
    "get_free_busy",
    "list_tasks",
    "get_task",
    "list_journals",
    "get_journal",
    "create_event",
    "create_task",
    "create_journal",
    "update_event",
    "update_task",
    "update_journal",
    "complete_task",
    "respond_to_event",
    "move_event",
    "delete_event",
    "delete_task",
    "delete_journal",
    "undo_change",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Read,
    Create,
    Update,
    Complete,
    Respond,
    Move,
    Delete,
    Undo,
}

#[derive(Clone, Debug)]
pub struct Intent {
    pub tool: &'static str,
    pub arguments: Value,
    pub deed: Deed,
    pub target: Option<Fixture>,
    /// The original day of the one occurrence that it names.
    pub occurrence: Option<&'static str>,
    /// Text that this call alone writes, by which its request is known.
    pub marker: Option<String>,
    /// The properties that it may change, beside the stamps.
    pub touches: Vec<&'static str>,
    pub is_guarded: bool,
    /// It is guarded only where a dialog can be shown.
    pub concerns_others: bool,
}

impl Intent {
    pub fn call(&self) -> Call {
        Call::new(self.tool, self.arguments.clone())
    }

    /// Where it is not known whether the server schedules, or who the user is, any edit of a meeting asks too.
    pub fn may_ask(&self) -> bool {
        self.is_guarded
            || (self.tool == "update_event" && self.target.is_some_and(|one| [MEETING, INVITATION].contains(&one)))
    }

    fn new(tool: &'static str, deed: Deed, arguments: Value) -> Self {
        let is_guarded = matches!(deed, Deed::Respond | Deed::Move | Deed::Delete | Deed::Undo);
        Self {
            tool,
            arguments,
            deed,
            target: None,
            occurrence: None,
            marker: None,
            touches: Vec::new(),
            is_guarded,
            concerns_others: false,
        }
    }

    pub fn listing(tool: &'static str) -> Self {
        Self::new(tool, Deed::Read, json!({"from": "2027-01-04", "to": "2027-03-01"}))
    }

    /// Undoes that change, or else the process's latest.
    pub fn undo(change_id: Option<&str>) -> Self {
        Self::new("undo_change", Deed::Undo, change_id.map_or(json!({}), |id| json!({"change_id": id})))
    }

    /// Whether a write request could not be traced to one of the two, were they to run at once.
    pub fn is_confusable_with(&self, other: &Self) -> bool {
        let is_unmarked_write = |intent: &Self| intent.deed != Deed::Read && intent.marker.is_none();
        let has_undo = self.deed == Deed::Undo || other.deed == Deed::Undo;
        is_unmarked_write(self) && is_unmarked_write(other) && (has_undo || self.target == other.target)
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments[name] = value.into();
        self
    }

    fn touching(mut self, properties: &[&'static str]) -> Self {
        self.touches.extend(properties);
        self
    }
}

/// Draws the calls of one seed.
pub struct Author<'a> {
    pub rng: &'a mut Rng,
    pub dav: &'a Dav,
    /// The entry that calls prefer, so that they meet.
    pub contested: Fixture,
    /// Differs for each call of a seed, and is below 60.
    pub serial: usize,
}

impl Author<'_> {
    /// Any tool but `undo_change`.
    pub fn any(&mut self) -> Intent {
        let fixture = match self.rng.u8(..20) {
            0 => SECRET,
            1..10 => self.contested,
            _ => self.rng.choice(FIXTURES).unwrap(),
        };
        let tool = |for_event, for_task, for_journal| match fixture.kind {
            "VEVENT" => for_event,
            "VTODO" => for_task,
            _ => for_journal,
        };
        match self.rng.u8(..20) {
            0 => Intent::new(self.rng.choice(["list_calendars", "get_server_info"]).unwrap(), Deed::Read, json!({})),
            1 if self.rng.bool() => Intent::listing("get_free_busy").with("min_minutes", 45),
            1 => Intent::listing("search_events").with("query", STRANGERS_WORD),
            2 | 3 if fixture == SECRET => Intent::listing("list_events").with("calendars", PRIVATE),
            2 | 3 if fixture.kind == "VTODO" => Intent::listing("list_tasks").with("include_completed", true),
            2 | 3 => Intent::listing(tool("list_events", "list_tasks", "list_journals")),
            4 => self.on(fixture, tool("get_event", "get_task", "get_journal"), Deed::Read),
            5 | 6 => self.create(fixture, tool("create_event", "create_task", "create_journal")),
            7..10 => self.on(fixture, tool("delete_event", "delete_task", "delete_journal"), Deed::Delete),
            10..13 if fixture.kind == "VTODO" => self.complete(fixture),
            10..12 if fixture == INVITATION => self.respond(),
            10..14 if fixture.kind == "VEVENT" => self.relocate(fixture),
            _ => self.update(fixture, tool("update_event", "update_task", "update_journal")),
        }
    }

    fn on(&mut self, fixture: Fixture, tool: &'static str, deed: Deed) -> Intent {
        let occurrence = self.rng.choice(SERIES_DAYS).filter(|_| fixture == SERIES && deed != Deed::Move);
        let occurrence = occurrence.filter(|_| self.rng.u8(..3) > 0);
        let slot = occurrence.map(|day| BASE64_URL_SAFE_NO_PAD.encode(format!("TZID=Europe/Berlin:{day}T090000")));
        let id = [fixture.id(self.dav)].into_iter().chain(slot).collect::<Vec<_>>().join(".");
        Intent { target: Some(fixture), occurrence, ..Intent::new(tool, deed, json!({"id": id})) }
    }

    fn marked(&self, intent: Intent, argument: &str) -> Intent {
        let marker = format!("call{}wrote", self.serial);
        Intent { marker: Some(marker.clone()), ..intent.with(argument, marker) }
    }

    fn create(&mut self, like: Fixture, tool: &'static str) -> Intent {
        let intent = self.marked(Intent::new(tool, Deed::Create, json!({"calendar_id": like.calendar})), "summary");
        // Writing a VTIMEZONE takes as long as the rest of a seed.
        let intent = intent.with("timezone", if like == SERIES { "Europe/Berlin" } else { "UTC" });
        match like.kind {
            "VEVENT" if like == SERIES => intent.with("start", "2027-01-07").with("recurrence", "FREQ=DAILY;COUNT=2"),
            "VEVENT" => intent.with("start", "2027-01-06T09:30"),
            "VTODO" => intent.with("due", "2027-01-15"),
            _ => intent.with("date", "2027-01-06"),
        }
    }

    fn update(&mut self, fixture: Fixture, tool: &'static str) -> Intent {
        let (argument, property) = self.rng.choice([("summary", "SUMMARY"), ("description", "DESCRIPTION")]).unwrap();
        let intent = self.on(fixture, tool, Deed::Update).touching(&[property]);
        let mut intent = self.marked(intent, argument);
        let is_whole_series = fixture == SERIES && intent.occurrence.is_none();
        let changes_time = [PLAIN, MEETING, SERIES].contains(&fixture) && self.rng.u8(..3) == 0;
        intent.is_guarded = is_whole_series || changes_time && fixture == MEETING;
        intent.concerns_others = fixture == MEETING && !self.dav.profile.has(Quirk::NoScheduling);
        if !changes_time {
            return intent;
        }
        let exceptions: &[_] = if is_whole_series { &["EXDATE", "RECURRENCE-ID"] } else { &[] };
        let start = format!("2027-01-05T11:{:02}", self.serial);
        let zone = if fixture == PLAIN { "UTC" } else { "Europe/Berlin" };
        intent
            .with("start", start)
            .with("timezone", zone)
            .touching(&["DTSTART", "DTEND", "DURATION"])
            .touching(exceptions)
    }

    fn complete(&mut self, fixture: Fixture) -> Intent {
        let rolled: &[_] = if fixture == CHORE { &["DTSTART", "DUE", "RRULE"] } else { &[] };
        let intent = self.on(fixture, "complete_task", Deed::Complete);
        intent.touching(&["STATUS", "COMPLETED", "PERCENT-COMPLETE"]).touching(rolled)
    }

    /// Bob's line is spelled in lower case, so it is not among those that may change.
    fn respond(&mut self) -> Intent {
        let response = self.rng.choice(["ACCEPTED", "DECLINED", "TENTATIVE"]).unwrap();
        self.on(INVITATION, "respond_to_event", Deed::Respond).with("response", response).touching(&["ATTENDEE"])
    }

    fn relocate(&mut self, fixture: Fixture) -> Intent {
        let other = if fixture.place(self.dav).0 == "work" { "home" } else { "work" };
        let destination = if self.rng.u8(..16) == 0 { PRIVATE } else { other };
        self.on(fixture, "move_event", Deed::Move).with("destination_calendar_id", destination)
    }
}
