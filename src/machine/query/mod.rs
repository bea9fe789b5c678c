//! What tools are built from: a [`Call`], and the scans, windows and pages on top of it.
//!
//! It reads the account, the cache and the history, and writes nothing.

pub mod busy;
mod call;
mod concern;
pub mod conflicts;
mod cursor;
mod draft;
pub mod filter;
mod history;
pub mod listing;
pub mod page;
mod refs;
pub mod scan;
pub mod scanned_entry;
pub mod selection;
mod start;
pub mod subtasks;
pub mod window;

pub use call::{Call, Resources};
