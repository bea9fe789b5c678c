//! Takes echoed credentials out of a reply before the engine, and so a trace, sees it.
//!
//! A password can be an ordinary word, so how much is taken depends on the place: see [`Region`].

use super::{Credentials, Endpoint};
use crate::dav::Response;
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const MARK: &[u8] = b"[redacted]";

/// From this length on, a match is no coincidence.
const UNMISTAKABLE: usize = 12;

/// All but the unreserved characters of RFC 3986 §2.3.
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Clone, Copy, PartialEq)]
enum Region {
    /// iCalendar text. It is written back, so no byte of it may change.
    Entry,
    /// Something that the engine acts on, such as a path, an ETag or a tag's name. Only unmistakable echoes go.
    Value,
    /// An error page or a description. Every match goes.
    Prose,
}

struct Spelling {
    text: String,
    is_unmistakable: bool,
}

pub struct Redactor(Vec<Spelling>);

impl Redactor {
    /// `authorization` is the header that was sent.
    pub fn new(endpoint: &Endpoint, authorization: &str) -> Self {
        let (username, secret) = match &endpoint.credentials {
            Credentials::Password { username, password } => (username.as_str(), password),
            Credentials::Token(token) => ("", token),
        };
        let markup = secret
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        let quoted = markup.replace('"', "&quot;");
        let mut texts = vec![
            secret.clone(),
            BASE64_STANDARD_NO_PAD.encode(secret),
            BASE64_STANDARD_NO_PAD.encode(format!("{username}:{secret}")),
            utf8_percent_encode(secret, URL_ESCAPED).to_string(),
            secret.replace('\\', "\\\\").replace('"', "\\\""),
            markup,
        ];
        texts.extend(
            ["'", "&apos;", "&#39;", "&#039;", "&#x27;"].map(|entity| quoted.replace('\'', entity)),
        );
        // A Digest response allows guessing the password offline.
        texts.extend(
            authorization
                .split(", response=\"")
                .nth(1)
                .and_then(|rest| rest.split('"').next())
                .map(String::from),
        );
        texts.sort_by(|left, right| right.len().cmp(&left.len()).then_with(|| left.cmp(right)));
        texts.dedup();
        let is_public =
            |text: &str| username.contains(text) || endpoint.url.as_str().contains(text);
        let spelling = |text: String| Spelling {
            is_unmistakable: text.len() >= UNMISTAKABLE && !is_public(&text),
            text,
        };
        Self(
            texts
                .into_iter()
                .filter(|text| !text.is_empty())
                .map(spelling)
                .collect(),
        )
    }

    pub fn clean(&self, mut response: Response) -> Response {
        for (name, value) in &mut response.headers {
            let acted_on = match name.as_str() {
                "allow" | "dav" | "etag" => value.len(),
                "content-type" | "location" => value.find([';', '?']).unwrap_or(value.len()),
                _ => 0,
            };
            let (head, tail) = value.as_bytes().split_at(acted_on);
            *value =
                String::from_utf8_lossy(&self.join([(head, Region::Value), (tail, Region::Prose)]))
                    .into_owned();
        }
        if self
            .0
            .iter()
            .any(|spelling| memmem::find(&response.body, spelling.text.as_bytes()).is_some())
        {
            response.body = self.join(regions(&response));
        }
        response
    }

    fn join<'a>(&self, pieces: impl IntoIterator<Item = (&'a [u8], Region)>) -> Vec<u8> {
        let mut joined = Vec::new();
        for (mut piece, place) in pieces {
            let applies = |spelling: &&Spelling| place == Region::Prose || spelling.is_unmistakable;
            while place != Region::Entry
                && let Some(&byte) = piece.first()
            {
                let echo = self
                    .0
                    .iter()
                    .filter(applies)
                    .find_map(|spelling| piece.strip_prefix(spelling.text.as_bytes()));
                joined.extend_from_slice(if echo.is_some() {
                    MARK
                } else {
                    std::slice::from_ref(&byte)
                });
                piece = echo.unwrap_or(&piece[1..]);
            }
            joined.extend_from_slice(piece);
        }
        joined
    }
}

fn regions(response: &Response) -> Box<dyn Iterator<Item = (&[u8], Region)> + '_> {
    let body = response.body.as_slice();
    let is_markup = body
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(body)
        .trim_ascii_start()
        .starts_with(b"<");
    let root = tokens(body).find_map(tag).map(|(name, _)| name);
    if response.status == 207 || (is_markup && matches!(root, Some(b"multistatus" | b"error"))) {
        return Box::new(dav_regions(body));
    }
    let is_calendar = body
        .windows(7)
        .any(|window| window.eq_ignore_ascii_case(b"BEGIN:V"));
    Box::new(std::iter::once((
        body,
        if is_calendar && response.is_success() {
            Region::Entry
        } else {
            Region::Prose
        },
    )))
}

fn dav_regions(body: &[u8]) -> impl Iterator<Item = (&[u8], Region)> {
    let (mut open_entries, mut open_values) = (0, 0);
    tokens(body).map(move |token| {
        let tag = tag(token);
        match tag {
            Some((b"calendar-data", depth)) => open_entries += depth,
            Some((b"prop" | b"href" | b"status" | b"sync-token", depth)) => open_values += depth,
            _ => {}
        }
        match tag {
            None if open_entries > 0 => (token, Region::Entry),
            None if open_values <= 0 => (token, Region::Prose),
            _ => (token, Region::Value),
        }
    })
}

