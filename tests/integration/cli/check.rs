//! Each diagnosis of `caldav-mcp check`.

use crate::loopback::{ClosedPort, Mock, web_page};
use crate::program::{Home, Program, account_section, assert_mentions, files_in};
use caldav_mcp::Response;
use caldav_mcp::sim::{CalendarProperties, Dav, Profile, Quirk};
use tempfile::{NamedTempFile, tempdir};

/// The report of a `check` that must fail for the account at `url`.
fn diagnosis(url: &str) -> String {
    Program::logged_in(url).run(&["check"]).failed_report()
}

#[test]
fn a_working_account_passes_whatever_the_tool_filter() {
    let (mock, history) = (Mock::caldav(Dav::default()), tempdir().unwrap());
    let program = Program::logged_in(&mock.url).with("CALDAV_ALLOW_TOOLS", "list_events");
    let report = program
        .with("CALDAV_HISTORY_DIR", history.path())
        .run(&["check"])
        .success();
    assert_mentions(
        &report,
        &[
            "ok     Login",
            "ok     History",
            "/calendars/alice/work/  Work",
            "All is well",
        ],
    );
    assert!(files_in(history.path()).is_empty());
    assert_mentions(
        &Program::new().run(&["--demo", "check"]).success(),
        &["All is well"],
    );
}

#[test]
fn every_calendar_is_listed_whatever_the_room_in_a_host() {
    let mut dav = Dav::default();
    for number in 0..60 {
        dav.add_calendar(&format!("team-{number}"), CalendarProperties::named("Team"));
    }
    let mock = Mock::caldav(dav);
    let report = Program::logged_in(&mock.url)
        .with("CALDAV_MAX_RESULT_CHARS", "4000")
        .run(&["check"])
        .success();
    assert_eq!(report.matches("/alice/team-").count(), 60);
}

#[test]
fn no_account_fails_the_configuration() {
    assert_mentions(
        &Program::new().run(&["check"]).failed_report(),
        &["FAILED Configuration", "CALDAV_URL"],
    );
}

