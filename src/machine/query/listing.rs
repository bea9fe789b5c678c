//! What a listing asks for. Its arguments say that on the first page, and its cursor on the others.

use super::Call;
use super::cursor::{self, Cursor, Identity, ListingKind, Mode, PinnedWindow};
use super::filter::Filter;
use super::window::{self, Reach, WindowArguments};
use crate::calendar::Window;
use crate::calendar::clock::Instant;
use crate::calendar::zone::Zone;
use crate::machine::error::{Result, fail};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeSet;

/// How many entries a page of short rows has, unless the call says otherwise.
const AGENDA_LIMIT: usize = 500;
const OTHER_QUESTION: &str = "`after` belongs to another question. Repeat the first page's tool \
    and arguments, or leave `after` out.";

/// The arguments that say which page is wanted, and in what form.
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

// How much a listing shows of each entry.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Full,
    Agenda,
}

impl PageArguments {
    /// The arguments for a page of short rows.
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

    /// The `limit` that the call has given, if it has given one.
    pub fn limit(&self) -> Option<usize> {
        self.limit.filter(|&limit| limit > 0)
    }

    /// Gives the filter of this page. On a later page that is the cursor's, and the call may only
    /// repeat parts of it.
    pub fn filter(&self, given: Filter) -> Result<Filter> {
        match self.cursor()? {
            None => Ok(given),
            Some(cursor) if given.is_part_of(&cursor.filter) => Ok(cursor.filter),
            Some(_) => fail(OTHER_QUESTION),
        }
    }

    fn cursor(&self) -> Result<Option<Cursor>> {
        self.after.as_deref().map(Cursor::parse).transpose()
    }
}

/// One page's question, checked and with all defaults filled in.
pub struct Listing {
    pub window: Window,
    /// The calendars as the call names them. An empty list stands for the usual ones.
    pub calendars: Vec<String>,
    pub filter: Filter,
    /// The zone that times are shown in.
    pub display: Zone,
    /// Whether the result states its window. It does not where the window plays no part, as for
    /// undated tasks.
    pub shows_window: bool,
    /// The argument that `display` comes from, if the call has given one.
    pub(super) display_timezone: Option<String>,
    /// How many entries the page may have.
    pub(super) limit: usize,
    /// Where the page before this one ended.
    pub(super) cursor: Option<Cursor>,
    kind: ListingKind,
    modes: BTreeSet<Mode>,
}

impl Listing {
    /// Settles the question. `filter` must come from [`PageArguments::filter`].
    pub fn new(
        call: &Call,
        kind: ListingKind,
        asked: WindowArguments,
        page: PageArguments,
        mut filter: Filter,
        reach: Reach,
    ) -> Result<Self> {
        let cursor = page.cursor()?;
        if let Some(text) = &page.after {
            call.reader().share_with_earlier_pages(text);
        }
        let mut display_timezone = page.display_timezone.clone();
        let (window, calendars, modes) = match &cursor {
            None => {
                let window = asked.resolve(call, reach)?;
                (window, asked.calendars, BTreeSet::new())
            }
            Some(cursor) => {
                let has_other_zone =
                    display_timezone.is_some() && display_timezone != cursor.display_timezone;
                if cursor.kind != kind || has_other_zone {
                    return fail(OTHER_QUESTION);
                }
                display_timezone.clone_from(&cursor.display_timezone);
                let window = cursor.window.open(reach.max_days)?;
                require_same_window(call, &asked, &window, reach)?;
                require_same_calendars(call, &asked.calendars, &cursor.calendars)?;
                (window, cursor.calendars.clone(), cursor.modes.clone())
            }
        };
        filter.settle(call, &window.zone)?;
        let display = window::zone("display_timezone", display_timezone.as_deref())?;
        let mut listing = Self {
            window,
            calendars,
            filter,
            display: display.unwrap_or_else(|| call.viewer().clone()),
            shows_window: true,
            display_timezone,
            limit: call.config().max_events,
            cursor,
            kind,
            modes,
        };
        listing.choose_view(call, &page)?;
        Ok(listing)
    }

