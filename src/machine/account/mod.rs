//! One CalDAV account: its settings, finding its calendars, and sending requests to it.
//!
//! Every HTTP request of the engine leaves through [`Fetcher`].

mod custody;
mod discovery;
mod explorer;
mod fetcher;
mod reading;
mod state;

pub use custody::custody;
pub use discovery::{Custody, Discovery};
pub use explorer::{default_calendar, delegated, discovery};
pub use fetcher::Fetcher;
pub use state::Account;
