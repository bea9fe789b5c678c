//! Creates an entry from a set of changes, or updates one by them.

use super::editor::{self, Editor, Significance};
use super::times::{self, Role};
use super::{
    Changes, Context, Effect, Field, FieldEdit, Patch, Refusal, SideEffect, Target, date_lists,
    derived, occurrence, own_values, private, recurrence, refuse, series, series_alarms,
};
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Wall, When};
use crate::calendar::details::{Details, is_alarm, is_simple_alarm};
use crate::calendar::document::{Component, Document};
use crate::calendar::line::Line;
use crate::calendar::meeting::Audience;
use crate::calendar::moment::{Form, Moment};
use crate::calendar::part::Part;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::{Entry, Kind, Schedule};

/// Builds a new entry with the given fields, times and rule.
pub fn create(
    kind: Kind,
    uid: uuid::Uuid,
    changes: &Changes,
    context: Context,
) -> Result<Entry, Refusal> {
    let now = context.now.compact();
    let stamps = ["DTSTAMP", "CREATED", "LAST-MODIFIED"].map(|name| Line::new(name, &now));
    let mut part = Component::new(kind.component(), [Line::new("UID", &uid.to_string())]);
    part.add_all(stamps);
    part.add(Line::new("SEQUENCE", "0"));
    if kind == Kind::Task {
        part.add(Line::new("STATUS", "NEEDS-ACTION"));
    }

    let role = if matches!(changes.recurrence, Patch::Set(_)) {
        Role::Series
    } else {
        Role::Single
    };
    let mut times = times::resolve(kind, &Part::default(), changes, role, context.viewer)?;
    if let Patch::Set(text) = &changes.recurrence {
        part.add(Line::new("RRULE", &recurrence::prepare(text, &mut times)?));
    }
    times::write(&mut part, kind, &times);
    for field in &changes.fields {
        field.apply(&mut part)?;
    }

    let mut calendar = Component::new(
        "VCALENDAR",
        [
            Line::new("VERSION", "2.0"),
            Line::new("PRODID", "-//caldav-mcp//EN"),
        ],
    );
    calendar.push_child(part);
    let mut document = Document::new(calendar);
    editor::define_zones(&mut document, &times, context.viewer);
    let mut entry = editor::reread(document, context.viewer)?;
    if series_alarms::make_relative(&mut entry, |_| true, context.viewer) {
        return editor::reread(entry.document, context.viewer);
    }
    Ok(entry)
}

/// Applies changes to an entry, or to one of its occurrences. Returns the new entry and a summary
/// of what changed.
pub fn update(
    entry: &Entry,
    target: Target,
    changes: &Changes,
    context: Context,
) -> Result<(Entry, Effect), Refusal> {
    let mut editor = Editor::open(entry, context)?;
    let mut effect = Effect::default();
    date_lists::undelete(&mut editor, target, changes, &mut effect)?;
    // An attendee's edit must stay out of the replies that the server sends to the organiser.
    let is_private = context.storage.sends_notices
        && Audience::of(entry, context.holder()) == Audience::Organizer;
    if is_private {
        begin_private_edit(&mut editor, target, &effect.restored)?;
    }
    // The times come first, since they decide which part the other fields go into.
    let edited = match target {
        Target::Occurrence(slot) => {
            occurrence::reschedule(&mut editor, slot, changes, &mut effect)?
        }
        Target::SeriesAt(slot) => {
            let edited = series::reschedule(&mut editor, Some(slot), changes, &mut effect)?;
            occurrence::rejoin_series(&mut editor, changes, &mut effect)?;
            edited
        }
        Target::Whole => series::reschedule(&mut editor, None, changes, &mut effect)?,
    };

    for field in &changes.fields {
        let relative = match target {
            Target::Occurrence(_) => None,
            _ => series_alarms::with_relative_additions(field, &editor.schedule(), context.viewer),
        };
        if apply_field(
            &mut editor,
            relative.as_ref().unwrap_or(field),
            edited,
            target,
        )? {
            effect.note(field.field());
            if relative.is_some() {
                editor.side_effects.insert(SideEffect::RelativeAlarm);
            }
        }
        if matches!(field, FieldEdit::Alarms(_)) {
            let alarms = editor.part_mut(edited)?.children("VALARM");
            effect.alarms_preserved = alarms
                .filter(|alarm| is_alarm(alarm) && !is_simple_alarm(alarm))
                .count();
        }
    }
    if effect.changed.is_empty() {
        return Ok((entry.clone(), effect));
    }
    let begins_to_repeat = !entry.schedule.recurs() && effect.has_changed(Field::Recurrence);
    let has_new_series_alarms =
        effect.has_changed(Field::Alarms) && !matches!(target, Target::Occurrence(_));
    if begins_to_repeat || has_new_series_alarms {
        editor.refresh()?;
        let is_new_to_the_series = |trigger: &Line| begins_to_repeat || trigger.is_new();
        if series_alarms::make_relative(&mut editor.entry, is_new_to_the_series, context.viewer) {
            editor.side_effects.insert(SideEffect::RelativeAlarm);
        }
    }
    if is_private {
        for part in editor.parts_mut() {
            private::forget_unchanged(part);
        }
    }
    effect.side_effects = std::mem::take(&mut editor.side_effects);
    let edited = editor.finish()?;
    if effect.changed_time() && has_no_occurrence(&edited.schedule) {
        return refuse(
            "That would leave the series with no occurrence, since all that remain are deleted. \
             Let it run longer, or delete the series.",
        );
    }
    Ok((edited, effect))
}

