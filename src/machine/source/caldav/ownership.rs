//! Finding out whose each calendar is.

use super::discoverer::Discoverer;
use crate::calendar::details::OwnAddresses;
use crate::dav::multistatus::Row;
use crate::dav::registry::Calendar;
use crate::dav::{DavError, ask_owners, href, properties};
use crate::machine::account::{Discovery, Ownership};
use crate::machine::runtime::join_all;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use url::Url;

/// Gives the ownership of each of an account's calendars, by the calendar's id.
pub async fn find_all(
    discoverer: &Discoverer<'_>,
    discovery: &Discovery,
) -> Result<BTreeMap<String, Rc<Ownership>>, DavError> {
    let rows = ask_about_owners(discoverer, discovery).await?;
    let mut people = People {
        discoverer,
        discovery,
        known: BTreeMap::new(),
    };
    let mut all = BTreeMap::new();
    for calendar in &discovery.allowed.calendars {
        let path = href::segments(calendar.path());
        let row = rows.get(&path);
        let ownership = people.ownership(calendar, row).await?;
        all.insert(calendar.id().to_owned(), Rc::new(ownership));
    }
    Ok(all)
}

/// Asks the server about the owners of the calendars, and gives its rows by their decoded paths.
async fn ask_about_owners(
    discoverer: &Discoverer<'_>,
    discovery: &Discovery,
) -> Result<BTreeMap<Vec<Vec<u8>>, Row>, DavError> {
    // One request to a home tells of all calendars in it. Without a home, the calendar is asked.
    let where_to_ask = |calendar: &Rc<Calendar>| {
        if discovery.homes.is_empty() {
            Some((calendar.url().clone(), 0))
        } else {
            Some((calendar.url().join("..").ok()?, 1))
        }
    };
    let calendars = discovery.allowed.calendars.iter();
    let targets: BTreeSet<_> = calendars.filter_map(where_to_ask).collect();
    let requests = targets
        .iter()
        .map(|(url, depth)| discoverer.ask_if_allowed(ask_owners(url, *depth)));
    let mut rows = BTreeMap::new();
    for reply in join_all(requests).await {
        let Some(reply) = reply? else { continue };
        for row in reply.rows {
            if let Ok(url) = reply.url.join(&row.href) {
                rows.insert(href::segments(url.path()), row);
            }
        }
    }
    Ok(rows)
}

/// Looks up the people whom the server names as owners, each once.
struct People<'a> {
    discoverer: &'a Discoverer<'a>,
    discovery: &'a Discovery,
    /// The addresses of each person so far, by the href that names them.
    known: BTreeMap<String, OwnAddresses>,
}

impl People<'_> {
    /// Works out whose a calendar is from the server's `row` about it.
    async fn ownership(
        &mut self,
        calendar: &Calendar,
        row: Option<&Row>,
    ) -> Result<Ownership, DavError> {
        let discovery = self.discovery;
        let on_nextcloud = row
            .zip(discovery.principal.as_ref())
            .and_then(|(row, own)| row.owner_principal(own.path()));
        // The nominal owner is the standard property. Some servers put the sharee there, and name
        // the real owner in a property of their own.
        let delegator = calendar.facts.delegator.as_ref().map(Url::as_str);
        let nominal = row.and_then(Row::nominal_owner).or(delegator);
        let sharer = on_nextcloud.as_deref().or(row.and_then(Row::sharer));
        let owner = self.other(sharer.or(nominal)).await?;
        let sender = if owner.is_some() && !discovery.quirks.schedules_as_sharee {
            self.other(nominal).await?
        } else {
            None
        };
        Ok(Ownership {
            is_nextcloud_share: owner.is_some() && on_nextcloud.is_some(),
            sender: sender.unwrap_or_else(|| discovery.known_as.clone()),
            owner,
        })
    }

    /// The addresses of the person at that href, unless it is the user.
    async fn other(&mut self, href: Option<&str>) -> Result<Option<OwnAddresses>, DavError> {
        let discovery = self.discovery;
        let Some((href, own_principal)) = href.zip(discovery.principal.as_ref()) else {
            return Ok(None);
        };
        if !self.known.contains_key(href) {
            let addresses = match href::resolve(&discovery.url, own_principal, href) {
                Ok(principal) if href::is_same(&principal, own_principal) => return Ok(None),
                Ok(principal) => self.addresses_of(&principal).await?,
                // It is an address itself, such as a mailto: URL.
                Err(_) => OwnAddresses::new([href]),
            };
            self.known.insert(href.to_owned(), addresses);
        }
        let addresses = self.known.get(href).cloned();
        Ok(addresses.filter(|addresses| !addresses.shares_any_with(&discovery.own)))
    }

    async fn addresses_of(&self, principal: &Url) -> Result<OwnAddresses, DavError> {
        let request = properties::identify(principal);
        let reply = self.discoverer.ask_if_allowed(request).await?;
        let rows = reply.iter().flat_map(|reply| &reply.rows);
        let listed = rows.flat_map(Row::addresses);
        Ok(OwnAddresses::new(listed.chain([principal.path()])))
    }
}
