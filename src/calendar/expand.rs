//! From a schedule to its occurrences.

use super::budget::Budget;
use super::clock::{DAY, Wall, When};
use super::moment::{Frame, Moment};
use super::schedule::Slot;
use super::{Kind, Occurrence, Schedule, Window};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// A slot costs more than a candidate: it is put through a zone and kept in memory.
const STEPS_FOR_A_SLOT: usize = 20;

impl Schedule {
    /// Everything that overlaps the window, in no particular order. Complete unless the budget ran out.
    pub fn occurrences(&self, window: &Window, budget: &Budget) -> Vec<Occurrence> {
        let overlaps = |occurrence: &Occurrence| occurrence.overlaps(self.kind, window);
        if !self.recurs() {
            let is_excluded =
                |whole: &Occurrence| whole.anchor().is_some_and(|start| self.is_excluded(start));
            return Some(self.whole())
                .filter(|whole| overlaps(whole) && !is_excluded(whole))
                .into_iter()
                .collect();
        }
        let mut found: Vec<_> = self.overridden().filter(overlaps).collect();
        let Some((master, anchor)) = self.master.zip(self.anchor()) else {
            return found;
        };

        // Each THISANDFUTURE override governs the slots up to the next one.
        let mut stretches: Vec<_> = self
            .range_overrides
            .iter()
            .map(|(&slot, &part)| (Some(slot), part))
            .collect();
        stretches.insert(0, (None, master));
        let longest_period = self
            .extra_slots
            .iter()
            .filter_map(|slot| Some(slot.length?.nominal_seconds()))
            .max()
            .unwrap_or(0);
        for (index, &(first, part)) in stretches
            .iter()
            .enumerate()
            .take_while(|_| !budget.ran_out())
        {
            let next = stretches.get(index + 1).and_then(|stretch| stretch.0);
            let length = self.parts[part]
                .length
                .map_or(0, |length| length.nominal_seconds())
                .max(longest_period);
            let shift = self.shift_of(part, anchor);
            // Dates begin in the window's zone, which may be more than a day from the viewer's.
            let slack = if anchor.frame.is_date() || self.kind == Kind::Task || first.is_some() {
                3 * DAY
            } else {
                0
            };
            let slack = slack + self.parts[part].lead_seconds();
            let zone = &anchor.frame.zone;
            // A length is exact or on the wall clock, so allow for whichever reaches further back.
            let from = zone
                .walls_around(window.from.plus(-length))
                .0
                .min(zone.walls_around(window.from).0.plus(-length));
            let to = zone.walls_around(window.to).1;
            let from = from
                .plus(-shift - slack)
                .max(first.map_or(Wall::MIN, |first| zone.wall_of(first).plus_days(-2)));
            let to = to
                .plus(slack - shift)
                .min(next.map_or(Wall::MAX, |next| zone.wall_of(next).plus_days(2)));
            if from > to {
                continue;
            }
            let slots = self.slots(from..=to, budget).filter(|slot| {
                first.is_none_or(|first| slot.when > first)
                    && next.is_none_or(|next| slot.when < next)
                    && self.is_plain(slot.when)
            });
            found.extend(
                slots
                    .map(|slot| self.instance(part, slot, anchor))
                    .filter(overlaps),
            );
        }
        found
    }

    /// The entry as written: a single one, or a series at its first start.
    pub fn whole(&self) -> Occurrence {
        self.as_written(
            self.master
                .or(self.overrides.values().next().copied())
                .unwrap_or(0),
            None,
        )
    }

    /// `None` if neither the rule nor an override has that slot, or it was deleted.
    pub fn occurrence_at(&self, slot: When, budget: &Budget) -> Option<Occurrence> {
        if self.is_excluded(slot) {
            return None;
        } else if let Some(&part) = self.overrides.get(&slot) {
            return Some(self.as_written(part, Some(slot)));
        }
        self.plain_occurrence(self.slot(slot, budget)?)
    }

