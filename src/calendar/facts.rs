//! Reduces an entry to facts, so that two versions can be compared by what they say.
//!
//! Servers rewrite what they store. There is one fact for each value of each property, and order,
//! folding, quoting, escaping, default values, zone definitions and time stamps leave no mark on
//! it.

use super::document::{Component, Document};
use super::line::{Line, Parameter};
use super::value::{Length, text_list};

/// These properties change with every edit, even an undo, so they give no facts.
const STAMPS: [&str; 3] = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];

/// The values that count when a property is missing (RFC 5545 §3.8). SOGo writes them out.
const DEFAULT_VALUES: [(&str, &str); 3] =
    [("CLASS", "PUBLIC"), ("TRANSP", "OPAQUE"), ("PRIORITY", "0")];

/// The values that count when a parameter is missing (RFC 5545 §3.2, RFC 6638 §7.1).
const DEFAULT_PARAMETERS: [(&str, &str); 7] = [
    ("CUTYPE", "INDIVIDUAL"),
    ("ENCODING", "8BIT"),
    ("PARTSTAT", "NEEDS-ACTION"),
    ("RELATED", "START"),
    ("RELTYPE", "PARENT"),
    ("ROLE", "REQ-PARTICIPANT"),
    ("SCHEDULE-AGENT", "SERVER"),
];

/// The parameters whose values are keywords, in which letter case means nothing.
const KEYWORD_PARAMETERS: [&str; 7] = [
    "CUTYPE", "ENCODING", "PARTSTAT", "RANGE", "RELATED", "RELTYPE", "ROLE",
];

/// The parameters that a comparison ignores. VALUE follows from the value itself. The two SCHEDULE
/// parameters belong to the server (RFC 6638 §7.2, §7.3), and SOGo sets RSVP anew whenever it
/// passes a reply on.
const IGNORED_PARAMETERS: [&str; 4] = ["VALUE", "SCHEDULE-STATUS", "SCHEDULE-FORCE-SEND", "RSVP"];

/// How many commas and semicolons an entry may have for its lists to be split. It bounds the memory
/// of a comparison.
pub const MAX_SEPARATORS: usize = 100_000;
/// A longer TZID is not copied into the fact of each item of a list.
const MAX_TZID_LENGTH: usize = 255;

/// How a value that consists of several items is compared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lists {
    /// Each item is compared on its own.
    Split,
    /// The value is compared as a whole.
    AsWritten,
}

/// One value of one property of an event, task or journal, or of a component in it such as an
/// alarm.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    /// The property's name, or that of the component which holds it.
    pub name: String,
    /// The occurrence that it belongs to, its parameters and its value.
    content: String,
}

/// Gives the sorted facts of each version. Returns `None` if any of them cannot be read.
pub fn facts_of<const N: usize>(versions: [&[u8]; N]) -> Option<[Vec<Fact>; N]> {
    let has_few_separators =
        |bytes: &&[u8]| memchr::memchr2_iter(b',', b';', bytes).count() <= MAX_SEPARATORS;
    let lists = if versions.iter().all(has_few_separators) {
        Lists::Split
    } else {
        Lists::AsWritten
    };
    let mut of_versions = Vec::new();
    for bytes in versions {
        let mut facts = Vec::new();
        for part in Document::parse(bytes).ok()?.calendar.components() {
            if !part.is("VTIMEZONE") {
                add_facts(part, lists, &mut facts);
            }
        }
        facts.sort_unstable();
        of_versions.push(facts);
    }
    of_versions.try_into().ok()
}

/// Adds a fact for each value of each of the part's properties, and one for each nested component.
fn add_facts(part: &Component, lists: Lists, facts: &mut Vec<Fact>) {
    let slot = part
        .line("RECURRENCE-ID")
        .map(Line::text)
        .unwrap_or_default();
    // The checksum keeps a long, made-up name from being repeated in every fact.
    let owner =
        crc32fast::hash(in_order([part.name().as_str(), slot.as_str()]).as_bytes()).to_string();
    let fact = |name: String, value: &str| Fact {
        name,
        content: in_order([owner.as_str(), value]),
    };
    let start = match lists {
        Lists::Split => part.line("DTSTART").and_then(StartTime::of),
        Lists::AsWritten => None,
    };
    for line in part.lines() {
        let timed = start.as_ref().and_then(|start| start.added_to(line));
        for value in values_of(timed.as_ref().unwrap_or(line), lists) {
            facts.push(fact(line.name(), &value));
        }
    }
    for child in part.components() {
        facts.push(fact(child.name(), &fingerprint(child, lists)));
    }
}

