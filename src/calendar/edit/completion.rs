//! Completes a task, and reopens it.
//!
//! Phone apps show a repeating task at its DTSTART and ignore overrides. So the earliest open
//! occurrence is completed by **rolling** the series: its start moves on to the next slot. Any
//! other occurrence is completed by an override.

use super::editor::{Editor, Significance};
use super::occurrence::override_for;
use super::{Context, Refusal, SideEffect, refuse};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::details::Details;
use crate::calendar::line::Line;
use crate::calendar::moment::Moment;
use crate::calendar::rule::{Rule, with_part};
use crate::calendar::schedule::Slot;
use crate::calendar::value::DateValue;
use crate::calendar::{Entry, Occurrence, Schedule};
use std::collections::BTreeSet;

/// A property of our own. It keeps a start that was off the rule and has been rolled past, since
/// the rule cannot lead back to it.
const ROLLED_FROM: &str = "X-CALDAV-MCP-ROLLED-FROM";

/// The result of completing or reopening a task.
pub struct Completion {
    /// The entry to store.
    pub entry: Entry,
    /// The occurrence that was completed or reopened, after an entry that describes it in that
    /// state. The entry to store may have rolled past it.
    pub subject: (Entry, Occurrence),
    /// The next open occurrence.
    pub next: Option<Occurrence>,
    /// How many missed occurrences were passed over, or how many later ones were reopened too.
    pub others: usize,
    pub side_effects: BTreeSet<SideEffect>,
}

/// The state that a task is put into.
#[derive(Clone, Copy)]
enum State {
    Open,
    Completed,
}

impl Entry {
    /// A task's open occurrences in the order of their slots.
    pub fn open_occurrences<'a>(
        &'a self,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Occurrence> + 'a {
        let is_open: Vec<_> = self
            .parts()
            .into_iter()
            .map(|part| Details::of(part).is_open())
            .collect();
        let schedule = &self.schedule;
        // Once the master is closed, only overrides can be open, and the rule need not be walked.
        let by_rule = schedule.recurs() && schedule.master.is_some_and(|master| is_open[master]);
        let first = if by_rule {
            schedule.anchor().map(Moment::when)
        } else {
            None
        };
        let single = (!schedule.recurs()).then(|| schedule.whole());
        let rdates: BTreeSet<_> = schedule
            .extra_slots
            .iter()
            .map(|extra| extra.when)
            .collect();
        let is_from_rdate =
            move |other: &Occurrence| other.slot.is_some_and(|slot| rdates.contains(&slot));
        // Overrides that the series has rolled past are not reached by walking the rule.
        let earlier = schedule
            .overridden()
            .filter(move |other| first.is_none() || (other.slot < first && !is_from_rdate(other)));
        let later = by_rule
            .then(|| schedule.in_slot_order(Wall::MIN, budget))
            .into_iter()
            .flatten();
        single
            .into_iter()
            .chain(earlier)
            .chain(later)
            .filter(move |occurrence| is_open[occurrence.part])
    }
}

/// Completes the occurrence at `slot`. Without a slot, it completes the earliest open occurrence
/// and passes over any that were missed after it.
pub fn complete(
    entry: &Entry,
    slot: Option<When>,
    context: Context,
) -> Result<Completion, Refusal> {
    let schedule = &entry.schedule;
    let budget = Budget::for_one_series();
    let mut open = entry.open_occurrences(&budget);
    let earliest = open.next();
    if slot.is_some_and(|slot| schedule.occurrence_at(slot, &budget).is_none()) {
        // The series has rolled past this slot, so it is completed already. It is reopened in a
        // copy only to describe it.
        let reopened = reopen(entry, slot, context)?.entry;
        return Ok(Completion {
            entry: entry.clone(),
            subject: with_state(&reopened, slot, State::Completed, context)?,
            next: earliest,
            others: 0,
            side_effects: BTreeSet::new(),
        });
    }
    let target = slot.or_else(|| soonest(entry, entry.open_occurrences(&budget), context)?.slot);
    let (marked, occurrence) = with_state(entry, target, State::Completed, context)?;
    let is_earliest = target.is_some() && target == earliest.and_then(|earliest| earliest.slot);

    let mut passed = 0;
    let mut next = None;
    for other in open {
        if slot.is_some() || !other.is_past_due(context.viewer, context.now) {
            next = Some(other);
            break;
        }
        // An override outlives the roll, so it stays open.
        if !schedule.is_override(&other) {
            passed += 1;
        }
    }
    if budget.ran_out() {
        return refuse(
            "The next occurrence of this task could not be found within the limit on expansion. \
             Change its `recurrence`.",
        );
    }

    let rolls = rolling_rule(schedule, &budget).filter(|_| is_earliest);
    let has_override = target.is_some_and(|slot| schedule.overrides.contains_key(&slot));
    let next_slot = next
        .and_then(|next| schedule.slot(next.slot?, &budget))
        .filter(|next| {
            schedule
                .anchor()
                .is_some_and(|first| next.wall > first.wall)
        });
    let is_last = is_earliest
        && next.is_none()
        && (passed == 0 || rolls.is_some())
        && !schedule.may_hide_time();
    let mut editor = Editor::open(if has_override { &marked } else { entry }, context)?;
    let mut side_effects = BTreeSet::new();
    let edited = match (rolls.zip(next_slot), schedule.master) {
        // The series rolls on to its next slot.
        (Some(((rule, first), next)), Some(master)) => {
            let rolled = rule
                .slots(first, Wall::MIN..=next.wall, &budget)
                .count()
                .saturating_sub(1);
            let count = rule.count.map(|count| count.saturating_sub(rolled as u32));
            roll(&mut editor, master, first.frame.at(next.wall), count)?;
            if !rule.fires_at(first, &budget) {
                editor
                    .part_mut(master)?
                    .set(Line::new(ROLLED_FROM, &first.wall.compact()));
            }
            side_effects.append(&mut editor.side_effects);
            editor.finish()?
        }
        // Nothing is left, so the series itself is completed.
        (None, Some(master)) if is_last && Details::of(entry.parts()[master]).is_open() => {
            set_state(&mut editor, master, State::Completed)?;
            editor.finish()?
        }
        // Only the single task or the one occurrence is completed.
        _ => {
            passed = 0;
            marked.clone()
        }
    };
    let left = edited
        .open_occurrences(&budget)
        .filter(|other| target.is_some() && (!is_earliest || other.slot > target));
    let next = soonest(&edited, left, context);
    Ok(Completion {
        entry: edited,
        subject: (marked, occurrence),
        next,
        others: passed,
        side_effects,
    })
}

