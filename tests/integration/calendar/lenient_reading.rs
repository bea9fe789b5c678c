//! Entries that break the grammar, or lean on one program's reading of it, and are read as they
//! were meant.

use super::entries::{event, read, spans, starts, text_of};
use super::one_entry::{OneEntry, SERIES, assert_says};
use serde_json::json;

#[test]
fn a_yearly_rule_with_only_a_day_of_the_month_keeps_the_starts_month() {
    assert_eq!(
        starts(event(&[
            "DTSTART:19900316 | RRULE:FREQ=YEARLY;BYMONTHDAY=16"
        ])),
        "03-16"
    );
    assert_eq!(
        starts(event(&[
            "DTSTART:20261113 | RRULE:FREQ=YEARLY;BYMONTHDAY=13;BYDAY=FR"
        ])),
        "08-13"
    );
}

#[test]
fn a_duration_is_read_wherever_its_t_is() {
    for (duration, end) in [
        ("P45M", "16T10:45"),
        ("P1H30M", "16T11:30"),
        ("PT2D", "18T10:00"),
        ("P1D2H", "17T12:00"),
    ] {
        let ics = event(&[&format!("DTSTART:20270316T100000Z | DURATION:{duration}")]);
        assert_eq!(spans(ics), format!("03-16T10:00/03-{end}"));
    }
}

#[test]
fn text_after_a_raw_line_break_is_shown_and_is_edited_with_its_field() {
    let text = "Group A in the hall | Group B upstairs |  | Room: 5 | 10:30 sharp | \
     https://example.test/a | Bye";
    let mut fixture = OneEntry::with(&event(&[&format!(
        "DESCRIPTION:{text} | location:Roof | DTSTART:20270316"
    )]));
    let renamed = fixture.call("update_event", SERIES, json!({"summary": "New"}));
    assert_eq!(renamed["event"]["description"], text.replace(" | ", "\n"));
    assert_eq!(renamed["event"]["location"], "Roof");
    assert_says(fixture.stored(), &text.replace(" | ", "\r\n"));
    fixture.call("update_event", SERIES, json!({"description": "Other"}));
    assert_says(fixture.stored(), "DESCRIPTION:Other\r\nlocation:Roof");
}

#[test]
fn a_parameter_without_a_value_hides_no_other() {
    for parameters in [
        "TZID=Asia/Tokyo;X-A",
        "X-A;TZID=Asia/Tokyo",
        "TZID=Asia/Tokyo;",
    ] {
        assert_eq!(
            starts(event(&[&format!("DTSTART;{parameters}:20270316T100000")])),
            "03-16T01:00"
        );
    }
    let mut fixture = OneEntry::with(&event(&[
        "SUMMARY;QUOTED-PRINTABLE:Gr=C3=BCn | DTSTART:20270316",
    ]));
    assert_eq!(
        fixture.call("get_event", SERIES, json!({}))["event"]["summary"],
        "Grün"
    );
    assert_eq!(
        fixture.call("update_event", SERIES, json!({"summary": "a=41"}))["event"]["summary"],
        "a=41"
    );
}

#[test]
fn a_file_in_utf_16_is_read() {
    let ics = event(&["SUMMARY:Grün | DTSTART:20270316"]);
    for mark in ["", "\u{feff}"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = format!("{mark}{ics}")
                .encode_utf16()
                .flat_map(order)
                .collect();
            assert_eq!(text_of(&read(bytes)), ics);
        }
    }
}
