//! The questions that `login` asks a person, through a pseudo-terminal.

use super::{assert_refused, has_credentials, pointing_to, site};
use crate::loopback::Mock;
use crate::program::{Home, Pty, account_section, assert_mentions, files_in};
use caldav_mcp::sim::{CalendarProperties, Dav, Profile, Quirk};
use serde_json::json;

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
            &format!(r#"not_busy = ["own:home", "{calendars}/holidays/", "{calendars}/work/"]"#),
        ],
    );
    assert_eq!(default_calendar(&home), "own:/calendars/alice/work/");
}

#[test]
fn an_account_whose_calendars_are_all_somebody_elses_is_listed_by_its_name() {
    let (home, mock) = (Home::new(), site("/"));
    let mut pty = start_login(&home, &mock.url, "alice");
    pty.answer("[alice]: ", "partner\n");
    pty.answer("all or none [none]: ", "all\n");
    pty.finish().success();
    assert_mentions(&home.settings(), &[r#"not_busy = ["partner"]"#]);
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
