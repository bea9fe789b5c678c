//! Rules that fire exactly once a year, as nearly all those of clock changes do. Their days are
//! computed directly, which costs about a hundredth of stepping through the years.

use super::{Frequency, Rule};
use crate::calendar::clock::{HOUR, MINUTE, Wall};
use crate::calendar::moment::Frame;
use std::ops::RangeInclusive;
use time::{Date, Month, Weekday};

/// Every month has at least this many days.
const DAYS_IN_EVERY_MONTH: i64 = 28;

/// A rule that fires once in every year, together with its start.
pub struct Annual {
    month: Month,
    /// The first day of the month on which it may fire. A negative one counts from the month's end.
    earliest_day: i64,
    /// The weekday on which it fires, from that day on. Without one, it fires on that very day.
    weekday: Option<Weekday>,
    time_of_day: i64,
    start: Wall,
    /// The time after which COUNT or UNTIL lets it fire no more.
    pub end: Wall,
}

impl Annual {
    /// Reads a rule from that start on, if it is certain to fire exactly once a year.
    pub fn of(rule: &Rule, start: Wall) -> Option<Self> {
        let unusual_parts = [&rule.year_days, &rule.weeks, &rule.positions];
        if rule.frequency != Frequency::Yearly
            || rule.interval != 1
            || unusual_parts.iter().any(|part| !part.is_empty())
        {
            return None;
        }
        let (earliest_day, weekday) = match (&rule.weekdays[..], &rule.month_days[..]) {
            (&[(nth @ 1..=4, weekday)], []) => (7 * nth - 6, Some(weekday)),
            (&[(nth @ -4..=-1, weekday)], []) => (7 * nth, Some(weekday)),
            // The days are sorted and distinct, so these are seven in a row.
            (&[(0, weekday)], &[first @ (1..), _, _, _, _, _, last])
                if last == first + 6 && last <= DAYS_IN_EVERY_MONTH =>
            {
                (first, Some(weekday))
            }
            ([], &[day @ 1..=DAYS_IN_EVERY_MONTH]) => (day, None),
            _ => return None,
        };
        let &[month] = &rule.months[..] else {
            return None;
        };
        let seconds_of = |listed: &[i64], unit: i64| match listed {
            [] => Some(start.time_of_day() / unit % 60 * unit),
            &[value @ ..60] => Some(value * unit),
            _ => None,
        };
        let mut annual = Self {
            month: Month::try_from(u8::try_from(month).ok()?).ok()?,
            earliest_day,
            weekday,
            time_of_day: seconds_of(&rule.hours, HOUR)?
                + seconds_of(&rule.minutes, MINUTE)?
                + seconds_of(&rule.seconds, 1)?,
            start,
            end: rule.latest_wall(&Frame::UTC),
        };
        if let Some(count) = rule.count {
            // The start counts too, whether or not the rule fires at it.
            let year = i64::from(start.date().year());
            let fires_later_that_year = annual.in_year(year) > Some(start);
            let last_year = year + i64::from(count) - 1 - i64::from(fires_later_that_year);
            let last = match count {
                ..=1 => start,
                _ => annual.in_year(last_year).unwrap_or(Wall::MAX),
            };
            annual.end = annual.end.min(last);
        }
        Some(annual)
    }

    /// The times in that range at which it fires after its start, in order.
    pub fn firings(&self, range: RangeInclusive<Wall>) -> impl Iterator<Item = Wall> {
        let from = *range.start().max(&self.start.plus(1));
        let to = *range.end().min(&self.end).min(&Wall::MAX);
        (from.date().year()..=to.date().year())
            .filter_map(|year| self.in_year(year.into()))
            .filter(move |wall| (from..=to).contains(wall))
    }

    /// When it would fire in that year. It is `None` for a year beyond those that can be written.
    fn in_year(&self, year: i64) -> Option<Wall> {
        let year = i32::try_from(year).ok()?;
        let day = match self.earliest_day {
            from_the_end @ ..0 => i64::from(self.month.length(year)) + 1 + from_the_end,
            day => day,
        };
        let earliest = Date::from_calendar_date(year, self.month, day.try_into().ok()?).ok()?;
        let number = |weekday: Weekday| i64::from(weekday.number_days_from_monday());
        let wait = self.weekday.map_or(0, |weekday| {
            (number(weekday) - number(earliest.weekday())).rem_euclid(7)
        });
        Some(
            Wall::midnight(earliest)
                .plus_days(wait)
                .plus(self.time_of_day),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::budget::Budget;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_gives_what_stepping_through_the_rule_gives(
            days in "BYDAY=-?[1-4](SU|FR)|BYMONTHDAY=(1|17|28)|BYDAY=SU;BYMONTHDAY=8,9,10,11,12,13,14",
            rest in "(;BYHOUR=2)?(;BYMINUTE=0)?(;COUNT=[1-9]|;UNTIL=200[0-9]0[1-9]15(T020000Z?)?)?",
            month in 1..=12,
            start_in_days in 0..800_i64,
            from_in_days in 0..4_000_i64,
        ) {
            let rule = Rule::parse(&format!("FREQ=YEARLY;BYMONTH={month};{days}{rest}")).unwrap();
            let first_day = Wall::from_parts([2000, 1, 1], [1, 30, 0]).unwrap();
            let (start, from) = (first_day.plus_days(start_in_days), first_day.plus_days(from_in_days));
            let range = from..=from.plus_days(2_000);
            let (moment, budget) = (Frame::UTC.at(start), Budget::for_one_series());
            let stepped = rule.slots(&moment, range.clone(), &budget).filter(|&wall| wall > start);
            let computed: Vec<_> = Annual::of(&rule, start).unwrap().firings(range).collect();
            prop_assert_eq!(computed, stepped.collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_rule_that_may_miss_a_year_or_fire_twice_is_not_annual() {
        for parts in [
            "BYMONTH=3;BYDAY=5SU",
            "BYMONTH=3;BYDAY=SU",
            "BYMONTH=3,10;BYDAY=-1SU",
            "BYMONTH=2;BYMONTHDAY=29",
            "BYMONTH=3;BYDAY=SU;BYMONTHDAY=8,9,10,11,12,13,15",
            "BYMONTH=3;BYDAY=-1SU;INTERVAL=2",
        ] {
            let rule = Rule::parse(&format!("FREQ=YEARLY;{parts}")).unwrap();
            assert!(Annual::of(&rule, Wall(0)).is_none(), "{parts}");
        }
    }
}
