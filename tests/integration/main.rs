//! The integration tests, a file or directory for each subject.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod accounts;
mod cache_directory;
mod calendar;
mod check;
mod cli;
mod findings;
mod for_people;
mod hosted;
mod layers;
mod limits;
mod login;
mod loopback;
mod machine_zone;
mod program;
mod protocol;
mod released;
mod replay;
mod scenarios;
mod settings_file;
mod simulation;
mod stdio;
mod streamable_http;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod transport;
mod view;
