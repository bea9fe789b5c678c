//! Reads when an entry happens: its parts, rules and exceptions, without any of its text.

use super::budget::Budget;
use super::clock::{Wall, When};
use super::document::{Component, Document};
use super::line::Line;
use super::moment::{Form, Moment};
use super::outlook::all_day_flag;
use super::part::{Flaw, Part, TRAVEL};
use super::rule::Rule;
use super::value::{DateValue, Length};
use super::zone::Zone;
use super::zone_resolver::ZoneResolver;
use super::{Kind, Unreadable};
use std::collections::{BTreeMap, BTreeSet};

/// A property of our own. It says that a task repeats from its due time, where an edit has removed
/// the signs by which [`repeats_from_due`] would tell.
pub(super) const REPEATS_FROM: &str = "X-CALDAV-MCP-REPEATS-FROM";
/// The most steps that reading a task may spend on finding out which of its dates lies on its rule.
const STEPS_FOR_A_TASK: i64 = 20_000;
/// The most RRULEs, and the most EXRULEs, that are read in one entry.
const MAX_RULES: usize = 16;
/// The most steps that reading an entry may spend on finding its outdated overrides. An override
/// that is left undecided stays in force.
const STEPS_FOR_OVERRIDES: i64 = 100_000;
/// The steps that each override adds to that budget.
const STEPS_FOR_AN_OVERRIDE: i64 = 10_000;

/// A time at which a series' rules or RDATEs place an occurrence.
#[derive(Clone, Copy)]
pub struct Slot {
    pub when: When,
    /// The time on the series' own clock. It cannot be recovered from `when` if the clocks skip
    /// that hour.
    pub wall: Wall,
    /// The slot's own length, if it comes from an RDATE that is a period.
    pub length: Option<Length>,
}

/// All the times of an entry, from which its occurrences can be worked out.
pub struct Schedule {
    pub kind: Kind,
    pub flaws: BTreeSet<Flaw>,
    /// Whether any part has a travel time before its start.
    pub has_travel: bool,
    /// The times of each part, in the order of the file.
    pub(super) parts: Vec<Part>,
    /// The index of the master in `parts`. An invitation to single occurrences has no master.
    pub(super) master: Option<usize>,
    /// The RRULEs.
    pub(super) rules: Vec<Rule>,
    /// The EXRULEs, which delete the slots that they give. Only the older RFC 2445 has them.
    pub(super) excluding_rules: Vec<Rule>,
    /// The RDATEs, in order.
    pub(super) extra_slots: Vec<Slot>,
    /// The EXDATEs. On a series with times, a date stands for that whole day.
    pub(super) excluded: BTreeSet<When>,
    /// The override that counts for each slot, as an index into `parts`.
    pub(super) overrides: BTreeMap<When, usize>,
    /// The overrides that are hidden, because the master is newer and no longer has their slots.
    pub(super) outdated: BTreeMap<When, usize>,
    /// Those of `overrides` that also change the later slots.
    pub(super) range_overrides: BTreeMap<When, usize>,
    /// Whether it has floating times, and the file names an unknown zone for them.
    pub(super) guesses_floating_zone: bool,
    /// The zones that the entry defines for itself.
    private_zones: Vec<Zone>,
}

impl Schedule {
    /// Reads the times in a document. Its dates and floating times are taken to be in the `viewer`
    /// zone.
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

