//! The commands `export` and `import`.

use crate::loopback::{Mock, respond};
use crate::program::{Finished, Home, account_section, assert_mentions, files_in};
use crate::support::KnownServers;
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Method, Response};
use std::fs;

/// A user with one account, `a`, and with history.
struct User {
    home: Home,
    server: Mock,
}

impl User {
    fn of(server: Mock) -> Self {
        let account = account_section("a", &server.url);
        Self {
            home: Home::with_settings(format!("history_dir = 'history'\n{account}")),
            server,
        }
    }

    fn run(&self, arguments: &[&str]) -> Finished {
        self.home.program().run(arguments)
    }

    fn path(&self, name: &str) -> String {
        self.home.0.path().join(name).display().to_string()
    }

    fn import(&self, file: impl AsRef<[u8]>, option: &[&str]) -> Finished {
        self.home.write("in.ics", file);
        self.run(
            &[
                &["import", &self.path("in.ics"), "--calendar", "work"],
                option,
            ]
            .concat(),
        )
    }

    fn export_work(&self) -> String {
        self.run(&["export", "--calendar", "work"]).success()
    }

    fn count_events(&self) -> usize {
        self.export_work().matches("BEGIN:VEVENT").count()
    }
}

fn event(uid: &str, lines: &str) -> String {
    format!("BEGIN:VEVENT\nUID:{uid}\n{lines}\nEND:VEVENT\n").replace('\n', "\r\n")
}

fn file(content: &str) -> String {
    format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{content}END:VCALENDAR\r\n")
}

fn numbered(count: usize) -> String {
    let one = |number: usize| event(&number.to_string(), "DTSTART:20360304T090000Z");
    file(&(0..count).map(one).collect::<String>())
}

fn zone(tzid: &str, since: &str, offset: &str) -> String {
    format!(
        "BEGIN:VTIMEZONE\r\nTZID:{tzid}\r\nBEGIN:STANDARD\r\nDTSTART:{since}0101T000000\r\n\
         TZOFFSETFROM:{offset}\r\nTZOFFSETTO:{offset}\r\nEND:STANDARD\r\nEND:VTIMEZONE\r\n"
    )
}

/// An account whose calendar `work` has an entry for each of these contents.
fn account_with(profile: Profile, contents: &[&str]) -> Dav {
    let mut dav = Dav::new(profile);
    for (number, content) in contents.iter().enumerate() {
        dav.put("work", &format!("{number}.ics"), file(content));
    }
    dav
}

#[test]
fn an_export_keeps_the_bytes_of_every_component() {
    let odd = event(
        "a",
        "dtstart:20360304T090000Z\nSUMMARY;X-A=\"b\":Caf\n é \nX-OTHER:\\q",
    );
    let unreadable = event("b", "SUMMARY:No start");
    let task = "BEGIN:VTODO\r\nUID:c\r\nEND:VTODO\r\n";
    for profile in [Profile::default(), Profile::indexed(), Profile::sogo()] {
        let user = User::of(Mock::caldav(account_with(
            profile,
            &[&odd, &unreadable, task],
        )));
        let head =
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//caldav-mcp//EN\r\nX-WR-CALNAME:Work\r\n";
        assert_eq!(
            user.export_work(),
            format!("{head}{odd}{unreadable}{task}END:VCALENDAR\r\n")
        );
    }
}

