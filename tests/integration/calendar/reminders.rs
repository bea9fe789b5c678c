//! Tasks as phone apps write them, and alarms that would ring at the wrong time. The viewer is in
//! Berlin.

use super::entries::{event, lines_except, task};
use super::one_entry::{OneEntry, SERIES, assert_says, column};
use serde_json::json;

const FIXED_ALARM: &str =
    "BEGIN:VALARM | ACTION:DISPLAY | TRIGGER;VALUE=DATE-TIME:20270316T090000Z | END:VALARM";
const STAMPS: [&str; 3] = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];

#[test]
fn a_start_that_mirrors_the_due_time_moves_with_it_and_so_does_the_alarm() {
    for (start, expected) in [
        ("20270316T090000Z", "03-18T09:00/03-18T09:00"),
        ("20270315T090000Z", "03-15T09:00/03-18T09:00"),
    ] {
        let mut fixture = OneEntry::with(&task(&[&format!(
            "DTSTART:{start} | DUE:20270316T090000Z | {FIXED_ALARM}"
        )]));
        fixture.call("update_task", SERIES, json!({"due": "2027-03-18T10:00"}));
        assert_eq!(fixture.spans(), expected);
        assert_eq!(
            fixture.values("TRIGGER"),
            ["VALUE=DATE-TIME:20270318T090000Z"]
        );
    }
}

/// Builds a weekly task on these `days` that starts on `start` and is due on 16 March.
fn starting_early(start: &str, days: &str) -> String {
    task(&[&format!(
        "DTSTART;VALUE=DATE:{start} | DUE;VALUE=DATE:20270316 | \
         RRULE:FREQ=WEEKLY;BYDAY={days};COUNT=3"
    )])
}

#[test]
fn a_rule_that_only_the_due_day_is_on_counts_from_that_day() {
    let ics = starting_early("20270314", "TU");
    let mut fixture = OneEntry::with(&ics);
    assert_eq!(fixture.spans(), "03-14/03-16 03-21/03-23 03-28/03-30");
    fixture.call("complete_task", SERIES, json!({}));
    assert_eq!(fixture.spans(), "03-21/03-23 03-28/03-30");
    fixture.call(
        "complete_task",
        "VALUE=DATE:20270316",
        json!({"done": false}),
    );
    assert_eq!(
        lines_except(&fixture.stored(), &STAMPS),
        lines_except(&ics, &STAMPS)
    );

    fixture.call(
        "update_task",
        "VALUE=DATE:20270323",
        json!({"due": "2027-03-24"}),
    );
    fixture.call("update_task", SERIES, json!({"start": "2027-03-15"}));
    assert_eq!(fixture.spans(), "03-15/03-16 03-21/03-24 03-29/03-30");

    assert_eq!(
        OneEntry::with(&starting_early("20270314", "SU")).spans(),
        "03-14/03-16 03-21/03-23 03-28/03-30"
    );
    assert_eq!(
        OneEntry::with(&starting_early("20270314", "MO")).spans(),
        "03-14/03-16 03-15/03-17 03-22/03-24"
    );
    let listed =
        OneEntry::with(&starting_early("20270301", "TU")).list("tasks", "2027-03-01", "2027-03-09");
    assert_eq!(
        column(&listed["tasks"], "/due/value"),
        ["2027-03-16", "2027-03-23"]
    );
}

#[test]
fn a_task_goes_on_counting_from_its_due_day_when_its_start_lands_on_the_rule() {
    let mut fixture = OneEntry::with(&starting_early("20270314", "TU,TH"));
    fixture.call("complete_task", SERIES, json!({}));
    assert_eq!(fixture.spans(), "03-16/03-18 03-21/03-23");
}

#[test]
fn a_task_that_was_put_off_rolls_back_onto_its_rule() {
    let ics = task(&["DUE;VALUE=DATE:20270317 | RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3"]);
    let mut fixture = OneEntry::with(&ics);
    fixture.call("complete_task", SERIES, json!({}));
    assert_eq!(
        (fixture.values("DUE"), fixture.starts()),
        (vec!["VALUE=DATE:20270322".into()], "03-22 03-29".into())
    );
    fixture.changes_nothing("complete_task", "VALUE=DATE:20270317", json!({}));
    fixture.call(
        "complete_task",
        "VALUE=DATE:20270317",
        json!({"done": false}),
    );
    assert_eq!(
        lines_except(&fixture.stored(), &STAMPS),
        lines_except(&ics, &STAMPS)
    );
}

#[test]
fn a_new_alarm_that_rings_late_or_only_once_is_noted() {
    for (start, rule, trigger, stored, note) in [
        (
            "2027-03-16T12:00",
            "",
            "PT15M",
            "PT15M",
            Some("give -PT15M"),
        ),
        ("2027-03-16T12:00", "", "PT0S", "PT0S", None),
        ("2027-03-16", "", "PT9H", "PT9H", None),
        (
            "2027-03-16T12:00",
            "",
            "2027-03-16T11:45",
            "VALUE=DATE-TIME:20270316T104500Z",
            None,
        ),
        (
            "2027-03-16T12:00",
            "FREQ=WEEKLY",
            "2027-03-16T11:45",
            "-PT15M",
            Some("only once"),
        ),
        (
            "2027-03-16T12:00",
            "FREQ=WEEKLY",
            "2027-03-30T11:45",
            "-PT15M",
            Some("only once"),
        ),
        (
            "2027-03-16",
            "FREQ=YEARLY",
            "2027-03-16T09:00",
            "PT9H",
            Some("only once"),
        ),
    ] {
        let mut created =
            OneEntry::create("event", json!({"start": start, "recurrence": rule})).unwrap();
        let alarms = json!([{"trigger": trigger}]);
        let updated = created.call("update_event", SERIES, json!({"alarms": alarms}));
        let arguments = json!({"start": start, "recurrence": rule, "alarms": alarms, "summary": "B", "calendar_id": "home"});
        for result in [
            updated,
            created
                .session
                .call("create_event", arguments.clone())
                .unwrap(),
        ] {
            match note {
                Some(note) => assert_says(&result["notes"], note),
                None => assert!(!result["notes"].to_string().contains("alarm"), "{result}"),
            }
        }
        assert_eq!(created.values("TRIGGER"), [stored]);
        assert_eq!(
            OneEntry::create("event", arguments)
                .unwrap()
                .values("TRIGGER"),
            [stored]
        );
    }
    assert!(
        OneEntry::create(
            "event",
            json!({"start": "2027-03-16", "alarms": [{"trigger": "-P1M"}]})
        )
        .is_err()
    );
}

#[test]
fn a_fixed_alarm_becomes_relative_when_its_event_begins_to_repeat() {
    let mut fixture = OneEntry::with(&event(&[&format!(
        "DTSTART:20270316T100000Z | {FIXED_ALARM}"
    )]));
    assert_says(
        &fixture.call("update_event", SERIES, json!({"recurrence": "FREQ=WEEKLY"}))["notes"],
        "only once",
    );
    assert_eq!(fixture.values("TRIGGER"), ["-PT1H"]);
}
