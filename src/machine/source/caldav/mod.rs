//! Calendars on a CalDAV server (RFC 4791): finding them, keeping their snapshots fresh, and the
//! other questions that such a server can answer.

mod discoverer;
mod fetching;
mod lookups;
mod ownership;
mod prefetch;
mod refresh;
mod refreshing;
mod search;

pub use fetching::names;
pub use lookups::{CalDav, TrashBins};
pub use refreshing::snapshot;
pub use search::discover;
