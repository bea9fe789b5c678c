//! Carrying out a plan: under its locks, each step is saved to the history and then written.

use super::writer::{ReadBack, WriteFailure, Writer};
use super::{Operation, Planned, Reply, Write};
use crate::dav::DavError;
use crate::dav::object::Etag;
use crate::machine::account::Fetcher;
use crate::machine::error::{ErrorKind, Result, Written};
use crate::machine::history::{Action, History, Record, Recording, UndoStack};
use crate::machine::runtime::LockKey;
use std::rc::Rc;

const NOT_DELIVERED: &str = "The server reports that its notice did not reach everybody: get the entry, and tell \
    those with `delivery: \"failed\"` another way.";

pub struct Commit {
    pub fetcher: Fetcher,
    pub history: Option<Rc<History>>,
    pub undo_stack: Rc<UndoStack>,
}

impl Commit {
    pub async fn run(self, mut planned: Planned) -> Result<Reply> {
        let (steps, writer) =
            (std::mem::take(&mut planned.plan.steps), Writer::new(&self.fetcher, planned.discovery.product));
        if planned.lock.is_none() && !steps.is_empty() {
            let keys: Vec<_> = steps.iter().map(|step| LockKey::of(step.operation.place())).collect();
            planned.lock = Some(writer.early.port.lock(&keys).await?);
        }
        let (mut etags, mut change_id) = (Vec::new(), None);
        for step in &steps {
            let (etag, id) = self.apply(&writer, step, &mut planned).await?;
            etags.push(etag);
            change_id = id;
        }
        planned.into_reply(&etags, change_id)
    }

    /// Gives the entry's new ETag and the change's id.
    async fn apply(
        &self,
        writer: &Writer,
        step: &Write,
        planned: &mut Planned,
    ) -> Result<(Option<Etag>, Option<String>)> {
        let (port, operation) = (&self.fetcher.port, &step.operation);
        let before = operation.current().map(|current| current.bytes());
        let mut recording = match &self.history {
            Some(history) => Some(history.begin(&writer.early.port, record(step, planned), before).await?),
            None => None,
        };
        let etag = match writer.perform(step).await {
            Ok(etag) => etag,
            Err(failure) => return self.give_up(failure, recording).await,
        };
        let ReadBack { etag, stored, was_not_delivered } = writer.read_back(step, etag, recording.is_some()).await;
        planned.notes.extend(was_not_delivered.then(|| NOT_DELIVERED.to_owned()));
        if let Some((history, recording)) = self.history.as_ref().zip(recording.as_mut()) {
            self.undo_stack.push(recording.id(), planned.plan.undoes.as_ref());
            planned.notes.extend(recording.confirm(port, stored).await.err());
            history.tidy(port).await;
        }
        Ok((etag, recording.map(|recording| recording.id().to_owned())))
    }

    /// The history keeps a change unless it certainly did not happen.
    async fn give_up<T>(&self, failure: WriteFailure, recording: Option<Recording>) -> Result<T> {
        let change_id = recording.as_ref().map(|recording| recording.id().to_owned());
        // It is then the latest change, so that an undo settles it before it reaches an earlier one.
        let unsettled = |cause: String, written| {
            change_id.iter().for_each(|id| self.undo_stack.push(id, None));
            Err(ErrorKind::Dav.error(cause).after(written))
        };
        let refusal = match failure {
            WriteFailure::Unknown(cause) => return unsettled(cause, Written::Unknown { change_id: change_id.clone() }),
            WriteFailure::NotYet(cause) => return unsettled(cause.to_string(), Written::NotYet),
            WriteFailure::Refused(error) => error,
            WriteFailure::Unsupported(status) => DavError::Status(status).into(),
        };
        if let Some(recording) = recording {
            recording.discard(&self.fetcher.port).await;
        }
        Err(refusal)
    }
}

fn record(Write { kind, operation, .. }: &Write, planned: &Planned) -> Record {
    let (action, destination) = match operation {
        Operation::Create { .. } => (Action::Create, None),
        Operation::Replace { .. } => (Action::Edit, None),
        Operation::Delete { .. } => (Action::Delete, None),
        Operation::Move { to, .. } => (Action::Move, Some(to.calendar.id().to_owned())),
    };
    let mut record = Record::new(planned.discovery.identity(), action, *kind, operation.place());
    record.destination = destination;
    record.after = operation.result().map(|(_, bytes)| bytes.to_vec()).unwrap_or_default();
    record.undoes.clone_from(&planned.plan.undoes);
    record
}
