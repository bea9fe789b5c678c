//! Hints for a search that has found nothing. A hint names another search only after running it
//! and finding something.

use crate::calendar::{Kind, Window};
use crate::machine::query::Call;
use crate::machine::query::filter::{Filter, Match};
use crate::machine::query::listing::Listing;
use crate::machine::query::scan::Scan;
use std::time::Duration;

/// How long the look into the past may hold up the answer.
const TIME_FOR_THE_PAST: Duration = Duration::from_secs(5);

/// A search that differs from the one that was asked for in one respect.
struct Looser {
    /// The difference, in words that can follow "with".
    difference: &'static str,
    filter: Filter,
}

/// Names the looser searches that find something in the listing's window.
pub fn hint_at_looser_searches(call: &Call, listing: &Listing, scan: &Scan) {
    for Looser { difference, filter } in looser_searches(&listing.filter) {
        if finds_any(call, scan, &filter, &listing.window) {
            call.note(format!("There are hits with {difference}."));
        }
    }
}

/// Says whether the search, or a looser one, finds something in the year up to now.
pub async fn hint_at_the_past(call: &Call, listing: &Listing) {
    const ADVICE: &str = "give an earlier `from`, or latest_first";
    const NOT_SEARCHED: &str =
        "The past was not searched. To search it, give an earlier `from`, and `to`.";
    let zone = listing.window.zone.clone();
    let past = Window {
        from: zone.instant(zone.wall(call.now).plus_days(-365)),
        to: call.now,
        zone,
    };
    let quiet = call.for_at_most(TIME_FOR_THE_PAST).quiet();
    let Ok(scan) = Scan::of(&quiet, listing, Kind::Event, Some(&past)).await else {
        return call.note(NOT_SEARCHED);
    };
    if finds_any(call, &scan, &listing.filter, &past) {
        return call.note(format!("There are hits in the past year: {ADVICE}."));
    }
    for Looser { difference, filter } in looser_searches(&listing.filter) {
        if finds_any(call, &scan, &filter, &past) {
            return call.note(format!(
                "There are hits in the past year with {difference}: {ADVICE}."
            ));
        }
    }
    call.note(if scan.is_complete(&listing.calendars) {
        "Nor are there any in the last 365 days. To search further back, give `from` and `to`."
    } else {
        NOT_SEARCHED
    });
}

/// Lists the searches that a model may have meant, such as for the same text in more fields.
fn looser_searches(asked: &Filter) -> Vec<Looser> {
    let mut searches = Vec::new();
    let mut add = |difference, change: fn(&mut Filter)| {
        let mut filter = asked.clone();
        change(&mut filter);
        if filter != *asked {
            searches.push(Looser { difference, filter });
        }
    };
    if asked.query.is_some() {
        add("match \"words\"", |filter| {
            filter.r#match = Some(Match::Words);
        });
        add("no `fields`", |filter| filter.fields = None);
    }
    match (&asked.query, &asked.person) {
        (Some(_), None) => add("that text as `person`", |filter| {
            filter.person = filter.query.take();
        }),
        (None, Some(_)) => add("that name as `query`", |filter| {
            filter.query = filter.person.take();
        }),
        _ => {}
    }
    searches
}

/// Whether any event of the scan passes the filter in that window. It adds no notes.
fn finds_any(call: &Call, scan: &Scan, filter: &Filter, window: &Window) -> bool {
    let quiet = call.clone().quiet();
    let hits = Scan::over(&quiet, scan.sources.clone()).search(window, filter.matcher());
    hits.is_ok_and(|hits| !hits.is_empty())
}
