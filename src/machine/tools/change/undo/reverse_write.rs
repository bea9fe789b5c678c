//! The write that reverses each kind of recorded step.

use super::links::overlaps_its_origin;
use super::obstacle::Obstacle;
use super::recorded::{parse_saved, place_in, read_as_left};
use super::revert::{Description, Revert};
use crate::calendar::fingerprint::same_content;
use crate::calendar::{Entry, edit};
use crate::dav::registry::Place;
use crate::machine::error::Result;
use crate::machine::history::{Action, Change, ChangeStep};
use crate::machine::query::Call;
use crate::machine::query::selection::id_of;
use crate::machine::tools::change::describe;
use crate::machine::tools::change::move_step::{landing_place, move_step};
use crate::machine::tools::change::scheduling::Scheduling;
use crate::machine::tools::change::target::WriteTarget;
use crate::machine::write::question::{Consequences, Reversal};
use crate::machine::write::{Handover, Write};
use std::time::Duration;

/// How long an undo looks for its entry in the other calendars.
const TIME_FOR_COPIES: Duration = Duration::from_secs(15);

/// The write that reverses a step, with the facts for its question.
pub struct ReverseWrite {
    pub write: Write,
    pub target: WriteTarget,
    pub description: Description,
    pub consequences: Consequences,
    /// What the write means for other people. A move has none of that, since nobody hears of it.
    pub scheduling: Option<Scheduling>,
}

impl ReverseWrite {
    /// Plans the reverse of a step of that change, whose entry was at `place` before it.
    pub async fn of(
        call: &Call,
        change: &Change,
        step: &ChangeStep,
        place: &Place,
    ) -> Result<Self, Obstacle> {
        match step.record.action {
            Action::Create => reverse_create(call, step, place).await,
            Action::Edit => reverse_edit(call, step, place).await,
            Action::Delete => reverse_delete(call, change, step, place).await,
            Action::Move => reverse_move(call, step, place).await,
        }
    }

    /// Wraps a step that the target has built for its whole entry.
    fn new(
        call: &Call,
        (write, scheduling): (Write, Scheduling),
        target: WriteTarget,
        reversal: Reversal,
    ) -> Self {
        Self {
            description: of_the_entry(call, write.operation.place(), &target, reversal),
            consequences: scheduling.consequences(),
            scheduling: Some(scheduling),
            write,
            target,
        }
    }

    /// Whether an invitation comes back without the organiser hearing that it is no longer
    /// declined.
    fn stays_declined(&self) -> bool {
        let target = &self.target;
        let is_unanswered = target
            .entry
            .main_details()
            .has_replied(&target.sender, "NEEDS-ACTION");
        self.write.announcements.is_empty()
            && self.scheduling.as_ref().is_some_and(Scheduling::is_a_reply)
            && (target.discovery.quirks.replies_only_to_answers || is_unanswered)
    }
}

/// Describes a reversal that is of the whole entry at `place`.
fn of_the_entry(
    call: &Call,
    place: &Place,
    target: &WriteTarget,
    reversal: Reversal,
) -> Description {
    let subject = describe::whole(call, place, &target.entry);
    Description {
        reversal,
        subject,
        details: Vec::new(),
    }
}

async fn reverse_create(
    call: &Call,
    step: &ChangeStep,
    place: &Place,
) -> Result<ReverseWrite, Obstacle> {
    if !call.reader().exists(place).await? {
        let created = parse_saved(call, &step.record.after)?;
        let copies = copies_elsewhere(call, &created, place).await;
        return Err(match copies.first() {
            Some(moved) if step.record.undoes.is_none() => Obstacle::conflict(&format!(
                "The entry has been moved since, and is now {}. Undo later changes first, or \
                 delete it there.",
                id_of(moved, &created, None)
            )),
            _ if step.record.confirmed => Obstacle::Gone,
            _ => Obstacle::NeverApplied,
        });
    }
    let (target, current) = read_as_left(call, place, step).await?;
    let deletion = target.deletion(call, current).await?;
    Ok(ReverseWrite::new(call, deletion, target, Reversal::Delete))
}

async fn reverse_edit(
    call: &Call,
    step: &ChangeStep,
    place: &Place,
) -> Result<ReverseWrite, Obstacle> {
    let (target, current) = read_as_left(call, place, step).await?;
    let (mut earlier, edited) = (parse_saved(call, &step.before)?, &target.entry);
    let revert = Revert {
        call,
        place,
        edited,
        earlier: &earlier,
    };
    let description = revert.describe();
    if let Ok(left) = parse_saved(call, &step.record.after) {
        earlier = edit::with_later_answers(&earlier, &left, edited, target.editing(call))?;
    }
    let restored = edit::restore(&earlier, edited, target.editing(call))?;
    let replacement = target.replacement(call, current, &restored)?;
    let reverse = ReverseWrite::new(call, replacement, target, Reversal::Revert);
    Ok(ReverseWrite {
        description,
        ..reverse
    })
}

