//! Several planned changes as one plan: one write for each entry, and one question with a line for each change.

use super::question;
use super::scheduling::NOBODY_IS_NOTIFIED;
use crate::machine::error::{Result, fail};
use crate::machine::present::Note;
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::write::{
    Asking, Assumption, MAX_STEPS, Notice, Operation, Plan, Progress, Question, Write,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct CombinedPlan {
    /// Each with the changes that it carries.
    steps: Vec<(Write, Vec<usize>)>,
    /// For each change its question, unless it writes nothing, and whether it notifies anybody.
    questions: Vec<(Option<Question>, bool)>,
    assumptions: Vec<Assumption>,
}

/// What became of the changes.
pub struct Verdicts {
    pub is_applied: Vec<bool>,
    /// The first change of the write that failed, and why it did.
    pub failure: Option<(usize, String)>,
}

pub fn require_room_for(writes: usize) -> Result<()> {
    if writes > MAX_STEPS {
        return fail(format!(
            "That takes {writes} writes, and the limit for one call is {MAX_STEPS}. Do it in parts."
        ));
    }
    Ok(())
}

/// Each note once, after the changes that it is about, which `name` puts into words.
pub fn note_once_each(
    call: &Call,
    notes: Vec<(Note, usize)>,
    name: impl Fn(&BTreeSet<usize>) -> String,
) {
    let mut by_text: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    notes
        .into_iter()
        .for_each(|(note, index)| _ = by_text.entry(note.text).or_default().insert(index));
    let in_order: BTreeSet<_> = by_text
        .into_iter()
        .map(|(note, indices)| (indices, note))
        .collect();
    in_order
        .into_iter()
        .for_each(|(indices, note)| call.note(format!("{}: {note}", name(&indices))));
}

impl CombinedPlan {
    /// Takes the next change, which was planned on a [`Call::drafting`]. Gives the result that it will have.
    pub fn add<R>(&mut self, call: &Call, plan: Plan<R>) -> Result<R> {
        let number = self.questions.len();
        self.questions.push((
            plan.question,
            plan.steps.iter().any(|step| step.notice.may_reach_others()),
        ));
        self.assumptions.extend(plan.assumptions);
        for mut step in plan.steps {
            call.draft()
                .into_iter()
                .for_each(|draft| draft.foresee(&step.operation, call.viewer()));
            let (key, mut changes) = (step.operation.place().clone(), Vec::new());
            // The joint write takes the later place, so that whatever had to come before either still does.
            if let Some(index) = self
                .steps
                .iter()
                .position(|(other, _)| *other.operation.place() == key)
            {
                let (earlier, carried) = self.steps.remove(index);
                (step, changes) = (joined(earlier, step)?, carried);
            }
            changes.push(number);
            self.steps.push((step, changes));
        }
        require_room_for(self.steps.len())?;
        Ok((plan.finish)(&Progress::default()))
    }

    pub fn asks(&self) -> Asking {
        self.questions
            .iter()
            .filter_map(|(question, _)| Some(question.as_ref()?.asking))
            .max()
            .unwrap_or(Asking::Never)
    }

    /// `heading` is the question about them all.
    pub fn into_plan<R: 'static>(
        self,
        call: &Call,
        asking: Asking,
        heading: &str,
        finish: impl FnOnce(Verdicts) -> R + 'static,
    ) -> Plan<R> {
        let question = (!self.steps.is_empty()).then(|| self.question(call, asking, heading));
        let (count, (steps, carried)): (_, (_, Vec<_>)) =
            (self.questions.len(), self.steps.into_iter().unzip());
        let plan = Plan::of_steps(steps, move |progress| {
            let mut is_applied = vec![true; count];
            let unwritten = carried
                .iter()
                .enumerate()
                .filter(|(step, _)| !progress.done.contains_key(step));
            unwritten
                .flat_map(|(_, changes)| changes)
                .for_each(|&change| is_applied[change] &= progress.stop.is_none());
            finish(Verdicts {
                is_applied,
                failure: progress
                    .stop
                    .clone()
                    .map(|(step, reason)| (carried[step][0], reason)),
            })
        });
        Plan {
            question,
            assumptions: self.assumptions,
            ..plan
        }
    }

    fn question(&self, call: &Call, asking: Asking, heading: &str) -> Question {
        let calendars: BTreeSet<_> = self
            .steps
            .iter()
            .map(|(step, _)| step.operation.place().calendar.id())
            .collect();
        let only = calendars.first().copied().filter(|_| calendars.len() == 1);
        let (notice, who) = match self
            .questions
            .iter()
            .filter(|(_, notifies)| *notifies)
            .count()
        {
            0 => (Notice::None, NOBODY_IS_NOTIFIED.to_owned()),
            count => (
                Notice::Sent,
                format!("{} may notify other people.", counted(count, "change")),
            ),
        };
        let is_partly_for_good = self
            .questions
            .iter()
            .filter_map(|(question, _)| question.as_ref())
            .any(|one| one.is_partly_for_good);
        let undo = match is_partly_for_good && call.config().history {
            true => "Some of it cannot be undone, as said below.",
            false => question::whether_for_good(call, notice),
        };
        let zone = call.viewer().name();
        let place = only
            .map(|id| format!(", all in calendar {id}"))
            .unwrap_or_default();
        let mut lines = vec![(heading.to_owned(), None)];
        let mut abridged = vec![(
            format!("{heading} {who} {undo} Times are in {zone}{place}."),
            None,
        )];
        for ((question, notifies), number) in self.questions.iter().zip(1..) {
            let nothing = [("It is so already: nothing is written.".to_owned(), None)];
            let own = question
                .as_ref()
                .map_or(&nothing[..], |question| &question.lines);
            let start = format!("{number}. {}", if *notifies { "[notifies] " } else { "" });
            for (start, (text, title)) in [start.as_str()]
                .into_iter()
                .chain(std::iter::repeat("    "))
                .zip(own)
            {
                lines.push((format!("{start}{text}"), title.clone()));
                abridged.push((
                    format!("{start}{}", question::in_brief(call, text, only)),
                    title.clone(),
                ));
            }
        }
        Question {
            lines,
            abridged: Some(abridged),
            along: None,
            is_of_a_whole_series: false,
            is_partly_for_good,
            asking,
        }
    }
}

/// One write that does what both do. What is meant for other people stays apart from what is not.
fn joined(earlier: Write, later: Write) -> Result<Write> {
    let (operation, earlier_bytes) = match (earlier.operation, later.operation) {
        (
            Operation::Replace {
                current,
                bytes: earlier,
            },
            Operation::Replace { bytes, .. },
        ) => (Operation::Replace { current, bytes }, earlier),
        (
            Operation::Replace {
                current,
                bytes: earlier,
            },
            Operation::Delete { .. },
        ) => (Operation::Delete { current }, earlier),
        _ => {
            return fail(
                "An entry cannot be both edited and moved to another calendar in one call. Move it in another.",
            );
        }
    };
    let announcements = match (
        earlier.notice == Notice::Sent && later.notice.is_held_back(),
        earlier.announcements,
    ) {
        (true, versions) if versions.is_empty() => vec![earlier_bytes],
        (true, versions) => versions,
        (false, _) => later.announcements,
    };
    let (notice, handover) = (
        earlier.notice.max(later.notice),
        later.handover.or(earlier.handover),
    );
    Ok(Write {
        operation,
        notice,
        announcements,
        handover,
        fallback: None,
        ..later
    })
}
