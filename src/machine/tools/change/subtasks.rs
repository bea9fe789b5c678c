//! Tasks under other tasks: linking one to its parent, counting them, and changing them with it.

use super::combined_plan::{CombinedPlan, MemberNotes, Verdicts, require_room_for};
use crate::calendar::details::Uid;
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, ToolError, fail};
use crate::machine::present::counted;
use crate::machine::query::Call;
use crate::machine::query::subtasks::{Task, TaskTree};
use crate::machine::runtime::join_all;
use crate::machine::write::question::{Action, Heading, Tally};
use crate::machine::write::{Assumption, Plan};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Where the task is that the argument `parent_id` names.
pub async fn parent_place(call: &Call, parent_id: &str) -> Result<Place> {
    let (place, _) = call
        .resolve(parent_id, Kind::Task)
        .await
        .map_err(about_parent)?;
    Ok(place)
}

/// The UID of the task that `parent_id` names, if the task at `child` can be put under it. A task
/// that is yet to be created has no `child_uid`.
pub async fn parent_uid(
    call: &Call,
    child: &Place,
    parent_id: &str,
    child_uid: Option<Uid>,
) -> Result<Uid> {
    let place = parent_place(call, parent_id).await?;
    let calendar = &place.calendar;
    if calendar.id() != child.calendar.id() {
        return fail(format!(
            "A subtask must be in its parent's calendar, {}, or task apps will not link them. \
             Use that calendar.",
            calendar.id()
        ));
    }
    let (entry, _) = call.read(&place, Kind::Task).await.map_err(about_parent)?;
    let Some(uid) = entry.main_details().uid() else {
        return fail(
            "The task in `parent_id` has no UID, so nothing can refer to it. Choose another.",
        );
    };
    if let Some(child_uid) = child_uid {
        let tree = TaskTree::of(call, calendar).await?;
        if tree.descends(calendar, &uid, &child_uid) {
            return fail("`parent_id` is this task or one of its own subtasks. Choose another.");
        }
    }
    Ok(uid)
}

fn about_parent(error: ToolError) -> ToolError {
    error.about("`parent_id`")
}

/// How many tasks lie under one. A cancelled one is neither open nor completed.
#[derive(Default)]
pub struct Count {
    pub all: usize,
    pub open: usize,
    pub completed: usize,
}

/// Counts the tasks under an entry, at any depth. Only a task has any.
pub async fn count(call: &Call, place: &Place, entry: &Entry) -> Count {
    count_except(call, place, entry, |_| false).await
}

/// Counts the tasks under an entry, without those whose name `is_excepted`.
pub async fn count_except(
    call: &Call,
    place: &Place,
    entry: &Entry,
    is_excepted: impl Fn(&Name) -> bool,
) -> Count {
    let (Kind::Task, Some(uid)) = (entry.schedule.kind, entry.main_details().uid()) else {
        return Count::default();
    };
    let tree = call.task_tree(&place.calendar).await;
    let mut under = tree.under(&place.calendar, &uid);
    under.retain(|task| !is_excepted(&task.source.cached.name));
    Count {
        all: under.len(),
        open: under.iter().filter(|task| task.is_open).count(),
        completed: under.iter().filter(|task| task.is_completed).count(),
    }
}

/// Whether the tasks under a task are changed with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Subtasks {
    Stay,
    Follow,
}

impl Subtasks {
    /// Reads the argument `with_subtasks`.
    pub fn follow_if(with_subtasks: bool) -> Self {
        if with_subtasks {
            Self::Follow
        } else {
            Self::Stay
        }
    }

    /// The call on which to plan the change. One that may write several entries needs a draft.
    pub fn prepare(self, call: &Call) -> Call {
        match self {
            Self::Stay => call.clone(),
            Self::Follow => call.drafting(),
        }
    }
}

/// What is to happen to the tasks under one.
pub struct SubtaskAction<P> {
    pub action: Action,
    /// Plans the change to the subtask at a place.
    pub plan: P,
}

