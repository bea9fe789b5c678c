//! The MCP client and the person behind it.

use super::account::{PRIVATE, PRIVATE_WORD, SECRET, STRANGERS_WORD};
use super::intent::Intent;
use super::ledger::Spot;
use super::tally::Seen;
use super::verdict::{Verdict, ensure, violation};
use super::world::{Event, World};
use crate::support::{Question, Route, outcome};
use caldav_mcp::{Input, Timestamp};
use serde_json::{Value, json};
use std::fmt;

pub const APPROVAL_LIFE: i64 = 5 * 60_000;
/// Near its limit of 55 s a call stops waiting for a write, to have time for reading again.
const PATIENCE: i64 = 45_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Person {
    SaysYes,
    SaysNo,
    SaysYesTooLate,
    NeverAnswers,
}

impl Person {
    pub const ALL: [Self; 4] = [Self::SaysYes, Self::SaysNo, Self::SaysYesTooLate, Self::NeverAnswers];
}

/// One call, through all the requests that its route needs. Moments are ticks.
pub struct Conversation {
    pub intent: Intent,
    /// Where its target was when the call was drawn.
    pub spot: Option<Spot>,
    /// The request that the engine has yet to answer.
    pub open: Option<u64>,
    pub started_at: Option<u64>,
    pub asked_at: Option<u64>,
    /// Milliseconds from the question to the yes.
    pub said_yes_after: Option<i64>,
    pub is_cancelled: bool,
    /// When the client last spoke for it, and when the engine had the last word.
    began: Timestamp,
    ended: Option<Timestamp>,
    pub outcome: Option<Result<Value, String>>,
}

impl Conversation {
    pub fn new(intent: Intent, spot: Option<Spot>) -> Self {
        let (open, started_at, asked_at, said_yes_after, outcome) = (None, None, None, None, None);
        Self {
            intent,
            spot,
            open,
            started_at,
            asked_at,
            said_yes_after,
            is_cancelled: false,
            began: Timestamp(0),
            ended: None,
            outcome,
        }
    }

    pub fn change_id(&self) -> Option<&str> {
        self.outcome.as_ref()?.as_ref().ok()?["change_id"].as_str()
    }

    pub fn is_out_of_time(&self, now: Timestamp) -> bool {
        self.ended.unwrap_or(now).0 - self.began.0 >= PATIENCE
    }

    fn awaits_question(&self) -> bool {
        self.intent.may_ask() && self.open.is_some() && self.asked_at.is_none()
    }
}

impl fmt::Display for Conversation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} on {:?}", self.intent.tool, self.intent.arguments, self.spot)
    }
}

impl World<'_> {
    pub fn tell(&mut self, message: &Value) -> Verdict {
        self.feed(Input::Line(message.to_string().into_bytes()))
    }

    pub fn start(&mut self, index: usize) -> Verdict {
        let intent = &self.calls[index].intent;
        // A dialog does not name its call, so only one call at a time may be on its way to one.
        if self.route == Route::Dialog && intent.may_ask() && self.calls.iter().any(Conversation::awaits_question) {
            self.after(150, Event::Start(index));
            return Ok(());
        }
        let is_outside = intent.target == Some(SECRET) || intent.arguments.to_string().contains(PRIVATE);
        self.tally.count_if(is_outside, Seen::AimedOutsideAllowList);
        let id = self.tick();
        let call = &mut self.calls[index];
        (call.open, call.started_at, call.began) = (Some(id), Some(id), self.now);
        let request = call.intent.call().request(self.route, id);
        self.tell(&request)
    }

    pub fn cancel(&mut self, index: usize) -> Verdict {
        let Some(id) = self.calls[index].open.take() else { return Ok(()) };
        self.calls[index].is_cancelled = true;
        let has_written = self.ledger.writes_of(index).next().is_some();
        self.tally.count(if has_written { Seen::CancelledDuringWrite } else { Seen::CancelledBeforeWrite });
        self.tell(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}))
    }

    pub fn answer(&mut self, index: usize, question: &Question, is_yes: bool, asked: Timestamp) -> Verdict {
        let id = self.tick();
        let call = &mut self.calls[index];
        let Some(message) = question.answer(is_yes, &call.intent.call(), id) else { return Ok(()) };
        if self.route != Route::Dialog {
            call.open = Some(id);
        }
        call.began = self.now;
        call.said_yes_after = (is_yes && !call.is_cancelled).then_some(self.now.0 - asked.0);
        self.tell(&message)
    }

    pub fn receive(&mut self, line: &str) -> Verdict {
        ensure!(!line.contains(PRIVATE_WORD), NothingOutsideAllowListOrOrigin, "{line}");
        let message: Value = serde_json::from_str(line).unwrap();
        ensure!(message.to_string().len() == line.len(), OneReplyPerCall, "a field is given twice: {line}");
        let is_result = message["result"].get("structuredContent").is_some();
        ensure!(is_result || !line.contains(STRANGERS_WORD), NoCalendarTextInQuestionOrError, "{line}");
        ensure!(message["error"]["code"] != -32603 && !line.contains("a bug in caldav-mcp"), NoPanic, "{line}");

        let question = Question::asked_by(&message);
        let index = match message.get("method") {
            Some(_) if question.is_some() => self.calls.iter().position(Conversation::awaits_question),
            Some(_) => return Ok(()),
            None if message["id"] == 0 => return Ok(()),
            None => self.calls.iter().position(|call| call.open.is_some() && call.open == message["id"].as_u64()),
        };
        let index = index.ok_or_else(|| violation!(OneReplyPerCall, "no call is waiting for {line}"))?;
        let intent = &mut self.calls[index].intent;
        intent.is_guarded |=
            question.is_some() && self.route != Route::Token && intent.may_ask() && line.contains("may be notified");
        if message.get("method").is_none() {
            self.calls[index].open = None;
        }
        match question {
            Some(question) => self.consider(index, question),
            None => {
                (self.calls[index].outcome, self.calls[index].ended) = (Some(outcome(&message)), Some(self.now));
                self.check_read(index)
            }
        }
    }

    fn consider(&mut self, index: usize, question: Question) -> Verdict {
        let call = &self.calls[index];
        ensure!(call.intent.is_guarded, OneReplyPerCall, "{call} needs no question: {}", question.text);
        if call.asked_at.is_some() {
            // The first question had expired, and this person does not answer twice.
            return Ok(());
        }
        let target = call.intent.target;
        self.calls[index].asked_at = Some(self.tick());
        let person = if self.rng.u8(..3) > 0 { Person::SaysYes } else { self.rng.choice(Person::ALL).unwrap() };
        self.tally.count(Seen::Answered(self.route, person));
        let delay = self.rng.i64(1..2_000) + if person == Person::SaysYesTooLate { APPROVAL_LIFE } else { 0 };
        if self.has_rival && self.rng.u8(..4) == 0 {
            self.after(delay / 2, Event::Rival(target));
        }
        if person != Person::NeverAnswers {
            self.after(delay, Event::Answer { index, question, is_yes: person != Person::SaysNo, asked: self.now });
        }
        Ok(())
    }
}
