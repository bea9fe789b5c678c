//! How far the copy of a feed can be trusted at its age.

use crate::dav::feed::FeedError;
use crate::machine::account::Channel;
use crate::machine::cache::{FeedCopy, Start};
use std::time::Duration;

/// For so long a copy is used without asking the server.
pub const FRESH_FOR: Duration = Duration::from_mins(15);
/// For so long a copy that cannot be renewed still counts as the whole calendar.
pub const TRUSTED_FOR: Duration = Duration::from_hours(24);

/// A copy that is used although it should have been renewed.
pub struct Staleness {
    pub age: Duration,
    /// Why it was not renewed.
    pub cause: FeedError,
}

impl Staleness {
    /// Tells whether a copy is stale for a call that `began` then.
    pub fn of(copy: &FeedCopy, channel: Channel<'_>, began: Start) -> Option<Self> {
        let age = copy.age(channel.port);
        // A copy that was fresh when it was read may have aged while other calendars were.
        let was_due = age.saturating_sub(channel.port.now().since(began.time)) >= FRESH_FOR;
        let cause = channel.account.fetches.failure();
        let cause = cause.or(was_due.then_some(FeedError::Pending))?;
        Some(Self { age, cause })
    }

    /// Whether time that is free in the copy must not be offered as free.
    pub fn makes_incomplete(&self) -> bool {
        self.age > TRUSTED_FOR || self.cause.discredits_the_copy()
    }
}
