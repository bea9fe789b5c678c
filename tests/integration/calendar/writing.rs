//! What a write stores for a single entry or one occurrence. The viewer is in Berlin.

use super::entries::{OUTLOOK_ZONE, event, lines_except, resource};
use super::one_entry::{OneEntry, SERIES, STAMP, assert_says};
use serde_json::{Value, json};

const UPDATE: &str = "update_event";
const WEEKLY: &str = "SUMMARY:Standup | DTSTART;TZID=Europe/Berlin:20270104T090000 | \
    DTEND;TZID=Europe/Berlin:20270104T100000 | RRULE:FREQ=WEEKLY;COUNT=3";
const SECOND: &str = "TZID=Europe/Berlin:20270111T090000";
const INVITED: &str = "SEQUENCE:4 | ORGANIZER:mailto:boss@example.test | \
    ATTENDEE;CN=Alice;PARTSTAT=NEEDS-ACTION:mailto:alice@example.test | \
    ATTENDEE;PARTSTAT=ACCEPTED:mailto:jo@example.test";

fn created(arguments: Value) -> OneEntry {
    OneEntry::create("event", arguments).unwrap()
}

fn refused(arguments: Value) -> String {
    OneEntry::create("event", arguments).err().unwrap()
}

fn updated(lines: &str, arguments: Value) -> OneEntry {
    let mut fixture = OneEntry::with(&event(&[lines]));
    fixture.call(UPDATE, SERIES, arguments);
    fixture
}

#[test]
fn a_new_time_is_stored_in_its_zone_with_a_definition() {
    for (arguments, tzid, wall) in [
        (
            json!({"start": "2027-01-04T09:00"}),
            "Europe/Berlin",
            "090000",
        ),
        (
            json!({"start": "2027-01-04T09:00", "timezone": "asia/tokyo"}),
            "Asia/Tokyo",
            "090000",
        ),
        (
            json!({"start": "2027-01-04T09:00Z", "timezone": "Asia/Tokyo"}),
            "Asia/Tokyo",
            "180000",
        ),
    ] {
        let fixture = created(arguments);
        assert_eq!(
            fixture.values("DTSTART"),
            [format!("TZID={tzid}:20270104T{wall}")]
        );
        assert_says(
            fixture.stored(),
            &format!("BEGIN:VTIMEZONE\r\nTZID:{tzid}\r\n"),
        );
    }
    assert_eq!(
        created(json!({"start": "2027-01-04T09:00", "timezone": "UTC"})).values("DTEND"),
        ["20270104T100000Z"]
    );
}

#[test]
fn times_in_skipped_and_repeated_hours_are_stored_as_the_instants_meant() {
    assert_eq!(
        created(json!({"start": "2027-03-28T02:30"})).spans(),
        "03-28T01:30/03-28T02:30"
    );
    assert_eq!(
        created(json!({"start": "2027-10-31T02:30"})).spans(),
        "10-31T00:30/10-31T01:30"
    );
    assert_eq!(
        created(json!({"start": "2027-10-31T02:30+01:00"})).spans(),
        "10-31T01:30/10-31T02:30"
    );
    let nightly = created(json!({"start": "2027-03-28T02:30", "recurrence": "FREQ=DAILY;COUNT=2"}));
    assert_eq!(
        nightly.spans(),
        "03-28T01:30/03-28T02:30 03-29T00:30/03-29T01:30"
    );
}

#[test]
fn an_offset_must_agree_with_timezone_and_a_series_needs_one() {
    assert_says(
        refused(json!({"start": "2027-01-04T09:00+02:00", "timezone": "Europe/Berlin"})),
        "+01:00",
    );
    assert_says(
        refused(json!({"start": "2027-01-04T09:00-05:00", "recurrence": "FREQ=DAILY"})),
        "`timezone`",
    );
    let series =
        created(json!({"start": "2027-03-27T09:00+01:00", "recurrence": "FREQ=DAILY;COUNT=2"}));
    assert_eq!(series.starts(), "03-27T08:00 03-28T07:00");
}

