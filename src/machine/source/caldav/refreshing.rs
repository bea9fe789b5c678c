//! One call's work on a calendar's snapshot: it starts from memory or from disk, and what it fetched is never lost.

use super::fetching::{Fetched, Refresh};
use crate::calendar::Kind;
use crate::dav::{DavError, Failure};
use crate::machine::account::Fetcher;
use crate::machine::cache::{Baseline, Coverage, Snapshot};
use crate::machine::cache::{Cache, CacheFile, SnapshotRequest, encoding as file};
use crate::machine::runtime::{LockKey, Tick};
use std::rc::Rc;

/// If it is dropped while it has `work`, because time ran out or the call was cancelled, that is kept as unfinished.
struct Refreshing<'a> {
    refresh: &'a Refresh<'a>,
    cache: &'a Cache,
    known: Option<Rc<Snapshot>>,
    work: Option<Snapshot>,
}

impl Refresh<'_> {
    /// Holds at least the entries of that kind (for events, those in `span`), as they were at or after the tick `began`.
    pub async fn snapshot(&self, cache: &Cache, kind: Kind, began: Tick) -> Fetched<Rc<Snapshot>> {
        let _lock = self
            .fetcher
            .port
            .lock(&[LockKey::Snapshot(self.calendar.id().to_owned())])
            .await?;
        let known = self.known(cache).await;
        let mut attempt = Refreshing {
            refresh: self,
            cache,
            known: known.clone(),
            work: None,
        };
        let work = attempt.work.insert(
            known
                .as_deref()
                .cloned()
                .unwrap_or_else(|| Snapshot::empty(Baseline::None, Coverage::default())),
        );
        let outcome = async {
            // Another call may have asked while this one waited.
            if known.as_ref().is_none_or(|known| known.asked_at < began) {
                self.update(work, known.is_none()).await?;
            }
            self.cover(work, kind).await
        };
        let outcome = outcome.await;
        let (has_moved_on, read, of) = (
            has_moved_on(work, known.as_deref()),
            work.entries.len(),
            work.listed,
        );
        match outcome {
            Ok(()) => Ok(attempt.finish()),
            Err(cause)
                if has_moved_on && !self.quirks.hides_changes && !cause.allows_fallback() =>
            {
                Err(DavError::Unfinished {
                    read,
                    of,
                    cause: Box::new(cause),
                })
            }
            Err(error) => {
                attempt
                    .work
                    .take_if(|_| error != DavError::Transport(Failure::Timeout));
                Err(error)
            }
        }
    }

    /// What this process or an earlier one has seen. It may be out of date.
    async fn known(&self, cache: &Cache) -> Option<Rc<Snapshot>> {
        let id = self.calendar.id();
        if cache.get(id).is_none() && !self.quirks.hides_changes {
            let loaded = Rc::new(
                cache
                    .disk
                    .load(&self.fetcher.port, &self.file(), file::decode)
                    .await?,
            );
            if cache.get(id).is_none() {
                cache.put(id, &loaded);
            }
        }
        cache.get(id)
    }

    fn file(&self) -> CacheFile {
        let (account, discovery) = self.fetcher.accounts.of(self.calendar);
        let key = [
            &discovery.identity(),
            &account.config.user.to_string(),
            self.calendar.url().as_str(),
            self.viewer.name(),
        ];
        CacheFile::new(self.calendar.account(), &key)
    }
}

fn has_moved_on(work: &Snapshot, known: Option<&Snapshot>) -> bool {
    !work.entries.is_empty() && known.is_none_or(|known| !work.entries.is_copy_of(&known.entries))
}

impl Refreshing<'_> {
    fn finish(&mut self) -> Rc<Snapshot> {
        let Refresh {
            fetcher,
            calendar,
            quirks,
            ..
        } = self.refresh;
        let snapshot = Rc::new(
            self.work
                .take()
                .unwrap_or_else(|| Snapshot::empty(Baseline::None, Coverage::default())),
        );
        let is_new = self
            .known
            .as_ref()
            .is_none_or(|known| !file::is_alike(known, &snapshot));
        self.cache.put(calendar.id(), &snapshot);
        if self.cache.get(calendar.id()).is_some() && is_new && !quirks.hides_changes {
            let saved = Rc::clone(&snapshot);
            self.cache
                .disk
                .save(fetcher.port.now(), self.refresh.file(), move |content| {
                    file::encode(&saved, content)
                });
        }
        snapshot
    }
}

impl Drop for Refreshing<'_> {
    fn drop(&mut self) {
        // Where ETags recur, nothing could vouch for these entries later.
        let Some(work) = self
            .work
            .take()
            .filter(|_| !self.refresh.quirks.hides_changes)
        else {
            return;
        };
        let idle_attempts = match self.known.as_deref() {
            known if has_moved_on(&work, known) => 0,
            Some(&Snapshot {
                baseline: Baseline::Unfinished { idle_attempts },
                ..
            }) => idle_attempts.saturating_add(1),
            _ => 0,
        };
        let unfinished =
            Snapshot::empty(Baseline::Unfinished { idle_attempts }, Coverage::default());
        self.work = Some(Snapshot {
            entries: work.entries,
            ..unfinished
        });
        self.finish();
    }
}

pub async fn snapshot(
    fetcher: &Fetcher,
    cache: &Cache,
    request: SnapshotRequest<'_>,
) -> Fetched<Rc<Snapshot>> {
    let SnapshotRequest {
        calendar,
        kind,
        span,
        viewer,
        began,
    } = request;
    let quirks = fetcher.accounts.of(calendar).1.quirks;
    Refresh {
        fetcher,
        viewer,
        calendar,
        quirks,
        span,
    }
    .snapshot(cache, kind, began.tick)
    .await
}
