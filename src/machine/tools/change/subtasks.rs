//! A change to a task and its subtasks: taking them along, or saying what it leaves them with.

use super::several::{Several, require_room_for};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::query::subtasks::{Task, TaskTree};
use crate::machine::runtime::join_all;
use crate::machine::view::counted;
use crate::machine::write::Plan;

/// How many of those under the task are open, and how many are not.
pub async fn count(call: &Call, place: &Place, task: &Entry) -> (usize, usize) {
    let Some(uid) = task.main_details().uid().filter(|_| task.schedule.kind == Kind::Task) else { return (0, 0) };
    let tree = call.task_tree(&place.calendar).await;
    let under = tree.under(&place.calendar, &uid);
    let open = under.iter().filter(|subtask| subtask.is_open).count();
    (open, under.len() - open)
}

/// What is to happen to the tasks under one.
pub struct Along<'a, W, P> {
    /// For the question: what is done to the task, and what to them if that differs.
    pub verbs: (&'a str, &'a str),
    pub wanted: W,
    pub plan: P,
}

/// One plan for the subtasks and then the task, so that none is left without its parent if it stops part-way.
/// `call` is drafting, and `if_stopped` corrects the task's result.
pub async fn take_along<R: 'static, S>(
    call: &Call,
    (place, own): (&Place, Plan<R>),
    along: Along<'_, impl Fn(&Task) -> bool, impl AsyncFn(&Call, Place) -> Result<Plan<S>>>,
    if_stopped: impl FnOnce(R) -> R + 'static,
) -> Result<Plan<R>> {
    let Some(uid) = call.read(place, Kind::Task).await?.0.main_details().uid() else { return Ok(own) };
    let tree = TaskTree::of(call, &place.calendar).await?;
    let under: Vec<_> =
        tree.under(&place.calendar, &uid).into_iter().rev().filter(|task| (along.wanted)(task)).collect();
    require_room_for(under.len() + own.steps.len())?;
    if under.is_empty() {
        return Ok(own);
    }
    let plan_one = async |task: &&Task| match task.source.place() {
        Some(place) => (along.plan)(call, place).await.map_err(|error| error.about(&task.source.id())),
        None => fail("A subtask has a name that cannot be written to. Use a task app."),
    };
    let mut several = Several::default();
    for plan in join_all(under.iter().map(plan_one)).await {
        several.add(call, plan?)?;
    }
    let result = several.add(call, own)?;
    let (asking, (verb, for_them)) = (several.asks(), along.verbs);
    let heading = format!("{verb} a task, the last below, and {for_them}{}?", counted(under.len(), "subtask"));
    call.note(format!("It includes {}.", counted(under.len(), "subtask")));
    Ok(several.into_plan(
        call,
        asking,
        &heading,
        |verdicts| if verdicts.failure.is_some() { if_stopped(result) } else { result },
    ))
}
