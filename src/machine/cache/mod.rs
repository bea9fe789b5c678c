//! What is known of each calendar. It is revalidated before every read, and never feeds a write.
//!
//! It only reads from the account.

mod attempt;
mod entries;
mod file;
mod refresh;
mod snapshot;
mod store;

pub use entries::Refresh;
pub use snapshot::{CachedEntry, Snapshot};
pub use store::{Cache, Start};
