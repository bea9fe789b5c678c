//! undo_change: reversing all the steps of a change, or none.

use super::combined_plan::CombinedPlan;
use super::question::Confirmable;
use super::reversal::{Obstacle, Reversal, Undone, reverse};
use crate::calendar::clock::When;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::history::{Action, Change, ChangeStep, Link, Record};
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::runtime::join_all;
use crate::machine::write::{Asking, Operation, Plan};
use schemars::JsonSchema;
use serde::Deserialize;

const MOVED_SINCE: &str = "A later change has moved the entry, so undoing this one would double it. Undo later changes first.";
const DELETE_MAY_LAND: &str = "The delete of the original was never confirmed, and may still be on its way. This server \
    (SOGo) offers no way to stop it, so removing the copy now could lose the entry. Try again 10 minutes after the change.";
/// How long a server or a proxy is assumed to hold a request at most.
const SECONDS_ON_THE_WAY: i64 = 600;
const UNDONE_ALREADY: &str = "That change has been undone already.";

#[derive(Deserialize, JsonSchema)]
pub struct UndoChange {
    /// From a write's result. Default: your latest change not yet undone. To redo, give an undo's own
    change_id: Option<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

/// A step's reversal, or why there is none.
type Attempt = Result<Reversal, Obstacle>;

pub async fn change(call: &Call, arguments: UndoChange) -> Result<Plan<Undone>> {
    let change = call
        .history()
        .recall(arguments.change_id.as_deref())
        .await?;
    let undoes = Some(Link {
        id: change.id.clone(),
        revives: change.undoes.as_ref().map(|link| link.id.clone()),
    });
    let settled = match reverse_all(call, &change).await {
        Ok(plan) => return Ok(Plan { undoes, ..plan }),
        Err(Obstacle::Refused(error)) => return Err(error),
        Err(Obstacle::NeverApplied) => format!(
            "Change {} was never confirmed by the server, and the calendar is as it was before it, so there is nothing to undo.",
            change.id
        ),
        Err(Obstacle::Gone) => {
            "The entry was not found: the create was already undone, or it has been deleted or moved.".to_owned()
        }
        Err(Obstacle::AlreadyUndone(text)) => text.to_owned(),
    };
    let next = call
        .history()
        .settle(&change)
        .then_some(" Another undo without `change_id` would reach the change before that one.");
    fail(settled + next.unwrap_or_default())
}

/// Plans the reverse of each step, last first. It skips those that were never written or are already reversed.
async fn reverse_all(call: &Call, change: &Change) -> Result<Plan<Undone>, Obstacle> {
    let heading = format!(
        "Undo the change of {}",
        call.viewer().readable(When::At(change.at))
    );
    let (call, opening) = match change.steps.len() {
        1 => (&call.clone(), format!("{heading}, by")),
        _ => (&call.drafting(), "By".to_owned()),
    };
    let steps: Vec<_> = change.steps.iter().rev().collect();
    let mut reversals = join_all(
        steps
            .iter()
            .map(|step| reverse(call, change, step, &opening)),
    )
    .await;
    require_nothing_lost_or_doubled(call, change, &steps, &reversals).await?;
    if !change.is_complete {
        guard_against_late_writes(&mut reversals);
        require_no_late_delete(call, change, &reversals)?;
    }
    if reversals.len() == 1 {
        return Ok(reversals.remove(0)?.plan);
    }

    // A write that the server may refuse comes last, so that it holds up no other.
    let mut pairs: Vec<_> = steps.into_iter().zip(reversals).collect();
    pairs.sort_by_key(|(_, reversal)| reversal.as_ref().is_ok_and(|reversal| reversal.is_doubtful));
    let (mut several, mut count, mut obstacle) =
        (CombinedPlan::default(), 0, Obstacle::NeverApplied);
    for (step, reversal) in pairs {
        match reversal {
            Ok(Reversal { plan, .. }) => count += several.add(call, plan).map(|_| 1)?,
            Err(Obstacle::NeverApplied) => {}
            Err(Obstacle::Gone | Obstacle::AlreadyUndone(_)) => {
                obstacle = Obstacle::AlreadyUndone(UNDONE_ALREADY)
            }
            Err(Obstacle::Refused(error)) => leave_or_refuse(call, step, error)?,
        }
    }
    if count == 0 {
        return Err(obstacle);
    }
    let heading = format!("{heading}, in {}?", counted(count, "step"));
    Ok(
        several.into_plan(call, Asking::Always, &heading, |verdicts| Undone {
            undone: verdicts.failure.is_none(),
            id: None,
        }),
    )
}

/// Marks the steps that leave occurrences to an entry which the undo does not write. The change's own write to that
/// entry was never confirmed, so a server or a proxy may carry it out yet.
fn guard_against_late_writes(reversals: &mut [Attempt]) {
    let mut writes: Vec<_> = reversals
        .iter_mut()
        .flatten()
        .flat_map(|reversal| &mut reversal.plan.steps)
        .collect();
    let written: Vec<_> = writes
        .iter()
        .map(|write| write.operation.place().clone())
        .collect();
    for handover in writes
        .iter_mut()
        .filter_map(|write| write.handover.as_mut())
    {
        handover.is_threatened = handover.gives() && !written.contains(&handover.other);
    }
}

/// Refuses to remove a copy while a delete of the other one may still arrive, at a server where no new ETag stops it.
fn require_no_late_delete(call: &Call, change: &Change, reversals: &[Attempt]) -> Result<()> {
    let writes = reversals
        .iter()
        .flatten()
        .flat_map(|reversal| &reversal.plan.steps);
    let mut threatened = writes
        .filter_map(|write| write.handover.as_ref())
        .filter(|handover| handover.is_threatened);
    let may_be_deleted = |other: &Place| {
        let deletes_it = |record: &Record| {
            matches!(record.action, Action::Move | Action::Delete)
                && record.name == other.name().encoded()
        };
        call.discovery(&other.calendar)
            .quirks
            .ignores_etags_on_delete
            && change
                .steps
                .iter()
                .any(|step| !step.record.confirmed && deletes_it(&step.record))
    };
    if call.now < change.at.plus(SECONDS_ON_THE_WAY)
        && threatened.any(|handover| may_be_deleted(&handover.other))
    {
        return Err(ErrorKind::Conflict.error(DELETE_MAY_LAND));
    }
    Ok(())
}

fn id_of(call: &Call, step: &ChangeStep) -> Option<String> {
    let place = call
        .history()
        .recorded_place(&step.record, &step.record.calendar)?;
    Some(id::series(step.kind, &place.calendar, place.name()))
}

/// A step that cannot be reversed refuses the whole undo, unless it may never have been made and no other rests on it.
fn leave_or_refuse(call: &Call, step: &ChangeStep, error: ToolError) -> Result<()> {
    let Some(id) = id_of(call, step) else {
        return Err(error);
    };
    if step.record.confirmed
        || step.record.other_half.is_some()
        || error.kind != ErrorKind::Conflict
    {
        return Err(error.about(&id));
    }
    call.note(format!(
        "{id} is left as it is: its write was never confirmed, and it has changed since."
    ));
    Ok(())
}

/// Checks what no single step can see: that the reversals together leave each occurrence there exactly once.
async fn require_nothing_lost_or_doubled(
    call: &Call,
    change: &Change,
    steps: &[&ChangeStep],
    reversals: &[Attempt],
) -> Result<(), Obstacle> {
    let writes = || {
        reversals
            .iter()
            .flatten()
            .flat_map(|reversal| &reversal.plan.steps)
    };
    let is_written = |place: &Place| writes().any(|write| write.operation.place() == place);
    let is_refused = reversals
        .iter()
        .any(|reversal| matches!(reversal, Err(Obstacle::Refused(_))));
    for (write, handover) in writes()
        .filter_map(|write| Some((write, write.handover.as_ref()?)))
        .filter(|_| !is_refused)
    {
        let other = id::series(
            change.steps[0].kind,
            &handover.other.calendar,
            handover.other.name(),
        );
        let refuse = |text: &str| Err(ErrorKind::Conflict.error(text).about(&other).into());
        let is_gone = |(step, reversal): (&&ChangeStep, &Attempt)| {
            let is_the_other = step.record.name == handover.other.name().encoded();
            // If the other half has given these occurrences up already, some third entry has them.
            let has_given_up =
                !handover.gives() && matches!(reversal, Err(Obstacle::AlreadyUndone(_)));
            is_the_other
                && step.record.confirmed
                && (has_given_up || matches!(reversal, Err(Obstacle::Gone)))
        };
        if handover.gives() && !is_written(&handover.other) && !call.stands(handover).await? {
            return refuse(
                "This half of the series has been changed, moved or deleted since, so undoing the split would lose \
                 occurrences. Undo later changes first, or change the series by hand.",
            );
        }
        // A split that was cut short may have lost its new half, and then this undo mends it. That is not so if the new
        // half was moved, or if the old half has been made whole once, since only a later split can have cut it again.
        if let Some((gone, _)) = steps.iter().zip(reversals).find(|pair| is_gone(*pair))
            && (change.is_complete
                || call.history().was_moved_since(change, &gone.record).await?
                || call
                    .history()
                    .was_undone_at(change, write.operation.place())
                    .await?)
        {
            return refuse(
                "This half of the series has been changed, moved or deleted since, so undoing the split could double \
                 its occurrences. Undo later changes first, or change the series by hand.",
            );
        }
    }
    // An entry that a step is not known to have removed may be missing because it was moved, even to another account.
    for (step, reversal) in steps
        .iter()
        .zip(reversals)
        .filter(|(step, _)| !step.record.confirmed)
    {
        let is_put_back = reversal
            .iter()
            .flat_map(|reversal| &reversal.plan.steps)
            .any(|write| matches!(write.operation, Operation::Create { .. }));
        if is_put_back && call.history().was_moved_since(change, &step.record).await? {
            return Err(ErrorKind::Conflict.error(MOVED_SINCE).into());
        }
    }
    // What the earlier undo put back may have gone where it cannot be seen, such as into another account.
    let puts_back = writes().any(|write| matches!(write.operation, Operation::Create { .. }));
    if puts_back
        && change
            .steps
            .iter()
            .any(|step| step.record.action == Action::Delete)
        && call.history().was_undone(change).await?
    {
        return Err(Obstacle::AlreadyUndone(UNDONE_ALREADY));
    }
    Ok(())
}
