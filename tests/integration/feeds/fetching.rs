//! How the binary fetches a feed, between servers on loopback.

use super::*;
use crate::loopback::{BASIC, Mock, account_with, web_page};
use crate::program::{Home, Program, assert_mentions, files_in};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

pub(super) fn link_on(server: &Mock) -> String {
    format!("{}published/{KEY}/basic.ics", server.url)
}

pub(super) fn school() -> Mock {
    Mock::new(|_| published(&lesson("Maths", 9)))
}

fn with_feed(link: &str) -> Program {
    Program::new().with("CALDAV_FEEDS", format!("school={link}"))
}

pub(super) fn list(program: Program) -> crate::program::Finished {
    program.run(&["call", "list_events", &that_day().to_string()])
}

fn redirect(target: &str) -> Response {
    Response::new(302).with_header("Location", target)
}

#[test]
fn a_feed_gets_a_browsers_agent_and_no_accounts_credentials() {
    let (feed, caldav) = (school(), Mock::caldav(account_with("Own").0));
    let program =
        Program::logged_in(&caldav.url).with("CALDAV_FEEDS", format!("school={}", link_on(&feed)));
    assert_mentions(
        &program.run(&["agenda", "2027-01-04"]).success(),
        &["Own", "Maths", "school"],
    );
    let [request] = &feed.requests()[..] else {
        panic!("{:?}", feed.requests())
    };
    assert_eq!(request.url, format!("/published/{KEY}/basic.ics"));
    assert_eq!(
        (request.header("authorization"), request.header("cookie")),
        (None, None)
    );
    assert_mentions(
        request.header("user-agent").unwrap(),
        &["Mozilla/5.0 (", "Chrome/", "caldav-mcp/"],
    );
}

#[test]
fn the_link_is_in_no_output_trace_or_cache_file_even_if_the_server_echoes_it() {
    const SECOND_KEY: &str = "9f8e7d6c5b4a3f2e";
    let feed = Mock::new(|request| {
        let url = format!("http://{}{}", request.header("host").unwrap(), request.url);
        let (front, back) = KEY.split_at(8);
        let echoes = format!(
            "UID:{KEY}\nSUMMARY:Maths\nDTSTART:20270105T090000Z\nURL:{url}\nDESCRIPTION:{front}\n {back}"
        );
        match request.url.split('/').nth(1).unwrap() {
            "moved" => redirect(&format!("/good/{SECOND_KEY}")),
            "good" => {
                published(&format!("SOURCE:{url}\n{}", event(&echoes))).with_header("ETag", KEY)
            }
            "page" => web_page(200, &url),
            "missing" => web_page(404, &url),
            _ => redirect(&url),
        }
    });
    for kind in ["good", "moved", "page", "missing", "loop"] {
        let home = Home::new();
        let mut seen = String::new();
        for command in [
            &["call", "list_events", &that_day().to_string()][..],
            &["call", "get_server_info"],
            &["call", "list_calendars"],
            &["check"],
        ] {
            let program = with_feed(&format!("{}{kind}/{KEY}.ics", feed.url));
            let finished = program
                .with("CALDAV_TRACE", home.0.path())
                .with("CALDAV_CACHE_DIR", home.0.path())
                .run(command);
            seen += &(finished.stdout + &finished.stderr);
        }
        let works = matches!(kind, "good" | "moved");
        assert_eq!(seen.contains("Maths"), works, "{seen}");
        let files = files_in(home.0.path());
        assert_eq!(
            files
                .iter()
                .any(|file| file.extension().unwrap() == "caldav-cache"),
            // That a body was no calendar is kept too.
            works || kind == "page"
        );
        for file in files {
            seen += &String::from_utf8_lossy(&std::fs::read(&file).unwrap());
            if file.extension().unwrap() != "caldav-cache" {
                Program::new()
                    .run(&["replay", file.to_str().unwrap()])
                    .success();
            }
        }
        for secret in [
            &KEY[..8],
            &KEY[8..],
            SECOND_KEY,
            &format!("{}{kind}", feed.url),
        ] {
            assert!(!seen.contains(secret), "{secret} in {seen}");
        }
    }
}

