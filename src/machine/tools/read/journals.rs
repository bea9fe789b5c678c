//! list_journals.

use crate::calendar::Kind;
use crate::machine::error::Result;
use crate::machine::query::Call;
use crate::machine::query::page::{Listing, PageArguments, Summary};
use crate::machine::query::scan::Scan;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::view::EntryView;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_UNDATED_NAMED: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct ListJournals {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
}

#[derive(Serialize, JsonSchema)]
pub struct JournalList {
    journals: Vec<EntryView>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, ListJournals { window, page }: ListJournals) -> Result<JournalList> {
    let listing = Listing::new(call, "journals", window, page, Reach::LISTING)?;
    let mut scan = Scan::of(call, &listing.calendars, Kind::Journal, Some(&listing.rest())).await?;
    let undated: Vec<_> = scan.sources.iter().filter(|source| source.schedule.whole().anchor().is_none()).collect();
    if !undated.is_empty() {
        let ids: Vec<_> = undated.iter().take(MOST_UNDATED_NAMED).map(|source| source.id()).collect();
        call.note(format!(
            "{} journal entries have no date, so no window holds them. get_journal reads them, among them: {}",
            undated.len(),
            ids.join(", ")
        ));
    }
    let hits = scan.expand(&listing.rest())?;
    let (journals, summary) = listing.entries(call, hits, scan.bounded)?;
    Ok(JournalList { journals, summary })
}
