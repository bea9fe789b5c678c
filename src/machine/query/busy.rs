//! Which calendars and occurrences take the user's time.

use super::Call;
use super::scan::{self, Hit};
use crate::calendar::Kind;
use crate::calendar::busy::{Claim, Demand, Span};
use crate::calendar::clock::When;
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use std::rc::Rc;

pub struct Period {
    pub span: Span,
    pub claim: Claim,
    pub calendar: Rc<Calendar>,
    /// `None` if the server gave only the time.
    pub hit: Option<Hit>,
}

impl Period {
    pub fn is_all_day(&self) -> bool {
        self.hit.as_ref().is_some_and(|hit| matches!(hit.occurrence.start, Some(When::Day(_))))
    }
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
        let demands: Vec<_> = entry
            .all_details()
            .into_iter()
            .map(|part| Demand::of(part, &call.discovery(&of_one_entry[0].source.calendar).own))
            .collect();
        periods.extend(of_one_entry.iter().filter_map(|hit| {
            let demand = demands[hit.occurrence.part]?;
            let span = demand.span(&hit.occurrence, call.viewer()).filter(|span| !span.is_empty())?;
            Some(Period {
                span,
                claim: demand.claim,
                calendar: Rc::clone(&hit.source.calendar),
                hit: Some(hit.clone()),
            })
        }));
    }
    Ok(periods)
}
