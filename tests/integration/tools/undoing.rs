//! An undo is refused whole where it would lose or double an occurrence, and the history outlasts a
//! wrong clock.

use super::{NOW, events, put, put_event, session_on, undo};
use crate::support::{KnownServers, Session};
use caldav_mcp::sim::{Dav, Profile, Quirk};
use caldav_mcp::{Failure, Input, Method, Request, Response, Timestamp};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;

const EIGHT_MONDAYS: &str = "SUMMARY:Choir\nDTSTART:20270104T090000Z\nRRULE:FREQ=WEEKLY;COUNT=8";
const DAY: i64 = 86_400_000;

/// A session with a weekly choir practice, and the third occurrence of that as it is listed.
fn with_choir(profile: Profile) -> (Session, Value) {
    let mut session = session_on(profile);
    put_event(&mut session, "choir.ics", EIGHT_MONDAYS);
    let third = events(&mut session).remove(2);
    (session, third)
}

fn changes(session: &mut Session) -> Vec<Value> {
    session.call("list_changes", json!({})).unwrap()["changes"]
        .as_array()
        .unwrap()
        .clone()
}

/// Makes a call in which the server answers nothing after the write that `is_last` picks, and
/// starts a new process. Gives the arguments that undo it.
fn cut_short(
    session: &mut Session,
    tool: &str,
    arguments: Value,
    is_last: fn(&Request) -> bool,
) -> Value {
    let mut is_over = false;
    session.intercept(move |dav, request| {
        if is_over {
            return Err(Failure::Unreachable);
        }
        let response = dav.respond(request);
        is_over = is_last(request);
        if is_over {
            Err(Failure::Interrupted)
        } else {
            Ok(response)
        }
    });
    let said = format!("{:?}", session.call(tool, arguments));
    assert!(said.contains("unknown"), "{said}");
    session.restart().unwrap();
    session.intercept(|dav, request| Ok(dav.respond(request)));
    json!({"change_id": changes(session)[0]["change_id"]})
}

/// Edits the choir practice as another client would.
fn rename_choir(dav: &mut Dav) {
    dav.put(
        "work",
        "choir.ics",
        dav.text("work", "choir.ics")
            .unwrap()
            .replace("Choir", "Chorus"),
    );
}

#[test]
fn a_split_that_was_never_confirmed_is_undone_only_if_the_old_series_is_whole() {
    let (mut session, third) = with_choir(Profile::default());
    let change = cut_short(
        &mut session,
        "split_series",
        json!({"id": third["id"]}),
        |request| request.header("If-Match").is_some(),
    );
    rename_choir(&mut session.dav);
    let refusal = session.call("undo_change", change).unwrap_err();
    assert!(
        refusal.contains(third["series_id"].as_str().unwrap()) && refusal.contains("changed since"),
        "{refusal}"
    );
    assert_eq!(events(&mut session).len(), 8);

    // Only the new half was written, so the old series still has all eight.
    let (mut session, third) = with_choir(Profile::default());
    let change = cut_short(
        &mut session,
        "split_series",
        json!({"id": third["id"]}),
        |request| request.method == Method::Put,
    );
    let whole = session.dav.remove("work", "choir.ics").unwrap();
    assert!(
        session
            .call("undo_change", change.clone())
            .unwrap_err()
            .contains("would lose occurrences")
    );
    session.dav.put("work", "choir.ics", whole);
    rename_choir(&mut session.dav);
    session.call("undo_change", change).unwrap();
    assert_eq!(events(&mut session).len(), 8);
}

