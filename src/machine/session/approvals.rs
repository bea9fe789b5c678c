//! Plans that wait for a person, each under a random ticket that works once.

use crate::machine::runtime::Timestamp;
use crate::machine::write::Planned;
use crate::mcp::{Caller, Route};
use serde_json::Value;
use std::time::Duration;

pub const MAX_OPEN: usize = 64;
/// Clients that share a session cannot be limited one by one, so the oldest of so many questions makes room.
const MAX_OPEN_IF_SHARED: usize = 1_024;
const VALID_FOR: Duration = Duration::from_mins(5);

/// The call that an approval is good for.
#[derive(Clone, PartialEq)]
pub struct Signature {
    pub tool: &'static str,
    pub arguments: Value,
}

pub struct Ticket {
    pub key: String,
    pub route: Route,
    pub signature: Signature,
    pub planned: Planned,
    /// On the route where the call stays open.
    pub waiting: Option<Caller>,
    expires: Timestamp,
}

impl Ticket {
    pub fn new(
        random: [u8; 16],
        route: Route,
        signature: Signature,
        planned: Planned,
        now: Timestamp,
    ) -> Self {
        let key = format!("{:032x}", u128::from_be_bytes(random));
        Self {
            key,
            route,
            signature,
            planned,
            waiting: None,
            expires: now + VALID_FOR,
        }
    }
}

/// What a client shows to get a waiting plan carried out.
pub struct Proof {
    pub route: Route,
    pub key: String,
    /// `None` if a repeated call carries no answer.
    pub is_yes: Option<bool>,
}

pub enum Verdict {
    Approved(Box<Planned>),
    Declined,
    Invalid,
    AskAgain,
}

/// Oldest first.
#[derive(Default)]
pub struct Approvals {
    open: Vec<Ticket>,
    is_shared: bool,
}

impl Approvals {
    /// For clients that cannot be told apart. They keep no call open, so a question that is dropped is asked again.
    pub fn shared() -> Self {
        Self {
            open: Vec::new(),
            is_shared: true,
        }
    }

    pub fn is_full(&self) -> bool {
        !self.is_shared && self.open.len() >= MAX_OPEN
    }

    /// How many calls are kept open for their answers.
    pub fn dialogs(&self) -> usize {
        self.open
            .iter()
            .filter(|ticket| ticket.waiting.is_some())
            .count()
    }

    pub fn add(&mut self, ticket: Ticket) {
        if self.open.len() >= MAX_OPEN_IF_SHARED {
            self.open.remove(0);
        }
        self.open.push(ticket);
    }

    /// A key from one route is no good on another.
    pub fn find(&self, proof: &Proof) -> Option<&Ticket> {
        self.open
            .iter()
            .find(|ticket| ticket.key == proof.key && ticket.route == proof.route)
    }

    /// Uses the ticket up, unless it is for another call.
    pub fn redeem(&mut self, proof: &Proof, call: &Signature) -> Verdict {
        let ticket = match self.find(proof) {
            Some(ticket) if ticket.signature != *call => return Verdict::Invalid,
            Some(_) => self.take_where(|ticket| ticket.key == proof.key).pop(),
            // It was used, has lapsed, or was another process's.
            None => None,
        };
        match (ticket, proof.route, proof.is_yes) {
            (Some(ticket), _, Some(true)) => Verdict::Approved(Box::new(ticket.planned)),
            (None, Route::Token, _) => Verdict::Invalid,
            (_, _, Some(false)) => Verdict::Declined,
            (Some(_), _, None) | (None, _, None | Some(true)) => Verdict::AskAgain,
        }
    }

    pub fn take_where(&mut self, wanted: impl Fn(&Ticket) -> bool) -> Vec<Ticket> {
        self.open.extract_if(.., |ticket| wanted(ticket)).collect()
    }

    pub fn take_expired(&mut self, now: Timestamp) -> Vec<Ticket> {
        self.take_where(|ticket| ticket.expires <= now)
    }

    /// Only a call that is still open needs to be told that its time is up.
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.open
            .iter()
            .find(|ticket| ticket.waiting.is_some())
            .map(|ticket| ticket.expires)
    }
}
