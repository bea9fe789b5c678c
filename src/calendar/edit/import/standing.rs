//! Compares the version of an entry in a file with the one in a calendar.

use super::Context;
use super::conflict::Conflict;
use super::conformance::respell_times;
use super::likeness::Likeness;
use super::merge::{Merged, merge};
use super::preparation::Imported;
use super::revision::Revision;
use super::{people, plain};
use crate::calendar::document::Document;
use crate::calendar::fingerprint::{keeps_all_of, lost_in, same_content};
use crate::calendar::{Entry, Kind};

/// The properties that say when an entry takes place, and whether it does.
const SCHEDULE: [&str; 8] = [
    "DTSTART", "DTEND", "DUE", "DURATION", "RRULE", "RDATE", "EXDATE", "STATUS",
];

/// How the version in a file stands to the one in a calendar.
pub enum Standing {
    /// The calendar's version says all that the file's does.
    Unchanged,
    /// They have the same stamps and times, and differ in something else. Most likely the server
    /// has rewritten what it was given.
    SameRevision,
    /// It has something newer, which gives this entry.
    Newer(Box<Merged>),
    Refused(Conflict),
}

/// Compares an imported entry with the `stored` one that has its UID.
pub fn standing(imported: &Imported, stored: &Entry, context: Context) -> Standing {
    let (new, old) = (
        imported.entry.document.to_bytes(),
        comparable(stored, context),
    );
    if same_content(&new, &old) {
        return Standing::Unchanged;
    }
    if may_be_another_event(&imported.entry, stored, context) {
        return Standing::Refused(Conflict::MayBeAnotherEvent);
    }
    let keeps_the_schedule = || {
        lost_in(&new, &old).is_some_and(|lost| SCHEDULE.iter().all(|name| !lost.contains(*name)))
    };
    match merge(imported, stored, context.viewer) {
        Ok(merged) if same_content(&comparable(&merged.entry, context), &old) => {
            if keeps_all_of(&new, &old) {
                Standing::Unchanged
            } else {
                Standing::Refused(Conflict::NotNewer)
            }
        }
        Ok(merged) => Standing::Newer(Box::new(merged)),
        Err(Conflict::NotNewer) if keeps_all_of(&new, &old) => Standing::Unchanged,
        Err(_) if has_the_same_stamps(imported, stored) && keeps_the_schedule() => {
            Standing::SameRevision
        }
        Err(conflict) => Standing::Refused(conflict),
    }
}

/// The bytes that an entry of the calendar would have if it had been imported too.
fn comparable(entry: &Entry, context: Context) -> Vec<u8> {
    let mut comparable = entry.clone();
    if let Ok(calendar) = plain::rewrite(&entry.document.calendar) {
        comparable.document = Document::new(calendar);
    }
    respell_times(
        &mut comparable.document,
        entry.schedule.kind,
        context.viewer,
    );
    people::silence(&mut comparable, context);
    comparable.document.to_bytes()
}

/// Whether the two may be different events that have been given one UID.
fn may_be_another_event(one: &Entry, other: &Entry, context: Context) -> bool {
    let is_whole_event =
        |entry: &Entry| entry.schedule.kind == Kind::Event && entry.schedule.master.is_some();
    let likeness = |entry| Likeness::of(entry, None, context.viewer);
    is_whole_event(one) && is_whole_event(other) && likeness(one).is_unlike(&likeness(other))
}

/// Whether the calendar has each part of the file, and at the same age.
fn has_the_same_stamps(imported: &Imported, stored: &Entry) -> bool {
    let (series, old) = (&stored.schedule, Revision::of_each(stored));
    let mut parts = imported
        .entry
        .schedule
        .parts
        .iter()
        .zip(&imported.revisions);
    parts.all(|(part, new)| {
        let index = match series.slot_of(part) {
            Some(slot) => series
                .overrides
                .get(&slot)
                .or(series.outdated.get(&slot))
                .copied(),
            None => series.master,
        };
        index.is_some_and(|index| new.compare(old[index]).is_eq())
    })
}
