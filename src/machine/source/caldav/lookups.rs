//! The questions that tools put to a CalDAV server, beside reading entries.

use super::discoverer::Discoverer;
use super::ownership;
use crate::calendar::Kind;
use crate::calendar::busy::{self, BusyKind, Span};
use crate::calendar::details::Uid;
use crate::dav::members::{Member, Members};
use crate::dav::multistatus::{self, Row};
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Criterion};
use crate::dav::trash::Trashed;
use crate::dav::{DavError, ask_owners, object, properties};
use crate::machine::account::{Account, Channel, Discovery, Fetcher, Ownership, TrashAction};
use crate::machine::error::Result;
use crate::machine::runtime::LockKey;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// What one call has found in the trash bin, by the id of the calendar that it was deleted from.
#[derive(Default)]
pub struct TrashBins(RefCell<BTreeMap<String, Rc<[Trashed]>>>);

/// The CalDAV servers of one call.
#[derive(Clone, Copy)]
pub struct CalDav<'a> {
    pub(super) fetcher: &'a Fetcher,
    trash_bins: &'a TrashBins,
}

impl<'a> CalDav<'a> {
    pub fn new(fetcher: &'a Fetcher, trash_bins: &'a TrashBins) -> Self {
        Self {
            fetcher,
            trash_bins,
        }
    }

    /// Finds out whose a calendar is. The server is asked once for all calendars of a discovery.
    pub async fn ownership(self, calendar: &Calendar) -> Result<Rc<Ownership>, DavError> {
        let discovery = self.discovery(calendar);
        let all = match discovery.ownerships.get() {
            Some(all) => all,
            None => {
                let discoverer = Discoverer::of(self.fetcher.to(calendar), discovery);
                let found = ownership::find_all(&discoverer, discovery).await?;
                discovery.ownerships.get_or_init(|| found)
            }
        };
        let known = all.get(calendar.id()).cloned();
        Ok(known.unwrap_or_else(|| Rc::new(Ownership::own(discovery))))
    }

    /// Whether the server leaves the alarms out of this calendar's entries. It is asked each time,
    /// since a write in ignorance of that setting would erase them.
    pub async fn hides_alarms(self, calendar: &Calendar) -> Result<bool, DavError> {
        if !self.discovery(calendar).quirks.may_hide_alarms {
            return Ok(false);
        }
        let request = ask_owners(calendar.url(), 0);
        let response = self.fetcher.read_in(calendar, request).await?;
        let mut hides_alarms = false;
        match multistatus::read(&response, |row| hides_alarms |= row.hides_alarms()) {
            Err(error) if !error.is_refusal_to_say() => Err(error),
            // A server that will not say has no such setting.
            _ => Ok(hides_alarms),
        }
    }

    /// How many bytes the server stores for an entry, if it says. That can be more than it serves.
    pub async fn stored_size(self, place: &Place) -> Result<Option<usize>, DavError> {
        let channel = self.fetcher.to(&place.calendar);
        let (_, reply) = channel.read(object::ask_size(place), |_| false).await?;
        Ok(object::read_size(&reply).ok().flatten())
    }

    /// The paths of the calendars that other people have delegated to the user, and that the
    /// allow-list does not name yet.
    pub async fn unlisted_delegated(
        self,
        account: &Account,
        discovery: &Discovery,
    ) -> Result<Vec<String>, DavError> {
        let discoverer = self.discoverer(account, discovery);
        let found = discoverer.delegated(discovery.principal.as_ref()).await?;
        let paths = found.into_iter().map(|(url, _)| url.path().to_owned());
        let unlisted = paths.filter(|path| discovery.allowed.at_path(path).is_none());
        Ok(unlisted.collect())
    }

