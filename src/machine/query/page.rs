//! Putting occurrences in order and cutting them into pages. Only the returned page is shaped.

use super::Call;
use super::cursor::Identity;
use super::hit::Hit;
use super::listing::Listing;
use super::scan::Scan;
use super::scanned_entry::Opened;
use super::window::WindowView;
use crate::calendar::clock::{Instant, When};
use crate::dav::href::Name;
use crate::machine::error::{Result, ToolError};
use crate::machine::present::{EntryView, Shortener, non_empty};
use crate::mcp::ResultLimit;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::cmp::Ordering;

/// A page may take this many bytes for each entry of its `limit`, also if the host has no limit.
const BYTES_AN_ENTRY: usize = 640;
/// A page may take this many bytes however low its `limit` is.
const MIN_BYTES: usize = 64_000;
/// How many of the series that could not be expanded are named.
const MAX_BOUNDED_NAMED: usize = 100;
/// Under a host's limit, one such series is named for each so many bytes of the limit.
const BYTES_A_BOUNDED_SERIES: usize = 2_000;
/// What is kept free for a [`Summary`] without its cursor and series, and for the common fields.
const CHARACTERS_OF_A_SUMMARY: usize = 600;

// What a result says about its page as a whole.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Summary {
    pub count: usize,
    window: Option<WindowView>,
    now: String,
    // The zone of the page's times, if the call has asked for one.
    display_timezone: Option<&'static str>,
    // It is set if something is missing that no later page will bring. A note says what.
    pub incomplete: Option<bool>,
    truncated: Option<Truncated>,
    // The time at which the next page begins, if there is one.
    #[serde(skip)]
    pub next: Option<Instant>,
}

// Why a page is not the whole answer, and how to get the rest.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct Truncated {
    reason: &'static str,
    returned: usize,
    next_cursor: Option<String>,
    window_covered_until: Option<String>,
    bounded_series: Option<Vec<String>>,
    follow_up: String,
}

/// An occurrence's position in a listing. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    start: Instant,
    calendar: &'a str,
    name: &'a Name,
    slot: Option<i64>,
}

impl Rank<'_> {
    fn identity(self) -> Identity {
        Identity {
            calendar: self.calendar.to_owned(),
            name: self.name.encoded().to_owned(),
            slot: self.slot,
        }
    }
}

/// The hits that may go on a page.
struct Upcoming<'a> {
    /// The hits after the cursor, in order. If the listing goes on, there is one over the limit.
    hits: Vec<(Rank<'a>, &'a Hit)>,
    /// The occurrences that an earlier page has shown, and that the next cursor must leave out too.
    shown: Vec<Identity>,
}

/// The space that is left on a page.
struct Space {
    bytes: usize,
    /// What is left of the host's limit, if it has one.
    limit: Option<ResultLimit>,
}

impl Space {
    /// Takes the space for that JSON, and returns whether there was enough.
    fn take(&mut self, json: &str) -> bool {
        let fits = json.len() <= self.bytes && self.limit.is_none_or(|left| left.holds("", json));
        self.bytes = self.bytes.saturating_sub(json.len());
        self.limit = self.limit.map(|left| left.less(json));
        fits
    }
}

