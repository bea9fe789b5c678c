//! Reading a write request: what it would do, which call it belongs to, and under which id the
//! history has that call.

use super::World;
use super::intent::{Action, Change};
use super::ledger::{Operation, SavedStep, Transition, Write};
use super::network::Flight;
use super::servers::{Servers, Spot};
use crate::simulation::checks::verdict::{Verdict, violation};

use caldav_mcp::sim::Address;
use caldav_mcp::{Method, Request};
use percent_encoding::percent_decode_str;
use std::rc::Rc;

impl SavedStep {
    /// Returns the name under which the step's entry was, or was to be created.
    pub fn name(&self) -> String {
        percent_decode_str(self.record["name"].as_str().unwrap())
            .decode_utf8_lossy()
            .into_owned()
    }
}

impl World<'_> {
    /// Enters a write in the ledger, and gives its index there.
    pub(super) fn enter_write(&mut self, flight: &Flight) -> Verdict<usize> {
        let Flight {
            process,
            id,
            request,
            fault,
            ..
        } = flight;
        let (operation, mut intended) = self.read_write(request)?;
        let (author, change) = self
            .find_author(*process, operation, &intended[0])
            .ok_or_else(|| {
                violation!(
                    WritesOnlyWhatWasAskedFor,
                    "no call asked for {:?} {}",
                    request.method,
                    request.url
                )
            })?;
        if operation == Operation::RemoveFromTrash {
            intended.clear();
        } else if self.calls[author].change_id.is_none() {
            self.calls[author].change_id = self.find_change_id(author, &intended[0].spot);
        }
        let sent_at = self.tick();
        self.ledger.writes.push(Write {
            id: *id,
            sent_at,
            author,
            change,
            operation,
            intended,
            fault: *fault,
            status: None,
        });
        Ok(self.ledger.writes.len() - 1)
    }

    /// Gives the transitions that the request would make. For an entry in the trash, that is its
    /// restoration.
    fn read_write(&self, request: &Request) -> Verdict<(Operation, Vec<Transition>)> {
        let account = Servers::account_of(request);
        let (dav, etag) = (&self.servers[account], request.header("If-Match"));
        let unknown_etag = || {
            violation!(
                NoUnconditionalWrite,
                "{} never had the ETag {etag:?}",
                request.url
            )
        };
        let versions = || {
            self.ledger
                .versions_with(etag.unwrap_or_default())
                .filter(|version| version.spot.account == account)
        };
        if let Address::Trashed(number) = dav.locate(&request.url) {
            // Another process may have taken it out of the trash by now.
            let calendar = dav.trashed(number).map(|(calendar, ..)| calendar);
            let mut deleted = versions().filter(|version| {
                calendar.is_none_or(|calendar| version.spot.calendar == calendar)
            });
            let restoration = Transition {
                before: None,
                ..deleted.next().ok_or_else(unknown_etag)?.clone()
            };
            let operation = if request.method == Method::Move {
                Operation::RestoreFromTrash
            } else {
                Operation::RemoveFromTrash
            };
            return Ok((operation, vec![restoration]));
        }
        let spot_at = |url| match dav.locate(url) {
            Address::Entry(calendar, name) => Spot {
                account,
                calendar,
                name,
            },
            _ => panic!("{url} is not an entry"),
        };
        let spot = spot_at(&request.url);
        let before = match etag {
            Some(_) => versions()
                .find(|version| version.spot == spot)
                .ok_or_else(unknown_etag)?
                .after
                .clone(),
            None => None,
        };
        let removal = Transition {
            spot,
            before: before.clone(),
            after: None,
        };
        Ok(match (request.method, request.header("Destination")) {
            (Method::Put, _) => {
                let after = Some(Rc::from(str::from_utf8(&request.body).unwrap()));
                (Operation::Put, vec![Transition { after, ..removal }])
            }
            (_, Some(to)) => (
                Operation::Move,
                vec![
                    removal,
                    Transition {
                        spot: spot_at(to),
                        before: None,
                        after: before,
                    },
                ],
            ),
            (_, None) => (Operation::Delete, vec![removal]),
        })
    }

    /// Finds a write's call and change: by the text that it adds, or as the one other change to
    /// that family.
    fn find_author(
        &self,
        process: usize,
        operation: Operation,
        transition: &Transition,
    ) -> Option<(usize, usize)> {
        let [before, after] = [&transition.before, &transition.after]
            .map(|state| state.as_deref().unwrap_or_default());
        let changes = || {
            let running = self
                .wave()
                .filter(|(_, call)| call.process == process && call.started_at.is_some());
            running.flat_map(|(index, call)| {
                (0..)
                    .zip(&call.intent.changes)
                    .map(move |(number, change)| ((index, number), change))
            })
        };
        let is_marked = |((call, number), change): &((usize, usize), &Change)| {
            change
                .marker()
                .is_some_and(|marker| after.contains(marker) && !before.contains(marker))
                && operation == Operation::Put
                && (change.action == Action::Create) == before.is_empty()
                && self
                    .ledger
                    .writes_of(*call)
                    .all(|write| write.change != *number)
        };

        let is_of_family = |(_, change): &(_, &Change)| {
            change.marker().is_none()
                && change
                    .family
                    .as_ref()
                    .is_none_or(|own| own == transition.family())
        };
        changes()
            .find(is_marked)
            .or_else(|| changes().find(is_of_family))
            .map(|(author, _)| author)
    }

    /// Finds the id of the call's change. A call may never get to tell it, so it is taken from the
    /// step that was saved for its first write.
    fn find_change_id(&self, call: usize, spot: &Spot) -> Option<String> {
        let conversation = &self.calls[call];
        let may_be_its_step = |step: &&SavedStep| {
            step.process == conversation.process
                && Some(step.at) > conversation.started_at
                && step.record.get("undoes").is_some() == conversation.intent.is_undo()
                && self
                    .calls
                    .iter()
                    .all(|other| other.change_id.as_ref() != Some(&step.change_id))
        };
        // A move by copy first writes to another calendar than its step names, and perhaps under
        // another name.
        let calendar = self.servers.calendar_id(spot.account, &spot.calendar);
        let fit = |step: &&SavedStep| {
            (
                step.name() == spot.name,
                step.record["calendar"] == calendar || step.record["destination"] == calendar,
            )
        };
        self.ledger
            .saved_steps
            .iter()
            .filter(may_be_its_step)
            .max_by_key(fit)
            .map(|step| step.change_id.clone())
    }
}