#[test]
fn a_time_edit_keeps_the_entrys_zone_unless_one_is_given() {
    for (old, new) in [
        (
            ";TZID=America/New_York:20270104T090000",
            "TZID=America/New_York:20270105T090000",
        ),
        (
            ";TZID=Office:20270104T090000",
            "TZID=Office:20270105T150000",
        ),
        (":20270104T090000Z", "20270105T140000Z"),
        (":20270104T090000", "20270105T150000"),
    ] {
        let mut fixture = OneEntry::with(&event(&[OUTLOOK_ZONE, &format!("DTSTART{old}")]));
        fixture.call(UPDATE, SERIES, json!({"start": "2027-01-05T15:00+01:00"}));
        assert_eq!(fixture.values("DTSTART"), [new]);
        fixture.call(
            UPDATE,
            SERIES,
            json!({"start": "2027-01-05T15:00", "timezone": "Asia/Tokyo"}),
        );
        assert_eq!(
            fixture.values("DTSTART"),
            ["TZID=Asia/Tokyo:20270105T150000"]
        );
        assert_says(fixture.stored(), "TZID:Asia/Tokyo");
    }
}

#[test]
fn a_bare_time_is_refused_where_it_could_be_in_two_zones() {
    let mut fixture = OneEntry::with(&event(&["DTSTART;TZID=America/New_York:20270104T090000"]));
    let refusal = fixture.refusal(UPDATE, SERIES, json!({"start": "2027-01-05T15:00"}));
    assert_says(&refusal, "America/New_York");
    assert_says(&refusal, "Europe/Berlin");
    let paris = updated(
        "DTSTART;TZID=Europe/Paris:20270104T090000",
        json!({"start": "2027-01-05T15:00"}),
    );
    assert_eq!(
        paris.values("DTSTART"),
        ["TZID=Europe/Paris:20270105T150000"]
    );
}

#[test]
fn start_alone_keeps_the_length_and_an_end_replaces_a_duration() {
    let mut fixture = updated(
        "DTSTART:20270104T090000Z | DURATION:PT45M",
        json!({"start": "2027-01-05T10:00Z"}),
    );
    assert_eq!(
        (fixture.values("DURATION"), fixture.values("DTEND")),
        (vec!["PT45M".to_owned()], vec![])
    );
    fixture.call(UPDATE, SERIES, json!({"end": "2027-01-05T12:00Z"}));
    assert_eq!(
        (fixture.values("DURATION"), fixture.spans().as_str()),
        (vec![], "01-05T10:00/01-05T12:00")
    );
}

#[test]
fn a_date_is_never_stored_beside_a_time() {
    assert_says(
        refused(json!({"start": "2027-01-04", "end": "2027-01-04T10:00"})),
        "both",
    );
    let mut fixture = updated(
        "DTSTART:20270104T090000Z | DURATION:PT45M",
        json!({"start": "2027-01-04"}),
    );
    assert_eq!(
        (fixture.values("DURATION"), fixture.spans().as_str()),
        (vec![], "01-04/01-05")
    );
    assert_says(
        fixture.refusal(UPDATE, SERIES, json!({"end": "2027-01-05T10:00"})),
        "both",
    );
    fixture.call(UPDATE, SERIES, json!({"start": "2027-01-04T09:00"}));
    assert_eq!(
        fixture.values("DTEND"),
        ["TZID=Europe/Berlin:20270104T100000"]
    );
}

#[test]
fn a_rule_that_is_not_valid_is_refused_with_the_reason() {
    for (rule, reason) in [
        ("every week", "NAME=VALUE"),
        ("COUNT=3", "FREQ"),
        ("FREQ=WEEKLY;COUNT=3;UNTIL=20270601", "not both"),
        ("FREQ=WEEKLY;BYDAY=1MO", "MONTHLY"),
        ("FREQ=WEEKLY;COUNT=2;COUNT=3", "twice"),
        ("FREQ=HOURLY", "all-day"),
        ("FREQ=DAILY;UNTIL=20270103", "before the start"),
        ("FREQ=WEEKLY;BYDAY=TH", "Thu 2027-01-07"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "no date"),
        ("FREQ=DAILY\r\nATTENDEE:mailto:jo@example.test", "FREQ"),
    ] {
        assert_says(
            refused(json!({"start": "2027-01-04", "recurrence": rule})),
            reason,
        );
    }
}

