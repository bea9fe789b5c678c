//! HTTP as the built binary speaks it: logins, connections, TLS, proxies and sizes.

use crate::loopback::{BASIC, ClosedPort, Mock, THAT_DAY, account_with, respond, web_page};
use crate::program::{Program, assert_mentions};
use caldav_mcp::sim::Dav;
use caldav_mcp::{Method, Request, Response};
use flate2::{Compression, write::GzEncoder};
use md5::{Digest, Md5};
use serde_json::json;
use std::collections::BTreeMap;
use std::io::Write;

const LIST_CALENDARS: &[&str] = &["call", "list_calendars"];
const MIB: usize = 1 << 20;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn reads_share_connections_and_are_compressed_and_a_write_has_its_own() {
    let (mut dav, id) = account_with("Lunch");
    let mock = Mock::new(move |request| {
        let response = respond(&mut dav, request);
        // The reply to the write is labelled too, although it is empty.
        match (request.header("accept-encoding"), request.method) {
            (Some("identity"), _) => response,
            (_, Method::Put) => response.with_header("Content-Encoding", "gzip"),
            _ => response
                .clone()
                .with_header("Content-Encoding", "gzip")
                .with_body(gzip(&response.body)),
        }
    });
    let mut host = Program::logged_in(&mock.url).serve();
    for summary in ["Brunch", "Tea"] {
        let result = host
            .call("update_event", json!({"id": id, "summary": summary}))
            .unwrap();
        assert_eq!(result["event"]["summary"], summary);
    }
    host.close();

    let requests = mock.numbered_requests();
    for (connection, request) in &requests {
        let sharers = requests
            .iter()
            .filter(|(other, _)| other == connection)
            .count();
        assert!(!request.method.is_write() || sharers == 1, "{request:?}");
        assert_eq!(request.header("authorization"), Some(BASIC));
        let encoding = if request.method == Method::Get {
            "identity"
        } else {
            "gzip"
        };
        assert_eq!(request.header("accept-encoding"), Some(encoding));
    }
    assert_eq!(mock.writes(), 2);
    assert!(mock.connections() < requests.len());
}

/// The nonce that a request answered with the password `secret`, by RFC 7616 §3.4.1.
fn proven_nonce(request: &Request) -> Option<String> {
    let fields = request
        .header("authorization")?
        .strip_prefix("Digest ")?
        .split(", ");
    let fields: BTreeMap<_, _> = fields.filter_map(|field| field.split_once('=')).collect();
    let [nonce, count, client_nonce, response] =
        ["nonce", "nc", "cnonce", "response"].map(|name| fields[name].trim_matches('"'));
    let md5 = |text: &str| format!("{:x}", Md5::digest(text));
    let (login, target) = (
        md5("alice:dav:secret"),
        md5(&format!("{}:{}", request.method.as_str(), request.url)),
    );
    (response
        == md5(&format!(
            "{login}:{nonce}:{count}:{client_nonce}:auth:{target}"
        )))
    .then(|| nonce.to_owned())
}

/// A server that takes only Digest. Each challenge has a new nonce, which goes stale after `uses`
/// requests.
fn digest_server(mut dav: Dav, uses: usize) -> Mock {
    let mut nonces: Vec<usize> = Vec::new();
    Mock::new(move |request| {
        let uses_left =
            proven_nonce(request).map(|nonce| &mut nonces[nonce.parse::<usize>().unwrap()]);
        let is_stale = uses_left.is_some();
        if let Some(left @ 1..) = uses_left {
            *left -= 1;
            return respond(&mut dav, request);
        }
        let challenge = format!(
            r#"Digest realm="dav", qop="auth", nonce="{}", stale={is_stale}"#,
            nonces.len()
        );
        nonces.push(uses);
        web_page(401, "Log in").with_header("WWW-Authenticate", challenge)
    })
}

#[test]
fn digest_is_answered_and_remembered_and_renewed_when_stale() {
    for uses in [usize::MAX, 1] {
        let (dav, id) = account_with("Lunch");
        let mock = digest_server(dav, uses);
        let mut host = Program::logged_in(&mock.url).serve();
        host.call("update_event", json!({"id": id, "summary": "Tea"}))
            .unwrap();
        let listing = host
            .call("list_events", serde_json::from_str(THAT_DAY).unwrap())
            .unwrap();
        assert_eq!(
            (&listing["events"][0]["summary"], listing.get("notes")),
            (&json!("Tea"), None)
        );
        host.close();
        assert_eq!(
            mock.requests()
                .iter()
                .filter(|request| proven_nonce(request).is_none())
                .count(),
            1
        );
    }
}

#[test]
fn a_wrong_digest_password_is_tried_once() {
    let mock = digest_server(Dav::default(), usize::MAX);
    let error = Program::logged_in(&mock.url)
        .with("CALDAV_PASSWORD", "wrong")
        .run(LIST_CALENDARS)
        .error();
    assert_mentions(&error, &["CALDAV_PASSWORD"]);
    assert_eq!(mock.requests().len(), 2);
}

