//! One entry, saved in the ways that ordinary programs save it.

use super::entries::{OUTLOOK_ZONE, event, lines_except, read, spans};
use super::one_entry::{OneEntry, SERIES};
use caldav_mcp::calendar::line::Line;
use serde_json::json;

const SUMMARY: &str = "Café 会议 مرحبا Привет 🎉";

fn original() -> String {
    event(&[
        OUTLOOK_ZONE,
        &format!(
            "SUMMARY:{SUMMARY} | DTSTART;TZID=Office:20270322T090000 | DTEND:20270322T090000Z | \
             RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20270412T070000Z | EXDATE;TZID=Office:20270405T090000"
        ),
        "RECURRENCE-ID;TZID=Office:20270329T090000 | DTSTART:20270330T100000Z | DURATION:PT30M",
    ])
}

/// Folds every line after each `width` bytes, even within a character.
fn folded(ics: &str, width: usize, fold: &str) -> Vec<u8> {
    let fold_line = |line: &str| {
        line.as_bytes()
            .chunks(width)
            .collect::<Vec<_>>()
            .join(fold.as_bytes())
    };
    ics.lines()
        .flat_map(|line| [fold_line(line), b"\r\n".to_vec()])
        .flatten()
        .collect()
}

/// The spellings of the entry that are valid UTF-8, each with its name.
fn as_text() -> Vec<(&'static str, String)> {
    let ics = original();
    vec![
        ("LF", ics.replace("\r\n", "\n")),
        ("mixed line ends", ics.replace("0\r\n", "0\n")),
        ("doubled CR", ics.replace("\r\n", "\r\r\n")),
        ("no final line end", ics.trim_end().to_owned()),
        ("BOM", format!("\u{feff}{ics}")),
        (
            "blank lines",
            format!("\r\n{}", ics.replace("\r\n", "\r\n\r\n")),
        ),
        (
            "lower case",
            ics.to_ascii_lowercase().replace("café", "Café"),
        ),
        ("quoted TZID", ics.replace("=Office", "=\"Office\"")),
        (
            "a TZID in another script",
            ics.replace("Office", "Büro 北京"),
        ),
        (
            "a TZID with separators",
            ics.replace("=Office", "=\"(UTC+01:00) A, B\"")
                .replace(":Office", r":(UTC+01:00) A\, B"),
        ),
        (
            "spaces after values",
            ics.replace("0\r\n", "0 \r\n")
                .replace("T\r\n", "T \r\n")
                .replace("Z\r\n", "Z \r\n"),
        ),
        ("a fold before the colon", ics.replace(':', "\r\n :")),
        (
            "a line that is no property",
            ics.replace("UID:one", "UID:one\r\nleft over from a description"),
        ),
        (
            "an unknown component",
            ics.replace(
                "UID:one",
                "UID:one\r\nBEGIN:X-PLACE\r\nDTSTART:20200101\r\nEND:X-PLACE",
            ),
        ),
        (
            "a long line",
            ics.replace(
                "UID:one",
                &format!("UID:one\r\nX-LONG:{}", "ü".repeat(5000)),
            ),
        ),
    ]
}

#[test]
fn every_spelling_gives_the_same_entry_and_is_written_back_as_it_came() {
    let ics = original();
    let mut spellings: Vec<_> = as_text()
        .into_iter()
        .map(|(name, text)| (name, text.into_bytes()))
        .collect();
    spellings.extend([
        ("folds inside characters", folded(&ics, 1, "\r\n ")),
        ("tab folds", folded(&ics, 7, "\n\t")),
        ("blank lines before folds", folded(&ics, 10, "\r\n\r\n ")),
    ]);
    for (name, bytes) in spellings {
        let entry = read(&bytes);
        assert_eq!(
            spans(&bytes),
            "03-22T08:00/03-22T09:00 03-30T10:00/03-30T10:30 04-12T07:00/04-12T08:00",
            "{name}"
        );
        assert_eq!(
            entry.parts()[0].line("SUMMARY").map(Line::text).as_deref(),
            Some(SUMMARY),
            "{name}"
        );
        assert!(entry.schedule.flaws.is_empty(), "{name}");
        assert_eq!(entry.document.to_bytes(), bytes, "{name}");
    }
}

#[test]
fn every_spelling_can_be_moved_and_keeps_its_other_lines() {
    for (name, ics) in as_text() {
        let mut fixture = OneEntry::with(&ics);
        fixture.call("update_event", SERIES, json!({"start": "2027-03-22T11:00"}));
        assert_eq!(
            fixture.spans(),
            "03-22T10:00/03-22T11:00 03-30T10:00/03-30T10:30 04-12T09:00/04-12T10:00",
            "{name}"
        );
        let edited = [
            "DTSTART",
            "DTEND",
            "RRULE",
            "EXDATE",
            "RECURRENCE-ID",
            "SEQUENCE",
            "DTSTAMP",
            "LAST-MODIFIED",
        ];
        assert_eq!(
            lines_except(&fixture.stored(), &edited),
            lines_except(&ics, &edited),
            "{name}"
        );
    }
}
