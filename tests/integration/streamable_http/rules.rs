//! Statuses, headers and streams, in the engine alone.

use super::{begin_write, cancellation, creation, engine, exchange, listing, ping};
use crate::program::assert_mentions;
use crate::support::{Call, Question, RemoteClient, Route, outcome};
use caldav_mcp::Input;
use serde_json::{Value, json};

#[test]
fn a_session_begins_with_initialize_and_ends_with_delete() {
    let (mut session, _) = engine();
    let client = session.connect(Route::Dialog);
    let [hello, initialized] = &session.streams[..] else {
        panic!()
    };
    assert_eq!(
        (hello.status, &hello.last()["result"]["protocolVersion"]),
        (200, &json!("2025-11-25"))
    );
    assert_eq!((initialized.status, &*initialized.body), (202, ""));

    let id = ("mcp-session-id", client.session_id.as_deref().unwrap());
    let version = |version| ("mcp-protocol-version", version);
    for (method, headers, status) in [
        ("POST", &[id][..], 200),
        ("POST", &[id, version("2025-11-25")], 200),
        ("POST", &[id, version("1999-01-01")], 400),
        ("POST", &[], 400),
        ("POST", &[("mcp-session-id", "0")], 404),
        ("GET", &[id], 405),
        ("DELETE", &[], 400),
        ("DELETE", &[id], 200),
        ("DELETE", &[id], 404),
        ("POST", &[id], 404),
    ] {
        let stream = session.send_http(method, headers, ping().to_string());
        let reply = &session.streams[stream];
        assert_eq!(
            (reply.status, reply.last()["error"].is_object()),
            (status, status != 200),
            "{method} {headers:?}"
        );
        assert_eq!(reply.header("allow").is_some(), status == 405);
    }
}

#[test]
fn an_initialize_that_fails_begins_no_session() {
    let (mut session, _) = engine();
    let stream = session.send_http(
        "POST",
        &[],
        Route::Dialog
            .request(0, "initialize", json!([]))
            .to_string(),
    );
    let reply = &session.streams[stream];
    assert_eq!(
        (
            &reply.last()["error"]["code"],
            reply.header("mcp-session-id")
        ),
        (&json!(-32602), None)
    );
}

#[test]
fn modern_headers_must_say_what_the_body_says() {
    let (mut session, _) = engine();
    let client = session.connect(Route::Retry);
    let call = listing().request(Route::Retry, 1);
    for (name, value, code) in [
        ("mcp-session-id", Some("ignored"), None),
        ("mcp-name", Some("=?base64?bGlzdF9ldmVudHM=?="), None),
        ("mcp-name", Some("=?base64?!?="), Some(-32020)),
        ("mcp-name", Some("delete_event"), Some(-32020)),
        ("mcp-name", None, Some(-32020)),
        ("mcp-method", Some("tools/list"), Some(-32020)),
        ("mcp-method", None, Some(-32020)),
        ("mcp-protocol-version", Some("2025-11-25"), Some(-32020)),
        ("mcp-protocol-version", None, Some(-32020)),
    ] {
        let mut headers = client.headers(&call);
        headers.retain(|(other, _)| *other != name);
        headers.extend(value.map(|value| (name, value)));
        let stream = session.send_http("POST", &headers, call.to_string());
        session.advance(0);
        let (status, message) = (
            session.streams[stream].status,
            session.streams[stream].last(),
        );
        let expected = (if code.is_some() { 400 } else { 200 }, code, &json!(1));
        assert_eq!(
            (status, message["error"]["code"].as_i64(), &message["id"]),
            expected,
            "{name}: {value:?}"
        );
    }
}

#[test]
fn only_the_modern_revision_tells_an_error_by_its_status() {
    let (mut session, _) = engine();
    for (route, method, status, code) in [
        (Route::Dialog, "nothing", 200, -32601),
        (Route::Dialog, "tools/call", 200, -32602),
        (Route::Retry, "nothing", 404, -32601),
        (Route::Retry, "initialize", 404, -32601),
        (Route::Retry, "tools/call", 400, -32602),
    ] {
        let client = session.connect(route);
        let reply = exchange(&mut session, &client, &route.request(1, method, json!({})));
        assert_eq!(
            (reply.status, &reply.last()["error"]["code"]),
            (status, &json!(code)),
            "{route:?} {method}"
        );
    }
}

#[test]
fn a_body_is_one_message_of_at_most_4_mib() {
    let (mut session, _) = engine();
    let client = session.connect(Route::Token);
    let padded = |length: usize| {
        format!(
            "{}{}",
            ping(),
            " ".repeat(length - ping().to_string().len())
        )
    };
    for (body, status) in [
        (padded(Input::MAX_LINE), 200),
        (padded(Input::MAX_LINE + 1), 413),
        (String::new(), 400),
        ("{".to_owned(), 400),
        ("7".to_owned(), 400),
        (json!([ping()]).to_string(), 400),
    ] {
        let stream = session.send_http("POST", &client.headers(&Value::Null), body);
        assert_eq!(session.streams[stream].status, status);
    }
}