#[test]
fn any_certificate_is_accepted_only_for_exactly_true() {
    let mock = Mock::caldav_over_tls(Dav::default());
    let run = |value| {
        Program::logged_in(&mock.url)
            .with("CALDAV_INSECURE_TLS", value)
            .run(LIST_CALENDARS)
    };
    assert_mentions(&run("1").error(), &["certificate"]);
    assert_eq!(run("true").json()["count"], 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_certificate_in_the_trust_store_is_accepted() {
    let (mock, store) = (
        Mock::caldav_over_tls(Dav::default()),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&store, crate::loopback::CERTIFICATE).unwrap();
    assert_eq!(
        Program::logged_in(&mock.url)
            .with("SSL_CERT_FILE", store.path())
            .run(LIST_CALENDARS)
            .json()["count"],
        2
    );
}

#[test]
fn https_to_a_plain_port_is_a_tls_failure() {
    let url = Mock::caldav(Dav::default()).url.replace("http:", "https:");
    let program = Program::logged_in(&url).with("CALDAV_INSECURE_TLS", "true");
    assert_mentions(&program.run(LIST_CALENDARS).error(), &["TLS", "CALDAV_URL"]);
}

#[test]
fn loopback_never_goes_through_a_proxy() {
    let proxy = Mock::new(|_| Response::new(403));
    for mock in [
        Mock::caldav(Dav::default()),
        Mock::caldav_over_tls(Dav::default()),
    ] {
        let program = Program::logged_in(&mock.url).with("CALDAV_INSECURE_TLS", "true");
        let program = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"]
            .iter()
            .fold(program, |it, name| it.with(name, &proxy.url));
        program.run(LIST_CALENDARS).success();
    }
    assert_eq!(proxy.connections(), 0);
}

/// A server whose name is only ever told to the proxy, which refuses it.
const BEHIND_THE_PROXY: &str = "https://calendar.invalid/";

#[test]
fn a_proxy_is_asked_for_a_tunnel_and_sees_no_login() {
    let (proxy, closed) = (Mock::new(|_| Response::new(403)), ClosedPort::new());
    for (variable, url) in [("https_proxy", &proxy.url), ("HTTPS_PROXY", &closed.url)] {
        let error = Program::logged_in(BEHIND_THE_PROXY)
            .with(variable, url)
            .run(LIST_CALENDARS)
            .error();
        assert_mentions(&error, &["HTTPS_PROXY"]);
    }
    let tunnel = &proxy.requests()[0];
    assert_eq!(
        (tunnel.url.as_str(), tunnel.header("authorization")),
        ("calendar.invalid:443", None)
    );
}

#[test]
fn a_proxy_that_cannot_be_used_is_fatal_unless_no_proxy_exempts_the_server() {
    let proxy = ClosedPort::new();
    for scheme in ["socks5://u:hunter2@", "https://"] {
        let program = || {
            let program = Program::logged_in(BEHIND_THE_PROXY).with("CALDAV_INSECURE_TLS", "true");
            program.with("HTTPS_PROXY", proxy.url.replace("http://", scheme))
        };
        let error = program().run(&[]).error();
        assert!(
            error.contains("HTTPS_PROXY") && !error.contains("hunter2"),
            "{error}"
        );
        program()
            .with("NO_PROXY", "example.test, .invalid")
            .run(&[])
            .success();
    }
}

/// A server that sends a web page of `mib` MiB and `extra` bytes in place of its list of calendars.
fn server_with_large_page(mib: usize, extra: usize, is_compressed: bool) -> Mock {
    let encode = |bytes: &[u8]| {
        if is_compressed {
            gzip(bytes)
        } else {
            bytes.to_vec()
        }
    };
    let mut block = b"<html>".to_vec();
    block.resize(MIB, b'x');
    let (block, tail, mut dav) = (encode(&block), encode(&b"x".repeat(extra)), Dav::default());
    Mock::new(move |request| match request.header("depth") {
        Some("1") => {
            let mut page = web_page(200, "").with_body(block.repeat(mib));
            page.body.extend(&tail);
            page.with_header(
                "Content-Encoding",
                if is_compressed { "gzip" } else { "identity" },
            )
        }
        _ => respond(&mut dav, request),
    })
}

#[test]
fn a_reply_may_have_128_mib_and_no_more_however_it_is_compressed() {
    let cases = [
        (128, 0, false, "web page"),
        (128, 1, false, "128 MiB"),
        (1024, 0, true, "128 MiB"),
    ];
    for (mib, extra, is_compressed, verdict) in cases {
        let mock = server_with_large_page(mib, extra, is_compressed);
        let mut host = Program::logged_in(&mock.url).serve();
        assert_mentions(
            &host.call("list_calendars", json!({})).unwrap_err(),
            &[verdict],
        );
        host.assert_serving();
        host.close();
    }
}
