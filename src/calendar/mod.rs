//! iCalendar (RFC 5545): read leniently, written back untouched.

pub mod budget;
pub mod busy;
pub mod clock;
pub mod details;
pub mod document;
pub mod edit;
mod entry;
mod expand;
mod extent;
pub mod fingerprint;
pub mod guessed_zone;
pub mod iana;
mod kind;
pub mod line;
pub mod meeting;
pub mod moment;
mod observance;
mod occurrence;
mod outlook;
mod part;
pub mod rule;
mod schedule;
pub mod time_argument;
pub mod value;
mod vtimezone;
pub mod windows_zones;
pub mod zone;
mod zone_resolver;

pub use document::Unreadable;
pub use entry::{Entry, MAX_ENTRY_BYTES};
pub use extent::Extent;
pub use kind::Kind;
pub use occurrence::{Occurrence, Window};
pub use part::Flaw;
pub use schedule::Schedule;
