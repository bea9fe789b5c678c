//! The integration tests, a file or directory for each subject.

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::disallowed_macros
)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod accounts;
mod calendar;
mod calendar_app;
mod cli;
mod feeds;
mod fuzz_findings;
mod layers;
mod limits;
mod loopback;
mod oauth;
mod program;
mod protocol;
mod released;
mod replay;
mod scenarios;
mod server_profiles;
mod simulation;
mod streamable_http;
#[path = "../support/mod.rs"]
mod support;
mod tools;
