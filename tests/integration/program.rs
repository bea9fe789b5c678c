//! Runs the built binary as a shell or an MCP host would.

use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

pub struct Program(Command);

/// The home of a program that is given no other. No test may create this directory.
const NO_HOME: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-home");

impl Program {
    pub fn new() -> Self {
        Self::through(env!("CARGO_BIN_EXE_caldav-mcp"))
    }

    /// Starts from an empty environment. It gets only a home and a zone that are not the user's, and
    /// what Windows needs to open a socket.
    pub fn through(launcher: &str) -> Self {
        let mut command = Command::new(launcher);
        command
            .env_clear()
            .envs(std::env::var_os("SystemRoot").map(|path| ("SystemRoot", path)));
        Self(command).at_home(Path::new(NO_HOME)).with("TZ", "UTC")
    }

    pub fn at_home(self, home: &Path) -> Self {
        let program = self.with("HOME", home).with("USERPROFILE", home);
        program
            .with("APPDATA", home.join(".config"))
            .with("LOCALAPPDATA", home.join(".cache"))
    }

    pub fn logged_in(url: &str) -> Self {
        Self::new()
            .with("CALDAV_URL", url)
            .with("CALDAV_USERNAME", "alice")
            .with("CALDAV_PASSWORD", "secret")
    }

    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(variable, value);
        self
    }

    pub fn given(mut self, argument: &str) -> Self {
        self.0.arg(argument);
        self
    }

    /// Keeps the program from inheriting an ignored SIGHUP, as it would if the tests themselves ran
    /// under `nohup`.
    #[cfg(unix)]
    #[expect(unsafe_code)]
    pub fn heeding_hangups(mut self) -> Self {
        use std::os::unix::process::CommandExt;
        // SAFETY: `signal` may be called between fork and exec, and SIG_DFL installs no code of ours.
        unsafe {
            self.0.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            });
        }
        self
    }

    pub fn run(self, arguments: &[&str]) -> Finished {
        self.fed("", arguments)
    }

    pub fn fed(mut self, input: &str, arguments: &[&str]) -> Finished {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin
            .write_all(input.as_bytes())
            .and_then(|()| stdin.rewind())
            .unwrap();
        let output = self.0.args(arguments).stdin(stdin).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Starts the program with a pipe for stderr only.
    pub fn spawn(mut self, arguments: &[&str]) -> Child {
        self.0
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Starts the server and completes the handshake.
    pub fn serve(mut self) -> Host {
        let mut child = self
            .0
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut host = Host {
            stdin: child.stdin.take(),
            stdout: child.stdout.take().map(BufReader::new),
            child,
        };
        let client = json!({"name": "test", "version": "1"});
        host.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        assert!(host.receive()["result"]["serverInfo"].is_object());
        host
    }
}

/// An empty home directory.
pub struct Home(pub tempfile::TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_settings(content: impl AsRef<[u8]>) -> Self {
        let home = Self::new();
        home.write(".config/caldav-mcp/config.toml", content);
        home
    }

    /// With mode 0600.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, mut file) = (
            self.0.path().join(name),
            tempfile::NamedTempFile::new_in(&self.0).unwrap(),
        );
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        file.write_all(content.as_ref()).unwrap();
        file.persist(&path).unwrap();
        path
    }

    pub fn settings_path(&self) -> PathBuf {
        self.0.path().join(".config/caldav-mcp/config.toml")
    }

    pub fn settings(&self) -> String {
        fs::read_to_string(self.settings_path()).unwrap()
    }

    pub fn program(&self) -> Program {
        Program::new().at_home(self.0.path())
    }
}

/// Lines for a settings file.
pub fn account_section(name: &str, url: &str) -> String {
    format!("[accounts.{name}]\nurl = '{url}'\nusername = 'alice'\npassword = 'secret'\n")
}

/// The program on a pseudo-terminal, which `script` from util-linux provides.
#[cfg(target_os = "linux")]
pub struct Pty {
    script: Child,
    device: String,
    screen: Vec<u8>,
}

#[cfg(target_os = "linux")]
impl Pty {
    /// `line` is for a shell, in which `$PROGRAM` is the program.
    pub fn start(home: &Home, line: &str) -> Self {
        let program = Program::through("script")
            .at_home(home.0.path())
            .with("TERM", "xterm");
        let mut command = program.with("PROGRAM", env!("CARGO_BIN_EXE_caldav-mcp")).0;
        command.args([
            "--quiet",
            "--return",
            "--command",
            &format!("tty; exec env {line}"),
            "/dev/null",
        ]);
        let script = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pty = Self {
            script,
            device: String::new(),
            screen: Vec::new(),
        };
        pty.read_until("\n");
        pty.device = String::from_utf8(std::mem::take(&mut pty.screen))
            .unwrap()
            .trim()
            .to_owned();
        pty
    }

    /// Gives all that has been shown.
    #[track_caller]
    pub fn read_until(&mut self, text: &str) -> String {
        let mut byte = [0];
        while !self.screen.ends_with(text.as_bytes()) {
            let is_open =
                std::io::Read::read_exact(self.script.stdout.as_mut().unwrap(), &mut byte).is_ok();
            assert!(
                is_open,
                "no {text:?} in: {}",
                String::from_utf8_lossy(&self.screen)
            );
            self.screen.extend(byte);
        }
        String::from_utf8_lossy(&self.screen).into_owned()
    }

    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: &str) {
        self.read_until(prompt);
        self.script
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
    }

    /// The echo goes off just after the prompt, sooner than a person but not than a test can type.
    #[track_caller]
    pub fn answer_unseen(&mut self, prompt: &str, keys: &str) {
        self.read_until(prompt);
        let modes = || {
            Command::new("stty")
                .args(["--all", "--file", &self.device])
                .output()
                .unwrap()
                .stdout
        };
        assert!(
            (0..5_000).any(|_| String::from_utf8_lossy(&modes()).contains(" -echo ")),
            "the echo stays on"
        );
        self.answer(prompt, keys);
    }

    /// All that was shown is in `stdout`.
    pub fn finish(mut self) -> Finished {
        let _keyboard = self.script.stdin.take();
        let output = self.script.wait_with_output().unwrap();
        let stdout = String::from_utf8([self.screen, output.stdout].concat()).unwrap();
        Finished {
            code: output.status.code(),
            stdout,
            stderr: String::new(),
        }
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

    /// What is on stderr, after exit code 2 with nothing on stdout.
    #[track_caller]
    pub fn usage_error(self) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (Some(2), ""), "{self:?}");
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
        self.stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) {
        self.write(&format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        ));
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
        assert_eq!(
            self.receive(),
            json!({"jsonrpc": "2.0", "id": "ping", "result": {}})
        );
    }

    #[track_caller]
    pub fn close(mut self) {
        self.stdin = None;
        assert!(self.child.wait().unwrap().success());
    }
}

pub fn files_in(directory: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
}
