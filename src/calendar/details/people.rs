//! Organisers and attendees, and which of them is the user.

use super::{keyword, untrusted};
use crate::calendar::document::Component;
use crate::calendar::line::Line;
use crate::text::Untrusted;
use percent_encoding::percent_decode_str;

pub struct Person {
    pub email: Option<Untrusted>,
    pub name: Option<Untrusted>,
    pub role: Option<Untrusted>,
    pub status: Option<Untrusted>,
    pub rsvp: Option<bool>,
    pub is_self: bool,
    /// The server could not deliver its last notice to them (RFC 6638 §3.2.9).
    pub was_not_reached: bool,
}

/// The addresses that stand for one person, mostly the user: e-mail addresses in lower case, and principal paths.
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

    /// The user's own spelling of the address that a person's line has, preferably an e-mail address.
    pub(crate) fn matching(&self, person: &Line) -> Option<Untrusted> {
        let by_email = email(person)
            .filter(|email| self.0.contains(email))
            .map(Untrusted::new);
        let by_path = || Some(address(&person.value())).filter(|path| self.0.contains(path));
        by_email
            .or_else(|| by_path().map(|path| self.emails().next().unwrap_or(Untrusted::new(path))))
    }

    /// An e-mail address, or else a principal's path.
    pub fn best(&self) -> Option<Untrusted> {
        self.emails()
            .next()
            .or_else(|| self.0.first().map(Untrusted::new))
    }

    pub fn shares_any_with(&self, other: &Self) -> bool {
        self.0.iter().any(|address| other.0.contains(address))
    }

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

    pub(crate) fn include(&self, person: &Line) -> bool {
        !self.0.is_empty() && self.matching(person).is_some()
    }
}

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

/// Apple writes a principal's path as the value, and the address as a parameter (RFC 7986 §6.2).
fn email(person: &Line) -> Option<String> {
    let value = address(&person.value());
    if value.contains('@') && !value.contains('/') {
        Some(value)
    } else {
        person.parameter("EMAIL").map(|email| address(&email))
    }
}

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

pub(in crate::calendar) fn was_not_reached(person: &Line) -> bool {
    let has_failed = |code: &str| matches!(code.trim().get(..2), Some("3." | "5."));
    person
        .parameter("SCHEDULE-STATUS")
        .is_some_and(|codes| codes.split(',').any(has_failed))
}

/// Whether a person has declined, has sent somebody else, or was only informed and has not said that they come.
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

/// A person's answer, or `None` for somebody who is not invited. If they are invited under several addresses, a yes
/// counts before a no, and any answer before none.
pub(in crate::calendar) fn answer_in(part: &Component, person: &OwnAddresses) -> Option<String> {
    const BY_WEIGHT: [&str; 4] = ["ACCEPTED", "TENTATIVE", "DECLINED", "NEEDS-ACTION"];
    let answers = part
        .all("ATTENDEE")
        .filter(|line| person.include(line))
        .map(answer_of);
    answers.min_by_key(|answer| {
        BY_WEIGHT
            .iter()
            .position(|known| known == answer)
            .unwrap_or(BY_WEIGHT.len())
    })
}
