//! One person's role in a meeting: whom their changes concern, whom a server tells, and what they
//! have answered.

use super::budget::Budget;
use super::clock::When;
use super::details::{OwnAddresses, address, answer_in, was_not_reached};
use super::line::Line;
use super::moment::Moment;
use super::{Entry, Schedule};
use std::collections::BTreeSet;

/// Who else is concerned when a person changes an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The entry invites nobody else.
    Nobody,
    /// The attendees are concerned, since the person is the organiser or may be.
    Attendees,
    /// The organiser is concerned, since the person was invited.
    Organizer,
}

/// Whom a server that sends notices would write to (RFC 6638 §3.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipients {
    Attendees,
    Organizer,
    /// The server sends nothing, because the SCHEDULE-AGENT parameter leaves that to an app or to
    /// nobody (RFC 6638 §7.1).
    LeftToAnApp,
    /// The server sends nothing, because there is no organiser, or the person is neither the
    /// organiser nor invited.
    NotAParty,
}

/// The ORGANIZER or ATTENDEE lines of all the entry's parts.
fn people<'a>(entry: &'a Entry, name: &'static str) -> impl Iterator<Item = &'a Line> {
    entry
        .parts()
        .into_iter()
        .flat_map(move |part| part.all(name))
}

impl Audience {
    /// Finds who is concerned when the person with the addresses `own` changes the entry.
    pub fn of(entry: &Entry, own: &OwnAddresses) -> Self {
        if entry.invites(own)
            && people(entry, "ORGANIZER").next().is_some()
            && !entry.is_organized_by(own)
        {
            Self::Organizer
        } else if people(entry, "ATTENDEE").any(|line| !own.include(line)) {
            Self::Attendees
        } else {
            Self::Nobody
        }
    }
}

impl Recipients {
    /// Finds whom the server would tell of a change by `sender`. Returns `None` if the entry
    /// concerns nobody else. A sender whose address is not known may be the organiser.
    pub fn of(entry: &Entry, sender: &OwnAddresses) -> Option<Self> {
        let is_by_server = |line: &Line| {
            line.parameter("SCHEDULE-AGENT")
                .is_none_or(|agent| agent.eq_ignore_ascii_case("SERVER"))
        };
        let may_organize = || {
            entry.is_organized_by(sender)
                || (sender.emails().next().is_none() && people(entry, "ORGANIZER").next().is_some())
        };
        Some(match Audience::of(entry, sender) {
            Audience::Nobody => return None,
            Audience::Organizer if people(entry, "ORGANIZER").any(is_by_server) => Self::Organizer,
            Audience::Attendees if !may_organize() => Self::NotAParty,
            Audience::Attendees
                if people(entry, "ATTENDEE")
                    .any(|line| !sender.include(line) && is_by_server(line)) =>
            {
                Self::Attendees
            }
            Audience::Organizer | Audience::Attendees => Self::LeftToAnApp,
        })
    }
}

impl Entry {
    pub fn has_attendees(&self) -> bool {
        people(self, "ATTENDEE").next().is_some()
    }

    /// Counts the different attendees in all the parts.
    pub fn count_attendees(&self) -> usize {
        people(self, "ATTENDEE")
            .map(|line| address(&line.value()))
            .collect::<BTreeSet<_>>()
            .len()
    }

    /// Whether the server could not deliver a notice to somebody. Only each person's first
    /// SCHEDULE-STATUS counts, since sabre/dav keeps no other current.
    pub fn has_failed_delivery(&self) -> bool {
        let mut seen = BTreeSet::new();
        for line in people(self, "ORGANIZER").chain(people(self, "ATTENDEE")) {
            let is_first_status =
                line.parameter("SCHEDULE-STATUS").is_some() && seen.insert(address(&line.value()));
            if is_first_status && was_not_reached(line) {
                return true;
            }
        }
        false
    }

