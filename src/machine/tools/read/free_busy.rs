//! get_free_busy, which gives the busy time in a window and the free slots between it.

use super::working_hours::within_working_hours;
use crate::calendar::busy::{self, BusyKind, GapCriteria, Span};
use crate::calendar::clock::{DAY, HOUR, Instant, MINUTE, When, digits};
use crate::calendar::zone::Zone;
use crate::calendar::{Kind, Window};
use crate::dav::registry::Calendar;
use crate::machine::error::{Result, fail};
use crate::machine::present::{Shortener, ToolResult, largest_fitting, non_empty};
use crate::machine::query::Call;
use crate::machine::query::busy::{BusyTime, Period, counted_calendars, note_on_guesses, periods};
use crate::machine::query::listing::View;
use crate::machine::query::not_busy::NotBusy;
use crate::machine::query::window::{self, Reach, WindowArguments, WindowView};
use crate::text::listed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::rc::Rc;

/// How many busy periods one result may hold.
const MAX_PERIODS: usize = 10_000;
/// How many ids `incomplete` holds if the host has no limit.
const MAX_INCOMPLETE_NAMED: usize = 100;
/// How many calendars a note names as not counted.
const MAX_LEFT_OUT_NAMED: usize = 10;
/// Under a host's limit, a list of ids gets one id for each so many bytes of the limit.
const BYTES_FOR_AN_ID: usize = 1_000;

/// The arguments of get_free_busy.
#[derive(Deserialize, JsonSchema)]
pub struct GetFreeBusy {
    #[serde(flatten)]
    window: WindowArguments,
    /// Return free slots at least this long; 0 for none. The arguments below narrow them
    #[schemars(range(min = 0, max = 527_040))]
    min_minutes: Option<i64>,
    /// HH:MM. Without hours or weekdays: any set working hours
    day_start: Option<String>,
    /// HH:MM
    day_end: Option<String>,
    #[serde(default)]
    weekdays: Vec<Weekday>,
    /// Kept free before and after each event
    #[schemars(range(min = 0, max = 1440))]
    buffer_minutes: Option<i64>,
    /// All-day events do not block
    #[serde(default)]
    ignore_all_day: bool,
    /// IANA zone to show times in
    display_timezone: Option<String>,
    /// agenda: free slots without the busy time
    view: Option<View>,
}

// A day of the week as iCalendar abbreviates it, counted from Monday.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Weekday {
    Mo,
    Tu,
    We,
    Th,
    Fr,
    Sa,
    Su,
}

/// The result of get_free_busy. It holds no calendar text.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct FreeBusy {
    // The free slots, if they were asked for and all busy time is known.
    free: Option<Vec<Free>>,
    // The busy periods. The agenda view leaves them out if it has free slots to give.
    busy: Option<Vec<Busy>>,
    // How many busy periods are listed, or else how many free slots.
    count: usize,
    window: WindowView,
    now: String,
    // The zone of the times, if the call has asked for one.
    display_timezone: Option<&'static str>,
    // It is "server" if the server gave all of the busy time, and else "computed".
    method: &'static str,
    // The ids of the calendars that were counted.
    calendars: Vec<String>,
    // The ids of the calendars and entries that could not be read in full.
    incomplete: Option<Vec<String>>,
}

// One busy period.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct Busy {
    start: String,
    end: String,
    r#type: Option<&'static str>,
    calendar: String,
}

// One free slot.
#[derive(Clone, Serialize, JsonSchema)]
struct Free {
    start: String,
    end: String,
    when: String,
    minutes: i64,
}

