//! Every profile of the in-memory server through the unchanged engine. The hosted services are
//! modelled, not run.

use crate::support::{KnownServers, Session};
use caldav_mcp::sim::{Address, CalendarProperties, Dav, Profile, Quirk, URL};
use caldav_mcp::{Method, Timestamp};
use serde_json::{Value, json};

/// Monday 2027-01-04, 07:00 UTC.
const NOW: Timestamp = Timestamp(1_799_046_000_000);
const NOTHING_CHANGED: &str = "Nothing was changed";

/// Returns an entry with a component for each item of `parts`.
fn entry(kind: &str, summary: &str, parts: &[&str]) -> String {
    let part =
        |lines| format!("BEGIN:{kind}\nUID:{summary}\nSUMMARY:{summary}\n{lines}\nEND:{kind}\n");
    let parts: String = parts.iter().map(part).collect();
    format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Example//EN\n{parts}END:VCALENDAR\n")
        .replace('\n', "\r\n")
}

/// Starts a session on an account whose one entry is the event `lunch`, in `work`.
fn open(profile: Profile) -> Session {
    let mut dav = Dav::new(profile);
    dav.put(
        "work",
        "lunch.ics",
        entry(
            "VEVENT",
            "lunch",
            &["DTSTART:20270105T120000Z\nDURATION:PT1H"],
        ),
    );
    Session::new(&[], dav, NOW).unwrap()
}

fn lunch(session: &Session) -> String {
    session.dav.id("e1", "work", "lunch.ics")
}

fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap().to_owned())
        .collect()
}

/// Returns the summaries of a listing that claims to be complete.
fn summaries(session: &mut Session, kind: &str, arguments: Value) -> Vec<String> {
    let name = session.dav.profile.name;
    let result = session
        .call(&format!("list_{kind}"), arguments)
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    assert_eq!(result.get("notes"), None, "{name}");
    column(&result[kind], "summary")
}

fn events(session: &mut Session) -> Vec<String> {
    summaries(session, "events", json!({}))
}

/// Calls a tool that writes. Like an assistant, it tries once more after a rate limit has refused
/// the write.
fn write(session: &mut Session, tool: &str, arguments: Value) -> Value {
    let is_limited = session.dav.profile.has(Quirk::RateLimited);
    let result = match session.call(tool, arguments.clone()) {
        Err(refusal) if is_limited && refusal.contains(NOTHING_CHANGED) => {
            session.call(tool, arguments)
        }
        result => result,
    };
    result.unwrap_or_else(|error| panic!("{tool} on {}: {error}", session.dav.profile.name))
}

fn rename_lunch(session: &mut Session) {
    write(
        session,
        "update_event",
        json!({"id": lunch(session), "summary": "brunch"}),
    );
    assert_eq!(events(session), ["brunch"]);
}

fn assert_refused(session: &mut Session, tool: &str, arguments: Value) -> String {
    let snapshot = |dav: &Dav| {
        dav.entries()
            .map(|(.., bytes)| bytes.to_vec())
            .collect::<Vec<_>>()
    };
    let before = snapshot(&session.dav);
    let refusal = session.call(tool, arguments).unwrap_err();
    assert!(
        refusal.contains(NOTHING_CHANGED),
        "{}: {refusal}",
        session.dav.profile.name
    );
    assert_eq!(snapshot(&session.dav), before);
    refusal
}

fn has_no_strong_etag(profile: &Profile) -> bool {
    profile.has(Quirk::WeakEtags) || profile.has(Quirk::NoEtags)
}

#[test]
fn every_profile_is_discovered_from_its_url_and_from_one_calendars() {
    for profile in Profile::all() {
        let mut session = open(profile);
        let name = session.dav.profile.name;
        let found = session
            .call("list_calendars", json!({}))
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let expected = ["home", "work"].map(|calendar| session.dav.calendar_path(calendar));
        assert_eq!(column(&found["calendars"], "id"), expected, "{name}");

        session
            .restart_with(&[("CALDAV_URL", &column(&found["calendars"], "url")[1])])
            .unwrap();
        assert_eq!(
            session.call("list_calendars", json!({})).unwrap()["count"],
            1,
            "{name}"
        );
        assert_eq!(events(&mut session), ["lunch"], "{name}");
    }
}

