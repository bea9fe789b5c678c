//! Works out where each slot of a series goes when the series moves. As a rule, the nth old slot
//! becomes the nth new one.

use super::{Refusal, refuse};
use crate::calendar::Schedule;
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::moment::{Form, Moment};
use crate::calendar::rule::{Rule, format_until};
use std::collections::BTreeMap;

/// How many days to either side the new first start is searched for. It need not move as far as the
/// named slot, since months differ in length and some are skipped.
const SEARCH_DAYS: i64 = 62;

/// An UNTIL this far from the start stands for "never", as 9999 and Outlook's 4500 do.
const DAYS_TO_NEVER: i64 = 200 * 365;

/// The plan for moving a series.
pub struct Shift {
    /// The series' new first start.
    pub first: Moment,
    /// Whether the named slot gets another time or form. If not, only the rule or the length
    /// changes.
    pub has_moved: bool,
    old_first: Moment,
    /// How far the named slot moves on the wall clock.
    seconds: i64,
    /// By how many days the named slot's date changes.
    days: i64,
    /// The old rule, and the new one without its end, if their slots correspond one to one.
    paired_rules: Option<(Rule, Rule)>,
    /// Whether the edit names no new rule.
    keeps_rule: bool,
    pub budget: Budget,
}

impl Shift {
    /// Plans to move the slot at `from` to `to`, perhaps under a new rule.
    pub fn plan(
        old: &Schedule,
        from: &Moment,
        to: &Moment,
        new_rule: Option<Rule>,
    ) -> Result<Self, Refusal> {
        let old_first = old.anchor().unwrap_or(from).clone();
        let has_moved = !from.is_written_like(to);
        let days = to.wall.day_number() - from.wall.day_number();
        // Under a rule of another pace, or on the same days, an exception belongs to its date and
        // not to its number.
        let paired_rules = match (old.rules.first(), &new_rule) {
            (Some(rule), None) if has_moved => Some((rule.clone(), rule.without_end())),
            (Some(rule), Some(new)) if has_moved && days != 0 && new.keeps_the_pace_of(rule) => {
                Some((rule.clone(), new.without_end()))
            }
            _ => None,
        };
        let mut shift = Self {
            first: to.clone(),
            has_moved,
            old_first,
            seconds: to.wall.0 - from.wall.0,
            days,
            paired_rules,
            keeps_rule: new_rule.is_none(),
            budget: Budget::for_one_series(),
        };
        shift.first = if has_moved {
            to.frame.at(shift.by_same_distance(shift.old_first.wall))
        } else {
            shift.old_first.clone()
        };
        if let Some((old_rule, new_rule)) = &shift.paired_rules {
            shift.first = shift.find_first(old_rule, new_rule, from, to)?;
        }
        Ok(shift)
    }

    /// Finds the first start from which the new rule gives `to` as its nth slot, where `from` was
    /// the nth slot of the old rule.
    fn find_first(
        &self,
        old_rule: &Rule,
        new_rule: &Rule,
        from: &Moment,
        to: &Moment,
    ) -> Result<Moment, Refusal> {
        if to.frame.is_date() && new_rule.names_times() {
            return refuse(
                "The series' rule names times of day, which an all-day series cannot have. Give \
                 `recurrence` too.",
            );
        }
        let budget = &self.budget;
        // `number` says which slot `from` is, counted from 0. It is `None` if `from` is an RDATE.
        let number = old_rule
            .slots(&self.old_first, Wall::MIN..=from.wall, budget)
            .position(|wall| wall == from.wall);
        let may_be_off_rule = self.days == 0 && !old_rule.fires_at(&self.old_first, budget);
        let fits = |first: &Moment| {
            (may_be_off_rule || new_rule.fires_at(first, budget))
                && number.is_none_or(|number| {
                    new_rule
                        .slots(first, Wall::MIN..=to.wall, budget)
                        .nth(number)
                        == Some(to.wall)
                })
        };
        let reach = if self.days == 0 || number.is_none() {
            0
        } else {
            SEARCH_DAYS
        };
        let mut candidates = (0..=reach)
            .flat_map(|days| [days, -days])
            .map(|days| to.frame.at(self.first.wall.plus_days(days)));
        match candidates.find(fits) {
            Some(first) => Ok(first),
            // The check of the new rule will refuse this start, and can name the first one that
            // fits.
            None if !self.keeps_rule && number == Some(0) => Ok(self.first.clone()),
            None => {
                self.require_budget()?;
                refuse(
                    if self.days != 0 && number.is_some() && new_rule.fires_at(to, budget) {
                        "No first start near the present one puts this occurrence on that day, \
                         since months and years do not all have the same days. Choose another \
                         day, or end this series with UNTIL and create a new one."
                    } else if self.keeps_rule {
                        "The series' rule does not give that day or time. Give `recurrence` \
                         too, for instance with another BYDAY."
                    } else {
                        "The new `recurrence` does not give that day or time. Make the two agree."
                    },
                )
            }
        }
    }

