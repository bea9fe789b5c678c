//! From a URL to an account's calendars (RFC 6764 §6, RFC 5397, RFC 4791 §6.2.1).

use super::discovery::Gap;
use super::prefetch::Prefetch;
use super::{Channel, Discovery};
use crate::calendar::details::OwnAddresses;
use crate::config::Login;
use crate::dav::multistatus::{self, Row};
use crate::dav::properties::{self, CalendarFacts};
use crate::dav::quirks::{self, ServerQuirks};
use crate::dav::registry::{Allowed, Calendar, id_in};
use crate::dav::xml::Element;
use crate::dav::{DavError, Request, Response, ask_delegators, href, is_transient};
use crate::machine::error::{ErrorKind, Result, fail};
use crate::machine::runtime::join_all;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use url::Url;

const MAX_HOMES: usize = 32;
/// Far more than the limit on calendars, which applies after the allow-list.
const MAX_ROWS: usize = 10_000;
/// Bounds the memory of the rows that are kept. A real one has a few dozen.
const MAX_ELEMENTS: usize = 250_000;

pub async fn discover(channel: Channel<'_>) -> Result<Discovery> {
    let url = match (&channel.account.config.url, channel.account.config.login) {
        (Some(url), _) if quirks::is_google(url) => {
            return fail(
                "Google Calendar is not supported: its CalDAV needs OAuth. Set CALDAV_URL to another CalDAV server.",
            );
        }
        (Some(url), Login::Password | Login::Token) => url,
        (url, _) if channel.account.config.id.name().is_some() => {
            return fail(if url.is_none() {
                "It has no url."
            } else {
                "It has no username and password, and no token."
            });
        }
        (url, _) => {
            return fail(format!(
                "No calendar account is set up: {}. Run `caldav-mcp login` in a terminal. Or, in this server's environment, set CALDAV_URL \
                 to the CalDAV address, and CALDAV_USERNAME and CALDAV_PASSWORD (or CALDAV_TOKEN). Restart it; `caldav-mcp check` tests the settings.",
                if url.is_none() {
                    "CALDAV_URL is missing"
                } else {
                    "the credentials are missing"
                }
            ));
        }
    };
    let discoverer = Discoverer {
        channel,
        configured: url,
        prefetch: Prefetch::follow(channel, url).await,
    };
    let mut starts = vec![url.clone()];
    starts.extend(
        [quirks::WELL_KNOWN, "/"]
            .iter()
            .filter_map(|path| url.join(path).ok())
            .filter(|other| other != url),
    );

    let (mut failures, guesses) = (Vec::new(), usual_places(url));
    let mut url_was_not_found = false;
    for start in starts
        .iter()
        .map(Some)
        .chain([None])
        .chain(guesses.iter().map(Some))
    {
        let found = match start {
            Some(start) => discoverer.explore(start).await,
            None => discoverer
                .list(Lead::default(), vec![url.clone()])
                .await
                .map(|found| Some(found).filter(|found| !found.calendars.is_empty())),
        };
        url_was_not_found |=
            start == Some(url) && url.path() != "/" && matches!(found, Err(DavError::Status(404)));
        match found {
            Ok(Some(found)) => return discoverer.conclude(found, url_was_not_found).await,
            Ok(None) => {}
            // The URL may be one calendar, and a passing fault must not widen that to the whole account.
            Err(error)
                if start == Some(url) && url.path() != "/" && !says_look_elsewhere(&error) =>
            {
                return Err(error.into());
            }
            Err(error) if error.allows_fallback() => failures.push(error),
            Err(error) => return Err(error.into()),
        }
    }
    let telling = |error: &DavError| match error {
        DavError::ForeignOrigin(_) => 0,
        DavError::Status(404 | 405 | 501) => 2,
        _ => 1,
    };
    let advice =
        "No calendars were found at CALDAV_URL, at /.well-known/caldav or at the server's root.";
    Err(ErrorKind::Dav.error(match failures.into_iter().min_by_key(telling) {
        Some(error) if telling(&error) < 2 => format!("{advice} {error}"),
        _ => format!(
            "{advice} Set CALDAV_URL to the server's CalDAV address, such as https://HOST/remote.php/dav on Nextcloud."
        ),
    }))
}

