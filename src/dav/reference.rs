//! Refs, which are short names for what an id names: `KIND CALENDAR DIGEST [SLOT]` in base 32.
//!
//! The digest covers all the rest, so a mistyped ref matches nothing. A ref is resolved by trying
//! the names in its calendar, so it needs no stored table and outlives the process.

use super::href::{self, Name};
use super::registry::Calendar;
use crate::calendar::Kind;
use crate::calendar::clock::{DAY, Instant, Wall, When};
use sha2::{Digest, Sha256};
use std::cell::OnceCell;

/// The digits of Crockford's base 32, which lacks the letters that pass for digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const BITS_OF_A_DIGIT: usize = 5;
const DIGITS_OF_THE_CALENDAR: usize = 2;
const DIGITS_OF_THE_DIGEST: usize = 9;
const DIGITS_OF_A_DAY: usize = 5;
const DIGITS_OF_AN_INSTANT: usize = 8;
/// Slots are counted from here. An instant may lie before the year 1 by its zone's offset.
const EPOCH: i64 = Wall::MIN.0 - 2 * DAY;

/// A ref that has been read, and is yet to be resolved.
pub struct Ref {
    pub kind: Kind,
    /// The slot of the occurrence that it names, unless it names a whole entry.
    pub slot: Option<When>,
    /// The short digest of its calendar.
    calendar: u64,
    /// The digest of its kind, calendar, name and slot.
    digest: u64,
}

impl Ref {
    /// Writes the ref of the occurrence at that slot, or without a slot that of the whole entry.
    pub fn format(kind: Kind, calendar: &Calendar, name: &Name, slot: Option<When>) -> String {
        let (path, slot) = (path_of(calendar), format_slot(slot));
        let of_calendar = digits(digest_of_calendar(&path), DIGITS_OF_THE_CALENDAR);
        let digest = digest_with_slot(hash_of_entry(kind, &path, name), &slot);
        let digest = digits(digest, DIGITS_OF_THE_DIGEST);
        [tag(kind), &of_calendar, &digest, &slot].concat()
    }

    /// Reads a ref in any letter case. Returns `None` if the text does not have a ref's form.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let (given_tag, rest) = text.split_at_checked(1)?;
        let (calendar, rest) = rest.split_at_checked(DIGITS_OF_THE_CALENDAR)?;
        let (digest, slot) = rest.split_at_checked(DIGITS_OF_THE_DIGEST)?;
        let since_epoch = |unit: i64| {
            let seconds = EPOCH + number(slot)? as i64 * unit;
            (seconds <= Wall::MAX.0 + 2 * DAY).then_some(seconds)
        };
        let when = match slot.len() {
            0 => None,
            DIGITS_OF_A_DAY => Some(When::Day(Wall(since_epoch(DAY)?).date())),
            DIGITS_OF_AN_INSTANT => Some(When::At(Instant(since_epoch(1)?))),
            _ => return None,
        };
        // A day outside the calendar's years is read as another day, and must not name that one.
        (format_slot(when) == slot).then_some(Self {
            kind: Kind::ALL.into_iter().find(|&kind| tag(kind) == given_tag)?,
            slot: when,
            calendar: number(calendar)?,
            digest: number(digest)?,
        })
    }

    /// Whether the ref's short digest of its calendar fits that one. It may fit several.
    pub fn may_be_in(&self, calendar: &Calendar) -> bool {
        digest_of_calendar(&path_of(calendar)) == self.calendar
    }
}

/// Some names of one calendar, hashed once so that many refs of one kind can be resolved.
pub struct RefIndex {
    /// Each name, with the hash of all that a ref covers except its slot.
    names: Vec<(Name, Sha256)>,
    /// The digest of each whole entry's ref with the position of its name, sorted by the digest.
    whole_entries: OnceCell<Vec<(u64, usize)>>,
}

