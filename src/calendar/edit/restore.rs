//! Brings back an earlier version of an entry for an undo, in such a way that other people's
//! calendars follow.

use super::editor::{Editor, Significance, parts_by_slot};
use super::occurrence::override_for;
use super::{Context, Refusal};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::{address, answer_of};
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use crate::calendar::{Entry, Kind};
use std::collections::{BTreeMap, BTreeSet};

/// Stamps an earlier version so that other clients take it for newer than the current one.
pub fn restore(earlier: &Entry, current: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(earlier, context)?;
    // These are the slots at which the holder's or the user's answer is being taken back.
    let answers =
        [context.holder(), context.own].map(|person| match Audience::of(earlier, person) {
            Audience::Organizer if context.storage.sends_notices => {
                earlier.other_answers(current, person)
            }
            _ => Vec::new(),
        });
    let keeps_overrides = context.storage.misses_dropped_overrides
        && context.storage.sends_notices
        && earlier.has_attendees();
    if keeps_overrides || answers.iter().any(|slots| !slots.is_empty()) {
        // An answer to one occurrence is taken back only by another. For an override that is gone,
        // sabre/dav sends an empty one.
        let slots = answers
            .into_iter()
            .flatten()
            .flatten()
            .chain(current.schedule.overrides.keys().copied());
        add_overrides(&mut editor, slots.collect::<BTreeSet<_>>().into_iter())?;
    }
    let reached = current.schedule.highest_sequence();
    editor.stamper = Editor::open(current, context)?.stamper.at_least(reached);
    if earlier.schedule.highest_sequence() < reached {
        stamp_all(editor, Significance::Significant)
    } else {
        stamp_all(editor, Significance::Minor)
    }
}

/// Prepares a deleted meeting to be put back. Its cancellation went out under the next SEQUENCE, so
/// it needs a higher one. Returns `None` if no cancellation was sent, so that it can go back as it
/// was.
pub fn revive(deleted: &Entry, context: Context) -> Result<Option<Entry>, Refusal> {
    if !context.storage.sends_notices
        || Audience::of(deleted, context.holder()) != Audience::Attendees
    {
        return Ok(None);
    }
    let mut editor = Editor::open(deleted, context)?;
    editor.stamper = editor
        .stamper
        .at_least(deleted.schedule.highest_sequence().saturating_add(2));
    stamp_all(editor, Significance::Significant).map(Some)
}

/// Adds an override that says the same as the series at each slot where `other` has one.
pub fn with_overrides_of(entry: &Entry, other: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(entry, context)?;
    add_overrides(&mut editor, other.schedule.overrides.keys().copied())?;
    editor.finish()
}

/// Adds the answers that other people gave between the versions `then` and `now`. An answer holds
/// only for the time that it was given for.
pub fn with_later_answers(
    entry: &Entry,
    then: &Entry,
    now: &Entry,
    context: Context,
) -> Result<Entry, Refusal> {
    let answers = |part: &Component| -> BTreeMap<_, _> {
        let others = part
            .all("ATTENDEE")
            .filter(|line| !context.holder().include(line));
        others
            .map(|line| (address(&line.value()), answer_of(line)))
            .collect()
    };
    let before = parts_by_slot(then);
    let budget = Budget::for_one_series();
    // This collects, for each slot, the new answers by address.
    let mut news = BTreeMap::new();
    let times = |entry: &Entry, slot: Option<When>| {
        let occurrence = entry.schedule.occurrence_or_whole(slot, &budget)?;
        Some((occurrence.start, occurrence.end))
    };
    for (slot, part) in parts_by_slot(now) {
        let earlier = before
            .get(&slot)
            .or(before.get(&None))
            .map(|part| answers(part))
            .unwrap_or_default();
        let mut changed = answers(part);
        changed
            .retain(|person, answer| earlier.get(person).is_some_and(|earlier| earlier != answer));
        if !changed.is_empty() && times(entry, slot) == times(now, slot) {
            news.insert(slot, changed);
        }
    }
    if news.is_empty() {
        return Ok(entry.clone());
    }
    let mut editor = Editor::open(entry, context)?;
    add_overrides(&mut editor, news.keys().flatten().copied())?;
    editor.refresh()?;
    let schedule = editor.schedule();
    for (index, part) in editor.parts_mut().enumerate() {
        let Some(changed) = news.get(&schedule.slot_of_part(index)) else {
            continue;
        };
        for line in part.lines_mut().filter(|line| line.is("ATTENDEE")) {
            if let Some(answer) = changed.get(&address(&line.value())) {
                *line = line.with_parameter("PARTSTAT", Some(answer));
            }
        }
    }
    editor.finish()
}

/// Changes an entry's bytes but not its meaning. Its DTSTAMP becomes `now`, or a second later if it
/// is that already.
pub fn with_new_stamps(entry: &[u8], now: Instant) -> Option<Vec<u8>> {
    let stamped = |time: Instant| {
        let mut document = Document::parse(entry).ok()?;
        for kind in Kind::ALL {
            for part in document.calendar.children_mut(kind.component()) {
                part.set(Line::new("DTSTAMP", &time.compact()));
            }
        }
        Some(document.to_bytes())
    };
    stamped(now)
        .filter(|bytes| bytes != entry)
        .or_else(|| stamped(now.plus(1)))
}

/// Adds an override that says the same as the series at each of these slots that has none.
fn add_overrides(editor: &mut Editor, slots: impl Iterator<Item = When>) -> Result<(), Refusal> {
    /// The most overrides that are added, since each costs a reading of the whole entry.
    const MAX_ADDED: usize = 100;
    let (schedule, budget) = (editor.schedule(), Budget::for_one_series());
    let is_plain = |slot: &When| {
        !schedule.overrides.contains_key(slot) && schedule.occurrence_at(*slot, &budget).is_some()
    };
    for slot in slots.filter(is_plain).take(MAX_ADDED) {
        override_for(editor, slot)?;
    }
    Ok(())
}

/// Marks the master and each override in force as changed, and ends the edit.
pub(super) fn stamp_all(mut editor: Editor, significance: Significance) -> Result<Entry, Refusal> {
    let (schedule, stamper) = (editor.schedule(), editor.stamper);
    for (index, part) in editor.parts_mut().enumerate() {
        if schedule.master == Some(index) || schedule.is_override_in_force(index) {
            stamper.touch(part, significance);
        }
    }
    editor.finish()
}
