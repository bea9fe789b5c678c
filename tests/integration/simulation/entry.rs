//! The oracle's own reading of an entry. It shares no code with the engine, and knows only what the
//! fixtures need.

use super::account::SERIES;
use std::collections::BTreeMap;

/// The properties that move on with every edit.
pub const STAMPS: [&str; 3] = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];
/// The property in which an attendee's copy keeps the organiser's values beside their own.
pub const ORGANIZERS_VALUES: &str = "X-CALDAV-MCP-ORIGINAL";
/// The start of the UID of an entry that the rival stores under a fixture's name.
pub const OCCUPANT: &str = "occupant";

/// Something that must be neither lost nor doubled: an entry, or one day of the series in whichever
/// half it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub family: String,
    /// The entry's UID, or the original day of an occurrence of the series.
    pub key: String,
}

/// What one component says about its age. The greater is the newer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Revision {
    sequence: u32,
    /// Its LAST-MODIFIED, or else its DTSTAMP.
    pub changed: String,
}

impl Revision {
    pub fn of(part: &str) -> Self {
        let changed = value(part, "LAST-MODIFIED").or(value(part, "DTSTAMP"));
        Self {
            sequence: value(part, "SEQUENCE").map_or(0, |number| number.parse().unwrap()),
            changed: changed.unwrap().to_owned(),
        }
    }
}

/// Returns the values of the lines with that name and no parameters.
pub fn values<'a>(text: &'a str, name: &str) -> impl Iterator<Item = &'a str> {
    text.lines()
        .filter_map(move |line| line.strip_prefix(name)?.strip_prefix(':'))
}

pub fn value<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    values(text, name).next()
}

/// Returns the family of a fixture. An entry that a call has created is a family of its own, named
/// by its title.
pub fn family(text: &str) -> &str {
    value(text, "X-FAMILY")
        .or_else(|| value(text, "SUMMARY"))
        .unwrap_or_default()
}

pub fn has_other_people(text: &str) -> bool {
    text.contains("\nORGANIZER")
}

/// Returns the content lines exactly as spelled, with their folds.
pub fn lines(text: &str) -> Vec<&str> {
    let ends = text
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(|&end| !text[end..].starts_with([' ', '\t']));
    ends.scan(0, |start, end| {
        Some(&text[std::mem::replace(start, end)..end])
    })
    .collect()
}

pub fn name(line: &str) -> &str {
    line.split([':', ';']).next().unwrap()
}

/// Returns the lines that an undo must bring back. CLASS is not among them, since one profile's
/// server adds it.
pub fn content(text: &str) -> Vec<&str> {
    lines(text)
        .into_iter()
        .filter(|line| !STAMPS.contains(&name(line)) && name(line) != "CLASS")
        .collect()
}

/// Returns the lines of each component of the calendar, and its own lines around them.
pub fn components(text: &str) -> Vec<Vec<&str>> {
    let is_edge = |line: &str, edge: &str| {
        let kind = line.strip_prefix(edge).map(str::trim_end);
        matches!(kind, Some("VEVENT" | "VTODO" | "VJOURNAL" | "VTIMEZONE"))
    };
    lines(text)
        .chunk_by(|last, next| !is_edge(last, "END:") && !is_edge(next, "BEGIN:"))
        .map(Vec::from)
        .collect()
}

/// Returns the lines of the component that is not an override.
pub fn master(text: &str) -> Vec<&str> {
    let has = |component: &[&str], property| component.iter().any(|line| name(line) == property);
    components(text)
        .into_iter()
        .find(|component| has(component, "UID") && !has(component, "RECURRENCE-ID"))
        .unwrap()
}

/// Returns the text of each override by its original day, and that of the master under `None`.
pub fn parts(text: &str) -> BTreeMap<Option<String>, String> {
    let by_day = |component: Vec<&str>| {
        let slot = property(&component, "RECURRENCE-ID").pop();
        (slot.map(|slot| slot[..8].to_owned()), component.concat())
    };
    let all = components(text).into_iter().map(by_day);
    all.filter(|(_, part)| value(part, "UID").is_some())
        .collect()
}

/// Returns the unfolded values of a property, whatever parameters it has.
fn property(component: &[&str], property: &str) -> Vec<String> {
    let lines = component.iter().filter(|line| name(line) == property);
    lines
        .map(|line| {
            line.replace("\r\n ", "")
                .rsplit(':')
                .next()
                .unwrap()
                .trim_end()
                .to_owned()
        })
        .collect()
}

/// Returns the day on which an event or its series starts, such as `20270105`.
pub fn first_day(text: &str) -> String {
    property(&master(text), "DTSTART")[0][..8].to_owned()
}

/// Whether the entry is the series, or a part that was split off it.
pub fn is_of_the_series(text: &str) -> bool {
    family(text) == SERIES.family && !value(text, "UID").unwrap().starts_with(OCCUPANT)
}

pub fn occurrences(text: &str) -> Vec<Occurrence> {
    let keys = if is_of_the_series(text) {
        days(&master(text))
    } else {
        vec![value(text, "UID").unwrap().to_owned()]
    };
    keys.into_iter()
        .map(|key| Occurrence {
            family: family(text).to_owned(),
            key,
        })
        .collect()
}

/// Returns the original days of a weekly series. It lies within one January in Berlin, so its times
/// can be added as numbers.
fn days(master: &[&str]) -> Vec<String> {
    const DAY: u64 = 1_000_000;
    const HOUR: u64 = 10_000;
    let number = |time: &str| time.replace(['T', 'Z'], "").parse::<u64>().unwrap();
    let rule = property(master, "RRULE")
        .pop()
        .unwrap_or_else(|| "COUNT=1".to_owned());
    let limit = |key| {
        rule.split(';')
            .find_map(|part| part.strip_prefix(key))
            .map(number)
    };
    let (start, excluded) = (
        number(&property(master, "DTSTART")[0]),
        property(master, "EXDATE").join(","),
    );
    (0..limit("COUNT=").unwrap_or(5))
        .map(|week| start + week * 7 * DAY)
        .filter(|time| limit("UNTIL=").is_none_or(|until| time - HOUR <= until))
        .map(|time| (time / DAY).to_string())
        .filter(|day| !excluded.contains(day))
        .collect()
}

/// Returns the entry, unfolded, without the parameters that ask the server to send a notice. The
/// engine adds them for one write and removes them with the next.
pub fn without_send_requests(text: &str) -> String {
    text.replace("\r\n ", "")
        .replace(";SCHEDULE-FORCE-SEND=REPLY", "")
        .replace(";SCHEDULE-FORCE-SEND=REQUEST", "")
}
