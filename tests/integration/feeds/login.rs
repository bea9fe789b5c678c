//! `login`, `check` and `logout` with a feed.

use super::fetching::{link_on, list, school};
use super::*;
use crate::loopback::{Mock, respond, web_page};
use crate::program::{Home, Program, account_section, assert_mentions, files_in};
use caldav_mcp::Method;
use caldav_mcp::sim::CalendarProperties;

#[test]
fn a_link_is_saved_without_a_password_and_goes_with_its_cache() {
    let (feed, home) = (school(), Home::new());
    let link = link_on(&feed);
    let printed = home
        .program()
        .run(&["login", &link, "--name", "school"])
        .success();
    assert_mentions(
        &printed,
        &[
            "Feed: 1 entry",
            "Saved the account school",
            "The link is in that file",
        ],
    );
    assert!(
        home.settings()
            .ends_with(&format!("[accounts.school]\nfeed = \"{link}\"\n"))
    );
    assert_mentions(
        &home.program().run(&["agenda", "2027-01-05"]).success(),
        &["Maths"],
    );
    let checked = home.program().run(&["check"]).success();
    assert_mentions(&checked, &["Account school", "a feed", "1 entry"]);
    assert!(!(printed + &checked).contains(KEY));

    let twice = home.program().run(&["login", &link, "--name", "again"]);
    assert_mentions(
        &twice.stderr,
        &["school has this link already", "Nothing was saved"],
    );
    assert_mentions(
        &home.program().run(&["login", &link]).success(),
        &["Replaced the account school"],
    );

    let cache = home.0.path().join(".cache/caldav-mcp");
    assert_eq!(files_in(&cache).len(), 1);
    assert_mentions(
        &home.program().run(&["logout", "school"]).success(),
        &["link stays valid"],
    );
    assert!(!home.settings().contains(KEY) && files_in(&cache).is_empty());
}

#[test]
fn a_link_without_ics_is_known_by_what_it_serves() {
    let (feed, home) = (school(), Home::new());
    for path in [
        format!("published/2/{KEY}"),
        format!("export.php?token={KEY}"),
    ] {
        home.program()
            .run(&["login", &(feed.url.clone() + &path)])
            .success();
    }
    let listing = list(home.program().with("CALDAV_VIEW", "full")).json();
    assert_eq!(column(&listing["events"], "calendar").len(), 2);
    assert_mentions(&home.settings(), &["[accounts.feed]"]);
}

#[test]
fn a_caldav_calendar_that_also_answers_a_get_is_no_feed() {
    let mut dav = Dav::default();
    let path = dav.calendar_path("work");
    let server = Mock::new(move |request| match request.method {
        Method::Get => published(""),
        _ => respond(&mut dav, request),
    });
    let finished = Home::new()
        .program()
        .run(&["login", &(server.url.clone() + &path[1..])]);
    assert_mentions(&finished.stderr, &["--username"]);
}

#[test]
fn a_link_that_does_not_work_is_not_saved_and_fails_check() {
    for (reply, cause) in [
        (web_page(200, "Sign in"), "web page"),
        (Response::new(404), "HTTP 404"),
    ] {
        let (feed, home) = (Mock::new(move |_| reply.clone()), Home::new());
        let finished = home.program().run(&["login", &link_on(&feed)]);
        assert_mentions(&finished.stderr, &["Nothing was saved"]);
        assert_mentions(
            &finished.failed_report(),
            &["FAILED Feed", cause, "what you typed"],
        );
        assert!(!home.settings_path().exists());
        let home = Home::with_settings(format!("[accounts.a]\nfeed = '{}'", link_on(&feed)));
        let report = home.program().run(&["check"]).failed_report();
        assert_mentions(&report, &["FAILED Feed", cause, "accounts.a.feed"]);
    }
}

#[test]
fn a_feed_does_not_replace_a_caldav_account() {
    let (feed, caldav) = (school(), Mock::caldav(Dav::default()));
    let before = account_section("work", &caldav.url);
    let home = Home::with_settings(&before);
    let finished = home
        .program()
        .run(&["login", &link_on(&feed), "--name", "work"]);
    assert_mentions(&finished.stderr, &["logout work"]);
    assert_eq!(home.settings(), before);
}

#[test]
fn logout_says_where_a_listed_feed_is() {
    let error = Program::new()
        .with("CALDAV_FEEDS", LIST)
        .run(&["logout", "school"])
        .error();
    assert_mentions(&error, &["CALDAV_FEEDS"]);
}

#[test]
fn check_says_how_to_add_a_subscription_that_is_not_served() {
    let mut dav = Dav::default();
    for name in ["served", "bare"] {
        dav.add_calendar(
            name,
            CalendarProperties {
                subscribed: true,
                ..CalendarProperties::default()
            },
        );
    }
    dav.put("served", "a.ics", calendar(&lesson("Maths", 9)));
    let report = Program::logged_in(&Mock::caldav(dav).url)
        .run(&["check"])
        .success();
    let advice: Vec<_> = report
        .lines()
        .filter(|line| line.contains("caldav-mcp login LINK"))
        .collect();
    assert!(
        matches!(advice[..], [only] if only.contains("/bare/")),
        "{report}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_it_asks_for_the_link_a_name_and_whose_time_it_is() {
    let (feed, home) = (school(), Home::new());
    let mut terminal = crate::program::Pty::start(&home, "$PROGRAM login");
    terminal.answer("Address or provider: ", &format!("{}\n", link_on(&feed)));
    terminal.answer("[feed]: ", "School\n");
    terminal.answer("[yes]: ", "no\n");
    assert_mentions(&terminal.finish().success(), &["Saved the account school"]);
    assert_mentions(&home.settings(), &["not_busy = [\"school\"]"]);
}