/// Under each folder that is at or above `url`.
fn usual_places(url: &Url) -> Vec<Url> {
    const MAX_FOLDERS: usize = 4;
    let segments: Vec<_> = url
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let folders = segments
        .iter()
        .take_while(|segment| !segment.ends_with(".php") && !segment.ends_with(".html"))
        .count();
    let under = |depth: usize| {
        let folder: String = segments[..depth]
            .iter()
            .flat_map(|segment| [segment, "/"])
            .collect();
        quirks::USUAL_PATHS
            .into_iter()
            .filter_map(move |name| url.join(&format!("/{folder}{name}")).ok())
    };
    (0..=folders.min(MAX_FOLDERS))
        .rev()
        .flat_map(under)
        .filter(|place| place != url)
        .collect()
}

/// The calendars of the people who have made the user their delegate.
pub async fn delegated(
    channel: Channel<'_>,
    discovery: &Discovery,
) -> Result<Vec<(Url, CalendarFacts)>, DavError> {
    Discoverer::of(channel, discovery)
        .delegated(discovery.principal.as_ref())
        .await
}

/// RFC 6638 §9.2 keeps it on the inbox, and Nextcloud on the principal.
pub async fn default_calendar(
    channel: Channel<'_>,
    discovery: &Discovery,
) -> Result<Option<Rc<Calendar>>, DavError> {
    let discoverer = Discoverer::of(channel, discovery);
    let mut next = discovery.principal.clone();
    for _ in ["principal", "inbox"] {
        let Some(url) = next else { break };
        let Some(answered) = discoverer
            .ask_if_allowed(properties::ask_default_calendar(&url))
            .await?
        else {
            break;
        };
        let link = |read: fn(&Row) -> Option<&str>| {
            discoverer
                .resolve(&answered, read(answered.rows.first()?)?)
                .ok()
        };
        if let Some(calendar) = link(Row::default_calendar) {
            return Ok(discovery.allowed.at_path(calendar.path()).cloned());
        }
        next = link(Row::inbox);
    }
    Ok(None)
}

fn says_look_elsewhere(error: &DavError) -> bool {
    matches!(error, DavError::WebPage | DavError::Status(404 | 405 | 501))
}

#[derive(Default)]
struct Lead {
    principal: Option<Url>,
    addresses: Vec<String>,
}

struct Found {
    lead: Lead,
    /// Empty if CALDAV_URL is one calendar.
    homes: Vec<Url>,
    calendars: Vec<(Url, CalendarFacts)>,
    gaps: Vec<Gap>,
    sample: Answered,
}

pub(super) struct Answered {
    pub url: Url,
    pub rows: Vec<Row>,
    /// Without its body.
    response: Response,
    root: Element,
}

pub(super) struct Discoverer<'a> {
    channel: Channel<'a>,
    configured: &'a Url,
    prefetch: Prefetch,
}

impl<'a> Discoverer<'a> {
    pub fn of(channel: Channel<'a>, discovery: &'a Discovery) -> Self {
        Self {
            channel,
            configured: &discovery.url,
            prefetch: Prefetch::default(),
        }
    }

    async fn ask(&self, request: Request) -> Result<Answered, DavError> {
        let (url, response) = self.prefetch.read(self.channel, request).await?;
        let (mut rows, mut size) = (Vec::new(), 0);
        let root = multistatus::read(&response, |row| {
            size += row.found.size();
            rows.extend(
                (size <= MAX_ELEMENTS && row.status.is_none_or(|status| status < 300))
                    .then_some(row),
            )
        })?;
        if size > MAX_ELEMENTS {
            return Err(DavError::TooMany(
                MAX_ELEMENTS,
                "XML elements in its list of calendars",
            ));
        }
        Ok(Answered {
            url,
            rows,
            response: response.with_body([]),
            root,
        })
    }