#[test]
fn an_export_defines_each_zone_once_and_keeps_different_meanings_apart() {
    let in_zone = |uid, tzid: &str, since, offset| {
        zone(tzid, since, offset) + &event(uid, &format!("DTSTART;TZID={tzid}:20360304T090000"))
    };
    let contents = [
        in_zone("a", "Asia/Tokyo", "2035", "+0900"),
        in_zone("b", "Asia/Tokyo", "1970", "+0900"),
        in_zone("c", "Custom", "1601", "+0300"),
        in_zone("d", "Custom", "1601", "-0200"),
        event("e", "DTSTART;TZID=Europe/Berlin:20360304T090000"),
        format!(
            "X-WR-TIMEZONE:Asia/Dubai\r\n{}",
            event("f", "DTSTART:20360304T090000")
        ),
        event("g", "DTSTART:20360304T090000"),
    ];
    let dav = account_with(Profile::default(), &contents.each_ref().map(String::as_str));
    let source = User::of(Mock::caldav(dav));
    let exported = source.run(&["export", "--calendar", "work"]);
    assert_mentions(&exported.stderr, &["several VCALENDAR"]);
    let ics = exported.success();
    assert_eq!(ics.matches("TZID:Asia/Tokyo").count(), 1);
    assert_mentions(
        &ics,
        &[&zone("Asia/Tokyo", "1970", "+0900"), "TZID:Europe/Berlin"],
    );

    let copy = User::of(Mock::caldav(Dav::default()));
    copy.import(&ics, &["--yes"]).success();
    let day = r#"{"from": "2036-03-04", "to": "2036-03-04"}"#;
    let listing = copy.run(&["call", "list_events", day]).json();
    let times = listing["events"].as_array().unwrap().iter();
    let times: Vec<_> = times
        .map(|event| &event["when"].as_str().unwrap()[15..])
        .collect();
    assert_eq!(
        times,
        [
            "00:00", "00:00", "05:00", "06:00", "08:00", "09:00", "11:00"
        ]
    );
}

#[test]
fn two_spellings_of_a_well_known_zone_share_one_vcalendar() {
    let contents = [("Asia/Tokyo", "+0900"), ("Asia/tokyo", "+1000")].map(|(tzid, offset)| {
        zone(tzid, "1970", offset) + &event(tzid, &format!("DTSTART;TZID={tzid}:20360304T090000"))
    });
    let dav = account_with(Profile::default(), &[&contents[0], &contents[1]]);
    let ics = User::of(Mock::caldav(dav)).export_work();
    let count = |name| ics.matches(&format!("BEGIN:{name}")).count();
    assert_eq!((count("VCALENDAR"), count("VTIMEZONE")), (1, 2));
}

