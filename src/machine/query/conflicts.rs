//! What a new or moved event runs into. This warns; it never blocks.

use super::Call;
use super::busy::{counted_calendars, note_on_guesses, periods};
use super::draft::{Draft, Placement};
use super::scan::{Hit, Scan};
use super::scanned_entry::Opened;
use super::selection::locate;
use crate::calendar::budget::Budget;
use crate::calendar::busy::{Occupancy, Span};
use crate::calendar::clock::{DAY, When};
use crate::calendar::details::TextField;
use crate::calendar::{Entry, Kind, Occurrence, Window};
use crate::dav::registry::Place;
use crate::machine::error::Result;
use crate::machine::present::Shortener;
use crate::machine::present::non_empty;
use crate::message::message;
use crate::text;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::rc::Rc;
use std::time::Duration;

const MAX_CONFLICTS: usize = 10;
const MAX_WARNINGS: usize = 3;
const MAX_TITLE_LENGTH: usize = 200;
const SERIES_DAYS: i64 = 90;
const TIME_TO_LOOK: Duration = Duration::from_secs(10);
/// How long the search for clashes waits for an account that does not answer, so that a write to another goes on.
const TIME_FOR_A_SILENT_ACCOUNT: Duration = Duration::from_secs(2);

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Conflict {
    id: String,
    summary: Option<String>,
    start: String,
    end: String,
    calendar: String,
    warnings: Option<Vec<&'static str>>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Conflicts {
    pub conflicts: Option<Vec<Conflict>>,
    duplicate_of: Option<String>,
    /// The note on clashes whose zone is a guess. It is added to the call's notes, and is not part of the result.
    #[serde(skip)]
    note_on_guesses: Option<String>,
}

pub struct Proposal<'a> {
    pub place: &'a Place,
    pub entry: &'a Entry,
    /// If only this occurrence is new.
    pub only: Option<Occurrence>,
    /// To look for a duplicate.
    pub summary: Option<&'a str>,
    /// The series whose later occurrences it takes over.
    pub replaces: Option<&'a Place>,
}

impl Placement {
    /// What it runs into once all of the draft is written.
    pub async fn warnings(&self, call: &Call, draft: &Draft) -> Option<Vec<String>> {
        let entry = draft.outcome(&self.place)?.open().ok()?;
        let only = self
            .only
            .map(|slot| locate(&entry, Some(slot)))
            .transpose()
            .ok()?;
        let (place, summary) = (&self.place, self.summary.as_deref());
        let found = look_after(
            call,
            draft,
            &Proposal {
                place,
                entry: &entry,
                only,
                summary,
                replaces: None,
            },
        )
        .await;
        let clashes = found.conflicts.into_iter().flatten().take(MAX_WARNINGS);
        let clashes = clashes.map(|other| {
            format!(
                "It clashes with {} ({} to {}).",
                other.id, other.start, other.end
            )
        });
        Some(
            clashes
                .chain(found.duplicate_of.map(|id| format!("It duplicates {id}.")))
                .collect(),
        )
    }
}

/// In a draft it finds nothing, and leaves a [`Placement`].
pub async fn look(call: &Call, proposal: Proposal<'_>) -> Conflicts {
    let Some(draft) = call.draft() else {
        return look_after(call, &Draft::default(), &proposal).await;
    };
    draft.placements.borrow_mut().push(Placement {
        place: proposal.place.clone(),
        only: proposal.only.and_then(|only| only.slot),
        summary: proposal.summary.map(str::to_owned),
    });
    Conflicts::default()
}

async fn look_after(call: &Call, draft: &Draft, proposal: &Proposal<'_>) -> Conflicts {
    match find(&call.for_at_most(TIME_TO_LOOK).quiet(), draft, proposal).await {
        Ok((conflicts, is_complete)) => {
            if !is_complete {
                call.note("Not every calendar or event could be checked for conflicts. get_free_busy may show more.");
            }
            conflicts
                .note_on_guesses
                .iter()
                .for_each(|note| call.note(note.as_str()));
            conflicts
        }
        Err(error) => {
            call.note(message![
                "Conflicts could not be checked. ",
                error.message()
            ]);
            Conflicts::default()
        }
    }
}

