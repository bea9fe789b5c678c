//! Finds what an edit has changed, from the versions before and after it.

use super::Field;
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::details::{Details, OwnAddresses, TextField};
use crate::calendar::{Entry, Occurrence, Schedule};
use std::collections::BTreeSet;

/// The fields, other than those about time, in which two parts differ.
pub fn fields_that_differ(one: Details, other: Details) -> Vec<Field> {
    let text_differs = |field| one.text(field) != other.text(field);
    let categories = |details: Details| BTreeSet::from_iter(details.category_names());
    let is_transparent = |details: Details| details.transparent() == Some(true);
    let differences = [
        (Field::Summary, text_differs(TextField::Summary)),
        (Field::Description, text_differs(TextField::Description)),
        (Field::Location, text_differs(TextField::Location)),
        (Field::Url, text_differs(TextField::Url)),
        (Field::Private, one.is_private() != other.is_private()),
        (Field::Categories, categories(one) != categories(other)),
        (Field::Status, text_differs(TextField::Status)),
        (
            Field::Transparent,
            is_transparent(one) != is_transparent(other),
        ),
        (Field::Priority, one.priority() != other.priority()),
        (
            Field::PercentComplete,
            one.percent_complete() != other.percent_complete(),
        ),
        (Field::Parent, one.parent() != other.parent()),
        (Field::Alarms, alarms(one) != alarms(other)),
    ];
    let differing = differences.into_iter().filter(|&(_, differs)| differs);
    differing.map(|(field, _)| field).collect()
}

/// What each alarm says, in an order that does not depend on the server.
fn alarms(details: Details) -> Vec<[Option<String>; 3]> {
    let texts = details
        .alarms()
        .map(|alarm| [alarm.trigger, alarm.action, alarm.description]);
    let mut alarms: Vec<_> = texts
        .map(|texts| texts.map(|text| Some(text?.scrubbed())))
        .collect();
    alarms.sort();
    alarms
}

/// The PARTSTAT that the user has in a part, if they are invited and have answered.
pub fn own_answer(details: Details, own: &OwnAddresses) -> Option<&'static str> {
    let answers = ["ACCEPTED", "DECLINED", "TENTATIVE"];
    answers
        .into_iter()
        .find(|answer| details.has_replied(own, answer))
}

/// The slots that either version of a series overrides or deletes.
pub fn exceptional_slots(versions: [&Schedule; 2], budget: &Budget) -> BTreeSet<When> {
    let mut slots = BTreeSet::new();
    for schedule in versions {
        slots.extend(schedule.overrides.keys());
        slots.extend(schedule.deleted_slots(budget));
    }
    slots
}

/// The slots of the occurrences that differ between two versions of a series, in order.
///
/// Returns `None` if the series itself differs, or if one of the two does not repeat.
pub fn changed_slots(one: &Entry, other: &Entry, own: &OwnAddresses) -> Option<Vec<When>> {
    let (ours, theirs) = (&one.schedule, &other.schedule);
    if !ours.recurs() || !theirs.recurs() || ours.rules != theirs.rules {
        return None;
    }
    let (our_parts, their_parts) = (one.all_details(), other.all_details());
    let differ = |our: Occurrence, their: Occurrence| {
        let (our_part, their_part) = (our_parts[our.part], their_parts[their.part]);
        (our.start, our.end) != (their.start, their.end)
            || own_answer(our_part, own) != own_answer(their_part, own)
            || !fields_that_differ(our_part, their_part).is_empty()
    };
    if ours.master.is_some() && differ(ours.whole(), theirs.whole()) {
        return None;
    }
    let budget = Budget::for_one_series();
    let exceptions = exceptional_slots([ours, theirs], &budget);
    let is_changed = |&slot: &When| match (
        ours.occurrence_at(slot, &budget),
        theirs.occurrence_at(slot, &budget),
    ) {
        (Some(our), Some(their)) => differ(our, their),
        (our, their) => our.is_some() != their.is_some(),
    };
    let slots = exceptions.into_iter().filter(is_changed).collect();
    (!budget.ran_out()).then_some(slots)
}
