//! The authorization endpoint: where it sends a browser, for which code, and what its page says.

use super::{MINUTE, MOMENT};
use crate::program::assert_mentions;
use crate::support::HttpReply;
use crate::support::oauth::{
    ADDED, BASE, CALLBACK, CHALLENGE, Fields, Site, authorization_query, parameter,
};
use caldav_mcp::oauth::Access::{Read, ReadWrite};
use regex::Regex;

const CLAUDE: &str = "https://claude.ai/api/mcp/auth_callback";

fn page(site: &mut Site, changes: Fields) -> HttpReply {
    let target = format!("/authorize?{}", authorization_query(changes));
    site.send("GET", &target, "")
}

/// The address of the page's link, if it has one.
fn link(page: &HttpReply) -> Option<String> {
    let (address, _) = page.body.split_once("href=\"")?.1.split_once('"')?;
    Some(address.replace("&amp;", "&").replace("&apos;", "'"))
}

#[test]
fn a_code_goes_to_a_listed_address_or_to_loopback_with_state_and_issuer() {
    let mut site = Site::default();
    for redirect in [
        CLAUDE,
        "https://claude.com/api/mcp/auth_callback",
        "https://chatgpt.com/connector_platform_oauth_redirect",
        "https://vscode.dev/redirect",
        "cursor://anysphere.cursor-mcp/oauth/callback",
        ADDED,
        "http://localhost:51234/oauth/callback",
        "http://127.0.0.1:33418/",
        "http://[::1]:1/a?b=c",
    ] {
        let (pairing_code, changes) = (site.pair(Read), [("redirect_uri", redirect)]);
        let reply = site.submit(&pairing_code, &changes);
        let location = reply.header("location").unwrap();
        assert!(
            reply.status == 303 && location.starts_with(redirect),
            "{location}"
        );
        assert_eq!(parameter(location, "state").unwrap(), "xyz");
        assert_eq!(parameter(location, "iss").unwrap(), BASE);
        let code = parameter(location, "code").unwrap();
        assert!(site.redeem(&code, &changes).is_ok(), "{redirect}");
    }
}

#[test]
fn nothing_leads_to_any_other_address_and_the_pairing_code_is_kept() {
    let mut site = Site::default();
    let pairing_code = site.pair(Read);
    let mut refuses = |changes: Fields| {
        let reply = site.submit(&pairing_code, changes);
        let outcome = (reply.status, reply.header("location"), link(&reply));
        assert_eq!(outcome, (400, None, None), "{changes:?}");
    };
    for redirect in [
        "",
        "https://other.example.test/",
        "https://claude.ai/",
        "https://claude.ai/api/mcp/auth_callback/",
        "https://claude.ai/api/mcp/auth_callback?next=a",
        "https://claude.ai/api/mcp/auth_callback#a",
        "https://claude.ai/api/mcp/auth_callback/../a",
        "https://claude.ai.example.test/api/mcp/auth_callback",
        "https://claude.ai@example.test/api/mcp/auth_callback",
        "https://claude.ai:444/api/mcp/auth_callback",
        "http://claude.ai/api/mcp/auth_callback",
        "https://app.example.test/done",
        "http://localhost.example.test/",
        "http://127.0.0.1.example.test/",
        "http://localhost@example.test/",
        "http://example.test\\@localhost/",
        "http://ada@localhost/",
        "http://localhost/#a",
        "http://localhost/?code=a",
        "http://localhost/?a=b&iss=",
        "http://localhost/?st%61te=a",
        "http://localhost/?error",
        "//localhost/",
        "javascript://localhost/%0Aalert(1)",
        &format!("http://localhost/{}", "a".repeat(1_024)),
    ] {
        refuses(&[("redirect_uri", redirect)]);
    }
    refuses(&[("redirect_uri", CALLBACK), ("redirect_uri", CLAUDE)]);
    refuses(&[("client_id", "another")]);
    refuses(&[("state", &"%".repeat(1_024))]);
    assert!(site.approve(&pairing_code, &[]).is_some());
}

