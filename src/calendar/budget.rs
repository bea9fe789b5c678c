//! A limit on the work of expanding a series. It counts steps and not time, so that a run replays
//! exactly.

use std::cell::Cell;

/// The steps that an expansion may still take. Lazy iterators share it by reference.
pub struct Budget {
    granted: i64,
    left: Cell<i64>,
}

impl Budget {
    /// This many steps are enough to count through an hourly series for a century.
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

    /// Takes steps from the budget, and returns whether it had that many.
    pub fn spend(&self, steps: usize) -> bool {
        self.left
            .set(self.left.get().saturating_sub_unsigned(steps as u64));
        !self.ran_out()
    }

    /// Overdraws the budget by as little as it takes.
    pub fn exhaust(&self) {
        self.left.set(self.left.get().min(-1));
    }

    /// Whether the budget is overdrawn. If so, whatever was generated under it may be incomplete.
    pub fn ran_out(&self) -> bool {
        self.left.get() < 0
    }

    /// How many steps have been spent.
    pub fn used(&self) -> i64 {
        self.granted - self.left.get()
    }
}
