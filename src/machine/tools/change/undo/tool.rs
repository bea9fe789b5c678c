//! From the call of undo_change to one plan for all the steps of a change.

use super::bulk::reverse_in_bulk;
use super::obstacle::{Obstacle, UNDONE_ALREADY};
use super::reversal::{Undone, reverse};
use super::safeguards::{Attempt, safeguard};
use crate::dav::id;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::history::{Change, ChangeStep, Link};
use crate::machine::query::Call;
use crate::machine::runtime::join_all;
use crate::machine::tools::change::arguments::Confirmable;
use crate::machine::tools::change::combined_plan::{CombinedPlan, Verdicts};
use crate::machine::write::question::Heading;
use crate::machine::write::{Approval, Plan};
use schemars::JsonSchema;
use serde::Deserialize;

/// The arguments of undo_change.
#[derive(Deserialize, JsonSchema)]
pub struct UndoChange {
    /// From a write's result. Default: your latest change not yet undone. To redo, give an undo's
    /// own
    change_id: Option<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

/// Plans the undo of a change. If nothing is left to undo, the call fails and says why.
pub async fn change(call: &Call, arguments: UndoChange) -> Result<Plan<Undone>> {
    let history = call.history();
    // The history may have imports of thousands of steps to read.
    let unhurried = call.unhurried();
    let change = unhurried
        .history()
        .recall(arguments.change_id.as_deref())
        .await?;
    // A redo counts as the change that it brought back, so undoing it revives nothing.
    let reversed = change.undoes.as_ref().filter(|link| link.revives.is_none());
    let undoes = Some(Link {
        id: change.id.clone(),
        revives: reversed.map(|link| link.id.clone()),
    });
    let mut reason = match reverse_all(call, &change).await {
        Ok(plan) => return Ok(Plan { undoes, ..plan }),
        Err(Obstacle::Refused(error)) => return Err(error),
        Err(Obstacle::NeverApplied) => format!(
            "Change {} was never confirmed by the server, and the calendar is as it was before \
             it, so there is nothing to undo.",
            change.id
        ),
        Err(Obstacle::Gone) => format!(
            "The entry of change {} was not found: the create was already undone, or it has been \
             deleted or moved.",
            change.id
        ),
        Err(Obstacle::AlreadyUndone(text)) => text.to_owned(),
    };
    let was_the_latest = history.settle(&change);
    if was_the_latest {
        reason += " Another undo without `change_id` would reach the change before that one.";
    } else if arguments.change_id.is_none() {
        reason += " To undo an earlier change, give its id, which `caldav-mcp history` shows.";
    }
    fail(reason)
}

/// Plans the reverse of each step, last first. It skips those that were never written or are
/// already reversed.
async fn reverse_all(call: &Call, change: &Change) -> Result<Plan<Undone>, Obstacle> {
    if change.steps.iter().all(|step| step.record.in_bulk) {
        return reverse_in_bulk(call, change).await;
    }
    let call = &match change.steps.len() {
        1 => call.clone(),
        _ => call.drafting(),
    };
    let attempts = change.steps.iter().rev().map(async |step| Attempt {
        step,
        reversal: reverse(call, change, step).await,
    });
    let mut attempts = join_all(attempts).await;
    safeguard(call, change, &mut attempts).await?;
    if attempts.len() == 1 {
        return Ok(attempts.remove(0).reversal?.plan);
    }

    // A write that the server may refuse comes last, so that it holds up no other.
    attempts.sort_by_key(|one| {
        one.reversal
            .as_ref()
            .is_ok_and(|reversal| reversal.is_doubtful)
    });
    let mut combined = CombinedPlan::default();
    let mut if_nothing_is_left = Obstacle::NeverApplied;
    for Attempt { step, reversal } in attempts {
        match reversal {
            Ok(reversal) => {
                combined.add(call, reversal.plan)?;
            }
            Err(Obstacle::NeverApplied) => {}
            Err(Obstacle::Gone | Obstacle::AlreadyUndone(_)) => {
                if_nothing_is_left = Obstacle::AlreadyUndone(UNDONE_ALREADY);
            }
            Err(Obstacle::Refused(error)) => leave_or_refuse(call, step, error)?,
        }
    }
    let finish = |verdicts: Verdicts| Undone {
        undone: verdicts.failure.is_none(),
        id: None,
    };
    let heading = Heading::Undo { made_at: change.at };
    let plan = combined.into_plan(Approval::Needed, heading, finish);
    if plan.steps.is_empty() {
        return Err(if_nothing_is_left);
    }
    Ok(plan)
}

/// Refuses the whole undo because of a step that cannot be reversed. If that step may never have
/// been made and no other rests on it, this only notes that it is left.
fn leave_or_refuse(call: &Call, step: &ChangeStep, error: ToolError) -> Result<()> {
    let record = &step.record;
    let Some(place) = call.history().recorded_place(record, &record.calendar) else {
        return Err(error);
    };
    let id = id::series(step.kind, &place.calendar, place.name());
    if record.confirmed || record.other_half.is_some() || error.kind != ErrorKind::Conflict {
        return Err(error.about(&id));
    }
    call.note(format!(
        "{id} is left as it is: its write was never confirmed, and it has changed since."
    ));
    Ok(())
}
