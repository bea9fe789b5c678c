//! Carrying out a plan: under its locks, each step is saved to the history and then written.
//!
//! CalDAV has no transactions. So all steps are checked first, and the first failure ends the plan.

use super::writer::{ReadBack, WriteFailure, Writer};
use super::{Operation, Planned, Progress, Reply, Write};
use crate::dav::DavError;
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, ToolError, Written};
use crate::machine::history::{Action, History, Record, Recording, UndoStack};
use crate::machine::runtime::{LockKey, join, join_all};
use std::rc::Rc;

const NOT_DELIVERED: &str = "The server reports that its notice did not reach everybody: get the entry, and tell \
    those with `delivery: \"failed\"` another way.";

pub struct Commit {
    pub fetcher: Fetcher,
    pub history: Option<Rc<History>>,
    pub undo_stack: Rc<UndoStack>,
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
        if steps.is_empty() {
            return planned.into_reply(&Progress::default(), None);
        }
        let writer = Writer::new(&self.fetcher);
        if planned.lock.is_none() {
            let keys: Vec<_> = steps.iter().map(|step| LockKey::of(step.operation.place())).collect();
            planned.lock = Some(writer.early.port.lock(&keys).await?);
        }
        // The first is checked as it is written.
        for (step, check) in
            steps[1..].iter().zip(join_all(steps[1..].iter().map(|step| writer.check(&step.operation))).await)
        {
            check.map_err(|failure| explain(failure, None).about(&step.id()))?;
        }

        let change_id = self.history.as_ref().map(|history| history.new_id(&self.fetcher.port));
        let (mut applied, mut failure) = (Vec::<Applied>::new(), None);
        for number in 0..=steps.len() {
            let next = async {
                let step = steps.get(number)?;
                Some(self.apply(&writer, step, record(step, &planned, steps.len()), change_id.as_deref(), number).await)
            };
            // Each step is read back while the next is written.
            match join(self.confirm(&writer, applied.last_mut()), next).await.1 {
                Some(Ok(step)) => applied.push(step),
                Some(Err(error)) => {
                    failure = Some(error);
                    break;
                }
                None => break,
            }
        }

