//! Why a name or an allow-list does not lead to a calendar.

use crate::message::{Message, message};
use crate::setting::Setting::Calendars;

/// A fault in the way that calendars were named. Calendars appear in it only by their ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegistryError {
    /// The allow-list's entry with this number, counted from 1, matches all the calendars listed.
    AmbiguousEntry(usize, String),
    /// The account has more calendars than this limit.
    TooMany(usize),
    /// The name matches all the calendars listed.
    Ambiguous(String),
    /// The name matches no calendar. The available ones are listed, if there are any.
    Unknown(Option<String>),
    /// The name may mean a calendar in an account that could not be read, for this reason.
    Unavailable(Message),
    /// The name matches the calendars listed, but may also mean one in an account that could not be
    /// read, for this reason.
    Uncertain(String, Message),
}

impl RegistryError {
    /// Says what went wrong and what to do about it.
    pub fn message(&self) -> Message {
        match self {
            Self::AmbiguousEntry(number, ids) => message![
                format!("Entry {number} of "),
                Calendars,
                format!(" matches several calendars: {ids}. "),
                "Replace it with the full path of one.",
            ],
            Self::TooMany(limit) => message![
                format!("The account has more than the limit of {limit} calendars. "),
                "Name those to use in ",
                Calendars,
                ".",
            ],
            Self::Ambiguous(ids) => {
                format!("That matches several calendars: {ids}. Give the id of one.").into()
            }
            Self::Unknown(available) => message![
                "No such calendar is available: it does not exist, or ",
                Calendars,
                " does not allow it. ",
                match available {
                    Some(ids) => format!(
                        "Use one of: {ids}. A new calendar can be made only in a calendar app."
                    ),
                    None => "Call list_calendars to see why there are none.".to_owned(),
                },
            ],
            Self::Unavailable(reason) => message![
                "That may be in an account that is not available. ",
                reason.clone(),
            ],
            Self::Uncertain(ids, reason) => message![
                format!("If you mean {ids}, give that id. "),
                "The name alone may also be in an account that is not available. ",
                reason.clone(),
            ],
        }
    }
}
