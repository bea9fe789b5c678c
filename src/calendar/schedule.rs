//! When an entry happens: its parts, rules and exceptions, without any of its text.

use super::budget::Budget;
use super::clock::{Wall, When};
use super::document::{Component, Document};
use super::line::Line;
use super::moment::{Form, Frame, Moment};
use super::part::{Flaw, Part, TRAVEL};
use super::rule::Rule;
use super::value::{DateValue, Length};
use super::zone::Zone;
use super::zone_resolver::ZoneResolver;
use super::{Kind, Unreadable};
use std::collections::{BTreeMap, BTreeSet};

/// Says that a task repeats from its due time, where an edit of ours has removed the signs of that.
pub(super) const REPEATS_FROM: &str = "X-CALDAV-MCP-REPEATS-FROM";
/// The most steps that reading a task may spend on finding out which of its dates lies on its rule.
const STEPS_FOR_A_TASK: i64 = 20_000;
const MAX_RULES: usize = 16;
/// For telling, while reading, which old overrides still have a slot. Those left undecided are listed.
const STEPS_FOR_OVERRIDES: i64 = 100_000;
const STEPS_FOR_AN_OVERRIDE: i64 = 10_000;

/// A place that a series' rules or RDATEs give.
#[derive(Clone, Copy)]
pub struct Slot {
    pub when: When,
    /// On the series' own clock. In a skipped hour, `when` does not lead back to it.
    pub wall: Wall,
    /// Of an RDATE that is a PERIOD.
    pub length: Option<Length>,
}

pub struct Schedule {
    pub kind: Kind,
    pub flaws: BTreeSet<Flaw>,
    /// Whether any part takes time before its start.
    pub has_travel: bool,
    pub(super) parts: Vec<Part>,
    pub(super) master: Option<usize>,
    pub(super) rules: Vec<Rule>,
    /// EXRULE, from RFC 2445.
    pub(super) excluding_rules: Vec<Rule>,
    /// RDATEs, in order.
    pub(super) extra_slots: Vec<Slot>,
    /// EXDATEs. A date on a timed series stands for that whole day.
    pub(super) excluded: BTreeSet<When>,
    /// The override that counts for each slot, as an index into `parts`.
    pub(super) overrides: BTreeMap<When, usize>,
    /// Those that would count, had the master not moved on without their slots.
    pub(super) outdated: BTreeMap<When, usize>,
    /// Those of the overrides that also govern the later slots.
    pub(super) range_overrides: BTreeMap<When, usize>,
    private_zones: Vec<Zone>,
}

impl Schedule {
    pub fn read(document: &Document, viewer: &Zone) -> Result<Self, Unreadable> {
        let kind = document
            .calendar
            .components()
            .find_map(Component::kind)
            .ok_or(Unreadable::NoEntry)?;
        let components: Vec<_> = document.calendar.children(kind.component()).collect();
        let mut zones = ZoneResolver::new(document, viewer);
        let mut flaws = BTreeSet::new();
        let mut parts: Vec<_> = components
            .iter()
            .map(|component| Part::read(component, kind, &mut zones, &mut flaws))
            .collect();

        let uids: BTreeSet<_> = components
            .iter()
            .filter_map(|component| Some(component.line("UID")?.value()))
            .collect();
        if uids.len() > 1
            || document
                .calendar
                .components()
                .filter_map(Component::kind)
                .any(|other| other != kind)
        {
            flaws.insert(Flaw::SeveralEntries);
        }
        let masters =
            (0..parts.len()).filter(|&index| components[index].line("RECURRENCE-ID").is_none());
        let master = masters.max_by_key(|&index| parts[index].sequence);
        if kind == Kind::Event {
            let series_has_flag = master.is_some_and(|master| {
                parts[master].apply_all_day_flag(components[master], false, viewer);
                parts[master].midnight.is_some()
            });
            for (part, component) in parts.iter_mut().zip(&components) {
                part.apply_all_day_flag(component, series_has_flag, viewer);
            }
        } else if kind == Kind::Task
            && master.is_some_and(|at| repeats_from_due(&components, at, &parts[at]))
        {
            parts = parts.into_iter().map(Part::anchored_at_due).collect();
        }
        let mut schedule = Self {
            kind,
            flaws,
            has_travel: components
                .iter()
                .any(|component| component.line(TRAVEL).is_some()),
            parts,
            master,
            rules: Vec::new(),
            excluding_rules: Vec::new(),
            extra_slots: Vec::new(),
            excluded: BTreeSet::new(),
            overrides: BTreeMap::new(),
            outdated: BTreeMap::new(),
            range_overrides: BTreeMap::new(),
            private_zones: Vec::new(),
        };
        match (master, schedule.anchor().cloned()) {
            (Some(master), Some(anchor)) => {
                schedule.read_recurrence(components[master], &anchor, &mut zones)
            }
            (Some(_), None) if kind == Kind::Event => return Err(Unreadable::NoStart(kind)),
            _ => {}
        }
        schedule.read_overrides();
        schedule.range_overrides.extend(
            schedule
                .overrides
                .iter()
                .filter(|&(_, &part)| schedule.parts[part].governs_later_slots),
        );
        if master.is_none() && schedule.overrides.is_empty() {
            return Err(Unreadable::NoStart(kind));
        }
        for frame in zones.frames() {
            match frame {
                Frame {
                    form: Form::UnknownTzid(_),
                    ..
                } => _ = schedule.flaws.insert(Flaw::UnknownZone),
                Frame {
                    zone: zone @ Zone::Private(_),
                    ..
                } => schedule.private_zones.push(zone.clone()),
                _ => {}
            }
        }
        Ok(schedule)
    }

