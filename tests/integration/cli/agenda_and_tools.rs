//! `agenda` and `tools`.

use crate::loopback::{ClosedPort, Mock, account_with};
use crate::program::{Home, Program, account_section, assert_mentions, files_in};
use caldav_mcp::sim::{CalendarProperties, Dav};

/// Stores an entry whose component is of that `kind`, such as `VEVENT`, and has these `lines`.
fn put(dav: &mut Dav, calendar: &str, name: &str, kind: &str, lines: &str) {
    let component =
        format!("BEGIN:{kind}\nUID:{name}\nDTSTAMP:20270101T000000Z\n{lines}\nEND:{kind}");
    let entry = format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{component}\nEND:VCALENDAR\n");
    dav.put(
        calendar,
        &format!("{name}.ics"),
        entry.replace('\n', "\r\n"),
    );
}

#[test]
fn the_agenda_aligns_the_events_and_due_tasks_of_all_accounts() {
    let (mut office, mut private) = (Dav::default(), Dav::default());
    put(
        &mut office,
        "work",
        "a",
        "VEVENT",
        "SUMMARY:会議\nDTSTART:20360304T080000Z\nDURATION:PT1H\nLOCATION:Room 4",
    );
    put(
        &mut office,
        "work",
        "b",
        "VTODO",
        "SUMMARY:Report\nDUE:20360305T160000Z",
    );
    put(
        &mut office,
        "work",
        "c",
        "VTODO",
        "SUMMARY:Later\nDTSTART:20360305T160000Z\nDUE:20360306T160000Z",
    );
    put(
        &mut private,
        "home",
        "d",
        "VEVENT",
        "SUMMARY:Trip\nDTSTART;VALUE=DATE:20360305\nDURATION:P2D\nSTATUS:TENTATIVE",
    );
    let (office, private) = (Mock::caldav(office), Mock::caldav(private));
    let accounts =
        account_section("office", &office.url) + &account_section("private", &private.url);
    let home = Home::with_settings(format!(
        "timezone = 'Europe/Berlin'\nallow_tools = 'get_event'\n{accounts}"
    ));
    let shown = home.program().run(&["agenda", "2036-03-04", "2036-03-05"]);
    assert_eq!(shown.stderr, "");
    assert_eq!(
        shown.success(),
        "Tue 2036-03-04 to Wed 2036-03-05, Europe/Berlin

Tue 2036-03-04
  09:00-10:00  会議                                    office: Work   Room 4

Wed 2036-03-05
  all day      Trip (tentative, until Thu 2036-03-06)  private: Home
  due 17:00    Report                                  office: Work
"
    );
}

#[test]
fn the_agenda_shows_the_calendars_and_the_zone_that_it_is_given() {
    let mut dav = Dav::default();
    dav.add_calendar(
        "events",
        CalendarProperties::named("Only events").only(&["VEVENT"]),
    );
    for (calendar, title) in [
        ("work", "Review"),
        ("home", "Dinner"),
        ("events", "Concert"),
    ] {
        let lines = format!("SUMMARY:{title}\nDTSTART:20360305T010000Z\nDURATION:PT1H");
        put(&mut dav, calendar, title, "VEVENT", &lines);
    }
    put(
        &mut dav,
        "work",
        "task",
        "VTODO",
        "SUMMARY:Report\nDUE:20360304T160000Z",
    );
    let mock = Mock::caldav(dav);
    let agenda = |options: &[&str]| {
        Program::logged_in(&mock.url)
            .run(&[&["agenda", "2036-03-04", "2036-03-04"], options].concat())
    };
    let shown = agenda(&[
        "--calendar",
        "only events",
        "--timezone",
        "america/new_york",
    ]);
    assert_eq!(shown.stderr, "");
    assert_eq!(
        shown.success(),
        "Tue 2036-03-04, America/New_York\n\nTue 2036-03-04\n  20:00-21:00  Concert\n"
    );
    let two = agenda(&[
        "--calendar",
        "work",
        "--calendar",
        "home",
        "--timezone",
        "America/Chicago",
    ])
    .success();
    assert_mentions(&two, &["Review", "Dinner", "due 10:00"]);
    assert!(!two.contains("Concert"), "{two}");
    assert_mentions(
        &agenda(&["--calendar", "wrok"]).error(),
        &["No such calendar"],
    );
}

#[test]
fn the_agenda_reads_every_page() {
    let mut dav = Dav::default();
    put(
        &mut dav,
        "work",
        "a",
        "VEVENT",
        "SUMMARY:Pill\nDTSTART:20360301T000000Z\nRRULE:FREQ=HOURLY;COUNT=600",
    );
    let shown =
        Program::logged_in(&Mock::caldav(dav).url).run(&["agenda", "2036-03-01", "2036-03-31"]);
    assert_eq!(
        (shown.stdout.matches("Pill").count(), shown.stderr.as_str()),
        (600, "")
    );
}

