//! One life of the engine, with all that went in and came out.

use super::verdict::{Verdict, Violation, ensure, violation};
use caldav_mcp::trace::{Recorder, replay};
use caldav_mcp::{Config, Input, Output, Server, Timestamp};
use fastrand::Rng;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub struct Process {
    pub config: Config,
    seed: [u8; 32],
    /// `None` once it has exited or crashed.
    server: Option<Server>,
    steps: Vec<(Timestamp, Input, Vec<Output>)>,
}

impl Process {
    pub fn start(config: Config, rng: &mut Rng) -> Self {
        let seed = std::array::from_fn(|_| rng.u8(..));
        Self { server: Some(Server::new(config.clone(), seed).unwrap()), config, seed, steps: Vec::new() }
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn is_running(&self) -> bool {
        self.server.is_some()
    }

    pub fn poll_timeout(&self) -> Option<Timestamp> {
        self.server.as_ref()?.poll_timeout()
    }

    pub fn step(&mut self, now: Timestamp, input: Input) -> Result<Vec<Output>, Violation> {
        let server = self.server.as_mut().unwrap();
        let outputs = catch_unwind(AssertUnwindSafe(|| step(server, now, input.clone()))).ok();
        self.steps.push((now, input, outputs.clone().unwrap_or_default()));
        outputs.ok_or_else(|| violation!(NoPanic, "at step {}", self.steps.len()))
    }

    /// Every run is fed to a fresh engine. One in eight goes through the text of a trace, which costs more.
    pub fn check_replay(&self, rng: &mut Rng) -> Verdict {
        if rng.u8(..8) == 0 {
            let report = replay(self.trace().as_bytes()).unwrap();
            ensure!(report.is_exact() && report.steps() == self.steps.len(), ReplaysExactly, "{report}");
            return Ok(());
        }
        let mut fresh = Server::new(self.config.clone(), self.seed).unwrap();
        for (index, (now, input, outputs)) in self.steps.iter().enumerate() {
            ensure!(step(&mut fresh, *now, input.clone()) == *outputs, ReplaysExactly, "step {} differs", index + 1);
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
