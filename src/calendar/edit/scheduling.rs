//! Rewrites a change to a meeting for servers that would send wrong notices, or none, for the plain
//! change.

use super::editor::{Editor, Significance, parts_by_slot, remove_parts, reread};
use super::occurrence::override_for;
use super::restore::stamp_all;
use super::{Context, Refusal, reply};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::document::{Component, Document};
use crate::calendar::facts::same_component;
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use crate::calendar::{Entry, Kind};

const FORCE_SEND: &str = "SCHEDULE-FORCE-SEND";

/// Asks the server to send the parts that are `is_forced` to the other side, even if it finds
/// nothing changed in them (RFC 6638 §7.2).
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

/// Asks the server to send the whole meeting to the other side.
pub fn with_forced_notices(meeting: &Entry, context: Context) -> Result<Entry, Refusal> {
    forcing(meeting, |_| true, context)
}

/// Asks the server to send each part of `new` whose status differs in `stored`. Returns `None` if
/// there is no such part.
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
    if !(0..parts.len()).any(has_new_status) {
        return Ok(None);
    }
    forcing(new, has_new_status, context).map(Some)
}

/// Removes those requests from a stored entry, or each later write would send the notices again.
/// Returns `None` if it has none.
pub fn without_forced_notices(entry: &[u8]) -> Option<Vec<u8>> {
    let (mut document, mut had_one) = (Document::parse(entry).ok()?, false);
    for kind in Kind::ALL {
        let lines = document
            .calendar
            .children_mut(kind.component())
            .flat_map(|part| part.lines_mut());
        for line in lines.filter(|line| line.parameter(FORCE_SEND).is_some()) {
            *line = line.with_parameter(FORCE_SEND, None);
            had_one = true;
        }
    }
    had_one.then(|| document.to_bytes())
}

/// Replaces each part of `new` that says nothing new by the `stored` one, so that it keeps its
/// SEQUENCE.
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

/// Cancels every part of the organiser's meeting.
pub fn with_all_cancelled(meeting: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(meeting, context)?;
    for part in editor.parts_mut() {
        part.set(Line::new("STATUS", "CANCELLED"));
    }
    stamp_all(editor, Significance::Significant)
}

/// Adds to the `new` version of an attendee's copy an override that declines each of the `deleted`
/// occurrences.
pub fn with_declined_overrides(
    stored: &Entry,
    new: &Entry,
    deleted: &[When],
    context: Context,
) -> Result<Entry, Refusal> {
    let mut document = new.document.clone();
    for &slot in deleted {
        let (declined, _) = reply(stored, Some(slot), "DECLINED", context)?;
        if let Some(&part) = parts_by_slot(&declined).get(&Some(slot)) {
            document.calendar.push_child(part.clone());
        }
    }
    reread(document, context.viewer)
}

/// Adds an override for the first occurrence that says the same as the series.
pub fn with_an_override(series: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(series, context)?;
    let first = series
        .schedule
        .in_slot_order(Wall::MIN, &Budget::for_one_series())
        .next()
        .and_then(|first| first.slot);
    if let Some(slot) = first {
        override_for(&mut editor, slot)?;
    }
    editor.finish()
}

/// How two versions of a series differ, part by part.
pub struct PartChanges {
    /// Whether the master is new or different.
    pub master: bool,
    /// The slots of the overrides that are new or different.
    pub overrides: Vec<When>,
    /// Whether a part has been removed.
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

    /// Builds versions that lead from `stored` to `new` and change one part each. The master comes
    /// first. Each later version has its changed override as the last part.
    pub fn one_at_a_time(&self, stored: &Entry, new: &Entry) -> Vec<Vec<u8>> {
        let (before, after) = (parts_by_slot(stored), parts_by_slot(new));
        let is_changed = |index| {
            new.schedule
                .slot_of_part(index)
                .is_some_and(|slot| self.overrides.contains(&slot))
        };
        let mut versions = Vec::new();
        let first = if self.master { 0 } else { 1 };
        for done in first..=self.overrides.len() {
            let (changed, waiting) = self.overrides.split_at(done);
            let mut document = new.document.clone();
            remove_parts(&mut document, new.schedule.kind, is_changed);
            let old_parts = waiting.iter().filter_map(|&slot| before.get(&Some(slot)));
            let new_parts = changed.iter().filter_map(|&slot| after.get(&Some(slot)));
            for &part in old_parts.chain(new_parts) {
                document.calendar.push_child(part.clone());
            }
            versions.push(document.to_bytes());
        }
        versions
    }
}
