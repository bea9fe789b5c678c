//! The pipes between a host and the built binary.

use crate::loopback::{ClosedPort, Mock, web_page};
use crate::program::{Program, assert_mentions, files_in};
use caldav_mcp::Input;
use caldav_mcp::sim::Dav;
use serde_json::json;
use std::process::Command;
use std::{fs, thread, time::Duration};

const PING: &str = r#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#;

#[test]
fn a_broken_line_is_answered_and_the_next_is_served() {
    let mut host = Program::new().serve();
    host.write("{\"jsonrpc\":\n");
    assert_eq!(host.receive()["error"]["code"], -32700);
    host.assert_serving();
    host.close();
}

#[test]
fn a_line_may_have_4_mib_and_no_more() {
    let mut host = Program::new().serve();
    let padded = |length: usize| format!("{PING}{}\n", " ".repeat(length - PING.len()));
    host.write(&padded(Input::MAX_LINE));
    assert_eq!(host.receive()["id"], 7);
    host.write(&padded(Input::MAX_LINE + 1));
    assert_mentions(
        host.receive()["error"]["message"].as_str().unwrap(),
        &["4 MiB"],
    );
    host.assert_serving();
    host.close();
}

#[test]
fn the_last_line_needs_no_line_break() {
    let mut host = Program::new().serve();
    host.write(PING);
    host.stdin = None;
    assert_eq!(host.receive()["id"], 7);
    host.close();
}

#[test]
fn a_host_that_reads_late_gets_every_answer() {
    let mut host = Program::new().serve();
    host.write(&format!("{PING}\n").repeat(10_000));
    host.stdin = None;
    assert!((0..10_000).all(|_| host.receive()["id"] == 7));
    host.close();
}

#[test]
fn the_network_is_untouched_until_a_tool_is_called() {
    let mock = Mock::caldav(Dav::default());
    let mut host = Program::logged_in(&mock.url).serve();
    host.request("tools/list", json!({}));
    host.receive();
    host.close();
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_failing_server_fails_the_call_and_not_the_process() {
    let (closed, refusing, site) = (
        ClosedPort::new(),
        Mock::new(|_| web_page(401, "No")),
        Mock::new(|_| web_page(200, "Welcome")),
    );
    for (url, fix) in [
        (&closed.url, "CALDAV_URL"),
        (&refusing.url, "CALDAV_PASSWORD"),
        (&site.url, "web page"),
    ] {
        let mut host = Program::logged_in(url).serve();
        assert_mentions(&host.call("list_events", json!({})).unwrap_err(), &[fix]);
        host.assert_serving();
        host.close();
    }
}

#[test]
#[cfg(unix)]
fn a_hangup_ends_the_server_unless_it_runs_under_nohup() {
    for (launcher, is_ignored) in [("env", false), ("nohup", true)] {
        let mut host = Program::through(launcher)
            .heeding_hangups()
            .given(env!("CARGO_BIN_EXE_caldav-mcp"))
            .given("--demo")
            .serve();
        host.assert_serving();
        let kill = format!("kill -HUP {}", host.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        if is_ignored {
            host.call("list_calendars", json!({})).unwrap();
            host.assert_serving();
        } else {
            let _open = host.stdin.take();
            assert!(host.child.wait().unwrap().success());
        }
    }
}

#[test]
fn a_write_under_way_outlasts_either_pipe_and_a_signal() {
    let signals: &[_] = if cfg!(unix) { &["-INT", "-TERM"] } else { &[] };
    for &end in ["stdin", "stdout"].iter().chain(signals) {
        let (mock, arrived, release) = Mock::holding_writes();
        let traces = tempfile::tempdir().unwrap();
        let trace = || fs::read_to_string(&files_in(traces.path())[0]).unwrap();
        let mut host = Program::logged_in(&mock.url)
            .with("CALDAV_TRACE", traces.path())
            .serve();
        let arguments =
            json!({"calendar_id": "work", "summary": "Lunch", "start": "2027-01-04T12:00"});
        host.request(
            "tools/call",
            json!({"name": "create_event", "arguments": arguments}),
        );
        arrived.recv().unwrap();
        match end {
            "stdin" => host.stdin = None,
            "stdout" => host.stdout = None,
            signal => assert!(
                Command::new("sh")
                    .args(["-c", &format!("kill {signal} {}", host.child.id())])
                    .status()
                    .unwrap()
                    .success()
            ),
        }
        while !trace().contains(r#""event":"closed""#) {
            // Only a write to stdout shows that it is closed.
            assert!(host.child.try_wait().unwrap().is_none(), "{end}");
            if end == "stdout" {
                host.request("ping", json!({}));
            }
            thread::sleep(Duration::from_millis(10));
        }
        release.send(()).unwrap();
        assert!(host.child.wait().unwrap().success());
        assert_mentions(&trace(), &[r#""status":201"#, r#"\"created\":true"#]);
    }
}
