//! A CalDAV calendar for AI assistants, over the Model Context Protocol.
//!
//! This is the engine of the `caldav-mcp` program, for driving with I/O of your own. [`Server`] is the whole MCP
//! server as a state machine from [`Input`] to [`Output`]. [`Machine`] runs one read outside MCP. [`replay`] checks a
//! recorded run. Both machines stay on the thread that made them, and neither ever sees a credential.
//!
//! The `serde` forms of these types belong to the trace format and change with its version. Build a [`Config`] with
//! [`Config::from_variables`], which checks it.

#[doc(hidden)]
pub mod calendar;
mod config;
#[doc(hidden)]
pub mod dav;
#[doc(hidden)]
pub mod io;
mod machine;
mod mcp;
mod message;
mod setting;
#[doc(hidden)]
pub mod sim;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod trace;

pub use config::{Config, ConfigError};
pub use dav::{Failure, Method, Request, Response};
pub use machine::{
    FileRequest, FileResult, Input, Machine, Output, RequestId, Server, Step, Timestamp, ToolError,
};
#[doc(hidden)]
pub use mcp::{ClientRequest, ResponsePart, StreamId};
pub use setting::AccountId;
pub use trace::{Replay, TraceError, replay};
