//! Splits a series in two: the occurrences before a slot, and those from it on. This is how "this
//! and all following" is edited.

use super::date_lists::drop_dates;
use super::editor::{Editor, Significance};
use super::{Context, Refusal, refuse, times};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::line::Line;
use crate::calendar::moment::Moment;
use crate::calendar::rule::{format_until, with_end, with_part};
use crate::calendar::{Entry, Occurrence, Schedule};

/// How many occurrences after the cut are checked, since the series may be endless.
const MAX_COMPARED: usize = 1_000;

fn inexact<T>(reason: &str) -> Result<T, Refusal> {
    refuse(format!(
        "This series cannot be split exactly, because {reason}. Change single occurrences, or \
         use a calendar app."
    ))
}

/// Splits a series at the slot `cut`. Returns the old series, which now ends before the cut, and
/// the new one with this `uid`. Returns `None` if no occurrence lies before the cut.
pub fn split(
    entry: &Entry,
    cut: When,
    uid: uuid::Uuid,
    context: Context,
) -> Result<Option<(Entry, Entry)>, Refusal> {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    let first = schedule.in_slot_order(Wall::MIN, &budget).next();
    if !first
        .into_iter()
        .chain(schedule.overridden())
        .any(|other| other.slot < Some(cut))
    {
        return Ok(None);
    } else if entry.has_attendees() {
        return refuse(
            "This series has attendees, who would be invited anew and lose their replies. \
             Change single occurrences, or use a calendar app.",
        );
    }
    let Some((master, anchor)) = schedule.master.zip(schedule.anchor()) else {
        return inexact("this calendar holds only single occurrences of it");
    };
    if schedule.has_this_and_future() {
        return inexact("it already changes from one occurrence on (RANGE=THISANDFUTURE)");
    } else if schedule.may_hide_time() {
        return inexact("its rule or one of its dates cannot be read");
    } else if schedule.rules.len() > 1 || !schedule.excluding_rules.is_empty() {
        return inexact("it has several rules");
    }

    // DTSTART is a slot even without a rule.
    let rule = schedule.rules.first();
    let by_rule = rule
        .into_iter()
        .flat_map(|rule| rule.slots(anchor, Wall::MIN..=Wall::MAX, &budget));
    let mut walls = by_rule
        .chain(rule.is_none().then_some(anchor.wall))
        .peekable();
    // The rule gives `passed` slots before the cut, of which `last` is the last.
    let (mut passed, mut last) = (0, None);
    while let Some(wall) = walls.next_if(|&wall| anchor.frame.when(wall) < cut) {
        passed += 1;
        last = Some(wall);
    }
    let (count, next) = (rule.and_then(|rule| rule.count), walls.next());

    let mut head = Editor::open(entry, context)?;
    keep_slots(
        &mut head,
        (master, anchor),
        last.map(|_| anchor.wall),
        |slot| slot < cut,
    )?;
    if let Some(last) = last
        && next.is_some()
    {
        let end = match count {
            Some(_) => format!("COUNT={passed}"),
            None => format!("UNTIL={}", format_until(&anchor.frame.at(last))),
        };
        rewrite_rule(&mut head, |rule| with_end(rule, &end));
    }

    let mut tail = Editor::open(entry, context)?;
    if let Some(old_uid) = entry.main_details().uid() {
        let link =
            Line::with_text("RELATED-TO", &old_uid.0).with_parameter("RELTYPE", Some("SIBLING"));
        tail.part_mut(master)?.add(link);
    }
    for part in tail.parts_mut() {
        part.set(Line::new("UID", &uid.to_string()));
    }
    keep_slots(&mut tail, (master, anchor), next, |slot| slot >= cut)?;
    if let Some(count) = count {
        rewrite_rule(&mut tail, |rule| {
            with_part(rule, "COUNT", &count.saturating_sub(passed).to_string())
        });
    }

    let (head, tail) = (head.finish()?, tail.finish()?);
    if budget.ran_out() || !add_up_to(schedule, &head.schedule, &tail.schedule) {
        return inexact("its rule would give other dates from a later start, or too many to check");
    }
    Ok(Some((head, tail)))
}

/// Reduces the series to the slots that are `wanted`. `start` is the first of those that the rule
/// gives, if it gives any.
fn keep_slots(
    editor: &mut Editor,
    (master, anchor): (usize, &Moment),
    start: Option<Wall>,
    wanted: impl Fn(When) -> bool,
) -> Result<(), Refusal> {
    let schedule = editor.schedule();
    for name in ["EXDATE", "RDATE"] {
        drop_dates(editor, master, anchor, name, |_, slot| !wanted(slot))?;
    }
    let first_extra = || {
        Some(
            schedule
                .extra_slots
                .iter()
                .find(|slot| wanted(slot.when))?
                .wall,
        )
    };
    let Some(first) = start.or_else(first_extra) else {
        return inexact(
            "one side would have nothing but changed occurrences that are not on its rule",
        );
    };
    let part = editor.part_mut(master)?;
    if first != anchor.wall {
        times::write(
            part,
            schedule.kind,
            &schedule.parts[master].anchored_at(anchor.frame.at(first)),
        );
    }
    if start.is_none() {
        part.remove("RRULE");
    }
    // A lone start is no series, and its occurrence would have no slot.
    if part.line("RRULE").is_none() && part.line("RDATE").is_none() {
        part.add(anchor.frame.at(first).line("RDATE"));
    }
    editor.touch(master, Significance::Significant)?;
    editor.remove_parts(|index| {
        schedule
            .slot_of_part(index)
            .map_or(index != master, |slot| !wanted(slot))
    });
    Ok(())
}

fn rewrite_rule(editor: &mut Editor, rewrite: impl Fn(&str) -> String) {
    for line in editor
        .parts_mut()
        .flat_map(|part| part.lines_mut())
        .filter(|line| line.is("RRULE"))
    {
        *line = line.with_value(&rewrite(&line.value()));
    }
}

/// Whether `head` and `tail` together have exactly the occurrences of `whole`.
fn add_up_to(whole: &Schedule, head: &Schedule, tail: &Schedule) -> bool {
    let budgets = [(); 3].map(|()| Budget::for_one_series());
    let times = |occurrence: Occurrence| (occurrence.slot, occurrence.start, occurrence.end);
    let mut all = whole.in_slot_order(Wall::MIN, &budgets[0]).map(times);
    head.in_slot_order(Wall::MIN, &budgets[1])
        .all(|one| all.next() == Some(times(one)))
        && tail
            .in_slot_order(Wall::MIN, &budgets[2])
            .map(times)
            .take(MAX_COMPARED)
            .eq(all.take(MAX_COMPARED))
        && head
            .overridden()
            .chain(tail.overridden())
            .map(times)
            .eq(whole.overridden().map(times))
        && !budgets.iter().any(Budget::ran_out)
}
