//! What a write tool returns instead of writing.

use super::Write;
use super::question::{Action, Question, Tally};
use crate::dav::object::Etag;
use crate::machine::account::{Accounts, Fetcher};
use crate::machine::error::Result;
use crate::machine::history::Link;
use crate::machine::present::{AnyResult, Note, Reply};
use crate::machine::runtime::Lock;
use std::collections::BTreeMap;
use std::pin::Pin;

/// The most steps that a plan may have, unless it is made in bulk. So many fit into one call on a
/// server that takes 200 ms for a request.
pub const MAX_STEPS: usize = 100;

/// How far a commit has got.
#[derive(Default)]
pub struct Progress {
    /// The numbers of the steps that were applied, each with the entry's new ETag if that is known.
    pub done: BTreeMap<usize, Option<Etag>>,
    /// The numbers of the steps of a bulk plan that were passed over, each with the reason.
    pub refused: BTreeMap<usize, String>,
    pub stop: Option<Stop>,
}

/// The step at which a commit has failed.
pub struct Stop {
    pub step: usize,
    /// The error, and what has become of that step.
    pub reason: String,
}

/// How the steps of a plan belong together.
#[derive(Clone, Copy)]
pub enum Manner {
    /// They are all checked before the first is written, and the first failure ends the plan.
    Together,
    /// Each stands by itself, and there may be thousands.
    Bulk {
        /// How many further steps there was no time to plan.
        postponed: usize,
    },
}

/// Whether a person must agree before a plan is carried out. That is the same on every route.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approval {
    NotNeeded,
    Needed,
}

impl Approval {
    pub fn needed_if(is_needed: bool) -> Self {
        if is_needed {
            Self::Needed
        } else {
            Self::NotNeeded
        }
    }
}

/// What a plan does, in brief. A batch counts and reports its changes by this.
#[derive(Clone)]
pub struct Summary {
    pub action: Action,
    /// The id that the plan's result gives.
    pub id: String,
    /// The time that the plan's result gives, if it gives one.
    pub when: Option<String>,
    /// That time on the entry's own clock, if that shows another.
    pub when_in_own_zone: Option<String>,
    /// Whether it edits or deletes all the occurrences of a series.
    pub is_of_a_whole_series: bool,
    /// What it does to the tasks under its own, if it takes any along.
    pub subtasks: Option<Tally>,
}

impl Summary {
    /// The summary of a plan for one entry or occurrence.
    pub fn new(action: Action, id: &str, when: Option<&str>) -> Self {
        Self {
            action,
            id: id.to_owned(),
            when: when.map(str::to_owned),
            when_in_own_zone: None,
            is_of_a_whole_series: false,
            subtasks: None,
        }
    }
}

/// Makes a plan's result, once it is known how far the commit has got.
type Finish<R> = Box<dyn FnOnce(&Progress) -> R>;

/// A check of something that a plan rests on, beside the entries that it writes. It runs before the
/// first write.
pub type Assumption = Box<dyn FnOnce(Fetcher) -> Pin<Box<dyn Future<Output = Result<()>>>>>;

/// The writes to make, in order, and the result to give once any is made.
pub struct Plan<R> {
    pub steps: Vec<Write>,
    pub manner: Manner,
    pub assumptions: Vec<Assumption>,
    /// Every plan with steps has a question. One that needs no approval has it for the case that it
    /// is part of a batch.
    pub question: Option<Question>,
    pub approval: Approval,
    /// Every plan that can be part of a batch has a summary.
    pub summary: Option<Summary>,
    /// The change that the plan reverses, if it is an undo.
    pub undoes: Option<Link>,
    pub finish: Finish<R>,
}

impl<R: 'static> Plan<R> {
    /// The plan of a call that has nothing to write.
    pub fn answer(result: R) -> Self {
        Self::of_steps(Vec::new(), |_| result)
    }

    pub fn of_steps(steps: Vec<Write>, finish: impl FnOnce(&Progress) -> R + 'static) -> Self {
        Self {
            steps,
            manner: Manner::Together,
            assumptions: Vec::new(),
            question: None,
            approval: Approval::NotNeeded,
            summary: None,
            undoes: None,
            finish: Box::new(finish),
        }
    }

    /// A plan of one step. `finish` is given the entry's new ETag, if that is known.
    pub fn write(step: Write, finish: impl FnOnce(Option<&Etag>) -> R + 'static) -> Self {
        Self::of_steps(vec![step], |progress| {
            finish(progress.done.get(&0).and_then(Option::as_ref))
        })
    }

    /// Gives the plan its question. If the server may tell anybody of a step, approval is needed
    /// whatever `approval` says.
    #[must_use]
    pub fn asking(self, approval: Approval, question: impl Into<Question>) -> Self {
        Self {
            approval: approval.max(Approval::needed_if(self.may_notify())),
            question: Some(question.into()),
            ..self
        }
    }

    /// Lets each step stand by itself. `postponed` counts those that there was no time to plan.
    #[must_use]
    pub fn in_bulk(self, postponed: usize) -> Self {
        Self {
            manner: Manner::Bulk { postponed },
            ..self
        }
    }

    #[must_use]
    pub fn with_summary(self, summary: Summary) -> Self {
        Self {
            summary: Some(summary),
            ..self
        }
    }

    /// Whether the server may tell other people of any of the steps.
    pub fn may_notify(&self) -> bool {
        self.steps.iter().any(|step| step.notice.may_reach_others())
    }

    pub fn needs_approval(&self) -> bool {
        self.approval == Approval::Needed
    }

    /// Whether it has steps, and they would be made without a question.
    pub fn writes_unasked(&self) -> bool {
        !self.steps.is_empty() && !self.needs_approval()
    }

    /// The same plan, with its result passed through `convert`.
    pub fn map<S>(self, convert: impl FnOnce(R) -> S + 'static) -> Plan<S> {
        let finish = self.finish;
        Plan {
            steps: self.steps,
            manner: self.manner,
            assumptions: self.assumptions,
            question: self.question,
            approval: self.approval,
            summary: self.summary,
            undoes: self.undoes,
            finish: Box::new(|progress| convert(finish(progress))),
        }
    }
}

/// A plan, with all else that its call has gathered by the end of its planning.
pub struct Planned {
    pub tool: &'static str,
    pub plan: Plan<Box<dyn AnyResult>>,
    /// Whether the result holds text that somebody else may have written.
    pub is_untrusted: bool,
    pub notes: Vec<Note>,
    pub accounts: Accounts,
    /// The lock on the entries that were read for writing. It is given up while a person is asked.
    pub lock: Option<Lock>,
}

impl Planned {
    /// Adds a note to the result, unless it is there already.
    pub(super) fn add_note(&mut self, text: String) {
        let note = Note::fact(text);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The reply for a commit that has got so far.
    pub fn into_reply(self, progress: &Progress, change_id: Option<String>) -> Reply {
        Reply {
            result: (self.plan.finish)(progress),
            is_untrusted: self.is_untrusted,
            change_id,
            notes: self.notes,
        }
    }
}