/// Finds the open occurrence that comes first by its own date. That need not be the first by slot,
/// since an override may have been postponed past later ones.
fn soonest(
    entry: &Entry,
    open: impl Iterator<Item = Occurrence>,
    context: Context,
) -> Option<Occurrence> {
    let mut candidates = Vec::new();
    for occurrence in open {
        candidates.push(occurrence);
        if !entry.schedule.is_override(&occurrence) {
            break;
        }
    }
    candidates.into_iter().min_by_key(|occurrence| {
        occurrence
            .anchor()
            .map(|anchor| context.viewer.start_of(anchor))
    })
}

/// Reopens the occurrence at `slot`, or the task as a whole.
pub fn reopen(entry: &Entry, slot: Option<When>, context: Context) -> Result<Completion, Refusal> {
    let schedule = &entry.schedule;
    let budget = Budget::for_one_series();
    let mut editor = Editor::open(entry, context)?;
    let mut others = 0;
    if let (Some(slot), Some(master)) = (slot, schedule.master) {
        let is_closed = Details::of(entry.parts()[master]).is_completed();
        let rolled_from = entry.parts()[master].line(ROLLED_FROM);
        let off_rule = rolled_from
            .and_then(|line| DateValue::parse(&line.value()))
            .map(DateValue::wall);
        // If the series has rolled past the slot, it rolls back, which reopens the slots between
        // too.
        if let Some((start, passed)) = roll_back_to(schedule, slot, off_rule, &budget) {
            if off_rule.is_some_and(|wall| start.wall <= wall) {
                editor.part_mut(master)?.remove(ROLLED_FROM);
            }
            let count = schedule.rules.first().and_then(|rule| rule.count);
            roll(
                &mut editor,
                master,
                start,
                count.map(|count| count.saturating_add(passed as u32)),
            )?;
            if is_closed {
                set_state(&mut editor, master, State::Open)?;
            }
            editor.refresh()?;
            let first = schedule.anchor().map(Moment::when);
            let was_done =
                |other: &Occurrence| other.slot < first || (is_closed && other.slot == first);
            let reopened = editor.entry.open_occurrences(&budget).take_while(was_done);
            others = reopened
                .filter(|other| {
                    other.slot > Some(slot) && !editor.entry.schedule.is_override(other)
                })
                .count();
        } else if is_closed && is_where_it_closed(entry, slot, &budget) {
            set_state(&mut editor, master, State::Open)?;
        }
    }
    let side_effects = std::mem::take(&mut editor.side_effects);
    // This reopens what is still completed: a single task, or an override.
    let (entry, occurrence) = with_state(&editor.finish()?, slot, State::Open, context)?;
    Ok(Completion {
        entry: entry.clone(),
        subject: (entry, occurrence),
        next: None,
        others,
        side_effects,
    })
}

/// Whether completing this slot is what completed the whole series. That slot is the first one
/// without a closed override.
fn is_where_it_closed(entry: &Entry, slot: When, budget: &Budget) -> bool {
    let (schedule, parts) = (&entry.schedule, entry.parts());
    let mut unsettled = schedule.in_slot_order(Wall::MIN, budget).filter(|other| {
        other.slot == Some(slot)
            || !schedule.is_override(other)
            || Details::of(parts[other.part]).is_open()
    });
    unsettled
        .next()
        .is_some_and(|first| first.slot == Some(slot))
}