/// Cuts XML into markup and text. A parser would stop at the first bad byte, and entries may follow it.
fn tokens(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let through = |end: &str| memmem::find(rest, end.as_bytes()).map(|index| index + end.len());
        let length = match rest {
            [] => return None,
            [b'<', b'!', b'[', ..] => through("]]>"),
            [b'<', b'!', b'-', ..] => through("-->"),
            [b'<', ..] => through(">"),
            _ => memchr::memchr(b'<', rest),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        rest = after;
        Some(token)
    })
}

/// A tag's local name, and by how much it changes the depth.
fn tag(token: &[u8]) -> Option<(&[u8], i64)> {
    let (inside, depth) = match token {
        [b'<', b'!' | b'?', ..] => return None,
        [b'<', b'/', inside @ .., b'>'] => (inside, -1),
        [b'<', inside @ .., b'/', b'>'] => (inside, 0),
        [b'<', inside @ .., b'>'] => (inside, 1),
        _ => return None,
    };
    let name = inside.split(u8::is_ascii_whitespace).next()?;
    Some((name.rsplit(|&byte| byte == b':').next()?, depth))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(password: &str, authorization: &str) -> Redactor {
        let credentials = Credentials::Password {
            username: "alice@example.test".into(),
            password: password.into(),
        };
        let url = "https://dav.example.test/".parse().unwrap();
        Redactor::new(
            &Endpoint {
                url,
                credentials,
                accepts_any_certificate: false,
                proxy: None,
            },
            authorization,
        )
    }

    fn cleaned(password: &str, status: u16, body: &str) -> String {
        String::from_utf8(
            redactor(password, "")
                .clean(Response::new(status).with_body(body))
                .body,
        )
        .unwrap()
    }

    const BASIC: &str = "YWxpY2VAZXhhbXBsZS50ZXN0OnNlY3JldA";

    #[test]
    fn a_page_loses_every_spelling() {
        let page = format!("<html><input value=\"secret\">Basic {BASIC}== c2VjcmV0");
        assert_eq!(
            cleaned("secret", 200, &page),
            "<html><input value=\"[redacted]\">Basic [redacted]== [redacted]"
        );
        for echo in [
            "a&\"'b",
            "a&amp;\"'b",
            "a&amp;&quot;&#039;b",
            "a%26%22%27b",
            "a&\\\"'b",
        ] {
            assert_eq!(cleaned("a&\"'b", 500, echo), "[redacted]");
        }
        assert_eq!(
            cleaned("secret", 400, "BEGIN:VCALENDAR secret"),
            "BEGIN:VCALENDAR [redacted]"
        );
        let digest = redactor(
            "secret",
            "Digest qop=auth, response=\"0123abcd\", opaque=\"x\"",
        );
        assert_eq!(
            digest
                .clean(Response::new(401).with_body("got 0123abcd"))
                .body,
            b"got [redacted]"
        );
    }

    #[test]
    fn calendar_data_and_paths_stay_as_they_are() {
        let entry = format!("\u{feff}begin:vcalendar\r\nSUMMARY:secret <b> {BASIC}\r\n");
        for (status, warning) in [
            (200, ""),
            (200, "<br>PHP notice\n"),
            (207, "<br>PHP notice\n<calendar-data>"),
        ] {
            assert_eq!(
                cleaned("secret", status, &format!("{warning}{entry}")),
                format!("{warning}{entry}")
            );
        }
        let multistatus = |echo: &str, long_echo: &str| {
            format!(
                "<?xml version=\"1.0\"?><!-- {echo} --><d:multistatus xmlns:d=\"DAV:\"><d:response>\
                 <d:href>/secret/secret.ics</d:href><d:propstat><d:prop><c:calendar-data/>\
                 <d:displayname>My secret {long_echo}</d:displayname>\
                 <c:calendar-data xmlns:c=\"c\">secret<![CDATA[</c:calendar-data>{BASIC}]]></c:calendar-data></d:prop>\
                 </d:propstat><d:responsedescription>{echo}</d:responsedescription></d:response></d:multistatus>"
            )
        };
        assert_eq!(
            cleaned("secret", 207, &multistatus("secret", BASIC)),
            multistatus("[redacted]", "[redacted]")
        );
        let home = "<multistatus><href>/alice@example.test/</href></multistatus>";
        assert_eq!(cleaned("alice@example.test", 207, home), home);
    }

    #[test]
    fn a_precondition_keeps_its_name() {
        let error =
            |message| format!("<error><valid-sync-token/><message>{message}</message></error>");
        assert_eq!(cleaned("token", 403, &error("token")), error("[redacted]"));
    }

    #[test]
    fn headers_keep_what_the_engine_acts_on() {
        let reply = |echo: &str, long_echo: &str| {
            Response::new(302)
                .with_header("server", format!("Echo {echo}"))
                .with_header("location", format!("/secret/?password={echo}"))
                .with_header("etag", format!("\"secret-{long_echo}\""))
        };
        assert_eq!(
            redactor("secret", "").clean(reply("secret", BASIC)),
            reply("[redacted]", "[redacted]")
        );
    }
}
