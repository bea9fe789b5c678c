//! Slows down whoever sends wrong codes and tokens.
//!
//! A limit on attempts would let a stranger use up the owner's. So a right secret is always taken
//! at once, and only refusals are held back. What makes guessing hopeless is the secrets' length.

use crate::machine::Timestamp;
use std::time::Duration;

const WINDOW: Duration = Duration::from_mins(1);
/// How many refusals in one window are sent at once.
const PROMPT_REFUSALS: u32 = 10;
/// How long each further one waits. claude.ai gives an endpoint 10 seconds.
const DELAY: Duration = Duration::from_secs(2);

/// Counts the refusals of all senders together, so that it needs no memory for any of them.
#[derive(Default)]
pub struct Throttle {
    window_began: Timestamp,
    refusals: u32,
}

impl Throttle {
    /// Counts a wrong secret, and says how long its refusal must wait.
    pub fn count(&mut self, now: Timestamp) -> Duration {
        if !(self.window_began..self.window_began + WINDOW).contains(&now) {
            (self.window_began, self.refusals) = (now, 0);
        }
        self.refusals = self.refusals.saturating_add(1);
        if self.refusals > PROMPT_REFUSALS {
            DELAY
        } else {
            Duration::ZERO
        }
    }
}
