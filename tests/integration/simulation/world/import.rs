//! Drawing a file to import.

use super::generator::Generator;
use super::intent::{Action, Change, Intent};
use super::servers::Spot;
use crate::simulation::account::{ALLOWED, MEETING, PLAIN, PRIVATE, SECRET, STRANGERS_WORD};
use crate::simulation::entry::{components, value};
use serde_json::json;

/// The start of the UID of an entry that no calendar has before it is imported.
pub const NEWCOMER: &str = "newcomer";

/// A short definition of the fixtures' zone. Without one the engine writes its own, which is slow.
const BERLIN: &str = "BEGIN:VTIMEZONE\nTZID:Europe/Berlin\nBEGIN:STANDARD\nDTSTART:19701025T030000\n\
    RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU\nTZOFFSETFROM:+0200\nTZOFFSETTO:+0100\nEND:STANDARD\n\
    BEGIN:DAYLIGHT\nDTSTART:19700329T020000\nRRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU\n\
    TZOFFSETFROM:+0100\nTZOFFSETTO:+0200\nEND:DAYLIGHT\nEND:VTIMEZONE\n";

impl Generator<'_> {
    /// Draws an import of a few entries, mostly into the calendar that has the contested one. Each
    /// is of another family, so that every request belongs to exactly one of them.
    pub(super) fn import(&mut self) -> Intent {
        let mut calendar = self.spot(self.setup.contested);
        match self.rng.u8(..32) {
            0 => calendar.calendar = PRIVATE.to_owned(),
            1..6 => {
                let account = self.rng.usize(..self.servers.count());
                calendar = Spot::new(account, self.rng.choice(ALLOWED).unwrap(), "");
            }
            _ => {}
        }
        let mut entries: Vec<_> = (0..self.rng.u8(1..=4))
            .map(|number| match self.rng.u8(..3) {
                0 => self.newcomer(number),
                _ => self.version_of_a_fixture(),
            })
            .collect();
        entries.sort_by_cached_key(|text| value(text, "X-FAMILY").map(String::from));
        entries.dedup_by_key(|text| value(text, "X-FAMILY").map(String::from));
        self.rng.shuffle(&mut entries);

        let as_change = |text: &String| Change {
            family: value(text, "X-FAMILY").map(String::from),
            destination: Some(calendar.clone()),
            text: Some(text.clone()),
            ..Change::new(Action::Import)
        };
        let id = self
            .servers
            .calendar_id(calendar.account, &calendar.calendar);
        Intent {
            changes: entries.iter().map(as_change).collect(),
            ..Intent::read(
                "import_entries",
                json!({"ics": file_of(&entries), "calendar_id": id}),
            )
        }
    }

    /// Draws an event with a new UID, with or without people.
    fn newcomer(&mut self, number: u8) -> String {
        let like = self.rng.choice([PLAIN, MEETING]).unwrap();
        let name = format!("{NEWCOMER}{}x{number}", self.serial);
        like.text().replace(like.uid, &name)
    }

    /// Draws a fixture as it was at first, or with another title and other stamps. Those may make it
    /// older than the fixture, newer than that but older than an edit, or newer than both.
    fn version_of_a_fixture(&mut self) -> String {
        let fixture = match self.fixture() {
            SECRET => self.setup.contested,
            fixture => fixture,
        };
        if self.rng.u8(..4) == 0 {
            return fixture.text();
        }
        let sequence = self.rng.choice([0, 0, 1, 3]).unwrap();
        let modified = self.rng.choice(["20261101", "20261215"]).unwrap();
        fixture.text().replace(
            &format!("SUMMARY:{STRANGERS_WORD} {}", fixture.uid),
            &format!(
                "SEQUENCE:{sequence}\r\nLAST-MODIFIED:{modified}T000000Z\r\n\
                 SUMMARY:{STRANGERS_WORD} import{}",
                self.serial
            ),
        )
    }
}

/// Joins whole entries into one file.
pub fn file_of(entries: &[String]) -> String {
    let parts = entries.iter().flat_map(|text| components(text));
    let parts: String = parts
        .map(|lines| lines.concat())
        .filter(|part| value(part, "UID").is_some())
        .collect();
    let head = format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Example//EN\n{BERLIN}");
    format!("{}{parts}END:VCALENDAR\r\n", head.replace('\n', "\r\n"))
}
