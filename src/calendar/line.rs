//! One content line (RFC 5545 §3.1), with the bytes that it came in.

use super::value;
use crate::text;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// `ical` takes time quadratic in the number of parameters, so a line with more has none read.
const MAX_PARAMETERS: usize = 100;
/// Each value costs fifty times the two bytes that it may take to write.
const MAX_PARAMETER_VALUES: usize = 1_000;
const FOLD_AT: usize = 75;
const HOLD_DATES: [&str; 6] = [
    "DTSTART",
    "DTEND",
    "DUE",
    "RECURRENCE-ID",
    "EXDATE",
    "RDATE",
];
/// The properties in which careless programs leave a line break unescaped.
const HOLD_PROSE: [&str; 4] = ["DESCRIPTION", "SUMMARY", "LOCATION", "COMMENT"];
/// vCalendar gives these values of ENCODING without the parameter's name.
const BARE_ENCODINGS: [&str; 2] = ["QUOTED-PRINTABLE", "BASE64"];
/// Stands for a colon among the parameters, where `ical` would stop.
const COLON: &str = "\u{f8ff}";

/// A name in upper case, and its values as written, with commas between them.
pub type Parameter = (Box<str>, Box<str>);

/// Small, and free to copy: an entry can have 400,000, and an edit holds two versions of it.
#[derive(Clone)]
pub struct Line {
    /// Those of its whole document, unless the line is folded or ours.
    bytes: Rc<[u8]>,
    /// As stored, with folds and line ends. Empty for a line that we made or changed.
    raw: Range<u32>,
    unfolded: Range<u32>,
    name_length: u32,
    /// Where the value begins; 0 for a line that is no property.
    value_start: u32,
    parameters: OnceCell<Rc<Option<Box<[Parameter]>>>>,
}

impl Line {
    /// Splits stored bytes, fewer than 2 GiB, into lines that, joined, are those bytes again.
    pub fn split(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let shared = Rc::<[u8]>::from(bytes);
        let other_end = if line_end_of(bytes) == b"\r" {
            b'\r'
        } else {
            b'\n'
        };
        let ends = memchr::memchr2_iter(b'\n', other_end, bytes)
            .map(|at| at + 1)
            .chain([bytes.len()]);
        let physical = ends.scan(0, |start, end| {
            Some(&bytes[std::mem::replace(start, end)..end])
        });
        let mut physical = physical.filter(|line| !line.is_empty()).peekable();
        let mut offset = 0;
        std::iter::from_fn(move || {
            let first = physical.next()?;
            let start = offset;
            offset += first.len();
            let content = without_line_end(first);
            let mut unfolded = Cow::Borrowed(
                content
                    .strip_prefix("\u{feff}".as_bytes())
                    .unwrap_or(content),
            );
            let is_encoded = || {
                let head = &content[..memchr::memchr(b':', content).unwrap_or(0)];
                head.to_ascii_uppercase()
                    .windows(16)
                    .any(|word| word == b"QUOTED-PRINTABLE")
            };
            let mut is_known_encoded = None;
            let mut blank_lines = 0;
            while let Some(next) = physical.peek() {
                let breaks = 1 + std::mem::take(&mut blank_lines);
                match without_line_end(next) {
                    [] => blank_lines = breaks,
                    [b' ' | b'\t', rest @ ..] => unfolded.to_mut().extend(rest),
                    // A soft line break (RFC 2045 §6.7).
                    rest if unfolded.ends_with(b"=")
                        && !rest.starts_with(b"END:V")
                        && *is_known_encoded.get_or_insert_with(is_encoded) =>
                    {
                        unfolded.to_mut().pop();
                        unfolded.to_mut().extend(rest);
                    }
                    rest if holds_prose(&unfolded)
                        && is_prose(rest, &bytes[offset + next.len()..]) =>
                    {
                        unfolded.to_mut().extend(br"\n".repeat(breaks));
                        unfolded.to_mut().extend(rest);
                    }
                    _ => break,
                }
                offset += next.len();
                physical.next();
            }
            let (bytes, raw, end) = match &unfolded {
                Cow::Borrowed(_) => (Rc::clone(&shared), start..offset, start + content.len()),
                Cow::Owned(unfolded) => {
                    let raw = &bytes[start..offset];
                    (
                        [raw, unfolded].concat().into(),
                        0..raw.len(),
                        raw.len() + unfolded.len(),
                    )
                }
            };
            // Pretty-printed XML indents the first line of its calendar data.
            Some(Self::within(
                bytes,
                raw,
                end - unfolded.trim_ascii_start().len()..end,
            ))
        })
    }