/// The order of a listing.
impl Listing {
    /// Of these hits, the one that the listing would show first.
    pub fn first_of<'a>(&self, hits: &'a [Hit]) -> Option<&'a Hit> {
        hits.iter()
            .min_by(|one, other| self.order(self.rank(one), self.rank(other)))
    }

    /// Of all hits, those that can be on this page.
    pub fn candidates<'a>(&self, hits: &'a [Hit]) -> Vec<&'a Hit> {
        let upcoming = self.upcoming(hits).hits.into_iter();
        upcoming.take(self.limit).map(|(_, hit)| hit).collect()
    }

    /// Gives a hit its position. An entry without a date ranks after all others.
    fn rank<'a>(&self, hit: &'a Hit) -> Rank<'a> {
        let instant = |when: When| self.window.zone.start_of(when);
        Rank {
            start: hit.occurrence.anchor().map_or(Instant(i64::MAX), instant),
            calendar: hit.source.calendar.id(),
            name: &hit.source.cached.name,
            slot: hit.occurrence.slot.map(|slot| instant(slot).0),
        }
    }

    fn order(&self, one: Rank, other: Rank) -> Ordering {
        if self.filter.latest_first {
            other.cmp(&one)
        } else {
            one.cmp(&other)
        }
    }

    fn upcoming<'a>(&self, all: &'a [Hit]) -> Upcoming<'a> {
        let mut hits: Vec<_> = all.iter().map(|hit| (self.rank(hit), hit)).collect();
        let shown = self.drop_earlier_pages(&mut hits);
        let in_order = |one: &(Rank, _), other: &(Rank, _)| self.order(one.0, other.0);
        if hits.len() > self.limit + 1 {
            hits.select_nth_unstable_by(self.limit, in_order);
            hits.truncate(self.limit + 1);
        }
        hits.sort_unstable_by(in_order);
        Upcoming { hits, shown }
    }

    /// Drops the hits up to the cursor, and those that ended an earlier page but have moved ahead
    /// of the cursor since. Returns the latter.
    fn drop_earlier_pages(&self, hits: &mut Vec<(Rank, &Hit)>) -> Vec<Identity> {
        let Some(cursor) = &self.cursor else {
            return Vec::new();
        };
        let last = Rank {
            start: Instant(cursor.last_start),
            calendar: &cursor.last.calendar,
            name: &Name::new(&cursor.last.name),
            slot: cursor.last.slot,
        };
        hits.retain(|&(rank, _)| self.order(rank, last).is_gt());

        // Each one costs a pass over the hits, and a made-up cursor could hold any number.
        let max_shown = self.limit.max(MIN_BYTES / BYTES_AN_ENTRY);
        let mut moved = Vec::new();
        for identity in cursor.shown.iter().take(max_shown).chain([&cursor.last]) {
            let name = Name::new(&identity.name);
            let position = hits.iter().position(|(rank, _)| {
                (rank.calendar, rank.name, rank.slot) == (&identity.calendar, &name, identity.slot)
            });
            if let Some(index) = position {
                hits.swap_remove(index);
                moved.push(identity.clone());
            }
        }
        moved
    }
}

/// Making a page.
impl Listing {
    /// Makes this page out of all `hits` of the scan. `shape` makes what the result holds for one
    /// occurrence.
    pub fn page<T: Serialize>(
        &self,
        call: &Call,
        scan: &Scan,
        hits: &[Hit],
        shape: impl FnMut(&Hit, EntryView) -> T,
    ) -> Result<(Vec<T>, Summary)> {
        let (upcoming, bounded) = (self.upcoming(hits), &scan.bounded);
        let max_named = call.limit().map_or(MAX_BOUNDED_NAMED, |limit| {
            MAX_BOUNDED_NAMED.min(limit.size() / BYTES_A_BOUNDED_SERIES)
        });
        let named = &bounded[..bounded.len().min(max_named)];
        let space = self.space(call, &upcoming, named)?;
        let items = self.fill(call, &upcoming, space, shape)?;

        let count = items.len();
        let mut summary = self.summary(call, scan, count);
        let mut next_cursor = None;
        if let [.., (last, _)] = upcoming.hits[..count]
            && let Some((next, _)) = upcoming.hits.get(count)
        {
            let cursor = self.cursor_after(last.start, last.identity(), upcoming.shown)?;
            call.reader().share_with_next_page(&cursor);
            next_cursor = Some(cursor);
            summary.next = Some(next.start.max(self.window.from));
        }
        if summary.next.is_some() || !bounded.is_empty() {
            let covers = self.shows_window && bounded.is_empty() && !self.filter.latest_first;
            let covered_until = if covers { summary.next } else { None };
            summary.truncated = Some(Truncated {
                reason: match summary.next {
                    Some(_) if count == self.limit => "limit",
                    Some(_) => "size",
                    None => "expansion",
                },
                returned: count,
                follow_up: follow_up(next_cursor.as_deref(), bounded),
                next_cursor,
                window_covered_until: covered_until.map(Instant::iso_with_millis),
                bounded_series: non_empty(named.to_vec()),
            });
        }
        Ok((items, summary))
    }

