//! The settings file, as people write and save it.

use crate::loopback::{BASIC, Mock, account_with, respond};
use crate::program::{Home, account_section, assert_mentions, files_in};
use caldav_mcp::io::parse_settings;
use caldav_mcp::sim::Dav;
use caldav_mcp::{Config, Response};
use proptest::prelude::*;
use serde_json::Value;

fn ids(listing: &Value) -> Vec<&str> {
    listing["calendars"]
        .as_array()
        .unwrap()
        .iter()
        .map(|calendar| calendar["id"].as_str().unwrap())
        .collect()
}

#[test]
fn a_key_means_what_its_variable_does() {
    let settings = [
        (
            "url = 'https://dav.example.test/'",
            "CALDAV_URL",
            "https://dav.example.test/",
        ),
        ("token = 'a'", "CALDAV_TOKEN", "a"),
        (
            "calendars = ['work', 'home']",
            "CALDAV_CALENDARS",
            "work,home",
        ),
        (
            "user_email = ['a@example.test', 'b@example.test']",
            "CALDAV_USER_EMAIL",
            "a@example.test, b@example.test",
        ),
        ("timezone = 'asia/tokyo'", "CALDAV_TIMEZONE", "asia/tokyo"),
        ("read_only = 'yes'", "CALDAV_READ_ONLY", "yes"),
        ("extra_tools = true", "CALDAV_EXTRA_TOOLS", "true"),
        (
            "allow_tools = 'list_*, get_event'",
            "CALDAV_ALLOW_TOOLS",
            "list_*, get_event",
        ),
        ("deny_tools = []", "CALDAV_DENY_TOOLS", ""),
        (
            "not_busy = ['Holidays: Bavaria', 'home']",
            "CALDAV_NOT_BUSY",
            "Holidays: Bavaria, home,",
        ),
        (
            "working_hours = ['Mon-Thu 9-17', 'Fri 9-13']",
            "CALDAV_WORKING_HOURS",
            "Mo–Fr 09:00–17:00; Fr 9–13",
        ),
        ("elicitation = false", "ELICITATION", "false"),
        (
            "max_result_chars = 50_000",
            "CALDAV_MAX_RESULT_CHARS",
            "50000",
        ),
        ("history_dir = 'history'", "CALDAV_HISTORY_DIR", "history"),
    ];
    let variable = |name: &str| {
        settings
            .iter()
            .find(|setting| setting.1 == name)
            .map(|setting| setting.2.to_owned())
    };
    let text = settings.map(|setting| setting.0).join("\n");
    // The two differ only in how advice names a setting.
    let meaning = |config: Config| {
        let mut fields = serde_json::json!(config);
        fields.as_object_mut().unwrap().remove("naming");
        fields
    };
    assert_eq!(
        meaning(parse_settings(&text).unwrap()),
        meaning(Config::from_variables(variable).unwrap())
    );
    assert_eq!(
        meaning(parse_settings("version = 1").unwrap()),
        meaning(Config::default())
    );
}

