//! What both drivers share: the engine with its clock, seed, trace and files.

use super::clock::Clock;
use super::files::{History, create_trace_file};
use super::http::Client;
use super::settings::{Remote, Settings};
use super::{Fatal, terminal};
use crate::dav::{Failure, Request};
use crate::machine::{FileResult, Input, Output, RequestId, Server};
use crate::sim;
use crate::trace::Recorder;
use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// What is left for a driver to do, since it can take long.
pub enum Action {
    Write(String),
    Send(Exchange),
    Exit,
}

/// One HTTP request, to be run on another thread.
pub struct Exchange {
    client: Arc<Client>,
    id: RequestId,
    request: Request,
}

impl Exchange {
    /// Blocks until the answer is there. The engine is owed one even if the HTTP stack panics.
    pub fn run(self) -> Input {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.client.send(&self.request)));
        Input::Http(self.id, outcome.unwrap_or(Err(Failure::Interrupted)))
    }
}

enum Backend {
    Network(Arc<Client>),
    Demo(Box<sim::Dav>),
    Unconfigured,
}

pub struct Core {
    server: Server,
    clock: Clock,
    backend: Backend,
    history: Option<History>,
    trace: Option<(Recorder, File)>,
}

impl Core {
    pub fn start(settings: Settings) -> Result<Self, Fatal> {
        let Settings { config, remote, trace_directory, history_directory } = settings;
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| Fatal(format!("The system gives no random numbers: {error}.")))?;
        let server = Server::new(config.clone(), seed)?;
        let mut clock = Clock::new();
        let backend = match remote {
            Remote::Account(account) => Backend::Network(Arc::new(Client::new(*account, REQUEST_TIMEOUT))),
            Remote::Demo => Backend::Demo(Box::new(sim::demo(clock.now(), &config.timezone))),
            Remote::Unconfigured => Backend::Unconfigured,
        };
        let trace_file =
            trace_directory.map(|path| create_trace_file(&path, clock.now())).transpose().map_err(|error| {
                Fatal(format!("CALDAV_TRACE cannot take a new file: {error}. Name a writable directory, or unset it."))
            })?;
        let trace = trace_file.map(|file| (Recorder::new(&config, seed), file));
        let mut core = Self { server, clock, backend, history: history_directory.map(History), trace };
        core.record(|_header| {});
        Ok(core)
    }

    /// Steps the engine with `input`, and again with every answer that needs no network.
    pub fn handle(&mut self, input: Input) -> Vec<Action> {
        let mut actions = Vec::new();
        let mut inputs = VecDeque::from([input]);
        while let Some(input) = inputs.pop_front() {
            for output in self.step(input) {
                match output {
                    Output::Line(line) => actions.push(Action::Write(line)),
                    Output::Http(id, request) => match &mut self.backend {
                        Backend::Network(client) => {
                            actions.push(Action::Send(Exchange { client: client.clone(), id, request }));
                        }
                        Backend::Demo(dav) => inputs.push_back(Input::Http(id, Ok(dav.respond(&request)))),
                        Backend::Unconfigured => inputs.push_back(Input::Http(id, Err(Failure::NotSent))),
                    },
                    Output::File(id, request) => {
                        let unset = || FileResult::Failed("CALDAV_HISTORY_DIR is not set".to_owned());
                        let result = self.history.as_ref().map_or_else(unset, |history| history.perform(&request));
                        inputs.push_back(Input::File(id, result));
                    }
                    Output::Exit => actions.push(Action::Exit),
                }
            }
        }
        actions
    }

    /// How long a driver may wait before it must send [`Input::Timeout`].
    pub fn patience(&mut self) -> Option<Duration> {
        let millis = self.server.poll_timeout()?.0.saturating_sub(self.clock.now().0);
        Some(Duration::from_millis(millis.max(0).unsigned_abs()))
    }

    fn step(&mut self, input: Input) -> Vec<Output> {
        let now = self.clock.now();
        self.record(|recorder| recorder.input(now, &input));
        self.server.handle(now, input);
        let outputs: Vec<_> = std::iter::from_fn(|| self.server.poll_output()).collect();
        self.record(|recorder| recorder.outputs(&outputs));
        outputs
    }

    /// A full disk ends the trace, not the write that may be under way.
    fn record(&mut self, add: impl FnOnce(&mut Recorder)) {
        let Some((recorder, file)) = &mut self.trace else { return };
        add(recorder);
        if let Err(error) = file.write_all(recorder.take().as_bytes()) {
            terminal::warn(&format!("The trace in CALDAV_TRACE ends here, because it cannot be written: {error}."));
            self.trace = None;
        }
    }
}
