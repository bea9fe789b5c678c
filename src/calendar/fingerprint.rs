//! Comparing versions of an entry by what they say, since servers respell what they store.
//!
//! An entry is reduced to facts: one for each value of each property. Order, folding, quoting, escaping, default
//! values, zone definitions and stamps leave no mark on them.

use super::document::{Component, Document};
use super::line::{Line, Parameter};
use super::value::{Length, text_list};
use std::collections::BTreeSet;

/// These properties move on with every edit, an undo included.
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

/// The parameters that a comparison ignores. VALUE follows from the value, and the others belong to a scheduling server
/// (RFC 6638 §7.2, §7.3).
/// SOGo sets RSVP anew whenever it passes a reply on.
const IGNORED_PARAMETERS: [&str; 4] = ["VALUE", "SCHEDULE-STATUS", "SCHEDULE-FORCE-SEND", "RSVP"];

/// Bounds the memory of a comparison. The lists of an entry with more are compared as they are written.
const MAX_SEPARATORS: usize = 100_000;

/// One value of one property of an event, task or journal, or of a component in it such as an alarm.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    /// The property's name, or that of the component which holds it.
    name: String,
    /// The occurrence that it belongs to, its parameters and its value.
    content: String,
}

/// The facts of each version, sorted. `None` if one of them cannot be read.
fn facts_of<const N: usize>(versions: [&[u8]; N]) -> Option<[Vec<Fact>; N]> {
    let splits_lists = versions
        .iter()
        .all(|bytes| memchr::memchr2_iter(b',', b';', bytes).count() <= MAX_SEPARATORS);
    let read = |bytes: &&[u8]| {
        let mut facts = Vec::new();
        for part in Document::parse(bytes)
            .ok()?
            .calendar
            .components()
            .filter(|part| !part.is("VTIMEZONE"))
        {
            let slot = part
                .line("RECURRENCE-ID")
                .map(Line::text)
                .unwrap_or_default();
            // The checksum keeps a long, made-up name from being repeated in every fact.
            let owner = crc32fast::hash(in_order([part.name().as_str(), slot.as_str()]).as_bytes())
                .to_string();
            let start = part
                .line("DTSTART")
                .filter(|_| splits_lists)
                .and_then(time_and_zone);
            let of_lines = part.lines().flat_map(|line| {
                let name = line.name();
                let timed = with_time_of_start(line, start.as_ref());
                values_of(timed.as_ref().unwrap_or(line), splits_lists)
                    .into_iter()
                    .map(move |value| (name.clone(), value))
            });
            let of_children = part
                .components()
                .map(|child| (child.name(), fingerprint(child, splits_lists)));
            let fact = |(name, value): (String, String)| Fact {
                name,
                content: in_order([owner.as_str(), &value]),
            };
            facts.extend(of_lines.chain(of_children).map(fact));
        }
        facts.sort_unstable();
        Some(facts)
    };
    versions
        .iter()
        .map(read)
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

fn has(facts: &[Fact], fact: &Fact) -> bool {
    facts.binary_search(fact).is_ok()
}

/// Whether two versions say the same.
pub fn same_content(one: &[u8], other: &[u8]) -> bool {
    one == other || facts_of([one, other]).is_some_and(|[one, other]| one == other)
}

/// The names of the properties and components that `original` has, and that `copy` lacks or has with another value.
/// What the copy has in addition does not count. `None` if one of them cannot be read.
pub fn lost_in(original: &[u8], copy: &[u8]) -> Option<BTreeSet<String>> {
    let [original, copy] = facts_of([original, copy])?;
    Some(
        original
            .into_iter()
            .filter(|fact| !has(&copy, fact))
            .map(|fact| fact.name)
            .collect(),
    )
}

/// The names of the properties and components in which two versions differ.
pub fn differences(one: &[u8], other: &[u8]) -> BTreeSet<String> {
    lost_in(one, other)
        .into_iter()
        .chain(lost_in(other, one))
        .flatten()
        .collect()
}

/// What those properties and components are, in our words, since their names are a stranger's.
pub fn describe_properties(names: &BTreeSet<String>) -> String {
    let describe = |name: &String| match name.as_str() {
        "VALARM" => "alarms",
        "ATTACH" => "attachments",
        "ATTENDEE" | "ORGANIZER" => "people",
        "DTSTART" | "DTEND" | "DUE" | "DURATION" | "RECURRENCE-ID" => "times",
        "RRULE" | "RDATE" | "EXDATE" => "recurrence",
        "STATUS" | "COMPLETED" | "PERCENT-COMPLETE" => "status",
        "SUMMARY" | "DESCRIPTION" | "LOCATION" | "COMMENT" => "text",
        _ => "other details",
    };
    let parts = Vec::from_iter(names.iter().map(describe).collect::<BTreeSet<_>>());
    if parts.is_empty() {
        "content".to_owned()
    } else {
        parts.join(" and ")
    }
}

/// Whether `copy` says all that `original` does.
pub fn keeps_all_of(original: &[u8], copy: &[u8]) -> bool {
    original == copy || lost_in(original, copy).is_some_and(|lost| lost.is_empty())
}

/// How much of an edit can be seen in an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// All that it added is there, and all that it removed is gone.
    Whole,
    Partial,
    None,
}

