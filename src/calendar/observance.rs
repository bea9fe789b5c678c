//! Reads a VTIMEZONE (RFC 5545 §3.6.5), by which an entry defines a zone of its own.
//!
//! A VTIMEZONE is a list of observances, which are STANDARD and DAYLIGHT components. Each says when
//! the clocks change, by dates or by a yearly rule, and from which offset to which.

use super::budget::Budget;
use super::clock::{DAY, Instant, Wall};
use super::document::Component;
use super::moment::{Frame, Moment};
use super::rule::{Annual, Rule};
use super::value::{DateValue, parse_offset};
use super::zone::Offsets;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Clock changes are worked out for this many seconds at a time, since Outlook's rules start in
/// 1601.
const SPAN: i64 = 4 * 366 * DAY;
/// The most rules that a zone may have. A real one has two in force and a few dozen that have
/// ended.
const MAX_RULES: usize = 64;
/// The budget that all the zones of one entry share for as long as they live. It is enough for two
/// [`Annual`] rules in all years, or for two other rules over about a century.
pub const STEPS_FOR_ZONES: i64 = 100_000;
/// About how many steps an [`Annual`] rule costs in one span.
const STEPS_FOR_AN_ANNUAL_RULE: usize = 10;
/// The budget of any other rule in one span. It is several times what a yearly rule needs.
const STEPS_FOR_A_RULE_IN_A_SPAN: i64 = 5_000;
/// The budget of a rule with a COUNT, which must be followed from its start. It covers more than a
/// century.
const STEPS_FOR_A_COUNTED_RULE: i64 = 30_000;
/// The most changes that one rule may give in a span. A real rule gives about five.
const MAX_CHANGES_IN_A_SPAN: usize = 32;
/// A yearly change such as "the last Sunday in March" comes again within this many days.
const DAYS_BETWEEN_CHANGES: i64 = 372;

/// A zone as a VTIMEZONE defines it. All offsets are in seconds east of UTC.
pub struct Observances {
    /// The changes that are listed one by one, each with the offset that it brings.
    listed: BTreeMap<Instant, i64>,
    recurring: Vec<Recurring>,
    /// The offset before the first change.
    offset_before_all: i64,
    /// The changes that the rules give, for each [`SPAN`] that has been asked about, by its number.
    spans: RefCell<BTreeMap<i64, BTreeMap<Instant, i64>>>,
    budget: Rc<Budget>,
}

/// A clock change that happens every year.
struct Recurring {
    rule: Rule,
    /// The same rule in the form that is quick to follow, if it has one.
    annual: Option<Annual>,
    /// The first change, on the clock as it stood before it. That clock is UTC plus `offset_from`.
    start: Moment,
    offset_from: i64,
    offset_to: i64,
}

impl Observances {
    /// Reads a VTIMEZONE. Returns `None` if the definition cannot be relied on.
    pub fn read(vtimezone: &Component, budget: &Rc<Budget>) -> Option<Self> {
        let (mut listed, mut recurring) = (BTreeMap::new(), Vec::new());
        let mut earliest: Option<(Wall, i64)> = None;
        for observance in vtimezone
            .components()
            .filter(|child| child.is("STANDARD") || child.is("DAYLIGHT"))
        {
            let offset = |name| parse_offset(&observance.line(name)?.value());
            let offset_to = offset("TZOFFSETTO")?;
            let offset_from = offset("TZOFFSETFROM").unwrap_or(offset_to);
            let start = DateValue::parse(&observance.line("DTSTART")?.value())?.wall();
            earliest = earliest.into_iter().chain([(start, offset_from)]).min();
            listed.insert(Instant(start.0 - offset_from), offset_to);
            for line in observance.all("RDATE") {
                for date in line.value().split(',').filter_map(DateValue::parse) {
                    let offset = if matches!(date, DateValue::Utc(_)) {
                        0
                    } else {
                        offset_from
                    };
                    listed.insert(Instant(date.wall().0 - offset), offset_to);
                }
            }
            for line in observance.all("RRULE") {
                let mut rule = Rule::parse(&line.value())
                    .ok()
                    .filter(Rule::is_once_a_year)?;
                if let Some(DateValue::Utc(until)) = rule.until {
                    // Some programs work out UNTIL with the wrong one of the two offsets. Taking
                    // the later reading is safe, since the changes are a year apart.
                    rule.until = Some(DateValue::Local(
                        until.plus(offset_from.max(offset_to).max(0)),
                    ));
                }
                recurring.push(Recurring {
                    annual: Annual::of(&rule, start),
                    rule,
                    start: Frame::UTC.at(start),
                    offset_from,
                    offset_to,
                });
            }
        }
        let (spans, budget) = (RefCell::default(), Rc::clone(budget));
        (recurring.len() <= MAX_RULES).then_some(Self {
            listed,
            recurring,
            offset_before_all: earliest?.1,
            spans,
            budget,
        })
    }

