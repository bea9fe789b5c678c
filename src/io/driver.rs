//! The part that all event loops share: the engine with its clock, seed and trace, and the threads
//! that do its requests.

use super::cache::CacheDirectory;
use super::disk_worker::{Deliver, DiskWorker};
use super::files::{Directory, create_trace_file};
use super::http_client::{Client, FeedClient};
use super::settings::{Remote, Settings};
use super::system_clock::{Clock, Load};
use super::{Fatal, random_bytes, signals, terminal};
use crate::config::Config;
use crate::dav::{Failure, Request, Response};
use crate::machine::{Input, Output, RequestId, Server, Timestamp};
use crate::setting::{AccountId, Setting, SettingName};
use crate::sim;
use crate::trace::Recorder;
use async_io::Timer;
use smol::channel::Receiver;
use smol::future::FutureExt;
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// What answers the engine's HTTP requests.
enum Backend {
    Network(BTreeMap<AccountId, Arc<Client>>),
    Demo(BTreeMap<AccountId, sim::Dav>),
}

impl Backend {
    fn new(remote: Remote, config: &Config, now: Timestamp) -> Self {
        let Remote::Endpoints(endpoints) = remote else {
            let zone = &config.timezone;
            return Self::Demo(BTreeMap::from([
                (AccountId::UNNAMED, sim::demo(now, zone)),
                (AccountId::named(sim::FAMILY), sim::demo_family(now, zone)),
            ]));
        };
        let clients = endpoints
            .into_iter()
            .map(|(id, endpoint)| (id, Arc::new(Client::new(endpoint, REQUEST_TIMEOUT))));
        Self::Network(clients.collect())
    }
}

/// The trace of this run, which is written as it grows.
struct TraceFile {
    recorder: Recorder,
    file: File,
    /// The setting that asked for the trace, for the warning if it cannot be written.
    setting: SettingName,
}

impl TraceFile {
    fn create(
        directory: &Path,
        config: &Config,
        seed: [u8; 32],
        now: Timestamp,
    ) -> Result<Self, Fatal> {
        let setting = config.name_of(Setting::Trace, None);
        let file = create_trace_file(directory, now).map_err(|error| {
            Fatal(format!(
                "{setting} cannot take a new file: {error}. Name a writable directory, or unset it."
            ))
        })?;
        Ok(Self {
            recorder: Recorder::new(config, seed),
            file,
            setting,
        })
    }
}

/// Runs the engine for a loop. The loop feeds it inputs, and passes its answers on to the client.
pub struct Driver {
    /// Whether the engine has ended, because the client has gone and no write is under way.
    pub has_exited: bool,
    deliver: Deliver,
    server: Server,
    clock: Clock,
    requests_under_way: usize,
    backend: Backend,
    feeds: BTreeMap<AccountId, FeedClient>,
    history: Option<DiskWorker>,
    cache: Option<DiskWorker>,
    trace: Option<TraceFile>,
}

impl Driver {
    /// Starts the engine. Other threads call `deliver` with the outcome of each request, which the
    /// loop must then pass to [`Self::handle`].
    pub fn start(
        settings: Settings,
        deliver: impl Fn(Input) + Send + Sync + 'static,
    ) -> Result<Self, Fatal> {
        let config = &settings.config;
        let seed = random_bytes()?;
        let server = Server::new(config.clone(), seed).map_err(Fatal::within(&settings.global))?;
        let clock = Clock::new();
        let trace = match &settings.trace_directory {
            Some(directory) => Some(TraceFile::create(directory, config, seed, clock.now())?),
            None => None,
        };
        let deliver: Deliver = Arc::new(deliver);
        let history = settings.history_directory.map(|path| {
            let history = Directory(path);
            DiskWorker::start(
                move |request| history.perform(request),
                Arc::clone(&deliver),
            )
        });
        let cache = settings.cache_directory.map(|path| {
            let cache = CacheDirectory {
                directory: Directory(path),
                logins: settings.logins,
            };
            DiskWorker::start(move |request| cache.perform(request), Arc::clone(&deliver))
        });
        let mut driver = Self {
            has_exited: false,
            deliver,
            server,
            backend: Backend::new(settings.remote, config, clock.now()),
            feeds: settings.feeds,
            clock,
            requests_under_way: 0,
            history,
            cache,
            trace,
        };
        // This writes the header, which a new recorder holds already.
        driver.record(|_| {});
        Ok(driver)
    }

    /// Has SIGINT, SIGTERM and SIGHUP act as the end of the input does, so that a write under way
    /// is finished.
    ///
    /// While `may_exit` is true, a signal ends the process at once. That is for a loop which is
    /// blocked on something else, at a time when there can be no write.
    pub fn close_on_signals(
        &self,
        may_exit: impl Fn() -> bool + Send + 'static,
    ) -> Result<(), Fatal> {
        /// The exit code that shells give a program which SIGINT has ended.
        const INTERRUPTED: i32 = 130;
        let deliver = Arc::clone(&self.deliver);
        signals::handle(move || {
            if may_exit() {
                std::process::exit(INTERRUPTED)
            } else {
                deliver(Input::Closed)
            }
        })
        .map_err(|error| Fatal(format!("Signals cannot be handled: {error}.")))
    }

