//! What keeps the version of an entry in a file from changing the one in a calendar.

/// Why the calendar's version stays as it is. No advice here may lead to a loss or a duplicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    #[error(
        "The calendar has another version of it, and the file's is not newer. If something in the \
         file is right, change the calendar's entry to match."
    )]
    NotNewer,
    #[error(
        "The calendar has its UID on an event with another title and another time, and its \
         SEQUENCE does not mark it as a revision. If they are different events, such as two legs \
         of a journey, give this one a UID of its own in the file. If not, change the calendar's \
         event to match."
    )]
    MayBeAnotherEvent,
    #[error(
        "Several entries share its UID, as the legs of a journey may, and nothing tells whether \
         it is a new version of one that the calendar has. If it is, change that entry to match. \
         If not, give this one a UID of its own in the file."
    )]
    SharedUid,
    #[error(
        "It changes an occurrence that the calendar's series does not have, perhaps since that was \
         deleted or the series was moved. Import a file with the whole series, or change the \
         series to match."
    )]
    NoSuchOccurrence,
    #[error(
        "It would erase an occurrence that was changed in the calendar later than the file's \
         series. If something in the file is right, change the calendar's series to match."
    )]
    ErasesLaterChange,
    #[error(
        "It cannot be joined with the rest of the calendar's series without changing what a time \
         means, as when both define one time zone differently. Change the series to match."
    )]
    CannotBeJoined,
}
