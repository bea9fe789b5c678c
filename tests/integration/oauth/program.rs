//! OAuth in the built binary: its commands, its files, and what it lets through.

use crate::program::{Home, Program, account_section, assert_mentions, files_in};
use crate::streamable_http::creation;
use crate::streamable_http::socket::{MODERN, RunningServer, SERVE, TOKEN, discovery, request};
use crate::support::oauth::{BASE, Tokens, authorization_query, form, parameter, redemption};
use crate::support::{HttpReply, Route, outcome};
use caldav_mcp::oauth::MAX_BODY_BYTES;
use regex::Regex;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

/// The owner of a server for the demo, whose files are all in one new home directory.
struct Owner(Home);

impl Owner {
    fn new() -> Self {
        Self(Home::new())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.0.path().join(name)
    }

    fn without_history(&self) -> Program {
        let program = self.0.program().given("--demo");
        program
            .with("CALDAV_HTTP_URL", BASE)
            .with("CALDAV_GRANTS_DIR", self.path("grants"))
    }

    fn program(&self) -> Program {
        self.without_history()
            .with("CALDAV_HISTORY_DIR", self.path("history"))
    }

    fn serve(&self) -> RunningServer {
        RunningServer::without_token(self.program())
    }

    /// Pairs with these options, and signs a client in.
    fn sign_in(&self, server: &RunningServer, options: &[&str]) -> Tokens {
        let printed = self.program().given("pair").run(options).success();
        redeem(server, &approve(server, &pairing_code_in(&printed)))
    }
}

fn pairing_code_in(printed: &str) -> String {
    let pattern = Regex::new(r"(\w{4}-){3}\w{4}").unwrap();
    pattern.find(printed).unwrap().as_str().to_owned()
}

fn post(server: &RunningServer, target: &str, body: &str) -> HttpReply {
    let head = format!(
        "Host: calendar.example.test\r\nContent-Length: {}",
        body.len()
    );
    let text = format!("POST {target} HTTP/1.1\r\n{head}\r\n\r\n{body}");
    server.send(&text).reply()
}

/// Submits the consent page, and gives the authorization code.
fn approve(server: &RunningServer, pairing_code: &str) -> String {
    let target = format!("/authorize?{}", authorization_query(&[]));
    let reply = post(server, &target, &format!("pairing_code={pairing_code}"));
    parameter(reply.header("location").unwrap(), "code").unwrap()
}

fn redeem(server: &RunningServer, code: &str) -> Tokens {
    Tokens::from(&post(server, "/token", &redemption(code, &[]))).unwrap()
}

fn refresh(server: &RunningServer, token: &str) -> Result<Tokens, String> {
    let fields = [("grant_type", "refresh_token"), ("refresh_token", token)];
    Tokens::from(&post(server, "/token", &form(&fields, &[])))
}

fn status(server: &RunningServer, token: &str) -> u16 {
    server
        .send(&discovery().replace(TOKEN, token))
        .reply()
        .status
}

fn can_write(server: &RunningServer, token: &str) -> bool {
    let text = request(&MODERN, &creation().request(Route::Retry, 1));
    let mut socket = server.send(&text.replace(TOKEN, token));
    let reply = socket.reply();
    let refusal = outcome(&socket.finish(reply)).err();
    refusal
        .inspect(|text| assert_mentions(text, &["may only read"]))
        .is_none()
}

#[test]
fn grants_survive_a_restart_and_a_revocation_holds_from_the_next_request() {
    let owner = Owner::new();
    let first = owner.serve();
    let writer = owner.sign_in(&first, &[]);
    let reader = owner.sign_in(&first, &["--read-only"]);
    drop(first);
    let server = owner.serve();
    assert!(can_write(&server, &writer.access) && !can_write(&server, &reader.access));

    let listed = owner.program().run(&["grants"]).success();
    let lines: Vec<_> = listed.lines().collect();
    assert_mentions(lines[0], &["ID", "Last used"]);
    assert_mentions(lines[1], &["127.0.0.1:4000", "read, write"]);
    assert!(lines.len() == 3 && !lines[2].contains("write"), "{listed}");

    let text = discovery().replace(TOKEN, &writer.access);
    let mut socket = server.send(&text);
    assert_eq!(socket.reply().status, 200);
    let revoke = ["grants", "revoke", lines[1].split(' ').next().unwrap()];
    assert_mentions(&owner.program().run(&revoke).success(), &["is revoked"]);
    socket.write(&text);
    assert_eq!(socket.reply().status, 401);
    assert_eq!(
        refresh(&server, &writer.refresh).unwrap_err(),
        "invalid_grant"
    );
    assert_eq!(status(&server, &reader.access), 200);
    assert_mentions(
        &owner.program().run(&revoke).error(),
        &["no grant with that id"],
    );
}

