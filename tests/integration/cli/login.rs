//! `login` and `logout`, against servers on loopback.

use crate::loopback::{BASIC, ClosedPort, Mock, respond, web_page};
use crate::program::{Finished, Home, account_section, assert_mentions, files_in};
use caldav_mcp::sim::Dav;
use caldav_mcp::{Request, Response};
use serde_json::json;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::{fs, thread};

/// CalDAV for alice:secret, to be entered at `entrance`. Every other path is a web page.
fn site(entrance: &'static str) -> Mock {
    let mut dav = Dav::default();
    Mock::new(move |request| {
        let is_dav = request.url == entrance
            || request.url.starts_with("/principals/")
            || request.url.starts_with("/calendars/");
        let mut inner = request.clone();
        if request.url == entrance {
            inner.url = "/".to_owned();
        }
        match request.header("authorization") {
            _ if !is_dav => web_page(200, "Welcome"),
            Some(BASIC) => respond(&mut dav, &inner),
            _ => Response::new(401).with_header("WWW-Authenticate", "Basic realm=\"x\""),
        }
    })
}

fn log_in(home: &Home, password: &str, arguments: &[&str]) -> Finished {
    home.program().fed(
        password,
        &[
            &["login", "--username", "alice", "--password-stdin"],
            arguments,
        ]
        .concat(),
    )
}

fn has_credentials(request: &Request) -> bool {
    request.header("authorization").is_some()
}

#[track_caller]
fn assert_refused(home: &Home, finished: &Finished, phrases: &[&str]) {
    let all = format!("{}{}", finished.stdout, finished.stderr);
    assert_mentions(&all, phrases);
    assert!(
        finished.code == Some(1) && !all.contains("CALDAV_") && !all.contains("hunter2"),
        "{finished:?}"
    );
    assert!(files_in(home.0.path()).is_empty());
}

#[test]
fn a_first_login_makes_a_private_file_that_switches_everything_on() {
    let (home, mock) = (Home::new(), site("/"));
    let printed = log_in(&home, "secret\n", &[&mock.url, "--name", "work"]).success();
    assert_mentions(
        &printed,
        &[
            "ok     Login",
            "Saved the account work",
            "claude mcp add --scope user",
            "codex",
            "gemini",
        ],
    );
    assert!(
        !printed.contains("secret") && printed.contains("Work (events, tasks, journal entries)"),
        "{printed}"
    );
    assert_mentions(
        &home.settings(),
        &[
            "version = 1",
            "\ntimezone = ",
            "show_titles = true",
            "[accounts.work]",
        ],
    );
    #[cfg(unix)]
    for (path, mode) in [
        (home.settings_path(), 0o600),
        (home.settings_path().with_file_name(""), 0o700),
    ] {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777,
            mode
        );
    }
    assert_mentions(
        &home.program().run(&["check"]).success(),
        &["work:/calendars/alice/work/", "All is well"],
    );
    assert_mentions(
        &home.program().run(&["tools"]).success(),
        &["undo_change", "apply_changes"],
    );
    assert!(home.program().run(&["call", "list_events"]).json()["days"].is_array());
}

#[test]
fn a_new_or_empty_file_gets_the_zone_that_the_shell_has() {
    let mock = site("/");
    for (home, zone) in [
        (Home::new(), "Asia/Tokyo"),
        (Home::with_settings("\n"), ":Asia/Tokyo"),
    ] {
        let arguments = [
            "login",
            &mock.url,
            "--username",
            "alice",
            "--password-stdin",
        ];
        home.program()
            .with("TZ", zone)
            .fed("secret", &arguments)
            .success();
        assert_mentions(
            &home.settings(),
            &["timezone = \"Asia/Tokyo\"", "history_dir"],
        );
    }
}

