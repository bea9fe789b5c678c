//! Defuses images, so that a client which renders the text fetches nothing.
//!
//! One space goes into the opening syntax: `! [` and `< img` are plain text to Markdown and HTML
//! alike. A backslash would not do, because its meaning changes each time that the text is quoted
//! as JSON.

use regex::Regex;
use std::cell::LazyCell;
use std::sync::LazyLock;

/// Elements that show an image, or load one through what they contain.
const IMAGE_ELEMENTS: [&str; 6] = ["img", "image", "picture", "source", "svg", "style"];

/// Elements that fetch only through an attribute. Without one they are placeholders, as in "join at
/// <link>".
const EMBEDDING_ELEMENTS: [&str; 11] = [
    "audio", "embed", "feimage", "frame", "iframe", "input", "link", "object", "script", "track",
    "video",
];

/// Attributes by which any element can fetch an image. Their values can be escaped in many ways,
/// and their names in none.
static FETCHING_ATTRIBUTE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)(style|background)\s*=").ok());

/// Puts a space into everything that opens an image.
pub(super) fn defuse(text: &str) -> String {
    // A quoted value may hold a `>`, so any tag with attributes that opens before such a name may
    // be the one that has it.
    let last_attribute =
        LazyCell::new(|| Some(FETCHING_ATTRIBUTE.as_ref()?.find_iter(text).last()?.start()));
    let mut defused = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, byte) in text.bytes().enumerate() {
        let opens_image = match byte {
            // Inline, reference and shortcut images all open alike, and a reference may be defined
            // in another field.
            b'!' => text[at + 1..].starts_with('['),
            b'<' => {
                let tag = &text[at + 1..];
                starts_with_fetching_element(tag)
                    || (may_have_attributes(tag) && Some(at) < *last_attribute)
            }
            _ => false,
        };
        if opens_image {
            defused.push_str(&text[copied..=at]);
            defused.push(' ');
            copied = at + 1;
        }
    }
    defused.push_str(&text[copied..]);
    defused
}

/// Whether `tag` starts with the name of an element that is not followed at once by `>`. In HTML a
/// name may even hold a `<`.
fn may_have_attributes(tag: &str) -> bool {
    let end_of_name = || {
        tag.chars()
            .find(|&letter| matches!(letter, '>' | '<' | '/') || letter.is_whitespace())
    };
    tag.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && end_of_name().is_some_and(|letter| letter != '>')
}

/// Whether `tag`, which is the text after a `<`, opens an element that may fetch something.
fn starts_with_fetching_element(tag: &str) -> bool {
    let (name, rest) = tag.split_at(tag.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_among = |elements: &[&str]| {
        elements
            .iter()
            .any(|element| element.eq_ignore_ascii_case(name))
    };
    match rest.chars().next() {
        Some('>') => is_among(&IMAGE_ELEMENTS),
        Some(c) if c != '/' && !c.is_whitespace() => false,
        _ => is_among(&IMAGE_ELEMENTS) || is_among(&EMBEDDING_ELEMENTS),
    }
}
