//! Reads what a part says apart from its times. Anybody may have written it, so its text is
//! [`Untrusted`].

mod formatted;
mod meeting_link;
mod people;
mod properties;

pub(super) use formatted::{FORMATTED_DESCRIPTIONS, description_of, is_formatted_description};
pub use people::{OwnAddresses, Person};
pub(super) use people::{address, answer_in, answer_of, is_same_person, was_not_reached};
pub use properties::{Alarm, Attachment, Details, MAX_TRAVEL, TextField, Uid};
pub(super) use properties::{is_alarm, is_simple_alarm, names_parent};

use super::value::{escape, unescape};
use crate::text::Untrusted;

/// Wraps a text, unless it is empty.
fn untrusted(text: Option<String>) -> Option<Untrusted> {
    text.filter(|text| !text.is_empty()).map(Untrusted::new)
}

/// Wraps a keyword such as a status in upper case, unless it is empty.
fn keyword(text: Option<String>) -> Option<Untrusted> {
    untrusted(text.map(|text| text.trim().to_ascii_uppercase()))
}

/// Whether writing `argument` would add nothing to the stored text. An argument that only repeats
/// the scrubbed text that was shown must not replace the original.
pub(super) fn means_the_same(stored: &Untrusted, argument: &str) -> bool {
    stored.was_shown_as(argument) || *stored == Untrusted::new(unescape(&escape(argument)))
}
