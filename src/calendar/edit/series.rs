//! Gives a single entry or a whole series new times or a new rule.

use super::editor::{Editor, Significance};
use super::shift::Shift;
use super::times::Role;
use super::{
    Changes, Effect, Field, Patch, Refusal, derived, exceptions, occurrence, recurrence, refuse,
    times,
};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::line::Line;
use crate::calendar::moment::{Form, Frame, Moment};
use crate::calendar::part::Part;
use crate::calendar::rule::Rule;
use crate::calendar::zone::Zone;
use crate::calendar::{Flaw, Kind, Schedule};

/// Applies the times and the rule in `changes`. If `via` is a slot, the times are the new ones of
/// that occurrence, and the series moves with it. Returns the index of the part that stands for the
/// entry afterwards.
pub fn reschedule(
    editor: &mut Editor,
    via: Option<When>,
    changes: &Changes,
    effect: &mut Effect,
) -> Result<usize, Refusal> {
    let old = editor.schedule();
    effect.slot = via;
    let Some(master) = old.master else {
        return reschedule_without_master(editor, changes, effect);
    };
    let new_rule = match &changes.recurrence {
        Patch::Set(text) => {
            let is_unchanged = recurrence::parse(text).is_ok_and(|(rule, _)| old.rules == [rule]);
            (!is_unchanged).then_some(text)
        }
        Patch::Clear if old.recurs() => return stop_repeating(editor, via, changes, effect),
        Patch::Clear | Patch::Keep => None,
    };

    let role = if old.recurs() || new_rule.is_some() {
        Role::Series
    } else {
        Role::Single
    };
    // With `via`, the typed times replace those of that slot, and not the series' first ones.
    let old_times = match via.zip(old.anchor()) {
        Some((slot, anchor)) => {
            old.parts[master].anchored_at(occurrence::slot_as_stored(&old, anchor, slot))
        }
        None => old.parts[master].clone(),
    };
    let mut times = times::resolve(old.kind, &old_times, changes, role, editor.context.viewer)?;
    let retimed = times::note_changes(old.kind, &old_times, &times, changes, effect);
    let new_rule = new_rule.filter(|text| retimed || !recurrence::is_rule_of(&old, text));
    if !retimed && new_rule.is_none() {
        return Ok(master);
    } else if !retimed {
        times = old_times.clone();
    }

    let begins_to_repeat = !old.recurs() && new_rule.is_some();
    let mut is_rezoned = false;
    if begins_to_repeat
        && changes.zone.is_none()
        && let Some(rezoned) = out_of_utc(&times, editor.context.viewer)
    {
        times = rezoned;
        is_rezoned = true;
    }

    // An existing series takes its exceptions along, which needs a plan.
    let mut shift = None;
    if old.recurs() {
        require_exactness(&old, retimed)?;
        let planned = plan_shift(editor, via, changes, [&old_times, &times], new_rule)?;
        times = times.anchored_at(planned.first.clone());
        effect.moves_slots = planned.has_moved;
        shift = Some(planned);
    }

    // The rule is written first, then the times, and then the exceptions.
    if let Some(text) = new_rule {
        let line = Line::new("RRULE", &recurrence::prepare(text, &mut times)?);
        let part = editor.part_mut(master)?;
        part.remove_all_but_first(|line| line.is("RRULE"));
        part.set(line);
        effect.note(Field::Recurrence);
    }
    // A new series of all-day events gets dates, on which every app reads its rule alike.
    let needs_dates = !old.recurs() && times.midnight.is_some();
    if retimed || needs_dates || is_rezoned || times.has_start != old_times.has_start {
        editor.write_times(master, &times)?;
    }
    editor.touch(master, Significance::Significant)?;
    if let Some(shift) = shift {
        exceptions::carry_over(editor, &old, &shift, &times, effect)?;
    }
    editor.refresh()?;
    if new_rule.is_some() && old.kind == Kind::Event && !only_ends_sooner(&old, &editor.schedule())
    {
        let (context, whole) = (editor.context, editor.schedule().whole().part);
        let side_effects = derived::reset_replies(editor.part_mut(whole)?, context);
        editor.side_effects.extend(side_effects);
    }
    Ok(editor.schedule().whole().part)
}

/// Puts times that are in UTC into the viewer's zone, since a series in UTC would drift on the
/// user's clock. Returns `None` if they need no change.
fn out_of_utc(times: &Part, viewer: &Zone) -> Option<Part> {
    let anchor = times.anchor.as_ref()?;
    if anchor.frame.form != Form::Utc || viewer.name() == "UTC" {
        return None;
    }
    let anchor = Frame::of(viewer).moment_at(anchor.when());
    Some(Part {
        end_frame: None,
        ..times.anchored_at(anchor)
    })
}

/// Checks that the series may go from the old times to the new ones, and plans that move.
fn plan_shift(
    editor: &Editor,
    via: Option<When>,
    changes: &Changes,
    [old_times, new_times]: [&Part; 2],
    new_rule: Option<&String>,
) -> Result<Shift, Refusal> {
    let old = editor.schedule();
    let lost_its_start = old_times.has_start && !new_times.has_start;
    let (from, to) = match (&old_times.anchor, &new_times.anchor) {
        (Some(from), Some(to)) if !lost_its_start => (from, to),
        _ => {
            return refuse(
                "A repeating task needs its `start`. To remove it, clear `recurrence` too.",
            );
        }
    };
    if via.is_none() {
        require_same_day_once_begun(editor, from, to)?;
    }
    if changes.start.is_keep() && old.kind == Kind::Event {
        require_end_before_next(&old, from, old_times.end_from(from), new_times.end_from(to))?;
    }
    let rule = match new_rule {
        Some(text) => Some(recurrence::parse(text)?.0),
        None => None,
    };
    Shift::plan(&old, from, to, rule)
}

