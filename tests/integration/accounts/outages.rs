//! One account refuses connections, rejects the login, hangs or is slow, and the other answers.

use super::{NAMES, NOW, assert_says, config, event_id, monday, server_of};
use crate::support::{Call, Disk, Route, outcome};
use caldav_mcp::sim::{Access, CalendarProperties, Dav};
use caldav_mcp::{Failure, Input, Output, Response, Server, Timestamp};
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};

/// No call may take longer than this on the virtual clock.
const MAX_MILLIS: i64 = 17_000;
const REQUEST_TIMEOUT_MILLIS: i64 = 30_000;
const ROUND_TRIP_MILLIS: i64 = 100;

/// How an account's server fails.
#[derive(Clone, Copy, Debug)]
enum Outage {
    Refuses,
    RejectsLogin,
    Hangs,
    /// Only its calendar `home` hangs.
    HangsAtHome,
    /// The next request takes 8 s, and that ends the outage.
    WakesUp,
}

/// The engine with a network that takes time. A `Session` would answer every request at once.
struct Network {
    engine: Server,
    servers: BTreeMap<&'static str, Dav>,
    outage: Option<(&'static str, Outage)>,
    now: Timestamp,
    /// The inputs to come, earliest first.
    due: VecDeque<(Timestamp, Input)>,
    calls: u64,
}

impl Network {
    fn new() -> Self {
        let engine = Server::new(config([&[], &[]]), [0; 32]).unwrap();
        Self {
            engine,
            servers: NAMES.map(|name| (name, server_of(name))).into(),
            outage: None,
            now: NOW,
            due: VecDeque::new(),
            calls: 0,
        }
    }

    /// Has the input arrive so many milliseconds from now.
    fn schedule(&mut self, millis: i64, input: Input) {
        let at = Timestamp(self.now.0 + millis);
        self.due.insert(
            self.due.partition_point(|(other, _)| *other <= at),
            (at, input),
        );
    }

    /// Makes a call, and also gives the milliseconds that it took on the virtual clock.
    fn measure(&mut self, tool: &str, arguments: Value) -> (Value, i64) {
        let began = self.now;
        (self.call(tool, arguments), self.now.0 - began.0)
    }

    /// Makes a call, which must be answered in time.
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.calls += 1;
        let (began, line) = (
            self.now,
            Call::new(tool, arguments).request(Route::Retry, self.calls),
        );
        self.schedule(0, Input::Line(line.to_string().into_bytes()));
        loop {
            let timeout = self.engine.poll_timeout();
            let next = self
                .due
                .pop_front_if(|(at, _)| timeout.is_none_or(|timeout| *at <= timeout));
            let (at, input) = next.unwrap_or_else(|| (timeout.unwrap(), Input::Timeout));
            self.now = self.now.max(at);
            assert!(
                self.now.0 - began.0 <= MAX_MILLIS,
                "{tool} is late with {:?}",
                self.outage
            );
            self.engine.handle(self.now, input);
            let mut result = None;
            while let Some(output) = self.engine.poll_output() {
                match output {
                    Output::Line(line) => {
                        result = Some(outcome(&serde_json::from_str(&line).unwrap()).unwrap())
                    }
                    Output::File(id, request) => {
                        self.schedule(0, Input::File(id, Disk::default().perform(&request)));
                    }
                    Output::Http(id, request) => {
                        let account = request.account.name().unwrap();
                        let answer = Ok(self.servers.get_mut(account).unwrap().respond(&request));
                        let hang = (REQUEST_TIMEOUT_MILLIS, Err(Failure::Timeout));
                        let (millis, reply) = match self.outage.filter(|(name, _)| *name == account)
                        {
                            Some((_, Outage::Refuses)) => {
                                (ROUND_TRIP_MILLIS, Err(Failure::Unreachable))
                            }
                            Some((_, Outage::RejectsLogin)) => {
                                (ROUND_TRIP_MILLIS, Ok(Response::new(401)))
                            }
                            Some((_, Outage::Hangs)) => hang,
                            Some((_, Outage::HangsAtHome)) if request.url.contains("/home/") => {
                                hang
                            }
                            Some((_, Outage::WakesUp)) => {
                                self.outage = None;
                                (8_000, answer)
                            }
                            Some((_, Outage::HangsAtHome)) | None => (ROUND_TRIP_MILLIS, answer),
                        };
                        self.schedule(millis, Input::Http(id, reply));
                    }
                    _ => unreachable!("{output:?}"),
                }
            }
            if let Some(result) = result {
                return result;
            }
        }
    }
}

