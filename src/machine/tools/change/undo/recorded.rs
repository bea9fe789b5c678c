//! Finding the entry of a recorded step, and checking that it is still as the step left it.

use super::obstacle::Obstacle;
use crate::calendar::fingerprint::{
    describe_properties, differences, same_content, same_recurrence,
};
use crate::calendar::{Entry, edit};
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::history::{Action, ChangeStep};
use crate::machine::query::Call;
use crate::machine::tools::change::target::{
    WriteTarget, is_hidden_in_shares, is_in_nextcloud_share,
};
use crate::machine::write::{Current, require_writable};
use crate::message::message;
use crate::setting::Setting;

/// Parses a version that the history has saved.
pub fn parse_saved(call: &Call, saved: &[u8]) -> Result<Entry> {
    Entry::parse(saved, call.viewer()).map_err(|reason| {
        ErrorKind::Disk.error(format!(
            "The saved entry cannot be read: {reason}. Import its .ics by hand."
        ))
    })
}

/// The place of the step's entry in the calendar with that id, which must be writable.
pub fn place_in(call: &Call, calendar_id: &str, step: &ChangeStep) -> Result<Place> {
    let Some(place) = call.history().recorded_place(&step.record, calendar_id) else {
        return fail(match call.gaps().first() {
            Some(gap) => message![
                "That change was in none of the calendars that were found. ",
                gap.note.clone()
            ],
            None => message![
                "That change was in a calendar that is gone, or that ",
                Setting::Calendars,
                " does not allow. Allow it to undo the change."
            ],
        });
    };
    require_writable(&place.calendar)?;
    Ok(place)
}

/// Refuses a step whose entry is still there, but hidden from the user.
pub async fn require_visible(call: &Call, step: &ChangeStep) -> Result<(), Obstacle> {
    let record = &step.record;
    let calendar_id = record.destination.as_ref().unwrap_or(&record.calendar);
    let place = place_in(call, calendar_id, step)?;
    let is_private = parse_saved(call, &record.after).is_ok_and(|left| is_hidden_in_shares(&left));
    let is_missing = is_private && record.confirmed && !call.reader().exists(&place).await?;
    if is_missing && is_in_nextcloud_share(call, &place).await? {
        return Err(Obstacle::conflict(
            "The entry is private and in somebody else's calendar, where this server (Nextcloud) \
             hides it from the user. Only that calendar's owner can change it, or make it public \
             again.",
        ));
    }
    Ok(())
}

/// Reads the entry, if it is still as the step left it. That goes by content, because ETags can
/// recur.
pub async fn read_as_left(
    call: &Call,
    place: &Place,
    step: &ChangeStep,
) -> Result<(WriteTarget, Current), Obstacle> {
    let record = &step.record;
    let (target, current) = match WriteTarget::read(call, place, step.kind).await {
        Err(error) if error.kind == ErrorKind::NotFound => {
            let text = "The entry has been deleted or moved since. Undo later changes first.";
            return Err(error.kind.error(text).into());
        }
        read => read?,
    };
    let is = |version: &[u8]| same_content(current.bytes(), version);
    let is_cut_short = !record.confirmed
        && record.announcements.iter().any(|version| is(&version.0))
        && !is(&step.before);
    if is(&record.after)
        || is_cut_short
        || with_later_answers(call, &record.after, &target).is_some_and(|left| is(&left))
    {
        return Ok((target, current));
    }
    // A series that still repeats as before was never cut, whatever else has been done to it.
    let is_uncut = record.action == Action::Edit
        && record.other_half.is_some()
        && same_recurrence(current.bytes(), &step.before);
    Err(if !record.confirmed && (is(&step.before) || is_uncut) {
        Obstacle::NeverApplied
    } else if is(&step.before) {
        Obstacle::AlreadyUndone(
            "The entry is already as it was before that change: it has been undone.",
        )
    } else {
        Obstacle::conflict(&format!(
            "The entry has changed since, in its {}, and undoing would erase that. Undo any \
             later changes first, or get the entry and change it by hand.",
            describe_properties(&differences(&record.after, current.bytes()))
        ))
    })
}

/// The meeting that a step has `left`, with what may have come since without being in an undo's
/// way.
///
/// That is other people's answers, which the undo keeps. It is also any override that says nothing
/// new, which is what the undo of an answer to one occurrence leaves.
fn with_later_answers(call: &Call, left: &[u8], present: &WriteTarget) -> Option<Vec<u8>> {
    let left = parse_saved(call, left).ok().filter(Entry::has_attendees)?;
    let context = present.editing(call);
    let answered = edit::with_later_answers(&left, &left, &present.entry, context).ok()?;
    let with_overrides = edit::with_overrides_of(&answered, &present.entry, context).ok()?;
    Some(with_overrides.document.to_bytes())
}
