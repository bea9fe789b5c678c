//! All the sessions of one process.

use super::{Ending, Session};
use crate::config::Config;
use crate::machine::runtime::Timestamp;
use crate::mcp::{Access, Authorization, Caller, Route, Wire};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The most sessions that have an id. The official SDKs do not recover from a lost session, so
/// sessions are bounded by count, not by idle time.
const MAX_NAMED: usize = 256;
/// The most dialogs among all sessions. Each holds a connection, and its answer needs another, so
/// the listener allows more connections than this.
pub const MAX_DIALOGS: usize = 256;

/// Tells one session from the others. Over HTTP the OAuth grant is a part of it, so no request can
/// reach another grant's session. The static token counts as the grant `None`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SessionKey {
    Stdio,
    /// This session has all of a grant's requests in a revision that has no sessions.
    Shared(Option<Authorization>),
    /// This session has that `Mcp-Session-Id`.
    Named(Option<Authorization>, String),
}

impl SessionKey {
    fn authorization(&self) -> Option<&Authorization> {
        match self {
            Self::Stdio => None,
            Self::Shared(grant) | Self::Named(grant, _) => grant.as_ref(),
        }
    }

    /// Whether the session's client may use the tools that write.
    pub fn may_write(&self) -> bool {
        self.authorization()
            .is_none_or(|grant| grant.access == Access::ReadWrite)
    }

    /// The key of the session that all clients of its OAuth grant share, if it has a grant.
    fn of_grant(&self) -> Option<Self> {
        Some(Self::Shared(Some(self.authorization()?.clone())))
    }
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
            (SessionKey::Shared(None), Session::shared(config)),
        ];
        Self {
            all: all.into(),
            by_use: Vec::new(),
        }
    }

    pub fn get(&mut self, key: &SessionKey) -> Option<&mut Session> {
        self.all.get_mut(key)
    }

    /// The session that keeps the questions to that caller.
    ///
    /// A dialog stays with the session whose call is open. Any other question belongs to the OAuth
    /// grant, if there is one, so that its answer may come in a new session.
    pub fn for_questions(&mut self, key: &SessionKey, caller: &Caller) -> Option<&mut Session> {
        let is_dialog = self.all.get(key)?.route(caller) == Route::Elicitation;
        let of_grant = key.of_grant().filter(|_| !is_dialog);
        self.all.get_mut(of_grant.as_ref().unwrap_or(key))
    }

    /// Makes the shared session of an OAuth grant, unless it has one.
    pub fn add_grant(&mut self, grant: &Authorization, config: &Rc<Config>) {
        self.all
            .entry(SessionKey::Shared(Some(grant.clone())))
            .or_insert_with(|| Session::of_grant(config));
    }

    /// Adds a named session, whose latest change is that of its OAuth grant if it has one. If there
    /// are too many sessions then, it returns the one that must end to make room.
    pub fn add(&mut self, key: SessionKey, mut session: Session) -> Option<SessionKey> {
        if let Some(shared) = key.of_grant().and_then(|key| self.all.get(&key)) {
            session.undo_stack = Rc::clone(&shared.undo_stack);
        }
        self.all.insert(key.clone(), session);
        self.by_use.push(key);
        if self.by_use.len() > MAX_NAMED {
            self.most_dispensable().cloned()
        } else {
            None
        }
    }

    /// The least recently used session of the grant that has the most. So a client that leaves its
    /// sessions open ends only its own.
    fn most_dispensable(&self) -> Option<&SessionKey> {
        let mut counts = BTreeMap::new();
        for key in &self.by_use {
            *counts.entry(key.authorization()).or_insert(0) += 1;
        }
        let keys = self.by_use.iter();
        keys.min_by_key(|key| Reverse(counts.get(&key.authorization()).copied()))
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
