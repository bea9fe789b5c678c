//! The whole MCP server as one state machine.

use super::phase::{Lifecycle, RunningCall};
use crate::calendar::zone::Zone;
use crate::config::{Config, ConfigError, unknown_timezone};
use crate::dav::{Failure, Response};
use crate::machine::account::{Account, FeedReply};
use crate::machine::cache::Cache;
use crate::machine::history::{Batch, History};
use crate::machine::present::SeriesTexts;
use crate::machine::runtime::{
    Answer, FileResult, Input, MachineId, Output, RequestId, Runtime, Sender, Timestamp, Traffic,
};
use crate::machine::session::{Ending, Sessions};
use crate::machine::tools::{self, Catalog};
use crate::mcp::Wire;
use crate::setting::AccountId;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

/// How long reads may go on after the client has gone. Hosts send SIGTERM two seconds after they
/// close our input.
const GRACE_PERIOD: Duration = Duration::from_millis(1_500);

/// The MCP server, with no I/O: the same inputs at the same times always give the same outputs.
///
/// A driver loops over three steps:
/// 1. Give each thing that happens to [`Self::handle`].
/// 2. Do each [`Output`] that [`Self::poll_output`] gives, until there is none.
/// 3. Wait for a line or a response, at most until [`Self::poll_timeout`]; then the input is
///    [`Input::Timeout`].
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
    /// The user's own time zone.
    pub(super) viewer: Zone,
    pub(super) runtime: Rc<Runtime>,
    pub(super) catalog: Catalog,
    pub(super) cache: Rc<Cache>,
    pub(super) series_texts: Rc<RefCell<SeriesTexts>>,
    pub(super) history: Option<Rc<History>>,
    pub(super) accounts: Rc<[Rc<Account>]>,
    /// The file that the command `import` has read.
    pub(super) upload: Option<Rc<Vec<u8>>>,
    pub(super) wire: Wire,
    pub(super) sessions: Sessions,
    /// The running calls by their current machine, and so in the order in which those started.
    pub(super) calls: BTreeMap<MachineId, RunningCall>,
    pub(super) latest_machine: MachineId,
    pub(super) traffic: Traffic,
    pub(super) outputs: VecDeque<Output>,
    pub(super) now: Timestamp,
    pub(super) lifecycle: Lifecycle,
}

impl Server {
    /// Makes a server that has no client yet.
    ///
    /// `seed` is the source of every UID and confirmation token, so it must be fresh randomness.
    pub fn new(config: Config, seed: [u8; 32]) -> Result<Self, ConfigError> {
        let config = Rc::new(config);
        config.check_references_to_accounts()?;
        let catalog = Catalog::new(&config)?;
        let viewer = Zone::named(&config.timezone).ok_or_else(unknown_timezone)?;
        let cache = if config.caches_on_disk {
            Cache::with_directory()
        } else {
            Cache::default()
        };
        Ok(Self {
            runtime: Rc::new(Runtime::new(seed)),
            wire: Wire::new(tools::instructions(&viewer), catalog.page()),
            sessions: Sessions::new(&config),
            catalog,
            cache: Rc::new(cache),
            series_texts: Rc::default(),
            history: config.history.then(Rc::default),
            accounts: config.accounts().map(Account::new).map(Rc::new).collect(),
            config,
            viewer,
            upload: None,
            calls: BTreeMap::new(),
            latest_machine: MachineId::default(),
            traffic: Traffic::default(),
            outputs: VecDeque::new(),
            now: Timestamp::LONG_AGO,
            lifecycle: Lifecycle::Serving,
        })
    }

    /// Takes one input, and advances every call as far as it can.
    pub fn handle(&mut self, now: Timestamp, input: Input) {
        self.now = self.now.max(now);
        self.runtime.count_input();
        self.sessions.expire(&mut self.wire, self.now);
        match input {
            Input::Line(line) if line.len() <= Input::MAX_LINE => self.on_line(&line),
            Input::Line(_) | Input::LineTooLong => self.wire.refuse_long_line(),
            Input::ClientRequest(stream, request) => self.on_request(stream, &request),
            Input::Hangup(stream) => self.on_hangup(stream),
            Input::Http(id, outcome) => self.on_http(id, outcome),
            Input::Upload(file) => self.upload = Some(Rc::new(file)),
            Input::ClockSet(wall) => self.runtime.set_wall_clock(wall, self.now),
            Input::File(id, result) => self.on_file(id, result),
            Input::Closed if self.lifecycle == Lifecycle::Serving => {
                self.lifecycle = Lifecycle::Closing(self.now + GRACE_PERIOD);
                self.runtime.is_closing.set(true);
            }
            Input::Closed | Input::Timeout => {}
        }
        self.advance();
        self.wire.streams.keep_alive(self.now.0);
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        if let Some(line) = self.wire.next_line() {
            return Some(Output::Line(line));
        }
        if let Some((stream, part)) = self.wire.streams.next_part() {
            return Some(Output::ClientResponse(stream, part));
        }
        self.outputs.pop_front()
    }

