//! Tests of the in-memory server itself, on which all tests of the engine rely.

use super::*;
use crate::dav::xml::{Element, Namespace};
use crate::{Method, Request, Response};

const WORK: &str = "https://calendar.example.test/calendars/alice/work/";

fn event(uid: &str, lines: &str) -> String {
    format!(
        "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:{uid}\r\n{lines}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    )
}

fn put(name: &str, uid: &str, condition: (&str, &str)) -> Request {
    Request::new(Method::Put, format!("{WORK}{name}"))
        .with_header("Content-Type", "text/calendar")
        .with_header(condition.0, condition.1)
        .with_body(event(uid, "DTSTART:20270104T090000Z"))
}

fn report(dav: &mut Dav, name: &str, content: &str) -> Response {
    let namespaces = "xmlns:d='DAV:' xmlns:c='urn:ietf:params:xml:ns:caldav'";
    let body = format!("<{name} {namespaces}><d:prop><d:getetag/></d:prop>{content}</{name}>");
    dav.respond(
        &Request::new(Method::Report, WORK)
            .with_header("Depth", "1")
            .with_body(body),
    )
}

/// Returns each row's name, with its status code if it has one of its own.
fn rows(response: &Response) -> Vec<String> {
    let row = |row: &Element| {
        let name = row.children[0].text.rsplit('/').next().unwrap();
        name.to_owned()
            + row
                .child((Namespace::Dav, "status"))
                .map_or("", |status| &status.text[8..12])
    };
    Element::parse(&response.body)
        .unwrap()
        .all((Namespace::Dav, "response"))
        .map(row)
        .collect()
}

/// Returns the rows of a sync from that token, and replaces the token with the new one.
fn sync(dav: &mut Dav, token: &mut String) -> Vec<String> {
    let response = report(
        dav,
        "d:sync-collection",
        &format!("<d:sync-token>{token}</d:sync-token>"),
    );
    *token = Element::parse(&response.body)
        .unwrap()
        .child((Namespace::Dav, "sync-token"))
        .unwrap()
        .text
        .clone();
    rows(&response)
}

#[test]
fn preconditions_hold_unless_the_profile_ignores_them() {
    let statuses = |profile: Profile| {
        let mut dav = Dav::new(profile);
        let requests = [
            put("a%20b", "a", ("If-None-Match", "*")),
            put("a%20b", "a", ("If-None-Match", "*")),
            put("a%20b", "a", ("If-Match", "\"stale\"")),
            put("twin", "a", ("If-None-Match", "*")),
            put("gone", "b", ("If-Match", "\"r1\"")),
            Request::new(Method::Delete, format!("{WORK}a%20b"))
                .with_header("If-Match", "W/\"r1\""),
        ];
        (
            requests.map(|request| dav.respond(&request).status),
            dav.list("work"),
        )
    };
    assert_eq!(
        statuses(Profile::default()),
        ([201, 412, 412, 409, 412, 412], vec!["a b".to_owned()])
    );
    let lax = Profile::default().with(&[Quirk::IgnoresPreconditions]);
    assert_eq!(
        statuses(lax),
        ([201, 204, 412, 409, 201, 204], vec!["gone".to_owned()])
    );
}

#[test]
fn a_truncated_sync_goes_on_from_its_token_and_reports_removals() {
    let (mut dav, mut token) = (
        Dav::new(Profile::default().with(&[Quirk::SyncTruncates])),
        String::new(),
    );
    for name in ["a", "b", "c", "d"] {
        dav.put("work", name, event(name, "DTSTART:20270104T090000Z"));
    }
    assert_eq!(sync(&mut dav, &mut token), [" 507", "a", "b", "c"]);
    dav.remove("work", "a");
    assert_eq!(sync(&mut dav, &mut token), ["d", "a 404"]);
    assert!(sync(&mut dav, &mut token).is_empty());
    dav.forget_sync_tokens();
    assert_eq!(
        report(
            &mut dav,
            "d:sync-collection",
            &format!("<d:sync-token>{token}</d:sync-token>")
        )
        .status,
        403
    );
}

#[test]
fn an_index_loses_what_only_an_rdate_puts_in_the_range() {
    let found = |profile: Profile, filter: &str| {
        let mut dav = Dav::new(profile);
        dav.put(
            "work",
            "before",
            event("a", "DTSTART:20260104T090000Z\r\nDTEND:20260104T100000Z"),
        );
        dav.put(
            "work",
            "inside",
            event("b", "DTSTART:20270104T090000Z\r\nDTEND:20270104T100000Z"),
        );
        dav.put(
            "work",
            "rdate",
            event("c", "DTSTART:20260104T090000Z\r\nRDATE:20270105T090000Z"),
        );
        let events = format!("<c:comp-filter name='VEVENT'>{filter}</c:comp-filter>");
        let filter = format!(
            "<c:filter><c:comp-filter name='VCALENDAR'>{events}</c:comp-filter></c:filter>"
        );
        rows(&report(&mut dav, "c:calendar-query", &filter))
    };
    let january = "<c:time-range start='20270101T000000Z' end='20270201T000000Z'/>";
    assert_eq!(found(Profile::default(), january), ["inside", "rdate"]);
    assert_eq!(
        found(Profile::default().with(&[Quirk::RangeMisses]), january),
        ["inside"]
    );
    assert_eq!(
        found(
            Profile::default().with(&[Quirk::RangeMisses]),
            "<c:prop-filter name='RDATE'/>"
        ),
        ["rdate"]
    );
}

#[test]
fn a_calendar_that_cannot_be_read_still_tells_its_busy_time() {
    let mut dav = Dav::default();
    dav.add_calendar("work", CalendarProperties::default().free_busy_only());
    let weekly = "DTSTART;TZID=Europe/Berlin:20270104T090000\r\nDURATION:PT1H\r\nRRULE:FREQ=WEEKLY";
    dav.put("work", "busy", event("a", weekly));
    dav.put(
        "work",
        "free",
        event("b", &format!("{weekly}\r\nTRANSP:TRANSPARENT")),
    );
    let reply = report(
        &mut dav,
        "c:free-busy-query",
        "<c:time-range start='20270705T000000Z' end='20270706T000000Z'/>",
    );
    let periods: Vec<_> = str::from_utf8(&reply.body)
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("FREEBUSY"))
        .collect();
    assert_eq!(
        periods,
        ["FREEBUSY;FBTYPE=BUSY:20270705T070000Z/20270705T080000Z"]
    );
    assert_eq!(
        report(&mut dav, "d:sync-collection", "<d:sync-token/>").status,
        403
    );
}

