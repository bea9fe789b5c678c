//! A call that concerns one account sends the other nothing, unless it looks for clashes.

use super::{
    Pair, assert_says, calendar_id, config, each, entry, event_id, lookup, monday, with_account,
};
use caldav_mcp::Config;
use serde_json::{Value, json};

/// After so many milliseconds the calendars of an account are looked for again.
const LONG_PAUSE: i64 = 400_000;

impl Pair {
    /// Makes a call after a long pause, and checks that only the account `two` gets requests.
    #[track_caller]
    fn call_only_two(&mut self, tool: &str, arguments: Value) -> Value {
        self.session.advance(LONG_PAUSE);
        self.session.requests.clear();
        let result = self.call(tool, arguments);
        let strays: Vec<_> = self
            .session
            .requests
            .iter()
            .filter(|one| one.account.name() != Some("two"))
            .collect();
        assert!(strays.is_empty(), "{tool}: {strays:?}");
        result
    }
}

#[test]
fn an_id_a_calendar_or_a_change_names_its_account() {
    let (mut pair, id) = (Pair::new(), event_id("two", "work", "a"));
    let task = event_id("two", "work", "t").replacen('e', "t", 1);
    for (tool, arguments) in [
        ("get_event", json!({"id": id})),
        ("list_events", monday(json!({"calendars": ["two"]}))),
        (
            "get_free_busy",
            monday(json!({"calendars": ["two:work", calendar_id("two", "home")]})),
        ),
        ("list_tasks", json!({"parent_id": task})),
        (
            "create_task",
            json!({"calendar_id": "two:work", "summary": "New"}),
        ),
        ("create_task", json!({"parent_id": task, "summary": "Part"})),
        (
            "apply_changes",
            json!({"changes": [{"tool": "update_event", "arguments": {"id": id, "summary": "B"}}]}),
        ),
        (
            "move_event",
            json!({"id": id, "destination_calendar_id": "two:home"}),
        ),
        ("undo_change", json!({})),
    ] {
        pair.call_only_two(tool, arguments);
    }
    let deleted = pair.call_only_two("delete_event", json!({"id": id}));
    pair.session.restart_as(config([&[], &[]])).unwrap();
    pair.call_only_two("undo_change", json!({"change_id": deleted["change_id"]}));
}

#[test]
fn a_ref_or_a_cursor_names_its_account() {
    let mut pair = Pair::new();
    pair.server("two").put(
        "work",
        "b",
        entry("VEVENT", "b", "SUMMARY:later\nDTSTART:20270104T150000Z"),
    );
    pair.call("list_calendars", json!({}));
    // An agenda asks the other account too, to mark the rows that clash with its events.
    let agenda = pair.call(
        "list_events",
        monday(json!({"calendars": ["two"], "view": "agenda"})),
    );
    let page = pair.call_only_two(
        "list_events",
        monday(json!({"calendars": ["two"], "limit": 1})),
    );
    let event = pair.call_only_two(
        "get_event",
        json!({"id": agenda["days"][0]["events"][0]["ref"]}),
    );
    assert_eq!(event["event"]["summary"], "two");
    let next = pair.call_only_two(
        "list_events",
        json!({"after": page["truncated"]["next_cursor"]}),
    );
    assert_says(next, "later");
}

#[test]
fn an_accounts_name_means_that_account_though_another_has_a_calendar_of_that_name() {
    let mut pair = Pair::new();
    pair.server("one").put(
        "two",
        "b",
        entry("VEVENT", "b", "SUMMARY:other\nDTSTART:20270104T150000Z"),
    );
    for (calendars, titles) in [
        (json!(["two"]), vec!["two"]),
        (json!(["two", "one:work"]), vec!["one", "two"]),
    ] {
        let listing = pair.call("list_events", monday(json!({"calendars": calendars})));
        assert_eq!(each(&listing["events"], "summary"), titles);
    }
}

#[test]
fn the_default_calendar_names_its_account() {
    let mut pair = Pair::new();
    let common =
        Config::from_variables(lookup(&[("CALDAV_DEFAULT_CALENDAR", "two:work")])).unwrap();
    pair.session
        .restart_as(with_account(with_account(common, "one", &[]), "two", &[]))
        .unwrap();
    let created = pair.call_only_two("create_task", json!({"summary": "New"}));
    assert_eq!(created["calendar"], calendar_id("two", "work"));
}
