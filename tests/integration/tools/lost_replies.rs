//! A write whose reply never comes is settled by reading again.

use super::{put_event, session};
use caldav_mcp::{Failure, Response};
use serde_json::{Value, json};

/// A call of each kind of write. All but the create are to the event with that id.
fn writes(id: &str) -> [(&'static str, Value); 4] {
    [
        (
            "create_event",
            json!({"calendar_id": "work", "summary": "New", "start": "2027-01-05"}),
        ),
        ("update_event", json!({"id": id, "summary": "Renamed"})),
        (
            "move_event",
            json!({"id": id, "destination_calendar_id": "home"}),
        ),
        ("delete_event", json!({"id": id})),
    ]
}

#[test]
fn the_reply_says_what_became_of_the_write() {
    // Whether the server applies the write, what comes back, and a part of the error if there is
    // one.
    let cases: [(bool, Result<Response, Failure>, Option<&str>); 8] = [
        (true, Err(Failure::Interrupted), None),
        (true, Err(Failure::Timeout), None),
        (true, Ok(Response::new(502)), None),
        (
            false,
            Err(Failure::Interrupted),
            Some("not applied. A late write is still possible"),
        ),
        (
            false,
            Ok(Response::new(200).with_body("<!-- gateway --><html>Log in")),
            Some("Nothing was changed"),
        ),
        (true, Ok(Response::new(200).with_body("Saved")), None),
        (
            false,
            Ok(Response::new(200).with_body("<html>Please log in</html>")),
            Some("Nothing was changed"),
        ),
        (false, Err(Failure::Timeout), Some("It is unknown whether")),
    ];
    for (is_applied, reply, error) in cases {
        for index in 0..4 {
            let mut session = session();
            let (tool, arguments) = writes(&put_event(
                &mut session,
                "a.ics",
                "DTSTART:20270105T090000Z",
            ))[index]
                .clone();
            let reply = reply.clone();
            session.intercept(move |dav, request| {
                if !request.method.is_write() {
                    return Ok(dav.respond(request));
                } else if is_applied {
                    dav.respond(request);
                }
                reply.clone()
            });
            match (session.call(tool, arguments), error) {
                (Ok(_), None) => {}
                (Err(text), Some(expected)) => assert!(text.contains(expected), "{tool}: {text}"),
                (outcome, _) => panic!("{tool}: {outcome:?}"),
            }
            assert_eq!(session.writes().len(), 1, "{tool} must not be sent twice");
        }
    }
}
