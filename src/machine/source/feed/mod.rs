//! Calendars that are published as one .ics file. The whole file is fetched, split into entries and
//! kept as a snapshot, from which every question is answered.

mod contents;
mod discovery;
mod refresh;
mod staleness;

pub use discovery::discover;
pub use refresh::Feed;
pub use staleness::Staleness;
