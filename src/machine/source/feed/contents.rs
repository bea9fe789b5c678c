//! From the reply for a feed to its snapshot.

use crate::calendar::busy::Span;
use crate::calendar::clock::DAY;
use crate::calendar::split::{Reason, Split};
use crate::calendar::zone::Zone;
use crate::dav::Response;
use crate::dav::feed::{FeedError, Version};
use crate::dav::href::Name;
use crate::machine::account::FeedReply;
use crate::machine::cache::{CachedEntry, Coverage, FeedCopy, MAX_CACHE_BYTES, Snapshot};
use memchr::memmem;
use std::cmp::Reverse;

/// Makes the snapshot that follows from a reply. `known` is the one that the request has named.
pub fn read(
    reply: &FeedReply,
    known: Option<&Snapshot>,
    viewer: &Zone,
) -> Result<Snapshot, FeedError> {
    let response = reply.outcome.as_ref().map_err(|&failure| failure)?;
    let has_version = |known: &&Snapshot| known.feed.iter().any(|copy| copy.version.is_some());
    let mut snapshot = match (response.status, known.filter(has_version)) {
        (200, _) => {
            let now = reply.at_wall.instant();
            whole_feed(response, viewer, &(now..now.plus(31 * DAY)))?
        }
        (304, Some(known)) => known.clone(),
        (status, _) => return Err(FeedError::Status(status)),
    };
    if let Some(copy) = &mut snapshot.feed {
        copy.fetched_at = Some(reply.at);
        copy.fetched_at_wall = reply.at_wall;
    }
    Ok(snapshot)
}

/// Reads a feed by itself. Nothing of an earlier copy stays, since some publishers give every entry
/// a new UID each time. Only the entries that lie `soon` are kept parsed.
fn whole_feed(response: &Response, viewer: &Zone, soon: &Span) -> Result<Snapshot, FeedError> {
    let transcoded = response.transcoded_body().map(String::into_bytes);
    let body = transcoded.as_ref().unwrap_or(&response.body);
    let split = Split::of_feed(body).map_err(FeedError::Unusable)?;
    let is_message = |reason| matches!(reason, Reason::Cancellation | Reason::Message);
    let other_versions = split
        .left_out
        .iter()
        .filter(|it| it.reason == Reason::OtherVersion);
    let mut copy = FeedCopy {
        version: Version::of(response),
        stated_spans: merged(&split.free_busy_spans),
        has_messages: split.left_out.iter().any(|it| is_message(it.reason)),
        lines_left_out: other_versions.map(|it| it.line).collect(),
        ..FeedCopy::default()
    };
    let mut snapshot = Snapshot {
        coverage: Coverage::everything(),
        is_read_only: true,
        ..Snapshot::default()
    };
    let change_time = memmem::Finder::new("\nLAST-MODIFIED");
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for piece in split.pieces() {
        let name = Name::new(&format!("{}.ics", piece.key));
        let mut cached = CachedEntry::keeping_bytes(name, None, piece.bytes, viewer);
        cached.drop_schedule_outside(soon);
        copy.lacks_change_times =
            copy.lacks_change_times || change_time.find(cached.bytes()).is_none();
        let (first, last) = cached.extent.written_ends();
        starts.extend(first.map(|wall| wall.0));
        ends.extend(last.map(|wall| wall.0));
        snapshot.put(cached);
        // The cache would not keep it, so that every call would fetch it again.
        if snapshot.weight() > MAX_CACHE_BYTES {
            return Err(FeedError::TooHeavy);
        }
    }
    (copy.first, copy.last) = reach(starts, ends);
    snapshot.feed = Some(copy);
    Ok(snapshot)
}

/// From when to when a feed seems to be whole, judged by the starts and the ends of its entries.
///
/// A publisher who gives only some months also gives every series that touches them, however long
/// it is. So an entry shows only that the feed reaches ahead to its start, and back to its end.
/// Beyond that, the feed is taken to reach as far as most of its entries do, as in a timetable.
fn reach(mut starts: Vec<i64>, mut ends: Vec<i64>) -> (Option<i64>, Option<i64>) {
    starts.sort_unstable();
    ends.sort_unstable_by_key(|&end| Reverse(end));
    let median = |times: &[i64]| times.get(times.len() / 2).copied();
    let first = median(&starts).map(|start| ends.last().map_or(start, |&end| end.min(start)));
    let last = median(&ends).map(|end| starts.last().map_or(end, |&start| start.max(end)));
    (first, last)
}

/// The spans in order and in seconds, with those that touch joined.
fn merged(spans: &[Span]) -> Vec<(i64, i64)> {
    let mut merged: Vec<_> = spans
        .iter()
        .map(|span| (span.start.0, span.end.0))
        .collect();
    merged.sort_unstable();
    merged.dedup_by(|(start, end), (_, earlier_end)| {
        let touches = start <= earlier_end;
        if touches {
            *earlier_end = (*end).max(*earlier_end);
        }
        touches
    });
    merged
}
