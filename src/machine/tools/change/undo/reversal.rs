//! Planning the reverse of one recorded step, with its question and its notes.

use super::obstacle::Obstacle;
use super::recorded::{place_in, require_visible};
use super::reverse_write::ReverseWrite;
use crate::calendar::Entry;
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::machine::error::Result;
use crate::machine::history::{Change, ChangeStep, Direction};
use crate::machine::present::ToolResult;
use crate::machine::query::Call;
use crate::machine::query::selection::id_of;
use crate::machine::tools::change::notes::note_detail;
use crate::machine::tools::change::subtasks;
use crate::machine::tools::change::target::is_in_nextcloud_share;
use crate::machine::write::question::{Deed, Detail, EntryQuestion};
use crate::machine::write::{Approval, Handover, Notice, Operation, Plan};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

const CANNOT_BE_RECALLED: &str = "Notices that were already sent cannot be recalled.";
const MAY_BE_BLOCKED: &str = "This works only on an older Nextcloud such as 30. On a newer one the \
    calendar's owner must restore the entry from their trash bin.";

/// The result of undo_change.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Undone {
    pub undone: bool,
    /// The id of the entry, if the undo is of one step and leaves an entry.
    pub id: Option<String>,
}

impl ToolResult for Undone {}

/// The plan that reverses one step.
pub struct StepReversal {
    pub plan: Plan<Undone>,
    /// The server may well refuse it, for a reason that the user cannot remove.
    pub is_doubtful: bool,
}

/// Plans the reverse of one step of the change.
pub async fn reverse(
    call: &Call,
    change: &Change,
    step: &ChangeStep,
) -> Result<StepReversal, Obstacle> {
    let place = place_in(call, &step.record.calendar, step)?;
    require_visible(call, step).await?;
    let reverse = ReverseWrite::of(call, change, step, &place).await?;
    let (mut write, entry) = (reverse.write, &reverse.target.entry);
    if write.handover.is_none() {
        write.handover = reverse_handover(step, &place);
    }
    let mut consequences = reverse.consequences;
    if write.notice == Notice::Sent {
        consequences.warnings.push(CANNOT_BE_RECALLED);
    }
    let is_doubtful = is_kept_out(call, &write.operation).await?;
    if is_doubtful {
        consequences.warnings.push(MAY_BE_BLOCKED);
    }
    let orphans = orphans_of(call, change, &write.operation, entry).await;

    if let Some(scheduling) = &reverse.scheduling {
        scheduling.note(call);
    }
    for caution in consequences.cautions() {
        call.note(caution);
    }
    let mut details = reverse.description.details;
    if let Some(orphans) = orphans {
        note_detail(call, &orphans);
        details.push(orphans);
    }
    let question = EntryQuestion {
        deed: Deed::Undo {
            made_at: change.at,
            reversal: reverse.description.reversal,
        },
        subject: reverse.description.subject,
        details,
        consequences,
    };
    let left = write.operation.result();
    let result = Undone {
        undone: true,
        id: left.map(|(place, _)| id_of(place, entry, None)),
    };
    let plan = Plan::write(write, |_| result).asking(Approval::Needed, question);
    Ok(StepReversal { plan, is_doubtful })
}

/// Whether the operation puts an entry into a share, whose owner's trash bin still holds the
/// deleted one.
async fn is_kept_out(call: &Call, operation: &Operation) -> Result<bool> {
    let (Operation::Create { place, .. } | Operation::Move { to: place, .. }) = operation else {
        return Ok(false);
    };
    Ok(call.discovery(&place.calendar).quirks.has_trash_bin
        && is_in_nextcloud_share(call, place).await?
        && call.caldav().is_in_the_trash(place).await?)
}

/// The subtasks that the operation leaves without their parent, and that the change knew nothing
/// of.
async fn orphans_of(
    call: &Call,
    change: &Change,
    operation: &Operation,
    task: &Entry,
) -> Option<Detail> {
    let (Operation::Delete { current } | Operation::Move { current, .. }) = operation else {
        return None;
    };
    let goes_too = |name: &Name| {
        let mut steps = change.steps.iter();
        steps.any(|step| step.record.name == name.encoded())
    };
    let count = subtasks::count_except(call, current.place(), task, goes_too).await;
    (count.all > 0).then_some(Detail::Orphans {
        all: count.all,
        open: None,
    })
}

/// The handover for the reverse of one half of a split, in which the occurrences pass the other
/// way.
fn reverse_handover(step: &ChangeStep, place: &Place) -> Option<Handover> {
    let half = step.record.other_half.as_ref()?;
    let other = Place::new(&place.calendar, Name::new(&half.name))?;
    Some(match half.direction {
        Direction::Takes => Handover::giving_to(&other, &half.bytes),
        Direction::Gives => Handover::taking_from(&other, &half.bytes),
    })
}