#[test]
fn on_every_profile_an_event_is_created_changed_moved_and_deleted() {
    for profile in Profile::all()
        .into_iter()
        .filter(|profile| !has_no_strong_etag(profile))
    {
        let mut session = open(profile);
        let name = session.dav.profile.name;
        let walk = json!({"calendar_id": "work", "summary": "walk", "start": "2027-01-06T09:00"});
        let id = write(&mut session, "create_event", walk)["id"].clone();
        assert_eq!(events(&mut session), ["lunch", "walk"], "{name}");

        write(
            &mut session,
            "update_event",
            json!({"id": id, "summary": "run", "start": "2027-01-05T07:00"}),
        );
        assert_eq!(events(&mut session), ["run", "lunch"], "{name}");

        let id = write(
            &mut session,
            "move_event",
            json!({"id": id, "destination_calendar_id": "home"}),
        )["id"]
            .clone();
        assert_eq!(
            summaries(&mut session, "events", json!({"calendars": ["home"]})),
            ["run"],
            "{name}"
        );
        assert_eq!(session.dav.list("work"), ["lunch.ics"], "{name}");

        write(&mut session, "delete_event", json!({"id": id}));
        assert_eq!(events(&mut session), ["lunch"], "{name}");
        assert!(
            session
                .requests
                .iter()
                .all(|request| session.dav.locate(&request.url) != Address::Foreign),
            "{name}"
        );
    }
}

#[test]
fn on_every_profile_a_change_made_while_the_question_is_open_is_a_conflict() {
    for profile in Profile::all()
        .into_iter()
        .filter(|profile| !has_no_strong_etag(profile))
    {
        let mut session = open(profile);
        let outcome =
            session.call_while_asked("delete_event", json!({"id": lunch(&session)}), |session| {
                // Where ETags recur, the new entry has the old one's.
                session.dav.remove("work", "lunch.ics");
                session.dav.put(
                    "work",
                    "lunch.ics",
                    entry("VEVENT", "theirs", &["DTSTART:20270105T120000Z"]),
                );
            });
        assert!(
            outcome.unwrap_err().contains(NOTHING_CHANGED),
            "{}",
            session.dav.profile.name
        );
        assert_eq!(events(&mut session), ["theirs"]);
    }
}

#[test]
fn no_profile_loses_what_range_filters_miss() {
    let hard_events: [(&str, &[&str]); 5] = [
        ("a: no length", &["DTSTART:20270110T120000Z"]),
        (
            "b: extra date",
            &["DTSTART:20261220T090000Z\nDURATION:PT1H\nRDATE:20270111T090000Z"],
        ),
        (
            "c: moved before the start",
            &[
                "DTSTART:20270301T090000Z\nRRULE:FREQ=WEEKLY;COUNT=2",
                "RECURRENCE-ID:20270308T090000Z\nDTSTART:20270112T090000Z",
            ],
        ),
        (
            "d: second override",
            &[
                "RECURRENCE-ID:20261215T090000Z\nDTSTART:20261215T090000Z\nDTEND:20261215T100000Z",
                "RECURRENCE-ID:20270113T090000Z\nDTSTART:20270113T090000Z",
            ],
        ),
        ("0: all day", &["DTSTART;VALUE=DATE:20270110"]),
    ];
    for profile in Profile::all() {
        let mut session = open(profile);
        let name = session.dav.profile.name;
        for (summary, parts) in hard_events {
            session
                .dav
                .put("home", summary, entry("VEVENT", summary, parts));
        }
        session.dav.put(
            "home",
            "due",
            entry("VTODO", "due", &["DUE:20270112T090000Z"]),
        );
        session.dav.put(
            "home",
            "later",
            entry(
                "VTODO",
                "later",
                &["DTSTART:20261213T090000Z\nRRULE:FREQ=MONTHLY"],
            ),
        );
        session.dav.put(
            "home",
            "diary",
            entry("VJOURNAL", "diary", &["DTSTART;VALUE=DATE:20270110"]),
        );

        let window = json!({"from": "2027-01-10T12:00", "to": "2027-01-14"});
        let mut expected = hard_events.map(|(summary, _)| summary);
        expected.sort_unstable();
        assert_eq!(
            summaries(&mut session, "events", window.clone()),
            expected,
            "{name}"
        );
        let tasks = session.call("list_tasks", window.clone()).unwrap();
        assert_eq!(
            column(&tasks["tasks"], "summary"),
            ["due", "later"],
            "{name}"
        );
        if !session.dav.profile.has(Quirk::NoJournals) {
            assert_eq!(
                summaries(&mut session, "journals", window),
                ["diary"],
                "{name}"
            );
        }
    }
}

#[test]
fn without_a_strong_etag_entries_are_read_but_never_replaced() {
    for profile in Profile::all().into_iter().filter(has_no_strong_etag) {
        let mut session = open(profile);
        assert_eq!(events(&mut session), ["lunch"]);
        let id = lunch(&session);
        assert!(
            assert_refused(
                &mut session,
                "update_event",
                json!({"id": id, "summary": "x"})
            )
            .contains("ETag")
        );
        assert!(assert_refused(&mut session, "delete_event", json!({"id": id})).contains("ETag"));
        assert!(session.writes().is_empty() && session.questions.is_empty());
    }
}

