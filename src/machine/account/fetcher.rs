//! Sending one request, though not with a login that was just rejected, nor in a pause that the server asked for.

use super::Account;
use crate::dav::{DavError, Failure, Request, Response, properties};
use crate::machine::runtime::{LockKey, Port};
use std::rc::Rc;

const REJECTION_MILLIS: i64 = 10_000;
/// A shorter pause is waited out.
pub const LONGEST_WAIT_SECONDS: i64 = 5;
/// A server that asks for more is tried again after this, lest one wrong header end all service.
const LONGEST_PAUSE_SECONDS: i64 = 3_600;

#[derive(Clone)]
pub struct Fetcher {
    pub account: Rc<Account>,
    pub port: Port,
}

impl Fetcher {
    #[must_use]
    pub fn on(&self, port: Port) -> Self {
        Self { account: Rc::clone(&self.account), port }
    }

    /// Sends once. A 401 and a Retry-After are errors, and are remembered.
    pub async fn send(&self, request: &Request) -> Result<Response, DavError> {
        let response = loop {
            self.admit(request).await?;
            if let Some(outcome) = self.port.http(request.clone()).await {
                break outcome.map_err(DavError::Transport)?;
            }
        };
        if response.status == 401 {
            return Err(self.judge_rejection(request).await);
        }
        let Some(seconds) = response.retry_after(self.port.wall_clock().instant().0) else { return Ok(response) };
        let until = self.port.now().plus_millis(seconds.min(LONGEST_PAUSE_SECONDS) * 1_000);
        self.account.paused_until.update(|earlier| earlier.max(until));
        Err(DavError::Paused { seconds, may_have_acted: response.status != 429 })
    }

    async fn admit(&self, request: &Request) -> Result<(), DavError> {
        let (account, port) = (&self.account, &self.port);
        let millis_left = || account.paused_until.get().0.saturating_sub(port.now().0);
        let verdict = || {
            if let Some(refusal) = self.standing_refusal(request) {
                Some(Err(refusal))
            } else if millis_left() > LONGEST_WAIT_SECONDS * 1_000 {
                Some(Err(DavError::Paused { seconds: (millis_left() + 999) / 1_000, may_have_acted: false }))
            } else {
                (!port.runtime.locks.is_held(&LockKey::Login)).then_some(Ok(()))
            }
        };
        let out_of_time =
            DavError::Transport(if request.method.is_write() { Failure::NotSent } else { Failure::Timeout });
        loop {
            port.wait(verdict).await.ok_or(out_of_time.clone())??;
            if millis_left() <= 0 {
                return Ok(());
            } else if port.is_out_of_time() {
                return Err(out_of_time);
            }
            port.sleep(millis_left()).await;
        }
    }

    fn standing_refusal(&self, request: &Request) -> Option<DavError> {
        let (account, now) = (&self.account, self.port.now());
        if now < account.rejected_until.get() {
            return Some(DavError::Unauthorized);
        }
        account.denied_until.borrow().get(request.collection()).filter(|&&until| now < until).map(|_| DavError::Denied)
    }

    /// A 401 from a calendar may be that calendar's alone. The principal tells, and all else waits for its answer.
    async fn judge_rejection(&self, request: &Request) -> DavError {
        let (account, port) = (&self.account, &self.port);
        let _lock = port.lock(&[LockKey::Login]).await;
        if let Some(refusal) = self.standing_refusal(request) {
            return refusal;
        }
        let known = account.last_attempt.borrow().as_ref().and_then(|attempt| attempt.outcome.clone().ok());
        let known =
            known.filter(|known| known.registry.all().iter().any(|one| one.url().as_str() == request.collection()));
        let login_holds = match known.as_ref().and_then(|known| known.principal.as_ref()) {
            Some(principal) => loop {
                if let Some(outcome) = port.http(properties::identify(principal)).await {
                    break outcome.is_ok_and(|response| response.status == 207);
                }
            },
            None => false,
        };
        let until = port.now().plus_millis(REJECTION_MILLIS);
        if login_holds {
            account.denied_until.borrow_mut().insert(request.collection().to_owned(), until);
            DavError::Denied
        } else {
            account.rejected_until.set(until);
            DavError::Unauthorized
        }
    }
}