        if holds_several_entries(document, kind) {
            flaws.insert(Flaw::SeveralEntries);
        }
        // Of several masters, the newest counts.
        let masters =
            (0..parts.len()).filter(|&index| components[index].line("RECURRENCE-ID").is_none());
        let master = masters.max_by_key(|&index| parts[index].sequence);
        if kind == Kind::Event {
            apply_all_day_flags(&mut parts, &components, master, viewer);
        } else if kind == Kind::Task
            && master.is_some_and(|at| repeats_from_due(&components, at, &parts[at]))
        {
            parts = parts.into_iter().map(Part::anchored_at_due).collect();
        }
        let mut anchors = parts.iter().filter_map(|part| part.anchor.as_ref());
        let guesses_floating_zone = zones.guesses_floating_zone
            && anchors.any(|anchor| anchor.frame.form == Form::Floating);
        if guesses_floating_zone {
            flaws.insert(Flaw::UnknownZone);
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
            guesses_floating_zone,
            private_zones: Vec::new(),
        };
        match (master, schedule.anchor().cloned()) {
            (Some(master), Some(anchor)) => {
                schedule.read_rules(components[master], &anchor);
                schedule.read_listed_dates(components[master], &anchor, &mut zones);
            }
            (Some(_), None) if kind == Kind::Event => return Err(Unreadable::NoStart(kind)),
            _ => {}
        }
        schedule.read_overrides();
        for (&slot, &part) in &schedule.overrides {
            if schedule.parts[part].governs_later_slots {
                schedule.range_overrides.insert(slot, part);
            }
        }
        if master.is_none() && schedule.overrides.is_empty() {
            return Err(Unreadable::NoStart(kind));
        }
        for frame in zones.frames() {
            if matches!(frame.form, Form::UnknownTzid(_)) {
                schedule.flaws.insert(Flaw::UnknownZone);
            } else if matches!(frame.zone, Zone::Private(_)) {
                schedule.private_zones.push(frame.zone.clone());
            }
        }
        Ok(schedule)
    }

    /// Reads the master's RRULEs and EXRULEs.
    fn read_rules(&mut self, master: &Component, anchor: &Moment) {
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
                    _ => {
                        self.flaws.insert(Flaw::UnreadableRule);
                    }
                }
            }
        }
        if let Some(midnight) = self
            .master_part()
            .and_then(|master| master.midnight.clone())
        {
            for rule in &mut self.rules {
                rule.until = rule.until.map(|until| midnight.corrected_until(until));
            }
        }
        if !self.rules.is_empty() && self.rules.iter().all(|rule| rule.ends_before(anchor)) {
            self.flaws.insert(Flaw::EndsBeforeStart);
        }
    }

    /// Reads the master's RDATEs and EXDATEs.
    fn read_listed_dates(&mut self, master: &Component, anchor: &Moment, zones: &mut ZoneResolver) {
        for line in master
            .lines()
            .filter(|line| line.is("RDATE") || line.is("EXDATE"))
        {
            for item in items(&line.value()) {
                let Some(ListedDate { written, slot }) = read_item(line, item, anchor, zones)
                else {
                    self.flaws.insert(Flaw::UnreadableDate);
                    continue;
                };
                if line.is("RDATE") {
                    // A journal entry has no length, even where its date is written as a period.
                    let length = slot.length.filter(|_| self.kind != Kind::Journal);
                    self.extra_slots.push(Slot { length, ..slot });
                } else if written.frame.is_date() {
                    self.excluded.insert(written.when());
                } else {
                    self.excluded.insert(slot.when);
                }
            }
        }
        self.extra_slots.sort_by_key(|slot| slot.wall);
    }

    /// Picks the newest override of each slot, and sets the outdated ones aside.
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
        // A slot that is not found proves nothing if the budget ran out during the search.
        let is_outdated = |slot, part: &Part| {
            part.sequence < master.sequence
                && !budget.ran_out()
                && self.slot(slot, &budget).is_none()
                && !budget.ran_out()
        };
        let overrides = self.overrides.iter().map(|(&slot, &part)| (slot, part));
        (self.outdated, self.overrides) =
            overrides.partition(|&(slot, part)| is_outdated(slot, &self.parts[part]));
        if !self.outdated.is_empty() {
            self.flaws.insert(Flaw::OutdatedOverride);
        }
    }

    /// The slot that an override names, whether or not it is the one that counts.
    pub(super) fn slot_of_part(&self, index: usize) -> Option<When> {
        self.slot_of(&self.parts[index])
    }

    /// The slot that an override names in this series. It may be from another version of the entry.
    pub(super) fn slot_of(&self, part: &Part) -> Option<When> {
        let id = part.recurrence_id.as_ref()?;
        Some(
            self.anchor()
                .map_or_else(|| id.when(), |anchor| slot_named_by(id, anchor).when),
        )
    }

    /// Whether the part at `index` is an override that counts. One that is outdated, or superseded
    /// by another of the same slot, does not.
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

    /// Whether any override also changes the later slots.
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

    /// Says when the series repeats, as in "every week on Monday", if it has exactly one rule.
    pub fn rule_in_words(&self) -> Option<String> {
        match &self.rules[..] {
            [rule] => Some(rule.in_words(self.anchor()?.wall)),
            _ => None,
        }
    }

    /// Whether the other schedule repeats by the same rules.
    pub fn has_rules_of(&self, other: &Self) -> bool {
        self.rules == other.rules
    }

    /// Whether a monthly rule names a day that some months lack, such as the 31st.
    pub fn skips_short_months(&self) -> bool {
        self.anchor().is_some_and(|first| {
            self.rules
                .iter()
                .any(|rule| rule.skips_short_months(first.wall))
        })
    }

    /// Whether the entry is a series, or a part of one.
    pub fn recurs(&self) -> bool {
        !(self.rules.is_empty() && self.extra_slots.is_empty() && self.overrides.is_empty())
            || self.flaws.contains(&Flaw::UnreadableRule)
    }

    /// Whether a VTIMEZONE of this entry cost too much to follow, so that its times may be wrong.
    pub fn zone_ran_out(&self) -> bool {
        self.budget_of_zones().is_some_and(Budget::ran_out)
    }

    /// How many steps this entry's VTIMEZONEs have cost so far, if they have rules that are costly
    /// to follow.
    pub fn steps_for_zones(&self) -> Option<i64> {
        self.budget_of_zones().map(Budget::used)
    }

    /// The budget that all of the entry's zones share.
    fn budget_of_zones(&self) -> Option<&Budget> {
        self.private_zones.iter().find_map(|zone| match zone {
            Zone::Private(zone) => zone.budget(),
            Zone::Utc | Zone::Iana(_) => None,
        })
    }
}

