//! The undo of an import, and the undo of such an undo.
//!
//! Their steps have nothing to do with each other, and there may be thousands. So an entry that has
//! changed since is left as it is and stops no other, and no step looks through the calendar.

use super::obstacle::{Obstacle, UNDONE_ALREADY};
use super::recorded::{parse_saved, place_in};
use super::reversal::Undone;
use crate::calendar::fingerprint::{same_content, uid_of};
use crate::dav::href::Name;
use crate::dav::id;
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::{ErrorKind, Result, ToolError};
use crate::machine::history::{Action, Change, ChangeStep};
use crate::machine::present::entries_counted;
use crate::machine::query::Call;
use crate::machine::runtime::join_all;
use crate::machine::source::TrashByUid;
use crate::machine::tools::change::describe;
use crate::machine::tools::change::target::WriteTarget;
use crate::machine::write::question::{BulkDeed, BulkQuestion, Question};
use crate::machine::write::{Approval, Notice, Operation, Origin, Plan, Progress, Write};
use crate::text::listed;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

/// How many entries are read side by side.
const READS_AT_ONCE: usize = 8;
/// No further entries are read once only so much time is left.
const TIME_TO_SPARE: Duration = Duration::from_secs(15);
/// A note names at most so many of the entries that are left.
const MAX_NAMED: usize = 5;

/// What can be done about one step.
enum Verdict {
    Write(Box<Write>),
    /// There is nothing to undo, since the calendar is already as it was before the step.
    NotNeeded,
    /// The entry that the step created is no longer in the calendar.
    Missing,
    /// The entry has changed since, and undoing would erase that.
    Blocked,
}

/// What the calendar of a change has now.
struct CalendarNow<'a> {
    call: &'a Call,
    names: BTreeSet<Name>,
    /// Its UIDs and its trash bin are read only if entries are to be put back.
    uids: BTreeSet<String>,
    trash: TrashByUid,
}

/// Plans the reverse of as many steps as there is time to read.
pub async fn reverse_in_bulk(call: &Call, change: &Change) -> Result<Plan<Undone>, Obstacle> {
    let call = &call.unhurried().drafting();
    let first = change.steps.first().ok_or_else(ToolError::bug)?;
    let calendar = place_in(call, &first.record.calendar, first)?.calendar;
    let present = CalendarNow::read(call, &calendar, change).await?;

    let (mut writes, mut blocked, mut postponed) = (Vec::new(), Vec::new(), change.steps.len());
    let mut missing = 0;
    for steps in change.steps.chunks(READS_AT_ONCE) {
        if !writes.is_empty() && call.has_less_time_than(TIME_TO_SPARE) {
            break;
        }
        let read = change.steps.len() - postponed;
        call.report(format!(
            "Reading entry {} of {}",
            read + 1,
            change.steps.len()
        ));
        let verdicts = steps.iter().map(async |step| {
            let place = Place::new(&calendar, Name::new(&step.record.name));
            let place = place.ok_or_else(ToolError::bug)?;
            Ok::<_, ToolError>((present.reverse(step, &place).await?, place))
        });
        for (step, outcome) in steps.iter().zip(join_all(verdicts).await) {
            match outcome? {
                (Verdict::Write(write), _) => writes.push(*write),
                (Verdict::NotNeeded, _) => {}
                (Verdict::Missing, _) => missing += 1,
                (Verdict::Blocked, place) => {
                    blocked.push(id::series(step.kind, &calendar, place.name()));
                }
            }
        }
        postponed -= steps.len();
    }

    let mut cautions = Vec::new();
    if !blocked.is_empty() {
        let left = format!(
            "Left alone, as changed since: {}.",
            entries_counted(blocked.len())
        );
        let with_ids = format!(
            "{left} The ids: {}.",
            listed(blocked.into_iter(), MAX_NAMED)
        );
        if writes.is_empty() {
            return Err(Obstacle::conflict(&format!(
                "Nothing else is left to undo. {with_ids}"
            )));
        }
        call.note(with_ids);
        cautions.push(left);
    }
    if writes.is_empty() {
        return Err(Obstacle::AlreadyUndone(if missing > 0 {
            "That change has been undone already, or its entries have been deleted or moved since."
        } else {
            UNDONE_ALREADY
        }));
    }
    // What is left out is said both in the question and in the result.
    let mut caution = |text: String| {
        call.note(text.clone());
        cautions.push(text);
    };
    if missing > 0 {
        caution(format!(
            "Left out, as deleted or moved since: {}.",
            entries_counted(missing)
        ));
    }
    if postponed > 0 {
        caution(format!(
            "One call has no time for the other {}: repeat the undo, or run `caldav-mcp undo`.",
            entries_counted(postponed)
        ));
    }
    let question = BulkQuestion {
        deed: deed_of(change, &writes),
        calendar: describe::calendar(call, &calendar),
        cautions,
    };
    let size = writes.len() + postponed;
    let finish = move |progress: &Progress| Undone {
        undone: progress.done.len() == size,
        id: None,
    };
    let plan = Plan::of_steps(writes, finish).in_bulk(postponed);
    Ok(plan.asking(Approval::Needed, Question::Bulk(question)))
}

