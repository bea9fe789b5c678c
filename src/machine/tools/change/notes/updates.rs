//! Notes on an update that has done more or less than the model may expect.

use super::details::note_detail;
use super::time_warnings;
use crate::calendar::clock::When;
use crate::calendar::edit::{Changes, Field, FieldEdit, Patch};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::machine::query::Call;
use crate::machine::tools::change::amendment::Amendment;

/// Adds all the notes that the update calls for.
pub fn note_amendment(call: &Call, amendment: &Amendment) {
    let Amendment {
        old,
        new,
        selection,
        changes,
        effect,
        ..
    } = amendment;
    let subject = amendment.new_subject();
    if amendment.is_only_to_own_copy() {
        call.note(
            "The user is only an attendee, so only their own copy changed; the organiser's next \
             update, or another attendee's answer, may replace it.",
        );
    }
    if new.schedule.kind == Kind::Event
        && changes.end.is_keep()
        && is_all_day(&selection.subject) != is_all_day(&subject)
    {
        call.note(
            "It changed between all-day and timed, and now lasts one day or one hour. To keep a \
             time of day, give it in `start`; for another length, give `end`.",
        );
    }
    if let Some(note) = note_on_added_time_of_day(call, amendment, &subject) {
        call.note(note);
    }
    if amendment.is_of_a_series() {
        note_overrides_that_differ(call, new, changes);
    }
    if effect.has_changed(Field::Recurrence)
        && old.schedule.recurs()
        && old.schedule.count().is_some()
        && new.schedule.count().is_none()
    {
        call.note(
            "The series had an end, and now has none. To keep one, give `recurrence` with COUNT \
             or UNTIL.",
        );
    }
    let details = new.details(&subject);
    let is_at_100_percent = details.percent_complete() == Some(100);
    if effect.has_changed(Field::PercentComplete) && is_at_100_percent != details.is_completed() {
        call.note("That does not complete or reopen the task: use complete_task.");
    }
    for side_effect in &effect.side_effects {
        call.note(side_effect.to_string());
    }
    if effect.has_changed(Field::Alarms) {
        time_warnings::note_late_alarm(call, &subject, changes);
    }
    for detail in [amendment.dropped_exceptions(), amendment.left_in_place()]
        .iter()
        .flatten()
    {
        note_detail(call, detail);
    }
    if effect.changed_time() && (selection.subject.slot.is_none() || !old.schedule.recurs()) {
        time_warnings::note_doubtful_times(call, new, changes);
    }
    amendment.scheduling.note(call);
}

/// Says so if a task's start or due date has got a time of day, because the other has one.
fn note_on_added_time_of_day(
    call: &Call,
    amendment: &Amendment,
    task: &Occurrence,
) -> Option<String> {
    let (Kind::Task, Some(start @ When::At(_)), Some(due)) =
        (amendment.new.schedule.kind, task.start, task.end)
    else {
        return None;
    };
    let was_a_date = |given: Patch<TimeArgument>, before| match given {
        Patch::Set(typed) => typed.is_date(),
        _ => matches!(before, Some(When::Day(_))),
    };
    let (changes, before) = (amendment.changes, &amendment.selection.subject);
    if start == due
        || !(was_a_date(changes.start, before.start) || was_a_date(changes.end, before.end))
    {
        return None;
    }
    let (start, due) = (call.viewer().readable(start), call.viewer().readable(due));
    Some(format!(
        "A task's start and due are both dates or both times, so it starts {start} and is due \
         {due}. For dates, give both."
    ))
}

/// Whether the occurrence has dates and not times. One without either gives `None`.
fn is_all_day(occurrence: &Occurrence) -> Option<bool> {
    Some(matches!(occurrence.anchor()?, When::Day(_)))
}

/// Says so if an occurrence that was changed on its own lacks a value that its series was given.
pub fn note_overrides_that_differ(call: &Call, series: &Entry, changes: &Changes) {
    let parts = series.all_details();
    let differs = |occurrence: Occurrence| {
        let is_missed = |edit: &FieldEdit| {
            !edit.reaches_all_overrides() && !edit.is_met_by(parts[occurrence.part])
        };
        changes.fields.iter().any(is_missed)
    };
    if series.schedule.overridden().any(differs) {
        call.note(
            "An occurrence that was changed on its own keeps its own value. To change it too, \
             use its id without `scope`.",
        );
    }
}
