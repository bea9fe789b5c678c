//! Helpers that write an entry in one line, and show what it expands to.

use caldav_mcp::calendar::budget::Budget;
use caldav_mcp::calendar::clock::{Instant, Wall, When};
use caldav_mcp::calendar::time_argument::TimeArgument;
use caldav_mcp::calendar::zone::Zone;
use caldav_mcp::calendar::{Entry, Occurrence, Window};

pub const BERLIN: &str = "Europe/Berlin";

/// Central European time as Outlook defines it, under the TZID `Office`.
pub const OUTLOOK_ZONE: &str = "BEGIN:VTIMEZONE | TZID:Office | \
    BEGIN:STANDARD | DTSTART:16010101T030000 | TZOFFSETFROM:+0200 | TZOFFSETTO:+0100 | \
    RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10 | END:STANDARD | \
    BEGIN:DAYLIGHT | DTSTART:16010101T020000 | TZOFFSETFROM:+0100 | TZOFFSETTO:+0200 | \
    RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3 | END:DAYLIGHT | END:VTIMEZONE";

pub fn zone(name: &str) -> Zone {
    Zone::named(name).unwrap()
}

/// Reads a time, which is in UTC unless it has an offset.
pub fn instant(text: &str) -> Instant {
    TimeArgument::parse(text).unwrap().instant(&Zone::Utc)
}

/// Builds an iCalendar file from parts whose lines are separated by ` | `. Each part becomes one
/// `component` with the UID `one`, unless it has its own BEGIN.
pub fn resource(component: &str, parts: &[impl AsRef<str>]) -> String {
    let wrap = |part: &str| {
        if part.starts_with("BEGIN:") {
            format!("{part} | ")
        } else {
            format!("BEGIN:{component} | UID:one | {part} | END:{component} | ")
        }
    };
    let body: String = parts.iter().map(|part| wrap(part.as_ref())).collect();
    format!("BEGIN:VCALENDAR | {body}END:VCALENDAR | ").replace(" | ", "\r\n")
}

pub fn event(parts: &[&str]) -> String {
    resource("VEVENT", parts)
}

pub fn task(parts: &[&str]) -> String {
    resource("VTODO", parts)
}

/// Reads an entry as a viewer in Berlin does.
pub fn read(ics: impl AsRef<[u8]>) -> Entry {
    Entry::parse(ics.as_ref(), &zone(BERLIN)).unwrap()
}

pub fn text_of(entry: &Entry) -> String {
    String::from_utf8(entry.document.to_bytes()).unwrap()
}

pub fn window(from: &str, to: &str, viewer: &str) -> Window {
    let [from, to] =
        [from, to].map(|edge| TimeArgument::parse(edge).unwrap().instant(&zone(viewer)));
    Window {
        from,
        to,
        zone: zone(viewer),
    }
}

/// Gives the entry's occurrences in the window, in the order of their starts.
pub fn expand(entry: &Entry, window: &Window) -> Vec<Occurrence> {
    let budget = Budget::for_one_series();
    let mut occurrences = entry.schedule.occurrences(window, &budget);
    assert!(!budget.ran_out());
    occurrences.sort_by_key(|one| {
        (
            one.anchor().map(|anchor| window.zone.start_of(anchor)),
            one.slot,
        )
    });
    occurrences
}

/// Formats a date like `01-04`, and a time like `01-04T08:00`, in UTC.
pub fn short(when: Option<When>) -> String {
    match when {
        Some(When::Day(date)) => Wall::midnight(date).iso_date()[5..].to_owned(),
        Some(When::At(instant)) => instant.utc().iso()[5..16].to_owned(),
        None => "none".to_owned(),
    }
}

fn in_2027(ics: &[u8], describe: impl Fn(&Occurrence) -> String) -> String {
    expand(&read(ics), &window("2027-01-01", "2028-01-01", BERLIN))
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The [`short`] starts in 2027.
pub fn starts(ics: impl AsRef<[u8]>) -> String {
    in_2027(ics.as_ref(), |one| short(one.anchor()))
}

/// The [`short`] starts and ends in 2027.
pub fn spans(ics: impl AsRef<[u8]>) -> String {
    in_2027(ics.as_ref(), |one| {
        format!("{}/{}", short(one.start), short(one.end))
    })
}

/// Splits a file into lines with their folds and line ends, and leaves out the named properties. It
/// shares no code with the product's reader.
pub fn lines_except<'a>(ics: &'a str, names: &[&str]) -> Vec<&'a str> {
    let begins_a_line = |at: &usize| !ics[*at..].starts_with([' ', '\t', '\r', '\n']);
    let mut edges: Vec<_> = ics
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(begins_a_line)
        .collect();
    edges.insert(0, 0);
    edges.push(ics.len());
    edges.dedup();
    let is_named = |line: &str| {
        let name = line.split([':', ';']).next().unwrap().trim();
        names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name))
    };
    edges
        .windows(2)
        .map(|edge| &ics[edge[0]..edge[1]])
        .filter(|line| !is_named(line))
        .collect()
}
