//! How iCalendar entries are read and written.

mod completion;
mod corpus;
mod desk;
pub mod entries;
mod known_faults;
mod properties;
mod reading;
mod series_edits;
mod spelling;
mod writing;
