//! apply_changes, splits, subtasks, and the list of changes.

use super::{notes, put, put_event, rows, summaries, try_session};
use crate::support::Session;
use serde_json::{Value, json};

const SETTINGS: [(&str, &str); 2] = [
    ("CALDAV_EXTRA_TOOLS", "true"),
    ("CALDAV_HISTORY_DIR", "history"),
];
const WEEKLY: &str =
    "DTSTART:20270104T090000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT=4\nSUMMARY:Sync";
const GUESTS: &str = "ORGANIZER:mailto:alice@example.test\nATTENDEE:mailto:bob@example.test";

fn session() -> Session {
    try_session(&SETTINGS).unwrap()
}

/// Calls apply_changes with these tools and their arguments.
fn apply(session: &mut Session, changes: &[(&str, Value)]) -> Result<Value, String> {
    let changes: Value = changes
        .iter()
        .map(|(tool, arguments)| json!({"tool": tool, "arguments": arguments}))
        .collect();
    session.call("apply_changes", json!({"changes": changes}))
}

/// The ids of the coming events and occurrences.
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
    let meeting = put_event(
        &mut session,
        "b.ics",
        &format!("DTSTART:20270105T090000Z\n{GUESTS}"),
    );
    let changes = [
        ("delete_event", json!({"id": ids[0]})),
        ("delete_event", json!({"id": meeting})),
        (
            "update_event",
            json!({"id": ids[1], "start": "2027-01-11T12:00"}),
        ),
        ("update_event", json!({"id": ids[2], "summary": "Sync"})),
    ];
    let result = apply(&mut session, &changes).unwrap();
    let question = [
        "Apply 4 changes (2 deletions, 2 edits) in calendar \"Work\"?",
        "This concerns 3 events (\"Sync\"), dated Mon 2027-01-04 to Mon 2027-01-11. It deletes 2 \
         events (\"Sync\"), dated Mon 2027-01-04 to Tue 2027-01-05. 1 gets another time, dated Mon \
         2027-01-11.",
        "1 change may notify other people. This cannot be undone. Times are in Europe/Berlin.",
        "1. Delete one occurrence of \"Sync\" (Mon 2027-01-04 10:00-11:00).",
        "2. [notifies] Delete the event (Tue 2027-01-05 10:00) with 1 attendee. Its attendees \
         may be notified.",
        "3. Change the start of one occurrence of \"Sync\" (Mon 2027-01-11 \
         10:00-11:00). It will be on Mon 2027-01-11 12:00-13:00.",
        "4. It is so already: nothing is written.",
    ];
    assert_eq!(session.questions, [question.join("\n")]);
    assert_eq!(
        (session.writes().len(), &result["applied"], &result["count"]),
        (2, &json!(true), &json!(4))
    );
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
            arguments["id"] = put_event(
                &mut session,
                &format!("{number}.ics"),
                "DTSTART:20270104T090000Z",
            )
            .into();
            (tool, arguments)
        };
        let changes: Vec<_> = (0..50).map(change).collect();
        (session.round_trip, session.host, session.route) =
            (200, "claude-code", crate::support::Route::Token);
        assert_eq!(
            apply(&mut session, &changes).unwrap()["count"],
            50,
            "{tool}"
        );
        assert_eq!(
            session.call("undo_change", json!({})).unwrap()["undone"],
            true,
            "{tool}"
        );
    }
}

