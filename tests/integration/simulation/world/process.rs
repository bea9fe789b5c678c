//! One life of the engine, with all that went in and came out.

use crate::simulation::checks::verdict::{Verdict, Violation, ensure, violation};
use caldav_mcp::trace::{Recorder, replay};
use caldav_mcp::{Config, Input, Output, RequestId, Server, Timestamp};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// A request whose reply the engine has not had yet.
pub struct OpenRequest {
    pub account: usize,
    /// A call was cancelled, or a time limit ran out, while this request was open. It cannot be
    /// called back.
    pub may_be_abandoned: bool,
}

/// One run of the program, from its start to its exit or crash.
pub struct Process {
    pub in_flight: BTreeMap<RequestId, OpenRequest>,
    /// Its client has closed the connection.
    pub is_closed: bool,
    pub has_crashed: bool,
    config: Config,
    seed: [u8; 32],
    /// The engine, until it has exited or crashed.
    server: Option<Server>,
    /// When it next wants a timeout. Only an input can change that.
    timer: Option<Timestamp>,
    /// Each input so far, with its time and the outputs that it caused.
    steps: Vec<(Timestamp, Input, Vec<Output>)>,
}

impl Process {
    pub fn start(config: Config, rng: &mut Rng) -> Self {
        let seed = std::array::from_fn(|_| rng.u8(..));
        let server = Some(Server::new(config.clone(), seed).unwrap());
        Self {
            in_flight: BTreeMap::new(),
            is_closed: false,
            has_crashed: false,
            config,
            seed,
            timer: server.as_ref().and_then(Server::poll_timeout),
            server,
            steps: Vec::new(),
        }
    }

    pub fn stop(&mut self) {
        (self.server, self.timer) = (None, None);
    }

    pub fn is_running(&self) -> bool {
        self.server.is_some()
    }

    pub fn poll_timeout(&self) -> Option<Timestamp> {
        self.timer
    }

    /// Notes that the engine may have stopped waiting for any of the requests that are open now.
    pub fn abandon_requests(&mut self) {
        for request in self.in_flight.values_mut() {
            request.may_be_abandoned = true;
        }
    }

    /// Gives the engine one input, and returns its outputs. A panic is a violation.
    pub fn step(&mut self, now: Timestamp, input: Input) -> Result<Vec<Output>, Violation> {
        // A timer that is due at once only asks for another turn. One that was set for later is a
        // time limit.
        let is_limit_reached = self
            .poll_timeout()
            .zip(self.steps.last())
            .is_some_and(|(due, (last, ..))| *last < due && due <= now);
        if is_limit_reached {
            self.abandon_requests();
        }
        let server = self.server.as_mut().unwrap();
        let outputs = catch_unwind(AssertUnwindSafe(|| step(server, now, input.clone()))).ok();
        self.timer = outputs.as_ref().and_then(|_| server.poll_timeout());
        self.steps
            .push((now, input, outputs.clone().unwrap_or_default()));
        outputs.ok_or_else(|| violation!(NoPanic, "at step {}", self.steps.len()))
    }

    /// Feeds the run to a fresh engine. One in eight goes through the text of a trace, which costs
    /// more.
    pub fn check_replay(&self, rng: &mut Rng) -> Verdict {
        if rng.u8(..8) == 0 {
            let report = replay(self.trace().as_bytes()).unwrap();
            ensure!(
                report.is_exact() && report.steps() == self.steps.len(),
                ReplaysExactly,
                "{report}"
            );
            return Ok(());
        }
        let mut fresh = Server::new(self.config.clone(), self.seed).unwrap();
        for (index, (now, input, outputs)) in self.steps.iter().enumerate() {
            ensure!(
                step(&mut fresh, *now, input.clone()) == *outputs,
                ReplaysExactly,
                "step {} differs",
                index + 1
            );
        }
        Ok(())
    }

    pub fn save_trace(&self, seed: u64, life: usize) -> PathBuf {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed-{seed}-{life}.jsonl"));
        std::fs::write(&path, self.trace()).unwrap();
        path
    }

    fn trace(&self) -> String {
        let mut recorder = Recorder::new(&self.config, self.seed);
        for (now, input, outputs) in &self.steps {
            recorder.input(*now, input);
            recorder.outputs(outputs);
        }
        recorder.take()
    }
}

fn step(server: &mut Server, now: Timestamp, input: Input) -> Vec<Output> {
    server.handle(now, input);
    std::iter::from_fn(|| server.poll_output()).collect()
}