#[test]
fn a_split_whose_new_half_has_moved_is_undone_only_after_that_move() {
    for allowed in ["work,home", "work"] {
        let (mut session, third) = with_choir(Profile::default());
        let split = session
            .call("split_series", json!({"id": third["id"]}))
            .unwrap();
        let moved = session
            .call(
                "move_event",
                json!({"id": split["id"], "destination_calendar_id": "home"}),
            )
            .unwrap();
        session
            .restart_with(&[
                ("CALDAV_HISTORY_DIR", "history"),
                ("CALDAV_CALENDARS", allowed),
            ])
            .unwrap();
        let writes = session.writes().len();
        let refusal = session
            .call("undo_change", json!({"change_id": split["change_id"]}))
            .unwrap_err();
        assert!(
            refusal.contains(split["id"].as_str().unwrap()) && refusal.contains("moved"),
            "{refusal}"
        );
        assert_eq!(session.writes().len(), writes);

        session
            .restart_with(&[("CALDAV_HISTORY_DIR", "history")])
            .unwrap();
        for change in [moved, split] {
            session
                .call("undo_change", json!({"change_id": change["change_id"]}))
                .unwrap();
        }
        assert_eq!(
            (events(&mut session).len(), session.dav.entries().count()),
            (8, 1)
        );
    }
}

#[test]
fn the_copy_of_an_unfinished_move_is_deleted_only_while_the_original_is_there() {
    let (mut session, third) = with_choir(Profile::without_move());
    let arguments = json!({"id": third["series_id"], "destination_calendar_id": "home"});
    let change = cut_short(&mut session, "move_event", arguments, |request| {
        request.method == Method::Put
    });
    // The process that makes the move gets to its delete while the question is open.
    let finish_move = |session: &mut Session| drop(session.dav.remove("work", "choir.ics"));
    assert!(
        session
            .call_while_asked("undo_change", change.clone(), finish_move)
            .unwrap_err()
            .starts_with("Conflict")
    );
    assert_eq!(session.dav.list("home"), ["choir.ics"]);

    session.dav.remove("home", "choir.ics");
    session.call("undo_change", change).unwrap();
    assert_eq!(
        (events(&mut session).len(), session.dav.list("work").len()),
        (8, 1)
    );
}

#[test]
fn a_write_that_arrives_after_its_undo_takes_nothing_away() {
    for tool in ["move_event", "split_series"] {
        let (mut session, third) = with_choir(Profile::without_move());
        let held_back = Rc::new(RefCell::new(None));
        let gateway = Rc::clone(&held_back);
        session.intercept(move |dav, request| {
            if request.method != Method::Move
                && request.header("If-Match").is_some()
                && gateway.borrow().is_none()
            {
                gateway.replace(Some(request.clone()));
                return Ok(Response::new(504));
            }
            Ok(dav.respond(request))
        });
        let arguments = match tool {
            "move_event" => json!({"id": third["series_id"], "destination_calendar_id": "home"}),
            _ => json!({"id": third["id"]}),
        };
        assert!(
            session
                .call(tool, arguments)
                .unwrap_err()
                .contains("undo_change can reverse"),
            "{tool}"
        );
        undo(&mut session).unwrap();
        assert_eq!(session.dav.respond(&held_back.take().unwrap()).status, 412);
        assert_eq!(events(&mut session).len(), 8);
    }
}

#[test]
fn where_a_late_delete_cannot_be_stopped_the_copy_stays_for_ten_minutes() {
    let (mut session, third) = with_choir(Profile::sogo().with(&[Quirk::NoMove]));
    session.intercept(|dav, request| {
        Ok(if request.method == Method::Delete {
            Response::new(504)
        } else {
            dav.respond(request)
        })
    });
    session
        .call(
            "move_event",
            json!({"id": third["series_id"], "destination_calendar_id": "home"}),
        )
        .unwrap_err();
    session.intercept(|dav, request| Ok(dav.respond(request)));
    assert!(
        undo(&mut session)
            .unwrap_err()
            .contains("Try again 10 minutes")
    );
    assert_eq!(session.dav.entries().count(), 2);

    session.advance(600_000);
    undo(&mut session).unwrap();
    assert_eq!(
        (
            session.dav.list("work").len(),
            session.dav.list("home").len()
        ),
        (1, 0)
    );
}

