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

/// An appointment that lies more days back than this may have the wrong year. Around New Year, such
/// a slip lands about eleven months back.
const DAYS_LONG_AGO: i64 = 180;
/// Zones without summer time, each with the zone that people call by its name all year.
const NAMESAKES: [(&str, &str); 3] = [
    ("EST", "America/New_York"),
    ("MST", "America/Denver"),
    ("GMT", "Europe/London"),
];

/// Notes what may be a slip in the times of a new or rescheduled entry.
pub fn note_doubtful_times(call: &Call, entry: &Entry, changes: &Changes) {
    let zone = changes.zone.as_ref().unwrap_or(call.viewer());
    let end_zone = changes.end_zone.as_ref().unwrap_or(zone);
    let mut times = Vec::new();
    for (patch, zone) in [(changes.start, zone), (changes.end, end_zone)] {
        if let Patch::Set(typed) = patch {
            times.push((typed, zone));
        }
    }
    for check in [skipped_by_the_clocks, of_another_season, in_a_namesake] {
        if let Some(note) = times
            .iter()
            .find_map(|&(typed, zone)| check(call, typed, zone))
        {
            call.note(note);
        }
    }
    let is_appointment = entry.schedule.kind == Kind::Event && !entry.schedule.recurs();
    let long_ago = call.now.plus(-DAYS_LONG_AGO * DAY);
    if is_appointment
        && times
            .iter()
            .any(|(typed, zone)| typed.instant(zone) < long_ago)
    {
        call.note("That is more than half a year ago. If another year was meant, correct it.");
    }
    if entry.schedule.skips_short_months() {
        call.note(
            "Months that lack that day are skipped. For the last day of each month, use \
             BYMONTHDAY=-1.",
        );
    }
}

/// Says so if one of these times, which came without `timezone`, is read in UTC only because no
/// zone is known.
pub fn note_fallback_zone(call: &Call, times: &[&String]) {
    let is_zoneless = |text: &&String| {
        let typed = TimeArgument::parse_at(text, call.now, call.viewer());
        matches!(typed, Some(TimeArgument::Local(_)))
    };
    if call.config().is_timezone_a_fallback && times.iter().any(is_zoneless) {
        call.note(message![
            "The user's time zone is not known, so the time was taken as UTC. If they meant \
             another zone, correct it with `timezone`, and ask them to set ",
            Setting::Timezone,
            "."
        ]);
    }
}

/// Notes a new alarm that rings after the start, since models leave out the minus sign.
pub fn note_late_alarm(call: &Call, subject: &Occurrence, changes: &Changes) {
    let seconds_that_are_late = match subject.anchor() {
        None => return,
        // On an all-day entry, a few hours after the start is a time on the day itself.
        Some(When::Day(_)) => DAY,
        Some(When::At(_)) => 1,
    };
    let mut delays = changes.alarms().filter_map(|alarm| alarm.delay());
    let Some(delay) = delays.find(|delay| delay.nominal_seconds() >= seconds_that_are_late) else {
        return;
    };
    let edge = if subject.start.is_some() {
        "start"
    } else {
        "due time"
    };
    let before = Length {
        days: -delay.days,
        seconds: -delay.seconds,
    };
    call.note(format!(
        "The alarm {delay} rings after the {edge}. For one that rings before it, give {before}."
    ));
}

/// The note on a time in the hour that is lost when the clocks go forward.
fn skipped_by_the_clocks(_: &Call, typed: TimeArgument, zone: &Zone) -> Option<String> {
    let wall = typed.moved_by_clock_change(zone)?;
    Some(format!(
        "The clocks skip that time on that day, so it was taken as {}.",
        wall.readable()
    ))
}

/// The note on an offset that is right today but not on that date. Models copy the offset of
/// today's results to a date beyond a clock change.
fn of_another_season(call: &Call, typed: TimeArgument, zone: &Zone) -> Option<String> {
    let TimeArgument::WithOffset(_, offset) = typed else {
        return None;
    };
    if offset != zone.offset_at(call.now) {
        return None;
    }
    let actual = typed.disagrees_with(zone)?;
    Some(format!(
        "On that day {} is at {actual}, so the time given is {} there. For the time on its \
         clocks, leave the offset out.",
        zone.name(),
        zone.readable(When::At(typed.instant(zone)))
    ))
}

/// The note on a summer date in one of the [`NAMESAKES`].
fn in_a_namesake(_: &Call, typed: TimeArgument, zone: &Zone) -> Option<String> {
    let (name, meant) = NAMESAKES
        .into_iter()
        .find(|(name, _)| *name == zone.name())?;
    let is_local = matches!(typed, TimeArgument::Local(_));
    if !is_local || typed.instant(zone) == typed.instant(&Zone::named(meant)?) {
        return None;
    }
    Some(format!(
        "{name} has no summer time, so that is an hour later on the clocks of {meant}. If those \
         were meant, give that zone."
    ))
}