        let mut progress =
            Progress { done: applied.iter().map(|one| one.etag.clone()).enumerate().collect(), stop: None };
        if let Some(error) = &failure {
            let unwritten = &steps[applied.len() + usize::from(error.written != Written::Nothing)..];
            self.take_back(&writer, &mut applied, unwritten, &mut progress).await;
        }
        let undoes = planned.plan.undoes.as_ref();
        // A change of unknown outcome is the latest too, so that an undo settles it before it reaches an earlier one.
        match (&change_id, &failure) {
            (Some(id), None) => self.undo_stack.push(id, undoes),
            (Some(_), Some(_)) if !progress.done.is_empty() && undoes.is_some() => {}
            (Some(id), Some(error)) if !progress.done.is_empty() || error.written != Written::Nothing => {
                self.undo_stack.push(id, None);
            }
            _ => {}
        }
        match failure {
            Some(error) if progress.done.is_empty() => return Err(error),
            Some(error) => {
                let stopped_at = applied.len();
                planned.notes.insert(0, how_far(&steps, &progress, stopped_at, &error));
                progress.stop = Some((stopped_at, error.with_outcome_of_a_step()));
            }
            None => {}
        }
        for note in applied.into_iter().flat_map(|one| one.notes) {
            planned.notes.extend(Some(note).filter(|note| !planned.notes.contains(note)));
        }
        if let Some(history) = &self.history {
            history.tidy(&self.fetcher.port).await;
        }
        planned.into_reply(&progress, change_id)
    }

    /// The history keeps a step unless it certainly did not happen.
    async fn apply<'a>(
        &self,
        writer: &Writer,
        step: &'a Write,
        record: Record,
        change_id: Option<&str>,
        number: usize,
    ) -> Result<Applied<'a>> {
        let before = step.operation.current().map(|current| current.bytes());
        let recording = match change_id {
            Some(id) => Some(Recording::begin(&writer.early.port, (id, number), record, before).await?),
            None => None,
        };
        let error = match writer.perform(step).await {
            Ok(etag) => return Ok(Applied { step, etag, recording, notes: Vec::new() }),
            Err(failure) => explain(failure, change_id),
        };
        if let Some(recording) = recording.filter(|_| error.written == Written::Nothing) {
            recording.discard(&self.fetcher.port).await;
        }
        Err(error)
    }

    async fn confirm(&self, writer: &Writer, applied: Option<&mut Applied<'_>>) {
        let Some(Applied { step, etag, recording, notes }) = applied else { return };
        let ReadBack { etag: new_etag, stored, was_not_delivered } =
            writer.read_back(step, etag.take(), recording.is_some()).await;
        *etag = new_etag;
        notes.extend(was_not_delivered.then(|| NOT_DELIVERED.to_owned()));
        if let Some(recording) = recording {
            notes.extend(recording.confirm(&self.fetcher.port, stored).await.err());
        }
    }

    /// Removes what was created for a write that is now certain not to happen.
    async fn take_back(
        &self,
        writer: &Writer,
        applied: &mut [Applied<'_>],
        unwritten: &[Write],
        progress: &mut Progress,
    ) {
        let is_unwritten =
            |place| unwritten.iter().any(|step| LockKey::of(step.operation.place()) == LockKey::of(place));
        for (number, one) in applied.iter_mut().enumerate().rev() {
            if one.step.depends_on.as_ref().is_some_and(is_unwritten)
                && writer.take_back(&one.step.operation).await.is_some()
            {
                progress.done.remove(&number);
                if let Some(recording) = one.recording.take() {
                    recording.withdraw(&self.fetcher.port, progress.done.keys().all(|&other| other < number)).await;
                }
            }
        }
    }
}

fn explain(failure: WriteFailure, change_id: Option<&str>) -> ToolError {
    match failure {
        WriteFailure::Unknown(cause) => {
            ErrorKind::Dav.error(cause).after(Written::Unknown { change_id: change_id.map(str::to_owned) })
        }
        WriteFailure::NotYet(cause) => ToolError::from(cause).after(Written::NotYet),
        WriteFailure::Refused(error) => error,
        WriteFailure::Unsupported(status) => DavError::Status(status).into(),
    }
}

fn how_far(steps: &[Write], progress: &Progress, stopped_at: usize, error: &ToolError) -> String {
    let applied: Vec<_> = progress.done.keys().map(|&number| steps[number].id()).collect();
    format!(
        "Only {} of {} writes were made. It stopped at {}: {} Written: {}.",
        applied.len(),
        steps.len(),
        steps.get(stopped_at).map(Write::id).unwrap_or_default(),
        error.with_outcome_of_a_step(),
        applied.join(", ")
    )
}

fn record(Write { kind, operation, .. }: &Write, planned: &Planned, steps: usize) -> Record {
    let (action, destination) = match operation {
        Operation::Create { .. } => (Action::Create, None),
        Operation::Replace { .. } => (Action::Edit, None),
        Operation::Delete { .. } => (Action::Delete, None),
        Operation::Move { to, .. } => (Action::Move, Some(&to.calendar)),
    };
    let (_, discovery) = planned.accounts.of(&operation.place().calendar);
    let mut record = Record::new(discovery.identity(), action, *kind, operation.place());
    record.destination = destination.map(|calendar| calendar.id().to_owned());
    record.destination_account =
        destination.map(|calendar| planned.accounts.of(calendar).1.identity()).filter(|other| *other != record.account);
    record.after = operation.result().map(|(_, bytes)| bytes.to_vec()).unwrap_or_default();
    record.undoes.clone_from(&planned.plan.undoes);
    record.of_a_call(planned.tool, steps)
}
