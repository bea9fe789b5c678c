//! The promises that every run must keep.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Invariant {
    NoUnconditionalWrite,
    NoRivalChangeOverwritten,
    NothingOutsideAllowListOrOrigin,
    NoGuardedWriteWithoutYes,
    UntouchedLinesIdentical,
    ReplyTellsWhatHappened,
    OneReplyPerCall,
    NoCalendarTextInQuestionOrError,
    ReplaysExactly,
    AtMostSixInFlight,
    NoExitDuringWrite,
    SavedBeforeReplaced,
    UndoOnlyReverses,
    NoPanic,
}

pub struct Violation(pub Invariant, pub String);

pub type Verdict = Result<(), Violation>;

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.0, self.1)
    }
}

macro_rules! violation {
    ($invariant:ident, $($detail:tt)+) => {
        super::verdict::Violation(super::verdict::Invariant::$invariant, format!($($detail)+))
    };
}

macro_rules! ensure {
    ($holds:expr, $($violation:tt)+) => {
        if !$holds {
            return Err(super::verdict::violation!($($violation)+));
        }
    };
}

pub(super) use {ensure, violation};
