//! A typed rule, checked and spelled as RFC 5545 wants it.

use super::{Refusal, refuse};
use crate::calendar::budget::Budget;
use crate::calendar::clock::Wall;
use crate::calendar::moment::Moment;
use crate::calendar::part::Part;
use crate::calendar::rule::{Rule, with_part};
use std::collections::BTreeSet;

fn invalid(problem: impl std::fmt::Display) -> Refusal {
    Refusal(format!("`recurrence` is not a valid RRULE: {problem}. An example: FREQ=WEEKLY;BYDAY=MO,WE;UNTIL=20270630"))
}

/// The rule, and its text with nothing left in it but well-formed parts.
pub fn parse(typed: &str) -> Result<(Rule, String), Refusal> {
    let text: String = typed.to_ascii_uppercase().split_whitespace().collect();
    let mut parts: Vec<_> =
        text.strip_prefix("RRULE:").unwrap_or(&text).split(';').filter(|part| !part.is_empty()).collect();
    // RFC 5545 §3.3.10 wants FREQ first, for older readers.
    parts.sort_by_key(|part| !part.starts_with("FREQ="));
    let text = parts.join(";");
    let rule = Rule::parse(&text).map_err(invalid)?;

    let names: BTreeSet<_> = parts.iter().filter_map(|part| part.split('=').next()).collect();
    if names.len() < parts.len() {
        return Err(invalid("a part is given twice"));
    } else if names.iter().any(|name| name.starts_with("X-") || ["RSCALE", "SKIP"].contains(name)) {
        return Err(invalid("it has a part that RFC 5545 does not define"));
    } else if parts.iter().any(|part| part.split(['=', ',']).any(str::is_empty) || *part == "COUNT=-1") {
        return Err(invalid("a part has a missing or negative value"));
    }
    Ok((rule, text))
}

/// The text to store for a series with these times. A task that has only a due time gets it as its start.
pub fn prepare(typed: &str, times: &mut Part) -> Result<String, Refusal> {
    let (rule, text) = parse(typed)?;
    let Some(start) = &times.anchor else {
        return refuse("A repeating task needs a `due` or `start` to repeat from. Give one.");
    };
    times.has_start = true;
    rule.check_for_writing(&start.frame).map_err(invalid)?;
    let budget = Budget::for_one_series();
    if rule.slots(start, start.wall..=start.wall, &budget).next().is_none() {
        return refuse("`recurrence` ends before the start. Give a later UNTIL.");
    }
    require_on_rule(&rule, start, &budget)?;
    Ok(rule.until_for(&start.frame).map_or(text.clone(), |until| with_part(&text, "UNTIL", &until)))
}

fn require_on_rule(rule: &Rule, start: &Moment, budget: &Budget) -> Result<(), Refusal> {
    let spoken = |wall: Wall| if start.frame.is_date() { wall.spoken_date() } else { wall.spoken() };
    match rule.first_firing(start, budget) {
        Some(first) if first == start.wall => Ok(()),
        Some(first) => refuse(format!(
            "The start, {}, is not on the `recurrence`. The first date that is: {}. Start then, or change the rule.",
            spoken(start.wall),
            spoken(first)
        )),
        None => refuse("`recurrence` gives no date at all. Check its BY parts."),
    }
}
