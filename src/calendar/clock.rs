//! Instants and wall-clock times, as distinct types whose arithmetic cannot panic.

use time::{Date, Month, UtcDateTime, macros::date};

/// The seconds in a minute. All arithmetic on calendar times is in whole seconds.
pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 3_600;
pub const DAY: i64 = 86_400;

const UNIX_EPOCH: Date = date!(1970 - 01 - 01);

/// A point in time that is the same everywhere, as seconds since 1970 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub i64);

/// A date and time as a clock on a wall shows it, counted in seconds since that clock showed 1970.
/// It takes a zone to turn it into an [`Instant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wall(pub i64);

/// A point in a calendar. An all-day entry has a date, which is never an instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Day(Date),
    At(Instant),
}

impl Instant {
    pub const MIN: Self = Self(Wall::MIN.0);
    pub const MAX: Self = Self(Wall::MAX.0);

    pub fn plus(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds))
    }

    /// What a clock in UTC shows at this instant.
    pub fn utc(self) -> Wall {
        Wall(self.0)
    }

    /// Formats the instant as iCalendar does: `20270104T080000Z`.
    pub fn compact(self) -> String {
        self.utc().compact() + "Z"
    }

    /// Formats the instant like `2027-01-04T08:00:00.000Z`.
    pub fn iso_with_millis(self) -> String {
        self.utc().iso() + ".000Z"
    }
}

impl Wall {
    /// The start of the year 0001. iCalendar can write the years 0001 to 9999.
    pub const MIN: Self = Self(-62_135_596_800);
    pub const MAX: Self = Self(253_402_300_799);

    pub fn midnight(date: Date) -> Self {
        Self(i64::from(date.to_julian_day() - UNIX_EPOCH.to_julian_day()) * DAY)
    }

    /// Builds a time from its calendar fields. Returns `None` if there is no such date or time.
    pub fn from_parts(
        [year, month, day]: [u32; 3],
        [hour, minute, second]: [u32; 3],
    ) -> Option<Self> {
        let month = Month::try_from(u8::try_from(month).ok()?).ok()?;
        let date =
            Date::from_calendar_date(i32::try_from(year).ok()?, month, u8::try_from(day).ok()?)
                .ok()?;
        // RFC 5545 §3.3.12 allows a leap second.
        let seconds =
            i64::from(hour) * HOUR + i64::from(minute) * MINUTE + i64::from(second.min(59));
        (year > 0 && hour < 24 && minute < 60 && second <= 60)
            .then(|| Self::midnight(date).plus(seconds))
    }

    pub fn plus(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds))
    }

    pub fn plus_days(self, days: i64) -> Self {
        self.plus(days.saturating_mul(DAY))
    }

    /// The number of whole days since 1970-01-01.
    pub fn day_number(self) -> i64 {
        self.0.div_euclid(DAY)
    }

    /// The seconds since midnight.
    pub fn time_of_day(self) -> i64 {
        self.0.rem_euclid(DAY)
    }

    pub fn start_of_day(self) -> Self {
        self.plus(-self.time_of_day())
    }

    pub fn date(self) -> Date {
        self.civil().date()
    }

    /// The calendar fields of this time, clamped to the years that iCalendar can write.
    fn civil(self) -> UtcDateTime {
        UtcDateTime::from_unix_timestamp(self.clamp(Self::MIN, Self::MAX).0)
            .unwrap_or(UtcDateTime::MAX)
    }

    /// Formats the date as iCalendar does: `20270104`.
    pub fn compact_date(self) -> String {
        self.format("", None)
    }

    /// Formats the time as iCalendar does: `20270104T090000`.
    pub fn compact(self) -> String {
        self.format("", Some(""))
    }

    /// Formats the date like `2027-01-04`.
    pub fn iso_date(self) -> String {
        self.format("-", None)
    }

    /// Formats the time like `2027-01-04T09:00:00`.
    pub fn iso(self) -> String {
        self.format("-", Some(":"))
    }

    /// Formats the date with `dash` between its fields, and the time too if a `colon` is given. It
    /// avoids `format!`, because each row of a listing needs several calls.
    fn format(self, dash: &str, colon: Option<&str>) -> String {
        let civil = self.civil();
        let ((year, month, day), (hour, minute, second)) =
            (civil.to_calendar_date(), civil.as_hms());
        let date = [
            ("", (year / 100) as u8),
            ("", (year % 100) as u8),
            (dash, month.into()),
            (dash, day),
        ];
        let time = colon
            .into_iter()
            .flat_map(|colon| [("T", hour), (colon, minute), (colon, second)]);
        let mut text = String::with_capacity("2027-01-04T09:00:00+01:00".len());
        for (separator, number) in date.into_iter().chain(time) {
            text.push_str(separator);
            text.extend([number / 10, number % 10].map(|digit| char::from(b'0' + digit)));
        }
        text
    }

    /// Formats the time of day like `09:00`.
    pub fn hour_and_minute(self) -> String {
        let time = self.civil();
        format!("{:02}:{:02}", time.hour(), time.minute())
    }

    /// The short English name of the weekday, such as `Mon`.
    pub fn weekday_name(self) -> &'static str {
        ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
            [usize::from(self.date().weekday().number_days_from_monday())]
    }

    /// Formats the date for a person, like `Mon 2027-01-04`.
    pub fn readable_date(self) -> String {
        format!("{} {}", self.weekday_name(), self.iso_date())
    }

    /// Formats the time for a person, like `Mon 2027-01-04 09:00`.
    pub fn readable(self) -> String {
        format!("{} {}", self.readable_date(), self.hour_and_minute())
    }
}

/// Reads a run of ASCII digits. Unlike `str::parse`, it takes no sign.
pub fn digits(text: &str) -> Option<u32> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        text.parse().ok()
    } else {
        None
    }
}
