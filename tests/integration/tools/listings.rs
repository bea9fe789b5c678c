//! The shape and size of listings.

use super::{notes, put, put_event, session, summaries};
use caldav_mcp::{Method, Response};
use serde_json::{Value, json};

#[test]
fn the_agenda_shows_an_event_on_each_of_its_days() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270104T210000Z\nDTEND:20270106T050000Z\nSUMMARY:Trip\nSTATUS:TENTATIVE",
    );
    put_event(
        &mut session,
        "b.ics",
        "DTSTART;VALUE=DATE:20270106\nSUMMARY:Holiday\nLOCATION:Home\nSTATUS:CONFIRMED",
    );
    let days = session
        .call("list_events", json!({"view": "agenda"}))
        .unwrap()["days"]
        .take();
    let [of_trip, of_holiday] = [0, 1].map(|index| &days[2]["events"][index]["ref"]);
    let (starts, ends) = ("2027-01-04T22:00", "2027-01-06T06:00");
    let trip = |mut row: Value| {
        (row["summary"], row["status"]) = ("Trip".into(), "TENTATIVE".into());
        (row["ref"], row["clashes"]) = (of_trip.clone(), true.into());
        row
    };
    let holiday = json!({"time": "all day", "summary": "Holiday", "ref": of_holiday,
        "location": "Home", "clashes": true});
    assert_eq!(
        days,
        json!([
            {"date": "2027-01-04", "weekday": "Mon", "events": [
                trip(json!({"time": "22:00-24:00", "ends": ends})),
            ]},
            {"date": "2027-01-05", "weekday": "Tue", "events": [
                trip(json!({"time": "all day", "starts": starts, "ends": ends})),
            ]},
            {"date": "2027-01-06", "weekday": "Wed", "events": [
                trip(json!({"time": "00:00-06:00", "starts": starts})),
                holiday,
            ]},
        ])
    );
}

#[test]
fn an_agenda_that_is_cut_names_its_first_incomplete_day() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270104T210000Z\nDTEND:20270108T050000Z",
    );
    put_event(&mut session, "b.ics", "DTSTART:20270105T233000Z");
    let first = session
        .call("list_events", json!({"view": "agenda", "limit": 1}))
        .unwrap();
    assert!(
        first["notes"][0]
            .as_str()
            .unwrap()
            .contains("days from 2027-01-06 on are not complete"),
        "{first}"
    );
    let last = session
        .call(
            "list_events",
            json!({"after": first["truncated"]["next_cursor"]}),
        )
        .unwrap();
    assert_eq!(
        (&last["days"][0]["date"], last.get("notes")),
        (&json!("2027-01-06"), None)
    );
}

#[test]
fn a_month_in_the_agenda_takes_at_most_125_bytes_an_event() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270101T120000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY;BYHOUR=12,13,14,15\nSUMMARY:Team sync\nLOCATION:Room 4",
    );
    let agenda = session
        .call("list_events", json!({"view": "agenda"}))
        .unwrap();
    assert_eq!(agenda["count"], 120);
    assert!(
        agenda.to_string().len() <= 125 * 120,
        "{}",
        agenda.to_string().len()
    );
}

#[test]
fn a_page_of_long_entries_ends_by_size_and_its_cursor_pins_the_window() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        &format!(
            "DTSTART:20270101T120000Z\nRRULE:FREQ=DAILY\nDESCRIPTION:{}",
            "word ".repeat(1_000)
        ),
    );
    let first = session.call("list_events", json!({})).unwrap();
    assert_eq!(
        (
            &first["truncated"]["reason"],
            &first["events"][0]["truncated_fields"]
        ),
        (&json!("size"), &json!(["description"]))
    );
    assert!(first["events"].to_string().len() <= 64_000);

    session.advance(3 * 86_400_000);
    let second = session
        .call(
            "list_events",
            json!({"after": first["truncated"]["next_cursor"]}),
        )
        .unwrap();
    assert_eq!(
        (&second["window"], second.get("truncated")),
        (&first["window"], None)
    );
    assert_eq!(
        first["count"].as_u64().unwrap() + second["count"].as_u64().unwrap(),
        30
    );
}

#[test]
fn a_failing_calendar_is_named_and_never_passes_for_free_time() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270104T090000Z\nDURATION:PT1H",
    );
    let home = session.dav.calendar_path("home");
    session.intercept(|dav, request| {
        Ok(if request.url.ends_with("/home/") {
            Response::new(500).with_body("stranger")
        } else {
            dav.respond(request)
        })
    });

    let listing = session.call("list_events", json!({})).unwrap();
    assert_eq!(listing["count"], 1);
    assert!(
        listing["notes"][0].as_str().unwrap().contains(&home)
            && !listing.to_string().contains("stranger")
    );
    let busy = session
        .call("get_free_busy", json!({"min_minutes": 30}))
        .unwrap();
    assert_eq!(
        (&busy["count"], &busy["incomplete"], busy.get("free")),
        (&json!(1), &json!([home]), None)
    );
    assert!(
        session
            .call("list_events", json!({"calendars": "home"}))
            .unwrap_err()
            .contains("HTTP 500")
    );
}

#[test]
fn a_rejected_login_is_not_tried_again_for_15_minutes() {
    let mut session = session();
    session.intercept(|_, _| Ok(Response::new(401)));
    for (pause, requests) in [(0, 1), (899_000, 1), (1_000, 2)] {
        session.advance(pause);
        assert!(
            session
                .call("list_events", json!({}))
                .unwrap_err()
                .contains("app password")
        );
        assert_eq!(session.requests.len(), requests);
    }
}

