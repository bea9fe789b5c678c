//! complete_task.

use super::others::Held;
use super::question::{self, Confirmable};
use super::subtasks;
use crate::calendar::clock::Instant;
use crate::calendar::details::Text;
use crate::calendar::{Kind, Occurrence, edit};
use crate::machine::error::Result;
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show};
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

pub async fn task(call: &Call, arguments: CompleteTask) -> Result<Plan<Completed>> {
    let (place, slot) = call.resolve(&arguments.id, Kind::Task).await?;
    let (held, current) = Held::read(call, &place, Kind::Task).await?;
    let entry = &held.entry;
    let slot = if entry.schedule.recurs() { slot } else { locate(entry, slot)?.slot };
    let done = arguments.done.unwrap_or(true);
    let outcome = if done { edit::complete } else { edit::reopen }(entry, slot, held.editing(call))?;

    let (described, subject) = &outcome.subject;
    let task = show(call, &place, described, subject, Depth::LISTING).await;
    let next = match &outcome.next {
        Some(next) => Some(show(call, &place, &outcome.entry, next, Depth::LISTING).await),
        None => None,
    };
    let completed = described.details(subject).completed().filter(|_| done).map(Instant::iso_with_millis);
    let result = Completed {
        id: task.id.clone(),
        status: if done { "COMPLETED" } else { "NEEDS-ACTION" },
        completed,
        task,
        next,
    };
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
        return Ok(Plan::answer(result));
    }
    outcome.followed.iter().for_each(|followed| call.note(followed.to_string()));
    if done && !entry.schedule.recurs() && entry.main_details().text(Text::Rule).is_some() {
        call.note("The task has a rule but no date to repeat from, so it will not come again. To repeat it, reopen it and give it a `due`.");
    }
    let (open, closed) = subtasks::count(call, &place, entry).await;
    if done && outcome.next.is_none() && open > 0 {
        call.note(format!("Left open: {}.", counted(open, "subtask")));
    } else if (!done || outcome.next.is_some()) && closed > 0 {
        call.note(format!("The task is open again, but not {} under it.", counted(closed, "completed subtask")));
    }
    let others = held.others(call, Some(&outcome.entry));
    others.note(call);
    let question = || {
        let subject = question::subject(call, &place, described, subject);
        format!("{} {subject}? {}", if done { "Complete" } else { "Reopen" }, question::consequences(call, &others))
    };
    let write = Plan::write(Kind::Task, Operation::Replace { current, bytes }, |_| result);
    Ok(write.with_notice(others.notice).asking(others.asking(true), described.details(subject), question))
}