#[test]
fn the_head_of_a_redirect_stays_well_under_4_kib() {
    let long_redirect = format!("{CALLBACK}/{}", "é".repeat(400));
    for (redirect, filler, least) in [
        (CALLBACK, "s", 2_048),
        (CALLBACK, "%", 900),
        (&long_redirect, "s", 500),
    ] {
        let mut site = Site::default();
        let pairing_code = site.pair(Read);
        let longest = (least..3_100).rev().find_map(|length| {
            let changes = [
                ("redirect_uri", redirect),
                ("state", &filler.repeat(length)),
            ];
            Some(site.submit(&pairing_code, &changes)).filter(|reply| reply.status == 303)
        });
        let headers = longest.unwrap().headers;
        let sizes = headers
            .iter()
            .map(|(name, value)| name.len() + value.len() + 4);
        // The rest is for the status line, the date and the length.
        assert!(sizes.sum::<usize>() < 4_096 - 256);
    }
}

#[test]
fn a_new_pairing_code_ends_the_earlier_one() {
    let mut site = Site::default();
    let [earlier, later] = [ReadWrite, Read].map(|access| site.pair(access));
    assert!(site.approve(&earlier, &[]).is_none());
    assert!(site.approve(&later, &[]).is_some());
}

#[test]
fn a_faulty_request_gets_no_code_and_its_error_goes_back_only_by_a_link() {
    let mut site = Site::default();
    let (pairing_code, resource) = (site.pair(Read), format!("{BASE}/mcp"));
    let other = "https://other.example.test/mcp";
    let cases: [(Fields, _); 9] = [
        (&[("response_type", "token")], "unsupported_response_type"),
        (&[("code_challenge", "")], "invalid_request"),
        (&[("code_challenge", &CHALLENGE[1..])], "invalid_request"),
        (&[("code_challenge", CHALLENGE); 2], "invalid_request"),
        (&[("code_challenge_method", "")], "invalid_request"),
        (&[("code_challenge_method", "plain")], "invalid_request"),
        (&[("scope", "read"); 2], "invalid_request"),
        (&[("resource", other)], "invalid_target"),
        (
            &[("resource", &resource), ("resource", other)],
            "invalid_target",
        ),
    ];
    for (changes, error) in cases {
        let reply = site.submit(&pairing_code, changes);
        assert_eq!((reply.status, reply.header("location")), (400, None));
        let back = link(&reply).unwrap();
        let told = ["error", "state", "iss"].map(|name| parameter(&back, name).unwrap());
        assert_eq!(told, [error, "xyz", BASE], "{changes:?}");
    }
    let harmless = [
        ("resource", "HTTPS://CALENDAR.example.test/mcp"),
        ("prompt", "consent"),
        ("scope", "openid offline_access"),
    ];
    assert!(site.approve(&pairing_code, &harmless).is_some());
}

#[test]
fn a_pairing_code_works_once_for_ten_minutes_and_only_in_the_form() {
    let mut site = Site::default();
    for typed in ["", "-", "0000-0000-0000-0000"] {
        assert_eq!(site.submit(typed, &[]).status, 403);
    }
    let timely = site.pair(Read);
    assert!(!site.grants.encode().contains(&timely.replace('-', "")));
    assert_eq!(page(&mut site, &[("pairing_code", &timely)]).status, 200);
    site.wait(10 * MINUTE - MOMENT);
    assert!(site.approve(&timely[..18], &[]).is_none());
    assert!(site.approve(&timely, &[]).is_some());
    assert!(site.approve(&timely, &[]).is_none());
    let late = site.pair(Read);
    site.wait(10 * MINUTE);
    assert_mentions(&site.submit(&late, &[]).body, &["is wrong, used", "<form"]);
}

#[test]
fn a_pairing_code_is_taken_as_people_type_it() {
    let respellings: [fn(&str) -> String; 4] = [
        |code| code.to_lowercase(),
        |code| format!(" {}\n", code.replace('-', " ")),
        |code| code.replace('-', "\u{2013}"),
        |code| code.replace('0', "o").replace('1', "l").replace('-', ""),
    ];
    for respell in respellings {
        let mut site = Site::default();
        let code = site.pair(Read);
        assert_eq!(code, "1000-0000-1000-0000");
        assert!(site.approve(&respell(&code), &[]).is_some());
    }
}

