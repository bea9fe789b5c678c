//! Calls that are easy to mean differently: they are refused, or the answer says what happened.

use super::{put_event, session};
use serde_json::{Value, json};

/// The `when` of each entry in that list of the result.
fn whens(listing: &Value, key: &str) -> Vec<String> {
    listing[key]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["when"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn an_event_in_utc_that_starts_repeating_keeps_the_users_wall_time() {
    let mut session = session();
    let id = put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270322T080000Z\nDTEND:20270322T090000Z",
    );
    session
        .call(
            "update_event",
            json!({"id": id, "recurrence": "FREQ=WEEKLY;COUNT=2"}),
        )
        .unwrap();
    let listing = session
        .call("list_events", json!({"from": "2027-03-20"}))
        .unwrap();
    assert_eq!(
        whens(&listing, "events"),
        ["Mon 2027-03-22 09:00", "Mon 2027-03-29 09:00"]
    );
}

#[test]
fn an_end_on_a_later_date_does_not_stretch_every_occurrence() {
    let mut session = session();
    let id = put_event(
        &mut session,
        "a.ics",
        "DTSTART:20250106T080000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY",
    );
    assert!(
        session
            .call("update_event", json!({"id": id, "end": "2027-01-04T10:30"}))
            .unwrap_err()
            .contains("2025-01-06")
    );
    assert_eq!(
        session
            .call("update_event", json!({"id": id, "end": "2025-01-06T10:30"}))
            .unwrap()["changed"],
        json!(["end"])
    );
}

#[test]
fn a_postponed_occurrence_is_not_the_one_that_is_ticked_off() {
    let mut session = session();
    let chore = json!({
        "calendar_id": "home", "summary": "Bins", "due": "2027-01-04", "recurrence": "FREQ=WEEKLY",
    });
    let series = session.call("create_task", chore).unwrap()["id"].clone();
    let first = session.call("list_tasks", json!({})).unwrap()["tasks"][0]["id"].clone();
    session
        .call("update_task", json!({"id": first, "due": "2027-01-20"}))
        .unwrap();
    let done = session
        .call("complete_task", json!({"id": series}))
        .unwrap();
    assert_eq!(
        (&done["task"]["when"], &done["next"]["when"]),
        (&json!("Mon 2027-01-11"), &json!("Mon 2027-01-18"))
    );
}

#[test]
fn every_open_task_is_listed_or_counted() {
    let mut session = session();
    for (field, date) in [
        ("start", "2026-12-01"),
        ("due", "2026-12-01"),
        ("due", "2027-06-01"),
        ("description", "none"),
    ] {
        session
            .call(
                "create_task",
                json!({"calendar_id": "home", "summary": "A", field: date}),
            )
            .unwrap();
    }
    let notes = session.call("list_tasks", json!({})).unwrap()["notes"].to_string();
    for part in [
        "1 undated",
        "1 overdue",
        "from=2026-12-01",
        "1 open task after",
    ] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn notes_say_what_was_not_done_as_it_may_have_been_meant() {
    let mut session = session();
    let alarm =
        "BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER;VALUE=DATE-TIME:20270105T080000Z\nEND:VALARM";
    let id = put_event(
        &mut session,
        "a.ics",
        &format!("DTSTART:20270105T090000Z\nGEO:1;2\nX-ALT-DESC:old\n{alarm}"),
    );
    let create = |start, rule| {
        json!({
            "calendar_id": "work", "summary": "A", "start": start, "recurrence": rule,
        })
    };
    for (tool, arguments, note) in [
        (
            "update_event",
            json!({"id": id, "start": "2027-01-06T10:00"}),
            "fixed time has moved along",
        ),
        (
            "update_event",
            json!({"id": id, "start": "2027-01-07"}),
            "between all-day and timed",
        ),
        (
            "update_event",
            json!({"id": id, "location": "Elsewhere"}),
            "coordinates",
        ),
        (
            "update_event",
            json!({"id": id, "description": "New"}),
            "formatted copy",
        ),
        (
            "create_event",
            create("2027-03-28T02:30", ""),
            "Sun 2027-03-28 03:30",
        ),
        (
            "create_event",
            create("2027-01-31T09:00", "FREQ=MONTHLY"),
            "BYMONTHDAY=-1",
        ),
        (
            "search_events",
            json!({"query": "A", "from": "2020-01-01"}),
            "until 2020-12-31",
        ),
    ] {
        let notes = session.call(tool, arguments).unwrap()["notes"].to_string();
        assert!(notes.contains(note), "{note}: {notes}");
    }
}

#[test]
fn a_google_url_is_explained_without_a_request() {
    let mut session = super::try_session(&[(
        "CALDAV_URL",
        "https://apidata.googleusercontent.com/caldav/v2/",
    )])
    .unwrap();
    assert!(
        session
            .call("list_calendars", json!({}))
            .unwrap_err()
            .contains("OAuth")
    );
    assert!(session.requests.is_empty());
}

#[test]
fn a_time_that_may_be_a_slip_is_noted_and_its_plain_twin_is_not() {
    for (slip, twin, phrase) in [
        (
            json!({"start": "2026-01-08T10:00"}),
            json!({"start": "2026-12-08T10:00"}),
            "another year",
        ),
        (
            json!({"start": "2027-07-09T22:00+01:00"}),
            json!({"start": "2027-07-09T22:00-04:00"}),
            "Fri 2027-07-09 23:00",
        ),
        (
            json!({"start": "2027-07-09T10:00", "timezone": "EST"}),
            json!({"start": "2027-02-09T10:00", "timezone": "EST"}),
            "America/New_York",
        ),
    ] {
        let [slip, twin] = [slip, twin].map(|mut times| {
            (times["calendar_id"], times["summary"]) = (json!("work"), json!("Call"));
            session().call("create_event", times).unwrap()
        });
        assert!(
            slip["notes"].to_string().contains(phrase) && twin["notes"].is_null(),
            "{slip} {twin}"
        );
    }
}

#[test]
fn a_series_that_loses_its_end_says_so() {
    let mut session = session();
    let id = put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270104T080000Z\nRRULE:FREQ=WEEKLY;COUNT=30",
    );
    for (rule, is_noted) in [
        ("FREQ=DAILY;COUNT=9", false),
        ("FREQ=WEEKLY", true),
        ("FREQ=DAILY", false),
    ] {
        let result = session
            .call("update_event", json!({"id": id, "recurrence": rule}))
            .unwrap();
        assert_eq!(
            result["notes"].to_string().contains("now has none"),
            is_noted,
            "{rule}"
        );
    }
}

#[test]
fn a_birthday_that_leaves_no_slot_is_named_as_the_cause() {
    let mut session = session();
    put_event(&mut session, "a.ics", "DTSTART;VALUE=DATE:20270106");
    let day = json!({"from": "2027-01-06", "to": "2027-01-07", "min_minutes": 60});
    assert!(
        session.call("get_free_busy", day).unwrap()["notes"]
            .to_string()
            .contains("ignore_all_day")
    );
}

#[test]
fn free_time_that_has_passed_is_noted() {
    for (from, is_noted) in [("today", true), ("now", false)] {
        let slots = session()
            .call("get_free_busy", json!({"from": from, "min_minutes": 60}))
            .unwrap();
        assert_eq!(
            slots["notes"].to_string().contains("passed"),
            is_noted,
            "{slots}"
        );
    }
}

#[test]
fn an_empty_list_of_journals_points_to_the_past() {
    for (window, is_noted) in [(json!({}), true), (json!({"from": "2026-12-01"}), false)] {
        let listing = session().call("list_journals", window).unwrap();
        assert_eq!(
            listing["notes"].to_string().contains("past entries"),
            is_noted,
            "{listing}"
        );
    }
}
