//! The engine joined to a [`Dav`], a [`Disk`], a client and a virtual clock.

use super::client::{Call, Question, Route, outcome};
use super::{Disk, HttpReply};
use caldav_mcp::sim::Dav;
use caldav_mcp::{
    Config, ConfigError, Failure, Input, Output, Request, RequestId, Response, Server, Timestamp,
};
use serde_json::Value;
use std::collections::VecDeque;

/// What the person does when asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    #[default]
    Yes,
    Never,
}

/// What stands between the engine and the CalDAV server.
type Network = Box<dyn FnMut(&mut Dav, &Request) -> Result<Response, Failure>>;

/// One process of the product, with everything around it. The public fields may be read or set at
/// any time.
pub struct Session {
    /// The CalDAV server.
    pub dav: Dav,
    /// The history directory.
    pub disk: Disk,
    /// The cache directory.
    pub cache: Disk,
    pub route: Route,
    pub answer: Answer,
    /// The name that the client gives when it first speaks.
    pub host: &'static str,
    /// How many milliseconds each HTTP request takes.
    pub round_trip: i64,
    /// How many more milliseconds a request for a feed takes, while other requests overtake it.
    pub feed_delay: i64,
    /// For how many more milliseconds the server is busy with a reply, during which it serves no
    /// other. Past 30 s the request times out.
    pub latency: fn(&Response) -> i64,
    /// Every HTTP request so far.
    pub requests: Vec<Request>,
    /// The text of every question that a call was asked.
    pub questions: Vec<String>,
    /// What each request over Streamable HTTP has got so far, by its `StreamId`.
    pub streams: Vec<HttpReply>,
    /// The most HTTP requests that have been open at once.
    pub most_in_flight: usize,
    pub has_exited: bool,
    config: Config,
    server: Server,
    network: Network,
    now: Timestamp,
    /// The open HTTP requests, each with the time at which it reaches the server.
    in_flight: VecDeque<(Timestamp, RequestId, Request)>,
    /// Lines from the engine that nobody has taken yet.
    lines: Vec<String>,
    /// The route for which the handshake was last done.
    greeted_as: Option<Route>,
    last_id: u64,
    restarts: u8,
}

impl Session {
    /// Starts the engine with these variables. `CALDAV_URL` and the login default to those of
    /// `dav`, and any `CALDAV_HISTORY_DIR` stands for [`Session::disk`].
    pub fn new(variables: &[(&str, &str)], dav: Dav, now: Timestamp) -> Result<Self, ConfigError> {
        let config = dav.config(variables)?;
        Ok(Self {
            server: Server::new(config.clone(), [0; 32])?,
            config,
            dav,
            now,
            disk: Disk::default(),
            cache: Disk::default(),
            route: Route::default(),
            answer: Answer::default(),
            host: "sim",
            round_trip: 0,
            feed_delay: 0,
            latency: |_| 0,
            requests: Vec::new(),
            questions: Vec::new(),
            streams: Vec::new(),
            most_in_flight: 0,
            has_exited: false,
            network: Box::new(|dav, request| Ok(dav.respond(request))),
            in_flight: VecDeque::new(),
            lines: Vec::new(),
            greeted_as: None,
            last_id: 0,
            restarts: 0,
        })
    }

    /// Starts a new process on the same account and history directory. Requests in flight are lost.
    pub fn restart(&mut self) -> Result<(), ConfigError> {
        self.restarts = self.restarts.wrapping_add(1);
        self.server = Server::new(self.config.clone(), [self.restarts; 32])?;
        self.in_flight.clear();
        self.lines.clear();
        (self.greeted_as, self.has_exited) = (None, false);
        Ok(())
    }

    /// Restarts with other variables.
    pub fn restart_with(&mut self, variables: &[(&str, &str)]) -> Result<(), ConfigError> {
        self.restart_as(self.dav.config(variables)?)
    }

    pub fn restart_as(&mut self, config: Config) -> Result<(), ConfigError> {
        self.config = config;
        self.restart()
    }

    /// Puts `network` between the engine and the server, to lose, alter or answer requests.
    pub fn intercept(
        &mut self,
        network: impl FnMut(&mut Dav, &Request) -> Result<Response, Failure> + 'static,
    ) {
        self.network = Box::new(network);
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The PUT, DELETE and MOVE requests so far.
    pub fn writes(&self) -> Vec<&Request> {
        self.requests
            .iter()
            .filter(|request| request.method.is_write())
            .collect()
    }

    /// Runs a tool to its end, answering a question as [`Session::answer`] says. Gives its result
    /// or its error text.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        self.call_while_asked(tool, arguments, |_| {})
    }

    /// Runs a tool as [`Session::call`] does, and runs `meanwhile` while the question is open.
    pub fn call_while_asked(
        &mut self,
        tool: &str,
        arguments: Value,
        meanwhile: impl FnOnce(&mut Self),
    ) -> Result<Value, String> {
        outcome(&self.converse(&Call::new(tool, arguments), meanwhile))
    }

    /// Runs a tool as [`Session::call`] does, but gives the whole JSON-RPC reply.
    pub fn reply_to(&mut self, tool: &str, arguments: Value) -> Value {
        self.converse(&Call::new(tool, arguments), |_| {})
    }

    /// Sends all the calls before any HTTP request is answered. None of them may ask a question.
    pub fn call_together(&mut self, calls: &[(&str, Value)]) -> Vec<Result<Value, String>> {
        let ids: Vec<_> = calls
            .iter()
            .map(|(tool, arguments)| self.start(&Call::new(tool, arguments.clone())))
            .collect();
        ids.into_iter()
            .map(|id| outcome(&self.next_message_for(id)))
            .collect()
    }

