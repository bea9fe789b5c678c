//! The promises that every run must keep.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Invariant {
    NoUnconditionalWrite,
    NoRivalChangeOverwritten,
    NothingOutsideAllowListOrOrigin,
    NoGuardedWriteWithoutYes,
    NoNeedlessQuestion,
    UntouchedLinesIdentical,
    WritesOnlyWhatWasAskedFor,
    ReplyTellsWhatHappened,
    ListingIsTrue,
    OneReplyPerCall,
    NoCalendarTextInQuestionOrError,
    ReplaysExactly,
    AtMostSixInFlight,
    NoExitDuringWrite,
    SavedBeforeReplaced,
    HistoryIsKept,
    UndoOnlyReverses,
    UndoDoublesNothing,
    OtherCopySeenBeforeRemoval,
    NothingIsLost,
    ImportNotifiesNobody,
    ImportDoublesNothing,
    ImportIsTakenBack,
    NewerVersionStays,
    FeedIsShownTruly,
    FeedIsNeverWritten,
    FeedIsLeftAlone,
    FeedHoldsNothingUp,
    FreeTimeIsFree,
    NoPanic,
}

/// A broken promise, with the details.
pub struct Violation(pub Invariant, pub String);

pub type Verdict<T = ()> = Result<T, Violation>;

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.0, self.1)
    }
}

macro_rules! violation {
    ($invariant:ident, $($detail:tt)+) => {
        $crate::simulation::checks::verdict::Violation(
            $crate::simulation::checks::verdict::Invariant::$invariant,
            format!($($detail)+),
        )
    };
}

macro_rules! ensure {
    ($holds:expr, $($violation:tt)+) => {
        if !$holds {
            return Err($crate::simulation::checks::verdict::violation!($($violation)+));
        }
    };
}

pub(crate) use {ensure, violation};
