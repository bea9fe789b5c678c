//! Nextcloud's trash bin, and its shares.

use super::quirks::{asks, rewritten};
use super::{events, put, put_event, rows, sent, session_on, summaries, undo};
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::Profile;
use caldav_mcp::{Method, Response};
use serde_json::json;
use std::cell::Cell;

const MONDAY: &str = "SUMMARY:Review\nDTSTART:20270104T090000Z\nDURATION:PT1H";
const ALICE_INVITES: &str =
    "ORGANIZER:mailto:alice@example.test\nATTENDEE;PARTSTAT=ACCEPTED:mailto:bob@example.test";

/// Each write since the first `skipped`, as its method with an F if it asks the server to tell
/// nobody.
fn writes_after(session: &Session, skipped: usize) -> Vec<String> {
    let writes = session.writes().into_iter().skip(skipped);
    writes
        .map(|write| {
            [
                write.method.as_str(),
                write.header("Schedule-Reply").unwrap_or(""),
            ]
            .join(" ")
            .trim()
            .to_owned()
        })
        .collect()
}

/// A session on a Nextcloud, where Carol shares the calendar `shared` with the user.
fn with_share(shared: &'static str) -> Session {
    let mut session = session_on(Profile::nextcloud());
    session.intercept(move |dav, request| {
        let row = |href: &str, properties: &str| {
            Response::new(207).with_body(format!(
                "<multistatus \
                 xmlns='DAV:'><response><href>{href}</href>\
                 <propstat><prop>{properties}</prop></propstat></response></multistatus>"
            ))
        };
        let carol = "/remote.php/dav/principals/users/carol";
        Ok(if request.url.contains(carol) {
            row(
                carol,
                "<calendar-user-address-set xmlns='urn:ietf:params:xml:ns:caldav'><href \
                 xmlns='DAV:'>mailto:carol@example.test</href></calendar-user-address-set>",
            )
        } else if asks(request, "<d:owner/>") {
            let owner = "<owner-principal \
                 xmlns='http://owncloud.org/ns'>principals/users/carol</owner-principal>";
            row(
                &dav.calendar_path(shared),
                &format!("<owner><href>{carol}/</href></owner>{owner}"),
            )
        } else {
            dav.respond(request)
        })
    });
    session
}

#[test]
fn a_deleted_entry_comes_back_from_the_trash_bin_any_number_of_times() {
    for profile in [Profile::nextcloud(), Profile::nextcloud_30()] {
        // An entry whose name does not end in .ics cannot be restored, so it is stored anew.
        for (name, lines, expected) in [
            ("a.ics", MONDAY.to_owned(), &["MOVE"][..]),
            ("a", MONDAY.to_owned(), &["DELETE F", "PUT"]),
            // The last write removes the request for notices, which the in-memory server has
            // stored.
            (
                "a.ics",
                format!("{MONDAY}\n{ALICE_INVITES}"),
                &["MOVE", "PUT", "PUT F"],
            ),
        ] {
            let mut session = session_on(profile.clone());
            let id = put_event(&mut session, name, &lines);
            for _ in 0..3 {
                session.call("delete_event", json!({"id": id})).unwrap();
                let before = session.writes().len();
                undo(&mut session).unwrap();
                assert_eq!(writes_after(&session, before), expected);
                assert_eq!(
                    (
                        session.dav.list("work"),
                        session.dav.list_trash("work").len()
                    ),
                    (vec![name.to_owned()], 0)
                );
            }
        }
    }
}

#[test]
fn an_entry_moves_into_a_calendar_whose_trash_has_its_uid() {
    let mut session = session_on(Profile::nextcloud());
    let id = put_event(&mut session, "a.ics", MONDAY);
    let older = session
        .dav
        .text("work", "a.ics")
        .unwrap()
        .replace("Review", "Draft");
    session.dav.put("home", "older.ics", older);
    session.dav.delete("home", "older.ics");
    session
        .call(
            "move_event",
            json!({"id": id, "destination_calendar_id": "home"}),
        )
        .unwrap();
    assert!(
        session.questions[0].contains("removed from the trash bin for good"),
        "{}",
        session.questions[0]
    );
    assert_eq!(session.dav.list("home"), ["a.ics"]);
}

#[test]
fn an_undo_does_not_erase_another_version_in_the_trash_bin_nor_read_that_of_other_calendars() {
    let mut session = session_on(Profile::nextcloud());
    session
        .restart_with(&[
            ("CALDAV_HISTORY_DIR", "history"),
            ("CALDAV_CALENDARS", "work"),
        ])
        .unwrap();
    let id = put_event(&mut session, "a", MONDAY);
    let text = session.dav.text("work", "a").unwrap().to_owned();
    session.call("delete_event", json!({"id": id})).unwrap();
    for (calendar, summary) in [("work", "Later"), ("home", "Secret")] {
        session
            .dav
            .put(calendar, "b.ics", text.replace("Review", summary));
        session.dav.delete(calendar, "b.ics");
    }
    session.intercept(|dav, request| {
        Ok(rewritten(dav.respond(request), |body| {
            assert!(!body.contains("Secret"));
            body.to_owned()
        }))
    });
    assert!(undo(&mut session).unwrap_err().contains("another version"));
    assert_eq!(session.dav.list_trash("work").len(), 2);
}

