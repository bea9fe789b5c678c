//! One content line (RFC 5545 §3.1), which has the form `NAME;PARAMETER=VALUE:value`. It keeps the
//! bytes that it came in.

use super::unfold::{LogicalLine, logical_lines};
use super::value;
use crate::text;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// A line with more parameters has none of them read, because the `ical` crate takes time quadratic
/// in their number.
const MAX_PARAMETERS: usize = 100;
/// A line with more parameter values has no parameter read either. A value can be written in two
/// bytes, but takes a hundred in memory.
const MAX_PARAMETER_VALUES: usize = 1_000;
/// The length in bytes at which a line that we write is folded.
const FOLD_AT: usize = 75;
/// The properties whose values are dates or times.
pub(super) const DATE_PROPERTIES: [&str; 6] = [
    "DTSTART",
    "DTEND",
    "DUE",
    "RECURRENCE-ID",
    "EXDATE",
    "RDATE",
];
/// vCalendar, the forerunner of iCalendar, gives these values of ENCODING without the parameter's
/// name.
const BARE_ENCODINGS: [&str; 2] = ["QUOTED-PRINTABLE", "BASE64"];
/// This private-use character stands in for a colon among the parameters, at which `ical` would
/// stop.
const COLON: &str = "\u{f8ff}";

/// A parameter's name in upper case, and its values as written, with commas between them.
pub type Parameter = (Box<str>, Box<str>);

/// One logical line. It is small and cheap to clone, because an entry can have 400,000 lines and an
/// edit holds two versions of the entry.
#[derive(Clone)]
pub struct Line {
    /// The buffer that the ranges point into. The lines of a file share one, except for those that
    /// were folded or that we made.
    bytes: Rc<[u8]>,
    /// The line as it was stored, with folds and line ends. It is empty for a line that we made or
    /// changed.
    raw: Range<u32>,
    /// The line without folds and line ends.
    unfolded: Range<u32>,
    name_length: u32,
    /// Where the value begins in the unfolded line. It is 0 for a line that is no property.
    value_start: u32,
    /// The parameters, which are parsed when they are first asked for.
    parameters: OnceCell<Rc<Option<Box<[Parameter]>>>>,
}

impl Line {
    /// Splits a file of less than 2 GiB into lines. Writing them all gives the same bytes again.
    pub fn split(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let file = Rc::<[u8]>::from(bytes);
        logical_lines(bytes).map(move |line| Self::from_logical(&file, line))
    }

    /// Makes a line that points into the `file`. One that was folded gets a buffer of its own,
    /// which holds it both as it was stored and unfolded.
    fn from_logical(file: &Rc<[u8]>, line: LogicalLine) -> Self {
        // Pretty-printed XML indents the first line of its calendar data.
        let length = line.unfolded.trim_ascii_start().len();
        let (bytes, raw, end) = match &line.unfolded {
            Cow::Borrowed(_) => (Rc::clone(file), line.raw, line.end_of_first),
            Cow::Owned(unfolded) => {
                let raw = &file[line.raw];
                let both: Rc<[u8]> = [raw, unfolded].concat().into();
                (both, 0..raw.len(), raw.len() + unfolded.len())
            }
        };
        Self::within(bytes, raw, end - length..end)
    }

    /// Makes a line whose value is already in iCalendar syntax.
    pub fn new(name: &str, value: &str) -> Self {
        Self::from_unfolded(format!("{name}:{value}").into_bytes())
    }

    /// Makes a line from any text, which it escapes.
    pub fn with_text(name: &str, text: &str) -> Self {
        Self::new(name, &value::escape(text))
    }

    /// Makes a line from its text, which has no folds and no line end.
    pub(super) fn from_unfolded(unfolded: Vec<u8>) -> Self {
        let length = unfolded.len();
        Self::within(unfolded.into(), 0..0, 0..length)
    }

    /// Makes a line from ranges of `bytes`, and finds where its name ends and its value begins.
    fn within(bytes: Rc<[u8]>, raw: Range<usize>, unfolded: Range<usize>) -> Self {
        let text = &bytes[unfolded.clone()];
        let mut value_start = unquoted(text, b':').next().map_or(0, |colon| colon + 1);
        let name_length = text[..value_start]
            .iter()
            .position(|byte| b";:".contains(byte))
            .unwrap_or(0);
        // Many programs leave the quotes off a TZID such as UTC+03:00, so the value of a date
        // begins at the first colon that a date follows.
        if text.get(name_length) == Some(&b';')
            && DATE_PROPERTIES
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

    /// The line without folds and line ends.
    pub(super) fn unfolded(&self) -> &[u8] {
        self.slice(&self.unfolded)
    }

    fn name_bytes(&self) -> &[u8] {
        &self.unfolded()[..self.name_length as usize]
    }

    fn value_bytes(&self) -> &[u8] {
        &self.unfolded()[self.value_start as usize..]
    }

    /// Whether the property has this name, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.name_length as usize == name.len()
            && self.name_bytes().eq_ignore_ascii_case(name.as_bytes())
    }

