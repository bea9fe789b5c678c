//! The only writer. A tool describes its writes as a [`Plan`], and [`Commit`] makes them.
//!
//! It touches the account and the history, and never the cache.

mod commit;
mod current;
mod plan;
mod writer;

pub use commit::Commit;
pub use current::{Current, require_writable};
pub use plan::{Asking, Fence, MAX_STEPS, Notice, Operation, Plan, Planned, Progress, Question, Reply, Write};
