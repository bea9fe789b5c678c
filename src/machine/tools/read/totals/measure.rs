//! Measuring occurrences in seconds or in whole days, so that no time counts twice.

use crate::calendar::clock::{Instant, Wall, When};
use crate::calendar::{Occurrence, Window};
use crate::machine::query::Call;
use crate::text::SearchQuery;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{AddAssign, Range};
use time::Weekday;

/// The number and the length of some occurrences.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub events: usize,
    pub seconds: i64,
    pub days: i64,
    pub workdays: i64,
}

impl AddAssign for Sum {
    fn add_assign(&mut self, more: Self) {
        self.events += more.events;
        self.seconds += more.seconds;
        self.days += more.days;
        self.workdays += more.workdays;
    }
}

impl Sum {
    /// The sum for an occurrence whose time has been counted already.
    pub const REPEAT: Self = Self {
        events: 1,
        seconds: 0,
        days: 0,
        workdays: 0,
    };
}

/// Finds the occurrences that repeat an earlier one, such as leave that was entered in two
/// calendars.
#[derive(Default)]
pub struct Repeats {
    /// A number for each description, which keeps `seen` small.
    numbers: BTreeMap<Vec<SearchQuery>, usize>,
    seen: BTreeSet<(usize, Option<When>, Option<When>)>,
}

impl Repeats {
    /// Gives a number that is the same for all events with that description.
    pub fn number_of(&mut self, description: Vec<SearchQuery>) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(description).or_insert(next)
    }

    /// Records an occurrence, and says whether it is the first with that number, start and end.
    pub fn is_first(&mut self, number: usize, occurrence: &Occurrence) -> bool {
        self.seen.insert((number, occurrence.start, occurrence.end))
    }
}

/// Measures occurrences by the days of the window's zone.
pub struct Ruler<'a> {
    pub window: &'a Window,
    /// The days on which the user works, which are Monday to Friday unless the settings say more.
    workdays: Vec<Weekday>,
}

impl<'a> Ruler<'a> {
    pub fn new(call: &Call, window: &'a Window) -> Self {
        let mut workdays: Vec<_> = (0..7).map(|days| Weekday::Monday.nth_next(days)).collect();
        workdays.retain(|&day| match &call.config().working_hours {
            Some(hours) => hours.has_a_shift_on(day),
            None => !matches!(day, Weekday::Saturday | Weekday::Sunday),
        });
        Self { window, workdays }
    }

    /// Measures the part of one occurrence that lies within a span.
    pub fn measure(&self, occurrence: &Occurrence, span: Range<Instant>) -> Sum {
        let mut sum = Sum {
            events: 1,
            ..Sum::default()
        };
        match (occurrence.start, occurrence.end) {
            (Some(When::At(start)), Some(When::At(end))) => {
                sum.seconds = (end.min(span.end).0 - start.max(span.start).0).max(0);
            }
            (Some(start @ When::Day(_)), Some(end)) => {
                let zone = &self.window.zone;
                let first = zone.wall_of(start).max(zone.wall(span.start));
                let last = zone.wall_of(end).plus(-1).min(zone.wall(span.end.plus(-1)));
                sum += self.days_from(first, last);
            }
            _ => {}
        }
        sum
    }

    /// Measures the days that some all-day occurrences take, with each day counted once.
    pub fn measure_distinct_days(&self, mut spans: Vec<Range<Instant>>) -> Sum {
        spans.sort_by_key(|span| span.start);
        let (mut sum, mut reached) = (Sum::default(), self.window.from);
        for span in spans {
            let new_part = span.start.max(reached)..span.end.min(self.window.to);
            if !new_part.is_empty() {
                reached = new_part.end;
                let zone = &self.window.zone;
                sum += self.days_from(zone.wall(new_part.start), zone.wall(new_part.end.plus(-1)));
            }
        }
        sum
    }

    /// Measures the days from that of `first` through that of `last`.
    fn days_from(&self, first: Wall, last: Wall) -> Sum {
        let days = (last.day_number() - first.day_number() + 1).max(0);
        Sum {
            days,
            workdays: self.count_workdays(first.date().weekday(), days),
            ..Sum::default()
        }
    }

    /// Counts the workdays among so many days in a row, from a `first` one on.
    fn count_workdays(&self, first: Weekday, days: i64) -> i64 {
        let in_whole_weeks = days / 7 * self.workdays.len() as i64;
        let rest = (0..days % 7).map(|offset| first.nth_next(offset as u8));
        in_whole_weeks + rest.filter(|day| self.workdays.contains(day)).count() as i64
    }
}
