//! Bringing back an earlier version of an entry, so that other people's calendars follow.

use super::editor::{Editor, Weight};
use super::occurrence::override_for;
use super::{Context, Refusal};
use crate::calendar::Entry;
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::meeting::Audience;
use std::collections::BTreeSet;

/// An earlier version, stamped so that other clients take it for the newest.
pub fn restore(earlier: &Entry, current: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(earlier, context)?;
    let answers = [context.holder(), context.own].map(|person| match Audience::of(earlier, person) {
        Audience::Organizer if context.storage.sends_notices => earlier.other_answers(current, person),
        _ => Vec::new(),
    });
    let keeps_overrides =
        context.storage.misses_dropped_overrides && context.storage.sends_notices && earlier.has_attendees();
    if keeps_overrides || answers.iter().any(|slots| !slots.is_empty()) {
        // An answer to one occurrence is taken back only by another. For an override that is gone, sabre/dav sends an empty one.
        let slots = answers.into_iter().flatten().flatten().chain(current.schedule.overrides.keys().copied());
        add_overrides(&mut editor, slots.collect::<BTreeSet<_>>().into_iter())?;
    }
    let (reached, is_behind) =
        (current.schedule.highest_sequence(), |reached| earlier.schedule.highest_sequence() < reached);
    editor.stamper = Editor::open(current, context)?.stamper.at_least(reached);
    stamp_all(editor, if is_behind(reached) { Weight::Significant } else { Weight::Minor })
}

/// A deleted meeting as it must be put back, if that is not as it was: its cancellation went out under the next SEQUENCE.
pub fn revive(deleted: &Entry, context: Context) -> Result<Option<Entry>, Refusal> {
    if !context.storage.sends_notices || Audience::of(deleted, context.holder()) != Audience::Attendees {
        return Ok(None);
    }
    let mut editor = Editor::open(deleted, context)?;
    editor.stamper = editor.stamper.at_least(deleted.schedule.highest_sequence().saturating_add(2));
    stamp_all(editor, Weight::Significant).map(Some)
}

/// The entry with an override, made from the series, wherever `other` has one. It means the same.
pub fn with_overrides_of(entry: &Entry, other: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(entry, context)?;
    add_overrides(&mut editor, other.schedule.overrides.keys().copied())?;
    editor.finish()
}

fn add_overrides(editor: &mut Editor, slots: impl Iterator<Item = When>) -> Result<(), Refusal> {
    /// Each costs a reading of the whole entry.
    const MOST_ADDED: usize = 100;
    let (schedule, budget) = (editor.schedule(), Budget::for_one_series());
    let is_plain =
        |slot: &When| !schedule.overrides.contains_key(slot) && schedule.occurrence_at(*slot, &budget).is_some();
    slots.filter(is_plain).take(MOST_ADDED).try_for_each(|slot| override_for(editor, slot).map(drop))
}

pub(super) fn stamp_all(mut editor: Editor, weight: Weight) -> Result<Entry, Refusal> {
    let (schedule, stamper) = (editor.schedule(), editor.stamper);
    let counted = editor.parts_mut().enumerate();
    for (_, part) in
        counted.filter(|&(index, _)| schedule.master == Some(index) || schedule.is_override_in_force(index))
    {
        stamper.touch(part, weight);
    }
    editor.finish()
}
