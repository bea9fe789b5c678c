//! The built binary over stdio, and a real server.

use super::login::{Aliases, Login};
use super::{Account, Connection, Variables};
use base64::{Engine, prelude::BASE64_STANDARD};
use http_auth::{PasswordClient, PasswordParams};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;
use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;
use tempfile::TempDir;
use ureq::{Agent, http, tls::TlsConfig};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const TIMEOUT: Duration = Duration::from_secs(70);

const MAKE_CALENDAR: &str = r#"<C:mkcalendar xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"><D:set><D:prop>
    <C:supported-calendar-component-set>
      <C:comp name="VEVENT"/><C:comp name="VTODO"/><C:comp name="VJOURNAL"/>
    </C:supported-calendar-component-set>
    </D:prop></D:set></C:mkcalendar>"#;
const LIST: &str = r#"<D:propfind xmlns:D="DAV:"><D:prop><D:getetag/></D:prop></D:propfind>"#;

const IN_SPRING: &str = r#"<C:calendar-query xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">
    <D:prop><D:getetag/></D:prop><C:filter><C:comp-filter name="VCALENDAR"><C:comp-filter name="VEVENT">
    <C:time-range start="20360301T000000Z" end="20360501T000000Z"/>
    </C:comp-filter></C:comp-filter></C:filter></C:calendar-query>"#;

const TRASH: &str = "trashbin/objects";
const IN_THE_TRASH: &str = r#"<C:calendar-query xmlns:D="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav">
    <D:prop><calendar-uri xmlns="http://nextcloud.com/ns"/></D:prop>
    <C:filter><C:comp-filter name="VCALENDAR"/></C:filter></C:calendar-query>"#;

static ALIASES: LazyLock<Aliases> = LazyLock::new(Aliases::find);
static COLLECTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("href>[^<]*/([^</]+)/</").unwrap());
static HREF: LazyLock<Regex> = LazyLock::new(|| Regex::new("href>[^<]*/([^</]+)</").unwrap());

pub struct RealAccount {
    login: Login,
    agent: Agent,
    history: TempDir,
    calendars: RefCell<Vec<String>>,
    /// The UIDs of meetings of which the server may have left copies and notices in this account.
    meetings: RefCell<Vec<String>>,
}

impl RealAccount {
    pub fn of(user: &str) -> Self {
        #[expect(deprecated, reason = "the provider that the binary is built with")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let is_insecure = std::env::var("CALDAV_INSECURE_TLS").is_ok_and(|value| value == "true");
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider)
            .disable_verification(is_insecure);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .allow_non_standard_methods(true)
            .http_status_as_error(false)
            .max_idle_connections(0)
            .timeout_global(Some(TIMEOUT));
        Self {
            login: Login::of(user),
            meetings: RefCell::default(),
            agent: config.build().into(),
            history: TempDir::new().unwrap(),
            calendars: RefCell::default(),
        }
    }

    /// Sends a request as another client, and returns the status and the body. An empty `name` is
    /// the calendar itself.
    fn request(&self, method: &str, calendar: &str, name: &str, body: &str) -> (u16, String) {
        let path = format!(
            "{}{}",
            self.path_of(calendar),
            utf8_percent_encode(name, ESCAPED)
        );
        let Login {
            user,
            password,
            home,
            ..
        } = &self.login;
        let body = &*ALIASES.to_real(body);
        let send = |authorization: String| {
            let mut request = http::Request::builder()
                .method(method)
                .uri(home.join(&path).unwrap().as_str())
                .header("Authorization", authorization)
                .header(
                    "Content-Type",
                    if method == "PUT" {
                        "text/calendar; charset=utf-8"
                    } else {
                        "text/xml"
                    },
                );
            if method == "PROPFIND" || method == "REPORT" {
                request = request.header("Depth", "1");
            } else if method == "DELETE" {
                request = request
                    .header("Schedule-Reply", "F")
                    .header("X-NC-CalDAV-No-Trashbin", "1");
            }
            self.agent.run(request.body(body).unwrap()).unwrap()
        };
        let mut response = send(format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("{user}:{password}"))
        ));
        if response.status() == 401 {
            let challenge = response.headers()["WWW-Authenticate"].to_str().unwrap();
            let login = PasswordParams {
                username: user,
                password,
                uri: &path,
                method,
                body: None,
            };
            response = send(
                PasswordClient::try_from(challenge)
                    .unwrap()
                    .respond(&login)
                    .unwrap(),
            );
        }
        (
            response.status().as_u16(),
            ALIASES.to_scenario(&response.body_mut().read_to_string().unwrap()),
        )
    }

    fn expect_success(&self, method: &str, calendar: &str, name: &str, body: &str) -> String {
        let (status, reply) = self.request(method, calendar, name, body);
        assert!(
            (200..300).contains(&status),
            "{method} {calendar}/{name} gave {status}: {reply}\n{body}"
        );
        reply
    }

    /// Empties the calendar's trash if it holds that name, since Nextcloud takes no entry of that
    /// name meanwhile.
    fn empty_trash(&self, calendar: &str, name: &str) {
        let Some(stem) = name.strip_suffix(".ics") else {
            return;
        };
        if self
            .request("GET", calendar, &format!("{stem}-deleted.ics"), "")
            .0
            == 200
        {
            let listing = self.expect_success("REPORT", TRASH, "", IN_THE_TRASH);
            let rows = listing
                .split("response>")
                .filter(|row| row.contains(&format!(">{calendar}<")));
            for name in rows.flat_map(members) {
                self.delete(TRASH, &name);
            }
        }
    }

    /// Deletes the scratch calendars, and elsewhere only what holds the UID of a scratch meeting.
    fn clean_up(&self) {
        for calendar in self.calendars.take() {
            self.delete(&calendar, "");
        }
        let meetings = self.meetings.take();
        if meetings.is_empty() {
            return;
        }
        for (collection, name, text) in self.spring() {
            if meetings.iter().any(|uid| text.contains(uid)) {
                self.request("DELETE", &collection, &name, "");
            }
        }
    }

    /// Returns the collection, the name and the unfolded text of all that is dated in spring. That
    /// includes the scheduling inbox.
    fn spring(&self) -> Vec<(String, String, String)> {
        let listing = self.expect_success("PROPFIND", "", "", LIST);
        let mut found = Vec::new();
        for href in COLLECTION.captures_iter(&listing) {
            let collection = &href[1];
            for name in members(&self.request("REPORT", collection, "", IN_SPRING).1) {
                let (_, text) = self.request("GET", collection, &name, "");
                found.push((collection.to_owned(), name, text.replace("\r\n ", "")));
            }
        }
        found
    }
}

