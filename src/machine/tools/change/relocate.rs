//! move_event and move_task.

use super::create::destination;
use super::loss::Loss;
use super::question::{self, Confirmable};
use super::scheduling::{NOBODY_IS_NOTIFIED, whose_copy};
use super::subtasks::{self, SubtaskAction};
use super::target::{WriteTarget, is_hidden_in_shares};
use crate::calendar::{Entry, Kind, edit};
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::present::ToolResult;
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, id_of};
use crate::machine::query::subtasks::Task;
use crate::machine::write::{Asking, Current, Notice, Operation, Plan, Write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const DISCARDS_A_VERSION: &str = "An earlier version of the entry, which was deleted from that calendar, is removed from the trash bin for good.";
const CHANGES_OWNER: &str = "Warning: that calendar has another owner, and the server delivers replies and updates only \
    to a person's own calendars. Later ones may not reach this entry.";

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

#[derive(Clone, Serialize, JsonSchema)]
pub struct Moved {
    moved: bool,
    id: String,
    from: String,
    to: String,
}

/// Where `entry` really ends up if it is moved to `asked`.
pub fn landing(call: &Call, entry: &Entry, from: &Calendar, asked: Place) -> Result<Place> {
    if !call.discovery(from).quirks.moves_to_uid || from.account() != asked.calendar.account() {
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

/// The step that moves an entry, with what its question must warn of. An undo gives the `original` that it had there.
pub async fn plan_move(
    call: &Call,
    held: &WriteTarget,
    current: Current,
    to: Place,
    original: Option<&[u8]>,
) -> Result<(Write, Vec<&'static str>)> {
    let entry = &held.entry;
    let stays_in_account = current.place().calendar.account() == to.calendar.account();
    let copy = if stays_in_account {
        (!entry.has_attendees()).then(|| current.bytes().to_vec())
    } else {
        require_copyable(call, held, &to).await?;
        Some(original.map_or_else(
            || copy_for(call, entry, &to.calendar),
            |original| Ok(original.to_vec()),
        )?)
    };
    if call.reader().exists(&to).await? {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the calendar {} already has an entry under the same name. List it to see whether it is this one.",
            to.calendar.id()
        )));
    }
    let versions = [copy.as_deref().unwrap_or(current.bytes())];
    let trash = call.caldav().trash_action(&to, &versions).await?;
    let mut warnings = Vec::from_iter(
        trash
            .discards_other_than(&versions)
            .then_some(DISCARDS_A_VERSION),
    );
    warnings.extend(
        goes_to_owners_trash(held, current.place(), &to).then_some(Loss::InOwnersTrash.sentence()),
    );
    if original.is_none() && entry.has_attendees() && held.discovery.schedules() != Some(false) {
        let owners = [
            &held.ownership,
            &call.caldav().ownership(&to.calendar).await?,
        ]
        .map(|ownership| ownership.owner.clone());
        warnings.extend((owners[0] != owners[1]).then_some(CHANGES_OWNER));
    }
    Ok((
        Write::new(
            entry.schedule.kind,
            Operation::Move {
                current,
                to,
                copy,
                trash,
            },
            Notice::None,
        ),
        warnings,
    ))
}

/// Whether the move deletes the original from a Nextcloud share, as one to another account does.
fn goes_to_owners_trash(held: &WriteTarget, from: &Place, to: &Place) -> bool {
    held.ownership.is_nextcloud_share && from.calendar.account() != to.calendar.account()
}

/// A move to another account is a copy and a delete. This refuses one that would lose something on the way.
async fn require_copyable(call: &Call, held: &WriteTarget, to: &Place) -> Result<()> {
    held.require_whole()?;
    let reason = if held.entry.has_attendees() {
        "would cancel the meeting for its attendees. Leave it where it is."
    } else if !edit::managed_attachments(&held.entry).is_empty() {
        "would make this server delete the entry's attached files. Save them and remove them from the entry in a \
         calendar app first, or leave it where it is."
    } else if is_hidden_in_shares(&held.entry)
        && call
            .caldav()
            .ownership(&to.calendar)
            .await?
            .is_nextcloud_share
    {
        "is safe only if the copy can be read, and in somebody else's calendar that server (Nextcloud) hides a private \
         entry from the user too. Set private to false first, or choose another calendar."
    } else {
        return Ok(());
    };
    fail(format!(
        "A move to another account is a copy and a delete, which {reason}"
    ))
}

