//! What a write tool returns instead of writing.

use super::call::Current;
use super::discovery::Account;
use super::error::Result;
use super::history::Link;
use super::shared::Turn;
use crate::calendar::Kind;
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::mcp::Object;
use std::rc::Rc;

pub enum Write {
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
    Delete {
        current: Current,
    },
    /// Copying and deleting would cancel a meeting for its attendees, so it is allowed only without any.
    Move {
        current: Current,
        to: Place,
        may_copy: bool,
    },
}

impl Write {
    pub fn current(&self) -> Option<&Current> {
        match self {
            Self::Create { .. } => None,
            Self::Replace { current, .. } | Self::Delete { current } | Self::Move { current, .. } => Some(current),
        }
    }

    /// Where the entry is before the write, or will first be.
    pub fn place(&self) -> &Place {
        match self {
            Self::Create { place, .. } => place,
            Self::Replace { current, .. } | Self::Delete { current } | Self::Move { current, .. } => current.place(),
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

pub struct Intent {
    pub write: Write,
    pub kind: Kind,
    /// For a person. Calendar text has no `Display`, so it cannot get in here.
    pub question: Option<String>,
    pub undoes: Option<Link>,
}

type Finish<R> = Box<dyn FnOnce(Option<&Etag>) -> R>;

/// An intent, if there is anything to write, and the result to give once the new ETag is known.
pub struct Plan<R> {
    pub intent: Option<Intent>,
    pub finish: Finish<R>,
    /// A text block ahead of the JSON.
    pub preface: Option<String>,
}

impl<R: 'static> Plan<R> {
    pub fn answer(result: R) -> Self {
        Self { intent: None, finish: Box::new(|_| result), preface: None }
    }

    pub fn write(kind: Kind, write: Write, finish: impl FnOnce(Option<&Etag>) -> R + 'static) -> Self {
        Self {
            intent: Some(Intent { write, kind, question: None, undoes: None }),
            finish: Box::new(finish),
            preface: None,
        }
    }

    #[must_use]
    pub fn asking(mut self, question: Option<String>) -> Self {
        if let Some(intent) = &mut self.intent {
            intent.question = question;
        }
        self
    }

    pub fn writes_unasked(&self) -> bool {
        self.intent.as_ref().is_some_and(|intent| intent.question.is_none())
    }

    pub fn map<S>(self, convert: impl FnOnce(R) -> S + 'static) -> Plan<S> {
        let Self { intent, finish, preface } = self;
        Plan { intent, finish: Box::new(|etag| convert(finish(etag))), preface }
    }
}

/// The end of a call's planning.
pub struct Planned {
    pub plan: Plan<Result<Object>>,
    pub notes: Vec<String>,
    pub account: Rc<Account>,
    /// Given up while a person is asked.
    pub turn: Option<Turn>,
}

pub struct Reply {
    pub preface: Option<String>,
    pub structured: Object,
}

impl Planned {
    pub fn into_reply(self, etag: Option<&Etag>, change_id: Option<String>) -> Result<Reply> {
        let mut structured = (self.plan.finish)(etag)?;
        if let Some(id) = change_id {
            structured = structured.with("change_id", id);
        }
        if !self.notes.is_empty() {
            structured = structured.with("notes", self.notes);
        }
        Ok(Reply { preface: self.plan.preface, structured })
    }
}
