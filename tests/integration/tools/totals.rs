//! The totals of a search, and their groups.

use super::short_rows::put_in;
use super::{notes, session, try_session};
use crate::support::Session;
use serde_json::{Value, json};

/// Searches January and February 2027.
fn search(session: &mut Session, mut arguments: Value) -> Value {
    arguments["from"] = "2027-01-01".into();
    arguments["to"] = "2027-03-01".into();
    session.call("search_events", arguments).unwrap()
}

#[test]
fn an_event_is_split_between_the_weeks_and_months_that_it_touches() {
    let session = &mut session();
    // Sunday 31 January ends both a week and a month. In Berlin this is from 23:00 to 02:00.
    put_in(
        session,
        "work",
        "Night",
        "DTSTART:20270131T220000Z\nDURATION:PT3H",
    );
    put_in(
        session,
        "home",
        "Leave",
        "DTSTART;VALUE=DATE:20270129\nDURATION:P5D",
    );
    for (grouping, keys) in [
        ("week", ["2027-01-25", "2027-02-01"]),
        ("month", ["2027-01", "2027-02"]),
    ] {
        assert_eq!(
            search(session, json!({"totals_by": grouping}))["total"],
            json!({"events": 2, "minutes": 180, "days": 5, "workdays": 3, "groups": [
                {"key": keys[0], "events": 2, "minutes": 60, "days": 3, "workdays": 1},
                {"key": keys[1], "events": 2, "minutes": 120, "days": 2, "workdays": 2},
            ]})
        );
    }
}

#[test]
fn groups_by_calendar_or_category_come_longest_first_and_events_only_with_a_limit() {
    let session = &mut session();
    put_in(
        session,
        "home",
        "A",
        "DTSTART:20270104T090000Z\nDURATION:PT1H\nCATEGORIES:Sport,sport",
    );
    put_in(
        session,
        "work",
        "B",
        "DTSTART:20270105T090000Z\nDURATION:PT2H\nCATEGORIES:SPORT,Team",
    );
    put_in(
        session,
        "work",
        "C",
        "DTSTART:20270106T090000Z\nDURATION:PT30M",
    );
    for (grouping, expected) in [
        ("calendar", json!([["Work", 150], ["Home", 60]])),
        (
            "category",
            json!([["Sport", 180], ["Team", 120], ["(none)", 30]]),
        ),
    ] {
        let result = search(session, json!({"totals_by": grouping}));
        let groups = result["total"]["groups"].as_array().unwrap().iter();
        let minutes: Value = groups
            .map(|one| json!([one["key"], one["minutes"]]))
            .collect();
        assert_eq!((minutes, result.get("events")), (expected, None));
    }
    let listed = search(session, json!({"totals_by": "week", "limit": 2}));
    assert_eq!(
        (&listed["count"], &listed["total"]["events"]),
        (&json!(2), &json!(3))
    );
}

#[test]
fn declined_events_count_only_when_they_are_asked_for_and_cancelled_ones_never() {
    let session = &mut session();
    let hour = "DTSTART:20270104T090000Z\nDURATION:PT1H";
    let declined = "ATTENDEE;PARTSTAT=DECLINED:mailto:alice@example.test";
    put_in(
        session,
        "work",
        "Kept",
        "DTSTART:20270104T090000Z\nDURATION:PT10M",
    );
    put_in(session, "work", "Declined", &format!("{hour}\n{declined}"));
    put_in(
        session,
        "work",
        "Off",
        &format!("{hour}\n{declined}\nSTATUS:CANCELLED"),
    );
    for (reply, minutes) in [("unspecified", 10), ("DECLINED", 60)] {
        assert_eq!(
            search(session, json!({"totals": true, "my_reply": reply}))["total"],
            json!({"events": 1, "minutes": minutes, "days": 0, "workdays": 0})
        );
    }
}

#[test]
fn leave_that_was_entered_twice_counts_once_and_in_each_of_its_calendars() {
    let session = &mut session();
    let week = "DTSTART;VALUE=DATE:20270104\nDURATION:P5D";
    put_in(session, "work", "Leave", week);
    put_in(session, "home", "LEAVE", week);
    put_in(session, "home", "School is out", week);
    for (grouping, expected) in [("month", json!([10])), ("calendar", json!([10, 5]))] {
        let result = search(session, json!({"totals_by": grouping}));
        let groups = result["total"]["groups"].as_array().unwrap().iter();
        let days: Value = groups.map(|one| one["days"].clone()).collect();
        assert_eq!(
            (&result["total"]["events"], &result["total"]["days"], days),
            (&json!(3), &json!(10), expected)
        );
        assert!(notes(&result).contains("leaves out that of 1 event."));
    }
}

#[test]
fn workdays_are_those_of_the_working_hours() {
    let session = &mut try_session(&[("CALDAV_WORKING_HOURS", "Sun-Tue 22:00-06:00")]).unwrap();
    put_in(
        session,
        "work",
        "Leave",
        "DTSTART;VALUE=DATE:20270104\nDURATION:P10D",
    );
    assert_eq!(
        search(session, json!({"totals": true}))["total"]["workdays"],
        5
    );
}

#[test]
fn too_many_groups_for_the_host_are_cut_with_a_note() {
    let session = &mut try_session(&[("CALDAV_MAX_RESULT_CHARS", "4000")]).unwrap();
    let guest = |number| format!("\nATTENDEE:mailto:guest{number}@example.test");
    let guests: String = (0..300).map(guest).collect();
    put_in(
        session,
        "work",
        "Party",
        &format!("DTSTART:20270104T090000Z{guests}"),
    );
    let result = search(session, json!({"totals_by": "person", "limit": 5}));
    assert!(result.to_string().len() <= 4_000 && notes(&result).contains(" of 300"));
}

#[test]
fn all_day_events_that_overlap_are_also_given_with_each_day_counted_once() {
    let session = &mut session();
    put_in(
        session,
        "work",
        "Leave",
        "DTSTART;VALUE=DATE:20261228\nDURATION:P12D",
    );
    put_in(
        session,
        "work",
        "Skiing",
        "DTSTART;VALUE=DATE:20270109\nDURATION:P3D",
    );
    let apart = search(session, json!({"totals": true}));
    assert!(!notes(&apart).contains("overlap"), "{apart}");

    put_in(
        session,
        "work",
        "Within",
        "DTSTART;VALUE=DATE:20270104\nDURATION:P1D",
    );
    put_in(
        session,
        "work",
        "Beyond",
        "DTSTART;VALUE=DATE:20270111\nDURATION:P2D",
    );
    session.advance(60_000);
    let result = search(session, json!({"totals": true}));
    assert_eq!(result["total"]["days"], 14);
    assert!(
        notes(&result).contains("they cover 12 days (8 workdays)"),
        "{result}"
    );
}
