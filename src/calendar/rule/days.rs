//! Finds the days that pass a rule's BY parts.
//!
//! The `rrule` crate is asked for the days of one year at a time. Asked for more, it can spin for
//! seconds with no way to stop it. It misreads numbered weekdays beside plain ones, and week
//! numbers at a year's edge, so those are checked here.

use super::{Frequency, Rule};
use crate::calendar::budget::Budget;
use crate::calendar::clock::Wall;
use chrono::{Datelike, TimeZone};
use rrule::{NWeekday, RRule, Tz};
use time::{Date, Month, Weekday, util::days_in_year};

/// About how many steps it costs to ask `rrule` for a year, apart from the days that it gives.
const STEPS_FOR_A_YEAR: usize = 150;
/// About how many steps each day from `rrule` costs.
const STEPS_FOR_A_DAY: usize = 8;
/// How many items of a BY list can be searched in one step.
const ITEMS_IN_A_STEP: usize = 8;

/// The filter that a rule applies to days. Its lists are the rule's, completed from the start.
pub struct Days<'a> {
    rule: &'a Rule,
    weekdays: Vec<(i64, Weekday)>,
    month_days: Vec<i64>,
    months: Vec<i64>,
    /// The year last asked for, and the days that `rrule` gave, by their numbers in that year.
    generated: Option<(i32, Vec<u16>)>,
}

impl<'a> Days<'a> {
    /// Builds the filter for a rule. What the rule leaves open is taken from its start.
    pub fn new(rule: &'a Rule, start: Date, budget: &Budget) -> Self {
        budget.spend(rule.weekdays.len() + rule.month_days.len() + rule.months.len());
        let (mut weekdays, mut month_days, mut months) = (
            rule.weekdays.clone(),
            rule.month_days.clone(),
            rule.months.clone(),
        );
        if weekdays.is_empty() && month_days.is_empty() && rule.year_days.is_empty() {
            if rule.frequency == Frequency::Weekly || !rule.weeks.is_empty() {
                weekdays.push((0, start.weekday()));
            } else if rule.frequency >= Frequency::Monthly {
                month_days.push(start.day().into());
                if rule.frequency == Frequency::Yearly && months.is_empty() {
                    months.push(u8::from(start.month()).into());
                }
            }
        }
        // Google writes birthdays as FREQ=YEARLY;BYMONTHDAY=16, and means the start's month, as
        // libical does.
        let names_only_month_days = weekdays.is_empty()
            && [&months, &rule.year_days, &rule.weeks, &rule.positions]
                .iter()
                .all(|list| list.is_empty());
        if rule.frequency == Frequency::Yearly && names_only_month_days {
            months.push(u8::from(start.month()).into());
        }
        Self {
            rule,
            weekdays,
            month_days,
            months,
            generated: None,
        }
    }

    /// Appends the midnights of the days that pass, among `count` days from `first`.
    pub fn select(&mut self, first: Wall, count: i64, budget: &Budget, out: &mut Vec<Wall>) {
        let (mut day, end) = (first.max(Wall::MIN), first.plus_days(count).min(Wall::MAX));
        while day < end {
            let date = day.date();
            let skip = self.days_until_candidate(date, budget);
            if !budget.spend(1 + (self.weekdays.len() + self.rule.weeks.len()) / ITEMS_IN_A_STEP) {
                return;
            } else if skip == 0 && self.passes_week_and_weekday(date) {
                out.push(day);
            }
            day = day.plus_days(skip.max(1));
        }
    }

    /// Adds the days that stand in for those which a period or its months lack, and keeps `out` in
    /// order.
    pub fn add_stand_ins(&self, period: std::ops::Range<Wall>, out: &mut Vec<Wall>) {
        let Some(skip) = self.rule.skip else { return };
        if self.rule.frequency < Frequency::Monthly {
            return;
        }
        // This adds the stand-ins of the `wanted` days, for a month or year of `length` days from
        // `first`.
        let mut add = |wanted: &[i64], first: Wall, length: i64| {
            let mut add_at_gap = |last_before_gap: Wall| {
                let day = last_before_gap.plus_days(skip.days());
                if self.passes_week_and_weekday(day.date()) {
                    out.push(day);
                }
            };
            // A day that is counted from the end, such as -31, would lie before the start.
            if wanted.first().is_some_and(|&day| day < -length) {
                add_at_gap(first.plus_days(-1));
            }
            // A day that is counted from the start, such as 31, would lie after the end.
            if wanted.last().is_some_and(|&day| day > length) {
                add_at_gap(first.plus_days(length - 1));
            }
        };
        if self.rule.frequency == Frequency::Yearly
            && self.months.is_empty()
            && self.month_days.is_empty()
        {
            add(
                &self.rule.year_days,
                period.start,
                days_in_year(period.start.date().year()).into(),
            );
        }
        let mut first = period.start;
        while first < period.end.min(Wall::MAX) {
            let date = first.date();
            let length = i64::from(date.month().length(date.year()));
            let is_named =
                self.months.is_empty() || self.months.contains(&u8::from(date.month()).into());
            if is_named && self.rule.year_days.is_empty() {
                add(&self.month_days, first, length);
            }
            first = first.plus_days(length - i64::from(date.day()) + 1);
        }
        out.sort_unstable();
        out.dedup();
    }

