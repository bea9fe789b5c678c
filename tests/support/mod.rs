//! The engine's surroundings in memory, for the integration tests and the fuzzers.

mod client;
mod disk;
pub mod oauth;
mod remote;
mod servers;
mod session;

pub use client::{Call, Question, Route, outcome};
pub use disk::Disk;
pub use remote::{HttpReply, RemoteClient};
pub use servers::KnownServers;
pub use session::{Answer, Session};
