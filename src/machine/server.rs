//! The whole MCP server as one state machine.

use super::commit::commit;
use super::error::{Result, ToolError};
use super::fetch::Fetcher;
use super::plan::{Planned, Reply};
use super::port::Answer;
use super::shared::Shared;
use super::stepper::{Need, Stepper};
use super::tickets::{Signature, Ticket, Tickets};
use super::tools::Catalog;
use super::traffic::Traffic;
use super::{Input, Output, RequestId, Timestamp};
use crate::config::{Config, ConfigError};
use crate::mcp::{Caller, Event, Retry, Route, ToolCall, Wire};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

pub const CALL_MILLIS: i64 = 55_000;
/// A write must finish planning early enough to be sent, and read again if its reply is lost.
const PLANNING_MILLIS: i64 = 35_000;
const PROGRESS_MILLIS: i64 = 1_000;
/// Hosts send SIGTERM two seconds after closing our input.
const GRACE_MILLIS: i64 = 1_500;
const MAX_CALLS: usize = 1_024;

const NOT_CONFIRMED: &str = "Not confirmed. Nothing was changed. Do not repeat the call unless the user asks. \
    If this host never shows a dialog, the user can set ELICITATION=false to confirm in the conversation instead.";
const BAD_APPROVAL: &str = "That confirmation is unknown, used, older than 5 minutes or for other arguments. Nothing was changed. \
    Repeat the approved call exactly, or call without `confirm_token` to be asked again.";
const CHANGED_SINCE_ASKED: &str = "Conflict: the question has lapsed, and the entry is no longer what it was about. \
    Nothing was changed. Get the entry again, then decide.";

/// The MCP server, with no I/O: the same inputs at the same times always give the same outputs.
///
/// A driver loops over three steps:
/// 1. Give each thing that happens to [`Server::handle`].
/// 2. Do each [`Output`] that [`Server::poll_output`] gives, until there is none.
/// 3. Wait for a line or a response, at most until [`Server::poll_timeout`]; then the input is [`Input::Timeout`].
pub struct Server {
    shared: Rc<Shared>,
    catalog: Catalog,
    wire: Wire,
    /// By the number of their current machine, so in the order they came.
    calls: BTreeMap<u64, Running>,
    machines_started: u64,
    tickets: Tickets,
    traffic: Traffic,
    outputs: VecDeque<Output>,
    now: Timestamp,
    life: Life,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Serving,
    /// Calls that are only reading are dropped at this time.
    Closing(Timestamp),
    Ended,
}

struct Running {
    /// `None` once cancelled.
    caller: Option<Caller>,
    began: Timestamp,
    last_progress: Timestamp,
    phase: Phase,
}

/// Between the two, a call that needs a person waits in [`Tickets`].
enum Phase {
    Planning { machine: Stepper<Planned>, signature: Signature, writes: bool, was_asked: bool },
    Committing(Stepper<Reply>),
}

impl Server {
    /// `seed` is the source of every UID and confirmation token, so it must be fresh randomness.
    pub fn new(config: Config, seed: [u8; 32]) -> Result<Self, ConfigError> {
        let catalog = Catalog::new(&config)?;
        let shared = Shared::new(config, seed)?;
        Ok(Self {
            wire: Wire::new(super::tools::instructions(&shared.viewer)),
            shared,
            catalog,
            calls: BTreeMap::new(),
            machines_started: 0,
            tickets: Tickets::default(),
            traffic: Traffic::default(),
            outputs: VecDeque::new(),
            now: Timestamp(i64::MIN),
            life: Life::Serving,
        })
    }

    /// Takes one input, and advances every call as far as it can.
    pub fn handle(&mut self, now: Timestamp, input: Input) {
        self.now = self.now.max(now);
        self.shared.tick.update(|tick| tick + 1);
        self.tickets.take_expired(self.now).into_iter().for_each(|ticket| self.give_up(ticket));
        match input {
            Input::Line(line) if line.len() <= Input::MAX_LINE => {
                self.wire.receive(&line).into_iter().for_each(|event| self.on_event(event))
            }
            Input::Line(_) | Input::LineTooLong => self.wire.refuse_long_line(),
            Input::Http(id, outcome) => self.deliver(id, Answer::Http(outcome)),
            Input::File(id, result) => self.deliver(id, Answer::File(result)),
            Input::Closed if self.life == Life::Serving => {
                self.life = Life::Closing(self.now.plus_millis(GRACE_MILLIS))
            }
            Input::Closed | Input::Timeout => {}
        }
        self.advance();
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.wire.next_line().map(Output::Line).or_else(|| self.outputs.pop_front())
    }