#[test]
fn a_fault_is_named_with_its_line_and_never_with_a_secret() {
    for (text, phrases) in [
        (
            "# mine\ntimzone = 'hunter2'",
            &["line 2", "timzone", "timezone"][..],
        ),
        (
            "[accounts.a]\r\n\r\npasword = 'hunter2'",
            &["line 3", "pasword", "password"],
        ),
        (
            "[account.a]\npassword = 'hunter2'",
            &["line 1", "account is not"],
        ),
        (
            "[accounts.a]\ntimezone = 'UTC'",
            &["line 2", "Move it above"],
        ),
        ("\n[accounts.Work]", &["line 2", "a-z"]),
        (
            "[accounts]\npassword = 'hunter2'",
            &["line 2", "[accounts.work]"],
        ),
        (
            "[[accounts]]\npassword = 'hunter2'",
            &["line 1", "[accounts.work]"],
        ),
        ("[accounts.a]\npassword = hunter2", &["line 2", "quotes"]),
        (
            "[accounts.a]\npassword = \"hunter2\\q\"",
            &["line 2", "TOML"],
        ),
        ("[accounts.a]\npassword = 'hunter2", &["line 2", "TOML"]),
        (
            "[accounts.a]\npassword = 'hunter2'\npassword = 'hunter2'",
            &["line 3", "duplicate", "only once"],
        ),
        (
            "[accounts.a]\nCALDAV_PASSWORD = 'hunter2'",
            &["line 2", "Write it as password."],
        ),
        ("Read-Only = true", &["line 1", "Write it as read_only."]),
        (
            "\ntrace = \"C:\\temp\\thunter2\"",
            &["line 2", "single quotes"],
        ),
        (
            "[accounts.a]\npassword = ['hunter2']",
            &["line 2", "password takes text"],
        ),
        ("hunter2=1", &["line 1", "not a known key"]),
        (
            "[accounts.a]\nurl = 'https://ada:hunter2@example.test/'",
            &["line 2", "url holds", "username and password"],
        ),
        (
            "[accounts.a]\nurl = 'http://example.test/'",
            &["line 2", "set allow_plaintext = true"],
        ),
        (
            "allow_plaintext = true\n[accounts.a]",
            &["line 1", "belongs to no account"],
        ),
        (
            "calendars = ['work']\n[accounts.a]",
            &["line 1", "belongs to no account"],
        ),
        ("[accounts.a]\ncalendars = []", &["line 2", "names nothing"]),
        (
            "\ndeny_tools = ['hunter2']",
            &["line 2", "deny_tools matches no tool"],
        ),
        (
            "[accounts.a]\ncalendars = ['work,hunter2']",
            &["line 2", "holds a comma"],
        ),
        (
            "\nworking_hours = 'hunter2'",
            &["line 2", "like Mon-Fri 09:00-17:00"],
        ),
        (
            "not_busy = ['Holidays', ' ', 'a']",
            &["line 1", "Entry 2 of not_busy names no calendar"],
        ),
        (
            "not_busy = ['a:team', 'hunter2:team']\n[accounts.a]",
            &["line 1", "Entry 2", "like a:team"],
        ),
        ("allow_tools = []", &["line 1", "names nothing"]),
        (
            "\n\ntimezone = 'hunter2'",
            &["line 3", "timezone is not a known"],
        ),
        (
            "novelty = true\nversion = 2",
            &["line 2", "version 2", "Upgrade"],
        ),
        ("version = 'hunter2'", &["line 1", "version = 1"]),
    ] {
        let message = parse_settings(text).unwrap_err().to_string();
        assert_mentions(&message, phrases);
        assert!(
            !message.contains("hunter2") && !message.contains('\n'),
            "{message}"
        );
    }
}

#[test]
fn there_may_be_sixteen_accounts() {
    let accounts = |count| {
        (0..count)
            .map(|number| format!("[accounts.a{number}]\n"))
            .collect::<String>()
    };
    assert!(parse_settings(&accounts(16)).is_ok());
    assert_mentions(
        &parse_settings(&accounts(17)).unwrap_err().to_string(),
        &["limit of 16"],
    );
}

proptest! {
    #[test]
    fn a_mangled_line_never_shows_the_password(before in "[ -~]{0,3}", after in "[ -~\n]{0,3}") {
        let text = format!("[accounts.a]\npassword{before}=\"{after}hunter2{before}\"{after}");
        if let Err(error) = parse_settings(&text) {
            prop_assert!(!error.to_string().contains("hunter2"), "{error}");
        }
    }
}

