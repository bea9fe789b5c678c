//! The cause that the body of a refusal names (RFC 4918 §16), in our own words.
//!
//! Servers disagree on the status that goes with each cause, so the status is not looked at.

use super::Response;
use super::xml::Element;
use super::xml::Namespace::{CalDav, Dav, Sabre};
use super::xml::Tag;

/// A longer body is no explanation, and is not parsed.
const MAX_EXPLANATION_LENGTH: usize = 64 << 10;

/// The elements that name a cause, each with what to tell the user. They are from RFC 4791
/// §5.3.2.1, RFC 6638 §3.2.4, RFC 4331 §6, RFC 3744 §7.1.1 and RFC 8607 §3.11.
const CAUSES: [(&[Tag], &str); 13] = [
    (
        &[(CalDav, "allowed-attendee-scheduling-object-change")],
        "This server lets an attendee change only their reply, alarms and free or busy. Ask the \
         organiser for other changes.",
    ),
    (
        &[
            (CalDav, "allowed-organizer-scheduling-object-change"),
            (CalDav, "same-organizer-in-all-components"),
            (CalDav, "valid-organizer"),
        ],
        "The server does not accept this change to the meeting's organiser or its attendees' \
         replies. Use a calendar app.",
    ),
    (
        &[(CalDav, "unique-scheduling-object-resource")],
        "Another calendar of the account already has this entry, and the server allows only one. \
         Search for it there.",
    ),
    (
        &[(Dav, "quota-not-exceeded"), (Dav, "sufficient-disk-space")],
        "The account's storage quota is used up. Free some space on the server.",
    ),
    (
        &[(CalDav, "max-resource-size")],
        "The entry is larger than the server accepts. Shorten its text.",
    ),
    (
        &[(CalDav, "max-instances")],
        "The series has more occurrences than the server accepts. Let it end sooner.",
    ),
    (
        &[(CalDav, "max-attendees-per-instance")],
        "The entry has more attendees than the server accepts. Use a calendar app.",
    ),
    (
        &[(CalDav, "min-date-time"), (CalDav, "max-date-time")],
        "A date is earlier or later than the server accepts. Give a nearer one.",
    ),
    (
        &[
            (CalDav, "valid-calendar-data"),
            (CalDav, "valid-calendar-object-resource"),
            (CalDav, "supported-calendar-data"),
        ],
        "The server finds the entry invalid, perhaps for a line that it had before. Try another \
         value, or repair it in a calendar app.",
    ),
    (
        &[(CalDav, "supported-calendar-component")],
        "The calendar does not hold this kind of entry. Choose another.",
    ),
    (
        &[
            (CalDav, "valid-managed-id"),
            (CalDav, "valid-managed-id-parameter"),
        ],
        "The entry refers to an attached file that the server does not have. Remove the \
         attachment in a calendar app.",
    ),
    (
        &[(Dav, "need-privileges")],
        "The account lacks the right to make this change in that calendar. Ask its owner for \
         write access.",
    ),
    (
        &[(Dav, "lock-token-submitted"), (Dav, "no-conflicting-lock")],
        "The entry is locked by another client. Try again later.",
    ),
];

const TOO_MANY_FOR_SABRE: &str = "This server (sabre/dav) takes no series that ends after more \
    than 3,500 occurrences. Let it end sooner, or leave out COUNT and UNTIL: it takes one that \
    never ends.";

/// Why a server says that it has refused a write.
pub enum Cause {
    /// Another entry has that UID.
    UidTaken,
    /// sabre/dav has stopped on an error of its own, so it is no longer at work on the request.
    Exception,
    /// Any other cause that is known, with its explanation.
    Other(&'static str),
}

/// The cause that the body of a refusal names, if it is one that we know.
pub fn cause_of(refusal: &Response) -> Option<Cause> {
    if refusal.body.len() > MAX_EXPLANATION_LENGTH {
        return None;
    }
    let error = Element::parse(&refusal.body).ok()?;
    let is_named = |&tag: &Tag| error.descendant(tag).is_some();
    let exception = error.child((Sabre, "exception"));
    if is_named(&(CalDav, "no-uid-conflict")) {
        return Some(Cause::UidTaken);
    }
    if exception.is_some_and(|class| class.text.contains("MaxInstancesExceeded")) {
        return Some(Cause::Other(TOO_MANY_FOR_SABRE));
    }
    match CAUSES.iter().find(|(tags, _)| tags.iter().any(is_named)) {
        Some((_, explanation)) => Some(Cause::Other(explanation)),
        None => exception.map(|_| Cause::Exception),
    }
}
