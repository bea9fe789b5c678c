//! Keeping the copy of a feed fresh, and answering from it.

use super::contents;
use super::staleness::{FRESH_FOR, TRUSTED_FOR};
use crate::calendar::zone::Zone;
use crate::calendar::{Entry, Kind};
use crate::dav::DavError;
use crate::dav::feed::{self, FeedError};
use crate::dav::href::Name;
use crate::dav::registry::Calendar;
use crate::machine::account::{Channel, FeedReply, Fetcher, StoredSetback, parse_entry};
use crate::machine::cache::{Cache, CacheFile, Snapshot, encoding};
use crate::machine::error::{ErrorKind, Result};
use crate::machine::runtime::LockKey;
use std::rc::Rc;
use std::time::Duration;

/// How long a fetch may keep calls waiting that have a trusted copy to fall back on.
const WAIT_WITH_A_COPY: Duration = Duration::from_secs(8);

/// One feed, for one call.
#[derive(Clone, Copy)]
pub struct Feed<'a> {
    channel: Channel<'a>,
    cache: &'a Cache,
    calendar: &'a Calendar,
    /// The zone in which floating times are read, unless the feed names its own.
    viewer: &'a Zone,
}

impl<'a> Feed<'a> {
    pub fn new(
        fetcher: &'a Fetcher,
        cache: &'a Cache,
        calendar: &'a Calendar,
        viewer: &'a Zone,
    ) -> Self {
        Self {
            channel: fetcher.to(calendar),
            cache,
            calendar,
            viewer,
        }
    }

    /// Gives a fresh copy or, if none can be had, the last one. It fails only if there is neither.
    pub async fn snapshot(self) -> Result<Rc<Snapshot>, DavError> {
        let Channel { account, port } = self.channel;
        let key = LockKey::Snapshot(self.calendar.id().to_owned());
        let _lock = port.lock(&[key]).await.map_err(|_| FeedError::Pending)?;
        let is_in_memory = self.cache.get(self.calendar.id()).is_some();
        let mut known = self.known().await;
        if !is_in_memory && account.fetches.failure().is_none() {
            self.recall_setback(known.as_deref()).await;
        }
        if let Some(reply) = account.fetches.take_late_reply() {
            self.take_in(&reply, &mut known);
        }
        let is_fresh =
            self.is_younger(known.as_deref(), FRESH_FOR) && account.fetches.failure().is_none();
        if !is_fresh
            && !account.fetches.is_paused(port.now())
            && let Some(reply) = self.fetch(known.as_deref()).await
        {
            self.take_in(&reply, &mut known);
        }
        known.ok_or_else(|| {
            account
                .fetches
                .failure()
                .unwrap_or(FeedError::Pending)
                .into()
        })
    }

    /// The names of all entries.
    pub async fn names(self) -> Result<Vec<Name>, DavError> {
        let snapshot = self.snapshot().await?;
        let entries = snapshot.entries.near(None);
        Ok(entries.map(|cached| cached.name.clone()).collect())
    }

    /// Reads one entry.
    pub async fn entry(self, name: &Name, kind: Kind) -> Result<Entry> {
        let (snapshot, noun) = (self.snapshot().await?, kind.noun());
        match snapshot.entries.get(name) {
            Some(cached) => parse_entry(cached.bytes(), self.calendar, kind, self.viewer),
            None => Err(ErrorKind::NotFound.error(format!(
                "The {noun} was not found: the feed no longer has it under that id. Call \
                 list_{noun}s for current ids."
            ))),
        }
    }

    /// The copy that this process or an earlier one has, however old it is.
    async fn known(self) -> Option<Rc<Snapshot>> {
        let (port, id) = (self.channel.port, self.calendar.id());
        let snapshot = match self.cache.get(id) {
            Some(snapshot) => snapshot,
            None => {
                let file = self.file();
                let snapshot = self.cache.disk.load(port, &file, encoding::decode).await?;
                // The clock has been set back since, so that the age of the copy is unknown.
                let slack = Duration::from_mins(1);
                if snapshot.feed.as_ref()?.fetched_at_wall > port.wall_clock() + slack {
                    return None;
                }
                Rc::new(snapshot)
            }
        };
        self.cache.put(id, &snapshot);
        Some(snapshot)
    }

    /// Takes over the failure that an earlier process has stored, unless a fetch has succeeded
    /// since.
    async fn recall_setback(self, known: Option<&Snapshot>) {
        let Channel { account, port } = self.channel;
        let decode = |content: &[u8]| serde_json::from_slice::<StoredSetback>(content).ok();
        let copy = known.and_then(|snapshot| snapshot.feed.as_ref());
        if let Some(stored) = self
            .cache
            .disk
            .load(port, &self.setback_file(), decode)
            .await
            && copy.is_none_or(|copy| copy.fetched_at_wall <= stored.at_wall)
        {
            account
                .fetches
                .restore(&stored, port.now(), port.wall_clock());
        }
    }

    fn is_younger(self, known: Option<&Snapshot>, limit: Duration) -> bool {
        let copy = known.and_then(|snapshot| snapshot.feed.as_ref());
        copy.is_some_and(|copy| copy.age(self.channel.port) < limit)
    }

    /// Asks the server for anything newer than `known`. It gives `None` if that takes too long.
    async fn fetch(self, known: Option<&Snapshot>) -> Option<FeedReply> {
        let Channel { account, port } = self.channel;
        let version = known.and_then(|snapshot| snapshot.feed.as_ref()?.version.as_ref());
        let request = feed::get(self.calendar.url(), version);
        let port = &if self.is_younger(known, TRUSTED_FOR) {
            let waited = account.fetches.time_open(port.now());
            port.for_at_most(WAIT_WITH_A_COPY.saturating_sub(waited))
        } else {
            port.clone()
        };
        Channel { account, port }.fetch_feed(&request).await
    }

    /// Replaces `known` with what a reply makes of it, or notes why the reply is of no use.
    fn take_in(self, reply: &FeedReply, known: &mut Option<Rc<Snapshot>>) {
        let Channel { account, port } = self.channel;
        match contents::read(reply, known.as_deref(), self.viewer) {
            Ok(snapshot) => {
                let snapshot = Rc::new(snapshot);
                account.fetches.note_success();
                self.cache.put(self.calendar.id(), &snapshot);
                *known = Some(Rc::clone(&snapshot));
                let encode = move |content: &mut Vec<u8>| encoding::encode(&snapshot, content);
                self.cache.disk.save(port.now(), self.file(), encode);
            }
            Err(error) => {
                if let Some(stored) = account.fetches.note_failure(error, reply) {
                    let json = serde_json::to_vec(&stored).unwrap_or_default();
                    let encode = move |content: &mut Vec<u8>| content.extend(json);
                    self.cache
                        .disk
                        .save(port.now(), self.setback_file(), encode);
                }
            }
        }
    }

    /// The file of its copy.
    fn file(self) -> CacheFile {
        self.file_for(self.viewer.name())
    }

    /// The file of its latest failure, which holds for the copies of all zones.
    fn setback_file(self) -> CacheFile {
        self.file_for("setback")
    }

    /// One of its files in the cache directory. Another link under the same name has other files.
    fn file_for(self, subject: &str) -> CacheFile {
        let account = self.channel.account;
        let checksum = account.config.checksum.to_string();
        let key = [self.calendar.url().as_str(), &checksum, subject];
        CacheFile::new(account.id(), &key)
    }
}