    /// A line whose value is already in iCalendar syntax.
    pub fn new(name: &str, value: &str) -> Self {
        Self::from_unfolded(format!("{name}:{value}").into_bytes())
    }

    /// A line whose value is anybody's text.
    pub fn with_text(name: &str, text: &str) -> Self {
        Self::new(name, &value::escape(text))
    }

    fn from_unfolded(unfolded: Vec<u8>) -> Self {
        let length = unfolded.len();
        Self::within(unfolded.into(), 0..0, 0..length)
    }

    fn within(bytes: Rc<[u8]>, raw: Range<usize>, unfolded: Range<usize>) -> Self {
        let text = &bytes[unfolded.clone()];
        let mut value_start = unquoted(text, b':').next().map_or(0, |colon| colon + 1);
        let name_length = text[..value_start]
            .iter()
            .position(|byte| b";:".contains(byte))
            .unwrap_or(0);
        // Many programs leave the quotes off a name such as UTC+03:00.
        if text.get(name_length) == Some(&b';')
            && HOLD_DATES
                .iter()
                .any(|name| text[..name_length].eq_ignore_ascii_case(name.as_bytes()))
        {
            let begins_a_date = |&at: &usize| {
                text.get(at..at + 8)
                    .is_some_and(|date| date.iter().all(u8::is_ascii_digit))
            };
            value_start = unquoted(text, b':')
                .map(|colon| colon + 1)
                .find(begins_a_date)
                .unwrap_or(value_start);
        }
        Self {
            bytes,
            raw: raw.start as u32..raw.end as u32,
            unfolded: unfolded.start as u32..unfolded.end as u32,
            name_length: name_length as u32,
            value_start: value_start as u32,
            parameters: OnceCell::new(),
        }
    }

    fn slice(&self, range: &Range<u32>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    fn unfolded(&self) -> &[u8] {
        self.slice(&self.unfolded)
    }

    fn name_bytes(&self) -> &[u8] {
        &self.unfolded()[..self.name_length as usize]
    }

    fn value_bytes(&self) -> &[u8] {
        &self.unfolded()[self.value_start as usize..]
    }

    pub fn is(&self, name: &str) -> bool {
        self.name_length as usize == name.len()
            && self.name_bytes().eq_ignore_ascii_case(name.as_bytes())
    }

    /// In upper case; empty for a line that is no property.
    pub fn name(&self) -> String {
        String::from_utf8_lossy(self.name_bytes()).to_ascii_uppercase()
    }

    pub fn value(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.value_bytes())
    }

    pub fn value_is(&self, keyword: &str) -> bool {
        self.value_bytes()
            .trim_ascii()
            .eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// The value of a text or a list of them. vCalendar's writers still encode it as quoted-printable.
    pub fn decoded(&self) -> Cow<'_, str> {
        let decode = || {
            quoted_printable::decode(self.value_bytes(), quoted_printable::ParseMode::Robust).ok()
        };
        match self
            .parameter_is("ENCODING", "QUOTED-PRINTABLE")
            .then(decode)
            .flatten()
        {
            Some(bytes) => text::decode(&bytes, self.parameter_as_written("CHARSET"))
                .into_owned()
                .into(),
            None => self.value(),
        }
    }

