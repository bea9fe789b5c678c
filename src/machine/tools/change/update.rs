//! The tools update_event, update_task and update_journal.

use super::amendment::Amendment;
use super::arguments::{Confirmable, EventChanges, JournalChanges, TaskChanges};
use super::fields::Fields;
use super::notes::{note_amendment, note_overrides_that_differ};
use super::replaced::{Earlier, Replaced, fields_to_give};
use super::steps::require_attachments_in;
use super::target::{WriteTarget, require_etag};
use crate::calendar::details::TextField;
use crate::calendar::edit::{self, Changes, Effect, Field, FieldEdit, Target};
use crate::calendar::meeting::Audience;
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Depth, EntryView, Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflict, Proposal};
use crate::machine::query::selection::{Scope, Selection, id_of, locate, show, shown_etag};
use crate::machine::tools::read::get::{OneEvent, OneJournal, OneTask};
use crate::machine::write::question::{Action, Times};
use crate::machine::write::{Approval, Plan, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The arguments of an update, where `C` has what can change in one kind of entry.
#[derive(Deserialize, JsonSchema)]
pub struct UpdateEntry<C> {
    id: String,
    /// Refuse if the entry has changed since this etag
    expected_etag: Option<String>,
    #[serde(flatten)]
    changes: C,
    #[serde(flatten)]
    _confirmable: Confirmable,
    // The names of the arguments whose `false` or 0 was taken for a filler.
    #[schemars(skip)]
    ignored: Vec<String>,
}

/// What update_event can change, and in which occurrences.
#[derive(Deserialize, JsonSchema)]
pub struct ScopedEventChanges {
    /// Default: what the id names
    scope: Option<Scope>,
    #[serde(flatten)]
    changes: EventChanges,
}

impl From<ScopedEventChanges> for Fields {
    fn from(scoped: ScopedEventChanges) -> Self {
        scoped.changes.into()
    }
}

/// The result of an update, where `E` shows the entry as its kind does.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Updated<E> {
    written: bool,
    id: String,
    changed: Vec<&'static str>,
    #[serde(flatten)]
    replaced: Replaced,
    etag: Option<String>,
    alarms_preserved: Option<usize>,
    #[serde(flatten)]
    entry: E,
}

/// What the result of update_event says of its event.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct UpdatedEvent {
    scope: Scope,
    conflicts: Option<Vec<Conflict>>,
    #[serde(flatten)]
    event: OneEvent,
}

/// All that a result may say of the edited entry. Each kind of entry takes what it needs.
struct Edited {
    view: EntryView,
    scope: Scope,
    conflicts: Option<Vec<Conflict>>,
}

pub async fn event(
    call: &Call,
    arguments: UpdateEntry<ScopedEventChanges>,
) -> Result<Plan<Updated<UpdatedEvent>>> {
    let scope = arguments.changes.scope;
    let present = |edited: Edited| UpdatedEvent {
        scope: edited.scope,
        conflicts: edited.conflicts,
        event: OneEvent { event: edited.view },
    };
    update(call, Kind::Event, arguments, scope, present).await
}

pub async fn task(
    call: &Call,
    arguments: UpdateEntry<TaskChanges>,
) -> Result<Plan<Updated<OneTask>>> {
    let present = |edited: Edited| OneTask { task: edited.view };
    update(call, Kind::Task, arguments, None, present).await
}

pub async fn journal(
    call: &Call,
    arguments: UpdateEntry<JournalChanges>,
) -> Result<Plan<Updated<OneJournal>>> {
    let present = |edited: Edited| OneJournal {
        journal: edited.view,
    };
    update(call, Kind::Journal, arguments, None, present).await
}

