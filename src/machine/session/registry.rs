//! All the sessions of one process.

use super::{Ending, Session};
use crate::config::Config;
use crate::machine::runtime::Timestamp;
use crate::mcp::{Caller, Route, Wire};
use std::collections::BTreeMap;

/// The official SDKs do not recover from a lost session, so sessions are bounded by count, not by idle time.
const MAX_NAMED: usize = 256;
/// Each dialog holds a connection, and its answer needs another. So the listener allows more connections than this.
pub const MAX_DIALOGS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SessionKey {
    Stdio,
    /// For all requests over HTTP in a revision that has no sessions.
    Shared,
    /// By its `Mcp-Session-Id`.
    Named(String),
}

pub struct Sessions {
    all: BTreeMap<SessionKey, Session>,
    /// The named ones, least recently used first.
    by_use: Vec<SessionKey>,
}

impl Sessions {
    pub fn new(config: &Config) -> Self {
        let all = [
            (SessionKey::Stdio, Session::new(config)),
            (SessionKey::Shared, Session::shared(config)),
        ];
        Self {
            all: all.into(),
            by_use: Vec::new(),
        }
    }

    pub fn get(&mut self, key: &SessionKey) -> Option<&mut Session> {
        self.all.get_mut(key)
    }

    /// Gives the one that must end to make room.
    pub fn add(&mut self, key: SessionKey, session: Session) -> Option<SessionKey> {
        self.all.insert(key.clone(), session);
        self.by_use.push(key);
        self.by_use
            .first()
            .filter(|_| self.by_use.len() > MAX_NAMED)
            .cloned()
    }

    /// Counts a use of a named session. `false` if there is none.
    pub fn touch(&mut self, key: &SessionKey) -> bool {
        let place = self.by_use.iter().rposition(|other| other == key);
        place
            .inspect(|&place| self.by_use[place..].rotate_left(1))
            .is_some()
    }

    pub fn remove(&mut self, wire: &mut Wire, key: &SessionKey, why: Ending) {
        self.by_use.retain(|other| other != key);
        if let Some(mut session) = self.all.remove(key) {
            session.end_questions(wire, why);
        }
    }

    /// Gives up the questions of all sessions.
    pub fn end_questions(&mut self, wire: &mut Wire, why: Ending) {
        self.all
            .values_mut()
            .for_each(|session| session.end_questions(wire, why));
    }

    /// Refuses a question that would be one dialog too many for the process.
    pub fn require_room_to_ask(&self, key: &SessionKey, caller: &Caller) -> Result<(), String> {
        let is_dialog = self
            .all
            .get(key)
            .is_some_and(|session| session.route(caller) == Route::Elicitation);
        if is_dialog && self.all.values().map(Session::open_dialogs).sum::<usize>() >= MAX_DIALOGS {
            return Err(format!(
                "The limit of {MAX_DIALOGS} open dialogs among all clients is reached. Nothing was changed. \
                 Call again once some are answered; each lapses after 5 minutes."
            ));
        }
        Ok(())
    }

    /// Gives up the questions whose time is over at `now`.
    pub fn expire(&mut self, wire: &mut Wire, now: Timestamp) {
        self.all
            .values_mut()
            .for_each(|session| session.expire(wire, now));
    }

    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.all.values().filter_map(Session::next_expiry).min()
    }
}
