//! Reads and writes the values of properties: text, dates, durations and offsets (RFC 5545 §3.3).

use super::clock::{DAY, HOUR, Instant, MINUTE, Wall, digits};

/// Writes text as the value of a property. Line breaks of any kind become `\n`. Other control
/// characters, which a value cannot hold, are dropped.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\\' | ';' | ',' => escaped.extend(['\\', character]),
            // Some servers split lines at the Unicode separators too.
            '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => {
                escaped.push_str("\\n")
            }
            // XML cannot carry these two, so they would break every later listing.
            '\u{fffe}' | '\u{ffff}' => {}
            _ if character.is_control() && character != '\t' => {}
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Reads the text in the value of a property.
pub fn unescape(value: &str) -> String {
    decode(value, '\\', |next| match next {
        'n' | 'N' => Some('\n'),
        '\\' | ';' | ',' | ':' | '"' => Some(next),
        _ => None,
    })
}

/// Reads the value of a parameter, in which a caret is the escape character (RFC 6868).
pub fn decode_carets(value: &str) -> String {
    decode(value, '^', |next| match next {
        'n' => Some('\n'),
        '\'' => Some('"'),
        '^' => Some('^'),
        _ => None,
    })
}

/// Replaces each escape sequence by the `meaning` of its second character. A sequence without a
/// meaning stays as it is.
fn decode(value: &str, escape: char, meaning: impl Fn(char) -> Option<char>) -> String {
    let mut text = String::with_capacity(value.len());
    let mut rest = value;
    while let Some((plain, escaped)) = rest.split_once(escape) {
        let meant = escaped.chars().next().and_then(&meaning);
        text.push_str(plain);
        text.push(meant.unwrap_or(escape));
        rest = &escaped[usize::from(meant.is_some())..];
    }
    text + rest
}

/// Writes text as the value of a parameter, with carets and quotes where it needs them.
pub fn encode_parameter(value: &str) -> String {
    let encoded = value
        .replace('^', "^^")
        .replace('\n', "^n")
        .replace('"', "^'")
        .replace('\r', "");
    if encoded.contains([';', ':', ',']) {
        format!("\"{encoded}\"")
    } else {
        encoded
    }
}

/// The unescaped, non-empty items of a comma-separated text value.
pub fn text_list(value: &str) -> impl Iterator<Item = String> {
    let mut escaped = false;
    let is_separator = move |character| {
        let separates = character == ',' && !escaped;
        escaped = character == '\\' && !escaped;
        separates
    };
    value
        .split(is_separator)
        .map(|item| unescape(item.trim()))
        .filter(|item| !item.is_empty())
}

/// A date or time as it is written, before any TZID is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateValue {
    Date(Wall),
    /// A time without a `Z`. It is floating unless its line has a TZID.
    Local(Wall),
    Utc(Wall),
}

impl DateValue {
    /// Reads `20270104`, `20270104T090000` or `20270104T080000Z`. A time that is followed by an
    /// offset is converted to UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let number = |range| digits(text.get(range)?);
        let date = [number(0..4)?, number(4..6)?, number(6..8)?];
        let timed = || Wall::from_parts(date, [number(9..11)?, number(11..13)?, number(13..15)?]);
        match &text.as_bytes()[8..] {
            [] | [b'Z' | b'z'] => Wall::from_parts(date, [0; 3]).map(Self::Date),
            [b'T' | b't', _, _, _, _, _, _] => timed().map(Self::Local),
            [b'T' | b't', _, _, _, _, _, _, b'Z' | b'z'] => timed().map(Self::Utc),
            [b'T' | b't', ..] => Some(Self::Utc(timed()?.plus(-Self::offset_in(text)?))),
            _ => None,
        }
    }

    /// Reads the offset in a value such as `20270316T180000+1000`. RFC 5545 §3.3.5 forbids that
    /// form, but programs write it.
    pub fn offset_in(text: &str) -> Option<i64> {
        parse_loose_offset(text.trim().get(15..)?)
    }

    pub fn wall(self) -> Wall {
        let (Self::Date(wall) | Self::Local(wall) | Self::Utc(wall)) = self;
        wall
    }

    /// Reads the value as a time in UTC, whatever its form. That suits the properties that must be
    /// in UTC.
    pub fn as_utc(self) -> Instant {
        Instant(self.wall().0)
    }

    /// The day that this value means in an all-day series. Outlook writes a local midnight in UTC,
    /// so `T230000Z` is the start of the next day.
    pub fn meant_day(self) -> Wall {
        let time = self.wall().time_of_day();
        let is_eastern_midnight =
            matches!(self, Self::Utc(_)) && time >= 11 * HOUR && time % (15 * MINUTE) == 0;
        self.wall()
            .start_of_day()
            .plus_days(is_eastern_midnight.into())
    }
}

/// A duration. Its days count on the wall clock and its seconds count exactly, so the two differ
/// across a clock change (RFC 5545 §3.3.6).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Length {
    pub days: i64,
    pub seconds: i64,
}

impl Length {
    pub fn days(days: i64) -> Self {
        Self { days, seconds: 0 }
    }

    pub fn seconds(seconds: i64) -> Self {
        Self { days: 0, seconds }
    }

