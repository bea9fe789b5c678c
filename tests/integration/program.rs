//! Runs the built binary as a shell or an MCP host would.

use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

pub struct Program(Command);

impl Program {
    /// With an empty environment, but for what Windows needs to open a socket.
    pub fn new() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_caldav-mcp"));
        command.env_clear().envs(std::env::var_os("SystemRoot").map(|path| ("SystemRoot", path)));
        Self(command)
    }

    pub fn logged_in(url: &str) -> Self {
        Self::new().with("CALDAV_URL", url).with("CALDAV_USERNAME", "alice").with("CALDAV_PASSWORD", "secret")
    }

    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(variable, value);
        self
    }

    pub fn run(mut self, arguments: &[&str]) -> Finished {
        let output = self.0.args(arguments).stdin(Stdio::null()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Starts the server and completes the handshake.
    pub fn serve(mut self) -> Host {
        let mut child = self.0.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut host = Host { stdin: child.stdin.take(), stdout: child.stdout.take().map(BufReader::new), child };
        let client = json!({"name": "test", "version": "1"});
        host.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        assert!(host.receive()["result"]["serverInfo"].is_object());
        host
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    /// What is on stderr, after exit code 1 with nothing on stdout.
    #[track_caller]
    pub fn error(self) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{self:?}");
        self.stderr
    }

    /// What is on stdout, after exit code 1.
    #[track_caller]
    pub fn failed_report(self) -> String {
        assert_eq!(self.code, Some(1), "{self:?}");
        self.stdout
    }
}

/// The host's ends of the pipes. Setting one to `None` closes it.
pub struct Host {
    pub child: Child,
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<BufReader<ChildStdout>>,
}

impl Host {
    pub fn write(&mut self, text: &str) {
        self.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) {
        self.write(&format!("{}\n", json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})));
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.as_mut().unwrap().read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        crate::support::outcome(&self.receive())
    }

    #[track_caller]
    pub fn assert_serving(&mut self) {
        self.request("ping", json!({}));
        assert_eq!(self.receive(), json!({"jsonrpc": "2.0", "id": "ping", "result": {}}));
    }

    #[track_caller]
    pub fn close(mut self) {
        self.stdin = None;
        assert!(self.child.wait().unwrap().success());
    }
}

pub fn files_in(directory: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
}
