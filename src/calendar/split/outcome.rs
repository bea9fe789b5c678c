//! What splitting a file can come to, and its limits.

use crate::calendar::Kind;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The size of the largest file that is split.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// How many entries a file may have.
pub const MAX_ENTRIES: usize = 100_000;
/// Each entry gets a copy of the zones that it uses. This is the most that those copies may take
/// together.
pub const MAX_ZONE_COPY_BYTES: usize = 512 << 20;

/// Why a file cannot be split, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Unsplittable {
    #[error("it is larger than the limit of 64 MiB")]
    TooLarge,
    #[error("it has more than the limit of 100,000 entries")]
    TooManyEntries,
    #[error(
        "its time zone definitions, counted once for each entry that uses them, are larger than \
         the limit of 512 MiB"
    )]
    TooManyZoneCopies,
    #[error("it is a web page or an XML document, not a calendar in the iCalendar format")]
    WebPage,
    #[error("it is not a calendar in the iCalendar format, since it has no line BEGIN:VCALENDAR")]
    NoCalendar,
    #[error("it is cut short, since a line END:VCALENDAR is missing")]
    CutShort,
    #[error("what begins on its line {line} is not between BEGIN:VCALENDAR and END:VCALENDAR")]
    OutsideCalendar { line: usize },
    #[error("it is in the old vCalendar 1.0 format, not in iCalendar 2.0")]
    VCalendar,
}

/// A component of the file that is part of no entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// The number of the line on which it begins.
    pub line: usize,
    pub reason: Reason,
    /// Where it lies in the file.
    pub(super) range: Range<usize>,
}

/// Why a component is part of no entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("the file has a later version of it, with the same UID")]
    OtherVersion,
    #[error("it says the same as another")]
    Repeat,
    #[error("it is a cancellation (METHOD:CANCEL), not an entry")]
    Cancellation,
    #[error("it is a message about a meeting, such as a reply, not an entry")]
    Message,
    #[error("it is no event, task or journal")]
    NoEntry,
}

/// One entry of a file.
pub struct Piece {
    /// A name of 32 hexadecimal digits. No other entry of the file has it, and the same entry has
    /// it again in a later version of the file.
    pub key: String,
    /// The entry's UID. If it has none, or shares it with another entry, this one is made from what
    /// the entry says, and is not the one in `bytes`.
    pub uid: String,
    /// The UID in `bytes`, if the file gives it to another entry too.
    pub shared_uid: Option<String>,
    pub kind: Kind,
    /// The number of the line on which the entry begins.
    pub line: usize,
    /// Whether this is an event that was made from a period of a VFREEBUSY.
    pub is_busy_period: bool,
    /// The entry as a file of its own, with the zones that it uses. If its components are damaged,
    /// this cannot be read either.
    pub bytes: Vec<u8>,
}
