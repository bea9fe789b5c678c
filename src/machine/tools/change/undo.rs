//! undo_change.

use super::others::{Held, NOBODY_IS_NOTIFIED, Others};
use super::question::{self, Confirmable};
use super::relocate::{landing, plan_move};
use super::several::Several;
use crate::calendar::clock::When;
use crate::calendar::fingerprint::same_content;
use crate::calendar::{Entry, edit};
use crate::dav::id;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::history::{Action, Change, ChangeStep, Link};
use crate::machine::query::Call;
use crate::machine::query::selection::id_of;
use crate::machine::runtime::join_all;
use crate::machine::view::counted;
use crate::machine::write::{Asking, Current, Notice, Operation, Plan, require_writable};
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

/// Why a step is not reversed.
enum Obstacle {
    NeverApplied,
    AlreadyUndone(&'static str),
    Refused(ToolError),
}

impl<E: Into<ToolError>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

pub async fn change(call: &Call, arguments: UndoChange) -> Result<Plan<Undone>> {
    let change = call.recall(arguments.change_id.as_deref()).await?;
    let heading = format!("Undo the change of {}", call.viewer().spoken(When::At(change.at)));
    let plan = match change.steps.as_slice() {
        [only] => reverse(call, only, &format!("{heading}, by")).await,
        steps => reverse_all(&call.drafting(), steps, &heading).await,
    };
    let undoes = Some(Link { id: change.id.clone(), revives: change.undoes.as_ref().map(|link| link.id.clone()) });
    match plan {
        Ok(plan) => Ok(Plan { undoes, ..plan }),
        Err(Obstacle::NeverApplied) => never_applied(call, &change),
        Err(Obstacle::AlreadyUndone(text)) => fail(text),
        Err(Obstacle::Refused(error)) => Err(error),
    }
}

/// The last first, passing over those that a crash kept from being written or an earlier undo has reversed.
async fn reverse_all(call: &Call, steps: &[ChangeStep], heading: &str) -> Result<Plan<Undone>, Obstacle> {
    let (mut several, mut count, mut obstacle) = (Several::default(), 0, Obstacle::NeverApplied);
    for (step, plan) in steps.iter().rev().zip(join_all(steps.iter().rev().map(|step| reverse(call, step, "By"))).await)
    {
        match plan {
            Ok(plan) => count += several.add(call, plan).map(|_| 1)?,
            Err(Obstacle::NeverApplied) => {}
            Err(Obstacle::AlreadyUndone(_)) => {
                obstacle = Obstacle::AlreadyUndone("That change has been undone already.")
            }
            Err(Obstacle::Refused(error)) => {
                let Some(place) = call.recorded_place(&step.record, &step.record.calendar) else {
                    return Err(error.into());
                };
                let id = id::series(step.kind, &place.calendar, place.name());
                if step.record.confirmed || error.kind != ErrorKind::Conflict {
                    return Err(error.about(&id).into());
                }
                call.note(format!("{id} is left as it is: its write was never confirmed, and it has changed since."));
            }
        }
    }
    if count == 0 {
        return Err(obstacle);
    }
    let heading = format!("{heading}, in {}?", counted(count, "write"));
    Ok(several
        .into_plan(call, Asking::Always, &heading, |verdicts| Undone { undone: verdicts.failure.is_none(), id: None }))
}

/// The question begins with `opening`.
async fn reverse(call: &Call, change: &ChangeStep, opening: &str) -> Result<Plan<Undone>, Obstacle> {
    let record = &change.record;
    let place = place_in(call, &record.calendar, change)?;
    let before = || {
        Entry::parse(&change.before, call.viewer()).map_err(|reason| {
            ErrorKind::Disk.error(format!("The saved entry cannot be read: {reason}. Import its .ics by hand."))
        })
    };
    let describe = |place: &Place, entry: &Entry| question::subject(call, place, entry, &entry.schedule.whole());

    let mut is_quiet = false;
    let (write, held, restored, action) = match record.action {
        Action::Create if !record.confirmed && !call.exists(&place).await? => return Err(Obstacle::NeverApplied),
        Action::Create => {
            let (held, current) = as_it_was_left(call, &place, change).await?;
            let action = format!("deleting {}", describe(&place, &held.entry));
            (Operation::Delete { current, farewell: None }, held, None, action)
        }
        Action::Edit => {
            let (held, current) = as_it_was_left(call, &place, change).await?;
            let (earlier, edited) = (before()?, &held.entry);
            let entry = edit::restore(&earlier, edited, held.editing(call))?;
            held.require_sendable(&entry)?;
            let action = format!(
                "reversing that one edit to {}{}",
                describe(&place, edited),
                comes_back(call, &earlier, edited)
            );
            (Operation::Replace { current, bytes: entry.document.to_bytes() }, held, Some(entry), action)
        }
        Action::Delete if call.exists(&place).await? => {
            return Err(match record.confirmed {
                true => Obstacle::AlreadyUndone(
                    "The entry is there: the delete was already undone, or another entry has its place. List the calendar to see.",
                ),
                false => Obstacle::NeverApplied,
            });
        }
        Action::Delete => {
            let held = Held::new(call, &place, before()?).await?;
            let action = format!("restoring {}", describe(&place, &held.entry));
            let revived = edit::revive(&held.entry, held.editing(call))?;
            let bytes = revived.map_or_else(|| change.before.clone(), |entry| entry.document.to_bytes());
            (Operation::Create { place, bytes, name_is_new: false }, held, None, action)
        }
        Action::Move => {
            is_quiet = true;
            let moved = place_in(call, record.destination.as_deref().unwrap_or_default(), change)?;
            let moved = landing(call, &before()?, &place.calendar, moved)?;
            if !record.confirmed && !call.exists(&moved).await? {
                return Err(Obstacle::NeverApplied);
            }
            let (held, current) = as_it_was_left(call, &moved, change).await?;
            let (entry, home) = (&held.entry, place.calendar.id().to_owned());
            if !record.confirmed && !entry.has_attendees() && call.holds(&place, &change.before).await? {
                let action = format!(
                    "deleting a copy, {}, since the move never took the original from {home}",
                    describe(&moved, entry)
                );
                (Operation::Delete { current, farewell: None }, held, None, action)
            } else {
                let action = format!("moving {} back to calendar {home}", describe(&moved, entry));
                (
                    plan_move(call, entry, current, landing(call, entry, &moved.calendar, place)?).await?,
                    held,
                    None,
                    action,
                )
            }
        }
    };

    let others = Some(held.others(call, restored.as_ref())).filter(|_| !is_quiet);
    let notice = others.as_ref().map_or(Notice::None, |others| others.notice);
    let mut sentences = vec![
        format!("{opening} {action}?"),
        others.as_ref().map_or_else(|| NOBODY_IS_NOTIFIED.to_owned(), Others::sentences),
    ];
    others.iter().for_each(|others| others.note(call));
    let mut warn = |applies: bool, warning: &str| {
        if applies {
            sentences.push(warning.to_owned());
            call.note(warning);
        }
    };
    warn(notice == Notice::Sent, "Notices that were already sent cannot be recalled.");
    let is_unanswered = held.entry.main_details().has_replied(&held.custody.sender, "NEEDS-ACTION");
    warn(
        record.action == Action::Delete && notice == Notice::Sent && is_unanswered,
        "The organiser may go on seeing the invitation as declined, until it is answered.",
    );
    let result = Undone { undone: true, id: write.result().map(|(place, _)| id_of(place, &held.entry, None)) };
    Ok(Plan::write(change.kind, write, |_| result).with_notice(notice).asking(
        Asking::Always,
        held.entry.main_details(),
        sentences.join(" "),
    ))
}

/// Settles a change whose outcome was not known.
fn never_applied<T>(call: &Call, change: &Change) -> Result<T> {
    call.forget(change);
    fail(format!(
        "Change {} was never confirmed by the server, and the calendar is as it was before it, so there is nothing to undo. \
         Another undo without `change_id` would reach the change before that one.",
        change.id
    ))
}

fn place_in(call: &Call, calendar_id: &str, change: &ChangeStep) -> Result<Place> {
    let Some(place) = call.recorded_place(&change.record, calendar_id) else {
        return fail(match call.gaps().first() {
            Some(gap) => format!("That change was in none of the calendars that were found. {}", gap.note),
            None => "That change was in a calendar that is gone, or that CALDAV_CALENDARS does not allow. Allow it to undo the change.".to_owned(),
        });
    };
    require_writable(&place.calendar)?;
    Ok(place)
}

/// By content, because ETags can recur.
async fn as_it_was_left(call: &Call, place: &Place, change: &ChangeStep) -> Result<(Held, Current), Obstacle> {
    let (held, current) = match (Held::read(call, place, change.kind).await, change.record.action) {
        (Err(error), Action::Create) if error.kind == ErrorKind::NotFound => {
            return Err(Obstacle::AlreadyUndone(
                "The entry was not found: the create was already undone, or it has been deleted or moved.",
            ));
        }
        (Err(error), Action::Move) if error.kind == ErrorKind::NotFound && is_back(call, change).await? => {
            return Err(Obstacle::AlreadyUndone("The entry is back where it was: the move has been undone."));
        }
        (read, _) => read?,
    };
    // Undoing a later answer to one occurrence leaves an override that says no more than its series.
    let with_such_overrides = || {
        let left = Entry::parse(&change.record.after, call.viewer()).ok().filter(Entry::has_attendees)?;
        edit::with_overrides_of(&left, &held.entry, held.editing(call)).ok()
    };
    if same_content(current.bytes(), &change.record.after)
        || with_such_overrides().is_some_and(|left| same_content(current.bytes(), &left.document.to_bytes()))
    {
        Ok((held, current))
    } else if same_content(current.bytes(), &change.before) && !change.record.confirmed {
        Err(Obstacle::NeverApplied)
    } else if same_content(current.bytes(), &change.before) {
        Err(Obstacle::AlreadyUndone("The entry is already as it was before that change: it has been undone."))
    } else {
        Err(ErrorKind::Conflict.error("The entry has changed since, and undoing would erase that. Undo later changes first, or get the entry and change it by hand.").into())
    }
}

async fn is_back(call: &Call, moved: &ChangeStep) -> Result<bool> {
    call.holds(&place_in(call, &moved.record.calendar, moved)?, &moved.before).await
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