    /// Settles the view and the length of the page, from the arguments, cursor and settings.
    fn choose_view(&mut self, call: &Call, page: &PageArguments) -> Result<()> {
        let prefers_agenda = call.config().prefers_agenda;
        match page.view {
            Some(View::Full) => _ = self.modes.remove(&Mode::Agenda),
            Some(View::Agenda) => _ = self.mode(Mode::Agenda, true)?,
            None => _ = self.mode(Mode::Agenda, prefers_agenda && self.is_first_page())?,
        }
        if let Some(limit) = page.limit() {
            self.limit = limit;
        } else if self.is_agenda() && (page.view.is_some() || prefers_agenda) {
            self.limit = AGENDA_LIMIT;
        }
        Ok(())
    }

    /// Whether a mode is on, given whether this call asks for it. The first page decides for the
    /// later ones, so it is an error for one of those to ask for a mode that is off.
    pub fn mode(&mut self, mode: Mode, is_asked: bool) -> Result<bool> {
        if is_asked && !self.modes.contains(&mode) {
            if !self.is_first_page() {
                return fail(OTHER_QUESTION);
            }
            self.modes.insert(mode);
        }
        Ok(self.modes.contains(&mode))
    }

    /// Whether entries are shown as short rows.
    pub fn is_agenda(&self) -> bool {
        self.modes.contains(&Mode::Agenda)
    }

    /// Whether it is a listing of search_events.
    pub fn is_a_search(&self) -> bool {
        self.kind == ListingKind::Search
    }

    pub fn is_first_page(&self) -> bool {
        self.cursor.is_none()
    }

    /// The part of the window that this page and the later ones depend on.
    pub fn remaining_window(&self) -> Window {
        let mut window = self.window.clone();
        if let Some(cursor) = &self.cursor
            && !self.filter.needs_whole_window()
        {
            let reached = Instant(cursor.last_start).clamp(window.from, window.to.plus(-1));
            if self.filter.latest_first {
                window.to = reached.plus(1);
            } else {
                window.from = reached;
            }
        }
        window
    }

    /// Makes the cursor for a page that ends with that occurrence.
    pub(super) fn cursor_after(
        &self,
        last_start: Instant,
        last: Identity,
        shown: Vec<Identity>,
    ) -> Result<String> {
        let cursor = Cursor {
            format: cursor::FORMAT,
            kind: self.kind,
            window: PinnedWindow::new(&self.window),
            calendars: self.calendars.clone(),
            modes: self.modes.clone(),
            filter: self.filter.clone(),
            display_timezone: self.display_timezone.clone(),
            last_start: last_start.0,
            last,
            shown,
        };
        cursor.encode()
    }
}

/// Fails if a later page gives a `from` or `to` other than that of the `pinned` window.
fn require_same_window(
    call: &Call,
    asked: &WindowArguments,
    pinned: &Window,
    reach: Reach,
) -> Result<()> {
    if !asked.names_a_range() {
        return Ok(());
    }
    let mut asked = asked.clone();
    if asked.timezone.is_none() {
        asked.timezone = Some(pinned.zone.name().to_owned());
    }
    let forwards = Reach {
        back_from: None,
        ..reach
    };
    let again = asked.resolve_from(pinned.from, call, forwards)?;
    // "now" has moved on since the first page, so it cannot be compared.
    let is_fixed = |text: &Option<String>| {
        text.as_ref()
            .is_some_and(|text| !text.trim().eq_ignore_ascii_case("now"))
    };
    if (is_fixed(&asked.from) && again.from != pinned.from)
        || (is_fixed(&asked.to) && again.to != pinned.to)
    {
        return fail(
            "`after` belongs to another window. Repeat the first page's `from` and `to`, or leave \
             `after` out.",
        );
    }
    Ok(())
}

/// Fails if a later page names calendars other than the `pinned` ones.
fn require_same_calendars(call: &Call, asked: &[String], pinned: &[String]) -> Result<()> {
    if asked.is_empty() {
        return Ok(());
    }
    let registry = call.registry();
    let (asked, pinned) = (registry.select(asked)?, registry.select(pinned)?);
    let asked_ids = asked.iter().map(|calendar| calendar.id());
    if asked_ids.eq(pinned.iter().map(|calendar| calendar.id())) {
        Ok(())
    } else {
        fail(OTHER_QUESTION)
    }
}
