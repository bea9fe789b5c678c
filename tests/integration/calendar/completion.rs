//! Completing tasks, and reopening them. Today is Friday 2026-12-25.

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

fn complete(fixture: &mut OneEntry, slot: &str) -> Value {
    fixture.call(COMPLETE, slot, json!({}))
}

fn reopen(fixture: &mut OneEntry, slot: &str) -> Value {
    fixture.call(COMPLETE, slot, json!({"done": false}))
}

/// The due dates of the open occurrences from November to January.
fn open_due_dates(fixture: &mut OneEntry) -> String {
    let listed = fixture.list("tasks", "2026-11-01", "2027-02-01");
    column(&listed["tasks"], "/due/value")
        .iter()
        .map(|due| &due[5..10])
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_single_task_is_completed_and_reopened() {
    let mut fixture = OneEntry::with(&task(&["STATUS:IN-PROCESS | PERCENT-COMPLETE:40"]));
    let state = |fixture: &OneEntry| {
        ["STATUS", "COMPLETED", "PERCENT-COMPLETE"].map(|name| fixture.values(name).concat())
    };
    let result = complete(&mut fixture, SERIES);
    assert_eq!(
        (&result["completed"], result.get("next")),
        (&json!("2026-12-25T12:00:00.000Z"), None)
    );
    assert_eq!(state(&fixture), ["COMPLETED", STAMP, "100"]);
    fixture.changes_nothing(COMPLETE, SERIES, json!({}));
    assert_eq!(reopen(&mut fixture, SERIES)["status"], "NEEDS-ACTION");
    assert_eq!(state(&fixture), ["NEEDS-ACTION", "", ""]);
    fixture.changes_nothing(COMPLETE, SERIES, json!({"done": false}));
}

#[test]
fn the_earliest_occurrence_rolls_the_series_on_and_can_be_brought_back() {
    let ics = task(&[THREE_MONDAYS]);
    let mut fixture = OneEntry::with(&ics);
    let result = complete(&mut fixture, MONDAYS[0]);
    assert_eq!(
        [&result["id"], &result["next"]["id"]],
        [&fixture.id(MONDAYS[0]), &fixture.id(MONDAYS[1])]
    );
    assert_eq!(
        ["DTSTART", "DUE", "RRULE"].map(|name| fixture.values(name)),
        [
            [MONDAYS[1]],
            ["VALUE=DATE:20270112"],
            ["FREQ=WEEKLY;COUNT=2"]
        ]
    );
    assert_eq!(
        fixture.changes_nothing(COMPLETE, MONDAYS[0], json!({}))["status"],
        "COMPLETED"
    );
    reopen(&mut fixture, MONDAYS[0]);
    let stamps = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];
    assert_eq!(
        lines_except(&fixture.stored(), &stamps),
        lines_except(&ics, &stamps)
    );
}

#[test]
fn a_task_without_a_start_recurs_from_its_due_time_on_the_wall_clock() {
    let mut fixture = OneEntry::with(&task(&[
        "DUE;TZID=Europe/Berlin:20270327T023000 | RRULE:FREQ=DAILY",
    ]));
    for day in ["28", "29"] {
        complete(&mut fixture, SERIES);
        assert_eq!(
            fixture.values("DUE"),
            [format!("TZID=Europe/Berlin:202703{day}T023000")]
        );
    }
    reopen(&mut fixture, "20270328T013000Z");
    assert_eq!(
        fixture.values("DUE"),
        ["TZID=Europe/Berlin:20270328T023000"]
    );
    assert!(fixture.values("DTSTART").is_empty());
}

#[test]
fn the_last_occurrence_closes_the_task() {
    let mut fixture = OneEntry::with(&task(&[THREE_MONDAYS]));
    let has_next = MONDAYS.map(|slot| complete(&mut fixture, slot).get("next").is_some());
    assert_eq!(
        (
            has_next,
            fixture.values("STATUS"),
            open_due_dates(&mut fixture)
        ),
        ([true, true, false], vec!["COMPLETED".into()], "".into())
    );
    reopen(&mut fixture, MONDAYS[2]);
    assert_eq!(open_due_dates(&mut fixture), "01-19");
}

