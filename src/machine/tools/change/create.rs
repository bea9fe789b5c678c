//! The tools create_event, create_task and create_journal.

use super::arguments::{Confirmable, EventFields, JournalFields, TaskFields};
use super::describe;
use super::destination::{default_destination, destination};
use super::fields::Fields;
use super::notes::time_warnings;
use super::skip::leave_out;
use super::subtasks::parent_place;
use super::target::is_in_nextcloud_share;
use crate::calendar::budget::Budget;
use crate::calendar::clock::Wall;
use crate::calendar::{Entry, Kind, Occurrence, edit};
use crate::dav::registry::Place;
use crate::machine::error::Result;
use crate::machine::present::{Depth, EntryView, Shortener, Time, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflicts, Proposal};
use crate::machine::query::selection::{id_of, shown_etag};
use crate::machine::write::question::{Action, Consequences, Deed, EntryQuestion, Loss, Times};
use crate::machine::write::{Approval, Notice, Operation, Origin, Plan, Summary, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The arguments of a create, where `F` has the fields of one kind of entry.
#[derive(Deserialize, JsonSchema)]
pub struct CreateEntry<F> {
    /// Id or name. Default: the user's default calendar
    calendar_id: Option<String>,
    #[serde(flatten)]
    fields: F,
}

/// The arguments of create_event.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["summary", "start"]))]
pub struct CreateEvent {
    #[serde(flatten)]
    entry: CreateEntry<EventFields>,
    /// Dates, or ranges FIRST/LAST, that a series leaves out
    #[schemars(length(max = 400))]
    skip: Option<Vec<String>>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

/// The arguments of create_task.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["summary"]))]
pub struct CreateTask(CreateEntry<TaskFields>);

/// The arguments of create_journal.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["summary", "date"]))]
pub struct CreateJournal(CreateEntry<JournalFields>);

/// The result of any create.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Created {
    created: bool,
    id: String,
    uid: String,
    calendar: String,
    when: Option<String>,
    /// The same time in the entry's own zone, if the clocks there show another.
    when_in_own_zone: Option<String>,
    etag: Option<String>,
}

/// The result of create_event.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct CreatedEvent {
    #[serde(flatten)]
    created: Created,
    end: Option<Time>,
    #[serde(flatten)]
    conflicts: Conflicts,
    /// This and `source` are there only if `conflicts` is, since that holds strangers' titles.
    untrusted: Option<bool>,
    source: Option<&'static str>,
}

/// The plan of a create, with the entry that it makes.
struct Creation {
    plan: Plan<Created>,
    place: Place,
    entry: Entry,
}

pub async fn event(call: &Call, arguments: CreateEvent) -> Result<Plan<CreatedEvent>> {
    let fields = Fields {
        skip: arguments.skip.unwrap_or_default(),
        ..arguments.entry.fields.into()
    };
    let calendar_id = arguments.entry.calendar_id;
    let Creation { plan, place, entry } = create(call, Kind::Event, calendar_id, &fields).await?;
    let proposal = Proposal {
        place: &place,
        entry: &entry,
        only: None,
        summary: fields.summary.as_deref(),
        replaces: None,
    };
    let conflicts = conflicts::look(call, proposal).await;
    let view = EntryView::new(
        call.editing(&place.calendar),
        &place.calendar,
        place.name(),
        &entry,
        &first_occurrence(&entry),
        Depth::LISTING,
    );
    let is_untrusted = conflicts.conflicts.is_some();
    Ok(plan.map(move |created| CreatedEvent {
        created,
        end: view.end,
        conflicts,
        untrusted: is_untrusted.then_some(true),
        source: is_untrusted.then_some("caldav"),
    }))
}

pub async fn task(call: &Call, CreateTask(arguments): CreateTask) -> Result<Plan<Created>> {
    let fields = arguments.fields.into();
    let creation = create(call, Kind::Task, arguments.calendar_id, &fields).await?;
    Ok(creation.plan)
}

pub async fn journal(
    call: &Call,
    CreateJournal(arguments): CreateJournal,
) -> Result<Plan<Created>> {
    let fields = arguments.fields.into();
    let creation = create(call, Kind::Journal, arguments.calendar_id, &fields).await?;
    Ok(creation.plan)
}

/// Plans a new entry. That needs approval only if the user could not see the entry afterwards.
async fn create(
    call: &Call,
    kind: Kind,
    calendar_id: Option<String>,
    fields: &Fields,
) -> Result<Creation> {
    let uid = call.uuid();
    let calendar = match (&calendar_id, &fields.parent_id) {
        (Some(name), _) => destination(call, name, kind)?,
        (None, Some(parent_id)) => {
            let parent = parent_place(call, parent_id).await?;
            destination(call, parent.calendar.id(), kind)?
        }
        (None, None) => default_destination(call, kind).await?,
    };
    let place = Place::fresh(&calendar, uid);
    let mut consequences = Consequences::default();
    if fields.makes_private() && is_in_nextcloud_share(call, &place).await? {
        consequences.losses.push(Loss::Vanishes);
        call.note(Loss::Vanishes.sentence());
    }
    let changes = fields.to_changes(call, &place, None).await?;
    let mut entry = edit::create(kind, uid, &changes, call.editing(&calendar))?;
    if !fields.skip.is_empty() {
        entry = leave_out(call, entry, &fields.skip, call.editing(&calendar))?;
    }
    let first = first_occurrence(&entry);
    time_warnings::note_doubtful_times(call, &entry, &changes);
    time_warnings::note_late_alarm(call, &first, &changes);
    if entry.schedule.recurs() && changes.alarms().any(|alarm| alarm.delay().is_none()) {
        call.note(edit::SideEffect::RelativeAlarm.to_string());
    }

    let result = Created {
        created: true,
        id: id_of(&place, &entry, None),
        uid: uid.to_string(),
        calendar: calendar.id().to_owned(),
        when: first.anchor().map(|anchor| call.viewer().readable(anchor)),
        when_in_own_zone: Times::of(&entry, &first).first_in_own_zone(call.viewer()),
        etag: None,
    };
    let mut summary = Summary::new(Action::Create, &result.id, result.when.as_deref());
    summary
        .when_in_own_zone
        .clone_from(&result.when_in_own_zone);
    let approval = Approval::needed_if(!consequences.losses.is_empty());
    let question = EntryQuestion {
        deed: Deed::Create,
        subject: describe::whole(call, &place, &entry),
        details: Vec::new(),
        consequences,
    };
    let operation = Operation::Create {
        place: place.clone(),
        bytes: entry.document.to_bytes(),
        origin: Origin::New,
    };
    let write = Write::new(kind, operation, Notice::None);
    let plan = Plan::write(write, move |etag| Created {
        etag: shown_etag(etag),
        ..result
    });
    let plan = plan.asking(approval, question).with_summary(summary);
    Ok(Creation { plan, place, entry })
}

/// The entry at the first time that it happens, which is later than its start if that is skipped.
fn first_occurrence(entry: &Entry) -> Occurrence {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    let first = schedule.in_slot_order(Wall::MIN, &budget).next();
    first.unwrap_or_else(|| schedule.whole())
}

impl ToolResult for Created {}

impl ToolResult for CreatedEvent {
    fn shorten(&mut self, shortener: &mut Shortener) {
        conflicts::shorten(&mut self.conflicts.conflicts, shortener);
    }
}
