//! Which requests the built binary lets through.

use super::socket::{MODERN, RunningServer, SERVE, TOKEN, discovery, head, request};
use super::{listing, ping};
use crate::loopback::{Mock, account_with};
use crate::program::{Home, Program, assert_mentions, files_in};
use crate::support::{Call, Question, RemoteClient, Route, outcome};
use caldav_mcp::Input;
use serde_json::json;
use std::fs;
use std::io::Read;

#[test]
fn it_does_not_start_without_a_good_token_hosts_and_address() {
    let with_token = |token: &str| Program::new().with("CALDAV_HTTP_TOKEN", token);
    assert_mentions(
        &Program::new().run(&SERVE).error(),
        &["CALDAV_HTTP_TOKEN is not set", "openssl rand"],
    );
    assert_mentions(
        &with_token(&TOKEN[1..]).run(&SERVE).error(),
        &["fewer than 32"],
    );
    assert_mentions(
        &with_token(&format!("{TOKEN} é")).run(&SERVE).error(),
        &["one word"],
    );
    for hosts in [
        "a.example,https://b.example",
        "a.example,b.example:443",
        "a.example,*",
    ] {
        let error = with_token(TOKEN)
            .with("CALDAV_HTTP_HOSTS", hosts)
            .run(&SERVE)
            .error();
        assert_mentions(&error, &["Item 2 of CALDAV_HTTP_HOSTS"]);
    }
    let running = RunningServer::start(Program::new());
    for address in [&running.address, "8765"] {
        assert_mentions(
            &with_token(TOKEN).run(&["serve", "--http", address]).error(),
            &["Cannot listen", "127.0.0.1"],
        );
    }
}

#[test]
fn nothing_reaches_the_engine_without_the_token() {
    let (mock, home) = (Mock::caldav(account_with("Lunch").0), Home::new());
    let traces = home.0.path().join("traces");
    let trace = || fs::read_to_string(&files_in(&traces)[0]).unwrap();
    let mut server =
        RunningServer::start(Program::logged_in(&mock.url).with("CALDAV_TRACE", &traces));
    let (good, header) = (
        request(&MODERN, &listing().request(Route::Retry, 1)),
        format!("Authorization: Bearer {TOKEN}\r\n"),
    );
    let without = good.replace(&header, "");
    for bad in [
        without.clone(),
        without.replace("/mcp ", &format!("/mcp?access_token={TOKEN} ")),
        without.replace("POST", "GET"),
        good.replace(TOKEN, ""),
        good.replace(TOKEN, &TOKEN[..31]),
        good.replace(TOKEN, &format!("{TOKEN}0")),
        good.replace(TOKEN, &TOKEN.to_uppercase()),
        good.replace("Bearer", "Basic"),
        good.replace(&header, &format!("Authorization: Bearer wrong\r\n{header}")),
        // The refusal does not wait for the body.
        without[..without.find('{').unwrap()].to_owned(),
    ] {
        let mut socket = server.send(&bad);
        let reply = socket.reply();
        assert_eq!(
            (reply.status, reply.header("www-authenticate")),
            (401, Some("Bearer")),
            "{bad}"
        );
        assert!(socket.is_closed());
    }
    assert_eq!((mock.connections(), trace().lines().count()), (0, 1));

    let mut socket = server.open();
    for good in [
        good.clone(),
        good.replace("Authorization: Bearer", "authorization: bearer "),
    ] {
        socket.write(&good);
        let reply = socket.reply();
        assert_eq!(outcome(&socket.finish(reply)).unwrap()["count"], 1);
    }
    socket.write(&without);
    assert_eq!(socket.reply().status, 401, "a connection is no credential");

    let mut log = String::new();
    server
        .child
        .kill()
        .and_then(|()| server.stderr.read_to_string(&mut log))
        .unwrap();
    assert!(log.is_empty() && !trace().contains(TOKEN), "{log}");
}

#[test]
fn only_the_health_check_needs_no_token_and_it_tells_nothing() {
    let server = RunningServer::start(Program::new());
    let get = |path| {
        server
            .send(&format!("GET {path} HTTP/1.1\r\nHost: pod.example\r\n\r\n"))
            .reply()
    };
    let health = get("/healthz");
    assert_eq!(
        (health.status, &*health.body, health.header("server")),
        (200, "", None)
    );
    assert_eq!(
        ["/", "/mcp/", "/.well-known/oauth-protected-resource"].map(|path| get(path).status),
        [404; 3]
    );
}

