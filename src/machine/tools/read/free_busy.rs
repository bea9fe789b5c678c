//! get_free_busy.

use crate::calendar::busy::{self, BusyKind, GapCriteria, Span};
use crate::calendar::clock::{DAY, HOUR, Instant, MINUTE, When, digits};
use crate::calendar::{Kind, Window};
use crate::dav::DavError;
use crate::dav::registry::Calendar;
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::present::largest_fitting;
use crate::machine::present::non_empty;
use crate::machine::present::{Shortener, ToolResult};
use crate::machine::query::Call;
use crate::machine::query::busy::{Period, counted_calendars, note_on_guesses, periods};
use crate::machine::query::scan::{self, Scan};
use crate::machine::query::window::{self, Reach, WindowArguments, WindowView};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::rc::Rc;

const MAX_PERIODS: usize = 10_000;
const MAX_INCOMPLETE_NAMED: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct GetFreeBusy {
    #[serde(flatten)]
    window: WindowArguments,
    /// Return free slots at least this long; 0 for none. The arguments below narrow them
    #[schemars(range(min = 0, max = 527_040))]
    min_minutes: Option<i64>,
    /// HH:MM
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
}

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

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
struct Busy {
    start: String,
    end: String,
    r#type: Option<&'static str>,
    calendar: String,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Free {
    start: String,
    end: String,
    when: String,
    minutes: i64,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct FreeBusy {
    free: Option<Vec<Free>>,
    busy: Vec<Busy>,
    count: usize,
    window: WindowView,
    now: String,
    method: &'static str,
    calendars: Vec<String>,
    incomplete: Option<Vec<String>>,
}

/// Nextcloud shows a sharee nothing of a private event, not even that its time is taken.
async fn note_hidden_events(call: &Call, calendars: &[Rc<Calendar>]) {
    for calendar in calendars
        .iter()
        .filter(|calendar| call.discovery(calendar).quirks.has_trash_bin)
    {
        if call
            .caldav()
            .ownership(calendar)
            .await
            .is_ok_and(|ownership| ownership.is_nextcloud_share)
        {
            call.note(format!(
                "{} is somebody else's, and this server (Nextcloud) hides their private events, so its owner may be busy in time that looks free.",
                calendar.id()
            ));
        }
    }
}

pub async fn get(call: &Call, arguments: GetFreeBusy) -> Result<FreeBusy> {
    let window = arguments.window.resolve(call, Reach::LISTING)?;
    let wanted = arguments.wanted()?;
    let display = window::zone("display_timezone", arguments.display_timezone.as_deref())?;
    let calendars = counted_calendars(call, &arguments.window.calendars)?;
    // An event just outside the window still casts its buffer into it.
    let buffer = wanted.as_ref().map_or(0, |wanted| wanted.buffer_seconds);
    let searched = Window {
        from: window.from.plus(-buffer),
        to: window.to.plus(buffer),
        zone: call.viewer().clone(),
    };

    let (mut unreadable, readable): (Vec<_>, Vec<_>) = calendars
        .iter()
        .cloned()
        .partition(|calendar| calendar.facts.grants_only_free_busy);
    let mut scan = Scan::fetch(call, &readable, Kind::Event, Some(&searched)).await;
    let mut periods = periods(call, &scan.expand_with_travel(&searched)?)?;
    unreadable.extend(
        scan.failed
            .extract_if(.., |(_, error)| *error == DavError::Status(403))
            .map(|(calendar, _)| calendar),
    );
    let span = searched.from..searched.to;
    let answers = call
        .reader()
        .for_each(&unreadable, async |calendar| {
            call.caldav().free_busy(calendar, &span).await
        })
        .await;
    for (calendar, answer) in unreadable.iter().zip(answers) {
        match answer {
            Ok(spans) => periods.extend(spans.into_iter().map(|(span, busy_kind)| Period {
                span,
                busy_kind,
                calendar: Rc::clone(calendar),
                hit: None,
            })),
            Err(error) => scan.failed.push((Rc::clone(calendar), error)),
        }
    }
    scan.report_failures(calendars.len())?;

    note_hidden_events(call, &readable).await;
    let within = periods
        .iter()
        .filter(|period| period.span.start < span.end && span.start < period.span.end);
    note_on_guesses(within)
        .into_iter()
        .for_each(|note| call.note(note));
    scan.incomplete.extend(
        scan::gaps(call, &arguments.window.calendars)
            .iter()
            .map(|gap| gap.id.clone()),
    );

    let is_complete = scan.incomplete.is_empty() && !calendars.is_empty();
    if !scan.incomplete.is_empty() || (wanted.is_some() && !is_complete) {
        call.note("Not everything could be read or expanded, so time that is not listed as busy may not be free.");
    }
    let blocking = periods
        .iter()
        .filter(|period| !(arguments.ignore_all_day && period.is_all_day()));
    let gaps = wanted.as_ref().filter(|_| is_complete);
    let gaps =
        gaps.map(|wanted| busy::gaps(&window, blocking.map(|period| period.span.clone()), wanted));
    if call.now < window.to && gaps.iter().flatten().any(|gap| gap.start < call.now) {
        call.note("Some of the free time has passed already. For what is left, give from=now.");
    }
    if gaps.as_ref().is_some_and(Vec::is_empty)
        && !arguments.ignore_all_day
        && periods.iter().any(Period::is_all_day)
    {
        call.note(
            "All-day events count as busy, birthdays too. To look past them, set ignore_all_day.",
        );
    }

    periods.iter_mut().for_each(|period| {
        period.span = period.span.start.max(window.from)..period.span.end.min(window.to)
    });
    periods.retain(|period| !period.span.is_empty());
    if periods.len() > MAX_PERIODS {
        // A series that is named as incomplete anyway must not crowd out the others.
        periods.retain(|period| {
            period
                .hit
                .as_ref()
                .is_none_or(|hit| !hit.source.is_bounded.get())
        });
    }
    let room = call.room_left();
    if periods.len() > MAX_PERIODS && room.is_none() {
        return fail(format!(
            "The window holds more than the limit of {MAX_PERIODS} busy periods. Ask for a shorter one."
        ));
    }
    periods.sort_by_key(|period| (period.span.start, period.span.end));
    scan.incomplete.dedup();
    scan.incomplete
        .truncate(room.map_or(MAX_INCOMPLETE_NAMED, |(room, _)| room.size() / 1_000));

    let zone = display.as_ref().unwrap_or(call.viewer());
    let until = |end: Instant| {
        let busy = periods
            .iter()
            .take_while(|period| period.span.start < end)
            .take(MAX_PERIODS + 1)
            .map(|period| Busy {
                start: zone.iso(period.span.start),
                end: zone.iso(period.span.end.min(end)),
                r#type: (period.busy_kind == BusyKind::Tentative).then_some("BUSY-TENTATIVE"),
                calendar: period.calendar.id().to_owned(),
            });
        let free = gaps.as_ref().zip(wanted.as_ref()).map(|(gaps, wanted)| {
            let gaps = gaps.iter().map(|gap| gap.start..gap.end.min(end));
            let describe = |gap: Span| Free {
                start: zone.iso(gap.start),
                end: zone.iso(gap.end),
                when: zone.readable(When::At(gap.start)),
                minutes: (gap.end.0 - gap.start.0) / MINUTE,
            };
            gaps.filter(|gap| gap.end.0 - gap.start.0 >= wanted.seconds)
                .map(describe)
                .collect()
        });
        let busy: Vec<_> = busy.collect();
        FreeBusy {
            free,
            count: busy.len(),
            busy,
            window: (&Window {
                to: end,
                ..window.clone()
            })
                .into(),
            now: call.viewer().readable_with_zone(When::At(call.now)),
            method: if !calendars.is_empty() && unreadable.len() == calendars.len() {
                "server"
            } else {
                "computed"
            },
            calendars: calendars
                .iter()
                .map(|calendar| calendar.id().to_owned())
                .collect(),
            incomplete: non_empty(scan.incomplete.clone()),
        }
    };
    let fits = |end| {
        room.is_none_or(|(room, left)| {
            let mut answer = until(end);
            // Their number is cut in the last resort.
            answer.calendars.truncate(left / 1_000);
            answer.count <= MAX_PERIODS
                && serde_json::to_string(&answer).is_ok_and(|json| room.cost(&json) <= left)
        })
    };
    let end = if fits(window.to) {
        window.to
    } else {
        shorter_end(&window, fits)
    };
    if end < window.to {
        let end = window.zone.iso(end);
        call.note(format!("For lack of room the window ends at {end}, and nothing is said of later. For the rest, repeat the call with from={end} and `to`."));
    }
    Ok(until(end))
}

/// The latest that fits, and a midnight if there is one.
fn shorter_end(window: &Window, fits: impl Fn(Instant) -> bool) -> Instant {
    let after = |minutes: usize| window.from.plus(minutes as i64 * MINUTE).min(window.to);
    let end = after(largest_fitting(
        1,
        ((window.to.0 - window.from.0) / MINUTE) as usize,
        |minutes| fits(after(minutes)),
    ));
    Some(window.zone.instant(window.zone.wall(end).start_of_day()))
        .filter(|&midnight| midnight > window.from)
        .unwrap_or(end)
}

impl GetFreeBusy {
    fn wanted(&self) -> Result<Option<GapCriteria>> {
        let Some(minutes) = self.min_minutes.filter(|&minutes| minutes > 0) else {
            let narrows = self.day_start.is_some()
                || self.day_end.is_some()
                || !self.weekdays.is_empty()
                || self.ignore_all_day;
            if narrows || self.buffer_minutes.is_some_and(|minutes| minutes > 0) {
                return fail(
                    "`day_start`, `day_end`, `weekdays`, `buffer_minutes` and `ignore_all_day` narrow the free slots. Give `min_minutes` too, of 1 or more.",
                );
            }
            return Ok(None);
        };
        let (day_start, day_end) = (
            time_of_day("day_start", &self.day_start, 0)?,
            time_of_day("day_end", &self.day_end, DAY)?,
        );
        let day_end = if day_end == 0 { DAY } else { day_end };
        if day_end <= day_start {
            return fail(
                "`day_end` must be after `day_start`, on the 24-hour clock: 9 to 5 is 09:00 and 17:00.",
            );
        }
        let weekdays = self
            .weekdays
            .iter()
            .map(|&day| time::Weekday::Monday.nth_next(day as u8))
            .collect();
        Ok(Some(GapCriteria {
            seconds: minutes * MINUTE,
            day_start,
            day_end,
            weekdays,
            buffer_seconds: self.buffer_minutes.unwrap_or(0) * MINUTE,
        }))
    }
}

fn time_of_day(name: &str, text: &Option<String>, default: i64) -> Result<i64> {
    let Some(text) = text else { return Ok(default) };
    let seconds = match text
        .trim()
        .split(':')
        .map(digits)
        .collect::<Option<Vec<_>>>()
        .as_deref()
    {
        Some(&[hour, minute] | &[hour, minute, 0]) if minute < 60 => {
            Some(i64::from(hour) * HOUR + i64::from(minute) * MINUTE)
        }
        _ => None,
    };
    seconds.filter(|&seconds| seconds <= DAY).ok_or_else(|| {
        ErrorKind::Arguments.error(format!(
            "`{name}` is not a time of day. Write it as HH:MM, such as 09:00."
        ))
    })
}

impl ToolResult for FreeBusy {
    fn shorten(&mut self, shortener: &mut Shortener) {
        shortener.list("calendars", &mut self.calendars);
        shortener.list("incomplete", &mut self.incomplete);
    }
}
