//! A CalDAV calendar for AI assistants, over the Model Context Protocol.

#[doc(hidden)]
pub mod calendar;
mod config;
#[doc(hidden)]
pub mod dav;
#[doc(hidden)]
pub mod io;
mod machine;
mod mcp;
#[doc(hidden)]
pub mod sim;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod trace;

pub use config::{Config, ConfigError};
pub use dav::{Failure, Method, Request, Response};
#[doc(hidden)]
pub use machine::describe_history;
pub use machine::{FileRequest, FileResult, Input, Machine, Output, RequestId, Server, Step, Timestamp, ToolError};
pub use trace::{Replay, TraceError, replay};
