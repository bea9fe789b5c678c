//! Compares the version of an entry in a file with the one in a calendar.

use super::destination::Destination;
use super::preparation::Imported;
use super::revisions::Revisions;
use super::{people, plain};
use crate::calendar::Entry;
use crate::calendar::document::Document;
use crate::calendar::fingerprint::{keeps_all_of, same_content, same_in};

/// The properties that say when an entry takes place, and whether it does.
const SCHEDULE: [&str; 8] = [
    "DTSTART", "DTEND", "DUE", "DURATION", "RRULE", "RDATE", "EXDATE", "STATUS",
];

/// How the version in a file stands to the one in a calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The calendar's version says all that the file's does.
    Unchanged,
    /// They have the same stamps and times, and differ in something else. Most likely the server
    /// has rewritten what it was given.
    SameRevision,
    Newer,
    /// It differs, and is older or not known to be newer.
    NotNewer,
}

/// Compares an imported entry with the `stored` one that has its UID.
pub fn standing(imported: &Imported, stored: &Entry, destination: Destination) -> Standing {
    // A meeting is compared as it would be if it had been imported too.
    let mut comparable = stored.clone();
    if let Ok(calendar) = plain::rewrite(&stored.document.calendar) {
        comparable.document = Document::new(calendar);
    }
    people::silence(&mut comparable, destination);
    let (new, old) = (
        imported.entry.document.to_bytes(),
        comparable.document.to_bytes(),
    );
    let (in_file, in_calendar) = (&imported.revisions, &Revisions::of(stored));
    if same_content(&new, &old) {
        Standing::Unchanged
    } else if in_file.supersede(in_calendar) {
        Standing::Newer
    } else if keeps_all_of(&new, &old) {
        Standing::Unchanged
    } else if in_file.equal(in_calendar) && same_in(&SCHEDULE, &new, &old) {
        Standing::SameRevision
    } else {
        Standing::NotNewer
    }
}
