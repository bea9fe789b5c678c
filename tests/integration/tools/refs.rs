//! A ref names what an id names, or is refused.

use super::{put, put_event, rows, session};
use crate::support::Session;
use serde_json::{Value, json};

/// Stores two series and a single event, and gives the ref and the id of each occurrence.
fn listed(session: &mut Session) -> Vec<(String, Value)> {
    put_event(
        session,
        "a.ics",
        "DTSTART:20270104T090000Z\nRRULE:FREQ=DAILY;COUNT=2",
    );
    put_event(
        session,
        "b é.ics",
        "DTSTART;VALUE=DATE:20270106\nRRULE:FREQ=DAILY;COUNT=2",
    );
    put_event(session, "c.ics", "DTSTART:20270109T090000Z");
    let [short, full] = ["agenda", "full"]
        .map(|view| rows(&session.call("list_events", json!({"view": view})).unwrap()));
    short
        .iter()
        .zip(full)
        .map(|(row, event)| (row["ref"].as_str().unwrap().to_owned(), event["id"].clone()))
        .collect()
}

#[test]
fn a_ref_outlives_the_process_and_keeps_its_spelling() {
    let mut session = session();
    let listed = listed(&mut session);
    assert_eq!(
        [0, 2, 4].map(|index| &*listed[index].0),
        ["e1vgbbgj1rj31vhczycg", "e1vszd6xdhf20pjmm", "e1vkrv6dxjpk"]
    );
    session.restart().unwrap();
    for (short, id) in listed {
        let typed = format!(" {} ", short.to_uppercase());
        assert_eq!(
            session.call("get_event", json!({"id": typed})).unwrap()["event"]["id"],
            id
        );
    }
}

#[test]
fn no_mistyped_ref_lands_on_another_entry() {
    let mut session = session();
    for (short, _) in listed(&mut session) {
        let replaced = (0..short.len())
            .flat_map(|at| "01hjtz".chars().map(move |other| (at, other)))
            .map(|(at, other)| format!("{}{other}{}", &short[..at], &short[at + 1..]));
        for typo in replaced
            .chain((1..short.len()).map(|end| short[..end].to_owned()))
            .filter(|typo| *typo != short)
        {
            let refusal = session
                .call("delete_event", json!({"id": typo}))
                .unwrap_err();
            assert!(
                refusal.contains("list_events") || refusal.contains("another kind"),
                "{typo}: {refusal}"
            );
        }
    }
    assert!(session.writes().is_empty() && session.questions.is_empty());
}

#[test]
fn a_ref_that_is_stale_or_outside_the_allow_list_is_refused() {
    let mut session = session();
    let listed = listed(&mut session);
    session
        .call("delete_event", json!({"id": listed[0].0}))
        .unwrap();
    session
        .call(
            "move_event",
            json!({"id": listed[4].0, "destination_calendar_id": "home"}),
        )
        .unwrap();
    for stale in [0, 4] {
        assert!(
            session
                .call("get_event", json!({"id": listed[stale].0}))
                .unwrap_err()
                .contains("list_events")
        );
    }
    session
        .restart_with(&[("CALDAV_CALENDARS", "home")])
        .unwrap();
    session.requests.clear();
    assert!(
        session
            .call("get_event", json!({"id": listed[1].0}))
            .unwrap_err()
            .contains("matches no entry")
    );
    assert!(
        !session
            .requests
            .iter()
            .any(|request| request.url.contains("/work"))
    );
}

#[test]
fn a_ref_names_a_parent_and_the_wrong_tool_points_to_the_right_one() {
    let mut session = session();
    let parent = put(&mut session, "VTODO", "p.ics", "SUMMARY:Move house");
    let short = session
        .call("list_tasks", json!({"all_open": true, "view": "agenda"}))
        .unwrap()["rows"][0]["ref"]
        .take();
    let child = session
        .call(
            "create_task",
            json!({"calendar_id": "work", "summary": "Pack", "parent_id": short}),
        )
        .unwrap();
    assert_eq!(
        session
            .call("get_task", json!({"id": child["id"]}))
            .unwrap()["task"]["parent_id"],
        parent
    );
    assert!(
        session
            .call("get_event", json!({"id": short}))
            .unwrap_err()
            .contains("get_task")
    );
    assert!(
        session
            .call("get_task", json!({"ref": short}))
            .unwrap_err()
            .contains("Give it as `id`")
    );
}

#[test]
fn a_batch_of_fifty_refs_changes_those_entries_with_or_without_a_cache() {
    for restarts in [false, true] {
        let mut session = super::session_on(caldav_mcp::sim::Profile::default());
        for number in 0..200 {
            let rule = ["RRULE:FREQ=WEEKLY;COUNT=2", "LOCATION:Once"][number % 2];
            let start = format!("20270104T{:02}{:02}00Z", number / 60, number % 60);
            let lines = format!("SUMMARY:{number}\nDTSTART:{start}\n{rule}");
            put_event(&mut session, &format!("{number}.ics"), &lines);
        }
        let day = json!({"from": "2027-01-04", "to": "2027-01-04", "view": "agenda"});
        let before = rows(&session.call("list_events", day.clone()).unwrap());
        if restarts {
            session.restart().unwrap();
        }
        let delete = |row: &Value| json!({"tool": "delete_event", "arguments": {"id": row["ref"]}});
        let changes: Vec<_> = before[..50].iter().map(delete).collect();
        session
            .call("apply_changes", json!({"changes": changes}))
            .unwrap();
        let after = rows(&session.call("list_events", day).unwrap());
        assert_eq!(after, before[50..]);
    }
}
