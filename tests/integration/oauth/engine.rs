//! What belongs to one grant, in the engine alone.

use crate::program::assert_mentions;
use crate::streamable_http::{creation, engine, listing, ping};
use crate::support::{Call, HttpReply, Question, RemoteClient, Route, Session, outcome};
use caldav_mcp::oauth::Access::{self, Read, ReadWrite};
use caldav_mcp::oauth::Authorization;
use caldav_mcp::{ClientRequest, Input, StreamId, Timestamp};
use serde_json::{Value, json};

/// A client over HTTP with a grant, or else with the static token.
struct Client {
    remote: RemoteClient,
    grant: Option<Authorization>,
}

fn grant(id: &str, access: Access) -> Option<Authorization> {
    let grant = id.to_owned();
    Some(Authorization { grant, access })
}

impl Client {
    fn connect(session: &mut Session, route: Route, grant: Option<Authorization>) -> Self {
        let remote = RemoteClient {
            route,
            session_id: None,
        };
        let mut client = Self { remote, grant };
        if let Some(hello) = route.greeting().first() {
            let reply = client.exchange(session, hello);
            client.remote.session_id = reply.header("mcp-session-id").map(String::from);
        }
        client
    }

    /// Sends a request, and gives the index of its response.
    fn send(&self, session: &mut Session, method: &str, message: &Value) -> usize {
        let headers = self.remote.headers(message);
        let header = |name: &str| {
            let found = headers.iter().find(|(other, _)| *other == name);
            found.map(|(_, value)| value.to_string())
        };
        let request = ClientRequest::new(method, header, message.to_string().into());
        let (stream, request) = (session.streams.len(), request.under(self.grant.clone()));
        session.streams.push(HttpReply::default());
        session.feed(Input::ClientRequest(StreamId(stream as u64), request));
        stream
    }

    fn exchange(&self, session: &mut Session, message: &Value) -> HttpReply {
        let stream = self.send(session, "POST", message);
        session.advance(1_000);
        session.streams[stream].clone()
    }

    fn call(&self, session: &mut Session, call: &Call) -> Value {
        self.exchange(session, &call.request(self.remote.route, 1))
            .last()
    }

    fn tools(&self, session: &mut Session) -> Vec<Value> {
        let request = self.remote.route.request(1, "tools/list", json!({}));
        let reply = self.exchange(session, &request).last();
        reply["result"]["tools"].as_array().unwrap().clone()
    }
}

#[test]
fn a_read_only_grant_neither_sees_nor_reaches_a_tool_that_writes() {
    let settings = [
        ("CALDAV_HISTORY_DIR", "history"),
        ("CALDAV_EXTRA_TOOLS", "true"),
    ];
    for route in Route::ALL {
        let dav = crate::loopback::account_with("Lunch").0;
        let session = &mut Session::new(&settings, dav, Timestamp(1_798_801_200_000)).unwrap();
        let reader = Client::connect(session, route, grant("a", Read));
        let all = Client::connect(session, route, grant("b", ReadWrite)).tools(session);
        let only_reads = |tool: &Value| tool["annotations"]["readOnlyHint"] == true;
        let (reading, writing): (Vec<_>, Vec<_>) = all.into_iter().partition(only_reads);
        assert_eq!(reader.tools(session), reading);
        assert!(writing.iter().any(|tool| tool["name"] == "apply_changes"));
        for tool in writing {
            let call = Call::new(tool["name"].as_str().unwrap(), creation().arguments);
            let refusal = outcome(&reader.call(session, &call)).unwrap_err();
            assert_mentions(&refusal, &["may only read"]);
        }
        assert_eq!(
            outcome(&reader.call(session, &listing())).unwrap()["count"],
            1
        );
        assert!(session.writes().is_empty());
    }
}

#[test]
fn a_read_only_grant_is_told_that_the_calendars_are_read_only() {
    let session = &mut engine().0;
    for tool in ["list_calendars", "get_server_info"] {
        for access in [Read, ReadWrite] {
            let client = Client::connect(session, Route::Retry, grant("a", access));
            let result = outcome(&client.call(session, &Call::new(tool, json!({})))).unwrap();
            assert_eq!(
                result["calendars"][0]["read_only"],
                access == Read,
                "{result}"
            );
        }
    }
}

#[test]
fn a_session_is_unknown_to_every_other_grant() {
    let session = &mut engine().0;
    let grants = [grant("a", ReadWrite), grant("b", Read), None];
    for own in &grants {
        let mut client = Client::connect(session, Route::Token, own.clone());
        for other in grants.iter().filter(|&other| other != own) {
            client.grant = other.clone();
            assert_eq!(client.exchange(session, &ping()).status, 404);
            let ending = client.send(session, "DELETE", &Value::Null);
            assert_eq!(session.streams[ending].status, 404);
        }
        client.grant = own.clone();
        assert_eq!(client.exchange(session, &ping()).status, 200);
    }
}

#[test]
fn an_answer_counts_only_under_the_grant_that_was_asked() {
    for route in Route::ALL {
        let (mut session, deletion) = engine();
        let session = &mut session;
        let asked = Client::connect(session, route, grant("a", ReadWrite));
        let question = Question::asked_by(&asked.call(session, &deletion)).unwrap();
        let yes = question.answer(true, &deletion, 2).unwrap();
        for other in [grant("b", ReadWrite), grant("c", Read), None] {
            Client::connect(session, route, other).exchange(session, &yes);
            assert!(session.writes().is_empty(), "{route:?}");
        }
        // A dialog is answered in its own session. Any other answer may come in a new one.
        let answering = match route {
            Route::Dialog => asked,
            _ => Client::connect(session, route, asked.grant),
        };
        answering.exchange(session, &yes);
        assert!(session.dav.list("work").is_empty(), "{route:?}");
    }
}

#[test]
fn the_latest_change_is_that_of_the_grant_in_every_revision() {
    let undo = Call::new("undo_change", json!({}));
    for route in Route::ALL {
        let session = &mut engine().0;
        let author = Client::connect(session, route, grant("a", ReadWrite));
        outcome(&author.call(session, &creation())).unwrap();
        for later in Route::ALL {
            for (id, is_its_own) in [("a", true), ("b", false)] {
                let reply =
                    Client::connect(session, later, grant(id, ReadWrite)).call(session, &undo);
                assert_eq!(Question::asked_by(&reply).is_some(), is_its_own, "{reply}");
            }
        }
    }
}

#[test]
fn hanging_up_cancels_only_that_call_of_a_grant() {
    let session = &mut engine().0;
    session.round_trip = 100;
    let client = Client::connect(session, Route::Retry, grant("a", ReadWrite));
    let request = creation().request(Route::Retry, 1);
    let [dropped, _] = [(); 2].map(|()| client.send(session, "POST", &request));
    session.hang_up(dropped);
    session.advance(60_000);
    assert_eq!(session.writes().len(), 1);
}

#[test]
fn a_grant_that_leaves_its_sessions_open_ends_only_its_own() {
    let session = &mut engine().0;
    let quiet = Client::connect(session, Route::Token, grant("a", ReadWrite));
    let many: Vec<_> = (0..256)
        .map(|_| Client::connect(session, Route::Token, grant("b", Read)))
        .collect();
    let statuses = [&quiet, &many[0], &many[1]].map(|one| one.exchange(session, &ping()).status);
    assert_eq!(statuses, [200, 404, 200]);
}