    /// Every offset that the zone has from `then` on.
    pub fn offsets_since(&self, then: Instant) -> impl Iterator<Item = i64> {
        let is_in_force =
            move |by: &&Recurring| by.rule.until.is_none_or(|until| until.wall() > then.utc());
        let by_rule = self
            .recurring
            .iter()
            .filter(is_in_force)
            .map(|by| by.offset_to);
        self.listed
            .range(then..)
            .map(|(_, &offset)| offset)
            .chain(by_rule)
            .chain([self.offset_at(then)])
    }

    /// Works out each rule's changes in the span that begins at `start`, and its last one before
    /// that.
    fn changes_by_rule(&self, start: Wall) -> BTreeMap<Instant, i64> {
        let mut changes = BTreeMap::new();
        for recurring in &self.recurring {
            if self.budget.ran_out() {
                break;
            }
            let walls = recurring.changes_around(start, &self.budget);
            let before_the_span = walls.partition_point(|&wall| wall < start.plus_days(-2));
            let walls = &walls[before_the_span.saturating_sub(1)..];
            for wall in walls.iter().take(MAX_CHANGES_IN_A_SPAN) {
                changes.insert(Instant(wall.0 - recurring.offset_from), recurring.offset_to);
            }
            if walls.len() > MAX_CHANGES_IN_A_SPAN {
                self.budget.exhaust();
            }
        }
        changes
    }
}

impl Recurring {
    /// The changes in the span that begins at `start`, after at least the last one before it. If
    /// the rule has to be cut short, that uses up the `shared` budget, which marks the zone as
    /// unreliable.
    fn changes_around(&self, start: Wall, shared: &Budget) -> Vec<Wall> {
        let end = start.plus(SPAN + DAY);
        let a_year_before = |last: Wall| start.min(last).plus_days(-DAYS_BETWEEN_CHANGES);
        if let Some(annual) = &self.annual {
            shared.spend(STEPS_FOR_AN_ANNUAL_RULE);
            return annual.firings(a_year_before(annual.end)..=end).collect();
        }
        let (from, steps) = if self.rule.count.is_some() {
            (Wall::MIN, STEPS_FOR_A_COUNTED_RULE)
        } else {
            let last = self.rule.until.map_or(start, DateValue::wall);
            (a_year_before(last), STEPS_FOR_A_RULE_IN_A_SPAN)
        };
        let budget = Budget::new(steps);
        let walls = self.rule.slots(&self.start, from..=end, &budget).collect();
        if budget.ran_out() {
            shared.exhaust();
        } else {
            shared.spend(budget.used() as usize);
        }
        walls
    }
}

impl Offsets for Observances {
    fn offset_at(&self, instant: Instant) -> i64 {
        let span = instant.clamp(Instant::MIN, Instant::MAX).0.div_euclid(SPAN);
        let mut spans = self.spans.borrow_mut();
        let by_rule = spans
            .entry(span)
            .or_insert_with(|| self.changes_by_rule(Wall(span * SPAN)));
        let latest = [&self.listed, by_rule]
            .into_iter()
            .filter_map(|changes| changes.range(..=instant).next_back());
        latest
            .max()
            .map_or(self.offset_before_all, |(_, &offset)| offset)
    }

    fn budget(&self) -> Option<&Budget> {
        let has_costly_rule = self.recurring.iter().any(|one| one.annual.is_none());
        (has_costly_rule || self.budget.ran_out()).then_some(&self.budget)
    }
}