#[test]
fn a_cursor_is_good_only_for_its_own_question() {
    let mut session = session();
    put_event(
        &mut session,
        "a.ics",
        "DTSTART:20270104T090000Z\nRRULE:FREQ=DAILY\nSUMMARY:Team sync",
    );
    let after = session
        .call("search_events", json!({"query": "team", "limit": 1}))
        .unwrap()["truncated"]["next_cursor"]
        .clone();
    assert!(
        session
            .call("search_events", json!({"query": "team", "after": after}))
            .is_ok()
    );
    for other in [
        json!({"query": "sync", "after": after}),
        json!({"query": "team", "calendars": "work", "after": after}),
    ] {
        assert!(
            session
                .call("search_events", other)
                .unwrap_err()
                .contains("another question")
        );
    }
}

#[test]
fn a_passing_fault_does_not_widen_one_calendar_to_the_account() {
    let mut session = session();
    let url = format!(
        "{}{}",
        caldav_mcp::sim::URL,
        &session.dav.calendar_path("work")[1..]
    );
    session.restart_with(&[("CALDAV_URL", &url)]).unwrap();
    let mut is_first = true;
    session.intercept(move |dav, request| {
        Ok(if std::mem::take(&mut is_first) {
            Response::new(500)
        } else {
            dav.respond(request)
        })
    });
    assert!(
        session
            .call("list_calendars", json!({}))
            .unwrap_err()
            .contains("HTTP 500")
    );
    assert_eq!(
        session.call("list_calendars", json!({})).unwrap()["count"],
        1
    );
}

#[test]
fn an_entry_that_is_listed_but_not_served_is_named() {
    let mut session = session();
    let id = put_event(&mut session, "a.ics", "DTSTART:20270104T090000Z");
    session.intercept(|dav, request| {
        Ok(
            if request.method == Method::Report || request.method == Method::Get {
                Response::new(404)
            } else {
                dav.respond(request)
            },
        )
    });
    assert!(
        session.call("list_events", json!({})).unwrap()["notes"]
            .to_string()
            .contains(&id)
    );
}

#[test]
fn a_new_sync_token_without_rows_is_not_believed() {
    let mut session = session();
    session.call("list_events", json!({})).unwrap();
    put_event(&mut session, "a.ics", "DTSTART:20270104T090000Z");
    session.intercept(|dav, request| {
        let forgotten = "<multistatus xmlns='DAV:'><sync-token>new</sync-token></multistatus>";
        let is_sync = String::from_utf8_lossy(&request.body).contains("sync-collection");
        Ok(if is_sync {
            Response::new(207).with_body(forgotten)
        } else {
            dav.respond(request)
        })
    });
    assert_eq!(session.call("list_events", json!({})).unwrap()["count"], 1);
}

#[test]
fn a_question_mark_that_the_server_leaves_unencoded_is_part_of_the_name() {
    let mut session = session();
    put_event(&mut session, "c?d.ics", "DTSTART:20270104T090000Z");
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        let body = String::from_utf8_lossy(&response.body).replace("%3F", "?");
        Ok(response.with_body(body))
    });
    let id = session.call("list_events", json!({})).unwrap()["events"][0]["id"].clone();
    assert_eq!(
        session.call("get_event", json!({"id": id})).unwrap()["event"]["id"],
        id
    );
}

#[test]
fn a_series_that_was_shown_before_is_shown_with_its_new_text_and_the_new_own_address() {
    let mut session = session();
    let shown = |session: &mut crate::support::Session| {
        let event = session.call("list_events", json!({"limit": 2})).unwrap()["events"][1].take();
        json!([event["summary"], event["attendees"][0]["is_self"]])
    };
    for summary in ["Old", "New"] {
        let attendee = "ATTENDEE:mailto:alice@example.test";
        put_event(
            &mut session,
            "a.ics",
            &format!("DTSTART:20270105T090000Z\nRRULE:FREQ=DAILY\nSUMMARY:{summary}\n{attendee}"),
        );
        assert_eq!(shown(&mut session), json!([summary, true]));
    }
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        let body =
            String::from_utf8_lossy(&response.body).replace("mailto:alice@", "mailto:alicia@");
        Ok(response.with_body(body))
    });
    session.call("list_calendars", json!({})).unwrap();
    assert_eq!(shown(&mut session), json!(["New", null]));
}

#[test]
fn a_listing_without_a_window_notes_a_doubtful_time_of_what_it_shows() {
    let of_tasks = [
        json!({"all_open": true}),
        json!({"overdue": true}),
        json!({"query": "doubtful"}),
    ];
    let undated = [json!({"undated": true})];
    for (kind, tool, lines, questions, note) in [
        (
            "VTODO",
            "list_tasks",
            "DUE;TZID=Nowhere:20261220T090000",
            &of_tasks[..],
            "time zone is not defined",
        ),
        (
            "VTODO",
            "list_tasks",
            "DUE:soon\nSTATUS:COMPLETED",
            &[json!({"undated": true, "include_completed": true})],
            "cannot be read",
        ),
        (
            "VJOURNAL",
            "list_journals",
            "DTSTART:soon",
            &undated,
            "cannot be read",
        ),
    ] {
        let mut session = session();
        put(
            &mut session,
            kind,
            "one",
            &format!("SUMMARY:Doubtful\n{lines}"),
        );
        for question in questions {
            let page = session.call(tool, question.clone()).unwrap();
            assert!(
                summaries(&page) == ["Doubtful"] && notes(&page).contains(note),
                "{question}: {page}"
            );
        }
        let other = session
            .call(tool, json!({"undated": true, "query": "unrelated"}))
            .unwrap();
        assert!(!notes(&other).contains(note), "{other}");
    }
}
