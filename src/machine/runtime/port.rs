//! How the `async fn` inside a machine asks for things.
//!
//! There is no executor and no waker: the machine is polled again whenever anything has happened.

use super::{FileRequest, FileResult, Lock, LockKey, RequestId, Runtime, Tick, Timestamp};
use crate::dav::{DavError, Failure, Request, Response};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

/// Something that a machine wants the driver to do.
pub enum Outgoing {
    Http(Request),
    /// A request to the history directory.
    File(FileRequest),
    /// A request to the cache directory.
    Cache(FileRequest),
}

/// What came of an [`Outgoing`].
pub enum Answer {
    Http(Result<Response, Failure>),
    File(FileResult),
    /// The request had not left yet, and its sender is to decide anew whether to send it.
    HandedBack,
}

/// What a machine's ports and its stepper pass to each other.
#[derive(Default)]
pub struct Mailbox {
    pub now: Timestamp,
    pub outbox: VecDeque<(RequestId, Outgoing)>,
    /// The requests that are awaited, with their answers once these have come.
    pub open: BTreeMap<RequestId, Option<Answer>>,
    /// The earliest deadline of whatever was waiting at the last poll.
    pub wake_at: Option<Timestamp>,
    /// How far the work has got, if it is long enough to say.
    pub progress: Option<String>,
    last_id: u64,
}

impl Mailbox {
    /// Asks for a poll at that time, unless an earlier one has been asked for.
    fn wake_by(&mut self, time: Timestamp) {
        self.wake_at = Some(self.wake_at.map_or(time, |other| other.min(time)));
    }
}

/// A machine's way to the clock, the network, the disk and the locks. Every wait ends at the
/// port's deadline.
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

    /// The time on the steady clock, by which all waiting goes.
    pub fn now(&self) -> Timestamp {
        self.mailbox.borrow().now
    }

    /// The time on the wall clock, for dates and stamps. It may jump.
    pub fn wall_clock(&self) -> Timestamp {
        self.runtime.wall_clock(self.now())
    }

    /// The tick of the input that is being handled.
    pub fn tick(&self) -> Tick {
        self.runtime.tick()
    }

    /// The same port, giving up after that long at the latest.
    #[must_use]
    pub fn for_at_most(&self, duration: Duration) -> Self {
        Self {
            deadline: self.deadline.min(self.now() + duration),
            ..self.clone()
        }
    }

    /// The same port, giving up early enough to leave that long for what follows.
    #[must_use]
    pub fn reserving(&self, duration: Duration) -> Self {
        Self {
            deadline: self.deadline - duration,
            ..self.clone()
        }
    }

    /// The same port with a new deadline, that long from now.
    #[must_use]
    pub fn renewed(&self, duration: Duration) -> Self {
        Self {
            deadline: self.now() + duration,
            ..self.clone()
        }
    }

    /// Says how far the work has got, for a client that wants to know.
    pub fn report(&self, progress: String) {
        self.mailbox.borrow_mut().progress = Some(progress);
    }

    /// Asks for another poll without any news, if this one does not end the work.
    pub fn poll_again(&self) {
        let mut mailbox = self.mailbox.borrow_mut();
        mailbox.wake_at = Some(mailbox.now);
    }

    /// Whether the deadline has come.
    pub fn is_out_of_time(&self) -> bool {
        self.now() >= self.deadline
    }

    /// Waits until `ready` gives a value. It gives `None` at the deadline.
    pub async fn wait<T>(&self, mut ready: impl FnMut() -> Option<T>) -> Option<T> {
        poll_fn(|_| {
            let value = ready();
            if value.is_some() || self.is_out_of_time() {
                return Poll::Ready(value);
            }
            self.mailbox.borrow_mut().wake_by(self.deadline);
            Poll::Pending
        })
        .await
    }

    /// Waits for all of the keys. Calls are polled in the order they came, so they get their locks
    /// in that order too.
    pub async fn lock(&self, keys: &[LockKey]) -> Result<Lock, DavError> {
        self.wait(|| self.runtime.locks.try_lock(keys))
            .await
            .ok_or(DavError::Transport(Failure::Timeout))
    }

    /// Waits for that long, or until the deadline.
    pub async fn sleep(&self, duration: Duration) {
        self.for_at_most(duration).wait(|| None::<()>).await;
    }

    /// Sends a request and waits for its outcome. It gives `None` if the request was handed back
    /// unsent.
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

    /// Does something in the history directory.
    pub async fn file(&self, request: FileRequest) -> FileResult {
        self.on_disk(Outgoing::File(request)).await
    }

    /// Does something in the cache directory.
    pub async fn cache_file(&self, request: FileRequest) -> FileResult {
        self.on_disk(Outgoing::Cache(request)).await
    }

    /// Runs `work` until the time that `limit` names, and then drops it and gives `None`. The limit
    /// is asked for anew at each poll.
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
            match limit() {
                Some(limit) if limit <= self.now() => return Poll::Ready(None),
                Some(limit) => self.mailbox.borrow_mut().wake_by(limit),
                None => {}
            }
            Poll::Pending
        })
        .await
    }

    async fn on_disk(&self, request: Outgoing) -> FileResult {
        match self.exchange(request).await {
            Some(Answer::File(result)) => result,
            _ => FileResult::Failed("the disk did not answer in time".to_owned()),
        }
    }

    /// Puts a request in the outbox and waits for its answer. It gives `None` at the deadline.
    async fn exchange(&self, request: Outgoing) -> Option<Answer> {
        if self.is_out_of_time() {
            return None;
        }
        let awaited = Awaited::post(&self.mailbox, request);
        self.wait(|| awaited.take_answer()).await
    }
}

/// A request that is open. Dropping this closes it, so the request of a branch that is dropped no
/// longer waits to be sent.
struct Awaited<'a> {
    mailbox: &'a RefCell<Mailbox>,
    id: RequestId,
}

impl<'a> Awaited<'a> {
    fn post(mailbox: &'a RefCell<Mailbox>, request: Outgoing) -> Self {
        let mut contents = mailbox.borrow_mut();
        contents.last_id += 1;
        let id = RequestId(contents.last_id);
        contents.open.insert(id, None);
        contents.outbox.push_back((id, request));
        Self { mailbox, id }
    }

    fn take_answer(&self) -> Option<Answer> {
        self.mailbox.borrow_mut().open.get_mut(&self.id)?.take()
    }
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.mailbox.borrow_mut().open.remove(&self.id);
    }
}

/// Runs the branches side by side, always polling them in order. The usual combinators poll only
/// the branches that have been woken, and nothing is ever woken here.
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
