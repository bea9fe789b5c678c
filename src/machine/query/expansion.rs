//! Turning the entries of a scan into their occurrences, within a bounded amount of work.
//!
//! Work is counted in steps, so that no rule, however dense or endless, can hold up a call.

use super::filter::Matcher;
use super::hit::Hit;
use super::scan::Scan;
use super::scanned_entry::ScannedEntry;
use crate::calendar::budget::Budget;
use crate::calendar::details::{Details, MAX_TRAVEL};
use crate::calendar::guessed_zone::GREATEST_ERROR;
use crate::calendar::{Flaw, Kind, Occurrence, Schedule, Window};
use crate::machine::account::Discovery;
use crate::machine::error::Result;

/// The steps that one expansion shares out evenly among its series. As many again are kept in
/// reserve for the series that need more than their share.
const STEPS_FOR_A_CALL: i64 = 6_000_000;
/// The steps that one expansion may spend on zones with unusual rules. That is enough for several
/// thousand entries in such a zone.
const STEPS_FOR_COSTLY_ZONES: i64 = 20_000_000;
/// Each series gets at least this many steps, however many series there are.
const MIN_STEPS: i64 = 100;

/// A test of one part of an entry, which is also given its account.
type PartTest<'a> = &'a dyn Fn(Details, &Discovery) -> bool;

impl Scan<'_> {
    /// How many steps each series gets at first.
    pub fn share_of_steps(&self) -> i64 {
        let series = self.sources.iter().filter(|one| one.schedule.recurs());
        let count = series.count().max(1) as i64;
        (STEPS_FOR_A_CALL / count).clamp(MIN_STEPS, Budget::FOR_ONE_SERIES)
    }

    /// Finds all occurrences that overlap the window.
    pub fn expand(&mut self, window: &Window) -> Result<Vec<Hit>> {
        self.expand_with(window, None)
    }

    /// Finds the occurrences in the window that the matcher admits, or all if there is no matcher.
    pub fn search(&mut self, window: &Window, matcher: Option<Matcher>) -> Result<Vec<Hit>> {
        match matcher {
            Some(matcher) => {
                self.expand_where(window, &|part, account| matcher.admits(part, account))
            }
            None => self.expand(window),
        }
    }

    /// Finds the occurrences in the window whose part of the entry passes the test.
    pub fn expand_where(&mut self, window: &Window, test: PartTest) -> Result<Vec<Hit>> {
        self.expand_with(window, Some(test))
    }

    /// Finds the events that overlap the window, and those outside it that may take time in it.
    /// An event can do that by its travel time, or because its zone is a guess.
    pub fn expand_with_travel(&mut self, window: &Window) -> Result<Vec<Hit>> {
        let mut hits = self.expand(window)?;
        let share = self.share_of_steps();
        for source in self.sources.clone() {
            if source.is_bounded.get() && source.schedule.steps_for_zones().is_some() {
                continue;
            }
            let (schedule, budget) = (&source.schedule, Budget::new(share));
            for margin in margins(schedule, window) {
                for occurrence in schedule.occurrences(&margin, &budget) {
                    if !occurrence.overlaps(Kind::Event, window) {
                        hits.push(Hit::new(&source, occurrence));
                    }
                }
            }
            if schedule.has_guessed_zone() && budget.ran_out() && !source.is_bounded.get() {
                self.mark_bounded(&source);
            }
        }
        Ok(hits)
    }

    fn expand_with(&mut self, window: &Window, test: Option<PartTest>) -> Result<Vec<Hit>> {
        let share = self.share_of_steps();
        let mut reserve = STEPS_FOR_A_CALL;
        let mut left_for_zones = STEPS_FOR_COSTLY_ZONES;
        let mut hits = Vec::new();
        for source in self.sources.clone() {
            let schedule = &source.schedule;
            let spent_before = schedule.steps_for_zones();
            if spent_before.is_some() && left_for_zones < 0 {
                self.mark_bounded(&source);
                continue;
            }
            let mut attempt = Attempt::new(schedule, window, share);
            left_for_zones -= schedule.steps_for_zones().unwrap_or(0) - spent_before.unwrap_or(0);

            // The test needs the entry parsed, so it waits until the entry may be in the window.
            let mut passed = None;
            if let Some(test) = test
                && (!attempt.found.is_empty() || attempt.budget.ran_out())
            {
                let verdicts = self.test_each_part(&source, test)?;
                if !verdicts.contains(&true) {
                    continue;
                }
                passed = Some(verdicts);
            }

            attempt.retry_from_reserve(schedule, window, &mut reserve);
            if attempt.budget.ran_out() || schedule.zone_ran_out() {
                self.mark_bounded(&source);
            }
            self.report_flaws_in(window, &source, &attempt.found);
            for occurrence in attempt.found {
                if passed.as_ref().is_none_or(|passed| passed[occurrence.part]) {
                    hits.push(Hit::new(&source, occurrence));
                }
            }
        }
        Ok(hits)
    }

    fn test_each_part(&self, source: &ScannedEntry, test: PartTest) -> Result<Vec<bool>> {
        let (entry, account) = (source.open()?, self.call.discovery(&source.calendar));
        let parts = entry.all_details().into_iter();
        Ok(parts.map(|part| test(part, account)).collect())
    }

    /// Notes those flaws of an entry that matter to the window, in which `found` are its
    /// occurrences.
    fn report_flaws_in(&mut self, window: &Window, source: &ScannedEntry, found: &[Occurrence]) {
        let schedule = &source.schedule;
        for &flaw in &schedule.flaws {
            let first = schedule.anchor();
            let has_begun = first.is_none_or(|one| window.zone.start_of(one.when()) < window.to);
            let has_several_times = schedule.recurs() || flaw == Flaw::SeveralEntries;
            let may_hide_some = flaw.may_hide_time() && has_several_times && has_begun;
            if !found.is_empty() || may_hide_some || schedule.is_written_in(window) {
                self.report_flaw(source, found.first().and_then(|one| one.slot), flaw);
            }
        }
    }
}

