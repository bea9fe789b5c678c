//! One content line (RFC 5545 §3.1), with the bytes that it came in.

use super::value;
use std::borrow::Cow;
use std::cell::OnceCell;

/// `ical` takes time quadratic in the number of parameters, so a line with more has none read.
const MAX_PARAMETERS: usize = 100;
/// Each value costs fifty times the two bytes that it may take to write.
const MAX_PARAMETER_VALUES: usize = 1_000;
const FOLD_AT: usize = 75;

type Parameters = Vec<(String, Vec<String>)>;

#[derive(Clone)]
pub struct Line {
    /// As stored, with folds and line ends. Empty for a line that we made or changed.
    raw: Vec<u8>,
    unfolded: Vec<u8>,
    name_length: usize,
    /// Where the value begins; 0 for a line that is no property.
    value_start: usize,
    parameters: OnceCell<Option<Parameters>>,
}

impl Line {
    /// Splits stored bytes into lines that, joined, are those bytes again.
    pub fn split(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let mut physical = bytes.split_inclusive(|&byte| byte == b'\n').peekable();
        let mut offset = 0;
        std::iter::from_fn(move || {
            let first = physical.next()?;
            let start = offset;
            offset += first.len();
            let content = without_line_end(first);
            let mut unfolded = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content).to_vec();
            while let Some(next) = physical.next_if(|next| matches!(without_line_end(next), [] | [b' ' | b'\t', ..])) {
                offset += next.len();
                unfolded.extend(without_line_end(next).iter().skip(1));
            }
            // Pretty-printed XML indents the first line of its calendar data.
            unfolded.drain(..unfolded.len() - unfolded.trim_ascii_start().len());
            Some(Self { raw: bytes[start..offset].to_vec(), ..Self::from_unfolded(unfolded) })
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
        let value_start = unquoted(&unfolded, b':').next().map_or(0, |colon| colon + 1);
        let name_length = unfolded[..value_start].iter().position(|byte| b";:".contains(byte)).unwrap_or(0);
        Self { raw: Vec::new(), unfolded, name_length, value_start, parameters: OnceCell::new() }
    }

    pub fn is(&self, name: &str) -> bool {
        self.unfolded[..self.name_length].eq_ignore_ascii_case(name.as_bytes())
    }

    /// In upper case; empty for a line that is no property.
    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.unfolded[..self.name_length]).to_ascii_uppercase()
    }

    pub fn value(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.unfolded[self.value_start..])
    }

    pub fn value_is(&self, keyword: &str) -> bool {
        self.unfolded[self.value_start..].trim_ascii().eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// The value, unescaped.
    pub fn text(&self) -> String {
        value::unescape(&self.value())
    }

    fn head(&self) -> &[u8] {
        &self.unfolded[..self.value_start.saturating_sub(1)]
    }

    /// `None` if they cannot be told apart with certainty.
    pub fn parameters(&self) -> Option<&Parameters> {
        let read = || {
            if self.head().len() == self.name_length {
                return Some(Vec::new());
            } else if unquoted(self.head(), b';').nth(MAX_PARAMETERS).is_some()
                || unquoted(self.head(), b',').nth(MAX_PARAMETER_VALUES).is_some()
            {
                return None;
            }
            // `ical` mangles values, so it gets a stand-in; any other value back means that it mis-split.
            let probe = format!("{}:x", String::from_utf8_lossy(self.head()));
            let property = ical::PropertyParser::from_reader(probe.as_bytes()).next()?.ok()?;
            (property.value.as_deref() == Some("x")).then(|| property.params.unwrap_or_default())
        };
        self.parameters.get_or_init(read).as_ref()
    }

    pub fn parameter_values(&self, name: &str) -> Option<&[String]> {
        self.parameters()?.iter().find(|(key, _)| key == name).map(|(_, values)| values.as_slice())
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        Some(value::decode_carets(&self.parameter_values(name)?.join(",")))
    }

    pub fn parameter_is(&self, name: &str, keyword: &str) -> bool {
        self.parameter(name).is_some_and(|value| value.eq_ignore_ascii_case(keyword))
    }

    /// The same line with one parameter set in its place, or removed. The others keep their bytes.
    #[must_use]
    pub fn with_parameter(&self, name: &str, value: Option<&str>) -> Self {
        let head = self.head();
        let mut new = value.map(|value| format!(";{name}={}", value::encode_parameter(value)));
        let mut unfolded = head[..self.name_length].to_vec();
        let ends = unquoted(head, b';').skip(1).chain([head.len()]);
        for (start, end) in unquoted(head, b';').zip(ends) {
            let key = head[start + 1..end].split(|&byte| byte == b'=').next().unwrap_or_default();
            if key.eq_ignore_ascii_case(name.as_bytes()) {
                unfolded.extend(new.take().unwrap_or_default().bytes());
            } else {
                unfolded.extend(&head[start..end]);
            }
        }
        unfolded.extend(new.unwrap_or_default().bytes());
        unfolded.extend(&self.unfolded[head.len()..]);
        Self::from_unfolded(unfolded)
    }

    #[must_use]
    pub fn with_value(&self, value: &str) -> Self {
        Self::from_unfolded([&self.unfolded[..self.value_start], value.as_bytes()].concat())
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.unfolded == other.unfolded
    }

    pub fn write(&self, line_end: &[u8], out: &mut Vec<u8>) {
        if !self.raw.is_empty() {
            return out.extend(&self.raw);
        }
        let (mut rest, mut room) = (self.unfolded.as_slice(), FOLD_AT);
        while rest.len() > room {
            let begins_a_character = |&index: &usize| rest[index] & 0xC0 != 0x80;
            let (piece, tail) = rest.split_at((room - 3..=room).rev().find(begins_a_character).unwrap_or(room));
            out.extend([piece, line_end, b" "].concat());
            (rest, room) = (tail, FOLD_AT - 1);
        }
        out.extend([rest, line_end].concat());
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
        let line = only(b"ATTENDEE;cn=\"M\xfcller; Jo:\";partstat=TENTATIVE;X-A=a,,b:mailto:jo@example.test");
        let mut out = Vec::new();
        line.with_parameter("PARTSTAT", Some("DECLINED")).write(b"\n", &mut out);
        assert_eq!(out, b"ATTENDEE;cn=\"M\xfcller; Jo:\";PARTSTAT=DECLINED;X-A=a,,b:mailto:jo@example.test\n");
    }

    #[test]
    fn doubtful_parameters_are_not_read() {
        assert!(only(b"X;FOO:a=b:c").parameters().is_none());
        assert!(only(format!("X{}:v", ";A=b".repeat(100)).as_bytes()).parameters().is_some());
        assert!(only(format!("X{}:v", ";A=b".repeat(101)).as_bytes()).parameters().is_none());
    }
}
