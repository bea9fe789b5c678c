//! A short account of a run, for whoever has to understand its failure.

use super::World;
use super::ledger::{Actor, State};
use crate::simulation::entry::{occurrences, value, values};

impl World<'_> {
    /// Returns the calls, the writes, the fetches and the changes on the servers, a line for each, in the order
    /// of their ticks.
    pub fn story(&self) -> String {
        let mut lines = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            if let Some(at) = call.started_at {
                let process = call.process;
                lines.push((at, format!("call {index} in process {process}: {call}")));
            }
            if let Some(at) = call.asked_at {
                lines.push((at, format!("call {index} asks")));
            }
            if let (Some(at), Some(outcome)) = (call.ended_at, &call.outcome) {
                let text = match outcome {
                    Ok(result) => result.to_string(),
                    Err(text) => text.clone(),
                };
                lines.push((at, format!("call {index} says: {text:.700}")));
            }
        }
        for write in &self.ledger.writes {
            let spots: Vec<_> = write
                .intended
                .iter()
                .map(|transition| &transition.spot)
                .collect();
            let (author, id) = (write.author, &self.calls[write.author].change_id);
            let fate = format!("fault {:?}, status {:?}", write.fault, write.status);
            lines.push((
                write.sent_at,
                format!(
                    "call {author} sends {:?} {spots:?} as {id:?}: {fate}",
                    write.operation
                ),
            ));
        }
        for record in self
            .ledger
            .records
            .iter()
            .filter(|record| record.actor != Actor::Nobody)
        {
            let (spot, after) = (&record.transition.spot, describe(&record.transition.after));
            lines.push((
                record.at,
                format!("{:?} leaves {spot:?} {after}", record.actor),
            ));
        }
        for incident in &self.ledger.incidents {
            if incident.author.is_none() {
                let line = format!("a request of process {} suffers a fault", incident.process);
                lines.push((incident.at, line));
            }
        }
        for fetch in &self.feed.fetches {
            lines.push((fetch.sent_at, format!("{fetch:?}")));
        }
        lines.sort();
        lines
            .into_iter()
            .map(|(tick, line)| format!("{tick:>8}  {line}\n"))
            .collect()
    }
}

fn describe(state: &State) -> String {
    let Some(text) = state else {
        return "empty".to_owned();
    };
    let keys: Vec<_> = occurrences(text)
        .into_iter()
        .map(|occurrence| occurrence.key)
        .collect();
    let marks: Vec<_> = value(text, "SUMMARY")
        .into_iter()
        .chain(values(text, "CATEGORIES"))
        .collect();
    format!("with {keys:?} {marks:?}")
}
