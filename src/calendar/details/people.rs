//! Organisers and attendees, and which of them is the user.

use super::{keyword, untrusted};
use crate::calendar::Entry;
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
}

/// The addresses that stand for the user: e-mail addresses in lower case, and principal paths.
#[derive(Clone, Default)]
pub struct OwnAddresses(Vec<String>);

impl OwnAddresses {
    pub fn new<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Self {
        let mut addresses: Vec<_> = addresses.into_iter().map(address).filter(|address| !address.is_empty()).collect();
        addresses.sort();
        addresses.dedup();
        Self(addresses)
    }

    pub fn emails(&self) -> impl Iterator<Item = Untrusted> {
        self.0.iter().filter(|address| address.contains('@') && !address.contains('/')).map(Untrusted::new)
    }

    /// The user's own spelling of the address that a person's line has, preferably an e-mail address.
    pub(crate) fn matching(&self, person: &Line) -> Option<Untrusted> {
        let by_email = email(person).filter(|email| self.0.contains(email)).map(Untrusted::new);
        let by_path = || Some(address(&person.value())).filter(|path| self.0.contains(path));
        by_email.or_else(|| by_path().map(|path| self.emails().next().unwrap_or(Untrusted::new(path))))
    }

    pub(crate) fn include(&self, person: &Line) -> bool {
        !self.0.is_empty() && self.matching(person).is_some()
    }
}

fn address(value: &str) -> String {
    let lower = percent_decode_str(value.trim()).decode_utf8_lossy().to_lowercase();
    lower.strip_prefix("mailto:").unwrap_or(&lower).trim_end_matches('/').to_owned()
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
        rsvp: line.parameter("RSVP").map(|value| value.eq_ignore_ascii_case("TRUE")),
        is_self: own.include(line),
    }
}

/// Whom a change to an entry concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Nobody,
    /// The user organises it, or may.
    Attendees,
    /// The user was invited.
    Organizer,
}

impl Audience {
    pub fn of(entry: &Entry, own: &OwnAddresses) -> Self {
        let parts = entry.parts();
        let people = |name| parts.iter().flat_map(move |part| part.all(name));
        let is_invited = people("ATTENDEE").any(|line| own.include(line));
        if is_invited && people("ORGANIZER").next().is_some() && !people("ORGANIZER").any(|line| own.include(line)) {
            Self::Organizer
        } else if people("ATTENDEE").any(|line| !own.include(line)) {
            Self::Attendees
        } else {
            Self::Nobody
        }
    }
}
