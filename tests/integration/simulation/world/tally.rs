//! Counts what happened, so that a simulation which has stopped reaching something fails.

use super::client::Person;
use super::feed::Health;
use super::intent::{OPTIONS, TOOLS};
use super::network::Fault;
use crate::simulation::mishap::Mishap;
use crate::simulation::rival::RivalAction;
use crate::support::Route;
use std::collections::BTreeMap;
use std::fmt;

/// A situation that the seeds must reach at least once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seen {
    Succeeded(&'static str),
    /// A call with that argument has succeeded.
    Used(&'static str),
    Fetched(Health),
    OnRead(Fault),
    OnWrite(Fault),
    Rival(RivalAction),
    Suffered(Mishap),
    Answered(Route, Person),
    ApprovedWrite(Route),
    RepliesReordered,
    SixInFlight,
    PreconditionFailed,
    AimedOutsideAllowList,
    CancelledBeforeWrite,
    CancelledDuringWrite,
    ClosedDuringWrite,
    CrashedDuringWrite,
    CrashedDuringSave,
    DiskFull,
    DirectoryUnwritable,
    SaidNothingChanged,
    SaidUnknown,
    LostReplyFoundApplied,
    LostReplyFoundNotApplied,
    MovedByCopy,
    UndoneAfterRestart,
    UndoneAfterCrashInMidWrite,
    UndoRefused,
    ListingCompared,
    ListingAdmittedAGap,
    RepeatFoundApplied,
    RivalBetweenRepeats,
    RequestsAbandoned,
    MovedBetweenAccounts,
    MovedToRespellingServer,
    TookSubtasksAlong,
    StoppedPartWay,
    CopyTakenBack,
    RemovalReversed,
    RestoredFromTrash,
    RemovedFromTrash,
    ReplyWithoutPrivateEdits,
    UndoneBySecondProcess,
    UndoneInMidChange,
    UndoneSplit,
    UndoneBatch,
    CacheLoaded,
    ListingComparedFromDiskCache,
    ChangeListCompared,
    AgendaCompared,
    TitleShown,
    FreeTimeWithheld,
    WorkingHoursKept,
    NotBusyLeftOut,
    FeedFresh,
    FeedFreshFromDisk,
    FeedStale,
    FeedTooOld,
    FeedDiscredited,
    FeedDiscreditedAfterRestart,
    FeedMissing,
    FeedNotModified,
    LessonFoundById,
    WriteToFeedRefused,
    ImportedNew,
    ImportedNewer,
    ImportedWithPeople,
    ImportedWithInertPeople,
    ImportFoundUnchanged,
    ImportRefusedOlder,
    ImportRefusedMeeting,
    ImportOvertaken,
    ImportStopped,
    CrashedDuringImport,
    ImportedEntryRemoved,
    ImportedVersionReverted,
    ImportedEntrySpared,
    ImportRedone,
}

/// How often each situation has occurred.
#[derive(Default)]
pub struct Tally(BTreeMap<Seen, u64>);

impl Tally {
    pub fn count(&mut self, seen: Seen) {
        *self.0.entry(seen).or_default() += 1;
    }

    pub fn count_if(&mut self, happened: bool, seen: Seen) {
        if happened {
            self.count(seen);
        }
    }

    /// Returns the names of the situations that never occurred.
    pub fn missing(&self) -> Vec<String> {
        use Seen::*;
        let mut expected = vec![
            RepliesReordered,
            SixInFlight,
            PreconditionFailed,
            AimedOutsideAllowList,
            CancelledBeforeWrite,
            CancelledDuringWrite,
            ClosedDuringWrite,
            CrashedDuringWrite,
            CrashedDuringSave,
            DiskFull,
            DirectoryUnwritable,
            SaidNothingChanged,
            SaidUnknown,
            LostReplyFoundApplied,
            LostReplyFoundNotApplied,
            MovedByCopy,
            UndoneAfterRestart,
            UndoneAfterCrashInMidWrite,
            UndoRefused,
            ListingCompared,
            ListingAdmittedAGap,
            RepeatFoundApplied,
            RivalBetweenRepeats,
            RequestsAbandoned,
            MovedBetweenAccounts,
            MovedToRespellingServer,
            TookSubtasksAlong,
            StoppedPartWay,
            CopyTakenBack,
            RemovalReversed,
            RestoredFromTrash,
            RemovedFromTrash,
            ReplyWithoutPrivateEdits,
            UndoneBySecondProcess,
            UndoneInMidChange,
            UndoneSplit,
            UndoneBatch,
            CacheLoaded,
            ListingComparedFromDiskCache,
            ChangeListCompared,
            AgendaCompared,
            TitleShown,
            FreeTimeWithheld,
            WorkingHoursKept,
            NotBusyLeftOut,
            FeedFresh,
            FeedFreshFromDisk,
            FeedStale,
            FeedTooOld,
            FeedDiscredited,
            FeedDiscreditedAfterRestart,
            FeedMissing,
            FeedNotModified,
            LessonFoundById,
            WriteToFeedRefused,
            ImportedNew,
            ImportedNewer,
            ImportedWithPeople,
            ImportedWithInertPeople,
            ImportFoundUnchanged,
            ImportRefusedOlder,
            ImportRefusedMeeting,
            ImportOvertaken,
            ImportStopped,
            CrashedDuringImport,
            ImportedEntryRemoved,
            ImportedVersionReverted,
            ImportedEntrySpared,
            ImportRedone,
        ];
        expected.extend(TOOLS.map(Succeeded));
        expected.extend(OPTIONS.map(Used));
        expected.extend(Health::ALL.map(Fetched));
        expected.extend(Fault::ON_READS.map(OnRead));
        expected.extend(Fault::ON_WRITES.map(OnWrite));
        expected.push(OnWrite(Fault::Repeated));
        expected.extend(RivalAction::ALL.map(Rival));
        expected.extend(Mishap::ALL.map(Suffered));
        for route in Route::ALL {
            expected.push(ApprovedWrite(route));
            expected.extend(Person::ALL.map(|person| Answered(route, person)));
        }
        expected
            .iter()
            .filter(|seen| !self.0.contains_key(seen))
            .map(|seen| format!("{seen:?}"))
            .collect()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        for (seen, count) in tallies.flat_map(|tally| tally.0) {
            *total.0.entry(seen).or_default() += count;
        }
        total
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(seen, count)| writeln!(formatter, "{count:>10}  {seen:?}"))
    }
}
