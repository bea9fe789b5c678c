//! Defuses images, so that a client which renders the text fetches nothing.
//!
//! One space goes into the opening syntax: `! [` and `< img` are plain text to Markdown and HTML alike. A backslash
//! would not do, because its meaning changes each time that the text is quoted as JSON.

/// Elements that show an image, or load one through what they contain.
const IMAGE_ELEMENTS: [&str; 6] = ["img", "image", "picture", "source", "svg", "style"];

/// Elements that fetch only through an attribute. Without one they are placeholders, as in "join at <link>".
const EMBEDDING_ELEMENTS: [&str; 11] =
    ["audio", "embed", "feimage", "frame", "iframe", "input", "link", "object", "script", "track", "video"];

pub(super) fn defuse(text: &str) -> String {
    let mut defused = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, byte) in text.bytes().enumerate() {
        let opens_image = match byte {
            // Inline, reference and shortcut images all open alike, and a reference may be defined in another field.
            b'!' => text[at + 1..].starts_with('['),
            b'<' => starts_with_fetching_element(&text[at + 1..]),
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

fn starts_with_fetching_element(tag: &str) -> bool {
    let (name, rest) = tag.split_at(tag.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_among = |elements: &[&str]| elements.iter().any(|element| element.eq_ignore_ascii_case(name));
    match rest.chars().next() {
        Some('>') => is_among(&IMAGE_ELEMENTS),
        Some(c) if c != '/' && !c.is_whitespace() => false,
        _ => is_among(&IMAGE_ELEMENTS) || is_among(&EMBEDDING_ELEMENTS),
    }
}
