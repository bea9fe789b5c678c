//! What the model is told about a write, beyond its result.

mod details;
pub mod time_warnings;
mod updates;

pub use details::note_detail;
pub use updates::{note_amendment, note_overrides_that_differ};
