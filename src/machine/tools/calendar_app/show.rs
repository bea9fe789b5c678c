//! show_calendar, which gives the agenda of a period with all else that a picture of it needs.

use super::legend::Legend;
use super::tasks::{self, DueTasks, OverdueTasks};
use crate::calendar::clock::Instant;
use crate::calendar::{Kind, Window};
use crate::dav::registry::RegistryError;
use crate::machine::error::Result;
use crate::machine::present::agenda::{self, Day, EventTime};
use crate::machine::present::rows::TaskRow;
use crate::machine::present::{Shortener, ToolResult, non_empty};
use crate::machine::query::filter::Filter;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::{Listing, PageArguments};
use crate::machine::query::page::Summary;
use crate::machine::query::scan::Scan;
use crate::machine::query::window::{self, Reach, WindowArguments};
use crate::machine::query::{Call, ListingKind};
use crate::machine::tools::read::event_page::{AgendaPage, SeriesCounts};
use crate::message::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A picture is of a week by default, and at most of the six weeks that a month can touch.
const REACH: Reach = Reach {
    default_days: 7,
    max_days: 42,
    back_from: None,
};
const MAX_OVERHANGS: usize = 100;
/// A result's limit is divided by this to give the room for the overhangs.
const PARTS_FOR_OVERHANGS: usize = 10;

/// The arguments of show_calendar.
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

/// One page of a period. The events take as many pages as they need, while the tasks and the
/// overhangs are all on the first.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Picture {
    days: Vec<Day>,
    tasks: Option<Vec<TaskRow>>,
    // The oldest of the open tasks that were due before a period which includes the present.
    overdue_tasks: Option<Vec<TaskRow>>,
    // How many of those there are in all.
    overdue_count: Option<usize>,
    overhangs: Option<Vec<Overhang>>,
    #[serde(flatten)]
    legend: Legend,
    #[serde(flatten)]
    summary: Summary,
}

// The true ends of an event that sticks out of the period. Its rows stop at the period's edge.
#[derive(Clone, Serialize, JsonSchema)]
struct Overhang {
    r#ref: String,
    // Its start, or its first day if it takes whole days.
    first: String,
    // Its end, or its last day if it takes whole days.
    last: String,
}

pub async fn show(call: &Call, mut arguments: ShowCalendar) -> Result<Picture> {
    let outages = arguments.drop_unavailable_calendars(call);
    for outage in &outages {
        call.note(outage.clone());
    }
    let listing = arguments.into_listing(call)?;
    let window = listing.remaining_window();
    let mut scan = Scan::of(call, &listing, Kind::Event, Some(&window)).await?;
    let hits = scan.expand(&window)?;
    let legend = Legend::new(call, &listing)?;
    let (mut tasks, mut overhangs) = (DueTasks::default(), Vec::new());
    let mut overdue = OverdueTasks::default();
    if listing.is_first_page() {
        let calendars = tasks::calendars(call, &listing, &scan)?;
        tasks = tasks::due(call, &listing, &calendars).await?;
        overdue = tasks::overdue(call, &listing, &tasks.read).await?;
        overhangs = find_overhangs(call, &listing, &hits);
    }
    let has_whole_days = has_whole_days(&listing.window);
    if !has_whole_days {
        call.note(
            "The first or last day is shown only in part, because `from` or `to` has a time.",
        );
    }

    let beside = (&legend, &tasks.rows, &overdue.rows, &overhangs);
    let beside = serde_json::to_string(&beside).unwrap_or_default();
    let for_events = call.leaving_room_for(&beside);
    let counts = SeriesCounts::default();
    let mut page = AgendaPage::new(&for_events, &listing, &scan, &hits, &counts).await?;
    // The view shows every note to the person, and reads the next pages by itself. So this warning,
    // which is only for the model, goes with the advice on paging.
    if let Some(warning) = page.warning_on_last_days(&listing) {
        page.summary.add_to_follow_up(&warning);
    }
    if tasks.lacks_some || page.has_lost_days || !has_whole_days || !outages.is_empty() {
        page.summary.incomplete = Some(true);
    }
    Ok(Picture {
        days: agenda::by_day(page.rows),
        tasks: non_empty(tasks.rows),
        overdue_tasks: non_empty(overdue.rows),
        overdue_count: (overdue.count > 0).then_some(overdue.count),
        overhangs: non_empty(overhangs),
        legend,
        summary: page.summary,
    })
}

