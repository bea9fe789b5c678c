//! Holds each listing against the ledger, at the moment when it arrives.

use super::feed::rows;
use super::verdict::{Verdict, ensure};
use crate::simulation::account::tag;
use crate::simulation::entry::{components, is_of_the_series, occurrences, value, values};
use crate::simulation::world::World;
use crate::simulation::world::feed::FEED_ID;
use crate::simulation::world::servers::{SECOND_ACCOUNT, Spot};
use crate::simulation::world::tally::Seen;
use serde_json::Value;

impl World<'_> {
    /// Checks that a listing shows each spot as it was at some moment during the call.
    pub(super) fn check_listing(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let is_filtered = ["calendars", "completed_from"]
            .iter()
            .any(|filter| call.intent.arguments.get(filter).is_some());
        let kind = match call.intent.tool {
            _ if is_filtered => return Ok(()),
            "list_events" => Some(("VEVENT", "events")),
            "list_tasks" => Some(("VTODO", "tasks")),
            "list_journals" => Some(("VJOURNAL", "journals")),
            "list_changes" => None,
            _ => return Ok(()),
        };
        let result = match call.outcome.as_ref().unwrap() {
            Ok(result) => result,
            // On a server that holds no journals, the feed is the only calendar that is read.
            Err(text) if text.contains(FEED_ID) && kind == Some(("VJOURNAL", "journals")) => {
                return self.check_copy_may_be_missing(index);
            }
            Err(text) => {
                ensure!(
                    self.is_disturbed(index),
                    ListingIsTrue,
                    "no fault explains {text}"
                );
                return Ok(());
            }
        };
        // A gap is excused only if a fault can have caused it, and the result names it.
        let admissions = if self.had_fault(index) {
            admissions(result)
        } else {
            String::new()
        };
        let Some((kind, field)) = kind else {
            self.tally.count(Seen::ChangeListCompared);
            return self.check_change_list(index, result, &admissions);
        };
        if result.get(field).is_none() {
            self.tally.count(Seen::AgendaCompared);
            return self.check_agenda(index, kind, result, &admissions);
        }
        let mut has_gap = false;
        for spot in self
            .ledger
            .spots()
            .into_iter()
            .filter(|spot| spot.is_allowed())
        {
            let id = self.servers.id(tag(kind), spot);
            let shown: Vec<_> = result[field]
                .as_array()
                .unwrap()
                .iter()
                .filter(|entry| entry["series_id"] == id)
                .collect();
            if self.names_calendar_of(&admissions, spot) || admissions.contains(&id) {
                has_gap = true;
                continue;
            }
            let states = self
                .ledger
                .states_since(spot, self.oldest_tick_to_show(index, spot));
            let is_true = states.iter().any(|state| {
                shows(
                    &shown,
                    state.filter(|text| text.contains(&format!("BEGIN:{kind}"))),
                )
            });
            let stands_for_it = |twin: Spot| {
                let id = self.servers.id(tag(kind), &twin);
                let since = self.oldest_tick_to_show(index, &twin);
                let mut its_states = self.ledger.states_since(&twin, since).into_iter();
                rows(result, field).any(|entry| entry["series_id"] == id)
                    && its_states.any(|state| state.is_some() && states.contains(&state))
            };
            ensure!(
                is_true
                    || shown.is_empty() && self.servers.twin_of(spot).is_some_and(stands_for_it),
                ListingIsTrue,
                "{call} shows {shown:?} for {states:?}, with the notes {}",
                result["notes"]
            );
        }
        self.tally.count(if has_gap {
            Seen::ListingAdmittedAGap
        } else {
            Seen::ListingCompared
        });
        self.tally.count_if(
            self.cache_reader == Some(call.process),
            Seen::ListingComparedFromDiskCache,
        );
        Ok(())
    }

    /// Checks a listing in the agenda view, whose rows have no ids. Each must have a title that an
    /// entry had during the call, and an entry that stayed as it was must have its row.
    fn check_agenda(&self, index: usize, kind: &str, result: &Value, admissions: &str) -> Verdict {
        let call = &self.calls[index];
        let shown: Vec<_> = rows(result, "days")
            .flat_map(|day| rows(day, "events"))
            .chain(rows(result, "rows"))
            .filter_map(|row| row["summary"].as_str())
            .filter(|title| !title.ends_with(" lesson"))
            .collect();
        let mut true_titles = Vec::new();
        let mut spots = self.ledger.spots();
        spots.retain(|spot| spot.is_allowed());
        for spot in spots {
            let states = self
                .ledger
                .states_since(spot, self.oldest_tick_to_show(index, spot));
            let texts = states.iter().flatten();
            let titles: Vec<_> = texts
                .filter(|text| text.contains(&format!("BEGIN:{kind}")))
                .filter(|text| !occurrences(text).is_empty())
                .flat_map(|text| values(text, "SUMMARY"))
                .collect();
            let is_due = states.len() == 1 && !titles.is_empty() && admissions.is_empty();
            ensure!(
                !is_due || titles.iter().any(|title| shown.contains(title)),
                ListingIsTrue,
                "{call} lacks {spot:?}: {result}"
            );
            true_titles.extend(titles);
        }
        ensure!(
            !admissions.is_empty() || shown.iter().all(|title| true_titles.contains(title)),
            ListingIsTrue,
            "{call} shows {shown:?} for {true_titles:?}"
        );
        Ok(())
    }

    /// Returns the tick of the oldest state of the spot that the call may show.
    ///
    /// That is the call's own start, unless a change that no sync reports may still be hidden from its
    /// process.
    fn oldest_tick_to_show(&self, index: usize, spot: &Spot) -> u64 {
        let call = &self.calls[index];
        match &self.ledger.hidden_change {
            Some(change)
                if change.account == spot.account
                    && call.process < change.processes_before
                    && call.began < change.shows_from =>
            {
                change.at - 1
            }
            _ => call.started_at.unwrap(),
        }
    }

    /// Whether the text names the spot's calendar, or the home or the account that this is in.
    fn names_calendar_of(&self, text: &str, spot: &Spot) -> bool {
        let calendar = self.servers.calendar_id(spot.account, &spot.calendar);
        let home = calendar
            .strip_suffix(&format!("{}/", spot.calendar))
            .unwrap();
        let account = if spot.account == 0 {
            "without a name"
        } else {
            SECOND_ACCOUNT
        };
        let mut words = text
            .split(' ')
            .map(|word| word.trim_end_matches([':', ',', '.']));
        words.any(|word| word == calendar || word == home)
            || text.contains(&format!("account {account} could not be read"))
    }

    /// Checks that every change that had succeeded before the call is listed.
    fn check_change_list(&self, index: usize, result: &Value, admissions: &str) -> Verdict {
        let call = &self.calls[index];
        for (number, earlier) in self
            .calls
            .iter()
            .enumerate()
            .filter(|(_, earlier)| earlier.ended_at < call.started_at)
        {
            let Some(id) = earlier
                .full_success()
                .and_then(|result| result.get("change_id"))
            else {
                continue;
            };
            let is_listed = result["changes"]
                .as_array()
                .unwrap()
                .iter()
                .any(|change| change["change_id"] == *id);
            let mut written = self
                .ledger
                .writes_of(number)
                .flat_map(|write| &write.intended);
            let is_excused =
                written.any(|transition| self.names_calendar_of(admissions, &transition.spot));
            ensure!(
                is_listed || is_excused,
                HistoryIsKept,
                "{id} is not in {result}"
            );
        }
        Ok(())
    }
}

/// Returns the notes of a result and what it calls incomplete, as one text.
fn admissions(result: &Value) -> String {
    let texts = ["notes", "incomplete"]
        .into_iter()
        .filter_map(|field| result[field].as_array())
        .flatten();
    texts
        .filter_map(Value::as_str)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Whether the rows that a listing has for one spot show that state of it.
fn shows(rows: &[&Value], state: Option<&str>) -> bool {
    let Some(text) = state else {
        return rows.is_empty();
    };
    let parts: Vec<_> = components(text)
        .iter()
        .map(|lines| lines.concat())
        .collect();
    let shows_part = |row: &Value, part: &str| {
        let categories = row["categories"].as_array().into_iter().flatten();
        row["summary"].as_str() == value(part, "SUMMARY")
            && categories.eq(values(part, "CATEGORIES").collect::<Vec<_>>().iter())
    };
    let has_all_rows = if is_of_the_series(text) {
        rows.len() == occurrences(text).len()
    } else {
        !rows.is_empty()
    };
    has_all_rows
        && rows
            .iter()
            .all(|row| parts.iter().any(|part| shows_part(row, part)))
}
