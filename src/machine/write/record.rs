//! What the history is told of a step.

use super::{Manner, Operation, Planned, Write};
use crate::config::Caller;
use crate::machine::history::{Action, OtherHalf, Record, Version};

/// The record of one step of a plan that has `step_count` of them.
pub fn record_of(step: &Write, step_count: usize, planned: &Planned, caller: Caller) -> Record {
    let operation = &step.operation;
    let action = match operation {
        Operation::Create { .. } => Action::Create,
        Operation::Replace { .. } => Action::Edit,
        Operation::Delete { .. } => Action::Delete,
        Operation::Move { .. } => Action::Move,
    };
    let place = operation.place();
    let (_, discovery) = planned.accounts.of(&place.calendar);
    let account = discovery.identity();
    let mut record = Record::new(planned.tool, step_count, account, action, step.kind, place);
    if let Operation::Move { to, .. } = operation {
        record.set_destination(&to.calendar);
        let (_, destination) = planned.accounts.of(&to.calendar);
        if destination.identity() != record.account {
            record.destination_account = Some(destination.identity());
        }
    }
    if let Some((_, bytes)) = operation.result() {
        record.after = bytes.to_vec();
    }
    record.undoes.clone_from(&planned.plan.undoes);
    record.in_bulk = matches!(planned.plan.manner, Manner::Bulk { .. });
    record.by_command = caller == Caller::Command;
    record.announcements = step.announcements.iter().cloned().map(Version).collect();
    record.duplicates = step.duplicates;
    if let Some(handover) = &step.handover
        && handover.other.calendar.id() == record.calendar
    {
        record.other_half = Some(OtherHalf {
            name: handover.other.name().encoded().to_owned(),
            bytes: handover.others_bytes.clone(),
            direction: handover.direction,
        });
    }
    record
}
