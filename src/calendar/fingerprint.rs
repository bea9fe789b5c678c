//! Whether two versions of an entry say the same, though a server has rewritten one.

use super::document::{Component, Document};
use super::line::Line;
use super::value::text_list;
use std::collections::BTreeSet;

/// They move on with every edit, an undo included.
const STAMPS: [&str; 3] = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];

/// Ignores order, folding, quoting, escaping, zone definitions and stamps.
pub fn same_content(one: &[u8], other: &[u8]) -> bool {
    let content = |bytes| {
        let document = Document::parse(bytes).ok()?;
        let mut parts: Vec<_> =
            document.calendar.components().filter(|part| !part.is("VTIMEZONE")).map(fingerprint).collect();
        parts.sort();
        Some(parts)
    };
    one == other || content(one).is_some_and(|content_of_one| Some(content_of_one) == content(other))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fingerprint {
    name: String,
    facts: Vec<Fact>,
    children: Vec<Self>,
}

/// A property's name, parameters and one value.
type Fact = (String, Vec<(String, String)>, String);

fn fingerprint(component: &Component) -> Fingerprint {
    let mut facts: Vec<_> = component.lines().flat_map(facts).collect();
    let mut children: Vec<_> = component.components().map(fingerprint).collect();
    facts.sort();
    children.sort();
    Fingerprint { name: component.name(), facts, children }
}

fn facts(line: &Line) -> Vec<Fact> {
    let name = line.name();
    // SOGo adds these defaults.
    let is_default = (name == "CLASS" && line.value_is("PUBLIC")) || (name == "TRANSP" && line.value_is("OPAQUE"));
    if is_default || STAMPS.contains(&name.as_str()) {
        return Vec::new();
    }
    let values = match name.as_str() {
        "CATEGORIES" | "RESOURCES" | "EXDATE" | "RDATE" => text_list(&line.value()).collect(),
        "RRULE" => {
            let parts = line.value().to_ascii_uppercase();
            parts.split(';').filter(|part| !["INTERVAL=1", "WKST=MO"].contains(part)).map(str::to_owned).collect()
        }
        // Cyrus pads the numbers with zeros.
        "GEO" => vec![
            line.text()
                .split(';')
                .map(|number| number.trim_end_matches('0').trim_end_matches('.'))
                .collect::<Vec<_>>()
                .join(";"),
        ],
        _ => vec![line.text()],
    };
    // The type follows from the value, and a scheduling server reports on delivery (RFC 6638 §7.3).
    let matters = |(key, _): &&(String, Vec<String>)| key != "VALUE" && key != "SCHEDULE-STATUS";
    let mut parameters: Vec<_> = line
        .parameters()
        .into_iter()
        .flatten()
        .filter(matters)
        .map(|(key, values)| (key.clone(), values.join(",")))
        .collect();
    parameters.sort();
    // Servers split and join lists, so each item stands alone, with no more than its zone.
    if matches!(name.as_str(), "CATEGORIES" | "RESOURCES" | "EXDATE" | "RDATE" | "RRULE") {
        parameters.retain(|(key, value)| key == "TZID" && value.len() < 256);
    }
    values
        .into_iter()
        .filter(|value| !value.is_empty())
        .map(|value| (name.clone(), parameters.clone(), value))
        .collect()
}

/// Whether both can be read, and have the same UIDs and times of last modification.
pub fn same_stamps(one: &[u8], other: &[u8]) -> bool {
    let stamps = |bytes| {
        let document = Document::parse(bytes).ok()?;
        let stamps = |part: &Component| ["UID", "LAST-MODIFIED"].map(|name| part.line(name).map(Line::text));
        Some(document.calendar.components().filter(|part| !part.is("VTIMEZONE")).map(stamps).collect::<BTreeSet<_>>())
    };
    stamps(one).is_some_and(|stamps_of_one| Some(stamps_of_one) == stamps(other))
}
