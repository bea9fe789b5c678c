//! Checks an undo against related entries that it does not write itself. A task that gets its old
//! parent back must not end up under its own subtask. The later half of a split series, when it is
//! restored, may repeat occurrences of the earlier half.

use super::obstacle::Obstacle;
use crate::calendar::budget::Budget;
use crate::calendar::clock::Wall;
use crate::calendar::details::Uid;
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::dav::registry::Place;
use crate::machine::history::Change;
use crate::machine::query::Call;
use crate::machine::write::{Operation, Write};
use std::collections::{BTreeMap, BTreeSet};

const WOULD_BE_A_CIRCLE: &str = "Undoing this would put a task under one of its own subtasks, \
    since its former parent has been put under it. Undo later changes first, or clear that \
    parent's `parent_id`.";

/// How many occurrences of a later half are looked for in the series that it was split from.
const OCCURRENCES_COMPARED: usize = 10;

/// The UID of a task, and that of its parent if it is a subtask.
struct ParentLink {
    task: Uid,
    parent: Option<Uid>,
}

impl ParentLink {
    fn read(call: &Call, bytes: &[u8]) -> Option<Self> {
        let entry = Entry::parse(bytes, call.viewer()).ok()?;
        let details = entry.main_details();
        Some(Self {
            task: details.uid()?,
            parent: details.parent(),
        })
    }
}

/// Refuses writes that would together leave a task under one of its own subtasks.
pub async fn require_no_circle(call: &Call, writes: &[&Write]) -> Result<(), Obstacle> {
    // `parents` maps each written task, by calendar id and UID, to its parent after the undo.
    // `relinked` lists the tasks that get a new parent, since only those can close a circle.
    let mut parents = BTreeMap::new();
    let mut relinked = Vec::new();
    for write in writes.iter().filter(|write| write.kind == Kind::Task) {
        let Some((place, bytes)) = write.operation.result() else {
            continue;
        };
        let Some(link) = ParentLink::read(call, bytes) else {
            continue;
        };
        let keeps_its_parent = matches!(&write.operation, Operation::Replace { current, .. }
            if ParentLink::read(call, current.bytes()).is_some_and(|old| old.parent == link.parent));
        if link.parent.is_some() && !keeps_its_parent {
            relinked.push((&place.calendar, link.task.clone()));
        }
        parents.insert((place.calendar.id(), link.task), link.parent);
    }

    let mut trees = BTreeMap::new();
    for (calendar, task) in relinked {
        if !trees.contains_key(calendar.id()) {
            let tree = call.clone().quiet().task_tree(calendar).await;
            trees.insert(calendar.id(), tree);
        }
        let parent_of = |uid: &Uid| match parents.get(&(calendar.id(), uid.clone())) {
            Some(parent) => parent.clone(),
            None => trees[calendar.id()].stored_parent(calendar, uid).cloned(),
        };
        // Other tasks may form a circle already, so the walk ends where it comes round.
        let mut seen = BTreeSet::new();
        let mut ancestors = std::iter::successors(parent_of(&task), parent_of)
            .take_while(|ancestor| seen.insert(ancestor.clone()));
        if ancestors.any(|ancestor| ancestor == task) {
            return Err(Obstacle::conflict(WOULD_BE_A_CIRCLE));
        }
    }
    Ok(())
}

/// Whether `half` was split from a series in the calendar of `place` that has some of its
/// occurrences too. A series that the undo of `change` writes as well does not count.
pub async fn overlaps_its_origin(
    call: &Call,
    change: &Change,
    place: &Place,
    half: &Entry,
) -> bool {
    let Some(origin) = half.main_details().siblings().last() else {
        return false;
    };
    let (kind, calendar) = (half.schedule.kind, &place.calendar);
    let is_in_the_change = |name: &Name| {
        let mut steps = change.steps.iter();
        steps.any(|step| step.record.name == name.encoded())
    };
    let names = call.reader().names_with(&origin, kind, calendar).await;
    let name = names
        .into_iter()
        .flatten()
        .find(|name| !is_in_the_change(name));
    let Some(place) = name.and_then(|name| Place::new(calendar, name)) else {
        return false;
    };
    let Ok((series, _)) = call.read(&place, kind).await else {
        return false;
    };
    let budget = Budget::for_one_series();
    let own = half.schedule.in_slot_order(Wall::MIN, &budget);
    let mut slots = own.take(OCCURRENCES_COMPARED).filter_map(|one| one.slot);
    slots.any(|slot| series.schedule.occurrence_at(slot, &budget).is_some())
}