#[test]
fn write_access_needs_history_both_at_pairing_and_in_the_server() {
    let owner = Owner::new();
    let server = owner.serve();
    let printed = owner.without_history().run(&["pair"]).success();
    assert_mentions(
        &printed,
        &["read only, because history is off", "CALDAV_HISTORY_DIR"],
    );
    let reader = redeem(&server, &approve(&server, &pairing_code_in(&printed)));
    assert!(!can_write(&server, &reader.access));

    let writer = owner.sign_in(&server, &[]);
    let forgetful = RunningServer::without_token(owner.without_history());
    assert!(!can_write(&forgetful, &writer.access));
}

#[test]
fn a_grant_can_be_listed_and_revoked_whatever_is_wrong_with_an_account() {
    let top = format!("http_url = '{BASE}'\ngrants_dir = 'kept'\nhistory_dir = 'history'\n");
    let account = account_section("a", "https://dav.example.test/");
    let good = format!("{top}{account}");
    let owner = Owner(Home::with_settings(&good));
    let program = || owner.0.program();
    let server = RunningServer::without_token(program());
    for broken in [
        good.replace("password = 'secret'", "password_file = 'missing'"),
        good.replace("'secret'", "without quotes"),
        good.replace("username", "usrename"),
        good.replace("https://dav", "ftp://dav"),
        format!("{top}password = 1\n{account}"),
        format!("{good}{account}"),
    ] {
        fs::write(owner.0.settings_path(), &good).unwrap();
        let pairing_code = pairing_code_in(&program().run(&["pair"]).success());
        let token = redeem(&server, &approve(&server, &pairing_code)).access;
        fs::write(owner.0.settings_path(), broken).unwrap();
        program().run(&["tools"]).error();

        let id = token.split('.').next().unwrap();
        assert_mentions(&program().run(&["grants"]).success(), &[id, "read, write"]);
        program().run(&["grants", "revoke", id]).success();
        assert_eq!(status(&server, &token), 401);
    }
    let of_variables = program().with("CALDAV_URL", "no address");
    of_variables
        .with("CALDAV_PASSWORD_FILE", "missing")
        .run(&["grants"])
        .success();
}

#[test]
fn the_list_shows_the_access_that_a_grant_has_now() {
    let owner = Owner::new();
    let server = owner.serve();
    let pairing_code = pairing_code_in(&owner.program().run(&["pair"]).success());
    let code = approve(&server, &pairing_code);
    assert_mentions(&owner.program().run(&["grants"]).success(), &["none yet"]);
    redeem(&server, &code);
    for (variable, value, access) in [
        ("CALDAV_HISTORY_DIR", "", "read (history is off)"),
        ("CALDAV_READ_ONLY", "true", "read (read-only mode is on)"),
        ("CALDAV_HTTP_URL", "", "none (OAuth is off)"),
        (
            "CALDAV_HTTP_URL",
            "https://other.example.test",
            &format!("none (made for {BASE}/mcp)"),
        ),
    ] {
        let listed = owner.program().with(variable, value).run(&["grants"]);
        assert_mentions(&listed.stderr, &["may allow more"]);
        assert_mentions(&listed.success(), &[access]);
    }
    assert_eq!(owner.program().run(&["grants"]).stderr, "");
}

#[test]
fn a_revocation_for_a_reused_secret_is_logged_once_and_without_it() {
    let owner = Owner::new();
    let mut server = owner.serve();
    let pairing_code = pairing_code_in(&owner.program().run(&["pair"]).success());
    let code = approve(&server, &pairing_code);
    redeem(&server, &code);
    let first = owner.sign_in(&server, &[]).refresh;
    // So many refreshes end the grace of the first token.
    (0..65).fold(first.clone(), |token, _| {
        refresh(&server, &token).unwrap().refresh
    });
    for _ in 0..2 {
        assert_eq!(post(&server, "/token", &redemption(&code, &[])).status, 400);
        assert!(refresh(&server, &first).is_err());
    }

    let mut log = String::new();
    server.child.kill().unwrap();
    server.stderr.read_to_string(&mut log).unwrap();
    let lines: Vec<_> = log
        .lines()
        .filter(|line| line.contains("revoked"))
        .collect();
    assert_eq!(lines.len(), 2, "{log}");
    for (line, secret, kind) in [
        (lines[0], code, "authorization code"),
        (lines[1], first, "refresh token"),
    ] {
        let parts: Vec<_> = secret.split('.').collect();
        assert_mentions(line, &[parts[0], "127.0.0.1:4000", kind]);
        assert!(!log.contains(parts[2]));
    }
}

