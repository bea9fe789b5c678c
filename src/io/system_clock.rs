//! A steady clock for timeouts, and how far the system's wall clock has been set from it.

use crate::machine::Timestamp;
use std::time::{Duration, Instant, SystemTime};

/// A smaller difference is drift.
const MIN_STEP_MILLIS: i64 = 1_000;

pub struct Clock {
    started: Instant,
    /// What the steady clock showed then.
    origin: i64,
    /// How far the engine takes the wall clock to be ahead.
    skew: i64,
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

fn system() -> i64 {
    millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO))
}

impl Clock {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            origin: system(),
            skew: 0,
        }
    }

    pub fn now(&self) -> Timestamp {
        Timestamp(self.origin.saturating_add(millis(self.started.elapsed())))
    }

    /// The wall clock's time, if the engine must be told. `is_idle` if no request is under way.
    pub fn check(&mut self, is_idle: bool) -> Option<Timestamp> {
        self.compare(self.now().0, system(), is_idle)
    }

    fn compare(&mut self, steady: i64, wall: i64, is_idle: bool) -> Option<Timestamp> {
        let step = wall - steady - self.skew;
        if step.abs() < MIN_STEP_MILLIS {
            None
        } else if step > 0 && is_idle {
            // That may have been a suspend, in which approvals have lapsed.
            self.origin += step;
            None
        } else {
            self.skew += step;
            Some(Timestamp(wall))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_step_forwards_while_idle_moves_the_steady_clock() {
        let mut clock = Clock {
            origin: 0,
            ..Clock::new()
        };
        assert_eq!(clock.compare(10_000, 10_999, false), None);
        assert_eq!(clock.compare(10_000, 3_000, true), Some(Timestamp(3_000)));
        assert_eq!(clock.compare(11_000, 4_000, true), None);
        assert_eq!(
            (clock.compare(12_000, 90_000, false), clock.origin),
            (Some(Timestamp(90_000)), 0)
        );
        assert_eq!(
            (clock.compare(12_000, 100_000, true), clock.origin),
            (None, 10_000)
        );
    }
}