    /// The summary of a page with so many entries, after which nothing follows.
    pub fn summary(&self, call: &Call, scan: &Scan, count: usize) -> Summary {
        Summary {
            count,
            window: self.shows_window.then(|| WindowView::from(&self.window)),
            now: call.viewer().readable_with_zone(When::At(call.now)),
            display_timezone: self.display_timezone.as_ref().map(|_| self.display.name()),
            incomplete: (!scan.is_complete(&self.calendars)).then_some(true),
            truncated: None,
            next: None,
        }
    }

    /// The space for the page's entries, beside the longest summary that it could have.
    fn space(&self, call: &Call, upcoming: &Upcoming, bounded: &[String]) -> Result<Space> {
        let ranks = upcoming.hits.iter().map(|&(rank, _)| rank);
        let longest = ranks.max_by_key(|rank| rank.calendar.len() + rank.name.encoded().len());
        let mut limit = None;
        if let (Some(left), Some(rank)) = (call.limit_left(), longest) {
            let cursor = self.cursor_after(rank.start, rank.identity(), upcoming.shown.clone())?;
            let left = left.less(&cursor).less(&bounded.join("\",\""));
            limit = Some(left.less_characters(CHARACTERS_OF_A_SUMMARY));
        }
        let bytes = (self.limit * BYTES_AN_ENTRY).max(MIN_BYTES);
        Ok(Space { bytes, limit })
    }

    /// Shapes the upcoming hits for as long as they fit. The first is taken even if it does not.
    fn fill<T: Serialize>(
        &self,
        call: &Call,
        upcoming: &Upcoming,
        mut space: Space,
        mut shape: impl FnMut(&Hit, EntryView) -> T,
    ) -> Result<Vec<T>> {
        let (mut items, mut opened) = (Vec::new(), Opened::default());
        let mut texts = call.series_texts().borrow_mut();
        texts.begin_page(call.accounts());
        for (_, hit) in upcoming.hits.iter().take(self.limit) {
            let Hit { source, occurrence } = hit;
            let mut view = texts.view(
                call.editing(&source.calendar),
                &source.calendar,
                &source.cached,
                &source.schedule,
                occurrence,
                || opened.entry(source),
            )?;
            if self.display_timezone.is_some() {
                view.when = occurrence.anchor().map(|when| self.display.readable(when));
            }
            let item = shape(hit, view);
            let json = serde_json::to_string(&item).map_err(|_| ToolError::bug())? + ",";
            if !space.take(&json) && !items.is_empty() {
                break;
            }
            items.push(item);
        }
        texts.end_page();
        Ok(items)
    }
}

/// Tells a model how to get what a page lacks.
fn follow_up(next_cursor: Option<&str>, bounded: &[String]) -> String {
    let mut advice = Vec::new();
    if next_cursor.is_some() {
        advice.push("There is more: repeat the call with `after` set to next_cursor.".to_owned());
    }
    if !bounded.is_empty() {
        advice.push(format!(
            "{} series repeat too often to expand in full; ask for a shorter window.",
            bounded.len()
        ));
    }
    advice.join(" ")
}

impl Summary {
    /// Adds a sentence to the advice on how to go on, if the page has such advice.
    pub fn add_to_follow_up(&mut self, sentence: &str) {
        if let Some(truncated) = &mut self.truncated {
            truncated.follow_up.push(' ');
            truncated.follow_up.push_str(sentence);
        }
    }

    /// Cuts the list of series that could not be expanded.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        if let Some(truncated) = &mut self.truncated {
            shortener.within("truncated", |inner| {
                inner.list("bounded_series", &mut truncated.bounded_series);
            });
        }
    }
}
