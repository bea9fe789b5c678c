//! What an account that is a feed remembers of its fetches.
//!
//! A large feed can take longer than a call waits. So a fetch outlives the call that began it, and
//! its reply is kept for the next one.

use crate::dav::feed::FeedError;
use crate::dav::{Failure, Response};
use crate::machine::runtime::Timestamp;
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::time::Duration;

/// The pause after a first failure. It doubles with each further one that the server has seen.
const FIRST_PAUSE: Duration = Duration::from_secs(10);
/// The first pause if the failure is a 429.
const FIRST_THROTTLE_PAUSE: Duration = Duration::from_mins(1);
/// The doubling ends at this pause.
const MAX_PAUSE: Duration = Duration::from_mins(15);
/// A server that asks for a longer pause is tried again after this.
const MAX_ASKED_PAUSE: Duration = Duration::from_hours(1);

/// What came of one fetch, and when.
pub struct FeedReply {
    pub outcome: Result<Response, Failure>,
    /// When it came, on the steady clock.
    pub at: Timestamp,
    /// The same moment on the wall clock.
    pub at_wall: Timestamp,
}

/// The fetches of one feed.
#[derive(Default)]
pub struct Fetches {
    /// When the request left that is still unanswered.
    pub(super) open_since: Cell<Option<Timestamp>>,
    /// The reply that came when no call was waiting for it.
    late_reply: RefCell<Option<FeedReply>>,
    /// The failure of the latest fetch, if it failed.
    setback: Cell<Option<Setback>>,
}

/// A failed fetch, with what is still known of the failures just before it.
#[derive(Clone, Copy)]
struct Setback {
    error: FeedError,
    /// The latest failure since the last success that discredits the copy.
    doubt: Option<FeedError>,
    /// How often the pause has doubled, which is once for each further failure in a row.
    count: u32,
    retry_at: Timestamp,
}

/// A failure that a later process must know of: one that discredits the copy, or after which the
/// server wants to be left alone.
#[derive(Serialize, Deserialize)]
pub struct StoredSetback {
    /// When it happened, on the wall clock.
    pub at_wall: Timestamp,
    error: FeedError,
    doubt: Option<FeedError>,
    count: u32,
    /// The pause that binds other processes too. After most failures, a new one may try at once.
    pause: Duration,
}

impl Fetches {
    /// Takes over the failure of an earlier process.
    pub fn restore(&self, stored: &StoredSetback, now: Timestamp, wall_clock: Timestamp) {
        // If the clock has been set back, the end of the pause is unknown.
        let pause = if stored.at_wall <= wall_clock {
            stored
                .pause
                .saturating_sub(wall_clock.since(stored.at_wall))
        } else {
            Duration::ZERO
        };
        self.setback.set(Some(Setback {
            error: stored.error,
            doubt: stored.doubt,
            count: stored.count,
            retry_at: now + pause,
        }));
    }

    /// Keeps a reply for the next call.
    pub fn keep_late_reply(&self, reply: FeedReply) {
        self.late_reply.replace(Some(reply));
    }

    pub fn take_late_reply(&self) -> Option<FeedReply> {
        self.late_reply.take()
    }

    /// For how long a request has been unanswered. It is zero if there is none.
    pub fn time_open(&self, now: Timestamp) -> Duration {
        now.since(self.open_since.get().unwrap_or(now))
    }

    /// Why the copy could not be renewed, unless the latest fetch has succeeded. A failure that
    /// discredits the copy is not forgotten over a milder one.
    pub fn failure(&self) -> Option<FeedError> {
        let setback = self.setback.get()?;
        Some(setback.doubt.unwrap_or(setback.error))
    }

    /// Whether it is too soon after a failure to try again.
    pub fn is_paused(&self, now: Timestamp) -> bool {
        let setback = self.setback.get();
        setback.is_some_and(|setback| now < setback.retry_at)
    }

    pub fn note_success(&self) {
        self.setback.set(None);
    }

    /// Notes that `reply` has ended in `error`, and begins a pause. It gives what a later process
    /// must know of that, if anything.
    pub fn note_failure(&self, error: FeedError, reply: &FeedReply) -> Option<StoredSetback> {
        let earlier = self.setback.get();
        // A machine that was offline for long must not go on waiting once it is back.
        let count = match (&reply.outcome, earlier) {
            (Err(failure), _) if !failure.may_have_arrived() => 0,
            (_, Some(earlier)) => earlier.count.saturating_add(1),
            (_, None) => 0,
        };
        let first_pause = match error {
            FeedError::Status(429) => FIRST_THROTTLE_PAUSE,
            _ => FIRST_PAUSE,
        };
        let own_pause = first_pause.saturating_mul(2_u32.saturating_pow(count));
        let response = reply.outcome.as_ref().ok();
        let asked_pause = response.and_then(|it| it.retry_after(reply.at_wall.instant()));
        let asked_pause = asked_pause.unwrap_or_default().min(MAX_ASKED_PAUSE);
        let doubt = error.discredits_the_copy().then_some(error);
        let doubt = doubt.or(earlier.and_then(|earlier| earlier.doubt));
        let pause = own_pause.min(MAX_PAUSE).max(asked_pause);
        self.setback.set(Some(Setback {
            error,
            doubt,
            count,
            retry_at: reply.at + pause,
        }));
        let is_throttled = error == FeedError::Status(429) || !asked_pause.is_zero();
        (is_throttled || doubt.is_some()).then_some(StoredSetback {
            at_wall: reply.at_wall,
            error,
            doubt,
            count,
            pause: if is_throttled { pause } else { Duration::ZERO },
        })
    }
}
