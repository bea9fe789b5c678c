//! Drawing random tool calls.

use super::feed::{FEED_ID, FEED_NAME, Feed};
use super::import::file_of;
use super::intent::{Action, Change, Intent};
use super::servers::{Servers, Spot};
use super::setup::Setup;
use crate::simulation::account::*;
use crate::simulation::entry::{first_day, is_of_the_series, value};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use fastrand::Rng;
use serde_json::json;

/// Draws the calls of a wave, aimed at the entries that the servers hold now.
pub struct Generator<'a> {
    pub rng: &'a mut Rng,
    pub setup: &'a Setup,
    pub servers: &'a Servers,
    pub feed: &'a Feed,
    /// A number that differs for each call of a seed.
    pub serial: usize,
}

impl Generator<'_> {
    /// Draws a call of any tool but `undo_change`.
    pub fn any(&mut self) -> Intent {
        if self.setup.has_imports && self.rng.u8(..5) < 2 {
            return self.import();
        }
        if self.setup.is_focused {
            return self.on_the_contested_entry();
        }
        let fixture = self.fixture();
        match self.rng.u8(..20) {
            0..5 => self.read(fixture),
            5..7 if self.setup.has_extra_tools => self.batch(),
            7 | 8 if self.setup.has_feed => self.about_the_feed(),
            _ => self.write(fixture),
        }
    }

    fn on_the_contested_entry(&mut self) -> Intent {
        let fixture = self.setup.contested;
        let is_whole = self
            .servers
            .entries()
            .filter(|(_, text)| is_of_the_series(text))
            .count()
            == 1;
        match self.rng.u8(..8) {
            0 => self.batch(),
            1..5 if fixture == SERIES && is_whole => self.split(),
            1..4 if fixture == INVITATION => self.update(fixture),
            1..5 if fixture != INVITATION => self.relocate(fixture),
            _ => self.write(fixture),
        }
    }

    /// Draws a call that reads the feed, or tries to write to it.
    pub fn about_the_feed(&mut self) -> Intent {
        let lesson = self.rng.choice(&self.feed.ids).map(|(id, _)| id.as_str());
        let intent = match (self.rng.u8(..10), lesson) {
            (0, _) => return self.write_to_the_feed(lesson),
            (1, Some(id)) => return Intent::read("get_event", json!({"id": id})),
            (..5, _) => Intent::listing("list_events"),
            _ => Intent::listing("get_free_busy").with("min_minutes", 45),
        };
        let intent = self.in_any_view(intent);
        if self.rng.u8(..4) == 0 {
            intent
        } else {
            intent.with("calendars", FEED_NAME)
        }
    }

    /// Draws a write to the feed. `lesson` is the id of one of its events, if any is known.
    fn write_to_the_feed(&mut self, lesson: Option<&str>) -> Intent {
        let (tool, arguments) = match (self.rng.u8(..6), lesson) {
            (0, Some(id)) => ("update_event", json!({"id": id, "summary": "Mine"})),
            (1, Some(id)) => ("delete_event", json!({"id": id})),
            (2, _) => {
                let spot = self.spot(PLAIN);
                let id = self.servers.id("e1", &spot);
                (
                    "move_event",
                    json!({"id": id, "destination_calendar_id": FEED_ID}),
                )
            }
            (3, _) if self.setup.has_extra_tools => (
                "import_entries",
                json!({"ics": file_of(&[PLAIN.text()]), "calendar_id": FEED_ID}),
            ),
            _ => (
                "create_event",
                json!({"calendar_id": FEED_ID, "summary": "Mine", "start": "2027-01-06"}),
            ),
        };
        Intent {
            writes_to_the_feed: true,
            ..Intent::read(tool, arguments)
        }
    }

    /// Now and then asks for the agenda view, or leaves the view to the settings.
    fn in_any_view(&mut self, intent: Intent) -> Intent {
        let view = self.rng.choice(["full", "full", "unspecified", "agenda"]);
        intent.with("view", view)
    }

    pub(super) fn fixture(&mut self) -> Fixture {
        match self.rng.u8(..20) {
            0 => SECRET,
            1..11 => self.setup.contested,
            11 | 12 if self.servers.count() > 1 => VISIT,
            _ => self.rng.choice(FIXTURES).unwrap(),
        }
    }

    /// Returns where one of the fixture's copies or halves is now, or else where it was at first.
    pub fn spot(&mut self, fixture: Fixture) -> Spot {
        let is_it = |text: &str| {
            value(text, "UID") == Some(fixture.uid) || fixture == SERIES && is_of_the_series(text)
        };
        let found: Vec<_> = self
            .servers
            .entries()
            .filter(|(_, text)| is_it(text))
            .map(|(spot, _)| spot)
            .collect();
        let at_first = || {
            Spot::new(
                usize::from(fixture == VISIT),
                fixture.calendar,
                &fixture.name(),
            )
        };
        self.rng.choice(found).unwrap_or_else(at_first)
    }

    fn read(&mut self, fixture: Fixture) -> Intent {
        let lists_changes = self.setup.has_extra_tools && self.setup.has_history;
        match self.rng.u8(..10) {
            0 | 1 => Intent::read(
                self.rng
                    .choice(["list_calendars", "get_server_info"])
                    .unwrap(),
                json!({}),
            ),
            2 if lists_changes => Intent::read("list_changes", json!({"limit": 100})),
            2..5 => {
                let intent = self.search();
                self.in_any_view(intent)
            }
            5..8 if fixture == SECRET => Intent::listing("list_events").with("calendars", PRIVATE),
            5..8 if fixture.kind == "VTODO" => {
                self.in_any_view(Intent::listing("list_tasks").with("include_completed", true))
            }
            5..8 if fixture.kind == "VEVENT" => self.in_any_view(Intent::listing("list_events")),
            5..8 => Intent::listing("list_journals"),
            _ => {
                let aimed = self.aim(
                    fixture,
                    tool_for(fixture, ["get_event", "get_task", "get_journal"]),
                    Action::Update,
                );
                Intent::read(aimed.tool, aimed.arguments)
            }
        }
    }

    /// Draws a search for free time, for events or for finished tasks.
    fn search(&mut self) -> Intent {
        let events = Intent::listing("search_events");
        let groups = ["week", "month", "calendar", "category", "person"];
        match self.rng.u8(..10) {
            0 => events.with("clashing", true),
            1 => events.with("duplicates", true),
            2 => events.with("totals_by", self.rng.choice(groups)),
            3 | 4 => events.with("query", STRANGERS_WORD),
            5 => Intent::read("list_tasks", json!({"completed_from": "2027-01-04"})),
            _ => Intent::listing("get_free_busy").with("min_minutes", 45),
        }
    }

    fn write(&mut self, fixture: Fixture) -> Intent {
        let has_extra_tools = self.setup.has_extra_tools;
        match self.rng.u8(..16) {
            0 | 1 => self.create(fixture),
            2..5 => {
                let tool = tool_for(fixture, ["delete_event", "delete_task", "delete_journal"]);
                let intent = self.aim(fixture, tool, Action::Delete);
                self.maybe_with_subtasks(fixture, intent)
            }
            5..9 if fixture.kind == "VTODO" => self.complete(fixture),
            5..9 if fixture == INVITATION => self.respond(),
            5..9 if fixture == SERIES && has_extra_tools => self.split(),
            5..12 if fixture.kind == "VEVENT" => self.relocate(fixture),
            9..13 if fixture.kind == "VTODO" && has_extra_tools => self.relocate(fixture),
            _ => self.update(fixture),
        }
    }

    /// Draws a batch. Each change is to another family, so that every request belongs to exactly
    /// one of them.
    fn batch(&mut self) -> Intent {
        let mut fixtures: Vec<_> = (0..4).map(|_| self.fixture()).collect();
        fixtures.sort_by_key(|fixture| fixture.family);
        fixtures.dedup_by_key(|fixture| fixture.family);
        self.rng.shuffle(&mut fixtures);
        Intent::batch(
            fixtures
                .into_iter()
                .take(3)
                .map(|fixture| self.write(fixture))
                .collect(),
        )
    }

    /// Draws a call that names the fixture or, now and then, one occurrence of it.
    fn aim(&mut self, fixture: Fixture, tool: &'static str, action: Action) -> Intent {
        let names_occurrence = fixture == SERIES
            && action != Action::Move
            && (action == Action::Split || self.rng.u8(..3) > 0);
        let occurrence = self.rng.choice(SERIES_DAYS).filter(|_| names_occurrence);
        let spot = self.spot(fixture);
        let mut id = self.servers.id(tag(fixture.kind), &spot);
        if let Some(day) = occurrence {
            let slot = format!("TZID=Europe/Berlin:{day}T090000");
            id = format!("{id}.{}", BASE64_URL_SAFE_NO_PAD.encode(slot));
        }
        let family = Some(fixture.family.to_owned());
        Intent::write(
            tool,
            json!({"id": id}),
            Change {
                family,
                target: Some(spot),
                occurrence,
                ..Change::new(action)
            },
        )
    }

    /// Sets an argument to a text that no other change writes.
    fn marked(&self, mut intent: Intent, fixture: Fixture, argument: &str) -> Intent {
        let marker = format!("call{}{}wrote", self.serial, fixture.family);
        intent.changes[0].text = Some(marker.clone());
        intent.with(argument, marker)
    }

    fn maybe_with_subtasks(&mut self, fixture: Fixture, mut intent: Intent) -> Intent {
        if fixture != TASK || !self.setup.has_extra_tools || self.rng.u8(..3) == 0 {
            return intent;
        }
        intent.changes[0].takes_subtasks = true;
        intent.with("with_subtasks", true)
    }

    fn create(&mut self, like: Fixture) -> Intent {
        let calendar = self
            .servers
            .calendar_id(self.rng.usize(..self.servers.count()), like.calendar);
        let tool = tool_for(like, ["create_event", "create_task", "create_journal"]);
        let intent = Intent::write(
            tool,
            json!({"calendar_id": calendar}),
            Change::new(Action::Create),
        );
        let mut intent = self.marked(intent, like, "summary");
        intent.changes[0].family = intent.changes[0].text.clone();
        // Writing a VTIMEZONE takes as long as the rest of a seed.
        let intent = intent.with(
            "timezone",
            if like == SERIES {
                "Europe/Berlin"
            } else {
                "UTC"
            },
        );
        match like.kind {
            "VEVENT" if like == SERIES => intent
                .with("start", "2027-01-07")
                .with("recurrence", "FREQ=DAILY;COUNT=3")
                .with("skip", json!(["2027-01-08"])),
            "VEVENT" => intent.with("start", "2027-01-06T09:30"),
            "VTODO" => intent.with("due", "2027-01-15"),
            _ => intent.with("date", "2027-01-06"),
        }
    }

    fn update(&mut self, fixture: Fixture) -> Intent {
        let (argument, property) = self
            .rng
            .choice([("summary", "SUMMARY"), ("description", "DESCRIPTION")])
            .unwrap();
        let intent = self.aim(
            fixture,
            tool_for(fixture, ["update_event", "update_task", "update_journal"]),
            Action::Update,
        );
        let mut intent = touching(self.marked(intent, fixture, argument), &[property]);
        if fixture == PLAIN && self.rng.u8(..3) == 0 {
            let trigger = format!("-PT{}M", 6 + self.serial % 50);
            let alarms = json!([{"trigger": trigger, "description": "Soon"}]);
            intent.changes[0].alarm = Some(trigger);
            intent = intent.with("add_alarms", alarms);
        }
        if ![PLAIN, MEETING, INVITATION, SERIES].contains(&fixture) || self.rng.u8(..3) > 0 {
            return intent;
        }
        let intent = touching(intent, &["DTSTART", "DTEND", "DURATION"]);
        if fixture == INVITATION {
            return intent.with("start", format!("2027-02-{:02}", 1 + self.serial % 28));
        }
        // A series keeps its days, by which the oracle knows its occurrences.
        let change = &intent.changes[0];
        let series = self
            .servers
            .text(change.target.as_ref().unwrap())
            .filter(|text| is_of_the_series(text));
        let day = series.map_or_else(|| "05".to_owned(), |text| first_day(text).split_off(6));
        let is_whole_series = fixture == SERIES && change.occurrence.is_none();
        touching(
            intent,
            if is_whole_series {
                &["EXDATE", "RECURRENCE-ID", "RRULE"]
            } else {
                &[]
            },
        )
        .with("start", format!("2027-01-{day}T11:{:02}", self.serial % 60))
        .with(
            "timezone",
            if fixture == PLAIN {
                "UTC"
            } else {
                "Europe/Berlin"
            },
        )
    }

    fn complete(&mut self, fixture: Fixture) -> Intent {
        let intent = touching(
            self.aim(fixture, "complete_task", Action::Complete),
            &["STATUS", "COMPLETED", "PERCENT-COMPLETE"],
        );
        let intent = touching(
            intent,
            if fixture == CHORE {
                &["DTSTART", "DUE", "RRULE"]
            } else {
                &[]
            },
        );
        self.maybe_with_subtasks(fixture, intent)
    }

    /// Draws an answer to the invitation. Bob's line is spelled in lower case, so it is not among
    /// those that may change.
    fn respond(&mut self) -> Intent {
        let response = self
            .rng
            .choice(["ACCEPTED", "DECLINED", "TENTATIVE"])
            .unwrap();
        let mut intent = touching(
            self.aim(INVITATION, "respond_to_event", Action::Respond),
            &["ATTENDEE"],
        );
        intent.changes[0].text = Some(response.to_owned());
        intent.with("response", response)
    }

    fn split(&mut self) -> Intent {
        let intent = touching(
            self.aim(SERIES, "split_series", Action::Split),
            &["RRULE", "EXDATE", "DESCRIPTION"],
        );
        self.marked(intent, SERIES, "description")
    }

    fn relocate(&mut self, fixture: Fixture) -> Intent {
        let tool = if fixture.kind == "VTODO" {
            "move_task"
        } else {
            "move_event"
        };
        let mut intent = self.aim(fixture, tool, Action::Move);
        let from = intent.changes[0].target.clone().unwrap();
        let allowed = (0..self.servers.count())
            .flat_map(|account| ALLOWED.map(|calendar| Spot::new(account, calendar, &from.name)));
        let elsewhere: Vec<_> = allowed.filter(|spot| *spot != from).collect();
        let to = if self.rng.u8(..16) == 0 {
            Spot::new(0, PRIVATE, &from.name)
        } else {
            self.rng.choice(elsewhere).unwrap()
        };
        let calendar = self.servers.calendar_id(to.account, &to.calendar);
        intent.changes[0].destination = Some(to);
        intent.changes[0].takes_subtasks = fixture == TASK;
        intent.with("destination_calendar_id", calendar)
    }
}

/// Chooses among the tools for an event, a task and a journal entry.
fn tool_for(
    fixture: Fixture,
    [for_event, for_task, for_journal]: [&'static str; 3],
) -> &'static str {
    match fixture.kind {
        "VEVENT" => for_event,
        "VTODO" => for_task,
        _ => for_journal,
    }
}

/// Allows the call to change those properties.
fn touching(mut intent: Intent, properties: &[&'static str]) -> Intent {
    intent.changes[0].touches.extend(properties);
    intent
}
