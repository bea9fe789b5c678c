//! Putting occurrences in order and cutting them into pages. Only the page that is returned is shaped.

use super::Call;
use super::scan::{Hit, Opened};
use super::window::{Reach, WindowArguments, WindowView};
use crate::calendar::Window;
use crate::calendar::clock::{DAY, Instant, When};
use crate::calendar::zone::Zone;
use crate::dav::href::Name;
use crate::machine::error::{Result, ToolError, fail};
use crate::machine::view::{EntryView, non_empty};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const BYTES_AN_ENTRY: usize = 640;
const FEWEST_BYTES: usize = 64_000;
const MOST_BOUNDED_NAMED: usize = 100;
const CURSOR_FORMAT: u8 = 1;
const OTHER_QUESTION: &str =
    "`after` belongs to another question. Repeat the first page's tool and arguments, or leave `after` out.";

#[derive(Default, Deserialize, JsonSchema)]
pub struct PageArguments {
    #[schemars(range(min = 1, max = 500))]
    pub limit: Option<usize>,
    /// truncated.next_cursor of the previous page
    after: Option<String>,
}

/// An occurrence's calendar, name and slot.
type Identity = (String, String, Option<i64>);

/// A place in the order, which outlives the entry that was there.
#[derive(Serialize, Deserialize)]
struct Cursor {
    #[serde(rename = "v")]
    format: u8,
    /// A checksum of the tool and its search.
    #[serde(rename = "q")]
    question: u32,
    #[serde(rename = "w")]
    window: (i64, i64, String),
    #[serde(rename = "c", default, skip_serializing_if = "Vec::is_empty")]
    calendars: Vec<String>,
    /// Whatever else the tool needs to go on.
    #[serde(rename = "m", default, skip_serializing_if = "Vec::is_empty")]
    modes: Vec<String>,
    #[serde(rename = "k")]
    last: (i64, Identity),
    /// Entries that were at an earlier cursor, and have since moved ahead of it.
    #[serde(rename = "s", default, skip_serializing_if = "Vec::is_empty")]
    shown: Vec<Identity>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Truncated {
    reason: &'static str,
    returned: usize,
    next_cursor: Option<String>,
    window_covered_until: Option<String>,
    bounded_series: Option<Vec<String>>,
    follow_up: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Summary {
    pub count: usize,
    window: Option<WindowView>,
    now: String,
    truncated: Option<Truncated>,
    /// Where the next page begins.
    #[serde(skip)]
    pub next: Option<Instant>,
}

pub struct Listing {
    pub window: Window,
    pub calendars: Vec<String>,
    pub modes: Vec<String>,
    /// False where the window is only a formality, as for undated tasks.
    pub shows_window: bool,
    limit: usize,
    question: u32,
    cursor: Option<Cursor>,
}

impl Listing {
    /// A cursor is good only for the same `question`.
    pub fn new(call: &Call, question: &str, asked: WindowArguments, page: PageArguments, reach: Reach) -> Result<Self> {
        let question = crc32fast::hash(question.as_bytes());
        let limit = page.limit.unwrap_or(call.default_limit());
        let Some(after) = page.after else {
            let window = asked.resolve(call, reach)?;
            return Ok(Self {
                window,
                calendars: asked.calendars,
                modes: Vec::new(),
                shows_window: true,
                limit,
                question,
                cursor: None,
            });
        };
        let pinned = || {
            let cursor: Cursor = serde_json::from_slice(&BASE64.decode(after.trim()).ok()?).ok()?;
            let window = Window {
                from: Instant(cursor.window.0),
                to: Instant(cursor.window.1),
                zone: Zone::named(&cursor.window.2)?,
            };
            let is_in_reach = Instant::MIN <= window.from
                && window.from < window.to
                && window.to <= window.from.plus((reach.most_days + 1) * DAY).min(Instant::MAX);
            (cursor.format == CURSOR_FORMAT && is_in_reach).then_some((cursor, window))
        };
        let Some((cursor, window)) = pinned() else {
            return fail(
                "`after` is not a cursor of this tool. Give `truncated.next_cursor` exactly as it came, or leave it out to start again.",
            );
        };
        if asked.names_a_range() {
            let timezone = asked.timezone.clone().or_else(|| Some(window.zone.name().to_owned()));
            let again = WindowArguments { timezone, ..asked.clone() }.resolve_from(window.from, call, reach)?;
            if again.from != window.from || (asked.to.is_some() && again.to != window.to) {
                return fail(
                    "`after` belongs to another window. Repeat the first page's `from` and `to`, or leave `after` out.",
                );
            }
        }
        let selected = |names| {
            call.discovery
                .registry
                .select(names)
                .map(|all| all.iter().map(|one| one.id().to_owned()).collect::<Vec<_>>())
        };
        if cursor.question != question
            || !(asked.calendars.is_empty() || selected(&asked.calendars)? == selected(&cursor.calendars)?)
        {
            return fail(OTHER_QUESTION);
        }
        let (calendars, modes) = (cursor.calendars.clone(), cursor.modes.clone());
        Ok(Self { window, calendars, modes, shows_window: true, limit, question, cursor: Some(cursor) })
    }

    /// Whether a mode is on. The first page decides for the later ones.
    pub fn mode(&mut self, name: &str, is_asked: bool) -> Result<bool> {
        match (self.modes.iter().any(|mode| mode == name), is_asked) {
            (false, true) if !self.is_first_page() => return fail(OTHER_QUESTION),
            (false, true) => self.modes.push(name.to_owned()),
            (is_pinned, _) => return Ok(is_pinned),
        }
        Ok(true)
    }

    pub fn is_first_page(&self) -> bool {
        self.cursor.is_none()
    }

    /// The window from the cursor on, which holds all that this page and the later ones can show.
    pub fn rest(&self) -> Window {
        let reached = self.cursor.as_ref().map_or(Instant::MIN, |cursor| Instant(cursor.last.0));
        Window { from: reached.min(self.window.to.plus(-1)).max(self.window.from), ..self.window.clone() }
    }

    fn key<'a>(&self, hit: &'a Hit) -> (i64, &'a str, &'a Name, Option<i64>) {
        let at = |when: When| self.window.zone.start_of(when).0;
        (
            hit.occurrence.anchor().map_or(i64::MAX, at),
            hit.source.calendar.id(),
            &hit.source.cached.name,
            hit.occurrence.slot.map(at),
        )
    }

    pub fn entries(&self, call: &Call, hits: Vec<Hit>, bounded: Vec<String>) -> Result<(Vec<EntryView>, Summary)> {
        self.page(call, hits, bounded, |_, view| view)
    }

    /// `shape` makes what is returned for one occurrence.
    pub fn page<T: Serialize>(
        &self,
        call: &Call,
        hits: Vec<Hit>,
        mut bounded: Vec<String>,
        shape: impl Fn(&Hit, EntryView) -> T,
    ) -> Result<(Vec<T>, Summary)> {
        let mut ordered: Vec<_> = hits.iter().map(|hit| (self.key(hit), hit)).collect();
        let mut shown = Vec::new();
        if let Some(Cursor { last: (start, last), shown: earlier, .. }) = &self.cursor {
            let name = Name::new(&last.1);
            ordered.retain(|(key, _)| *key > (*start, &last.0, &name, last.2));
            for identity in earlier.iter().take(self.limit.max(FEWEST_BYTES / BYTES_AN_ENTRY)).chain([last]) {
                let name = Name::new(&identity.1);
                let moved =
                    ordered.iter().position(|(key, _)| (key.1, key.2, key.3) == (&identity.0, &name, identity.2));
                shown.extend(moved.map(|index| ordered.swap_remove(index)).map(|_| identity.clone()));
            }
        }
        if ordered.len() > self.limit + 1 {
            ordered.select_nth_unstable_by_key(self.limit, |&(key, _)| key);
            ordered.truncate(self.limit + 1);
        }
        ordered.sort_unstable_by_key(|&(key, _)| key);

        let mut room = (self.limit * BYTES_AN_ENTRY).max(FEWEST_BYTES);
        let (mut items, mut opened, mut texts) = (Vec::new(), Opened::default(), call.series_texts().borrow_mut());
        texts.begin_page(&call.discovery);
        for (_, hit) in ordered.iter().take(self.limit) {
            let Hit { source, occurrence } = hit;
            let origin = (&*source.calendar, &source.cached, &*source.schedule);
            let item = shape(hit, texts.view(call.editing(), origin, occurrence, || opened.entry(source))?);
            let size = serde_json::to_vec(&item).map_err(|_| ToolError::bug())?.len() + 1;
            if size > room && !items.is_empty() {
                break;
            }
            room = room.saturating_sub(size);
            items.push(item);
        }

        texts.end_page();

        let count = items.len();
        let next = ordered.get(count).map(|(key, _)| Instant(key.0).max(self.window.from));
        let cursor = next.and(count.checked_sub(1)).map(|last| {
            let (start, calendar, name, slot) = ordered[last].0;
            let window = (self.window.from.0, self.window.to.0, self.window.zone.name().to_owned());
            let last = (start, (calendar.to_owned(), name.encoded().to_owned(), slot));
            serde_json::to_vec(&Cursor {
                format: CURSOR_FORMAT,
                question: self.question,
                window,
                calendars: self.calendars.clone(),
                modes: self.modes.clone(),
                last,
                shown,
            })
        });
        let next_cursor = cursor.transpose().map_err(|_| ToolError::bug())?.map(|json| BASE64.encode(json));
        let advice = [
            next.map(|_| "There is more: repeat the call with `after` set to next_cursor.".to_owned()),
            (!bounded.is_empty()).then(|| {
                format!("{} series repeat too often to expand in full; ask for a shorter window.", bounded.len())
            }),
        ];
        bounded.truncate(MOST_BOUNDED_NAMED);
        let truncated = advice.iter().any(Option::is_some).then(|| Truncated {
            reason: match next {
                Some(_) if count == self.limit => "limit",
                Some(_) => "size",
                None => "expansion",
            },
            returned: count,
            next_cursor,
            window_covered_until: next
                .filter(|_| self.shows_window && bounded.is_empty())
                .map(Instant::iso_with_millis),
            bounded_series: non_empty(bounded),
            follow_up: advice.into_iter().flatten().collect::<Vec<_>>().join(" "),
        });
        let now = call.viewer().spoken_in_full(When::At(call.now));
        let window = self.shows_window.then(|| (&self.window).into());
        Ok((items, Summary { count, window, now, truncated, next }))
    }
}
