//! Sending a read: redirects, retries and the memory of a rejected login.

use super::Account;
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::href::{self, Name};
use crate::dav::object::{self, Etag};
use crate::dav::registry::{Calendar, Place};
use crate::dav::{DavError, Failure, Request, Response, is_transient, multistatus};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::Port;
use std::rc::Rc;
use url::Url;

const MAX_REDIRECTS: usize = 5;
const RETRY_PAUSES_MILLIS: [i64; 2] = [200, 1_000];
const LONGEST_RETRY_AFTER_SECONDS: i64 = 5;
const REJECTION_MILLIS: i64 = 10_000;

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

    /// Sends once. A 401 is an error, and is remembered.
    pub async fn send(&self, request: Request) -> Result<Response, DavError> {
        if self.account.rejected_until.get().is_some_and(|until| self.port.now() < until) {
            return Err(DavError::Unauthorized);
        }
        let response = self.port.http(request).await.map_err(DavError::Transport)?;
        if response.status == 401 {
            self.account.rejected_until.set(Some(self.port.now().plus_millis(REJECTION_MILLIS)));
            return Err(DavError::Unauthorized);
        }
        Ok(response)
    }

    async fn send_with_retries(&self, request: &Request) -> Result<Response, DavError> {
        for pause in RETRY_PAUSES_MILLIS {
            match self.send(request.clone()).await {
                // A server may close a pooled connection just as the request arrives.
                Err(DavError::Transport(Failure::Interrupted)) => {}
                Ok(response) if is_transient(response.status) => {
                    match response.header("retry-after").and_then(|seconds| seconds.trim().parse::<i64>().ok()) {
                        Some(seconds) if seconds > LONGEST_RETRY_AFTER_SECONDS => return Ok(response),
                        seconds => self.port.sleep(seconds.map_or(pause, |seconds| seconds.max(0) * 1_000)).await,
                    }
                }
                outcome => return outcome,
            }
        }
        self.send(request.clone()).await
    }

    /// Follows the redirects that `may_follow` admits, within the origin. Also returns where it ended.
    pub async fn read(
        &self,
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
            url = href::resolve(self.account.url.as_ref().unwrap_or(&url), &url, location)?;
            if !may_follow(&url) {
                break;
            }
            request.url = url.to_string();
        }
        Err(DavError::BadRedirect)
    }

    /// Never leaves the calendar, which would reach past the allow-list.
    pub async fn read_in(&self, calendar: &Calendar, request: Request) -> Result<Response, DavError> {
        Ok(self.read(request, |url| href::is_same(url, calendar.url())).await?.1)
    }

    /// `None` if there is no such entry.
    pub async fn get(&self, place: &Place) -> Result<Option<Response>, DavError> {
        let is_the_same_entry =
            |url: &Url| Name::in_collection(place.calendar.url(), url).as_ref() == Some(place.name());
        let (_, response) = self.read(object::get(place), is_the_same_entry).await?;
        match response.status {
            200 if multistatus::is_web_page(&response) && response.body.trim_ascii_start().starts_with(b"<") => {
                Err(DavError::WebPage)
            }
            200 => Ok(Some(response)),
            404 | 410 => Ok(None),
            _ => Err(DavError::Status(response.status)),
        }
    }

    /// The entry that a tool was given the id of.
    pub async fn entry(&self, place: &Place, kind: Kind, viewer: &Zone) -> Result<(Entry, Response)> {
        let noun = kind.noun();
        let Some(response) = self.get(place).await? else {
            return Err(ErrorKind::NotFound.error(format!(
                "The {noun} was not found: it has been deleted or moved. Call list_{noun}s for current ids."
            )));
        };
        let entry = Entry::parse(&response.body, viewer).map_err(|reason| {
            ErrorKind::Dav.error(format!("The {noun} cannot be read: {reason}. Repair it in a calendar app."))
        })?;
        if entry.schedule.kind != kind {
            let other = entry.schedule.kind.noun();
            return Err(ErrorKind::NotFound.error(format!("That is no {noun}. Call list_{other}s for its id.")));
        }
        Ok((entry, response))
    }

    /// The ETag of a GET or, where that is weak or missing, the `getetag` property.
    pub async fn strong_etag(&self, place: &Place, got: &Response) -> Result<Option<Etag>, DavError> {
        match Etag::of(got) {
            Some(etag) => Ok(Some(etag)),
            None => self.etag_property(place).await,
        }
    }

    /// `None` if it is weak or missing, or there is no such entry.
    pub async fn etag_property(&self, place: &Place) -> Result<Option<Etag>, DavError> {
        match self
            .read(object::ask_etag(place), |_| false)
            .await
            .and_then(|(_, reply)| object::read_etag(place, &reply))
        {
            Err(error) if error.allows_fallback() => Ok(None),
            outcome => outcome,
        }
    }
}
