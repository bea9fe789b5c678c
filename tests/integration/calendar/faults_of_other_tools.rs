//! Faults that other calendar tools are known to have, and that this one must not.

use super::entries::{event, instant, lines_except, task};
use super::one_entry::{OneEntry, SERIES, assert_says, column};
use crate::support::{Answer, Route};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use caldav_mcp::calendar::busy::{BusyKind, read_free_busy};
use serde_json::json;

const MONDAYS: &str =
    "SUMMARY:Bins | DTSTART;VALUE=DATE:20270104 | DTEND;VALUE=DATE:20270105 | RRULE:FREQ=WEEKLY";

fn days_listed(fixture: &mut OneEntry, from: &str, to: &str) -> String {
    column(&fixture.list("events", from, to)["events"], "/start/value").join(" ")
}

/// Rewrites the body of every reply from the server.
fn rewrite_replies(fixture: &mut OneEntry, rewrite: impl Fn(&str) -> String + 'static) {
    fixture.session.intercept(move |dav, request| {
        let mut response = dav.respond(request);
        response.body = rewrite(str::from_utf8(&response.body).unwrap()).into_bytes();
        Ok(response)
    });
}

#[test]
fn a_weekly_series_is_listed_every_week() {
    assert_eq!(
        days_listed(
            &mut OneEntry::with(&event(&[MONDAYS])),
            "2027-02-01",
            "2027-02-15"
        ),
        "2027-02-01 2027-02-08"
    );
}

#[test]
fn an_all_day_event_is_not_on_the_day_before_west_of_utc() {
    let mut fixture = OneEntry::seen_from("America/Los_Angeles", &event(&[MONDAYS]));
    assert_eq!(days_listed(&mut fixture, "2027-01-10", "2027-01-10"), "");
    assert_eq!(
        days_listed(&mut fixture, "2027-01-11", "2027-01-11"),
        "2027-01-11"
    );
}

#[test]
fn a_time_with_an_offset_is_stored_with_a_zone() {
    let fixture = OneEntry::create("event", json!({"start": "2027-01-04T09:00-05:00"})).unwrap();
    assert_eq!(
        fixture.values("DTSTART"),
        ["TZID=Europe/Berlin:20270104T150000"]
    );
}

#[test]
fn a_rename_keeps_names_replies_and_moved_occurrences() {
    let guest = "ATTENDEE;CN=\"Müller, Jo\";PARTSTAT=ACCEPTED:mailto:jo@example.test";
    let ics = event(&[
        &format!("{MONDAYS} | {guest}"),
        &format!("RECURRENCE-ID:20270111 | DTSTART:20270112 | {guest}"),
    ]);
    let mut fixture = OneEntry::with(&ics);
    fixture.call("update_event", SERIES, json!({"summary": "Recycling"}));
    let edited = ["SUMMARY", "DTSTAMP", "LAST-MODIFIED"];
    assert_eq!(
        lines_except(&fixture.stored(), &edited),
        lines_except(&ics, &edited)
    );
    assert_eq!(fixture.values("SUMMARY"), ["Recycling"]);
}

#[test]
fn an_all_day_occurrence_is_edited_on_its_own_day_east_of_utc() {
    let mut fixture = OneEntry::seen_from("Pacific/Auckland", &event(&[MONDAYS]));
    let id = fixture.list("events", "2027-01-11", "2027-01-11")["events"][0]["id"].clone();
    fixture
        .session
        .call("update_event", json!({"id": id, "summary": "Glass"}))
        .unwrap();
    assert_eq!(fixture.values("RECURRENCE-ID"), ["VALUE=DATE:20270111"]);
    assert_eq!(
        fixture.values("DTSTART"),
        ["VALUE=DATE:20270104", "VALUE=DATE:20270111"]
    );
}

#[test]
fn a_late_occurrence_can_be_read_by_the_id_that_it_is_listed_with() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART;TZID=Europe/Berlin:19900101T090000 | RRULE:FREQ=DAILY;COUNT=20000",
    ]));
    let id = fixture.list("events", "2027-07-01", "2027-07-01")["events"][0]["id"].clone();
    let result = fixture
        .session
        .call("get_event", json!({"id": id}))
        .unwrap();
    assert_eq!(
        result["event"]["start"]["value"],
        "2027-07-01T09:00:00+02:00"
    );
}

#[test]
fn a_monday_moved_to_thursday_is_in_a_listing_of_thursday_alone() {
    let mut fixture = OneEntry::with(&event(&[MONDAYS]));
    fixture.call(
        "update_event",
        "VALUE=DATE:20270111",
        json!({"start": "2027-01-14"}),
    );
    assert_eq!(
        days_listed(&mut fixture, "2027-01-14", "2027-01-14"),
        "2027-01-14"
    );
    assert_eq!(days_listed(&mut fixture, "2027-01-11", "2027-01-11"), "");
}

