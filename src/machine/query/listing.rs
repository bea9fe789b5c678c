//! What a listing asks for: by its arguments on the first page, and by its cursor on the later ones.

use super::Call;
use super::cursor::{self, Cursor, Identity};
use super::filter::Filter;
use super::window::{self, Reach, WindowArguments};
use crate::calendar::Window;
use crate::calendar::clock::Instant;
use crate::calendar::zone::Zone;
use crate::machine::error::{Result, fail};
use schemars::JsonSchema;
use serde::Deserialize;

const AGENDA_LIMIT: usize = 500;
const OTHER_QUESTION: &str = "`after` belongs to another question. Repeat the first page's tool and arguments, or leave `after` out.";

#[derive(Deserialize, JsonSchema)]
pub struct PageArguments {
    /// agenda: short rows with refs
    view: Option<View>,
    /// 1 to 500; 0 for the default
    #[schemars(range(min = 0, max = 500))]
    limit: Option<usize>,
    /// truncated.next_cursor
    after: Option<String>,
    /// IANA zone to show times in
    display_timezone: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    Full,
    Agenda,
}

impl PageArguments {
    pub fn of_an_agenda(
        limit: usize,
        after: Option<String>,
        display_timezone: Option<String>,
    ) -> Self {
        Self {
            view: Some(View::Agenda),
            limit: Some(limit),
            after,
            display_timezone,
        }
    }

    /// The filter of this page: what the call gives, and else what the cursor has pinned.
    pub fn filter(&self, mut given: Filter) -> Result<Filter> {
        // Where the filter is among a tool's arguments too, it has taken this one already.
        given.display_timezone = given
            .display_timezone
            .or_else(|| self.display_timezone.clone());
        match self
            .after
            .as_deref()
            .map(Cursor::parse)
            .transpose()?
            .and_then(|cursor| cursor.filter)
        {
            Some(pinned) => given.upon(&pinned).ok_or_else(cursor::malformed),
            None => Ok(given),
        }
    }
}

pub struct Listing {
    pub window: Window,
    pub calendars: Vec<String>,
    pub filter: Filter,
    /// The zone that times are shown in.
    pub display: Zone,
    pub is_agenda: bool,
    /// False where the window is only a formality, as for undated tasks.
    pub shows_window: bool,
    pub(super) limit: usize,
    pub(super) cursor: Option<Cursor>,
    modes: Vec<String>,
    question: u32,
}

impl Listing {
    /// A cursor is good only for the same `question`. `filter` is from [`PageArguments::filter`].
    pub fn new(
        call: &Call,
        question: &str,
        asked: WindowArguments,
        page: PageArguments,
        mut filter: Filter,
        reach: Reach,
    ) -> Result<Self> {
        let question = crc32fast::hash(question.as_bytes());
        let cursor = page.after.as_deref().map(Cursor::parse).transpose()?;
        page.after
            .iter()
            .for_each(|cursor| call.reader().share_with_earlier_pages(cursor));
        let (window, calendars, modes) = match &cursor {
            None => (asked.resolve(call, reach)?, asked.calendars, Vec::new()),
            Some(cursor) => {
                let window = cursor.window(reach.most_days)?;
                require_same_scope(call, &asked, &window, &cursor.calendars, reach)?;
                let is_same = cursor
                    .filter
                    .as_ref()
                    .map_or_else(|| filter.is_a_phrase(), |pinned| *pinned == filter);
                if cursor.question != question || !is_same {
                    return fail(OTHER_QUESTION);
                }
                (window, cursor.calendars.clone(), cursor.modes.clone())
            }
        };
        filter.settle(call, &window.zone)?;
        let display = window::zone("display_timezone", filter.display_timezone.as_deref())?;
        let mut listing = Self {
            window,
            calendars,
            filter,
            display: display.unwrap_or_else(|| call.viewer().clone()),
            is_agenda: false,
            shows_window: true,
            limit: call.config().max_events,
            cursor,
            modes,
            question,
        };
        let preferred = call.config().prefers_agenda.then_some(View::Agenda);
        let view = page.view.or(preferred.filter(|_| listing.is_first_page()));
        listing.is_agenda =
            listing.mode("agenda", view == Some(View::Agenda))? && view != Some(View::Full);
        let is_long = listing.is_agenda && view.or(preferred).is_some();
        listing.limit = page.limit.filter(|&limit| limit > 0).unwrap_or(if is_long {
            AGENDA_LIMIT
        } else {
            listing.limit
        });
        Ok(listing)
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

    /// As much of the window as this page and the later ones depend on.
    pub fn rest(&self) -> Window {
        let (window, filter) = (self.window.clone(), &self.filter);
        match self.cursor.as_ref().map(|cursor| {
            Instant(cursor.last.0)
                .min(window.to.plus(-1))
                .max(window.from)
        }) {
            Some(_) if filter.one_per_series || filter.totals => window,
            Some(reached) if filter.latest_first => Window {
                to: reached.plus(1),
                ..window
            },
            Some(reached) => Window {
                from: reached,
                ..window
            },
            None => window,
        }
    }

    pub(super) fn cursor_at(&self, last: (i64, Identity), shown: Vec<Identity>) -> Result<String> {
        let cursor = Cursor {
            format: cursor::FORMAT,
            question: self.question,
            window: (
                self.window.from.0,
                self.window.to.0,
                self.window.zone.name().to_owned(),
            ),
            calendars: self.calendars.clone(),
            modes: self.modes.clone(),
            filter: Some(self.filter.clone()).filter(|filter| !filter.is_a_phrase()),
            last,
            shown,
        };
        cursor.format()
    }
}

/// What a later page repeats of the window and the calendars must be what the cursor has.
fn require_same_scope(
    call: &Call,
    asked: &WindowArguments,
    window: &Window,
    calendars: &[String],
    reach: Reach,
) -> Result<()> {
    if asked.names_a_range() {
        let timezone = asked
            .timezone
            .clone()
            .or_else(|| Some(window.zone.name().to_owned()));
        let reach = Reach {
            back_from: None,
            ..reach
        };
        let again = WindowArguments {
            timezone,
            ..asked.clone()
        }
        .resolve_from(window.from, call, reach)?;
        // "now" has moved on since the first page.
        let is_fixed = |text: &Option<String>| {
            text.as_ref()
                .is_some_and(|text| !text.trim().eq_ignore_ascii_case("now"))
        };
        if (is_fixed(&asked.from) && again.from != window.from)
            || (is_fixed(&asked.to) && again.to != window.to)
        {
            return fail(
                "`after` belongs to another window. Repeat the first page's `from` and `to`, or leave `after` out.",
            );
        }
    }
    let selected = |names| {
        let all = call.registry().select(names);
        all.map(|all| {
            all.iter()
                .map(|one| one.id().to_owned())
                .collect::<Vec<_>>()
        })
    };
    if asked.calendars.is_empty() || selected(&asked.calendars)? == selected(calendars)? {
        Ok(())
    } else {
        fail(OTHER_QUESTION)
    }
}
