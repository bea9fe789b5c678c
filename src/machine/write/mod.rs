//! The only writer. A tool describes its writes as a [`Plan`], and [`Commit`] makes them.
//!
//! It touches the account and the history, and never the cache.

mod commit;
mod current;
mod exchange;
mod handover;
mod plan;
mod read_back;
mod step;
mod writer;

pub use commit::Commit;
pub use current::{Current, require_writable};
pub use plan::{Asking, Assumption, MAX_STEPS, Plan, Planned, Progress, Question};
pub use step::{Handover, Notice, Operation, Origin, Write};
