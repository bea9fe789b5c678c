//! Other projects' calendars and rules, which are not distributed with this one. See
//! docs/testing.md.

use super::entries::{expand, instant, lines_except, text_of, window, zone};
use super::one_entry::{NOW, session};
use caldav_mcp::calendar::Entry;
use caldav_mcp::calendar::budget::Budget;
use caldav_mcp::calendar::clock::{Wall, When};
use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::calendar::edit::{self, Changes, Context, FieldEdit, Target};
use caldav_mcp::calendar::line::Line;
use caldav_mcp::calendar::moment::Frame;
use caldav_mcp::calendar::rule::Rule;
use caldav_mcp::calendar::time_argument::TimeArgument;
use caldav_mcp::calendar::value::DateValue;
use caldav_mcp::calendar::zone::Zone;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::path::PathBuf;

/// An entry, with the starts and ends that it is expected to have in a window.
#[derive(Deserialize)]
struct Sample {
    name: String,
    ics: String,
    from: String,
    to: String,
    zone: String,
    expected: Vec<[String; 2]>,
}

/// A rule, with the times that it is expected to give.
#[derive(Deserialize)]
struct RuleSample {
    name: String,
    dtstart: String,
    rrule: String,
    instances: Vec<String>,
    dtstart_in_instances: bool,
    /// Whether Python's dateutil gives the same times as libical does.
    dateutil_agrees: bool,
}

