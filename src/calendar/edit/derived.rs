//! Updates the lines that depend on a field when that field changes, such as a map pin or an alarm
//! at a fixed time.

use super::{Context, SideEffect};
use crate::calendar::Kind;
use crate::calendar::clock::{DAY, When};
use crate::calendar::details::{FORMATTED_DESCRIPTIONS, is_alarm, is_same_person};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::calendar::outlook::{ALL_DAY_FLAGS, BUSY_STATUS, all_day_flag};
use crate::calendar::part::Part;
use crate::calendar::value::{DateValue, Length};
use crate::calendar::zone::Zone;

/// Each row has a property, the copies of it that apps prefer to the property itself, and what to
/// tell the user when those copies are dropped.
const COPIES: [(&str, &[&str], Option<SideEffect>); 4] = [
    (
        "DESCRIPTION",
        &FORMATTED_DESCRIPTIONS,
        Some(SideEffect::FormattedDescription),
    ),
    (
        "LOCATION",
        &[
            "X-APPLE-STRUCTURED-LOCATION",
            "X-MICROSOFT-LOCATIONS",
            "X-MICROSOFT-LOCATIONDISPLAYNAME",
            "GEO",
        ],
        Some(SideEffect::MapPin),
    ),
    ("TRANSP", &[BUSY_STATUS], None),
    ("DTSTART", &ALL_DAY_FLAGS, None),
];
/// The placeholder trigger of an alarm that goes off at a place, and not at a time (RFC 9074 §8.2).
pub const NEVER: &str = "19760401T005545Z";

/// Removes the copies of a property that has changed. Returns what to tell the user, if anything.
pub fn drop_copies(part: &mut Component, property: &str) -> Option<SideEffect> {
    let (_, copies, side_effects) = COPIES.iter().find(|(original, ..)| *original == property)?;
    let is_copy = |line: &Line| copies.iter().any(|name| line.is(name));
    let had_one = part.lines().any(is_copy);
    part.remove_lines(is_copy);
    side_effects.filter(|_| had_one)
}

/// Updates the all-day flags, alarms and answers of a part whose times have gone from `old` to
/// `new`.
pub fn follow_times(
    part: &mut Component,
    old: &Part,
    new: &Part,
    context: Context,
) -> Vec<SideEffect> {
    let is_all_day = |times: &Part| times.anchor.as_ref().map(|anchor| anchor.frame.is_date());
    let has_stale_flag = is_all_day(new) == Some(false) && all_day_flag(part) == Some(true);
    if is_all_day(old) != is_all_day(new) || has_stale_flag {
        drop_copies(part, "DTSTART");
    }
    let kind = part.kind();
    let mut side_effects = Vec::new();
    for alarm in part.children_mut("VALARM").filter(|alarm| is_alarm(alarm)) {
        for trigger in alarm
            .lines_mut()
            .filter(|line| line.is("TRIGGER") && !line.value_is(NEVER))
        {
            if let Some(moved) = moved_trigger(trigger, old, new, kind, context.viewer) {
                *trigger = moved;
                side_effects.push(SideEffect::FixedAlarm);
            } else if let Some(rebased) = rebased_trigger(trigger, old, new, context.viewer) {
                *trigger = rebased;
                side_effects.push(SideEffect::StrandedAlarm);
            }
        }
    }
    let is_rezoned_series = part.line("RRULE").is_some()
        && old
            .anchor
            .as_ref()
            .zip(new.anchor.as_ref())
            .is_some_and(|(old, new)| old.frame.form != new.frame.form);
    if kind == Some(Kind::Event) && (edges(old) != edges(new) || is_rezoned_series) {
        side_effects.extend(reset_replies(part, context));
    }
    side_effects
}

/// Resets the attendees' answers in the organiser's copy, since they were given for another time
/// (RFC 6638 §3.2.8).
pub fn reset_replies(part: &mut Component, context: Context) -> Option<SideEffect> {
    let holder = context.holder();
    let organizer = part
        .line("ORGANIZER")
        .filter(|line| holder.include(line))?
        .clone();
    let has_replied = |line: &Line| {
        let is_another =
            line.is("ATTENDEE") && !holder.include(line) && !is_same_person(line, &organizer);
        is_another
            && ["ACCEPTED", "TENTATIVE", "DECLINED"]
                .iter()
                .any(|reply| line.parameter_is("PARTSTAT", reply))
    };
    let mut side_effect = None;
    for line in part.lines_mut().filter(|line| has_replied(line)) {
        *line = line.with_parameter("PARTSTAT", Some("NEEDS-ACTION"));
        side_effect = Some(SideEffect::Replies);
    }
    side_effect
}

/// The start, and the end or due time.
fn edges(times: &Part) -> [Option<When>; 2] {
    [times.start(), times.end()].map(|edge| edge.map(|edge| edge.when()))
}

/// Moves a trigger at a fixed time along with its part. It keeps its distance on the wall clock
/// from the start, or from a task's due time if it lies after the start.
fn moved_trigger(
    trigger: &Line,
    old: &Part,
    new: &Part,
    kind: Option<Kind>,
    viewer: &Zone,
) -> Option<Line> {
    let at = DateValue::parse(&trigger.value())?.as_utc();
    let ([old_start, old_end], [start, end]) = (edges(old), edges(new));
    let (by_start, by_end) = (old_start.zip(start), old_end.zip(end));
    let follows_the_start =
        |&(start, _): &(When, When)| kind == Some(Kind::Event) || at <= viewer.start_of(start);
    let (from, to) = by_start
        .filter(follows_the_start)
        .or(by_end)
        .or(by_start)
        .filter(|(from, to)| from != to)?;
    let zone = &new.anchor.as_ref()?.frame.zone;
    let (from_wall, to_wall) = (zone.wall_of(from), zone.wall_of(to));
    let seconds = match (from, to) {
        (When::At(_), When::At(_)) => to_wall.0 - from_wall.0,
        _ => (to_wall.day_number() - from_wall.day_number()) * DAY,
    };
    (seconds != 0).then(|| trigger.with_value(&zone.instant(zone.wall(at).plus(seconds)).compact()))
}

/// Rewrites a relative trigger when the date that it counts from is removed, since it needs one
/// (RFC 5545 §3.8.6.3). It keeps its time, and counts from the other date, or becomes fixed if
/// there is none.
fn rebased_trigger(trigger: &Line, old: &Part, new: &Part, viewer: &Zone) -> Option<Line> {
    let length = Length::parse(&trigger.value())?;
    let ([start, end], is_from_end) = (edges(new), trigger.parameter_is("RELATED", "END"));
    let (base, is_still_there) = match old.start() {
        _ if is_from_end => (old.end()?, end.is_some()),
        Some(old_start) => (old_start, start.is_some()),
        // Some task apps leave RELATED out where there is only a due time.
        None => (old.end()?, end.or(start).is_some()),
    };
    if is_still_there {
        return None;
    }
    let at = viewer.start_of(base.when()).plus(length.nominal_seconds());
    let line = match start.or(end) {
        Some(other) => {
            trigger.with_value(&Length::seconds(at.0 - viewer.start_of(other).0).to_string())
        }
        None => trigger
            .with_parameter("VALUE", Some("DATE-TIME"))
            .with_value(&at.compact()),
    };
    Some(line.with_parameter(
        "RELATED",
        (start.is_none() && end.is_some()).then_some("END"),
    ))
}
