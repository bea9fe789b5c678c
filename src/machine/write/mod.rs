//! The only code that writes to a calendar.
//!
//! A tool describes its writes as a [`Plan`], with the [`question`] to ask about them, and
//! [`Commit`] makes them. That touches the account and the history, and never the cache.

mod bulk;
mod commit;
mod current;
mod exchange;
mod handover;
mod plan;
pub mod question;
mod read_back;
mod record;
mod relocate;
mod shortfall;
mod step;
mod writer;

pub use commit::Commit;
pub use current::{Current, require_writable};
pub use plan::{Approval, Assumption, MAX_STEPS, Manner, Plan, Planned, Progress, Stop, Summary};
pub use step::{Fallback, Handover, Notice, Operation, Origin, Write};