    /// Steps the engine, starts the requests that follow, and gives the lines for the client.
    pub fn handle(&mut self, input: Input) -> Vec<String> {
        let outputs = self.handle_for_any_client(input).into_iter();
        let lines = outputs.filter_map(|output| match output {
            Output::Line(line) => Some(line),
            _ => None,
        });
        lines.collect()
    }

    /// Does what [`Self::handle`] does, but gives the parts of HTTP responses as well as lines.
    pub fn handle_for_any_client(&mut self, input: Input) -> Vec<Output> {
        let mut inputs = VecDeque::from([input]);
        let load = match self.requests_under_way {
            0 => Load::Idle,
            _ => Load::Busy,
        };
        if let Some(wall) = self.clock.notice_change(load) {
            inputs.push_front(Input::ClockSet(wall));
        }
        let mut for_clients = Vec::new();
        while let Some(input) = inputs.pop_front() {
            if matches!(input, Input::Http(..)) {
                self.requests_under_way -= 1;
            }
            for output in self.step(input) {
                if matches!(output, Output::Line(_) | Output::ClientResponse(..)) {
                    for_clients.push(output);
                } else if let Some(answer) = self.perform(output) {
                    inputs.push_back(answer);
                }
            }
        }
        for_clients
    }

    /// Starts what the engine asks for. It gives the answer if that is known at once.
    fn perform(&mut self, output: Output) -> Option<Input> {
        match output {
            Output::Http(id, request) => {
                self.requests_under_way += 1;
                let outcome = self.send(id, request)?;
                Some(Input::Http(id, outcome))
            }
            Output::File(id, request) => DiskWorker::queue(self.history.as_ref(), id, request),
            Output::Cache(id, request) => DiskWorker::queue(self.cache.as_ref(), id, request),
            Output::Exit => {
                self.has_exited = true;
                None
            }
            Output::Line(_) | Output::ClientResponse(..) => None,
        }
    }

    /// Gives the outcome of a request that needs no network. That of any other is delivered later.
    fn send(&mut self, id: RequestId, request: Request) -> Option<Result<Response, Failure>> {
        if let Some(feed) = self.feeds.get(&request.account).cloned() {
            self.in_the_background(id, move || feed.fetch(&request));
            return None;
        }
        let client = match &mut self.backend {
            Backend::Demo(servers) => {
                let server = servers.get_mut(&request.account).ok_or(Failure::NotSent);
                return Some(server.map(|server| server.respond(&request)));
            }
            Backend::Network(clients) => clients.get(&request.account).map(Arc::clone),
        };
        let Some(client) = client else {
            return Some(Err(Failure::NotSent));
        };
        self.in_the_background(id, move || client.send(&request));
        None
    }

    /// Does an exchange on another thread, and delivers its outcome even if the HTTP stack panics.
    fn in_the_background(
        &self,
        id: RequestId,
        exchange: impl FnOnce() -> Result<Response, Failure> + Send + 'static,
    ) {
        let deliver = Arc::clone(&self.deliver);
        smol::unblock(move || {
            let outcome = catch_unwind(AssertUnwindSafe(exchange));
            deliver(Input::Http(
                id,
                outcome.unwrap_or(Err(Failure::Interrupted)),
            ));
        })
        .detach();
    }

    /// Waits until the queued work on disk is done.
    pub fn finish(self) {
        for worker in [self.history, self.cache].into_iter().flatten() {
            worker.finish();
        }
        // The process is about to end, and freeing a large cache would only delay that.
        std::mem::forget(self.server);
    }

    /// How long a loop may wait before it must send [`Input::Timeout`].
    pub fn timeout(&self) -> Option<Duration> {
        Some(self.server.poll_timeout()?.since(self.clock.now()))
    }

    /// The next of `inputs`, or [`Input::Timeout`] if that is due first.
    pub async fn next_input(&self, inputs: &Receiver<Input>) -> Input {
        let timer = self.timeout().map_or_else(Timer::never, Timer::after);
        let timeout = async {
            timer.await;
            Input::Timeout
        };
        async { inputs.recv().await.unwrap_or(Input::Closed) }
            .or(timeout)
            .await
    }

    /// Gives the engine one input, and takes all its outputs. Both go into the trace.
    fn step(&mut self, input: Input) -> Vec<Output> {
        let now = self.clock.now();
        self.record(|recorder| recorder.input(now, &input));
        self.server.handle(now, input);
        let outputs: Vec<_> = std::iter::from_fn(|| self.server.poll_output()).collect();
        self.record(|recorder| recorder.outputs(&outputs));
        outputs
    }

    /// Adds to the trace, if there is one. A full disk ends the trace but not the program, which
    /// may be in the middle of a write.
    fn record(&mut self, add: impl FnOnce(&mut Recorder)) {
        let Some(trace) = &mut self.trace else {
            return;
        };
        add(&mut trace.recorder);
        if let Err(error) = trace.file.write_all(trace.recorder.take().as_bytes()) {
            terminal::warn(&format!(
                "The trace in {} ends here, because it cannot be written: {error}.",
                trace.setting
            ));
            self.trace = None;
        }
    }
}
