//! A call from its arrival to its reply.

use super::Server;
use super::phase::{CALL_MILLIS, PLANNING_MILLIS, Phase, Running};
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, ToolError, Written};
use crate::machine::history::UndoStack;
use crate::machine::present::fitting;
use crate::machine::query::Resources;
use crate::machine::runtime::{Need, Output, Stepper, Timestamp};
use crate::machine::session::{Admission, SessionKey, Signature};
use crate::machine::tools::define::Checked;
use crate::machine::write::{Asking, Commit, Planned};
use crate::mcp::{Caller, Event, ResultLimit, ToolCall};
use std::rc::Rc;

const MAX_CALLS: usize = 1_024;

const CHANGED_SINCE_ASKED: &str = "Conflict: the question has lapsed, and the entry is no longer what it was about. \
    Nothing was changed. Get the entry again, then decide.";

impl Server {
    pub(super) fn on_event(&mut self, key: &SessionKey, event: Event) {
        match event {
            Event::ListTools(caller) => self.wire.list_tools(&caller, self.catalog.describe()),
            Event::CallTool(call) => self.on_call(key, call),
            Event::Cancel { id } => self.cancel(key, |caller| caller.id == id),
            Event::Answer { ticket, is_yes } => {
                if let Some(session) = self.sessions.get(key)
                    && let Some((caller, planned)) = session.answer(&mut self.wire, ticket, is_yes)
                {
                    self.start_commit(key, caller, self.now, planned);
                }
            }
        }
    }

    fn on_call(
        &mut self,
        key: &SessionKey,
        ToolCall {
            caller,
            name,
            arguments,
            retry,
        }: ToolCall,
    ) {
        let Some(tool) = self.catalog.find(&name) else {
            return self.wire.unknown_tool(&caller);
        };
        let writes = tool.writes();
        let Checked {
            arguments,
            identity,
            token,
        } = match tool.check(arguments, self.catalog.tools()) {
            Ok(_) if self.calls.len() >= MAX_CALLS => {
                let text = format!(
                    "More than the limit of {MAX_CALLS} calls are running. Wait for some to finish."
                );
                return self.fail(&caller, &ErrorKind::Arguments.error(text), writes);
            }
            Ok(checked) => checked,
            Err(error) => return self.fail(&caller, &error, writes),
        };
        let signature = Signature {
            tool: tool.name(),
            arguments: identity,
        };
        let Some(session) = self.sessions.get(key) else {
            return;
        };
        let undo_stack = Rc::clone(&session.undo_stack);
        match session.admit(&mut self.wire, &caller, &signature, token, retry) {
            Admission::Plan { was_asked } => {
                let millis = if writes { PLANNING_MILLIS } else { CALL_MILLIS };
                let planner = tool.planner(self.lend(caller.room, undo_stack), arguments);
                let machine = Stepper::new(&self.runtime, self.now, millis, planner);
                self.start(
                    key,
                    caller,
                    self.now,
                    Phase::Planning {
                        machine,
                        signature,
                        writes,
                        was_asked,
                    },
                );
            }
            Admission::Commit(planned) => self.start_commit(key, caller, self.now, *planned),
            Admission::Refused => {}
        }
    }

    /// The user's setting counts before what is known of the host.
    pub(super) fn room(&self, of_host: Option<ResultLimit>) -> Option<ResultLimit> {
        self.config
            .max_result_chars
            .map(ResultLimit::for_json)
            .or(of_host)
    }

    pub(super) fn lend(&self, room: Option<ResultLimit>, undo_stack: Rc<UndoStack>) -> Resources {
        Resources {
            room: self.room(room),
            config: Rc::clone(&self.config),
            viewer: self.viewer.clone(),
            cache: Rc::clone(&self.cache),
            series_texts: Rc::clone(&self.series_texts),
            accounts: Rc::clone(&self.accounts),
            history: self.history.clone(),
            undo_stack,
        }
    }

    fn start(&mut self, key: &SessionKey, caller: Caller, began: Timestamp, phase: Phase) {
        self.machines_started += 1;
        self.calls.insert(
            self.machines_started,
            Running {
                session: key.clone(),
                caller: Some(caller),
                began,
                last_progress: self.now,
                phase,
            },
        );
    }

    fn start_commit(
        &mut self,
        key: &SessionKey,
        caller: Caller,
        began: Timestamp,
        planned: Planned,
    ) {
        let undo_stack = self
            .sessions
            .get(key)
            .map(|session| Rc::clone(&session.undo_stack))
            .unwrap_or_default();
        let machine = Stepper::new(
            &self.runtime,
            self.now,
            CALL_MILLIS - (self.now.0 - began.0),
            |port| {
                let fetcher = Fetcher {
                    accounts: planned.accounts.clone(),
                    port,
                };
                Commit {
                    fetcher,
                    history: self.history.clone(),
                    undo_stack,
                    caller: self.config.caller,
                }
                .run(planned)
            },
        );
        self.start(key, caller, began, Phase::Committing(machine));
    }

