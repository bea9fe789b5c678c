//! Sending one request to an account.
//!
//! Nothing is sent with a login that was just rejected, nor during a pause that the server wants.

use super::Account;
use super::feed::FeedReply;
use crate::dav::{DavError, Failure, Request, Response, href, is_transient};
use crate::machine::runtime::Port;
use std::time::Duration;
use url::Url;

/// A pause up to this long is waited out. A longer one fails the request.
const MAX_WAIT: Duration = Duration::from_secs(5);
/// A server that asks for a longer pause is tried again after this, so that one wrong header
/// cannot end all service.
const MAX_PAUSE: Duration = Duration::from_hours(1);
/// The pause after a 429 that names none.
const FIRST_THROTTLE_PAUSE: Duration = Duration::from_secs(1);
/// The pause if the request after that gets such a 429 too.
const LATER_THROTTLE_PAUSE: Duration = Duration::from_mins(1);
/// The pauses before a read is repeated after a status that means "not now".
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];

const MAX_REDIRECTS: usize = 5;

/// How far a request got.
pub enum Delivery {
    NeverLeft(DavError),
    /// It may have arrived, but no reply says what became of it.
    Unanswered(DavError),
    /// The reply refuses the login, or asks for a pause.
    TurnedAway(DavError),
    Answered(Response),
}

/// The way to one account, for one machine.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub account: &'a Account,
    pub port: &'a Port,
}

