//! Decides which components of a file make one entry.
//!
//! By RFC 5545 they are those with one UID. Published files also leave the UID out, give one UID to
//! different events, and hold several versions of one event.

use super::outcome::{LeftOut, MAX_ENTRIES, Reason};
use super::outline::{Calendar, Part};
use crate::calendar::unfold::logical_lines;
use sha2::{Digest, Sha256};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

/// The properties that say when a master takes place.
const TIMES: [&str; 6] = ["DTSTART", "DTEND", "DUE", "DURATION", "RRULE", "RDATE"];
/// The properties that some publishers set to the time of each download.
const STAMPS: [&str; 3] = ["DTSTAMP", "CREATED", "LAST-MODIFIED"];

/// How to treat two entries of a file that share a UID but have different titles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherTitle {
    /// They may still be versions of one entry.
    MayBeAVersion,
    /// They are different entries, unless their times are the same.
    IsAnotherEntry,
}

/// The parts of one entry.
pub struct Group {
    /// A UID that no other group has.
    pub uid: String,
    /// The master, or else the first override.
    pub first: Part,
    rest: Vec<Part>,
}

impl Group {
    fn new(uid: String, first: Part) -> Self {
        Self {
            uid,
            first,
            rest: Vec::new(),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        std::iter::once(&self.first).chain(&self.rest)
    }
}

/// Groups the parts into entries, in the order of the file. Parts that are in none are added to
/// `left_out`.
pub fn group(
    file: &[u8],
    calendars: &[Calendar],
    mut parts: Vec<Part>,
    other_title: OtherTitle,
    left_out: &mut Vec<LeftOut>,
) -> Vec<Group> {
    let mut grouper = Grouper {
        file,
        calendars,
        other_title,
        left_out,
        zone_digests: BTreeMap::new(),
    };
    let mut seen_without_uid = BTreeSet::new();
    let mut groups = Vec::with_capacity(parts.len().min(MAX_ENTRIES));
    parts.sort_by(|one, other| (&one.uid, one.kind).cmp(&(&other.uid, other.kind)));
    let mut parts = parts.into_iter().peekable();
    while let Some(first) = parts.next() {
        let (uid, kind) = (first.uid.clone(), first.kind);
        let mut related = vec![first];
        while let Some(next) =
            parts.next_if(|next| uid.is_some() && next.uid == uid && next.kind == kind)
        {
            related.push(next);
        }
        let related = grouper.without_cancelled(related);
        match uid {
            Some(uid) => groups.extend(grouper.entries_with(uid, related)),
            None => {
                for part in related {
                    let meaning = grouper.meaning_of(&part);
                    let made_uid = meaning.content.clone();
                    if seen_without_uid.insert(meaning) {
                        groups.push(Group::new(made_uid, part));
                    } else {
                        grouper.leave_out(&part, Reason::Repeat);
                    }
                }
            }
        }
    }
    groups.sort_by_key(|group| group.first.range.start);
    make_uids_unique(&mut groups);
    groups
}

/// Renames each group whose UID an earlier one has. Those are entries without a UID that say the
/// same in different zones, and entries of different kinds with one UID.
fn make_uids_unique(groups: &mut [Group]) {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for group in groups {
        loop {
            let count = counts.entry(group.uid.clone()).or_default();
            *count += 1;
            if *count == 1 {
                break;
            }
            group.uid = digest([group.uid.as_bytes(), count.to_string().as_bytes()]);
        }
    }
}

/// What two parts have in common if one repeats the other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Meaning {
    /// A digest of all the part's lines but its time stamps.
    content: String,
    /// A digest of each zone definition that the part uses.
    zones: Vec<String>,
}

struct Grouper<'a> {
    file: &'a [u8],
    calendars: &'a [Calendar],
    other_title: OtherTitle,
    left_out: &'a mut Vec<LeftOut>,
    /// The digests of zone definitions, by where those begin. Thousands of parts may use one.
    zone_digests: BTreeMap<usize, String>,
}

