//! What the calls of one run have in common.

use super::Timestamp;
use super::cache::Cache;
use super::discovery::Discovered;
use super::history::Session;
use super::port::Port;
use super::tools::SeriesTexts;
use crate::calendar::zone::Zone;
use crate::config::{Config, ConfigError};
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::dav::{DavError, Failure};
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Something that only one call works on at a time.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Discovery,
    Refreshing(String),
    Writing(String, Name),
}

impl Subject {
    pub fn writing(place: &Place) -> Self {
        Self::Writing(place.calendar.id().to_owned(), place.name().clone())
    }
}

pub struct Shared {
    pub config: Config,
    pub viewer: Zone,
    /// Counts the inputs, which orders events more finely than the clock does.
    pub tick: Cell<u64>,
    pub discovered: RefCell<Option<Discovered>>,
    /// After a 401 nothing is sent until then, so that retries cannot lock the account.
    pub rejected_until: Cell<Option<Timestamp>>,
    pub cache: RefCell<Cache>,
    pub series_texts: RefCell<SeriesTexts>,
    pub history: RefCell<Session>,
    /// Rises whenever a turn ends, so that the server knows to poll those who wait.
    pub turns_ended: Cell<u64>,
    taken: RefCell<BTreeSet<Subject>>,
    random: RefCell<ChaCha20Rng>,
}

impl Shared {
    pub fn new(config: Config, seed: [u8; 32]) -> Result<Rc<Self>, ConfigError> {
        let unknown =
            || ConfigError("CALDAV_TIMEZONE is not an IANA zone. Set it to a name such as Europe/Berlin.".to_owned());
        Ok(Rc::new(Self {
            viewer: Zone::named(&config.timezone).ok_or_else(unknown)?,
            config,
            tick: Cell::default(),
            discovered: RefCell::default(),
            rejected_until: Cell::default(),
            cache: RefCell::default(),
            series_texts: RefCell::default(),
            history: RefCell::default(),
            turns_ended: Cell::default(),
            taken: RefCell::default(),
            random: RefCell::new(ChaCha20Rng::from_seed(seed)),
        }))
    }

    pub fn random(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.random.borrow_mut().fill_bytes(&mut bytes);
        bytes
    }

    pub fn uuid(&self) -> uuid::Uuid {
        uuid::Builder::from_random_bytes(self.random()).into_uuid()
    }

    /// Calls are polled in the order they came, so turns are taken in that order too.
    pub async fn take_turn(self: &Rc<Self>, port: &Port, subject: Subject) -> Result<Turn, DavError> {
        let taken = port.wait(|| self.taken.borrow_mut().insert(subject.clone()).then_some(())).await;
        taken.map(|()| Turn { shared: Rc::clone(self), subject }).ok_or(DavError::Transport(Failure::Timeout))
    }
}

/// Ends when dropped, also by a cancelled call.
pub struct Turn {
    shared: Rc<Shared>,
    subject: Subject,
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.shared.taken.borrow_mut().remove(&self.subject);
        self.shared.turns_ended.set(self.shared.turns_ended.get() + 1);
    }
}