    fn read_recurrence(&mut self, master: &Component, anchor: &Moment, zones: &mut ZoneResolver) {
        for (name, rules) in [
            ("RRULE", &mut self.rules),
            ("EXRULE", &mut self.excluding_rules),
        ] {
            for line in master
                .all(name)
                .filter(|line| !line.value().trim().is_empty())
            {
                match Rule::parse(&line.value()) {
                    Ok(rule) if rules.contains(&rule) => {}
                    Ok(rule) if rules.len() < MAX_RULES => rules.push(rule),
                    _ => _ = self.flaws.insert(Flaw::UnreadableRule),
                }
            }
        }
        if let Some(midnight) = self
            .master_part()
            .and_then(|master| master.midnight.clone())
        {
            self.rules.iter_mut().for_each(|rule| {
                rule.until = rule.until.map(|until| midnight.corrected_until(until))
            });
        }
        if !self.rules.is_empty() && self.rules.iter().all(|rule| rule.ends_before(anchor)) {
            self.flaws.insert(Flaw::EndsBeforeStart);
        }

        for line in master
            .lines()
            .filter(|line| line.is("RDATE") || line.is("EXDATE"))
        {
            for item in items(&line.value()) {
                match (line.is("RDATE"), read_item(line, item, anchor, zones)) {
                    (_, None) => _ = self.flaws.insert(Flaw::UnreadableDate),
                    (true, Some((_, slot))) => self.extra_slots.push(slot),
                    (false, Some((written, _))) if written.frame.is_date() => {
                        _ = self.excluded.insert(written.when())
                    }
                    (false, Some((_, slot))) => _ = self.excluded.insert(slot.when),
                }
            }
        }
        self.extra_slots.sort_by_key(|slot| slot.wall);
    }

    fn read_overrides(&mut self) {
        for index in 0..self.parts.len() {
            if let Some(slot) = self.slot_of_part(index) {
                let kept = self.overrides.entry(slot).or_insert(index);
                if self.parts[index].sequence >= self.parts[*kept].sequence {
                    *kept = index;
                }
            }
        }
        let Some(master) = self.master_part() else {
            return;
        };
        let budget = Budget::new(
            STEPS_FOR_OVERRIDES.min(STEPS_FOR_AN_OVERRIDE * self.overrides.len() as i64),
        );
        let is_outdated = |slot, part: &Part| {
            part.sequence < master.sequence
                && !budget.ran_out()
                && self.slot(slot, &budget).is_none()
                && !budget.ran_out()
        };
        let overrides = self.overrides.iter().map(|(&slot, &part)| (slot, part));
        (self.outdated, self.overrides) =
            overrides.partition(|&(slot, part)| is_outdated(slot, &self.parts[part]));
        self.flaws
            .extend((!self.outdated.is_empty()).then_some(Flaw::OutdatedOverride));
    }

    /// The slot that an override names, whether or not it is the one that counts.
    pub(super) fn slot_of_part(&self, index: usize) -> Option<When> {
        let id = self.parts[index].recurrence_id.as_ref()?;
        Some(
            self.anchor()
                .map_or_else(|| id.when(), |anchor| slot_named_by(id, anchor).when),
        )
    }