#[test]
fn the_users_own_meeting_in_a_share_is_asked_about_sent_and_cancelled_as_theirs() {
    for people in [
        ALICE_INVITES.to_owned(),
        format!("{ALICE_INVITES}\nATTENDEE:mailto:carol@example.test"),
    ] {
        let mut session = with_share("work");
        let id = put_event(&mut session, "a.ics", &format!("{MONDAY}\n{people}"));
        session
            .call("update_event", json!({"id": id, "location": "Roof"}))
            .unwrap();
        session
            .call(
                "update_event",
                json!({"id": id, "start": "2027-01-04T15:00"}),
            )
            .unwrap();
        session.call("delete_event", json!({"id": id})).unwrap();
        assert_eq!(writes_after(&session, 0), ["PUT", "PUT", "PUT", "DELETE F"]);
        assert!(
            sent(session.writes()[1]).contains("SEQUENCE:1")
                && sent(session.writes()[2]).contains("STATUS:CANCELLED")
        );
        assert!(
            session.questions.len() == 3
                && session
                    .questions
                    .iter()
                    .all(|text| text.contains("attendees may be notified."))
        );
        assert!(
            session.questions[2].contains("cannot be undone")
                && !session.questions[2].contains("It can be undone")
        );
    }
}

#[test]
fn a_move_into_a_share_warns_of_what_it_means_there() {
    for (lines, warning) in [
        ("CLASS:PRIVATE", "hides a private entry"),
        (ALICE_INVITES, "may not reach this entry"),
    ] {
        let mut session = with_share("home");
        let id = put_event(&mut session, "a.ics", &format!("{MONDAY}\n{lines}"));
        let moved = session
            .call(
                "move_event",
                json!({"id": id, "destination_calendar_id": "home"}),
            )
            .unwrap();
        assert!(
            session.questions[0].contains(warning) && moved["notes"].to_string().contains(warning),
            "{moved}"
        );
    }
}

#[test]
fn making_an_entry_private_in_a_share_promises_no_undo_and_never_splits() {
    let mut session = with_share("work");
    let id = put_event(
        &mut session,
        "a.ics",
        &format!("{MONDAY}\nRRULE:FREQ=WEEKLY;COUNT=6"),
    );
    let third = events(&mut session).remove(2);
    let refusal = session
        .call("split_series", json!({"id": third["id"], "private": true}))
        .unwrap_err();
    assert!(
        refusal.contains("Split it first") && session.writes().is_empty(),
        "{refusal}"
    );

    session
        .call("update_event", json!({"id": id, "private": true}))
        .unwrap();
    let question = &session.questions[0];
    assert!(
        question.contains("hides a private entry") && !question.contains("can be undone"),
        "{question}"
    );
    session.dav.remove("work", "a.ics");
    assert!(
        undo(&mut session)
            .unwrap_err()
            .contains("hides it from the user")
    );
}

#[test]
fn a_restore_that_the_owners_trash_bin_may_block_comes_last_and_says_so() {
    let mut session = with_share("home");
    let own = put_event(&mut session, "a.ics", MONDAY);
    let text = session
        .dav
        .text("work", "a.ics")
        .unwrap()
        .replace("UID:", "UID:shared-");
    session.dav.put("home", "b.ics", text);
    let deletes = [own, session.dav.id("e1", "home", "b.ics")]
        .map(|id| json!({"tool": "delete_event", "arguments": {"id": id}}));
    session
        .call("apply_changes", json!({"changes": deletes}))
        .unwrap();
    undo(&mut session).unwrap();
    let last_line = session.questions[1].lines().last().unwrap();
    assert!(
        last_line.contains("calendar home") && last_line.contains("owner must restore"),
        "{}",
        session.questions[1]
    );
}

#[test]
fn a_meeting_that_came_back_without_its_notices_gets_them_from_the_next_undo() {
    let mut session = session_on(Profile::nextcloud());
    let id = put_event(&mut session, "a.ics", &format!("{MONDAY}\n{ALICE_INVITES}"));
    session.call("delete_event", json!({"id": id})).unwrap();
    session.intercept(|dav, request| {
        Ok(if request.method == Method::Put {
            Response::new(403)
        } else {
            dav.respond(request)
        })
    });
    let error = undo(&mut session).unwrap_err();
    assert!(
        error.contains("Repeat the undo") && !error.contains("unknown"),
        "{error}"
    );

    session.intercept(|dav, request| Ok(dav.respond(request)));
    let before = session.writes().len();
    undo(&mut session).unwrap();
    assert!(
        sent(session.writes()[before])
            .replace("\r\n ", "")
            .contains("SCHEDULE-FORCE-SEND=REQUEST")
    );
}

