//! Sending one request to an account, though not with a login that was just rejected, nor in a pause that the server asked for.

use super::Account;
use crate::calendar::clock::Instant;
use crate::dav::{DavError, Failure, Request, Response, href, is_transient, properties};
use crate::machine::runtime::{LockKey, Port};
use url::Url;

const REJECTION_MILLIS: i64 = 10_000;
/// A shorter pause is waited out.
const LONGEST_WAIT_SECONDS: i64 = 5;
/// A server that asks for more is tried again after this, lest one wrong header end all service.
const LONGEST_PAUSE_SECONDS: i64 = 3_600;

const MAX_REDIRECTS: usize = 5;
const RETRY_PAUSES_MILLIS: [i64; 2] = [200, 1_000];

/// How far a request got.
pub enum Delivery {
    NeverLeft(DavError),
    /// It may have arrived, but no reply says what became of it.
    Unanswered(DavError),
    /// The reply refuses the login, or asks for a pause.
    TurnedAway(DavError),
    Answered(Response),
}

/// The way to one account.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub account: &'a Account,
    pub port: &'a Port,
}

impl Channel<'_> {
    async fn send_with_retries(self, request: &Request) -> Result<Response, DavError> {
        for pause in RETRY_PAUSES_MILLIS {
            match self.send(request).await {
                // A server may close a pooled connection just as the request arrives.
                Err(DavError::Transport(Failure::Interrupted)) => {}
                Err(DavError::Paused { seconds: ..=LONGEST_WAIT_SECONDS }) => {}
                Ok(response) if is_transient(response.status) => self.port.sleep(pause).await,
                outcome => return outcome,
            }
        }
        self.send(request).await
    }

    /// Follows the redirects that `may_follow` admits, within the origin. Also returns where it ended.
    pub async fn read(
        self,
        mut request: Request,
        may_follow: impl Fn(&Url) -> bool,
    ) -> Result<(Url, Response), DavError> {
        let mut url = Url::parse(&request.url).map_err(|_| DavError::Transport(Failure::NotSent))?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_with_retries(&request).await?;
            let Some(location) =
                response.header("location").filter(|_| matches!(response.status, 301..=303 | 307 | 308))
            else {
                return Ok((url, response));
            };
            url = href::resolve(self.account.config.url.as_ref().unwrap_or(&url), &url, location)?;
            if !may_follow(&url) {
                break;
            }
            request.url = url.to_string();
        }
        Err(DavError::BadRedirect)
    }

    /// `None` if it was handed back unsent.
    async fn exchange(self, request: Request) -> Option<Result<Response, Failure>> {
        let (runtime, is_write) = (&self.port.runtime, request.method.is_write());
        let mark_write = || is_write.then(|| runtime.wrote_at.set(runtime.tick.get()));
        mark_write();
        let outcome = self.port.http(Request { account: self.account.config.name.clone(), ..request }).await;
        mark_write();
        if let Some(Ok(response)) = &outcome {
            self.account.heard_at.set(self.port.now());
            self.account.server_time.update(|earlier| response.date().map(Instant).or(earlier));
        }
        outcome
    }

    /// Sends once. A 401 and a Retry-After are errors.
    async fn send(self, request: &Request) -> Result<Response, DavError> {
        match self.deliver(request).await {
            Delivery::Answered(response) => Ok(response),
            Delivery::NeverLeft(error) | Delivery::Unanswered(error) | Delivery::TurnedAway(error) => Err(error),
        }
    }

    /// Sends once, and says how far the request got. A 401 and a Retry-After are remembered.
    pub async fn deliver(self, request: &Request) -> Delivery {
        let response = loop {
            if let Err(error) = self.admit(request).await {
                return Delivery::NeverLeft(error);
            }
            match self.exchange(request.clone()).await {
                Some(Ok(response)) => break response,
                Some(Err(failure)) if failure.may_have_arrived() => {
                    return Delivery::Unanswered(DavError::Transport(failure));
                }
                Some(Err(failure)) => return Delivery::NeverLeft(DavError::Transport(failure)),
                None => {}
            }
        };
        if response.status == 401 {
            return Delivery::TurnedAway(self.judge_rejection(request).await);
        }
        let Some(seconds) = response.retry_after(self.port.wall_clock().instant().0) else {
            return Delivery::Answered(response);
        };
        let until = self.port.now().plus_millis(seconds.min(LONGEST_PAUSE_SECONDS) * 1_000);
        self.account.paused_until.update(|earlier| earlier.max(until));
        let pause = DavError::Paused { seconds };
        if response.status == 429 { Delivery::TurnedAway(pause) } else { Delivery::Unanswered(pause) }
    }

    async fn admit(self, request: &Request) -> Result<(), DavError> {
        let (account, port) = (self.account, self.port);
        let millis_left = || account.paused_until.get().0.saturating_sub(port.now().0);
        let verdict = || {
            if let Some(refusal) = self.standing_refusal(request) {
                Some(Err(refusal))
            } else if millis_left() > LONGEST_WAIT_SECONDS * 1_000 {
                Some(Err(DavError::Paused { seconds: (millis_left() + 999) / 1_000 }))
            } else {
                (!port.runtime.locks.is_held(&LockKey::Login(account.config.name.clone()))).then_some(Ok(()))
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

    fn standing_refusal(self, request: &Request) -> Option<DavError> {
        let (account, now) = (self.account, self.port.now());
        if now < account.rejected_until.get() {
            return Some(DavError::Unauthorized);
        }
        account.denied_until.borrow().get(request.collection()).filter(|&&until| now < until).map(|_| DavError::Denied)
    }

    /// A 401 from a calendar may be that calendar's alone. The principal tells, and all else waits for its answer.
    async fn judge_rejection(self, request: &Request) -> DavError {
        let (account, port) = (self.account, self.port);
        let _lock = port.lock(&[LockKey::Login(account.config.name.clone())]).await;
        if let Some(refusal) = self.standing_refusal(request) {
            return refusal;
        }
        let known = account.last_attempt.borrow().as_ref().and_then(|attempt| attempt.outcome.clone().ok());
        let known =
            known.filter(|known| known.allowed.calendars.iter().any(|one| one.url().as_str() == request.collection()));
        let login_holds = match known.as_ref().and_then(|known| known.principal.as_ref()) {
            Some(principal) => loop {
                if let Some(outcome) = self.exchange(properties::identify(principal)).await {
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
