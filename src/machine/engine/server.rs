//! The whole MCP server as one state machine.

use super::phase::{CALL_MILLIS, PLANNING_MILLIS, Phase, Running};
use crate::calendar::zone::Zone;
use crate::config::{Config, ConfigError};
use crate::dav::Response;
use crate::machine::account::{Account, Fetcher};
use crate::machine::cache::Cache;
use crate::machine::error::{ErrorKind, Result, ToolError, Written};
use crate::machine::history::History;
use crate::machine::query::Resources;
use crate::machine::runtime::{Answer, Input, Need, Output, RequestId, Runtime, Stepper, Timestamp, Traffic};
use crate::machine::session::{Admission, Session, Signature};
use crate::machine::tool::Checked;
use crate::machine::tools::{self, Catalog};
use crate::machine::view::{SeriesTexts, fitting};
use crate::machine::write::{Commit, Planned};
use crate::mcp::{Caller, Event, Room, ToolCall, Wire};
use serde_json::Value;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

/// Hosts send SIGTERM two seconds after closing our input.
const GRACE_MILLIS: i64 = 1_500;
const MAX_CALLS: usize = 1_024;

const CHANGED_SINCE_ASKED: &str = "Conflict: the question has lapsed, and the entry is no longer what it was about. \
    Nothing was changed. Get the entry again, then decide.";

/// The MCP server, with no I/O: the same inputs at the same times always give the same outputs.
///
/// A driver loops over three steps:
/// 1. Give each thing that happens to [`Self::handle`].
/// 2. Do each [`Output`] that [`Self::poll_output`] gives, until there is none.
/// 3. Wait for a line or a response, at most until [`Self::poll_timeout`]; then the input is [`Input::Timeout`].
///
/// ```
/// use caldav_mcp::{Config, Input, Output, Response, Server, Timestamp};
///
/// let config = Config::from_variables(|name| match name {
///     "CALDAV_URL" => Some("https://dav.example.test/".to_owned()),
///     "CALDAV_TOKEN" => Some("stays with the driver".to_owned()),
///     _ => None,
/// })?;
/// let (mut server, now) = (Server::new(config, [0; 32])?, Timestamp(1_798_200_000_000));
///
/// let hello = r#"{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}"#;
/// server.handle(now, Input::Line(hello.into()));
/// assert!(matches!(server.poll_output(), Some(Output::Line(line)) if line.contains("serverInfo")));
///
/// let call = r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "list_calendars"}}"#;
/// server.handle(now, Input::Line(call.into()));
/// let Some(Output::Http(id, request)) = server.poll_output() else { unreachable!() };
/// assert_eq!(request.url, "https://dav.example.test/");
///
/// server.handle(now, Input::Http(id, Ok(Response::new(401))));
/// assert!(matches!(server.poll_output(), Some(Output::Line(line)) if line.contains("rejected the login")));
///
/// server.handle(now, Input::Closed);
/// assert_eq!(server.poll_output(), Some(Output::Exit));
/// # Ok::<(), caldav_mcp::ConfigError>(())
/// ```
pub struct Engine {
    config: Rc<Config>,
    viewer: Zone,
    pub(super) runtime: Rc<Runtime>,
    pub(super) catalog: Catalog,
    cache: Rc<RefCell<Cache>>,
    series_texts: Rc<RefCell<SeriesTexts>>,
    history: Option<Rc<History>>,
    accounts: Rc<[Rc<Account>]>,
    session: Session,
    /// By the number of their current machine, so in the order they came.
    calls: BTreeMap<u64, Running>,
    machines_started: u64,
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

impl Engine {
    /// `seed` is the source of every UID and confirmation token, so it must be fresh randomness.
    pub fn new(config: Config, seed: [u8; 32]) -> Result<Self, ConfigError> {
        let catalog = Catalog::new(&config)?;
        let viewer = Zone::named(&config.timezone).ok_or_else(|| {
            ConfigError("CALDAV_TIMEZONE is not an IANA zone. Set it to a name such as Europe/Berlin.".to_owned())
        })?;
        Ok(Self {
            runtime: Rc::new(Runtime::new(seed, config.caches_on_disk)),
            session: Session::new(Wire::new(tools::instructions(&viewer), catalog.page()), &config),
            catalog,
            cache: Rc::default(),
            series_texts: Rc::default(),
            history: config.history.then(Rc::default),
            accounts: config.accounts().map(Account::new).map(Rc::new).collect(),
            config: Rc::new(config),
            viewer,
            calls: BTreeMap::new(),
            machines_started: 0,
            traffic: Traffic::default(),
            outputs: VecDeque::new(),
            now: Timestamp(i64::MIN),
            life: Life::Serving,
        })
    }

