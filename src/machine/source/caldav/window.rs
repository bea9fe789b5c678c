//! Reading only the part of a calendar that a call asks about, with the server's own filters.
//!
//! Range filters lose occurrences of series, such as those that were moved. So every series is read
//! along with the first window.

use super::download::Downloader;
use super::refresh::Wanted;
use super::remote::{Fetched, unless_refused};
use crate::calendar::Kind;
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, Instant};
use crate::dav::report::{self, Criterion};
use crate::machine::cache::Snapshot;
use crate::machine::runtime::join_all;

/// How many seconds a window is widened by on each side. Servers read floating, all-day and
/// unknown-zone times as UTC, and some give an all-day event no length.
const NEEDED_MARGIN: i64 = 3 * DAY;
/// A wider margin is fetched, so that a window that moves with the clock stays covered.
const FETCHED_MARGIN: i64 = 5 * DAY;
/// The time for which a range filter works. The index of Cyrus holds 32-bit times.
const INDEXED: Span = Instant(0)..Instant(2_114_380_800);
/// How often a range is halved when the server cuts its reply short.
const MAX_HALVINGS: usize = 5;

/// Whether the replies to some queries had all that was asked for.
#[derive(PartialEq)]
enum Replies {
    Whole,
    CutShort,
}

impl Downloader<'_> {
    /// Downloads what the snapshot lacks of the request's kind or, for events, of its span.
    pub async fn cover_request(self, snapshot: &mut Snapshot) -> Fetched<()> {
        let kind = self.request.kind;
        snapshot.has_gaps = false;
        if snapshot
            .coverage
            .includes(kind, self.range(NEEDED_MARGIN).as_ref())
        {
            return Ok(());
        }
        let range = self.range(FETCHED_MARGIN);
        let mut criteria = vec![
            range
                .clone()
                .map_or(Criterion::All(kind), Criterion::EventsIn),
        ];
        if range.is_some() && snapshot.coverage.spans.is_empty() {
            criteria.extend(["RRULE", "RDATE"].map(Criterion::EventsWith));
        }
        let replies = unless_refused(self.query_all(snapshot, criteria).await)?;
        if replies == Some(Replies::Whole) {
            // The skipped entries lie outside the range only if the queries saw them as they were
            // listed. One that was changed in between may later get its old ETag back.
            if snapshot.skipped.is_empty() || self.remote.hint().await? == snapshot.hint {
                snapshot.coverage.add(kind, range);
            }
            return Ok(());
        }
        // The filters have not done it, so the whole calendar is read.
        match self.remote.list().await {
            Ok(list) => self
                .follow_list(snapshot, list, Wanted::All)
                .await
                .map(drop),
            Err(error) if error.allows_fallback() && replies.is_some() => {
                snapshot.has_gaps = true;
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    /// The request's span with that margin, if a range filter can be used for it.
    fn range(self, margin: i64) -> Option<Span> {
        let span = self.request.span.as_ref()?;
        let is_indexed = INDEXED.start < span.start && span.end < INDEXED.end;
        let widened = span.start.plus(-margin)..span.end.plus(margin);
        (self.request.kind == Kind::Event && is_indexed).then_some(widened)
    }

    /// Runs the queries side by side. A range whose reply is cut short is asked for in halves.
    async fn query_all(
        self,
        snapshot: &mut Snapshot,
        mut criteria: Vec<Criterion>,
    ) -> Fetched<Replies> {
        let mut outcome = Replies::Whole;
        for _ in 0..=MAX_HALVINGS {
            let query = |criterion| {
                self.remote
                    .members(report::query(self.remote.calendar, criterion))
            };
            let replies = join_all(criteria.iter().map(query)).await;
            let mut halves = Vec::new();
            for (criterion, members) in criteria.iter().zip(replies) {
                let members = members?;
                match criterion {
                    _ if !members.is_truncated => {}
                    Criterion::EventsIn(span) => {
                        halves.extend(halve(span).map(Criterion::EventsIn))
                    }
                    _ => outcome = Replies::CutShort,
                }
                self.take_in(snapshot, members).await?;
            }
            if halves.is_empty() {
                return Ok(outcome);
            }
            criteria = halves;
        }
        Ok(Replies::CutShort)
    }
}

/// The two halves of a span. They overlap, so that no event can fall between them.
fn halve(span: &Span) -> [Span; 2] {
    let middle = Instant(span.start.0.midpoint(span.end.0));
    [span.start..middle.plus(DAY), middle.plus(-DAY)..span.end]
}
