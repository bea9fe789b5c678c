//! move_event.

use super::create::destination;
use super::others::Held;
use super::question::{self, Confirmable};
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, id_of};
use crate::machine::write::{Asking, Current, Operation, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
pub struct MoveEvent {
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
pub fn landing(call: &Call, entry: &Entry, asked: Place) -> Result<Place> {
    if !call.discovery.product.moves_to_uid {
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
    if call.exists(&to).await? {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the calendar {} already has an entry under the same name. List it to see whether it is this one.",
            to.calendar.id()
        )));
    }
    Ok(Operation::Move { current, to, may_copy: !entry.has_attendees() })
}

pub async fn event(call: &Call, arguments: MoveEvent) -> Result<Plan<Moved>> {
    if let Some(noun) = id::kind_of(&arguments.id).filter(|&kind| kind != Kind::Event).map(Kind::noun) {
        return fail(format!("Only events can be moved. Use create_{noun} in the other calendar, then delete_{noun}."));
    }
    let (from, slot) = call.resolve(&arguments.id, Kind::Event).await?;
    if slot.is_some() && arguments.scope != Some(Scope::EntireSeries) {
        return fail(
            "One occurrence cannot be in another calendar than its series. Give scope entire_series, or the `series_id`, to move the whole series.",
        );
    }
    let to = from.moved_to(&destination(call, &arguments.destination_calendar_id, Kind::Event)?);
    if to.calendar.id() == from.calendar.id() {
        return fail("The event is already in that calendar. To change its time, use update_event.");
    }
    let (held, current) = Held::read(call, &from, Kind::Event).await?;
    let whose = held.others(call, None).whose_copy().map(|whose| whose + " ").unwrap_or_default();
    let entry = held.entry;
    let to = landing(call, &entry, to)?;
    let subject = question::subject(call, &from, &entry, &entry.schedule.whole());
    let question = format!("Move {subject} to calendar {}? {whose}Nobody is notified.", to.calendar.id());
    let result = Moved {
        moved: true,
        id: id_of(&to, &entry, None),
        from: from.calendar.id().to_owned(),
        to: to.calendar.id().to_owned(),
    };
    Ok(Plan::write(Kind::Event, plan_move(call, &entry, current, to).await?, |_| result).asking(
        Asking::Always,
        entry.main_details(),
        || question,
    ))
}
