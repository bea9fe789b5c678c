//! One CalDAV account: its settings, finding its calendars, and sending requests to it.
//!
//! Every HTTP request of the engine leaves through [`Fetcher`].

mod discovery;
mod explorer;
mod fetch;
mod state;

pub use discovery::Discovery;
pub use explorer::discovery;
pub use fetch::Fetcher;
pub use state::Account;
