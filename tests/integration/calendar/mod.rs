//! How iCalendar entries are read and written.

mod completion;
mod corpus;
mod desk;
mod entries;
mod known_faults;
mod properties;
mod reading;
mod series_edits;
mod spelling;
mod writing;