    /// The calendar that the server delivers invitations to, if it says and that one may be used.
    ///
    /// Nextcloud names it on the principal, and RFC 6638 §9.2 on the principal's inbox.
    pub async fn default_calendar(
        self,
        account: &Account,
        discovery: &Discovery,
    ) -> Result<Option<Rc<Calendar>>, DavError> {
        let discoverer = self.discoverer(account, discovery);
        let mut next = discovery.principal.clone();
        for _ in ["the principal", "its inbox"] {
            let Some(url) = next else { break };
            let request = properties::ask_default_calendar(&url);
            let Some(reply) = discoverer.ask_if_allowed(request).await? else {
                break;
            };
            let link = |read: fn(&Row) -> Option<&str>| {
                let href = read(reply.rows.first()?)?;
                discoverer.resolve(&reply, href).ok()
            };
            if let Some(calendar) = link(Row::default_calendar) {
                return Ok(discovery.allowed.at_path(calendar.path()).cloned());
            }
            next = link(Row::inbox);
        }
        Ok(None)
    }

    /// The methods that the server allows in the account, in lower case, if it says.
    pub async fn allowed_methods(
        self,
        account: &Account,
        discovery: &Discovery,
    ) -> Result<Vec<String>, DavError> {
        let url = discovery.homes.last().unwrap_or(&discovery.url);
        let reply = self.discoverer(account, discovery).options(url).await?;
        Ok(reply
            .map(|reply| reply.header_list("allow"))
            .unwrap_or_default())
    }

    /// The server's own account of the busy time in a calendar (RFC 4791 §7.10).
    pub async fn free_busy(
        self,
        calendar: &Calendar,
        span: &Span,
    ) -> Result<Vec<(Span, BusyKind)>, DavError> {
        let request = report::free_busy(calendar, span);
        let response = self.fetcher.read_in(calendar, request).await?;
        if !response.is_success() {
            return Err(DavError::Status(response.status));
        }
        busy::read_free_busy(&response.body).map_err(|_| DavError::Incomplete)
    }

    /// Whether the server can search for text, as shown by a search for `nonsense` finding nothing.
    /// SOGo ignores the filter and returns everything.
    pub async fn can_match_text(
        self,
        calendar: &Calendar,
        nonsense: uuid::Uuid,
    ) -> Result<bool, DavError> {
        let request = report::probe_text_match(calendar, nonsense);
        let response = self.fetcher.read_in(calendar, request).await?;
        Ok(Members::read(calendar, &response)?.present.is_empty())
    }

    /// The entries whose UID contains that one, by the server's own search.
    pub async fn search_uid(
        self,
        calendar: &Calendar,
        kind: Kind,
        uid: &Uid,
    ) -> Result<Vec<Member>, DavError> {
        let criterion = Criterion::WithUid(kind, uid.as_query().to_owned());
        let request = report::query(calendar, &criterion);
        let response = self.fetcher.read_in(calendar, request).await?;
        Ok(Members::read(calendar, &response)?.present)
    }

    /// Whether the trash bin holds an entry that was deleted from that very place.
    pub async fn is_in_the_trash(self, place: &Place) -> Result<bool> {
        Ok(self.fetcher.trashed_from(place).await?.is_some())
    }

    /// What must be done in the trash bin to put an entry at `place`. The entry is restored if one
    /// of its `versions` is in there.
    pub async fn trash_action(self, place: &Place, versions: &[&[u8]]) -> Result<TrashAction> {
        let trash = self.trash_of(&place.calendar).await?;
        Ok(self.fetcher.trash_action(&trash, place, versions).await?)
    }

    /// What was deleted from a calendar. The steps of one plan share one look into the trash bin.
    async fn trash_of(self, calendar: &Calendar) -> Result<Rc<[Trashed]>> {
        let id = calendar.id().to_owned();
        let _lock = self
            .fetcher
            .port
            .lock(&[LockKey::Trash(id.clone())])
            .await?;
        if let Some(known) = self.trash_bins.0.borrow().get(&id) {
            return Ok(Rc::clone(known));
        }
        let trash: Rc<[Trashed]> = self.fetcher.trash_of(calendar).await?.into();
        self.trash_bins.0.borrow_mut().insert(id, Rc::clone(&trash));
        Ok(trash)
    }

    fn discovery(self, calendar: &Calendar) -> &'a Discovery {
        self.fetcher.accounts.of(calendar).1
    }

    fn discoverer<'b>(self, account: &'b Account, discovery: &'b Discovery) -> Discoverer<'b>
    where
        'a: 'b,
    {
        let port = &self.fetcher.port;
        Discoverer::of(Channel { account, port }, discovery)
    }
}
