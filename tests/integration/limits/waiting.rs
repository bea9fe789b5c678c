//! How long a call may take, and how many may wait.

use super::*;
use crate::support::{Call, Route, outcome};
use caldav_mcp::{Input, Response};

#[test]
fn a_call_has_55_seconds() {
    let mut session = ordinary();
    list_week(&mut session);
    // The second calendar is asked 3 s after the first, whose reply would have proved the login.
    session.round_trip = 51_999;
    assert_whole(&list_week(&mut session), 2);

    session.round_trip = 55_001;
    let began = session.now();
    assert!(
        session
            .call("list_events", json!({}))
            .unwrap_err()
            .contains("55 s")
    );
    assert_eq!(session.now().0 - began.0, 55_000);
    session.round_trip = 1;
    assert_whole(&list_week(&mut session), 2);
}

#[test]
fn the_time_that_a_person_takes_does_not_count() {
    for route in Route::ALL {
        let mut session = ordinary();
        (session.route, session.round_trip) = (route, 1_000);
        let think = |session: &mut Session| assert!(session.advance(299_000).is_empty());
        session
            .call_while_asked(
                "delete_event",
                json!({"id": id_under_test(&session)}),
                think,
            )
            .unwrap();
        assert_eq!(session.dav.list("work"), ["good.ics"]);
    }
}

#[test]
fn a_server_that_always_has_more_meets_the_limit_on_a_call() {
    let (mut session, mut pages) = (ordinary(), 0);
    session.round_trip = 500;
    session.intercept(move |dav, request| {
        pages += 1;
        let more = "<response><href>.</href><status>- 507</status></response>";
        let page = format!(
            "<multistatus xmlns='DAV:'>{more}<sync-token>{pages}</sync-token></multistatus>"
        );
        Ok(if request.url.ends_with("/home/") {
            Response::new(207).with_body(page)
        } else {
            dav.respond(request)
        })
    });
    assert_noted(&list_week(&mut session), "/home/", "55 s");
}

#[test]
fn at_most_1024_calls_run_at_once() {
    let mut session = ordinary();
    for id in 0..=1_024 {
        let request = Call::new("list_calendars", json!({})).request(Route::Retry, id);
        session.feed(Input::Line(request.to_string().into_bytes()));
    }
    let lines = session.advance(0);
    let outcomes: Vec<_> = lines
        .iter()
        .map(|line| outcome(&serde_json::from_str(line).unwrap()))
        .collect();
    assert!(outcomes[0].as_ref().unwrap_err().contains("limit of 1024"));
    assert_eq!(outcomes.iter().flatten().count(), 1_024);
}

#[test]
fn the_65th_open_question_is_refused_and_the_others_stay_good() {
    let mut session = ordinary();
    session.route = Route::Retry;
    let arguments = json!({"id": id_under_test(&session)});
    let ask_again = |session: &mut Session| {
        for open in 1..=64 {
            let reply = session.request(
                "tools/call",
                json!({"name": "delete_event", "arguments": arguments}),
            );
            assert_eq!(
                outcome(&reply).unwrap_err().contains("limit of 64"),
                open == 64
            );
        }
    };
    session
        .call_while_asked("delete_event", arguments.clone(), ask_again)
        .unwrap();
}

#[test]
fn a_yes_that_comes_too_late_is_not_applied_to_an_entry_that_now_needs_none() {
    let mut session = beside_a_good_event(&event(&format!("{TUESDAY}RRULE:FREQ=DAILY")));
    session.route = Route::Retry;
    let replace_the_series = |session: &mut Session| {
        session
            .dav
            .put("work", UNDER_TEST, component("VCALENDAR", &event(TUESDAY)));
        assert!(session.advance(301_000).is_empty());
    };
    let arguments = json!({"id": id_under_test(&session), "summary": "New"});
    let refusal = session
        .call_while_asked("update_event", arguments, replace_the_series)
        .unwrap_err();
    assert!(
        refusal.contains("Conflict") && refusal.contains("Nothing was changed"),
        "{refusal}"
    );
    assert!(session.writes().is_empty());
}