/// Runs `check` in each outage of each account, both before and after its calendars are found.
/// `check` is also given the names of the working account and of the failing one.
fn in_every_outage(check: impl Fn(&mut Network, &str, &str)) {
    for (failing, working) in [("one", "two"), ("two", "one")] {
        for outage in [Outage::Refuses, Outage::RejectsLogin, Outage::Hangs] {
            for was_found in [false, true] {
                let mut network = Network::new();
                if was_found {
                    network.call("list_changes", json!({}));
                }
                network.outage = Some((failing, outage));
                check(&mut network, working, failing);
            }
        }
    }
}

/// Checks that a note names the failing account.
#[track_caller]
fn assert_names(result: &Value, failing: &str) {
    let notes = result["notes"].to_string();
    assert!(
        !result.to_string().contains("CALDAV_"),
        "an account with a name has no variables: {result}"
    );
    assert!(
        [format!("account {failing} "), format!("{failing}:/")]
            .iter()
            .any(|name| notes.contains(name)),
        "{result}"
    );
}

#[test]
fn every_listing_has_the_others_entries_and_names_the_account() {
    for (tool, arguments, pointer) in [
        ("list_events", monday(json!({})), "/events/0/summary"),
        (
            "search_events",
            monday(json!({"totals": true})),
            "/events/0/summary",
        ),
        ("list_tasks", json!({"all_open": true}), "/tasks/0/summary"),
        ("list_journals", monday(json!({})), "/journals/0/summary"),
        ("show_calendar", monday(json!({})), "/tasks/0/summary"),
        ("list_calendars", json!({}), "/calendars/0/account"),
        ("get_server_info", json!({}), "/calendars/0/account"),
    ] {
        in_every_outage(|network, working, failing| {
            let result = network.call(tool, arguments.clone());
            assert_eq!(result.pointer(pointer), Some(&json!(working)), "{result}");
            assert_names(&result, failing);
            match tool {
                "search_events" => assert_says(&result["notes"], "`total` may be too low"),
                "show_calendar" => assert_eq!(result["incomplete"], true),
                _ => {}
            }
        });
    }
}

#[test]
fn a_picture_of_two_named_accounts_has_the_one_that_answers() {
    for outage in [Outage::Refuses, Outage::RejectsLogin] {
        let mut network = Network::new();
        network.outage = Some(("two", outage));
        let result = network.call("show_calendar", monday(json!({"calendars": NAMES})));
        assert_eq!(result["tasks"][0]["summary"], "one", "{result}");
        assert_eq!(result["incomplete"], true);
        assert_names(&result, "two");
    }
}

#[test]
fn a_slow_account_is_listed_beside_a_fast_one_and_alone() {
    for (calendars, count) in [
        (json!([]), 2),
        (json!(["two"]), 1),
        (json!(["one", "two:work"]), 2),
    ] {
        let mut network = Network::new();
        network.outage = Some(("two", Outage::WakesUp));
        let listing = network.call("list_events", monday(json!({"calendars": calendars})));
        assert_eq!(
            (&listing["count"], listing.get("notes")),
            (&json!(count), None)
        );
    }
}

#[test]
fn a_hung_account_is_waited_for_once_and_is_used_again_when_it_is_back() {
    for was_found in [false, true] {
        let mut network = Network::new();
        if was_found {
            network.call("list_changes", json!({}));
        }
        network.outage = Some(("two", Outage::Hangs));
        let (first, millis) = network.measure("list_events", monday(json!({})));
        assert_says(&first["notes"], "name only its calendars");
        assert_eq!(millis / 1_000, 15);
        for _ in 0..60 {
            let (listing, millis) = network.measure("list_events", monday(json!({})));
            assert!(
                listing["count"] == 1 && millis <= 1_000 + 2 * ROUND_TRIP_MILLIS,
                "{millis} ms: {listing}"
            );
        }
        network.outage = None;
        assert!((0..40).any(|_| network.call("list_events", monday(json!({})))["count"] == 2));
    }
}