#[test]
fn it_works_as_editors_save_it() {
    let mock = Mock::caldav(Dav::default());
    let text = format!(
        "\u{feff}trace = '~/traces'\r\n[accounts.a]\r\nurl = '{}'\r\nusername = 'alice'\r\n\
         password_file = 'beside.txt'\r\ncalendars = 'work'",
        mock.url
    );
    for bytes in [
        text.as_bytes().to_vec(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let home = Home::with_settings(bytes);
        home.write(".config/caldav-mcp/beside.txt", "\u{feff}secret\r\n");
        assert_eq!(
            ids(&home.program().run(&["call", "list_calendars"]).json()),
            ["a:/calendars/alice/work/"]
        );
        assert_eq!(files_in(&home.0.path().join("traces")).len(), 1);
    }
    assert!(
        mock.requests()
            .iter()
            .all(|request| request.header("authorization") == Some(BASIC))
    );
    assert_mentions(
        &Home::with_settings(b"# b\xfcro")
            .program()
            .run(&["check"])
            .error(),
        &["config.toml", "UTF-8"],
    );
}

#[test]
fn a_variable_wins_over_a_top_level_key_and_reaches_no_account() {
    let mock = Mock::caldav(Dav::default());
    let home = Home::with_settings(format!(
        "timezone = 'Asia/Tokyo'\n{}",
        account_section("a", &mock.url)
    ));
    let now = |zone| {
        home.program()
            .with("CALDAV_TIMEZONE", zone)
            .run(&["call", "list_events"])
            .json()["now"]
            .to_string()
    };
    assert_mentions(&now(""), &["Asia/Tokyo"]);
    assert_mentions(&now("Europe/Oslo"), &["Europe/Oslo"]);
    let limited = home
        .program()
        .with("CALDAV_CALENDARS", "work")
        .run(&["call", "list_calendars"]);
    assert_mentions(
        &limited.error(),
        &["CALDAV_CALENDARS belongs to no account"],
    );
}

#[test]
fn no_secret_or_switch_reaches_another_account() {
    let (first, second) = (
        Mock::caldav_over_tls(Dav::default()),
        Mock::caldav_over_tls(Dav::default()),
    );
    let third = Mock::caldav(Dav::default());
    let home = Home::with_settings(format!(
        "url = '{}'\ntoken = 'top'\ninsecure_tls = true\ncalendars = 'home'\n{}{}",
        first.url,
        account_section("strict", &second.url),
        account_section("plain", &third.url)
    ));
    let listing = home.program().run(&["call", "list_calendars"]).json();
    assert_eq!(
        ids(&listing),
        [
            "/calendars/alice/home/",
            "plain:/calendars/alice/home/",
            "plain:/calendars/alice/work/"
        ]
    );
    assert_eq!(second.requests(), []);
    for (mock, header) in [(first, "Bearer top"), (third, BASIC)] {
        assert!(
            mock.requests()
                .iter()
                .all(|request| request.header("authorization") == Some(header))
        );
    }
}

#[test]
fn two_logins_at_one_address_each_read_and_write_their_own() {
    let (mut first, mut second) = (account_with("First").0, account_with("Second").0);
    let mock = Mock::new(move |request| match request.header("authorization") {
        Some(BASIC) => respond(&mut first, request),
        Some("Bearer other") => respond(&mut second, request),
        _ => Response::new(401),
    });
    let other = format!("[accounts.b]\nurl = '{}'\ntoken = 'other'", mock.url);
    let home = Home::with_settings(format!(
        "cache_dir = 'cache'\n{}{other}",
        account_section("a", &mock.url)
    ));
    let list = || {
        home.program()
            .run(&["call", "list_events", r#"{"from": "2027-01-04"}"#])
            .json()["events"]
            .take()
    };
    let titles = |events: &Value| [0, 1].map(|index| events[index]["summary"].clone());
    let events = list();
    assert_eq!(titles(&events), ["First", "Second"]);
    let renaming = serde_json::json!({"id": events[1]["id"], "summary": "New"}).to_string();
    home.program()
        .run(&["call", "update_event", &renaming])
        .success();
    assert_eq!(titles(&list()), ["First", "New"]);
}

#[test]
fn advice_about_an_account_in_the_file_names_its_keys() {
    let mock = Mock::new(|_| Response::new(401));
    for (settings, advice) in [
        (account_section("a", &mock.url), "caldav-mcp login --name a"),
        (
            format!("[accounts.a]\nurl = '{}'", mock.url),
            "no username and password",
        ),
        (
            "[accounts.a]".to_owned(),
            "no url. Its settings are under [accounts.a]",
        ),
    ] {
        let home = Home::with_settings(settings);
        for message in [
            home.program().run(&["agenda"]).error(),
            home.program().run(&["check"]).failed_report(),
        ] {
            assert!(
                message.contains(advice)
                    && !message.contains("CALDAV_")
                    && !message.contains("environment"),
                "{message}"
            );
        }
    }
    let without_account = Home::with_settings("")
        .program()
        .run(&["check"])
        .failed_report();
    assert_mentions(
        &without_account,
        &["caldav-mcp login", "environment, set CALDAV_URL"],
    );
}

#[test]
fn check_warns_of_a_cache_that_cannot_be_written() {
    let mock = Mock::caldav(Dav::default());
    let check = |directory| {
        let settings = format!(
            "cache_dir = '{directory}'\n{}",
            account_section("a", &mock.url)
        );
        Home::with_settings(settings)
            .program()
            .run(&["check"])
            .success()
    };
    assert_mentions(
        &check("cache"),
        &[
            "`cache_dir` in the settings file can be written",
            "All is well",
        ],
    );
    assert_mentions(
        &check("config.toml/cache"),
        &[
            "WARN   Cache: `cache_dir` in the settings file cannot be written",
            "read the warnings",
        ],
    );
}

#[test]
fn a_tilde_within_a_name_is_not_the_home_directory() {
    let (mock, trace) = (Mock::caldav(Dav::default()), "trace = '~old'\n".to_owned());
    let home = Home::with_settings(trace + &account_section("a", &mock.url));
    home.program().run(&["call", "list_calendars"]).success();
    assert_eq!(
        files_in(&home.settings_path().with_file_name("~old")).len(),
        1
    );
}

#[test]
fn with_a_url_or_the_demo_the_file_is_not_read() {
    let home = Home::with_settings("not TOML");
    assert_mentions(&home.program().run(&["check"]).error(), &["line 1"]);
    home.program().run(&["--demo", "check"]).success();
    let mock = Mock::caldav(Dav::default());
    home.program()
        .with("CALDAV_URL", &mock.url)
        .with("CALDAV_TOKEN", "a")
        .run(&["check"])
        .success();
}

#[test]
fn caldav_config_names_another_file_which_must_exist() {
    let (home, mock) = (
        Home::with_settings("not TOML"),
        Mock::caldav(Dav::default()),
    );
    home.write("other.toml", account_section("a", &mock.url));
    home.program()
        .with("CALDAV_CONFIG", "~/other.toml")
        .run(&["check"])
        .success();
    assert_mentions(
        &home
            .program()
            .with("CALDAV_CONFIG", "~/absent")
            .run(&["check"])
            .error(),
        &["CALDAV_CONFIG"],
    );
}

#[test]
#[cfg(unix)]
fn a_secret_that_others_can_read_gets_the_command_that_mends_it() {
    use std::os::unix::fs::PermissionsExt;
    let (home, mock) = (Home::new(), Mock::caldav(Dav::default()));
    let by_file = format!("[accounts.a]\nurl = '{}'\ntoken_file = '~/token'", mock.url);
    for (settings, exposed) in [
        (account_section("a", &mock.url), "my settings"),
        (by_file, "token"),
    ] {
        let files = [
            home.write("my settings", settings),
            home.write("token", "secret"),
        ];
        for file in &files {
            std::fs::set_permissions(file, PermissionsExt::from_mode(0o644)).unwrap();
        }
        let check = || {
            home.program()
                .with("CALDAV_CONFIG", &files[0])
                .run(&["check"])
        };
        let warned = check();
        assert_mentions(&warned.stdout, &["read the warnings"]);
        let mending = warned.stderr.split_once("Run: ").unwrap().1;
        assert!(
            mending.contains(exposed) && mending.lines().count() == 1,
            "{warned:?}"
        );
        crate::program::Program::through("sh")
            .run(&["-c", mending])
            .success();
        assert_eq!(check().stderr, "");
    }
}
