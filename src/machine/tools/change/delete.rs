//! delete_event, delete_task and delete_journal.

use super::others::Held;
use super::question::{self, Confirmable};
use super::subtasks;
use crate::calendar::Kind;
use crate::calendar::edit::{self, Target};
use crate::machine::error::Result;
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, Selection, id_of};
use crate::machine::view::counted;
use crate::machine::write::{Asking, Operation, Plan};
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

#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    deleted: bool,
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct DeletedWithScope {
    #[serde(flatten)]
    common: Deleted,
    scope: Scope,
}

async fn delete(call: &Call, kind: Kind, id: &str, scope: Option<Scope>) -> Result<Plan<DeletedWithScope>> {
    let (place, slot) = call.resolve(id, kind).await?;
    let (held, current) = Held::read(call, &place, kind).await?;
    let entry = &held.entry;
    let selection = Selection::new(entry, slot, scope)?;
    let rest = match selection.target {
        Target::Occurrence(slot) => edit::delete_occurrence(entry, slot, held.editing(call))?,
        Target::Whole | Target::SeriesAt(_) => None,
    };
    let others = held.others(call, rest.as_ref());
    others.note(call);
    let mut sentences = vec![format!("Delete {}?", question::subject(call, &place, entry, &selection.subject))];
    if rest.is_none() {
        sentences.extend(selection.subject.slot.map(|_| "It is the last one, so the series goes too.".to_owned()));
        let (open, closed) = subtasks::count(call, &place, entry).await;
        if open + closed > 0 {
            let left = format!("It leaves {} ({open} open) without a parent.", counted(open + closed, "subtask"));
            call.note(&left);
            sentences.push(left);
        }
    }
    sentences.push(question::consequences(call, &others));
    let write = match rest {
        Some(rest) => Operation::Replace { current, bytes: rest.document.to_bytes() },
        None => Operation::Delete { current, farewell: held.farewell(call) },
    };
    let result = DeletedWithScope {
        common: Deleted { deleted: true, id: id_of(&place, entry, selection.subject.slot) },
        scope: selection.scope,
    };
    Ok(Plan::write(kind, write, |_| result).with_notice(others.notice).asking(
        Asking::Always,
        entry.details(&selection.subject),
        || sentences.join(" "),
    ))
}

pub async fn event(call: &Call, arguments: DeleteEvent) -> Result<Plan<DeletedWithScope>> {
    delete(call, Kind::Event, &arguments.common.id, arguments.scope).await
}

pub async fn task(call: &Call, arguments: DeleteEntry) -> Result<Plan<Deleted>> {
    Ok(delete(call, Kind::Task, &arguments.id, None).await?.map(|result| result.common))
}

pub async fn journal(call: &Call, arguments: DeleteEntry) -> Result<Plan<Deleted>> {
    Ok(delete(call, Kind::Journal, &arguments.id, None).await?.map(|result| result.common))
}
