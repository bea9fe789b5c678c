//! Each limit just under and just over, and entries and replies that are built to be costly.

mod entries;
mod expansion;
mod replies;
mod waiting;

use crate::support::Session;
use caldav_mcp::Timestamp;
use caldav_mcp::sim::Dav;
use serde_json::{Value, json};

/// Monday 2027-01-04, 08:00 UTC.
const NOW: Timestamp = Timestamp(1_799_049_600_000);
const TUESDAY: &str = "DTSTART:20270105T090000Z\nDURATION:PT1H\n";
/// The name of the entry under test.
const UNDER_TEST: &str = "suspect.ics";

fn component(kind: &str, lines: &str) -> String {
    format!("BEGIN:{kind}\n{}\nEND:{kind}\n", lines.trim_end())
}

fn event(lines: &str) -> String {
    component("VEVENT", &format!("UID:one\n{lines}"))
}

/// Makes an account whose calendar `work` holds these components as one entry, beside a good event.
fn beside_a_good_event(components: &str) -> Session {
    let mut dav = Dav::default();
    let good = component(
        "VEVENT",
        "UID:good\nSUMMARY:Good\nDTSTART:20270104T080000Z\nDURATION:PT1H",
    );
    dav.put("work", "good.ics", component("VCALENDAR", &good));
    dav.put("work", UNDER_TEST, component("VCALENDAR", components));
    Session::new(&[], dav, NOW).unwrap()
}

/// Makes an account with two good events.
fn ordinary() -> Session {
    beside_a_good_event(&event(TUESDAY))
}

/// The id of the entry under test.
fn id_under_test(session: &Session) -> String {
    session.dav.id("e1", "work", UNDER_TEST)
}

/// Lists the coming week, and checks that the good event is in it.
fn list_week(session: &mut Session) -> Value {
    let listed = session
        .call("list_events", json!({"to": "2027-01-11", "limit": 20}))
        .unwrap();
    assert!(
        listed["events"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["summary"] == "Good"),
        "{listed}"
    );
    listed
}

/// Checks that a listing has this many events, and neither notes nor gaps.
fn assert_whole(listed: &Value, count: usize) {
    assert_eq!(
        (
            &listed["count"],
            listed.get("notes"),
            listed.get("truncated")
        ),
        (&json!(count), None, None)
    );
}

/// Checks that a note of the listing names this id and this reason.
fn assert_noted(listed: &Value, id: &str, reason: &str) {
    let is_it = |note: &Value| {
        note.as_str()
            .is_some_and(|note| note.contains(id) && note.contains(reason))
    };
    assert!(
        listed["notes"]
            .as_array()
            .is_some_and(|notes| notes.iter().any(is_it)),
        "{}",
        listed["notes"]
    );
}

/// Checks that an entry which could not be read does not pass for free time.
fn assert_not_free(session: &mut Session, id: &str) {
    let answer = session
        .call(
            "get_free_busy",
            json!({"to": "2027-01-11", "min_minutes": 30}),
        )
        .unwrap();
    assert!(
        answer["incomplete"]
            .as_array()
            .unwrap()
            .contains(&id.into())
    );
    assert_eq!(
        (answer.get("free"), &answer["busy"][0]["start"]),
        (None, &json!("2027-01-04T08:00:00Z"))
    );
}
