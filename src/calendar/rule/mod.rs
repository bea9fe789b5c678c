//! Recurrence rules (RFC 5545 §3.3.10): the grammar, and the wall times that a rule gives.

mod days;
mod walls;

use super::budget::Budget;
use super::clock::{HOUR, Instant, Wall, When};
use super::moment::{Form, Frame, Moment};
use super::value::Stamp;
use std::ops::RangeInclusive;
use time::Weekday;
use walls::Walls;

const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

pub fn weekday_code(weekday: Weekday) -> &'static str {
    WEEKDAYS[usize::from(weekday.number_days_from_monday())]
}

fn parse_weekday(code: &str) -> Option<Weekday> {
    (0..7).map(|days| Weekday::Monday.nth_next(days)).find(|&weekday| weekday_code(weekday) == code)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Frequency {
    Secondly,
    Minutely,
    Hourly,
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    frequency: Frequency,
    interval: i64,
    pub count: Option<u32>,
    pub until: Option<Stamp>,
    seconds: Vec<i64>,
    minutes: Vec<i64>,
    hours: Vec<i64>,
    /// With its ordinal, or 0 for every such weekday.
    weekdays: Vec<(i64, Weekday)>,
    month_days: Vec<i64>,
    year_days: Vec<i64>,
    weeks: Vec<i64>,
    months: Vec<i64>,
    positions: Vec<i64>,
    week_start: Weekday,
}

/// What is wrong with a rule, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadRule(&'static str);

impl Rule {
    /// Reads what other programs write, and ignores what cannot change the dates.
    pub fn parse(text: &str) -> Result<Self, BadRule> {
        let mut frequency = None;
        let mut rule = Self {
            frequency: Frequency::Daily,
            interval: 1,
            count: None,
            until: None,
            seconds: Vec::new(),
            minutes: Vec::new(),
            hours: Vec::new(),
            weekdays: Vec::new(),
            month_days: Vec::new(),
            year_days: Vec::new(),
            weeks: Vec::new(),
            months: Vec::new(),
            positions: Vec::new(),
            week_start: Weekday::Monday,
        };
        for part in text.to_ascii_uppercase().split(';').filter(|part| !part.trim().is_empty()) {
            let (name, value) = part.split_once('=').ok_or(BadRule("each part must be NAME=VALUE"))?;
            let value = value.trim();
            let positive = |problem| value.parse::<u32>().ok().filter(|&number| number > 0).ok_or(BadRule(problem));
            let list = |range: RangeInclusive<i64>, problem| numbers(value, range).ok_or(BadRule(problem));
            match name.trim() {
                "FREQ" => frequency = Some(parse_frequency(value)?),
                "INTERVAL" => rule.interval = positive("INTERVAL must be 1 or more")?.into(),
                // Some producers write COUNT=-1 for "no count".
                "COUNT" if value == "-1" => {}
                "COUNT" => rule.count = Some(positive("COUNT must be 1 or more")?),
                "UNTIL" => {
                    let stamp = Stamp::parse(&value.replace(['-', ':'], ""));
                    rule.until = Some(stamp.ok_or(BadRule("UNTIL must look like 20270630 or 20270630T170000Z"))?);
                }
                "BYSECOND" => rule.seconds = list(0..=60, "BYSECOND takes 0 to 60")?,
                "BYMINUTE" => rule.minutes = list(0..=59, "BYMINUTE takes 0 to 59")?,
                "BYHOUR" => rule.hours = list(0..=23, "BYHOUR takes 0 to 23")?,
                "BYDAY" => {
                    rule.weekdays = weekdays(value).ok_or(BadRule("BYDAY takes days such as MO, 2TU or -1FR"))?
                }
                "BYMONTHDAY" => rule.month_days = list(-31..=31, "BYMONTHDAY takes 1 to 31 or -31 to -1")?,
                "BYYEARDAY" => rule.year_days = list(-366..=366, "BYYEARDAY takes 1 to 366 or -366 to -1")?,
                "BYWEEKNO" => rule.weeks = list(-53..=53, "BYWEEKNO takes 1 to 53 or -53 to -1")?,
                "BYMONTH" => rule.months = list(1..=12, "BYMONTH takes 1 to 12")?,
                "BYSETPOS" => rule.positions = list(-366..=366, "BYSETPOS takes 1 to 366 or -366 to -1")?,
                "WKST" => rule.week_start = parse_weekday(value).ok_or(BadRule("WKST takes a day such as MO"))?,
                "RSCALE" if value == "GREGORIAN" => {}
                "SKIP" if value == "OMIT" => {}
                name if name.starts_with("X-") => {}
                _ => return Err(BadRule("it has a part that RFC 5545 does not define")),
            }
        }
        Ok(Self { frequency: frequency.ok_or(BadRule("FREQ is missing"))?, ..rule })
    }

    /// What RFC 5545 forbids in a rule that we would store for a start in this frame.
    pub fn check_for_writing(&self, frame: &Frame) -> Result<(), BadRule> {
        use Frequency::{Daily, Monthly, Weekly, Yearly};
        let frequency = self.frequency;
        let has_ordinal = self.weekdays.iter().any(|&(ordinal, _)| ordinal != 0);
        let problems = [
            (self.count.is_some() && self.until.is_some(), "give COUNT or UNTIL, not both"),
            (has_ordinal && frequency < Monthly, "a numbered BYDAY such as 2TU needs FREQ=MONTHLY or YEARLY"),
            (has_ordinal && !self.weeks.is_empty(), "a numbered BYDAY cannot go with BYWEEKNO"),
            (frequency == Weekly && !self.month_days.is_empty(), "BYMONTHDAY cannot go with FREQ=WEEKLY"),
            ((Daily..Yearly).contains(&frequency) && !self.year_days.is_empty(), "BYYEARDAY needs FREQ=YEARLY"),
            (frequency != Yearly && !self.weeks.is_empty(), "BYWEEKNO needs FREQ=YEARLY"),
            (!self.positions.is_empty() && self.cadence().2 == [0; 8], "BYSETPOS needs another BY part"),
            (frame.is_date() && self.names_times(), "an all-day entry cannot repeat by hours, minutes or seconds"),
        ];
        problems.into_iter().find(|&(applies, _)| applies).map_or(Ok(()), |(_, problem)| Err(BadRule(problem)))
    }

    pub fn names_times(&self) -> bool {
        self.frequency < Frequency::Daily
            || !(self.hours.is_empty() && self.minutes.is_empty() && self.seconds.is_empty())
    }

    pub fn is_once_a_year(&self) -> bool {
        self.frequency == Frequency::Yearly && self.hours.len().max(self.minutes.len()).max(self.seconds.len()) <= 1
    }

    pub fn ends(&self) -> bool {
        self.count.is_some() || self.until.is_some()
    }

    /// Whether the two fire equally often, though perhaps on other days.
    pub fn keeps_the_pace_of(&self, other: &Self) -> bool {
        let pace = |rule: &Self| {
            let (frequency, interval, lengths) = rule.cadence();
            let per_period = if rule.positions.is_empty() {
                lengths.map(|length| length.max(1)).iter().product()
            } else {
                rule.positions.len()
            };
            (frequency, interval, per_period)
        };
        pace(self) == pace(other)
    }

    fn cadence(&self) -> (Frequency, i64, [usize; 8]) {
        let Self { seconds, minutes, hours, month_days, year_days, weeks, months, .. } = self;
        let [a, b, c, d, e, f, g] = [seconds, minutes, hours, month_days, year_days, weeks, months].map(Vec::len);
        (self.frequency, self.interval, [a, b, c, d, e, f, g, self.weekdays.len()])
    }

    #[must_use]
    pub fn without_end(&self) -> Self {
        Self { count: None, until: None, ..self.clone() }
    }

    /// The first time from `start` on that the rule itself gives, whatever its end.
    pub fn first_firing(&self, start: &Moment, budget: &Budget) -> Option<Wall> {
        Walls::new(self, start, start.wall..=Wall::MAX, budget).next()
    }

    pub fn fires_at(&self, start: &Moment, budget: &Budget) -> bool {
        Walls::new(self, start, start.wall..=start.wall, budget).next().is_some()
    }

    /// The series' slots within `range`, in order. The start is always the first, and counts (RFC 5545 §3.8.5.3).
    pub fn slots<'a>(
        &'a self,
        start: &'a Moment,
        range: RangeInclusive<Wall>,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Wall> + 'a {
        let (from, to) = range.into_inner();
        let to = to.min(self.latest_wall(&start.frame));
        let generate_from = if self.count.is_some() { start.wall } else { from.max(start.wall) };
        let later = Walls::new(self, start, generate_from..=to, budget).filter(|&wall| wall > start.wall);
        std::iter::once(start.wall)
            .chain(later)
            .take(self.count.map_or(usize::MAX, |count| count as usize))
            .filter(move |&wall| (from..=to).contains(&wall) && self.reaches(wall, &start.frame))
    }

    fn latest_wall(&self, frame: &Frame) -> Wall {
        match self.until {
            None => Wall::MAX,
            Some(until) if frame.is_date() => until.meant_day().plus(24 * HOUR - 1),
            Some(Stamp::Date(day)) => day.plus(24 * HOUR - 1),
            Some(Stamp::Local(wall)) => wall,
            Some(Stamp::Utc(wall)) => frame.zone.walls_around(Instant(wall.0)).1,
        }
    }

    /// Near a clock change, only instants can tell whether a time is past a UTC UNTIL.
    fn reaches(&self, wall: Wall, frame: &Frame) -> bool {
        match self.until {
            Some(Stamp::Utc(until)) if !frame.is_date() && wall > until.plus_days(-1) => {
                frame.zone.instant(wall) <= Instant(until.0)
            }
            _ => true,
        }
    }

    /// The last moment that UNTIL admits, in the form that RFC 5545 wants for a start in this frame.
    pub fn until_for(&self, frame: &Frame) -> Option<String> {
        Some(match self.until? {
            Stamp::Utc(wall) if !frame.is_date() => spell_until(&frame.spell(When::At(Instant(wall.0)))),
            _ => spell_until(&frame.at(self.latest_wall(frame))),
        })
    }
}

