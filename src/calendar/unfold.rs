//! Splits a file into logical lines.
//!
//! iCalendar folds a long line: it breaks the line, and begins the rest with a space or a tab
//! (RFC 5545 §3.1). So one logical line may take several physical ones. Two other ways of
//! continuing a line are accepted too, since programs write them: the soft line break of
//! quoted-printable, and a line break that was left unescaped in a text.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

/// The properties in which careless programs leave a line break unescaped.
const PROSE_PROPERTIES: [&str; 4] = ["DESCRIPTION", "SUMMARY", "LOCATION", "COMMENT"];

/// One logical line of a file.
pub struct LogicalLine<'a> {
    /// Where its physical lines lie in the file, with their line ends.
    pub raw: Range<usize>,
    /// Where the text of its first physical line ends in the file.
    pub end_of_first: usize,
    /// Its text without folds and line ends. It is borrowed if it all lies on the first physical
    /// line.
    pub unfolded: Cow<'a, [u8]>,
}

/// Splits a file into logical lines whose `raw` ranges cover all of it.
pub fn logical_lines(bytes: &[u8]) -> impl Iterator<Item = LogicalLine<'_>> {
    let mut physical = physical_lines(bytes).peekable();
    let mut offset = 0;
    std::iter::from_fn(move || {
        let first = physical.next()?;
        let start = offset;
        offset += first.len();
        let content = without_line_end(first);
        let byte_order_mark = "\u{feff}".as_bytes();
        let mut unfolded = Cow::Borrowed(content.strip_prefix(byte_order_mark).unwrap_or(content));
        let is_encoded = LazyCell::new(|| is_quoted_printable(content));
        let mut blank_lines = 0;
        while let Some(next) = physical.peek() {
            let breaks = 1 + std::mem::take(&mut blank_lines);
            match without_line_end(next) {
                [] => blank_lines = breaks,
                [b' ' | b'\t', rest @ ..] => unfolded.to_mut().extend(rest),
                // This is a soft line break (RFC 2045 §6.7).
                rest if unfolded.ends_with(b"=") && !rest.starts_with(b"END:V") && *is_encoded => {
                    unfolded.to_mut().pop();
                    unfolded.to_mut().extend(rest);
                }
                rest if holds_prose(&unfolded) && is_prose(rest, &bytes[offset + next.len()..]) => {
                    unfolded.to_mut().extend(br"\n".repeat(breaks));
                    unfolded.to_mut().extend(rest);
                }
                _ => break,
            }
            offset += next.len();
            physical.next();
        }
        Some(LogicalLine {
            raw: start..offset,
            end_of_first: start + content.len(),
            unfolded,
        })
    })
}

/// Splits a file after each line end.
fn physical_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let other_end = if line_end_of(bytes) == b"\r" {
        b'\r'
    } else {
        b'\n'
    };
    let ends = memchr::memchr2_iter(b'\n', other_end, bytes)
        .map(|at| at + 1)
        .chain([bytes.len()]);
    let mut start = 0;
    ends.map(move |end| {
        let line = &bytes[start..end];
        start = end;
        line
    })
    .filter(|line| !line.is_empty())
}

/// Whether the parameters of a line say that its value is encoded as quoted-printable.
fn is_quoted_printable(line: &[u8]) -> bool {
    let head = &line[..memchr::memchr(b':', line).unwrap_or(0)];
    memchr::memmem::find(&head.to_ascii_uppercase(), b"QUOTED-PRINTABLE").is_some()
}

/// Finds the line ending that a file uses. A CR alone counts only if the first line ends with one.
/// In any other file it is a stray character in a value.
pub fn line_end_of(bytes: &[u8]) -> &'static [u8] {
    let text = bytes.trim_ascii_start();
    let first_break = memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len());
    // Some programs double the CR before an LF.
    let after_any_crs = text[first_break..].iter().find(|&&byte| byte != b'\r');
    if after_any_crs.is_some_and(|&byte| byte != b'\n') {
        b"\r"
    } else if bytes.contains(&b'\r') {
        b"\r\n"
    } else {
        b"\n"
    }
}

/// Whether the line is one of the [`PROSE_PROPERTIES`].
fn holds_prose(line: &[u8]) -> bool {
    PROSE_PROPERTIES.iter().any(|name| {
        line.split_at_checked(name.len())
            .is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(name.as_bytes()) && matches!(rest, [b':' | b';', ..])
            })
    })
}

/// Whether a physical line is more of the text before it, and not a property. `following` is the
/// rest of the file.
fn is_prose(line: &[u8], following: &[u8]) -> bool {
    let name_length = line
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
        .count();
    let (name, rest) = line.split_at(name_length);
    let is_a_word =
        name.iter().any(u8::is_ascii_lowercase) && !matches!(name, [b'X' | b'x', b'-', ..]);
    match rest {
        _ if !name.first().is_some_and(u8::is_ascii_alphabetic) => true,
        // A property may be folded within its name.
        [] => !matches!(
            following.iter().find(|byte| !b"\r\n".contains(byte)),
            Some(b' ' | b'\t')
        ),
        // Text such as "Room: 5" or "https://example.org" only looks like a property.
        [b':' | b';', b' ', ..] | [b':', b'/', b'/', ..] => is_a_word,
        [b':' | b';', ..] => false,
        _ => true,
    }
}

fn without_line_end(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r' | b'\n'] = line {
        line = rest;
    }
    line
}