/// Whether `fact` is among the sorted `facts`.
pub fn has(facts: &[Fact], fact: &Fact) -> bool {
    facts.binary_search(fact).is_ok()
}

/// Whether two components say the same.
pub fn same_component(one: &Component, other: &Component) -> bool {
    meaning_of(one) == meaning_of(other)
}

/// A text that is equal for the components which say the same.
pub(super) fn meaning_of(component: &Component) -> String {
    fingerprint(component, Lists::AsWritten)
}

/// Joins pieces into one text. Each is preceded by its length, so no other pieces give the same
/// text.
fn in_order<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    pieces.into_iter().fold(String::new(), |text, piece| {
        text + &piece.len().to_string() + ":" + piece
    })
}

/// Joins pieces into a text that does not depend on their order.
fn in_any_order(pieces: impl Iterator<Item = String>) -> String {
    let mut pieces: Vec<_> = pieces.collect();
    pieces.sort_unstable();
    in_order(pieces.iter().map(String::as_str))
}

/// Gives all that a component says as one text.
fn fingerprint(component: &Component, lists: Lists) -> String {
    let of_line = |line: &Line| {
        let name = line.name();
        values_of(line, lists)
            .into_iter()
            .map(move |value| in_order([name.as_str(), &value]))
    };
    let lines = in_any_order(component.lines().flat_map(of_line));
    let children = in_any_order(
        component
            .components()
            .map(|child| fingerprint(child, lists)),
    );
    in_order([component.name().as_str(), &lines, &children])
}

/// The time of day at which a series starts. Radicale adds it to an EXDATE that is only a date, so
/// every version is compared in that form.
struct StartTime {
    /// The time as it is written, such as `T090000`.
    time: String,
    tzid: Option<String>,
}

impl StartTime {
    /// Reads a DTSTART. Returns `None` if it is only a date.
    fn of(start: &Line) -> Option<Self> {
        let value = start.value();
        let time = value.trim().get(8..)?;
        (7..=8).contains(&time.len()).then(|| Self {
            time: time.to_owned(),
            tzid: start
                .parameter("TZID")
                .filter(|tzid| tzid.len() <= MAX_TZID_LENGTH),
        })
    }

    /// Adds this time to each date of an EXDATE. Returns `None` for any other line, and for an
    /// EXDATE that has a time already.
    fn added_to(&self, line: &Line) -> Option<Line> {
        if !line.is("EXDATE") {
            return None;
        }
        let times: Vec<_> = text_list(&line.value())
            .map(|day| (day.len() == 8).then(|| day + &self.time))
            .collect::<Option<_>>()?;
        Some(
            line.with_parameter("TZID", self.tzid.as_deref())
                .with_value(&times.join(",")),
        )
    }
}