#[test]
fn a_notice_that_failed_is_noticed_behind_a_proxy_that_weakens_or_drops_etags() {
    for is_dropped in [false, true] {
        let mut session = session_on(Profile::nextcloud());
        let id = put_event(&mut session, "a.ics", &format!("{MONDAY}\n{ALICE_INVITES}"));
        session.call("delete_event", json!({"id": id})).unwrap();
        let has_failed = Cell::new(false);
        session.intercept(move |dav, request| {
            if sent(request).replace("\r\n ", "").contains("FORCE-SEND") {
                has_failed.set(true);
                return Ok(Response::new(503));
            }
            let mut response = dav.respond(request);
            if !has_failed.get() {
                return Ok(response);
            }
            let etag = response.header("etag").map(|etag| format!("W/{etag}"));
            response
                .headers
                .retain(|(name, _)| !name.eq_ignore_ascii_case("etag"));
            Ok(match etag {
                Some(etag) if !is_dropped => response.with_header("ETag", etag),
                _ => response,
            })
        });
        let error = undo(&mut session).unwrap_err();
        assert!(error.contains("Repeat the undo"), "{error}");
    }
}

#[test]
fn an_attendees_own_notes_outlast_a_failure_of_the_write_that_puts_them_back() {
    let mut session = session_on(Profile::nextcloud());
    let invited = "ORGANIZER:mailto:bob@example.test\nATTENDEE:mailto:alice@example.test";
    let id = put_event(&mut session, "a.ics", &format!("{MONDAY}\n{invited}"));
    session
        .call(
            "update_event",
            json!({"id": id, "description": "Ask for a raise"}),
        )
        .unwrap();
    let has_failed = Cell::new(false);
    session.intercept(move |dav, request| {
        let fails = request.header("Schedule-Reply").is_some() && !has_failed.replace(true);
        Ok(if fails {
            Response::new(503)
        } else {
            dav.respond(request)
        })
    });
    session
        .call(
            "respond_to_event",
            json!({"id": id, "response": "ACCEPTED"}),
        )
        .unwrap();
    assert!(
        session
            .dav
            .text("work", "a.ics")
            .unwrap()
            .contains("DESCRIPTION:Ask for a raise")
    );
}

#[test]
fn free_time_in_a_share_comes_with_a_note_on_private_events() {
    let mut session = with_share("home");
    for (calendar, has_note) in [("home", true), ("work", false)] {
        let busy = session
            .call("get_free_busy", json!({"calendars": [calendar]}))
            .unwrap();
        assert_eq!(
            busy["notes"].to_string().contains("private events"),
            has_note,
            "{busy}"
        );
    }
}

#[test]
fn after_a_failure_on_a_meeting_other_peoples_copies_may_have_changed() {
    for (people, is_stored) in [
        (ALICE_INVITES, false),
        (ALICE_INVITES, true),
        ("LOCATION:Roof", false),
    ] {
        let mut session = session_on(Profile::nextcloud());
        let id = put_event(&mut session, "a.ics", &format!("{MONDAY}\n{people}"));
        session.intercept(move |dav, request| match request.method {
            Method::Put if is_stored => {
                dav.respond(request);
                Ok(Response::new(500))
            }
            Method::Put => Ok(Response::new(500)),
            _ => Ok(dav.respond(request)),
        });
        let outcome = session.call(
            "update_event",
            json!({"id": id, "start": "2027-01-04T15:00"}),
        );
        let said = format!("{outcome:?}");
        assert_eq!(
            (outcome.is_ok(), said.contains("copies may have changed")),
            (is_stored, people == ALICE_INVITES),
            "{said}"
        );
    }
}

#[test]
fn a_failed_mail_is_not_called_a_failed_delivery() {
    let mut session = session_on(Profile::nextcloud_30());
    let id = put_event(
        &mut session,
        "a.ics",
        &format!(
            "{MONDAY}\n{}",
            ALICE_INVITES.replace("ATTENDEE", "ATTENDEE;SCHEDULE-STATUS=5.0")
        ),
    );
    let notes = session
        .call("update_event", json!({"id": id, "location": "Roof"}))
        .unwrap()["notes"]
        .to_string();
    assert!(
        notes.contains("could not send its e-mail") && !notes.contains("did not reach"),
        "{notes}"
    );
    assert_eq!(events(&mut session).len(), 1);
}

#[test]
fn the_columns_of_a_deck_board_are_no_tasks() {
    let mut session = session_on(Profile::nextcloud());
    put(&mut session, "VTODO", "deck-stack-1", "SUMMARY:List : Done");
    put(
        &mut session,
        "VTODO",
        "deck-card-7",
        "SUMMARY:Paint\nRELATED-TO:deck-stack-1",
    );
    let tasks = session
        .call("list_tasks", json!({"all_open": true}))
        .unwrap();
    assert_eq!(
        (summaries(&tasks), rows(&tasks)[0].get("parent_id")),
        (vec!["Paint".to_owned()], None)
    );
}