/// How much of the edit from `before` to `written` shows in `found`, which somebody else may have edited too.
pub fn evidence_of_edit(before: &[u8], written: &[u8], found: &[u8]) -> Evidence {
    let Some([before, written, found]) = facts_of([before, written, found]) else {
        return Evidence::Partial;
    };
    let added: Vec<_> = written
        .iter()
        .filter(|fact| !has(&before, fact))
        .map(|fact| has(&found, fact))
        .collect();
    let removed: Vec<_> = before
        .iter()
        .filter(|fact| !has(&written, fact))
        .map(|fact| !has(&found, fact))
        .collect();
    // An old value is also gone when somebody else has replaced it, so only new values speak for the edit.
    let telling = if added.is_empty() { &removed } else { &added };
    if !telling.contains(&true) {
        Evidence::None
    } else if added.contains(&false) || removed.contains(&false) {
        Evidence::Partial
    } else {
        Evidence::Whole
    }
}

/// Whether two versions agree in the properties and components whose names are `wanted`.
fn agree_in(wanted: impl Fn(&str) -> bool, one: &[u8], other: &[u8]) -> bool {
    let only = |facts: Vec<Fact>| facts.into_iter().filter(|fact| wanted(&fact.name));
    facts_of([one, other]).is_some_and(|[one, other]| only(one).eq(only(other)))
}

/// Whether two versions agree in the properties with those names.
pub fn same_in(names: &[&str], one: &[u8], other: &[u8]) -> bool {
    agree_in(|name| names.contains(&name), one, other)
}

/// Whether two versions agree in all but the properties and components with those names.
pub fn differs_only_in(names: &[&str], one: &[u8], other: &[u8]) -> bool {
    agree_in(|name| !names.contains(&name), one, other)
}

/// Whether two components say the same.
pub(super) fn same_component(one: &Component, other: &Component) -> bool {
    fingerprint(one, false) == fingerprint(other, false)
}

/// Whether both are versions of one entry.
pub fn same_uid(one: &[u8], other: &[u8]) -> bool {
    let uids = |bytes| {
        stamps(bytes).map(|stamps| {
            stamps
                .into_iter()
                .map(|[uid, _]| uid)
                .collect::<BTreeSet<_>>()
        })
    };
    uids(one).is_some_and(|uids_of_one| Some(uids_of_one) == uids(other))
}

/// Whether both are versions of one entry that repeat in the same way, so that neither ends before the other.
pub fn same_recurrence(one: &[u8], other: &[u8]) -> bool {
    same_uid(one, other) && same_in(&["RRULE", "RDATE"], one, other)
}

/// Whether both can be read, and have the same UIDs and times of last modification.
pub fn same_stamps(one: &[u8], other: &[u8]) -> bool {
    stamps(one).is_some_and(|stamps_of_one| Some(stamps_of_one) == stamps(other))
}

fn stamps(bytes: &[u8]) -> Option<BTreeSet<[Option<String>; 2]>> {
    let document = Document::parse(bytes).ok()?;
    let of_part =
        |part: &Component| ["UID", "LAST-MODIFIED"].map(|name| part.line(name).map(Line::text));
    Some(
        document
            .calendar
            .components()
            .filter(|part| !part.is("VTIMEZONE"))
            .map(of_part)
            .collect(),
    )
}

/// Joins the pieces into one text, which no other pieces give.
fn in_order<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    pieces.into_iter().fold(String::new(), |text, piece| {
        text + &piece.len().to_string() + ":" + piece
    })
}

