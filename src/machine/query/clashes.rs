//! Which of a listing's events overlap other busy time.
//!
//! The other busy time is that of all calendars which count, also of those that are not listed.
//! Overlaps are found by sorting the times, and only an entry whose time overlaps another is parsed.

use super::Call;
use super::busy::{BusyTime, SpanSet, counted_among, counted_calendars, occupancies};
use super::conflicts::{TIME_FOR_A_SILENT_ACCOUNT, TIME_TO_LOOK, window_of};
use super::hit::Hit;
use super::listing::Listing;
use super::not_busy::NotBusy;
use super::scan::Scan;
use super::scanned_entry::ScannedEntry;
use crate::calendar::busy::Span;
use crate::calendar::clock::{DAY, When};
use crate::calendar::details::{MAX_TRAVEL, Uid};
use crate::dav::href::Name;
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use crate::text;
use std::collections::BTreeSet;
use std::rc::Rc;

/// An event that sticks out of the listing's window is followed for this many days beyond it.
const MAX_DAYS_BEYOND: i64 = 366;

/// A note names at most so many of the calendars and entries that could not be checked.
const MAX_NAMED: usize = 3;

/// An occurrence, by the address of its scanned entry and by its slot.
type Key = (*const ScannedEntry, Option<When>);

fn key(hit: &Hit) -> Key {
    (Rc::as_ptr(&hit.source), hit.occurrence.slot)
}

/// The occurrences that were found to clash.
#[derive(Default)]
pub struct Clashes {
    keys: BTreeSet<Key>,
    /// The ids of the calendars and entries that may have busy time, and could not be read.
    pub unchecked: BTreeSet<String>,
}

impl Clashes {
    /// Finds out which of the `subjects` clash. They must be hits of the listing's `scan`.
    pub async fn find(
        call: &Call,
        listing: &Listing,
        scan: &Scan<'_>,
        mut subjects: Vec<&Hit>,
    ) -> Result<Self> {
        let (wanted, window) = (&listing.calendars, listing.remaining_window());
        let scanned = window.from..window.to;
        let listed = counted_among(call, scan.read.clone(), wanted);
        subjects.retain(|hit| has(&listed, &hit.source.calendar));
        let times = rough_times(call, &subjects);
        let Some(hull) = times.hull() else {
            return Ok(Self::default());
        };
        let mut search = Search::begin(call, scan, listed).await?;

        // Within the window, the entries of the listed calendars are at hand already.
        let mut at_hand = scan.sources.clone();
        at_hand.retain(|source| has(&search.counted, &source.calendar));
        let mut unread = search.counted.clone();
        unread.retain(|calendar| !has(&scan.read, calendar));
        let within = hull.start.max(scanned.start)..hull.end.min(scanned.end);
        let busy = search.read(within, &unread, at_hand).await?;
        search.mark(&times, busy)?;

        // The calendars are read further only for an event that sticks out and may clash there.
        subjects.retain(|hit| !search.found.has(hit) && sticks_out(call, hit, &scanned));
        let times = rough_times(call, &subjects);
        if let Some(hull) = times.hull() {
            let reach = MAX_DAYS_BEYOND * DAY;
            let start = hull.start.max(scanned.start.plus(-reach));
            let end = hull.end.min(scanned.end.plus(reach));
            let counted = search.counted.clone();
            let mut busy = search.read(start..end, &counted, Vec::new()).await?;
            // The new scan has its own copies of the subjects, but it is these that need the mark.
            busy.hits.extend(subjects.into_iter().cloned());
            search.mark(&times, busy)?;
        }

        // An incomplete listing has said already that something may be missing.
        if !search.found.unchecked.is_empty() && scan.is_complete(wanted) {
            let unchecked = text::listed(search.found.unchecked.iter().cloned(), MAX_NAMED);
            call.note_usage(format!(
                "Not every calendar or event could be checked for clashes, as {unchecked} could \
                 not be read whole."
            ));
        }
        Ok(search.found)
    }

    /// Whether that hit, which must have been one of the subjects, clashes.
    pub fn has(&self, hit: &Hit) -> bool {
        self.keys.contains(&key(hit))
    }
}

/// A search through the busy time of all accounts.
struct Search {
    /// The call with all accounts, a deadline of its own, and notes that reach nobody.
    call: Call,
    /// The calendars whose events count as busy, with those of each account next to each other.
    counted: Vec<Rc<Calendar>>,
    found: Clashes,
}

