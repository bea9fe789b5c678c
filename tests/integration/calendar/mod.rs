//! How iCalendar entries are read and written.

mod completion;
mod corpus;
pub mod entries;
mod faults_of_other_tools;
mod lenient_reading;
mod one_entry;
mod other_apps;
mod outlook;
pub mod properties;
mod reading;
mod reminders;
mod series_edits;
mod spelling;
mod splitting;
mod writing;
mod zones;
