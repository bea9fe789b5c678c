//! create_event, create_task and create_journal.

use super::fields::{EventFields, Fields, JournalFields, TaskFields};
use super::remarks;
use crate::calendar::{Entry, Kind, edit};
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflicts, Proposal};
use crate::machine::query::selection::{id_of, shown_etag};
use crate::machine::write::{Operation, Plan, require_writable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::rc::Rc;

#[derive(Deserialize, JsonSchema)]
pub struct CreateEntry<F> {
    /// A calendar's id or name, from list_calendars
    calendar_id: String,
    #[serde(flatten)]
    fields: F,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["calendar_id", "summary", "start"]))]
pub struct CreateEvent(CreateEntry<EventFields>);

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["calendar_id", "summary"]))]
pub struct CreateTask(CreateEntry<TaskFields>);

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["calendar_id", "summary", "date"]))]
pub struct CreateJournal(CreateEntry<JournalFields>);

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Created {
    created: bool,
    id: String,
    uid: String,
    calendar: String,
    when: Option<String>,
    etag: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct CreatedEvent {
    #[serde(flatten)]
    created: Created,
    #[serde(flatten)]
    conflicts: Conflicts,
}

/// A calendar that an entry of this kind can be put in.
pub fn destination(call: &Call, calendar_id: &str, kind: Kind) -> Result<Rc<Calendar>> {
    let calendar = call.discovery.registry.find(calendar_id)?;
    require_writable(&calendar)?;
    if !calendar.facts.holds(kind) {
        let (noun, component) = (kind.noun(), kind.component());
        return fail(format!(
            "The calendar {} holds no {noun}s. Call list_calendars, and choose one whose components include {component}.",
            calendar.id()
        ));
    }
    Ok(calendar)
}

async fn create(call: &Call, kind: Kind, calendar_id: &str, fields: Fields) -> Result<(Plan<Created>, Place, Entry)> {
    let uid = call.uuid();
    let place = Place::fresh(&destination(call, calendar_id, kind)?, uid);
    let changes = fields.into_changes(call, &place, None).await?;
    let entry = edit::create(kind, uid, &changes, call.editing())?;
    remarks::on_times(call, &entry, &changes).into_iter().for_each(|note| call.note(note));
    call.mind_zones_of(&entry.schedule, &entry.schedule.whole());
    let when = entry.schedule.whole().anchor().map(|anchor| call.viewer().spoken(anchor));
    let (id, calendar) = (id_of(&place, &entry, None), place.calendar.id().to_owned());
    let write = Operation::Create { place: place.clone(), bytes: entry.document.to_bytes(), name_is_new: true };
    let plan = Plan::write(kind, write, move |etag| Created {
        created: true,
        id,
        uid: uid.to_string(),
        calendar,
        when,
        etag: shown_etag(etag),
    });
    Ok((plan, place, entry))
}

pub async fn event(call: &Call, CreateEvent(arguments): CreateEvent) -> Result<Plan<CreatedEvent>> {
    let fields = Fields::from(arguments.fields);
    let summary = fields.summary.clone();
    let (plan, place, entry) = create(call, Kind::Event, &arguments.calendar_id, fields).await?;
    let conflicts =
        conflicts::look(call, Proposal { place: &place, entry: &entry, only: None, summary: summary.as_deref() }).await;
    Ok(plan.map(|created| CreatedEvent { created, conflicts }))
}

pub async fn task(call: &Call, CreateTask(arguments): CreateTask) -> Result<Plan<Created>> {
    Ok(create(call, Kind::Task, &arguments.calendar_id, arguments.fields.into()).await?.0)
}

pub async fn journal(call: &Call, CreateJournal(arguments): CreateJournal) -> Result<Plan<Created>> {
    Ok(create(call, Kind::Journal, &arguments.calendar_id, arguments.fields.into()).await?.0)
}
