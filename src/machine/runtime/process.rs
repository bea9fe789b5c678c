//! What all the machines of one process draw on.

use super::Timestamp;
use super::locks::Locks;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The number of inputs that the engine has taken. It orders events more finely than the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(u64);

/// Tells one machine from the others. A machine that starts later has a greater id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MachineId(u64);

impl MachineId {
    /// An id after that of every machine.
    pub const MAX: Self = Self(u64::MAX);

    /// The id of the machine that starts after this one.
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

/// The state that is shared between machines: the tick, the wall clock, locks and randomness.
pub struct Runtime {
    tick: Cell<Tick>,
    /// How many milliseconds the wall clock is ahead of the steady one. It may be negative.
    clock_offset: Cell<i64>,
    pub locks: Rc<Locks>,
    /// Whether the client has gone, or the process has been told to stop.
    pub is_closing: Cell<bool>,
    random: RefCell<ChaCha20Rng>,
}

impl Runtime {
    /// `seed` is the source of all randomness.
    pub fn new(seed: [u8; 32]) -> Self {
        Self {
            tick: Cell::default(),
            clock_offset: Cell::new(0),
            locks: Rc::default(),
            is_closing: Cell::new(false),
            random: RefCell::new(ChaCha20Rng::from_seed(seed)),
        }
    }

    /// The tick of the input that is being handled.
    pub fn tick(&self) -> Tick {
        self.tick.get()
    }

    /// Moves on to the next tick.
    pub fn count_input(&self) {
        self.tick.update(|Tick(count)| Tick(count + 1));
    }

    /// Notes that the wall clock shows `wall` while the steady clock shows `now`.
    pub fn set_wall_clock(&self, wall: Timestamp, now: Timestamp) {
        self.clock_offset.set(wall.0.saturating_sub(now.0));
    }

    /// What the wall clock shows when the steady clock shows `now`.
    pub fn wall_clock(&self, now: Timestamp) -> Timestamp {
        Timestamp(now.0.saturating_add(self.clock_offset.get()))
    }

    /// Sixteen random bytes, enough for a UID or a token.
    pub fn random(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.random.borrow_mut().fill_bytes(&mut bytes);
        bytes
    }
}
