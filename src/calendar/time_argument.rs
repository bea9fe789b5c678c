//! Reads dates and times as a model types them in a tool's arguments.

use super::clock::{Instant, Wall, digits};
use super::value::{format_offset, parse_offset};
use super::zone::Zone;

/// A date or time from a tool's arguments, before any zone is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeArgument {
    /// A whole day, given as its midnight.
    Date(Wall),
    /// A time without an offset.
    Local(Wall),
    /// A time that ends with `Z`.
    Utc(Wall),
    /// A time with its offset, in seconds east of UTC.
    WithOffset(Wall, i64),
}

impl TimeArgument {
    /// Describes the accepted forms, for use in an error message.
    pub const FORMS: &str = "2027-03-04 for a whole day, or 2027-03-04T09:30 with an optional Z \
     or +01:00; today or tomorrow may stand for the date";

    /// Reads what [`Self::parse`] does, and also `now`, `yesterday`, `today` and `tomorrow`, which
    /// are taken from `now` in `zone`.
    pub fn parse_at(text: &str, now: Instant, zone: &Zone) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let named = [("yesterday", -1), ("today", 0), ("tomorrow", 1)]
            .into_iter()
            .find_map(|(word, days)| {
                Some((zone.wall(now).plus_days(days), text.strip_prefix(word)?))
            });
        match named {
            None if text == "now" => Some(Self::WithOffset(zone.wall(now), zone.offset_at(now))),
            None => Self::parse(&text),
            Some((day, "")) => Some(Self::Date(day.start_of_day())),
            // The word is followed by a time, as in "tomorrow at 9:30".
            Some((day, rest)) => {
                let time = [" at ", " ", ", ", "t"]
                    .into_iter()
                    .find_map(|joint| rest.strip_prefix(joint))?
                    .trim_start();
                let padding = if time.find(':') == Some(1) { "0" } else { "" };
                Self::parse(&format!("{}T{padding}{time}", day.iso_date()))
            }
        }
    }

    /// Reads an ISO 8601 date, or a date and time. Anything that could be misread is refused.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_uppercase();
        let (date, time) = match text.split_once(['T', ' ']) {
            Some((date, time)) => (date, Some(time)),
            None => (text.as_str(), None),
        };
        let date = match fields(date, '-')?[..] {
            [(year, 4), (month, 2), (day, 2)] => [year, month, day],
            _ => return None,
        };
        let Some(time) = time else {
            return Wall::from_parts(date, [0; 3]).map(Self::Date);
        };

        let (time, offset) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
        let (time, fraction) = match time.trim_end().split_once('.') {
            Some((time, fraction)) => (time, Some(fraction)),
            None => (time.trim_end(), None),
        };
        let is_fraction =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let wall = match fields(time, ':')?[..] {
            [(hour, 2), (minute, 2)] if fraction.is_none() => {
                Wall::from_parts(date, [hour, minute, 0])?
            }
            [(hour, 2), (minute, 2), (second, 2)] if fraction.is_none_or(is_fraction) => {
                Wall::from_parts(date, [hour, minute, second])?
            }
            _ => return None,
        };
        match offset {
            "" => Some(Self::Local(wall)),
            "Z" => Some(Self::Utc(wall)),
            _ => {
                let offset = offset.replacen(':', "", 1);
                if offset.len() != "+0100".len() {
                    return None;
                }
                Some(Self::WithOffset(wall, parse_offset(&offset)?))
            }
        }
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Date(_))
    }

    /// The instant that the argument means. A date is its midnight in `zone`, and a time without an
    /// offset is read in `zone`.
    pub fn instant(self, zone: &Zone) -> Instant {
        match self {
            Self::Date(wall) | Self::Local(wall) => zone.instant(wall),
            Self::Utc(wall) => Instant(wall.0),
            Self::WithOffset(wall, offset) => Instant(wall.0 - offset),
        }
    }

    /// The time that the clocks of `zone` show instead, if they skip this one.
    pub fn moved_by_clock_change(self, zone: &Zone) -> Option<Wall> {
        let Self::Local(wall) = self else { return None };
        let shown = zone.wall(zone.instant(wall));
        (shown != wall).then_some(shown)
    }

    /// The offset that `zone` has at this time, such as `+01:00`, if another one was typed.
    pub fn disagrees_with(self, zone: &Zone) -> Option<String> {
        let typed = match self {
            Self::Date(_) | Self::Local(_) => return None,
            Self::Utc(_) => 0,
            Self::WithOffset(_, offset) => offset,
        };
        let actual = zone.offset_at(self.instant(zone));
        (actual != typed).then(|| format_offset(actual, ":"))
    }
}

/// Splits a text into numbers, and gives each with its count of digits.
fn fields(text: &str, separator: char) -> Option<Vec<(u32, usize)>> {
    text.split(separator)
        .map(|field| Some((digits(field)?, field.len())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_form_is_read() {
        let berlin = Zone::named("Europe/Berlin").unwrap();
        for text in [
            "2027-01-04T09:00",
            "2027-01-04 09:00:00",
            " 2027-01-04t08:00:00.250z",
            "2027-01-04T03:00-05:00",
            "2027-01-04T13:30+0530",
        ] {
            assert_eq!(
                TimeArgument::parse(text)
                    .unwrap()
                    .instant(&berlin)
                    .compact(),
                "20270104T080000Z",
                "{text}"
            );
        }
    }

    #[test]
    fn anything_doubtful_is_refused() {
        for text in [
            "03/04/2027",
            "2027-02-30",
            "2027-1-4",
            "2027-01-04T24:00",
            "2027-01-04T09",
            "2027-01-04T09:00+1",
            "2027-01-04x09:00",
            "0000-01-01",
            "2027-01-04T09:00 PM",
        ] {
            assert_eq!(TimeArgument::parse(text), None, "{text}");
        }
    }
}
