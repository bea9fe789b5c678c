//! Every kind of edit to any entry: the result is readable, says what was asked, and keeps the other lines' bytes.
#![no_main]

use caldav_mcp::calendar::budget::Budget;
use caldav_mcp::calendar::clock::{DAY, HOUR, Instant, When};
use caldav_mcp::calendar::details::OwnAddresses;
use caldav_mcp::calendar::edit::{self, Changes, Context, FieldEdit, Patch, Target};
use caldav_mcp::calendar::line::Line;
use caldav_mcp::calendar::time_argument::TimeArgument;
use caldav_mcp::calendar::{Entry, Kind, Occurrence};
use caldav_mcp_fuzz::{NOW, first_days, viewer};

const TITLE: &str = "New; title,\nEND:VEVENT";
/// Any edit may write these.
const STAMPS: &[&str] = &[
    "DTSTAMP",
    "LAST-MODIFIED",
    "SEQUENCE",
    "X-CALDAV-MCP-REPEATS-FROM",
];
const TIMES: &[&str] = &[
    "DTSTART",
    "DTEND",
    "DUE",
    "DURATION",
    "RRULE",
    "RDATE",
    "EXDATE",
    "RECURRENCE-ID",
];
const FLAGS: &[&str] = &[
    "X-MICROSOFT-CDO-ALLDAYEVENT",
    "X-MICROSOFT-MSNCALENDAR-ALLDAYEVENT",
    "X-FUNAMBOL-ALLDAY",
];
const PROGRESS: &[&str] = &[
    "STATUS",
    "COMPLETED",
    "PERCENT-COMPLETE",
    "X-CALDAV-MCP-ROLLED-FROM",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (viewer, own) = (
        viewer(input),
        OwnAddresses::new(["mailto:alice@example.test"]),
    );
    let Ok(entry) = Entry::parse(input, &viewer) else {
        return;
    };
    let case = Case {
        entry: &entry,
        context: Context {
            viewer: &viewer,
            now: NOW,
            own: &own,
            storage: Default::default(),
        },
    };
    // An edit may spend a whole budget on a dense rule, which would slow the search to a crawl.
    let Some(listed) = case.list(&entry) else {
        return;
    };

    // iCalendar cannot write a time after the year 9999, so an edit has to cut such an end.
    let ends_too_late = |end: When| viewer.start_of(end) > Instant::MAX.plus(-3 * DAY);
    if listed.iter().filter_map(|one| one.end).any(ends_too_late) {
        return;
    }

    case.rename(Target::Whole, &listed);
    case.postpone(Target::Whole, &entry.schedule.whole(), HOUR);
    case.change_rule();
    let chosen = listed
        .get(listed.len() / 2)
        .and_then(|occurrence| Some((occurrence, occurrence.slot?)));
    if let Some((occurrence, slot)) = chosen {
        case.rename(Target::Occurrence(slot), &listed);
        case.postpone(Target::Occurrence(slot), occurrence, DAY);
        case.postpone(Target::SeriesAt(slot), occurrence, DAY + HOUR);
        case.delete(slot, &listed);
    }
    case.reply_and_complete(chosen.map(|(_, slot)| slot));
});

struct Case<'a> {
    entry: &'a Entry,
    context: Context<'a>,
}

