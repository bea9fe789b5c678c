//! Calendars on a CalDAV server (RFC 4791): finding them, keeping their snapshots fresh, and the
//! other questions that such a server can answer.

mod discoverer;
mod download;
mod lookups;
mod ownership;
mod prefetch;
mod refresh;
mod refresh_guard;
mod remote;
mod search;
mod trash_index;
mod window;

pub use lookups::{CalDav, TrashBins};
pub use refresh_guard::snapshot;
pub use remote::RemoteCalendar;
pub use search::discover;
pub use trash_index::TrashByUid;
