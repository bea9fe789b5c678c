//! A proxy sends a write twice, and passes on only the reply to its second attempt.

use super::{events, put_event, session_on, undo};
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Failure, Method, Response};
use serde_json::{Value, json};

const EIGHT_MONDAYS: &str = "SUMMARY:Choir\nDTSTART:20270104T090000Z\nRRULE:FREQ=WEEKLY;COUNT=8";

/// Has a proxy repeat each write. The write is applied, then `between` acts, and then the write is
/// sent again.
fn repeat_writes(session: &mut Session, between: fn(&mut Dav)) {
    session.intercept(move |dav, request| {
        if request.method.is_write() {
            dav.respond(request);
            between(dav);
        }
        Ok(dav.respond(request))
    });
}

/// The time, title and calendar of each occurrence.
fn rows(session: &mut Session) -> Vec<String> {
    events(session)
        .iter()
        .map(|event| {
            format!(
                "{} {} {}",
                event["when"], event["summary"], event["calendar"]
            )
        })
        .collect()
}

#[test]
fn every_kind_of_write_is_found_done_and_can_be_undone() {
    type Call = fn(&Value) -> (&'static str, Value);
    let calls: [Call; 6] = [
        |_| {
            (
                "create_event",
                json!({"calendar_id": "work", "summary": "New", "start": "2027-01-05"}),
            )
        },
        |third| {
            (
                "update_event",
                json!({"id": third["id"], "summary": "Renamed"}),
            )
        },
        |third| {
            (
                "update_event",
                json!({"id": third["series_id"], "clear": ["recurrence"]}),
            )
        },
        |third| {
            (
                "move_event",
                json!({"id": third["series_id"], "destination_calendar_id": "home"}),
            )
        },
        |third| ("delete_event", json!({"id": third["series_id"]})),
        |third| {
            (
                "split_series",
                json!({"id": third["id"], "summary": "Later"}),
            )
        },
    ];
    for profile in [
        Profile::default(),
        Profile::without_move(),
        Profile::nextcloud(),
    ] {
        for call in calls {
            let [mut direct, mut proxied] = [(); 2].map(|()| session_on(profile.clone()));
            repeat_writes(&mut proxied, |_| {});
            let [expected, found] = [&mut direct, &mut proxied].map(|session| {
                put_event(session, "choir.ics", EIGHT_MONDAYS);
                let (before, (tool, arguments)) = (rows(session), call(&events(session)[2]));
                session.call(tool, arguments).unwrap();
                let after = rows(session);
                undo(session).unwrap();
                assert_eq!(rows(session), before, "{tool} on {}", profile.name);
                after
            });
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn an_edit_is_found_under_a_later_one_and_a_true_conflict_is_still_one() {
    let mut session = session_on(Profile::default());
    let id = put_event(&mut session, "a.ics", EIGHT_MONDAYS);
    repeat_writes(&mut session, |dav| {
        dav.put(
            "work",
            "a.ics",
            dav.text("work", "a.ics")
                .unwrap()
                .replace("UID:", "COMMENT:Theirs\r\nUID:"),
        );
    });
    let result = session
        .call("update_event", json!({"id": id, "summary": "Ours"}))
        .unwrap();
    assert_eq!(
        (&result["written"], result.get("etag")),
        (&json!(true), None)
    );

    session.intercept(|dav, request| {
        if request.method == Method::Put {
            dav.put(
                "work",
                "a.ics",
                dav.text("work", "a.ics")
                    .unwrap()
                    .replace("SUMMARY:Ours", "SUMMARY:Theirs"),
            );
        }
        Ok(dav.respond(request))
    });
    let refusal = session
        .call("update_event", json!({"id": id, "summary": "Again"}))
        .unwrap_err();
    assert!(
        refusal.starts_with("Conflict") && refusal.ends_with("Nothing was changed."),
        "{refusal}"
    );
}

#[test]
fn a_refusal_that_cannot_be_checked_is_not_believed_and_its_history_is_kept() {
    let mut session = session_on(Profile::default());
    let id = put_event(&mut session, "a.ics", EIGHT_MONDAYS);
    session.intercept(|dav, request| match request.method {
        Method::Delete => {
            dav.respond(request);
            Ok(Response::new(404))
        }
        _ if dav.list("work").is_empty() => Err(Failure::Unreachable),
        _ => Ok(dav.respond(request)),
    });
    let error = session.call("delete_event", json!({"id": id})).unwrap_err();
    assert!(
        error.contains("It is unknown whether") && !error.contains("Nothing was changed"),
        "{error}"
    );
    session.intercept(|dav, request| Ok(dav.respond(request)));
    undo(&mut session).unwrap();
    assert!(
        session.questions[1].contains("may have been another app"),
        "{}",
        session.questions[1]
    );
    assert_eq!(events(&mut session).len(), 8);
}

#[test]
fn a_copy_is_not_taken_back_once_its_original_has_gone() {
    for tool in ["move_event", "split_series"] {
        let mut session = session_on(Profile::without_move());
        put_event(&mut session, "a.ics", EIGHT_MONDAYS);
        let third = events(&mut session).remove(2);
        session.intercept(|dav, request| {
            if request.header("If-None-Match").is_some() {
                dav.remove("work", "a.ics");
            }
            Ok(dav.respond(request))
        });
        let (arguments, left) = match tool {
            "move_event" => (
                json!({"id": third["series_id"], "destination_calendar_id": "home"}),
                8,
            ),
            _ => (json!({"id": third["id"]}), 6),
        };
        let said = format!("{:?}", session.call(tool, arguments));
        assert!(!said.contains("Nothing was changed"), "{said}");
        assert_eq!(events(&mut session).len(), left, "{said}");
    }
}

#[test]
fn an_original_is_put_back_if_its_copy_goes_at_the_same_moment() {
    for tool in ["move_event", "split_series"] {
        let mut session = session_on(Profile::without_move());
        put_event(&mut session, "a.ics", EIGHT_MONDAYS);
        let (before, third) = (rows(&mut session), events(&mut session).remove(2));
        // Another process undoes the copy just as the original is deleted or cut short.
        session.intercept(|dav, request| {
            let copies = dav
                .entries()
                .filter(|&(calendar, name, _)| (calendar, name) != ("work", "a.ics"));
            let copy = copies
                .map(|(calendar, name, _)| (calendar.to_owned(), name.to_owned()))
                .next();
            if let Some((calendar, name)) = copy.filter(|_| request.header("If-Match").is_some()) {
                dav.remove(&calendar, &name);
            }
            Ok(dav.respond(request))
        });
        let arguments = match tool {
            "move_event" => json!({"id": third["series_id"], "destination_calendar_id": "home"}),
            _ => json!({"id": third["id"]}),
        };
        let error = session.call(tool, arguments).unwrap_err();
        assert!(
            error.starts_with("Conflict") && error.ends_with("Nothing was changed."),
            "{error}"
        );
        assert_eq!(rows(&mut session), before);
    }
}
