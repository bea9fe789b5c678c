//! The step that moves an entry to another calendar, for a move and for its undo.

use super::target::{WriteTarget, is_hidden_in_shares, is_in_nextcloud_share};
use crate::calendar::{Entry, edit};
use crate::dav::href::Name;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::query::Call;
use crate::machine::write::question::{Consequences, Loss};
use crate::machine::write::{Current, Notice, Operation, Write};

const DISCARDS_A_VERSION: &str = "An earlier version of the entry, which was deleted from that \
    calendar, is removed from the trash bin for good.";
const CHANGES_OWNER: &str = "Warning: that calendar has another owner, and the server delivers \
    replies and updates only to a person's own calendars. Later ones may not reach this entry.";

/// Where `entry` really ends up if it is moved to `asked`. Some servers name it after its UID.
pub fn landing_place(call: &Call, entry: &Entry, from: &Calendar, asked: Place) -> Result<Place> {
    if !call.discovery(from).quirks.moves_to_uid || from.account() != asked.calendar.account() {
        return Ok(asked);
    }
    let uid = entry.main_details().uid();
    match uid.and_then(|uid| Place::new(&asked.calendar, Name::from_decoded(&uid.file_name()))) {
        Some(place) => Ok(place),
        None => fail(
            "This server names a moved entry after its UID, and this one's UID cannot be a name. \
             Use the server's own app.",
        ),
    }
}

/// The step that moves an entry, with what its question must warn of. An undo gives the `original`
/// bytes that the entry had at `to`.
pub async fn move_step(
    call: &Call,
    target: &WriteTarget,
    current: Current,
    to: Place,
    original: Option<&[u8]>,
) -> Result<(Write, Consequences)> {
    let entry = &target.entry;
    let leaves_account = current.place().calendar.account() != to.calendar.account();
    let copy = if leaves_account {
        require_copyable(call, target, &to).await?;
        Some(match original {
            Some(original) => original.to_vec(),
            None => copy_for(call, entry, &to.calendar)?,
        })
    } else {
        (!entry.has_attendees()).then(|| current.bytes().to_vec())
    };
    if call.reader().exists(&to).await? {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the calendar {} already has an entry under the same name. List it to see \
             whether it is this one.",
            to.calendar.id()
        )));
    }
    let versions = [copy.as_deref().unwrap_or(current.bytes())];
    let trash = call.caldav().trash_action(&to, &versions).await?;

    let mut consequences = Consequences::default();
    if trash.discards_other_than(&versions) {
        consequences.warnings.push(DISCARDS_A_VERSION);
    }
    // A move to another account deletes the original.
    if leaves_account && target.ownership.is_nextcloud_share {
        consequences.losses.push(Loss::InOwnersTrash);
    }
    if original.is_none() && entry.has_attendees() && target.discovery.schedules() != Some(false) {
        let destination = call.caldav().ownership(&to.calendar).await?;
        if destination.owner != target.ownership.owner {
            consequences.warnings.push(CHANGES_OWNER);
        }
    }
    let operation = Operation::Move {
        current,
        to,
        copy,
        trash,
    };
    let write = Write::new(entry.schedule.kind, operation, Notice::None);
    Ok((write, consequences))
}

/// Refuses a move to another account that would lose something, since it is a copy and a delete.
async fn require_copyable(call: &Call, target: &WriteTarget, to: &Place) -> Result<()> {
    target.require_whole()?;
    let reason = if target.entry.has_attendees() {
        "would cancel the meeting for its attendees. Leave it where it is."
    } else if !edit::managed_attachments(&target.entry).is_empty() {
        "would make this server delete the entry's attached files. Save them and remove them \
         from the entry in a calendar app first, or leave it where it is."
    } else if is_hidden_in_shares(&target.entry) && is_in_nextcloud_share(call, to).await? {
        "is safe only if the copy can be read, and in somebody else's calendar that server \
         (Nextcloud) hides a private entry from the user too. Set private to false first, or \
         choose another calendar."
    } else {
        return Ok(());
    };
    fail(format!(
        "A move to another account is a copy and a delete, which {reason}"
    ))
}

/// What to store in another account. For a server that would give a floating time a zone of its own
/// choosing, the copy gets the user's.
fn copy_for(call: &Call, entry: &Entry, destination: &Calendar) -> Result<Vec<u8>> {
    if !call.discovery(destination).quirks.zones_floating_times {
        return Ok(entry.document.to_bytes());
    }
    let zoned = edit::with_zone(entry, call.editing(destination))?;
    Ok(zoned.document.to_bytes())
}