#[test]
fn the_revision_with_batches_answers_one_in_one_response() {
    let (mut session, _) = engine();
    let hello = Route::Token.request(0, "initialize", json!({"protocolVersion": "2025-03-26"}));
    let hello = session.send_http("POST", &[], hello.to_string());
    let session_id = session.streams[hello]
        .header("mcp-session-id")
        .map(String::from);
    let client = RemoteClient {
        route: Route::Token,
        session_id,
    };
    let answers = exchange(
        &mut session,
        &client,
        &json!([ping(), listing().request(Route::Token, 1)]),
    )
    .last();
    assert_eq!(
        (&answers[0]["id"], &outcome(&answers[1]).unwrap()["count"]),
        (&json!(7), &json!(1))
    );
    assert_eq!(
        exchange(&mut session, &client, &json!([cancellation(1)])).status,
        202
    );
}

#[test]
fn progress_turns_a_response_into_events() {
    for (route, wants_progress) in [Route::Dialog, Route::Retry]
        .into_iter()
        .flat_map(|r| [(r, false), (r, true)])
    {
        let (mut session, _) = engine();
        session.round_trip = 1_000;
        let (client, mut call) = (session.connect(route), listing().request(route, 1));
        if wants_progress {
            call["params"]["_meta"]["progressToken"] = "mine".into();
        }
        let stream = session.post(&client, &call);
        session.advance(60_000);
        let reply = &session.streams[stream];
        let mut messages = reply.messages();
        assert!(reply.is_complete && outcome(&messages.pop().unwrap()).is_ok());
        assert_eq!(messages.is_empty(), !wants_progress);
        assert!(
            messages
                .iter()
                .all(|message| message["params"]["progressToken"] == "mine")
        );
        assert_eq!(
            reply.header("x-accel-buffering"),
            wants_progress.then_some("no")
        );
    }
}

#[test]
fn a_dialog_is_kept_alive_until_it_lapses() {
    let (mut session, deletion) = engine();
    let client = session.connect(Route::Dialog);
    let stream = session.post(&client, &deletion.request(Route::Dialog, 1));
    session.advance(299_999);
    assert_eq!(session.streams[stream].body.matches("\n:\n").count(), 19);
    assert!(!session.streams[stream].is_complete);
    session.advance(1);
    assert!(session.streams[stream].is_complete);
    assert_mentions(
        &outcome(&session.streams[stream].last()).unwrap_err(),
        &["Not confirmed"],
    );
}

#[test]
fn a_cancellation_ends_the_stream_without_an_answer() {
    let (mut session, deletion) = engine();
    let client = session.connect(Route::Dialog);
    let stream = session.post(&client, &deletion.request(Route::Dialog, 1));
    session.advance(0);
    let question = Question::asked_by(&session.streams[stream].last()).unwrap();
    assert_eq!(
        exchange(&mut session, &client, &cancellation(1)).status,
        202
    );
    assert_eq!(
        exchange(
            &mut session,
            &client,
            &question.answer(true, &deletion, 2).unwrap()
        )
        .status,
        202
    );
    assert!(session.streams[stream].is_complete && session.writes().is_empty());
    assert_eq!(
        session.streams[stream].last()["method"],
        "notifications/cancelled"
    );
}

#[test]
fn hanging_up_cancels_only_in_the_modern_revision_and_never_a_commit() {
    for (route, is_committing, is_created) in [
        (Route::Dialog, false, true),
        (Route::Retry, false, false),
        (Route::Retry, true, true),
    ] {
        let (mut session, _) = engine();
        session.round_trip = 100;
        let client = session.connect(route);
        let stream = if is_committing {
            begin_write(&mut session, &client, 1)
        } else {
            session.post(&client, &creation().request(route, 1))
        };
        session.hang_up(stream);
        session.advance(60_000);
        assert_eq!(
            session.dav.list("work").len(),
            1 + usize::from(is_created),
            "{route:?}"
        );
        let changes = Call::new("list_changes", json!({})).request(route, 2);
        let changes = outcome(&exchange(&mut session, &client, &changes).last()).unwrap();
        assert_eq!(
            changes["changes"].as_array().unwrap().len(),
            usize::from(is_created)
        );
    }
}

#[test]
fn stopping_answers_every_stream_and_takes_no_more() {
    let (mut session, deletion) = engine();
    let client = session.connect(Route::Dialog);
    let dialog = session.post(&client, &deletion.request(Route::Dialog, 1));
    session.advance(0);
    let write = begin_write(&mut session, &client, 2);
    session.round_trip = 10_000;
    let read = session.post(&client, &listing().request(Route::Dialog, 3));
    session.feed(Input::Closed);
    assert_eq!(exchange(&mut session, &client, &ping()).status, 503);
    session.advance(60_000);
    let [dialog, write, read] =
        [dialog, write, read].map(|stream| outcome(&session.streams[stream].last()));
    assert_mentions(
        &dialog.unwrap_err(),
        &["stopped before the question was answered"],
    );
    assert_mentions(&read.unwrap_err(), &["was stopped"]);
    assert!(write.is_ok() && session.has_exited, "{write:?}");
}