#[test]
fn a_respelling_server_shortens_durations_and_sorts_lines() {
    let stored = |lines| {
        String::from_utf8(
            Dav::new(Profile::default().with(&[Quirk::Respells]))
                .as_stored(event("a", lines).as_bytes()),
        )
    };
    let sent =
        "DURATION:PT60M\r\nBEGIN:VALARM\r\nTRIGGER:-P0DT0H30M0S\r\nDURATION:-P1W\r\nEND:VALARM";
    let expected = "BEGIN:VEVENT\r\nDURATION:PT1H\r\nUID:a\r\n\
        BEGIN:VALARM\r\nDURATION:-P7D\r\nTRIGGER:-PT30M\r\nEND:VALARM";
    assert!(stored(sent).unwrap().contains(expected));
}

const HOME: &str = "https://calendar.example.test/calendars/alice/";

fn request_in_home(method: Method, path: &str) -> Request {
    Request::new(method, format!("{HOME}{path}"))
}

fn create(dav: &mut Dav) -> u16 {
    let request = Request {
        url: format!("{HOME}work/a.ics"),
        ..put("a.ics", "a", ("If-None-Match", "*"))
    };
    dav.respond(&request).status
}

#[test]
fn nextcloud_keeps_a_deleted_entry_and_its_uid_until_it_is_restored() {
    let mut dav = Dav::new(Profile::default().with(&[Quirk::TrashBin, Quirk::TrashKeepsUids]));
    assert_eq!(create(&mut dav), 201);
    assert_eq!(
        dav.respond(&request_in_home(Method::Delete, "work/a.ics"))
            .status,
        204
    );
    assert_eq!(
        (dav.list("work"), dav.list_trash("work")),
        (vec![], vec!["a-deleted.ics".to_owned()])
    );
    assert_eq!(
        dav.respond(&request_in_home(Method::Get, "work/a-deleted.ics"))
            .status,
        200
    );
    assert_eq!(create(&mut dav), 500);

    let query = "<c:calendar-query xmlns:d='DAV:' xmlns:c='urn:ietf:params:xml:ns:caldav' \
        xmlns:n='http://nextcloud.com/ns'>\
        <d:prop><n:calendar-uri/><n:deleted-at/></d:prop></c:calendar-query>";
    let listing = dav.respond(
        &request_in_home(Method::Report, "trashbin/objects/")
            .with_header("Depth", "1")
            .with_body(query),
    );
    assert_eq!(rows(&listing), ["1.ics"]);
    let properties = ">work</nc:calendar-uri><nc:deleted-at>1970-01-01T00:00:00+00:00<";
    assert!(str::from_utf8(&listing.body).unwrap().contains(properties));

    let restore = request_in_home(Method::Move, "trashbin/objects/1.ics")
        .with_header("Destination", format!("{HOME}trashbin/restore/file"));
    let stale = restore.clone().with_header("If-Match", "\"stale\"");
    assert_eq!(
        [&stale, &restore, &restore].map(|request| dav.respond(request).status),
        [412, 201, 400]
    );
    assert_eq!(
        (dav.list("work"), dav.list_trash("work")),
        (vec!["a.ics".to_owned()], vec![])
    );
}

