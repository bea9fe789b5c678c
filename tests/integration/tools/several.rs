//! apply_changes, splits, subtasks, and the list of changes.

use super::{notes, put, put_event, summaries, try_session};
use crate::support::Session;
use serde_json::{Value, json};

const SETTINGS: [(&str, &str); 2] = [("CALDAV_EXTRA_TOOLS", "true"), ("CALDAV_HISTORY_DIR", "history")];
const WEEKLY: &str = "DTSTART:20270104T090000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT=4\nSUMMARY:Sync";
const GUESTS: &str = "ORGANIZER:mailto:alice@example.test\nATTENDEE:mailto:bob@example.test";

fn session() -> Session {
    try_session(&SETTINGS).unwrap()
}

fn apply(session: &mut Session, changes: &[(&str, Value)]) -> Result<Value, String> {
    let changes: Value =
        changes.iter().map(|(tool, arguments)| json!({"tool": tool, "arguments": arguments})).collect();
    session.call("apply_changes", json!({"changes": changes}))
}

fn occurrences(session: &mut Session) -> Vec<Value> {
    session.call("list_events", json!({})).unwrap()["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["id"].clone())
        .collect()
}

#[test]
fn the_question_has_counts_and_a_line_for_each_change_and_one_entry_gets_one_write() {
    let mut session = try_session(&[SETTINGS[0], ("CALDAV_SHOW_TITLES", "true")]).unwrap();
    put_event(&mut session, "a.ics", WEEKLY);
    let ids = occurrences(&mut session);
    let meeting = put_event(&mut session, "b.ics", &format!("DTSTART:20270105T090000Z\n{GUESTS}"));
    let changes = [
        ("delete_event", json!({"id": ids[0]})),
        ("delete_event", json!({"id": meeting})),
        ("update_event", json!({"id": ids[1], "start": "2027-01-11T12:00"})),
        ("update_event", json!({"id": ids[2], "summary": "Sync"})),
    ];
    let result = apply(&mut session, &changes).unwrap();
    let title = "Title (text from the calendar): \"Sync\"";
    let question = [
        "Apply 4 changes (2 deletions, 2 edits)? 1 change may notify other people. This cannot be undone. Times are in Europe/Berlin, all in calendar /calendars/alice/work/.",
        &format!("1. Delete one occurrence (Mon 2027-01-04 10:00-11:00) of a repeating event. {title}"),
        "2. [notifies] Delete the event (Tue 2027-01-05 10:00) with 1 attendee. Its attendees may be notified.",
        &format!(
            "3. Change start of one occurrence (Mon 2027-01-11 10:00-11:00) of a repeating event. It moves from Mon 2027-01-11 10:00-11:00 to Mon 2027-01-11 12:00-13:00. {title}"
        ),
        "4. It is so already: nothing is written.",
    ];
    assert_eq!(session.questions, [question.join("\n")]);
    assert_eq!((session.writes().len(), &result["applied"], &result["count"]), (2, &json!(true), &json!(4)));
    assert_eq!(
        result["results"][2],
        json!({"index": 2, "tool": "update_event", "id": ids[1], "when": "Mon 2027-01-11 12:00"})
    );
    assert_eq!(occurrences(&mut session), ids[1..]);
}

#[test]
fn fifty_changes_of_any_kind_and_their_undo_fit_into_a_call_on_a_slow_server() {
    for (tool, more) in [
        ("delete_event", json!({})),
        ("update_event", json!({"start": "tomorrow 09:00"})),
        ("move_event", json!({"destination_calendar_id": "home"})),
    ] {
        let mut session = session();
        let change = |number| {
            let mut arguments = more.clone();
            arguments["id"] = put_event(&mut session, &format!("{number}.ics"), "DTSTART:20270104T090000Z").into();
            (tool, arguments)
        };
        let changes: Vec<_> = (0..50).map(change).collect();
        (session.round_trip, session.host, session.route) = (200, "claude-code", crate::support::Route::Token);
        assert_eq!(apply(&mut session, &changes).unwrap()["count"], 50, "{tool}");
        assert_eq!(session.call("undo_change", json!({})).unwrap()["undone"], true, "{tool}");
    }
}

#[test]
fn a_batch_gets_round_nothing_and_a_bad_change_is_named_by_its_position() {
    let mut session =
        try_session(&[SETTINGS[0], SETTINGS[1], ("CALDAV_DENY_TOOLS", "delete_task"), ("CALDAV_CALENDARS", "work")])
            .unwrap();
    let id = put_event(&mut session, "a.ics", "DTSTART:20270104T090000Z");
    let task = put(&mut session, "VTODO", "b.ics", "SUMMARY:Task");
    let elsewhere = session.dav.id("e1", "home", "a.ics");
    for (bad, cause) in [
        (("delete_task", json!({"id": task})), "must be one of"),
        (("undo_change", json!({})), "must be one of"),
        (("apply_changes", json!({})), "must be one of"),
        (("list_events", json!({})), "must be one of"),
        (("delete_event", json!({"id": elsewhere})), "CALDAV_CALENDARS"),
        (("update_task", json!({"id": task, "titel": "A"})), "Unknown argument"),
        (("update_event", json!({"id": id, "summary": "A"})), "An earlier change"),
    ] {
        let refusal = apply(&mut session, &[("delete_event", json!({"id": id})), bad]).unwrap_err();
        assert!(
            refusal.starts_with("Change 2 (index 1): ")
                && refusal.contains(cause)
                && refusal.ends_with("Nothing was changed."),
            "{refusal}"
        );
    }
    assert!(
        apply(&mut session, &[]).is_err()
            && apply(&mut session, &vec![("delete_event", json!({"id": id})); 51]).is_err()
    );
    assert!(session.writes().is_empty() && session.questions.is_empty());
}

#[test]
fn a_change_to_any_entry_while_the_person_decides_stops_all() {
    let mut session = session();
    let changes: Value = ["a", "b"]
        .map(|name| json!({"tool": "delete_event", "arguments": {"id": put_event(&mut session, name, WEEKLY)}}))
        .into();
    let rival = |session: &mut Session| drop(put_event(session, "b", "DTSTART:20270104T100000Z"));
    let refusal = session.call_while_asked("apply_changes", json!({"changes": changes}), rival).unwrap_err();
    assert!(refusal.contains("Conflict") && session.writes().is_empty() && session.disk.files.is_empty(), "{refusal}");
}

#[test]
fn a_split_at_the_first_occurrence_is_an_edit_and_one_with_attendees_is_refused() {
    let mut session = session();
    put_event(&mut session, "a.ics", WEEKLY);
    let first = occurrences(&mut session).remove(0);
    let result = session.call("split_series", json!({"id": first, "summary": "New"})).unwrap();
    assert_eq!((&result["id"], session.writes().len(), session.questions.len()), (&result["old_id"], 1, 1));
    let series = put_event(&mut session, "a.ics", &format!("{WEEKLY}\n{GUESTS}"));
    let second = occurrences(&mut session).remove(1);
    assert!(session.call("split_series", json!({"id": second})).unwrap_err().contains("attendees"));
    assert!(session.call("split_series", json!({"id": series})).unwrap_err().contains("one occurrence"));
    let future = json!({"id": second, "scope": "this_and_future", "summary": "A"});
    assert!(session.call("update_event", future.clone()).unwrap_err().contains("split_series"));
    assert!(!super::session().call("update_event", future).unwrap_err().contains("split_series"));
}

#[test]
fn a_repeating_parent_reopens_its_subtasks_and_a_cycle_ends() {
    let mut session = session();
    let parent =
        put(&mut session, "VTODO", "p", "SUMMARY:Clean\nDTSTART:20270104T090000Z\nRRULE:FREQ=WEEKLY\nRELATED-TO:b");
    put(&mut session, "VTODO", "a", "SUMMARY:Sweep\nSTATUS:COMPLETED\nRELATED-TO:p");
    put(&mut session, "VTODO", "b", "SUMMARY:Polish\nSTATUS:CANCELLED\nRELATED-TO:a");
    session.call("complete_task", json!({"id": parent, "with_subtasks": true})).unwrap();
    assert_eq!(summaries(&session.call("list_tasks", json!({"all_open": true})).unwrap()), ["Clean", "Sweep"]);
    assert!(
        notes(&session.call("delete_task", json!({"id": parent, "with_subtasks": true})).unwrap())
            .contains("2 subtasks")
    );
    assert!(session.dav.list("work").is_empty() && session.writes().last().unwrap().url.ends_with("/p"));
}

#[test]
fn a_tree_is_taken_up_to_the_limit_of_a_plan() {
    let mut session = session();
    let root = json!({"id": put(&mut session, "VTODO", "p", "SUMMARY:Root"), "with_subtasks": true});
    (0..100).for_each(|number| drop(put(&mut session, "VTODO", &number.to_string(), "RELATED-TO:p")));
    assert!(
        session.call("delete_task", root.clone()).unwrap_err().contains("101 writes") && session.writes().is_empty()
    );
    session.dav.remove("work", "0").unwrap();
    session.round_trip = 200;
    assert_eq!(session.call("delete_task", root).unwrap()["deleted"], true);
}

#[test]
fn changes_are_listed_newest_first_within_the_allow_list() {
    let mut session = session();
    put_event(&mut session, "a.ics", WEEKLY);
    let second = occurrences(&mut session).remove(1);
    for (tool, arguments) in [
        ("create_task", json!({"calendar_id": "home", "summary": "Private"})),
        ("delete_event", json!({"id": second})),
        ("undo_change", json!({})),
    ] {
        session.call(tool, arguments).unwrap();
        session.advance(1_000);
    }
    session.restart_with(&[SETTINGS[1], ("CALDAV_CALENDARS", "work")]).unwrap();
    let changes = session.call("list_changes", json!({})).unwrap()["changes"].take();
    let entries =
        json!([{"id": session.dav.id("e1", "work", "a.ics"), "summary": "Sync", "when": "Mon 2027-01-11 09:00"}]);
    let meant = json!([
        {"change_id": changes[0]["change_id"], "at": "2027-01-01T11:00:02Z", "tool": "undo_change", "entries": entries},
        {"change_id": changes[1]["change_id"], "at": "2027-01-01T11:00:01Z", "tool": "delete_event", "entries": entries, "undone": true},
    ]);
    assert_eq!(changes, meant);
}
