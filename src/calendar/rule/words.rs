//! A rule in plain words, for a person.

use super::{Frequency, Rule};
use crate::calendar::clock::{HOUR, MINUTE, Wall};
use time::{Month, Weekday};

/// A list with more items than this is cut short.
const MAX_LISTED: usize = 7;

impl Rule {
    /// Says when the rule fires if it counts from `start`, as in "every 2 weeks on Monday and
    /// Friday". It leaves out when the rule ends.
    pub fn in_words(&self, start: Wall) -> String {
        let period = self.frequency.noun();
        let mut words = match self.interval {
            1 => format!("every {period}"),
            interval => format!("every {interval} {period}s"),
        };
        let rule = self.with_days_from(start);
        words += &rule.day_words();
        words += &rule.month_words();
        words += &rule.time_words(start);
        if !self.positions.is_empty() {
            let positions = ordinals(&self.positions);
            words += &format!(", but only the {positions} of those in each {period}");
        }
        words
    }

    /// The same rule, with the days that it takes from its start spelled out (RFC 5545 §3.3.10).
    fn with_days_from(&self, start: Wall) -> Self {
        let (mut rule, date) = (self.clone(), start.date());
        if !(self.weekdays.is_empty() && self.month_days.is_empty() && self.year_days.is_empty()) {
            return rule;
        }
        if self.frequency == Frequency::Weekly || !self.weeks.is_empty() {
            rule.weekdays.push((0, date.weekday()));
        } else if self.frequency >= Frequency::Monthly {
            rule.month_days.push(date.day().into());
            if self.frequency == Frequency::Yearly && self.months.is_empty() {
                rule.months.push(u8::from(date.month()).into());
            }
        }
        rule
    }

    fn day_words(&self) -> String {
        let mut days = Vec::new();
        if !self.year_days.is_empty() {
            days.push(format!(
                "the {} of the year's days",
                ordinals(&self.year_days)
            ));
        }
        if !self.month_days.is_empty() {
            let counts_from_the_end = self.month_days.iter().any(|&day| day < 0);
            let noun = if counts_from_the_end { " day" } else { "" };
            days.push(format!("the {}{noun}", ordinals(&self.month_days)));
        }
        let working_week = (0..5).map(|days| (0, Weekday::Monday.nth_next(days)));
        if self.weekdays.iter().copied().eq(working_week) {
            days.push("Monday to Friday".to_owned());
        } else if !self.weekdays.is_empty() {
            days.push(list(self.weekdays.iter().map(
                |&(number, day)| match number {
                    0 => day.to_string(),
                    _ => format!("the {} {day}", ordinal(number)),
                },
            )));
        }
        let mut words = String::new();
        if !days.is_empty() {
            words = format!(" on {}", days.join(" if that is "));
        }
        if !self.weeks.is_empty() {
            words += &format!(" in the {} week", ordinals(&self.weeks));
        }
        words
    }

    fn month_words(&self) -> String {
        if self.months.is_empty() {
            // Days of the month are not limited to the start's month, as a reader would assume.
            let is_every_month = self.frequency == Frequency::Yearly && !self.month_days.is_empty();
            return if is_every_month { " of each month" } else { "" }.to_owned();
        }
        let month = |&number: &i64| Month::try_from(u8::try_from(number).ok()?).ok();
        let months = self.months.iter().filter_map(month);
        let is_numbered = self.weekdays.iter().any(|&(number, _)| number != 0);
        let joint = if is_numbered || !self.month_days.is_empty() {
            "of"
        } else {
            "in"
        };
        format!(" {joint} {}", list(months.map(|month| month.to_string())))
    }

