//! update_event, update_task and update_journal.

use super::aim::{Aim, Scope, id_of, locate, show, shown_etag};
use super::clashes::{self, Conflict, Proposal};
use super::fields::{EventFields, Fields, JournalFields, TaskFields};
use super::get::{Event, Journal, Task};
use super::question::Confirmable;
use super::remarks::{self, Revision};
use super::view::{Depth, EntryView};
use crate::calendar::Kind;
use crate::calendar::details::{Audience, Details};
use crate::calendar::edit::{self, Target};
use crate::dav::id;
use crate::machine::call::Call;
use crate::machine::error::{Result, fail};
use crate::machine::plan::{Plan, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct Address {
    id: String,
    /// An etag from earlier: refuse if the entry has changed since
    expected_etag: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct EventArguments {
    #[serde(flatten)]
    address: Address,
    /// Default: what the id names
    scope: Option<Scope>,
    #[serde(flatten)]
    fields: EventFields,
    /// Fields to remove
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "enum": ["description", "location", "categories", "alarms", "recurrence"]}))]
    clear: Vec<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskArguments {
    #[serde(flatten)]
    address: Address,
    #[serde(flatten)]
    fields: TaskFields,
    #[schemars(range(min = 0, max = 100))]
    percent_complete: Option<u32>,
    /// Fields to remove
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "enum": ["due", "start", "description", "categories", "alarms", "recurrence", "parent_id"]}))]
    clear: Vec<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Deserialize, JsonSchema)]
pub struct JournalArguments {
    #[serde(flatten)]
    address: Address,
    #[serde(flatten)]
    fields: JournalFields,
    /// Fields to remove
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "enum": ["description", "categories"]}))]
    clear: Vec<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Updated<E> {
    written: bool,
    id: String,
    changed: Vec<&'static str>,
    etag: Option<String>,
    alarms_preserved: Option<usize>,
    #[serde(flatten)]
    entry: E,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct UpdatedEvent {
    scope: Scope,
    conflicts: Option<Vec<Conflict>>,
    #[serde(flatten)]
    event: Event,
}

/// What a kind of entry may add to the result.
struct Outcome {
    view: EntryView,
    scope: Scope,
    conflicts: Option<Vec<Conflict>>,
}

async fn update<E: 'static>(
    call: &Call,
    kind: Kind,
    address: Address,
    scope: Option<Scope>,
    fields: Fields,
    name: fn(Outcome) -> E,
) -> Result<Plan<Updated<E>>> {
    let (place, slot) = id::decode(&address.id, kind, &call.account.registry)?;
    let (old, current) = call.read_for_write(&place, kind).await?;
    if address.expected_etag.is_some_and(|expected| !current.etag().is_meant_by(&expected)) {
        return fail(format!(
            "Conflict: the entry has changed since `expected_etag` was read. Call get_{} again, then decide.",
            kind.noun()
        ));
    }
    let aim = Aim::new(&old, slot, scope)?;
    let changes = fields.into_changes(call, &place, Details(old.part_of(&aim.subject)).uid()).await?;
    if changes.is_empty() {
        return fail(
            "The call names no field to change. Give at least one (`timezone` needs a time beside it); to remove one, name it in `clear`.",
        );
    }
    let (new, effect) = edit::update(&old, aim.target, &changes, call.editing())?;

    let subject = locate(&new, effect.slot).or_else(|_| locate(&new, None))?;
    let audience = Audience::of(&old, &call.account.own);
    let conflicts = if kind == Kind::Event && effect.changed_time() {
        let only = Some(subject).filter(|_| matches!(aim.target, Target::Occurrence(_)));
        clashes::look(call, Proposal { place: &place, entry: &new, only, summary: None }).await.conflicts
    } else {
        None
    };
    let view = show(call, &place, &new, &subject, Depth::LISTING).await;
    let result = Updated {
        written: !effect.changed.is_empty(),
        id: id_of(&place, &new, subject.slot),
        changed: effect.changed.clone(),
        etag: shown_etag(Some(current.etag())),
        alarms_preserved: Some(effect.alarms_preserved).filter(|&count| count > 0),
        entry: name(Outcome { view, scope: aim.scope, conflicts }),
    };
    if !result.written {
        call.note("The entry already says that, so nothing was written.");
        return Ok(Plan::answer(result));
    }
    let revision = Revision { old: &old, new: &new, aim: &aim, slot, changes: &changes, effect: &effect, audience };
    remarks::notes(call, &revision).into_iter().for_each(|note| call.note(note));

    let is_series = !matches!(aim.target, Target::Occurrence(_)) && old.schedule.recurs();
    let asks = match kind {
        Kind::Event => is_series || (effect.is_significant() && audience == Audience::Attendees),
        Kind::Task | Kind::Journal => effect.dropped_exceptions > 0,
    };
    let question = asks.then(|| remarks::question(call, &place, &revision));
    let write = Write::Replace { current, bytes: new.document.to_bytes() };
    Ok(Plan::write(kind, write, move |etag| Updated { etag: shown_etag(etag), ..result }).asking(question))
}

pub async fn event(call: &Call, arguments: EventArguments) -> Result<Plan<Updated<UpdatedEvent>>> {
    let mut fields = Fields::from(arguments.fields);
    fields.clear = arguments.clear;
    let name = |Outcome { view, scope, conflicts }| UpdatedEvent { scope, conflicts, event: Event { event: view } };
    update(call, Kind::Event, arguments.address, arguments.scope, fields, name).await
}

pub async fn task(call: &Call, arguments: TaskArguments) -> Result<Plan<Updated<Task>>> {
    let mut fields = Fields::from(arguments.fields);
    (fields.clear, fields.percent_complete) = (arguments.clear, arguments.percent_complete);
    update(call, Kind::Task, arguments.address, None, fields, |outcome| Task { task: outcome.view }).await
}

pub async fn journal(call: &Call, arguments: JournalArguments) -> Result<Plan<Updated<Journal>>> {
    let mut fields = Fields::from(arguments.fields);
    fields.clear = arguments.clear;
    update(call, Kind::Journal, arguments.address, None, fields, |outcome| Journal { journal: outcome.view }).await
}
