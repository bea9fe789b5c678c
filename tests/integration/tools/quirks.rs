//! Servers that answer otherwise than one would assume, each imitated by changing the in-memory server's replies.

use super::{put_event, session, try_session};
use crate::support::{Answer, KnownServers, Session};
use caldav_mcp::sim::{CalendarProperties, Dav, Profile, URL};
use caldav_mcp::{Method, Request, Response};
use serde_json::{Value, json};

const TUESDAY: &str = "DTSTART:20270105T090000Z\nDURATION:PT1H";

fn on(profile: Profile) -> Session {
    let mut session = try_session(&[("CALDAV_HISTORY_DIR", "history")]).unwrap();
    session.dav = Dav::new(profile);
    session
}

pub fn asks(request: &Request, words: &str) -> bool {
    String::from_utf8_lossy(&request.body).contains(words)
}

pub fn rewritten(response: Response, rewrite: impl FnOnce(&str) -> String) -> Response {
    let body = rewrite(&String::from_utf8_lossy(&response.body));
    response.with_body(body)
}

/// The UIDs in a listing that claims to be complete.
#[track_caller]
fn listed(session: &mut Session) -> Vec<String> {
    let listing = session.call("list_events", json!({})).unwrap();
    assert_eq!(listing.get("notes"), None);
    listing["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["uid"].as_str().unwrap().to_owned())
        .collect()
}

/// Every list ends after five rows, with a 507 and yet the last token.
fn cut_short(response: Response) -> Response {
    rewritten(response, |xml| {
        match xml.match_indices("<d:response>").nth(5) {
            Some((at, _)) if !xml.contains("displayname") => format!(
                "{}<d:response><d:href>/calendars/alice/work/</d:href><d:status>HTTP/1.1 507 X</d:status>{}",
                &xml[..at],
                &xml[xml.rfind("</d:response>").unwrap()..]
            ),
            _ => xml.to_owned(),
        }
    })
}

#[test]
fn a_server_that_cuts_every_list_is_read_by_ranges_or_the_answer_says_so() {
    let mut session = session();
    (10..20).for_each(|day| {
        _ = put_event(
            &mut session,
            &day.to_string(),
            &format!("DTSTART:202701{day}T090000Z"),
        )
    });
    session.intercept(|dav, request| Ok(cut_short(dav.respond(request))));
    assert_eq!(listed(&mut session).len(), 10);
    (20..30).for_each(|number| _ = put_event(&mut session, &number.to_string(), TUESDAY));
    let busy = session
        .call("get_free_busy", json!({"min_minutes": 30}))
        .unwrap();
    assert!(
        busy.get("free").is_none() && busy["notes"].to_string().contains("cuts its lists"),
        "{busy}"
    );
}

#[test]
fn deletions_from_the_rest_of_the_account_in_a_first_sync_cause_no_doubt() {
    let mut session = session();
    put_event(&mut session, "a", TUESDAY);
    // Stalwart reports what has gone from any calendar.
    let gone = "<d:response><d:href>/calendars/alice/other/x.ics</d:href>\
        <d:status>HTTP/1.1 404 X</d:status></d:response><d:sync-token>";
    session.intercept(move |dav, request| {
        let response = dav.respond(request);
        if !asks(request, "sync-collection") {
            return Ok(response);
        }
        Ok(rewritten(response, |xml| {
            assert!(xml.contains("<d:sync-token>"), "{xml}");
            xml.replace("<d:sync-token>", gone)
        }))
    });
    assert_eq!(listed(&mut session), ["a"]);
}

/// As behind nginx, where only a privilege gives the server away.
fn known_by_namespace(namespace: &'static str) -> impl Fn(&mut Dav, &Request) -> Response {
    move |dav, request| {
        let privilege = format!(
            "<d:privilege><v:admin xmlns:v='{namespace}'/></d:privilege></d:current-user-privilege-set>"
        );
        rewritten(dav.respond(request), |xml| {
            xml.replace("</d:current-user-privilege-set>", &privilege)
        })
    }
}

#[test]
fn on_cyrus_behind_a_proxy_an_override_that_is_rolled_past_gets_an_rdate() {
    let (mut session, respond) = (
        on(Profile::behind_nginx()),
        known_by_namespace("http://cyrusimap.org/ns/"),
    );
    session.intercept(move |dav, request| Ok(respond(dav, request)));
    let chore = json!({"calendar_id": "home", "summary": "Bins", "due": "2027-01-04", "recurrence": "FREQ=WEEKLY"});
    let series = session.call("create_task", chore).unwrap()["id"].take();
    let first = session.call("list_tasks", json!({})).unwrap()["tasks"][0]["id"].take();
    session
        .call("update_task", json!({"id": first, "summary": "Glass"}))
        .unwrap();
    for next in ["Mon 2027-01-11", "Mon 2027-01-18"] {
        assert_eq!(
            session
                .call("complete_task", json!({"id": series}))
                .unwrap()["next"]["when"],
            next
        );
    }
    let stored = String::from_utf8_lossy(&session.writes()[3].body).into_owned();
    assert!(
        stored.contains("RDATE;VALUE=DATE:20270104")
            && stored.contains("DTSTART;VALUE=DATE:20270118"),
        "{stored}"
    );
}

#[test]
fn on_sogo_behind_a_proxy_a_move_gives_the_real_id_and_hidden_alarms_are_never_erased() {
    let (mut session, respond) = (
        on(Profile::behind_nginx()),
        known_by_namespace("urn:inverse:params:xml:ns:inverse-dav"),
    );
    session.intercept(move |dav, request| {
        let size = dav.get("work", "a").map_or(0, <[u8]>::len);
        let size = if request.url.ends_with("/a") { size + "BEGIN:VALARM".len() } else { size };
        let properties = format!(
            "<d:prop><calendar-show-alarms xmlns='urn:inverse:params:xml:ns:inverse-dav'>false</calendar-show-alarms>\
             <d:getcontentlength>{size}</d:getcontentlength></d:prop>"
        );
        let with_properties = format!("</d:href><d:propstat>{properties}</d:propstat>");
        Ok(rewritten(respond(dav, request), |xml| xml.replace("</d:href>", &with_properties)))
    });
    // Only of `a` does the server store more than it serves.
    let [id, without_alarms] = ["a", "b"].map(|name| put_event(&mut session, name, TUESDAY));
    let refusal = session
        .call("update_event", json!({"id": id, "summary": "New"}))
        .unwrap_err();
    assert!(
        refusal.contains("Show alarms") && session.writes().is_empty(),
        "{refusal}"
    );
    session
        .call(
            "update_event",
            json!({"id": without_alarms, "summary": "New"}),
        )
        .unwrap();
    session.answer = Answer::Never;
    session.call("delete_event", json!({"id": id})).unwrap_err();
    assert!(
        session.questions[0].contains("alarms cannot be undone"),
        "{}",
        session.questions[0]
    );
    session.answer = Answer::Yes;
    let moved = session
        .call(
            "move_event",
            json!({"id": id, "destination_calendar_id": "home"}),
        )
        .unwrap();
    assert_eq!(moved["id"], session.dav.id("e1", "home", "a.ics"));
}

#[test]
fn a_subscription_without_entries_does_not_pass_for_free() {
    let mut session = session();
    session
        .dav
        .add_calendar("feed", CalendarProperties::named("Feed").subscribed());
    let busy = session
        .call(
            "get_free_busy",
            json!({"calendars": ["feed"], "min_minutes": 30}),
        )
        .unwrap();
    assert!(
        busy.get("free").is_none() && busy["notes"].to_string().contains("subscription"),
        "{busy}"
    );
}

#[test]
fn a_home_that_fails_leaves_the_others_and_a_note() {
    let mut session = session();
    put_event(&mut session, "a", TUESDAY);
    session.intercept(|dav, request| {
        let two_homes = |xml: &str| {
            xml.replace(
                "</c:calendar-home-set>",
                "<d:href>/second/</d:href></c:calendar-home-set>",
            )
        };
        Ok(if request.url.contains("second") {
            Response::new(403)
        } else {
            rewritten(dav.respond(request), two_homes)
        })
    });
    let busy = session
        .call("get_free_busy", json!({"min_minutes": 30}))
        .unwrap();
    assert_eq!(
        (&busy["count"], &busy["incomplete"], busy.get("free")),
        (&json!(1), &json!(["/second/"]), None)
    );
    assert!(
        session.call("list_calendars", json!({})).unwrap()["notes"]
            .to_string()
            .contains("/second/")
    );
}

#[test]
fn a_server_is_found_past_a_redirect_to_http_and_under_its_web_page() {
    let mut session = session();
    session.dav.profile = Profile::nextcloud();
    session
        .restart_with(&[("CALDAV_URL", "https://cloud.example.test/")])
        .unwrap();
    let to_http =
        Response::new(301).with_header("Location", "http://cloud.example.test/remote.php/dav/");
    session.intercept(move |dav, request| {
        Ok(if request.url.contains("well-known") {
            to_http.clone()
        } else {
            dav.respond(request)
        })
    });
    listed(&mut session);
    assert!(
        session.requests[2].url == "https://cloud.example.test/remote.php/dav/",
        "{:?}",
        session.requests
    );

    let mut session = try_session(&[(
        "CALDAV_URL",
        "https://calendar.example.test/baikal/html/admin/",
    )])
    .unwrap();
    session.intercept(
        |dav, request| match request.url.strip_suffix("baikal/html/dav.php/") {
            Some(root) => Ok(dav.respond(
                &Request::new(request.method, root)
                    .with_header("Depth", "0")
                    .with_body(&*request.body),
            )),
            None if request.url.ends_with("/alice/") || request.method == Method::Report => {
                Ok(dav.respond(request))
            }
            None => Ok(Response::new(200).with_body("<html>")),
        },
    );
    listed(&mut session);
}

#[test]
fn a_mistyped_calendar_in_the_url_is_warned_of() {
    let mut session = try_session(&[(
        "CALDAV_URL",
        "https://calendar.example.test/calendars/alice/wrok/",
    )])
    .unwrap();
    assert!(
        session.call("list_calendars", json!({})).unwrap()["notes"]
            .to_string()
            .contains("nothing at CALDAV_URL")
    );
}

#[test]
fn the_url_is_shown_only_if_the_server_has_named_its_path() {
    for (path, shown) in [
        ("calendars/alice/SECRET.ics", ""),
        ("published/2/SECRET", ""),
        ("calendars/alice/", "calendars/alice/"),
        ("calendars/alice/home/", "calendars/alice/home/"),
    ] {
        let url = format!("{URL}{path}");
        let mut session = try_session(&[("CALDAV_URL", url.as_str())]).unwrap();
        session.intercept(|dav, request| {
            Ok(if request.url.contains("SECRET") {
                Response::new(404)
            } else {
                dav.respond(request)
            })
        });
        let info = session.call("get_server_info", json!({})).unwrap();
        assert_eq!(info["url"], format!("{URL}{shown}"));
        let calendars = session.call("list_calendars", json!({})).unwrap();
        assert!(!format!("{info} {calendars}").contains("SECRET"), "{path}");
    }
}

#[test]
fn an_ics_file_in_the_url_is_taken_for_a_feed_only_if_the_server_refuses_the_request() {
    for (status, is_a_feed) in [(404, true), (405, true), (403, true), (401, false)] {
        let url = format!("{URL}SECRET/basic.ics");
        let mut session = try_session(&[("CALDAV_URL", url.as_str())]).unwrap();
        session.intercept(move |_, _| Ok(Response::new(status)));
        let error = session.call("list_calendars", json!({})).unwrap_err();
        assert_eq!(error.contains("CALDAV_FEEDS"), is_a_feed, "{error}");
        assert!(!error.contains("SECRET"), "{error}");
    }
}

#[test]
fn a_move_that_a_proxy_makes_look_foreign_is_sent_as_a_path_or_the_proxy_is_named() {
    for (profile, is_moved) in [(Profile::radicale(), true), (Profile::default(), false)] {
        let mut session = on(profile);
        let id = put_event(&mut session, "a", TUESDAY);
        session.intercept(|dav, request| {
            Ok(
                if request
                    .header("Destination")
                    .is_some_and(|to| to.starts_with("http"))
                {
                    Response::new(502)
                } else {
                    dav.respond(request)
                },
            )
        });
        let outcome = session.call(
            "move_event",
            json!({"id": id, "destination_calendar_id": "home"}),
        );
        assert_eq!(session.dav.list("home").len(), usize::from(is_moved));
        assert_eq!(
            outcome.err().map(|text| text.contains("proxy")),
            (!is_moved).then_some(true)
        );
    }
}

#[test]
fn a_refusal_is_explained_by_the_cause_that_it_names() {
    for (status, cause, words) in [
        (
            412,
            "<c:allowed-attendee-scheduling-object-change/>",
            "Ask the organiser",
        ),
        (403, "<quota-not-exceeded/>", "quota"),
        (507, "<quota-not-exceeded/>", "quota"),
        (412, "<c:max-resource-size/>", "larger"),
        (403, "<c:valid-calendar-data/>", "invalid"),
        (
            500,
            "<exception xmlns='http://sabredav.org/ns'>Sabre\\VObject\\Recur\\MaxInstancesExceededException</exception>",
            "3,500",
        ),
    ] {
        let mut session = session();
        let id = put_event(&mut session, "a", TUESDAY);
        let refusal = Response::new(status).with_body(format!(
            "<error xmlns='DAV:' xmlns:c='urn:ietf:params:xml:ns:caldav'>{cause}</error>"
        ));
        session.intercept(move |dav, request| {
            Ok(if request.method.is_write() {
                refusal.clone()
            } else {
                dav.respond(request)
            })
        });
        let new = json!({"calendar_id": "work", "summary": "New", "start": "2027-01-05"});
        for (tool, arguments) in [
            ("update_event", json!({"id": id, "location": "Roof"})),
            ("create_event", new),
        ] {
            let text = session.call(tool, arguments).unwrap_err();
            assert!(
                text.contains(words) && text.contains("Nothing was changed"),
                "{text}"
            );
        }
    }
}

#[test]
fn where_get_is_forbidden_an_entry_is_read_and_edited_through_a_report() {
    let mut session = on(Profile::default());
    let id = put_event(&mut session, "a", TUESDAY);
    session.intercept(|dav, request| {
        Ok(if request.method == Method::Get {
            Response::new(403)
        } else {
            dav.respond(request)
        })
    });
    session
        .call("update_event", json!({"id": id, "summary": "New"}))
        .unwrap();
    assert_eq!(
        session.call("get_event", json!({"id": id})).unwrap()["event"]["summary"],
        "New"
    );
    session.call("delete_event", json!({"id": id})).unwrap();
    session.call("undo_change", json!({})).unwrap();
    assert_eq!(listed(&mut session), ["a"]);
}

#[test]
fn a_name_with_an_encoded_slash_can_be_edited() {
    let mut session = session();
    put_event(&mut session, "example.test/talks/7.ics", TUESDAY);
    let id = session.call("list_events", json!({})).unwrap()["events"][0]["id"].take();
    session
        .call("update_event", json!({"id": id, "summary": "New"}))
        .unwrap();
    assert!(
        session.writes()[0]
            .url
            .ends_with("/work/example.test%2Ftalks%2F7.ics")
    );
}

#[test]
fn a_reply_is_read_in_the_charset_that_it_declares() {
    for (in_header, in_xml) in [
        ("ISO-8859-1", "ISO-8859-1"),
        ("\"latin1\"", "utf-8"),
        ("", "ISO-8859-1"),
    ] {
        let mut session = session();
        let id = put_event(&mut session, "a", &format!("{TUESDAY}\nSUMMARY:Büro"));
        session.intercept(move |dav, request| {
            let mut response = dav.respond(request);
            let text = String::from_utf8_lossy(&response.body).replace("utf-8", in_xml);
            response.headers.retain(|(name, _)| {
                name != "Content-Type" || in_header.is_empty() && request.method == Method::Get
            });
            response.headers.extend((!in_header.is_empty()).then(|| {
                (
                    "Content-Type".to_owned(),
                    format!("text/xml; charset={in_header}"),
                )
            }));
            Ok(response.with_body(text.chars().map(|letter| letter as u8).collect::<Vec<_>>()))
        });
        assert_eq!(
            session.call("list_events", json!({})).unwrap()["events"][0]["summary"],
            "Büro"
        );
        let got: Value = session.call("get_event", json!({"id": id})).unwrap();
        assert_eq!(got["event"]["summary"] == "Büro", !in_header.is_empty());
    }
}
