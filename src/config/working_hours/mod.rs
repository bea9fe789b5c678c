//! The hours of the week in which the user wants free slots, such as `Mon-Fri 09:00-17:00`.

mod parse;

use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::time::Duration;
use time::Weekday;

const DAY_NAMES: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MINUTES_PER_DAY: u16 = 24 * 60;

/// The user's working hours, on the clock of their own time zone. At least one day has some.
///
/// Its `Display` gives them in the usual form, such as `Mon-Thu 09:00-17:00, Fri 09:00-13:00`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct WorkingHours {
    /// The shifts that begin on each day from Monday to Sunday, in order.
    days: [Vec<Shift>; 7],
}

/// One stretch of work, in minutes since the midnight before it begins. That of a night shift ends
/// after more than a day's minutes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Shift {
    start: u16,
    end: u16,
}

impl Shift {
    fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl WorkingHours {
    /// Whether a shift begins on that day of the week.
    pub fn has_a_shift_on(&self, weekday: Weekday) -> bool {
        !self.days[usize::from(weekday.number_days_from_monday())].is_empty()
    }

    /// The working time within one day, as times since its midnight. The spans are in order and do
    /// not touch, and they include the end of a shift that began the evening before.
    pub fn on(&self, weekday: Weekday) -> Vec<Range<Duration>> {
        let shifts = |day: Weekday| &self.days[usize::from(day.number_days_from_monday())];
        let from_yesterday = shifts(weekday.previous())
            .iter()
            .filter(|shift| shift.end > MINUTES_PER_DAY)
            .map(|shift| 0..shift.end - MINUTES_PER_DAY);
        let from_today = shifts(weekday)
            .iter()
            .map(|shift| shift.start..shift.end.min(MINUTES_PER_DAY));

        let since_midnight = |minutes: u16| Duration::from_secs(60 * u64::from(minutes));
        let mut spans: Vec<Range<Duration>> = Vec::new();
        for minutes in from_yesterday.chain(from_today) {
            let span = since_midnight(minutes.start)..since_midnight(minutes.end);
            match spans.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => spans.push(span),
            }
        }
        spans
    }

    /// Gives a day these shifts. They replace the ones that it has if any two overlap, as on Friday
    /// in `Mon-Fri 9-17, Fri 9-13`, and are added to them otherwise.
    fn add(&mut self, day: usize, shifts: &[Shift]) {
        let known = &mut self.days[day];
        let is_an_exception = shifts
            .iter()
            .any(|new| known.iter().any(|old| old.overlaps(*new)));
        if is_an_exception {
            known.clear();
        }
        known.extend(shifts);
        known.sort();
    }
}

impl fmt::Display for WorkingHours {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named: Vec<_> = DAY_NAMES.iter().zip(&self.days).collect();
        let mut groups = Vec::new();
        for run in named.chunk_by(|(_, one), (_, next)| one == next) {
            let (days, shifts) = match run {
                [(only, shifts)] => ((*only).to_string(), shifts),
                [(first, shifts), .., (last, _)] => (format!("{first}-{last}"), shifts),
                [] => continue,
            };
            if !shifts.is_empty() {
                let shifts: Vec<_> = shifts.iter().map(Shift::to_string).collect();
                groups.push(format!("{days} {}", shifts.join(" and ")));
            }
        }
        out.write_str(&groups.join(", "))
    }
}