#[test]
fn five_redirects_are_followed_and_no_more() {
    let feed = Mock::new(|request| match request.url[1..].parse::<u32>().unwrap() {
        0 => published(&lesson("Maths", 9)),
        left => redirect(&(left - 1).to_string()),
    });
    assert_eq!(
        titles(&list(with_feed(&format!("{}5", feed.url))).json()),
        ["Maths"]
    );
    assert_mentions(
        &list(with_feed(&format!("{}6", feed.url))).error(),
        &["more than 5 times"],
    );
    assert_eq!(feed.requests().len(), 12);
}

#[test]
fn a_password_in_the_link_goes_only_to_its_own_origin() {
    let other = school();
    let target = link_on(&other);
    let first = Mock::new(move |_| redirect(&target));
    let link = link_on(&first).replace("://", "://alice:s%65cret@");
    assert_eq!(titles(&list(with_feed(&link)).json()), ["Maths"]);
    assert_eq!(first.requests()[0].header("authorization"), Some(BASIC));
    let second = &other.requests()[0];
    assert_eq!(
        (second.header("authorization"), second.header("referer")),
        (None, None)
    );
}

#[test]
fn webcal_is_https_and_neither_a_downgrade_nor_another_untrusted_origin_is_followed() {
    let (plain, untrusted) = (school(), Mock::over_tls(|_| published("")));
    let (to_plain, to_untrusted) = (link_on(&plain), link_on(&untrusted));
    let secure = Mock::over_tls(move |request| match &*request.url {
        "/down" => redirect(&to_plain),
        "/across" => redirect(&to_untrusted),
        _ => published(&lesson("Maths", 9)),
    });
    let fetch = |path: &str, is_insecure: bool| {
        let link = secure.url.replace("https", "webcal") + path;
        let home = Home::with_settings(format!(
            "[accounts.school]\nfeed = '{link}'\ninsecure_tls = {is_insecure}"
        ));
        list(home.program())
    };
    assert_eq!(titles(&fetch("published", true).json()), ["Maths"]);
    assert_mentions(
        &fetch("published", false).error(),
        &["certificate", "accounts.school.insecure_tls"],
    );
    assert_mentions(
        &fetch("down", true).error(),
        &["from https to http", "accounts.school.feed"],
    );
    assert_mentions(&fetch("across", true).error(), &["certificate"]);
    assert_eq!((plain.connections(), untrusted.requests().len()), (0, 0));
}

/// The link of a server that answers one request with exactly these bytes, and hangs up.
fn answering_with(reply: Vec<u8>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let link = format!("http://{}/a.ics", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream)
            .lines()
            .find(|line| line.as_ref().unwrap().is_empty());
        _ = stream.write_all(&reply);
    });
    link
}

#[test]
fn a_body_that_breaks_off_or_is_too_large_is_refused() {
    let whole = calendar(&lesson("Maths", 9));
    for (header, body, cause) in [
        ("Content-Length: 9999", &whole[..], "cut short"),
        ("Connection: close", &whole[..whole.len() - 15], "cut short"),
        ("Content-Length: 67108865", "", "64 MiB"),
    ] {
        let link = answering_with(format!("HTTP/1.1 200 OK\r\n{header}\r\n\r\n{body}").into());
        assert_mentions(&list(with_feed(&link)).error(), &[cause]);
    }
}

#[test]
fn a_compressed_feed_is_read_and_the_next_process_asks_nothing() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder
        .write_all(calendar(&lesson("Maths", 9)).as_bytes())
        .unwrap();
    let reply = Response::new(200)
        .with_header("Content-Encoding", "gzip")
        .with_body(encoder.finish().unwrap());
    let (feed, home) = (Mock::new(move |_| reply.clone()), Home::new());
    for _ in 0..2 {
        let program = with_feed(&link_on(&feed)).with("CALDAV_CACHE_DIR", home.0.path());
        assert_eq!(titles(&list(program).json()), ["Maths"]);
    }
    assert_eq!(feed.requests().len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn the_list_is_wiped_from_the_environment() {
    let host = with_feed(&link_on(&school())).serve();
    let environment = std::fs::read(format!("/proc/{}/environ", host.child.id())).unwrap();
    let environment = String::from_utf8_lossy(&environment);
    assert!(environment.contains("CALDAV_FEEDS") && !environment.contains(KEY));
    host.close();
}