#[test]
fn a_new_file_does_not_make_a_setting_of_utc_as_the_last_resort() {
    let (mock, home) = (site("/"), Home::new());
    let arguments = [
        "login",
        &mock.url,
        "--username",
        "alice",
        "--password-stdin",
    ];
    assert_mentions(
        &home
            .program()
            .with("TZ", "")
            .fed("secret", &arguments)
            .stderr,
        &["times are in UTC"],
    );
    assert_mentions(
        &home
            .program()
            .with("TZ", "Asia/Tokyo")
            .run(&["check"])
            .success(),
        &["times in Asia/Tokyo"],
    );
}

#[test]
fn a_wrong_path_behind_a_login_is_told_from_a_wrong_password() {
    let mock = Mock::new(|request| match request.header("authorization") {
        Some(BASIC) => Response::new(403),
        _ => Response::new(401).with_header("WWW-Authenticate", "Basic realm=\"x\""),
    });
    let (home, page, advice) = (
        Home::new(),
        format!("{}typo/", mock.url),
        format!("log in with {} instead", mock.url),
    );
    assert_refused(&home, &log_in(&home, "secret", &[&page]), &[&advice]);
    assert!(!log_in(&home, "wrong", &[&page]).stderr.contains(&advice));
}

#[test]
fn one_login_is_not_added_twice_under_another_name_or_address() {
    let (home, mock, other) = (Home::new(), site("/"), site("/"));
    for url in [&mock.url, &other.url, &mock.url] {
        assert_eq!(log_in(&home, "secret", &[url]).stderr, "");
    }
    let before = home.settings();
    let one_calendar = format!("{}calendars/alice/work/", mock.url);
    for arguments in [
        &[&mock.url, "--name", "work"][..],
        &[&mock.url, "--name", "alice-2"],
        &[&one_calendar],
    ] {
        let again = log_in(&home, "secret", arguments);
        assert_mentions(
            &again.stderr,
            &[
                "The account alice has this login already",
                "Nothing was saved",
            ],
        );
        assert_eq!((again.code, &home.settings()), (Some(1), &before));
    }
}

#[test]
fn one_user_may_add_different_calendars_as_accounts_of_their_own() {
    let (home, mock) = (Home::new(), site("/"));
    for calendar in ["work", "home"] {
        let url = format!("{}calendars/alice/{calendar}/", mock.url);
        let added = log_in(&home, "secret", &[&url, "--name", calendar]);
        assert_eq!((added.code, added.stderr.as_str()), (Some(0), ""));
    }
}

#[test]
fn an_account_that_may_be_the_same_but_does_not_answer_gets_a_warning() {
    let mock = site("/");
    let old = account_section("old", &format!("{}principals/alice/", mock.url));
    let home = Home::with_settings(old.replace("secret", "outdated"));
    let added = log_in(&home, "secret", &[&mock.url]);
    assert_mentions(&added.stderr, &["same server and user name", "logout old"]);
    added.success();
}

#[test]
fn logout_takes_the_accounts_calendars_out_of_the_other_settings() {
    let rest = "[accounts.ab]\n";
    let home = Home::with_settings(format!(
        "default_calendar = 'a:work'\nnot_busy = ['a', 'ab:home', 'a:/x/', 'Holidays']\n{rest}[accounts.a]\n"
    ));
    home.program().run(&["logout", "a"]).success();
    assert_eq!(
        home.settings(),
        format!("not_busy = [\"ab:home\", \"Holidays\"]\n{rest}")
    );
}

#[test]
fn any_page_of_a_server_leads_to_its_calendars() {
    for (page, entrance) in [
        (
            "cloud/index.php/apps/calendar/dayGridMonth/now?a=b#c",
            "/cloud/remote.php/dav/",
        ),
        ("apps/files/", "/remote.php/dav/"),
        ("baikal/html/admin/?/users/", "/baikal/html/dav.php/"),
        ("SOGo/so/alice/Calendar/view#!/calendar/week", "/SOGo/dav/"),
        ("radicale/.web/index.html", "/radicale/"),
        ("", "/.well-known/caldav"),
    ] {
        let (home, mock) = (Home::new(), site(entrance));
        log_in(&home, "secret", &[&format!("{}{page}", mock.url)]).success();
        assert_mentions(
            &home.settings(),
            &[&format!("url = \"{}{}\"", mock.url, &entrance[1..])],
        );
        assert_eq!(
            mock.requests()
                .into_iter()
                .find(has_credentials)
                .unwrap()
                .url,
            entrance
        );
    }
}

