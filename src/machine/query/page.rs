//! Putting occurrences in order and cutting them into pages. Only the page that is returned is shaped.

use super::Call;
use super::cursor::{Cursor, Identity};
use super::listing::Listing;
use super::scan::Hit;
use super::scanned_entry::Opened;
use super::window::WindowView;
use crate::calendar::clock::{Instant, When};
use crate::dav::href::Name;
use crate::machine::error::{Result, ToolError};
use crate::machine::present::Shortener;
use crate::machine::present::{EntryView, non_empty};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;
use std::cmp::Ordering;

const BYTES_AN_ENTRY: usize = 640;
const MIN_BYTES: usize = 64_000;
const MAX_BOUNDED_NAMED: usize = 100;
/// A [`Summary`] without its cursor and series, and the other fields beside a page.
const BYTES_OF_A_SUMMARY: usize = 520;

/// An occurrence's start, calendar, name and slot.
type Rank<'a> = (i64, &'a str, &'a Name, Option<i64>);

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

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Summary {
    pub count: usize,
    window: Option<WindowView>,
    now: String,
    truncated: Option<Truncated>,
    /// Where the next page begins.
    #[serde(skip)]
    pub next: Option<Instant>,
}

impl Listing {
    fn key<'a>(&self, hit: &'a Hit) -> Rank<'a> {
        let at = |when: When| self.window.zone.start_of(when).0;
        (
            hit.occurrence.anchor().map_or(i64::MAX, at),
            hit.source.calendar.id(),
            &hit.source.cached.name,
            hit.occurrence.slot.map(at),
        )
    }

    fn order(&self, one: &Rank, other: &Rank) -> Ordering {
        if self.filter.latest_first {
            other.cmp(one)
        } else {
            one.cmp(other)
        }
    }

    /// The one that this listing would show first.
    pub fn first_of<'a>(&self, hits: &'a [Hit]) -> Option<&'a Hit> {
        hits.iter()
            .min_by(|one, other| self.order(&self.key(one), &self.key(other)))
    }

    /// Those after the cursor, up to one more than the limit, and what the next cursor must leave out.
    fn ahead<'a>(&self, hits: &'a [Hit]) -> (Vec<(Rank<'a>, &'a Hit)>, Vec<Identity>) {
        let mut ordered: Vec<_> = hits.iter().map(|hit| (self.key(hit), hit)).collect();
        let mut shown = Vec::new();
        if let Some(Cursor {
            last: (start, last),
            shown: earlier,
            ..
        }) = &self.cursor
        {
            let name = Name::new(&last.1);
            ordered.retain(|(key, _)| self.order(key, &(*start, &last.0, &name, last.2)).is_gt());
            for identity in earlier
                .iter()
                .take(self.limit.max(MIN_BYTES / BYTES_AN_ENTRY))
                .chain([last])
            {
                let name = Name::new(&identity.1);
                let moved = ordered
                    .iter()
                    .position(|(key, _)| (key.1, key.2, key.3) == (&identity.0, &name, identity.2));
                shown.extend(
                    moved
                        .map(|index| ordered.swap_remove(index))
                        .map(|_| identity.clone()),
                );
            }
        }
        if ordered.len() > self.limit + 1 {
            ordered.select_nth_unstable_by(self.limit, |one, other| self.order(&one.0, &other.0));
            ordered.truncate(self.limit + 1);
        }
        ordered.sort_unstable_by(|one, other| self.order(&one.0, &other.0));
        (ordered, shown)
    }

    /// `shape` makes what is returned for one occurrence.
    pub fn page<T: Serialize>(
        &self,
        call: &Call,
        hits: &[Hit],
        mut bounded: Vec<String>,
        mut shape: impl FnMut(&Hit, EntryView) -> T,
    ) -> Result<(Vec<T>, Summary)> {
        let (ordered, shown) = self.ahead(hits);
        let cursor_at = |&(start, calendar, name, slot): &Rank| {
            self.cursor_at(
                (
                    start,
                    (calendar.to_owned(), name.encoded().to_owned(), slot),
                ),
                shown.clone(),
            )
        };
        let (series, room) = (bounded.len(), call.room_left());
        bounded.truncate(room.map_or(MAX_BOUNDED_NAMED, |(room, _)| {
            MAX_BOUNDED_NAMED.min(room.size() / 2_000)
        }));
        let mut room_left = match (
            room,
            ordered
                .iter()
                .max_by_key(|(key, _)| key.1.len() + key.2.encoded().len()),
        ) {
            (Some((room, left)), Some((longest, _))) => {
                let around = [
                    cursor_at(longest)?,
                    bounded.join("\",\""),
                    " ".repeat(BYTES_OF_A_SUMMARY),
                ];
                left.saturating_sub(room.cost(&around.concat()))
            }
            _ => usize::MAX,
        };

        let mut bytes_left = (self.limit * BYTES_AN_ENTRY).max(MIN_BYTES);
        let (mut items, mut opened, mut texts) = (
            Vec::new(),
            Opened::default(),
            call.series_texts().borrow_mut(),
        );
        texts.begin_page(call.accounts());
        for (_, hit) in ordered.iter().take(self.limit) {
            let Hit { source, occurrence } = hit;
            let origin = (&*source.calendar, &source.cached, &*source.schedule);
            let mut view =
                texts.view(call.editing(&source.calendar), origin, occurrence, || {
                    opened.entry(source)
                })?;
            if self.filter.display_timezone.is_some() {
                view.when = occurrence
                    .anchor()
                    .map(|anchor| self.display.readable(anchor));
            }
            let item = shape(hit, view);
            let json = serde_json::to_string(&item).map_err(|_| ToolError::bug())? + ",";
            let cost = room.map_or(0, |(room, _)| room.cost(&json));
            if (json.len() > bytes_left || cost > room_left) && !items.is_empty() {
                break;
            }
            (bytes_left, room_left) = (
                bytes_left.saturating_sub(json.len()),
                room_left.saturating_sub(cost),
            );
            items.push(item);
        }
        texts.end_page();

        let count = items.len();
        let next = ordered
            .get(count)
            .map(|(key, _)| Instant(key.0).max(self.window.from));
        let next_cursor = next
            .and(count.checked_sub(1))
            .map(|last| cursor_at(&ordered[last].0))
            .transpose()?;
        next_cursor
            .iter()
            .for_each(|cursor| call.reader().share_with_next_page(cursor));
        let advice = [
            next.map(|_| {
                "There is more: repeat the call with `after` set to next_cursor.".to_owned()
            }),
            (series > 0).then(|| {
                format!(
                    "{series} series repeat too often to expand in full; ask for a shorter window."
                )
            }),
        ];
        let truncated = advice.iter().any(Option::is_some).then(|| Truncated {
            reason: match next {
                Some(_) if count == self.limit => "limit",
                Some(_) => "size",
                None => "expansion",
            },
            returned: count,
            next_cursor,
            window_covered_until: next
                .filter(|_| self.shows_window && series == 0 && !self.filter.latest_first)
                .map(Instant::iso_with_millis),
            bounded_series: non_empty(bounded),
            follow_up: advice.into_iter().flatten().collect::<Vec<_>>().join(" "),
        });
        let now = call.viewer().readable_with_zone(When::At(call.now));
        let window = self.shows_window.then(|| (&self.window).into());
        Ok((
            items,
            Summary {
                count,
                window,
                now,
                truncated,
                next,
            },
        ))
    }
}

impl Summary {
    /// Cuts the list of series that could not be expanded.
    pub fn shorten(&mut self, shortener: &mut Shortener) {
        if let Some(truncated) = &mut self.truncated {
            shortener.within("truncated", |inner| {
                _ = inner.list("bounded_series", &mut truncated.bounded_series)
            });
        }
    }
}
