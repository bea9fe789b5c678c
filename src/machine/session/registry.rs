//! All the sessions of one process.

use super::{Ending, Session};
use crate::config::Config;
use crate::machine::runtime::Timestamp;
use crate::mcp::{Caller, Route, Wire};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most sessions that have an id. The official SDKs do not recover from a lost session, so
/// sessions are bounded by count, not by idle time.
const MAX_NAMED: usize = 256;
/// The most dialogs among all sessions. Each holds a connection, and its answer needs another, so
/// the listener allows more connections than this.
pub const MAX_DIALOGS: usize = 256;

/// Tells one session from the others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SessionKey {
    Stdio,
    /// This session has all requests over HTTP in a revision that has no sessions.
    Shared,
    /// This session has that `Mcp-Session-Id`.
    Named(String),
}

/// All the sessions that have not ended.
pub struct Sessions {
    all: BTreeMap<SessionKey, Session>,
    /// The keys of the named sessions, least recently used first.
    by_use: Vec<SessionKey>,
}

impl Sessions {
    pub fn new(config: &Rc<Config>) -> Self {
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

    /// Adds a named session. If there are too many then, it returns the one that must end to make
    /// room.
    pub fn add(&mut self, key: SessionKey, session: Session) -> Option<SessionKey> {
        self.all.insert(key.clone(), session);
        self.by_use.push(key);
        (self.by_use.len() > MAX_NAMED).then(|| self.by_use[0].clone())
    }

    /// Counts a use of a named session, and returns whether there is such a session.
    pub fn touch(&mut self, key: &SessionKey) -> bool {
        let Some(position) = self.by_use.iter().rposition(|other| other == key) else {
            return false;
        };
        self.by_use[position..].rotate_left(1);
        true
    }

    /// Ends a session, and gives up its questions.
    pub fn remove(&mut self, wire: &mut Wire, key: &SessionKey, why: Ending) {
        self.by_use.retain(|other| other != key);
        if let Some(mut session) = self.all.remove(key) {
            session.end_questions(wire, why);
        }
    }

    /// Gives up the questions of all sessions.
    pub fn end_questions(&mut self, wire: &mut Wire, why: Ending) {
        for session in self.all.values_mut() {
            session.end_questions(wire, why);
        }
    }

    /// Refuses a question that would be one dialog too many for the process.
    pub fn require_room_to_ask(&self, key: &SessionKey, caller: &Caller) -> Result<(), String> {
        let is_dialog = self
            .all
            .get(key)
            .is_some_and(|session| session.route(caller) == Route::Elicitation);
        if is_dialog && self.all.values().map(Session::open_dialogs).sum::<usize>() >= MAX_DIALOGS {
            return Err(format!(
                "The limit of {MAX_DIALOGS} open dialogs among all clients is reached. Nothing \
                 was changed. Call again once some are answered; each lapses after 5 minutes."
            ));
        }
        Ok(())
    }

    /// Gives up the questions whose time is over at `now`.
    pub fn expire(&mut self, wire: &mut Wire, now: Timestamp) {
        for session in self.all.values_mut() {
            session.expire(wire, now);
        }
    }

    /// When the next dialog of any session lapses.
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.all.values().filter_map(Session::next_expiry).min()
    }
}
