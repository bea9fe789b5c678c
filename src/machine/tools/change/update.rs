//! update_event, update_task and update_journal.

use super::fields::{EventFields, Fields, JournalFields, TaskFields};
use super::others::Held;
use super::question::Confirmable;
use super::remarks::{self, Revision};
use crate::calendar::Kind;
use crate::calendar::edit::{self, FieldEdit, Target};
use crate::calendar::meeting::Audience;
use crate::dav::id;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflict, Proposal};
use crate::machine::query::selection::{Scope, Selection, id_of, locate, show, shown_etag};
use crate::machine::tools::read::get::{OneEvent, OneJournal, OneTask};
use crate::machine::view::{Depth, EntryView};
use crate::machine::write::{Asking, Operation, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct UpdateEntry {
    id: String,
    /// An etag from earlier: refuse if the entry has changed since
    expected_etag: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct UpdateEvent {
    #[serde(flatten)]
    common: UpdateEntry,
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
pub struct UpdateTask {
    #[serde(flatten)]
    common: UpdateEntry,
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
pub struct UpdateJournal {
    #[serde(flatten)]
    common: UpdateEntry,
    #[serde(flatten)]
    fields: JournalFields,
    /// Fields to remove
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "enum": ["description", "categories"]}))]
    clear: Vec<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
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
    event: OneEvent,
}

/// What a kind of entry may add to the result.
struct Edited {
    view: EntryView,
    scope: Scope,
    conflicts: Option<Vec<Conflict>>,
}

async fn update<E: 'static>(
    call: &Call,
    kind: Kind,
    common: UpdateEntry,
    scope: Option<Scope>,
    fields: Fields,
    name: fn(Edited) -> E,
) -> Result<Plan<Updated<E>>> {
    let (place, slot) = id::decode(&common.id, kind, &call.discovery.registry)?;
    let (held, current) = Held::read(call, &place, kind).await?;
    let old = &held.entry;
    if common.expected_etag.is_some_and(|expected| !current.etag().is_meant_by(&expected)) {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the entry has changed since `expected_etag` was read. Call get_{} again, then decide.",
            kind.noun()
        )));
    }
    let selection = Selection::new(old, slot, scope)?;
    let changes = fields.into_changes(call, &place, old.details(&selection.subject).uid()).await?;
    if changes.is_empty() {
        return fail(
            "The call names no field to change. Give at least one (`timezone` needs a time beside it); to remove one, name it in `clear`.",
        );
    }
    let (new, effect) = edit::update(old, selection.target, &changes, held.editing(call))?;

    let subject = locate(&new, effect.slot).or_else(|_| locate(&new, None))?;
    let conflicts = if kind == Kind::Event && effect.changed_time() {
        let only = Some(subject).filter(|_| matches!(selection.target, Target::Occurrence(_)));
        conflicts::look(call, Proposal { place: &place, entry: &new, only, summary: None }).await.conflicts
    } else {
        None
    };
    let view = show(call, &place, &new, &subject, Depth::LISTING).await;
    let has_parent = view.parent_id.is_some();
    let result = Updated {
        written: !effect.changed.is_empty(),
        id: id_of(&place, &new, subject.slot),
        changed: effect.changed.clone(),
        etag: shown_etag(Some(current.etag())),
        alarms_preserved: Some(effect.alarms_preserved).filter(|&count| count > 0),
        entry: name(Edited { view, scope: selection.scope, conflicts }),
    };
    if changes.fields.iter().any(|field| matches!(field, FieldEdit::Parent(None))) && has_parent {
        call.note("It is still a subtask, because its parent keeps that link. Remove it in the task app that made it.");
    }
    if !result.written {
        call.note("The entry already says that, so nothing was written.");
        return Ok(Plan::answer(result));
    }
    let others = held.others(call, Some(&new));
    let revision =
        Revision { old, new: &new, selection: &selection, slot, changes: &changes, effect: &effect, others: &others };
    remarks::notes(call, &revision).into_iter().for_each(|note| call.note(note));
    others.note(call);

    let is_series = !matches!(selection.target, Target::Occurrence(_)) && old.schedule.recurs();
    let asking = match (kind, others.audience) {
        (Kind::Event, _) if is_series => Asking::Always,
        (Kind::Event, Audience::Attendees) if effect.is_significant() => Asking::Always,
        (Kind::Event, Audience::Organizer) if effect.changed_time() => Asking::InADialog,
        _ if effect.dropped_exceptions > 0 => Asking::Always,
        _ => Asking::Never,
    };
    let write = Operation::Replace { current, bytes: new.document.to_bytes() };
    Ok(Plan::write(kind, write, move |etag| Updated { etag: shown_etag(etag), ..result })
        .with_notice(others.notice)
        .asking(asking.max(others.asking(effect.is_significant())), || remarks::question(call, &place, &revision)))
}

pub async fn event(call: &Call, arguments: UpdateEvent) -> Result<Plan<Updated<UpdatedEvent>>> {
    let mut fields = Fields::from(arguments.fields);
    fields.clear = arguments.clear;
    let name = |Edited { view, scope, conflicts }| UpdatedEvent { scope, conflicts, event: OneEvent { event: view } };
    update(call, Kind::Event, arguments.common, arguments.scope, fields, name).await
}

pub async fn task(call: &Call, arguments: UpdateTask) -> Result<Plan<Updated<OneTask>>> {
    let mut fields = Fields::from(arguments.fields);
    (fields.clear, fields.percent_complete) = (arguments.clear, arguments.percent_complete);
    update(call, Kind::Task, arguments.common, None, fields, |outcome| OneTask { task: outcome.view }).await
}

pub async fn journal(call: &Call, arguments: UpdateJournal) -> Result<Plan<Updated<OneJournal>>> {
    let mut fields = Fields::from(arguments.fields);
    fields.clear = arguments.clear;
    update(call, Kind::Journal, arguments.common, None, fields, |outcome| OneJournal { journal: outcome.view }).await
}
