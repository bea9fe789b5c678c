//! Splits a whole .ics file into entries, for a feed or an import.
//!
//! A CalDAV server keeps each entry in a file of its own. A published or exported calendar has them
//! all in one, in any order, and they share its zone definitions. [`scanner`] finds where each
//! component lies, and [`grouping`] decides which of them make an entry. No component is changed.

mod file;
mod framing;
mod free_busy;
mod grouping;
mod outcome;
mod outline;
mod scanner;

pub use file::{Split, looks_like_calendar};
pub(super) use framing::{FOOTER, HEADER, with_usual_line_ends};
pub use outcome::{LeftOut, MAX_ENTRIES, MAX_FILE_BYTES, Piece, Reason, Unsplittable};
