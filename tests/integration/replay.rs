//! Recording with `CALDAV_TRACE`, and `caldav-mcp replay`.

use crate::loopback::{BASIC, Mock, THAT_DAY, account_with, respond, web_page};
use crate::program::{Finished, Program, assert_mentions, files_in};
use caldav_mcp::calendar::iana::RELEASE;
use caldav_mcp::{Method, Output, Server, replay};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tempfile::{NamedTempFile, tempdir};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs the program with tracing on, and gives its outcome and the trace.
fn record(program: Program, arguments: &[&str]) -> (Finished, String) {
    let directory = tempdir().unwrap();
    let finished = program
        .with("CALDAV_TRACE", directory.path())
        .run(arguments);
    (
        finished,
        fs::read_to_string(&files_in(directory.path())[0]).unwrap(),
    )
}

fn demo_trace() -> String {
    record(Program::new(), &["--demo", "call", "list_calendars"]).1
}

fn run_replay(trace: &str, options: &[&str]) -> Finished {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, trace).unwrap();
    let program = Program::new()
        .with("TZ", "Pacific/Kiritimati")
        .with("CALDAV_URL", "not read by replay");
    program.run(&[&["replay", file.path().to_str().unwrap()], options].concat())
}

/// The effects of these traces are not compared, since a later version may send other requests than
/// the one that recorded them.
#[test]
fn every_frozen_trace_opens_whole_and_its_timeline_reaches_the_last_step() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces");
    for file in ["v1", "v2"]
        .into_iter()
        .flat_map(|format| files_in(&directory.join(format)))
    {
        let (name, trace) = (file.display(), fs::read_to_string(&file).unwrap());
        let report = replay(trace.as_bytes())
            .unwrap_or_else(|error| panic!("{name}: {error}"))
            .to_string();
        assert!(!report.contains("cut short"), "{name}: {report}");

        // After the header, each step takes one line for its input and one for its outputs.
        let last_step = trace.lines().count() / 2;
        let finished = run_replay(&trace, &["--timeline"]);
        assert!(
            finished.stdout.contains(&format!("\n{last_step:>4} ")),
            "{name}: {finished:?}"
        );
    }
}

/// Feeds a trace's inputs to the engine. For each step it gives the HTTP requests that were
/// recorded, and those that are made now.
fn requests_then_and_now(trace: &str) -> Vec<[Vec<Output>; 2]> {
    fn field<T: DeserializeOwned>(value: &Value) -> T {
        serde_json::from_value(value.clone()).unwrap()
    }
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    let lines: Vec<_> = trace.lines().map(parse).collect();
    let (header, steps) = lines.split_first().unwrap();
    let mut server = Server::new(field(&header["config"]), field(&header["seed"])).unwrap();
    let run_step = |step: &[Value]| {
        let input = &step[0]["input"];
        server.handle(field(&input["at"]), field(&input["event"]));
        let now = std::iter::from_fn(|| server.poll_output()).collect();
        [field(&step[1]["outputs"]), now].map(|mut outputs: Vec<Output>| {
            outputs.retain(|output| matches!(output, Output::Http(..)));
            // Asking for a further property changes nothing on the server.
            for output in &mut outputs {
                if let Output::Http(_, request) = output
                    && request.method == Method::Propfind
                {
                    request.body = Vec::new();
                }
            }
            outputs
        })
    };
    steps.chunks(2).map(run_step).collect()
}

#[test]
fn the_writes_that_were_right_on_nextcloud_and_baikal_are_made_in_the_same_way() {
    let files = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces/current"));
    assert!(!files.is_empty());
    for file in files {
        let steps = requests_then_and_now(&fs::read_to_string(&file).unwrap());
        assert!(steps.iter().any(|[then, _]| !then.is_empty()));
        for (number, [then, now]) in (1..).zip(steps) {
            assert_eq!(then, now, "Step {number} of {}", file.display());
        }
    }
}