#[test]
fn a_split_whose_old_series_was_not_cut_is_an_error_that_names_the_double() {
    let (mut session, third) = with_choir(Profile::default());
    session.intercept(|dav, request| {
        Ok(if request.header("If-Match").is_some() {
            Response::new(500)
        } else {
            dav.respond(request)
        })
    });
    let error = session
        .call("split_series", json!({"id": third["id"]}))
        .unwrap_err();
    assert!(
        error.contains("there twice") && error.contains("undo_change can reverse that part"),
        "{error}"
    );
    session.intercept(|dav, request| Ok(dav.respond(request)));
    undo(&mut session).unwrap();
    assert_eq!(events(&mut session).len(), 8);
}

#[test]
fn a_new_half_that_cannot_be_taken_back_is_an_error_with_both_causes() {
    let (mut session, third) = with_choir(Profile::default());
    session.intercept(|dav, request| {
        Ok(match (request.method, request.header("If-Match")) {
            (Method::Put, Some(_)) => Response::new(507),
            (Method::Delete, _) => Response::new(403),
            _ => dav.respond(request),
        })
    });
    let error = session
        .call("split_series", json!({"id": third["id"]}))
        .unwrap_err();
    let (of_the_cut, of_the_rollback) = error.split_once("could not be taken back: ").unwrap();
    assert!(of_the_cut.contains("507"), "{error}");
    assert!(of_the_rollback.contains("403"), "{error}");
    assert!(of_the_rollback.contains("there twice"), "{error}");
}

#[test]
fn an_undo_of_a_move_that_was_cut_short_can_be_finished() {
    let (mut session, third) = with_choir(Profile::without_move());
    let arguments = json!({"id": third["series_id"], "destination_calendar_id": "home"});
    let change = json!({"change_id": session.call("move_event", arguments).unwrap()["change_id"]});
    cut_short(&mut session, "undo_change", change.clone(), |request| {
        request.method == Method::Put
    });
    assert_eq!(session.dav.entries().count(), 2);
    session.call("undo_change", change).unwrap();
    assert_eq!(
        (
            session.dav.list("work").len(),
            session.dav.list("home").len()
        ),
        (1, 0)
    );
}

#[test]
fn an_undo_keeps_the_answers_that_others_gave_since_and_names_any_other_change() {
    let mut session = session_on(Profile::default());
    let people = "ORGANIZER:mailto:alice@example.test\n\
        ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:bob@example.test";
    let id = put_event(
        &mut session,
        "choir.ics",
        &format!("{EIGHT_MONDAYS}\nLOCATION:Hall\n{people}"),
    );
    session
        .call("update_event", json!({"id": id, "location": "Roof"}))
        .unwrap();
    let answered = session
        .dav
        .text("work", "choir.ics")
        .unwrap()
        .replace("NEEDS-ACTION", "DECLINED");
    session
        .dav
        .put("work", "choir.ics", answered.replace("Choir", "Chorus"));
    assert!(
        undo(&mut session)
            .unwrap_err()
            .contains("changed since, in its people and text")
    );

    session.dav.put("work", "choir.ics", answered);
    undo(&mut session).unwrap();
    let restored = session.dav.text("work", "choir.ics").unwrap();
    assert!(
        restored.contains("LOCATION:Hall") && restored.contains("PARTSTAT=DECLINED"),
        "{restored}"
    );
}

#[test]
fn an_undo_says_that_it_leaves_a_later_subtask_without_its_parent() {
    let mut session = session_on(Profile::default());
    let parent = session
        .call(
            "create_task",
            json!({"calendar_id": "work", "summary": "Move house"}),
        )
        .unwrap();
    session
        .call(
            "create_task",
            json!({"parent_id": parent["id"], "summary": "Pack"}),
        )
        .unwrap();
    session
        .call("undo_change", json!({"change_id": parent["change_id"]}))
        .unwrap();
    assert!(
        session.questions[0].contains("It leaves 1 subtask without a parent."),
        "{}",
        session.questions[0]
    );
}

