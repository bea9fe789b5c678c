//! CalDAV accounts: their settings, finding their calendars, and sending requests to them.
//!
//! Every HTTP request of the engine leaves through a [`Channel`], which names its account on it.

mod accounts;
mod channel;
mod custody;
mod discovery;
mod explorer;
mod fetcher;
mod memo;
mod patience;
mod refusals;
mod state;
mod trail;
mod trash;

pub use accounts::{Accounts, side_by_side};
pub use channel::{Channel, Delivery};
pub use custody::{custody, hides_alarms};
pub use discovery::{Custody, Discovery, Gap};
pub use explorer::{default_calendar, delegated};
pub use fetcher::Fetcher;
pub use memo::Finder;
pub use state::Account;
pub use trash::TrashAction;