pub async fn get(call: &Call, arguments: GetFreeBusy) -> Result<FreeBusy> {
    let window = arguments.window.resolve(call, Reach::LISTING)?;
    let criteria = arguments.criteria()?;
    let display = window::zone("display_timezone", arguments.display_timezone.as_deref())?;
    let calendars = counted_calendars(call, &arguments.window.calendars)?;

    // An event just outside the window still casts its buffer into it.
    let buffer = criteria.as_ref().map_or(0, |wanted| wanted.buffer_seconds);
    let searched = Window {
        from: window.from.plus(-buffer),
        to: window.to.plus(buffer),
        zone: call.viewer().clone(),
    };
    let mut time = BusyTime::read(call, &calendars, &searched).await;
    let mut periods = periods(call, &time.scan.expand_with_travel(&searched)?)?;
    periods.append(&mut time.from_server);
    time.scan.report_failures(calendars.len())?;
    note_hidden_events(call, &calendars).await;
    let is_searched = |one: &&Period| one.span.start < searched.to && searched.from < one.span.end;
    if let Some(note) = note_on_guesses(call, periods.iter().filter(is_searched)) {
        call.note(note);
    }

    let mut incomplete = time.scan.incomplete;
    let not_busy = NotBusy::of(call);
    for gap in not_busy.gaps(call, &arguments.window.calendars) {
        incomplete.push(gap.id.clone());
    }
    let mut slots = None;
    if !incomplete.is_empty() {
        call.note(
            "Not everything could be read or expanded, so time that is not listed as busy may not \
             be free.",
        );
    } else if let Some(criteria) = criteria {
        if calendars.is_empty() {
            call.note("No calendar counts as the user's own time, so no free slots are given.");
        } else {
            slots = Some(arguments.free_slots(call, &window, &periods, &criteria));
        }
        note_calendars_left_out(call, &not_busy, &arguments.window.calendars)?;
    }
    incomplete.dedup();
    incomplete.truncate(match call.limit() {
        Some(limit) => limit.size() / BYTES_FOR_AN_ID,
        None => MAX_INCOMPLETE_NAMED,
    });

    let is_from_the_server = !calendars.is_empty() && time.unreadable.len() == calendars.len();
    let is_agenda = match arguments.view {
        Some(view) => view == View::Agenda,
        None => call.config().prefers_agenda,
    };
    let findings = Findings {
        call,
        lists_periods: !(is_agenda && slots.is_some()),
        periods: periods_to_list(call, periods, &window)?,
        slots,
        window,
        display,
        method: if is_from_the_server {
            "server"
        } else {
            "computed"
        },
        calendars,
        incomplete,
    };
    Ok(findings.fitted())
}

impl GetFreeBusy {
    /// Checks the arguments on free slots. Returns `None` if the call asks for no slots.
    fn criteria(&self) -> Result<Option<GapCriteria>> {
        let minutes = self.min_minutes.unwrap_or(0);
        let buffer_minutes = self.buffer_minutes.unwrap_or(0);
        if minutes == 0 {
            if self.gives_hours_or_days() || self.ignore_all_day || buffer_minutes > 0 {
                return fail(
                    "`day_start`, `day_end`, `weekdays`, `buffer_minutes` and `ignore_all_day` \
                     narrow the free slots. Give `min_minutes` too, of 1 or more.",
                );
            }
            return Ok(None);
        }
        let day_start = time_of_day("day_start", self.day_start.as_deref())?.unwrap_or(0);
        let day_end = match time_of_day("day_end", self.day_end.as_deref())? {
            None | Some(0) => DAY,
            Some(seconds) => seconds,
        };
        if day_end <= day_start {
            return fail(
                "`day_end` must be after `day_start`, on the 24-hour clock: 9 to 5 is 09:00 and \
                 17:00.",
            );
        }
        let as_weekday = |&day| time::Weekday::Monday.nth_next(day as u8);
        Ok(Some(GapCriteria {
            seconds: minutes * MINUTE,
            day_start,
            day_end,
            weekdays: self.weekdays.iter().map(as_weekday).collect(),
            buffer_seconds: buffer_minutes * MINUTE,
        }))
    }

    fn gives_hours_or_days(&self) -> bool {
        self.day_start.is_some() || self.day_end.is_some() || !self.weekdays.is_empty()
    }

