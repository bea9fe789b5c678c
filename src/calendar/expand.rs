//! Expands a schedule into its occurrences.

use super::budget::Budget;
use super::clock::{DAY, Wall, When};
use super::moment::{Frame, Moment};
use super::schedule::Slot;
use super::value::Length;
use super::{Kind, Occurrence, Schedule, Window};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// What a slot costs. That is more than a candidate that a rule rejects, because a slot is put
/// through a zone and kept in memory.
const STEPS_FOR_A_SLOT: usize = 20;

/// The slots of a series that one part describes. A series is a single stretch, unless overrides
/// with RANGE=THISANDFUTURE divide it.
#[derive(Clone, Copy)]
struct Stretch {
    /// The index of the master, or of the override with which the stretch begins.
    part: usize,
    /// The slot of that override. The master's stretch has none.
    after: Option<When>,
    /// The slot at which the next stretch begins.
    before: Option<When>,
}

impl Stretch {
    fn contains(self, slot: When) -> bool {
        self.after.is_none_or(|after| slot > after)
            && self.before.is_none_or(|before| slot < before)
    }
}

impl Schedule {
    /// Finds every occurrence that overlaps the window, in no particular order. The list is
    /// complete unless the budget ran out.
    pub fn occurrences(&self, window: &Window, budget: &Budget) -> Vec<Occurrence> {
        let overlaps = |occurrence: &Occurrence| occurrence.overlaps(self.kind, window);
        if !self.recurs() {
            let whole = self.whole();
            let is_excluded = || whole.anchor().is_some_and(|start| self.is_excluded(start));
            return if overlaps(&whole) && !is_excluded() {
                vec![whole]
            } else {
                Vec::new()
            };
        }
        let mut found: Vec<_> = self.overridden().filter(overlaps).collect();
        let Some((master, anchor)) = self.master.zip(self.anchor()) else {
            return found;
        };
        let longest_period = self
            .extra_slots
            .iter()
            .filter_map(|slot| slot.length.map(Length::nominal_seconds))
            .max()
            .unwrap_or(0);
        for stretch in self.stretches(master) {
            if budget.ran_out() {
                break;
            }
            let range = self.range_to_search(stretch, anchor, window, longest_period);
            if range.is_empty() {
                continue;
            }
            for slot in self.slots(range, budget) {
                if stretch.contains(slot.when) && self.is_plain(slot.when) {
                    let occurrence = self.instance(stretch.part, slot, anchor);
                    if overlaps(&occurrence) {
                        found.push(occurrence);
                    }
                }
            }
        }
        found
    }