impl RefIndex {
    pub fn new<'a>(kind: Kind, calendar: &Calendar, names: impl Iterator<Item = &'a Name>) -> Self {
        let path = path_of(calendar);
        let with_hash = |name: &Name| (name.clone(), hash_of_entry(kind, &path, name));
        Self {
            names: names.map(with_hash).collect(),
            whole_entries: OnceCell::new(),
        }
    }

    /// Finds the names that a ref of the index's kind stands for. There is nearly always at most
    /// one.
    ///
    /// The digest of an occurrence depends on its slot, so no table can be made of those. For such
    /// a ref, the last step of each name's hash is taken again.
    pub fn find(&self, short: &Ref) -> Vec<&Name> {
        if short.slot.is_some() {
            let slot = format_slot(short.slot);
            let mut found = Vec::new();
            for (name, hash) in &self.names {
                if digest_with_slot(hash.clone(), &slot) == short.digest {
                    found.push(name);
                }
            }
            return found;
        }
        let table = self.whole_entries.get_or_init(|| {
            let hashes = self.names.iter().map(|(_, hash)| hash.clone());
            let digests = hashes.map(|hash| digest_with_slot(hash, ""));
            let mut table: Vec<_> = digests.zip(0..).collect();
            table.sort_unstable();
            table
        });
        let first = table.partition_point(|&(digest, _)| digest < short.digest);
        let equal = table[first..]
            .iter()
            .take_while(|one| one.0 == short.digest);
        equal
            .map(|&(_, position)| &self.names[position].0)
            .collect()
    }
}

/// The letter that a ref of that kind begins with.
fn tag(kind: Kind) -> &'static str {
    &kind.noun()[..1]
}

/// The calendar's account and path as bytes that are the same however the server encodes the path.
fn path_of(calendar: &Calendar) -> Vec<u8> {
    let mut pieces = href::segments(calendar.path());
    if let Some(account) = calendar.account().name() {
        pieces.insert(0, format!("{account}:").into_bytes());
    }
    pieces.join(&0)
}

fn format_slot(slot: Option<When>) -> String {
    match slot {
        None => String::new(),
        Some(When::Day(date)) => {
            let days = (Wall::midnight(date).0 - EPOCH) / DAY;
            digits(days as u64, DIGITS_OF_A_DAY)
        }
        Some(When::At(instant)) => digits((instant.0 - EPOCH) as u64, DIGITS_OF_AN_INSTANT),
    }
}

fn digest_of_calendar(path: &[u8]) -> u64 {
    finish(with_piece(Sha256::new(), path), DIGITS_OF_THE_CALENDAR)
}

fn hash_of_entry(kind: Kind, path: &[u8], name: &Name) -> Sha256 {
    let pieces = [tag(kind).as_bytes(), path, name.decoded()];
    pieces.into_iter().fold(Sha256::new(), with_piece)
}

fn digest_with_slot(of_entry: Sha256, slot: &str) -> u64 {
    finish(with_piece(of_entry, slot.as_bytes()), DIGITS_OF_THE_DIGEST)
}

/// Adds a piece after its length, so that no two lists of pieces give the same bytes.
fn with_piece(hash: Sha256, piece: &[u8]) -> Sha256 {
    let length = (piece.len() as u64).to_be_bytes();
    hash.chain_update(length).chain_update(piece)
}

/// Ends a hash, and gives as much of it as so many digits hold.
fn finish(hash: Sha256, length: usize) -> u64 {
    let mut first_bytes = [0; 8];
    first_bytes.copy_from_slice(&hash.finalize()[..8]);
    u64::from_be_bytes(first_bytes) % (1 << (BITS_OF_A_DIGIT * length))
}

/// Writes the last `length` digits of a number in base 32.
fn digits(number: u64, length: usize) -> String {
    let digit = |place| ALPHABET[(number >> (BITS_OF_A_DIGIT * place)) as usize % ALPHABET.len()];
    (0..length).rev().map(digit).map(char::from).collect()
}

/// Reads the few digits of one field of a ref as a number.
fn number(digits: &str) -> Option<u64> {
    let mut number = 0;
    for byte in digits.bytes() {
        let digit = ALPHABET.iter().position(|&known| known == byte)?;
        number = (number << BITS_OF_A_DIGIT) + digit as u64;
    }
    Some(number)
}
