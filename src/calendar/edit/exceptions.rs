//! Taking a series' RDATEs, EXDATEs, overrides and UNTIL along to its new times or rule.

use super::editor::{Editor, Significance};
use super::shift::Shift;
use super::{Changes, Effect, Field, Refusal, Target, derived, refuse, times};
use crate::calendar::Schedule;
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::moment::Moment;
use crate::calendar::part::Part;
use crate::calendar::rule::{Rule, with_part};
use crate::calendar::schedule::{items, read_item};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone_resolver::ZoneResolver;
use std::collections::{BTreeMap, BTreeSet};

/// The master already has its new start and rule; `old` is the schedule from before.
pub fn carry_over(
    editor: &mut Editor,
    old: &Schedule,
    shift: &Shift,
    new_times: &Part,
    effect: &mut Effect,
) -> Result<(), Refusal> {
    let Some((master, old_first)) = old.master.zip(old.anchor()) else {
        return Ok(());
    };
    let overridden: BTreeSet<_> = (0..old.parts.len())
        .filter_map(|index| old.slot_of_part(index))
        .collect();
    let slot_map = SlotMap::new(old, old_first, shift, &overridden, effect.slot);
    if shift.has_moved {
        move_own_dates(editor.part_mut(master)?, old, shift, &slot_map)?;
    }
    let Ok(new) = Schedule::read(&editor.entry.document, editor.context.viewer) else {
        return inexact();
    };
    let last = slot_map
        .slots
        .values()
        .map(|new_slot| new_slot.wall)
        .max()
        .unwrap_or(Wall::MIN);
    let reached: BTreeSet<_> = new
        .slots(Wall::MIN..=last, &shift.budget)
        .map(|slot| slot.when)
        .collect();
    shift.require_budget()?;

    let is_lost = |slot: When| {
        slot_map
            .slots
            .get(&slot)
            .is_some_and(|new_slot| !reached.contains(&new_slot.when()))
    };
    let lands_on_a_slot = |slot: &When| {
        !slot_map.slots.contains_key(slot)
            && new
                .slot(slot_map.new_slot(*slot).when(), &shift.budget)
                .is_some()
    };
    let distinct: BTreeSet<_> = overridden
        .iter()
        .map(|&slot| slot_map.new_slot(slot).when())
        .collect();
    if shift.has_moved
        && (distinct.len() < overridden.len() || overridden.iter().any(lands_on_a_slot))
    {
        return inexact();
    }

    let (lost, kept): (Vec<_>, Vec<_>) = slot_map
        .slots
        .keys()
        .copied()
        .filter(|&slot| old.is_excluded(slot))
        .partition(|&slot| is_lost(slot));
    if shift.has_moved {
        let part = editor.part_mut(master)?;
        part.remove("EXDATE");
        part.add_all(
            kept.iter()
                .map(|&slot| slot_map.new_slot(slot).line("EXDATE")),
        );
    } else {
        drop_exclusions(editor, master, old_first, &lost, &kept)?;
    }

    let (kind, stamper, context, mut derived) =
        (editor.kind(), editor.stamper, editor.context, Vec::new());
    for (index, part) in editor.parts_mut().enumerate() {
        let Some(slot) = old.slot_of_part(index).filter(|&slot| !is_lost(slot)) else {
            continue;
        };
        let new_slot = slot_map.new_slot(slot);
        let new = times_after_following(
            &old.parts[index],
            slot,
            &old.parts[master],
            new_times,
            &new_slot,
        );
        if shift.has_moved {
            times::set(part, "RECURRENCE-ID", Some(&new_slot));
        }
        if let Some(new) = &new {
            times::write(part, kind, new);
            derived.extend(derived::follow_times(part, &old.parts[index], new, context));
        }
        if (shift.has_moved || new.is_some()) && old.is_override_in_force(index) {
            stamper.touch(part, Significance::Significant);
        }
    }
    editor.side_effects.extend(derived);
    editor.remove_parts(|index| old.slot_of_part(index).is_some_and(is_lost));
    editor.hidden = editor
        .hidden
        .iter()
        .map(|&slot| slot_map.new_slot(slot).when())
        .collect();
    effect.dropped_exceptions = lost.len()
        + old
            .overridden()
            .filter_map(|other| other.slot)
            .filter(|&slot| is_lost(slot))
            .count();
    effect.slot = effect
        .slot
        .filter(|&slot| !is_lost(slot))
        .map(|slot| slot_map.new_slot(slot).when());
    Ok(())
}

/// The times that an override has once it has followed its series, if they differ.
fn times_after_following(
    old: &Part,
    old_slot: When,
    old_series: &Part,
    new_series: &Part,
    new_slot: &Moment,
) -> Option<Part> {
    let anchor = old
        .anchor
        .as_ref()
        .filter(|anchor| anchor.when() == old_slot)?;
    let had_series_length = old.end_from(anchor) == old_series.end_from(anchor);
    let changes_type = anchor.frame.is_date() != new_slot.frame.is_date();
    let new = if had_series_length || changes_type {
        new_series
    } else {
        old
    }
    .anchored_at(new_slot.clone());
    let ends = |part: &Part| part.end().map(|end| end.when());
    let is_respelled = old_series
        .anchor
        .as_ref()
        .is_some_and(|series| series.frame.form != new_slot.frame.form);
    (new_slot.when() != old_slot || ends(&new) != ends(old) || is_respelled).then_some(new)
}

fn inexact<T>() -> Result<T, Refusal> {
    refuse(
        "At the new time, two occurrences of this series would fall together. Choose another time, or move single occurrences.",
    )
}