impl ShowCalendar {
    /// Takes out the names that may mean an account which could not be read, and gives the reasons.
    ///
    /// The other calendars can then still be drawn. If there are no others, the names stay, so that
    /// the call fails with the reason.
    fn drop_unavailable_calendars(&mut self, call: &Call) -> Vec<Message> {
        let (mut available, mut reasons) = (Vec::new(), Vec::new());
        for name in &self.calendars {
            match call.registry().select(std::slice::from_ref(name)) {
                Err(RegistryError::Unavailable(reason)) => reasons.push(reason),
                _ => available.push(name.clone()),
            }
        }
        if !available.is_empty() {
            self.calendars = available;
        }
        reasons
    }

    fn into_listing(mut self, call: &Call) -> Result<Listing> {
        let zone = window::zone("timezone", self.timezone.as_deref())?;
        if self.from.is_none() && self.after.is_none() {
            let now = zone.as_ref().unwrap_or(call.viewer()).wall(call.now);
            let days_since_monday = now.date().weekday().number_days_from_monday();
            self.from = Some(now.plus_days(-i64::from(days_since_monday)).iso_date());
        }
        let limit = self.limit.filter(|&limit| limit > 0);
        let limit = limit.unwrap_or(call.config().max_events);
        let page = PageArguments::of_an_agenda(limit, self.after, self.timezone.clone());
        let asked = WindowArguments {
            from: self.from,
            to: self.to,
            timezone: self.timezone,
            calendars: self.calendars,
        };
        let filter = page.filter(Filter::default())?;
        Listing::new(call, ListingKind::Calendar, asked, page, filter, REACH)
    }
}

/// Whether the window begins and ends where a day does.
fn has_whole_days(Window { from, to, zone }: &Window) -> bool {
    // This does not test for midnight, since a clock change can skip it.
    let day_of = |instant: Instant| zone.wall(instant).day_number();
    let begins_a_day = |edge: Instant| day_of(edge) != day_of(edge.plus(-1));
    begins_a_day(*from) && begins_a_day(*to)
}

fn find_overhangs(call: &Call, listing: &Listing, hits: &[Hit]) -> Vec<Overhang> {
    let (window, zone) = (&listing.window, &listing.display);
    let overhang = |hit: &Hit| {
        let (start, end) = (hit.occurrence.start?, hit.occurrence.end?);
        let sticks_out =
            window.zone.start_of(start) < window.from || window.zone.start_of(end) > window.to;
        if !sticks_out {
            return None;
        }
        let EventTime { first, last, .. } = EventTime::new(&hit.occurrence, window, zone)?;
        let r#ref = hit.short_ref();
        Some(Overhang { r#ref, first, last })
    };
    let all = hits.iter().filter_map(overhang);
    let mut overhangs: Vec<_> = all.take(MAX_OVERHANGS).collect();
    overhangs.truncate(call.count_fitting(&overhangs, PARTS_FOR_OVERHANGS));
    overhangs
}

impl ToolResult for Picture {
    fn shorten(&mut self, shortener: &mut Shortener) {
        for day in &mut self.days {
            day.shorten(shortener);
        }
        for task in self.tasks.iter_mut().flatten() {
            shortener.texts("tasks", task.texts());
        }
        for task in shortener.list("overdue_tasks", &mut self.overdue_tasks) {
            shortener.texts("overdue_tasks", task.texts());
        }
        shortener.list("overhangs", &mut self.overhangs);
        self.legend.shorten(shortener);
        self.summary.shorten(shortener);
    }
}
