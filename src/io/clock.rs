//! The system's time, made never to run backwards.

use crate::machine::Timestamp;
use std::time::{Duration, Instant, SystemTime};

pub struct Clock {
    shown: Duration,
    read_at: Instant,
}

impl Clock {
    pub fn new() -> Self {
        Self { shown: Duration::ZERO, read_at: Instant::now() }
    }

    pub fn now(&mut self) -> Timestamp {
        let system = SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO);
        let previous = std::mem::replace(&mut self.read_at, Instant::now());
        self.advance(system, self.read_at - previous)
    }

    /// Follows the system forwards, as after a suspend. When the system is set back, this clock runs at half
    /// speed until they meet, so that timeouts still fire and the error does not last.
    fn advance(&mut self, system: Duration, elapsed: Duration) -> Timestamp {
        self.shown = system.max(self.shown + elapsed / 2);
        Timestamp(self.shown.as_millis().try_into().unwrap_or(i64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_moving_when_the_system_is_set_back_and_then_rejoins_it() {
        let mut clock = Clock::new();
        let readings = [(100, 0), (110, 10), (100, 10), (110, 10), (130, 20), (9000, 1)]
            .map(|(system, elapsed)| clock.advance(Duration::from_millis(system), Duration::from_millis(elapsed)).0);
        assert_eq!(readings, [100, 110, 115, 120, 130, 9000]);
    }
}
