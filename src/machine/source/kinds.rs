//! The kinds of account, and the four things that each must be able to do.

use super::caldav;
use super::feed::{self, Feed};
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::DavError;
use crate::dav::href::Name;
use crate::dav::object::Etag;
use crate::dav::registry::{Calendar, Place};
use crate::machine::account::{Account, Channel, Discovery, Fetcher};
use crate::machine::cache::{Cache, Snapshot, SnapshotRequest};
use crate::machine::error::Result;
use std::rc::Rc;

/// How an account's calendars are reached.
#[derive(Clone, Copy)]
pub enum Source {
    /// They are on a CalDAV server.
    CalDav,
    /// There is one, which is published as a file.
    Feed,
}

impl Source {
    /// The source that an account's settings name.
    pub fn of(account: &Account) -> Self {
        if account.config.is_feed() {
            Self::Feed
        } else {
            Self::CalDav
        }
    }

    /// Finds the account's calendars.
    pub async fn discover(self, channel: Channel<'_>, cache: &Cache) -> Result<Discovery> {
        match self {
            Self::CalDav => caldav::discover(channel, cache).await,
            Self::Feed => feed::discover(channel.account),
        }
    }

    /// Gives a snapshot of a calendar that is fresh and full enough for the request.
    pub async fn snapshot(
        self,
        fetcher: &Fetcher,
        cache: &Cache,
        request: SnapshotRequest<'_>,
    ) -> Result<Rc<Snapshot>, DavError> {
        match self {
            Self::CalDav => caldav::snapshot(fetcher, cache, request).await,
            Self::Feed => {
                Feed::new(fetcher, cache, request.calendar, request.viewer)
                    .snapshot()
                    .await
            }
        }
    }

    /// Lists the names of all of a calendar's entries.
    pub async fn names(
        self,
        fetcher: &Fetcher,
        cache: &Cache,
        calendar: &Calendar,
        viewer: &Zone,
    ) -> Result<Vec<Name>, DavError> {
        match self {
            Self::CalDav => {
                let list = caldav::RemoteCalendar::new(fetcher, calendar)
                    .list()
                    .await?;
                Ok(list.etags.into_keys().collect())
            }
            Self::Feed => Feed::new(fetcher, cache, calendar, viewer).names().await,
        }
    }

    /// Reads one entry as it is now, with its ETag if it has a strong one.
    pub async fn entry(
        self,
        fetcher: &Fetcher,
        cache: &Cache,
        place: &Place,
        kind: Kind,
        viewer: &Zone,
    ) -> Result<(Entry, Option<Etag>)> {
        match self {
            Self::CalDav => {
                let (entry, response) = fetcher.entry(place, kind, viewer).await?;
                Ok((entry, fetcher.strong_etag(place, &response).await?))
            }
            Self::Feed => {
                let feed = Feed::new(fetcher, cache, &place.calendar, viewer);
                Ok((feed.entry(place.name(), kind).await?, None))
            }
        }
    }
}
