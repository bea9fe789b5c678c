//! Holds what each reply says against the ledger.

use super::account::{ALLOWED, tag, value, values};
use super::client::Conversation;
use super::intent::Deed;
use super::ledger::Write;
use super::network::Fault;
use super::tally::Seen;
use super::verdict::{Verdict, ensure};
use super::world::World;
use caldav_mcp::Method;
use serde_json::Value;

pub const NOTHING_CHANGED: &str = "Nothing was changed";
const NOT_YET: &str = "A late write is still possible";
pub const UNKNOWN: &str = "It is unknown whether";

impl World<'_> {
    /// Runs when the reply arrives.
    pub fn check_read(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let (kind, field) = match call.intent.tool {
            _ if call.intent.arguments.get("calendars").is_some() => return Ok(()),
            "list_events" => ("VEVENT", "events"),
            "list_tasks" => ("VTODO", "tasks"),
            "list_journals" => ("VJOURNAL", "journals"),
            _ => return Ok(()),
        };
        match call.outcome.as_ref().unwrap() {
            Ok(result) if result.get("notes").is_some() && self.faults > 0 => {
                self.tally.count(Seen::ListingAdmittedAGap)
            }
            Ok(result) => {
                self.check_listing(call, kind, result[field].as_array().unwrap())?;
                self.tally.count(Seen::ListingCompared);
            }
            Err(text) => ensure!(self.faults > 0 || self.is_closed, ReplyTellsWhatHappened, "no fault explains {text}"),
        }
        Ok(())
    }

    /// Each entry is shown, or left out, as it was at some moment during the call.
    fn check_listing(&self, call: &Conversation, kind: &str, listed: &[Value]) -> Verdict {
        let begin = format!("BEGIN:{kind}");
        for spot in self.ledger.versions.keys().filter(|(calendar, _)| ALLOWED.contains(&calendar.as_str())) {
            let id = self.dav.id(tag(kind), &spot.0, &spot.1);
            let shown: Vec<_> = listed.iter().filter(|entry| entry["series_id"] == id).collect();
            let states = self.ledger.states_since(spot, call.started_at.unwrap());
            let is_true = states.iter().any(|state| match state.and_then(|text| text.split(&begin).nth(1)) {
                Some(master) => shown.iter().any(|entry| shows(entry, master)),
                None => shown.is_empty(),
            });
            ensure!(is_true, ReplyTellsWhatHappened, "{call} shows {shown:?} for {states:?}");
        }
        Ok(())
    }

    /// Runs when all is quiet, since a write may reach the server after the reply.
    pub fn check_outcome(&mut self, index: usize) -> Verdict {
        let call = &self.calls[index];
        let Some(outcome) = &call.outcome else { return Ok(()) };
        self.tally.count_if(outcome.is_ok(), Seen::Succeeded(call.intent.tool));
        if call.intent.deed == Deed::Read {
            return Ok(());
        }
        let writes: Vec<_> = self.ledger.writes_of(index).collect();
        let is_obscured = writes.iter().any(|write| write.fault.is_some_and(Fault::hides_outcome));
        let applied: Vec<_> = writes.iter().copied().filter(|write| write.is_applied).collect();
        match outcome {
            Ok(result) => {
                ensure!(
                    self.is_done(call, &writes, &applied),
                    ReplyTellsWhatHappened,
                    "{call} did not do it, but says {result}"
                );
                self.tally.count_if(is_obscured, Seen::LostReplyFoundApplied);
                self.tally.count_if(call.intent.deed == Deed::Move && applied.len() == 2, Seen::MovedByCopy);
            }
            Err(text) if text.contains(UNKNOWN) => {
                let was_disturbed = is_half_a_move(&applied) && (self.faults > 0 || !self.ledger.rival_at.is_empty());
                let may_be_unsure = is_obscured || was_disturbed || call.is_out_of_time(self.now);
                ensure!(may_be_unsure, ReplyTellsWhatHappened, "{call} could know, but says: {text}");
                self.tally.count(Seen::SaidUnknown);
            }
            Err(text) if text.contains(NOTHING_CHANGED) || text.contains(NOT_YET) => {
                ensure!(self.left_no_trace(call, &applied), ReplyTellsWhatHappened, "{call} wrote, but says: {text}");
                self.tally.count(if is_obscured { Seen::LostReplyFoundNotApplied } else { Seen::SaidNothingChanged });
                self.tally.count_if(call.intent.deed == Deed::Undo && call.asked_at.is_none(), Seen::UndoRefused);
            }
            Err(text) => ensure!(is_half_a_move(&applied), ReplyTellsWhatHappened, "{call} names no outcome: {text}"),
        }
        Ok(())
    }

    /// Whether what the call wanted came about: by its writes, or because it was so already.
    fn is_done(&self, call: &Conversation, sent: &[&Write], applied: &[&Write]) -> bool {
        let states = call.spot.as_ref().map(|spot| self.ledger.states_since(spot, call.started_at.unwrap()));
        let was_ever = |holds: &dyn Fn(Option<&str>) -> bool| states.iter().flatten().any(|state| holds(*state));
        let ever_had = |line: &str| was_ever(&|state| state.is_some_and(|text| text.contains(line)));
        match call.intent.deed {
            Deed::Move if is_half_a_move(applied) => was_ever(&|state| state.is_none()),
            _ if !applied.is_empty() => true,
            Deed::Delete | Deed::Undo => sent.iter().any(|write| {
                write.method == Method::Delete
                    && self.ledger.states_since(&write.spot, call.started_at.unwrap()).contains(&None)
            }),
            Deed::Complete => ever_had("STATUS:COMPLETED"),
            Deed::Respond => {
                ever_had(&format!("PARTSTAT={}:mailto:alice", call.intent.arguments["response"].as_str().unwrap()))
            }
            _ => false,
        }
    }

    /// Whether the call's writes cancel out, or the rival wiped them before anybody could look.
    fn left_no_trace(&self, call: &Conversation, applied: &[&Write]) -> bool {
        let is_wiped = |write: &&Write| {
            write.base.is_none() && self.ledger.has_rival_changed(&write.spot, call.started_at.unwrap())
        };
        match applied {
            [copy, removal] => copy.base.is_none() && removal.method == Method::Delete && removal.spot == copy.spot,
            _ => applied.iter().all(is_wiped),
        }
    }
}

fn is_half_a_move(applied: &[&Write]) -> bool {
    matches!(applied, [copy] if copy.method == Method::Put && matches!(copy.deed, Deed::Move | Deed::Undo) && copy.base.is_none())
}

fn shows(entry: &Value, master: &str) -> bool {
    let categories = entry["categories"].as_array().into_iter().flatten();
    entry["summary"].as_str() == value(master, "SUMMARY")
        && categories.eq(values(master, "CATEGORIES").collect::<Vec<_>>().iter())
}