fn in_any_order(pieces: impl Iterator<Item = String>) -> String {
    let mut pieces: Vec<_> = pieces.collect();
    pieces.sort_unstable();
    in_order(pieces.iter().map(String::as_str))
}

/// All that a nested component says, as one text.
fn fingerprint(component: &Component, splits_lists: bool) -> String {
    let of_line = |line: &Line| {
        let name = line.name();
        values_of(line, splits_lists)
            .into_iter()
            .map(move |value| in_order([name.as_str(), &value]))
    };
    let lines = in_any_order(component.lines().flat_map(of_line));
    let children = in_any_order(
        component
            .components()
            .map(|child| fingerprint(child, splits_lists)),
    );
    in_order([component.name().as_str(), &lines, &children])
}

/// The time of day of a start, such as `T090000`, and its zone. `None` for a date.
fn time_and_zone(start: &Line) -> Option<(String, Option<String>)> {
    let value = start.value();
    let time = value
        .trim()
        .get(8..)
        .filter(|time| (7..=8).contains(&time.len()))?;
    Some((time.to_owned(), start.parameter("TZID")))
}

/// An EXDATE that is a day, with the time of its series' start. Radicale stores it so.
fn with_time_of_start(line: &Line, start: Option<&(String, Option<String>)>) -> Option<Line> {
    let (time, zone) = start.filter(|_| line.is("EXDATE"))?;
    let days: Vec<_> = text_list(&line.value())
        .map(|day| (day.len() == 8).then(|| day + time))
        .collect::<Option<_>>()?;
    Some(
        line.with_parameter("TZID", zone.as_deref().filter(|zone| zone.len() < 256))
            .with_value(&days.join(",")),
    )
}

/// Each value of a line in one spelling, together with the parameters that matter.
fn values_of(line: &Line, splits_lists: bool) -> Vec<String> {
    let name = line.name();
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
        values
            .iter_mut()
            .for_each(|value| value.truncate(value.trim_end_matches('Z').len()));
    }
    let parameters = if matches!(
        name.as_str(),
        "CATEGORIES" | "RESOURCES" | "EXDATE" | "RDATE" | "RRULE"
    ) {
        // Servers split and join lists, so each item stands alone, with no more than its zone.
        line.parameter_as_written("TZID")
            .filter(|zone| zone.len() < 256)
            .unwrap_or_default()
            .to_owned()
    } else {
        let parameters = line
            .parameters()
            .into_iter()
            .flatten()
            .filter(|parameter| matters(parameter));
        let plain = |(key, value): &Parameter| match KEYWORD_PARAMETERS.contains(&&**key) {
            true => in_order([&**key, &value.to_ascii_uppercase()]),
            false => in_order([&**key, value]),
        };
        in_any_order(parameters.map(plain))
    };
    values
        .iter()
        .filter(|value| !value.is_empty())
        .map(|value| in_order([parameters.as_str(), value]))
        .collect()
}

fn matters((name, value): &Parameter) -> bool {
    let is_default = DEFAULT_PARAMETERS
        .iter()
        .any(|(key, default)| **key == **name && value.eq_ignore_ascii_case(default));
    !is_default && !IGNORED_PARAMETERS.contains(&&**name)
}

/// One item for each value of each part of a rule. Cyrus sorts the lists, and drops plus signs and padding.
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

/// A number with six decimals, which is what Cyrus keeps. Any other text is kept as it is.
fn plain_number(text: &str) -> String {
    let number = text
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.abs() < 1e9);
    number.map_or_else(|| text.to_owned(), |number| format!("{number:.6}"))
}

fn plain_period(text: &str) -> String {
    text.split_once('/').map_or_else(
        || text.to_owned(),
        |(start, length)| format!("{start}/{}", plain_duration(length)),
    )
}

