//! A failing network, server or clock.

use super::{NOW, put_event, session, try_session};
use crate::support::{Call, KnownServers, Route, Session};
use caldav_mcp::sim::{CalendarProperties, Dav, Profile};
use caldav_mcp::{Failure, Input, Method, Output, Response, Server, Timestamp};
use serde_json::{Value, json};

const TUESDAY: &str = "DTSTART:20270105T090000Z";

/// The arguments that create a weekly lunch.
fn lunch() -> Value {
    json!({
        "calendar_id": "work", "summary": "Lunch", "start": "2027-01-05T12:00",
        "recurrence": "FREQ=WEEKLY;BYDAY=TU,SU",
    })
}

fn with_history() -> Session {
    try_session(&[("CALDAV_HISTORY_DIR", "history")]).unwrap()
}

#[test]
fn a_404_from_a_router_without_its_backend_settles_nothing() {
    for is_applied in [true, false] {
        for tool in ["create_event", "delete_event"] {
            let (mut session, mut is_dead) = (session(), false);
            let id = put_event(&mut session, "a.ics", TUESDAY);
            session.intercept(move |dav, request| {
                if is_dead {
                    return Ok(Response::new(404));
                }
                if !request.method.is_write() {
                    return Ok(dav.respond(request));
                }
                if is_applied {
                    dav.respond(request);
                }
                is_dead = true;
                Ok(Response::new(502))
            });
            let arguments = if tool == "create_event" {
                lunch()
            } else {
                json!({"id": id})
            };
            assert!(
                session
                    .call(tool, arguments)
                    .unwrap_err()
                    .contains("unknown whether")
            );
        }
    }
}

#[test]
fn a_write_that_lands_late_and_respelled_is_found() {
    for reply in [
        Err(Failure::Interrupted),
        Ok(Response::new(500)),
        Ok(Response::new(503)),
    ] {
        let (mut session, mut late) = (session(), None);
        session.intercept(move |dav, request| {
            if let Some((_, write)) = late.take_if(|(due, _)| dav.now >= *due) {
                dav.respond(&write);
            }
            if !request.method.is_write() {
                return Ok(dav.respond(request));
            }
            let respelled = String::from_utf8_lossy(&request.body).replace("TU,SU", "SU,TU");
            late = Some((
                Timestamp(dav.now.0 + 2_500),
                request.clone().with_body(respelled),
            ));
            reply.clone()
        });
        let id = session.call("create_event", lunch()).unwrap()["id"].take();
        session
            .call(
                "update_event",
                json!({"id": id, "recurrence": "FREQ=DAILY;BYDAY=TU,SU"}),
            )
            .unwrap();
    }
}

#[test]
fn undo_settles_a_change_of_unknown_outcome_before_it_reaches_an_earlier_one() {
    for is_applied in [true, false] {
        let mut session = with_history();
        let id = put_event(&mut session, "a.ics", TUESDAY);
        session.call("create_event", lunch()).unwrap();
        let mut is_down = false;
        session.intercept(move |dav, request| {
            if request.method == Method::Delete && !is_down {
                is_down = true;
                if is_applied {
                    dav.respond(request);
                }
            }
            if is_down {
                Err(Failure::Timeout)
            } else {
                Ok(dav.respond(request))
            }
        });
        assert!(
            session
                .call("delete_event", json!({"id": id}))
                .unwrap_err()
                .contains("unknown whether")
        );
        session.intercept(|dav, request| Ok(dav.respond(request)));
        assert_eq!(session.call("undo_change", json!({})).is_ok(), is_applied);
        assert_eq!(session.dav.list("work").len(), 2);
        session.call("undo_change", json!({})).unwrap();
        assert_eq!(session.dav.list("work"), ["a.ics"]);
    }
}

#[test]
fn undoing_a_move_that_stopped_after_its_copy_removes_the_copy() {
    let mut session = with_history();
    session.dav.profile = Profile::without_move();
    let id = put_event(&mut session, "a.ics", TUESDAY);
    session.intercept(|dav, request| {
        if request.method == Method::Delete {
            Err(Failure::Timeout)
        } else {
            Ok(dav.respond(request))
        }
    });
    session
        .call(
            "move_event",
            json!({"id": id, "destination_calendar_id": "home"}),
        )
        .unwrap_err();
    let change_id = session
        .disk
        .files
        .keys()
        .next()
        .unwrap()
        .replace(".ics", "");
    session.restart().unwrap();
    session.intercept(|dav, request| Ok(dav.respond(request)));
    session
        .call("undo_change", json!({"change_id": change_id}))
        .unwrap();
    assert_eq!(
        [
            session.dav.list("work").len(),
            session.dav.list("home").len()
        ],
        [1, 0]
    );
}

