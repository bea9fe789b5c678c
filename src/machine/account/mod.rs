//! CalDAV accounts: their settings, finding their calendars, and sending requests to them.
//!
//! Every HTTP request of the engine leaves through a [`Channel`], which names its account on it.

mod accounts;
mod channel;
mod discoverer;
mod discovery;
mod fetcher;
mod ownership;
mod patience;
mod prefetch;
mod refusals;
mod shared_discovery;
mod state;
mod trash;

pub use accounts::{Accounts, side_by_side};
pub use channel::{Channel, Delivery};
pub use discoverer::{default_calendar, delegated};
pub use discovery::{Discovery, Gap, Ownership};
pub use fetcher::Fetcher;
pub use ownership::{hides_alarms, ownership};
pub use shared_discovery::SharedDiscovery;
pub use state::Account;
pub use trash::TrashAction;
