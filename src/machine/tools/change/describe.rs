//! Gathering the facts for a question from the entries that it is about.

use crate::calendar::budget::Budget;
use crate::calendar::clock::Wall;
use crate::calendar::details::{Alarm, Details, TextField};
use crate::calendar::edit::Field;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::value::Length;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Occurrence};
use crate::dav::registry::{Calendar, Place};
use crate::machine::query::Call;
use crate::machine::write::question::{AlarmTime, CalendarName, Detail, Subject};
use crate::text::{Title, Untrusted};
use std::collections::BTreeMap;

/// The values of STATUS that have a meaning. Any other is a stranger's text.
const STATUSES: [&str; 6] = [
    "CONFIRMED",
    "TENTATIVE",
    "CANCELLED",
    "NEEDS-ACTION",
    "IN-PROCESS",
    "COMPLETED",
];

pub fn calendar(call: &Call, calendar: &Calendar) -> CalendarName {
    CalendarName {
        short: call.short_name(calendar),
        shown: calendar.facts.name.as_ref().and_then(Title::new),
    }
}

/// Describes that occurrence of the entry at `place`. One without a slot stands for the whole
/// entry.
pub fn subject(call: &Call, place: &Place, entry: &Entry, occurrence: &Occurrence) -> Subject {
    Subject::new(calendar(call, &place.calendar), entry, occurrence)
}

/// Describes the entry at `place` as a whole.
pub fn whole(call: &Call, place: &Place, entry: &Entry) -> Subject {
    subject(call, place, entry, &entry.schedule.whole())
}

/// Says what a field that is not about time becomes between the `old` and the `new` part.
pub fn new_value(field: Field, old: Details, new: Details) -> Option<Detail> {
    let text = |value: Option<Untrusted>| match value {
        Some(value) => Title::new(&value).map(|text| Detail::NewText(field, text)),
        None => Some(Detail::Removed(field)),
    };
    match field {
        Field::Summary => text(new.text(TextField::Summary)),
        Field::Description => text(new.text(TextField::Description)),
        Field::Location => text(new.text(TextField::Location)),
        Field::Url => text(new.text(TextField::Url)),
        Field::Categories => {
            let names: Vec<_> = new.categories().iter().map(Untrusted::scrubbed).collect();
            text((!names.is_empty()).then(|| Untrusted::new(names.join(", "))))
        }
        Field::Status => {
            let stored = new.text(TextField::Status)?;
            let known = STATUSES
                .into_iter()
                .find(|known| stored.was_shown_as(known));
            known.map(Detail::NewStatus)
        }
        Field::Private => Some(Detail::Private(new.is_private())),
        Field::Transparent => Some(Detail::Transparent(new.transparent() == Some(true))),
        Field::Priority => Some(Detail::Priority(new.priority().unwrap_or(0))),
        Field::PercentComplete => {
            Some(Detail::PercentComplete(new.percent_complete().unwrap_or(0)))
        }
        Field::Parent => Some(Detail::IsSubtask(new.parent().is_some())),
        Field::Alarms => Some(Detail::Alarms {
            added: alarms_only_in(new, old),
            removed: alarms_only_in(old, new),
        }),
        _ => None,
    }
}

/// Says how an entry repeats under its new rule, or that it no longer does.
pub fn new_rule(entry: &Entry) -> Detail {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    if !schedule.recurs() {
        return Detail::StopsRepeating;
    }
    let size = schedule.count();
    let last = size.and_then(|_| {
        let all = schedule
            .in_slot_order(Wall::MIN, &budget)
            .chain(schedule.overridden());
        all.filter_map(|occurrence| occurrence.anchor()).max()
    });
    Detail::NewRule {
        words: schedule.rule_in_words(),
        size,
        last,
    }
}

/// The times of the alarms that `one` has more often than `other`, earliest first.
fn alarms_only_in(one: Details, other: Details) -> Vec<AlarmTime> {
    let mut surplus = BTreeMap::new();
    for alarm in one.alarms() {
        *surplus.entry(time_of(&alarm)).or_insert(0_usize) += 1;
    }
    for alarm in other.alarms() {
        if let Some(count) = surplus.get_mut(&time_of(&alarm)) {
            *count = count.saturating_sub(1);
        }
    }
    surplus.retain(|_, count| *count > 0);
    surplus.into_keys().collect()
}

fn time_of(alarm: &Alarm) -> AlarmTime {
    let trigger = alarm
        .trigger
        .as_ref()
        .map(Untrusted::scrubbed)
        .unwrap_or_default();
    if let Some(length) = Length::parse(&trigger) {
        let seconds = length.nominal_seconds();
        return if alarm.is_from_the_end {
            AlarmTime::FromEnd { seconds }
        } else {
            AlarmTime::Relative { seconds }
        };
    }
    match TimeArgument::parse(&trigger) {
        Some(time) => AlarmTime::Fixed(time.instant(&Zone::Utc)),
        None => AlarmTime::Unreadable,
    }
}