async fn find(call: &Call, draft: &Draft, proposal: &Proposal<'_>) -> Result<(Conflicts, bool)> {
    let Proposal {
        entry,
        only,
        summary,
        ..
    } = proposal;
    let place = proposal.replaces.unwrap_or(proposal.place);
    let (viewer, schedule) = (call.viewer(), &entry.schedule);
    let first = only.unwrap_or_else(|| schedule.whole());
    let Some(span) = first.span(viewer) else {
        return Ok((Conflicts::default(), true));
    };
    let between = |from, to| Window {
        from,
        to,
        zone: viewer.clone(),
    };
    let own = if schedule.recurs() && only.is_none() {
        let from = span.start.max(call.now);
        schedule.occurrences(
            &between(from, from.plus(SERIES_DAYS * DAY)),
            &Budget::for_one_series(),
        )
    } else {
        vec![first]
    };
    let occupancies: Vec<_> = entry
        .all_details()
        .into_iter()
        .map(|part| Occupancy::of(part, &call.discovery(&place.calendar).own))
        .collect();
    let mut taken: Vec<Span> = own
        .iter()
        .filter_map(|own| occupancies[own.part]?.span(own, viewer))
        .collect();
    taken.sort_by_key(|span| span.start);
    taken.dedup_by(|next, merged| {
        let overlaps = next.start < merged.end;
        merged.end = if overlaps {
            merged.end.max(next.end)
        } else {
            merged.end
        };
        overlaps
    });

    let call = &call.in_all_accounts(TIME_FOR_A_SILENT_ACCOUNT).await?;
    let mut calendars = counted_calendars(call, &[])?;
    let mut is_complete = call.gaps().is_empty()
        && schedule.uncertainty(&first).is_none()
        && !calendars
            .iter()
            .any(|calendar| calendar.facts.grants_only_free_busy);
    calendars.retain(|calendar| {
        !calendar.facts.grants_only_free_busy && calendar.id() != place.calendar.id()
    });
    let after_its_account = calendars
        .iter()
        .rposition(|calendar| calendar.account() == place.calendar.account());
    calendars.insert(
        after_its_account.map_or(calendars.len(), |index| index + 1),
        Rc::clone(&place.calendar),
    );

    let mut others_in = async |window: Window| -> Result<Vec<Hit>> {
        let mut scan = Scan::fetch(call, &calendars, Kind::Event, Some(&window)).await;
        scan.report_failures(calendars.len())?;
        draft.overlay(&mut scan.sources, &calendars, Kind::Event);
        let mut hits = scan.expand_with_travel(&window)?;
        is_complete &= scan.incomplete.is_empty();
        let is_this_entry = |hit: &Hit| {
            hit.source.calendar.id() == place.calendar.id()
                && hit.source.cached.name == *place.name()
        };
        // One occurrence can run into another of its own series.
        hits.retain(|hit| {
            !is_this_entry(hit) || only.is_some_and(|only| only.slot != hit.occurrence.slot)
        });
        Ok(hits)
    };

    let mut conflicts = Conflicts::default();
    if let Some((earliest, latest)) = taken
        .first()
        .map(|span| span.start)
        .zip(taken.iter().map(|span| span.end).max())
    {
        let mut busy = periods(
            call,
            &others_in(between(
                earliest,
                latest.clamp(earliest.plus(1), earliest.plus(366 * DAY)),
            ))
            .await?,
        )?;
        let overlaps = |other: &Span| {
            taken[..taken.partition_point(|own| own.start < other.end)]
                .last()
                .is_some_and(|own| own.end > other.start)
        };
        busy.retain(|period| overlaps(&period.span));
        // What may clash must not crowd out what does.
        busy.sort_by_key(|period| (period.guessed().is_some(), period.span.start));
        conflicts.note_on_guesses = note_on_guesses(&busy);
        let found = busy.iter().filter_map(|period| {
            let (start, end) = (viewer.iso(period.span.start), viewer.iso(period.span.end));
            let hit = period.hit.as_ref()?;
            let title = hit
                .source
                .open()
                .ok()
                .and_then(|entry| entry.details(&hit.occurrence).text(TextField::Summary));
            let summary = title
                .as_ref()
                .map(|title| title.shown(MAX_TITLE_LENGTH).text);
            let warnings = non_empty(text::inspect(&title).warnings);
            Some(Conflict {
                id: hit.id(),
                summary,
                start,
                end,
                calendar: period.calendar.id().to_owned(),
                warnings,
            })
        });
        conflicts.conflicts = non_empty(found.take(MAX_CONFLICTS).collect());
    }
    if let Some(summary) = summary {
        let mut opened = Opened::default();
        let starts_then = |hit: &Hit| {
            hit.occurrence
                .start
                .is_some_and(|start: When| Some(start) == first.start)
        };
        for hit in others_in(between(span.start, span.start.plus(1)))
            .await?
            .into_iter()
            .filter(starts_then)
        {
            let entry = opened.entry(&hit.source)?;
            let other = entry.details(&hit.occurrence);
            if !other.is_cancelled()
                && other
                    .text(TextField::Summary)
                    .is_some_and(|text| text.same_words_as(summary))
            {
                conflicts.duplicate_of = Some(hit.id());
                break;
            }
        }
    }
    Ok((conflicts, is_complete))
}

/// Cuts the `conflicts` of a result.
pub fn shorten(conflicts: &mut Option<Vec<Conflict>>, shortener: &mut Shortener) {
    for conflict in shortener.list("conflicts", conflicts) {
        shortener.texts("conflicts", &mut conflict.summary);
    }
}
