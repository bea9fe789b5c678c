//! The checks that no single step can make: that the reversals together leave each occurrence there
//! exactly once, and no task under itself.

use super::links::require_no_circle;
use super::obstacle::{Obstacle, UNDONE_ALREADY};
use super::reversal::StepReversal;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::ErrorKind;
use crate::machine::history::{Action, Change, ChangeStep};
use crate::machine::query::Call;
use crate::machine::write::{Handover, Operation, Write};
use std::time::Duration;

/// How long a server or a proxy is assumed to hold a request at most.
const TIME_ON_THE_WAY: Duration = Duration::from_mins(10);

const WOULD_LOSE: &str = "This half of the series has been changed, moved or deleted since, so \
    undoing the split would lose occurrences. Undo later changes first, or change the series by \
    hand.";
const COULD_DOUBLE: &str = "This half of the series has been changed, moved or deleted since, so \
    undoing the split could double its occurrences. Undo later changes first, or change the series \
    by hand.";
const MOVED_SINCE: &str = "A later change has moved the entry, so undoing this one could double \
    it. Undo later changes first.";
const TAKEN_OVER_SINCE: &str = "A later change has given this entry's occurrences to the other \
    half of its series, so putting it back would double them. Change that series by hand.";
const DELETE_MAY_LAND: &str = "The delete of the original was never confirmed, and may still be on \
    its way. This server (SOGo) offers no way to stop it, so removing the copy now could lose the \
    entry. Try again 10 minutes after the change.";

/// A recorded step with its reversal, or with the reason why there is none.
pub struct Attempt<'a> {
    pub step: &'a ChangeStep,
    pub reversal: Result<StepReversal, Obstacle>,
}

impl Attempt<'_> {
    fn writes(&self) -> &[Write] {
        match &self.reversal {
            Ok(reversal) => &reversal.plan.steps,
            Err(_) => &[],
        }
    }

    /// Whether it puts back an entry that is missing.
    fn puts_back(&self) -> bool {
        let is_create = |write: &Write| matches!(write.operation, Operation::Create { .. });
        self.writes().iter().any(is_create)
    }

    /// Whether its step wrote the other entry of that handover, which is no longer there to play
    /// its part.
    fn has_lost_its_part_in(&self, handover: &Handover) -> bool {
        let is_missing = match self.reversal {
            Err(Obstacle::Gone) => true,
            // If the other half has given these occurrences up already, some third entry has them.
            Err(Obstacle::AlreadyUndone(_)) => !handover.gives(),
            _ => false,
        };
        let record = &self.step.record;
        is_missing && record.confirmed && record.name == handover.other.name().encoded()
    }
}

