//! A short account of a run, for whoever has to understand its failure.

use super::World;
use super::ledger::{Actor, State};
use crate::simulation::entry::{occurrences, value, values};

impl World<'_> {
    /// The calls, the writes and the changes on the servers, a line for each, in the order of their ticks.
    pub fn story(&self) -> String {
        let mut lines = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            lines.extend(call.started_at.map(|at| {
                (
                    at,
                    format!("call {index} in process {}: {call}", call.process),
                )
            }));
            lines.extend(call.asked_at.map(|at| (at, format!("call {index} asks"))));
            let outcome = call.outcome.as_ref().map(|outcome| {
                outcome
                    .as_ref()
                    .map_or_else(String::clone, ToString::to_string)
            });
            lines.extend(
                call.ended_at
                    .zip(outcome)
                    .map(|(at, outcome)| (at, format!("call {index} says: {outcome:.700}"))),
            );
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
        let on_reads = self
            .ledger
            .incidents
            .iter()
            .filter(|incident| incident.author.is_none());
        lines.extend(on_reads.map(|incident| {
            (
                incident.at,
                format!("a request of process {} suffers a fault", incident.process),
            )
        }));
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
