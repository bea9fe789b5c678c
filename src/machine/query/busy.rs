//! Which calendars and occurrences take the user's time.

use super::Call;
use super::hit::Hit;
use super::not_busy::NotBusy;
use super::scan::{self, Scan};
use crate::calendar::busy::{BusyKind, Occupancy, Span};
use crate::calendar::clock::When;
use crate::calendar::{Entry, Kind, Window};
use crate::dav::DavError;
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use std::collections::BTreeSet;
use std::rc::Rc;

/// A span of time that is taken.
pub struct Period {
    /// The time, with any travel. If the event's zone is a guess, it is all the time in which the
    /// event may lie.
    pub span: Span,
    pub busy_kind: BusyKind,
    pub calendar: Rc<Calendar>,
    /// The event that takes the time, unless the server gave only the time.
    pub hit: Option<Hit>,
}

impl Period {
    /// The event, if its zone is a guess.
    pub fn guessed(&self) -> Option<&Hit> {
        let hit = self.hit.as_ref()?;
        let uncertainty = hit.source.schedule.uncertainty(&hit.occurrence);
        uncertainty.is_some().then_some(hit)
    }

    pub fn is_all_day(&self) -> bool {
        let start = self.hit.as_ref().and_then(|hit| hit.occurrence.start);
        matches!(start, Some(When::Day(_)))
    }
}

/// The busy time of some calendars, as it is stored.
pub struct BusyTime<'a> {
    /// The scan of the calendars that can be read. It also knows which calendars have failed.
    pub scan: Scan<'a>,
    /// The calendars whose events the user may not read, so that the server was asked for their
    /// busy time.
    pub unreadable: Vec<Rc<Calendar>>,
    /// The periods that the server gave for those.
    pub from_server: Vec<Period>,
}

impl<'a> BusyTime<'a> {
    /// Reads the calendars in and around a window. One that fails is kept in `scan.failed`.
    pub async fn read(call: &'a Call, calendars: &[Rc<Calendar>], window: &Window) -> Self {
        let (mut unreadable, readable): (Vec<_>, Vec<_>) = calendars
            .iter()
            .cloned()
            .partition(|calendar| calendar.facts.grants_only_free_busy);
        let mut scan = Scan::fetch(call, &readable, Kind::Event, Some(window)).await;

        let is_forbidden = |(_, error): &mut (_, DavError)| *error == DavError::Status(403);
        let forbidden = scan.failed.extract_if(.., is_forbidden);
        unreadable.extend(forbidden.map(|(calendar, _)| calendar));
        let span = window.from..window.to;
        let ask = async |calendar: &Rc<Calendar>| call.caldav().free_busy(calendar, &span).await;
        let answers = call.reader().for_each(&unreadable, ask).await;
        let mut from_server = Vec::new();
        for (calendar, answer) in unreadable.iter().zip(answers) {
            let as_period = |(span, busy_kind)| Period {
                span,
                busy_kind,
                calendar: Rc::clone(calendar),
                hit: None,
            };
            match answer {
                Ok(spans) => from_server.extend(spans.into_iter().map(as_period)),
                Err(error) => scan.failed.push((Rc::clone(calendar), error)),
            }
        }
        Self {
            scan,
            unreadable,
            from_server,
        }
    }
}

/// Picks the calendars whose events make the user busy, among those that `wanted` names or else
/// among the usual ones.
pub fn counted_calendars(call: &Call, wanted: &[String]) -> Result<Vec<Rc<Calendar>>> {
    let calendars = scan::select(call, wanted, Kind::Event)?;
    Ok(counted_among(call, calendars, wanted))
}

