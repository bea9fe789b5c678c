//! A pure in-memory CalDAV server, behind `--demo`, the tests and the fuzzers.
//!
//! It takes the same requests and gives the same replies as a real server, so the engine cannot tell it from one.

mod account;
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
mod services;
#[cfg(test)]
mod tests;
mod trash;

pub use account::{Access, CalendarProperties, Dav};
pub use demo::demo;
pub use profile::{Profile, Quirk};
pub use routing::Address;

/// The root of the default profile.
pub const URL: &str = "https://calendar.example.test/";

/// The account's owner.
pub const USER_EMAIL: &str = "alice@example.test";
