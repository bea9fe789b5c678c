//! Creating an entry from changes, updating one by them, and restoring an earlier version.

use super::editor::{self, Editor, Weight};
use super::times::{self, Role};
use super::{Changes, Context, Effect, FieldEdit, Patch, Refusal, Target, occurrence, recurrence, series};
use crate::calendar::details::is_simple_alarm;
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::part::Part;
use crate::calendar::{Entry, Kind};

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
    let edited = match target {
        Target::Occurrence(slot) => occurrence::reschedule(&mut editor, slot, changes, &mut effect)?,
        Target::SeriesAt(slot) => series::reschedule(&mut editor, Some(slot), changes, &mut effect)?,
        Target::Whole => series::reschedule(&mut editor, None, changes, &mut effect)?,
    };

    for field in &changes.fields {
        if apply_field(&mut editor, field, edited, target)? {
            effect.note(field.name());
        }
        if matches!(field, FieldEdit::Alarms(_)) {
            let alarms = editor.part_mut(edited)?.children("VALARM");
            effect.alarms_preserved = alarms.filter(|alarm| !is_simple_alarm(alarm)).count();
        }
    }
    Ok((if effect.changed.is_empty() { entry.clone() } else { editor.finish()? }, effect))
}

/// Sets a field in the part at `edited` and in the overrides that follow it. Returns whether any changed.
fn apply_field(editor: &mut Editor, field: &FieldEdit, edited: usize, target: Target) -> Result<bool, Refusal> {
    let (schedule, stamper) = (editor.schedule(), editor.stamper);
    let leader = editor.part_mut(edited)?;
    // What the series already says is no change, so its overrides have nothing to follow.
    let replaced = (!field.is_met_by(leader)).then(|| field.stored_in(leader));
    let follows = |index, part: &Component| {
        !matches!(target, Target::Occurrence(_))
            && schedule.is_override_in_force(index)
            && (schedule.master.is_none() || Some(field.stored_in(part)) == replaced)
    };
    let weight = if matches!(field, FieldEdit::Status(_)) { Weight::Significant } else { Weight::Minor };
    let mut changed = false;
    for (index, part) in editor.parts_mut().enumerate() {
        if (index == edited || follows(index, part)) && field.apply(part)? {
            stamper.touch(part, weight);
            changed = true;
        }
    }
    Ok(changed)
}

/// An earlier version, stamped so that other clients take it for the newest.
pub fn restore(earlier: &Entry, current: &Entry, context: Context) -> Result<Entry, Refusal> {
    let mut editor = Editor::open(earlier, context)?;
    let highest = |entry: &Entry| entry.schedule.parts.iter().map(|part| part.sequence).max();
    let weight = if highest(current) > highest(earlier) { Weight::Significant } else { Weight::Minor };
    let stamper = Editor::open(current, context)?.stamper;
    let counted: Vec<_> =
        earlier.schedule.master.into_iter().chain(earlier.schedule.overrides.values().copied()).collect();
    for index in counted {
        stamper.touch(editor.part_mut(index)?, weight);
    }
    editor.finish()
}
