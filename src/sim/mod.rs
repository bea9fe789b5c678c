//! A pure in-memory CalDAV server, behind `--demo`, the tests and the fuzzers.
//!
//! It takes the same requests and gives the same replies as a real server, so the engine cannot
//! tell it from one.

mod account;
mod backup;
mod demo;
mod filter;
mod multistatus;
mod outline;
mod profile;
mod propfind;
mod report;
mod resource;
mod respelling;
mod routing;
#[cfg(test)]
mod tests;
mod trash;

pub use account::{Access, CalendarProperties, Dav};
pub use demo::{DEFAULT_CALENDAR, FAMILY, FAMILY_URL, PARTNERS_CALENDAR, demo, demo_family};
pub use profile::{Profile, Quirk};
pub use routing::Address;

/// The URL of the server with the default profile.
pub const URL: &str = "https://calendar.example.test/";

/// The address of the account's owner.
pub const USER_EMAIL: &str = "alice@example.test";
