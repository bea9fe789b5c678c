//! What a write tool returns instead of writing.

use super::Write;
use crate::calendar::details::{Details, TextField};
use crate::dav::object::Etag;
use crate::machine::account::{Accounts, Fetcher};
use crate::machine::error::Result;
use crate::machine::history::Link;
use crate::machine::present::{AnyResult, Note, Reply};
use crate::machine::runtime::Lock;
use crate::text::Title;
use std::collections::BTreeMap;
use std::pin::Pin;

/// So many fit into one call on a server that takes 200 ms for a request.
pub const MAX_STEPS: usize = 100;

/// How far a commit has got.
#[derive(Default)]
pub struct Progress {
    /// The steps that were applied, with their new ETags.
    pub done: BTreeMap<usize, Option<Etag>>,
    /// The step that failed, and why.
    pub stop: Option<(usize, String)>,
}

/// Whether a person must agree before a plan is carried out. It is the same on every route.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asking {
    Never,
    Always,
}

/// For a person. Its text is made of our own sentences, and never of calendar text.
#[derive(Clone)]
pub struct Question {
    /// The first is about all of it. Each has the title of the entry that it is about.
    pub lines: Vec<(String, Option<Title>)>,
    /// The same without repetitions, for when it is not part of another question.
    pub abridged: Option<Vec<(String, Option<Title>)>>,
    /// How many other entries it takes along, and the noun for what is done to each.
    pub along: Option<(usize, &'static str)>,
    pub is_of_a_whole_series: bool,
    /// Whether the question warns that an undo could not bring everything back.
    pub is_partly_for_good: bool,
    pub asking: Asking,
}

impl Question {
    pub fn format(&self, with_titles: bool) -> String {
        let line = |(text, title): &(String, Option<Title>)| match title
            .as_ref()
            .filter(|_| with_titles)
        {
            Some(title) => format!("{text} {}", title.quoted()),
            None => text.clone(),
        };
        self.abridged
            .as_ref()
            .unwrap_or(&self.lines)
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

type Finish<R> = Box<dyn FnOnce(&Progress) -> R>;

/// A check of something that a plan rests on, beside the entries that it writes. It runs before the first write.
pub type Assumption = Box<dyn FnOnce(Fetcher) -> Pin<Box<dyn Future<Output = Result<()>>>>>;

/// The writes to make, in order, and the result to give once any is made.
pub struct Plan<R> {
    pub steps: Vec<Write>,
    pub assumptions: Vec<Assumption>,
    pub question: Option<Question>,
    pub undoes: Option<Link>,
    pub finish: Finish<R>,
}

impl<R: 'static> Plan<R> {
    pub fn answer(result: R) -> Self {
        Self::of_steps(Vec::new(), |_| result)
    }

    pub fn of_steps(steps: Vec<Write>, finish: impl FnOnce(&Progress) -> R + 'static) -> Self {
        Self {
            steps,
            assumptions: Vec::new(),
            question: None,
            undoes: None,
            finish: Box::new(finish),
        }
    }

    pub fn write(step: Write, finish: impl FnOnce(Option<&Etag>) -> R + 'static) -> Self {
        Self::of_steps(vec![step], |progress| {
            finish(progress.done.get(&0).and_then(Option::as_ref))
        })
    }

    /// Gives the plan its question. It is put whatever `asking` says if the server may tell anybody of a step.
    /// A write that never asks has its question too, for when it is one of several.
    #[must_use]
    pub fn asking(self, asking: Asking, about: Details, text: String) -> Self {
        let notifies = self.steps.iter().any(|step| step.notice.may_reach_others());
        let asking = if notifies { Asking::Always } else { asking };
        let title = about
            .text(TextField::Summary)
            .and_then(|summary| Title::new(&summary));
        Self {
            question: Some(Question {
                lines: vec![(text, title)],
                abridged: None,
                along: None,
                is_of_a_whole_series: false,
                is_partly_for_good: false,
                asking,
            }),
            ..self
        }
    }

    #[must_use]
    pub fn of_a_whole_series(self, is_of_a_whole_series: bool) -> Self {
        Self {
            question: self.question.map(|question| Question {
                is_of_a_whole_series,
                ..question
            }),
            ..self
        }
    }

    pub fn asks(&self) -> Asking {
        self.question
            .as_ref()
            .map_or(Asking::Never, |question| question.asking)
    }

    #[must_use]
    pub fn partly_for_good(self, is_partly_for_good: bool) -> Self {
        Self {
            question: self.question.map(|question| Question {
                is_partly_for_good,
                ..question
            }),
            ..self
        }
    }

    pub fn writes_unasked(&self) -> bool {
        !self.steps.is_empty() && self.asks() == Asking::Never
    }

    pub fn map<S>(self, convert: impl FnOnce(R) -> S + 'static) -> Plan<S> {
        let Self {
            steps,
            assumptions,
            question,
            undoes,
            finish,
        } = self;
        Plan {
            steps,
            assumptions,
            question,
            undoes,
            finish: Box::new(|progress| convert(finish(progress))),
        }
    }
}

/// The end of a call's planning.
pub struct Planned {
    pub tool: &'static str,
    pub plan: Plan<Box<dyn AnyResult>>,
    /// Whether the result holds text that somebody else may have written.
    pub is_untrusted: bool,
    pub notes: Vec<Note>,
    pub accounts: Accounts,
    /// On the entries that were read for writing. It is given up while a person is asked.
    pub lock: Option<Lock>,
}

impl Planned {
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
