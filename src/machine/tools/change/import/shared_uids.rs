//! Finds the calendar's versions of entries that share a UID, such as the legs of a journey.
//!
//! Each is stored under a UID that is made from what it says. That UID does not find it again once
//! it has changed, or when it comes in a file of its own.

use crate::calendar::edit::Context;
use crate::calendar::edit::import::{self, Conflict, Likeness, Pairing};
use crate::calendar::split::{Piece, Split};
use crate::calendar::{Entry, Kind};
use crate::dav::href::Name;
use crate::machine::source::WholeCalendar;
use std::collections::BTreeMap;

/// The entries of one kind that have come from one UID.
#[derive(Default)]
struct Family {
    in_file: Members,
    stored: Members,
}

/// The UIDs of some entries, and their likenesses in the same order.
#[derive(Default)]
struct Members {
    uids: Vec<String>,
    likenesses: Vec<Likeness>,
}

impl Members {
    fn push(&mut self, uid: String, likeness: Likeness) {
        self.uids.push(uid);
        self.likenesses.push(likeness);
    }
}

/// For the UID of each piece that is in a family, the UID under which it is stored.
pub struct SharedUids(BTreeMap<String, Result<String, Conflict>>);

impl SharedUids {
    /// Pairs the entries of a file with those of a calendar. `names` has the latter by their UIDs.
    pub fn of(
        split: &Split,
        calendar: &WholeCalendar,
        names: &BTreeMap<String, Name>,
        context: Context,
    ) -> Self {
        let viewer = context.viewer;
        let read = |uid: &str| Entry::parse(&calendar.entries[names.get(uid)?], viewer).ok();
        let mut families: BTreeMap<(String, Kind), Family> = BTreeMap::new();
        for (uid, name) in names {
            if let Some(shared) = import::shared_uid_of(&calendar.entries[name])
                && let Some(entry) = read(uid)
            {
                let likeness = Likeness::of(&entry, Some(uid.clone()), viewer);
                let family = families.entry((shared, entry.schedule.kind)).or_default();
                family.stored.push(uid.clone(), likeness);
            }
        }
        for piece in split.pieces() {
            let key = (
                piece.shared_uid.as_ref().unwrap_or(&piece.uid).clone(),
                piece.kind,
            );
            let is_shared = piece.shared_uid.is_some();
            if (is_shared || families.contains_key(&key))
                && let Ok(imported) = import::prepare(&piece, context)
            {
                let made_uid = is_shared.then(|| piece.uid.clone());
                let likeness = Likeness::of(&imported.entry, made_uid, viewer);
                let family = families.entry(key).or_default();
                family.in_file.push(piece.uid, likeness);
            }
        }

        let mut found = BTreeMap::new();
        for ((shared, kind), family) in families {
            let (in_file, mut stored) = (family.in_file, family.stored);
            // One that first came alone has the shared UID itself.
            if let Some(entry) = read(&shared).filter(|entry| entry.schedule.kind == kind) {
                stored.push(shared, Likeness::of(&entry, None, viewer));
            }
            let pairings = import::pair(&in_file.likenesses, &stored.likenesses);
            for (uid, pairing) in in_file.uids.into_iter().zip(pairings) {
                let stored_as = match pairing {
                    Pairing::VersionOf(index) => Ok(stored.uids[index].clone()),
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