    /// Reads a duration from a tool's arguments. Unlike [`Self::parse`] it refuses `P1M`, by which
    /// a model is more likely to mean a month than a minute.
    pub fn parse_typed(text: &str) -> Option<Self> {
        Self::parse(text)
            .filter(|_| !text.contains(['M', 'm']) || text.contains(['T', 't', 'H', 'h']))
    }

    /// Reads a duration such as `-PT15M` or `P1DT2H`. Programs leave out or misplace the `T`, as in
    /// `P45M` and `PT2D`. That does no harm, because iCalendar has no months.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_uppercase();
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let body = text
            .strip_prefix(['+', '-'])
            .unwrap_or(&text)
            .strip_prefix('P')?;
        let (date, time) = body.split_at(body.rfind(['W', 'D']).map_or(0, |last| last + 1));
        let [date, time] = [date, time].map(|half| half.strip_prefix('T').unwrap_or(half));
        let sum = |mut rest: &str, units: &[(char, i64)]| {
            let mut total = 0;
            for &(letter, size) in units {
                if let Some((number, tail)) = rest.split_once(letter) {
                    total += i64::from(digits(number)?) * size * sign;
                    rest = tail;
                }
            }
            rest.is_empty().then_some(total)
        };
        let days = sum(date, &[('W', 7), ('D', 1)])?;
        let seconds = sum(time, &[('H', HOUR), ('M', MINUTE), ('S', 1)])?;
        (!date.is_empty() || !time.is_empty()).then_some(Self { days, seconds })
    }

    /// The length in seconds, with 24 hours for each day.
    pub fn nominal_seconds(self) -> i64 {
        self.days * DAY + self.seconds
    }
}

/// A length is written by the grammar of RFC 5545, which is stricter than what we read.
impl std::fmt::Display for Length {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (days, time) = (self.days.abs(), self.seconds.abs());
        out.write_str(if self.nominal_seconds() < 0 {
            "-P"
        } else {
            "P"
        })?;
        if days > 0 {
            write!(out, "{days}D")?;
        }
        match (time / HOUR, time % HOUR / MINUTE, time % MINUTE) {
            (0, 0, 0) if days > 0 => Ok(()),
            (0, 0, seconds) => write!(out, "T{seconds}S"),
            (0, minutes, 0) => write!(out, "T{minutes}M"),
            (hours, 0, 0) => write!(out, "T{hours}H"),
            (hours, minutes, 0) => write!(out, "T{hours}H{minutes}M"),
            (hours, minutes, seconds) => write!(out, "T{hours}H{minutes}M{seconds}S"),
        }
    }
}

/// Reads an offset such as `+0100` or `-000115` as seconds east of UTC.
pub fn parse_offset(text: &str) -> Option<i64> {
    let (sign, rest) = text.trim().split_at_checked(1)?;
    let number = |range| digits(rest.get(range)?).map(i64::from);
    let seconds = if rest.len() == 4 {
        0
    } else {
        number(4..rest.len())?
    };
    let (hours, minutes) = (number(0..2)?, number(2..4)?);
    let size = (hours < 24 && minutes < 60 && seconds < 60)
        .then_some(hours * HOUR + minutes * MINUTE + seconds)?;
    match sign {
        "+" => Some(size),
        "-" => Some(-size),
        _ => None,
    }
}

/// Reads an offset as people write it, such as `+3`, `+03`, `+3:30` or `+330`.
pub fn parse_loose_offset(text: &str) -> Option<i64> {
    let (sign, rest) = text.trim().split_at_checked(1)?;
    let (hours, minutes) = match rest.split_once([':', '.']) {
        Some(parts) => parts,
        None if rest.len() <= 2 => (rest, "00"),
        None => rest.split_at_checked(rest.len() - 2)?,
    };
    let is_shaped = (1..=2).contains(&hours.len()) && minutes.len() == 2;
    if !is_shaped {
        return None;
    }
    parse_offset(&format!("{sign}{hours:0>2}{minutes}"))
}

/// Writes an offset such as `+0100`, with `separator` between its fields.
pub fn format_offset(offset: i64, separator: &str) -> String {
    let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.abs());
    let text = format!(
        "{sign}{:02}{separator}{:02}",
        size / HOUR,
        size % HOUR / MINUTE
    );
    if size % MINUTE == 0 {
        text
    } else {
        format!("{text}{separator}{:02}", size % MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_leniently_and_written_strictly() {
        for (read, written) in [
            ("-pt15m", "-PT15M"),
            ("P1W2D", "P9D"),
            ("+PT1H5S", "PT1H0M5S"),
            ("P0D", "PT0S"),
        ] {
            assert_eq!(Length::parse(read).unwrap().to_string(), written);
        }
        for bad in [
            "0",
            "P",
            "PT",
            "P1M2D",
            "P1MT2H",
            "PT-5M",
            "P99999999999W",
            "15 minutes",
        ] {
            assert_eq!(Length::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn lists_split_at_unescaped_commas_only() {
        assert_eq!(
            text_list(r"a\,b,c\\, d,,").collect::<Vec<_>>(),
            ["a,b", "c\\", "d"]
        );
    }
}
