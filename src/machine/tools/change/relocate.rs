//! move_event and move_task.

use super::create::destination;
use super::others::{Held, NOBODY_IS_NOTIFIED};
use super::question::{self, Confirmable};
use super::subtasks::{self, Along};
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, id_of};
use crate::machine::query::subtasks::Task;
use crate::machine::write::{Asking, Current, Operation, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

#[derive(Deserialize, JsonSchema)]
pub struct MoveEntry {
    id: String,
    /// entire_series, if the id is an occurrence's
    scope: Option<Scope>,
    /// A calendar's id or name
    destination_calendar_id: String,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[derive(Serialize, JsonSchema)]
pub struct Moved {
    moved: bool,
    id: String,
    from: String,
    to: String,
}

/// Where `entry` really ends up if it is moved to `asked`.
pub fn landing(call: &Call, entry: &Entry, from: &Calendar, asked: Place) -> Result<Place> {
    if !call.discovery(from).product.moves_to_uid || from.account() != asked.calendar.account() {
        return Ok(asked);
    }
    let uid = entry.main_details().uid();
    match uid.and_then(|uid| Place::new(&asked.calendar, Name::from_decoded(&uid.file_name()))) {
        Some(place) => Ok(place),
        None => fail(
            "This server names a moved entry after its UID, and this one's UID cannot be a name. Use the server's own app.",
        ),
    }
}

pub async fn plan_move(call: &Call, entry: &Entry, current: Current, to: Place) -> Result<Operation> {
    if entry.has_attendees() && current.place().calendar.account() != to.calendar.account() {
        return fail(
            "A move to another account is a copy and a delete, which would cancel the meeting for its attendees. Leave it where it is.",
        );
    } else if call.exists(&to).await? {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the calendar {} already has an entry under the same name. List it to see whether it is this one.",
            to.calendar.id()
        )));
    }
    Ok(Operation::Move { current, to, may_copy: !entry.has_attendees() })
}

pub async fn event(call: &Call, arguments: MoveEntry) -> Result<Plan<Moved>> {
    if let Some(noun) = id::kind_of(&arguments.id).filter(|&kind| kind != Kind::Event).map(Kind::noun) {
        return fail(match call.config().extra_tools && noun == "task" {
            true => "That is a task. Use move_task.".to_owned(),
            false => format!("Only events can be moved. Use create_{noun} in the other calendar, then delete_{noun}."),
        });
    }
    let (from, calendar) = ends(call, Kind::Event, &arguments).await?;
    relocate(call, Kind::Event, from, &calendar).await
}

pub async fn task(call: &Call, arguments: MoveEntry) -> Result<Plan<Moved>> {
    let call = &call.drafting();
    let (from, calendar) = ends(call, Kind::Task, &arguments).await?;
    let own = relocate(call, Kind::Task, from.clone(), &calendar).await?;
    if call.read(&from, Kind::Task).await?.0.main_details().parent().is_some() {
        call.note("Its parent stays behind, and task apps link a subtask only within one calendar.");
    }
    let plan = async |call: &Call, place| relocate(call, Kind::Task, place, &calendar).await;
    let (id, along) = (
        id::series(Kind::Task, &from.calendar, from.name()),
        Along { verbs: ("Move", ""), noun: "move", wanted: |_: &Task| true, plan },
    );
    subtasks::take_along(call, (&from, own), along, |result| Moved { moved: false, id, ..result }).await
}

async fn ends(call: &Call, kind: Kind, arguments: &MoveEntry) -> Result<(Place, Rc<Calendar>)> {
    let ((from, slot), noun) = (call.resolve(&arguments.id, kind).await?, kind.noun());
    if slot.is_some() && arguments.scope != Some(Scope::EntireSeries) {
        return fail(
            "One occurrence cannot be in another calendar than its series. Give scope entire_series, or the `series_id`, to move the whole series.",
        );
    }
    let calendar = destination(call, &arguments.destination_calendar_id, kind)?;
    if calendar.id() == from.calendar.id() {
        return fail(format!("The {noun} is already in that calendar. To change its time, use update_{noun}."));
    }
    Ok((from, calendar))
}

async fn relocate(call: &Call, kind: Kind, from: Place, calendar: &Rc<Calendar>) -> Result<Plan<Moved>> {
    let (held, current) = Held::read(call, &from, kind).await?;
    let whose = held.others(call, None).whose_copy().map(|whose| whose + " ").unwrap_or_default();
    let entry = held.entry;
    let to = landing(call, &entry, &from.calendar, from.moved_to(calendar))?;
    let subject = question::subject(call, &from, &entry, &entry.schedule.whole());
    let question = format!("Move {subject} to calendar {}? {whose}{NOBODY_IS_NOTIFIED}", to.calendar.id());
    let result = Moved {
        moved: true,
        id: id_of(&to, &entry, None),
        from: from.calendar.id().to_owned(),
        to: to.calendar.id().to_owned(),
    };
    let write = plan_move(call, &entry, current, to).await?;
    Ok(Plan::write(kind, write, |_| result).asking(Asking::Always, entry.main_details(), question))
}
