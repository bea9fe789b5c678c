//! What the loops share: the engine with its clock, seed and trace, and the threads that do its requests.

use super::cache::CacheDirectory;
use super::disk_worker::DiskWorker;
use super::files::{Directory, create_trace_file};
use super::http_client::Client;
use super::settings::{Remote, Settings};
use super::system_clock::Clock;
use super::{Fatal, signals, terminal};
use crate::dav::{Failure, Request, Response};
use crate::machine::{Input, Output, RequestId, Server};
use crate::setting::AccountId;
use crate::sim;
use crate::trace::Recorder;
use async_io::Timer;
use smol::channel::Receiver;
use smol::future::FutureExt;
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Takes the answer to a request back to the loop, from another thread.
type Deliver = Arc<dyn Fn(Input) + Send + Sync>;

enum Backend {
    /// By the account's name.
    Network(BTreeMap<AccountId, Arc<Client>>),
    Demo(Box<sim::Dav>),
}

pub struct Driver {
    /// The client has gone, and no write is under way.
    pub has_exited: bool,
    deliver: Deliver,
    server: Server,
    clock: Clock,
    requests_under_way: usize,
    backend: Backend,
    history: Option<DiskWorker>,
    cache: Option<DiskWorker>,
    trace: Option<(Recorder, File)>,
}

impl Driver {
    pub fn start(
        settings: Settings,
        deliver: impl Fn(Input) + Send + Sync + 'static,
    ) -> Result<Self, Fatal> {
        let Settings {
            config,
            remote,
            trace_directory,
            history_directory,
            cache_directory,
            logins,
            ..
        } = settings;
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|error| Fatal(format!("The system gives no random numbers: {error}.")))?;
        let server = Server::new(config.clone(), seed)?;
        let clock = Clock::new();
        let backend = match remote {
            Remote::Endpoints(all) => Backend::Network(
                all.into_iter()
                    .map(|(name, endpoint)| {
                        (name, Arc::new(Client::new(endpoint, REQUEST_TIMEOUT)))
                    })
                    .collect(),
            ),
            Remote::Demo => Backend::Demo(Box::new(sim::demo(clock.now(), &config.timezone))),
        };
        let trace_file =
            trace_directory.map(|path| create_trace_file(&path, clock.now())).transpose().map_err(|error| {
                Fatal(format!("CALDAV_TRACE cannot take a new file: {error}. Name a writable directory, or unset it."))
            })?;
        let trace = trace_file.map(|file| (Recorder::new(&config, seed), file));
        let deliver: Deliver = Arc::new(deliver);
        let answers = || {
            let deliver = Arc::clone(&deliver);
            move |input| deliver(input)
        };
        let history = history_directory.map(|path| {
            DiskWorker::start(
                move |request| Directory(path.clone()).perform(request),
                answers(),
            )
        });
        let cache = cache_directory.map(|path| {
            let cache = CacheDirectory {
                directory: Directory(path),
                logins,
            };
            DiskWorker::start(move |request| cache.perform(request), answers())
        });
        let mut driver = Self {
            has_exited: false,
            deliver,
            server,
            clock,
            requests_under_way: 0,
            backend,
            history,
            cache,
            trace,
        };
        driver.record(|_header| {});
        Ok(driver)
    }

    /// Has SIGINT, SIGTERM and SIGHUP act as the end of the input does, so that a write under way is finished.
    /// `may_exit` says that there can be none, and that the loop is not listening.
    pub fn close_on_signals(
        &self,
        may_exit: impl Fn() -> bool + Send + 'static,
    ) -> Result<(), Fatal> {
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
        let line = |output| {
            if let Output::Line(line) = output {
                Some(line)
            } else {
                None
            }
        };
        self.handle_for_any_client(input)
            .into_iter()
            .filter_map(line)
            .collect()
    }

    /// As [`Self::handle`], with the parts of HTTP responses too.
    pub fn handle_for_any_client(&mut self, input: Input) -> Vec<Output> {
        let mut for_clients = Vec::new();
        let clock_set = self
            .clock
            .check(self.requests_under_way == 0)
            .map(Input::ClockSet);
        let mut inputs: VecDeque<_> = clock_set.into_iter().chain([input]).collect();
        while let Some(input) = inputs.pop_front() {
            self.requests_under_way -= usize::from(matches!(input, Input::Http(..)));
            for output in self.step(input) {
                match output {
                    Output::Line(_) | Output::ClientResponse(..) => for_clients.push(output),
                    Output::Http(id, request) => {
                        self.requests_under_way += 1;
                        inputs.extend(
                            self.send(id, request)
                                .map(|outcome| Input::Http(id, outcome)),
                        )
                    }
                    Output::File(id, request) => {
                        inputs.extend(DiskWorker::queue(self.history.as_ref(), id, request))
                    }
                    Output::Cache(id, request) => {
                        inputs.extend(DiskWorker::queue(self.cache.as_ref(), id, request))
                    }
                    Output::Exit => self.has_exited = true,
                }
            }
        }
        for_clients
    }

    /// Gives the outcome if it needs no network. Otherwise that is delivered, even if the HTTP stack panics.
    fn send(&mut self, id: RequestId, request: Request) -> Option<Result<Response, Failure>> {
        match &mut self.backend {
            Backend::Demo(dav) => Some(Ok(dav.respond(&request))),
            Backend::Network(clients) => {
                let Some(client) = clients.get(&request.account) else {
                    return Some(Err(Failure::NotSent));
                };
                let (client, deliver) = (Arc::clone(client), Arc::clone(&self.deliver));
                let exchange = move || catch_unwind(AssertUnwindSafe(|| client.send(&request)));
                smol::unblock(move || {
                    deliver(Input::Http(
                        id,
                        exchange().unwrap_or(Err(Failure::Interrupted)),
                    ))
                })
                .detach();
                None
            }
        }
    }

    /// Waits for the disk. The process is about to end, and freeing a large cache would only delay that.
    pub fn finish(self) {
        self.history
            .into_iter()
            .chain(self.cache)
            .for_each(DiskWorker::finish);
        std::mem::forget(self.server);
    }

    /// How long a loop may wait before it must send [`Input::Timeout`].
    pub fn timeout(&self) -> Option<Duration> {
        let millis = self
            .server
            .poll_timeout()?
            .0
            .saturating_sub(self.clock.now().0);
        Some(Duration::from_millis(millis.max(0).unsigned_abs()))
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
        let Some((recorder, file)) = &mut self.trace else {
            return;
        };
        add(recorder);
        if let Err(error) = file.write_all(recorder.take().as_bytes()) {
            terminal::warn(&format!(
                "The trace in CALDAV_TRACE ends here, because it cannot be written: {error}."
            ));
            self.trace = None;
        }
    }
}