    /// How many days lie between `date` and the next day that may pass, or else the next year.
    fn days_until_candidate(&mut self, date: Date, budget: &Budget) -> i64 {
        if self.months.is_empty() && self.month_days.is_empty() && self.rule.year_days.is_empty() {
            return 0;
        }
        let ordinals = match self.generated.take() {
            Some((year, ordinals)) if year == date.year() => ordinals,
            _ => {
                let ordinals = self.generate(date.year()).unwrap_or_else(|| {
                    // The parts are validated, so `rrule` has no reason to refuse. If it does, say
                    // "incomplete".
                    budget.spend(usize::MAX);
                    Vec::new()
                });
                budget.spend(
                    STEPS_FOR_A_YEAR
                        + STEPS_FOR_A_DAY * ordinals.len()
                        + self.rule.year_days.len() * 8,
                );
                ordinals
            }
        };
        let next = ordinals
            .get(ordinals.partition_point(|&ordinal| ordinal < date.ordinal()))
            .copied();
        self.generated = Some((date.year(), ordinals));
        i64::from(next.unwrap_or(days_in_year(date.year()) + 1) - date.ordinal())
    }

    /// Asks `rrule` for the days of a year that pass, ignoring week numbers and the ordinals of
    /// weekdays.
    fn generate(&self, year: i32) -> Option<Vec<u16>> {
        let is_named = |day| {
            self.weekdays.is_empty()
                || self
                    .weekdays
                    .iter()
                    .any(|(_, named)| named.number_days_from_monday() == day)
        };
        let weekdays = (0..7)
            .filter(|&day| is_named(day))
            .map(|day| day.try_into().ok().map(NWeekday::Every));
        let months = self
            .months
            .iter()
            .map(|&month| u8::try_from(month).ok()?.try_into().ok());
        let dates = RRule::new(rrule::Frequency::Yearly)
            // The next period then lies past the last year that `rrule` knows, which ends it.
            .interval(u16::MAX)
            .by_weekday(weekdays.collect::<Option<_>>()?)
            .by_month(&months.collect::<Option<Vec<_>>>()?)
            .by_month_day(
                self.month_days
                    .iter()
                    .map(|&day| day.try_into().ok())
                    .collect::<Option<_>>()?,
            )
            .by_year_day(
                self.rule
                    .year_days
                    .iter()
                    .map(|&day| day.try_into().ok())
                    .collect::<Option<_>>()?,
            )
            .build(Tz::UTC.with_ymd_and_hms(year, 1, 1, 0, 0, 0).single()?)
            .ok()?
            .limit();
        dates
            .into_iter()
            .take_while(|date| date.year() == year)
            .map(|date| date.ordinal().try_into().ok())
            .collect()
    }

    /// Whether a date passes BYWEEKNO and BYDAY, which are the parts that are checked here.
    pub fn passes_week_and_weekday(&self, date: Date) -> bool {
        self.passes_weekday(date) && self.passes_week(date)
    }

    fn passes_weekday(&self, date: Date) -> bool {
        // An ordinal counts within the month, or within the year if a yearly rule names no months.
        let is_the_nth = |ordinal| {
            let (day, length) = match self.rule.frequency {
                Frequency::Yearly if self.months.is_empty() => {
                    (date.ordinal(), days_in_year(date.year()))
                }
                Frequency::Yearly | Frequency::Monthly => {
                    (date.day().into(), date.month().length(date.year()).into())
                }
                _ => return true,
            };
            ordinal == i64::from(day.div_ceil(7)) || ordinal == -i64::from((length - day) / 7 + 1)
        };
        let weekday = date.weekday();
        self.weekdays.is_empty()
            || self
                .weekdays
                .iter()
                .any(|&(ordinal, named)| named == weekday && (ordinal == 0 || is_the_nth(ordinal)))
    }

    fn passes_week(&self, date: Date) -> bool {
        if self.rule.weeks.is_empty() {
            return true;
        }
        let week = start_of_week(Wall::midnight(date), self.rule.week_start);
        let year = week_year(week, self.rule.week_start);
        let weeks_from =
            |year| (week.day_number() - first_week(year, self.rule.week_start).day_number()) / 7;
        self.rule.weeks.contains(&(weeks_from(year) + 1))
            || self.rule.weeks.contains(&weeks_from(year + 1))
    }
}

/// The midnight at which the week of `wall` begins.
pub fn start_of_week(wall: Wall, week_start: Weekday) -> Wall {
    // 1970-01-01 was a Thursday.
    let days_in =
        (wall.day_number() + 3 - i64::from(week_start.number_days_from_monday())).rem_euclid(7);
    wall.start_of_day().plus_days(-days_in)
}

/// The first day of a month, which is counted from January of the year 0. Past the last year, it
/// gives a time after [`Wall::MAX`].
pub fn start_of_month(months: i64) -> Wall {
    let month = Month::January.nth_next(months.rem_euclid(12) as u8);
    let date = i32::try_from(months.div_euclid(12))
        .ok()
        .and_then(|year| Date::from_calendar_date(year, month, 1).ok());
    date.map_or(Wall::MAX.plus(1), Wall::midnight)
}

/// The start of week 1 of a year. That is the first week with four days in the year, so it holds 4
/// January.
pub fn first_week(year: i64, week_start: Weekday) -> Wall {
    start_of_week(
        start_of_month(year.saturating_mul(12)).plus_days(3),
        week_start,
    )
}

/// The year in which the week of `wall` is numbered. Near New Year, it may differ from the year of
/// the date.
pub fn week_year(wall: Wall, week_start: Weekday) -> i64 {
    start_of_week(wall, week_start)
        .plus_days(3)
        .date()
        .year()
        .into()
}