/// UNTIL is a date or floating if the start is, and else in UTC.
pub fn spell_until(last: &Moment) -> String {
    match last.frame.form {
        Form::Date | Form::Floating => last.value(),
        _ => last.frame.zone.instant(last.wall).compact(),
    }
}

/// The text of a rule with the value of one existing part replaced.
pub fn with_part(text: &str, name: &str, value: &str) -> String {
    let replace = |part: &str| match part.split_once('=') {
        Some((key, _)) if key.trim().eq_ignore_ascii_case(name) => format!("{key}={value}"),
        _ => part.to_owned(),
    };
    text.split(';').map(replace).collect::<Vec<_>>().join(";")
}

fn parse_frequency(value: &str) -> Result<Frequency, BadRule> {
    Ok(match value {
        "SECONDLY" => Frequency::Secondly,
        "MINUTELY" => Frequency::Minutely,
        "HOURLY" => Frequency::Hourly,
        "DAILY" => Frequency::Daily,
        "WEEKLY" => Frequency::Weekly,
        "MONTHLY" => Frequency::Monthly,
        "YEARLY" => Frequency::Yearly,
        _ => return Err(BadRule("FREQ takes YEARLY, MONTHLY, WEEKLY, DAILY, HOURLY, MINUTELY or SECONDLY")),
    })
}

/// Sorted and distinct. Zero is no value in a range that counts from both ends.
fn numbers(list: &str, range: RangeInclusive<i64>) -> Option<Vec<i64>> {
    let valid = |number: &i64| range.contains(number) && (*number != 0 || *range.start() == 0);
    let items = list.split(',').filter(|item| !item.trim().is_empty());
    let distinct: Option<std::collections::BTreeSet<_>> =
        items.map(|item| item.trim().parse().ok().filter(valid)).collect();
    Some(distinct?.into_iter().collect())
}

fn weekdays(list: &str) -> Option<Vec<(i64, Weekday)>> {
    let read = |item: &str| {
        let (ordinal, code) = item.split_at_checked(item.len().checked_sub(2)?)?;
        let ordinal = if ordinal.is_empty() { 0 } else { *numbers(ordinal, -53..=53)?.first()? };
        Some((ordinal, parse_weekday(code)?))
    };
    let mut days =
        list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(read).collect::<Option<Vec<_>>>()?;
    days.sort_by_key(|&(ordinal, weekday)| (ordinal, weekday.number_from_monday()));
    days.dedup();
    Some(days)
}
