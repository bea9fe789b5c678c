//! Carrying out a plan: under its locks, each step is saved to the history and then written.
//!
//! CalDAV has no transactions. So all steps are checked first, and the first failure ends the plan.

use super::read_back::{Wanted, read_back};
use super::record::record_of;
use super::shortfall::Shortfall;
use super::writer::Writer;
use super::{Current, Manner, Planned, Progress, Stop, Write};
use crate::config::Config;
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;
use crate::machine::error::{Result, ToolError, Written};
use crate::machine::history::{ChangeId, History, Record, Recording, UndoStack};
use crate::machine::present::{Note, Reply};
use crate::machine::runtime::{LockKey, join, join_all};
use crate::message::message;
use std::rc::Rc;

const FAILED_WHILE_NOTIFYING: &str = "The server answered with an error, although the change is \
    stored. Other people's copies may have changed, or may not: check with them.";

/// What it takes to carry out one plan.
pub struct Commit {
    pub fetcher: Fetcher,
    pub history: Option<Rc<History>>,
    /// The changes of the client that has made the call.
    pub undo_stack: Rc<UndoStack>,
    pub config: Rc<Config>,
}

/// A step that was written.
struct Applied<'a> {
    /// The step of the plan, or its fallback if that was written instead.
    step: &'a Write,
    etag: Option<Etag>,
    recording: Option<Recording>,
    notes: Vec<String>,
}

impl Commit {
    /// Makes the writes. If only some are made, the reply says which, and is no error.
    pub async fn run(self, mut planned: Planned) -> Result<Reply> {
        let steps = std::mem::take(&mut planned.plan.steps);
        let Some(first) = steps.first() else {
            return Ok(planned.into_reply(&Progress::default(), None));
        };
        let writer = Writer::new(&self.fetcher);
        Self::check_all(&writer, &steps, &mut planned)
            .await
            .map_err(|error| self.fetcher.accounts.attribute(error))?;

        let change = self.new_change_id(&writer, first).await;
        if let Manner::Bulk { postponed } = planned.plan.manner {
            return self.run_bulk(planned, &steps, postponed, change).await;
        }
        let (mut applied, mut failure) = self
            .apply_all(&writer, &steps, &planned, change.as_ref())
            .await;
        let mut progress = Progress {
            done: applied
                .iter()
                .map(|one| one.etag.clone())
                .enumerate()
                .collect(),
            ..Progress::default()
        };
        if let Some(error) = failure {
            failure = Some(
                self.roll_back(&writer, &steps, &mut applied, &mut progress, error)
                    .await,
            );
        }
        let change_id = change.map(|change| change.id);
        if let Some(change_id) = &change_id {
            self.remember_as_latest(change_id, &planned, &progress, failure.as_ref());
        }

        if let Some(error) = failure {
            if progress.done.is_empty() {
                return Err(error);
            }
            let shortfall = Shortfall {
                steps: &steps,
                progress: &progress,
                stopped_at: applied.len(),
            };
            let error = shortfall.with_warning_of_doubles(error);
            if shortfall.is_half_a_split() {
                return Err(error.after_earlier_writes().recorded_as(change_id));
            }
            let how_far = self.config.render(&shortfall.describe(&error));
            planned.notes.insert(0, Note::fact(how_far));
            progress.stop = Some(Stop {
                step: applied.len(),
                reason: self.config.render(&error.with_outcome_of_a_step()),
            });
        }
        for note in applied.into_iter().flat_map(|one| one.notes) {
            planned.add_note(note);
        }
        if writer.exchange.has_failed_while_notifying.get() {
            planned.add_note(FAILED_WHILE_NOTIFYING.to_owned());
        }
        Ok(planned.into_reply(&progress, change_id))
    }

    /// Takes the locks, and checks all that the plan rests on. The first step is left out, because
    /// it is checked as it is written, and so are all the steps of a bulk plan.
    async fn check_all(writer: &Writer, steps: &[Write], planned: &mut Planned) -> Result<()> {
        if planned.lock.is_none() {
            let keys: Vec<_> = steps
                .iter()
                .map(|step| LockKey::Entry(step.operation.place().clone()))
                .collect();
            planned.lock = Some(writer.fetcher().port.lock(&keys).await?);
        }
        let places = steps.iter().flat_map(|step| step.operation.places());
        writer.fetcher().require_live_calendars(places).await?;
        for assumption in std::mem::take(&mut planned.plan.assumptions) {
            assumption(writer.fetcher().clone()).await?;
        }
        if let Manner::Bulk { .. } = planned.plan.manner {
            return Ok(());
        }
        let checks = steps.iter().skip(1).map(async |step| {
            let checked = writer.check(&step.operation).await;
            checked.map_err(|failure| failure.error.about(step.id()))
        });
        join_all(checks).await.into_iter().collect()
    }

    /// The id under which the history will keep the change, if there is a history.
    async fn new_change_id(&self, writer: &Writer, first: &Write) -> Option<ChangeId> {
        let history = self.history.as_ref()?;
        let (account, _) = self.fetcher.accounts.of(&first.operation.place().calendar);
        Some(
            history
                .new_id(&writer.fetcher().port, account.server_time())
                .await,
        )
    }

