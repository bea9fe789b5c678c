//! The objects within the view of an entry.

use crate::calendar::clock::{Wall, When};
use crate::calendar::moment::Frame;
use crate::calendar::zone::Zone;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

// A date, or a time with its offset and the name of its zone.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub struct Time {
    value: String,
    tzid: Option<&'static str>,
    all_day: bool,
}

impl Time {
    /// Shows a time in the zone of its `frame` if that is an IANA zone, and else in the viewer's.
    pub(super) fn new(when: When, frame: Option<&Frame>, viewer: &Zone) -> Self {
        match (when, frame.and_then(Frame::iana)) {
            (When::Day(date), _) => Self {
                value: Wall::midnight(date).iso_date(),
                tzid: None,
                all_day: true,
            },
            (When::At(instant), Some(zone)) => Self {
                value: Zone::Iana(zone).iso(instant),
                tzid: Some(zone.name()),
                all_day: false,
            },
            (When::At(instant), None) => Self {
                value: viewer.iso(instant),
                tzid: None,
                all_day: false,
            },
        }
    }
}

// The organiser or an attendee of a meeting.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct PersonView {
    pub(super) email: Option<String>,
    pub(super) name: Option<String>,
    pub(super) role: Option<String>,
    pub(super) status: Option<String>,
    pub(super) rsvp: Option<bool>,
    pub(super) is_self: Option<bool>,
    pub(super) delivery: Option<&'static str>,
}

// A reminder. It is `simple` if the tools could write it again without loss.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct AlarmView {
    pub(super) action: Option<String>,
    pub(super) trigger: Option<String>,
    pub(super) description: Option<String>,
    pub(super) related: Option<String>,
    pub(super) simple: bool,
}

// An attached file. Its content is never shown or fetched.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct AttachmentView {
    pub(super) filename: Option<String>,
    pub(super) mime_type: Option<String>,
    pub(super) size: Option<u64>,
    pub(super) url: Option<String>,
    pub(super) inline: bool,
}
