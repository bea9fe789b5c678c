//! The history keeps what each write replaces, and has it on disk before the write is sent. This
//! module touches only the history directory.
//!
//! A change is `ID.json`, and `ID.ics` with the entry's bytes from before if it had any. The id
//! begins with the time and ends in random digits, so several processes can share the directory.
//! The `.ics` is saved first. A later step of the same change is `ID.N.json` and `ID.N.ics`, saved
//! just before its own write.

mod difference;
mod directory;
mod expiry;
mod listing;
mod recall;
mod record;
mod recording;
mod undo_stack;

pub use directory::{ChangeId, History};
pub use expiry::Batch;
pub use listing::{describe_history, files_by_change, shorten_change};
pub use recall::{Change, ChangeStep, Recent, RecentChange, recall};
pub use record::{Action, Direction, Link, OtherHalf, Record, Version};
pub use recording::Recording;
pub use undo_stack::UndoStack;
