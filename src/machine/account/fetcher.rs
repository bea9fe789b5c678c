//! Reading in a calendar through its own account, and the ways to get one entry.

use super::{Accounts, Channel};
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::href::{self, Name};
use crate::dav::members::{Member, Members};
use crate::dav::object::{self, Etag};
use crate::dav::registry::{Calendar, Place};
use crate::dav::{DavError, Request, Response, multistatus, report, status};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::{Port, Tick};
use url::Url;

/// The accounts of one call, with the port through which requests to them leave.
#[derive(Clone)]
pub struct Fetcher {
    pub accounts: Accounts,
    pub port: Port,
}

impl Fetcher {
    /// The same accounts on another port, such as one with an earlier deadline.
    #[must_use]
    pub fn on(&self, port: Port) -> Self {
        Self {
            accounts: self.accounts.clone(),
            port,
        }
    }

    /// The channel to the calendar's account.
    pub fn to(&self, calendar: &Calendar) -> Channel<'_> {
        Channel {
            account: self.accounts.of(calendar).0,
            port: &self.port,
        }
    }

    /// Whether the calendar was found before that tick, so that it may have changed since.
    pub fn discovery_is_older(&self, calendar: &Calendar, tick: Tick) -> bool {
        let attempt = self.accounts.of(calendar).0.last_attempt();
        attempt.is_none_or(|attempt| attempt.tick < tick)
    }

    /// Sends a request that reads a calendar. It follows no redirect out of the calendar, since
    /// that would reach past the allow-list.
    pub async fn read_in(
        &self,
        calendar: &Calendar,
        request: Request,
    ) -> Result<Response, DavError> {
        let stays_inside = |url: &Url| href::is_same(url, calendar.url());
        let (_, response) = self.to(calendar).read(request, stays_inside).await?;
        Ok(response)
    }

    /// Gets an entry by whichever request the server allows. It gives `None` if there is none.
    pub async fn get(&self, place: &Place) -> Result<Option<Response>, DavError> {
        let refusal = match self.get_directly(place).await {
            // Feishu serves entries only in reports.
            Err(refusal @ DavError::Status(403 | 405 | 501)) => refusal,
            outcome => return outcome,
        };
        match self.get_by_report(place).await {
            Err(error) if error.allows_fallback() => Err(refusal),
            outcome => outcome,
        }
    }

    /// Gets an entry with a multiget, and gives it as the reply to a GET would have it.
    async fn get_by_report(&self, place: &Place) -> Result<Option<Response>, DavError> {
        let (calendar, name) = (&place.calendar, place.name());
        let request = report::multiget(calendar, std::slice::from_ref(name));
        let members = Members::read(calendar, &self.read_in(calendar, request).await?)?;
        let found = members.present.into_iter().find(|one| one.name == *name);
        match found {
            // If decoding has replaced a stray byte, a write would lose that byte.
            Some(Member {
                data: Some(data),
                etag,
                ..
            }) if !data.contains(char::REPLACEMENT_CHARACTER) => {
                let response = Response::new(200).with_body(data);
                Ok(Some(match etag {
                    Some(etag) => response.with_header("etag", etag),
                    None => response,
                }))
            }
            None if members.gone.contains(name) => Ok(None),
            _ => Err(DavError::Incomplete),
        }
    }

    /// Gets an entry where a wrong "no such entry" would mislead. A router without its backend
    /// says 404 to everything, so that is believed only if the calendar answers in between.
    pub async fn get_for_certain(&self, place: &Place) -> Result<Option<Response>, DavError> {
        if let Some(found) = self.get(place).await? {
            return Ok(Some(found));
        }
        let request = status::ask_type(&place.calendar);
        multistatus::read(&self.read_in(&place.calendar, request).await?, drop)?;
        self.get(place).await
    }

    /// Gets an entry with a GET. It gives `None` if there is none.
    pub async fn get_directly(&self, place: &Place) -> Result<Option<Response>, DavError> {
        let is_the_same_entry = |url: &Url| {
            Name::in_collection(place.calendar.url(), url).as_ref() == Some(place.name())
        };
        let channel = self.to(&place.calendar);
        let (_, response) = channel.read(object::get(place), is_the_same_entry).await?;
        let is_markup = response.body.trim_ascii_start().starts_with(b"<");
        match response.status {
            200 if is_markup && multistatus::is_web_page(&response) => Err(DavError::WebPage),
            200 => Ok(Some(in_utf8(response))),
            404 | 410 => Ok(None),
            status => Err(DavError::Status(status)),
        }
    }

    /// Gets and parses the entry that a tool was given the id of, or says why there is none.
    pub async fn entry(
        &self,
        place: &Place,
        kind: Kind,
        viewer: &Zone,
    ) -> Result<(Entry, Response)> {
        let noun = kind.noun();
        let Some(response) = self.get(place).await? else {
            return Err(ErrorKind::NotFound.error(format!(
                "The {noun} was not found: it has been deleted or moved. Call list_{noun}s for \
                 current ids."
            )));
        };
        Ok((
            parse_entry(&response.body, &place.calendar, kind, viewer)?,
            response,
        ))
    }

    /// The ETag in the reply to a GET or, if that is weak or missing, the `getetag` property.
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

    /// Asks for an entry's `getetag` property. It gives `None` if that is weak or missing, or if
    /// there is no such entry.
    pub async fn etag_property(&self, place: &Place) -> Result<Option<Etag>, DavError> {
        let channel = self.to(&place.calendar);
        let reply = channel.read(object::ask_etag(place), |_| false).await;
        match reply.and_then(|(_, reply)| object::read_etag(place, &reply)) {
            Err(error) if error.allows_fallback() => Ok(None),
            outcome => outcome,
        }
    }
}

/// Parses the entry that a tool was given the id of, or says why it is of no use.
pub fn parse_entry(bytes: &[u8], calendar: &Calendar, kind: Kind, viewer: &Zone) -> Result<Entry> {
    let noun = kind.noun();
    let entry = Entry::parse(bytes, viewer).map_err(|reason| {
        let advice = if calendar.facts.is_feed {
            "Only the feed's publisher can repair it."
        } else {
            "Repair it in a calendar app."
        };
        let text = format!("The {noun} cannot be read: {reason}. {advice}");
        ErrorKind::Dav.error(text)
    })?;
    if entry.schedule.kind != kind {
        let other = entry.schedule.kind.noun();
        let text = format!("That is no {noun}. Call list_{other}s for its id.");
        return Err(ErrorKind::NotFound.error(text));
    }
    Ok(entry)
}

/// The reply with its body in UTF-8.
fn in_utf8(response: Response) -> Response {
    match response.transcoded_body() {
        Some(text) => response.with_body(text),
        None => response,
    }
}
