//! The IANA zone database. No other module names the crate that holds it.

use super::clock::{DAY, Instant, Wall};
use std::ops::Range;
use time::{Date, Month, OffsetDateTime, util::is_leap_year};
use time_tz::{Offset, TimeZone, Tz, timezones};

/// The release inside the pinned `time-tz`.
pub const RELEASE: &str = "2026e";

/// The database lists clock changes up to here and none after.
const LAST_LISTED_YEAR: i32 = 2099;
const END_OF_LIST: Instant = Instant(4_102_444_800);

/// Where the current IANA release differs from that one between 2020 and 2037, by the check in `tests/zones`.
const OUTDATED: [(&[&str], Range<Instant>); 1] =
    [(&["America/Havana", "Cuba"], Instant(1_793_505_600)..Instant(1_805_004_000))];

#[derive(Clone, Copy)]
pub struct Iana(&'static Tz);

impl Iana {
    /// Finds an IANA name in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        // `get_by_name` also knows Windows names, which rank below an entry's own VTIMEZONE.
        timezones::get_by_name(name)
            .filter(|zone| zone.name() == name)
            .or_else(|| timezones::iter().find(|zone| zone.name().eq_ignore_ascii_case(name)))
            .map(Self)
    }

    pub fn from_windows_name(name: &str) -> Option<Self> {
        timezones::get_by_name(name).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// The time in which its offsets are known to be wrong, or some of them.
    pub fn outdated(self) -> Option<Range<Instant>> {
        OUTDATED.into_iter().find(|(names, _)| names.contains(&self.name())).map(|(_, span)| span)
    }

    /// Seconds east of UTC.
    pub fn offset_at(self, instant: Instant) -> i64 {
        let listed = if instant < END_OF_LIST { instant.max(Instant::MIN) } else { in_a_like_year(instant) };
        let time = OffsetDateTime::from_unix_timestamp(listed.0).unwrap_or(OffsetDateTime::UNIX_EPOCH);
        self.0.get_offset_utc(&time).to_utc().whole_seconds().into()
    }
}

/// The same day and time in the latest listed year that has the same calendar.
fn in_a_like_year(instant: Instant) -> Instant {
    let new_year = |year| Date::from_calendar_date(year, Month::January, 1).unwrap_or(Date::MAX);
    let shape = |year| (is_leap_year(year), new_year(year).weekday());
    let date = instant.utc().date();
    let like = (0..=LAST_LISTED_YEAR).rev().find(|&year| shape(year) == shape(date.year()));
    let days = i64::from(date.ordinal() - 1);
    Instant(Wall::midnight(new_year(like.unwrap_or(LAST_LISTED_YEAR))).0 + days * DAY + instant.utc().time_of_day())
}

impl PartialEq for Iana {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl std::fmt::Debug for Iana {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_in_any_case_and_windows_names_are_apart() {
        assert_eq!(Iana::named("europe/BERLIN").unwrap().name(), "Europe/Berlin");
        assert_eq!(Iana::named("utc").unwrap().name(), "UTC");
        assert_eq!(Iana::named("W. Europe Standard Time"), None);
        assert_eq!(Iana::from_windows_name("W. Europe Standard Time").unwrap().name(), "Europe/Berlin");
    }

    #[test]
    fn summer_time_goes_on_after_2099() {
        let offset = |month| {
            let noon = Wall::from_parts([2150, month, 15], [12, 0, 0]).unwrap();
            Iana::named("Europe/Berlin").unwrap().offset_at(Instant(noon.0))
        };
        assert_eq!((offset(1), offset(7)), (3600, 7200));
    }
}