/// Refuses an undo that could lose or double an occurrence, and marks the writes that need a guard.
pub async fn safeguard(
    call: &Call,
    change: &Change,
    attempts: &mut [Attempt<'_>],
) -> Result<(), Obstacle> {
    require_both_halves(call, change, attempts).await?;
    require_not_elsewhere(call, change, attempts).await?;
    require_no_circle(call, &all_writes(attempts)).await?;
    if !change.is_complete {
        guard_against_late_writes(attempts);
        require_no_late_delete(call, change, attempts)?;
    }
    Ok(())
}

fn all_writes<'a>(attempts: &'a [Attempt<'_>]) -> Vec<&'a Write> {
    attempts.iter().flat_map(Attempt::writes).collect()
}

/// Refuses to hand occurrences back while the entry on the other side is not as the change left it.
async fn require_both_halves(
    call: &Call,
    change: &Change,
    attempts: &[Attempt<'_>],
) -> Result<(), Obstacle> {
    // A refused step gives its own reason, which says more.
    let is_refused = |attempt: &Attempt| matches!(attempt.reversal, Err(Obstacle::Refused(_)));
    if attempts.iter().any(is_refused) {
        return Ok(());
    }
    let (writes, history) = (all_writes(attempts), call.history());
    let is_written = |place: &Place| writes.iter().any(|write| write.operation.place() == place);
    for write in &writes {
        let Some(handover) = &write.handover else {
            continue;
        };
        let other = id::series(
            change.steps[0].kind,
            &handover.other.calendar,
            handover.other.name(),
        );
        let refuse = |text: &str| Err(ErrorKind::Conflict.error(text).about(&other).into());
        if handover.gives() && !is_written(&handover.other) && !call.stands(handover).await? {
            return refuse(WOULD_LOSE);
        }
        // A split that was cut short may have lost its new half, and then this undo mends it. That
        // is not so if the new half was moved, or if the old half has been made whole once, since
        // only a later split can have cut it again.
        let place = write.operation.place();
        if let Some(lost) = attempts
            .iter()
            .find(|one| one.has_lost_its_part_in(handover))
            && (change.is_complete
                || history.aftermath(change, &[lost.step]).await?.is_moved
                || history.was_undone_at(change, place).await?)
        {
            return refuse(COULD_DOUBLE);
        }
    }
    Ok(())
}

/// Refuses to put back an entry whose occurrences may be where no search for its UID finds them,
/// such as in another account or in the other half of its series. That is so for whatever an
/// earlier undo has put back, so a delete is never undone twice.
async fn require_not_elsewhere(
    call: &Call,
    change: &Change,
    attempts: &[Attempt<'_>],
) -> Result<(), Obstacle> {
    if !attempts.iter().any(Attempt::puts_back) {
        return Ok(());
    }
    // The reverse of a confirmed move has found its entry, so that one is not missing.
    let missing: Vec<_> = attempts
        .iter()
        .filter(|attempt| attempt.puts_back())
        .map(|attempt| attempt.step)
        .filter(|step| step.record.action == Action::Delete || !step.record.confirmed)
        .collect();
    let aftermath = call.history().aftermath(change, &missing).await?;
    let is_delete = |step: &ChangeStep| step.record.action == Action::Delete;
    if aftermath.is_undone && change.steps.iter().any(is_delete) {
        Err(Obstacle::AlreadyUndone(UNDONE_ALREADY))
    } else if aftermath.is_moved {
        Err(Obstacle::conflict(MOVED_SINCE))
    } else if aftermath.is_taken_over {
        Err(Obstacle::conflict(TAKEN_OVER_SINCE))
    } else {
        Ok(())
    }
}

/// Marks the writes that leave occurrences to an entry which the undo does not write. The change's
/// own write to that entry was never confirmed, so a server or a proxy may carry it out yet.
fn guard_against_late_writes(attempts: &mut [Attempt<'_>]) {
    let writes = all_writes(attempts).into_iter();
    let written: Vec<_> = writes
        .map(|write| write.operation.place().clone())
        .collect();
    for reversal in attempts.iter_mut().flat_map(|one| &mut one.reversal) {
        for write in &mut reversal.plan.steps {
            if let Some(handover) = &mut write.handover {
                handover.is_threatened = handover.gives() && !written.contains(&handover.other);
            }
        }
    }
}

/// Refuses to remove a copy while a delete of the other one may still arrive, at a server where no
/// new ETag stops it.
fn require_no_late_delete(
    call: &Call,
    change: &Change,
    attempts: &[Attempt<'_>],
) -> Result<(), Obstacle> {
    if call.now >= change.at.plus(TIME_ON_THE_WAY.as_secs().cast_signed()) {
        return Ok(());
    }
    for handover in all_writes(attempts)
        .iter()
        .flat_map(|write| &write.handover)
    {
        let may_delete_it = |step: &ChangeStep| {
            !step.record.confirmed
                && matches!(step.record.action, Action::Move | Action::Delete)
                && step.record.name == handover.other.name().encoded()
        };
        let quirks = call.discovery(&handover.other.calendar).quirks;
        if handover.is_threatened
            && quirks.ignores_etags_on_delete
            && change.steps.iter().any(may_delete_it)
        {
            return Err(Obstacle::conflict(DELETE_MAY_LAND));
        }
    }
    Ok(())
}
