//! Compares the version of an entry in a file with the one in a calendar.

use super::destination::Destination;
use super::preparation::Imported;
use super::revisions::Revisions;
use super::{people, plain};
use crate::calendar::Entry;
use crate::calendar::document::Document;
use crate::calendar::fingerprint::{keeps_all_of, same_content};

/// How the version in a file stands to the one in a calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The calendar's version says all that the file's does.
    Unchanged,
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
    if same_content(&new, &old) {
        Standing::Unchanged
    } else if imported.revisions.supersede(&Revisions::of(stored)) {
        Standing::Newer
    } else if keeps_all_of(&new, &old) {
        Standing::Unchanged
    } else {
        Standing::NotNewer
    }
}