    /// Moves a time as far as the named slot moves. This is for the slots that the rules do not
    /// pair.
    pub fn by_same_distance(&self, wall: Wall) -> Wall {
        if self.first.frame.is_date() {
            wall.start_of_day().plus_days(self.days)
        } else {
            wall.plus(self.seconds)
        }
    }

    /// Pairs each slot of the old rule up to `horizon` with its new wall time. The map is empty if
    /// the rules are not paired.
    pub fn paired_slots(&self, horizon: Wall) -> BTreeMap<When, Wall> {
        let Some((old_rule, new_rule)) = &self.paired_rules else {
            return BTreeMap::new();
        };
        let old = old_rule
            .slots(&self.old_first, Wall::MIN..=horizon, &self.budget)
            .take_while(|_| self.budget.spend(4));
        let new = new_rule.slots(&self.first, Wall::MIN..=Wall::MAX, &self.budget);
        old.map(|wall| self.old_first.frame.when(wall))
            .zip(new)
            .collect()
    }

    /// Finds the UNTIL that keeps the number of slots. Returns `None` if the old one can stay.
    pub fn new_until(&self) -> Result<Option<String>, Refusal> {
        let Some((rule, endless)) = self
            .paired_rules
            .as_ref()
            .filter(|(rule, _)| self.keeps_rule && rule.until.is_some())
        else {
            return Ok(None);
        };
        // UNTIL has three forms: a date, a floating time, and UTC for every other start.
        let form = |first: &Moment| {
            [Form::Date, Form::Floating]
                .into_iter()
                .find(|form| *form == first.frame.form)
        };
        let keeps_form = form(&self.first) == form(&self.old_first);
        if rule
            .until
            .is_some_and(|until| until.wall() > self.old_first.wall.plus_days(DAYS_TO_NEVER))
        {
            return Ok(rule.until_for(&self.first.frame).filter(|_| !keeps_form));
        }
        let everything = || Wall::MIN..=Wall::MAX;
        let count = rule
            .slots(&self.old_first, everything(), &self.budget)
            .count();
        let still_holds =
            keeps_form && rule.slots(&self.first, everything(), &self.budget).count() == count;
        self.require_budget()?;
        if still_holds {
            return Ok(None);
        }
        match count.checked_sub(1).and_then(|last| {
            endless
                .slots(&self.first, everything(), &self.budget)
                .nth(last)
        }) {
            Some(last) => Ok(Some(format_until(&self.first.frame.at(last)))),
            None => {
                refuse("The end of this series cannot be moved exactly. Give `recurrence` too.")
            }
        }
    }

    /// Refuses the move if working it out took too many steps.
    pub fn require_budget(&self) -> Result<(), Refusal> {
        if self.budget.ran_out() {
            return refuse(
                "This series has too many occurrences to reschedule exactly. End it with UNTIL \
                 and create a new one.",
            );
        }
        Ok(())
    }
}
