//! What the simulation has found, each case reduced to a test that does not depend on a seed.

use super::account::{INVITATION, PLAIN, PRIVATE, SERIES, START, VISIT, account};
use super::checks::outcomes::UNKNOWN;
use super::history::change_ids;
use super::rival::RivalAction;
use super::world::intent::Intent;
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::{Profile, Quirk};
use caldav_mcp::{Failure, Method, Response};
use serde_json::{Value, json};

fn session(profile: Profile) -> Session {
    let variables = [
        ("CALDAV_CALENDARS", "work,home"),
        ("CALDAV_HISTORY_DIR", "history"),
        ("CALDAV_EXTRA_TOOLS", "true"),
    ];
    Session::new(&variables, account(profile), START).unwrap()
}

fn move_home(session: &mut Session) -> Result<Value, String> {
    session.call(
        "move_event",
        json!({"id": PLAIN.id(&session.dav), "destination_calendar_id": "home"}),
    )
}

/// Returns the listed occurrences of the series, in whichever half they are.
fn occurrences(session: &mut Session) -> Vec<Value> {
    let listing = session
        .call("list_events", Intent::listing("list_events").arguments)
        .unwrap();
    listing["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["summary"] == "Groupware series")
        .cloned()
        .collect()
}

#[test]
fn a_copy_that_is_read_back_cut_short_is_not_taken_for_somebody_elses() {
    let mut session = session(Profile::without_move());
    session.intercept(|dav, request| {
        let mut response = dav.respond(request);
        if request.method == Method::Put {
            response = dav.respond(request);
        } else if request.method == Method::Get && request.url.contains("/home/") {
            response.body.truncate(100);
        }
        Ok(response)
    });
    let error = move_home(&mut session).unwrap_err();
    assert!(
        error.contains(UNKNOWN) && !session.disk.files.is_empty(),
        "{error}"
    );
}

#[test]
fn a_copy_that_somebody_has_edited_is_not_taken_back() {
    for is_repeated in [false, true] {
        let mut session = session(Profile::without_move());
        session.intercept(move |dav, request| {
            let response = dav.respond(request);
            if request.method != Method::Put {
                return Ok(response);
            }
            for (serial, calendar) in [(1, "work"), (2, "home")] {
                RivalAction::Edit.perform_at(dav, (calendar, &PLAIN.name()), None, serial);
            }
            Ok(if is_repeated {
                dav.respond(request)
            } else {
                response
            })
        });
        let error = move_home(&mut session).unwrap_err();
        assert!(error.contains("may still be in"), "{error}");
        assert!(
            session
                .dav
                .text("home", &PLAIN.name())
                .unwrap()
                .contains("rival2")
        );
    }
}

#[test]
fn a_copy_that_somebody_has_replaced_is_not_taken_for_the_servers_spelling() {
    let mut session = session(Profile::without_move().with(&[Quirk::NoEtagAfterPut]));
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        if request.method == Method::Put {
            dav.put(
                "home",
                &PLAIN.name(),
                PLAIN.text().replace("SUMMARY:", "SUMMARY:Their "),
            );
        }
        Ok(response)
    });
    move_home(&mut session).unwrap_err();
    assert!(
        session
            .dav
            .text("home", &PLAIN.name())
            .unwrap()
            .contains("Their")
    );
}

#[test]
fn undoing_a_move_does_not_erase_an_edit_that_was_made_to_the_fresh_copy() {
    let mut session = session(Profile::without_move());
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        if request.method == Method::Put && request.url.contains("/home/") {
            RivalAction::Edit.perform_at(dav, ("home", &PLAIN.name()), None, 1);
        }
        Ok(response)
    });
    move_home(&mut session).unwrap();
    assert!(
        session
            .call("undo_change", json!({}))
            .unwrap_err()
            .contains("changed since")
    );
}

