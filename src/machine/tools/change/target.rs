//! An entry that is about to be written, with what is known of its calendar.

use super::loss::Loss;
use crate::calendar::details::OwnAddresses;
use crate::calendar::edit::{Context, Storage};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::account::{Discovery, Ownership};
use crate::machine::error::{Result, fail};
use crate::machine::query::Call;
use crate::machine::write::Current;
use std::rc::Rc;

/// An entry that is about to be written, and what is known of its calendar.
pub struct WriteTarget {
    pub entry: Entry,
    pub ownership: Rc<Ownership>,
    pub discovery: Rc<Discovery>,
    /// The person in whose name the server schedules a PUT of this entry.
    pub sender: OwnAddresses,
    /// The server may have left alarms out of the entry.
    pub hides_alarms: bool,
}

impl WriteTarget {
    pub async fn read(call: &Call, place: &Place, kind: Kind) -> Result<(Self, Current)> {
        let (entry, current) = call.read_for_write(place, kind).await?;
        let mut held = Self::new(call, place, entry).await?;
        held.hides_alarms = held.hides_alarms
            && call.caldav().stored_size(current.place()).await?
                != Some(current.stored_bytes().len());
        Ok((held, current))
    }

    /// Gathers what is known of the entry's calendar. It asks the server for the owner only where that can matter.
    pub async fn new(call: &Call, place: &Place, entry: Entry) -> Result<Self> {
        let may_be_a_mask = entry.all_details().iter().any(|part| part.is_masked_copy());
        let discovery = Rc::clone(call.discovery(&place.calendar));
        let ownership =
            match entry.has_attendees() || may_be_a_mask || discovery.quirks.has_trash_bin {
                true => call.caldav().ownership(&place.calendar).await?,
                false => Rc::new(Ownership::own(&discovery)),
            };
        if ownership.is_nextcloud_share && may_be_a_mask {
            return fail(
                "The entry is confidential and in somebody else's calendar, where this server (Nextcloud) shows only a mask \
                 of it. A write would replace the original with that mask. Ask the calendar's owner to make the change.",
            );
        }
        let hides_alarms = call.caldav().hides_alarms(&place.calendar).await?;
        Ok(Self {
            sender: sender_of(&entry, &ownership, &discovery).clone(),
            entry,
            ownership,
            discovery,
            hides_alarms,
        })
    }

    /// Gives a warning, and adds it to the call's notes, if a private entry at `place` would be hidden from the user
    /// too.
    pub async fn vanishing(
        call: &Call,
        place: &Place,
        private: Option<bool>,
    ) -> Result<Option<String>> {
        if private != Some(true)
            || !call
                .caldav()
                .ownership(&place.calendar)
                .await?
                .is_nextcloud_share
        {
            return Ok(None);
        }
        let warning = Loss::Vanishes.sentence();
        call.note(warning);
        Ok(Some(warning.to_owned()))
    }

    /// Finds out whose the calendar is, if the entry is to become `private`.
    pub async fn minding_privacy(
        self,
        call: &Call,
        place: &Place,
        private: Option<bool>,
    ) -> Result<Self> {
        Ok(if private == Some(true) {
            Self {
                ownership: call.caldav().ownership(&place.calendar).await?,
                ..self
            }
        } else {
            self
        })
    }

    /// Whether the user could not see that version, if it were stored in this entry's calendar.
    pub fn would_hide(&self, version: &Entry) -> bool {
        self.ownership.is_nextcloud_share
            && is_hidden_in_shares(version)
            && !is_hidden_in_shares(&self.entry)
    }

    pub fn editing<'a>(&'a self, call: &'a Call) -> Context<'a> {
        let (quirks, user) = (self.discovery.quirks, &self.discovery.known_as);
        let user_organizes = self.sender.shares_any_with(user) && self.entry.is_organized_by(user);
        let storage = Storage {
            owner: self.ownership.owner.as_ref().filter(|_| !user_organizes),
            sends_notices: self.discovery.schedules() != Some(false),
            goes_by_last_status: quirks.goes_by_last_status,
            drops_early_overrides: quirks.drops_early_overrides,
            misses_dropped_overrides: quirks.misses_dropped_overrides,
        };
        Context {
            storage,
            viewer: call.viewer(),
            now: call.now,
            own: &self.discovery.own,
        }
    }

    /// The context for a version that is written in the sender's name.
    pub fn sending<'a>(&'a self, call: &'a Call) -> Context<'a> {
        let editing = self.editing(call);
        Context {
            own: &self.sender,
            storage: Storage {
                owner: None,
                ..editing.storage
            },
            ..editing
        }
    }

    /// Refuses to store what was read of the entry, if that is not all of it.
    pub fn require_whole(&self) -> Result<()> {
        if self.hides_alarms {
            return fail(
                "This calendar is set to hide its alarms from apps (SOGo), and the change would erase those of this entry. \
                 Turn on \"Show alarms\" in the calendar's properties in SOGo, or make the change there.",
            );
        }
        Ok(())
    }
}

/// Whether Nextcloud would show nothing of the entry in a share.
pub fn is_hidden_in_shares(entry: &Entry) -> bool {
    entry
        .all_details()
        .iter()
        .any(|part| part.is_private() && !part.is_confidential())
}

/// In a share, Nextcloud takes the owner and the user for one person. It schedules in the name of the one who organises
/// the meeting, else of the one who is invited first.
fn sender_of<'a>(
    entry: &Entry,
    ownership: &'a Ownership,
    discovery: &'a Discovery,
) -> &'a OwnAddresses {
    let both = [&ownership.sender, &discovery.known_as];
    let organizer = both
        .into_iter()
        .find(|person| entry.is_organized_by(person));
    organizer
        .or_else(|| entry.first_invited(both))
        .filter(|_| ownership.is_nextcloud_share)
        .unwrap_or(&ownership.sender)
}
