//! What a change to a task leaves its subtasks with.

use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::query::Call;

/// How many of those under the task are open, and how many are not.
pub async fn count(call: &Call, place: &Place, task: &Entry) -> (usize, usize) {
    let Some(uid) = task.main_details().uid().filter(|_| task.schedule.kind == Kind::Task) else { return (0, 0) };
    let tree = call.task_tree(&place.calendar).await;
    let under = tree.under(&place.calendar, &uid);
    let open = under.iter().filter(|subtask| subtask.is_open).count();
    (open, under.len() - open)
}
