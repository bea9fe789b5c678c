//! Compares versions of an entry by what they say and not by their bytes, since servers rewrite
//! what they store.

use super::document::{Component, Document};
use super::facts::{Fact, facts_of, has};
use super::line::Line;
use std::collections::BTreeSet;

/// Whether two versions say the same.
pub fn same_content(one: &[u8], other: &[u8]) -> bool {
    one == other || facts_of([one, other]).is_some_and(|[one, other]| one == other)
}

/// Names the properties and components that `original` has, and that `copy` lacks or has with
/// another value. What the copy has in addition does not count. Returns `None` if either cannot be
/// read.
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

/// Describes properties and components in words of our own, such as "alarms and text". Their names
/// cannot be shown, since a stranger may have made them up.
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
    /// All that the edit added is there, and all that it removed is gone.
    Whole,
    /// Some of the edit is there, or a version cannot be read.
    Partial,
    /// Nothing of the edit is there.
    None,
}

/// How much of the edit from `before` to `written` shows in `found`, which somebody else may have
/// edited too.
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
    // An old value is also gone when somebody else has replaced it, so only new values speak for
    // the edit.
    let deciding = if added.is_empty() { &removed } else { &added };
    if !deciding.contains(&true) {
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

/// The UID of an entry, if it can be read and has one. It is for comparing, and must not be shown.
pub fn uid_of(bytes: &[u8]) -> Option<String> {
    let calendar = Document::parse(bytes).ok()?.calendar;
    let part = calendar.components().find(|one| one.kind().is_some())?;
    Some(part.line("UID")?.text().trim().to_owned())
}

/// Whether both are versions of one entry.
pub fn same_uid(one: &[u8], other: &[u8]) -> bool {
    let uids = |bytes| -> Option<BTreeSet<_>> {
        Some(stamps(bytes)?.into_iter().map(|stamp| stamp.uid).collect())
    };
    uids(one).is_some_and(|uids_of_one| Some(uids_of_one) == uids(other))
}

/// Whether both are versions of one entry that repeat in the same way, so that neither ends before
/// the other.
pub fn same_recurrence(one: &[u8], other: &[u8]) -> bool {
    same_uid(one, other) && same_in(&["RRULE", "RDATE"], one, other)
}

/// Whether both can be read, and have the same UIDs and times of last modification.
pub fn same_stamps(one: &[u8], other: &[u8]) -> bool {
    stamps(one).is_some_and(|stamps_of_one| Some(stamps_of_one) == stamps(other))
}

/// What identifies a version of one part.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stamp {
    uid: Option<String>,
    last_modified: Option<String>,
}

/// The stamps of an entry's parts. Returns `None` if the entry cannot be read.
fn stamps(bytes: &[u8]) -> Option<BTreeSet<Stamp>> {
    let document = Document::parse(bytes).ok()?;
    let stamp_of = |part: &Component| Stamp {
        uid: part.line("UID").map(Line::text),
        last_modified: part.line("LAST-MODIFIED").map(Line::text),
    };
    let parts = document
        .calendar
        .components()
        .filter(|part| !part.is("VTIMEZONE"));
    Some(parts.map(stamp_of).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::facts::MAX_SEPARATORS;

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
                "{timed}2\nEXDATE;TZID=Europe/Berlin:20280201T100000\n\
                 RDATE;TZID=UTC:20270301T100000Z"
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
