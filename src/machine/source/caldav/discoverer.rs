//! The steps of discovery: from a URL to the user's principal, from there to their homes, and from
//! those to their calendars (RFC 5397, RFC 4791 §6.2.1).
//!
//! A principal is the resource that stands for a person. A home is a collection of calendars.

use super::prefetch::Prefetch;
use crate::dav::multistatus::{self, Row};
use crate::dav::properties::{self, CalendarFacts};
use crate::dav::registry::id_in;
use crate::dav::xml::Element;
use crate::dav::{DavError, Request, Response, ask_delegators, href, is_transient};
use crate::machine::account::{Channel, Discovery, Gap};
use crate::machine::runtime::join_all;
use crate::message::message;
use crate::setting::Setting;
use std::collections::BTreeSet;
use url::Url;

const MAX_HOMES: usize = 32;
/// How many collections one home may list. It is far more than the limit on calendars, which
/// applies after the allow-list.
const MAX_ROWS: usize = 10_000;
/// How many XML elements the rows of one reply may have, which bounds their memory. A real row has
/// a few dozen.
const MAX_ELEMENTS: usize = 250_000;

/// Who the server says that the user is.
#[derive(Default)]
pub struct User {
    pub principal: Option<Url>,
    pub addresses: Vec<String>,
}

/// The calendars that were found from one starting point, before the allow-list is applied.
pub struct Found {
    pub user: User,
    /// The homes that were listed. There are none if the configured URL is one calendar.
    pub homes: Vec<Url>,
    pub calendars: Vec<(Url, CalendarFacts)>,
    pub gaps: Vec<Gap>,
    /// A reply that describes calendars, from which the kind of server can be recognised.
    pub sample: Multistatus,
}

/// The reply to a PROPFIND, parsed.
pub struct Multistatus {
    /// Where the reply came from, after any redirects.
    pub url: Url,
    /// The rows that did not fail.
    pub rows: Vec<Row>,
    /// The status and the headers. The body is dropped.
    pub response: Response,
    /// The root element, without the rows.
    pub root: Element,
}

/// Asks one account's server about principals, homes and calendars.
pub struct Discoverer<'a> {
    pub channel: Channel<'a>,
    /// The URL from the account's settings. Nothing outside its origin is followed.
    pub configured: &'a Url,
    pub prefetch: Prefetch,
}

impl<'a> Discoverer<'a> {
    /// A discoverer for further questions to an account whose calendars have been found.
    pub fn of(channel: Channel<'a>, discovery: &'a Discovery) -> Self {
        Self {
            channel,
            configured: &discovery.url,
            prefetch: Prefetch::default(),
        }
    }

    async fn ask(&self, request: Request) -> Result<Multistatus, DavError> {
        let (url, response) = self.prefetch.read(self.channel, request).await?;
        let (mut rows, mut elements) = (Vec::new(), 0);
        let root = multistatus::read(&response, |row| {
            elements += row.found.size();
            if elements <= MAX_ELEMENTS && row.status.is_none_or(|status| status < 300) {
                rows.push(row);
            }
        })?;
        if elements > MAX_ELEMENTS {
            let things = "XML elements in its list of calendars";
            return Err(DavError::TooMany(MAX_ELEMENTS, things));
        }
        Ok(Multistatus {
            url,
            rows,
            response: response.with_body([]),
            root,
        })
    }