fn load<T: DeserializeOwned>(file: &str) -> Vec<T> {
    let folder = PathBuf::from(
        std::env::var_os("CALDAV_MCP_CORPUS").expect("CALDAV_MCP_CORPUS names the folder"),
    );
    let text = std::fs::read_to_string(folder.join(file)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn when(text: &str) -> When {
    match TimeArgument::parse(text).unwrap() {
        TimeArgument::Date(day) => When::Day(day.date()),
        _ => When::At(instant(text)),
    }
}

/// Checks that `times_of` gives the expected starts and ends for every sample.
fn assert_expected_times(times_of: impl Fn(&Sample) -> Vec<[When; 2]>) {
    let samples: Vec<Sample> = load("entries.jsonl");
    assert_eq!(samples.len(), 241);
    let is_wrong = |sample: &&Sample| {
        let mut expected: Vec<_> = sample
            .expected
            .iter()
            .map(|pair| pair.each_ref().map(|text| when(text)))
            .collect();
        let mut actual = times_of(sample);
        expected.sort();
        actual.sort();
        actual != expected
    };
    let wrong: Vec<_> = samples
        .iter()
        .filter(is_wrong)
        .map(|sample| sample.name.as_str())
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn every_entry_expands_to_its_expected_times() {
    assert_expected_times(|sample| {
        let entry = Entry::parse(sample.ics.as_bytes(), &zone(&sample.zone)).expect(&sample.name);
        let occurrences = expand(&entry, &window(&sample.from, &sample.to, &sample.zone));
        occurrences
            .iter()
            .map(|one| [one.start.unwrap(), one.end.unwrap()])
            .collect()
    });
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn every_entry_is_listed_at_its_expected_times() {
    assert_expected_times(|sample| {
        let mut session = session(&sample.zone);
        session.dav.put("work", "one.ics", sample.ics.as_str());
        let (mut times, mut arguments) = (
            Vec::new(),
            json!({"from": sample.from, "to": sample.to, "limit": 500}),
        );
        loop {
            let page = session.call("list_events", arguments).expect(&sample.name);
            let edges = |event: &Value| {
                ["start", "end"].map(|edge| when(event[edge]["value"].as_str().unwrap()))
            };
            times.extend(page["events"].as_array().unwrap().iter().map(edges));
            let Some(cursor) = page["truncated"].get("next_cursor") else {
                return times;
            };
            arguments = json!({"after": cursor, "limit": 500});
        }
    });
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn every_entry_survives_a_rename() {
    assert_expected_times(|sample| {
        let (viewer, own) = (zone(&sample.zone), OwnAddresses::default());
        let rename = Changes {
            fields: vec![FieldEdit::Summary("Renamed, für alle".to_owned())],
            ..Changes::default()
        };
        let old = Entry::parse(sample.ics.as_bytes(), &viewer).unwrap();
        let context = Context {
            viewer: &viewer,
            now: instant(NOW),
            own: &own,
            storage: Default::default(),
        };
        let (entry, _) = edit::update(&old, Target::Whole, &rename, context).expect(&sample.name);
        let (stored, edited) = (text_of(&entry), ["SUMMARY", "DTSTAMP", "LAST-MODIFIED"]);
        assert_eq!(
            lines_except(&stored, &edited),
            lines_except(&sample.ics, &edited),
            "{}",
            sample.name
        );
        let summary = entry
            .part_of(&entry.schedule.whole())
            .line("SUMMARY")
            .map(Line::text);
        assert_eq!(
            summary.as_deref(),
            Some("Renamed, für alle"),
            "{}",
            sample.name
        );
        let occurrences = expand(&entry, &window(&sample.from, &sample.to, &sample.zone));
        occurrences
            .iter()
            .map(|one| [one.start.unwrap(), one.end.unwrap()])
            .collect()
    });
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn every_series_is_split_exactly_at_its_second_occurrence_or_refused() {
    let outcomes = std::cell::RefCell::new(std::collections::BTreeMap::new());
    assert_expected_times(|sample| {
        let (viewer, own) = (zone(&sample.zone), OwnAddresses::default());
        // With attendees none would be split.
        let entry = Entry::parse(
            sample.ics.replace("\nATTENDEE", "\nCONTACT").as_bytes(),
            &viewer,
        )
        .unwrap();
        let context = Context {
            viewer: &viewer,
            now: instant(NOW),
            own: &own,
            storage: Default::default(),
        };
        let second = entry
            .schedule
            .in_slot_order(Wall::MIN, &Budget::for_one_series())
            .nth(1)
            .and_then(|one| one.slot);
        let (outcome, parts) =
            match second.map(|cut| edit::split(&entry, cut, uuid::Uuid::max(), context)) {
                Some(Ok(Some((head, tail)))) => ("split".to_owned(), vec![head, tail]),
                Some(Err(refusal)) => (refusal.to_string(), vec![entry]),
                _ => ("no second occurrence".to_owned(), vec![entry]),
            };
        *outcomes.borrow_mut().entry(outcome).or_insert(0) += 1;
        let occurrences = parts
            .iter()
            .flat_map(|part| expand(part, &window(&sample.from, &sample.to, &sample.zone)));
        occurrences
            .map(|one| [one.start.unwrap(), one.end.unwrap()])
            .collect()
    });
    println!("{outcomes:#?}");
    assert!(outcomes.borrow()["split"] > 50);
}

/// Whether we expand a rule as the corpus does. The corpus lists a rule's own output, in which a
/// start that is off the rule is neither listed nor counted.
fn gives_its_instances(sample: &RuleSample) -> bool {
    let Ok(mut rule) = Rule::parse(&sample.rrule) else {
        return false;
    };
    let start = match DateValue::parse(&sample.dtstart).unwrap() {
        DateValue::Date(day) => Frame::date(&Zone::Utc).at(day),
        time => Frame::UTC.at(time.wall()),
    };
    let budget = Budget::for_one_series();
    let is_off_rule = !rule.fires_at(&start, &budget);
    rule.count = rule.count.map(|count| count + u32::from(is_off_rule));
    let actual: Vec<_> = rule
        .slots(&start, Wall::MIN..=Wall::MAX, &budget)
        .skip(is_off_rule.into())
        .collect();
    let expected: Vec<_> = sample
        .instances
        .iter()
        .map(|text| DateValue::parse(text).unwrap().wall())
        .collect();
    actual == expected && is_off_rule != sample.dtstart_in_instances && !budget.ran_out()
}

/// Checks the rules on which the corpus' two sources agree, or those on which they do not. Gives
/// how many there are, and the numbers of those that we expand differently.
fn rules_that_differ(undisputed: bool) -> (usize, Vec<String>) {
    let mut samples: Vec<RuleSample> = load("rrules.jsonl");
    samples.retain(|sample| sample.dateutil_agrees == undisputed);
    let differing = samples.iter().filter(|sample| !gives_its_instances(sample));
    (
        samples.len(),
        differing
            .map(|sample| sample.name[..3].to_owned())
            .collect(),
    )
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn every_undisputed_rule_gives_its_instances() {
    assert_eq!(rules_that_differ(true), (124, vec![]));
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn disputed_rules_are_read_as_libical_reads_them() {
    assert_eq!(rules_that_differ(false), (21, vec![]));
}