    /// When to send [`Input::Timeout`] if nothing else has happened.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        let of_calls = self.calls.values().flat_map(|call| {
            let end_of_grace = match self.lifecycle {
                Lifecycle::Closing(until) if !call.is_committing() => Some(until),
                _ => None,
            };
            [call.poll_timeout(), end_of_grace, call.next_progress()]
        });
        let others = [
            self.sessions.next_expiry(),
            self.wire.streams.next_keep_alive().map(Timestamp),
            self.cache.disk.saves_due(),
            self.traffic.poll_timeout(self.now),
        ];
        of_calls.chain(others).flatten().min()
    }

    fn on_http(&mut self, id: RequestId, outcome: Result<Response, Failure>) {
        let status = outcome.as_ref().ok().map(|response| response.status);
        let Some(sent) = self.traffic.http_answered(id, status) else {
            return;
        };
        if let Some(account) = self.account(&sent.account) {
            account.note_outcome(&sent, &outcome, self.now);
            if account.config.is_feed() && !is_awaited(&self.calls, sent.sender) {
                return account.fetches.keep_late_reply(FeedReply {
                    outcome,
                    at: self.now,
                    at_wall: self.runtime.wall_clock(self.now),
                });
            }
        }
        let stops_others = outcome.as_ref().is_ok_and(Response::may_stop_others);
        self.answer(sent.sender, Answer::Http(outcome));
        if stops_others {
            // The sender first draws the consequences for the account, such as a pause. Then the
            // senders of the queued requests decide again whether those may leave.
            self.step_all();
            for sender in self.traffic.hand_back() {
                self.answer(sender, Answer::HandedBack);
            }
        }
    }

    fn on_file(&mut self, id: RequestId, result: FileResult) {
        match (self.traffic.disk_answered(id), &self.history) {
            (Some(sender), _) => self.answer(sender, Answer::File(result)),
            (None, Some(history)) => history.expiry.note_answer(id),
            (None, None) => {}
        }
    }

    fn account(&self, id: &AccountId) -> Option<&Rc<Account>> {
        self.accounts.iter().find(|account| account.id() == id)
    }

    fn answer(&mut self, sender: Sender, answer: Answer) {
        if let Some(call) = self.calls.get_mut(&sender.machine) {
            call.answer(sender.request, answer);
        }
    }

    /// Does all that can be done until the next input.
    fn advance(&mut self) {
        if matches!(self.lifecycle, Lifecycle::Closing(until) if until <= self.now) {
            self.drop_reads();
        }
        self.step_all();
        self.send_requests();
        self.tend_the_disk();
        if let Lifecycle::Closing(_) = self.lifecycle {
            self.sessions
                .end_questions(&mut self.wire, Ending::ServerStopped);
            if self.calls.is_empty() {
                self.lifecycle = Lifecycle::Ended;
                self.outputs.push_back(Output::Exit);
            }
        }
    }

    /// Fails the calls that are not committing, because the process is about to end.
    fn drop_reads(&mut self) {
        for caller in self.stop_planning(|_| true) {
            let text = if caller.stream().is_some() {
                "The server was stopped before this call was done. Nothing was changed. Call again \
                 once it is back."
            } else {
                "The client closed the connection before this call was done. Nothing was changed."
            };
            self.wire.fail(&caller, text);
        }
    }

    /// Lets out all the queued requests that may leave now.
    fn send_requests(&mut self) {
        self.traffic.note_latest_machine(self.latest_machine);
        let is_awaited = |sender| is_awaited(&self.calls, sender);
        while let Some((id, request)) = self.traffic.release(self.now, is_awaited) {
            if let Some(account) = self.account(&request.account) {
                account.note_request(self.now);
            }
            self.outputs.push_back(Output::Http(id, request));
        }
    }

    /// Asks for the work on disk that no call waits for: removing old history, and saving the
    /// cache.
    fn tend_the_disk(&mut self) {
        let is_closing = self.lifecycle != Lifecycle::Serving;
        if let Some(history) = &self.history {
            let is_ending = is_closing && self.calls.is_empty();
            let batch = if is_ending { Batch::Rest } else { Batch::Next };
            let removals = history
                .expiry
                .removals(batch, || self.traffic.on_disk(None));
            self.outputs.extend(removals);
        }
        // A host may kill the process soon after it has closed it, so then no save waits.
        let saves_due = self.cache.disk.saves_due();
        if saves_due.is_some_and(|due| due <= self.now || is_closing) {
            for save in self.cache.disk.take_saves() {
                let id = self.traffic.on_disk(None);
                self.outputs.push_back(Output::Cache(id, save));
            }
        }
    }
}

/// Whether one of the calls still waits for the answer to that request.
fn is_awaited(calls: &BTreeMap<MachineId, RunningCall>, sender: Sender) -> bool {
    let call = calls.get(&sender.machine);
    call.is_some_and(|call| call.awaits(sender.request))
}
