//! What is known of each calendar, in memory and on disk.
//!
//! It only keeps things. The sources decide whether a snapshot is still good, and no write is ever
//! based on one.

mod disk;
mod snapshot;
mod store;

pub use disk::{CACHE_SUFFIX, CacheFile, DiskCache, encoding};
pub use snapshot::{Baseline, CachedEntry, Coverage, Etags, Snapshot};
pub use store::{Cache, SnapshotRequest, Start};
