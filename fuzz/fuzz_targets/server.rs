//! A script of lines, faults and pauses for the whole engine: each request gets one reply, and the engine ends.
//!
//! `!wait MILLIS`, `!status CODE`, `!body TEXT`, `!lost`, `!yes`, `!no` and `!long` are events around the engine.
//! Any other line is the client's, with `$event`, `$task` and `$journal` standing for ids.
#![no_main]

use caldav_mcp::Input;
use caldav_mcp_fuzz::script::{Faults, check_message, messages, parsed, steps, stop, with_ids};
use caldav_mcp_fuzz::session;
use caldav_mcp_fuzz::support::{Call, Question, Session};
use serde_json::Value;
use std::collections::BTreeMap;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let mut run = Run::new();
    steps(script).for_each(|line| run.step(line));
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
    faults: Faults,
    tallies: BTreeMap<String, Tally>,
    last_call: Call,
    question: Option<Question>,
}

impl Run {
    fn new() -> Self {
        let mut session = session();
        let faults = Faults::of(&mut session);
        Self {
            session,
            faults,
            tallies: BTreeMap::new(),
            last_call: Call::new("", Value::Null),
            question: None,
        }
    }

    fn step(&mut self, line: &[u8]) {
        let Ok(text) = str::from_utf8(line) else {
            return self.send(line.to_vec());
        };
        match text.split_once(' ').unwrap_or((text, "")) {
            ("!wait", millis) => self.wait(millis.parse::<u32>().unwrap_or(0).into()),
            (word, rest) if self.faults.take(word, rest) => {}
            ("!long", _) => self.session.feed(Input::LineTooLong),
            (word @ ("!yes" | "!no"), _) => {
                let answer = self
                    .question
                    .as_ref()
                    .and_then(|asked| asked.answer(word == "!yes", &self.last_call, 99));
                answer
                    .into_iter()
                    .for_each(|answer| self.send(answer.to_string().into_bytes()));
            }
            _ => self.send(with_ids(&self.session, text).into_bytes()),
        }
    }

    fn tally(&mut self, id: &Value) -> &mut Tally {
        self.tallies.entry(id.to_string()).or_default()
    }

    fn send(&mut self, line: Vec<u8>) {
        let sent = parsed(&line);
        for message in messages(&sent) {
            let (id, params) = (&message["id"], &message["params"]);
            let has = |key| message.get(key).is_some();
            if (id.is_string() || id.is_i64() || id.is_u64())
                && (has("method") || !(has("result") || has("error")))
            {
                let tally = self.tally(id);
                *if sent.is_array() {
                    &mut tally.asked_in_batches
                } else {
                    &mut tally.asked
                } += 1;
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
        let lines = self.session.advance(millis);
        self.read(lines);
    }

    fn read(&mut self, lines: Vec<String>) {
        for line in lines {
            assert!(!line.contains('\n'));
            for message in messages(&serde_json::from_str(&line).unwrap()) {
                check_message(message);
                self.question = Question::asked_by(message).or(self.question.take());
                if let (Some(id), None) = (message.get("id"), message.get("method")) {
                    self.tally(id).answered += 1;
                }
            }
        }
    }

    fn finish(mut self) {
        let lines = stop(&mut self.session);
        self.read(lines);
        for (
            id,
            Tally {
                asked,
                asked_in_batches,
                answered,
                was_cancelled,
            },
        ) in self.tallies
        {
            let fewest = if was_cancelled { 0 } else { asked };
            assert!(
                (fewest..=asked + asked_in_batches).contains(&answered),
                "{id}: {answered} replies to {asked}"
            );
        }
    }
}
