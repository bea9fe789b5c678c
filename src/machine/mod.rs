//! The engine: state machines that emit requests and consume responses.
//!
//! ```text
//! A call:  Planning ──> [Asking] ──> Committing ──> reply
//!          reads only   a ticket     the one place that writes
//! ```
//!
//! Each module imports only from those before it: `error`, `runtime`, `account`, `cache`, `history`, `write`, `view`,
//! `query`, `tool`, `tools`, `session`, `engine`.

mod account;
mod cache;
mod engine;
mod error;
mod history;
mod query;
mod runtime;
mod session;
mod tool;
mod tools;
mod view;
mod write;

pub use engine::{Engine as Server, Machine, Step};
pub use error::ToolError;
pub use history::describe_history;
pub use runtime::{CACHE_SUFFIX, FileRequest, FileResult, Input, Output, RequestId, Timestamp};
pub(crate) use session::MAX_DIALOGS;
