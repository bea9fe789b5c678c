//! What a machine runs on: inputs and outputs, time, randomness, locks and the queue of requests.
//!
//! A machine is one `async fn` that a [`Stepper`] advances, such as the planning of one call. Its
//! [`Port`] is its only way to the outside. Nothing here knows a tool, or more of an account than
//! its id.

mod interface;
mod locks;
mod login_gate;
mod port;
mod process;
mod stepper;
mod timestamp;
mod traffic;

pub use interface::{FileRequest, FileResult, Input, Output, RequestId};
pub use locks::{Lock, LockKey};
pub use port::{Answer, Port, join_all};
pub use process::{MachineId, Runtime, Tick};
pub use stepper::{Need, Stepper};
pub use timestamp::Timestamp;
pub use traffic::{Sender, SentRequest, Traffic};

/// Runs two futures side by side. It polls both each time, so it needs no waker.
pub use smol::future::zip as join;
