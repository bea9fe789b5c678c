//! Changes to a whole series. The viewer is in Berlin, and results are in UTC.

use super::entries::{event, task};
use super::one_entry::{OneEntry, SERIES, assert_says};
use serde_json::json;

const UPDATE: &str = "update_event";

/// Stores a series of Mondays from 4 January 2027. The second is deleted, and the third is moved to
/// a Wednesday.
fn mondays(rule: &str) -> OneEntry {
    OneEntry::with(&event(&[
        &format!("DTSTART;VALUE=DATE:20270104 | RRULE:{rule} | EXDATE;VALUE=DATE:20270111"),
        "RECURRENCE-ID;VALUE=DATE:20270118 | DTSTART;VALUE=DATE:20270120",
    ]))
}

#[test]
fn exceptions_extra_dates_and_until_follow_a_new_time_across_a_clock_change() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART;TZID=Europe/Berlin:20270315T090000 | RRULE:FREQ=WEEKLY;UNTIL=20270405T070000Z | \
         EXDATE:20270329T070000Z | RDATE;TZID=Europe/Berlin:20270410T090000",
        "RECURRENCE-ID:20270322T080000Z | DTSTART:20270324T180000Z",
    ]));
    fixture.call(UPDATE, SERIES, json!({"start": "2027-03-16T11:00"}));
    assert_eq!(
        fixture.starts(),
        "03-16T10:00 03-24T18:00 04-06T09:00 04-11T09:00"
    );
    assert_eq!(
        fixture.values("RRULE"),
        ["FREQ=WEEKLY;UNTIL=20270406T090000Z"]
    );
    assert_eq!(
        fixture.values("RECURRENCE-ID"),
        ["TZID=Europe/Berlin:20270323T110000"]
    );
    assert_says(fixture.question(), "Mon 2027-03-15 09:00");
    assert_says(fixture.question(), "Tue 2027-03-16 11:00");
}

#[test]
fn a_monthly_series_moves_by_number_and_not_by_days() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART:20270131 | RRULE:FREQ=MONTHLY;UNTIL=20270731 | EXDATE:20270331",
    ]));
    assert_eq!(fixture.starts(), "01-31 05-31 07-31");
    fixture.call(UPDATE, SERIES, json!({"start": "2027-02-01"}));
    assert_eq!(fixture.starts(), "02-01 04-01 05-01");
}

#[test]
fn a_leap_day_series_is_not_squeezed_into_other_years() {
    let mut fixture = OneEntry::with(&event(&["DTSTART:20280229 | RRULE:FREQ=YEARLY"]));
    let change = json!({"start": "2032-03-01", "scope": "entire_series"});
    assert_says(
        fixture.refusal(UPDATE, "VALUE=DATE:20320229", change),
        "do not all have the same days",
    );
}

#[test]
fn with_an_occurrence_id_the_time_is_the_new_place_of_that_slot() {
    let mut fixture = mondays("FREQ=WEEKLY;COUNT=4");
    let id = fixture.call(
        UPDATE,
        "VALUE=DATE:20270125",
        json!({"start": "2027-01-26", "scope": "entire_series"}),
    )["id"]
        .clone();
    assert_eq!(fixture.starts(), "01-05 01-20 01-26");
    assert_eq!(id, fixture.id("VALUE=DATE:20270126"));
}

#[test]
fn a_start_in_a_skipped_hour_that_is_given_back_as_shown_moves_nothing() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART;TZID=Europe/Berlin:20270328T023000 | RRULE:FREQ=DAILY;COUNT=2",
    ]));
    fixture.call(
        UPDATE,
        SERIES,
        json!({"start": "2027-03-28T03:30+02:00", "end": "2027-03-28T04:00+02:00"}),
    );
    assert_eq!(
        fixture.spans(),
        "03-28T01:30/03-28T02:00 03-29T00:30/03-29T01:00"
    );
}

#[test]
fn a_series_that_has_begun_keeps_its_first_date() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART;TZID=Europe/Berlin:20200106T090000 | RRULE:FREQ=WEEKLY",
    ]));
    assert_says(
        fixture.refusal(UPDATE, SERIES, json!({"start": "2026-12-28T10:00"})),
        "occurrence",
    );
    fixture.call(UPDATE, SERIES, json!({"start": "2020-01-06T10:00"}));
    assert_eq!(
        fixture.values("DTSTART"),
        ["TZID=Europe/Berlin:20200106T100000"]
    );
}

