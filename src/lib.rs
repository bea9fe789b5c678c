//! A CalDAV calendar for AI assistants, over the Model Context Protocol.

#[doc(hidden)]
pub mod calendar;
mod config;
#[doc(hidden)]
pub mod dav;
mod machine;
#[doc(hidden)]
pub mod sim;
#[doc(hidden)]
pub mod text;

pub use config::{Config, ConfigError};
pub use dav::{Failure, Method, Request, Response};
pub use machine::{FileRequest, FileResult, Input, Output, RequestId, Timestamp};
