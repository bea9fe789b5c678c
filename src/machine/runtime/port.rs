//! How the `async fn` inside a machine asks for things. There is no executor and no waker:
//! the machine is polled again whenever anything has happened.

use super::{FileRequest, FileResult, Lock, LockKey, RequestId, Runtime, Timestamp};
use crate::dav::{DavError, Failure, Request, Response};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

pub enum Outgoing {
    Http(Request),
    File(FileRequest),
    Cache(FileRequest),
}

pub enum Answer {
    Http(Result<Response, Failure>),
    File(FileResult),
    /// The request had not left yet, and its sender is to decide anew.
    HandedBack,
}

#[derive(Default)]
pub struct Mailbox {
    pub now: Timestamp,
    pub outbox: VecDeque<(RequestId, Outgoing)>,
    /// The requests that are awaited, with their answers once these have come.
    pub open: BTreeMap<RequestId, Option<Answer>>,
    /// The earliest deadline of whatever was waiting at the last poll.
    pub wake_at: Option<Timestamp>,
    issued: u64,
}

#[derive(Clone)]
pub struct Port {
    pub runtime: Rc<Runtime>,
    mailbox: Rc<RefCell<Mailbox>>,
    deadline: Timestamp,
}

impl Port {
    pub fn new(runtime: Rc<Runtime>, mailbox: Rc<RefCell<Mailbox>>, deadline: Timestamp) -> Self {
        Self {
            runtime,
            mailbox,
            deadline,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.mailbox.borrow().now
    }

    /// For dates and stamps. Waiting goes by [`Port::now`].
    pub fn wall_clock(&self) -> Timestamp {
        self.now().plus_millis(self.runtime.skew.get())
    }

    /// The same port, giving up after that long at the latest.
    #[must_use]
    pub fn for_at_most(&self, millis: i64) -> Self {
        Self {
            deadline: self.deadline.min(self.now().plus_millis(millis)),
            ..self.clone()
        }
    }

    /// The same port, giving up early enough to leave that long for what follows.
    #[must_use]
    pub fn reserving(&self, millis: i64) -> Self {
        Self {
            deadline: self.deadline.plus_millis(-millis),
            ..self.clone()
        }
    }

    /// Asks for another poll without any news, if this one does not end the work.
    pub fn poll_again(&self) {
        let mut mailbox = self.mailbox.borrow_mut();
        mailbox.wake_at = Some(mailbox.now);
    }

    pub fn is_out_of_time(&self) -> bool {
        self.now() >= self.deadline
    }

    /// Waits until `ready` gives a value. `None` at the deadline.
    pub async fn wait<T>(&self, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
        poll_fn(|_| {
            let value = ready();
            let mut mailbox = self.mailbox.borrow_mut();
            if value.is_some() || mailbox.now >= self.deadline {
                return Poll::Ready(value);
            }
            mailbox.wake_at = Some(
                mailbox
                    .wake_at
                    .map_or(self.deadline, |other| other.min(self.deadline)),
            );
            Poll::Pending
        })
        .await
    }

    /// Calls are polled in the order they came, so they get their locks in that order too.
    pub async fn lock(&self, keys: &[LockKey]) -> Result<Lock, DavError> {
        self.wait(|| self.runtime.locks.try_lock(keys))
            .await
            .ok_or(DavError::Transport(Failure::Timeout))
    }

    pub async fn sleep(&self, millis: i64) {
        self.for_at_most(millis).wait(|| None::<()>).await;
    }

    /// `None` if it was handed back unsent.
    pub async fn http(&self, request: Request) -> Option<Result<Response, Failure>> {
        if request.method.is_write() && self.is_out_of_time() {
            return Some(Err(Failure::NotSent));
        }
        match self.exchange(Outgoing::Http(request)).await {
            Some(Answer::Http(result)) => Some(result),
            Some(Answer::HandedBack) => None,
            _ => Some(Err(Failure::Timeout)),
        }
    }

    /// In the history directory.
    pub async fn file(&self, request: FileRequest) -> FileResult {
        match self.exchange(Outgoing::File(request)).await {
            Some(Answer::File(result)) => result,
            _ => FileResult::Failed("the disk did not answer in time".to_owned()),
        }
    }

    /// The content of a file in the cache directory, if that comes soon.
    pub async fn cached(&self, name: String) -> Option<Vec<u8>> {
        const MILLIS_TO_LOAD: i64 = 5_000;
        match self
            .for_at_most(MILLIS_TO_LOAD)
            .exchange(Outgoing::Cache(FileRequest::Load { name }))
            .await?
        {
            Answer::File(FileResult::Content(content)) => Some(content),
            _ => None,
        }
    }

    /// Gives `None`, and drops the work, at the time that `limit` names. That is asked anew at each poll.
    pub async fn within<T>(
        &self,
        limit: impl Fn() -> Option<Timestamp>,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        let mut work = pin!(work);
        poll_fn(|context| {
            if let Poll::Ready(value) = work.as_mut().poll(context) {
                return Poll::Ready(Some(value));
            }
            let limit = limit();
            let mut mailbox = self.mailbox.borrow_mut();
            match limit {
                Some(limit) if limit <= mailbox.now => return Poll::Ready(None),
                limit => mailbox.wake_at = mailbox.wake_at.into_iter().chain(limit).min(),
            }
            Poll::Pending
        })
        .await
    }

    async fn exchange(&self, effect: Outgoing) -> Option<Answer> {
        let id = {
            let mut mailbox = self.mailbox.borrow_mut();
            if mailbox.now >= self.deadline {
                return None;
            }
            mailbox.issued += 1;
            let id = RequestId(mailbox.issued);
            mailbox.open.insert(id, None);
            mailbox.outbox.push_back((id, effect));
            id
        };
        let _awaited = Awaited(&self.mailbox, id);
        self.wait(|| self.mailbox.borrow_mut().open.get_mut(&id)?.take())
            .await
    }
}

/// A request is open for as long as this lives, so one whose branch is dropped no longer waits to be sent.
struct Awaited<'a>(&'a RefCell<Mailbox>, RequestId);

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.0.borrow_mut().open.remove(&self.1);
    }
}

