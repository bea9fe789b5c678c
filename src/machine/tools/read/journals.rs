//! list_journals.

use crate::calendar::Kind;
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::query::page::{Listing, PageArguments, Summary};
use crate::machine::query::scan::{Hit, Scan, Source};
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::view::{EntryView, counted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

#[derive(Deserialize, JsonSchema)]
pub struct ListJournals {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
    /// Only those without a date. Takes no from or to
    #[serde(default)]
    undated: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct JournalList {
    journals: Vec<EntryView>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, ListJournals { window, page, undated }: ListJournals) -> Result<JournalList> {
    let names_a_range = window.names_a_range();
    let mut listing = Listing::new(call, "journals", window, page, Reach::LISTING)?;
    listing.shows_window = !listing.mode("undated", undated)?;
    if names_a_range && !listing.shows_window {
        return fail("`undated` takes no `from` or `to`. Leave those out.");
    }
    let mut scan = Scan::of(call, &listing.calendars, Kind::Journal, Some(&listing.rest())).await?;
    let whole = |source: &Rc<Source>| Hit { source: Rc::clone(source), occurrence: source.schedule.whole() };
    let undated: Vec<_> = scan.sources.iter().map(whole).filter(|hit| hit.occurrence.anchor().is_none()).collect();
    if listing.shows_window && !undated.is_empty() {
        call.note(format!("Not listed: {}. Ask with undated=true.", counted(undated.len(), "undated journal")));
    }
    let hits = if listing.shows_window { scan.expand(&listing.rest())? } else { undated };
    let (journals, summary) = listing.entries(call, hits, scan.bounded)?;
    Ok(JournalList { journals, summary })
}
