//! Whether two versions of an entry say the same, though a server has rewritten one.

use super::document::{Component, Document};
use super::line::{Line, Parameter};
use super::value::text_list;
use std::collections::BTreeSet;

/// They move on with every edit, an undo included.
const STAMPS: [&str; 3] = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];

/// Bounds the memory of a comparison. The lists of an entry with more are compared as they are written.
const MOST_SEPARATORS: usize = 100_000;

/// Ignores order, folding, quoting, escaping, zone definitions and stamps.
pub fn same_content(one: &[u8], other: &[u8]) -> bool {
    let splits_lists =
        || [one, other].iter().all(|bytes| memchr::memchr2_iter(b',', b';', bytes).count() <= MOST_SEPARATORS);
    let content = |bytes| {
        let (document, splits_lists) = (Document::parse(bytes).ok()?, splits_lists());
        let parts = document.calendar.components().filter(|part| !part.is("VTIMEZONE"));
        Some(in_any_order(parts.map(|part| fingerprint(part, splits_lists))))
    };
    one == other || content(one).is_some_and(|content_of_one| Some(content_of_one) == content(other))
}

/// One text, which no other pieces give.
fn in_order<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    pieces.into_iter().fold(String::new(), |text, piece| text + &piece.len().to_string() + ":" + piece)
}

fn in_any_order(pieces: impl Iterator<Item = String>) -> String {
    let mut pieces: Vec<_> = pieces.collect();
    pieces.sort_unstable();
    in_order(pieces.iter().map(String::as_str))
}

fn fingerprint(component: &Component, splits_lists: bool) -> String {
    let facts = in_any_order(component.lines().flat_map(|line| facts(line, splits_lists)));
    let children = in_any_order(component.components().map(|child| fingerprint(child, splits_lists)));
    in_order([component.name().as_str(), &facts, &children])
}

/// Each is the property's name, its parameters and one value.
fn facts(line: &Line, splits_lists: bool) -> Vec<String> {
    let name = line.name();
    // SOGo adds these defaults.
    let is_default = (name == "CLASS" && line.value_is("PUBLIC")) || (name == "TRANSP" && line.value_is("OPAQUE"));
    if is_default || STAMPS.contains(&name.as_str()) {
        return Vec::new();
    }
    let values = match name.as_str() {
        "CATEGORIES" | "RESOURCES" | "EXDATE" | "RDATE" if splits_lists => text_list(&line.value()).collect(),
        "RRULE" if splits_lists => {
            let parts = line.value().to_ascii_uppercase();
            let parts = parts.split(';').filter(|part| !["INTERVAL=1", "WKST=MO"].contains(part));
            // Cyrus sorts the lists, and drops plus signs.
            let item = |name: &str, item: &str| [name, "=", item.trim_start_matches('+')].concat();
            let parts = parts.map(|part| part.split_once('=').unwrap_or((part, "")));
            parts
                .flat_map(|(name, list)| {
                    list.split(',').map(move |one| item(&name[..name.floor_char_boundary(16)], one))
                })
                .collect()
        }
        // Cyrus pads the numbers with zeros.
        "GEO" if splits_lists => vec![
            line.text()
                .split(';')
                .map(|number| number.trim_end_matches('0').trim_end_matches('.'))
                .collect::<Vec<_>>()
                .join(";"),
        ],
        "CATEGORIES" | "RESOURCES" => vec![line.value().into_owned()],
        _ => vec![line.text()],
    };
    let parameters = if matches!(name.as_str(), "CATEGORIES" | "RESOURCES" | "EXDATE" | "RDATE" | "RRULE") {
        // Servers split and join lists, so each item stands alone, with no more than its zone.
        line.parameter_as_written("TZID").filter(|zone| zone.len() < 256).unwrap_or_default().to_owned()
    } else {
        // The type follows from the value, and a scheduling server reports on delivery (RFC 6638 §7.3).
        // SOGo sets RSVP anew whenever it passes a reply on.
        let matters = |(key, _): &&Parameter| !matches!(&**key, "VALUE" | "SCHEDULE-STATUS" | "RSVP");
        let parameters = line.parameters().into_iter().flatten().filter(matters);
        in_any_order(parameters.map(|(key, value)| in_order([&**key, value])))
    };
    values.iter().filter(|value| !value.is_empty()).map(|value| in_order([name.as_str(), &parameters, value])).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn same(one: &str, other: &str) -> bool {
        let [one, other] =
            [one, other].map(|lines| format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{lines}\nEND:VEVENT\nEND:VCALENDAR\n"));
        same_content(one.as_bytes(), other.as_bytes())
    }

    #[test]
    fn a_rewritten_entry_says_the_same_and_a_changed_one_does_not() {
        assert!(same("CATEGORIES:a,b\nX;A=1;B=\"2\":c\nSEQUENCE:1", "x;B=2;A=1:c\nCATEGORIES:b\nCATEGORIES:a"));
        for other in ["X;A=1:3", "X;A=12:", "X;A=2:1", "X:2", "BEGIN:VALARM\nX;A=1:2\nEND:VALARM", "X;A=1:2\nX;A=1:2"] {
            assert!(!same("X;A=1:2", other), "{other}");
        }
    }

    #[test]
    fn an_item_of_a_list_carries_only_the_zone_that_is_read() {
        assert!(same("EXDATE;TZID=a;TZID=b;X=c:1,2", "EXDATE;TZID=a:2\nEXDATE;TZID=a:1"));
        assert!(!same("EXDATE;TZID=a:1", "EXDATE;TZID=b:1"));
    }

    #[test]
    fn past_the_limit_a_list_is_compared_as_written() {
        for (separators, is_split) in [(MOST_SEPARATORS, true), (MOST_SEPARATORS + 1, false)] {
            let rest = ",".repeat(separators - 1);
            assert_eq!(same(&format!("CATEGORIES:a,b{rest}"), "CATEGORIES:b,a"), is_split);
            assert!(same(&format!("X:1\nCATEGORIES:a,b{rest}"), &format!("CATEGORIES:a,b{rest}\nX:1")));
            assert!(!same(&format!("CATEGORIES:a,b{rest}"), &format!("CATEGORIES:a\\,b{rest}")));
        }
    }
}
