//! Getting entries from the server into a snapshot, by whichever request it will answer.

use super::remote::{Fetched, RemoteCalendar, unless_refused};
use crate::calendar::Unreadable;
use crate::dav::href::Name;
use crate::dav::members::{Member, Members};
use crate::dav::registry::Place;
use crate::dav::report;
use crate::machine::cache::{CachedEntry, Snapshot, SnapshotRequest};
use crate::machine::runtime::join_all;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

const NAMES_IN_A_MULTIGET: usize = 500;
/// How many single entries are asked for before looking whether the server gives any.
const GETS_IN_A_ROUND: usize = 24;

/// Downloads the entries of one calendar, for one request. Each is stored as soon as it arrives.
#[derive(Clone, Copy)]
pub struct Downloader<'a> {
    pub remote: RemoteCalendar<'a>,
    pub request: &'a SnapshotRequest<'a>,
}

impl Downloader<'_> {
    /// Stores the entries of a reply, and downloads those that it only names.
    pub async fn take_in(self, snapshot: &mut Snapshot, members: Members) -> Fetched<()> {
        let only_named = self.store(snapshot, members);
        self.download(snapshot, only_named).await
    }

    /// Downloads the entries with those names: by multiget, and by GET whatever that leaves out.
    /// sabre/dav fails a whole multiget for one missing entry.
    pub async fn download(self, snapshot: &mut Snapshot, names: Vec<Name>) -> Fetched<()> {
        let left_out = self.multiget(snapshot, names).await?;
        let not_found = self.get_each(snapshot, &left_out).await?;
        if not_found.is_empty() {
            return Ok(());
        }
        // Such an entry was deleted just now, unless it is still listed. DAViCal lists some names
        // in a spelling that it does not serve.
        let listed = self.remote.list().await?.etags;
        for name in not_found {
            if listed.contains_key(&name) {
                snapshot.put(CachedEntry::withheld(name));
            } else {
                snapshot.entries.remove(&name);
            }
        }
        Ok(())
    }

    /// Stores the entries of a reply, and gives the names of those that came without their data.
    fn store(self, snapshot: &mut Snapshot, members: Members) -> Vec<Name> {
        snapshot.has_strays |= members.has_strays;
        let gone: BTreeSet<_> = members.gone.into_iter().collect();
        for name in &gone {
            snapshot.entries.remove(name);
        }
        let mut only_named = Vec::new();
        for Member { name, etag, data } in members.present {
            match data {
                // A name that is both gone and present was deleted and made again, in an order
                // that only the server knows.
                Some(data) if !gone.contains(&name) => {
                    snapshot.put(self.parse(name, etag, data.into_bytes()));
                }
                _ => only_named.push(name),
            }
        }
        only_named
    }

    fn parse(self, name: Name, etag: Option<String>, bytes: Vec<u8>) -> CachedEntry {
        let mut cached = CachedEntry::new(name, etag, bytes, self.request.viewer);
        if let Some(span) = &self.request.span {
            cached.drop_schedule_outside(span);
        }
        cached
    }

    /// Downloads by multiget for as long as that brings entries, and gives the names that are left.
    async fn multiget(self, snapshot: &mut Snapshot, mut names: Vec<Name>) -> Fetched<Vec<Name>> {
        // From the second stall on, each quarters the batches, in case they take too long.
        let quarterings = snapshot.stalls.saturating_sub(1).min(3);
        let mut batch_size = NAMES_IN_A_MULTIGET / 4_usize.pow(quarterings);
        loop {
            let replies = self.multiget_round(snapshot, &names, batch_size).await?;
            let largest_reply = replies.iter().map(Vec::len).max().unwrap_or(0);
            let arrived: BTreeSet<_> = replies.into_iter().flatten().collect();
            let asked = names.len();
            names.retain(|name| !arrived.contains(name));
            if names.len() == asked || names.len() <= GETS_IN_A_ROUND {
                return Ok(names);
            }
            // A server may answer only so many names of a multiget. Zoho answers the first 100.
            batch_size = batch_size.min(largest_reply);
        }
    }

    /// Asks for each name once, and gives the names that each reply brought data for.
    async fn multiget_round(
        self,
        snapshot: &mut Snapshot,
        names: &[Name],
        batch_size: usize,
    ) -> Fetched<Vec<Vec<Name>>> {
        let (snapshot, batches) = (
            RefCell::new(snapshot),
            RefCell::new(names.chunks(batch_size)),
        );
        let has_failed = Cell::new(false);
        let next_batch = || batches.borrow_mut().next().filter(|_| !has_failed.get());
        let worker = async || -> Fetched<_> {
            let mut replies = Vec::new();
            while let Some(batch) = next_batch() {
                let request = report::multiget(self.remote.calendar, batch);
                let reply = unless_refused(self.remote.members(request).await);
                if let Some(members) = reply.inspect_err(|_| has_failed.set(true))? {
                    let with_data = members.present.iter().filter(|one| one.data.is_some());
                    replies.push(with_data.map(|member| member.name.clone()).collect());
                    self.store(&mut snapshot.borrow_mut(), members);
                }
            }
            Ok(replies)
        };
        let workers = (0..self.remote.strategy.parallel_downloads).map(|_| worker());
        let mut replies = Vec::new();
        for outcome in join_all(workers).await {
            replies.extend(outcome?);
        }
        Ok(replies)
    }

    /// Downloads entries one by one, and gives the names of those that were not found.
    ///
    /// An entry that the server refuses counts as withheld. Once it has refused a whole round, so
    /// do all the rest, unasked.
    async fn get_each(self, snapshot: &mut Snapshot, names: &[Name]) -> Fetched<Vec<Name>> {
        let mut not_found = Vec::new();
        let mut rounds = names.chunks(GETS_IN_A_ROUND);
        for round in rounds.by_ref() {
            let outcomes = join_all(round.iter().map(|name| self.get(name))).await;
            let refuses_all = round.len() == GETS_IN_A_ROUND && outcomes.iter().all(Result::is_err);
            for (name, outcome) in round.iter().zip(outcomes) {
                match outcome {
                    Ok(Some(cached)) => snapshot.put(cached),
                    Ok(None) => not_found.push(name.clone()),
                    Err(error) if refuses_all && snapshot.entries.is_empty() => return Err(error),
                    Err(error) if !error.allows_fallback() => return Err(error),
                    Err(_) => snapshot.put(CachedEntry::withheld(name.clone())),
                }
            }
            if refuses_all {
                break;
            }
        }
        for name in rounds.flatten() {
            snapshot.put(CachedEntry::withheld(name.clone()));
        }
        Ok(not_found)
    }

    /// Downloads one entry. It gives `None` if the server has no such entry.
    async fn get(self, name: &Name) -> Fetched<Option<CachedEntry>> {
        let Some(place) = Place::new(self.request.calendar, name.clone()) else {
            return Ok(Some(CachedEntry::withheld(name.clone())));
        };
        let Some(response) = self.remote.fetcher.get_directly(&place).await? else {
            return Ok(None);
        };
        let etag = response.header("etag").map(str::to_owned);
        let mut cached = CachedEntry::new(name.clone(), etag, response.body, self.request.viewer);
        // HTTP does not always reveal a body that was cut short. Without its ETag, the entry is
        // asked for again.
        if let Err(Unreadable::Unbalanced | Unreadable::NotOneCalendar) =
            cached.schedule(self.request.viewer)
        {
            cached.etag = None;
        }
        Ok(Some(cached))
    }
}
