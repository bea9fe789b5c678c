//! iCalendar (RFC 5545), the format of calendar entries. It is read leniently, and whatever an edit
//! does not name is written back byte for byte.
//!
//! # The format
//!
//! A CalDAV server keeps each entry in a file of its own. This one is a weekly meeting that is
//! skipped on 11 January and starts later on 18 January:
//!
//! ```text
//! BEGIN:VCALENDAR
//! BEGIN:VEVENT                                      <- the master
//! UID:standup
//! DTSTART;TZID=Europe/Berlin:20270104T090000
//! DTEND;TZID=Europe/Berlin:20270104T093000
//! RRULE:FREQ=WEEKLY                                 <- the rule
//! EXDATE;TZID=Europe/Berlin:20270111T090000         <- a deleted slot
//! END:VEVENT
//! BEGIN:VEVENT                                      <- an override
//! UID:standup
//! RECURRENCE-ID;TZID=Europe/Berlin:20270118T090000  <- the slot that it replaces
//! DTSTART;TZID=Europe/Berlin:20270118T140000
//! DTEND;TZID=Europe/Berlin:20270118T143000
//! END:VEVENT
//! END:VCALENDAR
//! ```
//!
//! - A **property** is one line: a name, any **parameters** such as `TZID`, and a value.
//! - A **component** is all from a `BEGIN` to its `END`. Events are `VEVENT`, tasks `VTODO` and
//!   journals `VJOURNAL`. A `VALARM` inside one is a reminder, and a `VTIMEZONE` defines a zone.
//! - An entry that repeats is a **series**. Its **master** holds the rule (`RRULE`), any further
//!   dates (`RDATE`) and the deleted ones (`EXDATE`).
//! - A **slot** is a time that the rule or an `RDATE` gives. It identifies an **occurrence**, even
//!   after that occurrence has been moved.
//! - An **override** is a component that replaces the occurrence at one slot. With
//!   `RANGE=THISANDFUTURE`, it also changes all later ones.
//! - A **part** is the master or an override.
//! - `SEQUENCE` counts the revisions of a part, so that a reader can tell which version is newer.
//! - A time is in UTC, in the zone that its `TZID` names, or **floating**, which means the same
//!   wall-clock time in every zone.
//! - The **viewer's zone** is that of the user. Dates and floating times are read in it.
//! - A **meeting** has an `ORGANIZER` and `ATTENDEE`s, each of whom keeps a copy of it. An
//!   attendee's answer is the `PARTSTAT` parameter. When one copy changes, many servers send
//!   **notices** to the others (RFC 6638).
//!
//! # From bytes to occurrences
//!
//! [`line`](mod@line) and [`document`] parse the bytes without losing any. A [`Schedule`] reads the
//! times out of the document, and gives the [`Occurrence`]s in a [`Window`]. [`details`] reads
//! everything else. An [`Entry`] is a document with its schedule, and [`edit`] makes a new entry
//! from an old one.

pub mod budget;
pub mod busy;
pub mod clock;
pub mod details;
pub mod document;
pub mod edit;
mod entry;
mod expand;
mod extent;
mod facts;
pub mod fingerprint;
pub mod guessed_zone;
pub mod iana;
pub mod join;
mod kind;
pub mod line;
pub mod meeting;
pub mod moment;
mod observance;
mod occurrence;
mod outlook;
mod part;
pub mod rule;
mod schedule;
pub mod split;
pub mod time_argument;
mod unfold;
mod used_zones;
pub mod value;
mod vtimezone;
pub mod windows_zones;
pub mod zone;
mod zone_resolver;

pub use document::Unreadable;
pub use entry::{Entry, MAX_ENTRY_BYTES, without_utf16};
pub use extent::Extent;
pub use kind::Kind;
pub use occurrence::{Occurrence, Window};
pub use part::Flaw;
pub use schedule::Schedule;
