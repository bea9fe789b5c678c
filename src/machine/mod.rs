//! The engine: state machines that emit requests and consume responses.
//!
//! ```text
//! A call:  Planning ──> [Asking] ──> Committing ──> reply
//!          reads only   a ticket     the one place that writes
//! ```

mod cache;
mod call;
mod commit;
mod discovery;
mod error;
mod fetch;
mod history;
mod interface;
mod plan;
mod port;
mod refresh;
mod server;
mod shared;
mod standalone;
mod stepper;
mod tickets;
mod tools;
mod traffic;

pub use error::ToolError;
pub use history::describe_history;
pub use interface::{FileRequest, FileResult, Input, Output, RequestId, Timestamp};
pub use server::Server;
pub use standalone::{Machine, Step};
