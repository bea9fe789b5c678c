//! Reading in a calendar, through its own account, and the ways to get one entry.

use super::{Accounts, Channel};
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::href::{self, Name};
use crate::dav::object::{self, Etag};
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Member, Members};
use crate::dav::{DavError, Request, Response, multistatus};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::Port;
use crate::text;
use url::Url;

#[derive(Clone)]
pub struct Fetcher {
    pub accounts: Accounts,
    pub port: Port,
}

impl Fetcher {
    #[must_use]
    pub fn on(&self, port: Port) -> Self {
        Self {
            accounts: self.accounts.clone(),
            port,
        }
    }

    pub fn to(&self, calendar: &Calendar) -> Channel<'_> {
        Channel {
            account: self.accounts.of(calendar).0,
            port: &self.port,
        }
    }

    /// Never leaves the calendar, which would reach past the allow-list.
    pub async fn read_in(
        &self,
        calendar: &Calendar,
        request: Request,
    ) -> Result<Response, DavError> {
        Ok(self
            .to(calendar)
            .read(request, |url| href::is_same(url, calendar.url()))
            .await?
            .1)
    }

    /// `None` if there is no such entry.
    pub async fn get(&self, place: &Place) -> Result<Option<Response>, DavError> {
        match self.get_directly(place).await {
            // Feishu serves entries only in reports.
            Err(refusal @ DavError::Status(403 | 405 | 501)) => {
                match self.get_by_report(place).await {
                    Err(error) if error.allows_fallback() => Err(refusal),
                    outcome => outcome,
                }
            }
            outcome => outcome,
        }
    }

    /// As the reply to a GET would have it.
    async fn get_by_report(&self, place: &Place) -> Result<Option<Response>, DavError> {
        let (calendar, name) = (&place.calendar, place.name());
        let members = Members::read(
            calendar,
            &self
                .read_in(
                    calendar,
                    report::multiget(calendar, std::slice::from_ref(name)),
                )
                .await?,
        )?;
        match members
            .present
            .into_iter()
            .find(|member| member.name == *name)
        {
            // Decoding has replaced a stray byte, which would be lost in a write.
            Some(Member {
                data: Some(data),
                etag,
                ..
            }) if !data.contains(char::REPLACEMENT_CHARACTER) => {
                let response = Response::new(200).with_body(data);
                Ok(Some(etag.into_iter().fold(response, |response, etag| {
                    response.with_header("etag", etag)
                })))
            }
            None if members.gone.contains(name) => Ok(None),
            _ => Err(DavError::Incomplete),
        }
    }

    /// As [`Fetcher::get`], where a wrong "no such entry" would mislead: a router without its backend says 404 to everything.
    pub async fn get_for_certain(&self, place: &Place) -> Result<Option<Response>, DavError> {
        if let Some(found) = self.get(place).await? {
            return Ok(Some(found));
        }
        multistatus::read(
            &self
                .read_in(&place.calendar, report::ask_type(&place.calendar))
                .await?,
            drop,
        )?;
        self.get(place).await
    }

    pub async fn get_directly(&self, place: &Place) -> Result<Option<Response>, DavError> {
        let is_the_same_entry = |url: &Url| {
            Name::in_collection(place.calendar.url(), url).as_ref() == Some(place.name())
        };
        let (_, response) = self
            .to(&place.calendar)
            .read(object::get(place), is_the_same_entry)
            .await?;
        match response.status {
            200 if multistatus::is_web_page(&response)
                && response.body.trim_ascii_start().starts_with(b"<") =>
            {
                Err(DavError::WebPage)
            }
            // Web servers add a default charset to anything, so what reads as UTF-8 keeps its bytes.
            200 if let Some(charset) = response
                .charset()
                .filter(|name| !name.eq_ignore_ascii_case("utf-8"))
                && str::from_utf8(&response.body).is_err() =>
            {
                let text = text::decode(&response.body, Some(charset)).into_owned();
                Ok(Some(response.with_body(text)))
            }
            200 => Ok(Some(response)),
            404 | 410 => Ok(None),
            _ => Err(DavError::Status(response.status)),
        }
    }

    /// The entry that a tool was given the id of.
    pub async fn entry(
        &self,
        place: &Place,
        kind: Kind,
        viewer: &Zone,
    ) -> Result<(Entry, Response)> {
        let noun = kind.noun();
        let Some(response) = self.get(place).await? else {
            return Err(ErrorKind::NotFound.error(format!(
                "The {noun} was not found: it has been deleted or moved. Call list_{noun}s for current ids."
            )));
        };
        let entry = Entry::parse(&response.body, viewer).map_err(|reason| {
            ErrorKind::Dav.error(format!(
                "The {noun} cannot be read: {reason}. Repair it in a calendar app."
            ))
        })?;
        if entry.schedule.kind != kind {
            let other = entry.schedule.kind.noun();
            return Err(ErrorKind::NotFound
                .error(format!("That is no {noun}. Call list_{other}s for its id.")));
        }
        Ok((entry, response))
    }

    /// The ETag of a GET or, where that is weak or missing, the `getetag` property.
    pub async fn strong_etag(
        &self,
        place: &Place,
        got: &Response,
    ) -> Result<Option<Etag>, DavError> {
        match Etag::of(got) {
            Some(etag) => Ok(Some(etag)),
            None => self.etag_property(place).await,
        }
    }

    /// `None` if it is weak or missing, or there is no such entry.
    pub async fn etag_property(&self, place: &Place) -> Result<Option<Etag>, DavError> {
        match self
            .to(&place.calendar)
            .read(object::ask_etag(place), |_| false)
            .await
            .and_then(|(_, reply)| object::read_etag(place, &reply))
        {
            Err(error) if error.allows_fallback() => Ok(None),
            outcome => outcome,
        }
    }
}
