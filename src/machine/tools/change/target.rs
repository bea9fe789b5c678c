//! An entry that is about to be written, with what is known of its calendar.

use crate::calendar::details::OwnAddresses;
use crate::calendar::edit::{Context, Storage};
use crate::calendar::{Entry, Kind};
use crate::dav::registry::Place;
use crate::machine::account::{Discovery, Ownership};
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::query::Call;
use crate::machine::write::Current;
use crate::machine::write::question::Owner;
use std::rc::Rc;

/// An entry that is about to be written, and what is known of its calendar.
pub struct WriteTarget {
    pub entry: Entry,
    /// Whose the calendar is. Where that cannot matter, it is taken for the user's own.
    pub ownership: Rc<Ownership>,
    pub discovery: Rc<Discovery>,
    /// The person in whose name the server schedules a PUT of this entry.
    pub sender: OwnAddresses,
    /// The server may have left alarms out of the entry.
    pub hides_alarms: bool,
}

impl WriteTarget {
    /// Reads an entry that is to be written, under its lock.
    pub async fn read(call: &Call, place: &Place, kind: Kind) -> Result<(Self, Current)> {
        let (entry, current) = call.read_for_write(place, kind).await?;
        let mut target = Self::new(call, place, entry).await?;
        if target.hides_alarms {
            // An entry that is as long as what the server has stored lacks nothing.
            let stored_size = call.caldav().stored_size(current.place()).await?;
            target.hides_alarms = stored_size != Some(current.stored_bytes().len());
        }
        Ok((target, current))
    }

    /// Gathers what is known of the entry's calendar. It asks the server for the owner only where
    /// that can matter.
    pub async fn new(call: &Call, place: &Place, entry: Entry) -> Result<Self> {
        let may_be_a_mask = entry.all_details().iter().any(|part| part.is_masked_copy());
        let discovery = Rc::clone(call.discovery(&place.calendar));
        let ownership = if entry.has_attendees() || may_be_a_mask || discovery.quirks.has_trash_bin
        {
            call.caldav().ownership(&place.calendar).await?
        } else {
            Rc::new(Ownership::own(&discovery))
        };
        if ownership.is_nextcloud_share && may_be_a_mask {
            return fail(
                "The entry is confidential and in somebody else's calendar, where this server \
                 (Nextcloud) shows only a mask of it. A write would replace the original with \
                 that mask. Ask the calendar's owner to make the change.",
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

    /// Asks the server whose the calendar is. That matters for any entry that is to become private.
    pub async fn learn_ownership(&mut self, call: &Call, place: &Place) -> Result<()> {
        self.ownership = call.caldav().ownership(&place.calendar).await?;
        Ok(())
    }

    /// The calendar's owner, if that is not the user and the entry has attendees.
    pub fn other_owner(&self) -> Option<Owner> {
        let owner = self.ownership.owner.as_ref()?;
        if !self.entry.has_attendees() {
            return None;
        }
        let address = owner.emails().next().map(|address| address.scrubbed());
        Some(Owner {
            address: address.filter(|address| is_plain_address(address)),
        })
    }

    /// Whether the user could not see that version, if it were stored in this entry's calendar.
    pub fn would_hide(&self, version: &Entry) -> bool {
        self.ownership.is_nextcloud_share
            && is_hidden_in_shares(version)
            && !is_hidden_in_shares(&self.entry)
    }

    /// The context for an edit of this entry, with what its server does to edits.
    pub fn editing<'a>(&'a self, call: &'a Call) -> Context<'a> {
        let (quirks, user) = (self.discovery.quirks, &self.discovery.known_as);
        let user_organizes = self.sender.shares_any_with(user) && self.entry.is_organized_by(user);
        let storage = Storage {
            owner: self.ownership.owner.as_ref().filter(|_| !user_organizes),
            sends_notices: self.discovery.schedules() != Some(false),
            goes_by_last_status: quirks.goes_by_last_status,
            drops_early_overrides: quirks.drops_early_overrides,
            misses_dropped_overrides: quirks.misses_dropped_overrides,
            zones_floating_times: quirks.zones_floating_times,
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
                "This calendar is set to hide its alarms from apps (SOGo), and the change would \
                 erase those of this entry. Turn on \"Show alarms\" in the calendar's properties \
                 in SOGo, or make the change there.",
            );
        }
        Ok(())
    }
}

/// Refuses to write an entry that has changed since the caller saw the `expected` ETag.
pub fn require_etag(current: &Current, expected: Option<String>, kind: Kind) -> Result<()> {
    if expected.is_some_and(|expected| !current.etag().is_meant_by(&expected)) {
        return Err(ErrorKind::Conflict.error(format!(
            "Conflict: the entry has changed since `expected_etag` was read. Call get_{} again, \
             then decide.",
            kind.noun()
        )));
    }
    Ok(())
}

/// Whether Nextcloud would show nothing of the entry in a share.
pub fn is_hidden_in_shares(entry: &Entry) -> bool {
    entry
        .all_details()
        .iter()
        .any(|part| part.is_private() && !part.is_confidential())
}

/// Whether the place is in a calendar that somebody else shares with the user on a Nextcloud.
pub async fn is_in_nextcloud_share(call: &Call, place: &Place) -> Result<bool> {
    let ownership = call.caldav().ownership(&place.calendar).await?;
    Ok(ownership.is_nextcloud_share)
}

/// Whether the text is an address and nothing more, so that it can stand in a sentence of ours.
fn is_plain_address(text: &str) -> bool {
    let is_usual = |letter: char| letter.is_ascii_alphanumeric() || "@.+-_/".contains(letter);
    text.len() <= 80 && text.chars().all(is_usual)
}

/// The person in whose name the server schedules a PUT of the entry.
///
/// In a share, Nextcloud takes the owner and the user for one person. It schedules in the name of
/// the one who organises the meeting, else of the one who is invited first.
fn sender_of<'a>(
    entry: &Entry,
    ownership: &'a Ownership,
    discovery: &'a Discovery,
) -> &'a OwnAddresses {
    if !ownership.is_nextcloud_share {
        return &ownership.sender;
    }
    let both = [&ownership.sender, &discovery.known_as];
    let organizer = both
        .into_iter()
        .find(|person| entry.is_organized_by(person));
    organizer
        .or_else(|| entry.first_invited(both))
        .unwrap_or(&ownership.sender)
}
