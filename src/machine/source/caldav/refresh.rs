//! Bringing a calendar's snapshot up to date.
//!
//! There is one rule. What an answer rests on has been compared with the server's own ETags, in
//! this process and within the last 30 seconds. In between, a hint may vouch that nothing has
//! changed. If the hint has moved, the ETags are compared at once.
//!
//! The server is never asked *what* has changed. After a restore from a backup, or once it has
//! pruned its log, it would give a wrong list without an error.

use super::download::Downloader;
use super::remote::{EtagList, Fetched, unless_refused};
use crate::dav::report::{self, Criterion};
use crate::dav::status::ChangeHint;
use crate::dav::sync_strategy::{FirstRead, HintKind, Listing};
use crate::dav::{DavError, Failure};
use crate::machine::cache::{Check, Coverage, Etags, Snapshot};
use std::rc::Rc;
use std::time::Duration;

/// For so long after a comparison, a hint is believed by itself.
const MAX_AGE: Duration = Duration::from_secs(30);

/// How far an attempt to download a whole calendar at once has got.
enum BulkDownload {
    /// Everything has arrived, with this sync token if the server gave one.
    Complete(Option<ChangeHint>),
    /// The server has sent all that it means to, in several pages. The later ones come from its log
    /// of changes, so they may lack entries.
    InPages(ChangeHint),
    /// The server has refused, or has sent only a part.
    Incomplete,
}

/// Which of the entries that a snapshot lacks are downloaded after a listing.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// Only those that may lie in what the snapshot covers, because they are new or have changed.
    Covered,
}