/// What may take time in some span.
struct Candidates {
    hits: Vec<Hit>,
    /// The busy time of the calendars whose events the user may not read.
    from_server: Vec<Span>,
}

/// A span of time that is certainly taken.
struct Taken {
    span: Span,
    /// The event that takes it, unless the server gave only the time.
    event: Option<(Identity, Key)>,
}

/// What makes two occurrences at the same time the same meeting, even in two calendars.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Uid(Uid, Option<When>),
    /// An entry without a UID goes by its name.
    Name(Name, Option<When>),
}

impl Search {
    /// Begins a search in the usual calendars that count, and in the `listed` ones.
    async fn begin(call: &Call, scan: &Scan<'_>, listed: Vec<Rc<Calendar>>) -> Result<Self> {
        let quiet = call.for_at_most(TIME_TO_LOOK).quiet();
        let call = quiet.in_all_accounts(TIME_FOR_A_SILENT_ACCOUNT).await?;
        let usual = counted_calendars(&call, &[])?;
        // A calendar that has just failed is not waited for again.
        let has_failed = |calendar: &Calendar| {
            !has(&scan.read, calendar)
                && !calendar.facts.grants_only_free_busy
                && scan.incomplete.iter().any(|id| id == calendar.id())
        };
        let mut counted = call.registry().all().to_vec();
        counted.retain(|one| has(&listed, one) || (has(&usual, one) && !has_failed(one)));
        let gaps = NotBusy::of(&call).gaps(&call, &[]);
        let found = Clashes {
            keys: BTreeSet::new(),
            unchecked: gaps.into_iter().map(|gap| gap.id.clone()).collect(),
        };
        Ok(Self {
            call,
            counted,
            found,
        })
    }

    /// Reads those calendars, and finds what may take time in the span among their entries and
    /// those `at_hand`.
    async fn read(
        &mut self,
        span: Span,
        calendars: &[Rc<Calendar>],
        at_hand: Vec<Rc<ScannedEntry>>,
    ) -> Result<Candidates> {
        let end = span.end.max(span.start.plus(1));
        let window = window_of(&self.call, span.start..end);
        let mut time = BusyTime::read(&self.call, calendars, &window).await;
        time.scan.sources.extend(at_hand);
        let hits = time.scan.expand_with_travel(&window)?;
        let failed = time
            .scan
            .failed
            .iter()
            .map(|(calendar, _)| calendar.id().to_owned());
        self.found
            .unchecked
            .extend(failed.chain(time.scan.incomplete));
        let from_server = time.from_server.into_iter().map(|one| one.span).collect();
        Ok(Candidates { hits, from_server })
    }

    /// Records each candidate that overlaps another, where the subjects have those `times`.
    fn mark(&mut self, times: &SpanSet, candidates: Candidates) -> Result<()> {
        let Candidates {
            mut hits,
            from_server,
        } = candidates;
        // The rough times rule most entries out without parsing them.
        let rough = |hit: &Hit| rough_time(&self.call, hit);
        hits.retain(|hit| rough(hit).is_some_and(|span| times.overlaps(&span)));
        let mut spans: Vec<_> = hits.iter().filter_map(rough).collect();
        spans.extend_from_slice(&from_server);
        let mut verdicts = overlap_another(&spans).into_iter();
        hits.retain(|_| verdicts.next() == Some(true));

        let mut taken = self.exact_times(&hits)?;
        for span in from_server.into_iter().filter(|span| !span.is_empty()) {
            taken.push(Taken { span, event: None });
        }
        taken.sort_by(|one, other| one.order().cmp(&other.order()));
        let is_a_copy = |one: &Taken, other: &Taken| one.order() == other.order();
        let meetings: Vec<_> = taken.chunk_by(is_a_copy).collect();
        let time_of = |copies: &&[Taken]| {
            let earliest = copies.iter().map(|copy| copy.span.start).min();
            earliest.unwrap_or(copies[0].span.start)..copies[0].span.end
        };
        let spans: Vec<_> = meetings.iter().map(time_of).collect();
        for (copies, clashes) in meetings.into_iter().zip(overlap_another(&spans)) {
            if clashes {
                let events = copies.iter().filter_map(|copy| copy.event.as_ref());
                self.found.keys.extend(events.map(|(_, key)| *key));
            }
        }
        Ok(())
    }