/// Gives the series' rule and start, if it can be rolled. It can if moving the start along the rule
/// leaves every later slot where it is.
fn rolling_rule<'a>(schedule: &'a Schedule, budget: &Budget) -> Option<(&'a Rule, &'a Moment)> {
    let ([rule], Some(first)) = (schedule.rules.as_slice(), schedule.anchor()) else {
        return None;
    };
    let names_an_override = |extra: &Slot| {
        let is_on_rule = || {
            rule.slots(first, extra.wall..=extra.wall, budget)
                .next()
                .is_some()
        };
        (schedule.overrides.contains_key(&extra.when) || schedule.is_excluded(extra.when))
            && (extra.wall < first.wall || is_on_rule())
    };
    let is_plain = schedule.extra_slots.iter().all(names_an_override)
        && rule.can_start_at_any_slot()
        && schedule.excluding_rules.is_empty()
        && !schedule.may_hide_time()
        && !schedule.has_this_and_future();
    is_plain.then_some((rule, first))
}

/// Finds the start that brings back a slot that was rolled past, and how many slots that adds.
/// `off_rule` is the start that [`ROLLED_FROM`] has kept.
fn roll_back_to(
    schedule: &Schedule,
    slot: When,
    off_rule: Option<Wall>,
    budget: &Budget,
) -> Option<(Moment, usize)> {
    let (rule, first) = rolling_rule(schedule, budget)
        .filter(|(_, first)| slot < first.when() && !schedule.is_excluded(slot))?;
    let wall = first.frame.zone.wall_of(slot);
    // A slot in a skipped hour is named by the time that the clocks jumped to.
    let starts =
        [wall.start_of_day().plus(first.wall.time_of_day()), wall].map(|wall| first.frame.at(wall));
    let was_a_slot = |start: &Moment| Some(start.wall) == off_rule || rule.fires_at(start, budget);
    let start = starts
        .into_iter()
        .find(|start| start.when() == slot && was_a_slot(start))?;
    let passed = rule
        .without_end()
        .slots(&start, Wall::MIN..=first.wall, budget)
        .position(|wall| wall == first.wall)?;
    Some((start, passed))
}

/// Moves the series' start, and sets its COUNT if it has one.
fn roll(
    editor: &mut Editor,
    master: usize,
    start: Moment,
    count: Option<u32>,
) -> Result<(), Refusal> {
    let times = editor.schedule().parts[master].anchored_at(start);
    editor.write_times(master, &times)?;
    let part = editor.part_mut(master)?;
    if let Some(count) = count {
        for line in part.lines_mut().filter(|line| line.is("RRULE")) {
            *line = line.with_value(&with_part(&line.value(), "COUNT", &count.to_string()));
        }
    }
    // The progress was that of the occurrence left behind.
    part.remove("PERCENT-COMPLETE");
    if part.says("STATUS", "IN-PROCESS") {
        part.set(Line::new("STATUS", "NEEDS-ACTION"));
    }
    Ok(())
}

/// Puts one occurrence, or the task as a whole, into a state. Returns the new entry and that
/// occurrence in it.
fn with_state(
    entry: &Entry,
    slot: Option<When>,
    state: State,
    context: Context,
) -> Result<(Entry, Occurrence), Refusal> {
    let budget = Budget::for_one_series();
    let locate = |schedule: &Schedule| match schedule.occurrence_or_whole(slot, &budget) {
        Some(occurrence) => Ok(occurrence),
        None => refuse("The task has no such occurrence. Call list_tasks for current ids."),
    };
    let occurrence = locate(&entry.schedule)?;
    let details = entry.details(&occurrence);
    let is_in_that_state = match state {
        State::Open => details.is_open(),
        State::Completed => details.is_completed(),
    };
    if is_in_that_state {
        return Ok((entry.clone(), occurrence));
    }
    let mut editor = Editor::open(entry, context)?;
    let index = match slot {
        Some(slot) => override_for(&mut editor, slot)?,
        None => occurrence.part,
    };
    set_state(&mut editor, index, state)?;
    let entry = editor.finish()?;
    let occurrence = locate(&entry.schedule)?;
    Ok((entry, occurrence))
}

/// Writes a state into the part at `index`.
fn set_state(editor: &mut Editor, index: usize, state: State) -> Result<(), Refusal> {
    let now = editor.context.now;
    let part = editor.part_mut(index)?;
    match state {
        State::Completed => {
            part.set(Line::new("STATUS", "COMPLETED"));
            part.set(Line::new("COMPLETED", &now.compact()));
            part.set(Line::new("PERCENT-COMPLETE", "100"));
        }
        State::Open => {
            part.set(Line::new("STATUS", "NEEDS-ACTION"));
            part.remove_lines(|line| line.is("COMPLETED") || line.is("PERCENT-COMPLETE"));
        }
    }
    editor.touch(index, Significance::Significant)
}
