//! One call's work on a calendar's snapshot: it starts from memory or from disk, and what it fetched is never lost.

use super::fetching::{Fetched, Refresh};
use super::file;
use super::snapshot::{Baseline, Coverage, Snapshot};
use super::store::Cache;
use crate::calendar::Kind;
use crate::dav::{DavError, Failure};
use crate::machine::runtime::{CacheFile, LockKey};
use std::cell::RefCell;
use std::rc::Rc;

/// If it is dropped while it has `work`, because time ran out or the call was cancelled, that is kept as unfinished.
struct Refreshing<'a> {
    refresh: &'a Refresh<'a>,
    cache: &'a RefCell<Cache>,
    known: Option<Rc<Snapshot>>,
    work: Option<Snapshot>,
}

impl Refresh<'_> {
    /// Holds at least the entries of that kind (for events, those in `span`), as they were at or after the tick `began`.
    pub async fn snapshot(
        &self,
        cache: &RefCell<Cache>,
        kind: Kind,
        began: u64,
    ) -> Fetched<Rc<Snapshot>> {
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
    async fn known(&self, cache: &RefCell<Cache>) -> Option<Rc<Snapshot>> {
        let id = self.calendar.id();
        if cache.borrow().get(id).is_none() && !self.quirks.hides_changes {
            let loaded = Rc::new(self.file().load(&self.fetcher.port, file::decode).await?);
            if cache.borrow().get(id).is_none() {
                cache.borrow_mut().put(id, &loaded);
            }
        }
        cache.borrow().get(id)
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
        if self.cache.borrow_mut().put(calendar.id(), &snapshot) && is_new && !quirks.hides_changes
        {
            let saved = Rc::clone(&snapshot);
            self.refresh
                .file()
                .save(&fetcher.port, move |content| file::encode(&saved, content));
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