    /// Finds the free slots, with a note where they could mislead.
    fn free_slots(
        &self,
        call: &Call,
        window: &Window,
        periods: &[Period],
        criteria: &GapCriteria,
    ) -> Slots {
        let blocks = |period: &&Period| !(self.ignore_all_day && period.is_all_day());
        let taken = periods.iter().filter(blocks).map(|one| one.span.clone());
        let mut spans = busy::gaps(window, taken, criteria);
        if let Some(hours) = &call.config().working_hours
            && !self.gives_hours_or_days()
        {
            spans = within_working_hours(&spans, hours, call.viewer());
            spans.retain(|span| span.end.0 - span.start.0 >= criteria.seconds);
            call.note(format!(
                "Free slots keep to the working hours, {hours} in {}. For others, give \
                 `day_start`, `day_end` or `weekdays`.",
                call.viewer().name()
            ));
        }
        if call.now < window.to && spans.iter().any(|span| span.start < call.now) {
            call.note("Some of the free time has passed already. For what is left, give from=now.");
        }
        if spans.is_empty() && !self.ignore_all_day && periods.iter().any(Period::is_all_day) {
            call.note(
                "All-day events count as busy, birthdays too. To look past them, set \
                 ignore_all_day.",
            );
        }
        Slots {
            spans,
            min_minutes: criteria.seconds / MINUTE,
        }
    }
}

/// Reads the argument with that name as seconds since midnight, if the call has given it.
fn time_of_day(name: &str, text: Option<&str>) -> Result<Option<i64>> {
    let Some(text) = text else {
        return Ok(None);
    };
    let numbers: Option<Vec<_>> = text.trim().split(':').map(digits).collect();
    if let Some(&[hour, minute] | &[hour, minute, 0]) = numbers.as_deref() {
        let seconds = i64::from(hour) * HOUR + i64::from(minute) * MINUTE;
        if minute < 60 && seconds <= DAY {
            return Ok(Some(seconds));
        }
    }
    fail(format!(
        "`{name}` is not a time of day. Write it as HH:MM, such as 09:00."
    ))
}

/// Names the calendars whose events do not block the slots because they are somebody else's. A
/// model that looks for a time with that person has to know.
fn note_calendars_left_out(call: &Call, not_busy: &NotBusy, wanted: &[String]) -> Result<()> {
    let mut calendars = call.registry().select(wanted)?;
    calendars.retain(|one| one.facts.holds(Kind::Event) && not_busy.leaves_out(call, one, wanted));
    if !calendars.is_empty() {
        let names = calendars.iter().map(|one| call.short_name(one));
        call.note_usage(format!(
            "Not counted, as it is not the user's own time: {}. To count it, name it in \
             `calendars` beside the user's own.",
            listed(names, MAX_LEFT_OUT_NAMED)
        ));
    }
    Ok(())
}

/// Notes each calendar that somebody has shared on Nextcloud. There the user sees nothing of a
/// private event, not even that its time is taken.
async fn note_hidden_events(call: &Call, calendars: &[Rc<Calendar>]) {
    for calendar in calendars {
        let is_nextcloud = call.discovery(calendar).quirks.has_trash_bin;
        if !is_nextcloud || calendar.facts.grants_only_free_busy {
            continue;
        }
        let ownership = call.caldav().ownership(calendar).await;
        if ownership.is_ok_and(|ownership| ownership.is_nextcloud_share) {
            call.note(format!(
                "{} is somebody else's, and this server (Nextcloud) hides their private events, \
                 so its owner may be busy in time that looks free.",
                calendar.id()
            ));
        }
    }
}

/// Cuts the periods to the window and sorts them. It fails if there are too many, unless the host
/// has a limit, under which the window is shortened instead.
fn periods_to_list(call: &Call, mut periods: Vec<Period>, window: &Window) -> Result<Vec<Period>> {
    for period in &mut periods {
        period.span = period.span.start.max(window.from)..period.span.end.min(window.to);
    }
    periods.retain(|period| !period.span.is_empty());
    if periods.len() > MAX_PERIODS {
        // A series that is named as incomplete anyway must not crowd out the others.
        periods.retain(|period| {
            let hit = period.hit.as_ref();
            hit.is_none_or(|hit| !hit.source.is_bounded.get())
        });
    }
    if periods.len() > MAX_PERIODS && call.limit().is_none() {
        return fail(format!(
            "The window holds more than the limit of {MAX_PERIODS} busy periods. Ask for a \
             shorter one."
        ));
    }
    periods.sort_by_key(|period| (period.span.start, period.span.end));
    Ok(periods)
}

/// The free slots of a window.
struct Slots {
    spans: Vec<Span>,
    /// How long a slot must still be when the window is cut short.
    min_minutes: i64,
}