#[test]
fn that_first_date_is_the_one_that_the_viewer_was_shown() {
    let mut fixture = OneEntry::seen_from(
        "America/Los_Angeles",
        &event(&["DTSTART:20200107T020000Z | RRULE:FREQ=WEEKLY"]),
    );
    assert_says(
        fixture.refusal(UPDATE, SERIES, json!({"start": "2020-01-07T10:00"})),
        "Mon 2020-01-06",
    );
    fixture.call(UPDATE, SERIES, json!({"start": "2020-01-06T10:00"}));
    assert_eq!(fixture.values("DTSTART"), ["20200106T180000Z"]);
}

#[test]
fn a_day_that_the_rule_contradicts_needs_a_new_rule() {
    let mut fixture = mondays("FREQ=WEEKLY;BYDAY=MO;COUNT=4");
    assert_says(
        fixture.refusal(UPDATE, SERIES, json!({"start": "2027-01-05"})),
        "`recurrence`",
    );
    fixture.call(
        UPDATE,
        SERIES,
        json!({"start": "2027-01-05", "recurrence": "FREQ=WEEKLY;BYDAY=TU;COUNT=4"}),
    );
    assert_eq!(fixture.starts(), "01-05 01-20 01-26");
}

#[test]
fn an_all_day_series_can_get_a_time_and_lose_it_again() {
    let mut fixture = mondays("FREQ=WEEKLY;UNTIL=20270125");
    fixture.call(UPDATE, SERIES, json!({"start": "2027-01-04T09:00"}));
    assert_eq!(fixture.starts(), "01-04T08:00 01-20 01-25T08:00");
    assert_eq!(
        fixture.values("RRULE"),
        ["FREQ=WEEKLY;UNTIL=20270125T080000Z"]
    );
    fixture.call(UPDATE, SERIES, json!({"start": "2027-01-04"}));
    assert_eq!(fixture.spans(), "01-04/01-05 01-20/01-21 01-25/01-26");
    assert_eq!(fixture.values("RRULE"), ["FREQ=WEEKLY;UNTIL=20270125"]);
}

#[test]
fn an_until_that_stands_for_never_does_not_hinder_a_move() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART:20271229T090000Z | RRULE:FREQ=DAILY;UNTIL=99991231T235959Z",
    ]));
    fixture.call(UPDATE, SERIES, json!({"start": "2027-12-30T10:00Z"}));
    assert_eq!(fixture.starts(), "12-30T10:00 12-31T10:00");
    assert_eq!(
        fixture.values("RRULE"),
        ["FREQ=DAILY;UNTIL=99991231T235959Z"]
    );
}

#[test]
fn an_override_follows_in_each_field_where_it_had_the_series_value() {
    let mut fixture = OneEntry::with(&event(&[
        "SUMMARY:Old | LOCATION:Hall | DTSTART:20270104T090000Z | DURATION:PT1H | \
         RRULE:FREQ=WEEKLY;COUNT=4",
        "SUMMARY:Own | LOCATION:Hall | RECURRENCE-ID:20270111T090000Z | \
         DTSTART:20270111T090000Z | DURATION:PT1H",
        "SUMMARY:Old | LOCATION:Roof | RECURRENCE-ID:20270118T090000Z | \
         DTSTART:20270118T090000Z | DURATION:PT3H",
        "SUMMARY:Old | RECURRENCE-ID:20270125T090000Z | DTSTART:20270125T150000Z | DURATION:PT1H",
    ]));
    let change = json!({"summary": "New", "location": "Park", "start": "2027-01-04T10:00Z", "end": "2027-01-04T10:30Z"});
    fixture.call(UPDATE, SERIES, change);
    assert_eq!(fixture.values("SUMMARY"), ["New", "Own", "New", "New"]);
    assert_eq!(fixture.values("LOCATION"), ["Park", "Park", "Roof"]);
    assert_eq!(
        fixture.spans(),
        "01-04T10:00/01-04T10:30 01-11T10:00/01-11T10:30 01-18T10:00/01-18T13:00 \
         01-25T15:00/01-25T16:00"
    );
}

#[test]
fn a_listed_override_stays_listed_and_a_hidden_one_hidden() {
    for change in [
        json!({"status": "TENTATIVE"}),
        json!({"end": "2027-01-06"}),
        json!({"start": "2027-01-05"}),
    ] {
        let mut fixture = OneEntry::with(&event(&[
            "DTSTART:20270104 | RRULE:FREQ=WEEKLY;COUNT=1 | SEQUENCE:2",
            "RECURRENCE-ID:20270201 | DTSTART:20270210 | SEQUENCE:2 | STATUS:CONFIRMED",
            "RECURRENCE-ID:20270201 | DTSTART:20270215 | SEQUENCE:1",
            "RECURRENCE-ID:20270301 | DTSTART:20270310 | SEQUENCE:1",
        ]));
        fixture.call(UPDATE, SERIES, change.clone());
        assert_eq!(&fixture.starts()[6..], "02-10", "{change}");
    }
}

