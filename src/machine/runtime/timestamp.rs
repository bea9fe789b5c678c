//! The engine's notion of time, which only ever comes in with an input.

use crate::calendar::clock::Instant;
use serde::{Deserialize, Serialize};
use std::ops::{Add, Sub};
use std::time::Duration;

/// Milliseconds since 1970-01-01 UTC. It must not run backwards within one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// A time before any that an input can carry.
    pub(crate) const LONG_AGO: Self = Self(i64::MIN);

    /// The second in which it lies.
    pub(crate) fn instant(self) -> Instant {
        Instant(self.0.div_euclid(1_000))
    }

    /// The time that has passed since `earlier`, or zero if that is not earlier.
    pub(crate) fn since(self, earlier: Self) -> Duration {
        let millis = self.0.saturating_sub(earlier.0);
        Duration::from_millis(millis.try_into().unwrap_or(0))
    }
}

/// The sum stops at the latest time that can be held.
impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(whole_millis(duration)))
    }
}

/// The difference stops at the earliest time that can be held.
impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(whole_millis(duration)))
    }
}

fn whole_millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}
