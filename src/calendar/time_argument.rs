//! Dates and times as a model types them.

use super::clock::{Instant, Wall, digits};
use super::value::{format_offset, parse_offset};
use super::zone::Zone;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeArgument {
    Date(Wall),
    Local(Wall),
    Utc(Wall),
    WithOffset(Wall, i64),
}

impl TimeArgument {
    pub const FORMS: &str = "2027-03-04 for a whole day, or 2027-03-04T09:30 with an optional Z or +01:00; today or tomorrow may stand for the date";

    /// As [`Self::parse`], with words for the days around `now` in `zone`.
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

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_uppercase();
        let (date, time) = text
            .split_once(['T', ' '])
            .map_or((&*text, None), |(date, time)| (date, Some(time)));
        let date = match fields(date, '-')?[..] {
            [(year, 4), (month, 2), (day, 2)] => [year, month, day],
            _ => return None,
        };
        let Some(time) = time else {
            return Wall::from_parts(date, [0; 3]).map(Self::Date);
        };

        let (time, offset) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
        let (time, fraction) = time
            .trim_end()
            .split_once('.')
            .map_or((time.trim_end(), None), |(time, rest)| (time, Some(rest)));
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
            _ => Some(offset.replacen(':', "", 1))
                .filter(|offset| offset.len() == 5)
                .and_then(|offset| parse_offset(&offset))
                .map(|offset| Self::WithOffset(wall, offset)),
        }
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Date(_))
    }

    /// A date is its midnight in `zone`, and a time without an offset is read there.
    pub fn instant(self, zone: &Zone) -> Instant {
        match self {
            Self::Date(wall) | Self::Local(wall) => zone.instant(wall),
            Self::Utc(wall) => Instant(wall.0),
            Self::WithOffset(wall, offset) => Instant(wall.0 - offset),
        }
    }

    /// The time that the clocks show instead, if they skip this one.
    pub fn moved_by_clock_change(self, zone: &Zone) -> Option<Wall> {
        let Self::Local(wall) = self else { return None };
        Some(zone.wall(zone.instant(wall))).filter(|&shown| shown != wall)
    }

    /// The offset that `zone` has at that time, if another was typed.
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

/// Each number with how many digits it had.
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
