//! A script of requests over Streamable HTTP: each gets one well-formed response, which answers no other request.
//!
//! `!wait MILLIS`, `!status CODE`, `!body TEXT`, `!lost` and `!stop` are events around the engine. `!hangup N`, `!yes N`
//! and `!no N` are about request N, from 0. Any other line is a request: its method, its headers and its body, with tabs
//! between them. `$session0` and so on stand for the session ids given out, and `$event`, `$task` and `$journal` for ids.
#![no_main]

use caldav_mcp::Input;
use caldav_mcp_fuzz::script::{Faults, check_message, messages, parsed, steps, stop, with_ids};
use caldav_mcp_fuzz::session;
use caldav_mcp_fuzz::support::{Call, HttpReply, Question, Session};
use serde_json::Value;
use std::collections::BTreeSet;

const SESSION_HEADER: &str = "mcp-session-id";

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let mut session = session();
    let mut run = Run {
        faults: Faults::of(&mut session),
        session,
        sent: Vec::new(),
    };
    steps(script).for_each(|line| run.step(line));
    run.finish();
});

struct Sent {
    headers: Vec<(String, String)>,
    body: Value,
}

struct Run {
    session: Session,
    faults: Faults,
    /// In the order of `Session::streams`.
    sent: Vec<Sent>,
}

impl Run {
    fn step(&mut self, line: &[u8]) {
        let Ok(text) = str::from_utf8(line) else {
            return self.send("POST", Vec::new(), line);
        };
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let stream = rest
            .parse()
            .ok()
            .filter(|&stream: &usize| stream < self.sent.len());
        match (word, stream) {
            ("!wait", _) => self.wait(rest.parse::<u32>().unwrap_or(0).into()),
            ("!stop", _) => self.session.feed(Input::Closed),
            ("!hangup", Some(stream)) => self.session.hang_up(stream),
            ("!yes" | "!no", Some(stream)) => self.answer(stream, word == "!yes"),
            _ if self.faults.take(word, rest) => {}
            _ => self.request(text),
        }
    }

    fn session_ids(&self) -> impl Iterator<Item = &str> {
        self.session
            .streams
            .iter()
            .filter_map(|reply| reply.header(SESSION_HEADER))
    }

    fn request(&mut self, text: &str) {
        let with_session =
            |text: String, (number, id)| text.replace(&format!("$session{number}"), id);
        let text = self
            .session_ids()
            .enumerate()
            .fold(with_ids(&self.session, text), with_session);
        let (head, body) = text.rsplit_once('\t').unwrap_or(("POST", &text));
        let (method, headers) = head.split_once('\t').unwrap_or((head, ""));
        let headers = headers
            .split('\t')
            .filter_map(|header| header.split_once(": "));
        self.send(
            method,
            headers
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            body.as_bytes(),
        );
    }

    fn answer(&mut self, stream: usize, is_yes: bool) {
        let Sent { headers, body } = &self.sent[stream];
        let call = Call::new(
            body["params"]["name"].as_str().unwrap_or(""),
            body["params"]["arguments"].clone(),
        );
        let question = Question::asked_by(&self.session.streams[stream].last());
        if let Some(answer) = question.and_then(|question| question.answer(is_yes, &call, 99)) {
            self.send("POST", headers.clone(), answer.to_string().as_bytes());
        }
    }

    fn send(&mut self, method: &str, headers: Vec<(String, String)>, body: &[u8]) {
        let borrowed: Vec<_> = headers
            .iter()
            .map(|(name, value)| (&**name, &**value))
            .collect();
        let stream = self.session.send_http(method, &borrowed, body);
        self.wait(0);

        let sent = Sent {
            headers,
            body: parsed(body),
        };
        let is_known = |(name, id): &(String, String)| {
            name == SESSION_HEADER && self.session_ids().any(|it| it == id)
        };
        let is_modern = sent.headers.iter().any(|(_, value)| value == "2026-07-28")
            || sent.body["params"]["_meta"]
                .get("io.modelcontextprotocol/protocolVersion")
                .is_some();
        let needs_session = method != "POST" || !(is_modern || sent.body["method"] == "initialize");
        let reply = &self.session.streams[stream];
        assert!(
            !needs_session || sent.headers.iter().any(is_known) || reply.status >= 400,
            "{reply:?}"
        );
        self.sent.push(sent);
    }

    fn wait(&mut self, millis: i64) {
        assert_eq!(
            self.session.advance(millis),
            [""; 0],
            "nothing is said on stdio"
        );
    }

    fn finish(mut self) {
        assert_eq!(stop(&mut self.session), [""; 0]);
        assert_eq!(
            self.session_ids().collect::<BTreeSet<_>>().len(),
            self.session_ids().count()
        );
        self.sent
            .iter()
            .zip(&self.session.streams)
            .for_each(|(sent, reply)| check_response(&sent.body, reply));
    }
}

/// The order of its parts was checked as they came.
fn check_response(body: &Value, reply: &HttpReply) {
    assert!(
        reply.is_complete || reply.has_hung_up,
        "{body} got {reply:?}"
    );
    assert!(
        [0, 200, 202, 400, 404, 405, 503].contains(&reply.status),
        "{reply:?}"
    );
    assert!(reply.status != 202 || reply.body.is_empty(), "{reply:?}");
    assert!(
        reply.status < 400 || reply.last()["error"]["message"].is_string(),
        "{reply:?}"
    );

    let mut unanswered: Vec<_> = messages(body)
        .iter()
        .filter_map(|message| message.get("id"))
        .collect();
    for message in reply.messages().iter().flat_map(messages) {
        check_message(message);
        if message.get("method").is_none() && !message["id"].is_null() {
            let place = unanswered.iter().position(|&id| *id == message["id"]);
            unanswered.remove(place.unwrap_or_else(|| panic!("{body} got {message}")));
        }
    }
}
