//! What a person is told of the undo of an edit.

use crate::calendar::clock::When;
use crate::calendar::edit;
use crate::calendar::{Entry, Occurrence};
use crate::dav::registry::Place;
use crate::machine::query::Call;
use crate::machine::query::selection::locate;
use crate::machine::tools::change::describe;
use crate::machine::write::question::{Detail, Reversal, Subject, Times};

/// What the undo of a step does, and to what.
pub struct Description {
    pub reversal: Reversal,
    pub subject: Subject,
    pub details: Vec<Detail>,
}

/// Going back from the version that an edit has left at `place` to the one before it.
pub struct Revert<'a> {
    pub call: &'a Call,
    pub place: &'a Place,
    pub edited: &'a Entry,
    pub earlier: &'a Entry,
}

impl Revert<'_> {
    /// Describes it. If the edit was to one occurrence, this speaks of that and not of its series.
    pub fn describe(&self) -> Description {
        let own = &self.call.discovery(&self.place.calendar).own;
        let slots = edit::changed_slots(self.edited, self.earlier, own).unwrap_or_default();
        if let [slot] = slots[..]
            && let Some(description) = self.of_one_occurrence(slot)
        {
            return description;
        }
        let details = if slots.is_empty() {
            self.of_the_whole()
        } else {
            vec![Detail::OccurrencesGoBack(slots)]
        };
        let subject = describe::whole(self.call, self.place, self.edited);
        Description {
            reversal: Reversal::Revert,
            subject,
            details,
        }
    }

    fn of_one_occurrence(&self, slot: When) -> Option<Description> {
        let find = |entry| locate(entry, Some(slot)).ok();
        let (reversal, entry, occurrence, details) = match (find(self.edited), find(self.earlier)) {
            (Some(now), Some(then)) => {
                let mut details = self.earlier_values(&now, &then);
                let (from, to) = (Times::of(self.edited, &now), Times::of(self.earlier, &then));
                if from.differ_from(&to) {
                    details.push(Detail::Moves { from, to });
                }
                (Reversal::Revert, self.edited, now, details)
            }
            (Some(now), None) => (Reversal::Delete, self.edited, now, Vec::new()),
            (None, then) => (Reversal::Restore, self.earlier, then?, Vec::new()),
        };
        let subject = describe::subject(self.call, self.place, entry, &occurrence);
        Some(Description {
            reversal,
            subject,
            details,
        })
    }

    /// What changes in a single entry, or in a series as a whole.
    fn of_the_whole(&self) -> Vec<Detail> {
        let (edited, earlier) = (&self.edited.schedule, &self.earlier.schedule);
        let (now, then) = (edited.whole(), earlier.whole());
        let mut details = self.earlier_values(&now, &then);
        let (from, to) = (Times::of(self.edited, &now), Times::of(self.earlier, &then));
        if from.differ_from(&to) {
            details.push(if earlier.recurs() {
                Detail::SeriesMoves { from, to }
            } else {
                Detail::Moves { from, to }
            });
        }
        if !earlier.has_rules_of(edited) || earlier.count() != edited.count() {
            details.push(describe::new_rule(self.earlier));
        }
        details
    }

    /// What changes, apart from its times, when an occurrence is no longer as it is `now`.
    fn earlier_values(&self, now: &Occurrence, then: &Occurrence) -> Vec<Detail> {
        let (now, then) = (self.edited.details(now), self.earlier.details(then));
        let (mut going_back, mut details) = (Vec::new(), Vec::new());
        for field in edit::fields_that_differ(now, then) {
            match describe::new_value(field, now, then) {
                Some(Detail::NewText(_, text)) => going_back.push((field, Some(text))),
                Some(detail) => details.push(detail),
                None => going_back.push((field, None)),
            }
        }
        if !going_back.is_empty() {
            details.insert(0, Detail::FieldsGoBack(going_back));
        }
        let own = &self.call.discovery(&self.place.calendar).own;
        let answer = edit::own_answer(then, own);
        if answer != edit::own_answer(now, own) {
            details.push(Detail::EarlierAnswer(answer));
        }
        details
    }
}
