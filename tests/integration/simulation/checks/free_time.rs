//! Free time is offered only when all is known, and keeps to the settings.

use super::feed::rows;
use super::verdict::{Verdict, ensure};
use crate::simulation::account::ALLOWED;
use crate::simulation::world::World;
use crate::simulation::world::feed::FEED_ID;
use crate::simulation::world::setup::NotBusy;
use crate::simulation::world::tally::Seen;
use serde_json::Value;
use std::collections::BTreeSet;

impl World<'_> {
    /// Checks the answer to a call that asks for free slots.
    pub(super) fn check_free_time(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let ("get_free_busy", Some(Ok(result))) = (call.intent.tool, &call.outcome) else {
            return Ok(());
        };
        let is_offered = result["free"].is_array();
        ensure!(
            is_offered == result["incomplete"].is_null(),
            FreeTimeIsFree,
            "{call} says {result}"
        );
        if !is_offered {
            self.tally.count(Seen::FreeTimeWithheld);
            return Ok(());
        }
        let busy: Vec<_> = rows(result, "busy").map(span).collect();
        for (start, end) in rows(result, "free").map(span) {
            let is_taken = busy.iter().any(|&(from, to)| from < end && start < to);
            let is_in_hours =
                start[..10] == end[..10] && &start[11..16] >= "09:00" && &end[11..16] <= "17:00";
            ensure!(
                !is_taken && (is_in_hours || !self.setup.has_working_hours),
                FreeTimeIsFree,
                "{call} offers {start} to {end}: {result}"
            );
        }
        self.tally
            .count_if(self.setup.has_working_hours, Seen::WorkingHoursKept);
        if call.intent.arguments.get("calendars").is_none() {
            let counted = rows(result, "calendars").map(|id| id.as_str().unwrap().to_owned());
            ensure!(
                counted.collect::<BTreeSet<_>>() == self.busy_calendars(),
                FreeTimeIsFree,
                "{call} counts {}",
                result["calendars"]
            );
            self.tally
                .count_if(self.setup.not_busy.is_some(), Seen::NotBusyLeftOut);
        }
        Ok(())
    }

    /// Returns the ids of the calendars that hold the user's own time.
    fn busy_calendars(&self) -> BTreeSet<String> {
        let not_busy = self.setup.not_busy;
        let has_busy_feed = self.setup.has_feed && not_busy != Some(NotBusy::Feed);
        let is_left_out =
            |(account, calendar)| (not_busy, account, calendar) == (Some(NotBusy::Home), 0, "home");
        (0..self.servers.count())
            .flat_map(|account| ALLOWED.map(|calendar| (account, calendar)))
            .filter(|&place| !is_left_out(place))
            .map(|(account, calendar)| self.servers.calendar_id(account, calendar))
            .chain(has_busy_feed.then(|| FEED_ID.to_owned()))
            .collect()
    }
}

/// Returns a row's start and end. All have one offset from UTC, so they can be compared as text.
fn span(row: &Value) -> (&str, &str) {
    (row["start"].as_str().unwrap(), row["end"].as_str().unwrap())
}
