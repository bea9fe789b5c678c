//! Feeds: calendars that are published as one .ics file at a link, and can only be read.
//!
//! Whoever has the link can read the calendar, so only the driver holds it. The engine asks for
//! `feed://NAME/feed/`, and the driver fetches the link of the account `NAME` in its place.

mod error;
mod exchange;
mod link;
mod redirect;

pub use error::FeedError;
pub use exchange::{SCHEME, Version, calendar_url, get};
pub use link::{names_a_file, parse_link};
pub use redirect::{Hop, MAX_REDIRECTS, Network};