/// Prepares an attendee's edit by saving the organiser's lines, in the overrides that it will touch
/// too.
fn begin_private_edit(
    editor: &mut Editor,
    target: Target,
    restored: &[When],
) -> Result<(), Refusal> {
    // Only an override tells the organiser that the user comes to a restored occurrence after all.
    for &slot in restored {
        occurrence::override_for(editor, slot)?;
    }
    if let Target::Occurrence(slot) = target {
        occurrence::override_for(editor, slot)?;
    }
    for part in editor.parts_mut() {
        private::remember_originals(part);
    }
    Ok(())
}

/// Gives an entry's floating times the zone in which they are read anyway.
pub fn with_zone(entry: &Entry, context: Context) -> Result<Entry, Refusal> {
    let Some(times) = entry.schedule.parts.get(entry.schedule.whole().part) else {
        return Ok(entry.clone());
    };
    let local = |time: Option<Moment>| {
        time.filter(|time| time.frame.form == Form::Floating)
            .map_or(Patch::Keep, |time| {
                Patch::Set(TimeArgument::Local(time.wall))
            })
    };
    let end = if entry.schedule.kind == Kind::Task {
        local(times.end())
    } else {
        Patch::Keep
    };
    let floating = [times.start(), times.end()]
        .into_iter()
        .flatten()
        .find(|time| time.frame.form == Form::Floating);
    let changes = Changes {
        start: local(times.start()),
        end,
        zone: floating.map(|time| time.frame.zone),
        ..Changes::default()
    };
    if changes.is_empty() {
        Ok(entry.clone())
    } else {
        Ok(update(entry, Target::Whole, &changes, context)?.0)
    }
}

/// Sets a field in the part at `edited` and in the overrides that follow it. Returns whether any
/// changed.
fn apply_field(
    editor: &mut Editor,
    field: &FieldEdit,
    edited: usize,
    target: Target,
) -> Result<bool, Refusal> {
    let (schedule, stamper) = (editor.schedule(), editor.stamper);
    let edited_part = editor.part_mut(edited)?;
    let series_value = field.stored_in(edited_part);
    // What the series already says is no change, so its overrides have nothing to follow.
    let series_changes = !field.is_met_by(Details::of(edited_part));
    let reaches_all = schedule.master.is_none() || field.reaches_all_overrides();
    let is_of_the_series = !matches!(target, Target::Occurrence(_));
    let significance = if matches!(field, FieldEdit::Status(_)) {
        Significance::Significant
    } else {
        Significance::Minor
    };
    let mut changed = false;
    let mut side_effects = Vec::new();
    for (index, part) in editor.parts_mut().enumerate() {
        let part_changed = if index == edited {
            own_values::forget(part, field.property());
            field.apply(part)?
        } else if !is_of_the_series || !schedule.is_override_in_force(index) {
            false
        } else if reaches_all {
            remember_own_value(part, field, &series_value);
            field.apply(part)?
        } else if series_changes && field.stored_in(part) == series_value {
            match give_back_own_value(part, field) {
                Some(changed) => changed,
                None => field.apply(part)?,
            }
        } else {
            false
        };
        if part_changed {
            stamper.touch(part, significance);
            changed = true;
        }
        if part_changed && !matches!(field, FieldEdit::AppendDescription(_)) {
            side_effects.extend(derived::drop_copies(part, field.property()));
        }
    }
    editor.side_effects.extend(side_effects);
    Ok(changed)
}

/// Notes the status or privacy that an override has for itself, before its series imposes another.
fn remember_own_value(part: &mut Component, field: &FieldEdit, series_value: &[String]) {
    let (Some((imposed, default)), own) = (field.imposed_and_default(), field.stored_in(part))
    else {
        return;
    };
    if own != series_value {
        own_values::remember(
            part,
            field.property(),
            own.first().map_or(default, String::as_str),
        );
    } else if series_value != [imposed] {
        own_values::forget(part, field.property());
    }
}

/// Gives an override its own status or privacy back, once its series no longer imposes one. Returns
/// whether that changed the value, or `None` if the override has none of its own.
fn give_back_own_value(part: &mut Component, field: &FieldEdit) -> Option<bool> {
    let (imposed, _) = field.imposed_and_default()?;
    let own = own_values::forget(part, field.property())
        .filter(|_| field.stored_in(part) == [imposed])?;
    part.set(Line::with_text(field.property(), &own));
    Some(own != imposed)
}

/// Whether it is certain that nothing is left of a series.
fn has_no_occurrence(schedule: &Schedule) -> bool {
    let budget = Budget::for_one_series();
    let is_empty = schedule
        .overridden()
        .chain(schedule.in_slot_order(Wall::MIN, &budget))
        .next()
        .is_none();
    schedule.recurs() && is_empty && !budget.ran_out() && !schedule.may_hide_time()
}
