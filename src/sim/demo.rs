//! The two accounts behind `--demo`: a fortnight around today.

use super::USER_EMAIL;
use super::account::{CalendarProperties, Dav};
use super::profile::Profile;
use crate::Timestamp;
use crate::calendar::clock::{HOUR, MINUTE, Wall};
use crate::calendar::iana::Iana;

/// The name of the demo's second account. Its first has none.
pub const FAMILY: &str = "family";
/// The URL of the second account's server.
pub const FAMILY_URL: &str = "https://family.example.test/";
/// The calendar of the user's partner, which is not the user's own time.
pub const PARTNERS_CALENDAR: &str = "family:sam";
/// The calendar that takes a new entry which names none.
pub const DEFAULT_CALENDAR: &str = "/calendars/alice/home/";

const BOB: &str = "CN=Bob Okafor:mailto:bob@example.test";
const CAROL: &str = "CN=Carol Lindqvist:mailto:carol@example.test";

/// Makes a believable account as of `now`, with its times in `timezone`. Names, and so ids, are the
/// same on every day.
pub fn demo(now: Timestamp, timezone: &str) -> Dav {
    let mut writer = DemoWriter::new(Dav::default(), now, timezone);
    writer.dav.add_calendar(
        "holidays",
        CalendarProperties::named("Days off")
            .read_only()
            .transparent()
            .only(&["VEVENT"]),
    );
    writer.meetings();
    writer.busy_days();
    writer.team_sync();
    writer.private_life();
    writer.tasks();
    writer.journals();
    writer.dav
}

/// Makes the second account, with the children's calendar and the partner's.
pub fn demo_family(now: Timestamp, timezone: &str) -> Dav {
    let mut dav = Dav::new(Profile {
        url: FAMILY_URL,
        ..Profile::default()
    });
    dav.remove_calendar("work");
    dav.remove_calendar("home");
    let calendar = |name, color: &str| CalendarProperties {
        color: Some(color.to_owned()),
        ..CalendarProperties::named(name).only(&["VEVENT"])
    };
    dav.add_calendar("kids", calendar("Kids", "#E8710AFF"));
    dav.add_calendar("sam", calendar("Sam", "#DB2777FF").read_only());
    let mut writer = DemoWriter::new(dav, now, timezone);
    writer.family_life();
    writer.dav
}

/// Fills an account of the demo. Its methods take a day as the number of days from today.
struct DemoWriter {
    dav: Dav,
    today: Wall,
    zone: &'static str,
}

impl DemoWriter {
    fn new(mut dav: Dav, now: Timestamp, timezone: &str) -> Self {
        let (instant, zone) = (now.instant(), Iana::named(timezone));
        let offset = zone.map_or(0, |zone| zone.offset_at(instant));
        dav.now = now;
        Self {
            dav,
            today: instant.utc().plus(offset).start_of_day(),
            zone: zone.map_or("UTC", Iana::name),
        }
    }

    fn meetings(&mut self) {
        let me = format!("CN=Alice Moreau:mailto:{USER_EMAIL}");
        let meeting = |organizer: &str, my_answer: &str, other: &str| {
            format!(
                "ORGANIZER;{organizer}\nATTENDEE;PARTSTAT={my_answer};{me}\n\
                 ATTENDEE;PARTSTAT=ACCEPTED;{other}"
            )
        };
        let (mine, bobs) = (meeting(&me, "ACCEPTED", BOB), meeting(BOB, "ACCEPTED", BOB));
        let unanswered = meeting(CAROL, "NEEDS-ACTION;RSVP=TRUE", CAROL);
        let review = format!(
            "LOCATION:Room 4\nDESCRIPTION:Go through the new booking flow.\n\
             CONFERENCE;VALUE=URI:https://meet.example.test/design\n{mine}\n{}",
            alarm(15)
        );
        let when = self.span(self.workday(-4), (10, 0), 90);
        self.add_event("work", "kickoff", "Website kickoff", &when, &bobs);
        let when = self.span(self.workday(0), (14, 0), 60);
        self.add_event("work", "design-review", "Design review", &when, &review);
        let when = self.span(self.workday(1), (11, 0), 30);
        self.add_event("work", "one-to-one", "Alice / Bob", &when, &bobs);
        let when = self.span(self.workday(2), (15, 0), 60);
        self.add_event("work", "budget", "Budget planning", &when, &unanswered);
        let when = self.span(self.workday(3), (13, 0), 180);
        let summary = "Focus time: quarterly report";
        self.add_event("work", "focus", summary, &when, "CATEGORIES:Focus");
        let when = self.span(self.workday(4), (16, 0), 45);
        let status = "STATUS:TENTATIVE";
        self.add_event("work", "customer-call", "Customer call", &when, status);
        let offsite = format!(
            "SUMMARY:Team offsite\nLOCATION:Lakeside Lodge\n{}",
            self.days(self.workday(6), 2)
        );
        self.add("work", "offsite", "VEVENT", &[offsite]);
    }

