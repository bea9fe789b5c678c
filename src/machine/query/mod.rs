//! What tools are built from: a [`Call`], and the scans, windows and pages on top of it.
//!
//! It reads the accounts, the cache and the history, and writes nothing. A listing takes these
//! steps:
//!
//! 1. [`listing::Listing`] settles what is asked, from the arguments or from a cursor.
//! 2. [`scan::Scan`] reads the entries, and expands them into one [`hit::Hit`] for each occurrence.
//! 3. [`listing::Listing::page`] puts the hits in order, and shapes as many as fit on a page.

mod bulk;
pub mod busy;
mod call;
pub mod clashes;
mod concern;
pub mod conflicts;
mod cursor;
mod draft;
pub mod duplicates;
mod expansion;
mod feeds;
pub mod filter;
mod history;
pub mod hit;
pub mod known_calendars;
pub mod listing;
pub mod not_busy;
pub mod page;
mod ref_indexes;
mod refs;
pub mod scan;
pub mod scanned_entry;
pub mod selection;
mod start;
pub mod subtasks;
mod twins;
pub mod window;

pub use call::{Call, Resources};
pub use concern::Fallback;
pub use cursor::{ListingKind, Mode};
