//! The tool complete_task.

use super::arguments::Confirmable;
use super::describe;
use super::subtasks::{self, SubtaskAction, Subtasks};
use super::target::WriteTarget;
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::TextField;
use crate::calendar::edit::{self, Completion};
use crate::calendar::{Kind, Occurrence};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Depth, EntryView, Shortener, ToolResult, counted};
use crate::machine::query::Call;
use crate::machine::query::selection::{locate, show};
use crate::machine::write::question::{Action, Deed, EntryQuestion};
use crate::machine::write::{Approval, Plan, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The arguments of complete_task.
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
    // The names of the arguments whose `false` was taken for a filler.
    #[schemars(skip)]
    ignored: Vec<String>,
}

/// The two states between which this tool switches a task.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Done,
    Open,
}

impl State {
    /// The STATUS of a task in this state.
    fn status(self) -> &'static str {
        match self {
            Self::Done => "COMPLETED",
            Self::Open => "NEEDS-ACTION",
        }
    }

    /// The change that leads to this state.
    fn action(self) -> Action {
        match self {
            Self::Done => Action::Complete,
            Self::Open => Action::Reopen,
        }
    }
}

impl CompleteTask {
    /// The state that the task is to get. Here a `false` that is wrongly ignored would do the
    /// opposite of what was meant, so `done: false` counts as a filler only beside `reopen: false`.
    fn goal(&self, call: &Call) -> Result<State> {
        let was_ignored = |name| self.ignored.iter().any(|ignored| ignored == name);
        let as_given = |name, value: Option<bool>| value.or(was_ignored(name).then_some(false));
        match (as_given("done", self.done), as_given("reopen", self.reopen)) {
            (Some(true), Some(true)) => {
                fail("`done` and `reopen` are both true. Set only the one that you mean.")
            }
            (_, Some(true)) => Ok(State::Open),
            (Some(false), Some(false)) => {
                call.note(
                    "`done` and `reopen` are both false, which counts as giving neither. To \
                     reopen a task, set `reopen` to true.",
                );
                Ok(State::Done)
            }
            (Some(false), None) if was_ignored("done") => fail(
                "Beside blank arguments, `done`: false may be a filler. Set `done` to true to \
                 complete the task, or `reopen` to true to reopen it.",
            ),
            (Some(false), None) => Ok(State::Open),
            (None | Some(true), _) => Ok(State::Done),
        }
    }
}

/// The result of complete_task.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Completed {
    id: String,
    status: &'static str,
    completed: Option<String>,
    task: EntryView,
    next: Option<EntryView>,
}

/// The plan for one task, with what it means for the tasks under it.
struct TaskPlan {
    /// The plan has no steps if the task already is in the state that was asked for.
    plan: Plan<Completed>,
    /// The state in which the task as a whole is left. A repeating task is still open when one
    /// occurrence is done and another follows.
    left: State,
    repeats: bool,
}

pub async fn task(call: &Call, arguments: CompleteTask) -> Result<Plan<Completed>> {
    let goal = arguments.goal(call)?;
    let subtasks = Subtasks::follow_if(arguments.with_subtasks);
    let (place, slot) = call.resolve(&arguments.id, Kind::Task).await?;
    let call = &subtasks.prepare(call);
    let TaskPlan {
        mut plan,
        left,
        repeats,
    } = switch(call, &place, slot, goal, subtasks).await?;
    let was_so_already = plan.steps.is_empty();
    // Repeating the call for a task that has moved on must not reopen what has been done since.
    let has_moved_on = was_so_already && left != goal;
    if subtasks == Subtasks::Follow && !has_moved_on {
        plan = include_subtasks(call, &place, slot, plan, goal, left).await?;
    }
    if was_so_already {
        let state = match goal {
            State::Done => "completed",
            State::Open => "open",
        };
        let outcome = if plan.steps.is_empty() {
            "nothing was written"
        } else {
            "only its subtasks change"
        };
        let mut note = format!("The task was already {state}, so {outcome}.");
        if goal == State::Open && slot.is_none() && repeats {
            note += " To bring an occurrence back, give the id that completing it returned.";
        }
        call.note(note);
    }
    Ok(plan)
}

/// Extends a task's plan, so that its subtasks get the state in which the task is `left`.
async fn include_subtasks(
    call: &Call,
    place: &Place,
    slot: Option<When>,
    plan: Plan<Completed>,
    goal: State,
    left: State,
) -> Result<Plan<Completed>> {
    let (entry, _) = call.read(place, Kind::Task).await?;
    let before = locate(&entry, slot).or_else(|_| locate(&entry, None))?;
    let task = show(call, place, &entry, &before, Depth::LISTING).await;
    let state_before = if entry.details(&before).is_open() {
        State::Open
    } else {
        State::Done
    };
    if left != goal && subtasks::count(call, place, &entry).await.all > 0 {
        call.note(
            "The task repeats, so no subtask is completed: open ones stay open, and completed \
             ones are reopened.",
        );
    }
    let to_subtasks = SubtaskAction {
        action: left.action(),
        plan: async |call: &Call, place: Place| {
            let subtask = switch(call, &place, None, left, Subtasks::Follow).await?;
            if subtask.left != left {
                call.note("It repeats, so one occurrence is completed and it stays open.");
            }
            Ok(subtask.plan)
        },
    };
    let if_stopped = move |_| Completed {
        id: task.id.clone(),
        status: state_before.status(),
        completed: None,
        task,
        next: None,
    };
    subtasks::include(call, place, plan, to_subtasks, if_stopped).await
}

