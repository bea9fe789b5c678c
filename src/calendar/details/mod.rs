//! What one component says, apart from its times. All of it is a stranger's text.

mod people;
mod properties;

pub use people::{Audience, OwnAddresses, Person};
pub use properties::{Alarm, Attachment, Details, Text, Uid};
pub(super) use properties::{is_simple_alarm, names_parent};

use crate::text::Untrusted;

fn untrusted(text: Option<String>) -> Option<Untrusted> {
    text.filter(|text| !text.is_empty()).map(Untrusted::new)
}

fn keyword(text: Option<String>) -> Option<Untrusted> {
    untrusted(text.map(|text| text.trim().to_ascii_uppercase()))
}
