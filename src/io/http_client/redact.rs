//! Takes echoed credentials out of a reply before the engine, and so a trace, sees it.
//!
//! A password can be an ordinary word, so how much is taken depends on the place: see [`Region`].

use super::{Credentials, Endpoint};
use crate::dav::Response;
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What stands in the place of a secret.
const MARK: &[u8] = b"[redacted]";

/// The length from which a match with the secret is no coincidence.
const UNMISTAKABLE_LENGTH: usize = 12;

/// The characters that a URL escapes, which are all but the unreserved ones of RFC 3986 §2.3.
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The kind of a piece of a reply, which decides how much is taken out of it.
#[derive(Clone, Copy, PartialEq)]
enum Region {
    /// iCalendar text. It is written back, so no byte of it may change.
    Entry,
    /// Something that the engine acts on, such as a path, an ETag or a tag's name. Only
    /// unmistakable echoes are taken out.
    Value,
    /// An error page or a description. Every match is taken out.
    Prose,
}

/// One way in which a server may echo the secret.
struct Spelling {
    text: String,
    /// Whether it is long, and no part of the user name or the address.
    is_unmistakable: bool,
}

/// Knows the spellings of one request's secret, with the longest first.
pub struct Redactor(Vec<Spelling>);

impl Redactor {
    /// Prepares for the reply to a request that had this `authorization` header, and cookies with
    /// these values.
    pub fn new<'a>(
        endpoint: &Endpoint,
        authorization: &str,
        cookies: impl Iterator<Item = &'a str>,
    ) -> Self {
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
        if let Some((_, rest)) = authorization.split_once(", response=\"")
            && let Some((digest, _)) = rest.split_once('"')
        {
            texts.push(digest.to_owned());
        }
        // A short value, such as `true`, is no secret.
        texts.extend(
            cookies
                .filter(|value| value.len() >= UNMISTAKABLE_LENGTH)
                .map(String::from),
        );
        texts.sort_by(|left, right| right.len().cmp(&left.len()).then_with(|| left.cmp(right)));
        texts.dedup();
        let is_public =
            |text: &str| username.contains(text) || endpoint.url.as_str().contains(text);
        let spelling = |text: String| Spelling {
            is_unmistakable: text.len() >= UNMISTAKABLE_LENGTH && !is_public(&text),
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

    /// The response, with the secret taken out of its headers and its body.
    pub fn clean(&self, mut response: Response) -> Response {
        for (name, value) in &mut response.headers {
            // The engine acts on this many bytes at the start of the value.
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

    /// Joins the pieces, with each echo replaced as far as the piece's region allows.
    fn join<'a>(&self, pieces: impl IntoIterator<Item = (&'a [u8], Region)>) -> Vec<u8> {
        let mut joined = Vec::new();
        for (mut rest, region) in pieces {
            if region == Region::Entry {
                joined.extend_from_slice(rest);
                continue;
            }
            while let Some((&byte, after_byte)) = rest.split_first() {
                if let Some(after_echo) = self.strip_echo(rest, region) {
                    joined.extend_from_slice(MARK);
                    rest = after_echo;
                } else {
                    joined.push(byte);
                    rest = after_byte;
                }
            }
        }
        joined
    }

    /// What follows the echo with which `text` begins, if it begins with one that must go.
    fn strip_echo<'a>(&self, text: &'a [u8], region: Region) -> Option<&'a [u8]> {
        self.0
            .iter()
            .filter(|spelling| region == Region::Prose || spelling.is_unmistakable)
            .find_map(|spelling| text.strip_prefix(spelling.text.as_bytes()))
    }
}

/// Cuts a body into pieces, each with its kind.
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

/// Cuts a WebDAV body into pieces, whose kind depends on the elements around them.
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

/// Cuts XML into markup and text. A real parser would stop at the first bad byte, although entries
/// may follow that.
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

/// The local name of a tag, and by how much it changes the depth. Other tokens give `None`.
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
    use crate::io::http_client::Certificates;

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
                certificates: Certificates::Trusted,
                proxy: None,
            },
            authorization,
            std::iter::empty(),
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
                "<?xml version=\"1.0\"?><!-- {echo} -->\
                 <d:multistatus xmlns:d=\"DAV:\"><d:response>\
                 <d:href>/secret/secret.ics</d:href><d:propstat><d:prop><c:calendar-data/>\
                 <d:displayname>My secret {long_echo}</d:displayname>\
                 <c:calendar-data xmlns:c=\"c\">secret<![CDATA[</c:calendar-data>{BASIC}]]>\
                 </c:calendar-data></d:prop>\
                 </d:propstat><d:responsedescription>{echo}</d:responsedescription>\
                 </d:response></d:multistatus>"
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
