//! What a new or moved event runs into. This only warns, and never stops a write.

use super::Call;
use super::busy::{Period, SpanSet, counted_calendars, note_on_guesses, occupancies, periods};
use super::draft::{Draft, Placement};
use super::hit::Hit;
use super::not_busy::NotBusy;
use super::scan::Scan;
use super::scanned_entry::Opened;
use super::selection::locate;
use crate::calendar::budget::Budget;
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::details::TextField;
use crate::calendar::{Entry, Kind, Occurrence, Window};
use crate::dav::registry::{Calendar, Place};
use crate::machine::error::Result;
use crate::machine::present::{Shortener, non_empty};
use crate::message::message;
use crate::text;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::rc::Rc;
use std::time::Duration;

/// How many conflicts the result of one write lists.
const MAX_CONFLICTS: usize = 10;
/// How many conflicts a batch names for each of its changes.
const MAX_WARNINGS: usize = 3;
const MAX_TITLE_LENGTH: usize = 200;
/// A series is checked for this many days from its start, or from now if it has begun.
const SERIES_DAYS: i64 = 90;
/// A single event is checked for this many of its days.
const MAX_DAYS: i64 = 366;
/// How long a look for overlaps may take in all.
pub(super) const TIME_TO_LOOK: Duration = Duration::from_secs(10);
/// How long a look for overlaps waits for an account that does not answer. It is short, so that
/// the work in another account goes on.
pub(super) const TIME_FOR_A_SILENT_ACCOUNT: Duration = Duration::from_secs(2);

// A busy occurrence that the new time overlaps.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Conflict {
    id: String,
    // The ref by which a sentence names it.
    #[serde(skip)]
    short_ref: String,
    summary: Option<String>,
    start: String,
    end: String,
    calendar: String,
    warnings: Option<Vec<&'static str>>,
}

// A conflict as the result of a batch gives it. Its time is in a note.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct ConflictTitle {
    r#ref: String,
    pub summary: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

// All that a new time runs into.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Conflicts {
    pub conflicts: Option<Vec<Conflict>>,
    // The id of an event with the same title and start.
    duplicate_of: Option<String>,
    // The ref of that event, by which a sentence names it.
    #[serde(skip)]
    ref_of_duplicate: Option<String>,
}

/// An event as a write would leave it.
pub struct Proposal<'a> {
    pub place: &'a Place,
    pub entry: &'a Entry,
    /// The one occurrence that has a new time, unless the whole event has.
    pub only: Option<Occurrence>,
    /// The title, if a duplicate is to be looked for.
    pub summary: Option<&'a str>,
    /// The series whose later occurrences the event takes over, if it comes from a split.
    pub replaces: Option<&'a Place>,
}

/// Looks for what the proposed event runs into. A failure is only a note.
///
/// Within a draft it finds nothing and leaves a [`Placement`], to be checked when all changes are
/// known.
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

impl Conflicts {
    /// Says in sentences what the event runs into. They name the other events by their refs, since
    /// a note may hold no title.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for other in self.conflicts.iter().flatten().take(MAX_WARNINGS) {
            let (name, start, end) = (&other.short_ref, &other.start, &other.end);
            warnings.push(format!("It clashes with {name} ({start} to {end})."));
        }
        if let Some(name) = &self.ref_of_duplicate {
            warnings.push(format!("It duplicates {name}."));
        }
        warnings
    }

    /// Gives the title of each event that [`Conflicts::warnings`] names as a clash.
    pub fn titles(&self) -> Vec<ConflictTitle> {
        let named = self.conflicts.iter().flatten().take(MAX_WARNINGS);
        let title = |other: &Conflict| ConflictTitle {
            r#ref: other.short_ref.clone(),
            summary: other.summary.clone(),
            warnings: other.warnings.clone(),
        };
        named.map(title).collect()
    }
}