    /// Adds what fills a working week, with a clash and a call within the focus time.
    fn busy_days(&mut self) {
        for (name, summary, day, start, minutes) in [
            ("roadmap", "Roadmap workshop", -3, (13, 0), 120),
            ("support", "Support review", -2, (11, 0), 60),
            ("release", "Release planning", -1, (10, 0), 90),
            ("retrospective", "Retrospective", -1, (15, 0), 60),
            ("onboarding", "Onboarding: Priya", 0, (10, 0), 90),
            ("interview", "Interview", 2, (14, 30), 60),
            ("printer", "Call the printer", 3, (14, 0), 30),
        ] {
            let when = self.span(self.workday(day), start, minutes);
            self.add_event("work", name, summary, &when, "STATUS:CONFIRMED");
        }
    }

    fn family_life(&mut self) {
        let (monday, weekly) = (-self.days_since_monday(), "RRULE:FREQ=WEEKLY");
        for (calendar, name, summary, weekday, start, minutes) in [
            ("kids", "piano", "Piano lesson", 0, (17, 0), 45),
            ("kids", "football", "Football match", 5, (10, 0), 120),
            ("sam", "choir", "Choir", 2, (18, 30), 90),
            ("sam", "shift", "Early shift", 6, (8, 0), 300),
        ] {
            let when = self.span(monday + weekday - 14, start, minutes);
            self.add_event(calendar, name, summary, &when, weekly);
        }
        let trip = format!("SUMMARY:School trip\n{}", self.days(self.workday(1), 2));
        self.add("kids", "trip", "VEVENT", &[trip + "\nTRANSP:TRANSPARENT"]);
    }

    /// Adds a weekly series, with the next occurrence but one moved and the one after it deleted.
    fn team_sync(&mut self) {
        let next = self.workday(1);
        let slot = |name, weeks: i64| self.time(name, next + 7 * weeks, (9, 30));
        let title = "SUMMARY:Team sync\nLOCATION:Room 2";
        let series = format!(
            "{title}\n{}\nRRULE:FREQ=WEEKLY\n{}",
            self.span(next - 28, (9, 30), 30),
            slot("EXDATE", 2)
        );
        let moved = format!(
            "{title}\n{}\n{}",
            slot("RECURRENCE-ID", 1),
            self.span(next + 7, (12, 0), 30)
        );
        self.add("work", "team-sync", "VEVENT", &[series, moved]);
    }

    fn private_life(&mut self) {
        let dentist = format!("LOCATION:12 Mill Lane\n{}", alarm(60));
        let when = self.span(-2, (20, 0), 150);
        self.add_event("home", "concert", "Concert", &when, "LOCATION:Town hall");
        let when = self.span(self.workday(3), (8, 15), 45);
        self.add_event("home", "dentist", "Dentist", &when, &dentist);
        let when = self.span(5, (19, 30), 120);
        let place = "LOCATION:Café Olé";
        self.add_event("home", "dinner", "Dinner with Zoë", &when, place);
        let when = self.span(-12, (18, 0), 60);
        let rule = "RRULE:FREQ=WEEKLY;COUNT=8";
        self.add_event("home", "swimming", "Swimming", &when, rule);
        let birthday = format!(
            "SUMMARY:Mum's birthday\n{}\nRRULE:FREQ=YEARLY\nTRANSP:TRANSPARENT",
            self.days(4, 1)
        );
        self.add("home", "birthday", "VEVENT", &[birthday]);
        let closed = format!(
            "SUMMARY:Office closed\n{}\nTRANSP:TRANSPARENT",
            self.days(self.workday(9), 1)
        );
        self.add("holidays", "office-closed", "VEVENT", &[closed]);
    }

    fn tasks(&mut self) {
        let report = format!(
            "{}\nPRIORITY:1\nPERCENT-COMPLETE:40",
            self.time("DUE", self.workday(4), (17, 0))
        );
        let figures = format!(
            "{}\nRELATED-TO:report@example.test",
            self.date("DUE", self.workday(2))
        );
        let plants = format!(
            "{}\n{}\nRRULE:FREQ=WEEKLY",
            self.date("DTSTART", 1),
            self.date("DUE", 1)
        );
        let done = format!(
            "STATUS:COMPLETED\nPERCENT-COMPLETE:100\nCOMPLETED:{}Z",
            self.today.plus_days(-2).compact()
        );
        for (calendar, name, summary, rest) in [
            (
                "work",
                "expenses",
                "Submit travel expenses",
                self.date("DUE", -3),
            ),
            ("work", "report", "Write the quarterly report", report),
            ("work", "figures", "Collect the sales figures", figures),
            (
                "work",
                "book-room",
                "Book a room for the review",
                format!("{}\n{done}", self.date("DUE", -1)),
            ),
            ("home", "plants", "Water the plants", plants),
            (
                "home",
                "passport",
                "Renew the passport",
                "PRIORITY:5".to_owned(),
            ),
        ] {
            self.add(
                calendar,
                name,
                "VTODO",
                &[format!("SUMMARY:{summary}\n{rest}")],
            );
        }
    }

