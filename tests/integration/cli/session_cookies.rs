//! Nextcloud's session cookies, which only reads with an app password send back.

use crate::loopback::{Mock, respond};
use crate::program::{Program, assert_mentions, files_in};
use caldav_mcp::sim::{Dav, Profile};
use caldav_mcp::{Method, Request, Response};
use serde_json::json;

const SESSION_ID: &str = "9f1c2b7a5d3e4f60";
const COOKIES: &str = "__Host-nc_sameSiteCookiestrict=true; oc1=9f1c2b7a5d3e4f60";
/// The cookies that Nextcloud 33 sets for an app password, as far as they matter here.
const OF_AN_APP_PASSWORD: [&str; 3] = [
    "__Host-nc_sameSiteCookiestrict=true; path=/; httponly; SameSite=strict",
    "oc1=9f1c2b7a5d3e4f60; path=/; HttpOnly; SameSite=Lax",
    "other=1; path=/elsewhere",
];

/// A server at Nextcloud's paths, which sets `cookies` for each request that has none.
/// `in_session` may answer a request that has some.
fn nextcloud(cookies: &[&'static str], in_session: fn(&Request) -> Option<Response>) -> Mock {
    let cookies = cookies.to_vec();
    let mut dav = Dav::new(Profile {
        principal: "/remote.php/dav/principals/alice/",
        home: "/remote.php/dav/calendars/alice/",
        ..Profile::default()
    });
    Mock::new(move |request| {
        if has_cookies(request) {
            return in_session(request).unwrap_or_else(|| respond(&mut dav, request));
        }
        let mut response = respond(&mut dav, request);
        for cookie in &cookies {
            response
                .headers
                .push(("set-cookie".into(), (*cookie).into()));
        }
        response
    })
}

fn has_cookies(request: &Request) -> bool {
    request.header("cookie").is_some()
}

fn program(mock: &Mock) -> Program {
    Program::logged_in(&format!("{}remote.php/dav/principals/alice/", mock.url))
}

#[test]
fn reads_send_the_session_back_and_neither_writes_nor_traces_have_it() {
    let echo = |request: &Request| {
        let page = Response::new(500).with_body(request.header("cookie")?);
        (request.method == Method::Report).then_some(page)
    };
    let (mock, traces) = (
        nextcloud(&OF_AN_APP_PASSWORD, echo),
        tempfile::tempdir().unwrap(),
    );
    let mut host = program(&mock).with("CALDAV_TRACE", traces.path()).serve();
    host.call(
        "create_task",
        json!({"calendar_id": "work", "summary": "Pack"}),
    )
    .unwrap();
    let _ = host.call("list_events", json!({}));
    host.close();

    let requests = mock.requests();
    assert_eq!(requests[1].header("cookie"), Some(COOKIES));
    assert!(
        requests
            .iter()
            .all(|request| request.header("authorization").is_some())
    );
    let writes: Vec<_> = requests
        .iter()
        .filter(|request| request.method == Method::Put)
        .collect();
    assert!(writes.len() == 1 && !has_cookies(writes[0]));
    let trace = std::fs::read_to_string(&files_in(traces.path())[0]).unwrap();
    assert!(trace.contains("oc1=[redacted]") && !trace.contains(SESSION_ID));
}

#[test]
fn the_accounts_own_password_and_other_servers_get_no_cookies() {
    let of_own_password = [&OF_AN_APP_PASSWORD[..], &["cookie_test=test; Max-Age=3600"]].concat();
    for cookies in [&of_own_password[..], &["PHPSESSID=9f1c2b7a5d3e4f60"]] {
        let mock = nextcloud(cookies, |_| None);
        program(&mock).run(&["call", "list_events"]).success();
        assert!(!mock.requests().iter().any(has_cookies));
    }
}

#[test]
fn a_read_whose_cookies_are_refused_goes_again_without_them() {
    let refusals: [fn(&Request) -> Option<Response>; 2] =
        [|_| Some(Response::new(401)), |_| Some(Response::new(412))];
    for refusal in refusals {
        let mock = nextcloud(&OF_AN_APP_PASSWORD, refusal);
        let mut host = program(&mock).serve();
        host.call("list_calendars", json!({})).unwrap();
        let earlier = mock.requests();
        host.call("list_events", json!({})).unwrap();
        host.close();
        assert!(earlier.iter().any(has_cookies));
        assert!(!mock.requests()[earlier.len()..].iter().any(has_cookies));
    }
}

#[test]
fn a_revoked_password_is_not_tried_again_without_the_cookies() {
    let mock = nextcloud(&OF_AN_APP_PASSWORD, |_| {
        Some(Response::new(401).with_header("WWW-Authenticate", "Basic realm=\"Nextcloud\""))
    });
    assert_mentions(
        &program(&mock).run(&["call", "list_calendars"]).error(),
        &["401"],
    );
    let requests = mock.requests();
    let refused = requests
        .iter()
        .find(|request| has_cookies(request))
        .unwrap();
    let is_the_same = |other: &&Request| (&other.url, &other.body) == (&refused.url, &refused.body);
    assert_eq!(requests.iter().filter(is_the_same).count(), 1);
}
