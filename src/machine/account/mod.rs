//! Accounts: their settings, what is known of them, and sending requests to them.
//!
//! Every HTTP request of the engine leaves through a [`Channel`], which names its account on it.

mod accounts;
mod channel;
mod discovery;
mod feed;
mod fetcher;
mod patience;
mod refusals;
mod state;
mod trash;

pub use accounts::{Accounts, Search};
pub use channel::{Channel, Delivery};
pub use discovery::{Discovery, Gap, Ownership};
pub use feed::{FeedReply, StoredSetback};
pub use fetcher::{Fetcher, parse_entry};
pub use patience::Patience;
pub use state::{Account, DiscoveryAttempt, WayToHomes};
pub use trash::TrashAction;
