//! An update with the entry from before and after it, and what a person should know of it.

use super::describe;
use super::scheduling::Scheduling;
use crate::calendar::edit::{Changes, Effect, Field, FieldEdit, SideEffect, Target};
use crate::calendar::meeting::Audience;
use crate::calendar::{Entry, Occurrence};
use crate::dav::registry::Place;
use crate::machine::query::Call;
use crate::machine::query::selection::{Selection, locate};
use crate::machine::write::question::{Deed, Detail, EntryQuestion, Times};
use crate::text::{Title, Untrusted};
use std::collections::BTreeSet;

/// All that is known of an update once it is planned.
pub struct Amendment<'a> {
    pub old: &'a Entry,
    pub new: &'a Entry,
    /// The part of the old entry that the call names.
    pub selection: &'a Selection,
    pub changes: &'a Changes,
    pub effect: &'a Effect,
    pub scheduling: &'a Scheduling,
}

/// Which of the occurrences that a person knows are in the series that is changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Affected {
    All,
    /// The series has only the occurrence that was named and those after it, as in a split.
    Later,
}

impl Amendment<'_> {
    /// Whether it is to all the occurrences of a series.
    pub fn is_of_a_series(&self) -> bool {
        self.selection.subject.slot.is_none() && self.old.schedule.recurs()
    }

    /// Whether it is to the user's copy of a meeting that somebody else organises.
    pub fn is_only_to_own_copy(&self) -> bool {
        self.scheduling.audience == Audience::Organizer && self.scheduling.is_in_own_calendar()
    }

    /// What [`Selection::subject`] has become.
    pub fn new_subject(&self) -> Occurrence {
        locate(self.new, self.selection.subject.slot).unwrap_or_else(|_| self.new.schedule.whole())
    }

    /// The question about the update of the entry at `place`.
    pub fn question(&self, call: &Call, place: &Place) -> EntryQuestion {
        EntryQuestion {
            deed: Deed::Edit(self.effect.changed.clone()),
            subject: describe::subject(call, place, self.old, &self.selection.subject),
            details: self.details(Affected::All),
            consequences: self.scheduling.consequences(),
        }
    }

    /// What changes in the entry.
    pub fn details(&self, affected: Affected) -> Vec<Detail> {
        let mut details = self.new_values();
        if !self.effect.restored.is_empty() {
            details.push(Detail::BringsBack(self.effect.restored.clone()));
        }
        details.extend(self.new_times(affected));
        if let Some(zone) = &self.changes.zone
            && self.effect.has_changed(Field::Timezone)
        {
            details.push(Detail::NewZone(zone.name()));
        }
        if self.effect.has_changed(Field::Recurrence) {
            details.push(describe::new_rule(self.new));
        }
        if let Some(dropped) = self.dropped_exceptions() {
            details.push(dropped);
        }
        if self.is_only_to_own_copy() {
            details.push(Detail::OnlyOwnCopy);
        }
        if self.effect.side_effects.contains(&SideEffect::Replies) {
            details.push(Detail::RepliesReset);
        }
        details
    }

    /// What becomes of the fields that are not times.
    fn new_values(&self) -> Vec<Detail> {
        let old = self.old.details(&self.selection.subject);
        let new = self.new.details(&self.new_subject());
        let paragraph = self.changes.fields.iter().find_map(|edit| match edit {
            FieldEdit::AppendDescription(paragraph) => Some(paragraph),
            _ => None,
        });
        let details = self
            .effect
            .changed
            .iter()
            .filter_map(|&field| match (field, paragraph) {
                (Field::Description, Some(paragraph)) => {
                    Some(Detail::Paragraph(Title::new(&Untrusted::new(paragraph))))
                }
                _ => describe::new_value(field, old, new),
            });
        details.collect()
    }

    /// What moves to another time.
    fn new_times(&self, affected: Affected) -> Vec<Detail> {
        let from = Times::of(self.old, &self.selection.subject);
        let to = Times::of(self.new, &self.new_subject());
        let mut details = Vec::new();
        if !self.is_of_a_series() || !self.new.schedule.recurs() {
            if from.differ_from(&to) {
                details.push(Detail::Moves { from, to });
            }
            return details;
        }
        if let Some(moves) = self.move_of_the_named_occurrence() {
            details.push(moves);
        }
        if from.differ_from(&to) {
            details.push(match affected {
                Affected::All => Detail::SeriesMoves { from, to },
                Affected::Later => Detail::LaterOnesFollow,
            });
        }
        if let Some(left) = self.left_in_place() {
            details.push(left);
        }
        details
    }

    /// Where the occurrence goes by whose id a whole series is changed, if it moves.
    fn move_of_the_named_occurrence(&self) -> Option<Detail> {
        let Target::SeriesAt(slot) = self.selection.target else {
            return None;
        };
        let from = Times::of(self.old, &locate(self.old, Some(slot)).ok()?);
        let to = Times::of(self.new, &locate(self.new, self.effect.slot).ok()?);
        from.differ_from(&to)
            .then_some(Detail::OccurrenceMoves { from, to })
    }

    /// The occurrences that do not follow a series to its new time, if there are any.
    pub fn left_in_place(&self) -> Option<Detail> {
        let times = |occurrence: &Occurrence| (occurrence.start, occurrence.end);
        if !self.is_of_a_series() || times(&self.selection.subject) == times(&self.new_subject()) {
            return None;
        }
        let moved_alone = |entry: &Entry| -> BTreeSet<_> {
            let overridden = entry.schedule.overridden();
            let moved = overridden.filter(|one| one.anchor() != one.slot);
            moved.map(|one| times(&one)).collect()
        };
        let (before, after) = (moved_alone(self.old), moved_alone(self.new));
        let count = before.intersection(&after).count();
        (count > 0).then_some(Detail::KeepTheirTimes(count))
    }

    /// The exceptions that a new rule has no place for, if there are any.
    pub fn dropped_exceptions(&self) -> Option<Detail> {
        let count = self.effect.dropped_exceptions;
        (count > 0).then_some(Detail::DropsExceptions(count))
    }
}
