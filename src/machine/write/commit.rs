//! Carrying out a plan: under its locks, each step is saved to the history and then written.
//!
//! CalDAV has no transactions. So all steps are checked first, and the first failure ends the plan.

use super::read_back::{ReadBack, read_back};
use super::writer::Writer;
use super::{Operation, Planned, Progress, Write};
use crate::config::{Caller, Config};
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, ToolError, Written};
use crate::machine::history::{
    Action, ChangeId, History, OtherHalf, Record, Recording, UndoStack, Version,
};
use crate::machine::present::{Note, Reply};
use crate::machine::runtime::{LockKey, join, join_all};
use crate::message::{Message, message};
use std::rc::Rc;

const FAILED_WHILE_NOTIFYING: &str = "The server answered with an error, although the change is stored. Other \
    people's copies may have changed, or may not: check with them.";

const MAY_BE_DOUBLED: &str = "One half of the series was written and the other not, so some occurrences may be there \
    twice until the change is undone.";

pub struct Commit {
    pub fetcher: Fetcher,
    pub history: Option<Rc<History>>,
    pub undo_stack: Rc<UndoStack>,
    pub config: Rc<Config>,
}

/// A step that was written.
struct Applied<'a> {
    step: &'a Write,
    etag: Option<Etag>,
    recording: Option<Recording>,
    notes: Vec<String>,
}

impl Commit {
    pub async fn run(self, mut planned: Planned) -> Result<Reply> {
        let steps = std::mem::take(&mut planned.plan.steps);
        let Some(first) = steps.first() else {
            return Ok(planned.into_reply(&Progress::default(), None));
        };
        let writer = Writer::new(&self.fetcher);
        Self::check_all(&writer, &steps, &mut planned)
            .await
            .map_err(|error| self.fetcher.accounts.attribute(error))?;

        let server_time = self
            .fetcher
            .accounts
            .of(&first.operation.place().calendar)
            .0
            .server_time();
        let change = match &self.history {
            Some(history) => Some(history.new_id(&writer.fetcher().port, server_time).await),
            None => None,
        };
        let (mut applied, failure) = self
            .apply_all(&writer, &steps, &planned, change.as_ref())
            .await;
        let mut progress = Progress {
            done: applied
                .iter()
                .map(|one| one.etag.clone())
                .enumerate()
                .collect(),
            stop: None,
        };
        if let Some(error) = &failure {
            let unwritten =
                &steps[applied.len() + usize::from(error.written != Written::Nothing)..];
            self.take_back(&writer, &mut applied, unwritten, &mut progress)
                .await;
        }
        if let Some(change) = &change {
            self.remember_as_latest(&change.id, &planned, &progress, failure.as_ref());
        }
        match failure {
            Some(error) if progress.done.is_empty() => return Err(error),
            Some(error) => {
                let stopped_at = applied.len();
                let doubling = count_doubling(&steps, &progress);
                let error = if doubling == 0 {
                    error
                } else {
                    error.and(MAY_BE_DOUBLED)
                };
                // A split whose old series was not cut has achieved nothing that was asked for.
                if doubling == progress.done.len() && steps.len() == 2 {
                    return Err(error
                        .after_earlier_writes()
                        .recorded_as(change.map(|change| change.id)));
                }
                planned.notes.insert(
                    0,
                    Note::fact(
                        self.config
                            .render(&how_far(&steps, &progress, stopped_at, &error)),
                    ),
                );
                progress.stop = Some((
                    stopped_at,
                    self.config.render(&error.with_outcome_of_a_step()),
                ));
            }
            None => {}
        }
        let doubt = writer
            .exchange
            .has_failed_while_notifying
            .get()
            .then(|| FAILED_WHILE_NOTIFYING.to_owned());
        for note in applied
            .into_iter()
            .flat_map(|one| one.notes)
            .chain(doubt)
            .map(Note::fact)
        {
            planned
                .notes
                .extend(Some(note).filter(|note| !planned.notes.contains(note)));
        }
        Ok(planned.into_reply(&progress, change.map(|change| change.id)))
    }