    /// Parses the entries, and gives the time of each hit that takes any. An event whose zone is a
    /// guess is taken at the time that its row shows.
    fn exact_times(&self, hits: &[Hit]) -> Result<Vec<Taken>> {
        let mut taken = Vec::new();
        for of_one_entry in Hit::by_entry(hits) {
            let source = &of_one_entry[0].source;
            let entry = source.open()?;
            let occupancies = occupancies(&self.call, &source.calendar, &entry);
            let uid = entry.main_details().uid();
            for hit in of_one_entry {
                if let Some(occupancy) = occupancies[hit.occurrence.part]
                    && let Some(span) = occupancy.span(&hit.occurrence, self.call.viewer())
                    && !span.is_empty()
                {
                    let identity = match &uid {
                        Some(uid) => Identity::Uid(uid.clone(), hit.occurrence.slot),
                        None => Identity::Name(source.cached.name.clone(), hit.occurrence.slot),
                    };
                    let event = Some((identity, key(hit)));
                    taken.push(Taken { span, event });
                }
            }
        }
        Ok(taken)
    }
}

impl Taken {
    /// What it is sorted by. That is equal for the copies of one meeting, which do not clash.
    /// Their starts may differ, since only one of them may have a travel time.
    fn order(&self) -> impl Ord {
        let identity = self.event.as_ref().map(|(identity, _)| identity);
        (self.span.end, identity)
    }
}

fn has(calendars: &[Rc<Calendar>], calendar: &Calendar) -> bool {
    calendars.iter().any(|one| one.id() == calendar.id())
}

/// The most time that an occurrence can take, as far as can be told without parsing its entry.
fn rough_time(call: &Call, hit: &Hit) -> Option<Span> {
    let mut span = hit.occurrence.span(call.viewer())?;
    if hit.source.schedule.has_travel {
        span.start = span.start.plus(-MAX_TRAVEL);
    }
    (!span.is_empty()).then_some(span)
}

fn rough_times(call: &Call, hits: &[&Hit]) -> SpanSet {
    let spans = hits.iter().filter_map(|hit| rough_time(call, hit));
    SpanSet::new(spans.collect())
}

/// Whether an occurrence takes any time outside that span.
fn sticks_out(call: &Call, hit: &Hit, scanned: &Span) -> bool {
    let reaches_out = |span: Span| span.start < scanned.start || span.end > scanned.end;
    let exact_time = || {
        let occupancies = occupancies(call, &hit.source.calendar, &hit.source.open().ok()?);
        occupancies[hit.occurrence.part]?.span(&hit.occurrence, call.viewer())
    };
    rough_time(call, hit).is_some_and(reaches_out) && exact_time().is_some_and(reaches_out)
}

/// Tells for each span whether it overlaps any of the others. Spans that only touch do not.
fn overlap_another(spans: &[Span]) -> Vec<bool> {
    let mut by_start: Vec<_> = (0..spans.len()).collect();
    by_start.sort_by_key(|&index| spans[index].start);
    let mut verdicts = vec![false; spans.len()];
    // Of the spans so far, this is the one that ends last. A new span overlaps an earlier one
    // exactly if it overlaps this one, and any other that it overlaps has been marked before.
    let mut longest: Option<usize> = None;
    for index in by_start {
        if let Some(earlier) = longest
            && spans[index].start < spans[earlier].end
        {
            (verdicts[earlier], verdicts[index]) = (true, true);
        }
        if longest.is_none_or(|earlier| spans[index].end > spans[earlier].end) {
            longest = Some(index);
        }
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::clock::Instant;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_sweep_finds_what_comparing_all_pairs_finds(
            times in prop::collection::vec((0..40_i64, 1..12_i64), 0..10),
        ) {
            let as_span = |&(start, length)| Instant(start)..Instant(start + length);
            let spans: Vec<Span> = times.iter().map(as_span).collect();
            let overlap = |one: &Span, other: &Span| one.start < other.end && other.start < one.end;
            // Each span overlaps itself, so a second one is needed.
            let count = |one| spans.iter().filter(|other| overlap(one, other)).count();
            let expected: Vec<_> = spans.iter().map(|one| count(one) > 1).collect();
            prop_assert_eq!(overlap_another(&spans), expected);
        }
    }
}
