//! The parts of a rule, and what follows from them without expanding it.

use crate::calendar::clock::{HOUR, Instant, Wall, When};
use crate::calendar::moment::{Form, Frame, Moment};
use crate::calendar::value::DateValue;
use time::Weekday;

/// The length of a rule's period. A shorter one compares as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Frequency {
    Secondly,
    Minutely,
    Hourly,
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

/// A recurrence rule. Each list is a BY part, which is sorted, and is empty if the rule lacks it. A
/// negative number counts from the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub(super) frequency: Frequency,
    pub(super) interval: i64,
    pub count: Option<u32>,
    pub until: Option<DateValue>,
    pub(super) seconds: Vec<i64>,
    pub(super) minutes: Vec<i64>,
    pub(super) hours: Vec<i64>,
    /// BYDAY, in which each weekday has an ordinal, as in `2TU`, or 0 for every such weekday.
    pub(super) weekdays: Vec<(i64, Weekday)>,
    pub(super) month_days: Vec<i64>,
    pub(super) year_days: Vec<i64>,
    pub(super) weeks: Vec<i64>,
    pub(super) months: Vec<i64>,
    /// BYSETPOS, which picks by number among the times that the other parts give in a period.
    pub(super) positions: Vec<i64>,
    pub(super) week_start: Weekday,
    /// The day that stands in for one that its month lacks. Without it, that month is left out.
    pub(super) skip: Option<Skip>,
}

/// Which day stands in for one that its month or year lacks (RFC 7529 §4.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Skip {
    /// The last day before the gap.
    Backward,
    /// The first day after the gap.
    Forward,
}

impl Skip {
    /// How many days the stand-in lies after the last day before the gap.
    pub(super) fn days(self) -> i64 {
        match self {
            Self::Backward => 0,
            Self::Forward => 1,
        }
    }
}

impl Rule {
    /// Whether the rule picks times of day, which an all-day series cannot have.
    pub fn names_times(&self) -> bool {
        self.frequency < Frequency::Daily
            || !(self.hours.is_empty() && self.minutes.is_empty() && self.seconds.is_empty())
    }

    /// Whether the rule is yearly and names at most one time of day, as that of a clock change is.
    pub fn is_once_a_year(&self) -> bool {
        self.frequency == Frequency::Yearly
            && self
                .hours
                .len()
                .max(self.minutes.len())
                .max(self.seconds.len())
                <= 1
    }

    /// Whether the rule is monthly and names only days that some months lack.
    pub fn skips_short_months(&self, start: Wall) -> bool {
        let days = if self.month_days.is_empty() {
            &[start.date().day().into()]
        } else {
            self.month_days.as_slice()
        };
        self.frequency == Frequency::Monthly
            && self.skip.is_none()
            && self.weekdays.is_empty()
            && days.iter().all(|&day| day > 28)
    }

    /// Whether any of the rule's slots, taken as the start, gives the same later ones. That can
    /// fail for a stand-in day.
    pub fn can_start_at_any_slot(&self) -> bool {
        self.skip.is_none()
            || (self.skip == Some(Skip::Backward)
                && self.month_days.first().is_some_and(|&day| day >= -28))
    }

    pub fn ends(&self) -> bool {
        self.count.is_some() || self.until.is_some()
    }

    /// Whether UNTIL lies before the start.
    pub fn ends_before(&self, start: &Moment) -> bool {
        start.wall > self.latest_wall(&start.frame) || !self.reaches(start.wall, &start.frame)
    }

    /// Whether the two fire equally often, though perhaps on other days.
    pub fn keeps_the_pace_of(&self, other: &Self) -> bool {
        let pace = |rule: &Self| {
            let per_period = match rule.positions.len() {
                0 => rule
                    .list_lengths()
                    .iter()
                    .map(|&length| length.max(1))
                    .product(),
                picked => picked,
            };
            (rule.frequency, rule.interval, per_period)
        };
        pace(self) == pace(other)
    }

