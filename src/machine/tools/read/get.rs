//! get_event, get_task and get_journal.

use crate::calendar::Kind;
use crate::dav::id;
use crate::machine::error::Result;
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show, shown_etag};
use crate::machine::tool::Prefaced;
use crate::machine::view::{Depth, EntryView};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct GetEntry {
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct OneEvent {
    pub event: EntryView,
}

#[derive(Serialize, JsonSchema)]
pub struct OneTask {
    pub task: EntryView,
}

#[derive(Serialize, JsonSchema)]
pub struct OneJournal {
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
    let (place, slot) = id::decode(id, kind, &call.discovery.registry)?;
    let (entry, etag) = call.read(&place, kind).await?;
    let view = show(call, &place, &entry, &locate(&entry, slot)?, Depth::FULL).await;
    entry.schedule.flaws.iter().for_each(|flaw| call.note(format!("About this {}: {flaw}.", kind.noun())));
    Ok(Prefaced(Some(view.fenced(call.uuid())), Got { entry: name(view), etag: shown_etag(etag.as_ref()) }))
}

pub async fn event(call: &Call, arguments: GetEntry) -> Result<Prefaced<Got<OneEvent>>> {
    get(call, Kind::Event, &arguments.id, |event| OneEvent { event }).await
}

pub async fn task(call: &Call, arguments: GetEntry) -> Result<Prefaced<Got<OneTask>>> {
    get(call, Kind::Task, &arguments.id, |task| OneTask { task }).await
}

pub async fn journal(call: &Call, arguments: GetEntry) -> Result<Prefaced<Got<OneJournal>>> {
    get(call, Kind::Journal, &arguments.id, |journal| OneJournal { journal }).await
}
