//! Creating an entry from changes, and updating one by them.

use super::editor::{self, Editor, Weight};
use super::times::{self, Role};
use super::{
    Changes, Context, Effect, FieldEdit, Patch, Refusal, Target, derived, exceptions, occurrence, recurrence, refuse,
    series,
};
use crate::calendar::budget::Budget;
use crate::calendar::clock::Wall;
use crate::calendar::details::{Details, is_alarm, is_simple_alarm};
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::part::Part;
use crate::calendar::{Entry, Kind, Schedule};

pub fn create(kind: Kind, uid: uuid::Uuid, changes: &Changes, context: Context) -> Result<Entry, Refusal> {
    let now = context.now.compact();
    let stamps = ["DTSTAMP", "CREATED", "LAST-MODIFIED"].map(|name| Line::new(name, &now));
    let mut part = Component::new(kind.component(), [Line::new("UID", &uid.to_string())]);
    part.add_all(stamps);
    part.add(Line::new("SEQUENCE", "0"));
    if kind == Kind::Task {
        part.add(Line::new("STATUS", "NEEDS-ACTION"));
    }

    let role = if matches!(changes.recurrence, Patch::Set(_)) { Role::Series } else { Role::Single };
    let mut times = times::resolve(kind, &Part::default(), changes, role, context.viewer)?;
    if let Patch::Set(text) = &changes.recurrence {
        part.add(Line::new("RRULE", &recurrence::prepare(text, &mut times)?));
    }
    times::write(&mut part, kind, &times);
    for field in &changes.fields {
        field.apply(&mut part)?;
    }

    let mut calendar =
        Component::new("VCALENDAR", [Line::new("VERSION", "2.0"), Line::new("PRODID", "-//caldav-mcp//EN")]);
    calendar.push_child(part);
    let mut document = Document::new(calendar);
    editor::define_zones(&mut document, &times, context.viewer);
    editor::reread(document, context.viewer)
}

pub fn update(entry: &Entry, target: Target, changes: &Changes, context: Context) -> Result<(Entry, Effect), Refusal> {
    let mut editor = Editor::open(entry, context)?;
    let mut effect = Effect::default();
    exceptions::bring_back(&mut editor, target, changes, &mut effect)?;
    let edited = match target {
        Target::Occurrence(slot) => occurrence::reschedule(&mut editor, slot, changes, &mut effect)?,
        Target::SeriesAt(slot) => {
            let edited = series::reschedule(&mut editor, Some(slot), changes, &mut effect)?;
            occurrence::rejoin_series(&mut editor, changes, &mut effect)?;
            edited
        }
        Target::Whole => series::reschedule(&mut editor, None, changes, &mut effect)?,
    };

    for field in &changes.fields {
        if apply_field(&mut editor, field, edited, target)? {
            effect.note(field.name());
        }
        if matches!(field, FieldEdit::Alarms(_)) {
            let alarms = editor.part_mut(edited)?.children("VALARM");
            effect.alarms_preserved = alarms.filter(|alarm| is_alarm(alarm) && !is_simple_alarm(alarm)).count();
        }
    }
    if effect.changed.is_empty() {
        return Ok((entry.clone(), effect));
    }
    effect.followed = std::mem::take(&mut editor.followed);
    let edited = editor.finish()?;
    if effect.changed_time() && has_no_occurrence(&edited.schedule) {
        return refuse(
            "That would leave the series with no occurrence, since all that remain are deleted. Let it run longer, or delete the series.",
        );
    }
    Ok((edited, effect))
}

/// Sets a field in the part at `edited` and in the overrides that follow it. Returns whether any changed.
fn apply_field(editor: &mut Editor, field: &FieldEdit, edited: usize, target: Target) -> Result<bool, Refusal> {
    let (schedule, stamper) = (editor.schedule(), editor.stamper);
    let leader = editor.part_mut(edited)?;
    // What the series already says is no change, so its overrides have nothing to follow.
    let replaced = (!field.is_met_by(Details::of(leader))).then(|| field.stored_in(leader));
    let reaches_all = schedule.master.is_none() || field.reaches_all_overrides();
    let follows = |index, part: &Component| {
        !matches!(target, Target::Occurrence(_))
            && schedule.is_override_in_force(index)
            && (reaches_all || Some(field.stored_in(part)) == replaced)
    };
    let weight = if matches!(field, FieldEdit::Status(_)) { Weight::Significant } else { Weight::Minor };
    let (mut changed, mut followed) = (false, Vec::new());
    for (index, part) in editor.parts_mut().enumerate() {
        if (index == edited || follows(index, part)) && field.apply(part)? {
            stamper.touch(part, weight);
            followed.extend(derived::drop_copies(part, field.property()));
            changed = true;
        }
    }
    editor.followed.extend(followed);
    Ok(changed)
}

fn has_no_occurrence(schedule: &Schedule) -> bool {
    let budget = Budget::for_one_series();
    let is_empty = schedule.overridden().chain(schedule.in_slot_order(Wall::MIN, &budget)).next().is_none();
    schedule.recurs() && is_empty && !budget.ran_out() && !schedule.may_hide_time()
}
