//! One meeting in the calendars of three people, with scheduling as sabre/dav 4 does it. It shares
//! no code with the product.

use std::collections::BTreeMap;

pub const ORGANIZER: &str = "olive";
pub const ATTENDEES: [&str; 2] = ["adam", "bea"];
const FORCED_REPLY: &str = ";SCHEDULE-FORCE-SEND=REPLY";

/// One person's copy of the meeting, as the lines of each VEVENT.
#[derive(Clone, Debug, PartialEq)]
pub struct Meeting(pub Vec<Vec<String>>);

fn value<'a>(part: &'a [String], name: &str) -> Option<&'a str> {
    part.iter()
        .find(|line| line.split([':', ';']).next() == Some(name))?
        .rsplit(':')
        .next()
}

/// Replaces or removes the property with that name.
fn set(part: &mut Vec<String>, name: &str, line: Option<String>) {
    part.retain(|old| old.split([':', ';']).next() != Some(name));
    if let Some(line) = line {
        // The line must come before any alarm.
        part.insert(0, line);
    }
}

fn is_line_of(line: &str, person: &str) -> bool {
    line.starts_with("ATTENDEE") && line.ends_with(&format!("mailto:{person}@example.test"))
}

/// Returns the RECURRENCE-ID of an override, or else `master`.
fn slot(part: &[String]) -> &str {
    value(part, "RECURRENCE-ID").unwrap_or("master")
}

impl Meeting {
    pub fn parse(text: &str) -> Self {
        let text = text.replace("\r\n ", "");
        let events = text
            .split("BEGIN:VEVENT\r\n")
            .skip(1)
            .map(|rest| rest.split("END:VEVENT").next().unwrap());
        Self(
            events
                .map(|event| event.lines().map(str::to_owned).collect())
                .collect(),
        )
    }

    pub fn text(&self) -> String {
        let events: String = self
            .0
            .iter()
            .map(|part| format!("BEGIN:VEVENT\r\n{}\r\nEND:VEVENT\r\n", part.join("\r\n")))
            .collect();
        format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{events}END:VCALENDAR\r\n")
    }

    pub fn sequence(&self) -> u32 {
        self.0
            .iter()
            .filter_map(|part| value(part, "SEQUENCE")?.parse().ok())
            .max()
            .unwrap_or(0)
    }

    pub fn has_two_parts_for_one_slot(&self) -> bool {
        self.0.iter().enumerate().any(|(index, part)| {
            self.0[..index]
                .iter()
                .any(|other| slot(other) == slot(part))
        })
    }

    /// Whether the last STATUS line, in whichever part, says that it is cancelled.
    fn is_cancelled(&self) -> bool {
        self.0.iter().rev().find_map(|part| value(part, "STATUS")) == Some("CANCELLED")
    }

    /// Returns that person's answer to each part, by its slot.
    fn answers(&self, person: &str) -> BTreeMap<String, String> {
        let answer = |part: &Vec<String>| {
            let line = part.iter().find(|line| is_line_of(line, person))?;
            Some((
                slot(part).to_owned(),
                line.split("PARTSTAT=")
                    .nth(1)?
                    .split([';', ':'])
                    .next()?
                    .to_owned(),
            ))
        };
        self.0.iter().filter_map(answer).collect()
    }

    /// Returns the slots of the deleted occurrences.
    fn deleted(&self) -> Vec<&str> {
        self.0
            .iter()
            .flatten()
            .filter(|line| line.starts_with("EXDATE"))
            .filter_map(|line| line.rsplit(':').next())
            .collect()
    }

    /// Records a person's answer to the slot `at`. An empty answer is taken for none, so that it
    /// gets a part of its own beside any other.
    fn take_answer(&mut self, person: &str, at: &str, answer: &str) {
        let index = self
            .0
            .iter()
            .position(|part| slot(part) == at && !answer.is_empty())
            .unwrap_or_else(|| {
                let mut part = self
                    .0
                    .iter()
                    .find(|part| slot(part) == "master")
                    .unwrap()
                    .clone();
                for name in ["RRULE", "EXDATE"] {
                    set(&mut part, name, None);
                }
                for name in ["RECURRENCE-ID", "DTSTART"] {
                    set(&mut part, name, Some(format!("{name}:{at}")));
                }
                self.0.push(part);
                self.0.len() - 1
            });
        for line in self.0[index]
            .iter_mut()
            .filter(|line| is_line_of(line, person))
        {
            *line = format!("ATTENDEE;PARTSTAT={answer}:mailto:{person}@example.test");
        }
    }
}