/// Returns the names of the entries in a listing.
fn members(listing: &str) -> impl Iterator<Item = String> {
    HREF.captures_iter(listing)
        .map(|href| percent_decode_str(&href[1]).decode_utf8_lossy().into())
}

impl Account for RealAccount {
    fn add_calendar(&self, name: &str) -> String {
        let segment = format!("{name}-{:08x}", getrandom::u32().unwrap());
        self.expect_success("MKCALENDAR", &segment, "", MAKE_CALENDAR);
        self.calendars.borrow_mut().push(segment.clone());
        segment
    }

    fn path_of(&self, calendar: &str) -> String {
        format!("{}{calendar}/", self.login.home.path()).replace("//", "/")
    }

    fn expect_copies_of(&self, uid: String) {
        self.meetings.borrow_mut().push(uid);
    }

    fn everything_in_spring(&self) -> Vec<String> {
        self.spring().into_iter().map(|(.., text)| text).collect()
    }

    fn put(&self, calendar: &str, name: &str, text: &str) {
        self.empty_trash(calendar, name);
        self.expect_success("PUT", calendar, name, text);
    }

    fn get(&self, calendar: &str, name: &str) -> Option<String> {
        match self.request("GET", calendar, name, "") {
            (200, text) => Some(text),
            (404, _) => None,
            (status, reply) => panic!("GET {calendar}/{name} gave {status}: {reply}"),
        }
    }

    fn delete(&self, calendar: &str, name: &str) {
        self.expect_success("DELETE", calendar, name, "");
    }

    fn names(&self, calendar: &str) -> Vec<String> {
        members(&self.expect_success("PROPFIND", calendar, "", LIST))
            .filter(|name| name != calendar)
            .collect()
    }

    fn variables(&self) -> Variables {
        let inherited = ["CALDAV_URL", "CALDAV_INSECURE_TLS"];
        let mut variables: Variables = std::env::vars()
            .filter(|(name, _)| inherited.contains(&&**name))
            .collect();
        variables.insert("CALDAV_USERNAME".to_owned(), self.login.user.clone());
        variables.insert("CALDAV_PASSWORD".to_owned(), self.login.password.clone());
        variables.insert(
            "CALDAV_HISTORY_DIR".to_owned(),
            self.history.path().display().to_string(),
        );
        variables
    }

    fn launch(&self, variables: &Variables) -> Box<dyn Connection> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_caldav-mcp"));
        command.env_clear().env("TZ", "UTC").envs(
            variables
                .iter()
                .map(|(name, value)| (name, ALIASES.to_real(value))),
        );
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some(directory) = std::env::var_os("CALDAV_TRACE") {
            command.env("CALDAV_TRACE", directory);
        }
        let mut child = command.spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            output
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Box::new(Process { child, lines })
    }
}

impl Drop for RealAccount {
    fn drop(&mut self) {
        // A second panic that escaped would abort the other scenarios.
        let is_clean = catch_unwind(AssertUnwindSafe(|| self.clean_up())).is_ok();
        assert!(
            is_clean || std::thread::panicking(),
            "scratch entries may be left in {}",
            self.login.home
        );
    }
}

struct Process {
    child: Child,
    lines: mpsc::Receiver<String>,
}

impl Connection for Process {
    fn send(&mut self, message: &Value) {
        self.child
            .stdin
            .as_ref()
            .unwrap()
            .write_all(ALIASES.to_real(&format!("{message}\n")).as_bytes())
            .unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(
            &ALIASES.to_scenario(
                &self
                    .lines
                    .recv_timeout(TIMEOUT)
                    .expect("caldav-mcp did not answer"),
            ),
        )
        .unwrap()
    }

    fn wait(&mut self, time: Duration) {
        std::thread::sleep(time);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its standard input, which is how a client ends it.
        let status = self.child.wait().unwrap();
        assert!(
            status.success() || std::thread::panicking(),
            "caldav-mcp ended with {status}"
        );
    }
}