/// Plans to complete or reopen one task, or its occurrence at `slot`.
async fn switch(
    call: &Call,
    place: &Place,
    slot: Option<When>,
    goal: State,
    subtasks: Subtasks,
) -> Result<TaskPlan> {
    let (target, current) = WriteTarget::read(call, place, Kind::Task).await?;
    let entry = &target.entry;
    let repeats = entry.schedule.recurs();
    let slot = if repeats {
        slot
    } else {
        locate(entry, slot)?.slot
    };
    let outcome = match goal {
        State::Done => edit::complete(entry, slot, target.editing(call))?,
        State::Open => edit::reopen(entry, slot, target.editing(call))?,
    };
    let left = if outcome.next.is_some() {
        State::Open
    } else {
        goal
    };

    let result = result_of(call, place, &outcome, goal).await;
    let summary = Summary::new(goal.action(), &result.id, result.task.when.as_deref());
    note_other_occurrences(call, &outcome, slot, goal);
    if outcome.entry.document.to_bytes() == current.bytes() {
        let plan = Plan::answer(result).with_summary(summary);
        return Ok(TaskPlan {
            plan,
            left,
            repeats,
        });
    }

    for side_effect in &outcome.side_effects {
        call.note(side_effect.to_string());
    }
    if goal == State::Done && !repeats && entry.main_details().text(TextField::Rule).is_some() {
        call.note(
            "The task has a rule but no date to repeat from, so it will not come again. To \
             repeat it, reopen it and give it a `due`.",
        );
    }
    if subtasks == Subtasks::Stay {
        note_subtasks_that_stay(call, &subtasks::count(call, place, entry).await, goal, left);
    }
    let (write, scheduling) = target.replacement(call, current, &outcome.entry)?;
    scheduling.note(call);
    let (described, subject) = &outcome.subject;
    let question = EntryQuestion {
        deed: match goal {
            State::Done => Deed::Complete,
            State::Open => Deed::Reopen,
        },
        subject: describe::subject(call, place, described, subject),
        details: Vec::new(),
        consequences: scheduling.consequences(),
    };
    let approval = Approval::needed_if(!scheduling.is_in_own_calendar());
    let plan = Plan::write(write, |_| result)
        .asking(approval, question)
        .with_summary(summary);
    Ok(TaskPlan {
        plan,
        left,
        repeats,
    })
}

async fn result_of(call: &Call, place: &Place, outcome: &Completion, goal: State) -> Completed {
    let (described, subject) = &outcome.subject;
    let task = show(call, place, described, subject, Depth::LISTING).await;
    let next = match &outcome.next {
        Some(next) => Some(show(call, place, &outcome.entry, next, Depth::LISTING).await),
        None => None,
    };
    let completed = match goal {
        State::Done => described.details(subject).completed(),
        State::Open => None,
    };
    Completed {
        id: task.id.clone(),
        status: goal.status(),
        completed: completed.map(Instant::iso_with_millis),
        task,
        next,
    }
}

/// Tells the model what has become of the occurrences that the call did not name.
fn note_other_occurrences(call: &Call, outcome: &Completion, slot: Option<When>, goal: State) {
    if outcome.others > 0 {
        call.note(match goal {
            State::Done => format!(
                "Passed over: {}.",
                counted(outcome.others, "missed occurrence")
            ),
            State::Open => format!(
                "Open again too, even if done: {}.",
                counted(outcome.others, "later occurrence")
            ),
        });
    }
    let viewer = call.viewer();
    let today = viewer.wall(call.now).day_number();
    let is_today = |occurrence: &Occurrence| {
        let anchor = occurrence.anchor();
        anchor.is_some_and(|when| viewer.wall_of(when).day_number() == today)
    };
    let (_, subject) = &outcome.subject;
    if slot.is_none() && !is_today(subject) && outcome.next.as_ref().is_some_and(is_today) {
        call.note(
            "Today's occurrence is still open. If that was the one done, complete `next` too.",
        );
    }
}

/// Tells the model of the subtasks that do not follow their task, which is `left` in that state.
fn note_subtasks_that_stay(call: &Call, count: &subtasks::Count, goal: State, left: State) {
    if goal == State::Done && count.open > 0 {
        let mut note = format!("Left open: {}.", counted(count.open, "subtask"));
        if left == State::Done {
            note += " `with_subtasks` completes them too.";
        }
        call.note(note);
    }
    if left == State::Open && count.completed > 0 {
        let completed = counted(count.completed, "completed subtask");
        call.note(format!(
            "The task is open again, but not {completed} under it."
        ));
    }
}

impl ToolResult for Completed {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.task.shorten(shortener.depth());
        if let Some(next) = &mut self.next {
            next.shorten(shortener.depth());
        }
    }
}