    /// Divides the series at each override that also changes the later slots.
    fn stretches(&self, master: usize) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        let (mut part, mut after) = (master, None);
        for (&slot, &next_part) in &self.range_overrides {
            stretches.push(Stretch {
                part,
                after,
                before: Some(slot),
            });
            (part, after) = (next_part, Some(slot));
        }
        stretches.push(Stretch {
            part,
            after,
            before: None,
        });
        stretches
    }

    /// The wall times at which a slot of the stretch must lie for its occurrence to reach the
    /// window. The range errs on the wide side. `longest_period` is the length in seconds of the
    /// longest RDATE that has a length of its own.
    fn range_to_search(
        &self,
        stretch: Stretch,
        anchor: &Moment,
        window: &Window,
        longest_period: i64,
    ) -> RangeInclusive<Wall> {
        let (part, zone) = (&self.parts[stretch.part], &anchor.frame.zone);
        let length = part
            .length
            .map_or(0, Length::nominal_seconds)
            .max(longest_period);
        let shift = self.shift_of(stretch.part, anchor);
        // Dates begin in the window's zone, which may be more than a day from the viewer's.
        let may_have_dates =
            anchor.frame.is_date() || self.kind == Kind::Task || stretch.after.is_some();
        let slack = part.lead_seconds() + if may_have_dates { 3 * DAY } else { 0 };

        // A length is exact or on the wall clock, so allow for whichever reaches further back.
        let (by_exact_length, _) = zone.walls_around(window.from.plus(-length));
        let (window_start, _) = zone.walls_around(window.from);
        let (_, window_end) = zone.walls_around(window.to);
        let from = by_exact_length
            .min(window_start.plus(-length))
            .plus(-shift - slack);
        let to = window_end.plus(slack - shift);

        let stretch_start = stretch
            .after
            .map_or(Wall::MIN, |slot| zone.wall_of(slot).plus_days(-2));
        let stretch_end = stretch
            .before
            .map_or(Wall::MAX, |slot| zone.wall_of(slot).plus_days(2));
        from.max(stretch_start)..=to.min(stretch_end)
    }

    /// The entry as it is written: a single entry, or a series at its first start.
    pub fn whole(&self) -> Occurrence {
        let first_override = self.overrides.values().next().copied();
        self.as_written(self.master.or(first_override).unwrap_or(0), None)
    }

    /// Finds the occurrence at a slot. Returns `None` if neither the rule nor an override has that
    /// slot, or if it was deleted.
    pub fn occurrence_at(&self, slot: When, budget: &Budget) -> Option<Occurrence> {
        if self.is_excluded(slot) {
            return None;
        } else if let Some(&part) = self.overrides.get(&slot) {
            return Some(self.as_written(part, Some(slot)));
        }
        self.plain_occurrence(self.slot(slot, budget)?)
    }

    /// Finds the occurrence at a slot, or gives the entry as a whole if there is no slot.
    pub(super) fn occurrence_or_whole(
        &self,
        slot: Option<When>,
        budget: &Budget,
    ) -> Option<Occurrence> {
        match slot {
            Some(slot) => self.occurrence_at(slot, budget),
            None => Some(self.whole()),
        }
    }

    /// Lists the occurrences in the order of their slots, beginning at `from` on the series' clock.
    /// An override whose slot the series does not have is left out.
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

    /// Counts the occurrences. Returns `None` if the series has no end, if a part of it cannot be
    /// read, or if it has too many to count.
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

    /// Finds an occurrence of this schedule whose times differ in `other`. It looks at the entry as
    /// a whole, and then at each slot that either schedule overrides or deletes.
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

    /// Whether the times that are written in any part overlap the window.
    pub fn is_written_in(&self, window: &Window) -> bool {
        (0..self.parts.len()).any(|part| self.as_written(part, None).overlaps(self.kind, window))
    }

    /// Whether an override describes the occurrence, and not the master.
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

    /// The frame in which the series' slots are written.
    pub fn slot_frame(&self) -> Option<&Frame> {
        let named = || {
            self.parts
                .iter()
                .find_map(|part| part.recurrence_id.as_ref())
        };
        self.anchor().or_else(named).map(|moment| &moment.frame)
    }

    /// The slots in `range` that the rules and the RDATEs give, in order and each once. Slots that
    /// an EXDATE deletes are included.
    pub(super) fn slots<'a>(
        &'a self,
        range: RangeInclusive<Wall>,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Slot> + 'a {
        let mut sources: Vec<_> = self
            .slot_sources(range, budget)
            .into_iter()
            .map(Iterator::peekable)
            .collect();
        let mut seen = BTreeSet::new();
        // Each source is in order, so taking the earliest of their next slots merges them.
        std::iter::from_fn(move || {
            let heads = sources
                .iter_mut()
                .enumerate()
                .filter_map(|(index, source)| Some((source.peek()?.wall, index)));
            let (_, earliest) = heads.min()?;
            let slot = sources[earliest].next()?;
            budget.spend(STEPS_FOR_A_SLOT).then_some(slot)
        })
        .filter(move |slot| seen.insert(slot.when) && !self.is_excluded_by_rule(slot.wall, budget))
    }

    /// Gives the slots in `range` of the RDATEs and of each rule, as separate lists that are each
    /// in order.
    fn slot_sources<'a>(
        &'a self,
        range: RangeInclusive<Wall>,
        budget: &'a Budget,
    ) -> Vec<Box<dyn Iterator<Item = Slot> + 'a>> {
        let Some(anchor) = self.anchor() else {
            return Vec::new();
        };
        let at = |wall| Slot {
            when: anchor.frame.when(wall),
            wall,
            length: None,
        };
        let (start, end) = (*range.start(), *range.end());
        let first_extra = self.extra_slots.partition_point(|slot| slot.wall < start);
        let extra = self.extra_slots[first_extra..]
            .iter()
            .copied()
            .take_while(move |slot| slot.wall <= end);
        let mut sources: Vec<Box<dyn Iterator<Item = Slot>>> = vec![Box::new(extra)];
        // The start is a slot even without a rule.
        if self.rules.is_empty() && range.contains(&anchor.wall) {
            sources.push(Box::new(std::iter::once(at(anchor.wall))));
        }
        for rule in &self.rules {
            sources.push(Box::new(rule.slots(anchor, range.clone(), budget).map(at)));
        }
        sources
    }

    /// Finds the slot at `when`, if the rules or the RDATEs give one there.
    pub(super) fn slot(&self, when: When, budget: &Budget) -> Option<Slot> {
        let zone = &self.anchor()?.frame.zone;
        let (from, to) = match when {
            When::Day(date) => (Wall::midnight(date), Wall::midnight(date).plus(DAY - 1)),
            When::At(instant) => zone.walls_around(instant),
        };
        self.slots(from..=to, budget).find(|slot| slot.when == when)
    }

    /// Whether an EXDATE deletes the slot, or its whole day.
    pub(super) fn is_excluded(&self, slot: When) -> bool {
        let day = || {
            self.anchor()
                .map(|anchor| When::Day(anchor.frame.zone.wall_of(slot).date()))
        };
        !self.excluded.is_empty()
            && (self.excluded.contains(&slot)
                || day().is_some_and(|day| self.excluded.contains(&day)))
    }

    /// Whether an EXRULE deletes the slot at this wall time.
    fn is_excluded_by_rule(&self, wall: Wall, budget: &Budget) -> bool {
        self.anchor().is_some_and(|anchor| {
            self.excluding_rules.iter().any(|rule| {
                // `slots` gives the start whether or not the rule fires there.
                rule.slots(anchor, wall..=wall, budget).next().is_some()
                    && (wall != anchor.wall || rule.fires_at(anchor, budget))
            })
        })
    }

    /// Whether the slot is neither overridden nor deleted.
    fn is_plain(&self, slot: When) -> bool {
        !self.overrides.contains_key(&slot) && !self.is_excluded(slot)
    }

    /// The occurrence at the times that are written in the part at `index`.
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

    /// The occurrence at a slot that has no override of its own.
    fn plain_occurrence(&self, slot: Slot) -> Option<Occurrence> {
        // The latest earlier override that changes the later slots describes it, or else the
        // master.
        let part = match self.range_overrides.range(..slot.when).next_back() {
            Some((_, &part)) => part,
            None => self.master?,
        };
        Some(self.instance(part, slot, self.anchor()?))
    }

    /// The seconds on the wall clock by which the override at `index` has moved its slot. With
    /// RANGE=THISANDFUTURE, the later slots move as far. For the master it is zero.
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

    /// The occurrence that results from repeating the part at `index` at a slot. `series` is the
    /// first start of the series.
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
            // The slot is in the second pass of a repeated hour, which its wall time cannot name.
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