#[test]
fn an_export_goes_to_files_and_overwrites_none_unasked() {
    let dav = account_with(
        Profile::default(),
        &[&event("a", "DTSTART:20360304T090000Z")],
    );
    let user = User::of(Mock::caldav(dav));
    let (directory, single) = (user.path("backup"), user.path("one.ics"));
    assert_mentions(&user.run(&["export"]).error(), &["--to", "Home and Work"]);
    assert_mentions(
        &user.run(&["export", "--to", &single]).error(),
        &["directory"],
    );

    assert_mentions(
        &user.run(&["export", "--to", &directory]).success(),
        &["Wrote 1 entry to"],
    );
    let [home, work] = &files_in(directory.as_ref())[..] else {
        panic!()
    };
    assert_eq!(fs::read_to_string(work).unwrap(), user.export_work());
    fs::remove_file(home).unwrap();
    fs::write(work, "mine").unwrap();
    assert_mentions(
        &user.run(&["export", "--to", &directory]).error(),
        &["Work.ics", "--yes"],
    );
    assert!(!home.exists() && fs::read(work).unwrap() == b"mine");
    user.run(&["export", "--to", &directory, "--yes"]).success();
    assert_eq!(fs::read_to_string(work).unwrap(), user.export_work());

    let listing = user
        .run(&["call", "list_events", r#"{"from": "2036-03-04"}"#])
        .json();
    let id = listing["events"][0]["id"].as_str().unwrap();
    user.run(&["export", "--id", id, "--to", &single]).success();
    assert_mentions(&fs::read_to_string(single).unwrap(), &["UID:a\r\n"]);
}

#[test]
fn an_export_writes_nothing_if_anything_cannot_be_read() {
    let good = event("a", "DTSTART:20360304T090000Z");
    let mut dav = account_with(
        Profile::default(),
        &[&good, &event("b", "SUMMARY:No start")],
    );
    let user = User::of(Mock::new(move |request| match request.method {
        Method::Get => Response::new(404),
        _ => respond(&mut dav, request),
    }));
    let error = user.run(&["export", "--to", &user.path("backup")]).error();
    assert_mentions(&error, &["Work cannot be exported", "1.ics"]);
    assert!(!fs::exists(user.path("backup")).unwrap());

    let down = account_section("b", &Mock::new(|_| Response::new(403)).url);
    let up = account_section("a", &Mock::caldav(Dav::default()).url);
    let home = Home::with_settings(up + &down);
    let directory = home.0.path().join("backup");
    let error = home
        .program()
        .run(&["export", "--to", directory.to_str().unwrap()])
        .error();
    assert_mentions(&error, &["Not all calendars were found"]);
    assert!(!directory.exists());
}

#[test]
fn a_feed_is_exported_and_takes_no_import() {
    let events = event("a", "DTSTART:20360304T090000Z\nSUMMARY:\u{fffd}");
    let body = file(&events);
    let server = Mock::new(move |_| Response::new(200).with_body(body.clone()));
    let home = Home::with_settings(format!("[accounts.school]\nfeed = '{}a.ics'\n", server.url));
    let exported = home.program().run(&["export"]).success();
    assert_mentions(&exported, &["X-WR-CALNAME:school", &events]);
    let refusal = home
        .program()
        .fed(&exported, &["import", "-", "--calendar", "school", "--yes"]);
    assert_mentions(&refusal.error(), &["feed", "Nothing was changed"]);
}

#[test]
fn no_tool_exports() {
    let user = User::of(Mock::caldav(Dav::default()));
    for tool in ["export", "import"] {
        assert_mentions(&user.run(&["call", tool]).error(), &["There is no tool"]);
    }
}

#[test]
fn an_import_writes_only_after_a_yes() {
    let user = User::of(Mock::caldav(Dav::default()));
    assert_mentions(
        &user.import(numbered(2), &["--dry-run", "--yes"]).success(),
        &["would have 2 new"],
    );
    assert_mentions(
        &user.import(numbered(2), &[]).error(),
        &["New: 2.", "--yes"],
    );
    let settings = user.home.settings();
    user.home.write(
        ".config/caldav-mcp/config.toml",
        format!("read_only = true\n{settings}"),
    );
    assert_mentions(
        &user.import(numbered(2), &["--yes"]).error(),
        &["read_only"],
    );
    assert!(
        user.server
            .requests()
            .iter()
            .all(|request| !request.method.is_write())
    );
}

#[test]
fn an_import_names_what_it_leaves_out_and_then_fails() {
    let user = User::of(Mock::caldav(Dav::default()));
    let start = "DTSTART:20360304T090000Z";
    let text = file(&(event("a", start) + &event("b", &format!("{start}\nSUMMARY:Caf?"))));
    let latin1: Vec<_> = text
        .bytes()
        .map(|byte| if byte == b'?' { 0xE9 } else { byte })
        .collect();
    assert_mentions(
        &user.import(latin1, &["--yes"]).failed_report(),
        &[
            "1 new, 0 newer, 0 unchanged, 1 refused",
            "Line 7",
            "Save the file as UTF-8",
        ],
    );
    assert_mentions(
        &user.run(&["import", "missing.ics"]).error(),
        &["Cannot read missing.ics"],
    );
}

#[test]
fn one_undo_takes_back_more_entries_than_a_batch_may_have() {
    let user = User::of(Mock::caldav(Dav::default()));
    user.import(numbered(120), &["--yes"]).success();
    assert_eq!(user.count_events(), 120);
    let history = user.run(&["history"]);
    assert_mentions(&history.stderr, &["110 more entries"]);
    assert_eq!(history.success().lines().count(), 10);
    assert_mentions(
        &user.run(&["undo", "--yes"]).success(),
        &["is undone", "And 110 more."],
    );
    assert_eq!(user.count_events(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_an_import_asks_shows_progress_and_can_be_interrupted() {
    let (server, arrived, release) = Mock::holding_writes();
    let user = User::of(server);
    let path = user.home.write("in.ics", numbered(5));
    let line = format!("\"$PROGRAM\" import {} --calendar work", path.display());
    let mut pty = crate::program::Pty::start(&user.home, &line);
    pty.answer("Go ahead? [y/N] ", "y\n");
    arrived.recv().unwrap();
    release.send(()).unwrap();
    arrived.recv().unwrap();
    pty.answer("Writing entry 2 of 5", "\u{3}");
    // The next tick of the progress line shows that the signal has had its time.
    pty.read_until("^C");
    pty.read_until("Writing entry 2 of 5");
    release.send(()).unwrap();
    assert_mentions(
        &pty.finish().failed_report(),
        &["2 new", "3 still to do", "interrupted"],
    );

    (0..3).for_each(|_| release.send(()).unwrap());
    assert_mentions(
        &user.import(numbered(5), &["--yes"]).success(),
        &["3 new, 0 newer, 2 unchanged"],
    );
}
