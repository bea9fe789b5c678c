//! Getting entries from the server into a snapshot, by whichever request it will answer.

use crate::calendar::Unreadable;
use crate::calendar::busy::Span;
use crate::calendar::zone::Zone;
use crate::dav::href::Name;
use crate::dav::quirks::ServerQuirks;
use crate::dav::registry::{Calendar, Place};
use crate::dav::report::{self, Member, Members};
use crate::dav::{DavError, Request};
use crate::machine::account::Fetcher;
use crate::machine::cache::{Baseline, CachedEntry, Etags, Snapshot};
use crate::machine::runtime::join_all;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const NAMES_IN_A_MULTIGET: usize = 500;
const GETS_AT_ONCE: usize = 24;
/// As many requests as one calendar may have in flight.
const LANES: usize = 4;

pub type Fetched<T> = Result<T, DavError>;

/// One calendar on its server.
pub struct Refresh<'a> {
    pub fetcher: &'a Fetcher,
    pub viewer: &'a Zone,
    pub calendar: &'a Rc<Calendar>,
    pub quirks: ServerQuirks,
    /// What the call asks about, unless that is all time.
    pub span: Option<Span>,
}

/// A refusal becomes `None`, so that another way can be tried.
pub(super) fn unless_refused<T>(outcome: Fetched<T>) -> Fetched<Option<T>> {
    match outcome {
        Err(error) if error.allows_fallback() => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Refresh<'_> {
    pub(super) async fn members(&self, request: Request) -> Fetched<Members> {
        Members::read(
            self.calendar,
            &self.fetcher.read_in(self.calendar, request).await?,
        )
    }

    pub(super) async fn all_members(&self, request: Request) -> Fetched<Members> {
        Some(self.members(request).await?)
            .filter(|members| !members.is_truncated)
            .ok_or(DavError::Incomplete)
    }

    /// What was withheld or cut short may come whole this time, though the calendar has not changed.
    pub(super) async fn refetch(&self, snapshot: &mut Snapshot) -> Fetched<()> {
        let names = snapshot.entries.to_refetch();
        self.fetch(snapshot, names).await
    }

    /// Drops what is not listed, and fetches what is listed under another ETag than it is held under, or had `before`.
    pub(super) async fn match_listing(
        &self,
        snapshot: &mut Snapshot,
        listed: &Etags,
        before: &Etags,
    ) -> Fetched<()> {
        snapshot.entries.keep_only(listed);
        snapshot.listed = Some(listed.len());
        let was = |name| {
            snapshot
                .entries
                .get(name)
                .map(|cached| &cached.etag)
                .or(before.get(name))
        };
        let changed = listed
            .iter()
            .filter(|&(name, etag)| etag.is_none() || was(name) != Some(etag));
        let names = changed.map(|(name, _)| name.clone()).collect();
        self.fetch(snapshot, names).await
    }

    pub async fn etags(&self) -> Fetched<(Etags, usize)> {
        let list = if self.quirks.dates_its_calendars {
            report::query_etags
        } else {
            report::list_etags
        };
        let members = self.all_members(list(self.calendar)).await?;
        Ok((
            members
                .present
                .into_iter()
                .map(|member| (member.name, member.etag))
                .collect(),
            members.strays,
        ))
    }

    pub(super) async fn absorb(&self, snapshot: &mut Snapshot, members: Members) -> Fetched<()> {
        let without_data = self.store(snapshot, members);
        self.fetch(snapshot, without_data).await
    }

    /// Returns the names that came without data.
    pub(super) fn store(&self, snapshot: &mut Snapshot, members: Members) -> Vec<Name> {
        snapshot.strays += members.strays;
        let mut without_data = Vec::new();
        // A name that is both gone and present was deleted and made again, in an order that only the server knows.
        let gone: BTreeSet<_> = members.gone.into_iter().collect();
        gone.iter().for_each(|name| snapshot.entries.remove(name));
        for Member { name, etag, data } in members.present {
            match data.filter(|_| !gone.contains(&name)) {
                Some(data) => {
                    let cached = CachedEntry::new(name, etag, data.into_bytes(), self.viewer);
                    snapshot
                        .entries
                        .put(cached.lightened_outside(self.span.as_ref()));
                }
                None => without_data.push(name),
            }
        }
        without_data
    }

    /// Each batch is stored as it lands. Returns the names that are still missing.
    async fn multiget(&self, snapshot: &mut Snapshot, mut names: Vec<Name>) -> Fetched<Vec<Name>> {
        let mut size = match snapshot.baseline {
            Baseline::Unfinished { idle_attempts } => {
                NAMES_IN_A_MULTIGET >> (2 * idle_attempts.min(3))
            }
            _ => NAMES_IN_A_MULTIGET,
        };
        let lanes = if self.quirks.is_faster_in_turn {
            1
        } else {
            LANES
        };
        loop {
            let (landed, has_failed) = (
                RefCell::new((&mut *snapshot, BTreeSet::new())),
                Cell::new(false),
            );
            let batches = RefCell::new(names.chunks(size));
            let lane = async || {
                let mut most = 0;
                while let Some(batch) =
                    { batches.borrow_mut().next() }.filter(|_| !has_failed.get())
                {
                    let reply =
                        unless_refused(self.members(report::multiget(self.calendar, batch)).await);
                    let Some(members) = reply.inspect_err(|_| has_failed.set(true))? else {
                        continue;
                    };
                    let (snapshot, answered) = &mut *landed.borrow_mut();
                    let with_data = members
                        .present
                        .iter()
                        .filter(|member| member.data.is_some());
                    most = most.max(with_data.clone().count());
                    answered.extend(with_data.map(|member| member.name.clone()));
                    self.store(snapshot, members);
                }
                Ok(most)
            };
            let most = join_all((0..lanes).map(|_| lane()))
                .await
                .into_iter()
                .collect::<Fetched<Vec<_>>>()?;
            let (answered, asked) = (landed.into_inner().1, names.len());
            names.retain(|name| !answered.contains(name));
            if names.len() == asked || names.len() <= GETS_AT_ONCE {
                return Ok(names);
            }
            // Zoho answers only the first 100.
            size = most.into_iter().fold(1, usize::max).min(size);
        }
    }

    /// By multiget, and by GET whatever that leaves out. sabre/dav fails a whole multiget for one missing entry.
    pub(super) async fn fetch(&self, snapshot: &mut Snapshot, names: Vec<Name>) -> Fetched<()> {
        let missing: BTreeSet<_> = self.multiget(snapshot, names).await?.into_iter().collect();
        let (mut not_found, mut is_failing) = (Vec::new(), false);
        for batch in missing.into_iter().collect::<Vec<_>>().chunks(GETS_AT_ONCE) {
            if is_failing {
                batch
                    .iter()
                    .for_each(|name| snapshot.entries.put(CachedEntry::withheld(name.clone())));
                continue;
            }
            let outcomes = join_all(batch.iter().map(|name| self.get(name))).await;
            is_failing = batch.len() == GETS_AT_ONCE && outcomes.iter().all(Result::is_err);
            for (name, outcome) in batch.iter().zip(outcomes) {
                match outcome {
                    Ok(Some(cached)) => snapshot.entries.put(cached),
                    Ok(None) => not_found.push(name.clone()),
                    Err(error) if is_failing && snapshot.entries.is_empty() => return Err(error),
                    Err(error) if error.allows_fallback() => {
                        snapshot.entries.put(CachedEntry::withheld(name.clone()))
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        // It was deleted just now, unless it is still listed: DAViCal lists some names in a spelling that it does not serve.
        let listed = if not_found.is_empty() {
            BTreeMap::new()
        } else {
            self.etags().await?.0
        };
        for name in not_found {
            snapshot.entries.remove(&name);
            if listed.contains_key(&name) {
                snapshot.entries.put(CachedEntry::withheld(name));
            }
        }
        Ok(())
    }

    async fn get(&self, name: &Name) -> Fetched<Option<CachedEntry>> {
        let Some(place) = Place::new(self.calendar, name.clone()) else {
            return Ok(Some(CachedEntry::withheld(name.clone())));
        };
        Ok(self.fetcher.get_directly(&place).await?.map(|response| {
            let etag = response.header("etag").map(str::to_owned);
            let mut cached = CachedEntry::new(name.clone(), etag, response.body, self.viewer);
            // HTTP does not always reveal a body that was cut short. Without its ETag it is asked for again.
            if matches!(
                cached.schedule(self.viewer),
                Err(Unreadable::Unbalanced | Unreadable::NotOneCalendar)
            ) {
                cached.etag = None;
            }
            cached
        }))
    }

    /// Takes in those that are there after all.
    pub(super) async fn confirm_gone(
        &self,
        snapshot: &mut Snapshot,
        names: &[Name],
    ) -> Fetched<()> {
        for batch in names.chunks(NAMES_IN_A_MULTIGET) {
            match unless_refused(
                self.all_members(report::multiget(self.calendar, batch))
                    .await,
            )? {
                Some(members) => self.absorb(snapshot, members).await?,
                None => self.fetch(snapshot, batch.to_vec()).await?,
            }
        }
        Ok(())
    }
}

pub async fn names(fetcher: &Fetcher, calendar: &Calendar) -> Fetched<Vec<Name>> {
    let list = if fetcher.accounts.of(calendar).1.quirks.dates_its_calendars {
        report::query_etags
    } else {
        report::list_etags
    };
    let members = Members::read(calendar, &fetcher.read_in(calendar, list(calendar)).await?)?;
    if members.is_truncated {
        return Err(DavError::Incomplete);
    }
    Ok(members
        .present
        .into_iter()
        .map(|member| member.name)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect())
}
