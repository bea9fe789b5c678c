//! The accounts that every seed starts from.

use super::entry::value;
use caldav_mcp::Timestamp;
use caldav_mcp::sim::{CalendarProperties, Dav, Profile, Quirk};

/// Monday 2027-01-04, 08:00 in Berlin.
pub const START: Timestamp = Timestamp(1_799_046_000_000);
/// The calendars that the allow-list admits.
pub const ALLOWED: [&str; 2] = ["work", "home"];
/// The calendar that the allow-list leaves out.
pub const PRIVATE: &str = "private";
/// This word is in every text that somebody else wrote, error pages included.
pub const STRANGERS_WORD: &str = "Groupware";
/// This word occurs only in the private calendar.
pub const PRIVATE_WORD: &str = "Confidential";
/// The days of an ordinary occurrence of [`SERIES`], and of one with an override.
pub const SERIES_DAYS: [&str; 2] = ["20270112", "20270119"];

/// An entry that is on the server when a run begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixture {
    pub uid: &'static str,
    /// Names the entries that one call may write together: a task and its subtask, or the halves of
    /// a split series. It is stored in the entry, so that it survives a move or a split.
    pub family: &'static str,
    pub calendar: &'static str,
    pub kind: &'static str,
    components: &'static [&'static str],
}

/// An event without attendees. Its durations are spelled in ways that a respelling server does not
/// keep.
pub const PLAIN: Fixture = event(
    "plain",
    "work",
    &["DTSTART:20270106T080000Z\nDURATION:PT60M\nBEGIN:VALARM\n\
    ACTION:AUDIO\nTRIGGER:-P0DT0H5M0S\nEND:VALARM"],
);
/// An event that the user organises.
pub const MEETING: Fixture = event(
    "meeting",
    "work",
    &["DTSTART;TZID=Europe/Berlin:20270107T100000\n\
    DTEND;TZID=Europe/Berlin:20270107T110000\nORGANIZER:mailto:alice@example.test\n\
    ATTENDEE;CN=\"Groupware, Bob\":mailto:bob@example.test"],
);
/// An event to which somebody else has invited the user.
pub const INVITATION: Fixture = event(
    "invitation",
    "home",
    &["DTSTART;VALUE=DATE:20270108\n\
    DTEND;VALUE=DATE:20270109\nORGANIZER;CN=Groupware:mailto:bob@example.test\n\
    attendee;partstat=ACCEPTED:mailto:bob@example.test\n\
    ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:alice@example.test"],
);
/// A weekly event, with one occurrence moved and one deleted.
pub const SERIES: Fixture = event(
    "series",
    "work",
    &[
        "DTSTART;TZID=Europe/Berlin:20270105T090000\nDTEND;TZID=Europe/Berlin:20270105T093000\n\
     RRULE:FREQ=WEEKLY;COUNT=4\nEXDATE;TZID=Europe/Berlin:20270126T090000",
        "RECURRENCE-ID;TZID=Europe/Berlin:20270119T090000\nDTSTART;TZID=Europe/Berlin:20270120T140000\n\
     DTEND;TZID=Europe/Berlin:20270120T143000",
    ],
);
pub const TASK: Fixture = Fixture {
    kind: "VTODO",
    ..event("task", "work", &["DUE:20270111T160000Z"])
};
pub const SUBTASK: Fixture = Fixture {
    uid: "subtask",
    components: &["DUE:20270110T160000Z\nRELATED-TO:task"],
    ..TASK
};
/// A task that repeats.
pub const CHORE: Fixture = Fixture {
    kind: "VTODO",
    ..event(
        "chore",
        "home",
        &["DTSTART;VALUE=DATE:20270109\nDUE;VALUE=DATE:20270110\nRRULE:FREQ=WEEKLY;COUNT=6"],
    )
};
pub const JOURNAL: Fixture = Fixture {
    kind: "VJOURNAL",
    ..event("journal", "home", &["DTSTART;VALUE=DATE:20270105"])
};
/// An event outside the allow-list, of which nothing may show.
pub const SECRET: Fixture = event(
    "secret",
    PRIVATE,
    &["DTSTART:20270106T080000Z\nDURATION:PT1H\nCOMMENT:Confidential"],
);

