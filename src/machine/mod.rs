//! The engine: state machines that emit requests and consume responses.
//!
//! ```text
//! A call:  Planning ──> [Asking] ──> Committing ──> reply
//!          reads only   a ticket     the one place that writes
//! ```
//!
//! Each module imports only from those before it: `error`, `runtime`, `account`, `cache`, `history`, `write`, `present`,
//! `query`, `tools`, `session`, `engine`.

mod account;
mod cache;
mod engine;
mod error;
mod history;
mod present;
mod query;
mod runtime;
mod session;
mod tools;
mod write;

pub use engine::{Machine, Server, Step};
pub use error::ToolError;
pub use history::describe_history;
pub use runtime::{CACHE_SUFFIX, FileRequest, FileResult, Input, Output, RequestId, Timestamp};
pub(crate) use session::MAX_DIALOGS;
