//! `login` against servers on loopback, with all answers on the command line.

mod logout;
mod nextcloud;
#[cfg(target_os = "linux")]
mod on_a_terminal;

use crate::loopback::{BASIC, ClosedPort, Mock, respond, web_page};
use crate::program::{Finished, Home, account_section, assert_mentions, files_in};
use caldav_mcp::sim::Dav;
use caldav_mcp::{Request, Response};
use std::io::{self, Write};
use std::net::TcpListener;
use std::{fs, thread};

/// A site with CalDAV for alice:secret, which begins at `entrance`. Every other path is a web page.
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

/// Checks that a login failed with these phrases, showed no password and saved nothing.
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
fn one_login_is_not_added_again_under_another_host_name() {
    let server_with = |title: &str| {
        let mut dav = Dav::default();
        let event = format!(
            "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nSUMMARY:{title}\nDTSTART:20200106T090000Z\n\
             RRULE:FREQ=WEEKLY\nATTENDEE:mailto:ada@example.test\nEND:VEVENT\nEND:VCALENDAR\n"
        );
        dav.put("work", "a.ics", event);
        Mock::caldav(dav)
    };
    let (home, mock, other) = (Home::new(), server_with("Choir"), server_with("Swim"));
    for url in [&mock.url, &other.url] {
        assert_eq!(log_in(&home, "secret", &[url]).stderr, "");
    }
    // With this address, the saved account shows the event otherwise than the new one would.
    let with_address = "[accounts.alice]\nuser_email = \"ada@example.test\"\n";
    let before = home.settings().replace("[accounts.alice]\n", with_address);
    assert_ne!(before, home.settings());
    std::fs::write(home.settings_path(), &before).unwrap();
    let again = log_in(
        &home,
        "secret",
        &[&mock.url.replace("127.0.0.1", "localhost")],
    );
    assert_mentions(&again.stderr, &["The account alice has this login already"]);
    assert_eq!((again.code, home.settings()), (Some(1), before));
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

/// A server that redirects every request to `other`.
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
        "# Mine\r\nview   = 'full' # short\r\n\r\n[accounts.work] # desk\r\n\
         url = \"{}\" # here\r\nusername = \"alice\"\r\n\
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
