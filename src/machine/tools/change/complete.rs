//! complete_task.

use super::others::Held;
use super::question::{self, Confirmable};
use super::subtasks::{self, Along};
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::Text;
use crate::calendar::{Kind, Occurrence, edit};
use crate::dav::registry::Place;
use crate::machine::error::Result;
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show};
use crate::machine::query::subtasks::Task;
use crate::machine::view::{Depth, EntryView, counted};
use crate::machine::write::{Operation, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct CompleteTask {
    id: String,
    /// false reopens it. Default true
    done: Option<bool>,
    /// Also all tasks under it. When a repeating task moves on, they are reopened
    #[serde(default)]
    with_subtasks: bool,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Completed {
    id: String,
    status: &'static str,
    completed: Option<String>,
    task: EntryView,
    next: Option<EntryView>,
}

pub async fn task(call: &Call, CompleteTask { id, done, with_subtasks, .. }: CompleteTask) -> Result<Plan<Completed>> {
    let (done, (place, slot)) = (done.unwrap_or(true), call.resolve(&id, Kind::Task).await?);
    if !with_subtasks {
        return Ok(complete(call, place, slot, done, true).await?.0);
    }
    let call = &call.drafting();
    let (own, closes) = complete(call, place.clone(), slot, done, false).await?;
    // Repeating the call for a task that has moved on must not reopen what has been done since.
    if own.steps.is_empty() && done && !closes {
        return Ok(own);
    }
    let (entry, _) = call.read(&place, Kind::Task).await?;
    let as_it_is = locate(&entry, slot).or_else(|_| locate(&entry, None))?;
    let (task, is_open) =
        (show(call, &place, &entry, &as_it_is, Depth::LISTING).await, entry.details(&as_it_is).is_open());
    let along = Along {
        verbs: (if done { "Complete" } else { "Reopen" }, if done && !closes { "reopen " } else { "" }),
        wanted: |task: &Task| if closes { task.is_open } else { task.is_completed },
        plan: async |call: &Call, place| Ok(complete(call, place, None, closes, false).await?.0),
    };
    let unchanged =
        move |_| Completed { id: task.id.clone(), status: status(!is_open), completed: None, task, next: None };
    subtasks::take_along(call, (&place, own), along, unchanged).await
}

fn status(is_done: bool) -> &'static str {
    if is_done { "COMPLETED" } else { "NEEDS-ACTION" }
}

/// `is_alone` unless its subtasks follow. Also tells whether the task is then closed.
async fn complete(
    call: &Call,
    place: Place,
    slot: Option<When>,
    done: bool,
    is_alone: bool,
) -> Result<(Plan<Completed>, bool)> {
    let (held, current) = Held::read(call, &place, Kind::Task).await?;
    let entry = &held.entry;
    let slot = if entry.schedule.recurs() { slot } else { locate(entry, slot)?.slot };
    let outcome = if done { edit::complete } else { edit::reopen }(entry, slot, held.editing(call))?;

    let (described, subject) = &outcome.subject;
    let task = show(call, &place, described, subject, Depth::LISTING).await;
    let next = match &outcome.next {
        Some(next) => Some(show(call, &place, &outcome.entry, next, Depth::LISTING).await),
        None => None,
    };
    let completed = described.details(subject).completed().filter(|_| done).map(Instant::iso_with_millis);
    let result = Completed { id: task.id.clone(), status: status(done), completed, task, next };
    if outcome.others > 0 {
        call.note(match done {
            true => format!("Passed over: {}.", counted(outcome.others, "missed occurrence")),
            false => format!("Open again too, even if done: {}.", counted(outcome.others, "later occurrence")),
        });
    }
    let today = call.viewer().wall(call.now).day_number();
    let is_today = |occurrence: &Occurrence| {
        occurrence.anchor().is_some_and(|when| call.viewer().wall_of(when).day_number() == today)
    };
    if slot.is_none() && !is_today(subject) && outcome.next.as_ref().is_some_and(is_today) {
        call.note("Today's occurrence is still open. If that was the one done, complete `next` too.");
    }
    let closes = done && outcome.next.is_none();
    let bytes = outcome.entry.document.to_bytes();
    if bytes == current.bytes() {
        let hint = if !done && slot.is_none() && entry.schedule.recurs() {
            " To bring an occurrence back, give the id that completing it returned."
        } else {
            ""
        };
        call.note(format!(
            "The task was already {}, so nothing was written.{hint}",
            if done { "completed" } else { "open" }
        ));
        return Ok((Plan::answer(result), closes));
    }
    outcome.followed.iter().for_each(|followed| call.note(followed.to_string()));
    if done && !entry.schedule.recurs() && entry.main_details().text(Text::Rule).is_some() {
        call.note("The task has a rule but no date to repeat from, so it will not come again. To repeat it, reopen it and give it a `due`.");
    }
    let (open, closed) = if is_alone { subtasks::count(call, &place, entry).await } else { (0, 0) };
    if closes && open > 0 {
        call.note(format!("Left open: {}. `with_subtasks` completes them too.", counted(open, "subtask")));
    } else if !closes && closed > 0 {
        call.note(format!("The task is open again, but not {} under it.", counted(closed, "completed subtask")));
    }
    let others = held.others(call, Some(&outcome.entry));
    others.note(call);
    let question = {
        let subject = question::subject(call, &place, described, subject);
        format!("{} {subject}? {}", if done { "Complete" } else { "Reopen" }, question::consequences(call, &others))
    };
    let write = Plan::write(Kind::Task, Operation::Replace { current, bytes }, |_| result);
    Ok((write.with_notice(others.notice).asking(others.asking(true), described.details(subject), question), closes))
}
