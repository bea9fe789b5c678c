//! A call from its arrival to its reply.

use super::Server;
use super::phase::{CALL_TIME, PLANNING_TIME, Phase, Planning, RunningCall};
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, ToolError, Written};
use crate::machine::history::UndoStack;
use crate::machine::present::Reply;
use crate::machine::query::Resources;
use crate::machine::runtime::{MachineId, Need, Output, Sender, Stepper, Timestamp};
use crate::machine::session::{Admission, SessionKey, Signature};
use crate::machine::tools::define::{Outcome, explain_unknown_tool};
use crate::machine::write::{Commit, Planned};
use crate::mcp::{Caller, Event, ResultLimit, ToolCall};
use std::rc::Rc;

/// How many calls may run at once.
const MAX_CALLS: usize = 1_024;

const CHANGED_SINCE_ASKED: &str = "Conflict: the question has lapsed, and the entry is no longer \
    what it was about. Nothing was changed. Get the entry again, then decide.";

const MAY_ONLY_READ: &str = "This connection may only read. Nothing was changed. To allow \
    changes, the user must sign in again with a code from `caldav-mcp pair` that gives that access.";

impl Server {
    /// Acts on something that the client of that session has said.
    pub(super) fn on_event(&mut self, key: &SessionKey, event: Event) {
        match event {
            Event::ListTools(caller) => {
                let tools = self
                    .catalog
                    .describe(|tool| key.may_write() || !tool.writes());
                self.wire.list_tools(&caller, tools);
            }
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

    /// Checks a new call, and starts to plan it or, if it brings a person's yes, to commit it.
    fn on_call(&mut self, key: &SessionKey, call: ToolCall) {
        let caller = call.caller;
        let Some(tool) = self.catalog.find(&call.name) else {
            return self
                .wire
                .unknown_tool(&caller, &explain_unknown_tool(&call.name));
        };
        let writes = tool.writes();
        if writes && !key.may_write() {
            return self.wire.unknown_tool(&caller, MAY_ONLY_READ);
        }
        let checked = tool.check(call.arguments, self.catalog.tools());
        let checked = match checked.and_then(|checked| self.require_room().map(|()| checked)) {
            Ok(checked) => checked,
            Err(error) if writes => return self.fail_write(&caller, &error),
            Err(error) => return self.fail(&caller, &error),
        };
        let signature = Signature {
            tool: tool.name(),
            arguments: checked.identity,
        };
        let Some(session) = self.sessions.for_questions(key, &caller) else {
            return;
        };
        let undo_stack = Rc::clone(&session.undo_stack);
        match session.admit(
            &mut self.wire,
            &caller,
            &signature,
            checked.token,
            call.retry,
        ) {
            Admission::Plan { was_asked } => {
                let time = if writes { PLANNING_TIME } else { CALL_TIME };
                let mut resources = self.lend(caller.room, undo_stack);
                resources.has_read_only_grant = !key.may_write();
                let planner = tool.planner(resources, checked.arguments);
                let machine = Stepper::new(&self.runtime, self.now, time, planner);
                let planning = Planning {
                    signature,
                    writes,
                    was_asked,
                };
                self.start(key, caller, self.now, Phase::Planning(machine, planning));
            }
            Admission::Commit(planned) => self.start_commit(key, caller, self.now, *planned),
            Admission::Refused => {}
        }
    }

    /// Fails if too many calls are running for another to start.
    fn require_room(&self) -> Result<()> {
        if self.calls.len() < MAX_CALLS {
            return Ok(());
        }
        Err(ErrorKind::Arguments.error(format!(
            "More than the limit of {MAX_CALLS} calls are running. Wait for some to finish."
        )))
    }

    /// The limit on a result. The user's setting counts before what is known of the host.
    pub(super) fn result_limit(&self, of_host: Option<ResultLimit>) -> Option<ResultLimit> {
        let of_user = self.config.max_result_chars.map(ResultLimit::for_json);
        of_user.or(of_host)
    }

    /// Gathers what a call may use.
    pub(super) fn lend(
        &self,
        of_host: Option<ResultLimit>,
        undo_stack: Rc<UndoStack>,
    ) -> Resources {
        Resources {
            limit: self.result_limit(of_host),
            config: Rc::clone(&self.config),
            viewer: self.viewer.clone(),
            cache: Rc::clone(&self.cache),
            series_texts: Rc::clone(&self.series_texts),
            accounts: Rc::clone(&self.accounts),
            history: self.history.clone(),
            upload: self.upload.clone(),
            has_read_only_grant: false,
            undo_stack,
        }
    }

    fn start(&mut self, key: &SessionKey, caller: Caller, began: Timestamp, phase: Phase) {
        let call = RunningCall {
            session: key.clone(),
            caller: Some(caller),
            began,
            last_progress: self.now,
            phase,
        };
        self.latest_machine = self.latest_machine.next();
        self.calls.insert(self.latest_machine, call);
    }

    /// Starts the writes of a plan, with what is left of the time of a call that `began` then.
    fn start_commit(
        &mut self,
        key: &SessionKey,
        caller: Caller,
        began: Timestamp,
        planned: Planned,
    ) {
        let session = self.sessions.get(key);
        let undo_stack = session.map(|session| Rc::clone(&session.undo_stack));
        let time_left = CALL_TIME.saturating_sub(self.now.since(began));
        let machine = Stepper::new(&self.runtime, self.now, time_left, |port| {
            let accounts = planned.accounts.clone();
            let commit = Commit {
                fetcher: Fetcher { accounts, port },
                config: Rc::clone(&self.config),
                history: self.history.clone(),
                undo_stack: undo_stack.unwrap_or_default(),
            };
            commit.run(planned)
        });
        self.start(key, caller, began, Phase::Committing(machine));
    }

    /// Cancels the calls of that session whose caller `is_meant`.
    ///
    /// A commit runs on unanswered, since stopping it could leave a move half done.
    pub(super) fn cancel(&mut self, key: &SessionKey, is_meant: impl Fn(&Caller) -> bool) {
        if let Some(session) = self.sessions.get(key) {
            session.cancel(&mut self.wire, &is_meant);
        }
        self.calls.retain(|_, call| {
            let is_cancelled = |caller: &mut Caller| call.session == *key && is_meant(caller);
            let Some(caller) = call.caller.take_if(is_cancelled) else {
                return true;
            };
            self.wire.abandon(&caller);
            call.is_committing()
        });
    }

    /// Drops the calls that are meant and not committing, and gives the callers that still wait.
    pub(super) fn stop_planning(&mut self, is_meant: impl Fn(&RunningCall) -> bool) -> Vec<Caller> {
        self.calls
            .extract_if(.., |_, call| !call.is_committing() && is_meant(call))
            .filter_map(|(_, call)| call.caller)
            .collect()
    }

    /// Advances every call as far as it can, oldest first.
    pub(super) fn step_all(&mut self) {
        let mut next = MachineId::default();
        while let Some((&id, _)) = self.calls.range(next..).next() {
            let releases = self.runtime.locks.releases();
            self.step(id);
            // A lock that was released goes to whoever has waited longest.
            let has_released = self.runtime.locks.releases() != releases;
            next = if has_released {
                MachineId::default()
            } else {
                id.next()
            };
        }
    }

    /// Advances one call, and moves it on to its next phase if this one ends.
    fn step(&mut self, id: MachineId) {
        let Some(mut call) = self.calls.remove(&id) else {
            return;
        };
        match &mut call.phase {
            Phase::Planning(machine, planning) => {
                let Some(caller) = call.caller.clone() else {
                    return;
                };
                match self.run(id, machine) {
                    Some(Ok(Outcome::Answer(reply))) => return self.succeed(&caller, reply),
                    Some(Ok(Outcome::Plan(planned))) => {
                        return self.on_planned(
                            &call.session,
                            caller,
                            call.began,
                            planning,
                            *planned,
                        );
                    }
                    Some(Err(error)) if planning.writes => return self.fail_write(&caller, &error),
                    Some(Err(error)) => return self.fail(&caller, &error),
                    None => {}
                }
            }
            Phase::Committing(machine) => match (self.run(id, machine), &call.caller) {
                (Some(outcome), Some(caller)) => return self.on_committed(caller, outcome),
                (Some(_), None) => return,
                (None, _) => {}
            },
        }
        self.report_progress(&mut call);
        self.calls.insert(id, call);
    }

    /// Puts a finished plan to the person, or commits it if it needs no yes.
    fn on_planned(
        &mut self,
        key: &SessionKey,
        caller: Caller,
        began: Timestamp,
        planning: &Planning,
        planned: Planned,
    ) {
        if planning.was_asked && planned.plan.writes_unasked() {
            return self.wire.fail(&caller, CHANGED_SINCE_ASKED);
        }
        let asks = planned.plan.needs_approval();
        if asks && let Err(refusal) = self.sessions.require_room_to_ask(key, &caller) {
            return self.wire.fail(&caller, &refusal);
        }
        match self.sessions.for_questions(key, &caller) {
            Some(session) if asks => {
                let (signature, random) = (planning.signature.clone(), self.runtime.random());
                session.ask(&mut self.wire, caller, signature, planned, random, self.now);
            }
            Some(_) => self.start_commit(key, caller, began, planned),
            None => self.fail_write(&caller, &ToolError::bug()),
        }
    }

    fn on_committed(&mut self, caller: &Caller, outcome: Result<Reply>) {
        match outcome {
            Ok(reply) => self.succeed(caller, reply),
            // A commit that broke off cannot say how far it got.
            Err(error) if error.kind == ErrorKind::Bug => {
                self.fail_write(caller, &error.after(Written::Unknown));
            }
            Err(error) => self.fail_write(caller, &error),
        }
    }

    fn report_progress(&mut self, call: &mut RunningCall) {
        if call.next_progress().is_some_and(|due| due <= self.now)
            && let (progress, Some(caller)) = (call.progress(), &mut call.caller)
        {
            let seconds = self.now.since(call.began).as_secs();
            let doing = progress
                .as_deref()
                .unwrap_or("Waiting for the calendar server");
            let text = format!("{doing} ({seconds} s)");
            self.wire.progress(caller, &text);
            call.last_progress = self.now;
        }
    }

    fn succeed(&mut self, caller: &Caller, reply: Reply) {
        match reply.render(self.config.reader, self.result_limit(caller.room)) {
            Ok(rendered) => self.wire.succeed(caller, rendered.preface, &rendered.json),
            Err(error) => self.fail(caller, &error),
        }
    }

    fn fail(&mut self, caller: &Caller, error: &ToolError) {
        self.wire
            .fail(caller, &self.config.render(&error.message()));
    }

    /// Fails the call of a tool that writes, and says what has become of the calendar.
    fn fail_write(&mut self, caller: &Caller, error: &ToolError) {
        self.wire
            .fail(caller, &self.config.render(&error.with_outcome()));
    }

    /// Steps a machine until it waits or ends, and passes its requests on. It gives the machine's
    /// result if it has ended.
    fn run<T>(&mut self, id: MachineId, machine: &mut Stepper<T>) -> Option<Result<T>> {
        let sender = |request| Sender {
            machine: id,
            request,
        };
        loop {
            match machine.poll(self.now) {
                Need::Send(own_id, request) => self.traffic.enqueue(sender(own_id), request),
                Need::File(own_id, request) => {
                    let id = self.traffic.on_disk(Some(sender(own_id)));
                    self.outputs.push_back(Output::File(id, request));
                }
                Need::Cache(own_id, request) => {
                    let id = self.traffic.on_disk(Some(sender(own_id)));
                    self.outputs.push_back(Output::Cache(id, request));
                }
                Need::Wait => return None,
                Need::Done(result) => return Some(result),
            }
        }
    }
}