    /// Every occurrence whose slot the rules give, in the order of the slots, from `from` on the series' clock.
    pub fn in_slot_order<'a>(
        &'a self,
        from: Wall,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Occurrence> + 'a {
        self.slots(from..=Wall::MAX, budget)
            .filter(|slot| !self.is_excluded(slot.when))
            .filter_map(|slot| match self.overrides.get(&slot.when) {
                Some(&part) => Some(self.as_written(part, Some(slot.when))),
                None => self.plain_occurrence(slot),
            })
    }

    /// The occurrences that have an override of their own.
    pub fn overridden(&self) -> impl Iterator<Item = Occurrence> {
        self.overrides
            .iter()
            .filter(|&(&slot, _)| !self.is_excluded(slot))
            .map(|(&slot, &part)| self.as_written(part, Some(slot)))
    }

    /// The slots that an EXDATE takes from the series, in order.
    pub fn deleted_slots(&self, budget: &Budget) -> Vec<When> {
        let Some(anchor) = self.anchor().filter(|_| self.recurs()) else {
            return Vec::new();
        };
        let walls = self
            .excluded
            .iter()
            .map(|&slot| anchor.frame.zone.wall_of(slot));
        let Some((first, last)) = walls.clone().min().zip(walls.max()) else {
            return Vec::new();
        };
        let slots = self
            .slots(first.plus_days(-1)..=last.plus_days(2), budget)
            .map(|slot| slot.when);
        slots.filter(|&slot| self.is_excluded(slot)).collect()
    }

    /// How many occurrences there are. `None` if the series has no end, or too many to count.
    pub fn count(&self) -> Option<usize> {
        if !self.rules.iter().all(|rule| rule.ends()) || self.may_hide_time() {
            return None;
        }
        let budget = Budget::for_one_series();
        let plain = self
            .slots(Wall::MIN..=Wall::MAX, &budget)
            .filter(|slot| self.is_plain(slot.when))
            .count();
        (!budget.ran_out()).then(|| plain + self.overridden().count())
    }

    /// The whole, or else the first exception of either, that is here at a time that it does not have in `other`.
    pub fn first_difference(&self, other: &Self) -> Option<Occurrence> {
        let times = |occurrence: Occurrence| (occurrence.start, occurrence.end);
        if times(self.whole()) != times(other.whole()) {
            return Some(self.whole());
        }
        let budget = Budget::for_one_series();
        let slots: BTreeSet<_> = [self, other]
            .into_iter()
            .flat_map(|one| one.overrides.keys().chain(&one.excluded))
            .collect();
        slots.into_iter().find_map(|&slot| {
            self.occurrence_at(slot, &budget)
                .filter(|&own| other.occurrence_at(slot, &budget).map(times) != Some(times(own)))
        })
    }

    /// Whether the slot has no override, and comes from a rule with COUNT or from an RDATE.
    pub fn is_counted_or_extra(&self, slot: When) -> bool {
        let is_counted = self.rules.iter().any(|rule| rule.count.is_some());
        !self.overrides.contains_key(&slot)
            && (is_counted || self.extra_slots.iter().any(|extra| extra.when == slot))
    }

    /// Whether any part, as written, starts in the window.
    pub fn is_written_in(&self, window: &Window) -> bool {
        (0..self.parts.len()).any(|part| self.as_written(part, None).overlaps(self.kind, window))
    }

    pub fn is_override(&self, occurrence: &Occurrence) -> bool {
        Some(occurrence.part) != self.master
    }

    /// The frames that an occurrence's start and end are written in.
    pub fn frames(&self, occurrence: &Occurrence) -> (Option<&Frame>, Option<&Frame>) {
        let part = &self.parts[occurrence.part];
        let start = part.anchor.as_ref().map(|anchor| &anchor.frame);
        (
            part.lead_time
                .as_ref()
                .map(|lead_time| &lead_time.frame)
                .or(start),
            part.end_frame.as_ref().or(start),
        )
    }

    /// The frame of the series' slots.
    pub fn slot_frame(&self) -> Option<&Frame> {
        let named = || {
            self.parts
                .iter()
                .find_map(|part| part.recurrence_id.as_ref())
        };
        self.anchor().or_else(named).map(|moment| &moment.frame)
    }

    /// The union of the rules and the RDATEs, in order and each once. EXDATEs are not applied.
    pub(super) fn slots<'a>(
        &'a self,
        range: RangeInclusive<Wall>,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Slot> + 'a {
        let mut sources: Vec<Box<dyn Iterator<Item = Slot>>> = Vec::new();
        if let Some(anchor) = self.anchor() {
            let at = |wall| Slot {
                when: anchor.frame.when(wall),
                wall,
                length: None,
            };
            let first_extra = self
                .extra_slots
                .partition_point(|slot| slot.wall < *range.start());
            let end = *range.end();
            sources.push(Box::new(
                self.extra_slots[first_extra..]
                    .iter()
                    .copied()
                    .take_while(move |slot| slot.wall <= end),
            ));
            if self.rules.is_empty() && range.contains(&anchor.wall) {
                sources.push(Box::new(std::iter::once(at(anchor.wall))));
            }
            for rule in &self.rules {
                sources.push(Box::new(rule.slots(anchor, range.clone(), budget).map(at)));
            }
        }
        let mut sources: Vec<_> = sources.into_iter().map(Iterator::peekable).collect();
        let mut seen = BTreeSet::new();
        std::iter::from_fn(move || {
            let heads = sources
                .iter_mut()
                .enumerate()
                .filter_map(|(index, source)| Some((source.peek()?.wall, index)));
            let (_, earliest) = heads.min()?;
            sources[earliest]
                .next()
                .filter(|_| budget.spend(STEPS_FOR_A_SLOT))
        })
        .filter(move |slot| seen.insert(slot.when) && !self.is_excluded_by_rule(slot.wall, budget))
    }

    pub(super) fn slot(&self, when: When, budget: &Budget) -> Option<Slot> {
        let zone = &self.anchor()?.frame.zone;
        let (from, to) = match when {
            When::Day(date) => (Wall::midnight(date), Wall::midnight(date).plus(DAY - 1)),
            When::At(instant) => zone.walls_around(instant),
        };
        self.slots(from..=to, budget).find(|slot| slot.when == when)
    }

    pub(super) fn is_excluded(&self, slot: When) -> bool {
        let day = || {
            self.anchor()
                .map(|anchor| When::Day(anchor.frame.zone.wall_of(slot).date()))
        };
        !self.excluded.is_empty()
            && (self.excluded.contains(&slot)
                || day().is_some_and(|day| self.excluded.contains(&day)))
    }

    fn is_excluded_by_rule(&self, wall: Wall, budget: &Budget) -> bool {
        self.anchor().is_some_and(|anchor| {
            self.excluding_rules.iter().any(|rule| {
                rule.slots(anchor, wall..=wall, budget).next().is_some()
                    && (wall != anchor.wall || rule.fires_at(anchor, budget))
            })
        })
    }

    fn is_plain(&self, slot: When) -> bool {
        !self.overrides.contains_key(&slot) && !self.is_excluded(slot)
    }

    fn as_written(&self, index: usize, slot: Option<When>) -> Occurrence {
        let part = &self.parts[index];
        let start = part
            .anchor
            .as_ref()
            .and_then(|anchor| part.start_from(anchor))
            .map(|start| start.when());
        Occurrence {
            part: index,
            slot,
            start,
            end: part
                .anchor
                .as_ref()
                .and_then(|anchor| part.end_from(anchor)),
        }
    }

    fn plain_occurrence(&self, slot: Slot) -> Option<Occurrence> {
        let range = self.range_overrides.range(..slot.when).next_back();
        Some(self.instance(
            range.map(|(_, &part)| part).or(self.master)?,
            slot,
            self.anchor()?,
        ))
    }

    /// How far a THISANDFUTURE override moves the slots that it governs, on the wall clock.
    fn shift_of(&self, index: usize, series: &Moment) -> i64 {
        let (Some(slot), Some(moved)) = (self.slot_of_part(index), &self.parts[index].anchor)
        else {
            return 0;
        };
        let zone = &series.frame.zone;
        let moved = if moved.frame.is_date() == series.frame.is_date() {
            zone.wall_of(moved.when())
        } else {
            moved.wall
        };
        moved.0 - zone.wall_of(slot).0
    }

    fn instance(&self, index: usize, slot: Slot, series: &Moment) -> Occurrence {
        let part = &self.parts[index];
        let anchor = match &part.anchor {
            Some(moved) if part.governs_later_slots => {
                let frame = if moved.frame.is_date() == series.frame.is_date() {
                    &series.frame
                } else {
                    &moved.frame
                };
                frame.at(slot.wall.plus(self.shift_of(index, series)))
            }
            _ if series.frame.when(slot.wall) == slot.when => series.frame.at(slot.wall),
            _ => series.frame.moment_at(slot.when),
        };
        let end = slot
            .length
            .map(|length| anchor.after(length))
            .or_else(|| part.end_from(&anchor));
        Occurrence {
            part: index,
            slot: Some(slot.when),
            start: part.start_from(&anchor).map(|start| start.when()),
            end,
        }
    }
}
