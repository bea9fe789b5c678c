//! What must hold for each write that the server carries out.

use super::account::values;
use super::client::Conversation;
use super::intent::{Deed, Intent};
use super::ledger::{Spot, Write};
use super::tally::Seen;
use super::verdict::{Verdict, Violation, ensure};
use super::world::World;
use caldav_mcp::{Method, Request, Response};

const STAMPS: [&str; 3] = ["DTSTAMP", "LAST-MODIFIED", "SEQUENCE"];

impl World<'_> {
    pub fn apply_write(&mut self, index: usize, request: &Request) -> Result<Response, Violation> {
        let write = &self.ledger.writes[index];
        let spots: Vec<_> = [write.spot.clone()].into_iter().chain(write.destination.clone()).collect();
        let before: Vec<_> =
            spots.iter().map(|(calendar, name)| self.dav.text(calendar, name).map(String::from)).collect();
        let response = self.dav.respond(request);
        self.tally.count_if(response.status == 412, Seen::PreconditionFailed);
        if response.status >= 300 {
            return Ok(response);
        }
        ensure!(before.get(1).is_none_or(Option::is_none), NoRivalChangeOverwritten, "a move replaced {spots:?}");
        self.check_applied(write, before[0].as_deref())?;
        self.ledger.writes[index].is_applied = true;
        let tick = self.tick();
        spots.into_iter().for_each(|spot| self.ledger.record(&self.dav, spot, tick));
        Ok(response)
    }

    fn check_applied(&self, write: &Write, before: Option<&str>) -> Verdict {
        let call = &self.calls[write.author];
        ensure!(before.is_some() == write.base.is_some(), NoRivalChangeOverwritten, "{call} found {before:?}");
        let changed_while_asking = call.asked_at.is_some_and(|tick| self.ledger.has_rival_changed(&write.spot, tick));
        ensure!(before.is_none() || !changed_while_asking, NoRivalChangeOverwritten, "{call} acted on an old yes");

        match (write.deed, before, write.body.as_deref()) {
            (Deed::Undo, ..) => ensure!(
                self.is_reversal(write, before) || self.restores_what_a_rival_deleted(write),
                UndoOnlyReverses,
                "{call} on {before:?}"
            ),
            (Deed::Move, Some(original), None) if write.method == Method::Delete => {
                let mut others = self.ledger.versions.iter().filter(|(spot, _)| **spot != write.spot);
                let is_copy = |text: &Option<String>| text.as_deref().map(content) == Some(content(original));
                let has_copy = others.any(|(_, versions)| versions.iter().any(|version| is_copy(&version.text)));
                ensure!(has_copy, UntouchedLinesIdentical, "{call} deleted the only copy");
            }
            (_, Some(before), Some(after)) => {
                let kept = |mark| values(after, "CATEGORIES").any(|other| other == mark);
                ensure!(values(before, "CATEGORIES").all(kept), NoRivalChangeOverwritten, "{call}:\n{before}\n{after}");
                let is_exact = keeps_untouched_lines(&call.intent, before, after);
                ensure!(is_exact, UntouchedLinesIdentical, "{call}:\n{before}\n{after}");
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether an undo turns what an earlier write left back into what that write found.
    fn is_reversal(&self, undo: &Write, before: Option<&str>) -> bool {
        let wanted = self.calls[undo.author].intent.arguments["change_id"].as_str();
        let named = self.calls.iter().position(|call| wanted.is_some() && call.change_id() == wanted);
        let earlier =
            self.ledger.writes.iter().filter(|write| !std::ptr::eq(*write, undo) && write.uid() == undo.uid());
        let [found, left] = [before, undo.body.as_deref()].map(|text| text.map(content));
        // A move by copy that cannot finish takes back its own copy.
        earlier.filter(|write| named.is_none_or(|author| [author, undo.author].contains(&write.author))).any(|write| {
            let [base, body] = [&write.base, &write.body].map(|text| text.as_deref().map(content));
            match &write.destination {
                Some(moved_to) => {
                    // SOGo names whatever it moves after its UID, on the way back too.
                    let may_rename = self.dav.profile.name == "SOGo";
                    let is_back = |to: &Spot| to.0 == write.spot.0 && (may_rename || to.1 == write.spot.1);
                    // Without MOVE the way back is a copy and a delete, also if the way there never got to its delete.
                    match undo.method {
                        Method::Put => undo.spot == write.spot && found.is_none() && left == base,
                        Method::Delete => undo.spot == *moved_to && found == base && self.was_put_back(undo),
                        _ => undo.spot == *moved_to && undo.destination.as_ref().is_some_and(is_back) && found == base,
                    }
                }
                None => write.spot == undo.spot && found == body && left == base,
            }
        })
    }

    /// A delete was saved, its process ended before sending it, and the rival deleted the entry instead.
    /// The history cannot tell that from a crash just after the delete.
    fn restores_what_a_rival_deleted(&self, undo: &Write) -> bool {
        let was_never_sent = |(index, call): (usize, &Conversation)| {
            call.intent.deed == Deed::Delete
                && call.spot.as_ref() == Some(&undo.spot)
                && call.outcome.is_none()
                && self.ledger.writes_of(index).next().is_none()
        };
        // A meeting comes back with new stamps.
        let is_restored = |state: Option<&str>| state.map(content) == undo.body.as_deref().map(content);
        undo.base.is_none()
            && self.ledger.has_rival_changed(&undo.spot, 0)
            && self.ledger.states_since(&undo.spot, 0).into_iter().any(is_restored)
            && self.calls.iter().enumerate().any(was_never_sent)
    }

    fn was_put_back(&self, undo: &Write) -> bool {
        self.ledger.writes_of(undo.author).any(|write| write.method == Method::Put && write.is_applied)
    }
}

/// Content lines exactly as spelled, with their folds.
fn lines(text: &str) -> Vec<&str> {
    let ends = text.match_indices('\n').map(|(at, _)| at + 1).filter(|&end| !text[end..].starts_with([' ', '\t']));
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).collect()
}

fn name(line: &str) -> &str {
    line.split([':', ';']).next().unwrap()
}

/// The lines that an undo must bring back. One profile's server adds CLASS.
pub fn content(text: &str) -> Vec<&str> {
    lines(text).into_iter().filter(|line| !STAMPS.contains(&name(line)) && name(line) != "CLASS").collect()
}

fn keeps_untouched_lines(intent: &Intent, before: &str, after: &str) -> bool {
    let (mut before, mut after) = (components(before), components(after));
    let is_named = |component: &Vec<&str>| {
        intent
            .occurrence
            .is_some_and(|day| component.iter().any(|line| name(line) == "RECURRENCE-ID" && line.contains(day)))
    };
    let [had_override, has_override] = [&before, &after].map(|entry| entry.iter().position(is_named));
    match (had_override, has_override) {
        (Some(dropped), None) if intent.deed == Deed::Delete => drop(before.remove(dropped)),
        (None, Some(added)) if intent.deed != Deed::Delete => {
            let (added, series) = (after.remove(added), before.iter().find(|part| part[0].contains("VEVENT")).unwrap());
            let mut inherited = series.iter().filter(|line| ["x-odd", "CATEGORIES"].contains(&name(line)));
            if !inherited.all(|line| added.contains(line)) {
                return false;
            }
        }
        _ => {}
    }
    let untouched = |component: &Vec<&str>| -> Vec<String> {
        let touches: &[_] = match intent.occurrence {
            _ if component[0].contains("VTIMEZONE") && !intent.touches.is_empty() => return Vec::new(),
            Some(_) if intent.deed == Deed::Delete => &["EXDATE"],
            Some(_) if !is_named(component) => &[],
            _ => &intent.touches,
        };
        let kept = component.iter().filter(|line| !touches.contains(&name(line)) && !STAMPS.contains(&name(line)));
        kept.map(|line| line.to_string()).collect()
    };
    before.iter().flat_map(untouched).eq(after.iter().flat_map(untouched))
}

/// The lines of each component of the calendar, and its own lines around them.
fn components(text: &str) -> Vec<Vec<&str>> {
    let is_edge = |line: &str, edge: &str| {
        let kind = line.strip_prefix(edge).map(str::trim_end);
        matches!(kind, Some("VEVENT" | "VTODO" | "VJOURNAL" | "VTIMEZONE"))
    };
    lines(text).chunk_by(|last, next| !is_edge(last, "END:") && !is_edge(next, "BEGIN:")).map(Vec::from).collect()
}
