//! What a person and a model should know about an update, beyond the new entry.

use super::question::{self, time_of};
use super::scheduling::Scheduling;
use super::time_warnings;
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::edit::{Changes, Effect, Field, FieldEdit, SideEffect, Target};
use crate::calendar::meeting::Audience;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::dav::registry::Place;
use crate::machine::present::{counted, non_empty};
use crate::machine::query::Call;
use crate::machine::query::selection::{Selection, locate};
use std::collections::BTreeSet;

pub struct Amendment<'a> {
    pub old: &'a Entry,
    pub new: &'a Entry,
    pub selection: &'a Selection,
    /// The slot in the id.
    pub slot: Option<When>,
    pub changes: &'a Changes,
    pub effect: &'a Effect,
    pub others: &'a Scheduling,
}

impl Amendment<'_> {
    fn is_of_a_series(&self) -> bool {
        self.selection.subject.slot.is_none() && self.old.schedule.recurs()
    }

    /// About the occurrences that do not follow a series to its new time.
    fn left_in_place(&self) -> Option<String> {
        let times = |occurrence: &Occurrence| (occurrence.start, occurrence.end);
        let is_retimed =
            self.is_of_a_series() && times(&self.selection.subject) != times(&self.subject());
        let moved_alone = |entry: &Entry| -> BTreeSet<_> {
            entry
                .schedule
                .overridden()
                .filter(|one| one.anchor() != one.slot)
                .map(|one| times(&one))
                .collect()
        };
        let count = moved_alone(self.old)
            .intersection(&moved_alone(self.new))
            .count();
        let text = match count {
            1 => "1 occurrence that was moved on its own keeps its time.".to_owned(),
            _ => format!("{count} occurrences that were moved on their own keep their times."),
        };
        Some(text).filter(|_| is_retimed && count > 0)
    }

    /// What [`Selection::subject`] has become.
    fn subject(&self) -> Occurrence {
        locate(self.new, self.selection.subject.slot).unwrap_or_else(|_| self.new.schedule.whole())
    }
}

/// Which of the occurrences that a person knows are in the revised series.
#[derive(Clone, Copy, PartialEq)]
pub enum Affected {
    All,
    /// The one that was named and those after it.
    Later,
}

/// `None` if none changes.
pub fn changed_fields(effect: &Effect) -> Option<String> {
    let names = effect.changed.iter().filter_map(|&field| match field {
        Field::Restore => None,
        Field::Private => Some("privacy"),
        Field::Transparent => Some("transparency"),
        _ => Some(field.name()),
    });
    non_empty(names.collect()).map(|names| names.join(", "))
}

pub fn question(call: &Call, place: &Place, amendment: &Amendment) -> String {
    format!(
        "{} of {}? {}",
        changed_fields(amendment.effect).map_or_else(
            || "Bring back deleted occurrences".to_owned(),
            |names| format!("Change {names}")
        ),
        question::subject(call, place, amendment.old, &amendment.selection.subject),
        particulars(call, amendment, Affected::All)
    )
}

/// The sentences that follow a question.
pub fn particulars(call: &Call, amendment: &Amendment, affected: Affected) -> String {
    let Amendment {
        old,
        new,
        selection,
        changes,
        effect,
        ..
    } = amendment;
    let mut sentences = Vec::new();
    for field in changes
        .fields
        .iter()
        .filter(|field| effect.has_changed(field.field()))
    {
        match field {
            FieldEdit::Status(status) => {
                sentences.push(format!("It will be {}.", status.to_lowercase()))
            }
            FieldEdit::Description(None) | FieldEdit::Location(None) | FieldEdit::Url(None) => {
                sentences.push(format!("Its {} is removed.", field.field().name()))
            }
            _ => {}
        }
    }

    if !effect.restored.is_empty() {
        let dates: Vec<_> = effect
            .restored
            .iter()
            .take(10)
            .map(|&slot| call.viewer().readable(slot))
            .collect();
        sentences.push(format!(
            "It brings back {}: {}.",
            counted(effect.restored.len(), "deleted occurrence"),
            dates.join(", ")
        ));
    }

    let (from, to) = (
        time_of(call, &selection.subject),
        time_of(call, &amendment.subject()),
    );
    if amendment.is_of_a_series() && new.schedule.recurs() {
        if let (Target::SeriesAt(_), Ok(before), Ok(after)) = (
            selection.target,
            locate(old, amendment.slot),
            locate(new, effect.slot),
        ) && let (before, after) = (time_of(call, &before), time_of(call, &after))
            && before != after
        {
            sentences.push(format!("The occurrence on {before} will be on {after}."));
        }
        sentences.extend((from != to).then(|| match affected {
            Affected::All => {
                format!("Its first start moves from {from} to {to}; all the others follow, past and deleted ones too.")
            }
            Affected::Later => "The later ones follow.".to_owned(),
        }));
        sentences.extend(amendment.left_in_place());
    } else if from != to {
        sentences.push(format!("It moves from {from} to {to}."));
    }

    if effect.has_changed(Field::Recurrence) {
        sentences.push(match (new.schedule.recurs(), last_start(new)) {
            (false, _) => "It will no longer repeat: all other occurrences go.".to_owned(),
            (true, Some(last)) => {
                format!(
                    "It will then have {}, the last on {}.",
                    question::size_of(new),
                    call.viewer().readable(last)
                )
            }
            (true, None) => format!("It will then have {}.", question::size_of(new)),
        });
    }
    sentences.extend(dropped(effect));
    if amendment.others.audience == Audience::Organizer && amendment.others.is_in_own_calendar() {
        sentences
            .push("This is somebody else's meeting, so only your own copy changes.".to_owned());
    }
    sentences.extend(
        effect
            .side_effects
            .get(&SideEffect::Replies)
            .map(|_| "The attendees will have to reply again.".to_owned()),
    );
    sentences.push(question::consequences(call, amendment.others));
    sentences.join(" ")
}