struct SlotMap<'a> {
    /// The new place of each old slot that is an exception, or was named.
    slots: BTreeMap<When, Moment>,
    old_first: &'a Moment,
    shift: &'a Shift,
}

impl<'a> SlotMap<'a> {
    fn new(
        old: &Schedule,
        old_first: &'a Moment,
        shift: &'a Shift,
        overridden: &BTreeSet<When>,
        named: Option<When>,
    ) -> Self {
        let mut wanted: BTreeSet<_> = old
            .extra_slots
            .iter()
            .map(|slot| slot.when)
            .chain(named)
            .collect();
        wanted.extend(overridden);
        let last = wanted
            .iter()
            .chain(&old.excluded)
            .map(|&slot| old_first.frame.zone.wall_of(slot))
            .max();
        let horizon = last.map_or(Wall::MIN, |last| last.plus_days(1));
        let counted = shift.paired_slots(horizon);
        let slots = old
            .slots(Wall::MIN..=horizon, &shift.budget)
            .filter(|slot| wanted.contains(&slot.when) || old.is_excluded(slot.when));
        let slots = slots.map(|slot| {
            let new_slot = shift.first.frame.at(counted
                .get(&slot.when)
                .copied()
                .unwrap_or_else(|| shift.by_same_distance(slot.wall)));
            (
                slot.when,
                if shift.has_moved || new_slot.when() == slot.when {
                    new_slot
                } else {
                    old_first.frame.moment_at(slot.when)
                },
            )
        });
        Self {
            slots: slots.collect(),
            old_first,
            shift,
        }
    }

    /// Also for an override whose slot the series does not have.
    fn new_slot(&self, slot: When) -> Moment {
        let by_same_distance = || {
            self.shift.first.frame.at(self
                .shift
                .by_same_distance(self.old_first.frame.zone.wall_of(slot)))
        };
        self.slots
            .get(&slot)
            .cloned()
            .unwrap_or_else(by_same_distance)
    }
}

/// Moves UNTIL and the RDATEs.
fn move_own_dates(
    master: &mut Component,
    old: &Schedule,
    shift: &Shift,
    slot_map: &SlotMap,
) -> Result<(), Refusal> {
    if let Some(until) = shift.new_until()? {
        for line in master.lines_mut().filter(|line| line.is("RRULE")) {
            *line = line.with_value(&with_part(&line.value(), "UNTIL", &until));
        }
    }
    let distinct: BTreeSet<_> = slot_map.slots.values().map(Moment::when).collect();
    if distinct.len() < slot_map.slots.len() {
        return inexact();
    }
    let rule = master
        .line("RRULE")
        .and_then(|line| Rule::parse(&line.value()).ok());
    let is_given = |rule: Option<&Rule>, first: &Moment, wall: Wall| {
        wall == first.wall
            || rule.is_some_and(|rule| {
                rule.slots(first, wall..=wall, &shift.budget)
                    .next()
                    .is_some()
            })
    };
    let mut lines = Vec::new();
    for slot in &old.extra_slots {
        let new_slot = slot_map.new_slot(slot.when);
        if is_given(rule.as_ref(), &shift.first, new_slot.wall)
            && !is_given(old.rules.first(), slot_map.old_first, slot.wall)
        {
            return inexact();
        }
        let line = new_slot.line("RDATE");
        lines.push(match slot.length.filter(|_| !new_slot.frame.is_date()) {
            Some(length) => line
                .with_parameter("VALUE", Some("PERIOD"))
                .with_value(&format!("{}/{length}", new_slot.value())),
            None => line,
        });
    }
    master.remove("RDATE");
    master.add_all(lines);
    Ok(())
}

/// Undeletes the occurrences that `changes` name.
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
    let series = schedule
        .master
        .zip(schedule.anchor())
        .filter(|_| !matches!(target, Target::Occurrence(_)));
    let Some((master, first)) = series else {
        return refuse("`restore` is for a series. Give its series_id, or scope entire_series.");
    };
    let names = |typed: TimeArgument, slot: When| match typed {
        TimeArgument::Date(day) => zone.wall_of(slot).start_of_day() == day,
        _ => slot == When::At(typed.instant(zone)),
    };
    let (back, kept): (Vec<_>, Vec<_>) = (schedule
        .deleted_slots(&Budget::for_one_series())
        .into_iter())
    .partition(|&slot| changes.restore.iter().any(|&typed| names(typed, slot)));
    if let Some(typed) = changes
        .restore
        .iter()
        .find(|&&typed| !back.iter().any(|&slot| names(typed, slot)))
    {
        let day = zone.wall(typed.instant(zone)).readable_date();
        return refuse(format!(
            "`restore` names no deleted occurrence on {day}. get_event lists them as `deleted_occurrences`."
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

/// Removes the EXDATE values that only name `lost` slots, and leaves the other lines' bytes alone.
fn drop_exclusions(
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

/// Removes some values of the master's EXDATE or RDATE lines. `unwanted` gets each as written and as a slot.
pub fn drop_dates(
    editor: &mut Editor,
    master: usize,
    first: &Moment,
    name: &str,
    unwanted: impl Fn(&Moment, When) -> bool,
) -> Result<(), Refusal> {
    let mut definitions = Component::new("VCALENDAR", []);
    editor
        .entry
        .document
        .calendar
        .children("VTIMEZONE")
        .for_each(|zone| definitions.push_child(zone.clone()));
    let document = Document::new(definitions);
    let mut zones = ZoneResolver::new(&document, editor.context.viewer);
    let mut is_unwanted = |line: &Line, item: &str| {
        read_item(line, item, first, &mut zones)
            .is_some_and(|(written, slot)| unwanted(&written, slot.when))
    };
    let part = editor.part_mut(master)?;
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