#[test]
fn until_is_stored_in_the_form_that_the_start_calls_for() {
    for (start, typed, stored) in [
        (
            ";TZID=Europe/Berlin:20270104T090000",
            "20270630",
            "20270630T215959Z",
        ),
        (
            ";TZID=Europe/Berlin:20270104T090000",
            "2027-06-30T09:00:00",
            "20270630T070000Z",
        ),
        (
            ";TZID=Europe/Berlin:20270104T090000",
            "20270630T090000Z",
            "20270630T090000Z",
        ),
        (":20270104T090000", "20270630T090000Z", "20270630T110000"),
        (":20270104T090000", "20270630", "20270630T235959"),
        (";VALUE=DATE:20270104", "20270630T235959Z", "20270630"),
        (";VALUE=DATE:20270104", "20270630T170000Z", "20270630"),
        (";VALUE=DATE:20270104", "20270629T220000Z", "20270630"),
    ] {
        let fixture = updated(
            &format!("DTSTART{start}"),
            json!({"recurrence": format!("rrule:until={typed};freq=daily")}),
        );
        assert_eq!(
            fixture.values("RRULE"),
            [format!("FREQ=DAILY;UNTIL={stored}")],
            "{start} {typed}"
        );
    }
}

#[test]
fn a_repeating_task_with_only_a_due_time_starts_then() {
    let fixture = OneEntry::create(
        "task",
        json!({"due": "2027-01-04", "recurrence": "FREQ=WEEKLY"}),
    )
    .unwrap();
    assert_eq!(
        [fixture.values("DTSTART"), fixture.values("DUE")],
        [["VALUE=DATE:20270104"]; 2]
    );
    assert_says(
        OneEntry::create("task", json!({"recurrence": "FREQ=WEEKLY"}))
            .err()
            .unwrap(),
        "`due`",
    );
}

#[test]
fn an_edit_that_changes_nothing_writes_nothing() {
    let rule = "FREQ=WEEKLY;UNTIL=20270630";
    let same = json!({"summary": "New", "start": "2027-01-04T09:00", "end": "2027-01-04T10:00", "recurrence": rule});
    let mut fixture = created(same.clone());
    assert_eq!(
        fixture.changes_nothing(UPDATE, SERIES, same)["written"],
        false
    );
    fixture.changes_nothing(
        UPDATE,
        SECOND,
        json!({"summary": "New", "start": "2027-01-11T08:00Z", "recurrence": rule}),
    );
}

#[test]
fn stamps_always_move_and_sequence_rises_for_time_rule_and_status() {
    let old =
        "DTSTART:20270104 | SEQUENCE:4 | DTSTAMP:20200101T000000Z | LAST-MODIFIED:20200101T000000Z";
    for (change, sequence) in [
        (
            json!({"summary": "Other", "location": "Hall", "transparent": true}),
            "4",
        ),
        (json!({"start": "2027-01-05", "status": "TENTATIVE"}), "5"),
        (json!({"end": "2027-01-09"}), "5"),
        (json!({"recurrence": "FREQ=DAILY"}), "5"),
        (json!({"status": "CANCELLED"}), "5"),
    ] {
        let fixture = updated(old, change);
        assert_eq!(
            ["SEQUENCE", "DTSTAMP", "LAST-MODIFIED"].map(|name| fixture.values(name)),
            [[sequence], [STAMP], [STAMP]]
        );
    }
}

#[test]
fn an_attendee_does_not_raise_the_sequence() {
    let mut fixture = OneEntry::with(&event(&[&format!("DTSTART:20270104 | {INVITED}")]));
    assert_says(
        &fixture.call(UPDATE, SERIES, json!({"start": "2027-01-05"}))["notes"],
        "own copy",
    );
    assert_eq!(
        (fixture.values("SEQUENCE"), fixture.starts().as_str()),
        (vec!["4".to_owned()], "01-05")
    );
}

#[test]
fn an_override_is_made_once_with_the_series_alarms_and_attendees() {
    let alarm = "BEGIN:VALARM | ACTION:AUDIO | TRIGGER:-PT5M | END:VALARM";
    let ics = event(&[&format!(
        "{WEEKLY} | {INVITED} | EXDATE:20270118T080000Z | {alarm}"
    )]);
    let mut fixture = OneEntry::with(&ics);
    fixture.call(UPDATE, SECOND, json!({"start": "2027-01-12T14:00"}));
    fixture.call(UPDATE, SECOND, json!({"summary": "Late"}));
    assert_eq!(
        fixture.spans(),
        "01-04T08:00/01-04T09:00 01-12T13:00/01-12T14:00"
    );
    assert_eq!(fixture.values("RECURRENCE-ID"), [SECOND]);
    assert_eq!(fixture.values("SUMMARY"), ["Standup", "Late"]);
    assert_eq!(
        ["TRIGGER", "ATTENDEE", "RRULE", "EXDATE"].map(|name| fixture.values(name).len()),
        [2, 4, 1, 1]
    );
    assert_says(
        fixture.stored(),
        &ics["BEGIN:VCALENDAR\r\n".len()..ics.len() - "END:VCALENDAR\r\n".len()],
    );
}

