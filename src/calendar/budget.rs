//! Expansion is bounded in steps, never in time, so that a run replays exactly.

use std::cell::Cell;

pub struct Budget {
    granted: i64,
    left: Cell<i64>,
}

impl Budget {
    /// Enough to count through an hourly series for a century.
    pub const FOR_ONE_SERIES: i64 = 2_000_000;

    pub fn new(steps: i64) -> Self {
        Self {
            granted: steps,
            left: Cell::new(steps),
        }
    }

    pub fn for_one_series() -> Self {
        Self::new(Self::FOR_ONE_SERIES)
    }

    /// Whether the steps could be paid for.
    pub fn spend(&self, steps: usize) -> bool {
        self.left
            .set(self.left.get().saturating_sub_unsigned(steps as u64));
        !self.ran_out()
    }

    /// If so, whatever was generated under this budget may be incomplete.
    pub fn ran_out(&self) -> bool {
        self.left.get() < 0
    }

    pub fn used(&self) -> i64 {
        self.granted - self.left.get()
    }
}