    /// Sends a PROPFIND, and gives `None` if the server will not answer it.
    pub async fn ask_if_allowed(&self, request: Request) -> Result<Option<Multistatus>, DavError> {
        match self.ask(request).await {
            Err(error) if error.is_refusal_to_say() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// The headers of the server's reply to OPTIONS, if it gives one.
    pub async fn options(&self, url: &Url) -> Result<Option<Response>, DavError> {
        match self
            .prefetch
            .read(self.channel, properties::options(url))
            .await
        {
            Ok((_, reply)) if is_transient(reply.status) => Err(DavError::Status(reply.status)),
            Ok((_, reply)) => Ok(reply.is_success().then(|| reply.with_body([]))),
            Err(error) if error.allows_fallback() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Turns an href in that reply into a URL, if it is one that credentials may go to.
    pub fn resolve(&self, reply: &Multistatus, href: &str) -> Result<Url, DavError> {
        href::resolve(self.configured, &reply.url, href)
    }

    /// Follows the links from `start` to the user's calendars. It gives `None` if there are none
    /// to follow.
    pub async fn explore(&self, start: &Url) -> Result<Option<Found>, DavError> {
        let first = self.ask(properties::identify(start)).await?;
        let Some(row) = first.rows.first() else {
            return Ok(None);
        };
        let configured_calendar = row.calendar().filter(|_| start == self.configured);
        let principal = row
            .principal()
            .map(|href| self.resolve(&first, href))
            .transpose()?;

        // Some servers name the homes anywhere, but the addresses only on the principal.
        let has_said_all = !row.homes().is_empty() && row.addresses().next().is_some();
        let mut second = None;
        if let Some(principal) = &principal
            && !has_said_all
            && !href::is_same(principal, &first.url)
        {
            let is_closed =
                |error: &DavError| *error == DavError::Status(403) || is_dead_end(error);
            match self.ask(properties::identify(principal)).await {
                // Whoever was given one calendar need not be allowed to read its principal.
                Err(error) if configured_calendar.is_some() && is_closed(&error) => {}
                outcome => second = Some(outcome?),
            }
        }

        let mut rows = vec![(&first, row)];
        if let Some(reply) = &second {
            rows.extend(reply.rows.first().map(|row| (reply, row)));
        }
        let addresses = rows.iter().flat_map(|(_, row)| row.addresses());
        let user = User {
            principal,
            addresses: addresses.map(str::to_owned).collect(),
        };
        if let Some(facts) = configured_calendar {
            let url = self
                .resolve(&first, &row.href)
                .unwrap_or_else(|_| first.url.clone());
            return Ok(Some(Found {
                user,
                homes: Vec::new(),
                calendars: vec![(url, facts)],
                gaps: Vec::new(),
                sample: first,
            }));
        }
        let Some((reply, row)) = rows.into_iter().find(|(_, row)| !row.homes().is_empty()) else {
            return Ok(None);
        };
        let homes = row
            .homes()
            .into_iter()
            .map(|home| self.resolve(reply, home));
        self.list(user, homes.collect::<Result<_, _>>()?)
            .await
            .map(Some)
    }

    /// Lists the calendars in those homes. It fails only if none of them can be listed.
    pub async fn list(&self, user: User, homes: Vec<Url>) -> Result<Found, DavError> {
        if homes.len() > MAX_HOMES {
            return Err(DavError::TooMany(MAX_HOMES, "calendar homes"));
        }
        let account = self.channel.account.id();
        let homes: Vec<_> = homes.into_iter().map(href::as_collection).collect();
        let replies = join_all(
            homes
                .iter()
                .map(|home| self.ask(properties::list_home(home))),
        )
        .await;
        let (mut calendars, mut gaps) = (Vec::new(), Vec::new());
        let mut sample = Err(DavError::Incomplete);
        for (home, reply) in homes.iter().zip(replies) {
            let id = id_in(account.name(), home.path());
            let reply = match reply {
                Ok(reply) if reply.rows.len() > MAX_ROWS => {
                    return Err(DavError::TooMany(MAX_ROWS, "collections in one home"));
                }
                Ok(reply) => reply,
                Err(error) => {
                    let heading = format!("The calendars under {id} could not be listed. ");
                    gaps.push(Gap {
                        id,
                        note: message![heading, error.message()].in_account(account),
                        is_transient: !matches!(error, DavError::Status(403 | 404)),
                    });
                    sample = sample.or(Err(error));
                    continue;
                }
            };
            let mut foreign = 0;
            for row in &reply.rows {
                match (row.calendar(), self.resolve(&reply, &row.href)) {
                    (Some(facts), Ok(url)) => calendars.push((url, facts)),
                    (Some(_), Err(_)) => foreign += 1,
                    (None, _) => {}
                }
            }
            if foreign > 0 {
                let note = message![
                    "Calendars on another origin than ",
                    Setting::Url,
                    format!(" are not used ({foreign})."),
                ];
                gaps.push(Gap {
                    id,
                    note: note.in_account(account),
                    is_transient: false,
                });
            }
            sample = Ok(reply);
        }
        Ok(Found {
            user,
            homes,
            calendars,
            gaps,
            sample: sample?,
        })
    }

    /// Finds the calendars of the people who have made the user at `principal` their delegate.
    pub async fn delegated(
        &self,
        principal: Option<&Url>,
    ) -> Result<Vec<(Url, CalendarFacts)>, DavError> {
        let Some(principal) = principal else {
            return Ok(Vec::new());
        };
        let Some(reply) = self.ask_if_allowed(ask_delegators(principal)).await? else {
            return Ok(Vec::new());
        };
        let delegators: BTreeSet<_> = reply
            .rows
            .iter()
            .flat_map(Row::delegators)
            .filter_map(|href| self.resolve(&reply, href).ok())
            .take(MAX_HOMES)
            .collect();
        let mut calendars = Vec::new();
        for found in join_all(delegators.iter().map(|one| self.calendars_of(one))).await {
            calendars.extend(found?);
        }
        Ok(calendars)
    }

    /// Lists a delegator's calendars. They are not the user's own time, so they are transparent.
    async fn calendars_of(&self, delegator: &Url) -> Result<Vec<(Url, CalendarFacts)>, DavError> {
        let Some(reply) = self.ask_if_allowed(properties::identify(delegator)).await? else {
            return Ok(Vec::new());
        };
        let homes = reply.rows.iter().flat_map(Row::homes);
        let homes = homes.filter_map(|home| self.resolve(&reply, home).ok());
        let mut calendars = match self.list(User::default(), homes.collect()).await {
            Err(error) if error.allows_fallback() => Vec::new(),
            found => found?.calendars,
        };
        for (_, facts) in &mut calendars {
            facts.delegator = Some(delegator.clone());
            facts.is_transparent = true;
        }
        Ok(calendars)
    }
}

/// Whether an error shows that there is no CalDAV at that address, as opposed to a passing fault.
pub fn is_dead_end(error: &DavError) -> bool {
    matches!(error, DavError::WebPage | DavError::Status(404 | 405 | 501))
}
