//! What the fuzz targets share.
//!
//! libfuzzer-sys aborts in the panic hook, so a panic that the engine would catch inside one call is a finding too.

pub mod script;
#[path = "../../tests/support/mod.rs"]
pub mod support;

use crate::support::Session;
use caldav_mcp::calendar::clock::{DAY, Instant};
use caldav_mcp::calendar::zone::Zone;
use caldav_mcp::calendar::{Entry, Window};
use caldav_mcp::dav::href::segments;
use caldav_mcp::sim::{Dav, Profile, URL};
use caldav_mcp::{Config, Method, Timestamp};
use url::Url;

/// 2027-01-04 08:00 UTC.
pub const NOW: Instant = Instant(1_799_049_600);

/// The calendars that the allow-list admits.
pub const ALLOWED: [&str; 2] = ["work", "home"];

/// The title of the one entry outside the allow-list. It is longer than a fuzzer could guess.
const WITHHELD_TITLE: &str = "0b6f3c1e9a7d4e52b8c0f1a2d3e4f5a6";

/// Chosen by the input's length, so that a seed stays a plain calendar file.
pub fn viewer(input: &[u8]) -> Zone {
    let names = [
        "Europe/Berlin",
        "UTC",
        "America/Santiago",
        "Australia/Lord_Howe",
        "Pacific/Apia",
    ];
    Zone::named(names[input.len() % names.len()]).unwrap()
}

/// From a day before the entry's first start.
pub fn first_days(entry: &Entry, days: i64, zone: &Zone) -> Window {
    let start = entry
        .schedule
        .whole()
        .anchor()
        .map_or(NOW, |anchor| zone.start_of(anchor));
    let from = start
        .plus(-DAY)
        .clamp(Instant::MIN, Instant::MAX.plus(-days * DAY));
    Window {
        from,
        to: from.plus(days * DAY),
        zone: zone.clone(),
    }
}

/// An account with an entry of each kind in `work`, and a calendar that the allow-list hides.
pub fn session() -> Session {
    session_on(Profile::default(), |config| config)
}

pub fn session_on(profile: Profile, adjust: fn(Config) -> Config) -> Session {
    let meeting = include_str!("../seeds/entries/meeting.ics");
    let mut dav = Dav::new(profile);
    dav.put("work", "meeting.ics", meeting);
    dav.put(
        "work",
        "task.ics",
        include_str!("../seeds/entries/task.ics"),
    );
    dav.put(
        "work",
        "journal.ics",
        include_str!("../seeds/entries/journal.ics"),
    );
    dav.put(
        "private",
        "meeting.ics",
        meeting.replace("Planning", WITHHELD_TITLE),
    );
    let allowed = ALLOWED
        .map(|calendar| dav.calendar_path(calendar))
        .join(",");
    let variables = [
        ("CALDAV_CALENDARS", &*allowed),
        ("CALDAV_TIMEZONE", "Europe/Berlin"),
        ("CALDAV_HISTORY_DIR", "history"),
    ];
    let mut session = Session::new(&variables, dav, Timestamp(NOW.0 * 1_000)).unwrap();
    session
        .restart_as(adjust(session.dav.config(&variables).unwrap()))
        .unwrap();
    session
}

/// Only discovery may look outside the allowed calendars, nothing leaves the origin, and no write is unconditional.
pub fn check_requests(session: &Session) {
    let allowed = ALLOWED.map(|calendar| segments(&session.dav.calendar_path(calendar)));
    for request in &session.requests {
        for address in [Some(request.url.as_str()), request.header("destination")]
            .into_iter()
            .flatten()
        {
            let url = Url::parse(address).unwrap();
            assert_eq!(url.origin(), Url::parse(URL).unwrap().origin());
            let mut path = segments(url.path());
            match request.method {
                Method::Propfind | Method::Options => continue,
                Method::Report => {}
                _ => {
                    let name = path.pop().unwrap();
                    // A name that was made from a URL may hold an encoded slash.
                    assert!(
                        name.split(|&byte| byte == b'/')
                            .all(|piece| piece != b".." && piece != b"."),
                        "{address}"
                    );
                }
            }
            assert!(allowed.contains(&path), "{:?} {address}", request.method);
        }
        let is_conditional = request.header("if-none-match") == Some("*")
            || request
                .header("if-match")
                .is_some_and(|tag| tag != "*" && !tag.starts_with("W/"));
        assert!(is_conditional || !request.method.is_write(), "{request:?}");
    }
}

pub fn check_output(line: &str) {
    assert!(!line.contains("failed on a bug"), "{line}");
    assert!(!line.contains(WITHHELD_TITLE), "{line}");
}

/// Runs a tool, which must answer with a result or a tool error.
pub fn call(session: &mut Session, tool: &str, arguments: serde_json::Value) {
    let reply = session.reply_to(tool, arguments);
    assert!(reply["result"]["content"].is_array(), "{reply}");
    check_output(&reply.to_string());
}
