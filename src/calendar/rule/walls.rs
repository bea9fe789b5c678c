//! Steps through a rule's periods on the wall clock. It jumps straight to the period in which a
//! range begins.

use super::days::{Days, first_week, start_of_month, start_of_week, week_year};
use super::{Frequency, Rule, Skip};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{DAY, HOUR, MINUTE, Wall};
use crate::calendar::moment::Moment;
use std::ops::RangeInclusive;

impl Rule {
    /// The first time from `start` on at which the rule fires, ignoring COUNT and UNTIL.
    pub fn first_firing(&self, start: &Moment, budget: &Budget) -> Option<Wall> {
        Walls::new(self, start, start.wall..=Wall::MAX, budget).next()
    }

    /// Whether the rule fires at its own start. Programs do write series whose start is off the
    /// rule.
    pub fn fires_at(&self, start: &Moment, budget: &Budget) -> bool {
        Walls::new(self, start, start.wall..=start.wall, budget)
            .next()
            .is_some()
    }

    /// The series' slots within `range`, in order. The start is always the first, and counts (RFC
    /// 5545 §3.8.5.3).
    pub fn slots<'a>(
        &'a self,
        start: &'a Moment,
        range: RangeInclusive<Wall>,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Wall> + 'a {
        let (from, to) = range.into_inner();
        let last_counted = self.last_counted(start.wall);
        let to = to
            .min(self.latest_wall(&start.frame))
            .min(last_counted.unwrap_or(Wall::MAX));
        // Unless the end of COUNT could be computed, the slots must be counted from the start.
        let generate_from = if self.count.is_some() && last_counted.is_none() {
            start.wall
        } else {
            from.max(start.wall)
        };
        let later =
            Walls::new(self, start, generate_from..=to, budget).filter(|&wall| wall > start.wall);
        std::iter::once(start.wall)
            .chain(later)
            .take(self.count.map_or(usize::MAX, |count| count as usize))
            .filter(move |&wall| (from..=to).contains(&wall) && self.reaches(wall, &start.frame))
    }
}

/// An iterator over the times at which a rule fires, ignoring COUNT and UNTIL. The times of a
/// period are each of `bases` plus each of `offsets`.
pub struct Walls<'a> {
    rule: &'a Rule,
    days: Days<'a>,
    /// The times that are still wanted.
    range: RangeInclusive<Wall>,
    budget: &'a Budget,
    /// The number of the next period, as [`period_of`] counts.
    period: i64,
    /// The midnights of the current period's days that pass. For a period shorter than a day, it is
    /// the period's start.
    bases: Vec<Wall>,
    /// The seconds after a base at which the rule fires.
    offsets: Vec<i64>,
    /// With BYSETPOS, the indices that it picks from the period's times.
    picks: Vec<usize>,
    /// The indices that are still to be given, into `picks` with BYSETPOS, and else into the
    /// period's times.
    cursor: std::ops::Range<usize>,
}

impl<'a> Walls<'a> {
    pub fn new(
        rule: &'a Rule,
        start: &Moment,
        range: RangeInclusive<Wall>,
        budget: &'a Budget,
    ) -> Self {
        let offsets = if start.frame.is_date() {
            vec![0]
        } else {
            offsets(rule, start.wall, budget)
        };
        let days = Days::new(rule, start.wall.date(), budget);
        // A start near New Year may lie in another year's week. INTERVAL counts from that year only
        // if the rule gives the start, as in libical. Going one interval back keeps the rest of
        // that week within reach.
        let period = if rule.frequency == Frequency::Yearly
            && !days.passes_week_and_weekday(start.wall.date())
        {
            i64::from(start.wall.date().year()) - rule.interval
        } else {
            period_of(rule, start.wall)
        };
        let mut walls = Self {
            rule,
            days,
            range: *range.start()..=Wall::MAX.min(*range.end()),
            budget,
            period,
            bases: Vec::new(),
            offsets,
            picks: Vec::new(),
            cursor: 0..0,
        };
        // A day that stands in may lie just after its period.
        walls.skip_to(range.start().plus_days(-rule.skip.map_or(0, Skip::days)));
        walls
    }

    /// Moves on to the first period, in step with INTERVAL, that does not end before `wall`.
    fn skip_to(&mut self, wall: Wall) {
        let behind = (period_of(self.rule, wall.min(Wall::MAX.plus(1))) - self.period).max(0);
        let interval = self.rule.interval;
        let intervals_rounded_up = (behind + interval - 1) / interval;
        self.period += intervals_rounded_up * interval;
    }

    /// Works out the times of the next period. Returns `None` once the range or the budget has
    /// ended.
    fn load_next_period(&mut self) -> Option<()> {
        let (start, end) = (
            start_of(self.rule, self.period),
            start_of(self.rule, self.period + 1),
        );
        // A day that stands in may lie just before its period.
        let earliest = match self.rule.skip {
            Some(Skip::Backward) => start.plus_days(-1),
            _ => start,
        };
        if earliest > *self.range.end()
            || end <= start
            || !self.budget.spend(self.rule.positions.len())
        {
            return None;
        }
        self.period += self.rule.interval;
        self.bases.clear();
        let days = (end.day_number() - start.day_number()).max(1);
        self.days
            .select(start.start_of_day(), days, self.budget, &mut self.bases);
        self.days.add_stand_ins(start..end, &mut self.bases);
        if self.rule.frequency < Frequency::Daily {
            self.narrow_to(start);
        }

        let size = self.bases.len() * self.offsets.len();
        if self.rule.positions.is_empty() {
            self.cursor = 0..size;
        } else {
            self.picks = picked_indices(&self.rule.positions, size);
            self.cursor = 0..self.picks.len();
        }
        (!self.budget.ran_out()).then_some(())
    }

