//! Finds the calendar's versions of entries that share a UID, such as the legs of a journey.
//!
//! Each is stored under a UID that is made from what it says. That UID does not find it again once
//! it has changed, or when it comes in a file of its own.

use crate::calendar::edit::import::{self, Conflict, Destination, Likeness, Pairing};
use crate::calendar::split::{Piece, Split};
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::machine::source::WholeCalendar;
use std::collections::BTreeMap;

/// The entries of one kind that have come from one UID.
#[derive(Default)]
struct Family {
    /// The UIDs of the file's pieces, and their likenesses in the same order.
    in_file: (Vec<String>, Vec<Likeness>),
    /// The same of the calendar's entries.
    stored: (Vec<String>, Vec<Likeness>),
}

/// For the UID of each piece that is in a family, the UID under which it is stored.
pub struct SharedUids(BTreeMap<String, Result<String, Conflict>>);

impl SharedUids {
    /// Pairs the entries of a file with those of a calendar. `names` has the latter by their UIDs.
    pub fn of(
        split: &Split,
        calendar: &WholeCalendar,
        names: &BTreeMap<String, Name>,
        destination: Destination,
    ) -> Self {
        let viewer = destination.viewer;
        let read = |uid: &str| Entry::parse(&calendar.entries[names.get(uid)?], viewer).ok();
        let mut families: BTreeMap<(String, Kind), Family> = BTreeMap::new();
        for (uid, name) in names {
            if let Some(shared) = import::shared_uid_of(&calendar.entries[name])
                && let Some(entry) = read(uid)
            {
                let (uids, likenesses) = &mut families
                    .entry((shared, entry.schedule.kind))
                    .or_default()
                    .stored;
                uids.push(uid.clone());
                likenesses.push(Likeness::of(&entry, Some(uid.clone()), viewer));
            }
        }
        for piece in split.pieces() {
            let key = (
                piece.shared_uid.as_ref().unwrap_or(&piece.uid).clone(),
                piece.kind,
            );
            let is_shared = piece.shared_uid.is_some();
            if (is_shared || families.contains_key(&key))
                && let Ok(imported) = import::prepare(&piece, destination)
            {
                let (uids, likenesses) = &mut families.entry(key).or_default().in_file;
                let made_uid = is_shared.then(|| piece.uid.clone());
                likenesses.push(Likeness::of(&imported.entry, made_uid, viewer));
                uids.push(piece.uid);
            }
        }

        let mut found = BTreeMap::new();
        for (
            (shared, kind),
            Family {
                in_file,
                mut stored,
            },
        ) in families
        {
            // One that first came alone has the shared UID itself.
            if let Some(entry) = read(&shared).filter(|entry| entry.schedule.kind == kind) {
                stored.0.push(shared);
                stored.1.push(Likeness::of(&entry, None, viewer));
            }
            for (uid, pairing) in in_file
                .0
                .into_iter()
                .zip(import::pair(&in_file.1, &stored.1))
            {
                let stored_as = match pairing {
                    Pairing::VersionOf(index) => Ok(stored.0[index].clone()),
                    Pairing::New if !names.contains_key(&uid) => Ok(uid.clone()),
                    Pairing::New | Pairing::Unclear => Err(Conflict::SharedUid),
                };
                found.insert(uid, stored_as);
            }
        }
        Self(found)
    }

    /// Gives a piece the UID that its version in the calendar has.
    pub fn identify(&self, piece: &mut Piece) -> Result<(), Conflict> {
        if let Some(stored_as) = self.0.get(&piece.uid) {
            let made_or_own = std::mem::replace(&mut piece.uid, stored_as.clone()?);
            let in_file = piece.shared_uid.take().unwrap_or(made_or_own);
            piece.shared_uid = (in_file != piece.uid).then_some(in_file);
        }
        Ok(())
    }
}