#[test]
fn a_deleted_entry_is_put_back_beside_an_old_duplicate_but_not_beside_a_new_one() {
    for profile in [Profile::default(), Profile::davical()] {
        for was_there_before in [true, false] {
            let (mut session, third) = with_choir(profile.clone());
            let twin = session.dav.get("work", "choir.ics").unwrap().to_vec();
            if was_there_before {
                session.dav.put("home", "twin.ics", twin.clone());
            }
            session
                .call("delete_event", json!({"id": third["series_id"]}))
                .unwrap();
            session.dav.put("home", "twin.ics", twin);
            let outcome = undo(&mut session)
                .map_err(|text| text.contains(&session.dav.id("e1", "home", "twin.ics")));
            assert_eq!(
                outcome.map(drop),
                if was_there_before { Ok(()) } else { Err(true) },
                "{}",
                profile.name
            );
        }
    }
}

#[test]
fn a_delete_is_not_undone_twice() {
    let (mut session, third) = with_choir(Profile::default());
    let deleted = session
        .call("delete_event", json!({"id": third["series_id"]}))
        .unwrap();
    undo(&mut session).unwrap();
    // Another app takes it to another account.
    session.dav.remove("work", "choir.ics");
    let refusal = session
        .call("undo_change", json!({"change_id": deleted["change_id"]}))
        .unwrap_err();
    assert!(refusal.contains("undone already"), "{refusal}");
}

#[test]
fn a_delete_is_not_undone_again_after_an_unconfirmed_undo_and_a_move_out_of_sight() {
    let (mut session, third) = with_choir(Profile::default());
    let series = &third["series_id"];
    let deleted = session.call("delete_event", json!({"id": series})).unwrap();
    let delete = json!({"change_id": deleted["change_id"]});
    cut_short(&mut session, "undo_change", delete.clone(), |request| {
        request.method == Method::Put
    });
    let to_home = json!({"id": series, "destination_calendar_id": "home"});
    session.call("move_event", to_home).unwrap();
    session
        .restart_with(&[
            ("CALDAV_HISTORY_DIR", "history"),
            ("CALDAV_CALENDARS", "work"),
        ])
        .unwrap();
    let refusal = session.call("undo_change", delete).unwrap_err();
    assert!(refusal.contains("has moved the entry"), "{refusal}");
    assert_eq!(session.dav.entries().count(), 1);
}

#[test]
fn a_deleted_half_is_not_put_back_once_its_series_is_whole_again() {
    let (mut session, third) = with_choir(Profile::default());
    let split = cut_short(
        &mut session,
        "split_series",
        json!({"id": third["id"]}),
        |request| request.header("If-Match").is_some(),
    );
    let new_half = events(&mut session).remove(2)["series_id"].take();
    let deleted = session
        .call("delete_event", json!({"id": new_half}))
        .unwrap();
    session.call("undo_change", split).unwrap();
    let refusal = session
        .call("undo_change", json!({"change_id": deleted["change_id"]}))
        .unwrap_err();
    assert!(refusal.contains("would double them"), "{refusal}");
    assert_eq!(events(&mut session).len(), 8);
}

#[test]
fn undoing_the_delete_of_a_half_says_if_the_old_series_has_its_occurrences_again() {
    for is_extended in [false, true] {
        let (mut session, third) = with_choir(Profile::default());
        let split = session
            .call("split_series", json!({"id": third["id"]}))
            .unwrap();
        let deleted = session
            .call("delete_event", json!({"id": split["id"]}))
            .unwrap();
        if is_extended {
            put_event(&mut session, "choir.ics", EIGHT_MONDAYS);
        }
        let undone = session
            .call("undo_change", json!({"change_id": deleted["change_id"]}))
            .unwrap();
        for text in [session.questions.last().unwrap(), &undone.to_string()] {
            assert_eq!(text.contains("will be there twice"), is_extended, "{text}");
        }
    }
}