    /// When to send [`Input::Timeout`] if nothing else has happened.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        let of_calls = self.calls.values().flat_map(|call| {
            let (deadline, grace) = match (&call.phase, self.life) {
                (Phase::Planning { machine, .. }, Life::Closing(until)) => (machine.poll_timeout(), Some(until)),
                (Phase::Planning { machine, .. }, _) => (machine.poll_timeout(), None),
                (Phase::Committing(machine), _) => (machine.poll_timeout(), None),
            };
            [deadline, grace, call.next_progress()]
        });
        of_calls.chain([self.tickets.next_expiry()]).flatten().min()
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::ListTools(caller) => self.wire.list_tools(&caller, self.catalog.describe()),
            Event::CallTool(call) => self.on_call(call),
            Event::Cancel { id } => self.cancel(&id),
            Event::Answer { ticket, is_yes } => {
                if let Some(Ticket { waiting: Some(caller), planned, .. }) =
                    self.tickets.take(&ticket, Route::Elicitation)
                {
                    self.on_answer(caller, planned, is_yes);
                }
            }
        }
    }

    fn on_call(&mut self, ToolCall { mut caller, name, arguments, retry }: ToolCall) {
        let Some(tool) = self.catalog.find(&name) else { return self.wire.unknown_tool(&caller) };
        if !self.shared.config.elicitation {
            caller.route = Route::Token;
        }
        let writes = tool.writes();
        let (arguments, token) = match tool.check(arguments) {
            Ok(_) if self.calls.len() >= MAX_CALLS => {
                let error = ToolError(format!(
                    "More than the limit of {MAX_CALLS} calls are running. Wait for some to finish."
                ));
                return self.fail(&caller, error, writes);
            }
            Ok(checked) => checked,
            Err(error) => return self.fail(&caller, error, writes),
        };
        let signature = Signature { tool: tool.name(), arguments };
        let approval = match caller.route {
            Route::Token => token.map(|state| Retry { state, is_yes: Some(true) }),
            Route::InputRequired => retry,
            Route::Elicitation => None,
        };
        let was_asked = approval.is_some();
        if let Some(Retry { state, is_yes }) = approval {
            let fits = self.tickets.find(&state, caller.route).map(|ticket| ticket.signature == signature);
            if fits == Some(false) || (fits.is_none() && caller.route == Route::Token) {
                return self.wire.fail(&caller, BAD_APPROVAL);
            }
            match (self.tickets.take(&state, caller.route), is_yes) {
                (Some(ticket), Some(is_yes)) => return self.on_answer(caller, ticket.planned, is_yes),
                (None, Some(false)) => return self.wire.fail(&caller, NOT_CONFIRMED),
                // The answer is missing, or its question has lapsed or was another process's: ask again.
                _ => {}
            }
        }
        let millis = if writes { PLANNING_MILLIS } else { CALL_MILLIS };
        let machine = Stepper::new(self.now, millis, tool.planner(&self.shared, signature.arguments.clone()));
        self.start(caller, self.now, Phase::Planning { machine, signature, writes, was_asked });
    }

    fn start(&mut self, caller: Caller, began: Timestamp, phase: Phase) {
        self.machines_started += 1;
        self.calls
            .insert(self.machines_started, Running { caller: Some(caller), began, last_progress: self.now, phase });
    }

    fn on_planned(&mut self, caller: Caller, began: Timestamp, signature: Signature, mut planned: Planned) {
        let Some(question) = planned.plan.intent.as_ref().and_then(|intent| intent.question.clone()) else {
            return self.start_commit(caller, began, planned);
        };
        planned.turn = None;
        let mut ticket = Ticket::new(self.shared.random(), caller.route, signature, planned, self.now);
        match caller.route {
            Route::Elicitation => {
                self.wire.elicit(&ticket.key, &question);
                ticket.waiting = Some(caller);
            }
            Route::InputRequired => self.wire.require_input(&caller, &ticket.key, &question),
            Route::Token => {
                let why = if self.shared.config.elicitation {
                    "this client cannot show a dialog"
                } else {
                    "ELICITATION is false"
                };
                let text = format!(
                    "Confirmation needed: {question}\nNo person was asked, because {why}. Nothing was changed. Ask the user; if they \
                     agree, repeat this exact call within 5 minutes with confirm_token=\"{}\".",
                    ticket.key
                );
                self.wire.fail(&caller, &text);
            }
        }
        self.tickets.add(ticket).into_iter().for_each(|oldest| self.give_up(oldest));
    }

    fn on_answer(&mut self, caller: Caller, planned: Planned, is_yes: bool) {
        if is_yes { self.start_commit(caller, self.now, planned) } else { self.wire.fail(&caller, NOT_CONFIRMED) }
    }

    fn start_commit(&mut self, caller: Caller, began: Timestamp, planned: Planned) {
        let shared = Rc::clone(&self.shared);
        let machine = Stepper::new(self.now, CALL_MILLIS - (self.now.0 - began.0), |port| {
            commit(Fetcher { shared, port }, planned)
        });
        self.start(caller, began, Phase::Committing(machine));
    }

    fn give_up(&mut self, ticket: Ticket) {
        if let Some(caller) = ticket.waiting {
            self.wire.withdraw_question(&ticket.key);
            self.wire.fail(&caller, NOT_CONFIRMED);
        }
    }

    /// A commit runs on unanswered: stopping it halfway could leave a move half done.
    fn cancel(&mut self, id: &Value) {
        let is_meant = |caller: &Caller| caller.id == *id;
        for ticket in self.tickets.take_where(|ticket| ticket.waiting.as_ref().is_some_and(is_meant)) {
            self.wire.withdraw_question(&ticket.key);
            ticket.waiting.iter().for_each(|caller| self.wire.abandon(caller));
        }
        self.calls.retain(|_, call| match call.caller.take_if(|caller| is_meant(caller)) {
            Some(caller) => {
                self.wire.abandon(&caller);
                matches!(call.phase, Phase::Committing(_))
            }
            None => true,
        });
    }

    fn fail(&mut self, caller: &Caller, error: ToolError, writes: bool) {
        self.wire.fail(caller, &if writes { error.nothing_changed() } else { error }.0);
    }

    fn deliver(&mut self, id: RequestId, answer: Answer) {
        let Some((key, own_id)) = self.traffic.answered(id) else { return };
        match self.calls.get_mut(&key).map(|call| &mut call.phase) {
            Some(Phase::Planning { machine, .. }) => machine.answer(own_id, answer),
            Some(Phase::Committing(machine)) => machine.answer(own_id, answer),
            None => {}
        }
    }

    fn advance(&mut self) {
        if matches!(self.life, Life::Closing(until) if until <= self.now) {
            for (_, call) in self.calls.extract_if(.., |_, call| matches!(call.phase, Phase::Planning { .. })) {
                let text = "The client closed the connection before this call was done. Nothing was changed.";
                call.caller.iter().for_each(|caller| self.wire.fail(caller, text));
            }
        }
        let mut after = 0;
        while let Some(&key) = self.calls.range(after + 1..).next().map(|(key, _)| key) {
            let turns_ended = self.shared.turns_ended.get();
            self.step(key);
            // A turn that has ended goes to whoever has waited longest.
            after = if self.shared.turns_ended.get() == turns_ended { key } else { 0 };
        }
        let is_awaited = |(key, id)| self.calls.get(&key).is_some_and(|call: &Running| call.awaits(id));
        self.outputs.extend(std::iter::from_fn(|| self.traffic.release(is_awaited)));

        if let Life::Closing(_) = self.life {
            self.tickets.take_where(|_| true).into_iter().for_each(|ticket| self.give_up(ticket));
            if self.calls.is_empty() {
                self.life = Life::Ended;
                self.outputs.push_back(Output::Exit);
            }
        }
    }

    fn step(&mut self, key: u64) {
        let Some(mut call) = self.calls.remove(&key) else { return };
        match &mut call.phase {
            Phase::Planning { machine, signature, writes, was_asked } => {
                match (self.run(key, machine), call.caller.clone()) {
                    (Some(Ok(planned)), Some(caller)) if *was_asked && planned.plan.writes_unasked() => {
                        return self.wire.fail(&caller, CHANGED_SINCE_ASKED);
                    }
                    (Some(Ok(planned)), Some(caller)) => {
                        return self.on_planned(caller, call.began, signature.clone(), planned);
                    }
                    (Some(Err(error)), Some(caller)) => return self.fail(&caller, error, *writes),
                    (_, None) => return,
                    (None, _) => {}
                }
            }
            Phase::Committing(machine) => match (self.run(key, machine), &call.caller) {
                (Some(Ok(Reply { preface, structured })), Some(caller)) => {
                    return self.wire.succeed(caller, preface, &structured);
                }
                (Some(Err(error)), Some(caller)) if error == ToolError::bug() => {
                    return self.wire.fail(
                        caller,
                        &format!("{error} It is unknown whether anything was written: read the calendar again."),
                    );
                }
                (Some(Err(error)), Some(caller)) => return self.wire.fail(caller, &error.0),
                (Some(_), None) => return,
                (None, _) => {}
            },
        }
        if call.next_progress().is_some_and(|due| due <= self.now)
            && let Some(caller) = &mut call.caller
        {
            self.wire.progress(
                caller,
                &format!("Waiting for the calendar server ({} s)", (self.now.0 - call.began.0) / 1_000),
            );
            call.last_progress = self.now;
        }
        self.calls.insert(key, call);
    }

    fn run<T>(&mut self, key: u64, machine: &mut Stepper<T>) -> Option<Result<T>> {
        loop {
            match machine.poll(self.now) {
                Need::Send(id, request) => self.traffic.enqueue((key, id), request),
                Need::File(id, request) => self.outputs.push_back(self.traffic.file((key, id), request)),
                Need::Wait => return None,
                Need::Done(result) => return Some(result),
            }
        }
    }
}

impl Running {
    fn next_progress(&self) -> Option<Timestamp> {
        self.caller
            .as_ref()
            .filter(|caller| caller.wants_progress())
            .map(|_| self.last_progress.plus_millis(PROGRESS_MILLIS))
    }

    fn awaits(&self, id: RequestId) -> bool {
        match &self.phase {
            Phase::Planning { machine, .. } => machine.awaits(id),
            Phase::Committing(machine) => machine.awaits(id),
        }
    }
}