impl Placement {
    /// Finds what the event runs into once all of the draft is written. Returns `None` if the event
    /// is gone by then.
    pub async fn conflicts(&self, call: &Call, draft: &Draft) -> Option<Conflicts> {
        let entry = draft.outcome(&self.place)?.open().ok()?;
        let only = match self.only {
            Some(slot) => Some(locate(&entry, Some(slot)).ok()?),
            None => None,
        };
        let proposal = Proposal {
            place: &self.place,
            entry: &entry,
            only,
            summary: self.summary.as_deref(),
            replaces: None,
        };
        Some(look_after(call, draft, &proposal).await)
    }
}

/// Looks for conflicts in the calendars as they will be after the draft's writes.
async fn look_after(call: &Call, draft: &Draft, proposal: &Proposal<'_>) -> Conflicts {
    find(call, draft, proposal).await.unwrap_or_else(|error| {
        call.note(message![
            "Conflicts could not be checked. ",
            error.message()
        ]);
        Conflicts::default()
    })
}

async fn find(call: &Call, draft: &Draft, proposal: &Proposal<'_>) -> Result<Conflicts> {
    let first = proposal.first();
    let Some(span) = first.span(call.viewer()) else {
        return Ok(Conflicts::default());
    };
    let mut search = Search::begin(call, draft, proposal).await?;
    let overlapping = search.overlapping(proposal.busy_time(call, &span)).await?;
    let duplicate = search.duplicate(span.start).await?;
    if !search.is_complete || proposal.entry.schedule.uncertainty(&first).is_some() {
        call.note(
            "Not every calendar or event could be checked for conflicts. get_free_busy may show \
             more.",
        );
    }
    if !overlapping.is_empty() {
        for fault in NotBusy::of(&search.call).faults {
            call.note(fault);
        }
    }
    if let Some(note) = note_on_guesses(call, &overlapping) {
        call.note(note);
    }
    let conflicts = overlapping.iter().filter_map(|one| describe(call, one));
    Ok(Conflicts {
        conflicts: non_empty(conflicts.take(MAX_CONFLICTS).collect()),
        duplicate_of: duplicate.as_ref().map(Hit::id),
        ref_of_duplicate: duplicate.as_ref().map(Hit::short_ref),
    })
}

impl Proposal<'_> {
    /// The occurrence with the new time, or else the event as a whole.
    fn first(&self) -> Occurrence {
        self.only.unwrap_or_else(|| self.entry.schedule.whole())
    }

    /// Where the version that this one supersedes is stored, if there is such a version.
    fn old_place(&self) -> &Place {
        self.replaces.unwrap_or(self.place)
    }

    /// The time that the event would take, where `first` is the span of [`Proposal::first`].
    fn busy_time(&self, call: &Call, first: &Span) -> SpanSet {
        let schedule = &self.entry.schedule;
        let occurrences = if schedule.recurs() && self.only.is_none() {
            let from = first.start.max(call.now);
            let window = window_of(call, from..from.plus(SERIES_DAYS * DAY));
            schedule.occurrences(&window, &Budget::for_one_series())
        } else {
            vec![self.first()]
        };
        let occupancies = occupancies(call, &self.old_place().calendar, self.entry);
        let span_of = |one: &Occurrence| occupancies[one.part]?.span(one, call.viewer());
        SpanSet::new(occurrences.iter().filter_map(span_of).collect())
    }
}

/// A search through the other events of all accounts.
struct Search<'a> {
    /// The call with all accounts, a deadline of its own, and notes that reach nobody.
    call: Call,
    calendars: Vec<Rc<Calendar>>,
    draft: &'a Draft,
    proposal: &'a Proposal<'a>,
    /// Whether all that counts as busy could be read so far.
    is_complete: bool,
}

