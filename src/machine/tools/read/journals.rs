//! list_journals, which lists and searches journal entries.

use crate::calendar::Kind;
use crate::calendar::details::TextField;
use crate::machine::error::{Result, fail};
use crate::machine::present::rows::JournalRow;
use crate::machine::present::{EntryView, Shortener, ToolResult, counted, excerpt};
use crate::machine::query::filter::Filter;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::Scan;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::query::{Call, ListingKind, Mode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The arguments of list_journals.
#[derive(Deserialize, JsonSchema)]
pub struct ListJournals {
    /// Words to find. The window then defaults to the past year
    #[schemars(length(max = 1000))]
    query: Option<String>,
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
    /// Only those without a date. Takes no from or to
    #[serde(default)]
    undated: bool,
}

/// A page of journal entries. It has either `journals` or `rows`, depending on the view.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct JournalList {
    journals: Option<Vec<EntryView>>,
    rows: Option<Vec<JournalRow>>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, arguments: ListJournals) -> Result<JournalList> {
    let (asked, page) = (arguments.window, arguments.page);
    let names_a_range = asked.names_a_range();
    let filter = page.filter(Filter::of_words(arguments.query))?;
    let reach = reach(call, &filter);
    let mut listing = Listing::new(call, ListingKind::Journals, asked, page, filter, reach)?;
    let wants_undated = listing.mode(Mode::Undated, arguments.undated)?;
    if wants_undated && names_a_range {
        return fail("`undated` takes no `from` or `to`. Leave those out.");
    }
    listing.shows_window = !wants_undated;

    let window = listing.remaining_window();
    let mut scan = Scan::of(call, &listing, Kind::Journal, Some(&window)).await?;
    let undated = find_undated(call, &scan, &listing.filter)?;
    if wants_undated {
        for hit in &undated {
            scan.report_all_flaws(&hit.source, None);
        }
        return page_of(call, &listing, &scan, &undated);
    }
    if !undated.is_empty() {
        let count = counted(undated.len(), "undated journal");
        call.note_usage(format!("Not listed: {count}. Ask with undated=true."));
    }
    let hits = scan.search(&window, listing.filter.matcher())?;
    if hits.is_empty() && !names_a_range && !listing.filter.narrows() {
        call.note("Only the next 30 days were listed. For past entries, give `from`.");
    }
    page_of(call, &listing, &scan, &hits)
}

/// A search looks back from the end of today, since a journal is about the past.
fn reach(call: &Call, filter: &Filter) -> Reach {
    if !filter.narrows() {
        return Reach::LISTING;
    }
    let tomorrow = call.viewer().wall(call.now).start_of_day().plus_days(1);
    Reach {
        back_from: Some(call.viewer().instant(tomorrow)),
        ..Reach::SEARCH
    }
}

/// Finds the entries that have no date and pass the filter.
fn find_undated(call: &Call, scan: &Scan, filter: &Filter) -> Result<Vec<Hit>> {
    let (matcher, mut hits) = (filter.matcher(), Vec::new());
    for source in &scan.sources {
        let whole = source.schedule.whole();
        if whole.anchor().is_some() {
            continue;
        }
        let account = call.discovery(&source.calendar);
        let passes = match &matcher {
            Some(matcher) => matcher.admits(source.open()?.main_details(), account),
            None => true,
        };
        if passes {
            hits.push(Hit::new(source, whole));
        }
    }
    Ok(hits)
}

fn page_of(call: &Call, listing: &Listing, scan: &Scan, hits: &[Hit]) -> Result<JournalList> {
    if !listing.is_agenda() {
        let (journals, summary) = listing.page(call, scan, hits, |_, view| view)?;
        return Ok(JournalList {
            journals: Some(journals),
            rows: None,
            summary,
        });
    }
    let mut calendars = call.known_calendars();
    // The occurrences of a series share one excerpt, since its text may be long.
    let mut excerpts = BTreeMap::new();
    let shape = |hit: &Hit, view| {
        let mut row = JournalRow::new(&hit.occurrence, view, hit.short_ref(), &listing.display);
        if let Some(query) = &listing.filter.query {
            let known = excerpts.entry((Rc::as_ptr(&hit.source), hit.occurrence.part));
            row.excerpt = known.or_insert_with(|| excerpt_of(hit, query)).clone();
        }
        if call.config().has_several_accounts() {
            row.calendar = Some(calendars.name_in_rows(&hit.source.calendar));
        }
        row
    };
    let (rows, summary) = listing.page(call, scan, hits, shape)?;
    Ok(JournalList {
        journals: None,
        rows: Some(rows),
        summary,
    })
}

/// The words around the match in an entry's description. It is taken from the whole description,
/// of which a listing's view has only the beginning.
fn excerpt_of(hit: &Hit, query: &str) -> Option<String> {
    let entry = hit.source.open().ok()?;
    let description = entry
        .details(&hit.occurrence)
        .text(TextField::Description)?;
    excerpt(&description, query)
}

impl ToolResult for JournalList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for entry in self.journals.iter_mut().flatten() {
            entry.shorten(shortener.depth());
        }
        for row in self.rows.iter_mut().flatten() {
            shortener.texts("rows", row.texts());
        }
        self.summary.shorten(shortener);
    }
}
