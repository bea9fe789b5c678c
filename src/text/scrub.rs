//! Removes what a person cannot see, so that the model reads what the person reads.

use std::borrow::Cow;

use super::characters::{
    is_ideograph, is_invisible, is_line_break, is_mongolian, is_pictograph, is_spelled_with_joiners,
};
use super::images;

const NON_JOINER: char = '\u{200C}';
const JOINER: char = '\u{200D}';
const TEXT_STYLE: char = '\u{FE0E}';
const EMOJI_STYLE: char = '\u{FE0F}';
const KEYCAP: char = '\u{20E3}';

/// The flags of England, Scotland and Wales, which are the only emoji that are spelled with tag
/// characters (UTS #51). Any other tags could hide text.
const TAGGED_FLAGS: [&str; 3] = [
    "🏴\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "🏴\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "🏴\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// Removes invisible characters, and defuses images.
pub(super) fn scrub(text: &str) -> String {
    // Images come last, because removing a character can complete the syntax of an image.
    images::defuse(&visible(text))
}

/// Removes the invisible characters that shape nothing, and makes each line break a `\n`.
fn visible(text: &str) -> Cow<'_, str> {
    if text
        .bytes()
        .all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'))
    {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars();
    loop {
        if let Some(flag) = TAGGED_FLAGS
            .iter()
            .find(|flag| chars.as_str().starts_with(**flag))
        {
            kept.push_str(flag);
            chars = chars.as_str()[flag.len()..].chars();
            continue;
        }
        let Some(c) = chars.next() else {
            return Cow::Owned(kept);
        };
        match c {
            '\r' if chars.as_str().starts_with('\n') => {}
            _ if is_line_break(c) => kept.push('\n'),
            _ if is_invisible(c)
                && !is_needed(c, kept.chars().next_back(), chars.clone().next()) => {}
            _ => kept.push(c),
        }
    }
}

/// Whether an invisible character shapes its neighbours. A run of them never does, and could carry
/// a message.
fn is_needed(c: char, before: Option<char>, after: Option<char>) -> bool {
    let Some(before) = before else { return false };
    let joins_letters = || {
        is_spelled_with_joiners(before)
            || (before.is_alphanumeric() && after.is_some_and(is_spelled_with_joiners))
    };
    match c {
        NON_JOINER => joins_letters(),
        JOINER => {
            joins_letters()
                || ((is_pictograph(before) || before == EMOJI_STYLE)
                    && after.is_some_and(is_pictograph))
        }
        TEXT_STYLE | EMOJI_STYLE => {
            is_pictograph(before)
                || (matches!(before, '0'..='9' | '#' | '*') && after == Some(KEYCAP))
        }
        '\u{FE00}'..='\u{FE02}' | '\u{E0100}'..='\u{E01EF}' => is_ideograph(before),
        '\u{180B}'..='\u{180F}' => is_mongolian(before),
        _ => false,
    }
}