/// What to store in another account. A server that would give a floating time a zone of its own gets the viewer's.
fn copy_for(call: &Call, entry: &Entry, destination: &Calendar) -> Result<Vec<u8>> {
    Ok(
        match call.discovery(destination).quirks.zones_floating_times {
            true => edit::with_zone(entry, call.editing(destination))?
                .document
                .to_bytes(),
            false => entry.document.to_bytes(),
        },
    )
}

pub async fn event(call: &Call, arguments: MoveEntry) -> Result<Plan<Moved>> {
    if let Some(noun) = id::kind_of(&arguments.id)
        .filter(|&kind| kind != Kind::Event)
        .map(Kind::noun)
    {
        return fail(match call.config().extra_tools && noun == "task" {
            true => "That is a task. Use move_task.".to_owned(),
            false => format!(
                "Only events can be moved. Use create_{noun} in the other calendar, then delete_{noun}."
            ),
        });
    }
    let (from, calendar) = ends(call, Kind::Event, &arguments).await?;
    relocate(call, Kind::Event, from, &calendar).await
}

pub async fn task(call: &Call, arguments: MoveEntry) -> Result<Plan<Moved>> {
    let call = &call.drafting();
    let (from, calendar) = ends(call, Kind::Task, &arguments).await?;
    let own = relocate(call, Kind::Task, from.clone(), &calendar).await?;
    if call
        .read(&from, Kind::Task)
        .await?
        .0
        .main_details()
        .parent()
        .is_some()
    {
        call.note(
            "Its parent stays behind, and task apps link a subtask only within one calendar.",
        );
    }
    let plan = async |call: &Call, place| relocate(call, Kind::Task, place, &calendar).await;
    let (id, along) = (
        id::series(Kind::Task, &from.calendar, from.name()),
        SubtaskAction {
            verbs: ("Move", ""),
            noun: "move",
            wanted: |_: &Task| true,
            plan,
        },
    );
    subtasks::take_along(call, (&from, own), along, |result| Moved {
        moved: false,
        id,
        ..result
    })
    .await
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
        return fail(format!(
            "The {noun} is already in that calendar. To change its time, use update_{noun}."
        ));
    }
    Ok((from, calendar))
}

async fn relocate(
    call: &Call,
    kind: Kind,
    from: Place,
    calendar: &Rc<Calendar>,
) -> Result<Plan<Moved>> {
    let (held, current) = WriteTarget::read(call, &from, kind).await?;
    call.note_guessed_zone(&held.entry);
    let entry = &held.entry;
    let to = landing(call, entry, &from.calendar, from.moved_to(calendar))?;
    let result = Moved {
        moved: true,
        id: id_of(&to, entry, None),
        from: from.calendar.id().to_owned(),
        to: to.calendar.id().to_owned(),
    };
    let (write, warnings) = plan_move(call, &held, current, to.clone(), None).await?;
    warnings.iter().for_each(|warning| call.note(*warning));
    let subject = question::subject(call, &from, entry, &entry.schedule.whole());
    let mut sentences = vec![format!("Move {subject} to calendar {}?", to.calendar.id())];
    sentences.extend(whose_copy(&held));
    let vanishing = WriteTarget::vanishing(call, &to, Some(is_hidden_in_shares(entry))).await?;
    let is_for_good = vanishing.is_some() || goes_to_owners_trash(&held, &from, &to);
    sentences.extend(
        [NOBODY_IS_NOTIFIED]
            .into_iter()
            .chain(warnings)
            .map(str::to_owned)
            .chain(vanishing),
    );
    Ok(Plan::write(write, |_| result)
        .asking(Asking::Always, entry.main_details(), sentences.join(" "))
        .partly_for_good(is_for_good))
}

impl ToolResult for Moved {}
