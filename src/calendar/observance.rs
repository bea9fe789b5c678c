//! Reading a VTIMEZONE (RFC 5545 §3.6.5).

use super::budget::Budget;
use super::clock::{DAY, Instant, Wall};
use super::document::Component;
use super::moment::{Frame, Moment};
use super::rule::Rule;
use super::value::{DateValue, parse_offset};
use super::zone::Offsets;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Changes are worked out for one span at a time, since Outlook's rules start in 1601.
const SPAN: i64 = 4 * 366 * DAY;
/// A real zone has two rules in force and a few dozen that have ended.
const MAX_RULES: usize = 64;
/// For the life of all the zones of one entry: enough for two rules over a few thousand years.
pub const STEPS_FOR_ZONES: i64 = 2_000_000;
/// Several times what a rule needs that fires once a year.
const STEPS_FOR_A_RULE_IN_A_SPAN: i64 = 5_000;
/// For a rule with a COUNT, which is followed from its start: more than a century of it.
const STEPS_FOR_A_COUNTED_RULE: i64 = 30_000;
/// By one rule, which should give five.
const MAX_CHANGES_IN_A_SPAN: usize = 32;

pub struct Observances {
    /// Changes that are listed one by one, with the offset that they bring.
    listed: BTreeMap<Instant, i64>,
    recurring: Vec<Recurring>,
    offset_before_all: i64,
    spans: RefCell<BTreeMap<i64, BTreeMap<Instant, i64>>>,
    budget: Rc<Budget>,
}

struct Recurring {
    rule: Rule,
    /// Wall times here are in UTC plus `offset_from`.
    start: Moment,
    offset_from: i64,
    offset_to: i64,
}

impl Observances {
    /// `None` if the definition cannot be relied on.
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
                for stamp in line.value().split(',').filter_map(DateValue::parse) {
                    let offset = if matches!(stamp, DateValue::Utc(_)) {
                        0
                    } else {
                        offset_from
                    };
                    listed.insert(Instant(stamp.wall().0 - offset), offset_to);
                }
            }
            for line in observance.all("RRULE") {
                let mut rule = Rule::parse(&line.value())
                    .ok()
                    .filter(Rule::is_once_a_year)?;
                if let Some(DateValue::Utc(until)) = rule.until {
                    // Some producers write UNTIL with the other offset; the changes are a year apart.
                    rule.until = Some(DateValue::Local(
                        until.plus(offset_from.max(offset_to).max(0)),
                    ));
                }
                recurring.push(Recurring {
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

    /// Every offset that it has from then on.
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

    /// Each rule's changes within the span, and its last one before it.
    fn changes_by_rule(&self, start: Wall) -> BTreeMap<Instant, i64> {
        let mut changes = BTreeMap::new();
        for Recurring {
            rule,
            start: first,
            offset_from,
            offset_to,
        } in self.recurring.iter().take_while(|_| !self.ran_out())
        {
            let from = match rule.until {
                _ if rule.count.is_some() => Wall::MIN,
                Some(until) => start.min(until.wall()).plus_days(-372),
                None => start.plus_days(-372),
            };
            let budget = Budget::new(
                rule.count
                    .map_or(STEPS_FOR_A_RULE_IN_A_SPAN, |_| STEPS_FOR_A_COUNTED_RULE),
            );
            let walls: Vec<_> = rule
                .slots(first, from..=start.plus(SPAN + DAY), &budget)
                .collect();
            let walls = &walls[walls
                .partition_point(|&wall| wall < start.plus_days(-2))
                .saturating_sub(1)..];
            changes.extend(
                walls
                    .iter()
                    .take(MAX_CHANGES_IN_A_SPAN)
                    .map(|wall| (Instant(wall.0 - offset_from), *offset_to)),
            );
            let is_too_dense = budget.ran_out() || walls.len() > MAX_CHANGES_IN_A_SPAN;
            self.budget.spend(if is_too_dense {
                usize::MAX
            } else {
                budget.used() as usize
            });
        }
        changes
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

    fn ran_out(&self) -> bool {
        self.budget.ran_out()
    }
}
