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
        let report = finished.failed_report();
        assert_mentions(&report, &["FAILED Feed", cause, "what you typed"]);
        assert!(!report.contains("in the address"), "{report}");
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

#[test]
fn a_link_in_place_of_a_caldav_address_is_called_a_feed() {
    let advice = ["CALDAV_URL", "CALDAV_FEEDS", "caldav-mcp login"];
    for status in [200, 403, 405] {
        let feed = Mock::new(move |request| match request.method {
            Method::Get => published(""),
            _ => Response::new(status).with_body(calendar("")),
        });
        let program = Program::logged_in(&link_on(&feed));
        assert_mentions(&program.run(&["check"]).failed_report(), &advice);
        let program = Program::logged_in(&link_on(&feed));
        assert_mentions(&program.run(&["agenda"]).error(), &advice);
    }
    let feed = school();
    let without_login = Program::new().with("CALDAV_URL", link_on(&feed));
    for program in [without_login, Program::logged_in(&link_on(&feed))] {
        let report = program.run(&["check"]).failed_report();
        assert_mentions(&report, &advice);
        assert!(!report.contains(KEY), "{report}");
    }
    let with_a_query = Program::logged_in(&format!("{}export.php?token={KEY}", feed.url));
    assert_mentions(&with_a_query.run(&["agenda"]).error(), &advice);
    let no_feed = Mock::new(|_| web_page(200, "Welcome"));
    let error = Program::logged_in(&format!("{}dav", no_feed.url))
        .run(&["agenda"])
        .error();
    assert!(!error.contains("CALDAV_FEEDS"), "{error}");
}

#[test]
fn only_the_publisher_is_expected_to_repair_an_entry() {
    let broken = event("UID:x\nDTSTART:20270105T100000Z\nBEGIN:VALARM");
    let mut user = Subscriber::without_caldav(published(&broken));
    let id = user.free_busy()["incomplete"][0].clone();
    let error = user
        .session
        .call("get_event", json!({"id": id}))
        .unwrap_err();
    assert_mentions(&error, &["publisher"]);

    let feed = Mock::new(move |_| published(&broken));
    let program = Program::new().with("CALDAV_FEEDS", format!("school={}", link_on(&feed)));
    let error = program.run(&["export"]).error();
    assert_mentions(
        &error,
        &["The feed school cannot be exported", "1 entry", "publisher"],
    );
    assert!(!error.contains("calendar app"), "{error}");
}
