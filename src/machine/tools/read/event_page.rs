//! A page of events, in full or as an agenda. All tools that list events share it.

use crate::machine::error::Result;
use crate::machine::present::agenda::{self, AgendaRow, Day, EventTime, RowFacts};
use crate::machine::present::{EntryView, Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::clashes::Clashes;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::Listing;
use crate::machine::query::page::Summary;
use crate::machine::query::scan::Scan;
use crate::machine::query::scanned_entry::ScannedEntry;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The rows of one event may take one of so many parts of a page.
const PARTS_OF_A_PAGE: usize = 3;

/// A page of events. It has either `events` or `days`, depending on the view.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct EventList {
    events: Option<Vec<ListedEvent>>,
    days: Option<Vec<Day>>,
    #[serde(flatten)]
    summary: Summary,
}

// An event in full, with the number of occurrences that it stands for under `one_per_series`.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ListedEvent {
    #[serde(flatten)]
    event: EntryView,
    occurrences: Option<usize>,
}

impl EventList {
    /// Makes the listing's page out of all the hits of its scan.
    pub async fn new(
        call: &Call,
        listing: &Listing,
        scan: &Scan<'_>,
        mut hits: Vec<Hit>,
    ) -> Result<Self> {
        let mut counts = SeriesCounts::default();
        if listing.filter.one_per_series {
            hits = counts.keep_first_of_each(listing, &hits);
        }
        if !listing.is_agenda() {
            let shape = |hit: &Hit, event| ListedEvent {
                event,
                occurrences: counts.of(hit),
            };
            let (events, summary) = listing.page(call, scan, &hits, shape)?;
            return Ok(Self {
                events: Some(events),
                days: None,
                summary,
            });
        }

        let mut page = AgendaPage::new(call, listing, scan, &hits, &counts).await?;
        if let Some(warning) = page.warning_on_last_days(listing) {
            call.note_usage(warning);
        }
        if !call.config().has_several_accounts() {
            agenda::drop_common_calendar(&mut page.rows);
        }
        let mut days = agenda::by_day(page.rows);
        if listing.filter.latest_first {
            days.reverse();
        }
        Ok(Self {
            events: None,
            days: Some(days),
            summary: page.summary,
        })
    }

    /// A result without a page, for a search that gives only its totals.
    pub fn without_events(call: &Call, listing: &Listing, scan: &Scan) -> Self {
        Self {
            events: None,
            days: None,
            summary: listing.summary(call, scan, 0),
        }
    }
}

impl ToolResult for EventList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for listed in self.events.iter_mut().flatten() {
            listed.event.shorten(shortener.depth());
        }
        for day in self.days.iter_mut().flatten() {
            day.shorten(shortener);
        }
        self.summary.shorten(shortener);
    }
}

/// How many occurrences of each series a search has found, where it shows only one of them.
#[derive(Default)]
pub struct SeriesCounts(BTreeMap<*const ScannedEntry, usize>);

impl SeriesCounts {
    /// Counts the hits of each series, and gives the one hit of each entry that is to be shown.
    fn keep_first_of_each(&mut self, listing: &Listing, hits: &[Hit]) -> Vec<Hit> {
        let mut kept = Vec::new();
        for of_one_entry in Hit::by_entry(hits) {
            if let Some(first) = listing.first_of(of_one_entry) {
                if first.source.schedule.recurs() {
                    self.0.insert(Rc::as_ptr(&first.source), of_one_entry.len());
                }
                kept.push(first.clone());
            }
        }
        kept
    }

    fn of(&self, hit: &Hit) -> Option<usize> {
        self.0.get(&Rc::as_ptr(&hit.source)).copied()
    }
}

/// A page of events as short rows, not yet grouped by day.
pub struct AgendaPage {
    pub rows: Vec<AgendaRow>,
    pub summary: Summary,
    /// Whether an event on the page lacks the rows of its later days, for lack of room.
    pub has_lost_days: bool,
}

/// All that one event adds to an agenda. It is serialised only to measure it.
#[derive(Serialize)]
struct Addition(
    /// The headings of the days that the event is the first to be on.
    Vec<Day>,
    Vec<AgendaRow>,
);

impl AgendaPage {
    /// Makes the listing's page out of all the hits of its scan.
    pub async fn new(
        call: &Call,
        listing: &Listing,
        scan: &Scan<'_>,
        hits: &[Hit],
        counts: &SeriesCounts,
    ) -> Result<Self> {
        // A search for clashes has kept only the events that have one.
        let all_clash = listing.filter.clashing;
        let mut clashes = Clashes::default();
        if !all_clash {
            clashes = Clashes::find(call, listing, scan, listing.candidates(hits)).await?;
        }
        let mut calendars = call.known_calendars();
        let (mut begun_days, mut were_cut) = (BTreeSet::new(), Vec::new());
        let shape = |hit: &Hit, view: EntryView| {
            let facts = RowFacts {
                short_ref: hit.short_ref(),
                calendar: calendars.name_in_rows(&hit.source.calendar),
                clashes: all_clash || clashes.has(hit),
                occurrences: counts.of(hit),
            };
            let mut rows = Vec::new();
            if let Some(mut time) =
                EventTime::new(&hit.occurrence, &listing.window, &listing.display)
            {
                if listing.is_a_search() {
                    time.keep_first_day();
                }
                rows = agenda::rows(&time, &view, &facts);
            }
            let days = rows.len();
            cut_to_its_share(call, &mut rows);
            were_cut.push(rows.len() < days);
            Addition(agenda::new_headings(&rows, &mut begun_days), rows)
        };
        let (additions, summary) = listing.page(call, scan, hits, shape)?;
        Ok(Self {
            // The last event that was shaped may not have fitted on the page.
            has_lost_days: were_cut[..additions.len()].contains(&true),
            rows: additions.into_iter().flat_map(|one| one.1).collect(),
            summary,
        })
    }

    /// Names the first day that the next page adds to, if there is a next page. An event is shown
    /// on all of its days, so the last days of a page can look complete when they are not.
    pub fn warning_on_last_days(&self, listing: &Listing) -> Option<String> {
        if listing.filter.latest_first {
            return None;
        }
        let day = listing.display.wall(self.summary.next?).iso_date();
        Some(format!(
            "The days from {day} on are not complete: the next page has more of their events."
        ))
    }
}

/// Drops the last rows of an event that would take too much of a page. A page cannot end inside an
/// event, and one that lasts for months has a row on each of its days.
fn cut_to_its_share(call: &Call, rows: &mut Vec<AgendaRow>) {
    let days = rows.len();
    if days <= 1 {
        return;
    }
    let count = call.count_fitting(rows, PARTS_OF_A_PAGE).max(1);
    if count < days {
        rows.truncate(count);
        call.note(format!(
            "For lack of room, {} is shown on only the first {count} of its {days} days.",
            rows[0].r#ref
        ));
    }
}
