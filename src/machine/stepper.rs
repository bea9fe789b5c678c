//! One piece of work as a state machine.

use super::error::{Result, ToolError};
use super::port::{Answer, Effect, Mailbox, Port};
use super::{FileRequest, RequestId, Timestamp};
use crate::dav::{Failure, Request, Response};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// What a [`Machine`] needs next.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step<T> {
    /// Send this, and give the outcome to [`Machine::handle`]. Poll again meanwhile: there may be more to send.
    Send(RequestId, Request),
    /// Only the machines inside a [`Server`](super::Server) keep history.
    #[doc(hidden)]
    File(RequestId, FileRequest),
    /// Nothing to do until a response comes, or the time of [`Machine::poll_timeout`].
    Wait,
    /// The end.
    Done(Result<T, ToolError>),
}

/// A deterministic state machine that emits requests and consumes responses.
///
/// Its states are those of an `async fn`, which the compiler writes out. It is stepped by hand,
/// with no executor, and does no I/O.
///
/// ```
/// use caldav_mcp::{Config, Machine, Method, Response, Step, Timestamp};
///
/// let config = Config::from_variables(|name| match name {
///     "CALDAV_URL" => Some("https://dav.example.test/".to_owned()),
///     "CALDAV_TOKEN" => Some("stays with the driver".to_owned()),
///     _ => None,
/// })?;
/// let now = Timestamp(1_798_200_000_000);
/// let mut machine = Machine::read(config, [0; 32], now, "list_calendars", "{}")?;
///
/// let Step::Send(id, request) = machine.poll(now) else { unreachable!() };
/// assert_eq!((request.method, request.url.as_str()), (Method::Propfind, "https://dav.example.test/"));
/// assert!(matches!(machine.poll(now), Step::Wait));
///
/// machine.handle(id, Ok(Response::new(401)));
/// let Step::Done(Err(error)) = machine.poll(now) else { unreachable!() };
/// assert!(error.to_string().contains("rejected the login"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Machine<T> {
    mailbox: Rc<RefCell<Mailbox>>,
    body: Option<Pin<Box<dyn Future<Output = Result<T>>>>>,
}

impl<T> Machine<T> {
    pub(crate) fn new<F: Future<Output = Result<T>> + 'static>(
        now: Timestamp,
        millis: i64,
        body: impl FnOnce(Port) -> F,
    ) -> Self {
        let mailbox = Rc::new(RefCell::new(Mailbox::default()));
        mailbox.borrow_mut().now = now;
        Self { body: Some(Box::pin(body(Port::new(Rc::clone(&mailbox), now.plus_millis(millis))))), mailbox }
    }

    /// Advances as far as it can. After [`Step::Done`] it only waits.
    pub fn poll(&mut self, now: Timestamp) -> Step<T> {
        if self.mailbox.borrow().outbox.is_empty()
            && let Some(result) = self.advance(now)
        {
            self.body = None;
            self.mailbox.take();
            return Step::Done(result);
        }
        match self.mailbox.borrow_mut().outbox.pop_front() {
            Some((id, Effect::Http(request))) => Step::Send(id, request),
            Some((id, Effect::File(request))) => Step::File(id, request),
            None => Step::Wait,
        }
    }

    fn advance(&mut self, now: Timestamp) -> Option<Result<T>> {
        let body = self.body.as_mut()?;
        self.mailbox.borrow_mut().now = now;
        self.mailbox.borrow_mut().wake_at = None;
        match catch_unwind(AssertUnwindSafe(|| body.as_mut().poll(&mut Context::from_waker(Waker::noop())))) {
            Ok(Poll::Ready(result)) => Some(result),
            Ok(Poll::Pending) if self.mailbox.borrow().wake_at.is_some() => None,
            // It panicked, or waits for something that will never come.
            Ok(Poll::Pending) | Err(_) => Some(Err(ToolError::bug())),
        }
    }

    /// Gives it the outcome of a [`Step::Send`]. One that it no longer awaits is ignored.
    pub fn handle(&mut self, id: RequestId, outcome: Result<Response, Failure>) {
        self.answer(id, Answer::Http(outcome));
    }

    /// When to poll again even if no response has come.
    pub fn poll_timeout(&self) -> Option<Timestamp> {
        self.mailbox.borrow().wake_at
    }

    pub(crate) fn answer(&mut self, id: RequestId, answer: Answer) {
        if let Some(slot) = self.mailbox.borrow_mut().open.get_mut(&id) {
            *slot = Some(answer);
        }
    }

    pub(crate) fn awaits(&self, id: RequestId) -> bool {
        self.mailbox.borrow().open.contains_key(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_or_a_stall_fails_only_that_machine() {
        let now = Timestamp(0);
        let mut panics: Machine<()> = Machine::new(now, 1, async |_| panic!("on purpose"));
        let mut stalls: Machine<()> = Machine::new(now, 1, |_| std::future::pending());
        for machine in [&mut panics, &mut stalls] {
            assert!(matches!(machine.poll(now), Step::Done(Err(error)) if error == ToolError::bug()));
        }
    }
}
