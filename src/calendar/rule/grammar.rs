//! Reads the text of a rule, and checks one that is to be written.

use super::{Frequency, Rule, Skip};
use crate::calendar::moment::Frame;
use crate::calendar::value::DateValue;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use time::Weekday;

const WEEKDAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

/// The two letters by which a rule names a weekday.
pub fn weekday_code(weekday: Weekday) -> &'static str {
    WEEKDAYS[usize::from(weekday.number_days_from_monday())]
}

fn parse_weekday(code: &str) -> Option<Weekday> {
    (0..7)
        .map(|days| Weekday::Monday.nth_next(days))
        .find(|&weekday| weekday_code(weekday) == code)
}

/// What is wrong with a rule, in words that never quote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadRule(&'static str);

impl Rule {
    /// Reads a rule leniently, as other programs write it. Parts that cannot change the dates are
    /// ignored.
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
            skip: None,
        };
        for part in text
            .to_ascii_uppercase()
            .split(';')
            .filter(|part| !part.trim().is_empty())
        {
            let (name, value) = part
                .split_once('=')
                .ok_or(BadRule("each part must be NAME=VALUE"))?;
            let value = value.trim();
            let positive = |problem| {
                value
                    .parse::<u32>()
                    .ok()
                    .filter(|&number| number > 0)
                    .ok_or(BadRule(problem))
            };
            let list =
                |range: RangeInclusive<i64>, problem| numbers(value, range).ok_or(BadRule(problem));
            match name.trim() {
                "FREQ" => frequency = Some(parse_frequency(value)?),
                "INTERVAL" => rule.interval = positive("INTERVAL must be 1 or more")?.into(),
                // Some producers write these for "no count".
                "COUNT" if ["-1", "0"].contains(&value) => {}
                "COUNT" => rule.count = Some(positive("COUNT must be 1 or more")?),
                "UNTIL" => {
                    let date = DateValue::parse(value)
                        .or_else(|| DateValue::parse(&value.replace(['-', ':'], "")));
                    rule.until = Some(
                        date.ok_or(BadRule("UNTIL must look like 20270630 or 20270630T170000Z"))?,
                    );
                }
                "BYSECOND" => rule.seconds = list(0..=60, "BYSECOND takes 0 to 60")?,
                "BYMINUTE" => rule.minutes = list(0..=59, "BYMINUTE takes 0 to 59")?,
                "BYHOUR" => rule.hours = list(0..=23, "BYHOUR takes 0 to 23")?,
                "BYDAY" => {
                    rule.weekdays = weekdays(value)
                        .ok_or(BadRule("BYDAY takes days such as MO, 2TU or -1FR"))?
                }
                "BYMONTHDAY" => {
                    rule.month_days = list(-31..=31, "BYMONTHDAY takes 1 to 31 or -31 to -1")?
                }
                "BYYEARDAY" => {
                    rule.year_days = list(-366..=366, "BYYEARDAY takes 1 to 366 or -366 to -1")?
                }
                "BYWEEKNO" => rule.weeks = list(-53..=53, "BYWEEKNO takes 1 to 53 or -53 to -1")?,
                "BYMONTH" => rule.months = list(1..=12, "BYMONTH takes 1 to 12")?,
                "BYSETPOS" => {
                    rule.positions = list(-366..=366, "BYSETPOS takes 1 to 366 or -366 to -1")?
                }
                "WKST" => {
                    rule.week_start =
                        parse_weekday(value).ok_or(BadRule("WKST takes a day such as MO"))?
                }
                "RSCALE" if value == "GREGORIAN" => {}
                "SKIP" if value == "OMIT" => {}
                "SKIP" if value == "BACKWARD" => rule.skip = Some(Skip::Backward),
                "SKIP" if value == "FORWARD" => rule.skip = Some(Skip::Forward),
                name if name.starts_with("X-") => {}
                _ => return Err(BadRule("it has a part that RFC 5545 does not define")),
            }
        }
        Ok(Self {
            frequency: frequency.ok_or(BadRule("FREQ is missing"))?,
            ..rule
        })
    }

    /// Checks the rule for the combinations that RFC 5545 forbids, given a start in this frame.
    pub fn check_for_writing(&self, frame: &Frame) -> Result<(), BadRule> {
        use Frequency::{Daily, Monthly, Weekly, Yearly};
        let frequency = self.frequency;
        let has_ordinal = self.weekdays.iter().any(|&(ordinal, _)| ordinal != 0);
        let has_list = self.list_lengths().iter().any(|&length| length > 0);
        let problems = [
            (
                self.count.is_some() && self.until.is_some(),
                "give COUNT or UNTIL, not both",
            ),
            (
                has_ordinal && frequency < Monthly,
                "a numbered BYDAY such as 2TU needs FREQ=MONTHLY or YEARLY",
            ),
            (
                has_ordinal && !self.weeks.is_empty(),
                "a numbered BYDAY cannot go with BYWEEKNO",
            ),
            (
                frequency == Weekly && !self.month_days.is_empty(),
                "BYMONTHDAY cannot go with FREQ=WEEKLY",
            ),
            (
                (Daily..Yearly).contains(&frequency) && !self.year_days.is_empty(),
                "BYYEARDAY needs FREQ=YEARLY",
            ),
            (
                frequency != Yearly && !self.weeks.is_empty(),
                "BYWEEKNO needs FREQ=YEARLY",
            ),
            (
                !self.positions.is_empty() && !has_list,
                "BYSETPOS needs another BY part",
            ),
            (
                frame.is_date() && self.names_times(),
                "an all-day entry cannot repeat by hours, minutes or seconds",
            ),
        ];
        problems
            .into_iter()
            .find(|&(applies, _)| applies)
            .map_or(Ok(()), |(_, problem)| Err(BadRule(problem)))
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

/// The text of a rule with `end`, a COUNT or an UNTIL, in place of whatever ended it.
pub fn with_end(text: &str, end: &str) -> String {
    let is_kept = |part: &&str| {
        !["", "COUNT", "UNTIL"].iter().any(|name| {
            part.split('=')
                .next()
                .unwrap_or_default()
                .trim()
                .eq_ignore_ascii_case(name)
        })
    };
    text.split(';')
        .filter(is_kept)
        .chain([end])
        .collect::<Vec<_>>()
        .join(";")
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
        _ => {
            return Err(BadRule(
                "FREQ takes YEARLY, MONTHLY, WEEKLY, DAILY, HOURLY, MINUTELY or SECONDLY",
            ));
        }
    })
}