fn last_start(entry: &Entry) -> Option<When> {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    schedule.count()?;
    schedule
        .in_slot_order(Wall::MIN, &budget)
        .chain(schedule.overridden())
        .filter_map(|occurrence| occurrence.anchor())
        .max()
}

fn dropped(effect: &Effect) -> Option<String> {
    let count = Some(effect.dropped_exceptions).filter(|&count| count > 0)?;
    Some(format!(
        "That drops {} (a changed or deleted occurrence whose original date is not on the new rule).",
        counted(count, "exception")
    ))
}

pub fn notes(call: &Call, amendment: &Amendment) -> Vec<String> {
    let Amendment {
        old,
        new,
        selection,
        changes,
        effect,
        others,
        ..
    } = amendment;
    let subject = amendment.subject();
    let details = new.details(&subject);
    let is_all_day = |occurrence: &Occurrence| {
        occurrence
            .anchor()
            .map(|anchor| matches!(anchor, When::Day(_)))
    };
    let switched_type = new.schedule.kind == Kind::Event
        && changes.end.is_keep()
        && is_all_day(&selection.subject) != is_all_day(&subject);
    let keeps_its_own = || {
        let parts = new.all_details();
        new.schedule.overridden().any(|other| {
            changes
                .fields
                .iter()
                .any(|field| !field.reaches_all_overrides() && !field.is_met_by(parts[other.part]))
        })
    };
    let remarks = [
        (
            others.audience == Audience::Organizer && others.is_in_own_calendar(),
            "The user is only an attendee, so only their own copy changed; the organiser's next update, or another \
             attendee's answer, may replace it.",
        ),
        (
            switched_type,
            "It changed between all-day and timed, and now lasts one day or one hour. To keep a time of day, give it in `start`; for another length, give `end`.",
        ),
        (
            amendment.is_of_a_series() && keeps_its_own(),
            "An occurrence that was changed on its own keeps its own value. To change it too, use its id without `scope`.",
        ),
        (
            effect.has_changed(Field::Recurrence)
                && old.schedule.recurs()
                && old.schedule.count().is_some()
                && new.schedule.count().is_none(),
            "The series had an end, and now has none. To keep one, give `recurrence` with COUNT or UNTIL.",
        ),
        (
            effect.has_changed(Field::PercentComplete)
                && (details.percent_complete() == Some(100)) != details.is_completed(),
            "That does not complete or reopen the task: use complete_task.",
        ),
    ];
    let mut notes: Vec<_> = remarks
        .into_iter()
        .filter(|&(applies, _)| applies)
        .map(|(_, note)| note.to_owned())
        .collect();
    notes.extend(effect.side_effects.iter().map(SideEffect::to_string));
    notes.extend(
        time_warnings::in_alarms(&subject, changes).filter(|_| effect.has_changed(Field::Alarms)),
    );
    notes.extend(dropped(effect).into_iter().chain(amendment.left_in_place()));
    if effect.changed_time() && (selection.subject.slot.is_none() || !old.schedule.recurs()) {
        notes.extend(time_warnings::in_times(call, new, changes));
    }
    notes
}
