//! The state machines that a driver steps: [`Server`] for MCP, and [`Machine`] for one read.
//!
//! It joins all the other modules, and decides nothing about calendars.

mod calls;
mod machine;
mod phase;
mod server;
mod transport;

pub use machine::{Machine, Step};
pub use server::Server;
