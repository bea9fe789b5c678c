//! What a machine runs on: inputs and outputs, time, randomness, locks and the queue of requests.
//!
//! It knows accounts only by name, and no tool, and is the only way from an `async fn` to the outside.

mod cache_file;
mod interface;
mod locks;
mod login_gate;
mod pending_saves;
mod port;
mod process;
mod stepper;
mod traffic;

pub use cache_file::{CACHE_SUFFIX, CacheFile};
pub use interface::{FileRequest, FileResult, Input, Output, RequestId, Timestamp};
pub use locks::{Lock, LockKey};
pub use port::{Answer, Port, join, join_all};
pub use process::Runtime;
pub use stepper::{Need, Stepper};
pub use traffic::{SentRequest, Traffic};
