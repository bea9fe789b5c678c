//! Other people's feeds through the binary. They are not distributed with this project: see
//! docs/testing.md.

use super::*;
use crate::loopback::Mock;
use crate::program::{Host, Program};
use serde::Deserialize;
use std::path::PathBuf;

/// A feed, with the starts that it is expected to have in a window: a date, or a time in UTC.
#[derive(Deserialize)]
struct Sample {
    file: String,
    from: String,
    to: String,
    zone: String,
    starts: Vec<String>,
}

fn read(file: &str) -> Vec<u8> {
    let corpus = std::env::var_os("CALDAV_MCP_CORPUS").expect("CALDAV_MCP_CORPUS names the folder");
    std::fs::read(PathBuf::from(corpus).join("feeds").join(file)).unwrap()
}

fn serving(file: &str, zone: &str) -> Host {
    let reply = Response::new(200).with_body(read(file));
    let server = Mock::new(move |_| reply.clone());
    let program = Program::new().with("CALDAV_FEEDS", format!("corpus={}feed.ics", server.url));
    program.with("CALDAV_TIMEZONE", zone).serve()
}

/// The start of every event on all pages of a listing.
fn starts(host: &mut Host, mut arguments: Value) -> Vec<String> {
    let mut starts = Vec::new();
    loop {
        let page = host.call("list_events", arguments).unwrap();
        assert_eq!(page["incomplete"], json!(null), "{}", notes(&page));
        for event in page["events"].as_array().unwrap() {
            let start = event["start"]["value"].as_str().unwrap();
            starts.push(match chrono::DateTime::parse_from_rfc3339(start) {
                Ok(time) => format!("{:?}", time.to_utc()),
                Err(_) => start.to_owned(),
            });
        }
        match &page["truncated"]["next_cursor"] {
            Value::Null => return starts,
            cursor => arguments = json!({"after": cursor}),
        }
    }
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn each_feed_gives_its_expected_occurrences() {
    let expected = String::from_utf8(read("expected.jsonl")).unwrap();
    assert_ne!(expected.trim(), "");
    for line in expected.lines() {
        let sample: Sample = serde_json::from_str(line).unwrap();
        let mut host = serving(&sample.file, &sample.zone);
        let mut found = starts(&mut host, json!({"from": sample.from, "to": sample.to}));
        found.sort();
        assert_eq!(found, sample.starts, "{}", sample.file);
    }
}

#[test]
#[ignore = "needs CALDAV_MCP_CORPUS"]
fn the_one_stamp_of_an_exchange_feed_makes_nothing_new() {
    let mut host = serving("issue5.ics", "Europe/Berlin");
    let mut search = json!({"from": "2015-01-01", "to": "2024-01-01", "query": "e"});
    assert_ne!(
        host.call("search_events", search.clone()).unwrap()["count"],
        0
    );
    search["changed_since"] = "2000-01-01".into();
    assert_eq!(host.call("search_events", search).unwrap()["count"], 0);
}