/// An address without a scheme, whose port answers a TLS handshake in plain HTTP.
fn plain_port() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")?;
        io::copy(&mut stream, &mut io::sink())
    });
    address
}

#[test]
fn a_failure_names_its_cause_and_saves_nothing() {
    let (home, closed, mock) = (Home::new(), ClosedPort::new(), site("/"));
    let (website, untrusted) = (
        Mock::new(|_| web_page(200, "Welcome")),
        Mock::caldav_over_tls(Dav::default()),
    );
    let circle = Mock::new(|_| Response::new(302).with_header("Location", "/again"));
    for (url, password, cause) in [
        (&mock.url, "hunter2", "Check the user name and the password"),
        (&mock.url, "\n", "stdin is empty"),
        (&closed.url, "hunter2", "Could not connect"),
        (&website.url, "hunter2", "No calendar server was found"),
        (&circle.url, "hunter2", "No calendar server was found"),
        (&untrusted.url, "hunter2", "add --insecure-tls"),
        (&plain_port(), "hunter2", "start the address with http://"),
    ] {
        assert_refused(
            &home,
            &log_in(&home, password, &[url]),
            &[cause, "Nothing was saved"],
        );
    }
    assert!(!website.requests().iter().any(has_credentials));
    let misnamed = log_in(&home, "hunter2", &[&mock.url, "--name", "My work"]);
    assert_mentions(&misnamed.usage_error(), &["a-z"]);
    assert_refused(
        &home,
        &home.program().run(&["login"]),
        &["mail address", "icloud"],
    );
    assert_refused(
        &home,
        &home.program().run(&["login", &mock.url]),
        &["--username"],
    );
    assert_refused(
        &home,
        &home.program().run(&["login", &mock.url, "--username", "a"]),
        &["--password-stdin"],
    );
    assert_eq!(home.program().run(&["--demo", "login"]).code, Some(2));
}

fn pointing_to(other: &Mock) -> Mock {
    let location = other.url.clone();
    Mock::new(move |_| Response::new(301).with_header("Location", &location))
}

#[test]
fn another_origin_is_not_contacted_without_consent() {
    let (home, other) = (Home::new(), site("/"));
    assert_refused(
        &home,
        &log_in(&home, "hunter2", &[&pointing_to(&other).url]),
        &[&other.url, "If you trust it"],
    );
    assert_eq!(other.connections(), 0);
}

#[test]
fn logging_in_again_replaces_the_secret_and_keeps_every_other_line() {
    let mock = site("/");
    let before = format!(
        "# Mine\r\nview   = 'full' # short\r\n\r\n[accounts.work] # desk\r\nurl = \"{}\" # here\r\nusername = \"alice\"\r\n\
         # Renew in May\r\npassword = \"old\"\r\ncalendars = ['work']\r\n",
        mock.url
    );
    for arguments in [&["--name", "work"][..], &[&mock.url]] {
        let home = Home::with_settings(&before);
        assert_eq!(log_in(&home, "wrong", arguments).code, Some(1));
        assert_eq!(home.settings(), before);
        assert_mentions(
            &log_in(&home, "secret", arguments).success(),
            &["Replaced the account work"],
        );
        assert_eq!(home.settings(), before.replace("\"old\"", "\"secret\""));
    }
}

#[test]
fn a_read_only_account_can_join_a_file_that_allows_tools_that_write() {
    let (home, mock) = (
        Home::with_settings("allow_tools = ['list_events', 'create_event']\n"),
        site("/"),
    );
    assert_mentions(
        &log_in(&home, "secret", &[&mock.url, "--read-only"]).success(),
        &["Saved the account"],
    );
}