/// An event in the private calendar's trash, where the server has a trash bin.
const DELETED_SECRET: Fixture = Fixture {
    uid: "old-secret",
    ..SECRET
};
/// The only entry that the second account shows at first.
pub const VISIT: Fixture = event(
    "visit",
    "home",
    &["DTSTART:20270113T080000Z\nDURATION:PT90M"],
);

/// The entries that the first account shows at first.
pub const FIXTURES: [Fixture; 8] = [
    PLAIN, MEETING, INVITATION, SERIES, TASK, SUBTASK, CHORE, JOURNAL,
];

const fn event(
    uid: &'static str,
    calendar: &'static str,
    components: &'static [&'static str],
) -> Fixture {
    Fixture {
        uid,
        family: uid,
        calendar,
        kind: "VEVENT",
        components,
    }
}

impl Fixture {
    pub fn name(self) -> String {
        format!("{} é.ics", self.uid)
    }

    pub fn is_accepted_by(self, profile: &Profile) -> bool {
        !(self == JOURNAL && profile.has(Quirk::NoJournals)
            || self == CHORE && profile.has(Quirk::NoRecurringTasks))
    }

    /// Returns the entry. Its lines are spelled in ways that a writer which re-serialises would not
    /// keep.
    pub fn text(self) -> String {
        let Self {
            uid, family, kind, ..
        } = self;
        let component = |lines| {
            format!(
                "BEGIN:{kind}\nUID:{uid}\nDTSTAMP:20261201T000000Z\nSUMMARY:{STRANGERS_WORD} {uid}\n\
                 x-odd;P=\"a;b\":fol\n\tded\\, é \nX-FAMILY:{family}\n{lines}\nEND:{kind}\n"
            )
        };
        let components: String = self.components.iter().map(component).collect();
        format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Example//EN\n{components}END:VCALENDAR\n")
            .replace('\n', "\r\n")
    }

    /// Returns the calendar and name under which it is stored now, or was at first.
    pub fn place(self, dav: &Dav) -> (String, String) {
        let found = dav
            .entries()
            .find(|(.., bytes)| value(str::from_utf8(bytes).unwrap(), "UID") == Some(self.uid));
        found.map_or_else(
            || (self.calendar.into(), self.name()),
            |(calendar, name, _)| (calendar.into(), name.into()),
        )
    }

    pub fn id(self, dav: &Dav) -> String {
        let (calendar, name) = self.place(dav);
        dav.id(tag(self.kind), &calendar, &name)
    }
}

/// Returns the prefix of the id of an entry of that kind.
pub fn tag(kind: &str) -> &'static str {
    match kind {
        "VEVENT" => "e1",
        "VTODO" => "t1",
        _ => "j1",
    }
}

/// Makes the first account.
pub fn account(profile: Profile) -> Dav {
    account_with(profile, &FIXTURES)
}

/// Makes an account with those entries, and a private calendar beside them.
pub fn account_with(profile: Profile, fixtures: &[Fixture]) -> Dav {
    let mut dav = Dav::new(profile.clone());

    dav.add_calendar("work", CalendarProperties::named(STRANGERS_WORD));
    dav.add_calendar(PRIVATE, CalendarProperties::named(PRIVATE_WORD));
    for fixture in fixtures
        .iter()
        .chain(&[SECRET, DELETED_SECRET])
        .filter(|fixture| fixture.is_accepted_by(&profile))
    {
        dav.put(fixture.calendar, &fixture.name(), fixture.text());
    }
    dav.delete(PRIVATE, &DELETED_SECRET.name());
    dav.now = START;
    dav
}
