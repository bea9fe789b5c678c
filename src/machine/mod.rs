//! The engine: state machines that emit requests and consume responses.
//!
//! ```text
//! A read:   Planning ────────────────────────────> reply
//! A write:  Planning ──> [Asking] ──> Committing ──> reply
//!           reads only   a ticket     the one place that writes
//! ```
//!
//! Each module imports only from those before it: `error`, `runtime`, `account`, `cache`, `source`,
//! `history`, `present`, `write`, `query`, `tools`, `session`, `engine`.

mod account;
mod cache;
mod engine;
mod error;
mod history;
mod present;
mod query;
mod runtime;
mod session;
mod source;
mod tools;
mod write;

pub use cache::CACHE_SUFFIX;
pub use engine::{Machine, Server, Step};
pub use error::ToolError;
pub use history::{describe_history, files_by_change, shorten_change};
pub use runtime::{FileRequest, FileResult, Input, Output, RequestId, Timestamp};
pub(crate) use session::MAX_DIALOGS;