#[test]
fn a_service_without_journals_refuses_one_before_any_write() {
    for profile in [
        Profile::icloud(),
        Profile::mailbox_org(),
        Profile::posteo(),
        Profile::sogo(),
    ] {
        let mut session = open(profile);
        assert_refused(
            &mut session,
            "create_journal",
            json!({"calendar_id": "home", "summary": "x", "date": "2027-01-05"}),
        );
        assert!(session.writes().is_empty());
    }
}

#[test]
fn without_move_a_meeting_stays_where_it_is() {
    let mut session = open(Profile::without_move());
    let meeting = entry(
        "VEVENT",
        "lunch",
        &["DTSTART:20270105T120000Z\nATTENDEE:mailto:bob@example.test"],
    );
    session.dav.put("work", "lunch.ics", meeting);
    let arguments = json!({"id": lunch(&session), "destination_calendar_id": "home"});
    assert_refused(&mut session, "move_event", arguments);
}

#[test]
fn icloud_alone_may_keep_its_calendars_on_a_numbered_host() {
    let mut session = open(Profile::icloud());
    rename_lunch(&mut session);
    assert_eq!(
        session.writes()[0].url,
        "https://p42-caldav.icloud.com/1234567/calendars/work/lunch.ics"
    );

    let mut lookalike = Profile::icloud();
    lookalike.url = URL;
    let mut session = open(lookalike);
    assert!(
        session
            .call("list_events", json!({}))
            .unwrap_err()
            .contains("CALDAV_URL")
    );
    assert!(
        session
            .requests
            .iter()
            .all(|request| request.url.starts_with(URL))
    );
}

#[test]
fn fastmail_is_found_from_each_url_that_people_configure() {
    for path in [
        "",
        "/dav",
        "/dav/",
        "/dav/principals/user/alice@example.test/",
        "/dav/calendars/user/alice%40example.test",
    ] {
        let mut session = open(Profile::fastmail());
        session
            .restart_with(&[("CALDAV_URL", &format!("https://caldav.fastmail.com{path}"))])
            .unwrap();
        assert_eq!(events(&mut session), ["lunch"], "{path}");
    }
}

#[test]
fn a_search_is_right_where_the_servers_own_is_not() {
    for profile in [
        Profile::fastmail(),
        Profile::mailbox_org(),
        Profile::posteo(),
        Profile::sogo(),
    ] {
        let mut session = open(profile);
        session.dav.put(
            "home",
            "other.ics",
            entry(
                "VEVENT",
                "Über",
                &["DTSTART:20270106T120000Z\nDURATION:PT1H"],
            ),
        );
        let found = session
            .call("search_events", json!({"query": "über"}))
            .unwrap();
        assert_eq!(column(&found["events"], "summary"), ["Über"]);
    }
}

#[test]
fn busy_time_needs_no_free_busy_query() {
    for profile in [
        Profile::icloud(),
        Profile::mailbox_org(),
        Profile::gmx(),
        Profile::sogo(),
    ] {
        let busy = open(profile).call("get_free_busy", json!({})).unwrap();
        assert_eq!(column(&busy["busy"], "start"), ["2027-01-05T12:00:00Z"]);
    }
}

