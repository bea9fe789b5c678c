//! A login that fails is tried as seldom as can be, since servers lock out an address after a few failures.

use super::{put_event, session};
use crate::support::Session;
use caldav_mcp::Response;
use caldav_mcp::sim::CalendarProperties;
use serde_json::json;

const MINUTE: i64 = 60_000;

/// It has listed its twenty calendars once.
fn running() -> Session {
    let mut session = session();
    put_event(&mut session, "a.ics", "DTSTART:20270105T090000Z");
    (0..18).for_each(|number| {
        session
            .dav
            .add_calendar(&format!("c{number}"), CalendarProperties::default())
    });
    session.call("list_events", json!({})).unwrap();
    session.requests.clear();
    session
}

fn answer_all_with(session: &mut Session, status: u16) {
    session.intercept(move |_, _| Ok(Response::new(status)));
}

fn answer_normally(session: &mut Session) {
    session.intercept(|dav, request| Ok(dav.respond(request)));
}

#[test]
fn a_revoked_password_costs_one_failed_login_in_15_minutes() {
    let mut session = running();
    answer_all_with(&mut session, 401);
    let calls = [
        ("list_events", json!({})),
        ("list_tasks", json!({})),
        ("get_server_info", json!({})),
    ];
    for (pause, failed_logins) in [
        (0, 1),
        (MINUTE, 1),
        (13 * MINUTE, 1),
        (MINUTE, 2),
        (MINUTE, 2),
    ] {
        session.advance(pause);
        for outcome in session.call_together(&calls) {
            let error = outcome.unwrap_err();
            assert!(
                error.contains("rejected the login") && error.contains("15 minutes"),
                "{error}"
            );
        }
        assert_eq!(session.requests.len(), failed_logins);
    }
}

#[test]
fn list_calendars_tries_a_rejected_login_once_more() {
    let mut session = running();
    answer_all_with(&mut session, 401);
    for tool in ["list_events", "list_calendars", "list_events"] {
        session.call(tool, json!({})).unwrap_err();
    }
    assert_eq!(session.requests.len(), 2);
    answer_normally(&mut session);
    session.call("list_calendars", json!({})).unwrap();
    let listing = session.call("list_events", json!({})).unwrap();
    assert_eq!((&listing["count"], listing.get("notes")), (&json!(1), None));
}

#[test]
fn list_calendars_cannot_lock_the_user_out_however_often_it_is_called() {
    let mut session = running();
    answer_all_with(&mut session, 401);
    for _ in 0..30 {
        session.call("list_calendars", json!({})).unwrap_err();
        session.advance(MINUTE);
    }
    assert_eq!(session.requests.len(), 7);
}

#[test]
fn a_wrong_password_costs_one_failed_login_with_a_cache_on_disk_too() {
    let mut session = session();
    session
        .restart_as(session.dav.config(&[]).unwrap().with_cache_on_disk())
        .unwrap();
    session.call("list_events", json!({})).unwrap();
    session.advance(MINUTE);
    assert!(!session.cache.files.is_empty());
    session.restart().unwrap();
    session.requests.clear();
    answer_all_with(&mut session, 401);
    assert!(
        session
            .call("list_events", json!({}))
            .unwrap_err()
            .contains("rejected the login")
    );
    assert_eq!(session.requests.len(), 1);
}

#[test]
fn a_password_revoked_within_a_call_costs_those_in_flight_and_one_more() {
    let (mut session, mut sent) = (running(), 0);
    session.intercept(move |dav, request| {
        sent += 1;
        Ok(if sent == 1 {
            dav.respond(request)
        } else {
            Response::new(401)
        })
    });
    session.call("list_events", json!({})).unwrap();
    assert!(
        session
            .call("list_events", json!({}))
            .unwrap_err()
            .contains("rejected the login")
    );
    assert_eq!(session.requests.len(), 1 + 6 + 1);
}

#[test]
fn a_calendar_whose_401_was_taken_for_the_logins_takes_the_account_away_only_once() {
    for waits in [false, true] {
        let mut session = running();
        session.intercept(|dav, request| {
            Ok(if request.url.contains("/c0/") {
                Response::new(401)
            } else {
                dav.respond(request)
            })
        });
        assert!(
            session
                .call("list_events", json!({}))
                .unwrap_err()
                .contains("list_calendars")
        );
        if waits {
            session.advance(15 * MINUTE);
        }
        for _ in 0..3 {
            if !waits {
                session.call("list_calendars", json!({})).unwrap();
            }
            let alone = session
                .call("list_events", json!({"calendars": ["c0"]}))
                .unwrap_err();
            assert!(alone.contains("not for this calendar"), "{alone}");
            assert_eq!(session.call("list_events", json!({})).unwrap()["count"], 1);
        }
    }
}

#[test]
fn a_401_to_a_write_leaves_the_calendar_readable() {
    let mut session = running();
    session.intercept(|dav, request| {
        Ok(if request.method.is_write() {
            Response::new(401)
        } else {
            dav.respond(request)
        })
    });
    for _ in 0..2 {
        let event = json!({"calendar_id": "work", "summary": "Tea", "start": "2027-01-05T16:00"});
        let error = session.call("create_event", event).unwrap_err();
        assert!(
            error.contains("not for this calendar") && error.contains("Nothing was changed"),
            "{error}"
        );
    }
    assert_eq!(session.writes().len(), 1);
    assert_eq!(session.call("list_events", json!({})).unwrap()["count"], 1);
}

#[test]
fn a_429_that_names_no_time_is_tried_once_more_and_then_once_a_minute() {
    let mut session = running();
    answer_all_with(&mut session, 429);
    for (pause, requests) in [(0, 2), (MINUTE / 2, 2), (MINUTE / 2, 3), (0, 3)] {
        session.advance(pause);
        assert!(
            session
                .call("list_events", json!({}))
                .unwrap_err()
                .contains("HTTP 429")
        );
        assert_eq!(session.requests.len(), requests);
    }
    answer_normally(&mut session);
    session.advance(MINUTE);
    assert_eq!(session.call("list_events", json!({})).unwrap()["count"], 1);
}
