//! update_event, update_task and update_journal.

use super::fields::{EventFields, FieldsOf, JournalFields, TaskFields};
use super::question::Confirmable;
use super::remarks::{self, Amendment};
use super::steps::require_attachments_in;
use super::target::WriteTarget;
use crate::calendar::Kind;
use crate::calendar::edit::{self, FieldEdit, Target};
use crate::calendar::meeting::Audience;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::present::{Depth, EntryView};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflict, Proposal};
use crate::machine::query::selection::{Scope, Selection, id_of, locate, show, shown_etag};
use crate::machine::tools::read::get::{OneEvent, OneJournal, OneTask};
use crate::machine::write::{Asking, Current, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "S: JsonSchema")]
pub struct UpdateEntry<S> {
    id: String,
    /// Refuse if the entry has changed since this etag
    expected_etag: Option<String>,
    #[schemars(skip)]
    scope: Option<Scope>,
    #[serde(flatten)]
    fields: FieldsOf<S>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct ToEvent {
    /// Default: what the id names
    scope: Option<Scope>,
    #[serde(flatten)]
    changes: EventChanges,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct EventChanges {
    #[serde(flatten)]
    fields: EventFields,
    /// Adds a paragraph
    #[schemars(length(max = 8192))]
    append_description: Option<String>,
    /// Dates of a series' deleted occurrences to bring back
    #[schemars(length(max = 100))]
    restore: Option<Vec<String>>,
    /// Fields to remove or set to false
    #[schemars(extend("items" = {"type": "string", "enum": ["description", "location", "url", "categories", "alarms", "recurrence", "private", "transparent"]}))]
    clear: Option<Vec<String>>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct ToTask {
    #[serde(flatten)]
    fields: TaskFields,
    /// Adds a paragraph
    #[schemars(length(max = 8192))]
    append_description: Option<String>,
    #[schemars(range(min = 0, max = 100))]
    percent_complete: Option<u32>,
    /// Fields to remove or set to 0
    #[schemars(extend("items" = {"type": "string", "enum": ["due", "start", "description", "categories", "alarms", "recurrence", "parent_id", "priority", "percent_complete"]}))]
    clear: Option<Vec<String>>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct ToJournal {
    #[serde(flatten)]
    fields: JournalFields,
    /// Adds a paragraph
    #[schemars(length(max = 100_000))]
    append_description: Option<String>,
    /// Fields to remove
    #[schemars(extend("items" = {"type": "string", "enum": ["description", "categories"]}))]
    clear: Option<Vec<String>>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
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
#[derive(Clone, Serialize, JsonSchema)]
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

pub fn require_etag(current: &Current, expected: Option<String>, kind: Kind) -> Result<()> {
    if expected.is_some_and(|expected| !current.etag().is_meant_by(&expected)) {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the entry has changed since `expected_etag` was read. Call get_{} again, then decide.",
            kind.noun()
        )));
    }
    Ok(())
}

async fn update<S, E: 'static>(
    call: &Call,
    kind: Kind,
    UpdateEntry {
        id,
        expected_etag,
        scope,
        fields: FieldsOf(fields, _),
        ..
    }: UpdateEntry<S>,
    name: fn(Edited) -> E,
) -> Result<Plan<Updated<E>>> {
    let (place, slot) = call.resolve(&id, kind).await?;
    let (held, current) = WriteTarget::read(call, &place, kind).await?;
    let held = held.minding_privacy(call, &place, fields.private).await?;
    let old = &held.entry;
    require_etag(&current, expected_etag, kind)?;
    let selection = Selection::new(old, slot, scope)?;
    let ignored = fields.note_on_ignored(old.details(&selection.subject));
    let changes = fields
        .into_changes(call, &place, old.details(&selection.subject).uid())
        .await?;
    if changes.is_empty() {
        let advice = "Give at least one (`timezone` needs a time beside it); to remove one, name it in `clear`.";
        return fail(format!(
            "The call names no field to change. {}",
            ignored.as_deref().unwrap_or(advice)
        ));
    }
    ignored.into_iter().for_each(|note| call.note(note));
    let (new, effect) = edit::update(old, selection.target, &changes, held.editing(call))?;

    if selection.target == Target::Whole
        && new.schedule.recurs()
        && old.main_details().is_open()
        && new.main_details().is_completed()
        && kind == Kind::Task
    {
        return fail(
            "At 100 percent every occurrence of this task would count as done. To tick one off, use complete_task.",
        );
    }

    let subject = locate(&new, effect.slot).or_else(|_| locate(&new, None))?;
    let conflicts = if kind == Kind::Event && effect.changed_time() {
        let only = Some(subject).filter(|_| matches!(selection.target, Target::Occurrence(_)));
        conflicts::look(
            call,
            Proposal {
                place: &place,
                entry: &new,
                only,
                summary: None,
                replaces: None,
            },
        )
        .await
        .conflicts
    } else {
        None
    };
    let view = show(call, &place, &new, &subject, Depth::LISTING).await;
    let has_parent = view.parent_id.is_some();
    let result = Updated {
        written: !effect.changed.is_empty(),
        id: id_of(&place, &new, subject.slot),
        changed: effect.changed.iter().map(|field| field.name()).collect(),
        etag: shown_etag(Some(current.etag())),
        alarms_preserved: Some(effect.alarms_preserved).filter(|&count| count > 0),
        entry: name(Edited {
            view,
            scope: selection.scope,
            conflicts,
        }),
    };
    if changes
        .fields
        .iter()
        .any(|field| matches!(field, FieldEdit::Parent(None)))
        && has_parent
    {
        call.note("It is still a subtask, because its parent keeps that link. Remove it in the task app that made it.");
    }
    if !result.written {
        call.note("The entry already says that, so nothing was written.");
        if effect.alarms_preserved > 0 {
            call.note(
                "`alarms` replaces only plain ones. To remove the others too, name it in `clear`.",
            );
        }
        return Ok(Plan::answer(result));
    }
    require_attachments_in(old, &new)?;
    call.draft()
        .filter(|_| effect.moves_slots)
        .into_iter()
        .for_each(|draft| draft.outdate_slots(&place, None));
    let (write, others) = held.replacement(call, current, &new)?;
    let amendment = Amendment {
        old,
        new: &new,
        selection: &selection,
        slot,
        changes: &changes,
        effect: &effect,
        others: &others,
    };
    remarks::notes(call, &amendment)
        .into_iter()
        .for_each(|note| call.note(note));
    others.note(call);

    let is_series = !matches!(selection.target, Target::Occurrence(_)) && old.schedule.recurs();
    let asking = match (kind, others.audience) {
        (Kind::Event, _) if is_series => Asking::Always,
        (Kind::Event, Audience::Attendees) if effect.is_significant() => Asking::Always,
        _ if effect.dropped_exceptions > 0 || !others.losses.is_empty() => Asking::Always,
        (Kind::Event, Audience::Organizer) if effect.changed_time() => Asking::Always,
        _ => Asking::Never,
    };
    let question = remarks::question(call, &place, &amendment);
    Ok(Plan::write(write, move |etag| Updated {
        etag: shown_etag(etag),
        ..result
    })
    .asking(
        asking.max(others.asking(effect.is_significant())),
        old.details(&selection.subject),
        question,
    )
    .partly_for_good(!others.losses.is_empty())
    .of_a_whole_series(is_series))
}

pub async fn event(
    call: &Call,
    arguments: UpdateEntry<ToEvent>,
) -> Result<Plan<Updated<UpdatedEvent>>> {
    let name = |Edited {
                    view,
                    scope,
                    conflicts,
                }| UpdatedEvent {
        scope,
        conflicts,
        event: OneEvent { event: view },
    };
    update(call, Kind::Event, arguments, name).await
}

pub async fn task(call: &Call, arguments: UpdateEntry<ToTask>) -> Result<Plan<Updated<OneTask>>> {
    update(call, Kind::Task, arguments, |outcome| OneTask {
        task: outcome.view,
    })
    .await
}

pub async fn journal(
    call: &Call,
    arguments: UpdateEntry<ToJournal>,
) -> Result<Plan<Updated<OneJournal>>> {
    update(call, Kind::Journal, arguments, |outcome| OneJournal {
        journal: outcome.view,
    })
    .await
}

impl<E: ToolResult> ToolResult for Updated<E> {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.entry.shorten(shortener);
    }
}

impl ToolResult for UpdatedEvent {
    fn shorten(&mut self, shortener: &mut Shortener) {
        crate::machine::query::conflicts::shorten(&mut self.conflicts, shortener);
        self.event.shorten(shortener);
    }
}
