//! How iCalendar entries are read and written.

mod completion;
mod corpus;
mod desk;
pub mod entries;
mod known_faults;
mod other_apps;
pub mod properties;
mod reading;
mod series_edits;
mod spelling;
mod writing;
mod zones;
