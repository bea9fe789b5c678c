//! The MCP client and the person behind it.

use super::intent::Intent;
use super::tally::Seen;
use super::{Event, ProcessEvent, World};
use crate::simulation::account::{PRIVATE, PRIVATE_WORD, STRANGERS_WORD};
use crate::simulation::checks::questions::may_ask;
use crate::simulation::checks::verdict::{Verdict, ensure, violation};
use crate::support::{Question, Route, outcome};
use caldav_mcp::{Input, Timestamp};
use serde_json::{Value, json};
use std::fmt;

/// A question expires after this time.
pub const APPROVAL_LIFE_MILLIS: i64 = 5 * 60_000;
/// Near its limit of 55 s a call stops waiting for a write, to have time for reading again.
const WRITE_WAIT_MILLIS: i64 = 45_000;

/// What the person does when asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Person {
    SaysYes,
    SaysNo,
    SaysYesTooLate,
    NeverAnswers,
}

impl Person {
    pub const ALL: [Self; 4] = [
        Self::SaysYes,
        Self::SaysNo,
        Self::SaysYesTooLate,
        Self::NeverAnswers,
    ];
}

/// One call, through all the requests that its route needs. Fields that end in `_at` are ticks.
pub struct Conversation {
    /// The index of the process that gets it.
    pub process: usize,
    pub intent: Intent,
    /// The request that the engine has yet to answer.
    pub open: Option<u64>,
    pub started_at: Option<u64>,
    pub asked_at: Option<u64>,
    pub ended_at: Option<u64>,
    /// Milliseconds from the question to the yes.
    pub said_yes_after: Option<i64>,
    pub is_cancelled: bool,
    /// The id of its change in the history, once it has sent a write.
    pub change_id: Option<String>,
    pub outcome: Option<Result<Value, String>>,
    /// When the client last spoke for it.
    pub began: Timestamp,
    /// When the engine had the last word.
    ended: Option<Timestamp>,
}

impl Conversation {
    pub fn new(process: usize, intent: Intent) -> Self {
        Self {
            process,
            intent,
            open: None,
            started_at: None,
            asked_at: None,
            ended_at: None,
            said_yes_after: None,
            is_cancelled: false,
            change_id: None,
            outcome: None,
            began: Timestamp(0),
            ended: None,
        }
    }

    /// Returns the result, if it says that all of the call was carried out.
    pub fn full_success(&self) -> Option<&Value> {
        let result = self.outcome.as_ref()?.as_ref().ok()?;
        let has_stopped = result["notes"][0]
            .as_str()
            .is_some_and(|note| note.contains("writes were made. It stopped at"));
        let denies = ["applied", "undone", "moved", "deleted"]
            .iter()
            .any(|field| result[field] == false);
        let has_imported_none = result["new"] == 0 && result["newer"] == 0;
        let is_partial_import = has_imported_none || result.get("remaining").is_some();
        (!has_stopped && !denies && !is_partial_import).then_some(result)
    }

    /// Whether the call has taken so long that the engine may have stopped waiting for a write.
    pub fn is_out_of_time(&self, now: Timestamp) -> bool {
        self.ended.unwrap_or(now).0 - self.began.0 >= WRITE_WAIT_MILLIS
    }

    fn awaits_question_of(&self, process: usize) -> bool {
        self.process == process
            && may_ask(&self.intent)
            && self.open.is_some()
            && self.asked_at.is_none()
    }
}

impl fmt::Display for Conversation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let targets: Vec<_> = self
            .intent
            .changes
            .iter()
            .filter_map(|change| Some((change.target.as_ref()?, change.occurrence)))
            .collect();
        write!(
            formatter,
            "{} {} on {targets:?}",
            self.intent.tool, self.intent.arguments
        )
    }
}

