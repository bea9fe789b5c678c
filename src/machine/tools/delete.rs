//! delete_event, delete_task and delete_journal.

use super::aim::id_of;
use super::aim::{Aim, Scope};
use super::question::{self, Confirmable};
use crate::calendar::Kind;
use crate::calendar::details::Audience;
use crate::calendar::edit::{self, Target};
use crate::dav::id;
use crate::machine::call::Call;
use crate::machine::error::Result;
use crate::machine::plan::{Plan, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    id: String,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Deserialize, JsonSchema)]
pub struct EventArguments {
    #[serde(flatten)]
    common: Arguments,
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
    let (place, slot) = id::decode(id, kind, &call.account.registry)?;
    let (entry, current) = call.read_for_write(&place, kind).await?;
    let aim = Aim::new(&entry, slot, scope)?;
    let rest = match aim.target {
        Target::Occurrence(slot) => edit::delete_occurrence(&entry, slot, call.editing())?,
        Target::Whole | Target::SeriesAt(_) => None,
    };
    let is_the_last = aim.subject.slot.is_some() && rest.is_none();
    let question = format!(
        "Delete {}? {}{}",
        question::subject(call, &place, &entry, &aim.subject),
        if is_the_last { "It is the last one, so the series goes too. " } else { "" },
        question::consequences(call, Audience::of(&entry, &call.account.own)),
    );
    let write = match rest {
        Some(rest) => Write::Replace { current, bytes: rest.document.to_bytes() },
        None => Write::Delete { current },
    };
    let result = DeletedWithScope {
        common: Deleted { deleted: true, id: id_of(&place, &entry, aim.subject.slot) },
        scope: aim.scope,
    };
    Ok(Plan::write(kind, write, |_| result).asking(Some(question)))
}

pub async fn event(call: &Call, arguments: EventArguments) -> Result<Plan<DeletedWithScope>> {
    delete(call, Kind::Event, &arguments.common.id, arguments.scope).await
}

pub async fn task(call: &Call, arguments: Arguments) -> Result<Plan<Deleted>> {
    Ok(delete(call, Kind::Task, &arguments.id, None).await?.map(|result| result.common))
}

pub async fn journal(call: &Call, arguments: Arguments) -> Result<Plan<Deleted>> {
    Ok(delete(call, Kind::Journal, &arguments.id, None).await?.map(|result| result.common))
}