    /// Takes one input, and advances every call as far as it can.
    pub fn handle(&mut self, now: Timestamp, input: Input) {
        self.now = self.now.max(now);
        self.runtime.tick.update(|tick| tick + 1);
        self.session.expire(self.now);
        match input {
            Input::Line(line) if line.len() <= Input::MAX_LINE => {
                self.session.wire.receive(&line).into_iter().for_each(|event| self.on_event(event))
            }
            Input::Line(_) | Input::LineTooLong => self.session.wire.refuse_long_line(),
            Input::Http(id, outcome) => {
                let stops_others = outcome.as_ref().is_ok_and(Response::may_stop_others);
                self.deliver(id, Answer::Http(outcome));
                if stops_others {
                    // First its sender draws the consequences for the account.
                    self.step_all();
                    self.traffic.hand_back().into_iter().for_each(|sender| self.answer(sender, Answer::HandedBack));
                }
            }
            Input::ClockSet(wall) => self.runtime.skew.set(wall.0.saturating_sub(self.now.0)),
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
        self.session.wire.next_line().map(Output::Line).or_else(|| self.outputs.pop_front())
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
        of_calls.chain([self.session.next_expiry(), self.runtime.stash.due()]).flatten().min()
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::ListTools(caller) => self.session.wire.list_tools(&caller, self.catalog.describe()),
            Event::CallTool(call) => self.on_call(call),
            Event::Cancel { id } => self.cancel(&id),
            Event::Answer { ticket, is_yes } => {
                if let Some((caller, planned)) = self.session.answer(ticket, is_yes) {
                    self.start_commit(caller, self.now, planned);
                }
            }
        }
    }

    fn on_call(&mut self, ToolCall { caller, name, arguments, retry }: ToolCall) {
        let Some(tool) = self.catalog.find(&name) else { return self.session.wire.unknown_tool(&caller) };
        let writes = tool.writes();
        let Checked { arguments, identity, token } = match tool.check(arguments, self.catalog.tools()) {
            Ok(_) if self.calls.len() >= MAX_CALLS => {
                let text = format!("More than the limit of {MAX_CALLS} calls are running. Wait for some to finish.");
                return self.fail(&caller, &ErrorKind::Arguments.error(text), writes);
            }
            Ok(checked) => checked,
            Err(error) => return self.fail(&caller, &error, writes),
        };
        let signature = Signature { tool: tool.name(), arguments: identity };
        match self.session.admit(&caller, &signature, token, retry) {
            Admission::Plan { was_asked } => {
                let millis = if writes { PLANNING_MILLIS } else { CALL_MILLIS };
                let planner = tool.planner(self.lend(caller.room), arguments);
                let machine = Stepper::new(&self.runtime, self.now, millis, planner);
                self.start(caller, self.now, Phase::Planning { machine, signature, writes, was_asked });
            }
            Admission::Commit(planned) => self.start_commit(caller, self.now, *planned),
            Admission::Refused => {}
        }
    }

    /// The user's setting counts before what is known of the host.
    pub(super) fn room(&self, of_host: Option<Room>) -> Option<Room> {
        self.config.max_result_chars.map(Room::for_json).or(of_host)
    }

    pub(super) fn lend(&self, room: Option<Room>) -> Resources {
        Resources {
            room: self.room(room),
            config: Rc::clone(&self.config),
            viewer: self.viewer.clone(),
            cache: Rc::clone(&self.cache),
            series_texts: Rc::clone(&self.series_texts),
            accounts: Rc::clone(&self.accounts),
            undo_stack: Rc::clone(&self.session.undo_stack),
        }
    }

    fn start(&mut self, caller: Caller, began: Timestamp, phase: Phase) {
        self.machines_started += 1;
        self.calls
            .insert(self.machines_started, Running { caller: Some(caller), began, last_progress: self.now, phase });
    }

    fn start_commit(&mut self, caller: Caller, began: Timestamp, planned: Planned) {
        let machine = Stepper::new(&self.runtime, self.now, CALL_MILLIS - (self.now.0 - began.0), |port| {
            let fetcher = Fetcher { accounts: planned.accounts.clone(), port };
            Commit { fetcher, history: self.history.clone(), undo_stack: Rc::clone(&self.session.undo_stack) }
                .run(planned)
        });
        self.start(caller, began, Phase::Committing(machine));
    }

