//! The MCP clients: what each can do, the questions that it was asked, and its latest changes.
//!
//! It holds plans while they wait for a person, and runs none.

mod approvals;
mod client;
mod registry;

pub use approvals::Signature;
pub use client::{Admission, Ending, Session};
pub use registry::{MAX_DIALOGS, SessionKey, Sessions};