#[test]
fn a_wrong_password_is_tried_once() {
    let mock =
        Mock::new(|_| web_page(401, "No").with_header("WWW-Authenticate", "Basic realm=\"x\""));
    assert_mentions(
        &diagnosis(&mock.url),
        &[
            "ok     Connection",
            "FAILED Login",
            "CALDAV_PASSWORD",
            "app password",
        ],
    );
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn a_web_page_fails_the_discovery_and_is_not_quoted() {
    let report = diagnosis(&Mock::new(|_| web_page(200, "Welcome")).url);
    assert_mentions(&report, &["FAILED Discovery", "web page", "CALDAV_URL"]);
    assert!(
        !report.contains("Welcome") && !report.contains("ok     Login"),
        "{report}"
    );
}

#[test]
fn a_self_signed_certificate_fails_the_connection() {
    let mock = Mock::caldav_over_tls(Dav::default());
    assert_mentions(
        &diagnosis(&mock.url),
        &["FAILED Connection", "certificate", "CALDAV_INSECURE_TLS"],
    );
    assert_eq!(mock.requests(), []);
}

#[test]
fn an_unreachable_server_fails_the_connection() {
    assert_mentions(
        &diagnosis(&ClosedPort::new().url),
        &["FAILED Connection", "CALDAV_URL"],
    );
}

#[test]
fn a_redirect_to_another_origin_is_named_and_not_followed() {
    let other = Mock::caldav(Dav::default());
    let location = other.url.clone();
    let report =
        diagnosis(&Mock::new(move |_| Response::new(301).with_header("Location", &location)).url);
    assert_mentions(
        &report,
        &[
            "FAILED Discovery",
            other.url.trim_end_matches('/'),
            "CALDAV_URL",
        ],
    );
    assert_eq!(other.connections(), 0);
}

#[test]
fn an_allow_list_entry_that_matches_nothing_fails() {
    let mock = Mock::caldav(Dav::default());
    for list in ["wrok", "home,wrok"] {
        let report = Program::logged_in(&mock.url)
            .with("CALDAV_CALENDARS", list)
            .run(&["check"])
            .failed_report();
        assert_mentions(&report, &["FAILED Allow-list: CALDAV_CALENDARS"]);
    }
}

#[test]
fn read_only_calendars_are_explained_and_fail_only_if_nothing_can_be_written() {
    let mut dav = Dav::default();
    dav.add_calendar("work", CalendarProperties::named("Work").read_only());
    dav.add_calendar("feed", CalendarProperties::named("Feed").subscribed());
    let mock = Mock::caldav(dav);
    let report = Program::logged_in(&mock.url).run(&["check"]).success();
    assert_mentions(
        &report,
        &["ask its owner for write access", "it is a subscription"],
    );
    let limited = || Program::logged_in(&mock.url).with("CALDAV_CALENDARS", "work,feed");
    assert_mentions(
        &limited().run(&["check"]).failed_report(),
        &["No calendar can be written", "CALDAV_READ_ONLY"],
    );
    limited()
        .with("CALDAV_READ_ONLY", "true")
        .run(&["check"])
        .success();
}

#[test]
fn an_account_without_calendars_fails() {
    let mut dav = Dav::default();
    dav.remove_calendar("work");
    dav.remove_calendar("home");
    assert_mentions(
        &diagnosis(&Mock::caldav(dav).url),
        &["FAILED", "no calendar"],
    );
}

#[test]
fn an_unwritable_history_directory_fails() {
    let file = NamedTempFile::new().unwrap();
    let report = Program::new()
        .with("CALDAV_HISTORY_DIR", file.path())
        .run(&["--demo", "check"])
        .failed_report();
    assert_mentions(&report, &["FAILED History", "CALDAV_HISTORY_DIR"]);
}

#[test]
#[cfg(unix)]
fn a_history_directory_with_room_for_empty_files_alone_fails() {
    let history = tempdir().unwrap();
    let limited = [
        "-c",
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" --demo check",
        env!("CARGO_BIN_EXE_caldav-mcp"),
    ];
    let report = Program::through("sh")
        .with("CALDAV_HISTORY_DIR", history.path())
        .run(&limited)
        .failed_report();
    assert_mentions(&report, &["FAILED History"]);
}

#[test]
fn a_mistyped_calendar_is_not_all_well() {
    let mock = Mock::caldav(Dav::default());
    let report = Program::logged_in(&format!("{}calendars/alice/wrok/", mock.url))
        .run(&["check"])
        .success();
    assert_mentions(&report, &["WARN", "CALDAV_URL", "read the warnings"]);
}

#[test]
fn a_default_calendar_must_be_exactly_one_of_all_accounts() {
    let (one, other) = (Mock::caldav(Dav::default()), Mock::caldav(Dav::default()));
    let home = Home::with_settings(
        account_section("one", &one.url) + &account_section("other", &other.url),
    );
    let report = |name: &str| {
        home.program()
            .with("CALDAV_DEFAULT_CALENDAR", name)
            .run(&["check"])
            .success()
    };
    assert_mentions(
        &report("other:work"),
        &["ok     Default calendar", "All is well"],
    );
    assert_mentions(
        &report("other:wrok"),
        &[
            "WARN   Default calendar",
            "No such calendar",
            "read the warnings",
        ],
    );
    assert_mentions(
        &report("Work"),
        &[
            "WARN   Default calendar",
            "several calendars",
            "read the warnings",
        ],
    );
}

#[test]
fn a_switch_that_is_neither_true_nor_false_is_warned_of_once_where_it_is_set() {
    let mock = Mock::caldav(Dav::default());
    let accounts = account_section("one", &mock.url) + &account_section("other", &mock.url);
    let home = Home::with_settings(format!(
        "extra_tools = \"yes\"\n{accounts}insecure_tls = 1\n"
    ));
    let run = home
        .program()
        .with("CALDAV_SHOW_TITLES", "True")
        .run(&["check"]);
    assert_mentions(
        &run.stderr,
        &[
            "line 1: extra_tools is off",
            "insecure_tls is off",
            "CALDAV_SHOW_TITLES is off",
        ],
    );
    assert_eq!(run.stderr.lines().count(), 3, "{}", run.stderr);
    assert_mentions(&run.stdout, &["read the warnings"]);

    let clear = Program::logged_in(&mock.url)
        .with("CALDAV_EXTRA_TOOLS", "false")
        .with("CALDAV_SHOW_TITLES", "");
    assert_mentions(&clear.run(&["check"]).success(), &["All is well"]);
}

#[test]
fn each_account_gets_its_own_diagnosis_in_the_words_of_the_file() {
    let (good, closed) = (Mock::caldav(Dav::default()), ClosedPort::new());
    let refusing = Mock::new(|_| web_page(401, "No"));
    let accounts = [
        ("down", &closed.url),
        ("good", &good.url),
        ("locked", &refusing.url),
    ];
    let home = Home::with_settings(
        accounts
            .map(|(name, url)| account_section(name, url))
            .concat(),
    );
    let report = home.program().run(&["check"]).failed_report();
    let [file, down, good, locked] = report.split("\nAccount ").collect::<Vec<_>>()[..] else {
        panic!("{report}")
    };
    assert_mentions(file, &["config.toml"]);
    assert_mentions(down, &["FAILED Connection", "[accounts.down]"]);
    assert_mentions(good, &["ok     Discovery", "good:/calendars/alice/work/"]);
    assert_mentions(
        locked,
        &[
            "FAILED Login",
            "accounts.locked.username and accounts.locked.password",
        ],
    );
    assert!(
        !good.contains("FAILED") && !report.contains("CALDAV_"),
        "{report}"
    );
}

#[test]
fn each_entry_of_not_busy_must_be_one_calendar_or_an_account() {
    let mut dav = Dav::default();
    dav.add_calendar("days", CalendarProperties::named("Holidays, Bavaria"));
    let (one, other) = (Mock::caldav(dav), Mock::caldav(Dav::default()));
    let check = |list: &str| {
        let accounts = account_section("one", &one.url) + &account_section("other", &other.url);
        let settings = format!("working_hours = 'mo-fr 9-5'\nnot_busy = {list}\n{accounts}");
        Home::with_settings(settings).program().run(&["check"])
    };
    assert_mentions(
        &check("['Holidays, Bavaria', 'other', 'one:home']").success(),
        &[
            "Working hours: Mon-Fri 09:00-17:00",
            "ok     Not busy: entry 3",
            "All is well",
        ],
    );
    assert_mentions(
        &check("['one:hmoe', 'Work']").failed_report(),
        &[
            "FAILED Not busy: Correct or remove entry 1 of `not_busy` in the settings file. \
             No such",
            "entry 2 of `not_busy` in the settings file. That matches several calendars",
        ],
    );
}

#[test]
fn it_says_when_certificates_are_not_checked() {
    let mock = Mock::caldav_over_tls(Dav::default());
    let home = Home::with_settings(account_section("nas", &mock.url) + "insecure_tls = true");
    assert_mentions(
        &home.program().run(&["check"]).success(),
        &[
            "WARN   Encryption: Certificate checking is off, because of accounts.nas.insecure_tls",
            "read the warnings",
        ],
    );
}

#[test]
fn it_advises_on_a_mail_address_that_nobody_gives() {
    let mock = Mock::caldav(Dav::new(Profile::default().with(&[Quirk::NoAddressSet])));
    let check = |line: &str| {
        let home = Home::with_settings(account_section("work", &mock.url) + line);
        home.program().run(&["check"]).success()
    };
    assert_mentions(
        &check(""),
        &["note   Mail address", "set accounts.work.user_email."],
    );
    assert!(!check("user_email = 'ada@example.test'").contains("Mail address"));
}

#[test]
fn a_rejected_password_that_is_in_a_file_is_named_by_that_setting() {
    let mock = Mock::new(|_| web_page(401, "No"));
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, "wrong").unwrap();
    let home = Home::with_settings(format!(
        "[accounts.work]\nurl = '{}'\nusername = 'alice'\npassword_file = '{}'",
        mock.url,
        file.path().display()
    ));
    let report = home.program().run(&["check"]).failed_report();
    assert_mentions(&report, &["and accounts.work.password_file,"]);
}