/// One try at expanding an entry: what it found, and the steps that it had.
struct Attempt {
    found: Vec<Occurrence>,
    budget: Budget,
}

impl Attempt {
    fn new(schedule: &Schedule, window: &Window, steps: i64) -> Self {
        let budget = Budget::new(steps);
        let found = schedule.occurrences(window, &budget);
        Self { found, budget }
    }

    /// Tries again with more steps, if the attempt has run out of them.
    ///
    /// A small second try serves a series that is merely long. The third is for one that may be
    /// endless, so it gets no more than half of what is left for the others.
    fn retry_from_reserve(&mut self, schedule: &Schedule, window: &Window, reserve: &mut i64) {
        let tries = [(Budget::FOR_ONE_SERIES / 8, 1), (Budget::FOR_ONE_SERIES, 2)];
        for (max_steps, divisor) in tries {
            let steps = max_steps.min(*reserve / divisor);
            if self.budget.ran_out() && steps > self.budget.used() {
                *self = Self::new(schedule, window, steps);
                *reserve -= self.budget.used().min(steps);
            }
        }
    }
}

/// The spans just before and after the window from which that event may reach into it.
fn margins(schedule: &Schedule, window: &Window) -> Vec<Window> {
    let mut margins = Vec::new();
    let mut add = |from, to| {
        let zone = window.zone.clone();
        margins.push(Window { from, to, zone });
    };
    let mut after = if schedule.has_travel { MAX_TRAVEL } else { 0 };
    if schedule.has_guessed_zone() {
        after += GREATEST_ERROR;
        add(window.from.plus(-GREATEST_ERROR), window.from);
    }
    if after > 0 {
        add(window.to, window.to.plus(after));
    }
    margins.retain(|margin| margin.from < margin.to);
    margins
}
