//! Sending one request to an account, though not with a login that was just rejected, nor during a pause.

use super::Account;
use crate::dav::{DavError, Failure, Request, Response, href, is_transient};
use crate::machine::runtime::Port;
use url::Url;

/// A shorter pause is waited out.
const MAX_WAIT_SECONDS: i64 = 5;
/// A server that asks for more is tried again after this, lest one wrong header end all service.
const MAX_PAUSE_SECONDS: i64 = 3_600;
/// The pause after a 429 that names none, and the pause if the request after that gets one too.
const FIRST_THROTTLE_SECONDS: i64 = 1;
const LATER_THROTTLE_SECONDS: i64 = 60;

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
                Err(DavError::Paused { seconds } | DavError::Throttled { seconds })
                    if seconds <= MAX_WAIT_SECONDS => {}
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
        let mut url =
            Url::parse(&request.url).map_err(|_| DavError::Transport(Failure::NotSent))?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_with_retries(&request).await?;
            let Some(location) = response
                .header("location")
                .filter(|_| matches!(response.status, 301..=303 | 307 | 308))
            else {
                return Ok((url, response));
            };
            url = href::resolve(
                self.account.config.url.as_ref().unwrap_or(&url),
                &url,
                location,
            )?;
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
        let outcome = self
            .port
            .http(Request {
                account: self.account.config.id.clone(),
                ..request
            })
            .await;
        mark_write();
        outcome
    }

    /// Sends once. A 401, a 429 and a Retry-After are errors.
    async fn send(self, request: &Request) -> Result<Response, DavError> {
        match self.deliver(request).await {
            Delivery::Answered(response) => Ok(response),
            Delivery::NeverLeft(error)
            | Delivery::Unanswered(error)
            | Delivery::TurnedAway(error) => Err(error),
        }
    }

    /// Sends once, and says how far the request got.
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
            return Delivery::TurnedAway(
                self.standing_refusal(request)
                    .unwrap_or(DavError::Unauthorized),
            );
        }
        let Some(seconds) = self.begin_pause(&response) else {
            return Delivery::Answered(response);
        };
        let pause = self.pause_error(seconds);
        if response.status == 429 {
            Delivery::TurnedAway(pause)
        } else {
            Delivery::Unanswered(pause)
        }
    }

    /// Waits out a short pause, and fails if the request must not be sent.
    async fn admit(self, request: &Request) -> Result<(), DavError> {
        loop {
            let millis_left = self
                .account
                .paused_until
                .get()
                .0
                .saturating_sub(self.port.now().0);
            if let Some(refusal) = self.standing_refusal(request) {
                return Err(refusal);
            } else if millis_left <= 0 {
                return Ok(());
            } else if millis_left > MAX_WAIT_SECONDS * 1_000 {
                return Err(self.pause_error((millis_left + 999) / 1_000));
            } else if self.port.is_out_of_time() {
                let failure = if request.method.is_write() {
                    Failure::NotSent
                } else {
                    Failure::Timeout
                };
                return Err(DavError::Transport(failure));
            }
            self.port.sleep(millis_left).await;
        }
    }

    fn standing_refusal(self, request: &Request) -> Option<DavError> {
        self.account
            .refusals
            .borrow()
            .against(request, self.port.now())
    }

    /// Starts the pause that the reply calls for, if any, and gives its length in seconds.
    fn begin_pause(self, response: &Response) -> Option<i64> {
        let (account, now) = (self.account, self.port.now());
        let asked = response.retry_after(self.port.wall_clock().instant().0);
        let is_throttled = response.status == 429 && asked.is_none();
        // Replies that come during a pause answer requests from before it.
        let is_repeated =
            account.is_throttled.replace(is_throttled) && account.paused_until.get() <= now;
        let own = if is_repeated {
            LATER_THROTTLE_SECONDS
        } else {
            FIRST_THROTTLE_SECONDS
        };
        let seconds = asked.or(is_throttled.then_some(own))?;
        let until = now.plus_millis(seconds.min(MAX_PAUSE_SECONDS) * 1_000);
        account.paused_until.update(|earlier| earlier.max(until));
        Some(seconds)
    }

    fn pause_error(self, seconds: i64) -> DavError {
        if self.account.is_throttled.get() {
            DavError::Throttled { seconds }
        } else {
            DavError::Paused { seconds }
        }
    }
}
