//! A snapshot as the content of a file: a line of JSON, and then each entry with its extent, so that none need be parsed.

use crate::calendar::clock::Instant;
use crate::calendar::{Extent, Kind};
use crate::dav::href::Name;
use crate::machine::cache::snapshot::{Baseline, CachedEntry, Coverage, Snapshot};
use crate::machine::runtime::Timestamp;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

#[derive(Serialize, Deserialize)]
struct Head {
    baseline: StoredBaseline,
    last_change: Option<i64>,
    compared_at: Timestamp,
    is_read_in_pieces: bool,
    kinds: Vec<String>,
    series: bool,
    spans: Vec<(i64, i64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredBaseline {
    None,
    Unfinished(u32),
    Token(String),
    Etags(Vec<(String, Option<String>)>),
}

/// Whether a file of the one would do for the other.
pub fn is_alike(one: &Snapshot, other: &Snapshot) -> bool {
    one.entries.is_copy_of(&other.entries)
        && (&one.baseline, &one.coverage, one.last_change)
            == (&other.baseline, &other.coverage, other.last_change)
}

pub fn encode(snapshot: &Snapshot, file: &mut Vec<u8>) {
    let Snapshot {
        coverage,
        last_change,
        compared_at,
        is_read_in_pieces,
        ..
    } = snapshot.clone();
    let head = Head {
        baseline: match &snapshot.baseline {
            Baseline::None => StoredBaseline::None,
            &Baseline::Unfinished { idle_attempts } => StoredBaseline::Unfinished(idle_attempts),
            Baseline::Token(token) => StoredBaseline::Token(token.clone()),
            Baseline::Etags(etags) => StoredBaseline::Etags(
                etags
                    .iter()
                    .map(|(name, etag)| (name.encoded().to_owned(), etag.clone()))
                    .collect(),
            ),
        },
        last_change,
        compared_at,
        is_read_in_pieces,
        kinds: coverage
            .kinds
            .iter()
            .map(|kind| kind.noun().to_owned())
            .collect(),
        series: coverage.series,
        spans: coverage
            .spans
            .iter()
            .map(|span| (span.start.0, span.end.0))
            .collect(),
    };
    // Without its head the file counts as damaged.
    file.extend(serde_json::to_vec(&head).unwrap_or_default());
    file.push(b'\n');
    // At once, with room for the checksum: a buffer that doubles would set the peak of the process's memory.
    let stored_bytes = |cached| {
        5 * size_of::<i64>()
            + pieces(cached)
                .iter()
                .map(|piece| piece.len())
                .sum::<usize>()
    };
    file.reserve_exact(
        snapshot
            .entries
            .near(None)
            .map(|cached| stored_bytes(cached))
            .sum::<usize>()
            + size_of::<u32>(),
    );
    for cached in snapshot.entries.near(None) {
        file.extend(
            cached
                .extent
                .to_seconds()
                .map(i64::to_le_bytes)
                .as_flattened(),
        );
        for piece in pieces(cached) {
            file.extend((piece.len() as u64).to_le_bytes());
            file.extend(piece);
        }
    }
}

fn pieces(cached: &CachedEntry) -> [&[u8]; 3] {
    [
        cached.name.encoded().as_bytes(),
        cached.etag.as_deref().unwrap_or_default().as_bytes(),
        &cached.bytes,
    ]
}

pub fn decode(file: &[u8]) -> Option<Snapshot> {
    let (line, rest) = file.split_at(memchr::memchr(b'\n', file)? + 1);
    let (head, mut rest): (Head, _) = (serde_json::from_slice(line).ok()?, Rest(rest));
    let baseline = match head.baseline {
        StoredBaseline::None => Baseline::None,
        StoredBaseline::Unfinished(idle_attempts) => Baseline::Unfinished { idle_attempts },
        StoredBaseline::Token(token) => Baseline::Token(token),
        StoredBaseline::Etags(etags) => Baseline::Etags(Rc::new(
            etags
                .into_iter()
                .map(|(name, etag)| (Name::new(&name), etag))
                .collect(),
        )),
    };
    let coverage = Coverage {
        kinds: Kind::ALL
            .into_iter()
            .filter(|kind| head.kinds.iter().any(|noun| noun == kind.noun()))
            .collect(),
        series: head.series,
        spans: head
            .spans
            .into_iter()
            .map(|(start, end)| Instant(start)..Instant(end))
            .collect(),
    };
    let Head {
        last_change,
        compared_at,
        is_read_in_pieces,
        ..
    } = head;
    let mut snapshot = Snapshot {
        last_change,
        compared_at,
        is_read_in_pieces,
        ..Snapshot::empty(baseline, coverage)
    };
    while !rest.0.is_empty() {
        let extent = Extent::from_seconds([rest.number()?, rest.number()?]);
        let (name, etag, bytes) = (Name::new(rest.text()?), rest.text()?, rest.piece()?);
        snapshot.entries.put(match bytes {
            // Why it could not be read is found out again.
            [] => CachedEntry::withheld(name),
            _ => CachedEntry::unparsed(
                name,
                (!etag.is_empty()).then(|| etag.to_owned()),
                bytes,
                extent,
            ),
        });
    }
    Some(snapshot)
}

struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    fn number(&mut self) -> Option<i64> {
        Some(i64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn piece(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.piece()?).ok()
    }
}