    /// The value, decoded and unescaped.
    pub fn text(&self) -> String {
        value::unescape(&self.decoded())
    }

    fn head(&self) -> &[u8] {
        &self.unfolded()[..self.value_start.saturating_sub(1) as usize]
    }

    /// `None` if they cannot be told apart with certainty.
    pub fn parameters(&self) -> Option<&[Parameter]> {
        if self.head().len() == self.name_bytes().len() {
            return Some(&[]);
        }
        self.parameters
            .get_or_init(|| Rc::new(self.read_parameters()))
            .as_deref()
    }

    fn read_parameters(&self) -> Option<Box<[Parameter]>> {
        if unquoted(self.head(), b';').nth(MAX_PARAMETERS).is_some()
            || unquoted(self.head(), b',')
                .nth(MAX_PARAMETER_VALUES)
                .is_some()
        {
            return None;
        }
        // `ical` cannot read a parameter without a value, so it is given none.
        let mut head = String::from("X");
        for written in self.written_parameters().map(String::from_utf8_lossy) {
            if written.contains('=') {
                head += &written;
            } else if BARE_ENCODINGS
                .iter()
                .any(|encoding| written[1..].eq_ignore_ascii_case(encoding))
            {
                head += &format!(";ENCODING={}", &written[1..]);
            }
        }
        // It mangles values, so it gets a stand-in; any other value back means that it mis-split.
        let probe = format!("{}:x", head.replace(':', COLON));
        let property = ical::PropertyParser::from_reader(probe.as_bytes())
            .next()?
            .ok()?;
        let parameters = property.params.iter().flatten().map(|(name, values)| {
            (
                name.as_str().into(),
                values.join(",").replace(COLON, ":").into(),
            )
        });
        (property.value.as_deref() == Some("x")).then(|| parameters.collect())
    }

    /// The bytes of each parameter, from its semicolon on.
    fn written_parameters(&self) -> impl Iterator<Item = &[u8]> {
        let head = self.head();
        let ends = unquoted(head, b';').skip(1).chain([head.len()]);
        unquoted(head, b';')
            .zip(ends)
            .map(move |(start, end)| &head[start..end])
    }

    pub fn parameter_as_written(&self, name: &str) -> Option<&str> {
        self.parameters()?
            .iter()
            .find(|(key, _)| **key == *name)
            .map(|(_, value)| &**value)
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameter_as_written(name).map(value::decode_carets)
    }

    pub fn parameter_is(&self, name: &str, keyword: &str) -> bool {
        self.parameter(name)
            .is_some_and(|value| value.eq_ignore_ascii_case(keyword))
    }

    /// The same line with one parameter set in its place, or removed. The others keep their bytes.
    #[must_use]
    pub fn with_parameter(&self, name: &str, value: Option<&str>) -> Self {
        let head = self.head();
        let mut new = value.map(|value| format!(";{name}={}", value::encode_parameter(value)));
        let mut unfolded = self.name_bytes().to_vec();
        for written in self.written_parameters() {
            let key = written[1..]
                .split(|&byte| byte == b'=')
                .next()
                .unwrap_or_default();
            if key.eq_ignore_ascii_case(name.as_bytes()) {
                unfolded.extend(new.take().unwrap_or_default().bytes());
            } else {
                unfolded.extend(written);
            }
        }
        unfolded.extend(new.unwrap_or_default().bytes());
        unfolded.extend(&self.unfolded()[head.len()..]);
        Self::from_unfolded(unfolded)
    }

    #[must_use]
    pub fn with_value(&self, value: &str) -> Self {
        Self::from_unfolded(
            [
                &self.unfolded()[..self.value_start as usize],
                value.as_bytes(),
            ]
            .concat(),
        )
    }

    /// With more at the end of its value, whose bytes stay as they are.
    #[must_use]
    pub fn with_more(&self, value: &str) -> Self {
        Self::from_unfolded([self.unfolded(), value.as_bytes()].concat())
    }