#[test]
fn ticking_off_a_weekly_chore_leaves_the_later_weeks() {
    let mut fixture = OneEntry::with(&task(&["DUE;VALUE=DATE:20270104 | RRULE:FREQ=WEEKLY"]));
    fixture.call("complete_task", SERIES, json!({}));
    assert_eq!(
        column(
            &fixture.list("tasks", "2027-01-01", "2027-01-20")["tasks"],
            "/due/value"
        ),
        ["2027-01-11", "2027-01-18"]
    );
}

#[test]
fn a_yearly_task_is_overdue_from_its_first_open_year() {
    let done = |year| {
        format!(
            "RECURRENCE-ID;VALUE=DATE:{year}0531 | DUE;VALUE=DATE:{year}0531 | STATUS:COMPLETED"
        )
    };
    let mut fixture = OneEntry::with(&task(&[
        "DUE;VALUE=DATE:20240531 | RRULE:FREQ=YEARLY",
        &done(2024),
        &done(2025),
    ]));
    let overdue = fixture
        .session
        .call("list_tasks", json!({"overdue": true}))
        .unwrap();
    assert_eq!(column(&overdue["tasks"], "/due/value"), ["2026-05-31"]);
}

#[test]
fn an_href_in_two_spellings_is_one_entry() {
    let mut fixture = OneEntry::with(&event(&["DTSTART:20260101"]));
    for (spelling, summary) in [
        ("a@b.ics", "First"),
        ("a%40b.ics", "Second"),
        ("a@b.ics", "Third"),
    ] {
        fixture.session.dav.put(
            "work",
            "a@b.ics",
            event(&[&format!("DTSTART:20270104 | SUMMARY:{summary}")]),
        );
        rewrite_replies(&mut fixture, move |body| {
            body.replace("a%40b.ics", "a@b.ics")
                .replace("a@b.ics", spelling)
        });
        assert_eq!(
            column(
                &fixture.list("events", "2027-01-04", "2027-01-04")["events"],
                "/summary"
            ),
            [summary]
        );
    }
}

#[test]
fn two_edits_in_a_row_both_land() {
    let mut fixture = OneEntry::with(&event(&["DTSTART:20270104"]));
    fixture.list("events", "2027-01-04", "2027-01-04");
    fixture.call("update_event", SERIES, json!({"summary": "Walk"}));
    fixture.call("update_event", SERIES, json!({"location": "Park"}));
    assert_eq!(
        [fixture.values("SUMMARY"), fixture.values("LOCATION")],
        [["Walk"], ["Park"]]
    );
}

#[test]
fn calendar_data_is_read_in_any_xml_spelling() {
    let ics = event(&["DTSTART:20270104 | SUMMARY:a&#10;LOCATION:b"]);
    let escaped = ics.replace('&', "&amp;");
    for data in [
        format!("<![CDATA[{ics}]]>"),
        format!("\n      {escaped}\n    "),
        escaped.replace('\r', "&#13;"),
    ] {
        let mut fixture = OneEntry::with(&event(&["DTSTART:20270104"]));
        rewrite_replies(&mut fixture, move |body| {
            let around = body
                .split_once("BEGIN:VCALENDAR")
                .zip(body.split_once("END:VCALENDAR"));
            around.map_or(body.to_owned(), |((before, _), (_, after))| {
                format!("{before}{data}{after}")
            })
        });
        let events = fixture.list("events", "2027-01-04", "2027-01-04")["events"].clone();
        assert_eq!(
            [column(&events, "/summary"), column(&events, "/location")],
            [["a&#10;LOCATION:b"], [""]]
        );
    }
}

#[test]
fn an_encoded_line_break_forges_no_property() {
    let ics = event(&[r"DTSTART:20270104 | SUMMARY;X-A=a^nSTATUS^:b\nLOCATION:c"]);
    let event = OneEntry::with(&ics).call("get_event", SERIES, json!({}))["event"].clone();
    assert_eq!(
        (
            &event["summary"],
            event.get("location"),
            event.get("status")
        ),
        (&json!("b\nLOCATION:c"), None, None)
    );
}

