//! Tells apart different entries that have been given one UID, such as the legs of a journey.

use crate::calendar::Entry;
use crate::calendar::clock::When;
use crate::calendar::line::Line;
use crate::calendar::zone::Zone;
use std::collections::BTreeMap;

/// What an entry is recognised by when its UID says too little.
pub struct Likeness {
    /// The UID that was made for it, if it has one in place of the shared one.
    made_uid: Option<String>,
    title: Option<String>,
    start: Option<When>,
    /// The number of the day on which it starts for the user.
    day: Option<i64>,
    sequence: u32,
}

/// What an entry of a file is to the calendar's entries with the same shared UID.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// It is a version of the one with this index.
    VersionOf(usize),
    /// It is none of them, since the file has each of those too.
    New,
    Unclear,
}

impl Likeness {
    pub fn of(entry: &Entry, made_uid: Option<String>, viewer: &Zone) -> Self {
        let whole = entry.schedule.whole();
        let (part, start) = (entry.part_of(&whole), whole.anchor());
        Self {
            made_uid,
            title: part
                .line("SUMMARY")
                .map(Line::text)
                .map(|title| title.trim().to_owned()),
            start,
            day: start.map(|start| viewer.wall_of(start).day_number()),
            sequence: part.number("SEQUENCE").unwrap_or(0),
        }
    }

    /// Whether nothing but their UID says that the two are versions of one event. A new time must
    /// come with a new SEQUENCE (RFC 5546 §2.1.4).
    pub(super) fn is_unlike(&self, other: &Self) -> bool {
        self.title != other.title && self.start != other.start && self.sequence == other.sequence
    }
}

/// Pairs the entries of a file that share a UID with those that the calendar has from that UID.
///
/// The surest sign comes first. A sign counts only if exactly one entry on each side has it.
pub fn pair(in_file: &[Likeness], stored: &[Likeness]) -> Vec<Pairing> {
    let mut candidates = alike(in_file, stored, |one| Some((one.title.clone(), one.start)));
    candidates.extend(alike(in_file, stored, |one| one.made_uid.clone()));
    candidates.extend(alike(in_file, stored, |one| one.title.clone()));
    // The day is a weak sign, so it counts only in a revision of them all.
    if in_file.len() >= stored.len() {
        let on_one_day = alike(in_file, stored, |one| one.day).into_iter();
        candidates
            .extend(on_one_day.filter(|&(new, old)| in_file[new].sequence > stored[old].sequence));
    }

    let mut partners = vec![None; in_file.len()];
    let mut is_taken = vec![false; stored.len()];
    for (new, old) in candidates {
        if partners[new].is_none() && !is_taken[old] {
            (partners[new], is_taken[old]) = (Some(old), true);
        }
    }
    let unpaired = if is_taken.contains(&false) {
        Pairing::Unclear
    } else {
        Pairing::New
    };
    let pairing = |partner: Option<usize>| partner.map_or(unpaired, Pairing::VersionOf);
    partners.into_iter().map(pairing).collect()
}

/// The indices of the pairs that have a `sign` in common which no other entry has.
fn alike<Sign: Ord>(
    in_file: &[Likeness],
    stored: &[Likeness],
    sign: impl Fn(&Likeness) -> Option<Sign>,
) -> Vec<(usize, usize)> {
    let mut holders: BTreeMap<Sign, [Vec<usize>; 2]> = BTreeMap::new();
    for (side, entries) in [in_file, stored].into_iter().enumerate() {
        for (index, entry) in entries.iter().enumerate() {
            if let Some(sign) = sign(entry) {
                holders.entry(sign).or_default()[side].push(index);
            }
        }
    }
    let only_pair = |[new, old]: [Vec<usize>; 2]| match (&new[..], &old[..]) {
        (&[new], &[old]) => Some((new, old)),
        _ => None,
    };
    holders.into_values().filter_map(only_pair).collect()
}