impl fmt::Display for Shift {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = if self.end > MINUTES_PER_DAY {
            self.end - MINUTES_PER_DAY
        } else {
            self.end
        };
        let clock = |minutes: u16| format!("{:02}:{:02}", minutes / 60, minutes % 60);
        write!(out, "{}-{}", clock(self.start), clock(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn understood(text: &str) -> Option<String> {
        WorkingHours::parse(text).map(|hours| hours.to_string())
    }

    #[test]
    fn the_usual_week_is_taken_as_people_type_it() {
        for text in [
            "Mon-Fri 09:00-17:00",
            "mon-fri 9-17",
            "Mo-Fr 9.00-17.00 Uhr",
            "Mo.–Fr. 9–17",
            "MON — FRI: 0900 - 1700",
            "Monday to Friday from 9am to 5pm",
            "Mondays through Fridays, 9 a.m. - 5 p.m.",
            "M-F 9-5",
            "weekdays 9:00-5:00",
            "Mon, Tues, Weds, Thurs and Fri 9-5pm",
            "Mo/Di/Mi/Do/Fr 9h-17h",
            "9-17 Mon-Fri",
            "9-17",
            "Mon-Fri 09:00:00-17:00:00",
            "Mon-Wed 9-17; Thu-Fri 9-17",
        ] {
            assert_eq!(
                understood(text).as_deref(),
                Some("Mon-Fri 09:00-17:00"),
                "{text}"
            );
        }
    }

    #[test]
    fn other_weeks_mean_what_they_say() {
        for (text, meaning) in [
            (
                "Mon-Thu 9:00-17:00, Fri 9:00-13:00",
                "Mon-Thu 09:00-17:00, Fri 09:00-13:00",
            ),
            (
                "Mon-Fri 9-17, Fri 9-13",
                "Mon-Thu 09:00-17:00, Fri 09:00-13:00",
            ),
            (
                "9-17 Mon-Thu, 9-13 Fri",
                "Mon-Thu 09:00-17:00, Fri 09:00-13:00",
            ),
            ("Sun-Thu 8h30-16h15", "Mon-Thu 08:30-16:15, Sun 08:30-16:15"),
            ("Mon,Wed 1-5pm", "Mon 13:00-17:00, Wed 13:00-17:00"),
            ("Mon-Fri 9-12, 13-17", "Mon-Fri 09:00-12:00 and 13:00-17:00"),
            ("Tue 13-17, Tue 9-12", "Tue 09:00-12:00 and 13:00-17:00"),
            ("daily 0-24", "Mon-Sun 00:00-24:00"),
            ("weekends 12pm-12am", "Sat-Sun 12:00-24:00"),
            ("Sat 18:00-00:00", "Sat 18:00-24:00"),
            ("Fri 22-6", "Fri 22:00-06:00"),
            ("Fri 11am-2am", "Fri 11:00-02:00"),
            ("Fri 10-2am", "Fri 22:00-02:00"),
            ("Fri 9am-11", "Fri 09:00-11:00"),
            ("Fri 1pm-5", "Fri 13:00-17:00"),
            ("Fri 10pm-6", "Fri 22:00-06:00"),
            ("Fri 12-4", "Fri 12:00-16:00"),
            ("Fri 01:00-05:00", "Fri 01:00-05:00"),
        ] {
            assert_eq!(understood(text).as_deref(), Some(meaning), "{text}");
            assert_eq!(understood(meaning).as_deref(), Some(meaning));
        }
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for text in [
            "",
            ",",
            "Mon-Fri",
            "Mon-Fri 9",
            "Mon- 9-17",
            "Mon-Fri 9-17, Sat",
            "9-17 Mon, 9-13",
            "Mon-Fri 9-25",
            "Mon-Fri 24-8",
            "Mon-Fri 9:60-17",
            "Mon-Fri 9.5-17",
            "Mon-Fri 13pm-5pm",
            "Mon-Fri 09:00-09:00",
            "Mon-Fri 17:00-16:00",
            "Mon-Fri 09:00-05:00",
            "Mon-Fri 1-5",
            "Mon-Fri 14-6",
            "Mon-Fri 9-17, 12-13",
            "Mon-Fri 9-12-17",
            "Mon-Fri 9-17 UTC",
            "Mon-Fri 9-17 except Wed",
            "T 9-17",
            "Mon-Fry 9-17",
            "Mon-Fri 99999999999-17",
        ] {
            assert_eq!(understood(text), None, "{text}");
        }
    }

    #[test]
    fn a_day_has_its_own_shifts_and_the_end_of_the_night_before() {
        let hours = WorkingHours::parse("Sun 22-06, Mon 06-08, 12-13").unwrap();
        let on = |day| -> Vec<_> {
            let in_hours = |time: Duration| time.as_secs() / 3600;
            let spans = hours.on(day).into_iter();
            spans
                .map(|span| (in_hours(span.start), in_hours(span.end)))
                .collect()
        };
        assert_eq!(on(Weekday::Sunday), [(22, 24)]);
        assert_eq!(on(Weekday::Monday), [(0, 8), (12, 13)]);
        assert_eq!(on(Weekday::Tuesday), []);
    }

    proptest! {
        #[test]
        fn what_is_understood_is_shown_in_a_form_that_means_the_same(
            text in "((Mo|Fr|Su)(-We)? ([0-2]?[0-9](:30)?(am|pm)?-[0-2]?[0-9](am|pm)?,){1,2}){1,2}"
        ) {
            if let Some(hours) = WorkingHours::parse(&text) {
                prop_assert_eq!(WorkingHours::parse(&hours.to_string()), Some(hours));
            }
        }
    }
}
