//! show_calendar: the agenda, with all else that a picture of it needs.

use crate::calendar::clock::{DAY, Instant};
use crate::calendar::details::Details;
use crate::calendar::zone::Zone;
use crate::calendar::{Kind, Window};
use crate::machine::error::Result;
use crate::machine::query::Call;
use crate::machine::query::filter::Filter;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::{self, Scan};
use crate::machine::query::window::{self, Reach, WindowArguments};
use crate::machine::tools::read::events::agenda_page;
use crate::machine::view::agenda::{self, Day, TaskRow};
use crate::machine::view::fitting::last_that;
use crate::machine::view::non_empty;
use crate::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const REACH: Reach = Reach { default_days: 7, most_days: 42, back_from: None };
const LONGEST_NAME: usize = 80;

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
    /// 1 to 500
    #[schemars(range(min = 1, max = 500))]
    limit: Option<usize>,
    /// truncated.next_cursor
    after: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Picture {
    days: Vec<Day>,
    tasks: Option<Vec<DueTask>>,
    #[serde(flatten)]
    legend: Legend,
    #[serde(flatten)]
    summary: Summary,
    incomplete: Option<bool>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Legend {
    first_day: String,
    last_day: String,
    timezone: String,
    local_now: String,
    clock_changes: Option<Vec<ClockChange>>,
    calendars: Vec<CalendarLabel>,
}

#[derive(Serialize, JsonSchema)]
struct DueTask {
    #[serde(flatten)]
    row: TaskRow,
    calendar: String,
}

#[derive(Serialize, JsonSchema)]
struct ClockChange {
    date: String,
    from: String,
    to: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct CalendarLabel {
    id: String,
    name: Option<String>,
    color: Option<String>,
    warnings: Option<Vec<&'static str>>,
}

/// The events come first, over as many pages as they need, and then the tasks.
pub async fn show(call: &Call, arguments: ShowCalendar) -> Result<Picture> {
    let ShowCalendar { from, to, timezone, calendars, limit, after } = arguments;
    let zone = window::zone("timezone", timezone.as_deref())?.unwrap_or_else(|| call.viewer().clone());
    let today = zone.wall(call.now).start_of_day();
    let monday = today.plus_days(-i64::from(today.date().weekday().number_days_from_monday()));
    let from = from.or_else(|| after.is_none().then(|| monday.iso_date()));
    let page = PageArguments::of_an_agenda(limit.unwrap_or(call.config().max_events), after, timezone.clone());
    let filter = page.filter(Filter::default())?;
    let listing = Listing::new(call, "shown", WindowArguments { from, to, timezone, calendars }, page, filter, REACH)?;

    let mut scan = Scan::of(call, &listing.calendars, Kind::Event, Some(&listing.rest())).await?;
    let hits = scan.expand(&listing.rest())?;
    let legend = legend(call, &listing)?;
    let (tasks, has_all_tasks) =
        if listing.is_first_page() { due_tasks(call, &listing).await? } else { (Vec::new(), true) };
    let is_whole = has_all_tasks && scan.incomplete.is_empty() && scan::gaps(call, &listing.calendars).is_empty();
    let beside = serde_json::to_string(&(&legend, &tasks)).unwrap_or_default();
    let (rows, summary) = agenda_page(&call.leaving_room_for(&beside), &listing, &hits, scan.bounded, |_| None)?;
    let incomplete = (!is_whole).then_some(true);
    Ok(Picture { days: agenda::by_day(rows), tasks: non_empty(tasks), legend, summary, incomplete })
}

/// The open ones, and whether those are all.
async fn due_tasks(call: &Call, listing: &Listing) -> Result<(Vec<DueTask>, bool)> {
    let (window, mut calendars) = (&listing.window, call.registry().select(&listing.calendars)?);
    calendars.retain(|calendar| calendar.facts.holds(Kind::Task));
    let mut scan = Scan::fetch(call, &calendars, Kind::Task, Some(window)).await;
    scan.note_failures();
    let mut hits = scan.expand_where(window, Some(|task: Details, _: &_| task.is_open()))?;
    let within = window.from..window.to;
    hits.retain(|hit| hit.occurrence.end.is_some_and(|due| within.contains(&window.zone.start_of(due))));
    let share = call.room_left().map(|(room, left)| " ".repeat(left * 3 / 4 / room.cost(" "))).unwrap_or_default();
    let (tasks, summary) = listing.page(&call.leaving_room_for(&share), &hits, Vec::new(), |hit, view| DueTask {
        row: TaskRow::new(&hit.occurrence, view, hit.short_ref(), None, &listing.display),
        calendar: hit.source.calendar.id().to_owned(),
    })?;
    if summary.next.is_some() {
        call.note(format!("Only {} of {} due tasks are shown. list_tasks has all.", tasks.len(), hits.len()));
    }
    Ok((tasks, summary.next.is_none() && scan.incomplete.is_empty()))
}

fn legend(call: &Call, Listing { window, display, calendars, .. }: &Listing) -> Result<Legend> {
    let calendars = call.registry().select(calendars)?.into_iter().map(|calendar| {
        let texts = [&calendar.facts.name, &calendar.facts.color];
        let [name, color] = texts.map(|text| Some(text.as_ref()?.shown(LONGEST_NAME).text));
        let warnings = non_empty(text::inspect(texts.into_iter().flatten()).warnings);
        CalendarLabel { id: calendar.id().to_owned(), name, color, warnings }
    });
    let now = display.wall(call.now);
    Ok(Legend {
        first_day: display.wall(window.from).iso_date(),
        last_day: display.wall(window.to.plus(-1)).iso_date(),
        timezone: display.name().to_owned(),
        local_now: format!("{}T{}", now.iso_date(), now.hour_and_minute()),
        clock_changes: non_empty(clock_changes(window, display)),
        calendars: calendars.collect(),
    })
}

fn clock_changes(window: &Window, zone: &Zone) -> Vec<ClockChange> {
    let offset = |at: Instant| zone.wall(at).0 - at.0;
    let days = (window.from.0 - 1..window.to.0 - 1).step_by(DAY as usize).map(Instant);
    let change = |start: Instant| {
        let is_unchanged = |seconds: usize| offset(start.plus(seconds as i64)) == offset(start);
        let at = start.plus(last_that(0, DAY as usize, is_unchanged) as i64 + 1);
        let (before, after) = (zone.wall(at.plus(-1)).plus(1), zone.wall(at));
        let (from, to) = (before.hour_and_minute(), after.hour_and_minute());
        (at < window.to).then(|| ClockChange { date: after.iso_date(), from, to })
    };
    days.filter(|&start| offset(start) != offset(start.plus(DAY))).filter_map(change).collect()
}
