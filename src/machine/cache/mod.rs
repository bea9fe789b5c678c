//! What is known of each calendar. It is revalidated before every read, and never feeds a write.
//!
//! It only reads from the account.

mod fetching;
mod file;
mod refresh;
mod refreshing;
mod snapshot;
mod store;

pub use fetching::Refresh;
pub use snapshot::{CachedEntry, Snapshot};
pub use store::{Cache, Start};