#[test]
fn one_calendars_401_leaves_the_others_working_and_is_not_tried_again_at_once() {
    let mut session = session();
    put_event(&mut session, "a.ics", TUESDAY);
    session.intercept(|dav, request| {
        Ok(if request.url.contains("/home/") {
            Response::new(401)
        } else {
            dav.respond(request)
        })
    });
    for _ in 0..2 {
        let listing = session.call("list_events", json!({})).unwrap();
        assert!(
            listing["count"] == 1 && listing["notes"][0].as_str().unwrap().contains("/home/"),
            "{listing}"
        );
    }
    assert_eq!(
        session
            .requests
            .iter()
            .filter(|request| request.url.contains("/home/"))
            .count(),
        1
    );
}

#[test]
fn nothing_is_sent_in_a_pause_that_the_server_asks_for() {
    for (status, wait, said) in [
        (429, "120", "2 minutes"),
        (429, "1800", "30 minutes"),
        (503, "Fri, 01 Jan 2027 11:01:30 GMT", "90 seconds"),
    ] {
        let mut session = session();
        for number in 0..18 {
            session
                .dav
                .add_calendar(&format!("c{number}"), CalendarProperties::default());
        }
        session.call("list_events", json!({})).unwrap();
        session.requests.clear();
        session.intercept(move |_, _| Ok(Response::new(status).with_header("Retry-After", wait)));
        for (tool, arguments) in [
            ("list_events", json!({})),
            ("list_calendars", json!({})),
            ("create_event", lunch()),
        ] {
            assert!(
                session.call(tool, arguments).unwrap_err().contains(said),
                "{tool}"
            );
        }
        assert_eq!(session.requests.len(), 1);
        session.intercept(|dav, request| Ok(dav.respond(request)));
        session.advance(1_800_000);
        session.call("list_events", json!({})).unwrap();
    }
}

#[test]
fn a_short_pause_is_waited_out_also_when_it_is_a_date() {
    let mut session = session();
    let busy = Response::new(503).with_header("Retry-After", "Fri, 01 Jan 2027 11:00:04 GMT");
    session.intercept(move |dav, request| {
        Ok(if dav.now.0 < NOW.0 + 4_000 {
            busy.clone()
        } else {
            dav.respond(request)
        })
    });
    session.call("list_events", json!({})).unwrap();
    assert_eq!(
        (session.now().0 - NOW.0, &session.requests[1].url),
        (4_000, &session.requests[0].url)
    );
}

#[test]
fn a_calendar_that_fails_for_every_entry_is_given_up_early() {
    let mut session = session();
    for number in 0..1_000 {
        put_event(&mut session, &format!("{number}.ics"), TUESDAY);
    }
    session.intercept(|dav, request| {
        Ok(if matches!(request.method, Method::Get | Method::Report) {
            Response::new(500)
        } else {
            dav.respond(request)
        })
    });
    assert!(
        session
            .call("list_events", json!({"calendars": ["work"]}))
            .unwrap_err()
            .contains("HTTP 500")
    );
    assert!(session.requests.len() < 40, "{}", session.requests.len());
}

#[test]
fn neither_a_hung_calendar_nor_cancelled_calls_hold_up_a_healthy_one() {
    for hung_calendars in [1, 6] {
        let mut dav = Dav::default();
        for number in 0..hung_calendars {
            dav.add_calendar(&format!("hung{number}"), CalendarProperties::default());
        }
        let mut server = Server::new(dav.config(&[]).unwrap(), [0; 32]).unwrap();
        let mut now = NOW;
        let mut tell = |message: Value| {
            // For this long a request waits for an earlier one to prove the login.
            now.0 += 3_000;
            let (mut inputs, mut lines) =
                (vec![Input::Line(message.to_string().into())], Vec::new());
            while let Some(input) = inputs.pop() {
                server.handle(now, input);
                for output in std::iter::from_fn(|| server.poll_output()) {
                    match output {
                        Output::Http(id, request) if !request.url.contains("hung") => {
                            inputs.push(Input::Http(id, Ok(dav.respond(&request))))
                        }
                        Output::Line(line) => lines.push(line),
                        _ => {}
                    }
                }
            }
            lines
        };
        let listing = |calendar: String, id| {
            Call::new("list_events", json!({"calendars": [calendar]})).request(Route::Retry, id)
        };
        for id in 0..6 {
            tell(listing(format!("hung{}", id % hung_calendars), id));
            tell(json!({
                "jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id},
            }));
        }
        assert!(tell(listing("work".to_owned(), 6))[0].contains("structuredContent"));
    }
}

#[test]
fn dates_follow_a_wall_clock_that_is_set_back() {
    let mut session = session();
    session.feed(Input::ClockSet(Timestamp(NOW.0 - 3 * 86_400_000)));
    assert_eq!(
        session.call("list_events", json!({})).unwrap()["now"],
        "Tue 2026-12-29 12:00 Europe/Berlin"
    );
    session.call("create_event", lunch()).unwrap();
    assert!(
        String::from_utf8_lossy(&session.writes()[0].body).contains("DTSTAMP:20261229T110000Z")
    );
}