/// Plans an update of any kind of entry. `present` makes the part of the result that shows it.
async fn update<E: 'static>(
    call: &Call,
    kind: Kind,
    arguments: UpdateEntry<impl Into<Fields>>,
    scope: Option<Scope>,
    present: fn(Edited) -> E,
) -> Result<Plan<Updated<E>>> {
    let fields: Fields = arguments.changes.into();
    let (place, slot) = call.resolve(&arguments.id, kind).await?;
    let (mut target, current) = WriteTarget::read(call, &place, kind).await?;
    if fields.makes_private() {
        target.learn_ownership(call, &place).await?;
    }
    require_etag(&current, arguments.expected_etag, kind)?;
    let old = &target.entry;
    let selection = Selection::new(old, slot, scope)?;
    let stored = old.details(&selection.subject);
    let note_on_ignored = fields.note_on_ignored(&arguments.ignored, stored);
    let changes = fields.to_changes(call, &place, stored.uid()).await?;
    if changes.is_empty() {
        let advice = note_on_ignored.as_deref().unwrap_or(
            "Give at least one (`timezone` needs a time beside it); to remove one, name it in \
             `clear`.",
        );
        return fail(format!("The call names no field to change. {advice}"));
    }
    if let Some(note) = note_on_ignored {
        call.note(note);
    }
    let (new, effect) = edit::update(old, selection.target, &changes, target.editing(call))?;
    if kind == Kind::Task && selection.target == Target::Whole {
        require_series_to_stay_open(old, &new)?;
    }

    let subject = locate(&new, effect.slot).or_else(|_| locate(&new, None))?;
    let is_of_one_occurrence = matches!(selection.target, Target::Occurrence(_));
    let mut conflicts = None;
    if kind == Kind::Event && effect.changed_time() {
        let proposal = Proposal {
            place: &place,
            entry: &new,
            only: is_of_one_occurrence.then_some(subject),
            summary: None,
            replaces: None,
        };
        conflicts = conflicts::look(call, proposal).await.conflicts;
    }
    let mut view = show(call, &place, &new, &subject, Depth::LISTING).await;
    // The start of a task that was postponed would be taken for its new due time.
    if let (Kind::Task, Some(start), Some(due)) = (new.schedule.kind, subject.start, subject.end)
        && start != due
    {
        let [start, due] = [start, due].map(|time| call.viewer().readable(time));
        view.when = Some(format!("from {start}, due {due}"));
    }
    let clears_parent = |edit: &FieldEdit| matches!(edit, FieldEdit::Parent(None));
    if view.parent_id.is_some() && changes.fields.iter().any(clears_parent) {
        call.note(
            "It is still a subtask, because its parent keeps that link. Remove it in the task \
             app that made it.",
        );
    }
    let id = id_of(&place, &new, subject.slot);
    let mut summary = Summary::new(Action::Edit, &id, view.when.as_deref());
    let times = Times::of(&new, &subject);
    summary.when_in_own_zone = times.first_in_own_zone(call.viewer());
    let result = Updated {
        written: !effect.changed.is_empty(),
        id,
        changed: effect.changed.iter().map(|field| field.name()).collect(),
        replaced: replaced_values(call, &place, old, &selection, &changes, &effect, &times).await?,
        etag: shown_etag(Some(current.etag())),
        alarms_preserved: (effect.alarms_preserved > 0).then_some(effect.alarms_preserved),
        entry: present(Edited {
            view,
            scope: selection.scope,
            conflicts,
        }),
    };
    if !result.written {
        call.note("The entry already says that, so nothing was written.");
        if selection.subject.slot.is_none() {
            note_overrides_that_differ(call, &new, &changes);
        }
        if effect.alarms_preserved > 0 {
            call.note(
                "`alarms` replaces only plain ones. To remove the others too, name it in `clear`.",
            );
        }
        return Ok(Plan::answer(result).with_summary(summary));
    }

    require_attachments_in(old, &new)?;
    if let Some(draft) = call.draft()
        && effect.moves_slots
    {
        draft.outdate_slots(&place, None);
    }
    let (write, scheduling) = target.replacement(call, current, &new)?;
    let amendment = Amendment {
        old,
        new: &new,
        selection: &selection,
        changes: &changes,
        effect: &effect,
        scheduling: &scheduling,
    };
    note_amendment(call, &amendment);
    summary.is_of_a_whole_series = amendment.is_of_a_series();
    let plan = Plan::write(write, move |etag| Updated {
        etag: shown_etag(etag),
        ..result
    });
    Ok(plan
        .asking(approval_of(&amendment), amendment.question(call, &place))
        .with_summary(summary))
}

/// What the changed fields held in the `old` entry. `new_times` are those of the call's subject now.
async fn replaced_values(
    call: &Call,
    place: &Place,
    old: &Entry,
    selection: &Selection,
    changes: &Changes,
    effect: &Effect,
    new_times: &Times,
) -> Result<Replaced> {
    // The times that a call gives are those of the occurrence that its id names.
    let named = match selection.target {
        Target::SeriesAt(slot) => locate(old, Some(slot))?,
        _ => selection.subject,
    };
    let times = Times::of(old, &named);
    let fields = fields_to_give(effect, changes, [&times, new_times], call.viewer());
    let mut parent_id = None;
    if effect.has_changed(Field::Parent) {
        parent_id = show(call, place, old, &named, Depth::LISTING)
            .await
            .parent_id;
    }
    let earlier = Earlier {
        details: old.details(&selection.subject),
        rule: old.main_details().text(TextField::Rule),
        times,
        parent_id,
        keeps_other_alarms: !changes
            .fields
            .iter()
            .any(|edit| matches!(edit, FieldEdit::NoAlarms)),
        viewer: call.viewer(),
    };
    Ok(Replaced::new(&fields, &earlier))
}

/// Refuses an edit by which every occurrence of a repeating task would count as done.
fn require_series_to_stay_open(old: &Entry, new: &Entry) -> Result<()> {
    if new.schedule.recurs() && old.main_details().is_open() && new.main_details().is_completed() {
        return fail(
            "At 100 percent every occurrence of this task would count as done. To tick one off, \
             use complete_task.",
        );
    }
    Ok(())
}

/// Whether an update needs approval even if the server tells nobody of it.
fn approval_of(amendment: &Amendment) -> Approval {
    let (effect, scheduling) = (amendment.effect, amendment.scheduling);
    let loses_something = effect.dropped_exceptions > 0 || !scheduling.losses.is_empty();
    let upsets_the_owner = effect.is_significant() && !scheduling.is_in_own_calendar();
    let upsets_a_meeting = match scheduling.audience {
        Audience::Attendees => effect.is_significant(),
        Audience::Organizer => effect.changed_time(),
        _ => false,
    };
    let is_event = amendment.old.schedule.kind == Kind::Event;
    let is_grave_for_an_event = is_event && (amendment.is_of_a_series() || upsets_a_meeting);
    Approval::needed_if(loses_something || upsets_the_owner || is_grave_for_an_event)
}

impl<E: ToolResult> ToolResult for Updated<E> {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.replaced.shorten(shortener);
        self.entry.shorten(shortener);
    }
}

impl ToolResult for UpdatedEvent {
    fn shorten(&mut self, shortener: &mut Shortener) {
        conflicts::shorten(&mut self.conflicts, shortener);
        self.event.shorten(shortener);
    }
}
