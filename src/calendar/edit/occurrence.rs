//! Edits one occurrence of a series.

use super::editor::{Editor, Significance};
use super::times::Role;
use super::{Changes, Context, Effect, Patch, Refusal, private, recurrence, refuse, times};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::document::Component;
use crate::calendar::moment::Moment;
use crate::calendar::part::Part;
use crate::calendar::schedule::REPEATS_FROM;
use crate::calendar::{Entry, Occurrence, Schedule};

/// Finds the occurrence at a slot, and refuses if there is none or it cannot be edited alone.
fn find(schedule: &Schedule, slot: When) -> Result<Occurrence, Refusal> {
    let Some(occurrence) = schedule.occurrence_at(slot, &Budget::for_one_series()) else {
        return refuse("The series has no such occurrence. List it again for current ids.");
    };
    if schedule
        .overrides
        .get(&slot)
        .is_some_and(|&part| schedule.parts[part].governs_later_slots)
    {
        return refuse(
            "This occurrence carries a change to all later ones (RANGE=THISANDFUTURE), so it \
             cannot be edited alone. Use a calendar app.",
        );
    }
    Ok(occurrence)
}

/// Writes a slot in the form of the series' start, as RECURRENCE-ID and EXDATE must have it.
pub fn slot_as_stored(schedule: &Schedule, anchor: &Moment, slot: When) -> Moment {
    let by_rule = schedule
        .slot(slot, &Budget::for_one_series())
        .map(|found| anchor.frame.at(found.wall));
    by_rule
        .filter(|moment| moment.when() == slot)
        .unwrap_or_else(|| anchor.frame.moment_at(slot))
}

/// Gives the index of the slot's override. If there is none, it adds one that says the same as the
/// series.
pub fn override_for(editor: &mut Editor, slot: When) -> Result<usize, Refusal> {
    let schedule = editor.schedule();
    let occurrence = find(&schedule, slot)?;
    let model = &schedule.parts[occurrence.part];
    let anchor = if model.lead_time.is_some() {
        occurrence.end
    } else {
        occurrence.anchor()
    };
    if schedule.overrides.contains_key(&slot) {
        return Ok(occurrence.part);
    }
    let (Some(series), Some(start)) = (schedule.anchor(), anchor) else {
        return Ok(occurrence.part);
    };
    let anchor = model
        .anchor
        .as_ref()
        .unwrap_or(series)
        .frame
        .moment_at(start);
    let length = match occurrence.end {
        Some(end) if model.end_from(&anchor) != Some(end) => Some(anchor.until(end)),
        _ => model.length,
    };

    let mut part = editor.entry.part_of(&occurrence).clone();
    remove_recurrence(&mut part);
    private::forget_times(&mut part);
    part.add(slot_as_stored(&schedule, series, slot).line("RECURRENCE-ID"));
    times::write(
        &mut part,
        schedule.kind,
        &Part {
            length,
            ..model.anchored_at(anchor)
        },
    );
    editor.entry.document.calendar.push_child(part);
    editor.refresh()?;
    Ok(schedule.parts.len())
}

/// Applies new times to one occurrence, and returns the index of its override.
pub fn reschedule(
    editor: &mut Editor,
    slot: When,
    changes: &Changes,
    effect: &mut Effect,
) -> Result<usize, Refusal> {
    let keeps_the_rule = match &changes.recurrence {
        Patch::Keep => true,
        Patch::Set(text) => recurrence::is_rule_of(&editor.schedule(), text),
        Patch::Clear => false,
    };
    if !keeps_the_rule {
        return refuse(
            "One occurrence has no rule of its own. To change `recurrence`, use the entry's \
             series_id, or for an event the scope entire_series.",
        );
    }
    let index = override_for(editor, slot)?;
    let (kind, old) = (editor.kind(), editor.schedule().parts[index].clone());
    let new = times::resolve(kind, &old, changes, Role::Occurrence, editor.context.viewer)?;
    if new.anchor.is_none() {
        return refuse(
            "An occurrence needs a `start` or a `due`. Keep one, or delete the occurrence.",
        );
    }
    if times::note_changes(kind, &old, &new, changes, effect) {
        editor.write_times(index, &new)?;
    }
    effect.slot = Some(slot);
    Ok(index)
}

/// Moves an override to its new slot, after the series got a new start through that very
/// occurrence. The user named its new time, so it goes there even if it had been moved on its own.
pub fn rejoin_series(
    editor: &mut Editor,
    changes: &Changes,
    effect: &mut Effect,
) -> Result<(), Refusal> {
    let schedule = editor.schedule();
    if changes.start.is_keep() || schedule.has_this_and_future() {
        return Ok(());
    }
    let (Some(slot), Some(series), Some(first)) =
        (effect.slot, schedule.master_part(), schedule.anchor())
    else {
        return Ok(());
    };
    let Some(&index) = schedule.overrides.get(&slot) else {
        return Ok(());
    };
    let (old, start) = (
        &schedule.parts[index],
        slot_as_stored(&schedule, first, slot),
    );
    let keeps_length = changes.end.is_keep()
        && old
            .anchor
            .as_ref()
            .is_some_and(|own| own.frame.is_date() == start.frame.is_date());
    let new = if keeps_length { old } else { series }.anchored_at(start);
    if times::note_changes(schedule.kind, old, &new, changes, effect) {
        editor.write_times(index, &new)?;
    }
    Ok(())
}

/// Deletes the occurrence at a slot. Returns `None` if it was the last one, so that the whole entry
/// should be deleted.
pub fn delete_occurrence(
    entry: &Entry,
    slot: When,
    context: Context,
) -> Result<Option<Entry>, Refusal> {
    let mut editor = Editor::open(entry, context)?;
    let schedule = editor.schedule();
    find(&schedule, slot)?;
    let budget = Budget::for_one_series();
    let mut all = schedule
        .overridden()
        .chain(schedule.in_slot_order(Wall::MIN, &budget));
    let is_the_last = all.all(|other| other.slot == Some(slot)) && !budget.ran_out();
    if is_the_last && !schedule.may_hide_time() {
        return Ok(None);
    }
    if let Some((master, anchor)) = schedule.master.zip(schedule.anchor()) {
        editor
            .part_mut(master)?
            .add(slot_as_stored(&schedule, anchor, slot).line("EXDATE"));
        editor.touch(master, Significance::Significant)?;
    }
    editor.remove_parts(|index| schedule.slot_of_part(index) == Some(slot));
    let edited = editor.finish()?;
    // An entry with no rule and no override is read as a single one, whose EXDATEs are ignored. So
    // its first start would appear again, although it is deleted.
    if is_the_last && !edited.schedule.recurs() {
        return refuse(
            "This is the only occurrence that can be read, but the entry is damaged and may have \
             others. Delete the whole series, or repair it in a calendar app.",
        );
    }
    Ok(Some(edited))
}

/// Removes the lines that make a part a series or an override.
pub fn remove_recurrence(part: &mut Component) {
    let names = [
        "RECURRENCE-ID",
        "RRULE",
        "RDATE",
        "EXDATE",
        "EXRULE",
        REPEATS_FROM,
    ];
    part.remove_lines(|line| names.iter().any(|name| line.is(name)));
}