    /// The name in upper case. It is empty for a line that is no property.
    pub fn name(&self) -> String {
        String::from_utf8_lossy(self.name_bytes()).to_ascii_uppercase()
    }

    /// The value as it is written, with its escapes.
    pub fn value(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.value_bytes())
    }

    /// Whether the value is this keyword, in any letter case.
    pub fn value_is(&self, keyword: &str) -> bool {
        self.value_bytes()
            .trim_ascii()
            .eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// The value without the quoted-printable encoding, which programs from the days of vCalendar
    /// still use. Its escapes remain, so a list can still be split.
    pub fn decoded(&self) -> Cow<'_, str> {
        if self.parameter_is("ENCODING", "QUOTED-PRINTABLE")
            && let Ok(bytes) =
                quoted_printable::decode(self.value_bytes(), quoted_printable::ParseMode::Robust)
        {
            let charset = self.parameter_as_written("CHARSET");
            return Cow::Owned(text::decode(&bytes, charset).into_owned());
        }
        self.value()
    }

    /// The value, decoded and unescaped.
    pub fn text(&self) -> String {
        value::unescape(&self.decoded())
    }

    /// The name and the parameters, which is all before the colon.
    fn head(&self) -> &[u8] {
        &self.unfolded()[..self.value_start.saturating_sub(1) as usize]
    }

    /// The parameters. Returns `None` if they cannot be told apart with certainty.
    pub fn parameters(&self) -> Option<&[Parameter]> {
        if self.head().len() == self.name_bytes().len() {
            return Some(&[]);
        }
        self.parameters
            .get_or_init(|| Rc::new(self.read_parameters()))
            .as_deref()
    }

    /// Parses the parameters with the `ical` crate.
    fn read_parameters(&self) -> Option<Box<[Parameter]>> {
        if unquoted(self.head(), b';').nth(MAX_PARAMETERS).is_some()
            || unquoted(self.head(), b',')
                .nth(MAX_PARAMETER_VALUES)
                .is_some()
        {
            return None;
        }
        // `ical` cannot read a parameter without a value, so such a one is completed or left out.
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
        // `ical` mangles the value of a property, so it is given the value `x`. If it returns
        // another, it has split the line in the wrong place.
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

    /// The value of a parameter, with its escapes. `name` must be in upper case.
    pub fn parameter_as_written(&self, name: &str) -> Option<&str> {
        self.parameters()?
            .iter()
            .find(|(key, _)| **key == *name)
            .map(|(_, value)| &**value)
    }

    /// The unescaped value of a parameter. `name` must be in upper case.
    pub fn parameter(&self, name: &str) -> Option<String> {
        self.parameter_as_written(name).map(value::decode_carets)
    }

    pub fn parameter_is(&self, name: &str, keyword: &str) -> bool {
        self.parameter(name)
            .is_some_and(|value| value.eq_ignore_ascii_case(keyword))
    }

    /// Copies the line with one parameter set, or removed if `value` is `None`. The other
    /// parameters keep their order and their bytes.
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

    /// Copies the line with another value, which is already in iCalendar syntax.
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

    /// Copies the line with text added to its value, whose old bytes stay as they are.
    #[must_use]
    pub fn with_appended(&self, value: &str) -> Self {
        Self::from_unfolded([self.unfolded(), value.as_bytes()].concat())
    }

    /// Copies the line without the folds and the line end that it came with.
    #[must_use]
    pub fn refolded(&self) -> Self {
        self.with_appended("")
    }

    /// Whether the edit in progress has made or changed this line.
    pub fn is_new(&self) -> bool {
        self.raw.is_empty()
    }

    /// Whether two lines are equal apart from their folds and line ends.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.unfolded() == other.unfolded()
    }

    /// Appends the line to `out`. A line that was read keeps its bytes, and a new one is folded
    /// between two characters.
    pub fn write(&self, line_end: &[u8], out: &mut Vec<u8>) {
        if !self.raw.is_empty() {
            return out.extend(self.slice(&self.raw));
        }
        let (mut rest, mut room) = (self.unfolded(), FOLD_AT);
        while rest.len() > room {
            // In UTF-8, up to three bytes of the form 10xxxxxx continue a character.
            let begins_a_character = |&index: &usize| rest[index] & 0xC0 != 0x80;
            let fold_at = (room - 3..=room).rev().find(begins_a_character);
            let (piece, tail) = rest.split_at(fold_at.unwrap_or(room));
            out.extend([piece, line_end, b" "].concat());
            rest = tail;
            // The space that begins the next physical line counts too.
            room = FOLD_AT - 1;
        }
        out.extend([rest, line_end].concat());
    }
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
