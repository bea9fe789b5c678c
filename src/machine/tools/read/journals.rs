//! list_journals.

use crate::calendar::Kind;
use crate::machine::error::{Result, fail};
use crate::machine::present::agenda::JournalRow;
use crate::machine::present::{EntryView, counted};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::filter::Filter;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::{Hit, Scan};
use crate::machine::query::window::{Reach, WindowArguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::rc::Rc;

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

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct JournalList {
    journals: Option<Vec<EntryView>>,
    rows: Option<Vec<JournalRow>>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(
    call: &Call,
    ListJournals {
        query,
        window,
        page,
        undated,
    }: ListJournals,
) -> Result<JournalList> {
    let (names_a_range, filter, viewer) = (
        window.names_a_range(),
        page.filter(Filter::of_words(query))?,
        call.viewer(),
    );
    let midnight = viewer.instant(viewer.wall(call.now).start_of_day().plus_days(1));
    let reach = if filter.narrows() {
        Reach {
            back_from: Some(midnight),
            ..Reach::SEARCH
        }
    } else {
        Reach::LISTING
    };
    let mut listing = Listing::new(call, "journals", window, page, filter, reach)?;
    listing.shows_window = !listing.mode("undated", undated)?;
    if names_a_range && !listing.shows_window {
        return fail("`undated` takes no `from` or `to`. Leave those out.");
    }
    let mut scan = Scan::of(
        call,
        &listing.calendars,
        Kind::Journal,
        Some(&listing.rest()),
    )
    .await?;
    let (test, mut undated) = (listing.filter.test(), Vec::new());
    for source in scan
        .sources
        .iter()
        .filter(|source| source.schedule.whole().anchor().is_none())
    {
        let own = &call.discovery(&source.calendar).own;
        if test.as_ref().map_or(Ok(true), |test| {
            source.open().map(|entry| test(entry.main_details(), own))
        })? {
            undated.push(Hit {
                source: Rc::clone(source),
                occurrence: source.schedule.whole(),
            });
        }
    }
    if !listing.shows_window {
        undated.iter().for_each(|hit| scan.report_listed(hit));
    } else if !undated.is_empty() {
        call.note_usage(format!(
            "Not listed: {}. Ask with undated=true.",
            counted(undated.len(), "undated journal")
        ));
    }
    let hits = if listing.shows_window {
        scan.expand_where(&listing.rest(), test)?
    } else {
        undated
    };
    if hits.is_empty() && listing.shows_window && !names_a_range && !listing.filter.narrows() {
        call.note("Only the next 30 days were listed. For past entries, give `from`.");
    }
    if !listing.is_agenda {
        let (journals, summary) = listing.page(call, &hits, scan.bounded, |_, view| view)?;
        return Ok(JournalList {
            journals: Some(journals),
            rows: None,
            summary,
        });
    }
    let row = |hit: &Hit, view| {
        let mut row = JournalRow::new(&hit.occurrence, view, hit.short_ref(), &listing.display);
        row.calendar
            .take_if(|_| !call.config().has_several_accounts());
        row
    };
    let (rows, summary) = listing.page(call, &hits, scan.bounded, row)?;
    Ok(JournalList {
        journals: None,
        rows: Some(rows),
        summary,
    })
}

impl ToolResult for JournalList {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for entry in self.journals.iter_mut().flatten() {
            entry.shorten(shortener.depth());
        }
        shortener.texts(
            "rows",
            self.rows.iter_mut().flatten().flat_map(JournalRow::texts),
        );
        self.summary.shorten(shortener);
    }
}
