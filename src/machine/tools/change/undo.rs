//! undo_change.

use super::question::{self, Confirmable};
use super::relocate::{landing, plan_move};
use crate::calendar::clock::When;
use crate::calendar::details::Audience;
use crate::calendar::fingerprint::same_content;
use crate::calendar::{Entry, edit};
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::history::{Action, Change, Link};
use crate::machine::query::Call;
use crate::machine::query::selection::id_of;
use crate::machine::write::{Current, Operation, Plan, require_writable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct UndoChange {
    /// From a write's result. Default: the latest change not yet undone. To redo, give an undo's own
    change_id: Option<String>,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Undone {
    undone: bool,
    id: Option<String>,
}

pub async fn change(call: &Call, arguments: UndoChange) -> Result<Plan<Undone>> {
    let change = call.recall(arguments.change_id.as_deref()).await?;
    let record = &change.record;
    let place = place_in(call, &record.calendar, &change)?;
    let before = || {
        Entry::parse(&change.before, call.viewer()).map_err(|reason| {
            ErrorKind::Disk.error(format!("The saved entry cannot be read: {reason}. Import its .ics by hand."))
        })
    };
    let describe = |place: &Place, entry: &Entry| question::subject(call, place, entry, &entry.schedule.whole());

    let (write, entry, action) = match record.action {
        Action::Create => {
            let (entry, current) = as_it_was_left(call, &place, &change).await?;
            let action = format!("deleting {}", describe(&place, &entry));
            (Operation::Delete { current }, entry, action)
        }
        Action::Edit => {
            let (edited, current) = as_it_was_left(call, &place, &change).await?;
            let entry = edit::restore(&before()?, &edited, call.editing())?;
            let action = format!(
                "reversing that one edit to {}{}",
                describe(&place, &edited),
                comes_back(call, &entry, &edited)
            );
            (Operation::Replace { current, bytes: entry.document.to_bytes() }, entry, action)
        }
        Action::Delete if call.exists(&place).await? => {
            return fail(
                "The entry is there: the delete never happened, was already undone, or another entry has its place. List the calendar to see.",
            );
        }
        Action::Delete => {
            let entry = before()?;
            let action = format!("restoring {}", describe(&place, &entry));
            (Operation::Create { place, bytes: change.before.clone(), name_is_new: false }, entry, action)
        }
        Action::Move => {
            let moved = place_in(call, record.destination.as_deref().unwrap_or_default(), &change)?;
            let moved = landing(call, &before()?, moved)?;
            let (entry, current) = as_it_was_left(call, &moved, &change).await?;
            let action = format!("moving {} back to calendar {}", describe(&moved, &entry), place.calendar.id());
            (plan_move(call, &entry, current, landing(call, &entry, place)?).await?, entry, action)
        }
    };

    let audience =
        if record.action == Action::Move { Audience::Nobody } else { Audience::of(&entry, &call.discovery.own) };
    let mut question = format!(
        "Undo the change of {}, by {action}? {}",
        call.viewer().spoken(When::At(change.at)),
        question::notices(call, audience)
    );
    if audience != Audience::Nobody {
        let warning = "Notices that were already sent cannot be recalled.";
        question = format!("{question} {warning}");
        call.note(warning);
    }
    let result = Undone { undone: true, id: write.result().map(|(place, _)| id_of(place, &entry, None)) };
    let mut plan = Plan::write(change.kind, write, |_| result).asking(Some(question));
    plan.undoes = Some(Link { id: change.id.clone(), revives: record.undoes.as_ref().map(|link| link.id.clone()) });
    Ok(plan)
}

fn place_in(call: &Call, path: &str, change: &Change) -> Result<Place> {
    let calendar = call.discovery.registry.at_path(path);
    let Some(place) = calendar.and_then(|calendar| Place::new(calendar, Name::new(&change.record.name))) else {
        return fail(
            "That change was in a calendar that is gone, or that CALDAV_CALENDARS does not allow. Allow it to undo the change.",
        );
    };
    require_writable(&place.calendar)?;
    Ok(place)
}

/// By content, because ETags can recur.
async fn as_it_was_left(call: &Call, place: &Place, change: &Change) -> Result<(Entry, Current)> {
    let (entry, current) = call.read_for_write(place, change.kind).await?;
    if same_content(current.bytes(), &change.record.after) {
        Ok((entry, current))
    } else if same_content(current.bytes(), &change.before) {
        fail("The entry is already as it was before that change: it was undone, or never applied.")
    } else {
        Err(ErrorKind::Conflict.error("The entry has changed since, and undoing would erase that. Undo later changes first, or get the entry and change it by hand."))
    }
}

/// Names the first occurrence whose time the undo affects.
fn comes_back(call: &Call, earlier: &Entry, edited: &Entry) -> String {
    if earlier.schedule.recurs() && !edited.schedule.recurs() {
        return format!(", so that it repeats again ({})", question::size_of(earlier));
    }
    match earlier.schedule.first_difference(&edited.schedule) {
        Some(occurrence) => format!(
            ", which brings back {} {}",
            if occurrence.slot.is_some() { "the occurrence on" } else { "the time" },
            question::time_of(call, &occurrence)
        ),
        None => String::new(),
    }
}