#[test]
fn a_login_says_when_it_takes_the_place_of_a_password_file() {
    let mock = site("/");
    let home = Home::with_settings(format!(
        "[accounts.work]\nurl = '{}'\nusername = 'alice'\npassword_file = 'old'\n",
        mock.url
    ));
    assert_mentions(
        &log_in(&home, "secret", &["--name", "work"]).stderr,
        &["no longer read"],
    );
}

#[test]
fn another_server_gets_another_name_and_no_switch_of_the_one_it_replaces() {
    let (home, first, second) = (
        Home::new(),
        Mock::caldav_over_tls(Dav::default()),
        site("/"),
    );
    log_in(
        &home,
        "pa$ \"word\\'",
        &[&first.url, "--insecure-tls", "--read-only"],
    )
    .success();
    log_in(&home, "secret", &[&second.url]).success();
    assert_mentions(
        &home.settings(),
        &[
            "[accounts.alice]",
            "insecure_tls = true",
            "[accounts.alice-2]",
        ],
    );
    home.program().run(&["check"]).success();
    assert_eq!(
        first.requests().pop().unwrap().header("authorization"),
        Some("Basic YWxpY2U6cGEkICJ3b3JkXCc=")
    );
    let third = site("/");
    log_in(&home, "secret", &[&third.url, "--name", "alice"]).success();
    assert!(
        !home.settings().contains("insecure_tls") && home.settings().contains("read_only = true")
    );
}

#[test]
fn a_faulty_file_stops_the_login_before_any_request() {
    let (home, mock) = (Home::with_settings("version = 2"), site("/"));
    assert_mentions(&log_in(&home, "secret", &[&mock.url]).error(), &["Upgrade"]);
    assert_eq!(mock.connections(), 0);
}

#[test]
fn an_inline_table_of_accounts_stays_valid() {
    let (home, mock) = (
        Home::with_settings("accounts = { old = { token = 'a' } }\n"),
        site("/"),
    );
    log_in(&home, "secret", &[&mock.url]).success();
    home.program().run(&["logout", "old"]).success();
    assert_mentions(
        &home.program().run(&["check"]).success(),
        &["Account alice", "All is well"],
    );
}

#[test]
fn logout_removes_one_account_with_its_secret_and_its_cache() {
    let mock = site("/");
    let kept = format!(
        "cache_dir = '~/cache'\n{}",
        account_section("work-2", &mock.url)
    );
    let home = Home::with_settings(kept.clone() + &account_section("work", &mock.url));
    let files = ["work-2.1.caldav-cache", "work.txt", "work.1.caldav-cache"]
        .map(|name| home.write(&format!("cache/{name}"), ""));
    home.program().run(&["logout", "work"]).success();
    assert_eq!(
        (home.settings(), files_in(&home.0.path().join("cache"))),
        (kept, files[..2].to_vec())
    );
    assert_mentions(
        &home.program().run(&["logout", "work"]).error(),
        &["no account", "work-2"],
    );
}

#[test]
fn logout_leaves_no_draft_and_a_running_server_saves_no_cache_afterwards() {
    let mock = site("/");
    let home = Home::with_settings(format!(
        "cache_dir = '~/cache'\n{}",
        account_section("work", &mock.url)
    ));
    let mut host = home.program().serve();
    host.call("list_events", json!({})).unwrap();
    let drafts = [
        home.write("cache/.caldav-mcp-draft-Ab12Cd", "BEGIN:VEVENT"),
        home.write(
            ".config/caldav-mcp/.caldav-mcp-draft-Ab12Cd",
            "password = 'secret'",
        ),
        home.write(
            ".config/caldav-mcp/.tmpAb12Cd",
            "# Settings of caldav-mcp.\npassword = 'secret'",
        ),
    ];
    home.program().run(&["logout", "work"]).success();
    host.call(
        "create_event",
        json!({"calendar_id": "work", "summary": "Lunch", "start": "2027-01-04"}),
    )
    .unwrap();
    host.call("list_events", json!({"from": "2027-01-01"}))
        .unwrap();
    host.close();
    assert!(
        drafts.iter().all(|draft| !draft.exists())
            && files_in(&home.0.path().join("cache")).is_empty()
    );
}