#[cfg(unix)]
#[test]
fn grants_that_other_users_can_reach_get_a_warning() {
    use std::os::unix::fs::PermissionsExt;
    for (name, mode, advice) in [
        ("grants/demo/grants.json", 0o644, "chmod 600"),
        ("grants/demo", 0o777, "chmod 700"),
    ] {
        let owner = Owner::new();
        assert_eq!(owner.program().run(&["pair"]).stderr, "");
        fs::set_permissions(owner.path(name), fs::Permissions::from_mode(mode)).unwrap();
        let report = owner.program().run(&["check"]).success();
        assert_mentions(&report, &["WARN   Grants", advice, "read the warnings"]);
        for command in [
            &["serve", "--http", "no address"][..],
            &["grants"],
            &["pair"],
        ] {
            assert_mentions(&owner.program().run(command).stderr, &["Warning", advice]);
        }
    }
}

#[test]
fn check_says_whether_oauth_is_on_and_tests_its_settings() {
    let owner = Owner::new();
    let check = |variable, value| owner.program().with(variable, value).run(&["check"]);
    assert_mentions(&check("CALDAV_HTTP_URL", "").success(), &["OAuth: off"]);
    assert!(!owner.path("grants").exists());
    let on = format!("OAuth: on at {BASE}/mcp\n");
    assert_mentions(
        &check("CALDAV_HTTP_URL", BASE).success(),
        &[&on, "ok     Grants"],
    );
    assert_mentions(
        &check("CALDAV_HISTORY_DIR", "").success(),
        &["/mcp, read-only"],
    );
    let file = owner.0.write("file", "");
    for (variable, value) in [
        ("CALDAV_HTTP_URL", "http://calendar.example.test"),
        ("CALDAV_HTTP_REDIRECTS", "app.example.test"),
        ("CALDAV_GRANTS_DIR", file.to_str().unwrap()),
    ] {
        assert_mentions(
            &check(variable, value).failed_report(),
            &["FAILED", variable],
        );
    }
}

#[test]
fn the_static_token_works_beside_oauth_and_only_if_it_is_set() {
    let owner = Owner::new();
    let both = RunningServer::start(owner.program());
    let tokens = owner.sign_in(&both, &[]);
    assert_eq!(
        [status(&both, TOKEN), status(&both, &tokens.access)],
        [200; 2]
    );
    let only_oauth = owner.serve();
    assert_eq!(
        [status(&only_oauth, TOKEN), status(&only_oauth, "")],
        [401; 2]
    );

    let only_static = RunningServer::start(owner.program().with("CALDAV_HTTP_URL", ""));
    assert_eq!(status(&only_static, &tokens.access), 401);
    for path in ["/register", "/authorize", "/token"] {
        assert_eq!(post(&only_static, path, "").status, 404);
    }
}

#[test]
fn the_endpoints_check_the_names_and_the_size_and_a_token_counts_only_in_its_header() {
    let owner = Owner::new();
    let server = owner.serve();
    let send = |line: &str, headers: &str| {
        let text = format!("{line} HTTP/1.1\r\n{headers}\r\n\r\n");
        server.send(&text).reply()
    };
    let metadata = "GET /.well-known/oauth-authorization-server";
    assert_eq!(send(metadata, "Host: localhost").last()["issuer"], BASE);
    assert_eq!(send(metadata, "Host: other.example.test").status, 403);
    for (origin, expected) in [
        (BASE, 400),
        ("https://other.example.test", 403),
        ("null", 403),
    ] {
        let headers = format!("Host: localhost\r\nOrigin: {origin}");
        assert_eq!(send("POST /authorize", &headers).status, expected);
    }
    for path in ["/register", "/authorize", "/token"] {
        assert_eq!(post(&server, path, &" ".repeat(MAX_BODY_BYTES)).status, 400);
        // The refusal does not wait for the body.
        let headers = format!("Host: localhost\r\nContent-Length: {}", MAX_BODY_BYTES + 1);
        assert_eq!(send(&format!("POST {path}"), &headers).status, 413);
    }
    let chunk = format!("2000\r\n{}\r\n", " ".repeat(0x2000)).repeat(3);
    let chunked = format!("Host: localhost\r\nTransfer-Encoding: chunked\r\n\r\n{chunk}0");
    assert_eq!(send("POST /token", &chunked).status, 413);

    let token = owner.sign_in(&server, &[]).access;
    let reply = send(&format!("GET /mcp?access_token={token}"), "Host: localhost");
    assert_eq!(reply.status, 401);
    assert_mentions(reply.header("www-authenticate").unwrap(), &[BASE]);
    let foreign = format!("Host: other.example.test\r\nAuthorization: Bearer {token}");
    assert_eq!(send("POST /mcp", &foreign).status, 403);
}

