//! The tools move_event and move_task.

use super::arguments::Confirmable;
use super::describe;
use super::destination::destination;
use super::move_step::{landing_place, move_step};
use super::subtasks::{self, SubtaskAction};
use super::target::{WriteTarget, is_hidden_in_shares, is_in_nextcloud_share};
use crate::calendar::Kind;
use crate::dav::id;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{Result, fail};
use crate::machine::present::ToolResult;
use crate::machine::query::Call;
use crate::machine::query::selection::{Scope, id_of};
use crate::machine::write::question::{Action, Deed, EntryQuestion, Loss};
use crate::machine::write::{Approval, Plan, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// The arguments of a move.
#[derive(Deserialize, JsonSchema)]
pub struct MoveEntry {
    id: String,
    /// entire_series, if the id is an occurrence's
    scope: Option<Scope>,
    /// A calendar's id or name
    destination_calendar_id: String,
    #[serde(flatten)]
    _confirmable: Confirmable,
}

/// The result of a move.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Moved {
    moved: bool,
    id: String,
    from: String,
    to: String,
}

pub async fn event(call: &Call, arguments: MoveEntry) -> Result<Plan<Moved>> {
    match id::kind_of(&arguments.id) {
        None | Some(Kind::Event) => {}
        Some(Kind::Task) if call.config().extra_tools => {
            return fail("That is a task. Use move_task.");
        }
        Some(kind) => {
            let noun = kind.noun();
            return fail(format!(
                "Only events can be moved. Use create_{noun} in the other calendar, then \
                 delete_{noun}."
            ));
        }
    }
    let (from, calendar) = source_and_destination(call, Kind::Event, &arguments).await?;
    relocate(call, Kind::Event, &from, &calendar).await
}

/// Plans to move a task with all the tasks under it.
pub async fn task(call: &Call, arguments: MoveEntry) -> Result<Plan<Moved>> {
    let call = &call.drafting();
    let (from, calendar) = source_and_destination(call, Kind::Task, &arguments).await?;
    let plan = relocate(call, Kind::Task, &from, &calendar).await?;
    let (entry, _) = call.read(&from, Kind::Task).await?;
    if entry.main_details().parent().is_some() {
        call.note(
            "Its parent stays behind, and task apps link a subtask only within one calendar.",
        );
    }
    let to_subtasks = SubtaskAction {
        action: Action::Move,
        plan: async |call: &Call, place: Place| relocate(call, Kind::Task, &place, &calendar).await,
    };
    let id = id::series(Kind::Task, &from.calendar, from.name());
    let if_stopped = |result| Moved {
        moved: false,
        id,
        ..result
    };
    subtasks::include(call, &from, plan, to_subtasks, if_stopped).await
}

/// Finds the entry and the calendar that the arguments name, and checks that one can go to the
/// other.
async fn source_and_destination(
    call: &Call,
    kind: Kind,
    arguments: &MoveEntry,
) -> Result<(Place, Rc<Calendar>)> {
    let (from, slot) = call.resolve(&arguments.id, kind).await?;
    if slot.is_some() && arguments.scope != Some(Scope::EntireSeries) {
        return fail(
            "One occurrence cannot be in another calendar than its series. Give scope \
             entire_series, or the `series_id`, to move the whole series.",
        );
    }
    let calendar = destination(call, &arguments.destination_calendar_id, kind)?;
    if calendar.id() == from.calendar.id() {
        let noun = kind.noun();
        return fail(format!(
            "The {noun} is already in that calendar. To change its time, use update_{noun}."
        ));
    }
    Ok((from, calendar))
}

/// Plans the move of one entry.
async fn relocate(
    call: &Call,
    kind: Kind,
    from: &Place,
    calendar: &Rc<Calendar>,
) -> Result<Plan<Moved>> {
    let (target, current) = WriteTarget::read(call, from, kind).await?;
    let entry = &target.entry;
    call.note_guessed_zone(entry);
    let to = landing_place(call, entry, &from.calendar, from.moved_to(calendar))?;
    let result = Moved {
        moved: true,
        id: id_of(&to, entry, None),
        from: from.calendar.id().to_owned(),
        to: calendar.id().to_owned(),
    };
    let (write, mut consequences) = move_step(call, &target, current, to.clone(), None).await?;
    consequences.owner = target.other_owner();
    if is_hidden_in_shares(entry) && is_in_nextcloud_share(call, &to).await? {
        consequences.losses.push(Loss::Vanishes);
    }
    for caution in consequences.cautions() {
        call.note(caution);
    }
    let question = EntryQuestion {
        deed: Deed::Move {
            to: describe::calendar(call, calendar),
        },
        subject: describe::whole(call, from, entry),
        details: Vec::new(),
        consequences,
    };
    let summary = Summary::new(Action::Move, &result.id, None);
    let plan = Plan::write(write, |_| result);
    Ok(plan
        .asking(Approval::Needed, question)
        .with_summary(summary))
}

impl ToolResult for Moved {}