/// Runs the branches side by side, always polling them in order. The usual combinators rely on wakers.
pub async fn join_all<F: Future>(branches: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    let mut branches: Vec<_> = branches
        .into_iter()
        .map(|branch| (Box::pin(branch), None))
        .collect();
    poll_fn(|context| {
        for (branch, output) in branches.iter_mut().filter(|(_, output)| output.is_none()) {
            if let Poll::Ready(value) = branch.as_mut().poll(context) {
                *output = Some(value);
            }
        }
        if branches.iter().all(|(_, output)| output.is_some()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
    branches
        .into_iter()
        .filter_map(|(_, output)| output)
        .collect()
}

/// As [`join_all`], for two of different types.
pub async fn join<A, B>(one: impl Future<Output = A>, other: impl Future<Output = B>) -> (A, B) {
    let (mut one, mut other, mut outputs) = (pin!(one), pin!(other), (None, None));
    poll_fn(|context| {
        let ready = |poll| {
            if let Poll::Ready(value) = poll {
                Some(value)
            } else {
                None
            }
        };
        outputs.0 = outputs
            .0
            .take()
            .or_else(|| ready(one.as_mut().poll(context)));
        let ready = |poll| {
            if let Poll::Ready(value) = poll {
                Some(value)
            } else {
                None
            }
        };
        outputs.1 = outputs
            .1
            .take()
            .or_else(|| ready(other.as_mut().poll(context)));
        match std::mem::take(&mut outputs) {
            (Some(one), Some(other)) => Poll::Ready((one, other)),
            pending => {
                outputs = pending;
                Poll::Pending
            }
        }
    })
    .await
}
