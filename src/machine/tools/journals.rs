//! list_journals.

use super::listing::{Listing, PageArguments, Summary};
use super::scan::Scan;
use super::view::EntryView;
use super::window::{Reach, WindowArguments};
use crate::calendar::Kind;
use crate::machine::call::Call;
use crate::machine::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_UNDATED_NAMED: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    journals: Vec<EntryView>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, Arguments { window, page }: Arguments) -> Result<Listed> {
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
    Ok(Listed { journals, summary })
}
