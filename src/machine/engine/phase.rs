//! The phases of the process and of one call, and how long each may take.

use crate::machine::present::Reply;
use crate::machine::runtime::{Answer, RequestId, Stepper, Timestamp};
use crate::machine::session::{SessionKey, Signature};
use crate::machine::tools::define::Outcome;
use crate::mcp::Caller;
use std::time::Duration;

/// How long a call may take. Hosts give up on one after a minute.
pub const CALL_TIME: Duration = Duration::from_secs(55);
/// How long a write may plan. It must finish early enough to be sent, and to be read again if its
/// reply is lost.
pub const PLANNING_TIME: Duration = Duration::from_secs(35);
/// How often a client that has asked for it is told that a call is still running.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// How near the process is to its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifecycle {
    Serving,
    /// The client has gone. Calls that are only reading are dropped at this time.
    Closing(Timestamp),
    Ended,
}

/// A call that has a machine running.
pub struct RunningCall {
    pub session: SessionKey,
    /// Where the reply goes. A commit that was cancelled has no caller, and runs on.
    pub caller: Option<Caller>,
    pub began: Timestamp,
    /// When the client was last told of the call's progress.
    pub last_progress: Timestamp,
    pub phase: Phase,
}

/// What a call is doing. Between the two phases, a call that needs a person waits in its session.
pub enum Phase {
    /// The tool reads, and works out its answer or its writes.
    Planning(Stepper<Outcome>, Planning),
    /// The writes are being made.
    Committing(Stepper<Reply>),
}

/// What the engine needs to know of a call once its planning has ended.
pub struct Planning {
    pub signature: Signature,
    /// Whether the tool is one that writes.
    pub writes: bool,
    /// The person has said yes to this call, but too late, so it is being planned again.
    pub was_asked: bool,
}

impl RunningCall {
    /// When the client is next told of the call's progress, if it wants to be.
    pub fn next_progress(&self) -> Option<Timestamp> {
        let wants_progress = self.caller.as_ref().is_some_and(Caller::wants_progress);
        wants_progress.then(|| self.last_progress + PROGRESS_INTERVAL)
    }

    /// What its machine has last said about how far it has got.
    pub fn progress(&self) -> Option<String> {
        match &self.phase {
            Phase::Planning(machine, _) => machine.progress(),
            Phase::Committing(machine) => machine.progress(),
        }
    }

    pub fn is_committing(&self) -> bool {
        matches!(self.phase, Phase::Committing(_))
    }

    /// Whether its machine still waits for the answer to that request.
    pub fn awaits(&self, id: RequestId) -> bool {
        match &self.phase {
            Phase::Planning(machine, _) => machine.awaits(id),
            Phase::Committing(machine) => machine.awaits(id),
        }
    }

    /// Gives its machine the answer to a request.
    pub fn answer(&mut self, id: RequestId, answer: Answer) {
        match &mut self.phase {
            Phase::Planning(machine, _) => machine.answer(id, answer),
            Phase::Committing(machine) => machine.answer(id, answer),
        }
    }

    /// When its machine must be stepped even if nothing has happened.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        match &self.phase {
            Phase::Planning(machine, _) => machine.poll_timeout(),
            Phase::Committing(machine) => machine.poll_timeout(),
        }
    }
}