#[test]
fn no_secret_reaches_the_log_the_trace_or_the_disk_and_the_trace_replays() {
    let owner = Owner::new();
    let traced = owner.program().with("CALDAV_TRACE", owner.path("traces"));
    let mut server = RunningServer::without_token(traced);
    let pairing_code = pairing_code_in(&owner.program().run(&["pair"]).success());
    let code = approve(&server, &pairing_code);
    let first = redeem(&server, &code);
    let second = refresh(&server, &first.refresh).unwrap();
    assert!(can_write(&server, &second.access));
    assert!(!can_write(
        &server,
        &owner.sign_in(&server, &["--read-only"]).access
    ));

    let mut seen = String::new();
    server.child.kill().unwrap();
    server.stderr.read_to_string(&mut seen).unwrap();
    let trace = &files_in(&owner.path("traces"))[0];
    seen += &fs::read_to_string(trace).unwrap();
    let stored = fs::read_to_string(owner.path("grants/demo/grants.json")).unwrap();
    for secret in [
        pairing_code,
        code,
        first.access,
        first.refresh,
        second.access,
        second.refresh,
    ] {
        let secret = secret.rsplit('.').next().unwrap();
        assert!(
            !seen.contains(secret) && !stored.contains(secret),
            "{secret}"
        );
    }
    let key = &serde_json::from_str::<serde_json::Value>(&stored).unwrap()["grants"][0]["key"];
    assert!(key.is_array() && !seen.contains(&key.to_string()));
    Program::new()
        .run(&["replay", trace.to_str().unwrap()])
        .success();
}

#[cfg(target_os = "linux")]
#[test]
fn the_grants_are_private_and_by_default_in_the_data_directory() {
    use std::os::unix::fs::MetadataExt;
    let owner = Owner::new();
    owner
        .program()
        .with("CALDAV_GRANTS_DIR", "")
        .run(&["pair"])
        .success();
    let directory = owner.path(".local/share/caldav-mcp/grants/demo");
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().mode() & 0o777;
    assert_eq!(mode(&directory), 0o700);
    assert_eq!(
        files_in(&directory).iter().map(mode).collect::<Vec<_>>(),
        [0o600; 2]
    );
}

#[test]
fn grants_that_cannot_be_read_let_nobody_in_and_are_left_as_they_are() {
    let owner = Owner::new();
    let server = owner.serve();
    let tokens = owner.sign_in(&server, &[]);
    let path = owner.path("grants/demo/grants.json");
    let good = fs::read_to_string(&path).unwrap();
    for (content, fault) in [
        (&good[..good.len() - 1], "is damaged"),
        (r#"{"format": 2}"#, "newer caldav-mcp"),
    ] {
        fs::write(&path, content).unwrap();
        assert_eq!(status(&server, &tokens.access), 503);
        for command in [&["pair"][..], &["grants"], &SERVE] {
            assert_mentions(
                &owner.program().run(command).error(),
                &["grants.json", fault],
            );
        }
        let report = owner.program().run(&["check"]).failed_report();
        assert_mentions(&report, &["FAILED Grants", fault]);
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
    }
    fs::write(&path, good).unwrap();
    assert_eq!(status(&server, &tokens.access), 200);
}

#[test]
fn a_faulty_setting_is_named_with_its_fix() {
    let owner = Owner::new();
    let file = owner.0.write("file", "");
    for (variable, value, command, fault) in [
        ("CALDAV_HTTP_URL", "", &["pair"][..], "is not set"),
        (
            "CALDAV_HTTP_URL",
            "http://calendar.example.test",
            &SERVE,
            "https://",
        ),
        (
            "CALDAV_HTTP_REDIRECTS",
            "app.example.test",
            &SERVE,
            "Item 1",
        ),
        ("CALDAV_HTTP_TOKEN", "short", &SERVE, "fewer than 32"),
        (
            "CALDAV_GRANTS_DIR",
            file.to_str().unwrap(),
            &SERVE,
            "belongs to you",
        ),
    ] {
        let error = owner.program().with(variable, value).run(command).error();
        assert_mentions(&error, &[variable, fault]);
    }
}

#[test]
fn a_grant_for_the_demo_is_none_for_the_real_calendar() {
    let owner = Owner::new();
    owner.sign_in(&owner.serve(), &[]);
    let listed = owner.program().run(&["grants"]).success();
    let id = listed.lines().nth(1).unwrap().split(' ').next().unwrap();
    let real = (owner.0.program())
        .with("CALDAV_HTTP_URL", BASE)
        .with("CALDAV_GRANTS_DIR", owner.path("grants"));
    assert!(!real.run(&["grants"]).success().contains(id));
}
