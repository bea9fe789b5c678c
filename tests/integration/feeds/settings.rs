//! The ways of naming a feed in the settings, and their faults.

use super::fetching::{link_on, list, school};
use super::*;
use crate::program::{Home, Program, assert_mentions};

#[test]
fn a_section_a_file_and_the_list_work_together_as_people_write_them() {
    let feed = school();
    let link = link_on(&feed);
    let home = Home::with_settings(format!(
        "[accounts.a]\nfeed = ' {link} '\n[accounts.b]\nfeed_file = 'link.txt'"
    ));
    home.write(
        ".config/caldav-mcp/link.txt",
        format!("\u{feff}{link}\r\n\r\n"),
    );
    for separator in [" ", ", ", "\r\n", "; "] {
        let program = home.program().with(
            "CALDAV_FEEDS",
            format!("\"c={link}{separator}d={link}?x=1,y=2\""),
        );
        let listing = list(program).json();
        assert_eq!(column(&listing["events"], "calendar").len(), 4, "{listing}");
    }
    assert!(
        feed.requests()
            .iter()
            .all(|request| request.url.ends_with(".ics") || request.url.ends_with("?x=1,y=2"))
    );
}

#[test]
fn a_fault_in_a_variable_names_its_fix_and_never_the_link() {
    let link = format!("https://example.test/{KEY}?a=b");
    for (variables, phrases) in [
        (
            vec![("CALDAV_FEEDS", link.clone())],
            ["Entry 1 of CALDAV_FEEDS", "NAME=LINK"],
        ),
        (
            vec![("CALDAV_FEEDS", format!("a = {link}"))],
            ["Entry 1", "NAME=LINK"],
        ),
        (
            vec![("CALDAV_FEEDS", format!("a={link} Work={link}"))],
            ["Entry 2", "a-z"],
        ),
        (
            vec![("CALDAV_FEEDS", format!("a={link},b={link}"))],
            ["two feeds", "space"],
        ),
        (
            vec![("CALDAV_FEEDS", format!("a={link} a={link}"))],
            ["two accounts", "Rename"],
        ),
        (
            vec![("CALDAV_FEEDS", format!("a=/home/{KEY}.ics"))],
            ["Entry 1", "https://"],
        ),
        (
            vec![("CALDAV_FEEDS", format!("a=http://example.test/{KEY}"))],
            ["http://", "CALDAV_ALLOW_PLAINTEXT=true"],
        ),
        (
            vec![("CALDAV_FEED", link.clone())],
            ["needs a name", "CALDAV_FEEDS=work=LINK"],
        ),
        (
            vec![("CALDAV_URL", link.replace("https", "webcal"))],
            ["feed", "CALDAV_FEEDS"],
        ),
        (
            vec![
                ("CALDAV_FEEDS", format!("a={link}")),
                ("CALDAV_USERNAME", "ada".into()),
            ],
            ["CALDAV_USERNAME", "CALDAV_URL is missing"],
        ),
    ] {
        let program = variables
            .iter()
            .fold(Program::new(), |program, (name, value)| {
                program.with(name, value)
            });
        let error = program.run(&["tools"]).error();
        assert_mentions(&error, &phrases);
        assert!(!error.contains(KEY), "{error}");
    }
}

#[test]
fn a_fault_in_the_file_names_its_line_and_never_the_link() {
    let link = format!("https://example.test/{KEY}");
    for (lines, phrase) in [
        (
            format!("feed = '{link}'\nusername = 'ada'"),
            "feed and username are both set",
        ),
        (
            format!("feed = '{link}'\nfeed_file = 'two.txt'"),
            "Keep one",
        ),
        (format!("feed = 'example.test/{KEY}'"), "https://"),
        (format!("feed_file = '{link}'"), "cannot be read"),
        ("feed_file = 'two.txt'".to_owned(), "is not one link"),
    ] {
        let home = Home::with_settings(format!("[accounts.a]\n{lines}"));
        home.write(".config/caldav-mcp/two.txt", format!("{link}\n{link}\n"));
        let error = home.program().run(&["tools"]).error();
        assert_mentions(&error, &["line 2", phrase]);
        assert!(!error.contains(KEY), "{error}");
    }
}

#[test]
fn the_users_address_tells_which_invitations_they_have_declined() {
    let declined = lesson("Maths", 9).replace(
        "DURATION",
        "ORGANIZER:mailto:bob@example.test\nATTENDEE;PARTSTAT=DECLINED:mailto:ada@example.test\nDURATION",
    );
    let variables = [
        ("CALDAV_FEEDS", LIST),
        ("CALDAV_USER_EMAIL", "ada@example.test"),
    ];
    for (count, busy) in [(1, 1), (2, 0)] {
        let config = Dav::default().config(&variables[..count]).unwrap();
        let mut user = Subscriber::start(Dav::default(), config, published(&declined));
        assert_eq!(user.free_busy()["count"], busy);
    }
}
