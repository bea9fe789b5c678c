//! The tools that answer a question.

pub mod calendars;
pub mod changes;
pub mod event_page;
pub mod events;
pub mod export;
pub mod free_busy;
pub mod get;
pub mod journals;
pub mod search;
mod search_hints;
pub mod server_info;
pub mod tasks;
mod totals;
mod working_hours;
