//! The cause that a refusal's body names (RFC 4918 §16), in our own words. Servers disagree on the status that goes with it.

use super::Response;
use super::xml::Element;
use super::xml::Namespace::{CalDav, Dav, Sabre};
use super::xml::Tag;

const MAX_EXPLANATION_LENGTH: usize = 64 << 10;

/// RFC 4791 §5.3.2.1, RFC 6638 §3.2.4, RFC 4331 §6, RFC 3744 §7.1.1, RFC 8607 §3.11.
#[rustfmt::skip]
const CAUSES: [(&[Tag], &str); 13] = [
    (&[(CalDav, "allowed-attendee-scheduling-object-change")],
        "This server lets an attendee change only their reply, alarms and free or busy. Ask the organiser for other changes."),
    (&[(CalDav, "allowed-organizer-scheduling-object-change"), (CalDav, "same-organizer-in-all-components"), (CalDav, "valid-organizer")],
        "The server does not accept this change to the meeting's organiser or its attendees' replies. Use a calendar app."),
    (&[(CalDav, "unique-scheduling-object-resource")],
        "Another calendar of the account already has this meeting. Search for it there."),
    (&[(Dav, "quota-not-exceeded"), (Dav, "sufficient-disk-space")],
        "The account's storage quota is used up. Free some space on the server."),
    (&[(CalDav, "max-resource-size")],
        "The entry is larger than the server accepts. Shorten its text."),
    (&[(CalDav, "max-instances")],
        "The series has more occurrences than the server accepts. Let it end sooner."),
    (&[(CalDav, "max-attendees-per-instance")],
        "The entry has more attendees than the server accepts. Use a calendar app."),
    (&[(CalDav, "min-date-time"), (CalDav, "max-date-time")],
        "A date is earlier or later than the server accepts. Give a nearer one."),
    (&[(CalDav, "valid-calendar-data"), (CalDav, "valid-calendar-object-resource"), (CalDav, "supported-calendar-data")],
        "The server finds the entry invalid, perhaps for a line that it had before. Try another value, or repair it in a calendar app."),
    (&[(CalDav, "supported-calendar-component")],
        "The calendar does not hold this kind of entry. Choose another."),
    (&[(CalDav, "valid-managed-id"), (CalDav, "valid-managed-id-parameter")],
        "The entry refers to an attached file that the server does not have. Remove the attachment in a calendar app."),
    (&[(Dav, "need-privileges")],
        "The account lacks the right to make this change in that calendar. Ask its owner for write access."),
    (&[(Dav, "lock-token-submitted"), (Dav, "no-conflicting-lock")],
        "The entry is locked by another client. Try again later."),
];

const TOO_MANY_FOR_SABRE: &str = "This server (sabre/dav) takes no series that ends after more than 3,500 occurrences. \
    Let it end sooner, or leave out COUNT and UNTIL: it takes one that never ends.";

pub enum Cause {
    UidTaken,
    /// sabre/dav has stopped on an error of its own, so it is no longer at work on the request.
    Exception,
    Other(&'static str),
}

pub fn cause_of(refusal: &Response) -> Option<Cause> {
    let error =
        Element::parse(Some(&refusal.body).filter(|body| body.len() <= MAX_EXPLANATION_LENGTH)?)
            .ok()?;
    let names = |&tag: &Tag| error.descendant(tag).is_some();
    if names(&(CalDav, "no-uid-conflict")) {
        Some(Cause::UidTaken)
    } else if error
        .child((Sabre, "exception"))
        .is_some_and(|class| class.text.contains("MaxInstancesExceeded"))
    {
        Some(Cause::Other(TOO_MANY_FOR_SABRE))
    } else {
        let known = CAUSES
            .iter()
            .find(|(tags, _)| tags.iter().any(names))
            .map(|&(_, words)| Cause::Other(words));
        known.or_else(|| error.child((Sabre, "exception")).map(|_| Cause::Exception))
    }
}