#[test]
fn logins_at_the_same_time_are_all_saved() {
    let (home, mocks) = (Home::new(), [(); 4].map(|()| site("/")));
    thread::scope(|scope| {
        for url in mocks.iter().map(|mock| &mock.url) {
            scope.spawn(|| log_in(&home, "secret", &[url]).success());
        }
    });
    assert!(
        mocks.iter().all(|mock| home.settings().contains(&mock.url)),
        "{}",
        home.settings()
    );
}

#[test]
#[cfg(unix)]
fn a_link_to_a_file_that_is_not_there_yet_stays_a_link() {
    let (home, mock) = (Home::new(), site("/"));
    fs::create_dir_all(home.settings_path().with_file_name("")).unwrap();
    std::os::unix::fs::symlink("../../dotfiles/caldav.toml", home.settings_path()).unwrap();
    log_in(&home, "secret", &[&mock.url]).success();
    assert!(
        home.settings_path().is_symlink() && home.0.path().join("dotfiles/caldav.toml").is_file()
    );
}

#[test]
fn logout_says_what_stays_behind_but_shows_no_secret_that_was_given_as_a_file() {
    let home = Home::with_settings(
        "history_dir = '~/old'\n[accounts.a]\npassword_file = '~/own.txt'\n[accounts.b]\npassword_file = 'hunter2'",
    );
    home.write("own.txt", "secret");
    assert!(
        !home
            .program()
            .run(&["logout", "b"])
            .success()
            .contains("hunter2")
    );
    home.write("old/a.ics", "");
    assert_mentions(
        &home.program().run(&["logout", "a"]).success(),
        &["own.txt is your own", "changed are still in"],
    );
}

/// Nextcloud's flow in front of a [`site`], which takes no POST. It calls itself `SCHEME://…`, and grants at the second poll.
fn nextcloud(scheme: &'static str, offers_flow: bool) -> String {
    let (listener, site) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        site("/nc/remote.php/dav/"),
    );
    let address = listener.local_addr().unwrap();
    let (base, mut polls) = (format!("{scheme}://{address}/nc"), 0);
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let (head, body) = read_message(&mut stream);
            let answer = |status, body: serde_json::Value| {
                let body = body.to_string();
                (
                    format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n", body.len()),
                    body,
                )
            };
            let (head, body) = if head.starts_with("POST /nc/index.php/login/v2 ") && offers_flow {
                let poll = json!({"token": "a&b", "endpoint": format!("{base}/login/v2/poll")});
                answer(
                    200,
                    json!({"poll": poll, "login": format!("{base}/login/v2/flow/1")}),
                )
            } else if head.starts_with("POST /nc/login/v2/poll ") && body == "token=a%26b" {
                polls += 1;
                let grant = json!({"server": base, "loginName": "alice", "appPassword": "secret"});
                if polls == 2 {
                    answer(200, grant)
                } else {
                    answer(404, json!([]))
                }
            } else if head.starts_with("POST") {
                answer(403, json!([]))
            } else {
                let mut behind = TcpStream::connect(
                    site.url.trim_start_matches("http://").trim_end_matches('/'),
                )
                .unwrap();
                write!(behind, "{head}\r\n{body}").unwrap();
                read_message(&mut BufReader::new(behind))
            };
            write!(stream.get_mut(), "{head}Connection: close\r\n\r\n{body}").unwrap();
        }
    });
    format!("http://{address}/nc/apps/calendar/")
}

fn read_message(stream: &mut BufReader<TcpStream>) -> (String, String) {
    let head: Vec<_> = stream
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = String::new();
    stream
        .take(length.unwrap_or(0))
        .read_to_string(&mut body)
        .unwrap();
    (head.join("\r\n") + "\r\n", body)
}