impl<'a> Search<'a> {
    async fn begin(call: &Call, draft: &'a Draft, proposal: &'a Proposal<'a>) -> Result<Self> {
        let call = call.for_at_most(TIME_TO_LOOK).quiet();
        let call = call.in_all_accounts(TIME_FOR_A_SILENT_ACCOUNT).await?;
        let mut calendars = counted_calendars(&call, &[])?;
        let is_unreadable = |calendar: &Rc<Calendar>| calendar.facts.grants_only_free_busy;
        let has_gaps = !NotBusy::of(&call).gaps(&call, &[]).is_empty();
        let is_complete = !has_gaps && !calendars.iter().any(is_unreadable);

        // The event's own calendar always counts. A scan wants it next to its account's others.
        let own = &proposal.old_place().calendar;
        calendars.retain(|calendar| !is_unreadable(calendar) && calendar.id() != own.id());
        let last_of_its_account = calendars
            .iter()
            .rposition(|calendar| calendar.account() == own.account());
        let position = last_of_its_account.map_or(calendars.len(), |index| index + 1);
        calendars.insert(position, Rc::clone(own));
        Ok(Self {
            call,
            calendars,
            draft,
            proposal,
            is_complete,
        })
    }

    /// Finds the busy periods that overlap the `taken` time, the certain ones first.
    async fn overlapping(&mut self, taken: SpanSet) -> Result<Vec<Period>> {
        let Some(Span { start, end }) = taken.hull() else {
            return Ok(Vec::new());
        };
        let end = end.min(start.plus(MAX_DAYS * DAY)).max(start.plus(1));
        let others = self.others_in(start..end).await?;
        let mut busy = periods(&self.call, &others)?;
        busy.retain(|period| taken.overlaps(&period.span));
        busy.sort_by_key(|period| (period.guessed().is_some(), period.span.start));
        Ok(busy)
    }

    /// Finds an event with the proposal's title and start, if the proposal has a title.
    async fn duplicate(&mut self, start: Instant) -> Result<Option<Hit>> {
        let Some(summary) = self.proposal.summary else {
            return Ok(None);
        };
        let mut opened = Opened::default();
        for hit in self.others_in(start..start.plus(1)).await? {
            if hit.occurrence.start != self.proposal.first().start {
                continue;
            }
            let entry = opened.entry(&hit.source)?;
            let other = entry.details(&hit.occurrence);
            let title = other.text(TextField::Summary);
            if !other.is_cancelled() && title.is_some_and(|title| title.same_words_as(summary)) {
                return Ok(Some(hit));
            }
        }
        Ok(None)
    }

    /// Finds the occurrences that may take time in the span, apart from those that are being moved.
    async fn others_in(&mut self, span: Span) -> Result<Vec<Hit>> {
        let (calendars, window) = (&self.calendars, window_of(&self.call, span));
        let mut scan = Scan::fetch(&self.call, calendars, Kind::Event, Some(&window)).await;
        scan.report_failures(calendars.len())?;
        self.draft
            .overlay(&mut scan.sources, calendars, Kind::Event);
        let mut hits = scan.expand_with_travel(&window)?;
        self.is_complete &= scan.incomplete.is_empty();
        hits.retain(|hit| {
            // One occurrence can run into another of its own series.
            let only = self.proposal.only;
            let is_another_slot = only.is_some_and(|only| only.slot != hit.occurrence.slot);
            !hit.source.is_at(self.proposal.old_place()) || is_another_slot
        });
        Ok(hits)
    }
}

/// That span as a window in the user's zone.
pub(super) fn window_of(call: &Call, span: Span) -> Window {
    Window {
        from: span.start,
        to: span.end,
        zone: call.viewer().clone(),
    }
}

fn describe(call: &Call, period: &Period) -> Option<Conflict> {
    let hit = period.hit.as_ref()?;
    let entry = hit.source.open().ok()?;
    let title = entry.details(&hit.occurrence).text(TextField::Summary);
    Some(Conflict {
        id: hit.id(),
        short_ref: hit.short_ref(),
        summary: title.as_ref().map(|text| text.shown(MAX_TITLE_LENGTH).text),
        start: call.viewer().iso(period.span.start),
        end: call.viewer().iso(period.span.end),
        calendar: period.calendar.id().to_owned(),
        warnings: non_empty(text::inspect(&title).warnings),
    })
}

/// Cuts the `conflicts` of a result.
pub fn shorten(conflicts: &mut Option<Vec<Conflict>>, shortener: &mut Shortener) {
    for conflict in shortener.list("conflicts", conflicts) {
        shortener.texts("conflicts", &mut conflict.summary);
    }
}
