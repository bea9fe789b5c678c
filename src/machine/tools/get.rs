//! get_event, get_task and get_journal, and finding what an id names.

use super::tasks::with_parent;
use super::tool::Prefaced;
use super::view::{Depth, EntryView};
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::dav::id;
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::machine::call::Call;
use crate::machine::error::{Result, fail};
use crate::text::Untrusted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The occurrence at a slot, or without one the entry as a whole.
pub fn locate(entry: &Entry, slot: Option<When>) -> Result<Occurrence> {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    let Some(slot) = slot else { return Ok(schedule.whole()) };
    let noun = schedule.kind.noun();
    match schedule.occurrence_at(slot, &budget) {
        Some(occurrence) if schedule.recurs() => Ok(occurrence),
        Some(_) => Ok(schedule.whole()),
        None if budget.ran_out() => {
            fail("That occurrence lies beyond the limit on expanding one series. Use the series_id.")
        }
        None => fail(format!(
            "The {noun} has no such occurrence: it was deleted, or the series has moved. Call list_{noun}s for current ids."
        )),
    }
}

pub async fn show(call: &Call, place: &Place, entry: &Entry, occurrence: &Occurrence, depth: Depth) -> EntryView {
    with_parent(call, &place.calendar, EntryView::new(call, &place.calendar, place.name(), entry, occurrence, depth))
        .await
}

pub fn id_of(place: &Place, entry: &Entry, slot: Option<When>) -> String {
    id::with_slot(&id::series(entry.schedule.kind, &place.calendar, place.name()), slot, entry.schedule.slot_frame())
}

pub fn shown_etag(etag: Option<&Etag>) -> Option<String> {
    etag.map(|etag| Untrusted::new(etag.as_str()).scrubbed())
}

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