#[test]
fn a_getter_does_not_wait_for_a_hung_account_even_by_a_ref_in_a_new_process() {
    let agenda = Network::new().call("list_events", monday(json!({"view": "agenda"})));
    for id in [
        json!(event_id("two", "work", "a")),
        agenda["days"][0]["events"][1]["ref"].clone(),
    ] {
        let mut network = Network::new();
        network.outage = Some(("one", Outage::Hangs));
        let (result, millis) = network.measure("get_event", json!({"id": id}));
        assert!(
            result["event"]["summary"] == "two" && millis < 1_000,
            "{millis} ms: {result}"
        );
    }
}

#[test]
fn a_calendar_that_hangs_as_the_first_of_a_call_does_not_hold_up_the_next() {
    let mut network = Network::new();
    network.call("list_changes", json!({}));
    network.outage = Some(("two", Outage::HangsAtHome));
    let cancelled =
        Call::new("list_events", json!({"calendars": ["two:home"]})).request(Route::Retry, 99);
    let cancellation =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 99}});
    for message in [cancelled, cancellation] {
        network.schedule(0, Input::Line(message.to_string().into_bytes()));
    }
    let (listing, millis) =
        network.measure("list_events", monday(json!({"calendars": ["two:work"]})));
    assert!(
        listing["count"] == 1 && millis < 4_000,
        "{millis} ms: {listing}"
    );
}

#[test]
fn no_time_is_offered_as_free_unless_only_the_working_account_is_asked() {
    in_every_outage(|network, working, failing| {
        let result = network.call("get_free_busy", monday(json!({"min_minutes": 30})));
        assert_eq!((result.get("free"), &result["count"]), (None, &json!(1)));
        assert_says(&result["incomplete"], &format!("{failing}:/"));
        assert_names(&result, failing);
        let own = monday(json!({"min_minutes": 30, "calendars": [format!("{working}:work")]}));
        assert_eq!(
            network.call("get_free_busy", own)["free"]
                .as_array()
                .unwrap()
                .len(),
            2
        );
    });
}

#[test]
fn an_account_that_shows_only_busy_time_is_not_waited_for_either() {
    let mut network = Network::new();
    let properties = CalendarProperties {
        access: Access::FreeBusyOnly,
        ..CalendarProperties::default()
    };
    for name in ["work", "home"] {
        network
            .servers
            .get_mut("two")
            .unwrap()
            .add_calendar(name, properties.clone());
    }
    network.call("list_changes", json!({}));
    network.outage = Some(("two", Outage::Hangs));
    assert_says(
        &network.call("get_free_busy", monday(json!({})))["incomplete"],
        "two:/",
    );
}

#[test]
fn a_search_without_hits_does_not_vouch_for_the_past() {
    in_every_outage(|network, _, failing| {
        let result = network.call("search_events", json!({"query": "nothing"}));
        assert_names(&result, failing);
        assert!(
            !result["notes"].to_string().contains("Nor are there any"),
            "{result}"
        );
    });
}

#[test]
fn the_working_accounts_entries_are_read_and_written() {
    in_every_outage(|network, working, _| {
        let id = event_id(working, "work", "a");
        for (tool, kind, id) in [
            ("get_event", "event", id),
            (
                "get_task",
                "task",
                event_id(working, "work", "t").replacen('e', "t", 1),
            ),
            (
                "get_journal",
                "journal",
                event_id(working, "work", "j").replacen('e', "j", 1),
            ),
        ] {
            assert_eq!(
                network.call(tool, json!({"id": id}))[kind]["summary"],
                working
            );
        }
        let event = json!({"calendar_id": format!("{working}:home"), "summary": "A", "start": "2027-01-04T15:00"});
        assert_says(
            &network.call("create_event", event)["notes"],
            "Not every calendar or event could be checked",
        );
    });
}