#[test]
fn an_undo_whose_entry_is_gone_points_to_the_later_change() {
    let (mut session, third) = with_choir(Profile::default());
    let split = session
        .call("split_series", json!({"id": third["id"]}))
        .unwrap();
    let edit = json!({"id": split["id"], "location": "Hall"});
    let edited = session.call("update_event", edit).unwrap();
    session
        .call("delete_event", json!({"id": split["id"]}))
        .unwrap();
    let refusal = session
        .call("undo_change", json!({"change_id": edited["change_id"]}))
        .unwrap_err();
    assert!(refusal.contains("Undo later changes first"), "{refusal}");
}

#[test]
fn after_any_number_of_redos_an_undo_without_an_id_goes_further_back() {
    for redos in 1..=3 {
        let mut session = session_on(Profile::default());
        let lunch = json!({"calendar_id": "work", "summary": "Lunch", "start": "2027-01-04T12:00"});
        let id = session.call("create_event", lunch).unwrap()["id"].take();
        session.call("delete_event", json!({"id": id})).unwrap();
        for _ in 0..redos {
            let undone = undo(&mut session).unwrap();
            session
                .call("undo_change", json!({"change_id": undone["change_id"]}))
                .unwrap();
        }
        for left in [1, 0] {
            undo(&mut session).unwrap();
            assert_eq!(events(&mut session).len(), left);
        }
        let refusal = undo(&mut session).unwrap_err();
        assert!(refusal.contains("no change to undo"), "{refusal}");
    }
}

#[test]
fn an_undo_puts_no_task_under_its_own_subtask() {
    let mut session = session_on(Profile::default());
    let parent = put(&mut session, "VTODO", "parent", "SUMMARY:Move house");
    let child = put(&mut session, "VTODO", "child", "RELATED-TO:parent");
    let unlink = json!({"id": child, "clear": ["parent_id"]});
    let link = json!({"id": parent, "parent_id": child});
    let unlinked = session.call("update_task", unlink.clone()).unwrap();
    session.call("update_task", link.clone()).unwrap();
    let first = json!({"change_id": unlinked["change_id"]});
    let refusal = session.call("undo_change", first.clone()).unwrap_err();
    assert!(refusal.contains("one of its own subtasks"), "{refusal}");
    undo(&mut session).unwrap();
    session.call("undo_change", first).unwrap();

    // One undo may turn both links round, since only its outcome counts.
    let changes = [unlink, link].map(|edit| json!({"tool": "update_task", "arguments": edit}));
    session
        .call("apply_changes", json!({"changes": changes}))
        .unwrap();
    undo(&mut session).unwrap();
    let is_linked = |name| {
        session
            .dav
            .text("work", name)
            .unwrap()
            .contains("RELATED-TO")
    };
    assert_eq!(["parent", "child"].map(is_linked), [false, true]);
}

#[test]
fn after_an_undo_that_failed_the_next_one_tries_the_same_change() {
    let (mut session, third) = with_choir(Profile::default());
    session
        .call("delete_event", json!({"id": third["series_id"]}))
        .unwrap();
    session.intercept(|dav, request| {
        if request.method.is_write() {
            Err(Failure::Interrupted)
        } else {
            Ok(dav.respond(request))
        }
    });
    assert!(undo(&mut session).unwrap_err().contains("not applied"));
    session.intercept(|dav, request| Ok(dav.respond(request)));
    undo(&mut session).unwrap();
    assert_eq!(events(&mut session).len(), 8);
}

/// Creates an event in a new process whose clock is so many days off.
fn create_with_clock_off(session: &mut Session, summary: &str, days: i64) {
    session.restart().unwrap();
    session.feed(Input::ClockSet(Timestamp(session.now().0 + days * DAY)));
    session
        .call(
            "create_event",
            json!({"calendar_id": "work", "summary": summary, "start": "2027-01-05"}),
        )
        .unwrap();
    session.advance(60_000);
}