    /// `None` if the server will not say.
    pub async fn ask_if_allowed(&self, request: Request) -> Result<Option<Answered>, DavError> {
        match self.ask(request).await {
            Err(DavError::Status(400..=405 | 501) | DavError::WebPage) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    async fn delegated(
        &self,
        principal: Option<&Url>,
    ) -> Result<Vec<(Url, CalendarFacts)>, DavError> {
        let Some(principal) = principal else {
            return Ok(Vec::new());
        };
        let Some(own) = self.ask_if_allowed(ask_delegators(principal)).await? else {
            return Ok(Vec::new());
        };
        let hrefs = own.rows.iter().flat_map(Row::delegators);
        let delegators: BTreeSet<_> = hrefs
            .filter_map(|href| self.resolve(&own, href).ok())
            .take(MAX_HOMES)
            .collect();
        let calendars_of = async |delegator: &Url| {
            let Some(theirs) = self.ask_if_allowed(properties::identify(delegator)).await? else {
                return Ok(Vec::new());
            };
            let homes = theirs
                .rows
                .iter()
                .flat_map(Row::homes)
                .filter_map(|home| self.resolve(&theirs, home).ok());
            let mut calendars = match self.list(Lead::default(), homes.collect()).await {
                Err(error) if error.allows_fallback() => Vec::new(),
                found => found?.calendars,
            };
            for (_, facts) in &mut calendars {
                (facts.delegator, facts.is_transparent) = (Some(delegator.clone()), true);
            }
            Ok(calendars)
        };
        join_all(delegators.iter().map(calendars_of))
            .await
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
            .map(|all| all.concat())
    }

    fn resolve(&self, answered: &Answered, href: &str) -> Result<Url, DavError> {
        href::resolve(self.configured, &answered.url, href)
    }

    async fn explore(&self, start: &Url) -> Result<Option<Found>, DavError> {
        let first = self.ask(properties::identify(start)).await?;
        let Some(row) = first.rows.first() else {
            return Ok(None);
        };
        let calendar = row.calendar().filter(|_| start == self.configured);
        let principal = row
            .principal()
            .map(|principal| self.resolve(&first, principal))
            .transpose()?;

        // Some servers name the homes anywhere, but the addresses only on the principal.
        let is_complete = !row.homes().is_empty() && row.addresses().next().is_some();
        let second = match principal
            .as_ref()
            .filter(|principal| !is_complete && !href::is_same(principal, &first.url))
        {
            Some(principal) => match self.ask(properties::identify(principal)).await {
                // Whoever was given one calendar need not be allowed to read its principal.
                Err(error)
                    if calendar.is_some()
                        && (error == DavError::Status(403) || says_look_elsewhere(&error)) =>
                {
                    None
                }
                outcome => Some(outcome?),
            },
            None => None,
        };
        let rows = || {
            [Some(&first), second.as_ref()]
                .into_iter()
                .flatten()
                .filter_map(|answered| Some((answered, answered.rows.first()?)))
        };
        let lead = Lead {
            principal,
            addresses: rows()
                .flat_map(|(_, row)| row.addresses())
                .map(str::to_owned)
                .collect(),
        };
        if let Some(facts) = calendar {
            let calendars = vec![(
                self.resolve(&first, &row.href)
                    .unwrap_or_else(|_| first.url.clone()),
                facts,
            )];
            return Ok(Some(Found {
                lead,
                homes: Vec::new(),
                calendars,
                gaps: Vec::new(),
                sample: first,
            }));
        }
        let Some((answered, row)) = rows().find(|(_, row)| !row.homes().is_empty()) else {
            return Ok(None);
        };
        let homes = row
            .homes()
            .into_iter()
            .map(|home| self.resolve(answered, home))
            .collect::<Result<_, _>>()?;
        self.list(lead, homes).await.map(Some)
    }

    async fn list(&self, lead: Lead, homes: Vec<Url>) -> Result<Found, DavError> {
        if homes.len() > MAX_HOMES {
            return Err(DavError::TooMany(MAX_HOMES, "calendar homes"));
        }
        let homes: Vec<_> = homes.into_iter().map(href::as_collection).collect();
        let (mut calendars, mut gaps, mut sample, mut failure) =
            (Vec::new(), Vec::new(), None, DavError::Incomplete);
        let answers = join_all(
            homes
                .iter()
                .map(|home| self.ask(properties::list_home(home))),
        )
        .await;
        for (home, answered) in homes.iter().zip(answers) {
            let id = id_in(self.channel.account.config.id.name(), home.path());
            let mut gap = |note, is_transient| {
                gaps.push(Gap {
                    id: id.clone(),
                    note,
                    is_transient,
                })
            };
            let answered = match answered {
                Ok(answered) if answered.rows.len() > MAX_ROWS => {
                    return Err(DavError::TooMany(MAX_ROWS, "collections in one home"));
                }
                Ok(answered) => answered,
                Err(error) => {
                    let is_lasting = matches!(error, DavError::Status(403 | 404));
                    gap(
                        format!("The calendars under {id} could not be listed. {error}"),
                        !is_lasting,
                    );
                    failure = error;
                    continue;
                }
            };
            let mut foreign = 0;
            for (row, facts) in answered
                .rows
                .iter()
                .filter_map(|row| Some((row, row.calendar()?)))
            {
                match self.resolve(&answered, &row.href) {
                    Ok(url) => calendars.push((url, facts)),
                    Err(_) => foreign += 1,
                }
            }
            if foreign > 0 {
                gap(
                    format!(
                        "Calendars on another origin than CALDAV_URL are not used ({foreign})."
                    ),
                    false,
                );
            }
            sample = Some(answered);
        }
        Ok(Found {
            lead,
            homes,
            calendars,
            gaps,
            sample: sample.ok_or(failure)?,
        })
    }

    async fn conclude(&self, found: Found, url_was_not_found: bool) -> Result<Discovery> {
        let Found {
            lead,
            homes,
            mut calendars,
            mut gaps,
            sample,
        } = found;
        let account = &self.channel.account.config;
        let allow = |mut found: Vec<(Url, CalendarFacts)>| {
            found
                .iter_mut()
                .for_each(|(_, facts)| facts.is_read_only |= account.is_read_only);
            Allowed::new(
                account.id.name(),
                found,
                &account.calendars,
                homes.is_empty(),
            )
        };
        let mut allowed = allow(calendars.clone())?;
        if !allowed.unmatched.is_empty() && !homes.is_empty() {
            calendars.extend(self.delegated(lead.principal.as_ref()).await?);
            allowed = allow(calendars)?;
        }
        gaps.retain(|_| account.calendars.is_empty() || !allowed.unmatched.is_empty());
        // Cyrus names itself only here. Without this reply a server is merely read in the general way.
        let options = match self
            .prefetch
            .read(self.channel, properties::options(&sample.url))
            .await
        {
            Ok((_, response)) if is_transient(response.status) => {
                return Err(DavError::Status(response.status).into());
            }
            Ok((_, response)) => Some(response.with_body([])).filter(Response::is_success),
            Err(error) if error.allows_fallback() => None,
            Err(error) => return Err(error.into()),
        };
        let replies: Vec<_> = options.iter().chain([&sample.response]).collect();
        // A proxy may answer OPTIONS itself.
        let mut classes = replies.iter().map(|reply| reply.header_list("dav"));
        let classes =
            classes.find(|classes| classes.iter().any(|class| class.starts_with("calendar-")));
        let reported = || {
            lead.addresses
                .iter()
                .map(String::as_str)
                .chain(lead.principal.as_ref().map(Url::path))
        };
        let own = OwnAddresses::new(reported().chain(account.user_emails()));
        self.prefetch.keep(self.channel, self.configured);
        Ok(Discovery {
            url: self.configured.clone(),
            known_as: Some(OwnAddresses::new(reported()))
                .filter(|known| known.emails().next().is_some())
                .unwrap_or(own.clone()),
            own,
            principal: lead.principal,
            quirks: ServerQuirks::recognise(self.configured, &replies, &sample.root, &sample.rows),
            homes,
            allowed,
            classes: classes.unwrap_or_default(),
            methods: options
                .iter()
                .flat_map(|options| options.header_list("allow"))
                .collect(),
            gaps,
            url_was_not_found,
            custodies: OnceCell::new(),
        })
    }
}