/// A duration in seconds, since servers turn PT24H into P1D. Any other text is kept.
fn plain_duration(text: &str) -> String {
    Length::parse(text).map_or_else(
        || text.to_owned(),
        |length| Length::seconds(length.nominal_seconds()).to_string(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(lines: &str) -> Vec<u8> {
        format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{lines}\nEND:VEVENT\nEND:VCALENDAR\n").into_bytes()
    }

    fn same(one: &str, other: &str) -> bool {
        same_content(&event(one), &event(other))
    }

    #[test]
    fn a_rewritten_entry_says_the_same_and_a_changed_one_does_not() {
        assert!(same(
            "CATEGORIES:a,b\nX;A=1;B=\"2\":c\nSEQUENCE:1",
            "x;B=2;A=1:c\nCATEGORIES:b\nCATEGORIES:a"
        ));
        for other in [
            "X;A=1:3",
            "X;A=12:",
            "X;A=2:1",
            "X:2",
            "BEGIN:VALARM\nX;A=1:2\nEND:VALARM",
            "X;A=1:2\nX;A=1:2",
        ] {
            assert!(!same("X;A=1:2", other), "{other}");
        }
    }

    #[test]
    fn two_spellings_of_one_value_are_the_same_value() {
        let alarm = |trigger| format!("BEGIN:VALARM\nTRIGGER{trigger}\nEND:VALARM");
        for (one, other) in [
            (":-P0DT0H30M0S", ":-PT30M"),
            (":-P1W", ";RELATED=START:-P7D"),
            (":PT0S", ":-PT0M"),
        ] {
            assert!(same(&alarm(one), &alarm(other)), "{one}");
        }
        assert!(
            !same(&alarm(":-PT30M"), &alarm(":PT30M"))
                && !same(&alarm(":PT1H"), &alarm(";RELATED=END:PT1H"))
        );
        assert!(same(
            "DURATION:PT60M\nPRIORITY:01\nSTATUS:confirmed",
            "DURATION:PT1H\nPRIORITY:1\nSTATUS:CONFIRMED"
        ));
        let timed = "DTSTART;TZID=Europe/Berlin:20270201T100000\nRRULE:FREQ=YEARLY;BYMONTH=";
        assert!(same(
            &format!("{timed}02\nEXDATE;VALUE=DATE:20280201\nRDATE;TZID=UTC:20270301T100000"),
            &format!(
                "{timed}2\nEXDATE;TZID=Europe/Berlin:20280201T100000\nRDATE;TZID=UTC:20270301T100000Z"
            )
        ));
        assert!(same("GEO:50.10;8", "GEO:50.100000;8.000000") && !same("GEO:50;8", "GEO:5;8"));
    }

    #[test]
    fn an_edit_is_recognised_under_somebody_elses() {
        let (before, written) = (
            event("SUMMARY:Old\nURL:u"),
            event("SUMMARY:New\nLOCATION:Roof\nURL:u"),
        );
        let evidence = |found| evidence_of_edit(&before, &written, &event(found));
        assert_eq!(
            evidence("SUMMARY:New\nLOCATION:Roof\nCOMMENT:Theirs"),
            Evidence::Whole
        );
        assert_eq!(
            evidence("SUMMARY:Theirs\nLOCATION:Roof\nURL:u"),
            Evidence::Partial
        );
        assert_eq!(evidence("SUMMARY:Theirs\nURL:u"), Evidence::None);
    }

    #[test]
    fn a_copy_may_add_to_its_original_but_not_take_from_it() {
        let original = event("SUMMARY:A\nBEGIN:VALARM\nTRIGGER:-PT5M\nEND:VALARM");
        assert!(keeps_all_of(&event("SUMMARY:A"), &original));
        assert_eq!(
            lost_in(&original, &event("SUMMARY:B")),
            Some(["SUMMARY".into(), "VALARM".into()].into())
        );
    }

    #[test]
    fn an_item_of_a_list_carries_only_the_zone_that_is_read() {
        assert!(same(
            "EXDATE;TZID=a;TZID=b;X=c:1,2",
            "EXDATE;TZID=a:2\nEXDATE;TZID=a:1"
        ));
        assert!(!same("EXDATE;TZID=a:1", "EXDATE;TZID=b:1"));
    }

    #[test]
    fn past_the_limit_a_list_is_compared_as_written() {
        for (separators, is_split) in [(MAX_SEPARATORS, true), (MAX_SEPARATORS + 1, false)] {
            let rest = ",".repeat(separators - 1);
            assert_eq!(
                same(&format!("CATEGORIES:a,b{rest}"), "CATEGORIES:b,a"),
                is_split
            );
            assert!(same(
                &format!("X:1\nCATEGORIES:a,b{rest}"),
                &format!("CATEGORIES:a,b{rest}\nX:1")
            ));
            assert!(!same(
                &format!("CATEGORIES:a,b{rest}"),
                &format!("CATEGORIES:a\\,b{rest}")
            ));
        }
    }
}
