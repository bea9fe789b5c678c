//! The tools that answer a question.

pub mod calendars;
pub mod changes;
pub mod events;
pub mod free_busy;
pub mod get;
pub mod journals;
pub mod tasks;
