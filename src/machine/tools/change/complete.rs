//! complete_task.

use super::question::{self, Confirmable};
use super::subtasks::{self, Count, SubtaskAction};
use super::target::WriteTarget;
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::TextField;
use crate::calendar::{Kind, Occurrence, edit};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Depth, EntryView, counted};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show};
use crate::machine::query::subtasks::Task;
use crate::machine::write::Plan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[derive(Deserialize, JsonSchema)]
pub struct CompleteTask {
    id: String,
    /// Default true
    done: Option<bool>,
    /// Reopens it instead, as done false does alone
    reopen: Option<bool>,
    /// Also all tasks under it. When a repeating task moves on, they are reopened
    #[serde(default)]
    with_subtasks: bool,
    #[serde(flatten)]
    _confirmable: Confirmable,
    /// The arguments whose `false` was taken for a filler.
    #[schemars(skip)]
    ignored: Vec<String>,
}

impl CompleteTask {
    /// Whether the task is to be completed. Here a `false` that is wrongly ignored would do the opposite of what was
    /// meant, so `done: false` counts as a filler only beside `reopen: false`.
    fn completes(&self, call: &Call) -> Result<bool> {
        let was_ignored = |name| self.ignored.iter().any(|ignored| ignored == name);
        let as_given = |name, value: Option<bool>| value.or(was_ignored(name).then_some(false));
        match (as_given("done", self.done), as_given("reopen", self.reopen)) {
            (Some(true), Some(true)) => {
                fail("`done` and `reopen` are both true. Set only the one that you mean.")
            }
            (_, Some(true)) => Ok(false),
            (Some(false), Some(false)) => {
                call.note("`done` and `reopen` are both false, which counts as giving neither. To reopen a task, set `reopen` to true.");
                Ok(true)
            }
            (Some(false), None) if was_ignored("done") => fail(
                "Beside blank arguments, `done`: false may be a filler. Set `done` to true to complete the task, or `reopen` to true to reopen it.",
            ),
            (done, _) => Ok(done.unwrap_or(true)),
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Completed {
    id: String,
    status: &'static str,
    completed: Option<String>,
    task: EntryView,
    next: Option<EntryView>,
}

pub async fn task(call: &Call, arguments: CompleteTask) -> Result<Plan<Completed>> {
    let (done, with_subtasks) = (arguments.completes(call)?, arguments.with_subtasks);
    let (place, slot) = call.resolve(&arguments.id, Kind::Task).await?;
    let call = &if with_subtasks {
        call.drafting()
    } else {
        call.clone()
    };
    let Ticked {
        plan,
        closes,
        repeats,
    } = complete(call, place.clone(), slot, done, !with_subtasks).await?;
    let was_so = plan.steps.is_empty();
    // Repeating the call for a task that has moved on must not reopen what has been done since.
    let plan = match with_subtasks && !(was_so && done && !closes) {
        true => along_with_subtasks(call, (&place, slot), plan, done, closes).await?,
        false => plan,
    };
    if was_so {
        let state = if done { "completed" } else { "open" };
        let outcome = if plan.steps.is_empty() {
            "nothing was written"
        } else {
            "only its subtasks change"
        };
        let hint = " To bring an occurrence back, give the id that completing it returned.";
        let hint = if !done && slot.is_none() && repeats {
            hint
        } else {
            ""
        };
        call.note(format!("The task was already {state}, so {outcome}.{hint}"));
    }
    Ok(plan)
}

async fn along_with_subtasks(
    call: &Call,
    (place, slot): (&Place, Option<When>),
    own: Plan<Completed>,
    done: bool,
    closes: bool,
) -> Result<Plan<Completed>> {
    let (entry, _) = call.read(place, Kind::Task).await?;
    let as_it_is = locate(&entry, slot).or_else(|_| locate(&entry, None))?;
    let (task, is_open) = (
        show(call, place, &entry, &as_it_is, Depth::LISTING).await,
        entry.details(&as_it_is).is_open(),
    );
    if done && !closes && subtasks::count(call, place, &entry).await.all > 0 {
        call.note(
            "The task repeats, so no subtask is completed: open ones stay open, and completed ones are reopened.",
        );
    }
    let along = SubtaskAction {
        verbs: (
            if done { "Complete" } else { "Reopen" },
            if done && !closes { "reopen " } else { "" },
        ),
        noun: if closes { "completion" } else { "reopening" },
        wanted: |task: &Task| {
            if closes {
                task.is_open
            } else {
                task.is_completed
            }
        },
        plan: async |call: &Call, place| {
            let subtask = complete(call, place, None, closes, false).await?;
            if closes && !subtask.closes {
                call.note("It repeats, so one occurrence is completed and it stays open.");
            }
            Ok(subtask.plan)
        },
    };
    let unchanged = move |_| Completed {
        id: task.id.clone(),
        status: status(!is_open),
        completed: None,
        task,
        next: None,
    };
    subtasks::take_along(call, (place, own), along, unchanged).await
}

fn status(is_done: bool) -> &'static str {
    if is_done { "COMPLETED" } else { "NEEDS-ACTION" }
}

struct Ticked {
    /// It has no steps if the task already is so.
    plan: Plan<Completed>,
    closes: bool,
    repeats: bool,
}

/// `is_alone` unless its subtasks follow.
async fn complete(
    call: &Call,
    place: Place,
    slot: Option<When>,
    done: bool,
    is_alone: bool,
) -> Result<Ticked> {
    let (held, current) = WriteTarget::read(call, &place, Kind::Task).await?;
    let entry = &held.entry;
    let slot = if entry.schedule.recurs() {
        slot
    } else {
        locate(entry, slot)?.slot
    };
    let outcome =
        if done { edit::complete } else { edit::reopen }(entry, slot, held.editing(call))?;

    let (described, subject) = &outcome.subject;
    let task = show(call, &place, described, subject, Depth::LISTING).await;
    let next = match &outcome.next {
        Some(next) => Some(show(call, &place, &outcome.entry, next, Depth::LISTING).await),
        None => None,
    };
    let completed = described
        .details(subject)
        .completed()
        .filter(|_| done)
        .map(Instant::iso_with_millis);
    let result = Completed {
        id: task.id.clone(),
        status: status(done),
        completed,
        task,
        next,
    };
    if outcome.others > 0 {
        call.note(match done {
            true => format!(
                "Passed over: {}.",
                counted(outcome.others, "missed occurrence")
            ),
            false => format!(
                "Open again too, even if done: {}.",
                counted(outcome.others, "later occurrence")
            ),
        });
    }
    let today = call.viewer().wall(call.now).day_number();
    let is_today = |occurrence: &Occurrence| {
        occurrence
            .anchor()
            .is_some_and(|when| call.viewer().wall_of(when).day_number() == today)
    };
    if slot.is_none() && !is_today(subject) && outcome.next.as_ref().is_some_and(is_today) {
        call.note(
            "Today's occurrence is still open. If that was the one done, complete `next` too.",
        );
    }
    let (closes, repeats) = (done && outcome.next.is_none(), entry.schedule.recurs());
    let bytes = outcome.entry.document.to_bytes();
    if bytes == current.bytes() {
        return Ok(Ticked {
            plan: Plan::answer(result),
            closes,
            repeats,
        });
    }
    outcome
        .side_effects
        .iter()
        .for_each(|followed| call.note(followed.to_string()));
    if done && !entry.schedule.recurs() && entry.main_details().text(TextField::Rule).is_some() {
        call.note("The task has a rule but no date to repeat from, so it will not come again. To repeat it, reopen it and give it a `due`.");
    }
    let under = if is_alone {
        subtasks::count(call, &place, entry).await
    } else {
        Count::default()
    };
    if done && under.open > 0 {
        let way = if closes {
            " `with_subtasks` completes them too."
        } else {
            ""
        };
        call.note(format!(
            "Left open: {}.{way}",
            counted(under.open, "subtask")
        ));
    }
    if !closes && under.completed > 0 {
        call.note(format!(
            "The task is open again, but not {} under it.",
            counted(under.completed, "completed subtask")
        ));
    }
    let (write, others) = held.replacement(call, current, &outcome.entry)?;
    others.note(call);
    let question = {
        let subject = question::subject(call, &place, described, subject);
        format!(
            "{} {subject}? {}",
            if done { "Complete" } else { "Reopen" },
            question::consequences(call, &others)
        )
    };
    let plan = Plan::write(write, |_| result).asking(
        others.asking(true),
        described.details(subject),
        question,
    );
    Ok(Ticked {
        plan,
        closes,
        repeats,
    })
}

impl ToolResult for Completed {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.task.shorten(shortener.depth());
        if let Some(next) = &mut self.next {
            next.shorten(shortener.depth());
        }
    }
}