#[test]
fn a_batch_gets_round_nothing_and_a_bad_change_is_named_by_its_position() {
    let mut session = try_session(&[
        SETTINGS[0],
        SETTINGS[1],
        ("CALDAV_DENY_TOOLS", "delete_task"),
        ("CALDAV_CALENDARS", "work"),
    ])
    .unwrap();
    let id = put_event(&mut session, "a.ics", "DTSTART:20270104T090000Z");
    let task = put(&mut session, "VTODO", "b.ics", "SUMMARY:Task");
    let elsewhere = session.dav.id("e1", "home", "a.ics");
    for (bad, cause) in [
        (("delete_task", json!({"id": task})), "must be one of"),
        (("undo_change", json!({})), "must be one of"),
        (("apply_changes", json!({})), "must be one of"),
        (("list_events", json!({})), "must be one of"),
        (
            ("delete_event", json!({"id": elsewhere})),
            "CALDAV_CALENDARS",
        ),
        (
            ("update_task", json!({"id": task, "titel": "A"})),
            "Unknown argument",
        ),
        (
            ("update_event", json!({"id": id, "summary": "A"})),
            "An earlier change",
        ),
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
    let changes = ["a", "b"]
        .map(|name| put_event(&mut session, name, WEEKLY))
        .map(|id| json!({"tool": "delete_event", "arguments": {"id": id}}));
    let rival = |session: &mut Session| drop(put_event(session, "b", "DTSTART:20270104T100000Z"));
    let refusal = session
        .call_while_asked("apply_changes", json!({"changes": changes}), rival)
        .unwrap_err();
    assert!(
        refusal.contains("Conflict")
            && session.writes().is_empty()
            && session.disk.files.is_empty(),
        "{refusal}"
    );
}

#[test]
fn a_split_at_the_first_occurrence_is_an_edit_and_one_with_attendees_is_refused() {
    let mut session = session();
    put_event(&mut session, "a.ics", WEEKLY);
    let first = occurrences(&mut session).remove(0);
    let result = session
        .call("split_series", json!({"id": first, "summary": "New"}))
        .unwrap();
    assert_eq!(
        (
            &result["id"],
            session.writes().len(),
            session.questions.len()
        ),
        (&result["old_id"], 1, 1)
    );
    let series = put_event(&mut session, "a.ics", &format!("{WEEKLY}\n{GUESTS}"));
    let second = occurrences(&mut session).remove(1);
    assert!(
        session
            .call("split_series", json!({"id": second}))
            .unwrap_err()
            .contains("attendees")
    );
    assert!(
        session
            .call("split_series", json!({"id": series}))
            .unwrap_err()
            .contains("one occurrence")
    );
    let future = json!({"id": second, "scope": "this_and_future", "summary": "A"});
    assert!(
        session
            .call("update_event", future.clone())
            .unwrap_err()
            .contains("split_series")
    );
    assert!(
        !super::session()
            .call("update_event", future)
            .unwrap_err()
            .contains("split_series")
    );
}

#[test]
fn a_repeating_parent_reopens_its_subtasks_and_a_cycle_ends() {
    let mut session = session();
    let parent = put(
        &mut session,
        "VTODO",
        "p",
        "SUMMARY:Clean\nDTSTART:20270104T090000Z\nRRULE:FREQ=WEEKLY\nRELATED-TO:b",
    );
    put(
        &mut session,
        "VTODO",
        "a",
        "SUMMARY:Sweep\nSTATUS:COMPLETED\nRELATED-TO:p",
    );
    put(
        &mut session,
        "VTODO",
        "b",
        "SUMMARY:Polish\nSTATUS:CANCELLED\nRELATED-TO:a",
    );
    session
        .call(
            "complete_task",
            json!({"id": parent, "with_subtasks": true}),
        )
        .unwrap();
    assert_eq!(
        summaries(
            &session
                .call("list_tasks", json!({"all_open": true}))
                .unwrap()
        ),
        ["Clean", "Sweep"]
    );
    assert!(
        notes(
            &session
                .call("delete_task", json!({"id": parent, "with_subtasks": true}))
                .unwrap()
        )
        .contains("2 subtasks")
    );
    assert!(
        session.dav.list("work").is_empty() && session.writes().last().unwrap().url.ends_with("/p")
    );
}

#[test]
fn a_tree_is_taken_up_to_the_limit_of_a_plan() {
    let mut session = session();
    let root =
        json!({"id": put(&mut session, "VTODO", "p", "SUMMARY:Root"), "with_subtasks": true});
    for number in 0..100 {
        put(&mut session, "VTODO", &number.to_string(), "RELATED-TO:p");
    }
    assert!(
        session
            .call("delete_task", root.clone())
            .unwrap_err()
            .contains("101 writes")
            && session.writes().is_empty()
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
        (
            "create_task",
            json!({"calendar_id": "home", "summary": "Private"}),
        ),
        ("delete_event", json!({"id": second})),
        ("undo_change", json!({})),
    ] {
        session.call(tool, arguments).unwrap();
        session.advance(1_000);
    }
    session
        .restart_with(&[SETTINGS[1], ("CALDAV_CALENDARS", "work")])
        .unwrap();
    let changes = session.call("list_changes", json!({})).unwrap()["changes"].take();
    let id = session.dav.id("e1", "work", "a.ics");
    let entries = json!([{"id": id, "summary": "Sync", "when": "Mon 2027-01-11 09:00"}]);
    let meant = json!([
        {
            "change_id": changes[0]["change_id"], "at": "2027-01-01T11:00:02Z",
            "tool": "undo_change", "entries": entries,
        },
        {
            "change_id": changes[1]["change_id"], "at": "2027-01-01T11:00:01Z",
            "tool": "delete_event", "entries": entries, "undone": true,
        },
    ]);
    assert_eq!(changes, meant);
}

/// The month, day and time of each occurrence until March.
fn times(session: &mut Session) -> Vec<String> {
    let listed = session
        .call("list_events", json!({"to": "2027-03-01"}))
        .unwrap();
    super::rows(&listed)
        .iter()
        .map(|row| row["when"].as_str().unwrap()[9..].to_owned())
        .collect()
}

#[test]
fn an_occurrences_id_is_refused_once_an_earlier_change_has_moved_split_or_removed_its_slot() {
    let mut session = session();
    let series = put_event(&mut session, "a.ics", WEEKLY);
    let ids = occurrences(&mut session);
    let shift = |start| {
        (
            "update_event",
            json!({"id": ids[0], "scope": "entire_series", "start": start}),
        )
    };
    let delete = |number: usize| ("delete_event", json!({"id": ids[number]}));
    let split = ("split_series", json!({"id": ids[1], "summary": "New"}));
    for earlier in [
        shift("2027-01-11T10:00"),
        shift("2027-01-04T11:00"),
        (
            "split_series",
            json!({"id": ids[0], "start": "2027-01-11T10:00"}),
        ),
        split.clone(),
        (
            "update_event",
            json!({"id": series, "recurrence": "FREQ=WEEKLY;COUNT=2"}),
        ),
        delete(2),
    ] {
        let refusal = apply(&mut session, &[earlier, delete(2)]).unwrap_err();
        assert!(
            refusal.starts_with("Change 2") && refusal.contains("Put this change before that one"),
            "{refusal}"
        );
    }
    assert!(session.writes().is_empty());
    apply(&mut session, &[delete(2), shift("2027-01-11T10:00")]).unwrap();
    assert_eq!(
        times(&mut session),
        ["01-11 10:00", "01-18 10:00", "02-01 10:00"]
    );
    session.call("undo_change", json!({})).unwrap();
    apply(&mut session, &[split, delete(0)]).unwrap();
    assert_eq!(
        times(&mut session),
        ["01-11 10:00", "01-18 10:00", "01-25 10:00"]
    );
}

#[test]
fn a_moved_occurrence_gets_the_start_that_its_series_is_given_by_it() {
    for (tool, start, expected) in [
        (
            "split_series",
            "2027-01-12T18:00",
            ["01-04 10:00", "01-12 18:00", "01-19 18:00", "01-27 08:00"],
        ),
        (
            "update_event",
            "2027-01-12T18:00",
            ["01-05 18:00", "01-12 18:00", "01-19 18:00", "01-27 08:00"],
        ),
        (
            "update_event",
            "2027-01-11T10:00",
            ["01-04 10:00", "01-11 10:00", "01-18 10:00", "01-27 08:00"],
        ),
    ] {
        let mut session = session();
        put_event(&mut session, "a.ics", WEEKLY);
        let ids = occurrences(&mut session);
        session
            .call(
                "update_event",
                json!({"id": ids[1], "start": "2027-01-12T08:00", "end": "2027-01-12T08:30"}),
            )
            .unwrap();
        session
            .call(
                "update_event",
                json!({"id": ids[3], "start": "2027-01-27T08:00"}),
            )
            .unwrap();
        let mut arguments = json!({"id": ids[1], "start": start});
        if tool == "update_event" {
            arguments["scope"] = "entire_series".into();
        }
        let result = session.call(tool, arguments).unwrap();
        assert_eq!(times(&mut session), expected);
        let (question, new) = (&session.questions[0], expected[1]);
        assert!(
            question.contains(&format!("2027-{new}-{}:30 Europe/Berlin.", &new[6..8])),
            "{question}"
        );
        assert_eq!(
            notes(&result).contains("1 occurrence that was moved on its own"),
            new != "01-11 10:00"
        );
    }
}

#[test]
fn a_split_a_restore_and_a_repeating_task_are_each_one_plain_question() {
    let mut session = try_session(&[SETTINGS[0]]).unwrap();
    let series = put_event(
        &mut session,
        "a.ics",
        &format!("{WEEKLY}\nEXDATE:20270111T090000Z"),
    );
    let task = put(
        &mut session,
        "VTODO",
        "t",
        "DUE;VALUE=DATE:20270105\nRRULE:FREQ=DAILY;COUNT=2",
    );
    session
        .call(
            "update_event",
            json!({"id": series, "restore": ["2027-01-11"]}),
        )
        .unwrap();
    let third = occurrences(&mut session).remove(2);
    session
        .call(
            "split_series",
            json!({"id": third, "start": "2027-01-18T18:00"}),
        )
        .unwrap();
    session.call("delete_task", json!({"id": task})).unwrap();
    let brief = |question: &String| {
        let known = [
            " Europe/Berlin",
            " in calendar work",
            "\nNobody is notified. This cannot be undone.",
        ];
        known
            .iter()
            .fold(question.clone(), |text, known| text.replace(known, ""))
    };
    assert_eq!(
        session.questions.iter().map(brief).collect::<Vec<_>>(),
        [
            "Bring back deleted occurrences of the whole event series (every week on Monday; 3 \
             occurrences, first on Mon 2027-01-04 10:00-11:00)?\nIt brings back 1 deleted \
             occurrence: Mon 2027-01-11 10:00.",
            "Split the event series (every week on Monday; 4 occurrences, first on Mon \
             2027-01-04 10:00-11:00)?\nA new series takes over at Mon 2027-01-18 10:00-11:00, \
             with a change to its start. The \
             occurrence on Mon 2027-01-18 10:00 will be on Mon 2027-01-18 18:00-19:00. The later \
             ones follow. The old series keeps 2 occurrences.",
            "Delete the whole task series (every day; 2 occurrences, first due Tue 2027-01-05)?",
        ]
    );
}

#[test]
fn a_batch_warns_of_the_clashes_and_duplicates_that_are_there_once_all_of_it_is_made() {
    type Changes = Vec<(&'static str, Value)>;
    let warnings = |changes: &dyn Fn(&str, &str) -> Changes| {
        let mut session = session();
        let [a, b] = [("a", "09"), ("b", "13")].map(|(name, hour)| {
            put_event(
                &mut session,
                name,
                &format!("DTSTART:20270104T{hour}0000Z\nDURATION:PT1H"),
            )
        });
        let result = apply(&mut session, &changes(&a, &b)).unwrap();
        // A note names an event by its ref, which is replaced here by the name of the event.
        let created = [0, 1].map(|index| result["results"][index]["id"].as_str().unwrap());
        let names = [&a, &b, created[0], created[1]]
            .into_iter()
            .zip(["A", "B", "first", "second"]);
        let names: Vec<_> = names.collect();
        let day = json!({"from": "2027-01-04", "to": "2027-01-04", "view": "agenda"});
        let mut text = notes(&result);
        for row in rows(&session.call("list_events", day).unwrap()) {
            let found = session
                .call("get_event", json!({"id": row["ref"]}))
                .unwrap();
            let (_, name) = names
                .iter()
                .find(|(id, _)| found["event"]["id"] == *id)
                .unwrap();
            text = text.replace(row["ref"].as_str().unwrap(), name);
        }
        text.replace("2027-01-04T", "").replace(":00+01:00", "")
    };
    let to = |id: &str, time: &str| {
        (
            "update_event",
            json!({"id": id, "start": format!("2027-01-04T{time}")}),
        )
    };
    assert_eq!(
        warnings(&|a, b| vec![to(a, "14:00"), to(b, "10:00")]),
        "null"
    );
    assert_eq!(
        warnings(&|a, b| vec![to(a, "14:00"), ("delete_event", json!({"id": b}))]),
        "null"
    );
    assert_eq!(
        warnings(&|a, b| vec![to(a, "17:00"), to(b, "17:30")]),
        r#"["Change 1: It clashes with B (17:30 to 18:30).","Change 2: It clashes with A (17:00 to 18:00)."]"#
    );
    assert_eq!(
        warnings(&|a, b| vec![
            to(a, "14:00"),
            ("update_event", json!({"id": b, "summary": "New"}))
        ]),
        r#"["Change 1: It clashes with B (14:00 to 15:00)."]"#
    );
    let create = (
        "create_event",
        json!({"calendar_id": "home", "summary": "Twice", "start": "2027-01-04T20:00"}),
    );
    let twice = warnings(&|_, _| vec![create.clone(); 2]);
    assert!(
        twice.contains("Change 1: It duplicates second.")
            && twice.contains("Change 2: It duplicates first."),
        "{twice}"
    );
}

#[test]
fn a_batch_gives_the_title_of_what_a_change_clashes_with() {
    let mut session = session();
    let lines = "SUMMARY:Dentist\nDTSTART:20270104T090000Z\nDURATION:PT1H";
    put(&mut session, "VEVENT", "dentist", lines);
    let call = json!({"calendar_id": "home", "summary": "Call", "start": "2027-01-04T10:30"});
    let result = apply(&mut session, &[("create_event", call)]).unwrap();
    let conflict = &result["results"][0]["conflicts"][0];
    assert_eq!(conflict["summary"], "Dentist");
    assert_eq!(result["untrusted"], true);
    assert!(notes(&result).contains(conflict["ref"].as_str().unwrap()));
}

/// Stores a parent with these lines, and an open, a completed and a cancelled subtask. Returns the
/// parent's id.
fn put_tree(session: &mut Session, parent: &str) -> String {
    for status in ["NEEDS-ACTION", "COMPLETED", "CANCELLED"] {
        put(
            session,
            "VTODO",
            status,
            &format!("STATUS:{status}\nRELATED-TO:p"),
        );
    }
    put(session, "VTODO", "p", parent)
}

#[test]
fn a_batch_counts_the_subtasks_that_go_along_and_says_what_holds_for_all_once() {
    let mut session = session();
    let parent = put_tree(&mut session, "SUMMARY:Root");
    let create = (
        "create_task",
        json!({"calendar_id": "home", "summary": "A"}),
    );
    apply(
        &mut session,
        &[
            ("delete_task", json!({"id": parent, "with_subtasks": true})),
            create,
        ],
    )
    .unwrap();
    let lines: Vec<_> = session.questions[0].lines().collect();
    assert_eq!(
        lines[..5],
        [
            "Apply 2 changes (counting subtasks: 1 creation, 4 deletions) in calendars home and \
             work?",
            "This concerns 5 tasks. It deletes 4 tasks.",
            "Nobody is notified. It can be undone for 30 days. Times are in Europe/Berlin.",
            "1. Delete the task (no date) in calendar work, and delete 3 subtasks under it.",
            "    1. Delete the task (no date) in calendar work.",
        ]
    );
}

#[test]
fn a_new_subtask_goes_to_its_parents_calendar_and_is_not_left_behind_unsaid() {
    let mut session = try_session(&[SETTINGS[0], ("CALDAV_DEFAULT_CALENDAR", "home")]).unwrap();
    let parent = put(&mut session, "VTODO", "p", "SUMMARY:Root");
    let create = (
        "create_task",
        json!({"summary": "New", "parent_id": parent}),
    );
    for later in [
        (
            "move_task",
            json!({"id": parent, "destination_calendar_id": "home"}),
        ),
        ("delete_task", json!({"id": parent, "with_subtasks": true})),
        (
            "complete_task",
            json!({"id": parent, "with_subtasks": true}),
        ),
    ] {
        let refusal = apply(&mut session, &[create.clone(), later]).unwrap_err();
        assert!(
            refusal.starts_with("Change 2 (index 1): Subtask") && refusal.contains("later call"),
            "{refusal}"
        );
    }
    let result = apply(
        &mut session,
        &[create, ("delete_task", json!({"id": parent}))],
    )
    .unwrap();
    assert!(
        notes(&result).contains("It leaves 1 subtask (1 open)"),
        "{result}"
    );
    assert_eq!(
        ["work", "home"].map(|calendar| session.dav.list(calendar).len()),
        [1, 0]
    );
}

#[test]
fn the_notes_of_a_completion_say_what_became_of_each_task() {
    let weekly = "DTSTART;VALUE=DATE:20261201\nDUE;VALUE=DATE:20261201\nRRULE:FREQ=WEEKLY";
    let mut session = session();
    let parent = put_tree(&mut session, "SUMMARY:Root");
    let repeating = put(
        &mut session,
        "VTODO",
        "r",
        &format!("{weekly}\nRELATED-TO:p"),
    );
    let mut notes_on =
        |arguments| session.call("complete_task", arguments).unwrap()["notes"].take();
    let reopen = json!({"id": parent, "with_subtasks": true, "done": false});
    assert_eq!(
        notes_on(reopen.clone()),
        json!([
            "It includes 1 subtask.",
            "The task was already open, so only its subtasks change."
        ])
    );
    assert_eq!(
        notes_on(reopen),
        json!(["The task was already open, so nothing was written."])
    );
    assert_eq!(
        notes_on(json!({"id": parent, "with_subtasks": true})),
        json!([
            "It includes 3 subtasks.",
            format!(
                "Subtask {repeating}: It repeats, so one occurrence is completed and it stays open."
            ),
            format!("Subtask {repeating}: Passed over: 4 missed occurrences."),
        ])
    );

    let mut session = self::session();
    let parent = put_tree(&mut session, &weekly.replace("20261201", "20270105"));
    assert_eq!(
        session
            .call("complete_task", json!({"id": parent}))
            .unwrap()["notes"],
        json!([
            "Left open: 1 subtask.",
            "The task is open again, but not 1 completed subtask under it."
        ])
    );
}

#[test]
fn the_heading_of_a_batch_begins_with_whole_series() {
    let mut session = super::try_session(&[("CALDAV_EXTRA_TOOLS", "true")]).unwrap();
    let changes = [("a.ics", ""), ("b.ics", "\nRRULE:FREQ=DAILY")].map(|(name, rule)| {
        let id = super::put_event(
            &mut session,
            name,
            &format!("DTSTART:20270104T080000Z{rule}"),
        );
        json!({"tool": "delete_event", "arguments": {"id": id}})
    });
    session
        .call("apply_changes", json!({"changes": changes}))
        .unwrap();
    assert!(
        session.questions[0].contains("Apply 2 changes (1 whole-series deletion, 1 deletion) in")
    );
}
