//! A snapshot as the content of a file.
//!
//! The first line is a [`Head`] in JSON. Each entry follows as its extent, name, ETag and bytes, so
//! that loading parses none of them. Numbers are 8 bytes in little-endian order, and each text has
//! its length before it.

use crate::calendar::clock::Instant;
use crate::calendar::{Extent, Kind};
use crate::dav::href::Name;
use crate::dav::status::ChangeHint;
use crate::machine::cache::coverage::Coverage;
use crate::machine::cache::entries::CachedEntry;
use crate::machine::cache::feed_copy::FeedCopy;
use crate::machine::cache::snapshot::Snapshot;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// All that is stored of a snapshot beside its entries.
#[derive(Serialize, Deserialize)]
struct Head {
    is_read_only: bool,
    /// The hint, if it is a time. A sync token is not stored, since each comparison gets a new one.
    last_modified: Option<i64>,
    /// The nouns of the kinds that are covered.
    kinds: Vec<String>,
    /// The start and the end of each span that is covered, in seconds.
    spans: Vec<(i64, i64)>,
    /// The name and the ETag of each entry that was not downloaded.
    skipped: Vec<(String, Option<String>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    feed: Option<FeedCopy>,
}

/// Whether the two would be stored as the same file, so that the second need not be saved.
pub fn is_stored_alike(one: &Snapshot, other: &Snapshot) -> bool {
    one.entries.is_clone_of(&other.entries)
        && one.skipped == other.skipped
        && one.coverage == other.coverage
        && last_modified(one) == last_modified(other)
}

fn last_modified(snapshot: &Snapshot) -> Option<i64> {
    match snapshot.hint {
        Some(ChangeHint::LastModified(time)) => Some(time),
        _ => None,
    }
}

/// Appends a snapshot to the content of a file.
pub fn encode(snapshot: &Snapshot, file: &mut Vec<u8>) {
    let Coverage { kinds, spans } = &snapshot.coverage;
    let skipped = snapshot.skipped.iter();
    let head = Head {
        is_read_only: snapshot.is_read_only,
        last_modified: last_modified(snapshot),
        kinds: kinds.iter().map(|kind| kind.noun().to_owned()).collect(),
        spans: spans
            .iter()
            .map(|span| (span.start.0, span.end.0))
            .collect(),
        skipped: skipped
            .map(|(name, etag)| (name.encoded().to_owned(), etag.clone()))
            .collect(),
        feed: snapshot.feed.clone(),
    };
    // If this failed, the file would have no head and count as damaged.
    file.extend(serde_json::to_vec(&head).unwrap_or_default());
    file.push(b'\n');

    // All the room is reserved at once, with that for the checksum. A buffer that doubles as it
    // grows would set the peak of the process's memory.
    let entries = || snapshot.entries.near(None);
    let size: usize = entries().map(|cached| stored_size(cached)).sum();
    file.reserve_exact(size + size_of::<u32>());
    for cached in entries() {
        file.extend(
            cached
                .extent
                .to_seconds()
                .map(i64::to_le_bytes)
                .as_flattened(),
        );
        for text in texts(cached) {
            file.extend((text.len() as u64).to_le_bytes());
            file.extend(text);
        }
    }
}

fn texts(cached: &CachedEntry) -> [&[u8]; 3] {
    let etag = cached.etag.as_deref().unwrap_or_default();
    [
        cached.name.encoded().as_bytes(),
        etag.as_bytes(),
        cached.bytes(),
    ]
}

fn stored_size(cached: &CachedEntry) -> usize {
    let of_texts = texts(cached).map(|text| size_of::<u64>() + text.len());
    size_of::<[i64; 2]>() + of_texts.iter().sum::<usize>()
}

/// Reads a snapshot from the content of a file, unless that is damaged.
pub fn decode(file: &[u8]) -> Option<Snapshot> {
    let (line, rest) = file.split_at(memchr::memchr(b'\n', file)? + 1);
    let head: Head = serde_json::from_slice(line).ok()?;
    let is_covered = |kind: &Kind| head.kinds.iter().any(|noun| noun == kind.noun());
    let spans = head
        .spans
        .iter()
        .map(|&(start, end)| Instant(start)..Instant(end));
    let skipped = head
        .skipped
        .into_iter()
        .map(|(name, etag)| (Name::new(&name), etag));
    let mut snapshot = Snapshot {
        is_read_only: head.is_read_only,
        hint: head.last_modified.map(ChangeHint::LastModified),
        coverage: Coverage {
            kinds: Kind::ALL.into_iter().filter(is_covered).collect(),
            spans: spans.collect(),
        },
        skipped: Rc::new(skipped.collect()),
        feed: head.feed,
        ..Snapshot::default()
    };
    let mut decoder = Decoder { rest };
    while !decoder.rest.is_empty() {
        snapshot.put(decoder.entry()?);
    }
    Some(snapshot)
}

/// Reads the entries of a file one after the other.
struct Decoder<'a> {
    rest: &'a [u8],
}

impl<'a> Decoder<'a> {
    fn entry(&mut self) -> Option<CachedEntry> {
        let extent = Extent::from_seconds([self.number()?, self.number()?]);
        let (name, etag, bytes) = (Name::new(self.text()?), self.text()?, self.bytes()?);
        if bytes.is_empty() {
            // The entry could not be read. It is fetched again, which finds out why.
            return Some(CachedEntry::withheld(name));
        }
        let etag = (!etag.is_empty()).then(|| etag.to_owned());
        Some(CachedEntry::unparsed(name, etag, bytes, extent))
    }

    fn number(&mut self) -> Option<i64> {
        Some(i64::from_le_bytes(
            self.rest.split_off(..8)?.try_into().ok()?,
        ))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.rest.split_off(..length)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }
}
