//! Adding up the events that a search has found.

use crate::calendar::Window;
use crate::calendar::clock::{MINUTE, When};
use crate::machine::error::Result;
use crate::machine::query::hit::Hit;
use schemars::JsonSchema;
use serde::Serialize;

// The number and the length of the events on all pages of a search.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Total {
    events: usize,
    minutes: i64,
}

impl Total {
    /// Adds the hits up. Of an event that sticks out of the window, only the part within counts.
    pub fn of(hits: &[Hit], window: &Window) -> Result<Self> {
        let mut seconds = 0;
        for of_one_entry in Hit::by_entry(hits) {
            let entry = of_one_entry[0].source.open()?;
            let parts = entry.all_details();
            for Hit { occurrence, .. } in of_one_entry {
                if let Some(When::At(start)) = occurrence.start
                    && let Some(When::At(end)) = occurrence.end
                    && !parts[occurrence.part].is_cancelled()
                {
                    seconds += (end.min(window.to).0 - start.max(window.from).0).max(0);
                }
            }
        }
        Ok(Self {
            events: hits.len(),
            minutes: seconds / MINUTE,
        })
    }
}