#[test]
fn odd_values_sink_no_listing() {
    let odd = "SUMMARY:Odd | PRIORITY:99999999999999999999 | CREATED:0000 | SEQUENCE:-1 | PERCENT-COMPLETE:lots | \
        BEGIN:VALARM | ACTION:DISPLAY | TRIGGER:0 | END:VALARM";
    for (noun, ics) in [
        ("events", event(&[&format!("DTSTART:20270104 | {odd}")])),
        ("tasks", task(&[&format!("DUE:20270104 | {odd}")])),
    ] {
        assert_eq!(
            column(
                &OneEntry::with(&ics).list(noun, "2027-01-04", "2027-01-04")[noun],
                "/summary"
            ),
            ["Odd"]
        );
    }
}

#[test]
fn only_the_busy_periods_of_a_free_busy_reply_are_busy() {
    let reply = event(&[
        "BEGIN:VFREEBUSY | DTSTART:20270101T000000Z | DTEND:20270201T000000Z | \
        FREEBUSY;FBTYPE=FREE:20270104T080000Z/PT1H | FREEBUSY:20270104T090000Z/PT1H | \
        FREEBUSY;FBTYPE=BUSY-TENTATIVE:20270105T090000Z/20270105T093000Z | END:VFREEBUSY",
    ]);
    let expected = [
        (
            instant("2027-01-04T09:00")..instant("2027-01-04T10:00"),
            BusyKind::Firm,
        ),
        (
            instant("2027-01-05T09:00")..instant("2027-01-05T09:30"),
            BusyKind::Tentative,
        ),
    ];
    assert_eq!(read_free_busy(reply.as_bytes()).unwrap(), expected);
}

#[test]
fn no_error_quotes_the_entry_or_the_server() {
    let mut fixture =
        OneEntry::with(&event(&["DTSTART:20270104 | SUMMARY:LEAK"]).replace("UID:one", "UID:LEAK"));
    fixture
        .session
        .dav
        .put("home", "broken.ics", event(&["DTSTART:LEAK | BEGIN:LEAK"]));
    fixture.session.intercept(|dav, request| {
        let mut response = dav.clone().respond(request);
        if request.method.is_write() {
            (response.status, response.body) = (412, b"LEAK".to_vec());
        }
        Ok(response)
    });
    let (broken, sound) = (
        fixture.session.dav.id("e1", "home", "broken.ics"),
        fixture.id(SERIES),
    );
    let errors = [broken, sound].map(|id| {
        fixture
            .session
            .call("update_event", json!({"id": id, "summary": "New"}))
            .unwrap_err()
    });
    let notes = fixture.list("events", "2027-02-01", "2027-02-01")["notes"].to_string();
    assert_says(&notes, "cannot be read");
    assert!(
        !format!("{errors:?}{notes}").contains("LEAK"),
        "{errors:?}{notes}"
    );
}

#[test]
fn an_id_reaches_no_other_calendar() {
    let mut fixture = OneEntry::with(&event(&["DTSTART:20270104"]));
    fixture
        .session
        .dav
        .put("home", "one.ics", event(&["DTSTART:20270105"]));
    fixture
        .session
        .restart_with(&[("CALDAV_CALENDARS", "work")])
        .unwrap();
    fixture.call("get_event", SERIES, json!({}));
    let (work, requests) = (
        fixture.session.dav.calendar_path("work"),
        fixture.session.requests.len(),
    );
    for (path, name) in [
        (work.clone(), "%2E%2E/home/one.ics"),
        (work.clone(), r"..\home\one.ics"),
        (work.clone(), "%2E%2E"),
        (format!("{work}%2E%2E/home/"), "one.ics"),
    ] {
        let id = format!("e1.{}.{}", BASE64.encode(&path), BASE64.encode(name));
        assert!(
            fixture
                .session
                .call("get_event", json!({"id": id}))
                .is_err(),
            "{path} {name}"
        );
    }
    assert_eq!(fixture.session.requests.len(), requests);
}

#[test]
fn an_approval_for_a_move_is_not_one_for_its_reverse() {
    let mut fixture = OneEntry::with(&event(&["DTSTART:20270104"]));
    (fixture.session.route, fixture.session.answer) = (Route::Token, Answer::Never);
    let question = fixture.refusal(
        "move_event",
        SERIES,
        json!({"destination_calendar_id": "home"}),
    );
    let token = &question.split_once("confirm_token=\"").unwrap().1[..32];

    let entry = fixture.session.dav.remove("work", "one.ics").unwrap();
    fixture.session.dav.put("home", "one.ics", entry);
    let id = fixture.session.dav.id("e1", "home", "one.ics");
    let reverse = json!({"id": id, "destination_calendar_id": "work", "confirm_token": token});
    assert!(fixture.session.call("move_event", reverse).is_err());
    assert!(fixture.session.writes().is_empty());
}