impl<P> SubtaskAction<P> {
    /// Whether there is anything to do to that task.
    fn applies_to(&self, task: &Task) -> bool {
        match self.action {
            Action::Complete => task.is_open,
            Action::Reopen => task.is_completed,
            _ => true,
        }
    }
}

/// Extends the plan for the task at `place` to its subtasks. Those are written first, so that none
/// is left without its parent if the plan stops part-way.
///
/// `call` must be drafting. If the plan stops, `if_stopped` corrects the task's result.
pub async fn include<R: 'static, S>(
    call: &Call,
    place: &Place,
    mut task_plan: Plan<R>,
    to_subtasks: SubtaskAction<impl AsyncFn(&Call, Place) -> Result<Plan<S>>>,
    if_stopped: impl FnOnce(R) -> R + 'static,
) -> Result<Plan<R>> {
    let (entry, _) = call.read(place, Kind::Task).await?;
    let Some(uid) = entry.main_details().uid() else {
        return Ok(task_plan);
    };
    let tree = TaskTree::whole(call, &place.calendar).await?;
    let mut under = tree.under(&place.calendar, &uid);
    under.reverse();
    under.retain(|task| to_subtasks.applies_to(task));
    require_room_for(under.len() + task_plan.steps.len())?;
    task_plan
        .assumptions
        .push(no_new_subtasks(call, place, uid).await?);
    if under.is_empty() {
        return Ok(task_plan);
    }

    let plans = join_all(under.iter().map(async |task| {
        let Some(place) = task.source.place() else {
            return fail("A subtask has a name that cannot be written to. Use a task app.");
        };
        let quiet = call.clone().quiet();
        let plan = (to_subtasks.plan)(&quiet, place).await;
        let plan = plan.map_err(|error| error.about(format!("Subtask {}", task.source.id())))?;
        Ok((plan, quiet.take_notes()))
    }));
    let mut combined = CombinedPlan::default();
    let mut notes = MemberNotes::default();
    for (index, planned) in plans.await.into_iter().enumerate() {
        let (plan, own_notes) = planned?;
        combined.add(call, plan)?;
        notes.add(index, own_notes);
    }
    let mut summary = task_plan.summary.take().ok_or_else(ToolError::bug)?;
    let result = combined.add(call, task_plan)?;
    call.note(format!("It includes {}.", counted(under.len(), "subtask")));
    notes.pass_on(call, "Subtask", |index| under[index].source.id());

    let heading = Heading::WithSubtasks {
        to_subtasks: to_subtasks.action,
    };
    summary.subtasks = Some(Tally {
        action: to_subtasks.action,
        is_of_whole_series: false,
        count: under.len(),
    });
    let approval = combined.approval();
    let finish = |verdicts: Verdicts| match verdicts.failure {
        Some(_) => if_stopped(result),
        None => result,
    };
    Ok(combined
        .into_plan(approval, heading, finish)
        .with_summary(summary))
}

/// The check that no task has come under this one, or been reopened or completed there, while a
/// person was asked.
async fn no_new_subtasks(call: &Call, place: &Place, uid: Uid) -> Result<Assumption> {
    let calendar = Rc::clone(&place.calendar);
    let stored_subtasks = async move |call: &Call| -> Result<BTreeSet<_>> {
        let tree = TaskTree::whole(&call.without_draft(), &calendar).await?;
        let under = tree.under(&calendar, &uid).into_iter();
        Ok(under.map(|task| (task.source.id(), task.is_open)).collect())
    };
    let planned = stored_subtasks(call).await?;
    Ok(call.assumption(async move |call| {
        let present = stored_subtasks(&call).await?;
        let Some((id, _)) = present.difference(&planned).next() else {
            return Ok(());
        };
        Err(ErrorKind::Conflict.error(format!(
            "Conflict: the subtask {id} was added or changed after the task was read. Repeat the \
             call to include it."
        )))
    }))
}
