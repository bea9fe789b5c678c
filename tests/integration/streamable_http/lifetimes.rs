//! A write in the built binary outlasts its client and a signal, and the trace of that replays.

use super::creation;
use super::socket::{RunningServer, discovery};
use crate::loopback::Mock;
use crate::program::{Program, assert_mentions, files_in};
use crate::support::Route;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::{fs, thread, time::Duration};

/// The program, with a CalDAV server that holds each write back.
struct HeldWrites {
    server: RunningServer,
    /// Signals that a write has reached the CalDAV server.
    arrived: Receiver<()>,
    /// Lets the CalDAV server answer that write.
    release: Sender<()>,
    traces: tempfile::TempDir,
}

impl HeldWrites {
    fn start() -> Self {
        let (mock, arrived, release) = Mock::holding_writes();
        let traces = tempfile::tempdir().unwrap();
        let server =
            RunningServer::start(Program::logged_in(&mock.url).with("CALDAV_TRACE", traces.path()));
        Self {
            server,
            arrived,
            release,
            traces,
        }
    }

    fn trace(&self) -> PathBuf {
        files_in(self.traces.path()).remove(0)
    }

    /// Waits until the trace holds this text.
    fn wait_for(&mut self, text: &str) {
        while !fs::read_to_string(self.trace()).unwrap().contains(text) {
            assert!(self.server.child.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Replays the trace, and gives its timeline.
    fn replay(&self) -> String {
        Program::new()
            .run(&["replay", "--timeline", self.trace().to_str().unwrap()])
            .success()
    }
}

#[test]
fn a_write_outlasts_its_client() {
    for route in [Route::Dialog, Route::Retry] {
        let mut held = HeldWrites::start();
        let client = held.server.connect(route);
        let socket = held.server.post(&client, &creation().request(route, 1));
        held.arrived.recv().unwrap();
        drop(socket);
        held.wait_for(r#"{"hangup":"#);
        held.release.send(()).unwrap();
        held.wait_for(r#""status":201"#);
        let events = held
            .server
            .post(&client, &super::listing().request(route, 2))
            .reply()
            .last();
        assert_eq!(
            events["result"]["structuredContent"]["events"][0]["summary"],
            "Tea"
        );
        assert_mentions(&held.replay(), &["POST", "hung up", "PUT"]);
    }
}

#[test]
#[cfg(unix)]
fn a_write_outlasts_a_signal_and_is_answered() {
    for signal in ["-TERM", "-INT"] {
        let mut held = HeldWrites::start();
        let client = held.server.connect(Route::Dialog);
        let mut socket = held
            .server
            .post(&client, &creation().request(Route::Dialog, 1));
        let _idle = held.server.open();
        held.arrived.recv().unwrap();
        let kill = format!("kill {signal} {}", held.server.child.id());
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        held.wait_for(r#""event":"closed""#);
        assert_eq!(held.server.send(&discovery()).reply().status, 503);

        held.release.send(()).unwrap();
        let reply = socket.reply();
        assert_eq!(
            socket.finish(reply)["result"]["structuredContent"]["created"],
            true
        );
        assert!(held.server.child.wait().unwrap().success());
        assert_mentions(&held.replay(), &["503", "exit"]);

        let altered = fs::read_to_string(held.trace())
            .unwrap()
            .replace(r#""status":503"#, r#""status":200"#);
        assert!(!caldav_mcp::replay(altered.as_bytes()).unwrap().is_exact());
    }
}
