//! Splits a series in two: the occurrences before a slot, and those from it on. This is how "this
//! and all following" is edited.

use super::date_lists::drop_dates;
use super::editor::{Editor, Significance};
use super::{Context, Refusal, refuse, times};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::line::Line;
use crate::calendar::moment::Moment;
use crate::calendar::rule::{Rule, format_until, with_end, with_part};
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
    let is_before_cut = |other: Occurrence| other.slot < Some(cut);
    if !first.is_some_and(is_before_cut) && !schedule.overridden().any(is_before_cut) {
        return Ok(None);
    }
    if entry.has_attendees() {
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

    let rule = schedule.rules.first();
    let count = rule.and_then(|rule| rule.count);
    let RuleAtCut { passed, last, next } = RuleAtCut::find(rule, anchor, cut, &budget);

    // The head is the old series, which now ends with its last slot before the cut.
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

    // The tail is a new entry, which starts at the cut and links to the old one.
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

/// Where the cut lies among the slots that the rule gives.
struct RuleAtCut {
    /// How many of those slots lie before the cut.
    passed: u32,
    /// The last slot before the cut.
    last: Option<Wall>,
    /// The first slot from the cut on.
    next: Option<Wall>,
}

impl RuleAtCut {
    fn find(rule: Option<&Rule>, start: &Moment, cut: When, budget: &Budget) -> Self {
        let walls: &mut dyn Iterator<Item = Wall> = match rule {
            Some(rule) => &mut rule.slots(start, Wall::MIN..=Wall::MAX, budget),
            // The start is a slot even without a rule.
            None => &mut std::iter::once(start.wall),
        };
        let mut found = Self {
            passed: 0,
            last: None,
            next: None,
        };
        for wall in walls {
            if start.frame.when(wall) >= cut {
                found.next = Some(wall);
                break;
            }
            found.passed += 1;
            found.last = Some(wall);
        }
        found
    }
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
    let first_extra = schedule.extra_slots.iter().find(|slot| wanted(slot.when));
    let Some(first) = start.or(first_extra.map(|slot| slot.wall)) else {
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
    let [for_whole, for_head, for_tail] = &budgets;
    let mut expected = whole.in_slot_order(Wall::MIN, for_whole).map(times);
    for occurrence in head.in_slot_order(Wall::MIN, for_head) {
        if expected.next() != Some(times(occurrence)) {
            return false;
        }
    }
    let of_tail = tail.in_slot_order(Wall::MIN, for_tail).map(times);
    let overridden = head.overridden().chain(tail.overridden()).map(times);
    of_tail.take(MAX_COMPARED).eq(expected.take(MAX_COMPARED))
        && overridden.eq(whole.overridden().map(times))
        && !budgets.iter().any(Budget::ran_out)
}
