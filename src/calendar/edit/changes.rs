//! What an edit is asked to do, and what it did.

use super::{FieldEdit, NewAlarm};
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::OwnAddresses;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone::Zone;
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub viewer: &'a Zone,
    pub now: Instant,
    pub own: &'a OwnAddresses,
    pub storage: Storage<'a>,
}

/// What an edit must allow for in the calendar that holds the entry.
#[derive(Clone, Copy, Default)]
pub struct Storage<'a> {
    /// Whose it is, unless the user's.
    pub owner: Option<&'a OwnAddresses>,
    /// The server turns a change to a meeting into notices, or may.
    pub sends_notices: bool,
    /// The last STATUS line, in whichever part, counts for the whole meeting.
    pub goes_by_last_status: bool,
    /// An override before DTSTART is lost, unless an RDATE names it.
    pub drops_early_overrides: bool,
    /// The other side of a meeting is told wrongly, or not at all, when an override is removed.
    pub misses_dropped_overrides: bool,
}

impl<'a> Context<'a> {
    /// The person whose copy of a meeting is being changed.
    pub fn holder(self) -> &'a OwnAddresses {
        self.storage.owner.unwrap_or(self.own)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Set(T),
    Clear,
}

impl<T> Patch<T> {
    pub fn is_keep(&self) -> bool {
        matches!(self, Self::Keep)
    }
}

#[derive(Clone, Default)]
pub struct Changes {
    pub fields: Vec<FieldEdit>,
    pub start: Patch<TimeArgument>,
    /// An event's end, or a task's due time.
    pub end: Patch<TimeArgument>,
    pub zone: Option<Zone>,
    /// Of the end, where it differs.
    pub end_zone: Option<Zone>,
    pub recurrence: Patch<String>,
    /// The days or times whose deleted occurrences come back.
    pub restore: Vec<TimeArgument>,
}

impl Changes {
    pub(super) fn names_a_time(&self) -> bool {
        !self.start.is_keep() || !self.end.is_keep()
    }

    pub fn alarms(&self) -> impl Iterator<Item = &NewAlarm> {
        self.fields.iter().flat_map(|field| {
            if let FieldEdit::Alarms(alarms) = field {
                &alarms[..]
            } else {
                &[]
            }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
            && !self.names_a_time()
            && self.recurrence.is_keep()
            && self.restore.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A single entry, or a series by its first start.
    Whole,
    Occurrence(When),
    /// A series, with any new time given as the new place of this slot.
    SeriesAt(When),
}

/// What an update did, beside the new entry.
#[derive(Clone, Default)]
pub struct Effect {
    /// By the names of the tools' arguments. Empty if nothing changed.
    pub changed: Vec<&'static str>,
    /// Where the target's slot now is.
    pub slot: Option<When>,
    /// A slot from before may now be another occurrence's.
    pub moves_slots: bool,
    /// The slots that are no longer deleted.
    pub restored: Vec<When>,
    pub dropped_exceptions: usize,
    pub alarms_preserved: usize,
    pub side_effects: BTreeSet<SideEffect>,
}

impl Effect {
    pub fn changed_any(&self, names: &[&str]) -> bool {
        self.changed.iter().any(|name| names.contains(name))
    }

    pub fn changed_time(&self) -> bool {
        self.changed_any(&[
            "start",
            "end",
            "due",
            "date",
            "timezone",
            "recurrence",
            "restore",
        ])
    }

    /// What attendees are told about (RFC 5546 §2.1.4).
    pub fn is_significant(&self) -> bool {
        self.changed_time() || self.changed_any(&["status"])
    }

    pub(super) fn note(&mut self, name: &'static str) {
        if !self.changed.contains(&name) {
            self.changed.push(name);
        }
    }
}

/// A line that changed because it is derived from one that was edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum SideEffect {
    #[error(
        "The formatted copy of the old description was removed, since apps such as Outlook would go on showing it."
    )]
    FormattedDescription,
    #[error(
        "The map pin of the old location was removed, since apps would go on showing those coordinates."
    )]
    MapPin,
    #[error("An alarm that is set for a fixed time has moved along.")]
    FixedAlarm,
    #[error(
        "An alarm at a fixed time would ring only once, so it now rings at that distance from every occurrence's start."
    )]
    RelativeAlarm,
    #[error(
        "An alarm that counted from the removed date has kept its time. To drop it, clear `alarms`."
    )]
    StrandedAlarm,
    #[error("The attendees' replies were for the old time, and are NEEDS-ACTION again.")]
    Replies,
}