impl<'a> CalendarNow<'a> {
    /// Reads as much of the calendar as the undo of that change needs.
    async fn read(call: &'a Call, calendar: &Rc<Calendar>, change: &Change) -> Result<Self> {
        let names = call.reader().names(calendar).await?;
        let mut present = Self {
            call,
            names: names.iter().cloned().collect(),
            uids: BTreeSet::new(),
            trash: TrashByUid::default(),
        };
        let is_delete = |step: &ChangeStep| step.record.action == Action::Delete;
        if change.steps.iter().any(is_delete) {
            let entries = call.reader().whole(calendar).await?.entries;
            present.uids = entries.values().filter_map(|bytes| uid_of(bytes)).collect();
            present.trash = call.caldav().trash_by_uid(calendar).await?;
        }
        Ok(present)
    }

    async fn reverse(&self, step: &ChangeStep, place: &Place) -> Result<Verdict> {
        let operation = match (step.record.action, self.names.contains(place.name())) {
            (Action::Create, false) if step.record.confirmed => return Ok(Verdict::Missing),
            (Action::Create, false) | (Action::Delete, true) => return Ok(Verdict::NotNeeded),
            (Action::Delete, false) => self.restoration(step, place).await?,
            (Action::Edit, false) | (Action::Move, _) => None,
            (Action::Create | Action::Edit, true) => {
                let (target, current) = match WriteTarget::read(self.call, place, step.kind).await {
                    Ok(read) => read,
                    Err(error) if error.kind == ErrorKind::Dav => return Err(error),
                    Err(_) => return Ok(Verdict::Blocked),
                };
                if same_content(current.bytes(), &step.before) {
                    return Ok(Verdict::NotNeeded);
                }
                if !same_content(current.bytes(), &step.record.after) || may_notify(&target) {
                    return Ok(Verdict::Blocked);
                }
                Some(if step.record.action == Action::Create {
                    Operation::Delete { current }
                } else {
                    // It gets its old stamps too. New ones would make it seem newer than the
                    // version that is taken back, and than later ones, so none could be imported.
                    let bytes = step.before.clone();
                    Operation::Replace { current, bytes }
                })
            }
        };
        Ok(operation.map_or(Verdict::Blocked, |operation| {
            Verdict::Write(Box::new(Write::new(step.kind, operation, Notice::None)))
        }))
    }

    /// The operation that puts a deleted entry back, unless another has taken its UID.
    async fn restoration(&self, step: &ChangeStep, place: &Place) -> Result<Option<Operation>> {
        let (call, bytes) = (self.call, &step.before);
        let target = WriteTarget::new(call, place, parse_saved(call, bytes)?).await?;
        if may_notify(&target) || uid_of(bytes).is_some_and(|uid| self.uids.contains(&uid)) {
            return Ok(None);
        }
        let trash = self.trash.action_for(call.caldav(), place, bytes).await?;
        Ok(trash.map(|trash| Operation::Create {
            place: place.clone(),
            bytes: bytes.clone(),
            origin: Origin::History(trash),
        }))
    }
}

/// Whether the server has begun to schedule since it was given an entry with attendees.
fn may_notify(target: &WriteTarget) -> bool {
    target.entry.has_attendees() && target.discovery.schedules() != Some(false)
}

/// Counts the writes by what they do.
fn deed_of(change: &Change, writes: &[Write]) -> BulkDeed {
    let count = |is_meant: fn(&Operation) -> bool| {
        writes
            .iter()
            .filter(|write| is_meant(&write.operation))
            .count()
    };
    BulkDeed::Undo {
        made_at: change.at,
        deleted: count(|operation| matches!(operation, Operation::Delete { .. })),
        reverted: count(|operation| matches!(operation, Operation::Replace { .. })),
        restored: count(|operation| matches!(operation, Operation::Create { .. })),
    }
}
