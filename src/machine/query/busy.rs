//! Which calendars and occurrences take the user's time.

use super::Call;
use super::scan::{self, Hit};
use crate::calendar::Kind;
use crate::calendar::busy::{BusyKind, Occupancy, Span};
use crate::calendar::clock::When;
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use std::collections::BTreeSet;
use std::rc::Rc;

pub struct Period {
    /// If the event's zone is a guess, this is all the time in which it may lie.
    pub span: Span,
    pub busy_kind: BusyKind,
    pub calendar: Rc<Calendar>,
    /// `None` if the server gave only the time.
    pub hit: Option<Hit>,
}

impl Period {
    /// The event, if its zone is a guess.
    pub fn guessed(&self) -> Option<&Hit> {
        self.hit
            .as_ref()
            .filter(|hit| hit.source.schedule.uncertainty(&hit.occurrence).is_some())
    }

    pub fn is_all_day(&self) -> bool {
        self.hit
            .as_ref()
            .is_some_and(|hit| matches!(hit.occurrence.start, Some(When::Day(_))))
    }
}

/// A note on those of the periods whose zone is a guess, if there are any.
pub fn note_on_guesses<'a>(periods: impl IntoIterator<Item = &'a Period>) -> Option<String> {
    const MAX_NAMED: usize = 3;
    let ids: BTreeSet<_> = periods
        .into_iter()
        .filter_map(Period::guessed)
        .map(|hit| hit.source.id())
        .collect();
    let named = ids
        .iter()
        .take(MAX_NAMED)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    let more = if ids.len() > MAX_NAMED {
        " and others"
    } else {
        ""
    };
    (!ids.is_empty()).then(|| {
        format!(
            "The time zone of {named}{more} is not defined, so all the time in which it may lie counts as busy. \
             To settle it, call update_event with its `start` and `timezone`."
        )
    })
}

/// The calendars whose events make the user busy.
pub fn counted_calendars(call: &Call, wanted: &[String]) -> Result<Vec<Rc<Calendar>>> {
    let mut calendars = scan::select(call, wanted, Kind::Event)?;
    calendars.retain(|calendar| !wanted.is_empty() || !calendar.facts.is_transparent);
    Ok(calendars)
}

/// Those of the occurrences that take time. The hits of one entry should be together.
pub fn periods(call: &Call, hits: &[Hit]) -> Result<Vec<Period>> {
    let mut periods = Vec::new();
    for of_one_entry in Hit::by_entry(hits) {
        let entry = of_one_entry[0].source.open()?;
        let occupancies: Vec<_> = entry
            .all_details()
            .into_iter()
            .map(|part| Occupancy::of(part, &call.discovery(&of_one_entry[0].source.calendar).own))
            .collect();
        periods.extend(of_one_entry.iter().filter_map(|hit| {
            let occupancy = occupancies[hit.occurrence.part]?;
            let span = occupancy
                .span(&hit.occurrence, call.viewer())
                .filter(|span| !span.is_empty())?;
            Some(Period {
                span: hit
                    .source
                    .schedule
                    .uncertainty(&hit.occurrence)
                    .unwrap_or_default()
                    .widen(span),
                busy_kind: occupancy.busy_kind,
                calendar: Rc::clone(&hit.source.calendar),
                hit: Some(hit.clone()),
            })
        }));
    }
    Ok(periods)
}