#[test]
fn nextcloud_makes_the_password_once_the_browser_has_granted_access() {
    let home = Home::new();
    let printed = home
        .program()
        .run(&["login", &nextcloud("http", true)])
        .success();
    assert_mentions(&printed, &["/nc/login/v2/flow/1\n", "Saved the account"]);
    assert_mentions(
        &home.settings(),
        &[
            "/nc/remote.php/dav/\"",
            "username = \"alice\"",
            "password = \"secret\"",
        ],
    );
}

#[test]
fn a_nextcloud_that_misnames_itself_or_has_no_flow_leaves_the_typed_password() {
    for (page, cause) in [
        (nextcloud("https", true), "overwriteprotocol"),
        (nextcloud("http", false), "does not offer"),
    ] {
        let home = Home::new();
        assert_refused(
            &home,
            &home.program().run(&["login", &page]),
            &[cause, "--username"],
        );
        log_in(&home, "secret", &[&page]).success();
    }
}

#[cfg(target_os = "linux")]
mod on_a_terminal {
    use super::*;
    use crate::program::Pty;
    use caldav_mcp::sim::{CalendarProperties, Profile, Quirk};

    const PASSWORD: &str = "Password (not shown): ";

    /// Presses Enter at each question about a first account whose server knows the user's address.
    fn accept_the_proposals(pty: &mut Pty) {
        for prompt in [
            "or family [alice]: ",
            "all or none [none]: ",
            "or none [1]: ",
        ] {
            pty.answer(prompt, "\n");
        }
    }

    fn start_login(home: &Home, url: &str, username: &str) -> Pty {
        let mut pty = Pty::start(
            home,
            &format!("\"$PROGRAM\" login {url} --username {username}"),
        );
        pty.answer_unseen(PASSWORD, "secret\n");
        pty
    }

    /// A server that does not tell the user's address, with the calendars Birthdays, Holidays (a
    /// subscription), Home and Work.
    fn family_server() -> Mock {
        let mut dav = Dav::new(Profile::default().with(&[Quirk::NoAddressSet]));
        dav.add_calendar("birthdays", CalendarProperties::named("Birthdays"));
        dav.add_calendar(
            "holidays",
            CalendarProperties::named("Holidays").subscribed(),
        );
        Mock::caldav(dav)
    }

    /// The calendar in which an event lands that names none.
    fn default_calendar(home: &Home) -> String {
        let event = r#"{"summary": "Walk", "start": "2036-03-04"}"#;
        let created = home.program().run(&["call", "create_event", event]).json();
        let entry = json!({"id": created["id"]}).to_string();
        let found = home.program().run(&["call", "get_event", &entry]).json();
        found["event"]["calendar"].as_str().unwrap().to_owned()
    }

    #[test]
    fn enter_takes_a_sensible_answer_to_each_question() {
        let (home, mock) = (Home::new(), family_server());
        let mut pty = start_login(&home, &mock.url, "ada@example.test");
        for prompt in [
            "[ada]: ",
            "invitations [ada@example.test]: ",
            "all or none [2]: ",
            "or none [3]: ",
        ] {
            pty.answer(prompt, "\n");
        }
        assert_mentions(
            &pty.finish().success(),
            &["  2  Holidays (a subscription)", "Saved the account ada"],
        );
        assert_mentions(
            &home.settings(),
            &[
                r#"user_email = ["ada@example.test"]"#,
                r#"not_busy = ["ada:/calendars/alice/holidays/"]"#,
            ],
        );
        assert_mentions(&home.program().run(&["check"]).success(), &["All is well"]);
        assert_eq!(default_calendar(&home), "ada:/calendars/alice/home/");
    }

