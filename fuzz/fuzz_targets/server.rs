//! A script of lines, faults and pauses for the whole engine: each request gets one reply, and the engine ends.
//!
//! `!wait MILLIS`, `!status CODE`, `!body TEXT`, `!lost`, `!yes`, `!no` and `!long` are events around the engine.
//! Any other line is the client's, with `$event`, `$task` and `$journal` standing for ids.
#![no_main]

use caldav_mcp::{Failure, Input, Response};
use caldav_mcp_fuzz::support::{Call, Question, Session};
use caldav_mcp_fuzz::{check_output, check_requests, session};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

const MOST_STEPS: usize = 24;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let mut run = Run::new();
    script.split(|&byte| byte == b'\n').take(MOST_STEPS).for_each(|line| run.step(line));
    run.finish();
});

#[derive(Default)]
struct Tally {
    asked: usize,
    /// Only one revision takes a batch; the others refuse it as a whole.
    asked_in_batches: usize,
    answered: usize,
    was_cancelled: bool,
}

struct Run {
    session: Session,
    /// What the next HTTP requests get, after the server has acted on them.
    faults: Rc<RefCell<VecDeque<Result<Response, Failure>>>>,
    tallies: BTreeMap<String, Tally>,
    last_call: Call,
    question: Option<Question>,
}

impl Run {
    fn new() -> Self {
        let (mut session, faults) = (session(), Rc::<RefCell<VecDeque<_>>>::default());
        let queued = Rc::clone(&faults);
        session.round_trip = 100;
        session.intercept(move |dav, request| {
            let honest = dav.respond(request);
            queued.borrow_mut().pop_front().unwrap_or(Ok(honest))
        });
        Self { session, faults, tallies: BTreeMap::new(), last_call: Call::new("", Value::Null), question: None }
    }

    fn step(&mut self, line: &[u8]) {
        let Ok(text) = str::from_utf8(line) else { return self.send(line.to_vec()) };
        let fault = |reply| self.faults.borrow_mut().push_back(reply);
        match text.split_once(' ').unwrap_or((text, "")) {
            ("!wait", millis) => self.wait(millis.parse::<u32>().unwrap_or(0).into()),
            ("!status", code) => fault(Ok(Response::new(code.parse().unwrap_or(500)))),
            ("!body", body) => fault(Ok(Response::new(207).with_body(body))),
            ("!lost", _) => fault(Err(Failure::Interrupted)),
            ("!long", _) => self.session.feed(Input::LineTooLong),
            (word @ ("!yes" | "!no"), _) => {
                let answer = self.question.as_ref().and_then(|asked| asked.answer(word == "!yes", &self.last_call, 99));
                answer.into_iter().for_each(|answer| self.send(answer.to_string().into_bytes()));
            }
            _ => {
                let id = |tag, name| self.session.dav.id(tag, "work", name);
                let text = (text.replace("$event", &id("e1", "meeting.ics")))
                    .replace("$task", &id("t1", "task.ics"))
                    .replace("$journal", &id("j1", "journal.ics"));
                self.send(text.into_bytes());
            }
        }
    }

    fn tally(&mut self, id: &Value) -> &mut Tally {
        self.tallies.entry(id.to_string()).or_default()
    }

    fn send(&mut self, line: Vec<u8>) {
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let sent: Value = serde_json::from_slice(json).unwrap_or_default();
        for message in messages(&sent) {
            let (id, params) = (&message["id"], &message["params"]);
            let has = |key| message.get(key).is_some();
            if (id.is_string() || id.is_i64() || id.is_u64()) && (has("method") || !(has("result") || has("error"))) {
                let tally = self.tally(id);
                *if sent.is_array() { &mut tally.asked_in_batches } else { &mut tally.asked } += 1;
            }
            if message["method"] == "notifications/cancelled" {
                self.tally(&params["requestId"]).was_cancelled = true;
            } else if let Some(tool) = params["name"].as_str() {
                self.last_call = Call::new(tool, params["arguments"].clone());
            }
        }
        self.session.feed(Input::Line(line));
        self.wait(0);
    }

    fn wait(&mut self, millis: i64) {
        for line in self.session.advance(millis) {
            check_output(&line);
            assert!(!line.contains('\n'));
            for message in messages(&serde_json::from_str(&line).unwrap()) {
                let kinds = ["method", "result", "error"].into_iter().filter(|&key| message.get(key).is_some());
                assert!(message["jsonrpc"] == "2.0" && kinds.count() == 1, "{message}");
                self.question = Question::asked_by(message).or(self.question.take());
                if let (Some(id), None) = (message.get("id"), message.get("method")) {
                    self.tally(id).answered += 1;
                }
            }
        }
    }

    fn finish(mut self) {
        self.session.feed(Input::Closed);
        self.wait(60_000);
        assert!(self.session.has_exited);
        assert!(self.session.most_in_flight <= 6);
        check_requests(&self.session);
        for (id, Tally { asked, asked_in_batches, answered, was_cancelled }) in self.tallies {
            let fewest = if was_cancelled { 0 } else { asked };
            assert!((fewest..=asked + asked_in_batches).contains(&answered), "{id}: {answered} replies to {asked}");
        }
    }
}

fn messages(line: &Value) -> &[Value] {
    line.as_array().map_or(std::slice::from_ref(line), Vec::as_slice)
}
