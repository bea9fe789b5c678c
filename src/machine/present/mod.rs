//! Entries as results show them. All calendar text is scrubbed on its way in here.
//!
//! It is given entries that have been read, and asks for nothing.

pub mod agenda;
mod entry;
mod excerpt;
mod fence;
mod notes;
mod reply;
pub mod rows;
mod series_texts;
mod shortening;
mod wording;

pub use entry::{EntryView, Time};
pub use excerpt::excerpt;
pub use fence::Fence;
pub use notes::{Note, NoteKind, Notes};
pub use reply::{AnyResult, Reply, ToolResult};
pub use series_texts::SeriesTexts;
pub use shortening::{Depth, Shortener, largest_fitting};
pub use wording::{as_typed, counted, entries_counted, non_empty};
