//! get_event, get_task and get_journal.

use super::aim::{locate, show, shown_etag};
use super::tool::Prefaced;
use super::view::{Depth, EntryView};
use crate::calendar::Kind;
use crate::dav::id;
use crate::machine::call::Call;
use crate::machine::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Event {
    pub event: EntryView,
}

#[derive(Serialize, JsonSchema)]
pub struct Task {
    pub task: EntryView,
}

#[derive(Serialize, JsonSchema)]
pub struct Journal {
    pub journal: EntryView,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Got<E> {
    #[serde(flatten)]
    entry: E,
    etag: Option<String>,
}

async fn get<E>(call: &Call, kind: Kind, id: &str, name: fn(EntryView) -> E) -> Result<Prefaced<Got<E>>> {
    let (place, slot) = id::decode(id, kind, &call.account.registry)?;
    let (entry, etag) = call.read(&place, kind).await?;
    let view = show(call, &place, &entry, &locate(&entry, slot)?, Depth::FULL).await;
    entry.schedule.flaws.iter().for_each(|flaw| call.note(format!("About this {}: {flaw}.", kind.noun())));
    Ok(Prefaced(Some(view.fenced(call.uuid())), Got { entry: name(view), etag: shown_etag(etag.as_ref()) }))
}

pub async fn event(call: &Call, arguments: Arguments) -> Result<Prefaced<Got<Event>>> {
    get(call, Kind::Event, &arguments.id, |event| Event { event }).await
}

pub async fn task(call: &Call, arguments: Arguments) -> Result<Prefaced<Got<Task>>> {
    get(call, Kind::Task, &arguments.id, |task| Task { task }).await
}

pub async fn journal(call: &Call, arguments: Arguments) -> Result<Prefaced<Got<Journal>>> {
    get(call, Kind::Journal, &arguments.id, |journal| Journal { journal }).await
}