fn titles_in_history(session: &mut Session) -> Vec<Value> {
    changes(session)
        .iter()
        .map(|change| change["entries"][0]["summary"].clone())
        .collect()
}

#[test]
fn a_clock_that_is_a_year_off_neither_erases_nor_reorders_the_history() {
    for (days, server_tells_the_time) in [(365, true), (365, false), (-365, true)] {
        let mut session = session_on(Profile::default());
        session.intercept(move |dav, request| {
            let mut response = dav.respond(request);
            response
                .headers
                .retain(|(name, _)| server_tells_the_time || name != "Date");
            Ok(response)
        });
        for (summary, days) in [("First", 0), ("Second", days), ("Third", 0)] {
            create_with_clock_off(&mut session, summary, days);
        }
        assert_eq!(
            titles_in_history(&mut session),
            ["Third", "Second", "First"]
        );
        assert_eq!(changes(&mut session)[0]["at"], "2027-01-01T11:02:00Z");

        session.advance(NOW.0 + 40 * DAY - session.now().0);
        create_with_clock_off(&mut session, "Fourth", 0);
        let titles = titles_in_history(&mut session);
        assert!(
            !titles.contains(&json!("First")) && !titles.contains(&json!("Third")),
            "{titles:?}"
        );
    }
}

#[test]
fn a_change_that_was_made_a_year_behind_is_kept_whatever_came_before_it() {
    for earlier in [&[][..], &[365]] {
        let mut session = session_on(Profile::default());
        for &days in earlier {
            create_with_clock_off(&mut session, "Ahead", days);
        }
        create_with_clock_off(&mut session, "Behind", -365);
        create_with_clock_off(&mut session, "Right", 0);
        assert_eq!(titles_in_history(&mut session)[..2], ["Right", "Behind"]);
    }
}

/// A new process whose history holds so many files from two months ago, and one change of today.
fn with_old_files(count: usize) -> Session {
    let mut session = session_on(Profile::default());
    create_with_clock_off(&mut session, "Recent", 0);
    let names = (0..count / 2)
        .flat_map(|n| ["ics", "json"].map(|ending| format!("20261101T090000Z-{n:012}.{ending}")));
    session
        .disk
        .files
        .extend(names.map(|name| (name, Vec::new())));
    session.restart().unwrap();
    session
}

#[test]
fn a_read_removes_20000_old_files() {
    let mut session = with_old_files(20_000);
    let listed = session.call("list_changes", json!({})).unwrap();
    assert_eq!(
        (
            listed["changes"].as_array().unwrap().len(),
            listed.get("notes")
        ),
        (1, None)
    );
    assert_eq!(session.disk.files.len(), 1);

    session.advance(31 * DAY);
    events(&mut session);
    assert!(session.disk.files.is_empty());
}

#[test]
fn a_disk_that_is_full_of_old_changes_takes_the_next() {
    let mut session = with_old_files(100);
    // They are there when the call has looked, as after a removal that failed.
    let files = session.disk.files.clone();
    events(&mut session);
    (session.disk.files, session.disk.most_files) = (files, Some(101));
    session
        .call(
            "create_event",
            json!({"calendar_id": "work", "summary": "Next", "start": "2027-01-05"}),
        )
        .unwrap();
    assert_eq!(titles_in_history(&mut session), ["Next", "Recent"]);
}

#[test]
fn reading_with_a_clock_that_is_a_year_ahead_erases_no_history() {
    for server_tells_the_time in [true, false] {
        let mut session = with_old_files(0);
        session.intercept(move |dav, request| {
            let mut response = dav.respond(request);
            response
                .headers
                .retain(|(name, _)| server_tells_the_time || name != "Date");
            Ok(response)
        });
        create_with_clock_off(&mut session, "Ahead", 365);
        session.advance(DAY);
        assert_eq!(titles_in_history(&mut session), ["Ahead", "Recent"]);
    }
}
