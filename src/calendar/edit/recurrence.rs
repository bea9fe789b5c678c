//! Checks a rule from a tool's arguments, and writes it as RFC 5545 wants it.

use super::{Refusal, refuse};
use crate::calendar::Schedule;
use crate::calendar::budget::Budget;
use crate::calendar::clock::{Instant, Wall};
use crate::calendar::moment::{Frame, Moment};
use crate::calendar::part::Part;
use crate::calendar::rule::{Rule, with_part};
use crate::calendar::value::DateValue;
use std::collections::BTreeSet;

fn invalid(problem: impl std::fmt::Display) -> Refusal {
    Refusal(
        format!(
            "`recurrence` is not a valid RRULE: {problem}. Write it like \
         \"FREQ=WEEKLY;BYDAY=MO,WE;UNTIL=20270630\"."
        )
        .into(),
    )
}

/// Reads a typed rule strictly. Returns the rule and its tidied text.
pub fn parse(typed: &str) -> Result<(Rule, String), Refusal> {
    let text: String = typed.to_ascii_uppercase().split_whitespace().collect();
    let mut parts: Vec<_> = text
        .strip_prefix("RRULE:")
        .unwrap_or(&text)
        .split(';')
        .filter(|part| !part.is_empty())
        .collect();
    // RFC 5545 §3.3.10 wants FREQ first, for older readers.
    parts.sort_by_key(|part| !part.starts_with("FREQ="));
    let text = parts.join(";");
    let rule = Rule::parse(&text).map_err(invalid)?;

    let names: BTreeSet<_> = parts
        .iter()
        .filter_map(|part| part.split('=').next())
        .collect();
    if names.len() < parts.len() {
        return Err(invalid("a part is given twice"));
    } else if names
        .iter()
        .any(|name| name.starts_with("X-") || ["RSCALE", "SKIP"].contains(name))
    {
        return Err(invalid("it has a part that RFC 5545 does not define"));
    } else if parts
        .iter()
        .any(|part| part.split(['=', ',']).any(str::is_empty))
    {
        return Err(invalid("a part has a missing value"));
    } else if names.contains("COUNT") && rule.count.is_none() {
        return Err(invalid("COUNT must be 1 or more"));
    }
    Ok((rule, text))
}

/// Reads a rule as [`parse`] does, and puts its UNTIL into the form that a start in this frame
/// needs.
fn parse_for(typed: &str, frame: &Frame) -> Result<(Rule, String), Refusal> {
    let (mut rule, text) = parse(typed)?;
    if let Some(DateValue::Utc(until)) = rule.until.filter(|_| frame.is_date()) {
        // A typed time means its own date, unless it is the viewer's midnight, which Outlook spells
        // in UTC.
        let local = frame.zone.wall(Instant(until.0));
        rule.until = Some(DateValue::Date(if local.time_of_day() == 0 {
            local
        } else {
            until.start_of_day()
        }));
    }
    match rule.until_for(frame) {
        Some(until) => parse(&with_part(&text, "UNTIL", &until)),
        None => Ok((rule, text)),
    }
}

/// Whether the series has this rule already, as it was typed or as it would be stored.
pub fn is_rule_of(schedule: &Schedule, typed: &str) -> bool {
    let is_its_rule = |(rule, _): (Rule, String)| schedule.rules == [rule];
    parse(typed).is_ok_and(is_its_rule)
        || schedule
            .anchor()
            .is_some_and(|first| parse_for(typed, &first.frame).is_ok_and(is_its_rule))
}

/// Checks a typed rule against the series' times, and gives the text to store. A task that has only
/// a due time gets that as its start too.
pub fn prepare(typed: &str, times: &mut Part) -> Result<String, Refusal> {
    let Some(start) = &times.anchor else {
        return refuse("A repeating task needs a `due` or `start` to repeat from. Give one.");
    };
    times.has_start = times.lead_time.is_none();
    let (rule, text) = parse_for(typed, &start.frame)?;
    rule.check_for_writing(&start.frame).map_err(invalid)?;
    if rule.ends_before(start) {
        return refuse("`recurrence` ends before the start. Give a later UNTIL.");
    }
    require_on_rule(&rule, start)?;
    Ok(text)
}

/// Refuses a start at which the rule does not fire, since apps disagree on what that means.
fn require_on_rule(rule: &Rule, start: &Moment) -> Result<(), Refusal> {
    let readable = |wall: Wall| {
        if start.frame.is_date() {
            wall.readable_date()
        } else {
            wall.readable()
        }
    };
    match rule.first_firing(start, &Budget::for_one_series()) {
        Some(first) if first == start.wall => Ok(()),
        Some(first) => refuse(format!(
            "The start, {}, is not on the `recurrence`. The first date that is: {}. Start then, \
             or change the rule.",
            readable(start.wall),
            readable(first)
        )),
        None => refuse("`recurrence` gives no date at all. Check its BY parts."),
    }
}
