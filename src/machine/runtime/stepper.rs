//! One piece of work as a state machine.

use super::port::{Answer, Mailbox, Outgoing, Port};
use super::{FileRequest, RequestId, Runtime, Timestamp};
use crate::dav::Request;
use crate::machine::error::{Result, ToolError};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

/// What a [`Stepper`] needs next.
pub enum Need<T> {
    Send(RequestId, Request),
    /// A request to the history directory.
    File(RequestId, FileRequest),
    /// A request to the cache directory.
    Cache(RequestId, FileRequest),
    /// Nothing, until an answer or its timeout comes.
    Wait,
    Done(Result<T, ToolError>),
}

/// A machine: an `async fn` that is stepped by hand, with no executor. The compiler has written out
/// its states.
pub struct Stepper<T> {
    mailbox: Rc<RefCell<Mailbox>>,
    body: Option<Pin<Box<dyn Future<Output = Result<T>>>>>,
}

impl<T> Stepper<T> {
    /// Starts `body` with a port whose deadline is `time_allowed` after `now`.
    pub fn new<F: Future<Output = Result<T>> + 'static>(
        runtime: &Rc<Runtime>,
        now: Timestamp,
        time_allowed: Duration,
        body: impl FnOnce(Port) -> F,
    ) -> Self {
        let mailbox = Rc::new(RefCell::new(Mailbox::default()));
        mailbox.borrow_mut().now = now;
        let port = Port::new(Rc::clone(runtime), Rc::clone(&mailbox), now + time_allowed);
        Self {
            body: Some(Box::pin(body(port))),
            mailbox,
        }
    }

    /// Advances as far as it can. After [`Need::Done`] it only waits.
    pub fn poll(&mut self, now: Timestamp) -> Need<T> {
        if self.mailbox.borrow().outbox.is_empty()
            && let Some(result) = self.advance(now)
        {
            self.body = None;
            self.mailbox.take();
            return Need::Done(result);
        }
        match self.mailbox.borrow_mut().outbox.pop_front() {
            Some((id, Outgoing::Http(request))) => Need::Send(id, request),
            Some((id, Outgoing::File(request))) => Need::File(id, request),
            Some((id, Outgoing::Cache(request))) => Need::Cache(id, request),
            None => Need::Wait,
        }
    }

    /// Polls the body once, and gives its result if it has ended.
    fn advance(&mut self, now: Timestamp) -> Option<Result<T>> {
        let body = self.body.as_mut()?;
        self.mailbox.borrow_mut().now = now;
        self.mailbox.borrow_mut().wake_at = None;
        match catch_unwind(AssertUnwindSafe(|| {
            body.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        })) {
            Ok(Poll::Ready(result)) => Some(result),
            Ok(Poll::Pending) if self.mailbox.borrow().wake_at.is_some() => None,
            // It panicked, or waits for something that will never come.
            Ok(Poll::Pending) | Err(_) => Some(Err(ToolError::bug())),
        }
    }

    /// When to poll again even if no response has come.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        self.mailbox.borrow().wake_at
    }

    /// What it has last said about how far it has got.
    pub fn progress(&self) -> Option<String> {
        self.mailbox.borrow().progress.clone()
    }

    /// Gives it the answer to a request. One that it no longer awaits is dropped.
    pub fn answer(&mut self, id: RequestId, answer: Answer) {
        if let Some(slot) = self.mailbox.borrow_mut().open.get_mut(&id) {
            *slot = Some(answer);
        }
    }

    /// Whether it still waits for the answer to that request.
    pub fn awaits(&self, id: RequestId) -> bool {
        self.mailbox.borrow().open.contains_key(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::error::ErrorKind;

    #[test]
    fn a_panic_or_a_stall_fails_only_that_machine() {
        let (runtime, now) = (Rc::new(Runtime::new([0; 32])), Timestamp(0));
        let mut panics: Stepper<()> =
            Stepper::new(&runtime, now, Duration::from_millis(1), async |_| {
                panic!("on purpose")
            });
        let mut stalls: Stepper<()> = Stepper::new(&runtime, now, Duration::from_millis(1), |_| {
            std::future::pending()
        });
        for machine in [&mut panics, &mut stalls] {
            assert!(
                matches!(machine.poll(now), Need::Done(Err(error)) if error.kind == ErrorKind::Bug)
            );
        }
    }
}