    #[test]
    fn an_answer_that_cannot_be_used_is_asked_for_again() {
        let (mock, own) = (family_server(), Mock::caldav(Dav::default()));
        let home = Home::with_settings(format!(
            "default_calendar = 'own:work'\nnot_busy = 'own:home'\n{}",
            account_section("own", &own.url)
        ));
        let mut pty = start_login(&home, &mock.url, "bob");
        for (prompt, keys) in [
            ("[bob]: ", "own\n"),
            ("has that name.", "Büro\n"),
            ("0-9 and -.", "My Partner\n"),
            ("invitations [none]: ", "bob\n"),
            ("or type none.", "Bob <bob@example.test>\n"),
            ("all or none [2]: ", "5\n"),
            ("from 1 to 4.", "work, 2\n"),
            ("keep own:work [keep]: ", "4\n"),
            ("read-only or somebody else's.", "\n"),
        ] {
            pty.answer(prompt, keys);
        }
        pty.finish().success();
        let calendars = "my-partner:/calendars/alice";
        assert_mentions(
            &home.settings(),
            &[
                r#"user_email = ["bob@example.test"]"#,
                &format!(
                    r#"not_busy = ["own:home", "{calendars}/holidays/", "{calendars}/work/"]"#
                ),
            ],
        );
        assert_eq!(default_calendar(&home), "own:/calendars/alice/work/");
    }

    #[test]
    fn renewing_a_password_asks_nothing_else_and_leaving_a_question_saves_nothing() {
        let mock = site("/");
        let home = Home::with_settings(account_section("work", &mock.url));
        let screen = start_login(&home, &mock.url, "alice").finish().success();
        assert_mentions(&screen, &["Replaced the account work"]);

        let home = Home::new();
        let mut pty = start_login(&home, &mock.url, "alice");
        pty.answer("[alice]: ", "\u{4}");
        assert_refused(&home, &pty.finish(), &["Nothing was saved"]);
    }

    #[test]
    fn the_server_is_shown_before_the_password_which_is_not() {
        let (home, mock) = (Home::new(), site("/dav.php/"));
        let mut pty = Pty::start(&home, "\"$PROGRAM\" login");
        pty.answer("Address or provider: ", &format!("{}admin/\n", mock.url));
        pty.answer("User name: ", "alice\n");
        assert_mentions(
            &pty.read_until(PASSWORD),
            &[&format!("server is {}dav.php/", mock.url), "app password"],
        );
        assert!(!mock.requests().iter().any(has_credentials));
        pty.answer_unseen(PASSWORD, "secret\n");
        accept_the_proposals(&mut pty);
        let screen = pty.finish().success();
        assert!(
            screen.contains("User name: alice") && !screen.contains("secret"),
            "{screen}"
        );
        assert_mentions(&home.settings(), &["password = \"secret\""]);
    }

    #[test]
    fn a_password_for_stdin_is_not_shown_either() {
        let (home, mock) = (Home::new(), site("/"));
        let mut pty = Pty::start(
            &home,
            &format!(
                "\"$PROGRAM\" login {} --username alice --password-stdin",
                mock.url
            ),
        );
        pty.answer_unseen(PASSWORD, "secret\n");
        assert!(!pty.finish().success().contains("secret"));
    }

    #[test]
    fn another_origin_needs_a_yes() {
        let (home, other) = (Home::new(), site("/"));
        let first = pointing_to(&other);
        let start = || {
            Pty::start(
                &home,
                &format!("\"$PROGRAM\" login {} --username alice", first.url),
            )
        };
        let mut pty = start();
        pty.answer("[y/N] ", "\n");
        assert_refused(&home, &pty.finish(), &[&other.url]);
        assert_eq!(other.connections(), 0);

        let mut pty = start();
        pty.answer("[y/N] ", "y\n");
        pty.answer_unseen(PASSWORD, "secret\n");
        accept_the_proposals(&mut pty);
        pty.finish().success();
        assert_mentions(&home.settings(), &[&other.url]);
        assert!(!first.requests().iter().any(has_credentials));
    }

    #[test]
    fn giving_up_saves_nothing() {
        let (home, mock) = (Home::new(), site("/"));
        for keys in ["\n", "\u{4}", "hunter2\u{3}"] {
            let mut pty = Pty::start(
                &home,
                &format!("\"$PROGRAM\" login {} --username alice", mock.url),
            );
            pty.answer_unseen(PASSWORD, keys);
            assert_ne!(pty.finish().code, Some(0));
        }
        assert!(files_in(home.0.path()).is_empty() && !mock.requests().iter().any(has_credentials));
    }
}