    /// The same line without the folds and the line end that it came with.
    #[must_use]
    pub fn refolded(&self) -> Self {
        self.with_more("")
    }

    /// Whether the edit in progress has made or changed it.
    pub fn is_new(&self) -> bool {
        self.raw.is_empty()
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.unfolded() == other.unfolded()
    }

    pub fn write(&self, line_end: &[u8], out: &mut Vec<u8>) {
        if !self.raw.is_empty() {
            return out.extend(self.slice(&self.raw));
        }
        let (mut rest, mut room) = (self.unfolded(), FOLD_AT);
        while rest.len() > room {
            let begins_a_character = |&index: &usize| rest[index] & 0xC0 != 0x80;
            let (piece, tail) = rest.split_at(
                (room - 3..=room)
                    .rev()
                    .find(begins_a_character)
                    .unwrap_or(room),
            );
            out.extend([piece, line_end, b" "].concat());
            (rest, room) = (tail, FOLD_AT - 1);
        }
        out.extend([rest, line_end].concat());
    }
}

/// A CR alone ends lines only in a file whose first line ends so. Elsewhere it is a stray character in a value.
pub fn line_end_of(bytes: &[u8]) -> &'static [u8] {
    let mut rest = bytes
        .trim_ascii_start()
        .iter()
        .skip_while(|byte| !b"\r\n".contains(byte))
        .peekable();
    match (rest.peek().copied(), rest.find(|&&byte| byte != b'\r')) {
        (Some(b'\r'), Some(&next)) if next != b'\n' => b"\r",
        _ if bytes.contains(&b'\r') => b"\r\n",
        _ => b"\n",
    }
}

fn holds_prose(line: &[u8]) -> bool {
    HOLD_PROSE.iter().any(|name| {
        line.split_at_checked(name.len())
            .is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(name.as_bytes()) && matches!(rest, [b':' | b';', ..])
            })
    })
}

/// Whether a physical line is more of the text before it, and not a property. `following` is the rest of the file.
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
        // These are "Room: 5" and "https://example.org".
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

/// The positions of `wanted` outside double quotes.
fn unquoted(bytes: &[u8], wanted: u8) -> impl Iterator<Item = usize> {
    let mut quoted = false;
    bytes.iter().enumerate().filter_map(move |(index, &byte)| {
        quoted ^= byte == b'"';
        (byte == wanted && !quoted).then_some(index)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(bytes: &[u8]) -> Line {
        let mut lines: Vec<_> = Line::split(bytes).collect();
        assert_eq!(lines.len(), 1);
        lines.remove(0)
    }

    #[test]
    fn folds_are_undone_on_bytes() {
        assert_eq!(only(b"SUMMARY:hello \r\n world").text(), "hello world");
        assert_eq!(only(b"SUMMARY\n\t:caf\xc3\r\n\r\n \xa9\r\n").text(), "café");
        assert_eq!(only(b"SUMMARY::-) hi").text(), ":-) hi");
    }

    #[test]
    fn a_changed_parameter_leaves_the_others_as_they_were() {
        let line = only(
            b"ATTENDEE;cn=\"M\xfcller; Jo:\";partstat=TENTATIVE;X-A=a,,b:mailto:jo@example.test",
        );
        let mut out = Vec::new();
        line.with_parameter("PARTSTAT", Some("DECLINED"))
            .write(b"\n", &mut out);
        assert_eq!(
            out,
            b"ATTENDEE;cn=\"M\xfcller; Jo:\";PARTSTAT=DECLINED;X-A=a,,b:mailto:jo@example.test\n"
        );
    }

    #[test]
    fn doubtful_parameters_are_not_read() {
        assert!(
            only(format!("X{}:v", ";A=b".repeat(100)).as_bytes())
                .parameters()
                .is_some()
        );
        assert!(
            only(format!("X{}:v", ";A=b".repeat(101)).as_bytes())
                .parameters()
                .is_none()
        );
    }
}