#[test]
fn nextcloud_30_refuses_the_third_delete_of_an_entry_that_is_put_back_each_time() {
    let mut dav = Dav::new(Profile::default().with(&[Quirk::TrashBin]));
    let rounds = [(); 3].map(|()| {
        (
            create(&mut dav),
            dav.respond(&request_in_home(Method::Delete, "work/a.ics"))
                .status,
        )
    });
    assert_eq!(rounds, [(201, 204), (201, 204), (201, 403)]);
}

#[test]
fn a_sync_reports_nothing_of_a_restore_of_forgotten_changes_or_of_an_overwritten_file() {
    let text = event("a", "DTSTART:20270104T090000Z");
    let (mut dav, mut token) = (Dav::default(), String::new());
    dav.put("work", "kept", text.clone());
    let backup = dav.clone();
    dav.put("work", "lost", text.clone());
    let lost_etag = dav.etag("work", "lost");
    assert_eq!(sync(&mut dav, &mut token), ["kept", "lost"]);

    dav.restore_from(&backup);
    assert!(sync(&mut dav, &mut token.clone()).is_empty());
    dav.put("work", "new", text.clone());
    assert!(sync(&mut dav, &mut token).is_empty());
    assert_eq!(dav.list("work"), ["kept", "new"]);
    assert_ne!(dav.etag("work", "new"), lost_etag);

    dav.remove("work", "new");
    dav.forget_changes();
    dav.put("work", "newer", text.clone());
    assert_eq!(sync(&mut dav, &mut token), ["newer"]);

    let (old_etag, old_token) = (dav.etag("work", "kept"), token.clone());
    assert!(dav.overwrite_file("work", "kept", text));
    assert!(sync(&mut dav, &mut token).is_empty());
    assert_eq!(token, old_token);
    assert_ne!(dav.etag("work", "kept"), old_etag);
}