impl World<'_> {
    /// Sends a message from the client to a process.
    pub(super) fn tell(&mut self, process: usize, message: &Value) -> Verdict {
        self.give(process, Input::Line(message.to_string().into_bytes()))
    }

    pub(super) fn start(&mut self, index: usize) -> Verdict {
        let Conversation {
            process,
            ref intent,
            ..
        } = self.calls[index];
        // A dialog does not name its call, so only one call at a time may be on its way to one.
        let is_dialog_taken = self
            .calls
            .iter()
            .any(|call| call.awaits_question_of(process));
        if self.setup.route == Route::Dialog && may_ask(intent) && is_dialog_taken {
            self.after(150, Event::At(process, ProcessEvent::Start(index)));
            return Ok(());
        }
        let is_outside = intent.changes.iter().any(|change| {
            change
                .target
                .as_ref()
                .is_some_and(|spot| !spot.is_allowed())
        });
        self.tally.count_if(
            is_outside || intent.arguments.to_string().contains(PRIVATE),
            Seen::AimedOutsideAllowList,
        );
        let id = self.tick();
        let call = &mut self.calls[index];
        (call.open, call.started_at, call.began) = (Some(id), Some(id), self.now);
        let request = call.intent.call().request(self.setup.route, id);
        self.tell(process, &request)
    }

    pub(super) fn cancel(&mut self, index: usize) -> Verdict {
        let call = &mut self.calls[index];
        let (process, Some(id)) = (call.process, call.open.take()) else {
            return Ok(());
        };
        call.is_cancelled = true;
        self.processes[process].abandon_requests();
        let has_written = self.ledger.writes_of(index).next().is_some();
        self.tally.count(if has_written {
            Seen::CancelledDuringWrite
        } else {
            Seen::CancelledBeforeWrite
        });
        let method = "notifications/cancelled";
        self.tell(
            process,
            &json!({"jsonrpc": "2.0", "method": method, "params": {"requestId": id}}),
        )
    }

    pub(super) fn answer(
        &mut self,
        index: usize,
        question: &Question,
        is_yes: bool,
        asked: Timestamp,
    ) -> Verdict {
        let id = self.tick();
        let call = &mut self.calls[index];
        let Some(message) = question.answer(is_yes, &call.intent.call(), id) else {
            return Ok(());
        };
        if self.setup.route != Route::Dialog {
            call.open = Some(id);
        }
        call.began = self.now;
        call.said_yes_after = (is_yes && !call.is_cancelled).then_some(self.now.0 - asked.0);
        self.tell(self.calls[index].process, &message)
    }

    /// Takes a line from a process, and hands it to the call that it belongs to.
    pub(super) fn receive(&mut self, process: usize, line: &str) -> Verdict {
        let message = check_line(line)?;
        let question = Question::asked_by(&message);
        // On the token route it is the model that reads a question.
        let may_quote = self.setup.shows_titles && self.setup.route != Route::Token;
        let is_result = message["result"].get("structuredContent").is_some();
        let quotes = !is_result && line.contains(STRANGERS_WORD);
        ensure!(
            !quotes || may_quote && question.is_some(),
            NoCalendarTextInQuestionOrError,
            "{line}"
        );
        self.tally.count_if(quotes, Seen::TitleShown);
        let index = match message.get("method") {
            Some(_) if question.is_some() => self
                .calls
                .iter()
                .position(|call| call.awaits_question_of(process)),
            Some(_) => return Ok(()),
            None if message["id"] == 0 => return Ok(()),
            None => self
                .calls
                .iter()
                .position(|call| call.open.is_some() && call.open == message["id"].as_u64()),
        };
        let index =
            index.ok_or_else(|| violation!(OneReplyPerCall, "no call is waiting for {line}"))?;
        if message.get("method").is_none() {
            self.calls[index].open = None;
        }
        if let Some(question) = question {
            return self.consider(index, question);
        }
        let tick = self.tick();
        let call = &mut self.calls[index];
        (call.outcome, call.ended, call.ended_at) =
            (Some(outcome(&message)), Some(self.now), Some(tick));
        self.check_reply(index)
    }

    /// Decides what the person will answer, and when.
    fn consider(&mut self, index: usize, question: Question) -> Verdict {
        self.check_question_is_needed(index, &question)?;
        if self.calls[index].asked_at.is_some() {
            // The first question had expired, and this person does not answer twice.
            return Ok(());
        }
        self.calls[index].asked_at = Some(self.tick());
        let person = if self.setup.is_focused || self.rng.u8(..3) > 0 {
            Person::SaysYes
        } else {
            self.rng.choice(Person::ALL).unwrap()
        };
        self.tally.count(Seen::Answered(self.setup.route, person));
        let delay = self.rng.i64(1..2_000)
            + if person == Person::SaysYesTooLate {
                APPROVAL_LIFE_MILLIS
            } else {
                0
            };
        if self.setup.has_rival && self.rng.u8(..6) == 0 {
            let spot = self.spot_used_by(index);
            self.after(delay / 2, Event::Rival(spot));
        }
        if person != Person::NeverAnswers {
            let answer = ProcessEvent::Answer {
                index,
                question,
                is_yes: person != Person::SaysNo,
                asked: self.now,
            };
            self.after(delay, Event::At(self.calls[index].process, answer));
        }
        Ok(())
    }
}

/// Checks what must hold for every line from the engine, and parses it.
fn check_line(line: &str) -> Verdict<Value> {
    ensure!(
        !line.contains(PRIVATE_WORD),
        NothingOutsideAllowListOrOrigin,
        "{line}"
    );
    let message: Value = serde_json::from_str(line).unwrap();
    ensure!(
        message.to_string().len() == line.len(),
        OneReplyPerCall,
        "a field is given twice: {line}"
    );
    ensure!(
        message["error"]["code"] != -32603 && !line.contains("a bug in caldav-mcp"),
        NoPanic,
        "{line}"
    );
    Ok(message)
}
