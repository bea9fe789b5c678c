//! The phases of the process and of one call, and how long each may take.

use crate::machine::runtime::{RequestId, Stepper, Timestamp};
use crate::machine::session::{SessionKey, Signature};
use crate::machine::write::{Planned, Reply};
use crate::mcp::Caller;

pub const CALL_MILLIS: i64 = 55_000;
/// A write must finish planning early enough to be sent, and read again if its reply is lost.
pub const PLANNING_MILLIS: i64 = 35_000;
const PROGRESS_MILLIS: i64 = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Serving,
    /// Calls that are only reading are dropped at this time.
    Closing(Timestamp),
    Ended,
}

pub struct Running {
    pub session: SessionKey,
    /// `None` once cancelled.
    pub caller: Option<Caller>,
    pub began: Timestamp,
    pub last_progress: Timestamp,
    pub phase: Phase,
}

/// Between the two, a call that needs a person waits in its session.
pub enum Phase {
    Planning {
        machine: Stepper<Planned>,
        signature: Signature,
        writes: bool,
        was_asked: bool,
    },
    Committing(Stepper<Reply>),
}

impl Running {
    pub fn next_progress(&self) -> Option<Timestamp> {
        self.caller
            .as_ref()
            .filter(|caller| caller.wants_progress())
            .map(|_| self.last_progress.plus_millis(PROGRESS_MILLIS))
    }

    pub fn awaits(&self, id: RequestId) -> bool {
        match &self.phase {
            Phase::Planning { machine, .. } => machine.awaits(id),
            Phase::Committing(machine) => machine.awaits(id),
        }
    }
}
