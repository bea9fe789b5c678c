//! What 0.1.0 offered still works, and what it stored still opens.

use super::{
    assert_keeps, assert_same_result, disk_with, fixture, list, put_entries, undo, values,
};
use crate::program::{Program, assert_mentions};
use crate::support::Session;
use caldav_mcp::Timestamp;
use caldav_mcp::sim::Dav;
use serde_json::{Value, json};

/// Starts a new process on the calendars and the history directory that 0.1.0 left.
fn upgraded() -> Session {
    let (account, mut dav) = (
        values("released/0.1.0/account.json").remove(0),
        Dav::default(),
    );
    put_entries(&mut dav, &account["entries"]);
    let variables = [
        ("CALDAV_TIMEZONE", "Europe/Berlin"),
        ("CALDAV_HISTORY_DIR", "history"),
    ];
    let mut session =
        Session::new(&variables, dav, Timestamp(account["at"].as_i64().unwrap())).unwrap();
    session.disk = disk_with("history/v1");
    session
}

#[test]
fn its_calls_with_their_ids_and_cursors_give_the_same_fields_and_values() {
    let (mut session, calls) = (upgraded(), values("released/0.1.0/calls.jsonl"));
    assert!(
        calls
            .iter()
            .any(|call| call["arguments"]["after"].is_string())
    );
    let mut cursors = super::Cursors::new();
    for call in calls {
        // The ETags were the server's, and the demo had more calendars.
        assert_same_result(
            &mut session,
            &call,
            &["etag", "now", "notes", "follow_up", "calendars"],
            &mut cursors,
        );
    }
}

/// Checks that the `current` schema of a tool's arguments accepts all that the `released` one did.
fn assert_accepts(released: &Value, current: &Value, path: &str) {
    for keyword in ["type", "maximum", "maxLength", "maxItems"] {
        assert_eq!(released[keyword], current[keyword], "{path}");
    }
    assert!(
        current["minimum"].as_i64() <= released["minimum"].as_i64(),
        "{path}"
    );
    assert!(
        list(&released["enum"])
            .iter()
            .all(|value| list(&current["enum"]).contains(value)),
        "{path}"
    );
    assert!(
        list(&current["required"])
            .iter()
            .all(|name| list(&released["required"]).contains(name)),
        "{path}"
    );
    for (name, property) in released["properties"].as_object().into_iter().flatten() {
        assert_accepts(
            property,
            &current["properties"][name],
            &format!("{path}/{name}"),
        );
    }
    if let Some(items) = released.get("items") {
        assert_accepts(items, &current["items"], path);
    }
}

#[test]
fn its_tools_take_the_same_arguments_and_declare_the_same_fields() {
    let tools = upgraded().request("tools/list", json!({}))["result"]["tools"].take();
    for released in values("released/0.1.0/tools.jsonl") {
        let name = released["name"].as_str().unwrap();
        let current = list(&tools)
            .iter()
            .find(|tool| tool["name"] == name)
            .unwrap();
        assert_eq!(released["annotations"], current["annotations"], "{name}");
        assert_accepts(&released["inputSchema"], &current["inputSchema"], name);
        assert_keeps(
            &released["outputSchema"],
            &current["outputSchema"],
            &["required", "minimum"],
            name,
        );
    }
}

#[test]
fn its_history_is_listed() {
    let listing = Program::new()
        .with("CALDAV_HISTORY_DIR", fixture("history/v1"))
        .run(&["history", "--all"])
        .success();
    let changes = [
        "Created the event \"Created\"",
        "Changed the event \"Before the edit\"",
        "Deleted the event",
        "Moved the event",
        "That undid ",
    ];
    assert_mentions(&listing, &changes);
    assert!(
        !listing.contains("skipped") && !listing.contains("not confirmed"),
        "{listing}"
    );
}

#[test]
fn every_kind_of_change_in_its_history_is_undone() {
    let cases = [
        ("create", Some("Mon 2019-03-04 09:00 Created work/"), None),
        (
            "edit",
            Some("Tue 2019-03-05 11:00 Edited work/"),
            Some("Tue 2019-03-05 09:00 Before the edit work/"),
        ),
        ("delete", None, Some("Wed 2019-03-06 09:00 Deleted work/")),
        (
            "move",
            Some("Thu 2019-03-07 09:00 Moved home/"),
            Some("Thu 2019-03-07 09:00 Moved work/"),
        ),
        (
            "undo",
            Some("Fri 2019-03-08 09:00 Before the undone edit work/"),
            Some("Fri 2019-03-08 09:00 Redone work/"),
        ),
        (
            "delete_occurrence",
            None,
            Some("Mon 2019-03-25 18:00 Choir work/"),
        ),
        ("complete", None, Some("Thu 2019-03-21 Completed work/")),
        (
            "edit_journal",
            Some("Fri 2019-03-22 Minutes After work/"),
            Some("Fri 2019-03-22 Minutes Before work/"),
        ),
    ];
    let (mut session, account) = (upgraded(), values("released/0.1.0/account.json").remove(0));
    for (change, goes, comes) in cases {
        let difference = undo(&mut session, &account["changes"][change]);
        assert_eq!(difference.gone, goes.as_slice(), "{change}");
        assert_eq!(difference.new, comes.as_slice(), "{change}");
    }
}