#[test]
fn a_split_is_not_redone_once_the_series_has_been_split_anew() {
    let mut session = session(Profile::default());
    let second = json!({"id": occurrences(&mut session)[1]["id"]});
    session.call("split_series", second.clone()).unwrap();
    let undo = session.call("undo_change", json!({})).unwrap();
    session.call("split_series", second).unwrap();
    let refusal = session
        .call("undo_change", json!({"change_id": undo["change_id"]}))
        .unwrap_err();
    assert!(refusal.contains("could double"), "{refusal}");
    assert_eq!(occurrences(&mut session).len(), 3);
}

/// Makes a split whose last reply is lost for good, and gives the arguments that undo it.
fn split_unconfirmed(session: &mut Session, arguments: Value) -> Value {
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        if dav.text("work", &SERIES.name()) == Some(&SERIES.text()) {
            Ok(response)
        } else {
            Err(Failure::Interrupted)
        }
    });
    session.call("split_series", arguments).unwrap_err();
    session.intercept(|dav, request| Ok(dav.respond(request)));
    let changes = session.call("list_changes", json!({})).unwrap();
    json!({"change_id": changes["changes"][0]["change_id"]})
}

#[test]
fn an_unconfirmed_split_is_not_undone_once_its_new_half_has_moved_out_of_sight() {
    let mut session = session(Profile::default());
    let second = json!({"id": occurrences(&mut session)[1]["id"]});
    let split = split_unconfirmed(&mut session, second);
    let new_half = occurrences(&mut session)[1]["series_id"].take();
    session
        .call(
            "move_event",
            json!({"id": new_half, "destination_calendar_id": "home"}),
        )
        .unwrap();
    session
        .restart_with(&[
            ("CALDAV_CALENDARS", "work"),
            ("CALDAV_HISTORY_DIR", "history"),
        ])
        .unwrap();
    let refusal = session.call("undo_change", split).unwrap_err();
    assert!(refusal.contains("could double"), "{refusal}");
}

#[test]
fn a_second_undo_of_an_unconfirmed_split_does_not_reverse_half_of_a_later_one() {
    let mut session = session(Profile::default());
    let second = json!({"id": occurrences(&mut session)[1]["id"]});
    let first_split = split_unconfirmed(&mut session, second.clone());
    session.call("undo_change", first_split.clone()).unwrap();
    session.call("split_series", second).unwrap();
    let refusal = session.call("undo_change", first_split).unwrap_err();
    assert!(refusal.contains("could double"), "{refusal}");
    assert_eq!(occurrences(&mut session).len(), 3);
}

#[test]
fn asking_whether_a_calendar_hides_alarms_follows_no_redirect_to_another_calendar() {
    let mut session = session(Profile::sogo());
    session.intercept(|dav, request| {
        if request.method == Method::Propfind && request.url.ends_with("/work/") {
            return Ok(Response::new(307).with_header("Location", dav.calendar_path(PRIVATE)));
        }
        Ok(dav.respond(request))
    });
    session
        .call(
            "update_event",
            json!({"id": PLAIN.id(&session.dav), "summary": "New"}),
        )
        .unwrap_err();
    assert!(
        session
            .requests
            .iter()
            .all(|request| !request.url.contains(PRIVATE))
    );
}

#[test]
fn a_delete_that_never_happened_is_not_undone_once_the_entry_has_moved_out_of_sight() {
    let mut session = session(Profile::default());
    session.intercept(|dav, request| {
        Ok(if request.method == Method::Delete {
            Response::new(500)
        } else {
            dav.respond(request)
        })
    });
    session
        .call("delete_event", json!({"id": PLAIN.id(&session.dav)}))
        .unwrap_err();
    let delete = json!({"change_id": change_ids(&session.disk)[0]});
    move_home(&mut session).unwrap();
    session
        .restart_with(&[
            ("CALDAV_CALENDARS", "work"),
            ("CALDAV_HISTORY_DIR", "history"),
        ])
        .unwrap();
    let refusal = session.call("undo_change", delete).unwrap_err();
    assert!(refusal.contains("has moved the entry"), "{refusal}");
}