    /// Takes the locks, and checks all that the plan rests on. The first step is checked as it is written.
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
        let checks = steps.iter().skip(1).map(async |step| {
            writer
                .check(&step.operation)
                .await
                .map_err(|failure| failure.error.about(step.id()))
        });
        join_all(checks).await.into_iter().collect()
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
            let record = self.record(step, planned, steps.len());
            // Each step is read back while the next is written.
            match join(
                self.confirm(applied.last_mut()),
                self.apply(writer, step, record, change, number),
            )
            .await
            .1
            {
                Ok(step) => applied.push(step),
                Err(error) => return (applied, Some(error)),
            }
        }
        self.confirm(applied.last_mut()).await;
        (applied, None)
    }

    /// The history keeps a step unless it certainly did not happen.
    async fn apply<'a>(
        &self,
        writer: &Writer,
        mut step: &'a Write,
        record: Record,
        change: Option<&ChangeId>,
        number: usize,
    ) -> Result<Applied<'a>> {
        let before = step.operation.current().map(|current| current.bytes());
        let recording = match self.history.as_ref().zip(change) {
            Some((history, change)) => Some(
                Recording::begin(
                    &writer.fetcher().port,
                    history,
                    (change, number),
                    record,
                    before,
                )
                .await?,
            ),
            None => None,
        };
        let (mut outcome, mut notes) = (writer.perform(step).await, Vec::new());
        let is_refused = outcome.as_ref().is_err_and(|failure| {
            failure.is_certain() && failure.error.kind == ErrorKind::Dav && failure.status.is_some()
        });
        if let Some((fallback, note)) = step.fallback.as_ref().filter(|_| is_refused) {
            (step, outcome) = (fallback, writer.perform(fallback).await);
            notes.push((*note).to_owned());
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
        if let Some(recording) = recording.filter(|_| error.written == Written::Nothing) {
            recording.discard(&self.fetcher.port).await;
        }
        Err(error.recorded_as(change.map(|change| change.id.clone())))
    }

    async fn confirm(&self, applied: Option<&mut Applied<'_>>) {
        let Some(Applied {
            step,
            etag,
            recording,
            notes,
        }) = applied
        else {
            return;
        };
        let ReadBack {
            etag: new_etag,
            stored,
            note,
        } = read_back(&self.fetcher, step, etag.take(), recording.is_some()).await;
        *etag = new_etag;
        notes.extend(note.map(str::to_owned));
        if let Some(recording) = recording {
            notes.extend(recording.confirm(&self.fetcher.port, stored).await.err());
        }
    }

    /// Reverses the steps that took occurrences over from an entry which is now certain not to be written.
    async fn take_back(
        &self,
        writer: &Writer,
        applied: &mut [Applied<'_>],
        unwritten: &[Write],
        progress: &mut Progress,
    ) {
        for (number, one) in applied.iter_mut().enumerate().rev() {
            let Some(handover) = one.step.takes_from(unwritten.iter()) else {
                continue;
            };
            if let Err(failure) = writer
                .take_back(&one.step.operation, one.etag.as_ref(), handover)
                .await
            {
                let id = one.step.id();
                one.notes.push(format!(
                    "{id} could not be taken back, so some occurrences may be there twice. {}",
                    failure.error
                ));
                continue;
            }
            progress.done.remove(&number);
            if let Some(recording) = one.recording.take() {
                recording
                    .withdraw(
                        &self.fetcher.port,
                        progress.done.keys().all(|&other| other < number),
                    )
                    .await;
            }
        }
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
            // A change of unknown outcome is the latest too, so that an undo settles it before it reaches an earlier one.
            (Some(error), None)
                if !progress.done.is_empty() || error.written != Written::Nothing =>
            {
                self.undo_stack.push(change_id, None);
            }
            (Some(_), None) => {}
        }
    }

    fn record(&self, step: &Write, planned: &Planned, steps: usize) -> Record {
        let operation = &step.operation;
        let (action, destination) = match operation {
            Operation::Create { .. } => (Action::Create, None),
            Operation::Replace { .. } => (Action::Edit, None),
            Operation::Delete { .. } => (Action::Delete, None),
            Operation::Move { to, .. } => (Action::Move, Some(&to.calendar)),
        };
        let (_, discovery) = planned.accounts.of(&operation.place().calendar);
        let mut record = Record::new(discovery.identity(), action, step.kind, operation.place());
        record.destination = destination.map(|calendar| calendar.id().to_owned());
        record.destination_account = destination
            .map(|calendar| planned.accounts.of(calendar).1.identity())
            .filter(|other| *other != record.account);
        record.after = operation
            .result()
            .map(|(_, bytes)| bytes.to_vec())
            .unwrap_or_default();
        record.undoes.clone_from(&planned.plan.undoes);
        record.by_command = self.config.caller == Caller::Command;
        record.announcements = step.announcements.iter().cloned().map(Version).collect();
        record.duplicates = step.duplicates;
        let other_half = step
            .handover
            .as_ref()
            .filter(|handover| handover.other.calendar.id() == record.calendar);
        record.other_half = other_half.map(|handover| OtherHalf {
            name: handover.other.name().encoded().to_owned(),
            bytes: handover.others_bytes.clone(),
            direction: handover.direction,
        });
        record.of_a_call(planned.tool, steps)
    }
}

/// How many steps were made and took occurrences over from an entry whose own step was not.
fn count_doubling(steps: &[Write], progress: &Progress) -> usize {
    let unmade = || {
        steps
            .iter()
            .zip(0..)
            .filter(|(_, number)| !progress.done.contains_key(number))
            .map(|(step, _)| step)
    };
    progress
        .done
        .keys()
        .filter(|&&number| steps[number].takes_from(unmade()).is_some())
        .count()
}

fn how_far(steps: &[Write], progress: &Progress, stopped_at: usize, error: &ToolError) -> Message {
    let applied: Vec<_> = progress
        .done
        .keys()
        .map(|&number| steps[number].id())
        .collect();
    let stopped_at = steps.get(stopped_at).map(Write::id).unwrap_or_default();
    message![
        format!(
            "Only {} of {} writes were made. ",
            applied.len(),
            steps.len()
        ),
        format!("It stopped at {stopped_at}: "),
        error.with_outcome_of_a_step(),
        format!(" Written: {}.", applied.join(", ")),
    ]
}
