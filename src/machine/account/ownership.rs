//! Finding out whose each calendar is.

use super::discoverer::Discoverer;
use super::{Channel, Discovery, Ownership};
use crate::calendar::details::OwnAddresses;
use crate::dav::multistatus::{self, Row};
use crate::dav::registry::Calendar;
use crate::dav::{DavError, ask_owners, href, properties};
use crate::machine::runtime::join_all;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use url::Url;

pub async fn ownership(
    channel: Channel<'_>,
    discovery: &Discovery,
    calendar: &Calendar,
) -> Result<Rc<Ownership>, DavError> {
    let all = match discovery.custodies.get() {
        Some(all) => all,
        None => {
            let found = find_all(&Discoverer::of(channel, discovery), discovery).await?;
            discovery.custodies.get_or_init(|| found)
        }
    };
    Ok(all
        .get(calendar.id())
        .cloned()
        .unwrap_or_else(|| Rc::new(Ownership::plain(discovery))))
}

/// Whether the server leaves the alarms out of this calendar's entries. It is asked each time, since a write in
/// ignorance of the setting would erase them.
pub async fn hides_alarms(
    channel: Channel<'_>,
    discovery: &Discovery,
    calendar: &Calendar,
) -> Result<bool, DavError> {
    if !discovery.quirks.may_hide_alarms {
        return Ok(false);
    }
    let (_, response) = channel
        .read(ask_owners(calendar.url(), 0), |url| {
            href::is_same(url, calendar.url())
        })
        .await?;
    let mut hides_alarms = false;
    match multistatus::read(&response, |row| hides_alarms |= row.hides_alarms()) {
        // A server that will not say has no such setting.
        Ok(_) | Err(DavError::Status(400..=405 | 501) | DavError::WebPage) => Ok(hides_alarms),
        Err(error) => Err(error),
    }
}

async fn find_all(
    discoverer: &Discoverer<'_>,
    discovery: &Discovery,
) -> Result<BTreeMap<String, Rc<Ownership>>, DavError> {
    let calendars = &discovery.allowed.calendars;
    let places: BTreeSet<_> = match discovery.homes.as_slice() {
        [] => calendars
            .iter()
            .map(|calendar| (calendar.url().clone(), 0))
            .collect(),
        _ => calendars
            .iter()
            .filter_map(|calendar| Some((calendar.url().join("..").ok()?, 1)))
            .collect(),
    };
    let mut rows = BTreeMap::new();
    for answered in join_all(
        places
            .iter()
            .map(|(url, depth)| discoverer.ask_if_allowed(ask_owners(url, *depth))),
    )
    .await
    {
        let Some(answered) = answered? else { continue };
        let place = |row: &Row| Some(href::segments(answered.url.join(&row.href).ok()?.path()));
        rows.extend(
            answered
                .rows
                .into_iter()
                .filter_map(|row| Some((place(&row)?, row))),
        );
    }
    let mut people = People {
        discoverer,
        discovery,
        known: BTreeMap::new(),
    };
    let mut all = BTreeMap::new();
    for calendar in calendars {
        let row = rows.get(&href::segments(calendar.path()));
        let on_nextcloud = row
            .zip(discovery.principal.as_ref())
            .and_then(|(row, own)| row.owner_principal(own.path()));
        let nominal =
            row.and_then(Row::nominal_owner)
                .or(calendar.facts.delegator.as_ref().map(Url::as_str));
        let owner = people
            .other(
                on_nextcloud
                    .as_deref()
                    .or(row.and_then(Row::sharer))
                    .or(nominal),
            )
            .await?;
        let sender = people
            .other(nominal.filter(|_| owner.is_some() && !discovery.quirks.schedules_as_sharee))
            .await?;
        let ownership = Ownership {
            is_nextcloud_share: owner.is_some() && on_nextcloud.is_some(),
            sender: sender.unwrap_or_else(|| discovery.known_as.clone()),
            owner,
        };
        all.insert(calendar.id().to_owned(), Rc::new(ownership));
    }
    Ok(all)
}

struct People<'a> {
    discoverer: &'a Discoverer<'a>,
    discovery: &'a Discovery,
    known: BTreeMap<String, OwnAddresses>,
}

impl People<'_> {
    /// The addresses of the person at that href, unless it is the user.
    async fn other(&mut self, href: Option<&str>) -> Result<Option<OwnAddresses>, DavError> {
        let Discovery {
            url,
            principal: Some(own_principal),
            own,
            ..
        } = self.discovery
        else {
            return Ok(None);
        };
        let Some(href) = href else { return Ok(None) };
        if !self.known.contains_key(href) {
            let addresses = match href::resolve(url, own_principal, href) {
                Ok(principal) if href::is_same(&principal, own_principal) => return Ok(None),
                Ok(principal) => {
                    let answered = self
                        .discoverer
                        .ask_if_allowed(properties::identify(&principal))
                        .await?;
                    let listed = answered
                        .iter()
                        .flat_map(|answered| &answered.rows)
                        .flat_map(Row::addresses);
                    OwnAddresses::new(listed.chain([principal.path()]))
                }
                Err(_) => OwnAddresses::new([href]),
            };
            self.known.insert(href.to_owned(), addresses);
        }
        Ok(self
            .known
            .get(href)
            .filter(|addresses| !addresses.shares_any_with(own))
            .cloned())
    }
}