/// Whether a file holds components of several kinds, or with several UIDs.
fn holds_several_entries(document: &Document, kind: Kind) -> bool {
    let parts = document.calendar.children(kind.component());
    let uids: BTreeSet<_> = parts
        .filter_map(|part| part.line("UID").map(Line::value))
        .collect();
    let mut kinds = document.calendar.components().filter_map(Component::kind);
    uids.len() > 1 || kinds.any(|other| other != kind)
}

/// Whether a task's rule counts from its due time. RFC 5545 counts from the start, but the app
/// Tasks.org counts from the due time. The signs of that app are a start that is off the rule, a
/// due time that is on it, and no exceptions, since it writes none.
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

/// Splits the value of an RDATE or EXDATE at its commas.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// One value of an RDATE or EXDATE.
pub(super) struct ListedDate {
    pub written: Moment,
    /// The slot of the series that the value names.
    pub slot: Slot,
}

/// Reads one of the [`items`] of a line, in a series that starts at `anchor`. An item may be a
/// period, which is `START/END` or `START/DURATION`.
pub(super) fn read_item(
    line: &Line,
    item: &str,
    anchor: &Moment,
    zones: &mut ZoneResolver,
) -> Option<ListedDate> {
    let (start, end) = match item.split_once('/') {
        Some((start, end)) => (start, Some(end)),
        None => (item, None),
    };
    let written = zones.item(line, start)?;
    let mut slot = slot_named_by(&written, anchor);
    if let Some(end) = end
        && !anchor.frame.is_date()
    {
        let length = match Length::parse(end) {
            Some(length) => length,
            None => written.until(zones.item(line, end)?.when()),
        };
        if length.nominal_seconds() >= 0 {
            slot.length = Some(length);
        }
    }
    Some(ListedDate { written, slot })
}

/// Finds the slot that a RECURRENCE-ID, RDATE or EXDATE means. Programs often write these in
/// another form than the series' start, such as a date for a time.
fn slot_named_by(written: &Moment, anchor: &Moment) -> Slot {
    let wall = match &written.frame.form {
        Form::Utc if anchor.frame.is_date() => DateValue::Utc(written.wall).meant_day(),
        _ if anchor.frame.is_date() => written.wall.start_of_day(),
        Form::Date => written.wall.plus(anchor.wall.time_of_day()),
        form if *form == Form::Floating || *form == anchor.frame.form => written.wall,
        // The time is in another zone than the series, so it names an instant.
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

/// Turns the times of the parts that Outlook flags as all-day into dates. An override without a
/// flag follows its master.
fn apply_all_day_flags(
    parts: &mut [Part],
    components: &[&Component],
    master: Option<usize>,
    viewer: &Zone,
) {
    let mut is_series_all_day = false;
    if let Some(master) = master
        && all_day_flag(components[master]) == Some(true)
    {
        parts[master].convert_to_dates(viewer);
        is_series_all_day = parts[master].midnight.is_some();
    }
    for (part, component) in parts.iter_mut().zip(components) {
        if all_day_flag(component).unwrap_or(is_series_all_day) {
            part.convert_to_dates(viewer);
        }
    }
}