/// All that was found in the window, before it is fitted into a result.
struct Findings<'a> {
    call: &'a Call,
    /// Whether the result lists the busy periods, or only the free slots.
    lists_periods: bool,
    /// The busy periods, in order.
    periods: Vec<Period>,
    slots: Option<Slots>,
    window: Window,
    /// The zone to show times in, if the call names one.
    display: Option<Zone>,
    method: &'static str,
    calendars: Vec<Rc<Calendar>>,
    incomplete: Vec<String>,
}

impl Findings<'_> {
    /// The result for as much of the window as the host's limit allows.
    fn fitted(&self) -> FreeBusy {
        if self.fits_until(self.window.to) {
            return self.until(self.window.to);
        }
        let end = self.latest_fitting_end();
        if end < self.window.to {
            let end = self.window.zone.iso(end);
            self.call.note(format!(
                "For lack of room the window ends at {end}, and nothing is said of later. For the \
                 rest, repeat the call with from={end} and `to`."
            ));
        }
        self.until(end)
    }

    /// The latest end of the window that fits. It is a midnight, unless not even one day fits.
    fn latest_fitting_end(&self) -> Instant {
        let Window { from, to, zone } = &self.window;
        let after = |minutes: usize| from.plus(minutes as i64 * MINUTE).min(*to);
        let all_minutes = ((to.0 - from.0) / MINUTE) as usize;
        let fits = |minutes| self.fits_until(after(minutes));
        let end = after(largest_fitting(1, all_minutes, fits));
        let midnight = zone.instant(zone.wall(end).start_of_day());
        if midnight > *from { midnight } else { end }
    }

    fn fits_until(&self, end: Instant) -> bool {
        let Some(left) = self.call.limit_left() else {
            return true;
        };
        let mut result = self.until(end);
        // A long list of calendars must not shorten the window, since rendering can cut it.
        result.calendars.truncate(left.size() / BYTES_FOR_AN_ID);
        result.count <= MAX_PERIODS
            && serde_json::to_string(&result).is_ok_and(|json| left.holds("", &json))
    }

    /// The result for the part of the window before `end`.
    fn until(&self, end: Instant) -> FreeBusy {
        let (viewer, now) = (self.call.viewer(), self.call.now);
        let zone = self.display.as_ref().unwrap_or(viewer);
        let as_busy = |period: &Period| Busy {
            start: zone.iso(period.span.start),
            end: zone.iso(period.span.end.min(end)),
            r#type: (period.busy_kind == BusyKind::Tentative).then_some("BUSY-TENTATIVE"),
            calendar: period.calendar.id().to_owned(),
        };
        let begun = self.periods.iter().take_while(|one| one.span.start < end);
        let busy: Vec<_> = begun.take(MAX_PERIODS + 1).map(as_busy).collect();
        let window = Window {
            to: end,
            ..self.window.clone()
        };
        let ids = self.calendars.iter().map(|one| one.id().to_owned());
        let free = self.slots.as_ref().map(|slots| slots.until(end, zone));
        FreeBusy {
            count: match &free {
                Some(slots) if !self.lists_periods => slots.len(),
                _ => busy.len(),
            },
            free,
            busy: self.lists_periods.then_some(busy),
            window: WindowView::from(&window),
            now: viewer.readable_with_zone(When::At(now)),
            display_timezone: self.display.as_ref().map(Zone::name),
            method: self.method,
            calendars: ids.collect(),
            incomplete: non_empty(self.incomplete.clone()),
        }
    }
}

impl Slots {
    /// The slots that are long enough before `end`, with their times in `zone`.
    fn until(&self, end: Instant, zone: &Zone) -> Vec<Free> {
        let mut free = Vec::new();
        for span in &self.spans {
            let (start, end) = (span.start, span.end.min(end));
            let minutes = (end.0 - start.0) / MINUTE;
            if minutes >= self.min_minutes {
                free.push(Free {
                    start: zone.iso(start),
                    end: zone.iso(end),
                    when: zone.readable(When::At(start)),
                    minutes,
                });
            }
        }
        free
    }
}

impl ToolResult for FreeBusy {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.list("calendars", &mut self.calendars);
        shortener.list("incomplete", &mut self.incomplete);
    }
}
