//! Removes values from a series' EXDATE and RDATE lines. Removing an EXDATE brings a deleted
//! occurrence back.

use super::editor::{Editor, Significance};
use super::{Changes, Effect, Field, Refusal, Target, refuse};
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::moment::Moment;
use crate::calendar::schedule::{items, read_item};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone_resolver::ZoneResolver;
use std::collections::BTreeSet;

/// Brings back the deleted occurrences that `changes.restore` names.
pub fn undelete(
    editor: &mut Editor,
    target: Target,
    changes: &Changes,
    effect: &mut Effect,
) -> Result<(), Refusal> {
    if changes.restore.is_empty() {
        return Ok(());
    }
    let (schedule, zone) = (
        editor.schedule(),
        changes.zone.as_ref().unwrap_or(editor.context.viewer),
    );
    let (master, first) = match schedule.master.zip(schedule.anchor()) {
        Some(series) if !matches!(target, Target::Occurrence(_)) => series,
        _ => {
            return refuse(
                "`restore` is for a series. Give its series_id, or scope entire_series.",
            );
        }
    };
    let names = |typed: TimeArgument, slot: When| match typed {
        TimeArgument::Date(day) => zone.wall_of(slot).start_of_day() == day,
        _ => slot == When::At(typed.instant(zone)),
    };
    let deleted = schedule.deleted_slots(&Budget::for_one_series());
    let (back, kept): (Vec<_>, Vec<_>) = deleted
        .into_iter()
        .partition(|&slot| changes.restore.iter().any(|&typed| names(typed, slot)));
    if let Some(typed) = changes
        .restore
        .iter()
        .find(|&&typed| !back.iter().any(|&slot| names(typed, slot)))
    {
        let day = zone.wall(typed.instant(zone)).readable_date();
        return refuse(format!(
            "`restore` names no deleted occurrence on {day}. get_event lists them as \
             `deleted_occurrences`."
        ));
    }
    drop_exclusions(editor, master, first, &back, &kept)?;
    editor.touch(master, Significance::Significant)?;
    editor.refresh()?;
    if back.iter().any(|&slot| editor.schedule().is_excluded(slot)) {
        return refuse(
            "That occurrence was deleted with its whole day. Give the date alone in `restore`.",
        );
    }
    effect.note(Field::Restore);
    effect.restored = back;
    Ok(())
}

/// Removes the EXDATE values that name a `lost` slot and no `kept` one. A value that is a date
/// names every slot of its day.
pub fn drop_exclusions(
    editor: &mut Editor,
    master: usize,
    first: &Moment,
    lost: &[When],
    kept: &[When],
) -> Result<(), Refusal> {
    let with_days = |slots: &[When]| -> BTreeSet<_> {
        slots
            .iter()
            .flat_map(|&slot| [slot, When::Day(first.frame.zone.wall_of(slot).date())])
            .collect()
    };
    let unwanted = &with_days(lost) - &with_days(kept);
    drop_dates(editor, master, first, "EXDATE", |written, slot| {
        unwanted.contains(&if written.frame.is_date() {
            written.when()
        } else {
            slot
        })
    })
}

/// Removes some values from the master's lines with this name, which is EXDATE or RDATE. `unwanted`
/// gets each value as it is written and as a slot. Lines without such a value keep their bytes.
pub fn drop_dates(
    editor: &mut Editor,
    master: usize,
    first: &Moment,
    name: &str,
    unwanted: impl Fn(&Moment, When) -> bool,
) -> Result<(), Refusal> {
    // The zone definitions are copied, so that they can be read while the master is changed.
    let mut definitions = Component::new("VCALENDAR", []);
    for zone in editor.entry.document.calendar.children("VTIMEZONE") {
        definitions.push_child(zone.clone());
    }
    let document = Document::new(definitions);
    let mut zones = ZoneResolver::new(&document, editor.context.viewer);
    let mut is_unwanted = |line: &Line, item: &str| {
        read_item(line, item, first, &mut zones)
            .is_some_and(|date| unwanted(&date.written, date.slot.when))
    };
    let part = editor.part_mut(master)?;
    // A line that would be left without values goes, and the others are shortened.
    part.remove_lines(|line| {
        line.is(name)
            && items(&line.value()).next().is_some()
            && items(&line.value()).all(|item| is_unwanted(line, item))
    });
    for line in part.lines_mut().filter(|line| line.is(name)) {
        let list = line.value();
        if items(&list).any(|item| is_unwanted(line, item)) {
            *line = line.with_value(
                &items(&list)
                    .filter(|item| !is_unwanted(line, item))
                    .collect::<Vec<_>>()
                    .join(","),
            );
        }
    }
    Ok(())
}
