//! Reads organisers and attendees, and tells which of them is the user.

use super::{keyword, untrusted};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::text::Untrusted;
use percent_encoding::percent_decode_str;

/// The organiser or one attendee of a meeting.
pub struct Person {
    pub email: Option<Untrusted>,
    pub name: Option<Untrusted>,
    /// Whether they must attend, such as REQ-PARTICIPANT or OPT-PARTICIPANT.
    pub role: Option<Untrusted>,
    /// Their answer, such as ACCEPTED.
    pub status: Option<Untrusted>,
    /// Whether the organiser asks them for an answer.
    pub rsvp: Option<bool>,
    /// Whether this is the user.
    pub is_self: bool,
    /// The server could not deliver its last notice to them (RFC 6638 §3.2.9).
    pub was_not_reached: bool,
}

/// The addresses that stand for one person, who is usually the user. They are e-mail addresses in
/// lower case, and the paths by which a CalDAV server knows its users (principals).
#[derive(Clone, Default, PartialEq, Eq)]
pub struct OwnAddresses(Vec<String>);

impl OwnAddresses {
    pub fn new<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Self {
        let mut addresses: Vec<_> = addresses
            .into_iter()
            .map(address)
            .filter(|address| !address.is_empty())
            .collect();
        addresses.sort();
        addresses.dedup();
        Self(addresses)
    }

    pub fn emails(&self) -> impl Iterator<Item = Untrusted> {
        self.0
            .iter()
            .filter(|address| address.contains('@') && !address.contains('/'))
            .map(Untrusted::new)
    }

    /// Finds which of these addresses an ORGANIZER or ATTENDEE line has. If it has a path, an
    /// e-mail address is given in its place where there is one.
    pub(crate) fn matching(&self, person: &Line) -> Option<Untrusted> {
        let by_email = email(person)
            .filter(|email| self.0.contains(email))
            .map(Untrusted::new);
        let by_path = || Some(address(&person.value())).filter(|path| self.0.contains(path));
        by_email
            .or_else(|| by_path().map(|path| self.emails().next().unwrap_or(Untrusted::new(path))))
    }

    /// The address to show: an e-mail address, or else a principal's path.
    pub fn best(&self) -> Option<Untrusted> {
        self.emails()
            .next()
            .or_else(|| self.0.first().map(Untrusted::new))
    }

    pub fn shares_any_with(&self, other: &Self) -> bool {
        self.0.iter().any(|address| other.0.contains(address))
    }

    /// Whether the e-mail address on a line has the same domain as one of these.
    pub(crate) fn shares_a_domain_with(&self, person: &Line) -> bool {
        let domain = |address: &str| {
            address
                .rsplit_once('@')
                .map(|(_, domain)| domain.to_owned())
        };
        email(person)
            .and_then(|email| domain(&email))
            .is_some_and(|theirs| {
                self.0
                    .iter()
                    .any(|own| domain(own).as_ref() == Some(&theirs))
            })
    }

    /// Whether an ORGANIZER or ATTENDEE line names this person.
    pub(crate) fn include(&self, person: &Line) -> bool {
        !self.0.is_empty() && self.matching(person).is_some()
    }
}

/// Brings an address to the form in which it is compared: decoded, in lower case, and without
/// `mailto:` or a final slash.
pub(in crate::calendar) fn address(value: &str) -> String {
    let lower = percent_decode_str(value.trim())
        .decode_utf8_lossy()
        .to_lowercase();
    lower
        .strip_prefix("mailto:")
        .unwrap_or(&lower)
        .trim_end_matches('/')
        .to_owned()
}

/// The e-mail address on a line. Apple writes a principal's path as the value, and the address as a
/// parameter (RFC 7986 §6.2).
fn email(person: &Line) -> Option<String> {
    let value = address(&person.value());
    if value.contains('@') && !value.contains('/') {
        Some(value)
    } else {
        person.parameter("EMAIL").map(|email| address(&email))
    }
}

/// Reads an ORGANIZER or ATTENDEE line.
pub(super) fn person(line: &Line, own: &OwnAddresses) -> Person {
    Person {
        email: untrusted(email(line)),
        name: untrusted(line.parameter("CN")),
        role: keyword(line.parameter("ROLE")),
        status: keyword(line.parameter("PARTSTAT")),
        rsvp: line
            .parameter("RSVP")
            .map(|value| value.eq_ignore_ascii_case("TRUE")),
        is_self: own.include(line),
        was_not_reached: was_not_reached(line),
    }
}

/// Whether the server has noted on a line that it could not deliver a notice. Codes that begin with
/// 3 or 5 are failures.
pub(in crate::calendar) fn was_not_reached(person: &Line) -> bool {
    let has_failed = |code: &str| matches!(code.trim().get(..2), Some("3." | "5."));
    person
        .parameter("SCHEDULE-STATUS")
        .is_some_and(|codes| codes.split(',').any(has_failed))
}

/// Whether a person has declined, has sent somebody else, or was only informed and has not said
/// that they come.
pub(super) fn stays_away(person: &Line) -> bool {
    let has_answered = |answers: [&str; 2]| {
        answers
            .iter()
            .any(|answer| person.parameter_is("PARTSTAT", answer))
    };
    has_answered(["DECLINED", "DELEGATED"])
        || (person.parameter_is("ROLE", "NON-PARTICIPANT")
            && !has_answered(["ACCEPTED", "TENTATIVE"]))
}

pub(in crate::calendar) fn is_same_person(one: &Line, other: &Line) -> bool {
    address(&one.value()) == address(&other.value())
}

/// The answer on one ATTENDEE line, with the default of RFC 5545 §3.2.12.
pub(in crate::calendar) fn answer_of(attendee: &Line) -> String {
    let answer = attendee
        .parameter("PARTSTAT")
        .filter(|answer| !answer.is_empty());
    answer.map_or_else(
        || "NEEDS-ACTION".to_owned(),
        |answer| answer.to_ascii_uppercase(),
    )
}

/// A person's answer in one part, or `None` if they are not invited. If they are invited under
/// several addresses, a yes counts before a no, and both count before no answer.
pub(in crate::calendar) fn answer_in(part: &Component, person: &OwnAddresses) -> Option<String> {
    const BY_PRECEDENCE: [&str; 4] = ["ACCEPTED", "TENTATIVE", "DECLINED", "NEEDS-ACTION"];
    let answers = part
        .all("ATTENDEE")
        .filter(|line| person.include(line))
        .map(answer_of);
    answers.min_by_key(|answer| {
        BY_PRECEDENCE
            .iter()
            .position(|known| known == answer)
            .unwrap_or(BY_PRECEDENCE.len())
    })
}
