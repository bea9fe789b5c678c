//! A change to a task and its subtasks: taking them along, or saying what it leaves them with.

use super::combined_plan::{CombinedPlan, Verdicts, note_once_each, require_room_for};
use crate::calendar::details::Uid;
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::query::subtasks::{Task, TaskTree};
use crate::machine::runtime::join_all;
use crate::machine::write::{Assumption, Plan, Question};
use std::collections::BTreeSet;
use std::rc::Rc;

/// How many tasks lie under one. A cancelled one is neither open nor completed.
#[derive(Default)]
pub struct Count {
    pub all: usize,
    pub open: usize,
    pub completed: usize,
}

pub async fn count(call: &Call, place: &Place, task: &Entry) -> Count {
    count_but(call, place, task, |_| false).await
}

/// Counts the subtasks without those whose names are `excepted`.
pub async fn count_but(
    call: &Call,
    place: &Place,
    task: &Entry,
    excepted: impl Fn(&Name) -> bool,
) -> Count {
    let Some(uid) = task
        .main_details()
        .uid()
        .filter(|_| task.schedule.kind == Kind::Task)
    else {
        return Count::default();
    };
    let tree = call.task_tree(&place.calendar).await;
    let mut under = tree.under(&place.calendar, &uid);
    under.retain(|task| !excepted(&task.source.cached.name));
    let count = |is: fn(&Task) -> bool| under.iter().filter(|task| is(task)).count();
    Count {
        all: under.len(),
        open: count(|task| task.is_open),
        completed: count(|task| task.is_completed),
    }
}

/// What is to happen to the tasks under one.
pub struct SubtaskAction<'a, W, P> {
    /// For the question: what is done to the task, and what to them if that differs.
    pub verbs: (&'a str, &'a str),
    /// For counting what is done to them.
    pub noun: &'static str,
    pub wanted: W,
    pub plan: P,
}

/// The check that no task has come under this one, or been reopened or completed there, while a person was asked.
async fn no_new_subtasks(call: &Call, place: &Place, uid: Uid) -> Result<Assumption> {
    let calendar = Rc::clone(&place.calendar);
    let stored_under = async move |call: &Call| -> Result<BTreeSet<_>> {
        let tree = TaskTree::whole(&call.without_draft(), &calendar).await?;
        Ok(tree
            .under(&calendar, &uid)
            .into_iter()
            .map(|task| (task.source.id(), task.is_open))
            .collect())
    };
    let planned = stored_under(call).await?;
    Ok(call.assumption(async move |call| match stored_under(&call).await?.difference(&planned).next() {
        Some((id, _)) => Err(ErrorKind::Conflict.error(format!(
            "Conflict: the subtask {id} was added or changed after the task was read. Repeat the call to include it."
        ))),
        None => Ok(()),
    }))
}

/// One plan for the subtasks and then the task, so that none is left without its parent if it stops part-way.
/// `call` is drafting, and `if_stopped` corrects the task's result.
pub async fn take_along<R: 'static, S>(
    call: &Call,
    (place, own): (&Place, Plan<R>),
    along: SubtaskAction<'_, impl Fn(&Task) -> bool, impl AsyncFn(&Call, Place) -> Result<Plan<S>>>,
    if_stopped: impl FnOnce(R) -> R + 'static,
) -> Result<Plan<R>> {
    let Some(uid) = call.read(place, Kind::Task).await?.0.main_details().uid() else {
        return Ok(own);
    };
    let tree = TaskTree::whole(call, &place.calendar).await?;
    let under: Vec<_> = tree
        .under(&place.calendar, &uid)
        .into_iter()
        .rev()
        .filter(|task| (along.wanted)(task))
        .collect();
    require_room_for(under.len() + own.steps.len())?;
    let mut own = own;
    own.assumptions
        .push(no_new_subtasks(call, place, uid).await?);
    if under.is_empty() {
        return Ok(own);
    }
    let plan_one = async |task: &&Task| {
        let Some(place) = task.source.place() else {
            return fail("A subtask has a name that cannot be written to. Use a task app.");
        };
        let own = call.clone().quiet();
        let plan = (along.plan)(&own, place).await;
        Ok((
            plan.map_err(|error| error.about(format!("Subtask {}", task.source.id())))?,
            own.take_notes(),
        ))
    };
    let (mut several, mut notes) = (CombinedPlan::default(), Vec::new());
    for (index, planned) in join_all(under.iter().map(plan_one))
        .await
        .into_iter()
        .enumerate()
    {
        let (plan, own_notes) = planned?;
        several.add(call, plan)?;
        notes.extend(own_notes.into_iter().map(|note| (note, index)));
    }
    let result = several.add(call, own)?;
    let (asking, (verb, for_them)) = (several.asks(), along.verbs);
    let heading = format!(
        "{verb} a task, the last below, and {for_them}{}?",
        counted(under.len(), "subtask")
    );
    call.note(format!("It includes {}.", counted(under.len(), "subtask")));
    note_once_each(call, notes, |indices| {
        format!(
            "Subtask {}",
            indices
                .iter()
                .map(|&index| under[index].source.id())
                .collect::<Vec<_>>()
                .join(", ")
        )
    });
    let finish = |verdicts: Verdicts| {
        if verdicts.failure.is_some() {
            if_stopped(result)
        } else {
            result
        }
    };
    let plan = several.into_plan(call, asking, &heading, finish);
    let question = plan.question.map(|question| Question {
        along: Some((under.len(), along.noun)),
        ..question
    });
    Ok(Plan { question, ..plan })
}