/// Reads a list of numbers in `range`, sorted and each once. Zero is not allowed in a range that
/// counts from both ends.
fn numbers(list: &str, range: RangeInclusive<i64>) -> Option<Vec<i64>> {
    let valid = |number: &i64| range.contains(number) && (*number != 0 || *range.start() == 0);
    let items = list.split(',').filter(|item| !item.trim().is_empty());
    let distinct: Option<BTreeSet<_>> = items
        .map(|item| item.trim().parse().ok().filter(valid))
        .collect();
    Some(distinct?.into_iter().collect())
}

/// Reads a BYDAY list such as `MO,2TU,-1FR`, sorted and each once.
fn weekdays(list: &str) -> Option<Vec<(i64, Weekday)>> {
    let read = |item: &str| {
        let (ordinal, code) = item.split_at_checked(item.len().checked_sub(2)?)?;
        let ordinal = if ordinal.is_empty() {
            0
        } else {
            *numbers(ordinal, -53..=53)?.first()?
        };
        Some((ordinal, parse_weekday(code)?))
    };
    let mut days = list
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(read)
        .collect::<Option<Vec<_>>>()?;
    days.sort_by_key(|&(ordinal, weekday)| (ordinal, weekday.number_from_monday()));
    days.dedup();
    Some(days)
}
