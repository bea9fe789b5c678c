//! Ticking off tasks, and taking that back. Today is Friday 2026-12-25.

use super::entries::{lines_except, task};
use super::one_entry::{OneEntry, SERIES, STAMP, assert_says, column};
use serde_json::{Value, json};

const COMPLETE: &str = "complete_task";
const THREE_MONDAYS: &str =
    "DTSTART;VALUE=DATE:20270104 | DUE;VALUE=DATE:20270105 | RRULE:FREQ=WEEKLY;COUNT=3";
const MONDAYS: [&str; 3] = [
    "VALUE=DATE:20270104",
    "VALUE=DATE:20270111",
    "VALUE=DATE:20270118",
];

fn tick(desk: &mut OneEntry, slot: &str) -> Value {
    desk.call(COMPLETE, slot, json!({}))
}

fn untick(desk: &mut OneEntry, slot: &str) -> Value {
    desk.call(COMPLETE, slot, json!({"done": false}))
}

/// The due dates of the open occurrences from November to January.
fn open(desk: &mut OneEntry) -> String {
    let listed = desk.list("tasks", "2026-11-01", "2027-02-01");
    column(&listed["tasks"], "/due/value")
        .iter()
        .map(|due| &due[5..10])
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_single_task_is_completed_and_reopened() {
    let mut desk = OneEntry::with(&task(&["STATUS:IN-PROCESS | PERCENT-COMPLETE:40"]));
    let state = |desk: &OneEntry| {
        ["STATUS", "COMPLETED", "PERCENT-COMPLETE"].map(|name| desk.values(name).concat())
    };
    let result = tick(&mut desk, SERIES);
    assert_eq!(
        (&result["completed"], result.get("next")),
        (&json!("2026-12-25T12:00:00.000Z"), None)
    );
    assert_eq!(state(&desk), ["COMPLETED", STAMP, "100"]);
    desk.changes_nothing(COMPLETE, SERIES, json!({}));
    assert_eq!(untick(&mut desk, SERIES)["status"], "NEEDS-ACTION");
    assert_eq!(state(&desk), ["NEEDS-ACTION", "", ""]);
    desk.changes_nothing(COMPLETE, SERIES, json!({"done": false}));
}

#[test]
fn the_earliest_occurrence_rolls_the_series_on_and_can_be_brought_back() {
    let ics = task(&[THREE_MONDAYS]);
    let mut desk = OneEntry::with(&ics);
    let result = tick(&mut desk, MONDAYS[0]);
    assert_eq!(
        [&result["id"], &result["next"]["id"]],
        [&desk.id(MONDAYS[0]), &desk.id(MONDAYS[1])]
    );
    assert_eq!(
        ["DTSTART", "DUE", "RRULE"].map(|name| desk.values(name)),
        [
            [MONDAYS[1]],
            ["VALUE=DATE:20270112"],
            ["FREQ=WEEKLY;COUNT=2"]
        ]
    );
    assert_eq!(
        desk.changes_nothing(COMPLETE, MONDAYS[0], json!({}))["status"],
        "COMPLETED"
    );
    untick(&mut desk, MONDAYS[0]);
    let stamps = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];
    assert_eq!(
        lines_except(&desk.stored(), &stamps),
        lines_except(&ics, &stamps)
    );
}

#[test]
fn a_task_without_a_start_recurs_from_its_due_time_on_the_wall_clock() {
    let mut desk = OneEntry::with(&task(&[
        "DUE;TZID=Europe/Berlin:20270327T023000 | RRULE:FREQ=DAILY",
    ]));
    for day in ["28", "29"] {
        tick(&mut desk, SERIES);
        assert_eq!(
            desk.values("DUE"),
            [format!("TZID=Europe/Berlin:202703{day}T023000")]
        );
    }
    untick(&mut desk, "20270328T013000Z");
    assert_eq!(desk.values("DUE"), ["TZID=Europe/Berlin:20270328T023000"]);
    assert!(desk.values("DTSTART").is_empty());
}

#[test]
fn the_last_occurrence_closes_the_task() {
    let mut desk = OneEntry::with(&task(&[THREE_MONDAYS]));
    let has_next = MONDAYS.map(|slot| tick(&mut desk, slot).get("next").is_some());
    assert_eq!(
        (has_next, desk.values("STATUS"), open(&mut desk)),
        ([true, true, false], vec!["COMPLETED".into()], "".into())
    );
    untick(&mut desk, MONDAYS[2]);
    assert_eq!(open(&mut desk), "01-19");
}

#[test]
fn a_later_occurrence_gets_a_completed_override_which_rolling_passes() {
    let mut desk = OneEntry::with(&task(&[THREE_MONDAYS]));
    tick(&mut desk, MONDAYS[1]);
    assert_eq!(
        [desk.values("RECURRENCE-ID"), desk.values("STATUS")],
        [[MONDAYS[1]], ["COMPLETED"]]
    );
    assert_eq!(open(&mut desk), "01-05 01-19");
    assert_eq!(tick(&mut desk, SERIES)["next"]["id"], desk.id(MONDAYS[2]));
    assert_eq!(open(&mut desk), "01-19");
}

