//! list_events, which lists all events in a window.

use super::event_page::EventList;
use crate::calendar::Kind;
use crate::machine::error::Result;
use crate::machine::query::filter::Filter;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::scan::Scan;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::query::{Call, ListingKind};
use schemars::JsonSchema;
use serde::Deserialize;

/// The arguments of list_events.
#[derive(Deserialize, JsonSchema)]
pub struct ListEvents {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
}

pub async fn list(call: &Call, ListEvents { window, page }: ListEvents) -> Result<EventList> {
    let (kind, filter) = (ListingKind::Events, page.filter(Filter::default())?);
    let listing = Listing::new(call, kind, window, page, filter, Reach::LISTING)?;
    let window = listing.remaining_window();
    let mut scan = Scan::of(call, &listing, Kind::Event, Some(&window)).await?;
    let hits = scan.expand(&window)?;
    EventList::new(call, &listing, &scan, hits).await
}
