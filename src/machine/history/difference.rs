//! Says in words how two versions of an entry differ.

use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::details::{Details, TextField};
use crate::calendar::document::Component;
use crate::calendar::edit::exceptional_slots;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::text::{Untrusted, listed};
use std::collections::BTreeSet;

const MAX_QUOTE_LENGTH: usize = 60;
/// How many changed occurrences of a series are described. The others are counted.
const MAX_OCCURRENCES: usize = 10;

/// The texts that are short enough to be shown before and after a change.
const SHOWN_TEXTS: [(TextField, &str); 3] = [
    (TextField::Summary, "title"),
    (TextField::Location, "location"),
    (TextField::Status, "status"),
];

/// The properties of which it is said only that they have changed.
const OTHER_PROPERTIES: [(&str, &str); 10] = [
    ("DESCRIPTION", "the description"),
    ("CATEGORIES", "the categories"),
    ("URL", "the link"),
    ("ATTENDEE", "an attendee's reply"),
    ("ATTACH", "the attachments"),
    ("PRIORITY", "the priority"),
    ("PERCENT-COMPLETE", "the progress"),
    ("RELATED-TO", "the parent task"),
    ("CLASS", "whether it is private"),
    ("TRANSP", "whether it counts as busy"),
];

/// The start of a text from the calendar, in quotes.
pub fn quoted(text: &Untrusted) -> String {
    format!("\"{}\"", text.shown(MAX_QUOTE_LENGTH).text)
}

/// Lists what has changed, as in `the title from "Lunch" to "Brunch", the alarms`.
///
/// If a series as a whole is unchanged, it describes the occurrences that are not. It gives
/// `None` if the versions differ only in something that has no words here.
pub fn describe(old: &Entry, new: &Entry, zone: &Zone) -> Option<String> {
    let (old_parts, new_parts) = (old.parts(), new.parts());
    let changes_between = |before: Occurrence, after: Occurrence| {
        let mut changes = changed_times(old.schedule.kind, before, after, zone);
        if let (Some(before), Some(after)) = (old_parts.get(before.part), new_parts.get(after.part))
        {
            changes.extend(changed_details(before, after));
        }
        changes
    };

    let (old_whole, new_whole) = (old.schedule.whole(), new.schedule.whole());
    let mut changes = changes_between(old_whole, new_whole);
    if differs_in("RRULE", old.part_of(&old_whole), new.part_of(&new_whole)) {
        changes.push("how it repeats".to_owned());
    }
    if !changes.is_empty() {
        return Some(changes.join(", "));
    }

    let budget = Budget::for_one_series();
    let change_at = |slot| {
        let [before, after] = [old, new].map(|entry| entry.schedule.occurrence_at(slot, &budget));
        let occurrence = format!("the occurrence of {}", zone.readable(slot));
        match (before, after) {
            (Some(_), None) => Some(format!("{occurrence} was deleted")),
            (None, Some(_)) => Some(format!("{occurrence} was brought back")),
            (Some(before), Some(after)) => {
                let changes = changes_between(before, after);
                (!changes.is_empty()).then(|| format!("in {occurrence}, {}", changes.join(", ")))
            }
            (None, None) => None,
        }
    };
    let changes = slots_to_compare(old, new).into_iter().filter_map(change_at);
    Some(listed(changes, MAX_OCCURRENCES)).filter(|text| !text.is_empty())
}

/// The slots of a series at which the two versions may differ although its rule is the same.
fn slots_to_compare(old: &Entry, new: &Entry) -> BTreeSet<When> {
    let (old, new) = (&old.schedule, &new.schedule);
    let mut slots = exceptional_slots([old, new], &Budget::for_one_series());
    // This finds a difference even in a series that is too long to list its deleted slots.
    let differences = [old.first_difference(new), new.first_difference(old)];
    slots.extend(differences.into_iter().filter_map(|found| found?.slot));
    slots
}

fn changed_times(kind: Kind, before: Occurrence, after: Occurrence, zone: &Zone) -> Vec<String> {
    let words = |time: Option<When>| time.map(|time| zone.readable(time));
    let length =
        |occurrence: Occurrence| occurrence.span(zone).map(|span| span.end.0 - span.start.0);
    let start = from_to("start", words(before.start), words(after.start));
    let end = match kind {
        Kind::Task => from_to("due date", words(before.end), words(after.end)),
        // The end of an event that has only been moved goes without saying.
        Kind::Event if length(before) != length(after) => from_to(
            "end",
            words(before.end.map(last_day)),
            words(after.end.map(last_day)),
        ),
        _ => None,
    };
    [start, end].into_iter().flatten().collect()
}

/// Turns the end of an all-day event, which is the day after it, into its last day.
fn last_day(end: When) -> When {
    match end {
        When::Day(date) => When::Day(date.previous_day().unwrap_or(date)),
        time => time,
    }
}

fn changed_details(before: &Component, after: &Component) -> Vec<String> {
    let mut changes = Vec::new();
    for (field, noun) in SHOWN_TEXTS {
        let [old, new] = [before, after].map(|part| Details::of(part).text(field));
        if old != new {
            let change = from_to(noun, old.as_ref().map(quoted), new.as_ref().map(quoted));
            // Two long texts may differ only after the part that is shown.
            changes.push(change.unwrap_or_else(|| format!("the {noun}")));
        }
    }
    for (property, words) in OTHER_PROPERTIES {
        if differs_in(property, before, after) {
            changes.push(words.to_owned());
        }
    }
    let triggers = |part: &Component| -> BTreeSet<_> {
        let lines = part
            .children("VALARM")
            .flat_map(|alarm| alarm.all("TRIGGER"));
        lines.map(|line| line.text()).collect()
    };
    if triggers(before) != triggers(after) {
        changes.push("the alarms".to_owned());
    }
    changes
}

/// Whether a property has other values in one part than in the other. Of the parameters only the
/// reply counts, since servers rewrite the others.
fn differs_in(property: &str, one: &Component, other: &Component) -> bool {
    let values = |part: &Component| -> BTreeSet<_> {
        let lines = part.all(property);
        lines
            .map(|line| (line.text(), line.parameter("PARTSTAT")))
            .collect()
    };
    values(one) != values(other)
}

/// Says how one value has changed, or gives `None` if it has not.
fn from_to(noun: &str, old: Option<String>, new: Option<String>) -> Option<String> {
    match (old, new) {
        (Some(old), Some(new)) if old != new => Some(format!("the {noun} from {old} to {new}")),
        (Some(old), None) => Some(format!("the {noun} from {old} to none")),
        (None, Some(new)) => Some(format!("the {noun} to {new}")),
        _ => None,
    }
}