async fn reverse_delete(
    call: &Call,
    change: &Change,
    step: &ChangeStep,
    place: &Place,
) -> Result<ReverseWrite, Obstacle> {
    let is_there = call.reader().exists(place).await?;
    if is_there && step.record.confirmed {
        let rest = finish_restoring(call, change, step, place).await?;
        return rest.ok_or(Obstacle::AlreadyUndone(
            "The entry is there: the delete was already undone, or another entry has its place. \
             List the calendar to see.",
        ));
    }
    if is_there {
        // The delete may have got as far as telling the other people.
        if let Some(notice) = last_notice_of(step)
            && call.reader().holds(place, notice).await?
        {
            return reverse_edit(call, step, place).await;
        }
        return Err(Obstacle::NeverApplied);
    }
    let mut reverse = restore(call, step, place).await?;
    if reverse.stays_declined() {
        reverse.consequences.warnings.push(
            "The organiser may go on seeing the invitation as declined, until it gets a new \
             answer.",
        );
    }
    // A step that names its other half is checked together with that half.
    if step.record.other_half.is_none()
        && overlaps_its_origin(call, change, place, &reverse.target.entry).await
    {
        reverse.consequences.warnings.push(
            "Some occurrences will be there twice, since the series that this one was split from \
             has them too.",
        );
    }
    if !step.record.confirmed {
        reverse.consequences.warnings.push(
            "The server never confirmed that delete, so it may have been another app that \
             deleted the entry.",
        );
    }
    Ok(reverse)
}

/// What is left to do, if an earlier undo has put a meeting back and failed before it had told the
/// other people.
async fn finish_restoring(
    call: &Call,
    change: &Change,
    step: &ChangeStep,
    place: &Place,
) -> Result<Option<ReverseWrite>> {
    let (history, name) = (call.history(), &step.record.name);
    let is_meeting = parse_saved(call, &step.before)?.has_attendees();
    if !is_meeting || !history.was_left_half_undone(change, name).await? {
        return Ok(None);
    }
    let (target, current) = WriteTarget::read(call, place, step.kind).await?;
    if !same_content(current.bytes(), &step.before) {
        return Ok(None);
    }
    let announcement = target.reannouncement(call, current)?;
    Ok(announcement.map(|step| ReverseWrite::new(call, step, target, Reversal::Announce)))
}

/// The version that a delete stored first, for the server to send.
fn last_notice_of(step: &ChangeStep) -> Option<&[u8]> {
    Some(&step.record.announcements.last()?.0)
}

/// Puts the entry from before the step back at `place`, unless it has come back somewhere else.
async fn restore(call: &Call, step: &ChangeStep, place: &Place) -> Result<ReverseWrite, Obstacle> {
    const MAX_NAMED_COPIES: usize = 3;
    let target = WriteTarget::new(call, place, parse_saved(call, &step.before)?).await?;
    let copies = copies_elsewhere(call, &target.entry, place).await;
    if copies.len() > step.record.duplicates {
        let named = copies.iter().take(MAX_NAMED_COPIES);
        let ids: Vec<_> = named.map(|copy| id_of(copy, &target.entry, None)).collect();
        return Err(Obstacle::conflict(&format!(
            "The entry has come back since, as {}, so undoing would double it. Keep that one, or \
             delete it first.",
            ids.join(" and ")
        )));
    }
    let restoration = target
        .restoration(call, place, &step.before, last_notice_of(step))
        .await?;
    Ok(ReverseWrite::new(
        call,
        restoration,
        target,
        Reversal::Restore,
    ))
}

/// Reverses the move of an entry that was at `home`.
async fn reverse_move(
    call: &Call,
    step: &ChangeStep,
    home: &Place,
) -> Result<ReverseWrite, Obstacle> {
    let record = &step.record;
    let asked = place_in(
        call,
        record.destination.as_deref().unwrap_or_default(),
        step,
    )?;
    let original = parse_saved(call, &step.before)?;
    let moved = landing_place(call, &original, &home.calendar, asked)?;
    if !call.reader().exists(&moved).await? {
        let is_at_home = call.reader().exists(home).await?;
        if !record.confirmed && !is_at_home {
            return restore(call, step, home).await;
        }
        if !record.confirmed {
            return Err(Obstacle::NeverApplied);
        }
        if call.reader().holds(home, &step.before).await? {
            return Err(Obstacle::AlreadyUndone(
                "The entry is back where it was: the move has been undone.",
            ));
        }
    }
    let (target, current) = read_as_left(call, &moved, step).await?;
    // The move, or an undo of it, may have got no further than the copy.
    if !target.entry.has_attendees() && call.reader().holds(home, &step.before).await? {
        let deletion = target.deletion(call, current).await?;
        let original_in = describe::calendar(call, &home.calendar);
        let mut reverse =
            ReverseWrite::new(call, deletion, target, Reversal::DeleteCopy { original_in });
        reverse.write.handover = Some(Handover::giving_to(home, &step.before));
        return Ok(reverse);
    }
    let back = landing_place(call, &target.entry, &moved.calendar, home.clone())?;
    let (write, consequences) = move_step(call, &target, current, back, Some(&step.before)).await?;
    let to = describe::calendar(call, &home.calendar);
    Ok(ReverseWrite {
        description: of_the_entry(call, &moved, &target, Reversal::MoveBack { to }),
        write,
        target,
        consequences,
        scheduling: None,
    })
}

/// The places, other than `place`, that have an entry with the same UID.
async fn copies_elsewhere(call: &Call, entry: &Entry, place: &Place) -> Vec<Place> {
    let call = call.for_at_most(TIME_FOR_COPIES);
    call.reader().other_copies(entry, place).await
}
