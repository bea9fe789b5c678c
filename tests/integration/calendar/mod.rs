//! How iCalendar entries are read and written.

mod completion;
mod corpus;
mod desk;
pub mod entries;
mod known_faults;
mod other_apps;
mod outlook;
pub mod properties;
mod reading;
mod reminders;
mod repairs;
mod series_edits;
mod spelling;
mod writing;
mod zones;