    /// A commit runs on unanswered: stopping it halfway could leave a move half done.
    fn cancel(&mut self, id: &Value) {
        self.session.cancel(id);
        self.calls.retain(|_, call| match call.caller.take_if(|caller| caller.id == *id) {
            Some(caller) => {
                self.session.wire.abandon(&caller);
                matches!(call.phase, Phase::Committing(_))
            }
            None => true,
        });
    }

    fn fail(&mut self, caller: &Caller, error: &ToolError, writes: bool) {
        self.session.wire.fail(caller, &if writes { error.with_outcome() } else { error.to_string() });
    }

    fn deliver(&mut self, id: RequestId, answer: Answer) {
        if let Some(sender) = self.traffic.answered(id) {
            self.answer(sender, answer);
        }
    }

    fn answer(&mut self, (key, own_id): (u64, RequestId), answer: Answer) {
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
                call.caller.iter().for_each(|caller| self.session.wire.fail(caller, text));
            }
        }
        self.step_all();
        let is_awaited = |(key, id)| self.calls.get(&key).is_some_and(|call: &Running| call.awaits(id));
        self.outputs.extend(std::iter::from_fn(|| self.traffic.release(is_awaited)));

        // A host may kill the process soon after it has closed it.
        if self.runtime.stash.due().is_some_and(|due| due <= self.now || self.life != Life::Serving) {
            let saves = self.runtime.stash.take_saves();
            self.outputs.extend(saves.map(|save| Output::Cache(self.traffic.on_disk(None), save)));
        }

        if let Life::Closing(_) = self.life {
            self.session.expire(Timestamp(i64::MAX));
            if self.calls.is_empty() {
                self.life = Life::Ended;
                self.outputs.push_back(Output::Exit);
            }
        }
    }

    fn step_all(&mut self) {
        let mut after = 0;
        while let Some(&key) = self.calls.range(after + 1..).next().map(|(key, _)| key) {
            let releases = self.runtime.locks.releases.get();
            self.step(key);
            // A lock that was released goes to whoever has waited longest.
            after = if self.runtime.locks.releases.get() == releases { key } else { 0 };
        }
    }

    fn step(&mut self, key: u64) {
        let Some(mut call) = self.calls.remove(&key) else { return };
        match &mut call.phase {
            Phase::Planning { machine, signature, writes, was_asked } => {
                match (self.run(key, machine), call.caller.clone()) {
                    (Some(Ok(planned)), Some(caller)) if *was_asked && planned.plan.writes_unasked() => {
                        return self.session.wire.fail(&caller, CHANGED_SINCE_ASKED);
                    }
                    (Some(Ok(planned)), Some(caller)) if self.session.must_ask(&caller, &planned) => {
                        return self.session.ask(caller, signature.clone(), planned, self.runtime.random(), self.now);
                    }
                    (Some(Ok(planned)), Some(caller)) => return self.start_commit(caller, call.began, planned),
                    (Some(Err(error)), Some(caller)) => return self.fail(&caller, &error, *writes),
                    (_, None) => return,
                    (None, _) => {}
                }
            }
            Phase::Committing(machine) => match (self.run(key, machine), &call.caller) {
                (Some(Ok(reply)), Some(caller)) => {
                    let (preface, structured) = fitting::finish(reply, self.room(caller.room));
                    return self.session.wire.succeed(caller, preface, &structured);
                }
                // A commit that broke off cannot say how far it got.
                (Some(Err(error)), Some(caller)) if error.kind == ErrorKind::Bug => {
                    return self.fail(caller, &error.after(Written::Unknown { change_id: None }), true);
                }
                (Some(Err(error)), Some(caller)) => return self.fail(caller, &error, true),
                (Some(_), None) => return,
                (None, _) => {}
            },
        }
        if call.next_progress().is_some_and(|due| due <= self.now)
            && let Some(caller) = &mut call.caller
        {
            self.session.wire.progress(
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
                Need::File(id, request) => {
                    self.outputs.push_back(Output::File(self.traffic.on_disk(Some((key, id))), request))
                }
                Need::Cache(id, request) => {
                    self.outputs.push_back(Output::Cache(self.traffic.on_disk(Some((key, id))), request))
                }
                Need::Wait => return None,
                Need::Done(result) => return Some(result),
            }
        }
    }
}