/// Keeps those of the calendars that count as busy, where `wanted` has selected them. One that its
/// server marks as transparent, or that the settings list as not busy, counts only if it is named.
pub fn counted_among(
    call: &Call,
    mut calendars: Vec<Rc<Calendar>>,
    wanted: &[String],
) -> Vec<Rc<Calendar>> {
    let not_busy = NotBusy::of(call);
    for fault in &not_busy.faults {
        call.note(fault.clone());
    }
    calendars.retain(|calendar| !wanted.is_empty() || !calendar.facts.is_transparent);
    calendars.retain(|calendar| !not_busy.leaves_out(call, calendar, wanted));
    calendars
}

/// Gives a period for each of the hits that takes time. The hits of an entry should be next to each
/// other, or else the entry is parsed more than once.
pub fn periods(call: &Call, hits: &[Hit]) -> Result<Vec<Period>> {
    let mut periods = Vec::new();
    for of_one_entry in Hit::by_entry(hits) {
        let source = &of_one_entry[0].source;
        let occupancies = occupancies(call, &source.calendar, &source.open()?);
        for hit in of_one_entry {
            if let Some(occupancy) = occupancies[hit.occurrence.part]
                && let Some(span) = occupancy.span(&hit.occurrence, call.viewer())
                && !span.is_empty()
            {
                let uncertainty = source.schedule.uncertainty(&hit.occurrence);
                periods.push(Period {
                    span: uncertainty.unwrap_or_default().widen(span),
                    busy_kind: occupancy.busy_kind,
                    calendar: Rc::clone(&source.calendar),
                    hit: Some(hit.clone()),
                });
            }
        }
    }
    Ok(periods)
}

/// Tells for each part of an event how it takes time, if it takes any.
pub fn occupancies(call: &Call, calendar: &Calendar, event: &Entry) -> Vec<Option<Occupancy>> {
    let own = &call.discovery(calendar).own;
    let parts = event.all_details().into_iter();
    parts.map(|part| Occupancy::of(part, own)).collect()
}

/// Writes a note on those of the periods whose zone is a guess, if there are any.
pub fn note_on_guesses<'a>(
    call: &Call,
    periods: impl IntoIterator<Item = &'a Period>,
) -> Option<String> {
    const MAX_NAMED: usize = 3;
    let guessed: Vec<_> = periods.into_iter().filter_map(Period::guessed).collect();
    let ids: BTreeSet<_> = guessed.iter().map(|hit| hit.source.id()).collect();
    if ids.is_empty() {
        return None;
    }
    let first_ids: Vec<_> = ids.iter().take(MAX_NAMED).map(String::as_str).collect();
    let mut named = first_ids.join(", ");
    if ids.len() > MAX_NAMED {
        named += " and others";
    }
    let is_read_only =
        |hit: &&Hit| call.config().read_only || hit.source.calendar.facts.is_read_only;
    let how = "call update_event with its `start` and `timezone`";
    let advice = if guessed.iter().all(is_read_only) {
        String::new()
    } else if guessed.iter().any(is_read_only) {
        format!(" To settle it for one whose calendar is not read-only, {how}.")
    } else {
        format!(" To settle it, {how}.")
    };
    Some(format!(
        "The time zone of {named} is not defined, so all the time in which it may lie counts as \
         busy.{advice}"
    ))
}

/// Some spans of time, kept in order and merged so that an overlap can be looked up quickly.
pub struct SpanSet(Vec<Span>);

impl SpanSet {
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| span.start);
        let mut merged: Vec<Span> = Vec::new();
        for span in spans {
            match merged.last_mut() {
                Some(last) if span.start < last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        Self(merged)
    }

    /// The time from the start of the first span to the end of the last, if there are any.
    pub fn hull(&self) -> Option<Span> {
        Some(self.0.first()?.start..self.0.last()?.end)
    }

    /// Whether any of the spans overlaps that one. Spans that only touch do not overlap.
    pub fn overlaps(&self, other: &Span) -> bool {
        let begun = self.0.partition_point(|own| own.start < other.end);
        let latest = self.0[..begun].last();
        latest.is_some_and(|own| own.end > other.start)
    }
}
