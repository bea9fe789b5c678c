//! Entries as results show them. All calendar text is scrubbed on its way in here.
//!
//! It is given entries that have been read, and asks for nothing.

pub mod agenda;
mod entry;
mod fence;
pub mod fitting;
mod series_texts;
mod wording;

pub use entry::{Depth, EntryView, Time};
pub use series_texts::SeriesTexts;
pub use wording::{counted, non_empty};
