//! Several planned changes as one plan, with one write for each entry and one question for all.

use crate::machine::error::{Result, fail};
use crate::machine::present::Note;
use crate::machine::query::Call;
use crate::machine::write::question::{GroupQuestion, Heading, Question};
use crate::machine::write::{
    Approval, Assumption, MAX_STEPS, Notice, Operation, Plan, Progress, Write,
};
use std::collections::{BTreeMap, BTreeSet};

/// Gathers the plans of several changes, which are numbered from 0 in the order of their arrival.
#[derive(Default)]
pub struct CombinedPlan {
    steps: Vec<Step>,
    /// The question about each change. One that writes nothing has none.
    questions: Vec<Option<Question>>,
    assumptions: Vec<Assumption>,
    /// Whether any of the changes would need approval if it were made alone.
    needs_approval: bool,
}

/// The one write to an entry.
struct Step {
    write: Write,
    /// The numbers of the changes that it makes. There is at least one.
    changes: Vec<usize>,
}

/// What became of the changes.
pub struct Verdicts {
    /// Whether each change was made in full.
    pub is_applied: Vec<bool>,
    pub failure: Option<Failure>,
}

/// The write at which a combined plan has stopped.
pub struct Failure {
    /// The number of the first change that the write was to make.
    pub change: usize,
    pub reason: String,
}

/// Refuses a plan of so many writes, if they may not fit into one call.
pub fn require_room_for(writes: usize) -> Result<()> {
    if writes > MAX_STEPS {
        return fail(format!(
            "That takes {writes} writes, and the limit for one call is {MAX_STEPS}. Do it in parts."
        ));
    }
    Ok(())
}

impl CombinedPlan {
    /// Takes the next change, which was planned on a [`Call::drafting`]. Returns the result that
    /// the change will have.
    pub fn add<R>(&mut self, call: &Call, plan: Plan<R>) -> Result<R> {
        let number = self.questions.len();
        self.needs_approval |= plan.approval == Approval::Needed;
        self.questions.push(plan.question);
        self.assumptions.extend(plan.assumptions);
        for write in plan.steps {
            if let Some(draft) = call.draft() {
                draft.foresee(&write.operation, call.viewer());
            }
            self.add_step(write, number)?;
        }
        require_room_for(self.steps.len())?;
        Ok((plan.finish)(&Progress::default()))
    }

    /// Appends a write, joined with any earlier one to the same entry. The joint write takes the
    /// later position, so that whatever had to come before either still does.
    fn add_step(&mut self, mut write: Write, change: usize) -> Result<()> {
        let mut changes = Vec::new();
        let is_to_same_entry =
            |step: &Step| step.write.operation.place() == write.operation.place();
        if let Some(index) = self.steps.iter().position(is_to_same_entry) {
            let earlier = self.steps.remove(index);
            write = joined(earlier.write, write)?;
            changes = earlier.changes;
        }
        changes.push(change);
        self.steps.push(Step { write, changes });
        Ok(())
    }

    /// The approval that the gravest of the changes needs.
    pub fn approval(&self) -> Approval {
        Approval::needed_if(self.needs_approval)
    }

    /// The plan for all the changes. If none writes anything, it has no question.
    pub fn into_plan<R: 'static>(
        self,
        approval: Approval,
        heading: Heading,
        finish: impl FnOnce(Verdicts) -> R + 'static,
    ) -> Plan<R> {
        let change_count = self.questions.len();
        let steps = self.steps.into_iter();
        let (writes, changes_by_step): (Vec<_>, Vec<_>) =
            steps.map(|step| (step.write, step.changes)).unzip();
        let mut plan = Plan::of_steps(writes, move |progress| {
            finish(Verdicts::of(progress, &changes_by_step, change_count))
        });
        plan.assumptions = self.assumptions;
        if plan.steps.is_empty() {
            return plan;
        }
        let members = self.questions;
        plan.asking(
            approval,
            Question::Group(GroupQuestion { heading, members }),
        )
    }
}

impl Verdicts {
    /// Judges each change by the steps that make it. Before the commit, all count as made.
    fn of(progress: &Progress, changes_by_step: &[Vec<usize>], change_count: usize) -> Self {
        let mut is_applied = vec![true; change_count];
        let Some(stop) = &progress.stop else {
            return Self {
                is_applied,
                failure: None,
            };
        };
        for (step, changes) in changes_by_step.iter().enumerate() {
            if !progress.done.contains_key(&step) {
                for &change in changes {
                    is_applied[change] = false;
                }
            }
        }
        let failure = Some(Failure {
            change: changes_by_step[stop.step][0],
            reason: stop.reason.clone(),
        });
        Self {
            is_applied,
            failure,
        }
    }
}

/// One write that does what both do. What is meant for other people stays apart from what is not.
fn joined(earlier: Write, later: Write) -> Result<Write> {
    const EDIT_AND_MOVE: &str = "An entry cannot be both edited and moved to another calendar in \
        one call. Move it in another.";
    let Operation::Replace {
        current,
        bytes: earlier_bytes,
    } = earlier.operation
    else {
        return fail(EDIT_AND_MOVE);
    };
    let operation = match later.operation {
        Operation::Replace { bytes, .. } => Operation::Replace { current, bytes },
        Operation::Delete { .. } => Operation::Delete { current },
        Operation::Create { .. } | Operation::Move { .. } => return fail(EDIT_AND_MOVE),
    };
    let only_earlier_is_sent = earlier.notice == Notice::Sent && later.notice.is_held_back();
    let announcements = if !only_earlier_is_sent {
        later.announcements
    } else if earlier.announcements.is_empty() {
        vec![earlier_bytes]
    } else {
        earlier.announcements
    };
    Ok(Write {
        operation,
        notice: earlier.notice.max(later.notice),
        announcements,
        handover: later.handover.or(earlier.handover),
        fallback: None,
        ..later
    })
}

/// The notes of several changes, each with the numbers of the changes that it is about.
#[derive(Default)]
pub struct MemberNotes(BTreeMap<String, BTreeSet<usize>>);

impl MemberNotes {
    pub fn add(&mut self, change: usize, notes: impl IntoIterator<Item = Note>) {
        for note in notes {
            self.0.entry(note.text).or_default().insert(change);
        }
    }

    /// Adds each note to the call's once, as in "Change 1, 3: ...". `name_of` names the change with
    /// a number, to follow the `noun`.
    pub fn pass_on(self, call: &Call, noun: &str, name_of: impl Fn(usize) -> String) {
        let by_change: BTreeSet<_> = self
            .0
            .into_iter()
            .map(|(text, changes)| (changes, text))
            .collect();
        for (changes, text) in by_change {
            let names: Vec<_> = changes.into_iter().map(&name_of).collect();
            call.note(format!("{noun} {}: {text}", names.join(", ")));
        }
    }
}
