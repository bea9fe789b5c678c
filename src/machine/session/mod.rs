//! One MCP client: its side of the wire, the questions that it was asked, and its latest changes.
//!
//! It holds plans while they wait for a person, and runs none.

mod approvals;
mod client;

pub use approvals::Signature;
pub use client::{Admission, Session};