    /// Checks a period that is shorter than a day against BYHOUR, BYMINUTE and BYSECOND. If it
    /// fails, the rest of the day, hour or minute that failed is skipped.
    fn narrow_to(&mut self, start: Wall) {
        let time = start.time_of_day();
        let fails = |list: &[i64], value| !list.is_empty() && !list.contains(&value);
        let failed_unit = if self.bases.is_empty() {
            DAY
        } else if fails(&self.rule.hours, time / HOUR) {
            HOUR
        } else if self.rule.frequency < Frequency::Hourly
            && fails(&self.rule.minutes, time / MINUTE % 60)
        {
            MINUTE
        } else if self.rule.frequency < Frequency::Minutely
            && fails(&self.rule.seconds, time % MINUTE)
        {
            1
        } else {
            self.bases[0] = start;
            return;
        };
        self.bases.clear();
        self.skip_to(start.plus(failed_unit - time % failed_unit));
    }
}

impl Iterator for Walls<'_> {
    type Item = Wall;

    fn next(&mut self) -> Option<Wall> {
        loop {
            let Some(turn) = self.cursor.next() else {
                self.load_next_period()?;
                continue;
            };
            let index = self.picks.get(turn).copied().unwrap_or(turn);
            let wall = self.bases[index / self.offsets.len()]
                .plus(self.offsets[index % self.offsets.len()]);
            if wall > *self.range.end() || !self.budget.spend(1) {
                return None;
            } else if wall >= *self.range.start() {
                // Two periods may give the same day, if one stands in.
                self.range = wall.plus(1)..=*self.range.end();
                return Some(wall);
            }
        }
    }
}

/// The indices that BYSETPOS picks among the `size` times of a period, in order and each once.
fn picked_indices(positions: &[i64], size: usize) -> Vec<usize> {
    let mut picks = Vec::new();
    for &position in positions {
        let index = if position > 0 {
            position - 1
        } else {
            size as i64 + position
        };
        if let Ok(index) = usize::try_from(index)
            && index < size
        {
            picks.push(index);
        }
    }
    picks.sort_unstable();
    picks.dedup();
    picks
}

/// The times at which the rule fires within a day, or within a shorter period, as seconds from its
/// start. They are all the combinations of its hours, minutes and seconds.
fn offsets(rule: &Rule, start: Wall, budget: &Budget) -> Vec<i64> {
    let mut offsets = vec![0];
    for (frequency, listed, unit) in [
        (Frequency::Hourly, &rule.hours, HOUR),
        (Frequency::Minutely, &rule.minutes, MINUTE),
        (Frequency::Secondly, &rule.seconds, 1),
    ] {
        // A unit that is not shorter than the period only filters periods. See `narrow_to`.
        if frequency >= rule.frequency {
            continue;
        }
        let of_start = [start.time_of_day() / unit % 60];
        let values = if listed.is_empty() {
            &of_start
        } else {
            listed.as_slice()
        };
        if !budget.spend(offsets.len() * values.len()) {
            return Vec::new();
        }
        let mut combined = Vec::with_capacity(offsets.len() * values.len());
        for offset in offsets {
            for &value in values {
                // A leap second counts as the second before it.
                combined.push(offset + value.min(59) * unit);
            }
        }
        combined.dedup();
        offsets = combined;
    }
    offsets
}

/// Numbers the period that holds `wall`. Consecutive periods have consecutive numbers.
fn period_of(rule: &Rule, wall: Wall) -> i64 {
    let year = || i64::from(wall.date().year());
    match rule.frequency {
        Frequency::Secondly => wall.0,
        Frequency::Minutely => wall.0.div_euclid(MINUTE),
        Frequency::Hourly => wall.0.div_euclid(HOUR),
        Frequency::Daily => wall.day_number(),
        Frequency::Weekly => {
            (wall.day_number() - start_of_week(Wall(0), rule.week_start).day_number()).div_euclid(7)
        }
        Frequency::Monthly => year() * 12 + i64::from(u8::from(wall.date().month())) - 1,
        Frequency::Yearly if rule.weeks.is_empty() => year(),
        Frequency::Yearly => week_year(wall, rule.week_start),
    }
}

/// The time at which the period with this number begins.
fn start_of(rule: &Rule, period: i64) -> Wall {
    match rule.frequency {
        Frequency::Secondly => Wall(period),
        Frequency::Minutely => Wall(period * MINUTE),
        Frequency::Hourly => Wall(period * HOUR),
        Frequency::Daily => Wall(period * DAY),
        Frequency::Weekly => start_of_week(Wall(0), rule.week_start).plus_days(period * 7),
        Frequency::Monthly => start_of_month(period),
        Frequency::Yearly if rule.weeks.is_empty() => start_of_month(period * 12),
        Frequency::Yearly => first_week(period, rule.week_start),
    }
}