impl Downloader<'_> {
    /// Makes sure that the snapshot is as the calendar was when the request began, or later.
    pub async fn refresh(self, snapshot: &mut Snapshot) -> Fetched<()> {
        let port = &self.remote.fetcher.port;
        let asked_at = port.tick();
        let recent = snapshot.check.filter(|check| check.age(port) < MAX_AGE);
        // Another call may have asked while this one waited, or an earlier page of this listing.
        if recent.is_some_and(|check| check.asked_at >= self.request.began.tick) {
            return Ok(());
        }
        let hint = match recent {
            Some(mut check) if snapshot.hint.is_some() => {
                let hint = self.remote.hint().await?;
                if hint == snapshot.hint {
                    // What was withheld or cut short may come whole this time.
                    self.download(snapshot, snapshot.entries.incomplete())
                        .await?;
                    check.asked_at = asked_at;
                    snapshot.check = Some(check);
                    return Ok(());
                }
                hint
            }
            _ => self.hint_before_comparing(snapshot).await?,
        };
        let mut check = Check::begin(port);
        check.asked_at = asked_at;
        let token = self.compare(snapshot).await?;
        snapshot.hint = match self.remote.strategy.hint {
            Some(HintKind::SyncToken) => token.or(hint),
            Some(HintKind::LastModified) => hint,
            None => None,
        };
        snapshot.check = Some(check);
        Ok(())
    }

    /// The hint to keep with a comparison that is due anyway. It must be no newer than the ETags.
    async fn hint_before_comparing(self, snapshot: &Snapshot) -> Fetched<Option<ChangeHint>> {
        match (&snapshot.hint, self.remote.strategy.listing) {
            // An earlier time will do, since any write from now on gives a later one. An earlier
            // token will not: a server that was restored counts up to it again.
            (Some(ChangeHint::LastModified(_)), _) => Ok(snapshot.hint.clone()),
            // The token comes with the ETags.
            (_, Some(Listing::Propfind)) => Ok(None),
            _ => self.remote.hint().await,
        }
    }

    /// Makes the snapshot agree with the server's ETags, and gives the sync token that came with
    /// them, if any did.
    async fn compare(self, snapshot: &mut Snapshot) -> Fetched<Option<ChangeHint>> {
        let strategy = self.remote.strategy;
        if strategy.listing.is_none() {
            *snapshot = snapshot.emptied();
            return Ok(None);
        }
        let is_first_read =
            snapshot.entries.is_empty() && snapshot.coverage.is_empty() && snapshot.stalls == 0;
        let mut bulk = BulkDownload::Incomplete;
        if is_first_read {
            bulk = self.download_all(snapshot).await?;
        }
        if let BulkDownload::Complete(token) = bulk {
            return Ok(token);
        }
        let wanted = if strategy.has_index() {
            Wanted::Covered
        } else {
            Wanted::All
        };
        let refusal = match self.remote.list().await {
            Ok(list) => return self.follow_list(snapshot, list, wanted).await,
            Err(error) if error.allows_fallback() => error,
            Err(error) => return Err(error),
        };

        // Without a list of ETags nothing that is held can be vouched for, so all is read anew.
        let mut anew = snapshot.clone();
        if !is_first_read {
            anew = snapshot.emptied();
            bulk = self.download_all(&mut anew).await?;
        }
        match bulk {
            BulkDownload::Complete(token) => {
                *snapshot = anew;
                return Ok(token);
            }
            // Pages are believed only of a server that cuts every list short.
            BulkDownload::InPages(token) if refusal == DavError::CutShort => {
                *snapshot = anew;
                return Ok(Some(token));
            }
            BulkDownload::InPages(_) | BulkDownload::Incomplete => {}
        }
        // That leaves reading the window, which is the last resort on a server without an index.
        if !strategy.has_index() && refusal != DavError::CutShort {
            return Err(refusal);
        }
        *snapshot = snapshot.emptied();
        Ok(None)
    }

    /// Drops the entries that are not listed, and downloads the `wanted` ones that are not held
    /// under the ETag that is listed. It gives the list's sync token.
    pub async fn follow_list(
        self,
        snapshot: &mut Snapshot,
        list: EtagList,
        wanted: Wanted,
    ) -> Fetched<Option<ChangeHint>> {
        snapshot.entries.keep_only(&list.etags);
        snapshot.has_strays = list.has_strays;
        let (mut changed, mut skipped) = (Vec::new(), Etags::new());
        let listed = list.etags.len();
        for (name, etag) in list.etags {
            let is_listed = |known: &Option<String>| known.is_some() && *known == etag;
            let is_outside_coverage = || {
                snapshot.coverage.is_empty() || snapshot.skipped.get(&name).is_some_and(is_listed)
            };
            match snapshot.entries.get(&name) {
                Some(held) if is_listed(&held.etag) => {}
                None if wanted == Wanted::Covered && is_outside_coverage() => {
                    skipped.insert(name, etag);
                }
                _ => changed.push(name),
            }
        }
        snapshot.expected = Some(listed - skipped.len());
        snapshot.skipped = Rc::new(skipped);
        self.download(snapshot, changed).await?;
        if wanted == Wanted::All {
            snapshot.coverage = Coverage::everything();
        }
        Ok(list.token)
    }

    /// Downloads the whole calendar into a snapshot without entries, if the server has a request
    /// for that.
    async fn download_all(self, snapshot: &mut Snapshot) -> Fetched<BulkDownload> {
        let outcome = match self.remote.strategy.first_read {
            FirstRead::Sync => self.sync_from_the_start(snapshot).await,
            FirstRead::Query => self.query_everything(snapshot).await,
            FirstRead::Multiget | FirstRead::Window => return Ok(BulkDownload::Incomplete),
        };
        match unless_refused(outcome) {
            Ok(None | Some(BulkDownload::Incomplete)) => Ok(BulkDownload::Incomplete),
            Ok(Some(whole)) => {
                snapshot.coverage = Coverage::everything();
                Ok(whole)
            }
            // A calendar that is too large for one request can still be read in small ones.
            Err(DavError::Transport(Failure::Timeout)) if self.remote.is_alive().await => {
                Ok(BulkDownload::Incomplete)
            }
            Err(error) => Err(error),
        }
    }

    /// Radicale refuses this for a calendar of more than 10,000 events.
    async fn query_everything(self, snapshot: &mut Snapshot) -> Fetched<BulkDownload> {
        let request = report::query(self.remote.calendar, &Criterion::Everything);
        let members = self.remote.members(request).await?;
        let is_truncated = members.is_truncated;
        self.take_in(snapshot, members).await?;
        Ok(if is_truncated {
            BulkDownload::Incomplete
        } else {
            BulkDownload::Complete(None)
        })
    }

    /// Asks for all entries with an empty sync token, and goes on for as long as the server says
    /// that it has more (RFC 6578 §3.6).
    async fn sync_from_the_start(self, snapshot: &mut Snapshot) -> Fetched<BulkDownload> {
        let mut token = String::new();
        loop {
            let request = report::sync(self.remote.calendar, &token);
            let mut members = self.remote.members(request).await?;
            let (next, has_more) = (members.token.take(), members.is_truncated);
            // Stalwart gives its last token with a list that it has cut short, and then nothing.
            let has_broken_off = !token.is_empty() && !has_more && members.present.is_empty();
            self.take_in(snapshot, members).await?;
            match next {
                _ if has_broken_off => return Ok(BulkDownload::Incomplete),
                Some(last) if !has_more && token.is_empty() => {
                    return Ok(BulkDownload::Complete(Some(last)));
                }
                Some(last) if !has_more => return Ok(BulkDownload::InPages(last)),
                Some(ChangeHint::SyncToken(next)) if next != token => token = next,
                _ => return Ok(BulkDownload::Incomplete),
            }
        }
    }
}
