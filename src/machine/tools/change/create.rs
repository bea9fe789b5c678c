//! create_event, create_task and create_journal.

use super::fields::{EventFields, FieldsOf, JournalFields, TaskFields, parent_place};
use super::question::{self, Confirmable};
use super::target::WriteTarget;
use super::time_warnings;
use crate::calendar::{Entry, Kind, edit};
use crate::dav::registry::{Calendar, Place, ids};
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::present::{Depth, EntryView, Time};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::conflicts::{self, Conflicts, Proposal};
use crate::machine::query::selection::{id_of, shown_etag};
use crate::machine::write::{Asking, Notice, Operation, Origin, Plan, Write, require_writable};
use crate::message::message;
use crate::setting::Setting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::rc::Rc;

#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "S: JsonSchema")]
pub struct CreateEntry<S> {
    /// Id or name. Default: the user's default calendar
    calendar_id: Option<String>,
    #[serde(flatten)]
    fields: FieldsOf<S>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["summary", "start"]))]
pub struct CreateEvent {
    #[serde(flatten)]
    entry: CreateEntry<EventFields>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["summary"]))]
pub struct CreateTask(CreateEntry<TaskFields>);

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["summary", "date"]))]
pub struct CreateJournal(CreateEntry<JournalFields>);

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Created {
    created: bool,
    id: String,
    uid: String,
    calendar: String,
    when: Option<String>,
    etag: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct CreatedEvent {
    #[serde(flatten)]
    created: Created,
    end: Option<Time>,
    #[serde(flatten)]
    conflicts: Conflicts,
    /// The two are there with the titles in `conflicts`.
    untrusted: Option<bool>,
    source: Option<&'static str>,
}

/// A calendar that an entry of this kind can be put in.
pub fn destination(call: &Call, calendar_id: &str, kind: Kind) -> Result<Rc<Calendar>> {
    let calendar = call.registry().find(calendar_id)?;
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

/// The setting, else the server's default, else the only one that can take it.
async fn default_destination(call: &Call, kind: Kind) -> Result<Rc<Calendar>> {
    let (registry, noun) = (call.registry(), kind.noun());
    if let Some(name) = &call.config().default_calendar {
        let calendar = registry
            .find(name)
            .map_err(|error| ToolError::from(error).about(Setting::DefaultCalendar))?;
        if calendar.facts.holds(kind) {
            return destination(call, calendar.id(), kind);
        }
    }
    call.require_accounts(|_| true)?;
    let can_take =
        |calendar: &Rc<Calendar>| !calendar.facts.is_read_only && calendar.facts.holds(kind);
    let choices: Vec<_> = registry
        .all()
        .iter()
        .filter(|calendar| can_take(calendar))
        .collect();
    match choices[..] {
        [] => {
            let advice = match call.gaps().first() {
                Some(gap) => gap.note.clone(),
                None => "Call list_calendars to see why.".into(),
            };
            fail(message![
                format!("No available calendar can take a new {noun}. "),
                advice
            ])
        }
        [only] if call.gaps().is_empty() => Ok(Rc::clone(only)),
        _ => match servers_default(call).await?.filter(can_take) {
            Some(calendar) => Ok(calendar),
            None => fail(message![
                format!("There is no default calendar for {noun}s. Give `calendar_id`, one of: "),
                ids(choices.into_iter()),
                ". The user can set ",
                Setting::DefaultCalendar,
                ".",
            ]),
        },
    }
}

/// The calendar that the server delivers invitations to, if it says and there is no other account.
async fn servers_default(call: &Call) -> Result<Option<Rc<Calendar>>> {
    match call.accounts().each().next() {
        Some((account, discovery)) if !call.config().has_several_accounts() => {
            Ok(call.caldav().default_calendar(account, discovery).await?)
        }
        _ => Ok(None),
    }
}

async fn create<S>(
    call: &Call,
    kind: Kind,
    arguments: CreateEntry<S>,
) -> Result<(Plan<Created>, Place, Entry)> {
    let (uid, FieldsOf(fields, _)) = (call.uuid(), arguments.fields);
    let calendar = match (&arguments.calendar_id, &fields.parent_id) {
        (Some(name), _) => destination(call, name, kind)?,
        (None, Some(parent)) => {
            destination(call, parent_place(call, parent).await?.calendar.id(), kind)?
        }
        (None, None) => default_destination(call, kind).await?,
    };
    let place = Place::fresh(&calendar, uid);
    let vanishing = WriteTarget::vanishing(call, &place, fields.private).await?;
    let changes = fields.into_changes(call, &place, None).await?;
    let entry = edit::create(kind, uid, &changes, call.editing(&place.calendar))?;
    time_warnings::in_times(call, &entry, &changes)
        .into_iter()
        .for_each(|note| call.note(note));
    time_warnings::in_alarms(&entry.schedule.whole(), &changes)
        .into_iter()
        .for_each(|note| call.note(note));
    if entry.schedule.recurs() && changes.alarms().any(|alarm| alarm.delay().is_none()) {
        call.note(edit::SideEffect::RelativeAlarm.to_string());
    }
    let when = entry
        .schedule
        .whole()
        .anchor()
        .map(|anchor| call.viewer().readable(anchor));
    let (id, calendar) = (id_of(&place, &entry, None), place.calendar.id().to_owned());
    let write = Operation::Create {
        place: place.clone(),
        bytes: entry.document.to_bytes(),
        origin: Origin::New,
    };
    let plan = Plan::write(Write::new(kind, write, Notice::None), move |etag| Created {
        created: true,
        id,
        uid: uid.to_string(),
        calendar,
        when,
        etag: shown_etag(etag),
    });
    let subject = question::subject(call, &place, &entry, &entry.schedule.whole());
    let is_for_good = vanishing.is_some();
    let (asking, warning) = vanishing.map_or((Asking::Never, String::new()), |text| {
        (Asking::Always, format!(" {text}"))
    });
    let plan = plan.asking(
        asking,
        entry.main_details(),
        format!("Create {subject}?{warning}"),
    );
    Ok((plan.partly_for_good(is_for_good), place, entry))
}

pub async fn event(
    call: &Call,
    CreateEvent {
        entry: arguments, ..
    }: CreateEvent,
) -> Result<Plan<CreatedEvent>> {
    let summary = arguments.fields.0.summary.clone();
    let (plan, place, entry) = create(call, Kind::Event, arguments).await?;
    let proposal = Proposal {
        place: &place,
        entry: &entry,
        only: None,
        summary: summary.as_deref(),
        replaces: None,
    };
    let conflicts = conflicts::look(call, proposal).await;
    let whole = entry.schedule.whole();
    let end = EntryView::new(
        call.editing(&place.calendar),
        &place.calendar,
        place.name(),
        &entry,
        &whole,
        Depth::LISTING,
    )
    .end;
    let untrusted = conflicts.conflicts.is_some().then_some(true);
    Ok(plan.map(move |created| CreatedEvent {
        created,
        end,
        conflicts,
        untrusted,
        source: untrusted.map(|_| "caldav"),
    }))
}

pub async fn task(call: &Call, CreateTask(arguments): CreateTask) -> Result<Plan<Created>> {
    Ok(create(call, Kind::Task, arguments).await?.0)
}

pub async fn journal(
    call: &Call,
    CreateJournal(arguments): CreateJournal,
) -> Result<Plan<Created>> {
    Ok(create(call, Kind::Journal, arguments).await?.0)
}

impl ToolResult for Created {}

impl ToolResult for CreatedEvent {
    fn shorten(&mut self, shortener: &mut Shortener) {
        crate::machine::query::conflicts::shorten(&mut self.conflicts.conflicts, shortener);
    }
}
