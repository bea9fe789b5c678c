//! The sums for each week or month of a window.

use super::labels::Label;
use super::measure::Sum;
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant, Wall};
use crate::machine::error::{Result, fail};
use crate::machine::query::filter::Grouping;
use std::ops::Range;

/// How often events may be split between two weeks or months in one call. Only a dense series of
/// very long events comes near it.
const MAX_SPLITS: usize = 2_000_000;

/// The weeks or months of a window, in order. There are none for any other grouping.
pub struct Periods {
    all: Vec<Period>,
    /// How often an event has been split between two of them so far.
    splits: usize,
}

/// One week or month, with the sum of its events.
struct Period {
    /// The date of a week's Monday, or a month such as `2027-03`.
    key: String,
    /// As much of its time as lies in the window.
    span: Range<Instant>,
    sum: Sum,
}

impl Periods {
    pub fn new(grouping: Option<Grouping>, window: &Window) -> Self {
        let (mut all, zone) = (Vec::<Period>::new(), &window.zone);
        let last_day = zone.wall(window.to.plus(-1)).day_number();
        for number in zone.wall(window.from).day_number()..=last_day {
            let day = Wall(number * DAY);
            let date = day.date();
            let key = match grouping {
                Some(Grouping::Week) => {
                    let days_since_monday = date.weekday().number_days_from_monday();
                    day.plus_days(-i64::from(days_since_monday)).iso_date()
                }
                Some(Grouping::Month) => {
                    format!("{:04}-{:02}", date.year(), u8::from(date.month()))
                }
                _ => break,
            };
            let end = zone.instant(day.plus_days(1)).min(window.to);
            match all.last_mut() {
                Some(period) if period.key == key => period.span.end = end,
                _ => all.push(Period {
                    key,
                    span: zone.instant(day).max(window.from)..end,
                    sum: Sum::default(),
                }),
            }
        }
        Self { all, splits: 0 }
    }

    /// Adds to each period that an occurrence's `span` touches what `measure` gives for that period.
    pub fn add(
        &mut self,
        span: Range<Instant>,
        measure: impl Fn(Range<Instant>) -> Sum,
    ) -> Result<()> {
        // An event without a length belongs to the period in which it starts.
        let end = span.end.max(span.start.plus(1));
        let first = self.all.partition_point(|one| one.span.end <= span.start);
        let count = self.all[first..].partition_point(|one| one.span.start < end);
        self.splits += count.saturating_sub(1);
        if self.splits > MAX_SPLITS {
            return fail("There are too many long events to add up. Ask for a shorter window.");
        }
        for period in &mut self.all[first..first + count] {
            period.sum += measure(period.span.clone());
        }
        Ok(())
    }

    /// Gives the label and the sum of each period that has events.
    pub fn into_groups(self) -> Vec<(Label, Sum)> {
        let used = self.all.into_iter().filter(|period| period.sum.events > 0);
        used.map(|period| (Label::of(period.key), period.sum))
            .collect()
    }
}
