//! list_events and search_events.

use crate::calendar::clock::{MINUTE, When};
use crate::calendar::{Kind, Window};
use crate::machine::error::{Result, fail};
use crate::machine::present::EntryView;
use crate::machine::present::agenda::{self, AgendaRow, Day};
use crate::machine::present::largest_fitting;
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::filter::{Filter, Match};
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::{Hit, Scan, gaps};
use crate::machine::query::window::{Reach, WindowArguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

const TIME_FOR_HINTS: Duration = Duration::from_secs(5);

#[derive(Deserialize, JsonSchema)]
pub struct ListEvents {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct EventList {
    events: Option<Vec<ListedEvent>>,
    days: Option<Vec<Day>>,
    #[serde(flatten)]
    summary: Summary,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct ListedEvent {
    #[serde(flatten)]
    event: EntryView,
    occurrences: Option<usize>,
}

pub async fn list(call: &Call, ListEvents { window, page }: ListEvents) -> Result<EventList> {
    let filter = page.filter(Filter::default())?;
    let listing = Listing::new(call, "events", window, page, filter, Reach::LISTING)?;
    let mut scan = Scan::of(call, &listing.calendars, Kind::Event, Some(&listing.rest())).await?;
    let hits = scan.expand(&listing.rest())?;
    show(call, &listing, hits, scan.bounded)
}

fn show(
    call: &Call,
    listing: &Listing,
    mut hits: Vec<Hit>,
    bounded: Vec<String>,
) -> Result<EventList> {
    let mut counts = BTreeMap::new();
    if listing.filter.one_per_series {
        let series = Hit::by_entry(&hits).filter(|all| all[0].source.schedule.recurs());
        counts.extend(series.map(|all| (Rc::as_ptr(&all[0].source), all.len())));
        hits = Hit::by_entry(&hits)
            .filter_map(|all| listing.first_of(all).cloned())
            .collect();
    }
    let occurrences = |hit: &Hit| counts.get(&Rc::as_ptr(&hit.source)).copied();
    if !listing.is_agenda {
        let (events, summary) = listing.page(call, &hits, bounded, |hit, event| ListedEvent {
            event,
            occurrences: occurrences(hit),
        })?;
        return Ok(EventList {
            events: Some(events),
            days: None,
            summary,
        });
    }
    let (rows, summary) = agenda_page(call, listing, &hits, bounded, occurrences)?;
    let rows = if call.config().has_several_accounts() {
        rows
    } else {
        agenda::without_a_common_calendar(rows)
    };
    let mut days = agenda::by_day(rows);
    if listing.filter.latest_first {
        days.reverse();
    }
    Ok(EventList {
        events: None,
        days: Some(days),
        summary,
    })
}

pub fn agenda_page(
    call: &Call,
    listing: &Listing,
    hits: &[Hit],
    bounded: Vec<String>,
    occurrences: impl Fn(&Hit) -> Option<usize>,
) -> Result<(Vec<AgendaRow>, Summary)> {
    let mut begun_days = BTreeSet::new();
    let (items, summary) = listing.page(call, hits, bounded, |hit, view| {
        let mut rows = agenda::rows(
            &hit.occurrence,
            &view,
            &hit.short_ref(),
            &listing.window,
            &listing.display,
        );
        rows.iter_mut()
            .for_each(|row| row.occurrences = occurrences(hit));
        keep_within_room(call, &mut rows);
        // The event that begins a day pays for its heading too.
        (agenda::new_headings(&rows, &mut begun_days), rows)
    })?;
    if let Some(next) = summary.next.filter(|_| !listing.filter.latest_first) {
        let day = listing.display.wall(next).iso_date();
        call.note_usage(format!(
            "The days from {day} on are not complete: the next page has more of their events."
        ));
    }
    Ok((
        items.into_iter().flat_map(|(_, rows)| rows).collect(),
        summary,
    ))
}

/// A page cannot end inside an event, and one that lasts for months has a row on each of its days.
fn keep_within_room(call: &Call, rows: &mut Vec<AgendaRow>) {
    let Some((room, left)) = call.room_left().filter(|_| rows.len() > 1) else {
        return;
    };
    let fits = |count| {
        serde_json::to_string(&rows[..count]).is_ok_and(|json| room.cost(&json) <= left / 3)
    };
    let (count, days) = (largest_fitting(1, rows.len(), fits), rows.len());
    if count < days {
        rows.truncate(count);
        call.note(format!(
            "For lack of room, {} is shown on only the first {count} of its {days} days.",
            rows[0].r#ref
        ));
    }
}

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

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct SearchResult {
    #[serde(flatten)]
    list: EventList,
    total: Option<Total>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Total {
    events: usize,
    minutes: i64,
}

pub async fn search(call: &Call, arguments: SearchEvents) -> Result<SearchResult> {
    let SearchEvents {
        filter,
        from,
        to,
        timezone,
        calendars,
        page,
    } = arguments;
    let filter = page.filter(filter)?;
    if !(filter.narrows() || filter.totals || filter.latest_first || filter.one_per_series) {
        return fail(
            "Give `query` (on each page), `person`, `category`, `my_reply` or `changed_since`, or use list_events.",
        );
    }
    let (starts_now, has_default_end) = (
        from.is_none() && !filter.latest_first,
        from.is_some() && to.is_none(),
    );
    let reach = Reach {
        back_from: filter.latest_first.then_some(call.now),
        ..Reach::SEARCH
    };
    let question = format!(
        "{:?} {}",
        filter.searched(),
        filter.query.as_deref().unwrap_or_default()
    );
    let listing = Listing::new(
        call,
        &question,
        WindowArguments {
            from,
            to,
            timezone,
            calendars,
        },
        page,
        filter,
        reach,
    )?;

    let mut scan = Scan::of(call, &listing.calendars, Kind::Event, Some(&listing.rest())).await?;
    let hits = scan.expand_where(&listing.rest(), listing.filter.test())?;
    if listing.is_first_page() {
        if hits.is_empty() {
            suggest(call, &listing, &scan, starts_now).await;
        }
        if has_default_end {
            let end = call.viewer().wall(listing.window.to).iso_date();
            call.note(format!(
                "Searched only until {end}, 365 days after `from`. To search further, give `to`."
            ));
        }
        if listing.filter.changed_since.is_some() {
            let past = if starts_now {
                ", nor are past ones without an earlier `from`"
            } else {
                ""
            };
            call.note(format!("Deleted events are not found{past}."));
        }
    }
    let total = listing
        .filter
        .totals
        .then(|| total(&hits, &listing.window))
        .transpose()?;
    if total.is_some() && !is_whole(call, &listing, &scan) {
        call.note("Not everything could be read or expanded, so `total` may be too low.");
    }
    Ok(SearchResult {
        total,
        list: show(call, &listing, hits, scan.bounded)?,
    })
}

fn is_whole(call: &Call, listing: &Listing, scan: &Scan) -> bool {
    scan.incomplete.is_empty() && gaps(call, &listing.calendars).is_empty()
}

/// Of an event that sticks out of the window, only the part within counts.
fn total(hits: &[Hit], window: &Window) -> Result<Total> {
    let mut seconds = 0;
    for of_one_entry in Hit::by_entry(hits) {
        let entry = of_one_entry[0].source.open()?;
        let is_cancelled: Vec<_> = entry
            .all_details()
            .into_iter()
            .map(|part| part.is_cancelled())
            .collect();
        for Hit { occurrence, .. } in of_one_entry
            .iter()
            .filter(|hit| !is_cancelled[hit.occurrence.part])
        {
            if let (Some(When::At(start)), Some(When::At(end))) = (occurrence.start, occurrence.end)
            {
                seconds += (end.min(window.to).0 - start.max(window.from).0).max(0);
            }
        }
    }
    Ok(Total {
        events: hits.len(),
        minutes: seconds / MINUTE,
    })
}

/// Tries the looser searches, and names those that find something.
async fn suggest(call: &Call, listing: &Listing, scan: &Scan<'_>, starts_now: bool) {
    let (quiet, asked) = (call.for_at_most(TIME_FOR_HINTS).quiet(), &listing.filter);
    let finds = |scan: &Scan, filter: &Filter, window| {
        scan.for_call(&quiet)
            .expand_where(window, filter.test())
            .is_ok_and(|hits| !hits.is_empty())
    };
    let mut looser = Vec::new();
    let mut loosen = |words: &'static str, change: fn(&mut Filter)| {
        let mut filter = asked.clone();
        change(&mut filter);
        looser.push((words, filter));
    };
    if asked.query.is_some() {
        loosen("match \"words\"", |filter| {
            filter.r#match = Some(Match::Words)
        });
        loosen("no `fields`", |filter| filter.fields = None);
    }
    match (&asked.query, &asked.person) {
        (Some(_), None) => loosen("that text as `person`", |filter| {
            filter.person = filter.query.take()
        }),
        (None, Some(_)) => loosen("that name as `query`", |filter| {
            filter.query = filter.person.take()
        }),
        _ => {}
    }
    looser.retain(|(_, filter)| filter != asked);
    for (words, _) in looser
        .iter()
        .filter(|(_, filter)| finds(scan, filter, &listing.window))
    {
        call.note(format!("There are hits with {words}."));
    }
    if starts_now {
        let zone = listing.window.zone.clone();
        let past = Window {
            from: zone.instant(zone.wall(call.now).plus_days(-365)),
            to: call.now,
            zone,
        };
        let scan = Scan::of(&quiet, &listing.calendars, Kind::Event, Some(&past))
            .await
            .ok();
        let finds_before = |filter| scan.as_ref().is_some_and(|scan| finds(scan, filter, &past));
        let way = "give an earlier `from`, or latest_first";
        call.note(match (finds_before(asked), looser.iter().find(|(_, filter)| finds_before(filter))) {
            (true, _) => format!("There are hits in the past year: {way}."),
            (_, Some((words, _))) => format!("There are hits in the past year with {words}: {way}."),
            _ if scan.as_ref().is_some_and(|scan| is_whole(call, listing, scan)) => {
                "Nor are there any in the last 365 days. To search further back, give `from` and `to`.".to_owned()
            }
            _ => "The past was not searched. To search it, give an earlier `from`, and `to`.".to_owned(),
        });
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

impl ToolResult for SearchResult {
    fn shorten(&mut self, shortener: &mut Shortener) {
        self.list.shorten(shortener);
    }
}
