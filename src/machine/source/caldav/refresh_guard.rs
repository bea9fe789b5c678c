//! One call's work on a calendar's snapshot. It starts from memory or from the disk, and whatever
//! it has learned is kept, however it ends.

use super::download::Downloader;
use super::remote::{Fetched, RemoteCalendar};
use crate::dav::{DavError, Failure};
use crate::machine::account::Fetcher;
use crate::machine::cache::{Cache, CacheFile, Snapshot, SnapshotRequest, encoding};
use crate::machine::runtime::LockKey;
use std::rc::Rc;

/// Gives a snapshot of a calendar that is fresh and full enough for the request.
pub async fn snapshot(
    fetcher: &Fetcher,
    cache: &Cache,
    request: SnapshotRequest<'_>,
) -> Fetched<Rc<Snapshot>> {
    let calendar = request.calendar;
    let _lock = fetcher
        .port
        .lock(&[LockKey::Snapshot(calendar.id().to_owned())])
        .await?;
    let downloader = Downloader {
        remote: RemoteCalendar::new(fetcher, calendar),
        request: &request,
    };
    let mut guard = RefreshGuard::new(downloader, cache).await;
    let outcome = async {
        // Only a calendar's own row shows that it is in the trash bin, and a first read has none.
        if guard.work.entries.is_empty() && fetcher.discovery_is_older(calendar, request.began.tick)
        {
            fetcher.require_not_in_trash_bin(calendar).await?;
        }
        downloader.refresh(&mut guard.work).await?;
        downloader.cover_request(&mut guard.work).await
    };
    let outcome = outcome.await;
    guard.finish(outcome)
}

/// Holds the snapshot that is being refreshed, and puts it into the cache when it is dropped. So a
/// call that is cancelled, or runs out of time, keeps what was known and what it has downloaded.
struct RefreshGuard<'a> {
    downloader: Downloader<'a>,
    cache: &'a Cache,
    /// The snapshot as it was before.
    known: Rc<Snapshot>,
    work: Snapshot,
    /// The work was cut off while it waited for the server. That is so until it ends otherwise.
    is_cut_off: bool,
}

impl<'a> RefreshGuard<'a> {
    /// Starts from what this process or an earlier one has seen, which may be out of date.
    async fn new(downloader: Downloader<'a>, cache: &'a Cache) -> Self {
        let RemoteCalendar {
            fetcher, calendar, ..
        } = downloader.remote;
        let mut known = cache.get(calendar.id());
        if known.is_none()
            && let Some(file) = file(downloader)
        {
            let loaded = cache
                .disk
                .load(&fetcher.port, &file, encoding::decode)
                .await;
            known = loaded.map(Rc::new);
        }
        let is_read_only = calendar.facts.is_read_only;
        let known = match known {
            Some(known) if known.is_read_only == is_read_only => known,
            _ => Rc::new(Snapshot {
                is_read_only,
                ..Snapshot::default()
            }),
        };
        Self {
            downloader,
            cache,
            work: Snapshot::clone(&known),
            known,
            is_cut_off: true,
        }
    }

    /// Ends the work. It gives the snapshot, or an error that says how far the work has got.
    fn finish(mut self, outcome: Fetched<()>) -> Fetched<Rc<Snapshot>> {
        self.is_cut_off = outcome == Err(DavError::Transport(Failure::Timeout));
        let remote = self.downloader.remote;
        match outcome {
            Ok(()) => {
                self.work.stalls = 0;
                Ok(Rc::new(self.work.clone()))
            }
            Err(error @ (DavError::CalendarGone | DavError::Status(404 | 410))) => {
                remote
                    .fetcher
                    .accounts
                    .of(remote.calendar)
                    .0
                    .expire_discovery();
                Err(error)
            }
            Err(cause) if self.can_go_on_later() && !cause.allows_fallback() => {
                Err(DavError::Unfinished {
                    read: self.work.entries.len(),
                    of: self.work.expected,
                    cause: Box::new(cause),
                })
            }
            Err(error) => Err(error),
        }
    }

    /// Whether entries have arrived that the next call need not download again.
    fn can_go_on_later(&self) -> bool {
        let entries = &self.work.entries;
        let is_kept = self.downloader.remote.strategy.listing.is_some();
        is_kept && !entries.is_empty() && !entries.is_clone_of(&self.known.entries)
    }
}

impl Drop for RefreshGuard<'_> {
    fn drop(&mut self) {
        if self.can_go_on_later() {
            self.work.stalls = 0;
        } else if self.is_cut_off {
            self.work.stalls = self.work.stalls.saturating_add(1);
        }
        let RemoteCalendar {
            fetcher, calendar, ..
        } = self.downloader.remote;
        let snapshot = Rc::new(std::mem::take(&mut self.work));
        self.cache.put(calendar.id(), &snapshot);
        let is_kept = self.cache.get(calendar.id()).is_some();
        if is_kept
            && !encoding::is_stored_alike(&self.known, &snapshot)
            && let Some(file) = file(self.downloader)
        {
            let encode = move |content: &mut Vec<u8>| encoding::encode(&snapshot, content);
            self.cache.disk.save(fetcher.port.now(), file, encode);
        }
    }
}

/// The calendar's file in the cache directory. It has none if its ETags prove nothing.
fn file(downloader: Downloader) -> Option<CacheFile> {
    let RemoteCalendar {
        fetcher,
        calendar,
        strategy,
    } = downloader.remote;
    let (account, discovery) = fetcher.accounts.of(calendar);
    let key = [
        &discovery.identity(),
        &account.config.checksum.to_string(),
        calendar.url().as_str(),
        downloader.request.viewer.name(),
    ];
    strategy.listing.map(|_| CacheFile::new(account.id(), &key))
}
