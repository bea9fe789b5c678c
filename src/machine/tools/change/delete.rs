//! delete_event, delete_task and delete_journal.

use super::question::{self, Confirmable};
use super::subtasks::{self, Count, SubtaskAction};
use super::target::WriteTarget;
use crate::calendar::Kind;
use crate::calendar::clock::When;
use crate::calendar::edit::{self, Target};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::ToolResult;
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, Selection, id_of};
use crate::machine::query::subtasks::Task;
use crate::machine::write::{Asking, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct DeleteEntry {
    id: String,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Deserialize, JsonSchema)]
pub struct DeleteEvent {
    #[serde(flatten)]
    common: DeleteEntry,
    /// Default: what the id names
    scope: Option<Scope>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DeleteTask {
    #[serde(flatten)]
    common: DeleteEntry,
    /// Also all tasks under it
    #[serde(default)]
    with_subtasks: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Deleted {
    deleted: bool,
    id: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct DeletedWithScope {
    #[serde(flatten)]
    common: Deleted,
    scope: Scope,
}

/// `is_alone` unless its subtasks go too.
async fn delete(
    call: &Call,
    kind: Kind,
    (place, slot): (Place, Option<When>),
    scope: Option<Scope>,
    is_alone: bool,
) -> Result<Plan<DeletedWithScope>> {
    let (held, current) = WriteTarget::read(call, &place, kind).await?;
    call.note_guessed_zone(&held.entry);
    let entry = &held.entry;
    let selection = Selection::new(entry, slot, scope)?;
    let rest = match selection.target {
        Target::Occurrence(slot) => edit::delete_occurrence(entry, slot, held.editing(call))?,
        Target::Whole | Target::SeriesAt(_) => None,
    };
    if rest.is_some() && !is_alone {
        return fail(
            "Subtasks belong to the whole series. Give its `series_id`, or leave `with_subtasks` out.",
        );
    }
    let (write, others) = match &rest {
        Some(rest) => held.replacement(call, current, rest)?,
        None => held.deletion(call, current).await?,
    };
    others.note(call);
    let mut sentences = vec![format!(
        "Delete {}?",
        question::subject(call, &place, entry, &selection.subject)
    )];
    if rest.is_none() {
        sentences.extend(
            selection
                .subject
                .slot
                .map(|_| "It is the last one, so the series goes too.".to_owned()),
        );
        let Count { all, open, .. } = if is_alone {
            subtasks::count(call, &place, entry).await
        } else {
            Count::default()
        };
        if all > 0 {
            let left = format!(
                "It leaves {} ({open} open) without a parent.",
                counted(all, "subtask")
            );
            call.note(&left);
            sentences.push(left);
        }
    }
    sentences.push(question::consequences(call, &others));
    let result = DeletedWithScope {
        common: Deleted {
            deleted: true,
            id: id_of(&place, entry, selection.subject.slot),
        },
        scope: selection.scope,
    };
    Ok(Plan::write(write, |_| result)
        .asking(
            Asking::Always,
            entry.details(&selection.subject),
            sentences.join(" "),
        )
        .partly_for_good(!others.losses.is_empty())
        .of_a_whole_series(selection.subject.slot.is_none() && entry.schedule.recurs()))
}

pub async fn event(call: &Call, arguments: DeleteEvent) -> Result<Plan<DeletedWithScope>> {
    delete(
        call,
        Kind::Event,
        call.resolve(&arguments.common.id, Kind::Event).await?,
        arguments.scope,
        true,
    )
    .await
}

pub async fn task(
    call: &Call,
    DeleteTask {
        common,
        with_subtasks,
    }: DeleteTask,
) -> Result<Plan<Deleted>> {
    let call = &if with_subtasks {
        call.drafting()
    } else {
        call.clone()
    };
    let (place, slot) = call.resolve(&common.id, Kind::Task).await?;
    let own = delete(
        call,
        Kind::Task,
        (place.clone(), slot),
        None,
        !with_subtasks,
    )
    .await?
    .map(|result| result.common);
    if !with_subtasks {
        return Ok(own);
    }
    let plan =
        async |call: &Call, place| delete(call, Kind::Task, (place, None), None, false).await;
    let along = SubtaskAction {
        verbs: ("Delete", ""),
        noun: "deletion",
        wanted: |_: &Task| true,
        plan,
    };
    subtasks::take_along(call, (&place, own), along, |result| Deleted {
        deleted: false,
        ..result
    })
    .await
}

pub async fn journal(call: &Call, arguments: DeleteEntry) -> Result<Plan<Deleted>> {
    let target = call.resolve(&arguments.id, Kind::Journal).await?;
    Ok(delete(call, Kind::Journal, target, None, true)
        .await?
        .map(|result| result.common))
}

impl ToolResult for Deleted {}

impl ToolResult for DeletedWithScope {}