#[test]
fn a_grant_allows_the_least_of_the_code_the_scope_and_the_settings() {
    for (paired, scope, most, granted) in [
        (ReadWrite, "read write", ReadWrite, "read write"),
        (ReadWrite, "", ReadWrite, "read write"),
        (ReadWrite, "read offline_access", ReadWrite, "read"),
        (Read, "read write", ReadWrite, "read"),
        (ReadWrite, "read write", Read, "read"),
    ] {
        let mut site = Site::default();
        site.restart(BASE, most);
        let (pairing_code, changes) = (site.pair(paired), [("scope", scope)]);
        let shown = page(&mut site, &changes).body;
        let may_write = paired == Read || granted != "read";
        assert_eq!(shown.contains("change and delete"), may_write);
        for warning in ["other people may be notified", "cannot be recalled"] {
            assert_eq!(shown.contains(warning), may_write);
        }
        assert_eq!(shown.contains("cannot change"), !may_write);
        let code = site.approve(&pairing_code, &changes).unwrap();
        // Settings that allow more later do not widen what the owner has approved.
        site.restart(BASE, ReadWrite);
        assert_eq!(site.redeem(&code, &[]).unwrap().scope, granted);
    }
}

#[test]
fn the_page_names_where_access_goes_and_not_whether_a_code_is_out() {
    let mut site = Site::default();
    let website = page(&mut site, &[("redirect_uri", CLAUDE)]);
    assert_mentions(
        &website.body,
        &["<strong>claude.ai<", "calendar.example.test"],
    );
    assert!(!website.body.contains("on this device"));
    let device = page(&mut site, &[]);
    assert_mentions(&device.body, &["<strong>127.0.0.1:4000<", "on this device"]);
    assert_eq!(
        parameter(&link(&device).unwrap(), "error").unwrap(),
        "access_denied"
    );
    site.pair(ReadWrite);
    assert_eq!(page(&mut site, &[]).body, device.body);
}

#[test]
fn markup_in_any_parameter_stays_text() {
    let markup = "\"'><script>alert(1)</script>&amp;\r\nSet-Cookie: a=b";
    let redirect = format!("{CALLBACK}{markup}?{markup}");
    let names = "response_type client_id client_name redirect_uri code_challenge \
        code_challenge_method state scope resource";
    let cases = names.split(' ').chain([markup]).map(|name| (name, markup));
    let tag = Regex::new(r"<(/?\w+)").unwrap();
    let known = "html meta title style main p h1 strong ul li small code form label input b div a \
        button footer";
    for change in cases.chain([("redirect_uri", &*redirect)]) {
        let mut site = Site::default();
        let pairing_code = site.pair(Read);
        for reply in [
            page(&mut site, &[change]),
            site.submit(markup, &[change]),
            site.submit(&pairing_code, &[change]),
        ] {
            for found in tag.captures_iter(&reply.body) {
                let name = found[1].trim_start_matches('/');
                assert!(known.split(' ').any(|one| one == name), "{}", reply.body);
            }
            let location = reply.header("location").map(String::from);
            for address in link(&reply).into_iter().chain(location) {
                assert!(!address.contains(['<', '>', '"', '\r', '\n']), "{address}");
                let state = if change.0 == "state" { markup } else { "xyz" };
                assert_eq!(parameter(&address, "state").unwrap(), state);
            }
        }
    }
}

#[test]
fn no_page_may_be_framed_cached_or_run_a_script() {
    let mut site = Site::default();
    for reply in [
        page(&mut site, &[]),
        page(&mut site, &[("redirect_uri", "")]),
        site.submit("wrong", &[]),
    ] {
        let policy = reply.header("content-security-policy").unwrap();
        assert_mentions(policy, &["default-src 'none'", "frame-ancestors 'none'"]);
        let headers = ["x-frame-options", "cache-control", "referrer-policy"];
        let values = headers.map(|name| reply.header(name).unwrap());
        assert_eq!(values, ["DENY", "no-store", "same-origin"]);
    }
}