/// Gives each value of a line in one fixed spelling, together with the parameters that matter.
fn values_of(line: &Line, lists: Lists) -> Vec<String> {
    let name = line.name();
    let splits_lists = lists == Lists::Split;
    let is_default = DEFAULT_VALUES
        .iter()
        .any(|(property, value)| name == *property && line.value_is(value));
    if is_default || STAMPS.contains(&name.as_str()) {
        return Vec::new();
    }
    let text = || line.text().trim().to_owned();
    let mut values: Vec<_> = match name.as_str() {
        "CATEGORIES" | "RESOURCES" if splits_lists => text_list(&line.value()).collect(),
        "EXDATE" | "RDATE" if splits_lists => text_list(&line.value())
            .map(|item| plain_period(&item))
            .collect(),
        "CATEGORIES" | "RESOURCES" => vec![line.value().into_owned()],
        "RRULE" if splits_lists => rule_parts(&line.value()),
        "GEO" if splits_lists => vec![
            text()
                .split(';')
                .map(plain_number)
                .collect::<Vec<_>>()
                .join(";"),
        ],
        "PRIORITY" | "PERCENT-COMPLETE" | "REPEAT" => vec![plain_number(&text())],
        "ACTION" | "CLASS" | "STATUS" | "TRANSP" => vec![text().to_ascii_uppercase()],
        // Only the code counts (RFC 5545 §3.8.8.3), and Cyrus writes its own words after it.
        "REQUEST-STATUS" => text().split(';').take(1).map(str::to_owned).collect(),
        _ if matches!(name.as_str(), "DURATION" | "TRIGGER")
            || line.parameter_is("VALUE", "DURATION") =>
        {
            vec![plain_duration(&text())]
        }
        _ => vec![text()],
    };
    if line.parameter_is("TZID", "UTC") {
        // Radicale adds a Z to a time whose TZID is UTC.
        for value in &mut values {
            value.truncate(value.trim_end_matches('Z').len());
        }
    }
    let parameters = parameters_of(line);
    values
        .iter()
        .filter(|value| !value.is_empty())
        .map(|value| in_order([parameters.as_str(), value]))
        .collect()
}

/// Gives the parameters of a line that matter as one text.
fn parameters_of(line: &Line) -> String {
    const LISTS: [&str; 5] = ["CATEGORIES", "RESOURCES", "EXDATE", "RDATE", "RRULE"];
    if LISTS.iter().any(|name| line.is(name)) {
        // Servers split and join lists, so each item stands alone, with no more than its zone.
        let tzid = line
            .parameter_as_written("TZID")
            .filter(|tzid| tzid.len() <= MAX_TZID_LENGTH);
        return tzid.unwrap_or_default().to_owned();
    }
    let plain = |(name, value): &Parameter| {
        if KEYWORD_PARAMETERS.contains(&&**name) {
            in_order([&**name, &value.to_ascii_uppercase()])
        } else {
            in_order([&**name, value])
        }
    };
    let parameters = line.parameters().unwrap_or_default();
    in_any_order(
        parameters
            .iter()
            .filter(|parameter| matters(parameter))
            .map(plain),
    )
}

/// Whether a parameter is compared: it is not ignored, and does not have its default value.
fn matters((name, value): &Parameter) -> bool {
    let is_default = DEFAULT_PARAMETERS
        .iter()
        .any(|(key, default)| **key == **name && value.eq_ignore_ascii_case(default));
    !is_default && !IGNORED_PARAMETERS.contains(&&**name)
}

/// Splits a rule into one item for each value of each of its parts, because Cyrus sorts the lists,
/// and drops plus signs and leading zeros.
fn rule_parts(rule: &str) -> Vec<String> {
    let rule = rule.to_ascii_uppercase();
    let mut items = Vec::new();
    for part in rule
        .split(';')
        .filter(|part| !["", "INTERVAL=1", "WKST=MO"].contains(part))
    {
        let (name, list) = part.split_once('=').unwrap_or((part, ""));
        let name = &name[..name.floor_char_boundary(16)];
        items.extend(
            list.split(',')
                .map(|item| [name, "=", item.trim_start_matches(['+', '0'])].concat()),
        );
    }
    items
}

/// Writes a number with six decimals, which is what Cyrus keeps. Any other text stays as it is.
fn plain_number(text: &str) -> String {
    let number = text
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.abs() < 1e9);
    number.map_or_else(|| text.to_owned(), |number| format!("{number:.6}"))
}

/// Writes the duration in a `START/DURATION` period as [`plain_duration`] does.
fn plain_period(text: &str) -> String {
    text.split_once('/').map_or_else(
        || text.to_owned(),
        |(start, length)| format!("{start}/{}", plain_duration(length)),
    )
}

/// Writes a duration without days, since servers turn PT24H into P1D. Any other text stays as it
/// is.
fn plain_duration(text: &str) -> String {
    Length::parse(text).map_or_else(
        || text.to_owned(),
        |length| Length::seconds(length.nominal_seconds()).to_string(),
    )
}
