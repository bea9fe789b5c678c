//! What an id and a scope name within one entry, and how a result gives that back.

use super::Call;
use crate::calendar::budget::Budget;
use crate::calendar::clock::When;
use crate::calendar::edit::Target;
use crate::calendar::{Entry, Occurrence};
use crate::dav::id;
use crate::dav::object::Etag;
use crate::dav::registry::Place;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::present::{Depth, EntryView};
use crate::text::Untrusted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// Whether a write concerns one occurrence or its whole series.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    ThisOccurrence,
    EntireSeries,
}

/// The part of an entry that an id and a scope name.
pub struct Selection {
    /// What an edit is to be applied to.
    pub target: Target,
    /// The scope that the call gave, or else the one that its id implies.
    pub scope: Scope,
    /// The occurrence, or else the entry as a whole.
    pub subject: Occurrence,
}

impl Selection {
    /// Combines the slot of an id with the `scope` argument. It fails if the entry has no such
    /// occurrence, or if the two contradict each other.
    pub fn new(entry: &Entry, slot: Option<When>, scope: Option<Scope>) -> Result<Self> {
        let located = locate(entry, slot)?;
        let whole = entry.schedule.whole();
        let (target, scope, subject) = match (located.slot, scope) {
            (Some(slot), Some(Scope::EntireSeries)) => {
                (Target::SeriesAt(slot), Scope::EntireSeries, whole)
            }
            (Some(slot), _) => (Target::Occurrence(slot), Scope::ThisOccurrence, located),
            (None, Some(Scope::ThisOccurrence)) if entry.schedule.recurs() => {
                return fail(
                    "That id names the whole series. For one occurrence, use its own `id` from \
                     list_events.",
                );
            }
            (None, scope) => (Target::Whole, scope.unwrap_or(Scope::EntireSeries), whole),
        };
        Ok(Self {
            target,
            scope,
            subject,
        })
    }
}

/// Finds the occurrence at a slot, or without a slot gives the entry as a whole.
pub fn locate(entry: &Entry, slot: Option<When>) -> Result<Occurrence> {
    let (schedule, budget) = (&entry.schedule, Budget::for_one_series());
    let Some(slot) = slot else {
        return Ok(schedule.whole());
    };
    let noun = schedule.kind.noun();
    match schedule.occurrence_at(slot, &budget) {
        Some(occurrence) if schedule.recurs() => Ok(occurrence),
        Some(_) => Ok(schedule.whole()),
        None if budget.ran_out() => fail(
            "That occurrence lies beyond the limit on expanding one series. Use the series_id.",
        ),
        None => Err(ErrorKind::NotFound.error(format!(
            "The {noun} has no such occurrence: it was deleted, or the series has moved. Call \
             list_{noun}s for current ids."
        ))),
    }
}

/// Makes the view of one occurrence for a result. For a task, it also looks the parent up.
pub async fn show(
    call: &Call,
    place: &Place,
    entry: &Entry,
    occurrence: &Occurrence,
    depth: Depth,
) -> EntryView {
    call.note_guessed_zone(entry);
    let (calendar, context) = (&place.calendar, call.editing(&place.calendar));
    let view = EntryView::new(context, calendar, place.name(), entry, occurrence, depth);
    if view.lineage.is_none() {
        return view;
    }
    call.task_tree(calendar).await.link(calendar, view)
}

/// The id of the occurrence at that slot, or without a slot that of the whole entry.
pub fn id_of(place: &Place, entry: &Entry, slot: Option<When>) -> String {
    let series_id = id::series(entry.schedule.kind, &place.calendar, place.name());
    id::with_slot(&series_id, slot, entry.schedule.slot_frame())
}

/// An ETag as a result gives it. It comes from the server, so it is scrubbed like any text.
pub fn shown_etag(etag: Option<&Etag>) -> Option<String> {
    etag.map(|etag| Untrusted::new(etag.as_str()).scrubbed())
}
