//! Cancelling a call, and closing the connection, in each phase.

use super::host::{Host, MODERN, cancellation, error_text, forms, only, yes};
use caldav_mcp::Input;
use serde_json::json;

const ROUND_TRIP: i64 = 100;

#[test]
fn a_call_cancelled_at_any_request_says_no_more_and_holds_up_no_other() {
    for (revision, trips) in ["2024-11-05", MODERN].into_iter().cycle().zip(0..) {
        let mut host = Host::speaking(revision, json!({}));
        host.session.round_trip = ROUND_TRIP;
        let (mut cancelled, other) = (host.listing(1), host.listing("1"));
        cancelled["params"]["_meta"]["progressToken"] = 1.into();
        assert!(host.send(&cancelled).is_empty() && host.send(&other).is_empty());
        if !host.wait(trips * ROUND_TRIP).is_empty() {
            return assert!(trips > 3, "discovery and reading were both interrupted");
        }
        assert!(host.send(&cancellation(1)).is_empty());
        let reply = only(host.wait(60_000));
        assert_eq!(
            (&reply["id"], &reply["result"]["structuredContent"]["count"]),
            (&json!("1"), &json!(1))
        );
    }
}

#[test]
fn a_write_cancelled_while_it_reads_asks_nobody() {
    let mut host = Host::speaking("2025-11-25", forms());
    host.session.round_trip = ROUND_TRIP;
    let call = host.deletion(1);
    assert!(host.send(&call).is_empty() && host.send(&cancellation(1)).is_empty());
    assert!(host.wait(60_000).is_empty());
    assert_eq!(host.session.requests.len(), 1);
}

#[test]
fn cancelling_withdraws_the_dialog_and_a_late_yes_does_nothing() {
    let mut host = Host::speaking("2025-11-25", forms());
    let question = host.begin_deletion();
    assert_eq!(
        only(host.send(&cancellation(1))),
        cancellation(question["id"].clone())
    );
    assert!(host.answer(&question, yes()).is_empty() && host.wait(600_000).is_empty());
    assert!(host.session.writes().is_empty());
}

/// Gives a host whose deletion has been confirmed, and is waiting for a slow server.
fn committing() -> Host {
    let mut host = Host::speaking("2025-11-25", forms());
    let question = host.begin_deletion();
    host.session.round_trip = 2_000;
    assert!(host.answer(&question, yes()).is_empty() && host.has_lunch());
    host
}

#[test]
fn a_cancelled_commit_finishes_in_silence() {
    let mut host = committing();
    assert!(host.send(&cancellation(1)).is_empty() && host.wait(60_000).is_empty());
    assert!(!host.has_lunch());
}

#[test]
fn closing_lets_a_commit_finish() {
    let mut host = committing();
    host.session.feed(Input::Closed);
    assert!(host.wait(1_999).is_empty() && !host.session.has_exited);
    assert_eq!(
        only(host.wait(60_000))["result"]["structuredContent"]["deleted"],
        true
    );
    assert!(host.session.has_exited);
}

#[test]
fn closing_ends_a_dialog_at_once_and_a_slow_read_before_the_host_kills_us() {
    let mut host = Host::speaking("2025-11-25", forms());
    host.begin_deletion();
    host.session.round_trip = 20_000;
    let slow = host.listing(2);
    assert!(host.send(&slow).is_empty());
    host.session.feed(Input::Closed);
    assert!(error_text(&host.wait(0)[1]).contains("stopped before the question was answered"));
    assert!(error_text(&only(host.wait(1_999))).contains("closed"));
    assert!(host.session.has_exited && host.has_lunch());
}
