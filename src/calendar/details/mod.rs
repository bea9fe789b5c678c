//! What one component says, apart from its times. All of it is a stranger's text.

mod formatted;
mod meeting_link;
mod people;
mod properties;

pub(super) use formatted::{FORMATTED_DESCRIPTIONS, description_of, is_formatted_description};
pub use people::{OwnAddresses, Person};
pub(super) use people::{address, answer_in, answer_of, is_same_person, was_not_reached};
pub use properties::{Alarm, Attachment, Details, MAX_TRAVEL, TextField, Uid};
pub(super) use properties::{is_alarm, is_simple_alarm, names_parent};

use crate::text::Untrusted;

fn untrusted(text: Option<String>) -> Option<Untrusted> {
    text.filter(|text| !text.is_empty()).map(Untrusted::new)
}

fn keyword(text: Option<String>) -> Option<Untrusted> {
    untrusted(text.map(|text| text.trim().to_ascii_uppercase()))
}