impl Channel<'_> {
    /// Sends a request that changes nothing, and repeats it after a passing fault.
    ///
    /// It follows the redirects within the origin that `may_follow` admits, and gives the URL at
    /// which it ended with the reply.
    pub async fn read(
        self,
        mut request: Request,
        may_follow: impl Fn(&Url) -> bool,
    ) -> Result<(Url, Response), DavError> {
        let mut url =
            Url::parse(&request.url).map_err(|_| DavError::Transport(Failure::NotSent))?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_with_retries(&request).await?;
            let is_redirect = matches!(response.status, 301..=303 | 307 | 308);
            let Some(location) = response.header("location").filter(|_| is_redirect) else {
                return Ok((url, response));
            };
            let configured = self.account.config.url.as_ref().unwrap_or(&url);
            url = href::resolve(configured, &url, location)?;
            if !may_follow(&url) {
                break;
            }
            request.url = url.to_string();
        }
        Err(DavError::BadRedirect)
    }

    /// Sends a request once, and says how far it got.
    pub async fn deliver(self, request: &Request) -> Delivery {
        // A feed takes no request but that of `fetch_feed`.
        if self.account.config.is_feed() {
            return Delivery::NeverLeft(DavError::Transport(Failure::NotSent));
        }
        let response = loop {
            if let Err(error) = self.wait_until_allowed(request).await {
                return Delivery::NeverLeft(error);
            }
            match self.exchange(request.clone()).await {
                Some(Ok(response)) => break response,
                Some(Err(failure)) if failure.may_have_arrived() => {
                    return Delivery::Unanswered(DavError::Transport(failure));
                }
                Some(Err(failure)) => return Delivery::NeverLeft(DavError::Transport(failure)),
                // It was handed back, because another reply may forbid it now.
                None => {}
            }
        };
        if response.status == 401 {
            let refusal = self.standing_refusal(request);
            return Delivery::TurnedAway(refusal.unwrap_or(DavError::Unauthorized));
        }
        match self.begin_pause(&response) {
            None => Delivery::Answered(response),
            Some(pause) if response.status == 429 => Delivery::TurnedAway(self.pause_error(pause)),
            Some(pause) => Delivery::Unanswered(self.pause_error(pause)),
        }
    }

    /// Sends the request for a feed or, if an earlier call has sent one, waits for that instead. It
    /// gives `None` if the port's time is up first.
    pub async fn fetch_feed(self, request: &Request) -> Option<FeedReply> {
        let (fetches, port) = (&self.account.fetches, self.port);
        let is_answered = || fetches.open_since.get().is_none().then_some(());
        port.wait(is_answered).await?;
        if let Some(reply) = fetches.take_late_reply() {
            return Some(reply);
        }
        loop {
            match self.exchange(request.clone()).await {
                Some(Err(Failure::Timeout)) if port.is_out_of_time() => return None,
                Some(outcome) => {
                    return Some(FeedReply {
                        outcome,
                        at: port.now(),
                        at_wall: port.wall_clock(),
                    });
                }
                // It was handed back because of a reply to another account.
                None => {}
            }
        }
    }

    async fn send_with_retries(self, request: &Request) -> Result<Response, DavError> {
        for retry_pause in RETRY_PAUSES {
            match self.send(request).await {
                // A server may close a pooled connection just as the request arrives.
                Err(DavError::Transport(Failure::Interrupted)) => {}
                Err(DavError::Paused(pause) | DavError::Throttled(pause)) if pause <= MAX_WAIT => {}
                Ok(response) if is_transient(response.status) => self.port.sleep(retry_pause).await,
                outcome => return outcome,
            }
        }
        self.send(request).await
    }

    /// Sends a request once. A 401, a 429 and a reply with Retry-After count as errors.
    async fn send(self, request: &Request) -> Result<Response, DavError> {
        match self.deliver(request).await {
            Delivery::Answered(response) => Ok(response),
            Delivery::NeverLeft(error)
            | Delivery::Unanswered(error)
            | Delivery::TurnedAway(error) => Err(error),
        }
    }

    /// Hands the request to the port in this account's name. It gives `None` if the request was
    /// handed back unsent.
    async fn exchange(self, mut request: Request) -> Option<Result<Response, Failure>> {
        let is_write = request.method.is_write();
        let note_write = || {
            if is_write {
                self.account.wrote_at.set(self.port.tick());
            }
        };
        request.account = self.account.id().clone();
        note_write();
        let outcome = self.port.http(request).await;
        note_write();
        outcome
    }

    /// Waits out a short pause, and fails if the request must not be sent.
    async fn wait_until_allowed(self, request: &Request) -> Result<(), DavError> {
        loop {
            if let Some(refusal) = self.standing_refusal(request) {
                return Err(refusal);
            }
            let pause = self.account.paused_until.get().since(self.port.now());
            if pause.is_zero() {
                return Ok(());
            } else if pause > MAX_WAIT {
                return Err(self.pause_error(pause));
            } else if self.port.is_out_of_time() {
                return Err(DavError::Transport(if request.method.is_write() {
                    Failure::NotSent
                } else {
                    Failure::Timeout
                }));
            }
            self.port.sleep(pause).await;
        }
    }

    /// The error of an earlier 401 that still forbids the request, if there is one.
    fn standing_refusal(self, request: &Request) -> Option<DavError> {
        let refusals = self.account.refusals.borrow();
        refusals.against(request, self.port.now())
    }

    /// Starts the pause that the reply calls for, if any, and gives its length.
    fn begin_pause(self, response: &Response) -> Option<Duration> {
        let (account, now) = (self.account, self.port.now());
        let asked_for = response.retry_after(self.port.wall_clock().instant());
        let is_throttled = response.status == 429 && asked_for.is_none();
        let was_throttled = account.is_throttled.replace(is_throttled);
        // A reply that comes during a pause answers a request from before it, so it is no repeat.
        let is_repeated = was_throttled && account.paused_until.get() <= now;
        let pause = match asked_for {
            Some(pause) => pause,
            None if !is_throttled => return None,
            None if is_repeated => LATER_THROTTLE_PAUSE,
            None => FIRST_THROTTLE_PAUSE,
        };
        let until = now + pause.min(MAX_PAUSE);
        account.paused_until.update(|earlier| earlier.max(until));
        Some(pause)
    }

    fn pause_error(self, pause: Duration) -> DavError {
        if self.account.is_throttled.get() {
            DavError::Throttled(pause)
        } else {
            DavError::Paused(pause)
        }
    }
}
