//! A CalDAV calendar for AI assistants, over the Model Context Protocol (MCP).
//!
//! This is the engine of the `caldav-mcp` program, to be driven with I/O of your own.
//!
//! - [`Server`] is the whole MCP server, as a state machine from [`Input`] to [`Output`].
//!   `examples/server.rs` drives it on stdin and stdout.
//! - [`Machine`] runs one read outside MCP. `examples/machine.rs` drives it.
//! - [`replay`] checks a recorded run.
//!
//! Both machines stay on the thread that made them, and neither ever holds a credential. Build
//! their [`Config`] with [`Config::from_variables`], which checks it.
//!
//! The `serde` forms of these types belong to the trace format, and change with its version.

// Some items serve only the tests and the fuzzers, so they are unused without `_internals`.
#![cfg_attr(not(feature = "_internals"), allow(dead_code, unused_imports))]

mod config;
mod machine;
mod mcp;
mod message;
mod setting;

// These modules are public only for this package's tests and fuzzers.
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod calendar;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod dav;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod io;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod oauth;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod sim;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod text;
#[cfg(feature = "_internals")]
#[doc(hidden)]
pub mod trace;

#[cfg(not(feature = "_internals"))]
mod calendar;
#[cfg(not(feature = "_internals"))]
mod dav;
#[cfg(not(feature = "_internals"))]
mod io;
#[cfg(not(feature = "_internals"))]
mod oauth;
#[cfg(not(feature = "_internals"))]
mod sim;
#[cfg(not(feature = "_internals"))]
mod text;
#[cfg(not(feature = "_internals"))]
mod trace;

pub use config::{Config, ConfigError};
pub use dav::{Failure, Method, Request, Response};
#[doc(hidden)]
pub use io::run_program;
pub use machine::{
    FileRequest, FileResult, Input, Machine, Output, RequestId, Server, Step, Timestamp, ToolError,
};
pub use mcp::{ClientRequest, ResponsePart, StreamId};
pub use setting::AccountId;
pub use trace::{Replay, TraceError, replay};