/// Whether the new rule is the old one with the same or an earlier end, so that answers still hold.
fn only_ends_sooner(old: &Schedule, new: &Schedule) -> bool {
    let endless = |schedule: &Schedule| {
        schedule
            .rules
            .iter()
            .map(Rule::without_end)
            .collect::<Vec<_>>()
    };
    endless(old) == endless(new)
        && new
            .count()
            .is_some_and(|count| old.count().is_none_or(|before| count <= before))
}

/// Reschedules an entry that has only overrides, as an invitation to single occurrences of somebody
/// else's series has.
fn reschedule_without_master(
    editor: &mut Editor,
    changes: &Changes,
    effect: &mut Effect,
) -> Result<usize, Refusal> {
    let schedule = editor.schedule();
    match schedule.overrides.keys().collect::<Vec<_>>()[..] {
        _ if !changes.names_a_time() && changes.recurrence.is_keep() => Ok(schedule.whole().part),
        [&only] if changes.recurrence.is_keep() => {
            occurrence::reschedule(editor, only, changes, effect)
        }
        _ => refuse(
            "This calendar holds only single occurrences of that series, not its rule. Change \
             them one by one, by their own ids.",
        ),
    }
}

/// Refuses a series whose exceptions could not be carried over exactly. A change of its times needs
/// more to be known than a new rule alone.
fn require_exactness(old: &Schedule, retimed: bool) -> Result<(), Refusal> {
    let reason = if old.has_this_and_future() {
        "it changes from one occurrence on (RANGE=THISANDFUTURE)"
    } else if old.flaws.contains(&Flaw::UnreadableDate)
        || (retimed && old.flaws.contains(&Flaw::UnreadableRule))
    {
        "its rule or one of its dates cannot be read"
    } else if retimed && (old.rules.len() > 1 || !old.excluding_rules.is_empty()) {
        "it has several rules"
    } else {
        return Ok(());
    };
    refuse(format!(
        "This series cannot be rescheduled exactly, because {reason}. Change single \
         occurrences, or use a calendar app."
    ))
}

/// Refuses to move the first start of a series that has begun to another day. "Next Monday at 10",
/// given for the first start, would erase the series' past.
fn require_same_day_once_begun(editor: &Editor, from: &Moment, to: &Moment) -> Result<(), Refusal> {
    // The date that counts is one that the caller saw: a time in UTC or a private zone is shown in
    // the viewer's.
    let viewer = editor.context.viewer;
    let shown_in = if from.frame.iana().is_some() {
        &from.frame.zone
    } else {
        viewer
    };
    let day = |moment: &Moment, zone: &Zone| zone.wall_of(moment.when()).start_of_day();
    let began = day(from, shown_in);
    let is_same_day = day(to, viewer) == day(from, viewer)
        || day(to, shown_in) == began
        || (to.frame.iana().is_some() && to.wall.start_of_day() == began);
    if is_same_day || viewer.start_of(from.when()) > editor.context.now {
        return Ok(());
    }
    let other_way = match editor.kind() {
        Kind::Event => {
            "use the id of one occurrence with scope entire_series, and give that occurrence's \
             new time"
        }
        _ => {
            "use an occurrence id to move that occurrence, or end this series with UNTIL and \
             create a new one"
        }
    };
    refuse(format!(
        "With a series id the time is the series' first start, and this series began on {}. To \
         change only the time of day, keep that date. For another day, {other_way}.",
        began.readable_date()
    ))
}

/// Refuses an end that lies after the next slot. An `end` on the date of some later occurrence
/// would make every occurrence last until then.
fn require_end_before_next(
    old: &Schedule,
    start: &Moment,
    old_end: Option<When>,
    end: Option<When>,
) -> Result<(), Refusal> {
    let next = old
        .slots(start.wall.plus(1)..=Wall::MAX, &Budget::for_one_series())
        .next()
        .map(|slot| slot.when);
    if next.is_some() && old_end <= next && end > next {
        return refuse(format!(
            "With that `end`, each occurrence would run into the next: it is counted from {}. \
             Give an `end` on that day, or `start` too. To say when the series ends, give \
             `recurrence` with UNTIL.",
            start.wall.readable_date()
        ));
    }
    Ok(())
}

/// Turns a series into a single entry. It keeps the occurrence at `via`, or else the first that was
/// not deleted.
fn stop_repeating(
    editor: &mut Editor,
    via: Option<When>,
    changes: &Changes,
    effect: &mut Effect,
) -> Result<usize, Refusal> {
    let old = editor.schedule();
    let first = old.anchor().map(Moment::when);
    let first_left = || {
        old.in_slot_order(Wall::MIN, &Budget::for_one_series())
            .next()?
            .slot
    };
    let slot = via
        .or_else(|| first.filter(|&first| !old.is_excluded(first)))
        .or_else(first_left);
    // The master can stand for its own first slot.
    let slot = slot.filter(|slot| Some(*slot) != first || old.overrides.contains_key(slot));
    let kept = match slot {
        Some(slot) => occurrence::override_for(editor, slot)?,
        None => old.whole().part,
    };
    effect.dropped_exceptions =
        old.excluded.len() + old.overridden().filter(|other| other.slot != slot).count();
    (effect.slot, effect.moves_slots) = (None, true);
    effect.note(Field::Recurrence);
    occurrence::remove_recurrence(editor.part_mut(kept)?);
    editor.touch(kept, Significance::Significant)?;
    editor.remove_parts(|index| index != kept);
    editor.refresh()?;
    reschedule(
        editor,
        None,
        &Changes {
            recurrence: Patch::Keep,
            ..changes.clone()
        },
        effect,
    )
}
