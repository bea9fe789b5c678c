//! Plans that wait for a person, each under a random ticket that works once.

use crate::machine::runtime::Timestamp;
use crate::machine::write::Planned;
use crate::mcp::{Caller, Route};
use serde_json::Value;
use std::time::Duration;

/// The most questions that one client may leave open.
pub const MAX_OPEN: usize = 64;
/// The most open questions among the clients that share a session. Those cannot be limited one by
/// one, so the oldest question makes room.
const MAX_OPEN_IF_SHARED: usize = 1_024;
const VALID_FOR: Duration = Duration::from_mins(5);

/// The call that an approval is good for.
#[derive(Clone, PartialEq)]
pub struct Signature {
    pub tool: &'static str,
    pub arguments: Value,
}

/// A plan whose question has been put.
pub struct Ticket {
    /// The random text by which the answer names the question.
    pub key: String,
    pub route: Route,
    pub signature: Signature,
    pub planned: Planned,
    /// The call that waits for the answer, on the route where it stays open.
    pub waiting: Option<Caller>,
    expires: Timestamp,
}

impl Ticket {
    /// Makes a ticket that is good from `now` on, with a key made of `random`.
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
    /// The person's answer. A repeated call may carry none.
    pub is_yes: Option<bool>,
}

/// What a [`Proof`] leads to.
pub enum Verdict {
    Approved(Box<Planned>),
    Declined,
    /// The ticket is for another call, or it is a token that is no longer good.
    Invalid,
    /// The call is planned anew, because the answer is missing or has come too late.
    AskAgain,
}

/// The open questions of one session, oldest first.
#[derive(Default)]
pub struct Approvals {
    open: Vec<Ticket>,
    is_shared: bool,
}

impl Approvals {
    /// The questions of clients that cannot be told apart. Those keep no call open, so a question
    /// that is dropped is asked again.
    pub fn shared() -> Self {
        Self {
            open: Vec::new(),
            is_shared: true,
        }
    }

    /// Whether another question must be refused.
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

    /// Finds the ticket that the proof names. A key from one route is no good on another.
    pub fn find(&self, proof: &Proof) -> Option<&Ticket> {
        self.open
            .iter()
            .find(|ticket| ticket.key == proof.key && ticket.route == proof.route)
    }

    /// Judges a proof that comes with that call. This uses the ticket up, unless it is for another
    /// call.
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

    /// Removes the tickets that are wanted, and returns them.
    pub fn take_where(&mut self, wanted: impl Fn(&Ticket) -> bool) -> Vec<Ticket> {
        self.open.extract_if(.., |ticket| wanted(ticket)).collect()
    }

    pub fn take_expired(&mut self, now: Timestamp) -> Vec<Ticket> {
        self.take_where(|ticket| ticket.expires <= now)
    }

    /// When the next dialog lapses. Other tickets do not count, since only a call that is still
    /// open needs to be told that its time is up.
    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.open
            .iter()
            .find(|ticket| ticket.waiting.is_some())
            .map(|ticket| ticket.expires)
    }
}