/// The part of a server that carries invitations and replies between people's calendars.
#[derive(Clone, Debug, Default)]
pub struct Scheduler {
    /// Each person's copy of the meeting.
    pub copies: BTreeMap<&'static str, Meeting>,
    /// How many messages have gone out.
    pub sent: usize,
    /// What the organiser's inbox shows as the meeting's title.
    pub titles_in_replies: Vec<String>,
    /// The highest SEQUENCE in any of the organiser's messages.
    highest: u32,
    /// A message with a lower SEQUENCE has followed that one.
    pub has_sent_an_outdated_one: bool,
}

impl Scheduler {
    /// Replaces or deletes the copy of `holder`, and sends the messages that this causes in the
    /// name of `sender`, unless there is none.
    pub fn write(&mut self, holder: &'static str, sender: Option<&str>, new: Option<Meeting>) {
        // Only the last part's request counts.
        let last_part = new.as_ref().and_then(|new| new.0.last());
        let is_forced =
            last_part.is_some_and(|part| part.iter().any(|line| line.contains(FORCED_REPLY)));
        let without_requests = |text: String| {
            text.replace(FORCED_REPLY, "")
                .replace(";SCHEDULE-FORCE-SEND=REQUEST", "")
        };
        let new = new.map(|new| Meeting::parse(&without_requests(new.text())));
        let old = match new.clone() {
            Some(new) => self.copies.insert(holder, new),
            None => self.copies.remove(holder),
        };
        match (sender, new, old) {
            (None, ..) | (_, None, None) => {}
            (Some(ORGANIZER), Some(new), _) if new.is_cancelled() => self.cancel(new.sequence()),
            (Some(ORGANIZER), Some(new), _) => self.request(&new, ""),
            (Some(ORGANIZER), None, Some(old)) => self.cancel(old.sequence() + 1),
            (Some(attendee), new, old) => self.reply(attendee, new, old, is_forced),
        }
    }

    /// Counts a message from the organiser.
    fn count(&mut self, sequence: u32) {
        self.sent += 1;
        self.has_sent_an_outdated_one |= sequence < self.highest;
        self.highest = self.highest.max(sequence);
    }

    /// Sends the organiser's version to every attendee but one.
    fn request(&mut self, meeting: &Meeting, except: &str) {
        self.count(meeting.sequence());
        self.copies.extend(
            ATTENDEES
                .into_iter()
                .filter(|&person| person != except)
                .map(|person| (person, meeting.clone())),
        );
    }

    fn cancel(&mut self, sequence: u32) {
        self.count(sequence);
        for (_, copy) in self
            .copies
            .iter_mut()
            .filter(|(person, _)| ATTENDEES.contains(person))
        {
            for part in &mut copy.0 {
                set(part, "STATUS", Some("STATUS:CANCELLED".to_owned()));
            }
        }
    }

    /// Tells the organiser of the answers in which an attendee's new copy differs from the old one.
    fn reply(&mut self, person: &str, new: Option<Meeting>, old: Option<Meeting>, is_forced: bool) {
        let before = old
            .as_ref()
            .map(|old| old.answers(person))
            .unwrap_or_default();
        let mut after = new.as_ref().map_or_else(
            || [("master".into(), "DECLINED".into())].into(),
            |new| new.answers(person),
        );
        let newly_deleted = new
            .iter()
            .flat_map(Meeting::deleted)
            .filter(|at| !old.iter().any(|old| old.deleted().contains(at)));
        if after
            .get("master")
            .is_some_and(|answer| answer != "DECLINED")
        {
            after.extend(newly_deleted.map(|at| (at.to_owned(), "DECLINED".to_owned())));
        }
        let is_unanswered = old.is_none() && after.values().all(|answer| answer == "NEEDS-ACTION");
        let dropped = before
            .keys()
            .filter(|at| !after.contains_key(*at) && new.is_some())
            .map(|at| (at.clone(), String::new()));
        let changes: Vec<_> = after
            .clone()
            .into_iter()
            .filter(|(at, answer)| is_forced || before.get(at) != Some(answer))
            .chain(dropped)
            .collect();
        if changes.is_empty() || is_unanswered {
            return;
        }
        let Some(source) = new.or(old).filter(|meeting| !meeting.is_cancelled()) else {
            return;
        };
        let part_for = |at: &str| {
            source
                .0
                .iter()
                .find(|part| slot(part) == at)
                .or(source.0.first())
        };
        let titles = changes
            .iter()
            .filter_map(|(at, _)| value(part_for(at)?, "SUMMARY"));
        self.titles_in_replies.extend(titles.map(str::to_owned));
        self.sent += 1;
        if let Some(theirs) = self.copies.get_mut(ORGANIZER) {
            for (at, answer) in &changes {
                theirs.take_answer(person, at, answer);
            }
            let theirs = theirs.clone();
            if theirs.is_cancelled() {
                self.cancel(theirs.sequence())
            } else {
                self.request(&theirs, person)
            }
        }
    }
}
