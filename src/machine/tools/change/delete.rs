//! The tools delete_event, delete_task and delete_journal.

use super::arguments::Confirmable;
use super::describe;
use super::notes::note_detail;
use super::subtasks::{self, SubtaskAction, Subtasks};
use super::target::WriteTarget;
use crate::calendar::Kind;
use crate::calendar::clock::When;
use crate::calendar::edit::{self, Target};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::ToolResult;
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, Selection, id_of};
use crate::machine::write::question::{Action, Deed, Detail, EntryQuestion};
use crate::machine::write::{Approval, Plan, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The arguments of any delete.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteEntry {
    id: String,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

/// The arguments of delete_event.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteEvent {
    #[serde(flatten)]
    common: DeleteEntry,
    /// Default: what the id names
    scope: Option<Scope>,
}

/// The arguments of delete_task.
#[derive(Deserialize, JsonSchema)]
pub struct DeleteTask {
    #[serde(flatten)]
    common: DeleteEntry,
    /// Also all tasks under it
    #[serde(default)]
    with_subtasks: bool,
}

/// The result of any delete.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Deleted {
    deleted: bool,
    id: String,
}

/// The result of delete_event.
#[derive(Clone, Serialize, JsonSchema)]
pub struct DeletedWithScope {
    #[serde(flatten)]
    common: Deleted,
    scope: Scope,
}

pub async fn event(call: &Call, arguments: DeleteEvent) -> Result<Plan<DeletedWithScope>> {
    let (place, slot) = call.resolve(&arguments.common.id, Kind::Event).await?;
    delete(
        call,
        Kind::Event,
        &place,
        slot,
        arguments.scope,
        Subtasks::Stay,
    )
    .await
}

pub async fn task(call: &Call, arguments: DeleteTask) -> Result<Plan<Deleted>> {
    let subtasks = Subtasks::follow_if(arguments.with_subtasks);
    let call = &subtasks.prepare(call);
    let (place, slot) = call.resolve(&arguments.common.id, Kind::Task).await?;
    let plan = delete(call, Kind::Task, &place, slot, None, subtasks).await?;
    let plan = plan.map(|result| result.common);
    if subtasks == Subtasks::Stay {
        return Ok(plan);
    }
    let to_subtasks = SubtaskAction {
        action: Action::Delete,
        plan: async |call: &Call, place: Place| {
            delete(call, Kind::Task, &place, None, None, Subtasks::Follow).await
        },
    };
    let if_stopped = |result| Deleted {
        deleted: false,
        ..result
    };
    subtasks::include(call, &place, plan, to_subtasks, if_stopped).await
}

pub async fn journal(call: &Call, arguments: DeleteEntry) -> Result<Plan<Deleted>> {
    let (place, slot) = call.resolve(&arguments.id, Kind::Journal).await?;
    let plan = delete(call, Kind::Journal, &place, slot, None, Subtasks::Stay).await?;
    Ok(plan.map(|result| result.common))
}

/// Plans the delete of the part of an entry that `slot` and `scope` name.
async fn delete(
    call: &Call,
    kind: Kind,
    place: &Place,
    slot: Option<When>,
    scope: Option<Scope>,
    subtasks: Subtasks,
) -> Result<Plan<DeletedWithScope>> {
    let (target, current) = WriteTarget::read(call, place, kind).await?;
    let entry = &target.entry;
    call.note_guessed_zone(entry);
    let selection = Selection::new(entry, slot, scope)?;
    let rest_of_series = match selection.target {
        Target::Occurrence(slot) => edit::delete_occurrence(entry, slot, target.editing(call))?,
        Target::Whole | Target::SeriesAt(_) => None,
    };
    if rest_of_series.is_some() && subtasks == Subtasks::Follow {
        return fail(
            "Subtasks belong to the whole series. Give its `series_id`, or leave `with_subtasks` \
             out.",
        );
    }
    let (write, scheduling) = match &rest_of_series {
        Some(rest) => target.replacement(call, current, rest)?,
        None => target.deletion(call, current).await?,
    };
    scheduling.note(call);

    let mut details = Vec::new();
    if rest_of_series.is_none() && selection.subject.slot.is_some() {
        details.push(Detail::IsTheLast);
    }
    if rest_of_series.is_none() && subtasks == Subtasks::Stay {
        let count = subtasks::count(call, place, entry).await;
        if count.all > 0 {
            let orphans = Detail::Orphans {
                all: count.all,
                open: Some(count.open),
            };
            note_detail(call, &orphans);
            details.push(orphans);
        }
    }
    let question = EntryQuestion {
        deed: Deed::Delete,
        subject: describe::subject(call, place, entry, &selection.subject),
        details,
        consequences: scheduling.consequences(),
    };
    let id = id_of(place, entry, selection.subject.slot);
    let summary = Summary {
        is_of_a_whole_series: question.subject.is_a_whole_series(),
        ..Summary::new(Action::Delete, &id, None)
    };
    let result = DeletedWithScope {
        common: Deleted { deleted: true, id },
        scope: selection.scope,
    };
    let plan = Plan::write(write, |_| result);
    Ok(plan
        .asking(Approval::Needed, question)
        .with_summary(summary))
}

impl ToolResult for Deleted {}

impl ToolResult for DeletedWithScope {}