    /// Whether the last STATUS line says CANCELLED although some of the meeting takes place.
    pub fn ends_with_a_cancelled_part(&self) -> bool {
        let parts = self.all_details();
        let last = parts.iter().rfind(|one| one.part.line("STATUS").is_some());
        last.is_some_and(|last| last.is_cancelled()) && parts.iter().any(|one| !one.is_cancelled())
    }

    /// Whether a person has given one occurrence another answer than the rest.
    pub fn has_different_answers(&self, person: &OwnAddresses) -> bool {
        self.parts()
            .into_iter()
            .filter_map(|part| answer_in(part, person))
            .collect::<BTreeSet<_>>()
            .len()
            > 1
    }

    /// Whether an override has an attendee without the RSVP parameter. SOGo leaves an override like
    /// that once it has sent its notices.
    pub fn has_an_override_without_rsvp(&self) -> bool {
        let overrides = self
            .parts()
            .into_iter()
            .filter(|part| part.line("RECURRENCE-ID").is_some());
        overrides
            .flat_map(|part| part.all("ATTENDEE"))
            .any(|line| line.parameter("RSVP").is_none())
    }

    /// Whether the organiser's address has the same domain as one of this person's.
    pub fn is_organized_in_the_domain_of(&self, person: &OwnAddresses) -> bool {
        people(self, "ORGANIZER").any(|line| person.shares_a_domain_with(line))
    }

    /// Whether the person is an attendee of any part.
    pub fn invites(&self, person: &OwnAddresses) -> bool {
        people(self, "ATTENDEE").any(|line| person.include(line))
    }

    /// Finds which of two people comes first among the attendees.
    pub fn first_invited<'a>(&self, candidates: [&'a OwnAddresses; 2]) -> Option<&'a OwnAddresses> {
        people(self, "ATTENDEE")
            .find_map(|line| candidates.into_iter().find(|person| person.include(line)))
    }

    pub fn is_organized_by(&self, person: &OwnAddresses) -> bool {
        people(self, "ORGANIZER").any(|line| person.include(line))
    }

    /// Finds the slots at which a person's answer differs in `other`. A `None` in the list stands
    /// for the entry as a whole. A deleted occurrence counts as declined.
    pub fn other_answers(&self, other: &Self, person: &OwnAddresses) -> Vec<Option<When>> {
        let [mine, theirs] = [self, other].map(|entry| &entry.schedule);
        // A series that has moved took its answers along.
        if mine.rules != theirs.rules
            || mine.anchor().map(Moment::when) != theirs.anchor().map(Moment::when)
        {
            return Vec::new();
        }
        let budget = Budget::for_one_series();
        let (my_answers, their_answers) = (Answers::of(self, person), Answers::of(other, person));
        let exceptions = [mine, theirs]
            .into_iter()
            .flat_map(|one| one.overrides.keys().chain(&one.excluded));
        let slots: BTreeSet<_> = exceptions.copied().map(Some).chain([None]).collect();
        slots
            .into_iter()
            .filter(|&slot| my_answers.at(slot, &budget) != their_answers.at(slot, &budget))
            .collect()
    }
}

/// One person's answers in one version of a meeting.
struct Answers<'a> {
    schedule: &'a Schedule,
    /// The answer in each part, or `None` for a part to which the person is not invited.
    by_part: Vec<Option<String>>,
}

impl<'a> Answers<'a> {
    fn of(entry: &'a Entry, person: &OwnAddresses) -> Self {
        let by_part = entry
            .parts()
            .into_iter()
            .map(|part| answer_in(part, person))
            .collect();
        Self {
            schedule: &entry.schedule,
            by_part,
        }
    }

    /// The answer for the occurrence at a slot, or for the entry as a whole.
    fn at(&self, slot: Option<When>, budget: &Budget) -> Option<&str> {
        match self.schedule.occurrence_or_whole(slot, budget) {
            Some(occurrence) => self.by_part[occurrence.part].as_deref(),
            None => Some("DECLINED"),
        }
    }
}
