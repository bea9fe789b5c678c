//! The whole MCP server as one state machine.

use super::phase::{Life, Phase, Running};
use crate::calendar::zone::Zone;
use crate::config::{Config, ConfigError};
use crate::dav::{Failure, Response};
use crate::machine::account::Account;
use crate::machine::cache::Cache;
use crate::machine::history::{Batch, History};
use crate::machine::present::SeriesTexts;
use crate::machine::runtime::{
    Answer, FileResult, Input, Output, RequestId, Runtime, Timestamp, Traffic,
};
use crate::machine::session::{Ending, Sessions};
use crate::machine::tools::{self, Catalog};
use crate::mcp::Wire;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

/// Hosts send SIGTERM two seconds after closing our input.
const GRACE_MILLIS: i64 = 1_500;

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
pub struct Server {
    pub(super) config: Rc<Config>,
    pub(super) viewer: Zone,
    pub(super) runtime: Rc<Runtime>,
    pub(super) catalog: Catalog,
    pub(super) cache: Rc<RefCell<Cache>>,
    pub(super) series_texts: Rc<RefCell<SeriesTexts>>,
    pub(super) history: Option<Rc<History>>,
    pub(super) accounts: Rc<[Rc<Account>]>,
    pub(super) wire: Wire,
    pub(super) sessions: Sessions,
    /// By the number of their current machine, so in the order they came.
    pub(super) calls: BTreeMap<u64, Running>,
    pub(super) machines_started: u64,
    pub(super) traffic: Traffic,
    pub(super) outputs: VecDeque<Output>,
    pub(super) now: Timestamp,
    pub(super) life: Life,
}

impl Server {
    /// `seed` is the source of every UID and confirmation token, so it must be fresh randomness.
    pub fn new(config: Config, seed: [u8; 32]) -> Result<Self, ConfigError> {
        let catalog = Catalog::new(&config)?;
        let viewer = Zone::named(&config.timezone).ok_or_else(|| {
            ConfigError(
                "CALDAV_TIMEZONE is not a known time zone. Set it to a name such as Europe/Berlin."
                    .to_owned(),
            )
        })?;
        Ok(Self {
            runtime: Rc::new(Runtime::new(seed, config.caches_on_disk)),
            wire: Wire::new(tools::instructions(&viewer), catalog.page()),
            sessions: Sessions::new(&config),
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
        self.sessions.expire(&mut self.wire, self.now);
        match input {
            Input::Line(line) if line.len() <= Input::MAX_LINE => self.on_line(&line),
            Input::Line(_) | Input::LineTooLong => self.wire.refuse_long_line(),
            Input::ClientRequest(stream, request) => self.on_request(stream, &request),
            Input::Hangup(stream) => self.on_hangup(stream),
            Input::Http(id, outcome) => self.on_http(id, outcome),
            Input::ClockSet(wall) => self.runtime.skew.set(wall.0.saturating_sub(self.now.0)),
            Input::File(id, result) => self.on_file(id, result),
            Input::Closed if self.life == Life::Serving => {
                self.life = Life::Closing(self.now.plus_millis(GRACE_MILLIS))
            }
            Input::Closed | Input::Timeout => {}
        }
        self.advance();
        self.wire.streams.keep_alive(self.now.0);
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        let line = self.wire.next_line().map(Output::Line);
        line.or_else(|| {
            self.wire
                .streams
                .next_part()
                .map(|(stream, part)| Output::ClientResponse(stream, part))
        })
        .or_else(|| self.outputs.pop_front())
    }

    /// When to send [`Input::Timeout`] if nothing else has happened.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        let of_calls = self.calls.values().flat_map(|call| {
            let (deadline, grace) = match (&call.phase, self.life) {
                (Phase::Planning { machine, .. }, Life::Closing(until)) => {
                    (machine.poll_timeout(), Some(until))
                }
                (Phase::Planning { machine, .. }, _) => (machine.poll_timeout(), None),
                (Phase::Committing(machine), _) => (machine.poll_timeout(), None),
            };
            [deadline, grace, call.next_progress()]
        });
        let keep_alive = self.wire.streams.next_keep_alive().map(Timestamp);
        let others = [
            self.sessions.next_expiry(),
            keep_alive,
            self.runtime.pending_saves.due(),
            self.traffic.poll_timeout(self.now),
        ];
        of_calls.chain(others).flatten().min()
    }

    fn on_http(&mut self, id: RequestId, outcome: Result<Response, Failure>) {
        let status = outcome.as_ref().ok().map(|response| response.status);
        let Some(sent) = self.traffic.http_answered(id, status) else {
            return;
        };
        if let Some(account) = self.account(sent.account.name()) {
            account.note_outcome(&sent, &outcome, self.now);
        }
        let stops_others = outcome.as_ref().is_ok_and(Response::may_stop_others);
        self.answer(sent.sender, Answer::Http(outcome));
        if stops_others {
            // First its sender draws the consequences for the account.
            self.step_all();
            self.traffic
                .hand_back()
                .into_iter()
                .for_each(|sender| self.answer(sender, Answer::HandedBack));
        }
    }

    fn on_file(&mut self, id: RequestId, result: FileResult) {
        match (self.traffic.disk_answered(id), &self.history) {
            (Some(sender), _) => self.answer(sender, Answer::File(result)),
            (None, Some(history)) => history.expiry.note_answer(id),
            (None, None) => {}
        }
    }

    fn account(&self, name: Option<&str>) -> Option<&Rc<Account>> {
        self.accounts
            .iter()
            .find(|account| account.config.id.name() == name)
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
            for caller in self.stop_planning(|_| true) {
                let text = match caller.stream() {
                    Some(_) => {
                        "The server was stopped before this call was done. Nothing was changed. Call again once it is back."
                    }
                    None => {
                        "The client closed the connection before this call was done. Nothing was changed."
                    }
                };
                self.wire.fail(&caller, text);
            }
        }
        self.step_all();
        self.traffic.note_latest_machine(self.machines_started);
        while let Some((id, request)) = self.traffic.release(self.now, |(key, id)| {
            self.calls.get(&key).is_some_and(|call| call.awaits(id))
        }) {
            self.account(request.account.name())
                .into_iter()
                .for_each(|account| account.note_request(self.now));
            self.outputs.push_back(Output::Http(id, request));
        }
        if let Some(history) = &self.history {
            let is_ending = self.life != Life::Serving && self.calls.is_empty();
            let batch = if is_ending { Batch::Rest } else { Batch::Next };
            self.outputs.extend(
                history
                    .expiry
                    .removals(batch, || self.traffic.on_disk(None)),
            );
        }

        // A host may kill the process soon after it has closed it.
        if self
            .runtime
            .pending_saves
            .due()
            .is_some_and(|due| due <= self.now || self.life != Life::Serving)
        {
            let saves = self.runtime.pending_saves.take_saves();
            self.outputs
                .extend(saves.map(|save| Output::Cache(self.traffic.on_disk(None), save)));
        }

        if let Life::Closing(_) = self.life {
            self.sessions
                .end_questions(&mut self.wire, Ending::ServerStopped);
            if self.calls.is_empty() {
                self.life = Life::Ended;
                self.outputs.push_back(Output::Exit);
            }
        }
    }
}