    /// Writes the steps in order, up to the first that fails.
    async fn apply_all<'a>(
        &self,
        writer: &Writer,
        steps: &'a [Write],
        planned: &Planned,
        change: Option<&ChangeId>,
    ) -> (Vec<Applied<'a>>, Option<ToolError>) {
        let mut applied = Vec::new();
        for (number, step) in steps.iter().enumerate() {
            let record = record_of(step, steps.len(), planned, self.config.caller);
            // Each step is read back while the next is written.
            let confirm_previous = self.confirm(applied.last_mut());
            let apply_next = self.apply(writer, step, record, change, number);
            let ((), outcome) = join(confirm_previous, apply_next).await;
            match outcome {
                Ok(step) => applied.push(step),
                Err(error) => return (applied, Some(error)),
            }
        }
        self.confirm(applied.last_mut()).await;
        (applied, None)
    }

    /// Saves the step with that number to the history, if there is one.
    pub(super) async fn save_step(
        &self,
        writer: &Writer,
        step: &Write,
        record: Record,
        change: Option<&ChangeId>,
        number: usize,
    ) -> Result<Option<Recording>> {
        let Some((history, change)) = self.history.as_ref().zip(change) else {
            return Ok(None);
        };
        let port = &writer.fetcher().port;
        let before = step.operation.current().map(Current::bytes);
        let recording = Recording::begin(port, history, change, number, record, before).await?;
        Ok(Some(recording))
    }

    /// Saves the step with that number to the history, and writes it. The history keeps the step
    /// unless it certainly did not happen.
    async fn apply<'a>(
        &self,
        writer: &Writer,
        mut step: &'a Write,
        record: Record,
        change: Option<&ChangeId>,
        number: usize,
    ) -> Result<Applied<'a>> {
        let recording = self.save_step(writer, step, record, change, number).await?;
        let mut outcome = writer.perform(step).await;
        let mut notes = Vec::new();
        if let (Err(failure), Some(fallback)) = (&outcome, &step.fallback)
            && failure.is_refusal_by_the_server()
        {
            step = &fallback.write;
            outcome = writer.perform(step).await;
            notes.push(fallback.note.to_owned());
        }
        let error = match outcome {
            Ok(etag) => {
                return Ok(Applied {
                    step,
                    etag,
                    recording,
                    notes,
                });
            }
            Err(failure) => self.fetcher.accounts.attribute(failure.error),
        };
        if let Some(recording) = recording
            && error.written == Written::Nothing
        {
            recording.discard(&self.fetcher.port).await;
        }
        Err(error.recorded_as(change.map(|change| change.id.clone())))
    }

    /// Reads a step back, and marks it as confirmed in the history.
    async fn confirm(&self, applied: Option<&mut Applied<'_>>) {
        let Some(applied) = applied else {
            return;
        };
        let wanted = match applied.recording {
            Some(_) => Wanted::EtagAndBytes,
            None => Wanted::Etag,
        };
        let found = read_back(&self.fetcher, applied.step, applied.etag.take(), wanted).await;
        applied.etag = found.etag;
        if let Some(note) = found.note {
            applied.notes.push(note.to_owned());
        }
        if let Some(recording) = &mut applied.recording
            && let Err(note) = recording.confirm(&self.fetcher.port, found.stored).await
        {
            applied.notes.push(note);
        }
    }

    /// Takes back the steps that took occurrences over from an entry which is now certain not to be
    /// written.
    ///
    /// Returns the `error` that has ended the plan, with the reason for each step that could not be
    /// taken back.
    async fn roll_back(
        &self,
        writer: &Writer,
        steps: &[Write],
        applied: &mut [Applied<'_>],
        progress: &mut Progress,
        mut error: ToolError,
    ) -> ToolError {
        let first_unwritten = match error.written {
            Written::Nothing => applied.len(),
            _ => applied.len() + 1,
        };
        for (number, one) in applied.iter_mut().enumerate().rev() {
            let Some(handover) = one.step.takes_from(&steps[first_unwritten..]) else {
                continue;
            };
            let operation = &one.step.operation;
            if let Err(failure) = writer
                .take_back(operation, one.etag.as_ref(), handover)
                .await
            {
                let cause = failure.error.message();
                error = error.and(message![one.step.id(), " could not be taken back: ", cause]);
                continue;
            }
            progress.done.remove(&number);
            let Some(recording) = one.recording.take() else {
                continue;
            };
            // The steps of a change are found by counting, so a gap would hide the later ones.
            if progress.done.keys().any(|&other| other > number) {
                recording.mark_as_taken_back(&self.fetcher.port).await;
            } else {
                recording.discard(&self.fetcher.port).await;
            }
        }
        error
    }

    /// Updates what an undo without an id means for this client.
    fn remember_as_latest(
        &self,
        change_id: &str,
        planned: &Planned,
        progress: &Progress,
        failure: Option<&ToolError>,
    ) {
        match (failure, &planned.plan.undoes) {
            (None, undoes) => self.undo_stack.push(change_id, undoes.as_ref()),
            // After an undo that failed, the next one tries the same change again.
            (Some(_), Some(_)) => {}
            // A change of unknown outcome is the latest too, so that an undo settles it before it
            // reaches an earlier one.
            (Some(error), None) => {
                if !progress.done.is_empty() || error.written != Written::Nothing {
                    self.undo_stack.push(change_id, None);
                }
            }
        }
    }
}