/// Every order of ticking off the three, then every one of them taken back.
#[test]
fn whatever_the_order_an_occurrence_can_be_reopened() {
    let orders = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    for (order, reopened) in orders
        .into_iter()
        .flat_map(|order| [0, 1, 2].map(|reopened| (order, reopened)))
    {
        let mut desk = OneEntry::with(&task(&[THREE_MONDAYS]));
        let mut left = vec!["01-05", "01-12", "01-19"];
        let dues = left.clone();
        for index in order {
            tick(&mut desk, MONDAYS[index]);
            left.retain(|&due| due != dues[index]);
            assert_eq!(open(&mut desk), left.join(" "), "{order:?}");
        }
        desk.changes_nothing(COMPLETE, MONDAYS[reopened], json!({}));
        let result = untick(&mut desk, MONDAYS[reopened]);
        let open = open(&mut desk);
        assert!(
            open.starts_with(dues[reopened]),
            "{order:?} {reopened} {open}"
        );
        assert_eq!(
            result.get("notes").is_some(),
            open != dues[reopened],
            "{order:?} {reopened} {open}"
        );
    }
}

#[test]
fn a_series_id_passes_over_what_was_missed_and_an_occurrence_id_does_not() {
    let mut desk = OneEntry::with(&task(&[
        "DUE;VALUE=DATE:20261127 | RRULE:FREQ=WEEKLY;COUNT=6",
    ]));
    tick(&mut desk, "VALUE=DATE:20261127");
    assert_eq!(open(&mut desk), "12-04 12-11 12-18 12-25 01-01");
    let result = tick(&mut desk, SERIES);
    assert_eq!(result["id"], desk.id("VALUE=DATE:20261204"));
    assert_says(&result["notes"], "2 missed");
    assert_eq!(open(&mut desk), "12-25 01-01");
    assert_says(
        &untick(&mut desk, "VALUE=DATE:20261204")["notes"],
        "2 later",
    );
    assert_eq!(open(&mut desk), "12-04 12-11 12-18 12-25 01-01");
}

#[test]
fn a_missed_occurrence_with_changes_of_its_own_stays_open_and_is_not_counted() {
    let edited = "RECURRENCE-ID;VALUE=DATE:20261211 | DUE;VALUE=DATE:20261212";
    let mut desk = OneEntry::with(&task(&[
        "DUE;VALUE=DATE:20261204 | RRULE:FREQ=WEEKLY;COUNT=4",
        edited,
    ]));
    assert_says(&tick(&mut desk, SERIES)["notes"], "1 missed");
    assert_eq!(open(&mut desk), "12-12 12-25");
    tick(&mut desk, SERIES);
    assert_eq!(open(&mut desk), "12-25");
}

#[test]
fn an_occurrence_that_was_postponed_is_completed_with_its_changes() {
    let mut desk = OneEntry::with(&task(&[THREE_MONDAYS]));
    desk.call("update_task", MONDAYS[0], json!({"due": "2027-01-08"}));
    assert_eq!(
        tick(&mut desk, SERIES)["task"]["due"]["value"],
        "2027-01-08"
    );
    assert_eq!(open(&mut desk), "01-12 01-19");
    untick(&mut desk, MONDAYS[0]);
    assert_eq!(open(&mut desk), "01-08 01-12 01-19");
}

#[test]
fn rolling_passes_deleted_days_and_months_without_that_date() {
    let mut desk = OneEntry::with(&task(&[
        "DUE:20270131 | RRULE:FREQ=MONTHLY;COUNT=4 | EXDATE:20270331",
    ]));
    tick(&mut desk, SERIES);
    assert_eq!(desk.starts(), "05-31 07-31");
    untick(&mut desk, "VALUE=DATE:20270131");
    assert_eq!(desk.starts(), "01-31 05-31 07-31");
}

#[test]
fn a_series_that_cannot_roll_gets_overrides_and_is_not_ended() {
    for (rule, left) in [
        ("RRULE:FREQ=WEEKLY;COUNT=2 | RDATE:20270114", "01-11 01-14"),
        ("RRULE:RSCALE=HEBREW;FREQ=YEARLY", ""),
    ] {
        let mut desk = OneEntry::with(&task(&[&format!(
            "DUE;VALUE=DATE:20270104 | STATUS:NEEDS-ACTION | {rule}"
        )]));
        tick(&mut desk, SERIES);
        assert_eq!(
            desk.values("STATUS"),
            ["NEEDS-ACTION", "COMPLETED"],
            "{rule}"
        );
        assert_eq!(open(&mut desk), left);
    }
}

#[test]
fn a_date_that_the_rule_never_had_is_refused() {
    let mut desk = OneEntry::with(&task(&[THREE_MONDAYS]));
    for (slot, done) in [
        ("VALUE=DATE:20261229", true),
        ("VALUE=DATE:20261229", false),
        ("VALUE=DATE:20270125", true),
    ] {
        assert_says(
            desk.refusal(COMPLETE, slot, json!({"done": done})),
            "no such occurrence",
        );
    }
}