    /// A commit runs on unanswered: stopping it halfway could leave a move half done.
    pub(super) fn cancel(&mut self, key: &SessionKey, is_meant: impl Fn(&Caller) -> bool) {
        if let Some(session) = self.sessions.get(key) {
            session.cancel(&mut self.wire, &is_meant);
        }
        self.calls.retain(|_, call| {
            match call
                .caller
                .take_if(|caller| call.session == *key && is_meant(caller))
            {
                Some(caller) => {
                    self.wire.abandon(&caller);
                    matches!(call.phase, Phase::Committing(_))
                }
                None => true,
            }
        });
    }

    /// Drops those of these calls that are not committing, and gives the callers that still wait.
    pub(super) fn stop_planning(&mut self, is_meant: impl Fn(&Running) -> bool) -> Vec<Caller> {
        let stopped = self.calls.extract_if(.., |_, call| {
            matches!(call.phase, Phase::Planning { .. }) && is_meant(call)
        });
        stopped.filter_map(|(_, call)| call.caller).collect()
    }

    fn fail(&mut self, caller: &Caller, error: &ToolError, writes: bool) {
        let text = if writes {
            error.with_outcome()
        } else {
            error.to_string()
        };
        self.wire.fail(caller, &self.config.in_its_own_terms(text));
    }

    pub(super) fn step_all(&mut self) {
        let mut after = 0;
        while let Some(&key) = self.calls.range(after + 1..).next().map(|(key, _)| key) {
            let releases = self.runtime.locks.releases.get();
            self.step(key);
            // A lock that was released goes to whoever has waited longest.
            after = if self.runtime.locks.releases.get() == releases {
                key
            } else {
                0
            };
        }
    }

    fn step(&mut self, key: u64) {
        let Some(mut call) = self.calls.remove(&key) else {
            return;
        };
        match &mut call.phase {
            Phase::Planning {
                machine,
                signature,
                writes,
                was_asked,
            } => match (self.run(key, machine), call.caller.clone()) {
                (Some(Ok(planned)), Some(caller))
                    if *was_asked && planned.plan.writes_unasked() =>
                {
                    return self.wire.fail(&caller, CHANGED_SINCE_ASKED);
                }
                (Some(Ok(planned)), Some(caller)) => {
                    let asks = planned.plan.asks() == Asking::Always;
                    if asks
                        && let Err(refusal) =
                            self.sessions.require_room_to_ask(&call.session, &caller)
                    {
                        return self.wire.fail(&caller, &refusal);
                    }
                    return match self.sessions.get(&call.session) {
                        Some(session) if asks => session.ask(
                            &mut self.wire,
                            caller,
                            signature.clone(),
                            planned,
                            self.runtime.random(),
                            self.now,
                        ),
                        Some(_) => self.start_commit(&call.session, caller, call.began, planned),
                        None => self.fail(&caller, &ToolError::bug(), *writes),
                    };
                }
                (Some(Err(error)), Some(caller)) => return self.fail(&caller, &error, *writes),
                (_, None) => return,
                (None, _) => {}
            },
            Phase::Committing(machine) => match (self.run(key, machine), &call.caller) {
                (Some(Ok(reply)), Some(caller)) => {
                    let (preface, structured) = fitting::finish(reply, self.room(caller.room));
                    return self.wire.succeed(caller, preface, &structured);
                }
                // A commit that broke off cannot say how far it got.
                (Some(Err(error)), Some(caller)) if error.kind == ErrorKind::Bug => {
                    return self.fail(caller, &error.after(Written::Unknown), true);
                }
                (Some(Err(error)), Some(caller)) => return self.fail(caller, &error, true),
                (Some(_), None) => return,
                (None, _) => {}
            },
        }
        if call.next_progress().is_some_and(|due| due <= self.now)
            && let Some(caller) = &mut call.caller
        {
            self.wire.progress(
                caller,
                &format!(
                    "Waiting for the calendar server ({} s)",
                    (self.now.0 - call.began.0) / 1_000
                ),
            );
            call.last_progress = self.now;
        }
        self.calls.insert(key, call);
    }

    fn run<T>(&mut self, key: u64, machine: &mut Stepper<T>) -> Option<Result<T>> {
        loop {
            match machine.poll(self.now) {
                Need::Send(id, request) => self.traffic.enqueue((key, id), request),
                Need::File(id, request) => self
                    .outputs
                    .push_back(Output::File(self.traffic.on_disk(Some((key, id))), request)),
                Need::Cache(id, request) => self.outputs.push_back(Output::Cache(
                    self.traffic.on_disk(Some((key, id))),
                    request,
                )),
                Need::Wait => return None,
                Need::Done(result) => return Some(result),
            }
        }
    }
}
