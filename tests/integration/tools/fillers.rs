//! Values that look like fillers, and how a caller says that it means them.

use super::{notes, put, put_event, session, session_on, summaries};
use crate::support::Session;
use caldav_mcp::sim::Profile;
use serde_json::{Value, json};

/// An event whose `private` and `transparent` a stray `false` would change.
const HIDDEN: &str = "DTSTART:20270105T090000Z\nSUMMARY:Review\nCLASS:PRIVATE\nTRANSP:TRANSPARENT";
/// A task whose `priority` and `percent_complete` a stray 0 would change.
const BEGUN: &str = "SUMMARY:Report\nPRIORITY:1\nPERCENT-COMPLETE:40";

/// Updates a new entry of that kind, which has those lines.
fn update(kind: &str, lines: &str, mut arguments: Value) -> Result<Value, String> {
    let mut session = session();
    arguments["id"] = put(&mut session, kind, "a.ics", lines).into();
    session.call(
        if kind == "VEVENT" {
            "update_event"
        } else {
            "update_task"
        },
        arguments,
    )
}

#[test]
fn false_and_zero_count_alone_or_by_way_of_clear() {
    for (kind, lines, name, value) in [
        ("VEVENT", HIDDEN, "private", json!(false)),
        ("VEVENT", HIDDEN, "transparent", json!("False")),
        ("VTODO", BEGUN, "priority", json!(0)),
        ("VTODO", BEGUN, "percent_complete", json!("0")),
    ] {
        let meant = update(kind, lines, json!({name: value})).unwrap();
        assert_eq!(meant["changed"], json!([name]));
        for arguments in [
            json!({"clear": [name]}),
            json!({"clear": [name], name: value}),
            json!({"clear": [name], name: value, "start": ""}),
            json!({name: value, "description": null}),
        ] {
            assert_eq!(
                update(kind, lines, arguments.clone()).unwrap(),
                meant,
                "{arguments}"
            );
        }

        let note = format!("Left as it was: `{name}`. Beside blank arguments");
        let renamed = update(
            kind,
            lines,
            json!({"summary": "New", name: value, "start": ""}),
        )
        .unwrap();
        assert_eq!(renamed["changed"], json!(["summary"]));
        assert!(notes(&renamed).contains(&note), "{renamed}");
        assert!(
            update(kind, lines, json!({name: value, "start": ""}))
                .unwrap_err()
                .contains(&note)
        );
        let plain = "DTSTART:20270105T090000Z\nSUMMARY:Plain";
        let renamed = update(
            kind,
            plain,
            json!({"summary": "New", name: value, "start": ""}),
        )
        .unwrap();
        assert_eq!(renamed.get("notes"), None);
    }
    let both = update(
        "VEVENT",
        HIDDEN,
        json!({"private": true, "clear": ["private"]}),
    );
    assert!(both.unwrap_err().contains("both given and in `clear`"));
}

#[test]
fn empty_lists_beside_false_are_fillers_too() {
    let arguments = json!({"summary": "New", "private": false, "alarms": [], "categories": []});
    let result = update(
        "VEVENT",
        "DTSTART:20270105T090000Z\nCLASS:PRIVATE\nCATEGORIES:Work",
        arguments,
    )
    .unwrap();
    assert_eq!(result["changed"], json!(["summary"]));
}

#[test]
fn a_split_and_a_batch_tell_of_an_ignored_false_too() {
    let mut session = session_on(Profile::default());
    let series = put_event(
        &mut session,
        "a.ics",
        &format!("{HIDDEN}\nRRULE:FREQ=WEEKLY"),
    );
    let filled = |id: &Value| json!({"id": id, "summary": "New", "private": false, "url": ""});
    let second = super::events(&mut session)[1]["id"].clone();
    let split = session.call("split_series", filled(&second)).unwrap();
    assert!(
        notes(&split).contains("Left as it was: `private`"),
        "{split}"
    );
    let change = json!({"tool": "update_event", "arguments": filled(&series.into()).to_string()});
    let batch = session
        .call("apply_changes", json!({"changes": [change]}))
        .unwrap();
    assert!(
        notes(&batch).contains("Change 1: Left as it was: `private`"),
        "{batch}"
    );

    let closed = session.call(
        "apply_changes",
        json!({"changes": [{"tool": "update_event", "arguments": {}}]}),
    );
    assert!(closed.unwrap_err().contains("JSON in a string"));
}

#[test]
fn a_task_is_reopened_only_when_that_is_meant() {
    let complete = |mut arguments: Value| {
        let mut session = session();
        arguments["id"] = put(
            &mut session,
            "VTODO",
            "a.ics",
            "SUMMARY:Report\nSTATUS:COMPLETED",
        )
        .into();
        session.call("complete_task", arguments)
    };
    for meant in [
        json!({"done": false}),
        json!({"done": false, "with_subtasks": false}),
        json!({"reopen": true}),
        json!({"done": false, "reopen": true, "with_subtasks": false, "confirm_token": ""}),
    ] {
        assert_eq!(
            complete(meant.clone()).unwrap()["status"],
            "NEEDS-ACTION",
            "{meant}"
        );
    }
    let filled = complete(json!({"done": false, "reopen": false, "confirm_token": ""})).unwrap();
    assert!(
        filled["status"] == "COMPLETED" && notes(&filled).contains("set `reopen` to true"),
        "{filled}"
    );
    assert!(
        complete(json!({"done": false, "confirm_token": ""}))
            .unwrap_err()
            .contains("may be a filler")
    );
    assert!(
        complete(json!({"done": true, "reopen": true}))
            .unwrap_err()
            .contains("both true")
    );
}

#[test]
fn the_word_null_is_a_title_or_a_query_unless_the_host_fills_with_it() {
    let session = &mut session();
    let id = put_event(session, "a.ics", HIDDEN);
    let found = |session: &mut Session, arguments| {
        summaries(&session.call("search_events", arguments).unwrap())
    };
    session
        .call(
            "update_event",
            json!({"id": id, "summary": "null", "location": "null", "url": "https://a.test"}),
        )
        .unwrap();
    assert_eq!(
        found(
            session,
            json!({"query": "null", "from": "null", "totals": true})
        ),
        ["Review"]
    );

    let new = json!({"calendar_id": "work", "summary": "null", "start": "2027-01-06", "location": "null"});
    assert_eq!(session.call("create_event", new).unwrap()["created"], true);
    assert_eq!(found(session, json!({"query": "null"})), ["null"]);
    session
        .call(
            "update_event",
            json!({"id": id, "summary": "null", "location": ""}),
        )
        .unwrap();
    assert_eq!(
        found(session, json!({"query": "null", "person": ""})),
        ["null", "null"]
    );
}

#[test]
fn a_search_shows_its_times_in_the_display_zone_on_every_page() {
    let session = &mut session();
    put_event(
        session,
        "a.ics",
        &format!("{HIDDEN}\nRRULE:FREQ=DAILY;COUNT=2"),
    );
    let pages = super::pages(
        session,
        "search_events",
        json!({"query": "review", "display_timezone": "Asia/Tokyo", "limit": 1}),
    );
    let times: Vec<_> = pages
        .iter()
        .map(|page| page["events"][0]["when"].as_str().unwrap())
        .collect();
    assert!(
        times.len() == 2 && times.iter().all(|when| when.contains("18:00")),
        "{times:?}"
    );
}
