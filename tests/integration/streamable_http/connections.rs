//! Clients that hold connections to the built binary.

use super::socket::{MODERN, RunningServer, Socket, discovery, request};
use crate::loopback::{Mock, account_with};
use crate::program::Program;
use crate::support::{Call, Question, Route, outcome};
use serde_json::json;
use std::io::Write;
use std::net::TcpStream;
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// The most connections that the server keeps open.
const LIMIT: usize = 320;

/// Opens a connection whose token is accepted. Gives it with the body that it has yet to send.
fn uploading(server: &RunningServer) -> (Socket, String) {
    let request = discovery();
    let (head, body) = request.split_once("\r\n\r\n").unwrap();
    let mut socket = server.send(&format!("{head}\r\nExpect: 100-continue\r\n\r\n"));
    assert_eq!(socket.reply().status, 100);
    (socket, body.to_owned())
}

#[test]
fn past_320_busy_connections_a_new_one_is_closed() {
    let server = RunningServer::start(Program::new());
    let mut busy: Vec<_> = (0..LIMIT).map(|_| uploading(&server)).collect();
    assert!(server.send(&discovery()).is_closed());

    let (first, body) = &mut busy[0];
    first.write(body);
    assert_eq!(first.reply().status, 200);
    server.assert_serving();
    assert!(first.is_closed(), "it was idle, so it gave way");
    for (socket, body) in &mut busy[1..] {
        socket.write(body);
        assert_eq!(socket.reply().status, 200);
    }
}

#[test]
fn connections_without_a_token_give_way_to_the_owner() {
    let server = RunningServer::start(Program::new());
    let (mut earlier, body) = uploading(&server);
    let begun = |number| {
        if number % 2 == 0 {
            ""
        } else {
            "POST /mcp HTTP/1.1\r\nHost: loc"
        }
    };
    let mut strangers: Vec<_> = (0..LIMIT + 50)
        .map(|number| server.send(begun(number)))
        .collect();
    server.assert_serving();
    earlier.write(&body);
    assert_eq!(earlier.reply().status, 200);
    assert!(strangers[..50].iter_mut().all(Socket::is_closed));
}

#[test]
fn with_256_dialogs_open_the_next_is_refused_and_an_answer_gets_through() {
    let (dav, id) = account_with("Lunch");
    let (mock, deletion) = (
        Mock::caldav(dav),
        Call::new("delete_event", json!({"id": id})),
    );
    let server = RunningServer::start(Program::logged_in(&mock.url));
    let clients = [(); 5].map(|()| server.connect(Route::Dialog));
    let ask = |number: usize| {
        let mut socket = server.post(
            &clients[number / 64],
            &deletion.request(Route::Dialog, number as u64),
        );
        (socket.reply(), socket)
    };
    let mut dialogs: Vec<_> = (0..256).map(ask).collect();
    assert!(
        outcome(&ask(256).0.last())
            .unwrap_err()
            .contains("limit of 256 open dialogs")
    );
    assert_eq!(
        server
            .send("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            .reply()
            .status,
        200
    );

    let (question, mut dialog) = dialogs.remove(0);
    let yes = Question::asked_by(&question.last())
        .unwrap()
        .answer(true, &deletion, 2)
        .unwrap();
    assert_eq!(server.post(&clients[0], &yes).reply().status, 202);
    assert_eq!(outcome(&dialog.finish(question)).unwrap()["deleted"], true);
}

/// Sends `text` again and again, and ends when the server has closed the connection.
fn repeat(socket: Socket, text: String, pause: Duration) -> JoinHandle<()> {
    let mut stream: TcpStream = socket.0.into_inner();
    thread::spawn(move || {
        while stream.write_all(text.as_bytes()).is_ok() {
            thread::sleep(pause);
        }
    })
}

#[test]
#[ignore = "it waits out the limits of 10 and 30 seconds; tests/http/run runs it"]
fn a_stalled_client_is_dropped_and_a_slow_person_is_not() {
    let (dav, id) = account_with("Lunch");
    let (mock, deletion) = (
        Mock::caldav(dav),
        Call::new("delete_event", json!({"id": id})),
    );
    let server = RunningServer::start(Program::logged_in(&mock.url));
    let client = server.connect(Route::Dialog);
    let mut dialog = server.post(&client, &deletion.request(Route::Dialog, 1));
    let question = dialog.reply();

    let (mut silent, (mut without_body, _)) = (server.open(), uploading(&server));
    let endless_head = repeat(
        server.send("POST /mcp HTTP/1.1\r\nX: "),
        "x".to_owned(),
        Duration::from_millis(100),
    );
    let tools = request(&MODERN, &Route::Retry.request(1, "tools/list", json!({})));
    let never_reads = repeat(server.open(), tools, Duration::ZERO);
    let mut in_pieces = server.open();
    discovery().split_inclusive('\n').for_each(|line| {
        in_pieces.write(line);
        thread::sleep(Duration::from_millis(100));
    });
    assert_eq!(in_pieces.reply().status, 200);

    let (mut slow_body, body) = uploading(&server);
    endless_head.join().unwrap();
    assert!(silent.is_closed() && in_pieces.is_closed());
    slow_body.write(&body);
    assert_eq!(slow_body.reply().status, 200);
    never_reads.join().unwrap();
    assert!(without_body.is_closed());

    let yes = Question::asked_by(&question.last())
        .unwrap()
        .answer(true, &deletion, 2)
        .unwrap();
    assert_eq!(server.post(&client, &yes).reply().status, 202);
    assert_eq!(outcome(&dialog.finish(question)).unwrap()["deleted"], true);
}