#[test]
fn an_unconfirmed_move_is_not_undone_once_the_entry_has_moved_on_out_of_sight() {
    let mut session = session(Profile::default());
    session.intercept(|dav, request| {
        let response = dav.respond(request);
        if dav.get("work", &PLAIN.name()).is_some() {
            Ok(response)
        } else {
            Err(Failure::Interrupted)
        }
    });
    move_home(&mut session).unwrap_err();
    let first_move = json!({"change_id": change_ids(&session.disk)[0]});
    session.intercept(|dav, request| Ok(dav.respond(request)));
    session
        .restart_with(&[("CALDAV_HISTORY_DIR", "history")])
        .unwrap();
    session
        .call(
            "move_event",
            json!({"id": PLAIN.id(&session.dav), "destination_calendar_id": PRIVATE}),
        )
        .unwrap();
    session
        .restart_with(&[
            ("CALDAV_CALENDARS", "work,home"),
            ("CALDAV_HISTORY_DIR", "history"),
        ])
        .unwrap();
    let refusal = session.call("undo_change", first_move).unwrap_err();
    assert!(refusal.contains("has moved the entry"), "{refusal}");
}

#[test]
fn an_entry_that_is_back_from_the_trash_is_not_half_done_if_somebody_edits_it_at_once() {
    for tool in ["undo_change", "import_entries"] {
        let mut session = session(Profile::nextcloud());
        let file = json!({"ics": VISIT.text(), "calendar_id": "home"});
        session.call("import_entries", file.clone()).unwrap();
        let undo = session.call("undo_change", json!({})).unwrap();
        session.intercept(|dav, request| {
            let response = dav.respond(request);
            if request.method == Method::Move {
                RivalAction::Edit.perform(dav, VISIT, 1).unwrap();
            }
            Ok(response)
        });
        let (arguments, field, expected) = match tool {
            "undo_change" => (
                json!({"change_id": undo["change_id"]}),
                "undone",
                json!(true),
            ),
            _ => (file, "new", json!(1)),
        };
        let result = session.call(tool, arguments).unwrap();
        assert_eq!(result[field], expected, "{result}");
        let refusal = session.call("undo_change", json!({})).unwrap_err();
        assert!(refusal.contains("changed since"), "{refusal}");
        let (calendar, name) = VISIT.place(&session.dav);
        assert!(
            session
                .dav
                .text(&calendar, &name)
                .unwrap()
                .contains("rival1")
        );
    }
}

#[test]
fn a_change_between_a_read_and_the_request_for_its_etag_is_not_deleted_unseen() {
    let mut session = session(Profile::default().with(&[Quirk::NoEtagHeader]));
    let id = INVITATION.id(&session.dav);
    // The user's own text is taken out by a first write, before the delete.
    let own_text = json!({"id": id, "description": "Mine"});
    session.call("update_event", own_text).unwrap();
    let mut has_written = false;
    session.intercept(move |dav, request| {
        has_written |= request.method == Method::Put;
        if request.method == Method::Propfind && std::mem::take(&mut has_written) {
            RivalAction::Edit.perform(dav, INVITATION, 7);
        }
        Ok(dav.respond(request))
    });
    let error = session.call("delete_event", json!({"id": id})).unwrap_err();
    assert!(error.contains("Conflict"), "{error}");
    let stored = session.dav.text("home", &INVITATION.name()).unwrap();
    assert!(stored.contains("rival7"), "{stored}");
}

#[test]
fn an_original_that_is_read_cut_short_is_not_taken_to_have_moved() {
    let mut session = session(Profile::default());
    let mut has_tried = false;
    session.intercept(move |dav, request| {
        if request.method == Method::Move {
            // Somebody else stores a copy at the destination, so the move is refused.
            let copy = dav.text("work", &PLAIN.name()).unwrap().to_owned();
            dav.put("home", &PLAIN.name(), copy);
            has_tried = true;
        }
        let mut response = dav.respond(request);
        if has_tried && request.method == Method::Get && request.url.contains("/work/") {
            response.body.truncate(100);
        }
        Ok(response)
    });
    let error = move_home(&mut session).unwrap_err();
    assert!(error.contains(UNKNOWN), "{error}");
}
