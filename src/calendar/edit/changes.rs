//! What an edit is asked to do, and what it did.

use super::{Field, FieldEdit, NewAlarm};
use crate::calendar::clock::{Instant, When};
use crate::calendar::details::OwnAddresses;
use crate::calendar::time_argument::TimeArgument;
use crate::calendar::zone::Zone;
use std::collections::BTreeSet;

/// All that an edit needs to know beside the entry itself.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The user's own time zone.
    pub viewer: &'a Zone,
    pub now: Instant,
    /// The addresses by which a meeting names the user.
    pub own: &'a OwnAddresses,
    pub storage: Storage<'a>,
}

/// What an edit must allow for in the calendar that holds the entry.
#[derive(Clone, Copy, Default)]
pub struct Storage<'a> {
    /// The calendar's owner, if that is somebody other than the user.
    pub owner: Option<&'a OwnAddresses>,
    /// The server turns a change to a meeting into notices, or may do so.
    pub sends_notices: bool,
    /// The server takes the last STATUS line, in whichever part, for that of the whole meeting.
    pub goes_by_last_status: bool,
    /// The server loses an override that lies before DTSTART, unless an RDATE names it.
    pub drops_early_overrides: bool,
    /// The other side of a meeting is told wrongly, or not at all, when an override is removed.
    pub misses_dropped_overrides: bool,
    /// The server would give a floating time a zone of its own choosing.
    pub zones_floating_times: bool,
}

impl<'a> Context<'a> {
    /// The person whose copy of a meeting is being changed.
    pub fn holder(self) -> &'a OwnAddresses {
        self.storage.owner.unwrap_or(self.own)
    }
}

/// What is to happen to one value of an entry.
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

/// All that one call asks of an entry. A new entry is made from changes too.
#[derive(Clone, Default)]
pub struct Changes {
    /// The edits to the fields that are not times.
    pub fields: Vec<FieldEdit>,
    pub start: Patch<TimeArgument>,
    /// An event's end, or a task's due time.
    pub end: Patch<TimeArgument>,
    /// The zone in which the times are given and stored, if the call names one.
    pub zone: Option<Zone>,
    /// The zone of the end, if that has one of its own.
    pub end_zone: Option<Zone>,
    /// The recurrence rule, as it was typed.
    pub recurrence: Patch<String>,
    /// The days or times whose deleted occurrences come back.
    pub restore: Vec<TimeArgument>,
}

impl Changes {
    /// Whether the start or the end is set or cleared.
    pub(super) fn names_a_time(&self) -> bool {
        !self.start.is_keep() || !self.end.is_keep()
    }

    /// The alarms that the call gives.
    pub fn alarms(&self) -> impl Iterator<Item = &NewAlarm> {
        self.fields.iter().flat_map(|field| match field {
            FieldEdit::Alarms(alarms) | FieldEdit::AddAlarms(alarms) => &alarms[..],
            _ => &[],
        })
    }

    /// Whether nothing is asked for. A zone alone asks for nothing.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
            && !self.names_a_time()
            && self.recurrence.is_keep()
            && self.restore.is_empty()
    }
}

/// The part of an entry that an edit is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The edit is for a single entry or a whole series. A new time is that of its first start.
    Whole,
    /// The edit is for the one occurrence that has this slot.
    Occurrence(When),
    /// The edit is for a whole series. A new time is that of the occurrence that has this slot.
    SeriesAt(When),
}

/// What an update did, beside the new entry.
#[derive(Clone, Default)]
pub struct Effect {
    /// The fields that have changed. If there is none, the entry is as it was.
    pub changed: Vec<Field>,
    /// The slot that the occurrence which the call named has now.
    pub slot: Option<When>,
    /// A slot from before the update may now be another occurrence's.
    pub moves_slots: bool,
    /// The slots that are no longer deleted.
    pub restored: Vec<When>,
    /// How many changed or deleted occurrences have no place in the new series.
    pub dropped_exceptions: usize,
    /// How many alarms stay although `alarms` was given, because they are not plain ones.
    pub alarms_preserved: usize,
    pub side_effects: BTreeSet<SideEffect>,
}

impl Effect {
    pub fn has_changed(&self, field: Field) -> bool {
        self.changed.contains(&field)
    }

    /// Whether the entry happens at other times now, or in another zone.
    pub fn changed_time(&self) -> bool {
        self.changed.iter().any(|field| field.is_about_time())
    }

    /// Whether the change is one that attendees must be told about (RFC 5546 §2.1.4).
    pub fn is_significant(&self) -> bool {
        self.changed_time() || self.has_changed(Field::Status)
    }

    /// Records that the field has changed.
    pub(super) fn note(&mut self, field: Field) {
        if !self.has_changed(field) {
            self.changed.push(field);
        }
    }
}

/// A change that nobody asked for, to a line that is derived from one that was edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum SideEffect {
    #[error(
        "The formatted copy of the old description was removed, since apps such as Outlook would \
         go on showing it."
    )]
    FormattedDescription,
    #[error(
        "The map pin of the old location was removed, since apps would go on showing those \
         coordinates."
    )]
    MapPin,
    #[error("An alarm that is set for a fixed time has moved along.")]
    FixedAlarm,
    #[error(
        "An alarm at a fixed time would ring only once, so it now rings at that distance from \
         every occurrence's start."
    )]
    RelativeAlarm,
    #[error(
        "An alarm that counted from the removed date has kept its time. To drop it, clear `alarms`."
    )]
    StrandedAlarm,
    #[error("The attendees' replies were for the old time, and are NEEDS-ACTION again.")]
    Replies,
}
