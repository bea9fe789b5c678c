//! list_events and search_events.

use crate::calendar::Kind;
use crate::calendar::details::{Details, Text};
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::query::page::{Listing, PageArguments, Summary};
use crate::machine::query::scan::Scan;
use crate::machine::query::window::{Reach, WindowArguments};
use crate::machine::view::EntryView;
use crate::machine::view::agenda::{self, Day};
use crate::text::Needle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const AGENDA_LIMIT: usize = 500;

#[derive(Deserialize, JsonSchema)]
pub struct ListEvents {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
    /// agenda: a compact overview by day, without ids. Default full
    view: Option<View>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Full,
    Agenda,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct EventList {
    events: Option<Vec<EntryView>>,
    days: Option<Vec<Day>>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, ListEvents { window, mut page, view }: ListEvents) -> Result<EventList> {
    if view == Some(View::Agenda) {
        page.limit.get_or_insert(AGENDA_LIMIT);
    }
    let mut listing = Listing::new(call, "events", window, page, Reach::LISTING)?;
    let is_agenda = listing.mode("agenda", view == Some(View::Agenda))? && view != Some(View::Full);
    let mut scan = Scan::of(call, &listing.calendars, Kind::Event, Some(&listing.rest())).await?;
    let hits = scan.expand(&listing.rest())?;
    if is_agenda {
        let (rows, summary) = listing.page(call, hits, scan.bounded, |hit, view| {
            agenda::rows(&hit.occurrence, &view, &listing.window, call.viewer())
        })?;
        if let Some(next) = summary.next {
            let day = call.viewer().wall(next).iso_date();
            call.note(format!("The days from {day} on are not complete: the next page has more of their events."));
        }
        return Ok(EventList { events: None, days: Some(agenda::by_day(rows.into_iter().flatten())), summary });
    }
    let (events, summary) = listing.entries(call, hits, scan.bounded)?;
    Ok(EventList { events: Some(events), days: None, summary })
}

#[derive(Deserialize, JsonSchema)]
pub struct SearchEvents {
    /// A word or an exact phrase
    #[schemars(length(max = 1000))]
    query: String,
    /// Default all
    #[serde(default)]
    fields: Vec<Field>,
    /// 2027-03-04 or 2027-03-04T09:30. Default now
    from: Option<String>,
    /// Exclusive. Default 365 days on
    to: Option<String>,
    /// IANA zone of from and to. Default the user's
    timezone: Option<String>,
    /// Ids or names. Default all
    #[serde(default)]
    calendars: Vec<String>,
    #[serde(flatten)]
    page: PageArguments,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Field {
    Summary,
    Description,
    Location,
}

#[derive(Serialize, JsonSchema)]
pub struct SearchResult {
    events: Vec<EntryView>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn search(
    call: &Call,
    SearchEvents { query, fields, from, to, timezone, calendars, page }: SearchEvents,
) -> Result<SearchResult> {
    let needle = Needle::new(&query);
    if needle.is_empty() {
        return fail("`query` has nothing to search for. Give a word, or use list_events.");
    }
    let (starts_now, has_default_end) = (from.is_none(), to.is_none());
    let all =
        [(Field::Summary, Text::Summary), (Field::Description, Text::Description), (Field::Location, Text::Location)];
    let searched: Vec<_> = all
        .into_iter()
        .filter(|(field, _)| fields.is_empty() || fields.contains(field))
        .map(|(_, text)| text)
        .collect();
    let question = format!("{searched:?} {query}");
    let listing =
        Listing::new(call, &question, WindowArguments { from, to, timezone, calendars }, page, Reach::SEARCH)?;
    let matches =
        |event: Details| searched.iter().filter_map(|&field| event.text(field)).any(|text| text.contains(&needle));

    let mut scan = Scan::of(call, &listing.calendars, Kind::Event, Some(&listing.rest())).await?;
    let hits = scan.expand_where(&listing.rest(), Some(matches))?;
    if hits.is_empty() && starts_now && listing.is_first_page() {
        call.note("The past was not searched. To search it, give an earlier `from`, and `to`.");
    } else if has_default_end && !starts_now && listing.is_first_page() {
        let end = call.viewer().wall(listing.window.to).iso_date();
        call.note(format!("Searched only until {end}, 365 days after `from`. To search further, give `to`."));
    }
    let (events, summary) = listing.entries(call, hits, scan.bounded)?;
    Ok(SearchResult { events, summary })
}