#[test]
fn nextcloud_hides_its_trash_bin_and_lists_a_subscription_only_when_asked() {
    let mut session = open(Profile::nextcloud());
    session.dav.add_calendar(
        "contact_birthdays",
        CalendarProperties::named("Birthdays")
            .read_only()
            .only(&["VEVENT"]),
    );
    session.dav.add_calendar(
        "fixtures",
        CalendarProperties::named("Football").subscribed(),
    );
    session.dav.put(
        "fixtures",
        "final.ics",
        entry(
            "VEVENT",
            "final",
            &["DTSTART:20270109T150000Z\nDURATION:PT2H"],
        ),
    );
    session
        .restart_with(&[("CALDAV_URL", "https://cloud.example.test/")])
        .unwrap();

    let calendars = &session.call("list_calendars", json!({})).unwrap()["calendars"];
    assert_eq!(
        column(calendars, "name"),
        ["Birthdays", "Football", "Home", "Work"]
    );
    assert_eq!(
        (&calendars[0]["read_only"], &calendars[1]["subscribed"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(events(&mut session), ["lunch"]);
    assert_eq!(
        summaries(&mut session, "events", json!({"calendars": ["fixtures"]})),
        ["final"]
    );
    for calendar in ["contact_birthdays", "fixtures", "old-project"] {
        assert_refused(
            &mut session,
            "create_event",
            json!({"calendar_id": calendar, "summary": "x", "start": "2027-01-06"}),
        );
    }
    assert!(session.writes().is_empty());
}

#[test]
fn mailbox_org_gets_its_unquoted_etag_back_verbatim() {
    let mut session = open(Profile::mailbox_org());
    let etag = session.dav.etag("work", "lunch.ics").unwrap();
    rename_lunch(&mut session);
    assert!(etag.starts_with("http://"));
    assert_eq!(session.writes()[0].header("If-Match"), Some(etag.as_str()));
}

#[test]
fn mailbox_org_admits_its_window_and_serves_what_lies_outside_by_id() {
    let mut session = open(Profile::mailbox_org());
    session.dav.put(
        "work",
        "far.ics",
        entry("VEVENT", "far", &["DTSTART:20290105T120000Z"]),
    );
    let listing = session
        .call("list_events", json!({"from": "2029-01-01"}))
        .unwrap();
    assert_eq!(listing["count"], 0);
    assert!(
        listing["notes"][0]
            .as_str()
            .unwrap()
            .contains("may be missing"),
        "{listing}"
    );
    let found = session
        .call(
            "get_event",
            json!({"id": session.dav.id("e1", "work", "far.ics")}),
        )
        .unwrap();
    assert_eq!(found["event"]["summary"], "far");
}

#[test]
fn a_task_that_the_service_will_not_take_is_reported_as_refused() {
    let weekly = json!({"calendar_id": "home", "summary": "x", "due": "2027-01-06", "recurrence": "FREQ=WEEKLY"});
    assert_refused(&mut open(Profile::mailbox_org()), "create_task", weekly);

    let mut gmx = open(Profile::gmx());
    gmx.dav.put(
        "home",
        "done.ics",
        entry("VTODO", "done", &["STATUS:COMPLETED"]),
    );
    let id = gmx.dav.id("t1", "home", "done.ics");
    assert_refused(&mut gmx, "complete_task", json!({"id": id, "done": false}));
}

#[test]
fn zoho_is_found_through_well_known_and_read_though_reports_are_web_pages() {
    let mut session = open(Profile::zoho().with(&[Quirk::ReportIsPage]));
    assert_eq!(events(&mut session), ["lunch"]);
    assert_eq!(
        session.requests[1].url,
        "https://calendar.zoho.com/.well-known/caldav"
    );
    assert!(
        session
            .requests
            .iter()
            .any(|request| request.method == Method::Get)
    );
}

#[test]
fn gmx_is_read_for_a_whole_year_through_its_rate_limit() {
    let mut session = open(Profile::gmx());
    session.dav.put(
        "work",
        "autumn.ics",
        entry("VEVENT", "autumn", &["DTSTART:20271005T120000Z"]),
    );
    for _ in 0..4 {
        assert_eq!(
            summaries(&mut session, "events", json!({"to": "2028-01-01"})),
            ["lunch", "autumn"]
        );
    }
    assert!(session.now() > NOW, "no 429 was waited out");
}

#[test]
fn a_server_that_answers_under_another_path_is_written_under_that_one() {
    for (profile, path) in [
        (Profile::gmx(), "/begenda/dav/5f0c2b1e-"),
        (Profile::synology(), ":5001/caldav.php/"),
    ] {
        let mut session = open(profile);
        rename_lunch(&mut session);
        assert!(
            session.writes()[0].url.contains(path),
            "{:?}",
            session.writes()
        );
    }
}

#[test]
fn a_deletion_shows_although_sync_fails_or_forgets() {
    for profile in [
        Profile::synology(),
        Profile::posteo(),
        Profile::sogo(),
        Profile::davical(),
    ] {
        let mut session = open(profile);
        session.dav.put(
            "work",
            "tea.ics",
            entry(
                "VEVENT",
                "tea",
                &["DTSTART:20270105T160000Z\nDURATION:PT1H"],
            ),
        );
        assert_eq!(events(&mut session), ["lunch", "tea"]);
        session.dav.forget_sync_tokens();
        session.dav.remove("work", "lunch.ics");
        assert_eq!(
            events(&mut session),
            ["tea"],
            "{}",
            session.dav.profile.name
        );
        // The full list is now empty, like a reply that reports no change.
        session.dav.forget_sync_tokens();
        session.dav.remove("work", "tea.ics");
        assert_eq!(
            events(&mut session),
            [""; 0],
            "{}",
            session.dav.profile.name
        );
    }
}

#[test]
fn an_etag_that_a_proxy_altered_is_never_sent_back() {
    for profile in [Profile::behind_apache(), Profile::behind_nginx()] {
        let mut session = open(profile);
        let (id, stored) = (
            lunch(&session),
            session.dav.etag("work", "lunch.ics").unwrap(),
        );
        let shown = session.call("get_event", json!({"id": id})).unwrap()["etag"].clone();
        write(
            &mut session,
            "update_event",
            json!({"id": id, "summary": "brunch", "expected_etag": shown}),
        );
        assert_eq!(
            session.writes()[0].header("If-Match"),
            Some(stored.as_str())
        );
    }
}