#[test]
fn host_and_origin_are_loopback_or_listed() {
    let server = RunningServer::start(
        Program::new().with("CALDAV_HTTP_HOSTS", "Calendar.example, 192.0.2.7"),
    );
    let status = |lines: String| {
        server
            .send(&discovery().replace("Host: localhost\r\n", &lines))
            .reply()
            .status
    };
    let ours = [
        "localhost:1",
        "127.0.0.1",
        "[::1]:8765",
        "calendar.example",
        "CALENDAR.example:443",
        "192.0.2.7",
    ];
    let foreign = [
        "other.example",
        "localhost.other.example",
        "a.calendar.example",
        "other.example@localhost",
        "localhost/a",
        "",
    ];
    for (name, expected) in ours
        .map(|name| (name, 200))
        .into_iter()
        .chain(foreign.map(|name| (name, 403)))
    {
        assert_eq!(status(format!("Host: {name}\r\n")), expected, "{name}");
        assert_eq!(
            status(format!("Host: localhost\r\nOrigin: https://{name}\r\n")),
            expected,
            "{name}"
        );
    }
    for lines in [
        "",
        "Host: localhost\r\nHost: other.example\r\n",
        "Host: localhost\r\nOrigin: null\r\n",
    ] {
        assert_eq!(status(lines.to_owned()), 403, "{lines}");
    }
}

#[test]
fn a_body_may_have_4_mib_and_no_more() {
    let server = RunningServer::start(Program::new());
    let head = head(&server.connect(Route::Token), &ping());
    for (length, status) in [(Input::MAX_LINE, 200), (Input::MAX_LINE + 1, 413)] {
        let body = format!(
            "{}{}",
            ping(),
            " ".repeat(length - ping().to_string().len())
        );
        // A length that is too large is refused before the body.
        let announced = format!(
            "{head}Content-Length: {length}\r\n\r\n{}",
            if status == 200 { &body } else { "" }
        );
        let chunked =
            format!("{head}Transfer-Encoding: chunked\r\n\r\n{length:x}\r\n{body}\r\n0\r\n\r\n");
        assert_eq!(
            [announced, chunked].map(|text| server.send(&text).reply().status),
            [status; 2]
        );
    }
    assert_eq!(
        server
            .send(&format!("{head}Transfer-Encoding: chunked\r\n\r\nno\r\n"))
            .reply()
            .status,
        400
    );
}

#[test]
fn a_head_may_have_32_kib_and_no_more() {
    let server = RunningServer::start(Program::new());
    let length = discovery().find('{').unwrap() + "X: \r\n".len();
    for (size, status) in [(32 << 10, 200), ((32 << 10) + 1, 431)] {
        let padded = discovery().replacen(
            "\r\n",
            &format!("\r\nX: {}\r\n", "x".repeat(size - length)),
            1,
        );
        assert_eq!(server.send(&padded).reply().status, status);
    }
    assert_eq!(
        server
            .send("\u{16}\u{3}\u{1} not HTTP\r\n\r\n")
            .reply()
            .status,
        400
    );
    server.assert_serving();
}

#[test]
fn a_session_is_no_credential_and_another_cannot_answer_for_it() {
    for route in [Route::Dialog, Route::Token] {
        let (dav, id) = account_with("Lunch");
        let (mock, deletion) = (
            Mock::caldav(dav),
            Call::new("delete_event", json!({"id": id})),
        );
        let traces = tempfile::tempdir().unwrap();
        let server =
            RunningServer::start(Program::logged_in(&mock.url).with("CALDAV_TRACE", traces.path()));
        let (asked, other) = (server.connect(route), server.connect(route));
        let mut call = server.post(&asked, &deletion.request(route, 1));
        let question = call.reply();
        let yes = Question::asked_by(&question.last())
            .unwrap()
            .answer(true, &deletion, 2)
            .unwrap();

        let unknown = RemoteClient {
            route,
            session_id: Some("0".repeat(32)),
        };
        assert_eq!(server.post(&unknown, &yes).reply().status, 404);
        assert_eq!(
            server
                .send(&request(&asked, &yes).replace(TOKEN, "wrong"))
                .reply()
                .status,
            401
        );
        assert!(outcome(&server.post(&other, &yes).reply().last()).is_err());
        assert!(
            outcome(
                &server
                    .post(&asked, &listing().request(route, 3))
                    .reply()
                    .last()
            )
            .is_ok()
        );
        assert_eq!(mock.writes(), 0);

        let confirmed = server.post(&asked, &yes).reply().last();
        let result = if route == Route::Dialog {
            call.finish(question)
        } else {
            confirmed
        };
        assert_eq!(
            (&outcome(&result).unwrap()["deleted"], mock.writes()),
            (&json!(true), 1)
        );

        let replay = caldav_mcp::replay(&fs::read(&files_in(traces.path())[0]).unwrap()).unwrap();
        assert!(
            replay.is_exact(),
            "both sessions come again from the trace: {replay}"
        );
    }
}