    fn time_words(&self, start: Wall) -> String {
        let numbers = |numbers: &[i64]| list(numbers.iter().map(i64::to_string));
        let mut words = String::new();
        if !self.hours.is_empty() && self.frequency >= Frequency::Hourly {
            let own_minute = [start.time_of_day() % HOUR / MINUTE];
            let minutes = if self.minutes.is_empty() {
                &own_minute[..]
            } else {
                &self.minutes
            };
            let times = self.hours.iter().flat_map(|hour| {
                minutes
                    .iter()
                    .map(move |minute| format!("{hour:02}:{minute:02}"))
            });
            words += &format!(" at {}", list(times));
        } else {
            if !self.hours.is_empty() {
                words += &format!(" in hour {}", numbers(&self.hours));
            }
            if !self.minutes.is_empty() {
                words += &format!(" at minute {}", numbers(&self.minutes));
            }
        }
        if !self.seconds.is_empty() {
            words += &format!(" at second {}", numbers(&self.seconds));
        }
        words
    }
}

impl Frequency {
    /// The name of its period.
    fn noun(self) -> &'static str {
        match self {
            Self::Secondly => "second",
            Self::Minutely => "minute",
            Self::Hourly => "hour",
            Self::Daily => "day",
            Self::Weekly => "week",
            Self::Monthly => "month",
            Self::Yearly => "year",
        }
    }
}

/// Words a position, which counts from the end if it is negative: "2nd", "last" or "2nd last".
fn ordinal(number: i64) -> String {
    let count = number.abs();
    let suffix = match (count % 100, count % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    match number {
        -1 => "last".to_owned(),
        ..0 => format!("{count}{suffix} last"),
        _ => format!("{count}{suffix}"),
    }
}

/// Lists positions, with those that count from the end last.
fn ordinals(numbers: &[i64]) -> String {
    let mut numbers = numbers.to_vec();
    numbers.sort_by_key(|&number| (number < 0, number));
    list(numbers.into_iter().map(ordinal))
}

fn list(items: impl Iterator<Item = String>) -> String {
    crate::text::listed(items, MAX_LISTED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_a_rule_is_put_in_words() {
        // This is a Monday.
        let start = Wall::from_parts([2027, 1, 4], [9, 30, 0]).unwrap();
        for (rule, words) in [
            ("DAILY;COUNT=3", "every day"),
            ("WEEKLY", "every week on Monday"),
            (
                "WEEKLY;INTERVAL=2;BYDAY=FR,MO,WE",
                "every 2 weeks on Monday, Wednesday and Friday",
            ),
            (
                "DAILY;BYDAY=MO,TU,WE,TH,FR",
                "every day on Monday to Friday",
            ),
            ("MONTHLY", "every month on the 4th"),
            (
                "MONTHLY;BYMONTHDAY=-1,1,22",
                "every month on the 1st, 22nd and last day",
            ),
            ("MONTHLY;BYDAY=-2FR", "every month on the 2nd last Friday"),
            (
                "MONTHLY;BYDAY=FR;BYMONTHDAY=13",
                "every month on the 13th if that is Friday",
            ),
            (
                "MONTHLY;BYDAY=SA,SU;BYSETPOS=-1",
                "every month on Saturday and Sunday, but only the last of those in each month",
            ),
            ("YEARLY", "every year on the 4th of January"),
            ("YEARLY;BYMONTHDAY=4", "every year on the 4th of each month"),
            (
                "YEARLY;BYMONTH=5;BYDAY=2SU",
                "every year on the 2nd Sunday of May",
            ),
            (
                "YEARLY;BYWEEKNO=20;BYDAY=MO",
                "every year on Monday in the 20th week",
            ),
            (
                "YEARLY;BYYEARDAY=111",
                "every year on the 111th of the year's days",
            ),
            ("DAILY;BYHOUR=9,17", "every day at 09:30 and 17:30"),
            ("HOURLY;BYMINUTE=0,30", "every hour at minute 0 and 30"),
            (
                "MONTHLY;BYMONTHDAY=1,2,3,4,5,6,7,8,9",
                "every month on the 1st, 2nd, 3rd, 4th, 5th, 6th, 7th and 2 more",
            ),
        ] {
            let rule = Rule::parse(&format!("FREQ={rule}")).unwrap();
            assert_eq!(rule.in_words(start), words);
        }
    }
}