#[test]
fn another_version_may_change_wording_and_add_fields_but_not_data_or_requests() {
    let trace = record(
        Program::new(),
        &["--demo", "call", "list_events", r#"{"limit": 1}"#],
    )
    .1;
    let cases = [
        ("There is more", "More is there", true),
        ("Prefer search filters", "Use search filters", true),
        (r#"\"count\":1,"#, "", true),
        (r#"\"count\":1,"#, r#"\"count\":2,"#, false),
        (r#"\"count\":1,"#, r#"\"count\":1,\"dropped\":1,"#, false),
        (
            r#"\"structuredContent\""#,
            r#"\"isError\":true,\"structuredContent\""#,
            false,
        ),
        ("PROPFIND", "REPORT", false),
    ];
    for (written, recorded, is_same) in cases {
        let edited = trace.replace(written, recorded);
        let outcome = replay(edited.as_bytes()).unwrap();
        assert_eq!(
            (outcome.is_exact(), outcome.has_same_effects()),
            (false, is_same),
            "{written}"
        );
        run_replay(&edited, &[]).failed_report();
        let older = run_replay(&edited.replace(VERSION, "0.0.1"), &[]);
        if is_same {
            assert_mentions(&older.success(), &["same effects"]);
        } else {
            assert_mentions(
                &older.failed_report(),
                &["differs", "caldav-mcp 0.0.1 replays it"],
            );
        }
    }
}

#[test]
fn a_served_run_replays_under_another_tz_with_no_request_and_no_file() {
    let (mock, traces, history) = (
        Mock::caldav(account_with("Lunch").0),
        tempdir().unwrap(),
        tempdir().unwrap(),
    );
    let program = Program::logged_in(&mock.url)
        .with("TZ", "America/Los_Angeles")
        .with("CALDAV_TIMEZONE", "Europe/Berlin");
    let mut host = program
        .with("CALDAV_TRACE", traces.path())
        .with("CALDAV_HISTORY_DIR", history.path())
        .serve();
    let event = json!({"calendar_id": "work", "summary": "Sync", "start": "2027-03-22T09:00", "recurrence": "FREQ=WEEKLY"});
    host.call("create_event", event).unwrap();
    assert_eq!(
        host.call(
            "list_events",
            json!({"from": "2027-03-22", "to": "2027-03-30"})
        )
        .unwrap()["count"],
        2
    );
    host.close();
    history.close().unwrap();

    let requests = mock.requests().len();
    let report = run_replay(
        &fs::read_to_string(&files_in(traces.path())[0]).unwrap(),
        &["--timeline"],
    )
    .success();
    assert_mentions(
        &report,
        &[
            "create_event {",
            "PUT http://127.0.0.1",
            "If-None-Match: *",
            " 201, ",
            "save ",
            "exactly",
        ],
    );
    assert_eq!(mock.requests().len(), requests);
}

#[test]
fn each_run_has_a_private_file_of_its_own() {
    let parent = tempdir().unwrap();
    let directory = parent.path().join("traces");
    for _ in 0..2 {
        Program::new()
            .with("CALDAV_TRACE", &directory)
            .run(&[])
            .success();
    }
    assert_eq!(files_in(&directory).len(), 2);
    #[cfg(unix)]
    for file in files_in(&directory) {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&fs::metadata(file).unwrap()) & 0o777,
            0o600
        );
    }
}

#[test]
fn no_credential_reaches_a_trace_even_if_the_server_echoes_it() {
    let echo = format!("ECHO alice:secret {BASIC}");
    for status in [207, 200, 401, 403] {
        let (mut dav, echo) = (account_with("Lunch").0, echo.clone());
        let mock = Mock::new(move |request| {
            let mut response = if status == 207 {
                respond(&mut dav, request)
            } else {
                web_page(status, &echo)
            };
            response.body.extend(format!("<!-- {echo} -->").bytes());
            ["Server", "Set-Cookie", "X-Debug"]
                .iter()
                .fold(response, |response, name| response.with_header(name, &echo))
        });
        let (finished, trace) = record(
            Program::logged_in(&mock.url),
            &["call", "list_events", THAT_DAY],
        );
        assert_eq!(finished.code == Some(0), status == 207, "{finished:?}");
        assert_mentions(&trace, &["ECHO alice:[redacted] Basic [redacted]"]);
        for leak in ["secret", &BASIC[6..], "authorization", "cookie"] {
            assert!(
                !trace.to_lowercase().contains(&leak.to_lowercase()),
                "{leak} after {status}"
            );
        }
        assert!(replay(trace.as_bytes()).unwrap().is_exact());
    }
}

#[test]
fn calendar_text_that_contains_the_password_is_read_and_written_back_unchanged() {
    let (dav, id) = account_with("Plan the secret party");
    let mock = Mock::caldav(dav);
    let call = |tool, arguments| {
        record(Program::logged_in(&mock.url), &["call", tool, arguments])
            .0
            .json()
    };
    assert_eq!(
        call("list_events", THAT_DAY)["events"][0]["summary"],
        "Plan the secret party"
    );
    call(
        "update_event",
        &json!({"id": id, "location": "Roof"}).to_string(),
    );
    let put = mock
        .requests()
        .into_iter()
        .find(|request| request.method.is_write())
        .unwrap();
    assert_mentions(
        str::from_utf8(&put.body).unwrap(),
        &["\r\nSUMMARY:Plan the secret party\r\n"],
    );
}

#[test]
fn the_first_difference_is_shown_with_its_step() {
    let trace = demo_trace();
    let line = trace
        .lines()
        .position(|line| line.contains("PROPFIND"))
        .unwrap()
        + 1;
    let report = run_replay(&trace.replace("PROPFIND", "REPORT"), &[]).failed_report();
    let [step, expected, actual] = report.lines().collect::<Vec<_>>()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        step,
        format!("Step {} differs (line {line} of the trace).", line / 2)
    );
    assert_mentions(expected, &["expected:", "REPORT"]);
    assert_mentions(actual, &["actual:", "PROPFIND"]);
}

#[test]
fn a_missing_or_extra_output_is_a_difference() {
    let trace = demo_trace();
    for outputs in ["[]", r#"["exit","exit"]"#] {
        let outcome = replay(trace.replace(r#"["exit"]"#, outputs).as_bytes()).unwrap();
        assert!(
            !outcome.is_exact() && outcome.to_string().contains("no further output"),
            "{outcome}"
        );
    }
}

#[test]
fn a_trace_that_is_cut_short_replays_up_to_the_cut() {
    let trace = demo_trace();
    let line_ends: Vec<_> = trace
        .match_indices('\n')
        .map(|(index, _)| index + 1)
        .collect();
    for (index, &end) in line_ends.iter().enumerate().skip(1) {
        let is_input = index % 2 == 1;
        let at_the_break = replay(&trace.as_bytes()[..end]).unwrap();
        assert_eq!(
            (
                at_the_break.steps(),
                at_the_break.to_string().contains("cut short")
            ),
            (index.div_ceil(2), is_input)
        );
        let within = replay(&trace.as_bytes()[..end - 3]).unwrap();
        assert_eq!(
            (within.steps(), within.to_string().contains("cut short")),
            (index / 2, true)
        );
        assert!(at_the_break.is_exact() && within.is_exact());
    }
}

#[test]
fn a_trace_of_another_version_is_read_and_the_difference_named() {
    let trace = demo_trace();
    assert_mentions(&trace, &[&format!(r#"\"version\":\"{VERSION}\""#)]);
    let older = trace
        .replace(VERSION, "0.0.1")
        .replacen(RELEASE, "1999a", 1);
    assert_mentions(
        &run_replay(&older, &[]).success(),
        &["0.0.1", VERSION, "1999a", RELEASE, "replay exactly"],
    );
}

#[test]
fn what_cannot_be_replayed_is_refused_with_the_reason() {
    assert_mentions(
        &run_replay("{\"caldav_mcp_trace\":3}\n", &[]).error(),
        &["format 3", "newer caldav-mcp"],
    );
    assert_mentions(
        &run_replay("BEGIN:VCALENDAR\n", &[]).error(),
        &["not a trace"],
    );
    assert_mentions(
        &run_replay(&demo_trace().replacen("outputs", "?", 1), &[]).error(),
        &["Line 3", "damaged"],
    );
    let torn = format!(
        "{}\n{{\"input\":\n{{}}\n",
        demo_trace().lines().next().unwrap()
    );
    assert_mentions(&run_replay(&torn, &[]).error(), &["Line 2", "column 9"]);
    assert_mentions(
        &Program::new().run(&["replay", "absent.jsonl"]).error(),
        &["absent.jsonl"],
    );
}

#[test]
fn a_timeline_cannot_act_on_the_terminal() {
    let traces = tempdir().unwrap();
    let mut host = Program::new().with("CALDAV_TRACE", traces.path()).serve();
    host.write("\u{1b}[2J\u{9b}\n");
    host.close();
    let trace = fs::read_to_string(&files_in(traces.path())[0]).unwrap();
    assert_mentions(
        &run_replay(&trace, &["--timeline"]).success(),
        &[r"client > \u001b[2J\u009b"],
    );
}
