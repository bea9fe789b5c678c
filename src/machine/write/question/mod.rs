//! What a person is asked before a write.
//!
//! A tool fills in a [`Question`] with facts, and [`Question::render`] words it once it is known
//! who reads it. Text that somebody else may have written is held only as a `Title`, so it cannot
//! get into our own sentences.

mod bulk;
mod consequences;
mod detail;
mod facts;
mod group;
mod phrases;
mod single;
mod style;
mod subject;

pub use bulk::{BulkDeed, BulkQuestion};
pub use consequences::{Consequences, Loss, Notification, Owner, Party};
pub use detail::{AlarmTime, Detail};
pub use facts::{
    Action, Answer, Deed, EntryQuestion, GroupQuestion, Heading, Question, Reversal, Tally,
};
pub use style::Style;
pub use subject::{CalendarName, Subject, Times};