    /// Sends a request such as `tools/list` and gives the whole JSON-RPC reply.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.next_id();
        self.tell(&self.route.request(id, method, params));
        self.next_message_for(id)
    }

    /// Lets time pass, and gives the lines that nobody has taken yet.
    pub fn advance(&mut self, millis: i64) -> Vec<String> {
        let until = Timestamp(self.now.0.saturating_add(millis));
        while self.step(until) {}
        self.now = self.now.max(until);
        std::mem::take(&mut self.lines)
    }

    /// Hands the engine one input. Its HTTP requests stay in flight until time passes; files are
    /// done at once.
    pub fn feed(&mut self, input: Input) {
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            self.server.handle(self.now, input);
            while let Some(output) = self.server.poll_output() {
                match output {
                    Output::Line(line) => self.lines.push(line),
                    Output::File(id, request) => {
                        inputs.push_back(Input::File(id, self.disk.perform(&request)))
                    }
                    Output::Cache(id, request) => {
                        inputs.push_back(Input::File(id, self.cache.perform(&request)))
                    }
                    Output::ClientResponse(stream, part) => {
                        self.streams[stream.0 as usize].add(part)
                    }
                    Output::Exit => self.has_exited = true,
                    Output::Http(id, request) => {
                        self.requests.push(request.clone());
                        self.put_in_flight(id, request);
                        self.most_in_flight = self.most_in_flight.max(self.in_flight.len());
                    }
                    _ => unreachable!("{output:?} needs a setting that no test makes"),
                }
            }
        }
    }

    /// Queues a request. Those to the CalDAV server keep their order among themselves.
    fn put_in_flight(&mut self, id: RequestId, request: Request) {
        let is_feed = |request: &Request| request.url.starts_with("feed://");
        let delay = if is_feed(&request) {
            self.feed_delay
        } else {
            0
        };
        let due = Timestamp(self.now.0.saturating_add(self.round_trip + delay));
        let overtaken = self
            .in_flight
            .iter()
            .position(|(later, _, other)| due < *later && (is_feed(other) || is_feed(&request)));
        self.in_flight.insert(
            overtaken.unwrap_or(self.in_flight.len()),
            (due, id, request),
        );
    }

    /// Delivers the next reply or timeout. Returns `false` if there is none up to `until`.
    fn step(&mut self, until: Timestamp) -> bool {
        let timeout = self
            .server
            .poll_timeout()
            .filter(|&due| due <= until && !self.has_exited);
        if let Some((due, id, request)) = self
            .in_flight
            .pop_front_if(|(due, ..)| *due <= timeout.unwrap_or(until))
        {
            self.now = self.now.max(due);
            self.dav.now = self.now;
            let reply = (self.network)(&mut self.dav, &request);
            let busy = reply.as_ref().map_or(0, self.latency);
            self.now.0 += busy.min(30_000);
            self.feed(Input::Http(
                id,
                if busy > 30_000 {
                    Err(Failure::Timeout)
                } else {
                    reply
                },
            ));
        } else if let Some(due) = timeout {
            self.now = self.now.max(due);
            self.feed(Input::Timeout);
        } else {
            return false;
        }
        true
    }

    /// Makes a call, answers its question if it has one, and gives the last message.
    fn converse(&mut self, call: &Call, meanwhile: impl FnOnce(&mut Self)) -> Value {
        let id = self.start(call);
        let first = self.next_message_for(id);
        let Some(question) = Question::asked_by(&first) else {
            return first;
        };
        self.questions.push(question.text.clone());
        meanwhile(self);

        let is_still_open = first.get("method").is_some();
        let id = if is_still_open { id } else { self.next_id() };
        let answer = match self.answer {
            Answer::Yes => question.answer(true, call, id),
            Answer::Never => None,
        };
        match answer {
            Some(answer) => self.tell(&answer),
            None if is_still_open => {}
            None => return first,
        }
        self.next_message_for(id)
    }

    /// Sends a call without waiting for its reply, and gives its id.
    fn start(&mut self, call: &Call) -> u64 {
        let id = self.next_id();
        self.tell(&call.request(self.route, id));
        id
    }

    /// Gives the id of the next request, after doing the handshake if the route has changed.
    fn next_id(&mut self) -> u64 {
        if self.greeted_as.replace(self.route) != Some(self.route) {
            let before = self.lines.len();
            for message in self.route.greeting() {
                self.tell(&message);
            }
            self.lines.truncate(before);
        }
        self.last_id += 1;
        self.last_id
    }

    /// Sends a message, with [`Session::host`] as the client's name.
    fn tell(&mut self, message: &Value) {
        let mut message = message.clone();
        for pointer in [
            "/params/clientInfo/name",
            "/params/_meta/io.modelcontextprotocol~1clientInfo/name",
        ] {
            if let Some(name) = message.pointer_mut(pointer) {
                *name = self.host.into();
            }
        }
        self.feed(Input::Line(message.to_string().into_bytes()));
    }

    /// Runs until the engine replies to `id` or opens a dialog. Gives `null` if it never does.
    fn next_message_for(&mut self, id: u64) -> Value {
        let mut seen = 0;
        loop {
            while let Some(line) = self.lines.get(seen) {
                match serde_json::from_str::<Value>(line) {
                    Ok(message)
                        if message
                            .get("method")
                            .map_or(message["id"] == id, |m| m == "elicitation/create") =>
                    {
                        self.lines.remove(seen);
                        return message;
                    }
                    _ => seen += 1,
                }
            }
            if !self.step(Timestamp(i64::MAX)) {
                return Value::Null;
            }
        }
    }
}