#[test]
fn the_agenda_names_an_account_that_is_missing_from_it() {
    let (mock, closed) = (Mock::caldav(account_with("Lunch").0), ClosedPort::new());
    let home = Home::with_settings(
        account_section("up", &mock.url) + &account_section("down", &closed.url),
    );
    let shown = home.program().run(&["agenda", "2027-01-04", "2027-01-04"]);
    assert_mentions(
        &shown.stdout,
        &["Mon 2027-01-04, UTC\n", "Lunch", "up: Work"],
    );
    assert_eq!(
        shown
            .stderr
            .matches("The account down could not be read")
            .count(),
        1,
        "{shown:?}"
    );
}

#[test]
fn the_agenda_asks_all_at_once_and_so_waits_for_a_silent_account_only_once() {
    let mock = Mock::caldav(Dav::default());
    let home = Home::with_settings(format!(
        "trace = '~/traces'\n{}",
        account_section("a", &mock.url)
    ));
    home.program().run(&["agenda"]).success();
    let trace = files_in(&home.0.path().join("traces")).remove(0);
    let timeline = Program::new()
        .run(&["replay", "--timeline", trace.to_str().unwrap()])
        .success();
    let (_, after_the_first_reply) = timeline.split_once("server >").unwrap();
    assert!(
        timeline.contains("overdue") && !after_the_first_reply.contains("] list_"),
        "{timeline}"
    );
}

#[test]
fn the_demo_has_a_week_with_what_is_overdue() {
    let shown = Program::new().run(&["--demo", "agenda"]);
    assert_mentions(
        &shown.stdout,
        &[
            "Overdue\n",
            "Submit travel expenses",
            "Team sync",
            "(not answered)",
        ],
    );
    assert!(
        shown.stderr.is_empty() && !shown.stdout.contains('\u{1b}'),
        "{shown:?}"
    );
}

#[test]
fn days_that_cannot_be_used_are_refused_with_the_fix() {
    let error = |days: &[&str]| {
        Program::new()
            .run(&[&["--demo", "agenda"], days].concat())
            .usage_error()
    };
    for day in [
        "monday",
        "2027-02-30",
        "4-1-27",
        "2027-01",
        "99999999999-1-1",
        "",
    ] {
        assert_mentions(&error(&[day]), &["like 2027-01-04"]);
    }
    assert_mentions(&error(&["--timezone", "Mars"]), &["such as Europe/Berlin"]);
    assert_mentions(&error(&["today", "yesterday"]), &["before FROM"]);
    assert_mentions(&error(&["2027-01-01", "2029-01-01"]), &["365 days"]);
    assert_mentions(
        &Program::new().run(&["agenda"]).error(),
        &["caldav-mcp login"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn only_our_own_colours_reach_a_terminal_and_none_under_no_color() {
    let mock = Mock::caldav(account_with("Lunch\u{1b}[2J\u{9b}31m\u{202e}\\nMon 2027-01-11").0);
    let home = Home::with_settings(account_section("a", &mock.url));
    let screen = |variable| {
        crate::program::Pty::start(&home, &format!("{variable} \"$PROGRAM\" agenda 2027-01-04"))
    };
    let [coloured, plain] = ["", "NO_COLOR=1"].map(|variable| screen(variable).finish().success());
    assert_mentions(&coloured, &["\u{1b}[1mMon 2027-01-04\u{1b}[0m", "Lunch"]);
    let ours = regex::Regex::new("\u{1b}\\[(0|1|36)m").unwrap();
    for text in [&ours.replace_all(&coloured, ""), plain.as_str()] {
        assert!(
            !text.contains(['\u{1b}', '\u{9b}', '\u{202e}']) && !text.contains("\nMon 2027-01-11"),
            "{text:?}"
        );
    }
}

#[test]
fn tools_lists_what_the_settings_leave_and_one_tools_arguments() {
    let listed = Program::new()
        .with("CALDAV_ALLOW_TOOLS", "list_events,delete_event")
        .run(&["tools"])
        .success();
    let rows: Vec<Vec<_>> = listed
        .lines()
        .map(|line| line.split_whitespace().take(2).collect())
        .collect();
    assert_eq!(rows, [["list_events", "reads"], ["delete_event", "writes"]]);
    let described = |tool| Program::new().run(&["tools", tool]);
    assert_mentions(
        &described("list_events").success(),
        &["Events in a window", "full|agenda", "list of text"],
    );
    assert_eq!(
        described("list_events")
            .success()
            .matches("1 to 500")
            .count(),
        1
    );
    assert_mentions(&described("get_event").success(), &["required"]);
    assert_mentions(&described("list_calendars").success(), &["no arguments"]);
    assert_mentions(&described("list_evnts").error(), &["list_events, "]);
}
