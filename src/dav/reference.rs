//! Refs: short names for what an id names, as `KIND CALENDAR DIGEST [SLOT]` in base 32.
//!
//! The digest covers all the rest, so a ref with a slip in it matches nothing. It is resolved by
//! trying the names in its calendar, and so needs no table and outlives the process.

use super::href::{self, Name};
use super::registry::Calendar;
use crate::calendar::Kind;
use crate::calendar::clock::{DAY, Instant, Wall, When};
use sha2::{Digest, Sha256};

/// Crockford's, without the letters that pass for digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const OF_THE_CALENDAR: usize = 2;
const OF_THE_DIGEST: usize = 9;
const OF_A_DAY: usize = 5;
const OF_AN_INSTANT: usize = 8;
/// A slot's instant may lie before the year 1 by its zone's offset.
const EPOCH: i64 = Wall::MIN.0 - 2 * DAY;

pub struct Ref {
    pub kind: Kind,
    pub slot: Option<When>,
    text: String,
}

impl Ref {
    pub fn format(kind: Kind, calendar: &Calendar, name: &Name, slot: Option<When>) -> String {
        let slot = match slot {
            None => String::new(),
            Some(When::Day(date)) => {
                digits(((Wall::midnight(date).0 - EPOCH) / DAY) as u64, OF_A_DAY)
            }
            Some(When::At(instant)) => digits((instant.0 - EPOCH) as u64, OF_AN_INSTANT),
        };
        let (tag, path) = (&kind.noun()[..1], path_of(calendar));
        let digest = digest(
            &[tag.as_bytes(), &path, name.decoded(), slot.as_bytes()],
            OF_THE_DIGEST,
        );
        format!(
            "{tag}{}{digest}{slot}",
            self::digest(&[&path], OF_THE_CALENDAR)
        )
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| text.starts_with(&kind.noun()[..1]))?;
        let values: Vec<_> = text
            .bytes()
            .map(|byte| ALPHABET.iter().position(|&known| known == byte))
            .collect::<Option<_>>()?;
        let slot = values.get(1 + OF_THE_CALENDAR + OF_THE_DIGEST..)?;
        let since_epoch = |unit: i64| {
            let count = slot
                .iter()
                .fold(0, |number, &value| number * 32 + value as i64);
            Some(EPOCH + count * unit).filter(|&seconds| seconds <= Wall::MAX.0 + 2 * DAY)
        };
        let slot = match slot.len() {
            0 => None,
            OF_A_DAY => Some(When::Day(Wall(since_epoch(DAY)?).date())),
            OF_AN_INSTANT => Some(When::At(Instant(since_epoch(1)?))),
            _ => return None,
        };
        Some(Self { kind, slot, text })
    }

    pub fn may_be_in(&self, calendar: &Calendar) -> bool {
        self.text[1..].starts_with(&digest(&[&path_of(calendar)], OF_THE_CALENDAR))
    }

    pub fn names(&self, calendar: &Calendar, name: &Name) -> bool {
        Self::format(self.kind, calendar, name, self.slot) == self.text
    }
}

/// The same however the server encodes it.
fn path_of(calendar: &Calendar) -> Vec<u8> {
    let account = calendar
        .account()
        .name()
        .map(|name| [name, ":"].concat().into_bytes());
    account
        .into_iter()
        .chain(href::segments(calendar.path()))
        .collect::<Vec<_>>()
        .join(&0)
}

fn digest(pieces: &[&[u8]], length: usize) -> String {
    let hash = pieces.iter().fold(Sha256::new(), |hash, piece| {
        hash.chain_update((piece.len() as u64).to_be_bytes())
            .chain_update(piece)
    });
    digits(
        hash.finalize()[..8]
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
        length,
    )
}

fn digits(number: u64, length: usize) -> String {
    (0..length)
        .rev()
        .map(|place| char::from(ALPHABET[(number >> (5 * place)) as usize % 32]))
        .collect()
}