impl Case<'_> {
    fn list(&self, entry: &Entry) -> Option<Vec<Occurrence>> {
        let budget = Budget::new(10_000);
        let mut listed = entry
            .schedule
            .occurrences(&first_days(self.entry, 70, self.context.viewer), &budget);
        listed.sort_by_key(|occurrence| occurrence.slot);
        Some(listed).filter(|_| !budget.ran_out())
    }

    fn update(&self, target: Target, changes: Changes) -> Option<Entry> {
        edit::update(self.entry, target, &changes, self.context)
            .ok()
            .map(|(edited, _)| edited)
    }

    fn check_kept(&self, edited: &Entry, may_change: &[&[&str]]) {
        let bytes = edited.document.to_bytes();
        assert!(Entry::parse(&bytes, self.context.viewer).is_ok());
        let mut rest = &bytes[..];
        let is_touched = |line: &Line| {
            may_change
                .iter()
                .copied()
                .flatten()
                .chain(STAMPS)
                .any(|name| line.is(name))
        };
        for line in Line::split(&self.entry.document.to_bytes()).filter(|line| !is_touched(line)) {
            let line = stored(&line);
            let place = rest.windows(line.len()).position(|kept| kept == line);
            rest = &rest
                [place.unwrap_or_else(|| panic!("{} is lost", line.escape_ascii())) + line.len()..];
        }
    }

    fn check_times<'b>(&self, edited: &Entry, expected: impl Iterator<Item = &'b Occurrence>) {
        let times = |occurrence: &Occurrence| (occurrence.start, occurrence.end);
        if let Some(listed) = self.list(edited) {
            assert_eq!(
                listed.iter().map(times).collect::<Vec<_>>(),
                expected.map(times).collect::<Vec<_>>()
            );
        }
    }

    fn rename(&self, target: Target, listed: &[Occurrence]) {
        let changes = Changes {
            fields: vec![FieldEdit::Summary(TITLE.to_owned())],
            ..Changes::default()
        };
        let Some(edited) = self.update(target, changes) else {
            return;
        };
        self.check_kept(&edited, &[&["SUMMARY"]]);
        self.check_times(&edited, listed.iter());
        let renamed = edited.part_of(&located(&edited, target));
        // A title that differs only in what is never shown stays as it is.
        if edited.document.to_bytes() != self.entry.document.to_bytes() {
            assert_eq!(renamed.line("SUMMARY").unwrap().text(), TITLE);
        }
    }

    fn postpone(&self, target: Target, from: &Occurrence, seconds: i64) {
        let Some(start) = from.start else { return };
        let viewer = self.context.viewer;
        let typed = match start {
            When::Day(_) => viewer.wall_of(start).plus(seconds.max(DAY)).iso_date(),
            When::At(instant) => instant.plus(seconds).iso_with_millis(),
        };
        let typed = TimeArgument::parse(&typed).unwrap();
        let Some(edited) = self.update(
            target,
            Changes {
                start: Patch::Set(typed),
                ..Changes::default()
            },
        ) else {
            return;
        };
        // A series that moves drops the overrides that no longer counted.
        if self.entry.parts().len() <= edited.parts().len() {
            self.check_kept(&edited, &[TIMES, FLAGS]);
        }
        if !matches!(target, Target::SeriesAt(_)) {
            let moved = located(&edited, target).start.unwrap();
            assert_eq!(viewer.start_of(moved), typed.instant(viewer), "{target:?}");
        }
    }

    fn change_rule(&self) {
        let recurrence = Patch::Set("FREQ=DAILY;COUNT=3".to_owned());
        if let Some(edited) = self.update(
            Target::Whole,
            Changes {
                recurrence,
                ..Changes::default()
            },
        ) {
            assert!(edited.schedule.recurs());
        }
        if let Some(edited) = self.update(
            Target::Whole,
            Changes {
                recurrence: Patch::Clear,
                ..Changes::default()
            },
        ) {
            assert!(!edited.schedule.recurs());
        }
    }

    fn delete(&self, slot: When, listed: &[Occurrence]) {
        match edit::delete_occurrence(self.entry, slot, self.context) {
            Ok(Some(edited)) => self.check_times(
                &edited,
                listed.iter().filter(|other| other.slot != Some(slot)),
            ),
            Ok(None) => assert_eq!(listed.len(), 1, "the whole entry would be deleted"),
            Err(_) => {}
        }
    }

    fn reply_and_complete(&self, slot: Option<When>) {
        if let Ok((edited, _)) = edit::reply(self.entry, slot, "DECLINED", self.context) {
            self.check_kept(&edited, &[&["ATTENDEE"]]);
        }
        if self.entry.schedule.kind == Kind::Task {
            for outcome in
                [edit::complete, edit::reopen].map(|mark| mark(self.entry, slot, self.context))
            {
                outcome.iter().for_each(|completion| {
                    self.check_kept(&completion.entry, &[TIMES, FLAGS, PROGRESS])
                });
            }
        }
    }
}

fn located(entry: &Entry, target: Target) -> Occurrence {
    match target {
        Target::Occurrence(slot) => entry
            .schedule
            .occurrence_at(slot, &Budget::for_one_series())
            .unwrap(),
        _ => entry.schedule.whole(),
    }
}

fn stored(line: &Line) -> Vec<u8> {
    let mut bytes = Vec::new();
    line.write(b"\r\n", &mut bytes);
    bytes
}
