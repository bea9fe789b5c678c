//! Outlook's busy status and all-day flag, and the answers that leave time free. The viewer is in
//! Berlin.

use super::entries::{BERLIN, event, lines_except, spans};
use super::one_entry::{OneEntry, SERIES, column, session};
use serde_json::json;

const TUESDAY: &str = "SUMMARY:Talk | DTSTART:20270316T120000Z | DTEND:20270316T130000Z";
const FLAG: &str = "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE";
const EASTERN: &str = "TZID=Eastern Standard Time";

fn shown_as(status: &str) -> String {
    format!("STATUS:CONFIRMED | TRANSP:OPAQUE | X-MICROSOFT-CDO-BUSYSTATUS:{status}")
}

fn transparent_but_shown_as(status: &str) -> String {
    shown_as(status).replace("OPAQUE", "TRANSPARENT")
}

fn invited(parameters: &str) -> String {
    format!("ORGANIZER:mailto:olga@example.test | ATTENDEE;{parameters}:mailto:alice@example.test")
}

fn on_tuesday(lines: &str) -> OneEntry {
    OneEntry::with(&event(&[&format!("{TUESDAY} | {lines}")]))
}

/// The types of Tuesday's busy periods.
fn busy(fixture: &mut OneEntry) -> String {
    let result = fixture
        .session
        .call(
            "get_free_busy",
            json!({"from": "2027-03-16", "to": "2027-03-16"}),
        )
        .unwrap();
    column(&result["busy"], "/type")
        .into_iter()
        .map(|kind| if kind.is_empty() { "BUSY" } else { kind })
        .collect()
}

#[test]
fn the_busy_status_and_the_users_part_say_whether_time_is_taken() {
    for (lines, expected) in [
        (
            shown_as("FREE") + " | X-MICROSOFT-CDO-INTENDEDSTATUS:BUSY",
            "",
        ),
        (shown_as("WORKINGELSEWHERE"), ""),
        (
            shown_as("BUSY") + " | X-MICROSOFT-CDO-INTENDEDSTATUS:FREE",
            "BUSY",
        ),
        (shown_as("OOF"), "BUSY"),
        (shown_as("tentative"), "BUSY-TENTATIVE"),
        (transparent_but_shown_as("BUSY"), "BUSY"),
        (transparent_but_shown_as("OOF"), "BUSY"),
        (transparent_but_shown_as("TENTATIVE"), "BUSY-TENTATIVE"),
        (transparent_but_shown_as("SOMETHING-NEW"), ""),
        (invited("PARTSTAT=DELEGATED;ROLE=NON-PARTICIPANT"), ""),
        (invited("PARTSTAT=DELEGATED"), ""),
        (invited("ROLE=NON-PARTICIPANT"), ""),
        (invited("ROLE=NON-PARTICIPANT;PARTSTAT=ACCEPTED"), "BUSY"),
    ] {
        assert_eq!(busy(&mut on_tuesday(&lines)), expected, "{lines}");
    }
}

#[test]
fn an_edit_or_an_answer_decides_over_the_busy_status() {
    let invitation = |status| {
        format!(
            "{} | {}",
            shown_as(status),
            invited("PARTSTAT=NEEDS-ACTION")
        )
    };
    let answer = |response| ("respond_to_event", json!({"response": response}));
    for (lines, (tool, arguments), expected) in [
        (
            shown_as("FREE"),
            ("update_event", json!({"transparent": false})),
            "BUSY",
        ),
        (
            shown_as("FREE"),
            ("update_event", json!({"summary": "New"})),
            "",
        ),
        (
            shown_as("OOF"),
            ("update_event", json!({"transparent": true})),
            "",
        ),
        (
            transparent_but_shown_as("BUSY"),
            ("update_event", json!({"transparent": true})),
            "",
        ),
        (
            transparent_but_shown_as("TENTATIVE"),
            ("update_event", json!({"status": "CONFIRMED"})),
            "BUSY",
        ),
        (
            shown_as("TENTATIVE"),
            ("update_event", json!({"status": "CONFIRMED"})),
            "BUSY",
        ),
        (invitation("TENTATIVE"), answer("ACCEPTED"), "BUSY"),
        (invitation("BUSY"), answer("TENTATIVE"), "BUSY-TENTATIVE"),
        (invitation("BUSY"), answer("DECLINED"), ""),
        (invitation("FREE"), answer("ACCEPTED"), "BUSY"),
        (
            invitation("FREE") + " | X-MICROSOFT-CDO-INTENDEDSTATUS:FREE",
            answer("ACCEPTED"),
            "",
        ),
    ] {
        let mut fixture = on_tuesday(&lines);
        let notes = fixture.call(tool, SERIES, arguments.clone())["notes"].to_string();
        assert_eq!(
            notes.contains("marked as free"),
            lines.contains("INTENDEDSTATUS"),
            "{notes}"
        );
        assert_eq!(busy(&mut fixture), expected, "{lines} {arguments}");
    }
}

#[test]
fn a_series_that_is_free_already_gets_a_note_on_an_occurrence_that_is_not() {
    let series = format!("{TUESDAY} | RRULE:FREQ=DAILY | {}", shown_as("FREE"));
    let own = format!(
        "{TUESDAY} | RECURRENCE-ID:20270316T120000Z | {}",
        shown_as("BUSY")
    );
    let mut fixture = OneEntry::with(&event(&[&series, &own]));
    let result = fixture.call("update_event", SERIES, json!({"transparent": true}));
    assert_eq!(result["written"], false);
    assert!(result["notes"].to_string().contains("keeps its own value"));
}

