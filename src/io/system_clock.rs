//! The engine's clock, which goes on steadily even when somebody sets the system's wall clock.

use crate::machine::Timestamp;
use std::time::{Duration, Instant, SystemTime};

/// The least difference that counts as the wall clock having been set. A smaller one is drift.
const MIN_JUMP: Duration = Duration::from_secs(1);

/// Whether the engine is waiting for a request, whose deadline must not move.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Idle,
    Busy,
}

/// A steady clock for timeouts, which also notices when the wall clock jumps.
pub struct Clock {
    started: Instant,
    /// The time that this clock showed at `started`.
    origin: Timestamp,
    /// How far the engine takes the wall clock to be ahead of this one. It may be negative.
    skew: time::Duration,
}

impl Clock {
    /// Starts at the wall clock's time.
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            origin: wall_clock(),
            skew: time::Duration::ZERO,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.origin + self.started.elapsed()
    }

    /// Gives the wall clock's time if that has jumped and the engine must be told.
    pub fn notice_change(&mut self, load: Load) -> Option<Timestamp> {
        self.compare(self.now(), wall_clock(), load)
    }

    fn compare(&mut self, steady: Timestamp, wall: Timestamp, load: Load) -> Option<Timestamp> {
        let jump = time::Duration::milliseconds(wall.0 - steady.0) - self.skew;
        if jump.abs() < MIN_JUMP {
            None
        } else if jump.is_positive() && load == Load::Idle {
            // The machine may have been suspended. That time must count, so that approvals lapse.
            self.origin = self.origin + jump.unsigned_abs();
            None
        } else {
            self.skew += jump;
            Some(wall)
        }
    }
}

/// The time that the system's clock shows.
pub fn wall_clock() -> Timestamp {
    Timestamp(0) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_step_forwards_while_idle_moves_the_steady_clock() {
        let mut clock = Clock {
            origin: Timestamp(0),
            ..Clock::new()
        };
        // Each row has the two clocks' times, the load, what the engine is told, and the origin.
        for (steady, wall, load, told, origin) in [
            (10_000, 10_999, Load::Busy, None, 0),
            (10_000, 3_000, Load::Idle, Some(3_000), 0),
            (11_000, 4_000, Load::Idle, None, 0),
            (12_000, 90_000, Load::Busy, Some(90_000), 0),
            (12_000, 100_000, Load::Idle, None, 10_000),
        ] {
            let outcome = clock.compare(Timestamp(steady), Timestamp(wall), load);
            assert_eq!(
                (outcome, clock.origin),
                (told.map(Timestamp), Timestamp(origin))
            );
        }
    }
}
