//! search_events, which finds the events that pass some filters.

use super::event_page::EventList;
use super::search_hints::{hint_at_looser_searches, hint_at_the_past};
use super::totals::Total;
use crate::calendar::Kind;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::clashes::Clashes;
use crate::machine::query::duplicates::keep_duplicates;
use crate::machine::query::filter::Filter;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::scan::Scan;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::query::{Call, ListingKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The arguments of search_events. Its window has fields of its own here, because it has other
/// defaults and limits to describe.
#[derive(Deserialize, JsonSchema)]
pub struct SearchEvents {
    #[serde(flatten)]
    filter: Filter,
    /// 2027-03-04, 2027-03-04T09:30, today or tomorrow. Default now
    from: Option<String>,
    /// Exclusive. Default 365 days on; at most 10 years
    to: Option<String>,
    /// IANA zone of from and to. Default the user's
    timezone: Option<String>,
    /// Ids or names. Default all
    #[serde(default)]
    calendars: Vec<String>,
    #[serde(flatten)]
    page: PageArguments,
}

/// A page of the events that were found, and the total of all pages if it was asked for.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct SearchResult {
    #[serde(flatten)]
    list: EventList,
    total: Option<Total>,
}

pub async fn events(call: &Call, arguments: SearchEvents) -> Result<SearchResult> {
    let asked = WindowArguments {
        from: arguments.from,
        to: arguments.to,
        timezone: arguments.timezone,
        calendars: arguments.calendars,
    };
    let page = arguments.page;
    let filter = page.filter(arguments.filter)?;
    let selects = filter.narrows() || filter.compares_events();
    if !(selects || filter.wants_totals() || filter.latest_first || filter.one_per_series) {
        return fail(
            "Give `query`, `person`, `category`, `my_reply`, `changed_since`, `clashing`, \
             `duplicates` or `totals_by`, or use list_events.",
        );
    }
    let gives_limit = page.limit().is_some();
    let reach = Reach {
        back_from: filter.latest_first.then_some(call.now),
        ..Reach::SEARCH
    };
    let listing = Listing::new(
        call,
        ListingKind::Search,
        asked.clone(),
        page,
        filter,
        reach,
    )?;

    let window = listing.remaining_window();
    let mut scan = Scan::of(call, &listing, Kind::Event, Some(&window)).await?;
    let mut hits = scan.search(&window, listing.filter.matcher())?;
    if listing.is_first_page() {
        if hits.is_empty() && !listing.filter.compares_events() {
            hint_at_looser_searches(call, &listing, &scan);
            if starts_now(&asked, &listing) {
                hint_at_the_past(call, &listing).await;
            }
        }
        note_what_was_not_searched(call, &asked, &listing);
    }
    compare_events(call, &listing, &mut scan, &mut hits).await?;

    let mut total = None;
    if listing.filter.wants_totals() {
        total = Some(Total::of(call, &listing, &hits)?);
        if !scan.is_complete(&listing.calendars) {
            call.note("Not everything could be read or expanded, so `total` may be too low.");
        }
    }
    // Whoever asks for the hours of a year by month has no use for the year's events.
    if listing.filter.totals_by.is_some() && listing.is_first_page() && !gives_limit {
        call.note_usage("Only the totals are given. To list the events too, give `limit`.");
        let list = EventList::without_events(call, &listing, &scan);
        return Ok(SearchResult { list, total });
    }
    let for_events = call.leaving_room_for(&serde_json::to_string(&total).unwrap_or_default());
    let list = EventList::new(&for_events, &listing, &scan, hits).await?;
    Ok(SearchResult { list, total })
}

/// Applies the filters `duplicates` and `clashing`. The other event of such a pair counts even if
/// the rest of the filters leave it out.
async fn compare_events(
    call: &Call,
    listing: &Listing,
    scan: &mut Scan<'_>,
    hits: &mut Vec<Hit>,
) -> Result<()> {
    if listing.filter.duplicates {
        let quiet = call.clone().quiet();
        let all = Scan::over(&quiet, scan.sources.clone()).expand(&listing.remaining_window())?;
        keep_duplicates(hits, &all)?;
    }
    if listing.filter.clashing {
        let clashes = Clashes::find(call, listing, scan, hits.iter().collect()).await?;
        hits.retain(|hit| clashes.has(hit));
        // An event that clashes only with what could not be read is missing from this answer.
        scan.incomplete.extend(clashes.unchecked);
    }
    Ok(())
}

/// Whether the search leaves out the past only because the call gives no `from`.
fn starts_now(asked: &WindowArguments, listing: &Listing) -> bool {
    asked.from.is_none() && !listing.filter.latest_first
}

fn note_what_was_not_searched(call: &Call, asked: &WindowArguments, listing: &Listing) {
    if asked.from.is_some() && asked.to.is_none() {
        let end = call.viewer().wall(listing.window.to).iso_date();
        call.note(format!(
            "Searched only until {end}, 365 days after `from`. To search further, give `to`."
        ));
    }
    if listing.filter.changed_since.is_some() {
        call.note(if starts_now(asked, listing) {
            "Deleted events are not found, nor are past ones without an earlier `from`."
        } else {
            "Deleted events are not found."
        });
    }
}

impl ToolResult for SearchResult {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.list.shorten(shortener);
        if let Some(total) = &mut self.total {
            total.shorten(shortener);
        }
    }
}
