//! Takes a feed's link out of the feed, before the engine, and so a result, a trace or a cache
//! file, sees it.
//!
//! Feeds name their own address, and their entries link to pages that take the same key.

use crate::calendar::split::looks_like_calendar;
use crate::calendar::value::DateValue;
use crate::calendar::without_utf16;
use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::percent_decode_str;
use std::borrow::Cow;
use url::{Position, Url, form_urlencoded};

/// What stands in the place of a secret.
const MARK: &[u8] = b"[redacted]";
/// The length from which a part of a link may be a key.
const MIN_KEY_LENGTH: usize = 12;

/// The ways in which the addresses of one fetch may be echoed.
pub struct Echoes(AhoCorasick);

impl Echoes {
    /// Prepares for the reply at the end of these addresses: the link, and each redirect's target.
    pub fn of(urls: &[Url]) -> Option<Self> {
        let texts = urls.iter().flat_map(secrets).flat_map(|it| spellings(&it));
        let mut builder = AhoCorasick::builder();
        let searcher = builder.match_kind(MatchKind::LeftmostLongest).build(texts);
        searcher.ok().map(Self)
    }

    /// The text with each echo replaced.
    pub fn remove_from<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.0.is_match(text) {
            return text.into();
        }
        let marks = vec![MARK; self.0.patterns_len()];
        self.0.replace_all_bytes(text, &marks).into()
    }

    /// The body with each echo replaced, also one that is folded over several lines. A body without
    /// an echo keeps its bytes, and one without a calendar is dropped.
    pub fn clean_body(&self, body: Vec<u8>) -> Vec<u8> {
        if !looks_like_calendar(&body) {
            return Vec::new();
        }
        let unfolded = unfold(&without_utf16(&body));
        match self.remove_from(&unfolded) {
            Cow::Borrowed(_) => body,
            Cow::Owned(cleaned) => cleaned,
        }
    }
}

/// The parts of an address that must not be shown: all of it, and whatever in it looks like a key.
fn secrets(url: &Url) -> Vec<String> {
    let resource = &url[Position::BeforePath..Position::AfterQuery];
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter);
    let decoded = percent_decode_str(resource).decode_utf8_lossy();
    // What stands before an @ is the owner's address, by which their replies are recognised.
    let parts = decoded
        .split_inclusive(is_separator)
        .filter(|it| !it.ends_with('@'));
    let keys = parts
        .map(|it| it.trim_end_matches(is_separator))
        .filter(|it| looks_like_a_key(it));
    let mut secrets: Vec<_> = keys.map(String::from).collect();
    // The root of a host is the start of every other address on it.
    if resource != "/" {
        secrets.push(url[Position::BeforeHost..Position::AfterQuery].to_owned());
    }
    if resource.len() >= 2 * MIN_KEY_LENGTH {
        secrets.push(resource.to_owned());
    }
    if let Some(password) = url.password() {
        secrets.push(format!("{}:{password}@", url.username()));
    }
    secrets
}

/// Whether a part of an address is random, rather than words and numbers that the entries may well
/// have too, such as `bundesliga-2027`, `SchoolHolidays` or a time.
fn looks_like_a_key(part: &str) -> bool {
    let is_word = |run: &str| {
        let word = run.trim_matches(|letter: char| letter.is_ascii_digit());
        let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
        let digits = run.len() - word.len();
        word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (capitals <= 1 + word.len() / 5 || (capitals == word.len() && capitals <= 8))
            && digits <= 8
            && run.len() < 24
    };
    part.len() >= MIN_KEY_LENGTH
        && DateValue::parse(part).is_none()
        && !part.split(['-', '_']).all(is_word)
}

/// A secret as it stands in a URL, in plain text, in iCalendar text, in HTML and in a query.
fn spellings(secret: &str) -> [String; 5] {
    [
        secret.to_owned(),
        percent_decode_str(secret).decode_utf8_lossy().into_owned(),
        secret.replace(',', "\\,").replace(';', "\\;"),
        secret.replace('&', "&amp;"),
        form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
    ]
}

/// Joins the lines that iCalendar has folded (RFC 5545 §3.1), with whatever line ends.
fn unfold(body: &[u8]) -> Vec<u8> {
    let mut unfolded = Vec::with_capacity(body.len());
    let mut copied = 0;
    for end in memchr::memchr2_iter(b'\r', b'\n', body) {
        if matches!(body.get(end + 1), Some(b' ' | b'\t')) {
            let mut line = &body[copied..end];
            while let [rest @ .., b'\r' | b'\n'] = line {
                line = rest;
            }
            unfolded.extend_from_slice(line);
            copied = end + 2;
        }
    }
    unfolded.extend_from_slice(&body[copied..]);
    unfolded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(link: &str, line: &str) -> String {
        let echoes = Echoes::of(&[link.parse().unwrap()]).unwrap();
        let body = echoes.clean_body(format!("BEGIN:VCALENDAR\n{line}").into());
        String::from_utf8(body).unwrap()[16..].to_owned()
    }

    #[test]
    fn the_link_and_its_key_go_in_every_spelling() {
        let link =
            "https://example.test/ada%40example.test/private-3f9a0c71be52/basic.ics?a=1&b=2,3";
        for (line, expected) in [
            (format!("SOURCE:{link}"), "SOURCE:https://[redacted]"),
            (link.replace("https", "webcal"), "webcal://[redacted]"),
            (link.replace("%40", "@"), "https://[redacted]"),
            (link.replace(',', "\\,"), "https://[redacted]"),
            (link.replace('&', "&amp;"), "https://[redacted]"),
            (link.replace("3f9a", "3f\r\n 9a"), "https://[redacted]"),
            (link.replace("3f9a", "3f\r\t9a"), "https://[redacted]"),
            (
                "URL:/e/7?key=private-3f9a0c71be52".into(),
                "URL:/e/7?key=[redacted]",
            ),
        ] {
            assert_eq!(cleaned(link, &line), expected, "{line}");
        }
    }

    #[test]
    fn words_of_the_link_and_folds_stay() {
        let link = "https://example.test/ada1815lovelace@example.test/SchoolHolidays/\
                    bundesliga-2027/basic.ics?from=20270104T090000Z";
        let line = "DTSTART:20270104T090000Z\r\nATTENDEE:mailto:ada1815lovelace@example.test\r\nURL:https://example.test/bundesliga-2027/\r\n \
                    SchoolHolidays/basic.ics\r\n";
        assert_eq!(cleaned(link, line), line);
    }

    #[test]
    fn random_parts_are_keys() {
        for key in [
            "private-3f9a0c71be52",
            "123e4567-e89b-12d3-a456-426614174000",
            "MTIzNDU2Nzg5MDEyMzQ1",
            "kQwZrTbNxLpVaSdF",
            "SECRETTOKEN123",
            "481516234248151623",
        ] {
            assert!(looks_like_a_key(key), "{key}");
        }
    }

    #[test]
    fn a_page_is_dropped_and_utf_16_is_searched_too() {
        let echoes = Echoes::of(&["https://example.test/a.ics".parse().unwrap()]).unwrap();
        assert_eq!(echoes.clean_body("<!DOCTYPE HTML>/a.ics".into()), b"");
        let text = "\u{feff}BEGIN:VCALENDAR\nURL:example.test/a.ics".encode_utf16();
        let body = echoes.clean_body(text.flat_map(u16::to_le_bytes).collect());
        assert_eq!(body, b"BEGIN:VCALENDAR\nURL:[redacted]");
    }
}
