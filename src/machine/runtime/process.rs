//! What all the machines of one process draw on.

use super::locks::Locks;
use super::pending_saves::PendingSaves;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub struct Runtime {
    /// Counts the inputs, which orders events more finely than the clock does.
    pub tick: Cell<u64>,
    /// How many milliseconds the wall clock is ahead of the steady one.
    pub skew: Cell<i64>,
    /// The tick at which a write was last sent or answered.
    pub wrote_at: Cell<u64>,
    pub pending_saves: PendingSaves,
    pub locks: Rc<Locks>,
    random: RefCell<ChaCha20Rng>,
}

impl Runtime {
    pub fn new(seed: [u8; 32], caches_on_disk: bool) -> Self {
        Self {
            tick: Cell::new(0),
            skew: Cell::new(0),
            wrote_at: Cell::new(0),
            pending_saves: PendingSaves::new(caches_on_disk),
            locks: Rc::default(),
            random: RefCell::new(ChaCha20Rng::from_seed(seed)),
        }
    }

    pub fn random(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.random.borrow_mut().fill_bytes(&mut bytes);
        bytes
    }
}
