//! Carrying out a plan of many steps that have nothing to do with each other, as an import has.
//!
//! A step that the server refuses is passed over. The rest stop when the time is up, when the
//! process is told to end, or when the fault is not one entry's. All that was written by then is
//! one change in the history.

use super::exchange::WriteFailure;
use super::read_back::{Wanted, read_back};
use super::record::record_of;
use super::writer::{TIME_TO_READ_AGAIN, Writer};
use super::{Commit, Planned, Progress, Stop, Write};
use crate::config::Caller;
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, Written};
use crate::machine::history::{ChangeId, Recording};
use crate::machine::present::Reply;
use crate::machine::runtime::join;
use std::time::Duration;

/// How long a command allows each step. No host waits for it, so the whole has no limit.
const TIME_FOR_A_STEP: Duration = Duration::from_secs(55);
/// The least time with which a step is begun, beside that for finding out what became of it.
const TIME_TO_BEGIN: Duration = Duration::from_secs(4);
/// Some servers answer an entry that they cannot parse with status 500. After so many such answers
/// in a row, the fault is taken to be the server's.
const MAX_SERVER_ERRORS: usize = 5;

/// A step that was written, and is still to be marked so in the history.
struct Unconfirmed<'a> {
    step: &'a Write,
    etag: Option<Etag>,
    recording: Recording,
}

/// One bulk plan while it is carried out.
struct BulkRun<'a> {
    commit: &'a Commit,
    planned: &'a Planned,
    change: Option<ChangeId>,
    /// How many steps the change would have if it were complete.
    size: usize,
    /// How many steps the history has. They are numbered without gaps, since that is how they are
    /// found again.
    recorded: usize,
}

impl Commit {
    /// Makes the writes. `postponed` counts the further ones that there was no time to plan.
    pub(super) async fn run_bulk(
        self,
        mut planned: Planned,
        steps: &[Write],
        postponed: usize,
        change: Option<ChangeId>,
    ) -> Result<Reply> {
        let mut run = BulkRun {
            commit: &self,
            planned: &planned,
            change,
            size: steps.len() + postponed,
            recorded: 0,
        };
        let progress = run.write_all(steps).await;
        let is_complete = progress.done.len() == run.size;
        let change_id = run
            .change
            .filter(|_| run.recorded > 0)
            .map(|change| change.id);
        match (&change_id, &planned.plan.undoes) {
            // After an undo that has left something, the next one goes on with the same change.
            (Some(_), Some(_)) if !is_complete => {}
            (Some(id), undoes) => self.undo_stack.push(id, undoes.as_ref()),
            (None, _) => {}
        }
        // An import names each entry that was refused in its result, and an undo has no such list.
        if planned.plan.undoes.is_some()
            && let Some((&number, reason)) = progress.refused.first_key_value()
        {
            let (count, first) = (progress.refused.len(), steps[number].id());
            planned.add_note(format!(
                "Writes refused: {count}. The first was to {first}: {reason}"
            ));
        }
        if let Some(stop) = &progress.stop {
            planned.add_note(format!(
                "It stopped after {} of {} writes. {} Repeat it to go on from there.",
                progress.done.len(),
                steps.len(),
                stop.reason
            ));
        }
        Ok(planned.into_reply(&progress, change_id))
    }
}

impl BulkRun<'_> {
    async fn write_all(&mut self, steps: &[Write]) -> Progress {
        let (commit, mut progress) = (self.commit, Progress::default());
        let mut previous = None;
        let mut server_errors = 0;
        for (number, step) in steps.iter().enumerate() {
            let fetcher = self.fetcher_for_a_step();
            if let Some(reason) = reason_to_pause(&fetcher) {
                progress.stop = Some(Stop {
                    step: number,
                    reason: reason.to_owned(),
                });
                break;
            }
            fetcher
                .port
                .report(format!("Writing entry {} of {}", number + 1, steps.len()));
            // Each step is read back while the next is written.
            let confirm_previous = confirm(&fetcher, previous.take());
            let failure = match join(confirm_previous, self.write(&fetcher, step)).await.1 {
                Ok(unconfirmed) => {
                    (previous, server_errors) = (unconfirmed, 0);
                    progress.done.insert(number, None);
                    continue;
                }
                Err(failure) => failure,
            };
            server_errors += usize::from(failure.status == Some(500));
            let goes_on = concerns_one_entry(&failure) && server_errors < MAX_SERVER_ERRORS;
            let error = fetcher.accounts.attribute(failure.error);
            if goes_on {
                progress
                    .refused
                    .insert(number, commit.config.render(&error.message()));
            } else {
                progress.stop = Some(Stop {
                    step: number,
                    reason: commit.config.render(&error.with_outcome_of_a_step()),
                });
                break;
            }
        }
        confirm(&self.fetcher_for_a_step(), previous).await;
        progress
    }

    fn fetcher_for_a_step(&self) -> Fetcher {
        let fetcher = &self.commit.fetcher;
        match self.commit.config.caller {
            Caller::Host => fetcher.clone(),
            Caller::Command => fetcher.on(fetcher.port.renewed(TIME_FOR_A_STEP)),
        }
    }

    /// Saves the step to the history, if there is one, and writes it. The history keeps the step
    /// unless it certainly did not happen.
    async fn write<'a>(
        &mut self,
        fetcher: &Fetcher,
        step: &'a Write,
    ) -> Result<Option<Unconfirmed<'a>>, WriteFailure> {
        let (commit, writer) = (self.commit, Writer::new(fetcher));
        let record = record_of(step, self.size, self.planned, commit.config.caller);
        let recording = commit
            .save_step(&writer, step, record, self.change.as_ref(), self.recorded)
            .await?;
        let outcome = writer.perform(step).await;
        let Some(recording) = recording else {
            return outcome.map(|_| None);
        };
        if outcome.as_ref().is_err_and(WriteFailure::is_certain) {
            recording.discard(&fetcher.port).await;
            return outcome.map(|_| None);
        }
        self.recorded += 1;
        outcome.map(|etag| {
            Some(Unconfirmed {
                step,
                etag,
                recording,
            })
        })
    }
}

/// Reads a step back, and marks it as confirmed in the history.
async fn confirm(fetcher: &Fetcher, written: Option<Unconfirmed<'_>>) {
    if let Some(mut written) = written {
        let found = read_back(fetcher, written.step, written.etag, Wanted::EtagAndBytes).await;
        // A step that stays unconfirmed can be undone all the same.
        _ = written.recording.confirm(&fetcher.port, found.stored).await;
    }
}

/// Why no further step is to be begun, if that is so.
fn reason_to_pause(fetcher: &Fetcher) -> Option<&'static str> {
    let port = fetcher.port.reserving(TIME_TO_READ_AGAIN + TIME_TO_BEGIN);
    if port.runtime.is_closing.get() {
        Some("It was interrupted.")
    } else {
        port.is_out_of_time()
            .then_some("The time for one call was up.")
    }
}

/// Whether a failure says nothing about the chances of the other steps.
fn concerns_one_entry(failure: &WriteFailure) -> bool {
    match failure.status {
        Some(status) => matches!(status, 400..=500),
        None => {
            failure.error.written == Written::Nothing && failure.error.kind == ErrorKind::Conflict
        }
    }
}
