//! A recurrence rule that is followed the slow way: by asking of each day whether RFC 5545 §3.3.10
//! admits it.

use time::{Date, Duration, Weekday, util::days_in_year};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frequency {
    #[default]
    Daily,
    Weekly,
    Monthly,
    Yearly,
}

/// A rule without an end, in a model that shares no code with the product.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub frequency: Frequency,
    /// How many periods are left out between two that count, which is INTERVAL less one.
    pub skipped: i64,
    /// The weekdays, each with its ordinal, or with 0 for every such day.
    pub weekdays: Vec<(i64, Weekday)>,
    pub month_days: Vec<i64>,
    pub year_days: Vec<i64>,
    pub months: Vec<i64>,
    pub positions: Vec<i64>,
    pub weeks_start_on_sunday: bool,
}

impl Pattern {
    /// The rule as the value of an RRULE.
    pub fn text(&self) -> String {
        let weekday = |&(ordinal, day): &(i64, Weekday)| {
            format!(
                "{}{}",
                if ordinal == 0 {
                    String::new()
                } else {
                    ordinal.to_string()
                },
                &day.to_string()[..2]
            )
        };
        let numbers = |list: &[i64]| {
            list.iter()
                .map(i64::to_string)
                .collect::<Vec<_>>()
                .join(",")
        };
        let parts = [
            ("FREQ", format!("{:?}", self.frequency)),
            ("INTERVAL", (self.skipped + 1).to_string()),
            (
                "BYDAY",
                self.weekdays
                    .iter()
                    .map(weekday)
                    .collect::<Vec<_>>()
                    .join(","),
            ),
            ("BYMONTHDAY", numbers(&self.month_days)),
            ("BYYEARDAY", numbers(&self.year_days)),
            ("BYMONTH", numbers(&self.months)),
            ("BYSETPOS", numbers(&self.positions)),
            (
                "WKST",
                if self.weeks_start_on_sunday { "SU" } else { "" }.to_owned(),
            ),
        ];
        let given = parts.iter().filter(|(_, value)| !value.is_empty());
        given
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join(";")
            .to_uppercase()
    }

    /// Lists `first` and the later days of the series up to `last`.
    pub fn days(&self, first: Date, last: Date) -> Vec<Date> {
        let around =
            (-366..(last - first).whole_days() + 366).map(|days| first + Duration::days(days));
        let is_in_step = |day| (self.period(day) - self.period(first)) % (self.skipped + 1) == 0;
        let admitted: Vec<_> = around
            .filter(|&day| is_in_step(day) && self.admits(day, first))
            .collect();
        let picked = admitted
            .chunk_by(|&one, &other| self.period(one) == self.period(other))
            .flat_map(|period| {
                let is_picked = move |&(nth, _): &(i64, _)| {
                    is_listed(&self.positions, nth, period.len() as i64)
                };
                (1..).zip(period).filter(is_picked).map(|(_, &day)| day)
            });
        [first]
            .into_iter()
            .chain(picked.filter(|&day| first < day && day <= last))
            .collect()
    }

    /// Numbers the day, week, month or year that holds this day.
    fn period(&self, day: Date) -> i64 {
        // Julian day 0 was a Monday.
        let (number, year) = (i64::from(day.to_julian_day()), i64::from(day.year()));
        match self.frequency {
            Frequency::Daily => number,
            Frequency::Weekly => (number + i64::from(self.weeks_start_on_sunday)) / 7,
            Frequency::Monthly => year * 12 + day.month() as i64,
            Frequency::Yearly => year,
        }
    }

    /// Whether a day passes the BY parts, in a series that starts on `first`.
    fn admits(&self, day: Date, first: Date) -> bool {
        let in_month = (
            i64::from(day.day()),
            i64::from(day.month().length(day.year())),
        );
        let in_year = (
            i64::from(day.ordinal()),
            i64::from(days_in_year(day.year())),
        );
        let (nth, length) = if self.frequency == Frequency::Yearly && self.months.is_empty() {
            in_year
        } else {
            in_month
        };
        let ordinals = [0, (nth + 6) / 7, -(length - nth + 7) / 7];
        let is_like_first = match self.frequency {
            Frequency::Daily => true,
            Frequency::Weekly => day.weekday() == first.weekday(),
            Frequency::Monthly => day.day() == first.day(),
            Frequency::Yearly => {
                day.day() == first.day()
                    && (!self.months.is_empty() || day.month() == first.month())
            }
        };
        let names_days = self.weekdays.len() + self.month_days.len() + self.year_days.len() > 0;
        let has_other_parts =
            self.weekdays.len() + self.year_days.len() + self.months.len() + self.positions.len()
                > 0;
        (names_days || is_like_first)
            && (self.frequency != Frequency::Yearly
                || has_other_parts
                || day.month() == first.month())
            && (self.weekdays.is_empty()
                || ordinals
                    .iter()
                    .any(|&nth| self.weekdays.contains(&(nth, day.weekday()))))
            && is_listed(&self.months, day.month() as i64, 12)
            && is_listed(&self.month_days, in_month.0, in_month.1)
            && is_listed(&self.year_days, in_year.0, in_year.1)
    }
}

/// Whether a BY list admits the `nth` of `length` things. An empty list admits everything, and a
/// negative number counts from the end.
fn is_listed(list: &[i64], nth: i64, length: i64) -> bool {
    list.is_empty() || list.contains(&nth) || list.contains(&(nth - length - 1))
}