    fn journals(&mut self) {
        for (calendar, name, day, summary, text) in [
            (
                "work",
                "kickoff-notes",
                self.workday(-4),
                "Kickoff notes",
                "Launch in spring.\\nBob drafts the plan.",
            ),
            (
                "home",
                "diary",
                0,
                "A good start",
                "Walked along the river before breakfast.",
            ),
        ] {
            let journal = format!(
                "SUMMARY:{summary}\n{}\nDESCRIPTION:{text}",
                self.date("DTSTART", day)
            );
            self.add(calendar, name, "VJOURNAL", &[journal]);
        }
    }

    fn add_event(&mut self, calendar: &str, name: &str, summary: &str, when: &str, rest: &str) {
        let lines = format!("SUMMARY:{summary}\n{when}\n{rest}");
        self.add(calendar, name, "VEVENT", &[lines]);
    }

    /// Stores an entry. Each of `components` is the lines of one component of that `kind`.
    fn add(&mut self, calendar: &str, name: &str, kind: &str, components: &[String]) {
        let stamp = self.today.plus_days(-30).compact();
        let wrap = |lines| {
            format!(
                "BEGIN:{kind}\nUID:{name}@example.test\nDTSTAMP:{stamp}Z\n{lines}\nEND:{kind}\n"
            )
        };
        let body: String = components.iter().map(wrap).collect();
        let text = format!(
            "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//caldav-mcp//demo//EN\n{body}END:VCALENDAR\n"
        );
        self.dav
            .put(calendar, &format!("{name}.ics"), text.replace('\n', "\r\n"));
    }

    /// Returns the day that lies so many working days from the first working day that is not past.
    fn workday(&self, count: i64) -> i64 {
        let weekday = self.days_since_monday();
        let from_monday = weekday.min(5) + count;
        from_monday.div_euclid(5) * 7 + from_monday.rem_euclid(5) - weekday
    }

    fn days_since_monday(&self) -> i64 {
        i64::from(self.today.date().weekday().number_days_from_monday())
    }

    /// Returns the line of a property whose value is a time.
    fn time(&self, property: &str, day: i64, (hour, minute): (i64, i64)) -> String {
        let wall = self
            .today
            .plus_days(day)
            .plus(hour * HOUR + minute * MINUTE)
            .compact();
        match self.zone {
            "UTC" => format!("{property}:{wall}Z"),
            zone => format!("{property};TZID={zone}:{wall}"),
        }
    }

    /// Returns the DTSTART and DTEND lines of an event that lasts so many minutes.
    fn span(&self, day: i64, (hour, minute): (i64, i64), minutes: i64) -> String {
        self.time("DTSTART", day, (hour, minute))
            + "\n"
            + &self.time("DTEND", day, (hour, minute + minutes))
    }

    /// Returns the line of a property whose value is a date.
    fn date(&self, property: &str, day: i64) -> String {
        format!(
            "{property};VALUE=DATE:{}",
            self.today.plus_days(day).compact_date()
        )
    }

    /// Returns the DTSTART and DTEND lines of an event that lasts so many whole days.
    fn days(&self, first: i64, count: i64) -> String {
        self.date("DTSTART", first) + "\n" + &self.date("DTEND", first + count)
    }
}

fn alarm(minutes_before: u32) -> String {
    format!(
        "BEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:Reminder\nTRIGGER:-PT{minutes_before}M\nEND:VALARM"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn today_is_the_viewers_and_meetings_keep_to_working_days() {
        // Friday 2027-01-08 13:00 UTC is already Saturday in Auckland.
        let now = Timestamp(1_799_413_200_000);
        let review = |zone| {
            demo(now, zone)
                .text("work", "design-review.ics")
                .unwrap()
                .to_owned()
        };
        assert!(review("UTC").contains("DTSTART:20270108T140000Z\r\n"));
        assert!(
            review("Pacific/Auckland")
                .contains("DTSTART;TZID=Pacific/Auckland:20270111T140000\r\n")
        );
    }

    #[test]
    fn every_entry_is_valid() {
        let (now, zone) = (Timestamp(1_799_413_200_000), "Europe/Berlin");
        for (dav, count) in [(demo(now, zone), 29), (demo_family(now, zone), 5)] {
            assert_eq!(dav.entries().count(), count);
            assert!(
                dav.entries()
                    .all(|(.., bytes)| crate::sim::outline::Outline::of(bytes).is_valid())
            );
        }
    }
}
