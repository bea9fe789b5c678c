//! The facts of a question.

use super::bulk::BulkQuestion;
use super::consequences::Consequences;
use super::detail::Detail;
use super::subject::{CalendarName, Subject, Times};
use crate::calendar::clock::Instant;
use crate::calendar::edit::Field;

/// What a person is asked about one plan.
pub enum Question {
    Entry(Box<EntryQuestion>),
    Group(GroupQuestion),
    Bulk(BulkQuestion),
}

/// The question about a change to one entry.
pub struct EntryQuestion {
    pub deed: Deed,
    pub subject: Subject,
    pub details: Vec<Detail>,
    pub consequences: Consequences,
}

/// The question about several changes, which get one answer.
pub struct GroupQuestion {
    pub heading: Heading,
    /// The question about each change, in order. A change that writes nothing has none.
    pub members: Vec<Option<Question>>,
}

impl From<EntryQuestion> for Question {
    fn from(question: EntryQuestion) -> Self {
        Self::Entry(Box::new(question))
    }
}

impl EntryQuestion {
    /// Whether its subject is deleted.
    pub(super) fn deletes(&self) -> bool {
        match &self.deed {
            Deed::Undo { reversal, .. } => matches!(reversal, Reversal::Delete),
            deed => matches!(deed, Deed::Delete),
        }
    }

    /// The times that its subject gets, if they change.
    pub(super) fn new_times(&self) -> Option<&Times> {
        self.details.iter().find_map(|detail| match detail {
            Detail::Moves { to, .. }
            | Detail::OccurrenceMoves { to, .. }
            | Detail::SeriesMoves { to, .. } => Some(to),
            _ => None,
        })
    }
}

impl Question {
    /// The questions about single entries that this one is or holds.
    pub(super) fn entries(&self) -> Vec<&EntryQuestion> {
        match self {
            Self::Entry(question) => vec![question],
            Self::Group(group) => group.entries(),
            Self::Bulk(_) => Vec::new(),
        }
    }

    /// Whether other people may hear of any of it.
    pub(super) fn may_notify(&self) -> bool {
        let notifies = |one: &&EntryQuestion| one.consequences.notification.may_reach_others();
        self.entries().iter().any(notifies)
    }
}

impl GroupQuestion {
    /// The questions about single entries that it holds, at any depth.
    pub(super) fn entries(&self) -> Vec<&EntryQuestion> {
        self.members
            .iter()
            .flatten()
            .flat_map(Question::entries)
            .collect()
    }
}

/// What is done to the subject of a question.
pub enum Deed {
    Create,
    /// These fields change.
    Edit(Vec<Field>),
    /// A series ends before one occurrence, and a new one goes on from there.
    Split {
        /// The times of the new series' first occurrence, before any change.
        at: Times,
        /// How many occurrences the old series keeps, if they can be counted.
        kept: Option<usize>,
        /// The fields that differ in the new series.
        changed: Vec<Field>,
    },
    Delete,
    Complete,
    Reopen,
    Move {
        to: CalendarName,
    },
    Answer(Answer),
    /// A step of the change that was made at that time is reversed.
    Undo {
        made_at: Instant,
        reversal: Reversal,
    },
}

/// The user's answer to an invitation.
#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Accept,
    Decline,
    Tentative,
}

/// How an undo reverses one step.
pub enum Reversal {
    /// The entry or occurrence that was added is deleted.
    Delete,
    /// The entry that was edited gets its earlier version again. The details say how that differs.
    Revert,
    /// The entry or occurrence that was deleted is put back.
    Restore,
    /// The meeting is back already, and only its notices are left to send.
    Announce,
    /// A move got no further than its copy, and that is deleted.
    DeleteCopy {
        original_in: CalendarName,
    },
    MoveBack {
        to: CalendarName,
    },
}

/// What the changes of a group come to.
pub enum Heading {
    /// They are those of `apply_changes`, counted with the gravest first.
    Batch(Vec<Tally>),
    /// They are the change to a task, which comes last, and those to its subtasks.
    WithSubtasks { to_subtasks: Action },
    /// They reverse the steps of the change that was made at that time.
    Undo { made_at: Instant },
}

/// The kinds of change that a heading tells apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Answer,
    Complete,
    Create,
    Delete,
    Edit,
    Move,
    Reopen,
    Split,
}

/// How many changes of one kind there are.
#[derive(Clone, Copy)]
pub struct Tally {
    pub action: Action,
    /// Whether each is to all the occurrences of a series.
    pub is_of_whole_series: bool,
    pub count: usize,
}
