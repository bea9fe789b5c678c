//! Notes on times that are valid, but may not be what was meant.

use crate::calendar::clock::{DAY, When};
use crate::calendar::edit::{Changes, Patch};
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::value::Length;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind, Occurrence};
use crate::machine::query::Call;
use crate::message::message;
use crate::setting::Setting;

/// Around New Year, a slip in the year lands about eleven months back.
const LONG_AGO: i64 = 180 * DAY;
/// Zones without summer time, each with the one that people call by its name all year.
const NAMESAKES: [(&str, &str); 3] = [
    ("EST", "America/New_York"),
    ("MST", "America/Denver"),
    ("GMT", "Europe/London"),
];

/// Of a new or rescheduled entry.
pub fn in_times(call: &Call, entry: &Entry, changes: &Changes) -> Vec<String> {
    let zone = changes.zone.as_ref().unwrap_or(call.viewer());
    let times = [
        (changes.start, zone),
        (changes.end, changes.end_zone.as_ref().unwrap_or(zone)),
    ];
    let times = times.into_iter().filter_map(|(patch, zone)| match patch {
        Patch::Set(typed) => Some((typed, zone)),
        _ => None,
    });
    let is_appointment = entry.schedule.kind == Kind::Event && !entry.schedule.recurs();
    let slips = [skipped_by_the_clocks, of_another_season, in_a_namesake];
    let mut notes: Vec<_> = slips
        .iter()
        .filter_map(|slip| {
            times
                .clone()
                .find_map(|(typed, zone)| slip(call, typed, zone))
        })
        .collect();
    if is_appointment
        && times
            .clone()
            .any(|(typed, zone)| typed.instant(zone) < call.now.plus(-LONG_AGO))
    {
        notes.push(
            "That is more than half a year ago. If another year was meant, correct it.".to_owned(),
        );
    }
    if entry.schedule.skips_short_months() {
        notes.push(
            "Months that lack that day are skipped. For the last day of each month, use BYMONTHDAY=-1.".to_owned(),
        );
    }
    notes
}

/// Says so if one of these times, which came without `timezone`, is read in UTC only because no zone is known.
pub fn note_fallback_zone<'a>(call: &Call, mut times: impl Iterator<Item = &'a String>) {
    let is_zoneless = |text: &String| {
        matches!(
            TimeArgument::parse_at(text, call.now, call.viewer()),
            Some(TimeArgument::Local(_))
        )
    };
    if call.config().is_timezone_a_fallback && times.any(is_zoneless) {
        call.note(message!["The user's time zone is not known, so the time was taken as UTC. If they meant another zone, correct it \
             with `timezone`, and ask them to set ", Setting::Timezone, "."]);
    }
}

/// Models leave out the minus sign. On an all-day entry, a few hours after the start is a time on the day itself.
pub fn in_alarms(subject: &Occurrence, changes: &Changes) -> Option<String> {
    let usual = if matches!(subject.anchor()?, When::Day(_)) {
        DAY
    } else {
        1
    };
    let delay = changes
        .alarms()
        .filter_map(|alarm| alarm.delay())
        .find(|delay| delay.nominal_seconds() >= usual)?;
    let edge = if subject.start.is_some() {
        "start"
    } else {
        "due time"
    };
    let before = Length {
        days: -delay.days,
        seconds: -delay.seconds,
    };
    Some(format!(
        "The alarm {delay} rings after the {edge}. For one that rings before it, give {before}."
    ))
}

fn skipped_by_the_clocks(_: &Call, typed: TimeArgument, zone: &Zone) -> Option<String> {
    let wall = typed.moved_by_clock_change(zone)?;
    Some(format!(
        "The clocks skip that time on that day, so it was taken as {}.",
        wall.readable()
    ))
}

/// Models copy the offset of today's results to a date beyond a clock change.
fn of_another_season(call: &Call, typed: TimeArgument, zone: &Zone) -> Option<String> {
    let TimeArgument::WithOffset(_, offset) = typed else {
        return None;
    };
    let actual = typed
        .disagrees_with(zone)
        .filter(|_| offset == zone.offset_at(call.now))?;
    Some(format!(
        "On that day {} is at {actual}, so the time given is {} there. For the time on its clocks, leave the offset out.",
        zone.name(),
        zone.readable(When::At(typed.instant(zone)))
    ))
}

fn in_a_namesake(_: &Call, typed: TimeArgument, zone: &Zone) -> Option<String> {
    let (name, meant) = NAMESAKES
        .into_iter()
        .find(|(name, _)| *name == zone.name())?;
    (matches!(typed, TimeArgument::Local(_)) && typed.instant(zone) != typed.instant(&Zone::named(meant)?)).then(|| {
        format!("{name} has no summer time, so that is an hour later on the clocks of {meant}. If those were meant, give that zone.")
    })
}