    /// The number of values in each BY part except BYSETPOS.
    pub(super) fn list_lengths(&self) -> Vec<usize> {
        let Self {
            seconds,
            minutes,
            hours,
            weekdays,
            month_days,
            year_days,
            weeks,
            months,
            ..
        } = self;
        let lists = [
            seconds, minutes, hours, month_days, year_days, weeks, months,
        ];
        lists
            .into_iter()
            .map(Vec::len)
            .chain([weekdays.len()])
            .collect()
    }

    #[must_use]
    pub fn without_end(&self) -> Self {
        Self {
            count: None,
            until: None,
            ..self.clone()
        }
    }

    /// A time that no slot is later than. It is found without expanding the rule, so the series may
    /// end long before it.
    pub fn upper_bound(&self, start: Wall) -> Wall {
        let until = self
            .until
            .map_or(Wall::MAX, |until| until.wall().plus_days(2));
        until.min(self.last_counted(start).unwrap_or(Wall::MAX))
    }

    /// Computes the slot at which COUNT ends the rule. That can be done only if all periods are
    /// alike: every so many days, or some days of every so many weeks.
    pub(super) fn last_counted(&self, start: Wall) -> Option<Wall> {
        let later_slots = i64::from(self.count?) - 1;
        if !self.positions.is_empty()
            || self.list_lengths().iter().sum::<usize>() > self.weekdays.len()
        {
            return None;
        }
        let days = match self.frequency {
            Frequency::Daily if self.weekdays.is_empty() => {
                later_slots.saturating_mul(self.interval)
            }
            Frequency::Weekly if later_slots == 0 => 0,
            Frequency::Weekly => {
                let place = |day: Weekday| {
                    i64::from(
                        (day.number_days_from_monday() + 7
                            - self.week_start.number_days_from_monday())
                            % 7,
                    )
                };
                let first = place(start.date().weekday());
                let is_named =
                    |day: &i64| self.weekdays.iter().any(|&(_, named)| place(named) == *day);
                let days: Vec<_> = if self.weekdays.is_empty() {
                    vec![first]
                } else {
                    (0..7).filter(is_named).collect()
                };
                // This is the number of the last slot, counted from the first named day of the
                // start's week.
                let last = days.partition_point(|&day| day <= first) as i64 + later_slots - 1;
                let (week, day) = (
                    last / days.len() as i64,
                    days[(last % days.len() as i64) as usize],
                );
                week.saturating_mul(self.interval * 7)
                    .saturating_add(day - first)
            }
            _ => return None,
        };
        Some(start.plus_days(days))
    }

    /// The latest wall time that UNTIL may admit, for a start in this frame.
    pub(super) fn latest_wall(&self, frame: &Frame) -> Wall {
        match self.until {
            None => Wall::MAX,
            Some(until) if frame.is_date() => until.meant_day().plus(24 * HOUR - 1),
            Some(DateValue::Date(day)) => day.plus(24 * HOUR - 1),
            Some(DateValue::Local(wall)) => wall,
            Some(DateValue::Utc(wall)) => frame.zone.walls_around(Instant(wall.0)).1,
        }
    }

    /// Whether a time that is not after [`Self::latest_wall`] is really within UNTIL. Near a clock
    /// change, only instants can tell that for an UNTIL in UTC.
    pub(super) fn reaches(&self, wall: Wall, frame: &Frame) -> bool {
        match self.until {
            Some(DateValue::Utc(until)) if !frame.is_date() && wall > until.plus_days(-1) => {
                frame.zone.instant(wall) <= Instant(until.0)
            }
            _ => true,
        }
    }

    /// Writes the rule's UNTIL in the form that RFC 5545 wants for a start in this frame.
    pub fn until_for(&self, frame: &Frame) -> Option<String> {
        Some(match self.until? {
            DateValue::Utc(wall) if !frame.is_date() => {
                format_until(&frame.moment_at(When::At(Instant(wall.0))))
            }
            _ => format_until(&frame.at(self.latest_wall(frame))),
        })
    }
}

/// Writes a moment as the value of UNTIL. That is a date or floating if the start is, and otherwise
/// in UTC.
pub fn format_until(last: &Moment) -> String {
    match last.frame.form {
        Form::Date | Form::Floating => last.value(),
        _ => last.frame.zone.instant(last.wall).compact(),
    }
}
