//! Planning the reverse of one recorded step.

use super::question;
use super::relocate::{landing, plan_move};
use super::scheduling::{NOBODY_IS_NOTIFIED, Scheduling};
use super::subtasks;
use super::target::{WriteTarget, is_hidden_in_shares};
use crate::calendar::fingerprint::{
    describe_properties, differences, same_content, same_recurrence,
};
use crate::calendar::{Entry, edit};
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::history::{Action, Change, ChangeStep, Direction};
use crate::machine::present::ToolResult;
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::query::selection::id_of;
use crate::machine::write::{
    Asking, Current, Handover, Notice, Operation, Plan, Write, require_writable,
};
use crate::message::message;
use crate::setting::Setting;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::time::Duration;

const TIME_FOR_COPIES: Duration = Duration::from_secs(15);

const MAY_BE_BLOCKED: &str = "This works only on an older Nextcloud such as 30. On a newer one the calendar's owner must \
    restore the entry from their trash bin.";

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Undone {
    pub undone: bool,
    pub id: Option<String>,
}

/// Why a step is not reversed.
pub enum Obstacle {
    NeverApplied,
    /// The entry that it created is nowhere to be seen.
    Gone,
    AlreadyUndone(&'static str),
    Refused(ToolError),
}

impl<E: Into<ToolError>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

/// The plan that reverses a step.
pub struct Reversal {
    pub plan: Plan<Undone>,
    /// The server may well refuse it, for a reason that the user cannot remove.
    pub is_doubtful: bool,
}

/// The write that reverses a step, with what its question says.
struct Reverse {
    write: Write,
    held: WriteTarget,
    /// What the write means for other people. It is `None` for a move, of which nobody hears.
    others: Option<Scheduling>,
    /// What is done, such as "deleting the event …".
    action: String,
    warnings: Vec<&'static str>,
}

impl Reverse {
    fn new((write, others): (Write, Scheduling), held: WriteTarget, action: String) -> Self {
        Self {
            write,
            held,
            others: Some(others),
            action,
            warnings: Vec::new(),
        }
    }
}

/// Plans the write that reverses one step of the change. Its question begins with `opening`.
pub async fn reverse(
    call: &Call,
    change: &Change,
    step: &ChangeStep,
    opening: &str,
) -> Result<Reversal, Obstacle> {
    let place = place_in(call, &step.record.calendar, step)?;
    require_visible(call, step).await?;
    let Reverse {
        mut write,
        held,
        others,
        action,
        mut warnings,
    } = match step.record.action {
        Action::Create => reverse_create(call, step, &place).await?,
        Action::Edit => reverse_edit(call, step, &place).await?,
        Action::Delete => reverse_delete(call, change, step, &place).await?,
        Action::Move => reverse_move(call, step, &place).await?,
    };
    write.handover = write.handover.or_else(|| reverse_handover(step, &place));
    if write.notice == Notice::Sent {
        warnings.insert(0, "Notices that were already sent cannot be recalled.");
    }
    let is_doubtful = is_kept_out(call, &write.operation).await?;
    warnings.extend(is_doubtful.then_some(MAY_BE_BLOCKED));
    let orphans = orphans_of(call, change, &write.operation, &held.entry).await;
    let warnings: Vec<_> = warnings
        .into_iter()
        .map(str::to_owned)
        .chain(orphans)
        .collect();
    others.iter().for_each(|others| others.note(call));
    warnings.iter().for_each(|warning| call.note(warning));
    let consequences = others
        .as_ref()
        .map_or_else(|| NOBODY_IS_NOTIFIED.to_owned(), Scheduling::sentences);
    let question = [format!("{opening} {action}?"), consequences]
        .into_iter()
        .chain(warnings);
    let result = Undone {
        undone: true,
        id: write
            .operation
            .result()
            .map(|(place, _)| id_of(place, &held.entry, None)),
    };
    let plan = Plan::write(write, |_| result)
        .asking(
            Asking::Always,
            held.entry.main_details(),
            question.collect::<Vec<_>>().join(" "),
        )
        .partly_for_good(others.is_some_and(|others| !others.losses.is_empty()));
    Ok(Reversal { plan, is_doubtful })
}

/// Refuses a step whose entry is still there, but hidden from the user.
async fn require_visible(call: &Call, step: &ChangeStep) -> Result<(), Obstacle> {
    let record = &step.record;
    let place = place_in(
        call,
        record.destination.as_ref().unwrap_or(&record.calendar),
        step,
    )?;
    let is_private =
        Entry::parse(&record.after, call.viewer()).is_ok_and(|left| is_hidden_in_shares(&left));
    let is_missing = is_private && record.confirmed && !call.reader().exists(&place).await?;
    if is_missing
        && call
            .caldav()
            .ownership(&place.calendar)
            .await?
            .is_nextcloud_share
    {
        return Err(conflict(
            "The entry is private and in somebody else's calendar, where this server (Nextcloud) hides it from the \
             user. Only that calendar's owner can change it, or make it public again."
                .to_owned(),
        ));
    }
    Ok(())
}

/// Whether the operation puts an entry into a share, whose owner's trash bin still holds the deleted one.
async fn is_kept_out(call: &Call, operation: &Operation) -> Result<bool> {
    let (Operation::Create { place, .. } | Operation::Move { to: place, .. }) = operation else {
        return Ok(false);
    };
    Ok(call.discovery(&place.calendar).quirks.has_trash_bin
        && call
            .caldav()
            .ownership(&place.calendar)
            .await?
            .is_nextcloud_share
        && call.caldav().is_in_the_trash(place).await?)
}

/// The warning that a task leaves subtasks behind, of which the change knew nothing.
async fn orphans_of(
    call: &Call,
    change: &Change,
    operation: &Operation,
    task: &Entry,
) -> Option<String> {
    let (Operation::Delete { current } | Operation::Move { current, .. }) = operation else {
        return None;
    };
    let goes_too = |name: &Name| {
        change
            .steps
            .iter()
            .any(|step| step.record.name == name.encoded())
    };
    let count = subtasks::count_but(call, current.place(), task, goes_too)
        .await
        .all;
    (count > 0).then(|| format!("It leaves {} without a parent.", counted(count, "subtask")))
}

/// In an undo, the occurrences of a split pass the other way.
fn reverse_handover(step: &ChangeStep, place: &Place) -> Option<Handover> {
    let half = step.record.other_half.as_ref()?;
    let other = Place::new(&place.calendar, Name::new(&half.name))?;
    Some(match half.direction {
        Direction::Takes => Handover::giving_to(&other, &half.bytes),
        Direction::Gives => Handover::taking_from(&other, &half.bytes),
    })
}

async fn reverse_create(
    call: &Call,
    step: &ChangeStep,
    place: &Place,
) -> Result<Reverse, Obstacle> {
    if !call.reader().exists(place).await? {
        let created = parse(call, &step.record.after)?;
        let copies = call
            .for_at_most(TIME_FOR_COPIES)
            .reader()
            .other_copies(&created, place)
            .await;
        return Err(
            match copies.first().filter(|_| step.record.undoes.is_none()) {
                Some(moved) => conflict(format!(
                    "The entry has been moved since, and is now {}. Undo later changes first, or delete it there.",
                    id_of(moved, &created, None)
                )),
                None if step.record.confirmed => Obstacle::Gone,
                None => Obstacle::NeverApplied,
            },
        );
    }
    let (held, current) = as_it_was_left(call, place, step).await?;
    let action = format!("deleting {}", describe(call, place, &held.entry));
    Ok(Reverse::new(
        held.deletion(call, current).await?,
        held,
        action,
    ))
}

async fn reverse_edit(call: &Call, step: &ChangeStep, place: &Place) -> Result<Reverse, Obstacle> {
    let (held, current) = as_it_was_left(call, place, step).await?;
    let (earlier, edited) = (parse(call, &step.before)?, &held.entry);
    let action = format!(
        "reversing its edits to {}{}",
        describe(call, place, edited),
        comes_back(call, &earlier, edited)
    );
    let earlier = match parse(call, &step.record.after) {
        Ok(left) => edit::with_later_answers(&earlier, &left, edited, held.editing(call))?,
        Err(_) => earlier,
    };
    let restored = edit::restore(&earlier, edited, held.editing(call))?;
    Ok(Reverse::new(
        held.replacement(call, current, &restored)?,
        held,
        action,
    ))
}

async fn reverse_delete(
    call: &Call,
    change: &Change,
    step: &ChangeStep,
    place: &Place,
) -> Result<Reverse, Obstacle> {
    let record = &step.record;
    if call.reader().exists(place).await? {
        return match record.confirmed {
            true => finish_restoring(call, change, step, place).await?.ok_or(Obstacle::AlreadyUndone(
                "The entry is there: the delete was already undone, or another entry has its place. List the calendar to see.",
            )),
            // The delete got no further than telling the other people.
            false
                if let Some(farewell) = farewell_of(step)
                    && call.reader().holds(place, farewell).await? =>
            {
                reverse_edit(call, step, place).await
            }
            false => Err(Obstacle::NeverApplied),
        };
    }
    let mut reverse = restore(call, step, place).await?;
    let (held, is_sent) = (&reverse.held, reverse.write.notice == Notice::Sent);
    if is_sent
        && reverse.write.announcements.is_empty()
        && reverse.others.as_ref().is_some_and(Scheduling::is_a_reply)
        && (held.discovery.quirks.replies_only_to_answers
            || held
                .entry
                .main_details()
                .has_replied(&held.sender, "NEEDS-ACTION"))
    {
        reverse.warnings.push("The organiser may go on seeing the invitation as declined, until it gets a new answer.");
    }
    if !record.confirmed {
        reverse
            .warnings
            .push("The server never confirmed that delete, so it may have been another app that deleted the entry.");
    }
    Ok(reverse)
}

/// What is left to do, if an earlier undo has put a meeting back and failed before it had told the other people.
async fn finish_restoring(
    call: &Call,
    change: &Change,
    step: &ChangeStep,
    place: &Place,
) -> Result<Option<Reverse>> {
    if !parse(call, &step.before)?.has_attendees()
        || !call
            .history()
            .was_left_half_undone(change, &step.record.name)
            .await?
    {
        return Ok(None);
    }
    let (held, current) = WriteTarget::read(call, place, step.kind).await?;
    if !same_content(current.bytes(), &step.before) {
        return Ok(None);
    }
    let action = format!(
        "telling the other people that {} is back",
        describe(call, place, &held.entry)
    );
    Ok(held
        .reannouncement(call, current)?
        .map(|step| Reverse::new(step, held, action)))
}

/// The version that a delete stored first, for the server to send.
fn farewell_of(step: &ChangeStep) -> Option<&[u8]> {
    step.record
        .announcements
        .last()
        .map(|version| version.0.as_slice())
}

/// Puts the entry from before the step back at `place`, unless it has come back somewhere else.
async fn restore(call: &Call, step: &ChangeStep, place: &Place) -> Result<Reverse, Obstacle> {
    let held = WriteTarget::new(call, place, parse(call, &step.before)?).await?;
    let copies = call
        .for_at_most(TIME_FOR_COPIES)
        .reader()
        .other_copies(&held.entry, place)
        .await;
    if copies.len() > step.record.duplicates {
        let ids: Vec<_> = copies
            .iter()
            .take(3)
            .map(|copy| id_of(copy, &held.entry, None))
            .collect();
        return Err(conflict(format!(
            "The entry has come back since, as {}, so undoing would double it. Keep that one, or delete it first.",
            ids.join(" and ")
        )));
    }
    let action = format!("restoring {}", describe(call, place, &held.entry));
    Ok(Reverse::new(
        held.restoration(call, place, &step.before, farewell_of(step))
            .await?,
        held,
        action,
    ))
}

async fn reverse_move(call: &Call, step: &ChangeStep, home: &Place) -> Result<Reverse, Obstacle> {
    let record = &step.record;
    let moved = place_in(
        call,
        record.destination.as_deref().unwrap_or_default(),
        step,
    )?;
    let original = parse(call, &step.before)?;
    let moved = landing(call, &original, &home.calendar, moved)?;
    if !call.reader().exists(&moved).await? {
        let is_at_home = call.reader().exists(home).await?;
        if !record.confirmed && !is_at_home {
            return restore(call, step, home).await;
        } else if !record.confirmed {
            return Err(Obstacle::NeverApplied);
        } else if call.reader().holds(home, &step.before).await? {
            return Err(Obstacle::AlreadyUndone(
                "The entry is back where it was: the move has been undone.",
            ));
        }
    }
    let (held, current) = as_it_was_left(call, &moved, step).await?;
    let (subject, calendar) = (describe(call, &moved, &held.entry), home.calendar.id());
    // The move, or an undo of it, got no further than the copy.
    if !held.entry.has_attendees() && call.reader().holds(home, &step.before).await? {
        let action = format!("deleting a copy, {subject}, since the original is in {calendar}");
        let (write, others) = held.deletion(call, current).await?;
        let write = Write {
            handover: Some(Handover::giving_to(home, &step.before)),
            ..write
        };
        return Ok(Reverse::new((write, others), held, action));
    }
    let back = landing(call, &held.entry, &moved.calendar, home.clone())?;
    let (write, warnings) = plan_move(call, &held, current, back, Some(&step.before)).await?;
    Ok(Reverse {
        write,
        held,
        others: None,
        action: format!("moving {subject} back to calendar {calendar}"),
        warnings,
    })
}

fn conflict(text: String) -> Obstacle {
    ErrorKind::Conflict.error(text).into()
}

fn parse(call: &Call, saved: &[u8]) -> Result<Entry> {
    Entry::parse(saved, call.viewer()).map_err(|reason| {
        ErrorKind::Disk.error(format!(
            "The saved entry cannot be read: {reason}. Import its .ics by hand."
        ))
    })
}

fn describe(call: &Call, place: &Place, entry: &Entry) -> String {
    question::subject(call, place, entry, &entry.schedule.whole())
}

fn place_in(call: &Call, calendar_id: &str, step: &ChangeStep) -> Result<Place> {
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

/// Reads the entry, if it is still as the step left it. That goes by content, because ETags can recur.
async fn as_it_was_left(
    call: &Call,
    place: &Place,
    step: &ChangeStep,
) -> Result<(WriteTarget, Current), Obstacle> {
    let ((held, current), record) = (
        WriteTarget::read(call, place, step.kind).await?,
        &step.record,
    );
    let is = |version: &[u8]| same_content(current.bytes(), version);
    // Other people's answers stay, and the undo of an answer to one occurrence leaves an override that says nothing new.
    let with_answers = || {
        let (left, context) = (
            parse(call, &record.after)
                .ok()
                .filter(Entry::has_attendees)?,
            held.editing(call),
        );
        let answered = edit::with_later_answers(&left, &left, &held.entry, context).ok()?;
        edit::with_overrides_of(&answered, &held.entry, context).ok()
    };
    let is_cut_short = !record.confirmed
        && record.announcements.iter().any(|version| is(&version.0))
        && !is(&step.before);
    if is(&record.after)
        || is_cut_short
        || with_answers().is_some_and(|left| is(&left.document.to_bytes()))
    {
        return Ok((held, current));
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
        conflict(format!(
            "The entry has changed since, in its {}, and undoing would erase that. Undo any later changes first, or get \
             the entry and change it by hand.",
            describe_properties(&differences(&record.after, current.bytes()))
        ))
    })
}

/// Names the first occurrence whose time the undo affects.
fn comes_back(call: &Call, earlier: &Entry, edited: &Entry) -> String {
    if earlier.schedule.recurs() && !edited.schedule.recurs() {
        return format!(
            ", so that it repeats again ({})",
            question::size_of(earlier)
        );
    }
    match earlier.schedule.first_difference(&edited.schedule) {
        Some(occurrence) => format!(
            ", which brings back {} {}",
            if occurrence.slot.is_some() {
                "the occurrence on"
            } else {
                "the time"
            },
            question::time_of(call, &occurrence)
        ),
        None => edited
            .schedule
            .first_difference(&earlier.schedule)
            .map_or_else(String::new, |occurrence| {
                format!(
                    ", which removes the occurrence on {}",
                    question::time_of(call, &occurrence)
                )
            }),
    }
}

impl ToolResult for Undone {}
