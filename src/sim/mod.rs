//! A pure in-memory CalDAV server, behind `--demo`, the tests and the fuzzers.
//!
//! It takes the same requests and gives the same replies as a real server, so the engine cannot tell it from one.

mod account;
mod client;
mod demo;
mod disk;
mod filter;
mod multistatus;
mod outline;
mod profile;
mod propfind;
mod report;
mod resource;
mod routing;
mod services;
mod session;
#[cfg(test)]
mod tests;

pub use account::{Access, Calendar, Dav};
pub use client::{Call, Question, Route, outcome};
pub use demo::demo;
pub use disk::Disk;
pub use profile::{Profile, Quirk};
pub use routing::Place;
pub use session::{Answer, Session};

/// The root of the default profile.
pub const URL: &str = "https://calendar.example.test/";

/// The account's owner.
pub const USER_EMAIL: &str = "alice@example.test";
