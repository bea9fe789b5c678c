//! Takes a series' RDATEs, EXDATEs, overrides and UNTIL along when it gets new times or a new rule.

use super::date_lists::drop_exclusions;
use super::editor::{Editor, Significance};
use super::shift::Shift;
use super::{Effect, Refusal, derived, refuse, times};
use crate::calendar::Schedule;
use crate::calendar::clock::{Wall, When};
use crate::calendar::document::Component;
use crate::calendar::moment::Moment;
use crate::calendar::part::Part;
use crate::calendar::rule::{Rule, with_part};
use std::collections::{BTreeMap, BTreeSet};

/// Moves each exception to its new slot, and drops those whose slots the series no longer has. The
/// master already has its new start and rule, and `old` is the schedule from before.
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

    // An exception is lost if the new rule does not give its new slot.
    let is_lost = |slot: When| {
        slot_map
            .slots
            .get(&slot)
            .is_some_and(|new_slot| !reached.contains(&new_slot.when()))
    };
    if shift.has_moved && slot_map.has_collision(&overridden, &new) {
        return inexact();
    }

    // The deleted slots follow first.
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

    // Then the overrides follow, and those that are lost are removed.
    let (kind, stamper, context) = (editor.kind(), editor.stamper, editor.context);
    let mut side_effects = Vec::new();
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
            side_effects.extend(derived::follow_times(part, &old.parts[index], new, context));
        }
        if (shift.has_moved || new.is_some()) && old.is_override_in_force(index) {
            stamper.touch(part, Significance::Significant);
        }
    }
    editor.side_effects.extend(side_effects);
    editor.remove_parts(|index| old.slot_of_part(index).is_some_and(is_lost));
    editor.hidden = editor
        .hidden
        .iter()
        .map(|&slot| slot_map.new_slot(slot).when())
        .collect();
    let lost_overrides = old
        .overridden()
        .filter(|other| other.slot.is_some_and(is_lost));
    effect.dropped_exceptions = lost.len() + lost_overrides.count();
    effect.slot = effect
        .slot
        .filter(|&slot| !is_lost(slot))
        .map(|slot| slot_map.new_slot(slot).when());
    Ok(())
}

/// Gives an override's times once it has followed its series, or `None` if they stay the same. An
/// override that was moved away from its slot does not follow.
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
    let model = if had_series_length || changes_type {
        new_series
    } else {
        old
    };
    let new = model.anchored_at(new_slot.clone());
    let ends = |part: &Part| part.end().map(|end| end.when());
    let is_respelled = old_series
        .anchor
        .as_ref()
        .is_some_and(|series| series.frame.form != new_slot.frame.form);
    (new_slot.when() != old_slot || ends(&new) != ends(old) || is_respelled).then_some(new)
}

/// Refuses a move after which two occurrences would share a slot.
fn inexact<T>() -> Result<T, Refusal> {
    refuse(
        "At the new time, two occurrences of this series would fall together. Choose another \
         time, or move single occurrences.",
    )
}

/// Says where the slots of the old series lie in the new one.
struct SlotMap<'a> {
    /// The new slot for each old one that is overridden, deleted, from an RDATE, or named by the
    /// edit.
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
        let paired = shift.paired_slots(horizon);
        let mut slots = BTreeMap::new();
        for slot in old.slots(Wall::MIN..=horizon, &shift.budget) {
            if !wanted.contains(&slot.when) && !old.is_excluded(slot.when) {
                continue;
            }
            let wall = match paired.get(&slot.when) {
                Some(&wall) => wall,
                None => shift.by_same_distance(slot.wall),
            };
            let mut new_slot = shift.first.frame.at(wall);
            if !shift.has_moved && new_slot.when() != slot.when {
                // The series stays where it is, but its wall clock cannot name this slot.
                new_slot = old_first.frame.moment_at(slot.when);
            }
            slots.insert(slot.when, new_slot);
        }
        Self {
            slots,
            old_first,
            shift,
        }
    }

    /// Whether two overrides would share a slot, or one that had no slot would come to replace an
    /// occurrence of the `new` series.
    fn has_collision(&self, overridden: &BTreeSet<When>, new: &Schedule) -> bool {
        let distinct: BTreeSet<_> = overridden
            .iter()
            .map(|&slot| self.new_slot(slot).when())
            .collect();
        let lands_on_a_slot = |&slot: &When| {
            !self.slots.contains_key(&slot)
                && new
                    .slot(self.new_slot(slot).when(), &self.shift.budget)
                    .is_some()
        };
        distinct.len() < overridden.len() || overridden.iter().any(lands_on_a_slot)
    }

    /// The new slot for an old one. An override whose slot the series does not have moves by the
    /// same distance as the series.
    fn new_slot(&self, slot: When) -> Moment {
        if let Some(new_slot) = self.slots.get(&slot) {
            return new_slot.clone();
        }
        let old_wall = self.old_first.frame.zone.wall_of(slot);
        self.shift
            .first
            .frame
            .at(self.shift.by_same_distance(old_wall))
    }
}

/// Moves the master's UNTIL and RDATEs.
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
        let length = slot.length.filter(|_| !new_slot.frame.is_date());
        lines.push(new_slot.line_with_length("RDATE", length));
    }
    master.remove("RDATE");
    master.add_all(lines);
    Ok(())
}