    /// False for the master, and for an override that is outdated or superseded.
    pub(super) fn is_override_in_force(&self, index: usize) -> bool {
        self.slot_of_part(index)
            .is_some_and(|slot| self.overrides.get(&slot) == Some(&index))
    }

    /// Whether something that could not be read may stand for occurrences that are not known.
    pub(super) fn may_hide_time(&self) -> bool {
        self.flaws.iter().any(|flaw| flaw.may_hide_time())
    }

    pub(super) fn highest_sequence(&self) -> u32 {
        self.parts
            .iter()
            .map(|part| part.sequence)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn has_this_and_future(&self) -> bool {
        self.parts.iter().any(|part| part.governs_later_slots)
    }

    pub(super) fn master_part(&self) -> Option<&Part> {
        self.parts.get(self.master?)
    }

    /// The series' first start, or a task's due time if it has no start or repeats from that time.
    pub fn anchor(&self) -> Option<&Moment> {
        self.master_part()?.anchor.as_ref()
    }

    pub fn skips_short_months(&self) -> bool {
        self.anchor().is_some_and(|first| {
            self.rules
                .iter()
                .any(|rule| rule.skips_short_months(first.wall))
        })
    }

    pub fn recurs(&self) -> bool {
        !(self.rules.is_empty() && self.extra_slots.is_empty() && self.overrides.is_empty())
            || self.flaws.contains(&Flaw::UnreadableRule)
    }

    /// Whether a VTIMEZONE of this entry cost too much to follow, so that its times may be wrong.
    pub fn zone_ran_out(&self) -> bool {
        self.private_zones
            .iter()
            .any(|zone| matches!(zone, Zone::Private(zone) if zone.ran_out()))
    }
}

/// RFC 5545 counts a task's rule from its start, and Tasks.org from its due time. The signs of the latter are a start
/// that is off the rule, a due time that is on it, and no exceptions, which that app does not write.
fn repeats_from_due(components: &[&Component], master: usize, times: &Part) -> bool {
    let task = components[master];
    let Some(rule) = task
        .line("RRULE")
        .and_then(|line| Rule::parse(&line.value()).ok())
    else {
        return false;
    };
    if task.says(REPEATS_FROM, "DUE") {
        return true;
    }
    let has_exceptions =
        components.len() > 1 || task.line("EXDATE").or(task.line("RDATE")).is_some();
    let (Some(start), Some(due)) = (&times.anchor, times.clone().anchored_at_due().anchor) else {
        return false;
    };
    let budget = Budget::new(STEPS_FOR_A_TASK);
    !has_exceptions
        && start.wall < due.wall
        && !rule.fires_at(start, &budget)
        && rule.fires_at(&due, &budget)
}

/// The comma-separated values of an RDATE or EXDATE.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// One such value, as written and as a slot of the series.
pub(super) fn read_item(
    line: &Line,
    item: &str,
    anchor: &Moment,
    zones: &mut ZoneResolver,
) -> Option<(Moment, Slot)> {
    let (start, end) = item
        .split_once('/')
        .map_or((item, None), |(start, end)| (start, Some(end)));
    let written = zones.item(line, start)?;
    let length = match end.filter(|_| !anchor.frame.is_date()) {
        Some(end) => Some(
            Length::parse(end).or_else(|| Some(written.until(zones.item(line, end)?.when())))?,
        ),
        None => None,
    };
    let slot = Slot {
        length: length.filter(|length| length.nominal_seconds() >= 0),
        ..slot_named_by(&written, anchor)
    };
    Some((written, slot))
}

/// Brings a RECURRENCE-ID, RDATE or EXDATE to the form of the series' start.
fn slot_named_by(written: &Moment, anchor: &Moment) -> Slot {
    let wall = match &written.frame.form {
        Form::Utc if anchor.frame.is_date() => DateValue::Utc(written.wall).meant_day(),
        _ if anchor.frame.is_date() => written.wall.start_of_day(),
        Form::Date => written.wall.plus(anchor.wall.time_of_day()),
        form if *form == Form::Floating || *form == anchor.frame.form => written.wall,
        _ => {
            return Slot {
                when: written.when(),
                wall: anchor.frame.zone.wall_of(written.when()),
                length: None,
            };
        }
    };
    Slot {
        when: anchor.frame.when(wall),
        wall,
        length: None,
    }
}