#[test]
fn a_new_rule_drops_the_exceptions_that_it_does_not_reach() {
    let mut fixture = mondays("FREQ=WEEKLY");
    fixture.call(
        UPDATE,
        SERIES,
        json!({"recurrence": "FREQ=WEEKLY;UNTIL=20270201"}),
    );
    assert_eq!(fixture.starts(), "01-04 01-20 01-25 02-01");
    assert!(!fixture.question().contains("dropped"));
    fixture.call(
        UPDATE,
        SERIES,
        json!({"recurrence": "FREQ=WEEKLY;INTERVAL=3;COUNT=2"}),
    );
    assert_eq!(fixture.starts(), "01-04 01-25");
    assert_says(fixture.question(), "2 exceptions");
    assert_eq!(
        (fixture.values("EXDATE").len(), fixture.values("UID").len()),
        (0, 1)
    );
}

#[test]
fn a_task_asks_only_if_a_new_rule_drops_exceptions() {
    let mut fixture = OneEntry::with(&task(&[
        "DTSTART:20270104 | RRULE:FREQ=WEEKLY | EXDATE:20270111,20270118",
    ]));
    fixture.call(
        "update_task",
        SERIES,
        json!({"recurrence": "FREQ=WEEKLY;COUNT=9"}),
    );
    assert!(fixture.session.questions.is_empty());
    fixture.call(
        "update_task",
        SERIES,
        json!({"recurrence": "FREQ=WEEKLY;INTERVAL=2;COUNT=3"}),
    );
    assert_eq!(
        (fixture.session.questions.len(), fixture.values("EXDATE")),
        (1, vec!["20270118".to_owned()])
    );
}

#[test]
fn without_its_rule_a_series_is_the_occurrence_named_or_the_first_that_is_left() {
    let clear = json!({"clear": ["recurrence"], "scope": "entire_series"});
    for (deleted, slot, left) in [
        (None, SERIES, "01-04"),
        (None, "VALUE=DATE:20270118", "01-20"),
        (None, "VALUE=DATE:20270125", "01-25"),
        (Some("VALUE=DATE:20270104"), SERIES, "01-20"),
    ] {
        let mut fixture = mondays("FREQ=WEEKLY");
        if let Some(deleted) = deleted {
            fixture.call("delete_event", deleted, json!({}));
        }
        fixture.call(UPDATE, slot, clear.clone());
        assert_eq!(fixture.starts(), left);
        assert_eq!(
            ["RRULE", "EXDATE", "RECURRENCE-ID"].map(|name| fixture.values(name).len()),
            [0; 3]
        );
    }
}

#[test]
fn a_move_that_cannot_be_exact_is_refused() {
    for (rest, reason) in [
        ("RRULE:FREQ=WEEKLY | RRULE:FREQ=MONTHLY", "several rules"),
        ("RRULE:RSCALE=HEBREW;FREQ=YEARLY", "cannot be read"),
        ("RRULE:FREQ=WEEKLY | EXDATE:soon", "cannot be read"),
        ("RRULE:FREQ=DAILY | RDATE:20270105T150000Z", "fall together"),
    ] {
        let mut fixture = OneEntry::with(&event(&[&format!("DTSTART:20270104T090000Z | {rest}")]));
        assert_says(
            fixture.refusal(UPDATE, SERIES, json!({"start": "2027-01-04"})),
            reason,
        );
    }
}

#[test]
fn this_and_future_is_kept_exact_or_refused() {
    let mut fixture = OneEntry::with(&event(&[
        "DTSTART:20270104 | RRULE:FREQ=WEEKLY;COUNT=4",
        "RECURRENCE-ID;RANGE=THISANDFUTURE:20270111 | DTSTART:20270112 | SUMMARY:Tuesdays",
    ]));
    assert_says(
        fixture.refusal(UPDATE, SERIES, json!({"start": "2027-01-05"})),
        "THISANDFUTURE",
    );
    assert_says(
        fixture.refusal(UPDATE, "VALUE=DATE:20270111", json!({"summary": "A"})),
        "THISANDFUTURE",
    );
    assert_says(
        fixture.refusal("delete_event", "VALUE=DATE:20270111", json!({})),
        "THISANDFUTURE",
    );
    fixture.call(UPDATE, "VALUE=DATE:20270118", json!({"location": "Hall"}));
    assert_eq!(fixture.starts(), "01-04 01-12 01-19 01-26");
    assert_eq!(fixture.values("SUMMARY"), ["Tuesdays"; 2]);
    fixture.call("delete_event", "VALUE=DATE:20270118", json!({}));
    assert_eq!(fixture.starts(), "01-04 01-12 01-26");
}
