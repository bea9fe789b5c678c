//! Where calendars come from: finding an account's calendars, and reading their entries.
//!
//! A call finds its accounts with a [`Finder`] and reads them through a [`CalendarReader`]. Both
//! leave whatever depends on the kind of account to its `Source`. Nothing here writes.

mod caldav;
mod copies;
mod feed;
mod finder;
mod kinds;
mod reader;
mod whole;

pub use caldav::{CalDav, TrashByUid};
pub use feed::Staleness;
pub use finder::{Finder, Reuse};
pub use reader::CalendarReader;
pub use whole::WholeCalendar;