/// The times of a whole day of March 2027, written as midnights in New York.
fn eastern_day(day: u32) -> String {
    format!(
        "DTSTART;{EASTERN}:202703{day}T000000 | DTEND;{EASTERN}:202703{}T000000",
        day + 1
    )
}

#[test]
fn the_flag_makes_whole_days_of_midnights_only() {
    for (times, expected) in [
        (eastern_day(16).as_str(), "03-16/03-17"),
        (
            "DTSTART:20270316T000000 | DTEND:20270317T235900",
            "03-16/03-18",
        ),
        (
            "DTSTART:20270327T230000Z | DTEND:20270328T220000Z",
            "03-28/03-29",
        ),
        ("DTSTART:20270316T040000Z | DURATION:P1D", "03-16/03-17"),
        (
            "DTSTART:20270316T000000Z | DTEND:20270316T010000Z",
            "03-16T00:00/03-16T01:00",
        ),
        (
            "DTSTART:20270316T100000 | DTEND:20270317T100000",
            "03-16T09:00/03-17T09:00",
        ),
    ] {
        assert_eq!(
            spans(event(&[&format!("{FLAG} | {times}")])),
            expected,
            "{times}"
        );
    }
    assert_eq!(spans(event(&[&eastern_day(16)])), "03-16T04:00/03-17T04:00");
}

#[test]
fn a_flagged_event_is_listed_on_its_day_and_no_other() {
    let times = "DTSTART;TZID=Asia/Tokyo:20270316T000000 | DTEND;TZID=Asia/Tokyo:20270317T000000";
    for times in [times, &eastern_day(16)] {
        for (day, from, to, count) in [
            (15, "20:00", "23:00", 0),
            (16, "00:00", "01:00", 1),
            (16, "22:00", "23:00", 1),
            (17, "00:00", "03:00", 0),
        ] {
            let mut session = session(BERLIN);
            session
                .dav
                .put("work", "one.ics", event(&[&format!("{FLAG} | {times}")]));
            let window = json!({"from": format!("2027-03-{day}T{from}"), "to": format!("2027-03-{day}T{to}")});
            assert_eq!(
                session.call("list_events", window).unwrap()["count"],
                count,
                "{times} {day} {from}"
            );
        }
    }
}

/// Builds an all-day series from the 16th to the 20th. The 17th is deleted, and the 18th is moved
/// to the 25th.
fn flagged_series() -> String {
    let rule =
        format!("RRULE:FREQ=DAILY;UNTIL=20270321T035959Z | EXDATE;{EASTERN}:20270317T000000");
    let moved = format!(
        "RECURRENCE-ID;{EASTERN}:20270318T000000 | {}",
        eastern_day(25)
    );
    event(&[&format!("{FLAG} | {} | {rule}", eastern_day(16)), &moved])
}

#[test]
fn a_flagged_series_keeps_its_form_through_edits() {
    let mut fixture = OneEntry::with(&flagged_series());
    assert_eq!(fixture.starts(), "03-16 03-19 03-20 03-25");
    fixture.call("update_event", SERIES, json!({"summary": "Leave"}));
    let edited = ["SUMMARY", "DTSTAMP", "LAST-MODIFIED"];
    assert_eq!(
        lines_except(&fixture.stored(), &edited),
        lines_except(&flagged_series(), &edited)
    );

    fixture.call("delete_event", "VALUE=DATE:20270319", json!({}));
    fixture.call(
        "update_event",
        "VALUE=DATE:20270320",
        json!({"start": "2027-03-22"}),
    );
    assert_eq!(fixture.starts(), "03-16 03-22 03-25");
    let midnights = |days: [u32; 2]| days.map(|day| format!("{EASTERN}:202703{day}T000000"));
    assert_eq!(
        [fixture.values("EXDATE"), fixture.values("RECURRENCE-ID")],
        [midnights([17, 19]), midnights([18, 20])]
    );

    fixture.call("update_event", SERIES, json!({"start": "2027-03-15"}));
    assert_eq!(fixture.spans(), "03-15/03-16 03-22/03-23 03-25/03-26");
    assert_eq!(
        [fixture.values("EXDATE"), fixture.values("RECURRENCE-ID")],
        [midnights([16, 18]), midnights([17, 19])]
    );
    assert_eq!(
        fixture.values("RRULE"),
        ["FREQ=DAILY;UNTIL=20270319T040000Z"]
    );
}

#[test]
fn a_flagged_event_can_be_moved_repeated_and_given_times() {
    let midnights = json!({"start": "2027-03-19T00:00", "end": "2027-03-20T00:00"});
    for (arguments, expected) in [
        (json!({"start": "2027-03-18"}), "03-18/03-19"),
        (json!({"end": "2027-03-19"}), "03-16/03-19"),
        (
            json!({"recurrence": "FREQ=WEEKLY;BYDAY=TU;UNTIL=20270323"}),
            "03-16/03-17 03-23/03-24",
        ),
        (midnights.clone(), "03-18T23:00/03-19T23:00"),
    ] {
        let mut fixture = OneEntry::with(&event(&[&format!("{FLAG} | {}", eastern_day(16))]));
        fixture.call("update_event", SERIES, arguments);
        assert_eq!(fixture.spans(), expected);
    }
    let mut fixture = OneEntry::with(&flagged_series());
    fixture.call("update_event", "VALUE=DATE:20270319", midnights);
    assert_eq!(fixture.starts(), "03-16 03-18T23:00 03-20 03-25");
}