#[test]
fn deleting_an_occurrence_adds_an_exdate_like_the_start_and_drops_its_override() {
    for (noun, component) in [
        ("event", "VEVENT"),
        ("task", "VTODO"),
        ("journal", "VJOURNAL"),
    ] {
        for (form, slot) in [
            (";TZID=Office:202701{}T090000", "20270111T080000Z"),
            (":202701{}T090000", "20270111T080000Z"),
            (":202701{}T080000Z", SECOND),
            (";VALUE=DATE:202701{}", "VALUE=DATE:20270111"),
        ] {
            let master = format!("DTSTART{} | RRULE:FREQ=WEEKLY", form.replace("{}", "04"));
            let mut fixture = OneEntry::with(&resource(component, &[OUTLOOK_ZONE, &master]));
            fixture.call(
                &format!("update_{noun}"),
                slot,
                json!({"summary": "Only this"}),
            );
            assert_eq!(
                fixture.values("RECURRENCE-ID"),
                [&form.replace("{}", "11")[1..]]
            );
            fixture.call(&format!("delete_{noun}"), slot, json!({}));
            assert_eq!(fixture.values("EXDATE"), [&form.replace("{}", "11")[1..]]);
            assert_eq!(fixture.values("UID").len(), 1);
        }
    }
}

#[test]
fn an_occurrence_is_named_by_its_own_id_and_has_no_rule() {
    let mut fixture = OneEntry::with(&event(&[WEEKLY]));
    assert_says(
        fixture.refusal(
            UPDATE,
            SERIES,
            json!({"summary": "A", "scope": "this_occurrence"}),
        ),
        "whole series",
    );
    assert_says(
        fixture.refusal(UPDATE, SECOND, json!({"recurrence": "FREQ=DAILY"})),
        "series_id",
    );
    fixture.refusal(UPDATE, "20270112T080000Z", json!({"summary": "A"}));
}

#[test]
fn a_reply_changes_the_users_own_line_and_the_stamps() {
    let moved = format!("RECURRENCE-ID;{SECOND} | DTSTART:20270112T080000Z | {INVITED}");
    let ics = event(&[&format!("{WEEKLY} | {INVITED}"), &moved]);
    let mut fixture = OneEntry::with(&ics);
    fixture.call("respond_to_event", SERIES, json!({"response": "DECLINED"}));
    let (expected, stamps) = (
        ics.replace("NEEDS-ACTION", "DECLINED"),
        ["DTSTAMP", "LAST-MODIFIED"],
    );
    assert_eq!(
        lines_except(&fixture.stored(), &stamps),
        lines_except(&expected, &stamps)
    );
    assert_eq!(fixture.values("DTSTAMP"), [STAMP; 2]);
}

#[test]
fn a_reply_to_one_occurrence_goes_in_its_override() {
    let mut fixture = OneEntry::with(&event(&[&format!("{WEEKLY} | {INVITED}")]));
    fixture.call("respond_to_event", SECOND, json!({"response": "TENTATIVE"}));
    let own = fixture.values("ATTENDEE;CN=Alice");
    assert_eq!(
        own,
        ["NEEDS-ACTION", "TENTATIVE"]
            .map(|reply| format!("PARTSTAT={reply}:mailto:alice@example.test"))
    );
    assert_eq!(fixture.values("SEQUENCE"), ["4", "4"]);
    assert_eq!(fixture.starts(), "01-04T08:00 01-11T08:00 01-18T08:00");
    let mut uninvited = OneEntry::with(&event(&[WEEKLY]));
    assert_says(
        uninvited.refusal("respond_to_event", SERIES, json!({"response": "ACCEPTED"})),
        "attendees",
    );
}
