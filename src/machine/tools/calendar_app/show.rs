//! show_calendar: the agenda, with all else that a picture of it needs.

use crate::calendar::clock::{DAY, Instant, When};
use crate::calendar::details::Details;
use crate::calendar::zone::Zone;
use crate::calendar::{Kind, Window};
use crate::machine::error::Result;
use crate::machine::present::agenda::{self, AgendaRow, Day, TaskRow};
use crate::machine::present::largest_fitting;
use crate::machine::present::{EntryView, non_empty};
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::filter::Filter;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::{self, Hit, Scan};
use crate::machine::query::window::{self, Reach, WindowArguments};
use crate::machine::tools::read::events::agenda_page;
use crate::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const REACH: Reach = Reach {
    default_days: 7,
    most_days: 42,
    back_from: None,
};
const MAX_NAME_LENGTH: usize = 80;
const MAX_OVERHANGS: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct ShowCalendar {
    /// 2027-03-04, today or tomorrow. Default this week's Monday
    from: Option<String>,
    /// Exclusive, unless equal to from. Default 7 days on; at most 42
    to: Option<String>,
    /// IANA zone of the days and times. Default the user's
    timezone: Option<String>,
    /// Ids or names. Default all
    #[serde(default)]
    calendars: Vec<String>,
    /// 1 to 500; 0 for the default
    #[schemars(range(min = 0, max = 500))]
    limit: Option<usize>,
    /// truncated.next_cursor
    after: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Picture {
    days: Vec<Day>,
    tasks: Option<Vec<TaskRow>>,
    overhangs: Option<Vec<Overhang>>,
    #[serde(flatten)]
    legend: Legend,
    #[serde(flatten)]
    summary: Summary,
    incomplete: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct Legend {
    first_day: String,
    last_day: String,
    timezone: String,
    local_now: String,
    read_at: String,
    clock_changes: Option<Vec<ClockChange>>,
    calendars: Vec<CalendarLabel>,
}

// An event's rows stop at the edge of the window, and would pass for the whole of it.
#[derive(Clone, Serialize, JsonSchema)]
struct Overhang {
    r#ref: String,
    first: String,
    last: String,
}

#[derive(Clone, Serialize, JsonSchema)]
struct ClockChange {
    date: String,
    from: String,
    to: String,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct CalendarLabel {
    id: String,
    name: Option<String>,
    color: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

/// The events take as many pages as they need. The tasks and the overhangs are all on the first.
pub async fn show(call: &Call, arguments: ShowCalendar) -> Result<Picture> {
    let ShowCalendar {
        from,
        to,
        timezone,
        calendars,
        limit,
        after,
    } = arguments;
    let zone =
        window::zone("timezone", timezone.as_deref())?.unwrap_or_else(|| call.viewer().clone());
    let today = zone.wall(call.now).start_of_day();
    let monday = today.plus_days(-i64::from(today.date().weekday().number_days_from_monday()));
    let from = from.or_else(|| after.is_none().then(|| monday.iso_date()));
    let limit = limit
        .filter(|&limit| limit > 0)
        .unwrap_or(call.config().max_events);
    let page = PageArguments::of_an_agenda(limit, after, timezone.clone());
    let filter = page.filter(Filter::default())?;
    let listing = Listing::new(
        call,
        "shown",
        WindowArguments {
            from,
            to,
            timezone,
            calendars,
        },
        page,
        filter,
        REACH,
    )?;

    let mut scan = Scan::of(call, &listing.calendars, Kind::Event, Some(&listing.rest())).await?;
    let hits = scan.expand(&listing.rest())?;
    let legend = legend(call, &listing)?;
    let ((tasks, has_all_tasks), overhangs) = if listing.is_first_page() {
        (
            due_tasks(call, &listing).await?,
            overhangs(call, &listing, &hits),
        )
    } else {
        ((Vec::new(), true), Vec::new())
    };
    let has_whole_days = has_whole_days(&listing.window);
    if !has_whole_days {
        call.note(
            "The first or last day is shown only in part, because `from` or `to` has a time.",
        );
    }
    let has_read_all =
        scan.incomplete.is_empty() && scan::gaps(call, &listing.calendars).is_empty();
    let beside = serde_json::to_string(&(&legend, &tasks, &overhangs)).unwrap_or_default();
    let (rows, summary) = agenda_page(
        &call.leaving_room_for(&beside),
        &listing,
        &hits,
        scan.bounded,
        |_| None,
    )?;
    let is_whole =
        has_all_tasks && has_whole_days && has_read_all && !has_lost_days(&listing, &hits, &rows);
    Ok(Picture {
        days: agenda::by_day(rows),
        tasks: non_empty(tasks),
        overhangs: non_empty(overhangs),
        legend,
        summary,
        incomplete: (!is_whole).then_some(true),
    })
}

fn has_whole_days(Window { from, to, zone }: &Window) -> bool {
    // Not a test for midnight, which a clock change can skip.
    [from, to]
        .into_iter()
        .all(|&edge| zone.wall(edge).day_number() != zone.wall(edge.plus(-1)).day_number())
}

/// Whether a long event has fewer rows than days, for lack of room.
fn has_lost_days(
    Listing {
        window, display, ..
    }: &Listing,
    hits: &[Hit],
    rows: &[AgendaRow],
) -> bool {
    let blank = EntryView::default();
    hits.iter().any(|hit| {
        let days = agenda::rows(&hit.occurrence, &blank, "", window, display).len();
        days > 1 && {
            let short_ref = hit.short_ref();
            (1..days).contains(&rows.iter().filter(|row| row.r#ref == short_ref).count())
        }
    })
}

/// Whole days are given as the first and the last of them, and times as the start and the end.
fn overhangs(
    call: &Call,
    Listing {
        window, display, ..
    }: &Listing,
    hits: &[Hit],
) -> Vec<Overhang> {
    let format = |when: When, days_on| match when {
        When::Day(_) => display.wall_of(when).plus_days(days_on).iso_date(),
        When::At(_) => agenda::as_typed(when, display),
    };
    let overhang = |hit: &Hit| {
        let (start, end) = hit.occurrence.start.zip(hit.occurrence.end)?;
        let sticks_out =
            window.zone.start_of(start) < window.from || window.zone.start_of(end) > window.to;
        sticks_out.then(|| Overhang {
            r#ref: hit.short_ref(),
            first: format(start, 0),
            last: format(end, -1),
        })
    };
    let mut overhangs: Vec<_> = hits
        .iter()
        .filter_map(overhang)
        .take(MAX_OVERHANGS)
        .collect();
    keep_to_a_share(call, &mut overhangs, 10);
    overhangs
}

/// Leaves as many as fit into one of so many `parts` of the room.
fn keep_to_a_share(call: &Call, items: &mut Vec<impl Serialize>, parts: usize) {
    let Some((room, left)) = call.room_left() else {
        return;
    };
    let fits = |count| {
        serde_json::to_string(&items[..count]).is_ok_and(|json| room.cost(&json) <= left / parts)
    };
    items.truncate(largest_fitting(0, items.len(), fits));
}

/// The open ones, and whether those are all.
async fn due_tasks(call: &Call, listing: &Listing) -> Result<(Vec<TaskRow>, bool)> {
    let (window, mut calendars) = (&listing.window, call.registry().select(&listing.calendars)?);
    calendars.retain(|calendar| calendar.facts.holds(Kind::Task));
    let mut scan = Scan::fetch(call, &calendars, Kind::Task, Some(window)).await;
    scan.note_failures();
    let mut hits = scan.expand_where(window, Some(|task: Details, _: &_| task.is_open()))?;
    let within = window.from..window.to;
    hits.retain(|hit| {
        hit.occurrence
            .end
            .is_some_and(|due| within.contains(&window.zone.start_of(due)))
    });
    let share = call
        .room_left()
        .map(|(room, left)| " ".repeat(left * 3 / 4 / room.cost(" ")))
        .unwrap_or_default();
    let (tasks, summary) = listing.page(
        &call.leaving_room_for(&share),
        &hits,
        Vec::new(),
        |hit, view| {
            TaskRow::new(
                &hit.occurrence,
                view,
                hit.short_ref(),
                None,
                &listing.display,
            )
        },
    )?;
    if summary.next.is_some() {
        call.note(format!(
            "Only {} of {} due tasks are shown. list_tasks has all.",
            tasks.len(),
            hits.len()
        ));
    }
    Ok((tasks, summary.next.is_none() && scan.incomplete.is_empty()))
}

fn legend(
    call: &Call,
    Listing {
        window,
        display,
        calendars,
        ..
    }: &Listing,
) -> Result<Legend> {
    let calendars = call
        .registry()
        .select(calendars)?
        .into_iter()
        .map(|calendar| {
            let texts = [&calendar.facts.name, &calendar.facts.color];
            let [name, color] = texts.map(|text| Some(text.as_ref()?.shown(MAX_NAME_LENGTH).text));
            let warnings = non_empty(text::inspect(texts.into_iter().flatten()).warnings);
            CalendarLabel {
                id: calendar.id().to_owned(),
                name,
                color,
                warnings,
            }
        });
    let mut calendars: Vec<_> = calendars.collect();
    let count = calendars.len();
    keep_to_a_share(call, &mut calendars, 5);
    if calendars.len() < count {
        call.note(format!(
            "For lack of room, only {} of the {count} calendars are named.",
            calendars.len()
        ));
    }
    Ok(Legend {
        first_day: display.wall(window.from).iso_date(),
        last_day: display.wall(window.to.plus(-1)).iso_date(),
        timezone: display.name().to_owned(),
        local_now: agenda::as_typed(When::At(call.now), display),
        read_at: call.now.iso_with_millis(),
        clock_changes: non_empty(clock_changes(window, display)),
        calendars,
    })
}

fn clock_changes(window: &Window, zone: &Zone) -> Vec<ClockChange> {
    let offset = |at: Instant| zone.wall(at).0 - at.0;
    let days = (window.from.0 - 1..window.to.0 - 1)
        .step_by(DAY as usize)
        .map(Instant);
    let change = |start: Instant| {
        let is_unchanged = |seconds: usize| offset(start.plus(seconds as i64)) == offset(start);
        let at = start.plus(largest_fitting(0, DAY as usize, is_unchanged) as i64 + 1);
        let (before, after) = (zone.wall(at.plus(-1)).plus(1), zone.wall(at));
        let (from, to) = (before.hour_and_minute(), after.hour_and_minute());
        (at < window.to).then(|| ClockChange {
            date: after.iso_date(),
            from,
            to,
        })
    };
    days.filter(|&start| offset(start) != offset(start.plus(DAY)))
        .filter_map(change)
        .collect()
}

impl ToolResult for Picture {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for day in &mut self.days {
            day.shorten(shortener);
        }
        shortener.texts(
            "tasks",
            self.tasks.iter_mut().flatten().flat_map(TaskRow::texts),
        );
        shortener.list("overhangs", &mut self.overhangs);
        shortener.list("clock_changes", &mut self.legend.clock_changes);
        for label in shortener.list("calendars", &mut self.legend.calendars) {
            shortener.texts(
                "calendars",
                [&mut label.name, &mut label.color].into_iter().flatten(),
            );
        }
        self.summary.shorten(shortener);
    }
}