impl Grouper<'_> {
    /// Leaves out the cancellations among parts with one UID. One that cancels the whole entry also
    /// takes away the versions that are no newer than it.
    fn without_cancelled(&mut self, mut parts: Vec<Part>) -> Vec<Part> {
        let cancelled_up_to = parts
            .iter()
            .filter(|part| part.is_cancellation && !part.is_override)
            .map(|part| part.sequence)
            .max();
        parts.retain(|part| {
            if part.is_cancellation {
                self.leave_out(part, Reason::Cancellation);
            } else if Some(part.sequence) <= cancelled_up_to {
                self.leave_out(part, Reason::OtherVersion);
            } else {
                return true;
            }
            false
        });
        parts
    }

    /// Makes entries of the parts that have one UID and one kind.
    fn entries_with(&mut self, uid: String, parts: Vec<Part>) -> Vec<Group> {
        if parts.len() == 1 {
            let only = parts.into_iter().next();
            return Vec::from_iter(only.map(|part| Group::new(uid, part)));
        }
        let (overrides, masters): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|part| part.is_override);
        let mut groups = self.entries_by_title(&uid, masters);
        let by_slot = self.named_by(&["RECURRENCE-ID"], overrides);
        let mut overrides = self.newest_of_each(by_slot).map(|(_, part)| part);
        if groups.is_empty() {
            groups.extend(overrides.next().map(|first| Group::new(uid, first)));
        }
        let series = groups.iter().position(|group| group.first.recurs);
        if let Some(series) = groups.get_mut(series.unwrap_or(0)) {
            series.rest.extend(overrides);
        }
        groups
    }

    /// Makes entries of masters with one UID, and keeps their titles apart if that is wanted.
    fn entries_by_title(&mut self, uid: &str, masters: Vec<Part>) -> Vec<Group> {
        if self.other_title == OtherTitle::MayBeAVersion
            || BTreeSet::from_iter(masters.iter().map(|part| self.title_of(part))).len() < 2
        {
            return self.entries_of_masters(uid, masters);
        }
        let by_times = self.named_by(&TIMES, masters);
        let mut by_title: BTreeMap<String, Vec<Part>> = BTreeMap::new();
        for (_, part) in self.newest_of_each(by_times) {
            by_title.entry(self.title_of(&part)).or_default().push(part);
        }
        let mut groups = Vec::new();
        for (title, masters) in by_title {
            let uid = digest([uid.as_bytes(), title.as_bytes()]);
            groups.extend(self.entries_of_masters(&uid, masters));
        }
        groups.sort_by_key(|group| group.first.range.start);
        groups
    }

    /// Masters with one UID are versions of one entry, unless two of them have the same SEQUENCE
    /// and different times. In that case the UID identifies nothing, and their times do.
    fn entries_of_masters(&mut self, uid: &str, masters: Vec<Part>) -> Vec<Group> {
        let mut by_times = self.named_by(&TIMES, masters);
        let versions =
            BTreeSet::from_iter(by_times.iter().map(|(times, part)| (part.sequence, times)));
        let sequences = BTreeSet::from_iter(versions.iter().map(|(sequence, _)| *sequence));
        let is_shared = versions.len() > sequences.len();
        for (name, _) in &mut by_times {
            *name = if is_shared {
                digest([uid.as_bytes(), name.as_bytes()])
            } else {
                uid.to_owned()
            };
        }
        self.newest_of_each(by_times)
            .map(|(uid, part)| Group::new(uid, part))
            .collect()
    }

    /// Gives each part a name, which is a digest of those properties.
    fn named_by(&self, properties: &[&str], parts: Vec<Part>) -> Vec<(String, Part)> {
        let name_of = |part: &Part| self.digest_of(part, |line| is_among(line, properties));
        parts
            .into_iter()
            .map(|part| (name_of(&part), part))
            .collect()
    }

    /// Keeps one part of each name, in the order of the file. It is the one with the highest
    /// SEQUENCE, and of several such the last.
    fn newest_of_each(
        &mut self,
        named: Vec<(String, Part)>,
    ) -> impl Iterator<Item = (String, Part)> + use<> {
        // The meaning of a kept part is worked out once, and only if another has its name.
        let mut newest: BTreeMap<String, (Part, Option<Meaning>)> = BTreeMap::new();
        for (name, mut part) in named {
            let (kept, kept_meaning) = match newest.entry(name) {
                Entry::Vacant(place) => {
                    place.insert((part, None));
                    continue;
                }
                Entry::Occupied(place) => place.into_mut(),
            };
            let meaning = self.meaning_of(&part);
            let reason = if meaning == *kept_meaning.get_or_insert_with(|| self.meaning_of(kept)) {
                Reason::Repeat
            } else {
                Reason::OtherVersion
            };
            if part.sequence >= kept.sequence {
                std::mem::swap(kept, &mut part);
                *kept_meaning = Some(meaning);
            }
            self.leave_out(&part, reason);
        }
        let mut newest: Vec<_> = newest
            .into_iter()
            .map(|(name, (part, _))| (name, part))
            .collect();
        newest.sort_by_key(|(_, part)| part.range.start);
        newest.into_iter()
    }

    /// A digest of the part's title.
    fn title_of(&self, part: &Part) -> String {
        self.digest_of(part, |line| is_among(line, &["SUMMARY"]))
    }

    fn leave_out(&mut self, part: &Part, reason: Reason) {
        self.left_out.push(LeftOut {
            line: part.line,
            reason,
            range: part.range.clone(),
        });
    }

    fn meaning_of(&mut self, part: &Part) -> Meaning {
        let (file, calendar) = (self.file, &self.calendars[part.calendar]);
        let named = part
            .tzids
            .iter()
            .filter_map(|tzid| Some(calendar.zone(tzid)?.1));
        let mut zones = Vec::new();
        for range in calendar.floating_zone.clone().into_iter().chain(named) {
            let known = self.zone_digests.entry(range.start);
            zones.push(known.or_insert_with(|| digest([&file[range]])).clone());
        }
        Meaning {
            content: self.digest_of(part, |line| !is_among(line, &STAMPS)),
            zones,
        }
    }

    /// A digest of the part's `wanted` lines, on which their order, folds and line ends leave no
    /// mark.
    fn digest_of(&self, part: &Part, wanted: impl Fn(&[u8]) -> bool) -> String {
        let mut lines: Vec<_> = logical_lines(&self.file[part.range.clone()])
            .map(|line| line.unfolded)
            .filter(|line| wanted(line))
            .collect();
        lines.sort_unstable();
        digest(lines.iter().map(|line| line.trim_ascii()))
    }
}

/// Whether a line is a property with one of these names.
fn is_among(line: &[u8], names: &[&str]) -> bool {
    let name = line.split(|byte| b":;".contains(byte)).next();
    name.is_some_and(|name| {
        names
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
    })
}

/// Makes a short, stable name for some lines: the first 16 bytes of their SHA-256, in hexadecimal.
pub fn digest<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for line in lines {
        hasher.update(line);
        hasher.update(b"\n");
    }
    let mut half = [0; 16];
    half.copy_from_slice(&hasher.finalize()[..16]);
    format!("{:032x}", u128::from_be_bytes(half))
}