#[test]
fn a_later_occurrence_gets_a_completed_override_which_rolling_passes() {
    let mut fixture = OneEntry::with(&task(&[THREE_MONDAYS]));
    complete(&mut fixture, MONDAYS[1]);
    assert_eq!(
        [fixture.values("RECURRENCE-ID"), fixture.values("STATUS")],
        [[MONDAYS[1]], ["COMPLETED"]]
    );
    assert_eq!(open_due_dates(&mut fixture), "01-05 01-19");
    assert_eq!(
        complete(&mut fixture, SERIES)["next"]["id"],
        fixture.id(MONDAYS[2])
    );
    assert_eq!(open_due_dates(&mut fixture), "01-19");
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
        let mut fixture = OneEntry::with(&task(&[THREE_MONDAYS]));
        let mut left = vec!["01-05", "01-12", "01-19"];
        let dues = left.clone();
        for index in order {
            complete(&mut fixture, MONDAYS[index]);
            left.retain(|&due| due != dues[index]);
            assert_eq!(open_due_dates(&mut fixture), left.join(" "), "{order:?}");
        }
        fixture.changes_nothing(COMPLETE, MONDAYS[reopened], json!({}));
        let result = reopen(&mut fixture, MONDAYS[reopened]);
        let open_due_dates = open_due_dates(&mut fixture);
        assert!(
            open_due_dates.starts_with(dues[reopened]),
            "{order:?} {reopened} {open_due_dates}"
        );
        assert_eq!(
            result.get("notes").is_some(),
            open_due_dates != dues[reopened],
            "{order:?} {reopened} {open_due_dates}"
        );
    }
}

#[test]
fn a_series_id_passes_over_what_was_missed_and_an_occurrence_id_does_not() {
    let mut fixture = OneEntry::with(&task(&[
        "DUE;VALUE=DATE:20261127 | RRULE:FREQ=WEEKLY;COUNT=6",
    ]));
    complete(&mut fixture, "VALUE=DATE:20261127");
    assert_eq!(
        open_due_dates(&mut fixture),
        "12-04 12-11 12-18 12-25 01-01"
    );
    let result = complete(&mut fixture, SERIES);
    assert_eq!(result["id"], fixture.id("VALUE=DATE:20261204"));
    assert_says(&result["notes"], "2 missed");
    assert_eq!(open_due_dates(&mut fixture), "12-25 01-01");
    assert_says(
        &reopen(&mut fixture, "VALUE=DATE:20261204")["notes"],
        "2 later",
    );
    assert_eq!(
        open_due_dates(&mut fixture),
        "12-04 12-11 12-18 12-25 01-01"
    );
}

#[test]
fn a_missed_occurrence_with_changes_of_its_own_stays_open_and_is_not_counted() {
    let edited = "RECURRENCE-ID;VALUE=DATE:20261211 | DUE;VALUE=DATE:20261212";
    let mut fixture = OneEntry::with(&task(&[
        "DUE;VALUE=DATE:20261204 | RRULE:FREQ=WEEKLY;COUNT=4",
        edited,
    ]));
    assert_says(&complete(&mut fixture, SERIES)["notes"], "1 missed");
    assert_eq!(open_due_dates(&mut fixture), "12-12 12-25");
    complete(&mut fixture, SERIES);
    assert_eq!(open_due_dates(&mut fixture), "12-25");
}

#[test]
fn an_occurrence_that_was_postponed_is_completed_with_its_changes() {
    let mut fixture = OneEntry::with(&task(&[THREE_MONDAYS]));
    fixture.call("update_task", MONDAYS[0], json!({"due": "2027-01-08"}));
    assert_eq!(
        complete(&mut fixture, SERIES)["task"]["due"]["value"],
        "2027-01-08"
    );
    assert_eq!(open_due_dates(&mut fixture), "01-12 01-19");
    reopen(&mut fixture, MONDAYS[0]);
    assert_eq!(open_due_dates(&mut fixture), "01-08 01-12 01-19");
}

#[test]
fn rolling_passes_deleted_days_and_months_without_that_date() {
    let mut fixture = OneEntry::with(&task(&[
        "DUE:20270131 | RRULE:FREQ=MONTHLY;COUNT=4 | EXDATE:20270331",
    ]));
    complete(&mut fixture, SERIES);
    assert_eq!(fixture.starts(), "05-31 07-31");
    reopen(&mut fixture, "VALUE=DATE:20270131");
    assert_eq!(fixture.starts(), "01-31 05-31 07-31");
}

#[test]
fn a_series_that_cannot_roll_gets_overrides_and_is_not_ended() {
    for (rule, left) in [
        ("RRULE:FREQ=WEEKLY;COUNT=2 | RDATE:20270114", "01-11 01-14"),
        ("RRULE:RSCALE=HEBREW;FREQ=YEARLY", ""),
    ] {
        let mut fixture = OneEntry::with(&task(&[&format!(
            "DUE;VALUE=DATE:20270104 | STATUS:NEEDS-ACTION | {rule}"
        )]));
        complete(&mut fixture, SERIES);
        assert_eq!(
            fixture.values("STATUS"),
            ["NEEDS-ACTION", "COMPLETED"],
            "{rule}"
        );
        assert_eq!(open_due_dates(&mut fixture), left);
    }
}

#[test]
fn a_date_that_the_rule_never_had_is_refused() {
    let mut fixture = OneEntry::with(&task(&[THREE_MONDAYS]));
    for (slot, done) in [
        ("VALUE=DATE:20261229", true),
        ("VALUE=DATE:20261229", false),
        ("VALUE=DATE:20270125", true),
    ] {
        assert_says(
            fixture.refusal(COMPLETE, slot, json!({"done": done})),
            "no such occurrence",
        );
    }
}
