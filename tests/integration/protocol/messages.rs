//! Ids, errors, batches and progress.

use super::host::{Host, REVISIONS, cancellation, only};
use serde_json::{Value, json};

#[test]
fn ids_are_echoed_unchanged() {
    let mut host = Host::speaking("2025-11-25", json!({}));
    for id in [
        json!(0),
        json!(-1),
        json!(i64::MIN),
        json!(u64::MAX),
        json!(""),
        json!("0"),
        json!("é\n\""),
    ] {
        let call = host.listing(id.clone());
        assert_eq!(only(host.send(&call))["id"], id);
    }
}

#[test]
fn what_has_no_readable_id_is_refused_without_one() {
    let mut host = Host::speaking("2025-11-25", json!({}));
    let nested = "[".repeat(100_000);
    let unreadable = [b"{".as_slice(), b"\"\xff\"", b"{} {}", nested.as_bytes()]
        .map(|line| (line.to_vec(), -32700));
    let bad_ids = [Value::Null, json!(1.5), json!(true), json!([1])]
        .map(|id| json!({"jsonrpc": "2.0", "id": id, "method": "ping"}));
    let invalid = [json!(1), json!({}), json!([])].into_iter().chain(bad_ids);
    for (line, code) in invalid
        .map(|value| (value.to_string().into_bytes(), -32600))
        .chain(unreadable)
    {
        let reply = only(host.send_bytes(&line));
        assert_eq!(
            (reply.get("id"), &reply["error"]["code"]),
            (None, &json!(code)),
            "{}",
            line.escape_ascii()
        );
    }
    assert_eq!(host.ask("ping", json!({}))["result"], json!({}));
}

#[test]
fn a_bad_request_is_refused_under_its_id() {
    for revision in REVISIONS {
        let mut host = Host::speaking(revision, json!({}));
        for (pointer, value, code) in [
            ("/jsonrpc", json!("1.0"), -32600),
            ("/method", json!(7), -32600),
            ("/method", json!("resources/list"), -32601),
            ("/params", json!([]), -32602),
            ("/params/name", json!("make_coffee"), -32602),
            ("/params/name", Value::Null, -32602),
            ("/params/arguments", json!([1]), -32602),
        ] {
            let mut request = host.deletion(4);
            *request.pointer_mut(pointer).unwrap() = value;
            let reply = only(host.send(&request));
            assert_eq!(
                (&reply["id"], &reply["error"]["code"]),
                (&json!(4), &json!(code)),
                "{request}"
            );
        }
        assert!(host.session.requests.is_empty());
    }
}

#[test]
fn notifications_responses_and_blank_lines_get_no_reply() {
    let mut host = Host::speaking("2025-11-25", json!({}));
    for message in [
        json!({"jsonrpc": "2.0", "method": "notifications/unheard_of"}),
        json!({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "list_events"}}),
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 1}),
        json!({"jsonrpc": "2.0", "id": "nobody asked", "result": {}}),
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "?"}}),
        cancellation(9),
    ] {
        assert!(host.send(&message).is_empty(), "{message}");
    }
    assert!(host.send_bytes(b" \r").is_empty());
    assert!(host.session.requests.is_empty());
}

#[test]
fn a_request_may_lack_params_and_carry_a_bom_and_a_carriage_return() {
    let mut host = Host::speaking("2025-06-18", json!({}));
    let mut request = host.request(1, "tools/list", json!({}));
    request.as_object_mut().unwrap().remove("params");
    assert!(
        only(host.send_bytes(format!("\u{feff}{request}\r").as_bytes()))["result"]["tools"]
            .is_array()
    );
}

fn ids(batch: &Value) -> Vec<&Value> {
    batch
        .as_array()
        .unwrap()
        .iter()
        .map(|reply| &reply["id"])
        .collect()
}

#[test]
fn a_batch_is_answered_in_one_array_without_its_cancelled_calls() {
    let mut host = Host::speaking("2025-03-26", json!({}));
    host.session.round_trip = 10;
    let batch =
        json!([host.listing(1), host.request(2, "ping", json!({})), host.listing(3), {"id": 4}]);
    assert!(host.send(&batch).is_empty());
    assert!(host.send(&json!([cancellation(3)])).is_empty());
    assert_eq!(ids(&only(host.wait(1_000))), [2, 4, 1]);
}

#[test]
fn other_revisions_refuse_a_batch() {
    for revision in REVISIONS
        .into_iter()
        .filter(|&revision| revision != "2025-03-26")
    {
        let mut host = Host::speaking(revision, json!({}));
        let batch = json!([host.listing(1)]);
        assert_eq!(only(host.send(&batch))["error"]["code"], -32600);
    }
}

#[test]
fn a_batch_holds_at_most_256_messages() {
    let mut host = Host::speaking("2025-03-26", json!({}));
    let pings: Vec<_> = (0..257)
        .map(|id| host.request(id, "ping", json!({})))
        .collect();
    assert_eq!(ids(&only(host.send(&pings[..256].into()))).len(), 256);
    assert!(
        only(host.send(&pings.into()))["error"]["message"]
            .as_str()
            .unwrap()
            .contains("256")
    );
}

#[test]
fn progress_rises_until_the_reply_for_a_call_that_asked_for_it() {
    for (revision, token) in REVISIONS
        .into_iter()
        .zip([json!(0), json!("t")].into_iter().cycle())
    {
        let mut host = Host::speaking(revision, json!({}));
        host.session.round_trip = 1_500;
        let (mut watched, silent) = (host.listing(1), host.listing(2));
        watched["params"]["_meta"]["progressToken"] = token.clone();
        assert!(host.send(&watched).is_empty() && host.send(&silent).is_empty());

        let mut heard = host.wait(60_000);
        let replies = heard.split_off(heard.len() - 2);
        assert!(
            replies
                .iter()
                .all(|reply| reply["result"]["structuredContent"]["count"] == 1)
        );
        assert!(
            heard.len() > 2
                && heard
                    .iter()
                    .all(|message| message["params"]["progressToken"] == token)
        );
        assert!(
            heard
                .iter()
                .map(|message| message["params"]["progress"].as_u64())
                .is_sorted_by(|a, b| a < b)
        );
    }
}
