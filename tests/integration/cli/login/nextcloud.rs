//! `login` through Nextcloud's flow in the browser.

use super::{assert_refused, log_in, site};
use crate::program::{Home, assert_mentions};
use serde_json::json;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

/// Starts Nextcloud's login flow in front of a [`site`], which takes no POST, and gives a page's
/// address. The server names itself with that `scheme`, and grants access at the second poll.
fn nextcloud(scheme: &'static str, offers_flow: bool) -> String {
    let (listener, site) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        site("/nc/remote.php/dav/"),
    );
    let address = listener.local_addr().unwrap();
    let (base, mut polls) = (format!("{scheme}://{address}/nc"), 0);
    thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let (head, body) = read_message(&mut stream);
            let answer = |status, body: serde_json::Value| {
                let body = body.to_string();
                (
                    format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n", body.len()),
                    body,
                )
            };
            let (head, body) = if head.starts_with("POST /nc/index.php/login/v2 ") && offers_flow {
                let poll = json!({"token": "a&b", "endpoint": format!("{base}/login/v2/poll")});
                answer(
                    200,
                    json!({"poll": poll, "login": format!("{base}/login/v2/flow/1")}),
                )
            } else if head.starts_with("POST /nc/login/v2/poll ") && body == "token=a%26b" {
                polls += 1;
                let grant = json!({"server": base, "loginName": "alice", "appPassword": "secret"});
                if polls == 2 {
                    answer(200, grant)
                } else {
                    answer(404, json!([]))
                }
            } else if head.starts_with("POST") {
                answer(403, json!([]))
            } else {
                let mut behind = TcpStream::connect(
                    site.url.trim_start_matches("http://").trim_end_matches('/'),
                )
                .unwrap();
                write!(behind, "{head}\r\n{body}").unwrap();
                read_message(&mut BufReader::new(behind))
            };
            write!(stream.get_mut(), "{head}Connection: close\r\n\r\n{body}").unwrap();
        }
    });
    format!("http://{address}/nc/apps/calendar/")
}

/// Reads the head and the body of one HTTP message.
fn read_message(stream: &mut BufReader<TcpStream>) -> (String, String) {
    let head: Vec<_> = stream
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = String::new();
    stream
        .take(length.unwrap_or(0))
        .read_to_string(&mut body)
        .unwrap();
    (head.join("\r\n") + "\r\n", body)
}

#[test]
fn nextcloud_makes_the_password_once_the_browser_has_granted_access() {
    let home = Home::new();
    let printed = home
        .program()
        .run(&["login", &nextcloud("http", true)])
        .success();
    assert_mentions(&printed, &["/nc/login/v2/flow/1\n", "Saved the account"]);
    assert_mentions(
        &home.settings(),
        &[
            "/nc/remote.php/dav/\"",
            "username = \"alice\"",
            "password = \"secret\"",
        ],
    );
}

#[test]
fn a_nextcloud_that_misnames_itself_or_has_no_flow_leaves_the_typed_password() {
    for (page, cause) in [
        (nextcloud("https", true), "overwriteprotocol"),
        (nextcloud("http", false), "does not offer"),
    ] {
        let home = Home::new();
        assert_refused(
            &home,
            &home.program().run(&["login", &page]),
            &[cause, "--username"],
        );
        log_in(&home, "secret", &[&page]).success();
    }
}
