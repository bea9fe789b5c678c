//! Other spellings of a change to a meeting, for servers that would send the plain one wrongly or not at all.

use super::editor::{Editor, Significance, parts_by_slot, reread};
use super::occurrence::override_for;
use super::restore::stamp_all;
use super::{Context, Refusal, reply};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::document::{Component, Document};
use crate::calendar::fingerprint::same_component;
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use crate::calendar::{Entry, Kind};

const FORCE_SEND: &str = "SCHEDULE-FORCE-SEND";

/// The meeting with the request that the server send some parts to the other side, although it finds nothing changed
/// (RFC 6638 §7.2).
fn forcing(
    meeting: &Entry,
    is_forced: impl Fn(usize) -> bool,
    context: Context,
) -> Result<Entry, Refusal> {
    let holder = context.holder();
    let (name, method) = match Audience::of(meeting, holder) {
        Audience::Organizer => ("ORGANIZER", "REPLY"),
        Audience::Attendees | Audience::Nobody => ("ATTENDEE", "REQUEST"),
    };
    let mut document = meeting.document.clone();
    let parts = document
        .calendar
        .children_mut(meeting.schedule.kind.component())
        .enumerate();
    let lines = parts
        .filter(|&(index, _)| is_forced(index))
        .flat_map(|(_, part)| part.lines_mut());
    for line in lines.filter(|line| line.is(name) && !holder.include(line)) {
        *line = line.with_parameter(FORCE_SEND, Some(method));
    }
    reread(document, context.viewer)
}

/// The meeting with the request to send all of it.
pub fn with_forced_notices(meeting: &Entry, context: Context) -> Result<Entry, Refusal> {
    forcing(meeting, |_| true, context)
}

/// The `new` version with the request to send each part whose status is not that in `stored`. `None` if there is none.
pub fn with_forced_statuses(
    stored: &Entry,
    new: &Entry,
    context: Context,
) -> Result<Option<Entry>, Refusal> {
    let status = |part: &Component| {
        part.line("STATUS")
            .map(|line| line.text().to_ascii_uppercase())
    };
    let (earlier, parts) = (parts_by_slot(stored), new.parts());
    let has_new_status = |index: usize| {
        let before = earlier
            .get(&new.schedule.slot_of_part(index))
            .or(earlier.get(&None));
        before.is_some_and(|before| status(before) != status(parts[index]))
    };
    (0..parts.len())
        .any(has_new_status)
        .then(|| forcing(new, has_new_status, context))
        .transpose()
}

/// A stored entry without its requests for notices, by which each later write would send them again. `None` if it has none.
pub fn without_forced_notices(entry: &[u8]) -> Option<Vec<u8>> {
    let (mut document, mut had_one) = (Document::parse(entry).ok()?, false);
    for kind in Kind::ALL {
        let lines = document
            .calendar
            .children_mut(kind.component())
            .flat_map(|part| part.lines_mut());
        for line in lines.filter(|line| line.parameter(FORCE_SEND).is_some()) {
            (*line, had_one) = (line.with_parameter(FORCE_SEND, None), true);
        }
    }
    had_one.then(|| document.to_bytes())
}

/// The `new` version, in which each part that says nothing new is the `stored` one, with its SEQUENCE.
pub fn with_unchanged_parts_of(
    stored: &Entry,
    new: &Entry,
    context: Context,
) -> Result<Entry, Refusal> {
    let (before, mut document) = (parts_by_slot(stored), new.document.clone());
    for (index, part) in document
        .calendar
        .children_mut(new.schedule.kind.component())
        .enumerate()
    {
        if let Some(&old) = before
            .get(&new.schedule.slot_of_part(index))
            .filter(|old| same_component(old, part))
        {
            part.clone_from(old);
        }
    }
    reread(document, context.viewer)
}

/// The organiser's meeting with every part cancelled.
pub fn with_all_cancelled(meeting: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(meeting, context)?;
    editor
        .parts_mut()
        .for_each(|part| part.set(Line::new("STATUS", "CANCELLED")));
    stamp_all(editor, Significance::Significant)
}

/// The `new` version of an attendee's copy, with an override that declines each of the `deleted` occurrences.
pub fn with_declined_overrides(
    stored: &Entry,
    new: &Entry,
    deleted: &[When],
    context: Context,
) -> Result<Entry, Refusal> {
    let mut document = new.document.clone();
    for &slot in deleted {
        let (declined, _) = reply(stored, Some(slot), "DECLINED", context)?;
        parts_by_slot(&declined)
            .get(&Some(slot))
            .into_iter()
            .for_each(|&part| document.calendar.push_child(part.clone()));
    }
    reread(document, context.viewer)
}

/// The series with an override for its first occurrence that says the same as the series.
pub fn with_an_override(series: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(series, context)?;
    let first = series
        .schedule
        .in_slot_order(Wall::MIN, &Budget::for_one_series())
        .next()
        .and_then(|first| first.slot);
    first
        .map(|slot| override_for(&mut editor, slot))
        .transpose()?;
    editor.finish()
}

/// How two versions of a series differ, part by part.
pub struct PartChanges {
    pub master: bool,
    /// The slots of the overrides that are new or different.
    pub overrides: Vec<When>,
    /// An override has gone.
    pub drops_one: bool,
}

impl PartChanges {
    pub fn between(stored: &Entry, new: &Entry) -> Self {
        let (before, after) = (parts_by_slot(stored), parts_by_slot(new));
        let differs = |slot: &Option<When>| {
            before
                .get(slot)
                .zip(after.get(slot))
                .is_none_or(|(old, new)| !same_component(old, new))
        };
        Self {
            master: after.contains_key(&None) && differs(&None),
            overrides: after
                .keys()
                .filter(|slot| differs(slot))
                .flatten()
                .copied()
                .collect(),
            drops_one: before.keys().any(|slot| !after.contains_key(slot)),
        }
    }

    /// Versions that lead from `stored` to `new` with one changed part each: the master, then each override in last place.
    pub fn one_at_a_time(&self, stored: &Entry, new: &Entry) -> Vec<Vec<u8>> {
        let (before, after, name) = (
            parts_by_slot(stored),
            parts_by_slot(new),
            new.schedule.kind.component(),
        );
        let version = |done: usize| {
            let (changed, waiting) = self.overrides.split_at(done);
            let (mut document, mut indices) = (new.document.clone(), 0..);
            let is_unsettled = |index| {
                new.schedule
                    .slot_of_part(index)
                    .is_some_and(|slot| self.overrides.contains(&slot))
            };
            document.calendar.remove_children(|child| {
                child.is(name) && indices.next().is_some_and(is_unsettled)
            });
            let old_parts = waiting.iter().filter_map(|&slot| before.get(&Some(slot)));
            let new_parts = changed.iter().filter_map(|&slot| after.get(&Some(slot)));
            old_parts
                .chain(new_parts)
                .for_each(|&part| document.calendar.push_child(part.clone()));
            document.to_bytes()
        };
        (usize::from(!self.master)..=self.overrides.len())
            .map(version)
            .collect()
    }
}
