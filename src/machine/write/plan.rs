//! What a write tool returns instead of writing.

use super::Current;
use crate::calendar::Kind;
use crate::calendar::details::{Details, Text};
use crate::dav::id;
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::machine::account::Accounts;
use crate::machine::error::Result;
use crate::machine::history::Link;
use crate::machine::runtime::Lock;
use crate::mcp::Object;
use crate::text::Title;
use std::collections::BTreeMap;

pub enum Operation {
    /// `name_is_new` unless an entry is being put back where it was.
    Create {
        place: Place,
        bytes: Vec<u8>,
        name_is_new: bool,
    },
    Replace {
        current: Current,
        bytes: Vec<u8>,
    },
    /// A `farewell` is stored first, for the server to send as a reply, and the delete then sends nothing.
    Delete {
        current: Current,
        farewell: Option<Vec<u8>>,
    },
    /// Copying and deleting would cancel a meeting for its attendees, so it is allowed only without any.
    Move {
        current: Current,
        to: Place,
        may_copy: bool,
    },
}

impl Operation {
    pub fn current(&self) -> Option<&Current> {
        match self {
            Self::Create { .. } => None,
            Self::Replace { current, .. } | Self::Delete { current, .. } | Self::Move { current, .. } => Some(current),
        }
    }

    /// Where the entry is before the write, or will first be.
    pub fn place(&self) -> &Place {
        match self {
            Self::Create { place, .. } => place,
            Self::Replace { current, .. } | Self::Delete { current, .. } | Self::Move { current, .. } => {
                current.place()
            }
        }
    }

    /// Where the entry will be afterwards, and what it will say.
    pub fn result(&self) -> Option<(&Place, &[u8])> {
        match self {
            Self::Create { place, bytes, .. } => Some((place, bytes)),
            Self::Replace { current, bytes } => Some((current.place(), bytes)),
            Self::Delete { .. } => None,
            Self::Move { current, to, .. } => Some((to, current.bytes())),
        }
    }
}

/// One step of a plan.
pub struct Write {
    pub kind: Kind,
    pub operation: Operation,
    pub notice: Notice,
    /// A create that is taken back unless the write to this entry is made too.
    pub depends_on: Option<Place>,
}

impl Write {
    pub fn new(kind: Kind, operation: Operation) -> Self {
        Self { kind, operation, notice: Notice::None, depends_on: None }
    }

    /// Of the entry as it will be, or as it was before a delete.
    pub fn id(&self) -> String {
        let place = self.operation.result().map_or(self.operation.place(), |(place, _)| place);
        id::series(self.kind, &place.calendar, place.name())
    }
}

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

/// What a write means for the other people in a meeting.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    None,
    /// The server is asked not to tell them.
    Suppressed,
    /// The server will, or may.
    Sent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asking {
    Never,
    /// Without a dialog the write goes ahead, and a note says what the question would have.
    InADialog,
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
    pub asking: Asking,
}

impl Question {
    pub fn spell(&self, with_titles: bool) -> String {
        let line = |(text, title): &(String, Option<Title>)| match title.as_ref().filter(|_| with_titles) {
            Some(title) => format!("{text} {}", title.quoted()),
            None => text.clone(),
        };
        self.abridged.as_ref().unwrap_or(&self.lines).iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

type Finish<R> = Box<dyn FnOnce(&Progress) -> R>;

/// The writes to make, in order, and the result to give once any is made.
pub struct Plan<R> {
    pub steps: Vec<Write>,
    pub question: Option<Question>,
    pub undoes: Option<Link>,
    pub finish: Finish<R>,
    pub fence: Option<Fence>,
}

/// Asks for the text of the result's entry to go ahead of the JSON, between marks.
#[derive(Clone, Copy)]
pub struct Fence {
    pub uuid: uuid::Uuid,
    /// The characters that are left out at the start of its description.
    pub skipped: usize,
}

impl<R: 'static> Plan<R> {
    pub fn answer(result: R) -> Self {
        Self { steps: Vec::new(), question: None, undoes: None, finish: Box::new(|_| result), fence: None }
    }

    pub fn of_steps(steps: Vec<Write>, finish: impl FnOnce(&Progress) -> R + 'static) -> Self {
        Self { steps, question: None, undoes: None, finish: Box::new(finish), fence: None }
    }

    pub fn write(kind: Kind, operation: Operation, finish: impl FnOnce(Option<&Etag>) -> R + 'static) -> Self {
        Self::of_steps(vec![Write::new(kind, operation)], |progress| {
            finish(progress.done.get(&0).and_then(Option::as_ref))
        })
    }

    /// A write that never asks has its question too, for when it is one of several.
    #[must_use]
    pub fn asking(self, asking: Asking, about: Details, text: String) -> Self {
        let title = about.text(Text::Summary).and_then(|summary| Title::new(&summary));
        Self {
            question: Some(Question {
                lines: vec![(text, title)],
                abridged: None,
                along: None,
                is_of_a_whole_series: false,
                asking,
            }),
            ..self
        }
    }

    #[must_use]
    pub fn of_a_whole_series(self, is_of_a_whole_series: bool) -> Self {
        Self { question: self.question.map(|question| Question { is_of_a_whole_series, ..question }), ..self }
    }

    pub fn asks(&self) -> Asking {
        self.question.as_ref().map_or(Asking::Never, |question| question.asking)
    }

    #[must_use]
    pub fn with_notice(mut self, notice: Notice) -> Self {
        self.steps.iter_mut().for_each(|step| step.notice = notice);
        self
    }

    pub fn writes_unasked(&self) -> bool {
        !self.steps.is_empty() && self.asks() == Asking::Never
    }

    pub fn map<S>(self, convert: impl FnOnce(R) -> S + 'static) -> Plan<S> {
        let Self { steps, question, undoes, finish, fence } = self;
        Plan { steps, question, undoes, finish: Box::new(|progress| convert(finish(progress))), fence }
    }
}

/// The end of a call's planning.
pub struct Planned {
    pub tool: &'static str,
    pub plan: Plan<Result<Object>>,
    pub notes: Vec<String>,
    pub accounts: Accounts,
    /// On the entries that were read for writing. It is given up while a person is asked.
    pub lock: Option<Lock>,
}

pub struct Reply {
    pub fence: Option<Fence>,
    pub structured: Object,
}

impl Planned {
    pub fn into_reply(self, progress: &Progress, change_id: Option<String>) -> Result<Reply> {
        let mut structured = (self.plan.finish)(progress)?;
        if let Some(id) = change_id {
            structured = structured.with("change_id", id);
        }
        if !self.notes.is_empty() {
            structured = structured.with("notes", self.notes);
        }
        Ok(Reply { fence: self.plan.fence, structured })
    }
}
