//! Finding occurrences across calendars, and accounting for whatever could not be read.

use super::Call;
use super::scanned_entry::ScannedEntry;
use crate::calendar::budget::Budget;
use crate::calendar::details::{Details, MAX_TRAVEL, OwnAddresses};
use crate::calendar::guessed_zone::GREATEST_ERROR;
use crate::calendar::{Flaw, Kind, Occurrence, Unreadable, Window};
use crate::dav::registry::Calendar;
use crate::dav::{DavError, id};
use crate::machine::account::Gap;
use crate::machine::error::{ErrorKind, Result};
use crate::message::message;
use std::cell::Cell;
use std::rc::Rc;

/// Shared out evenly at first; the series that need more then draw on as much again, in order.
const STEPS_FOR_A_CALL: i64 = 6_000_000;
const MAX_NOTES_ON_ENTRIES: usize = 25;
const MIN_STEPS: i64 = 100;

#[derive(Clone)]
pub struct Hit {
    pub source: Rc<ScannedEntry>,
    pub occurrence: Occurrence,
}

impl Hit {
    pub fn id(&self) -> String {
        id::with_slot(
            &self.source.id(),
            self.occurrence.slot,
            self.source.schedule.slot_frame(),
        )
    }

    pub fn short_ref(&self) -> String {
        self.source.short_ref(self.occurrence.slot)
    }

    /// A scan gives the hits of one entry together.
    pub fn by_entry(hits: &[Self]) -> impl Iterator<Item = &[Self]> {
        hits.chunk_by(|one, other| Rc::ptr_eq(&one.source, &other.source))
    }
}

pub struct Scan<'a> {
    call: &'a Call,
    notes_on_entries: usize,
    /// By calendar, then by name. With a window, those that are far from it are left out.
    pub sources: Vec<Rc<ScannedEntry>>,
    /// The ids of the calendars and entries that the answer may be missing something of.
    pub incomplete: Vec<String>,
    /// Series that ran out of steps.
    pub bounded: Vec<String>,
    pub failed: Vec<(Rc<Calendar>, DavError)>,
    /// The server has entries that it did not send.
    pub is_withheld: bool,
}

impl<'a> Scan<'a> {
    fn over(call: &'a Call, sources: Vec<Rc<ScannedEntry>>) -> Self {
        Self {
            call,
            notes_on_entries: 0,
            sources,
            incomplete: Vec::new(),
            bounded: Vec::new(),
            failed: Vec::new(),
            is_withheld: false,
        }
    }

    /// The same entries, with notes that go to another call.
    pub fn for_call<'b>(&self, call: &'b Call) -> Scan<'b> {
        Scan::over(call, self.sources.clone())
    }

    /// A calendar that fails is kept in `failed`, for [`Scan::report_failures`].
    pub async fn fetch(
        call: &'a Call,
        calendars: &[Rc<Calendar>],
        kind: Kind,
        window: Option<&Window>,
    ) -> Self {
        let mut scan = Self::over(call, Vec::new());
        let span = window.map(|window| window.from..window.to);
        let snapshots = call
            .reader()
            .for_each(calendars, async |calendar| {
                call.reader().snapshot(calendar, kind, span.clone()).await
            })
            .await;
        for (calendar, snapshot) in calendars.iter().zip(snapshots) {
            let snapshot = match snapshot {
                Ok(snapshot) => snapshot,
                Err(error) => {
                    scan.failed.push((Rc::clone(calendar), error));
                    continue;
                }
            };
            scan.is_withheld |= snapshot.has_gaps;
            if snapshot.has_strays {
                scan.missing(
                    calendar.id().to_owned(),
                    "the server listed entries at addresses outside it, which were not read",
                );
            }
            if snapshot.has_gaps {
                scan.missing(
                    calendar.id().to_owned(),
                    "the server cuts its lists short. A shorter window may be whole",
                );
            }
            if calendar.facts.is_subscribed && snapshot.entries.is_empty() {
                let reason = "it is a subscription, and the server gives no entries for it. It may keep only the address";
                scan.missing(calendar.id().to_owned(), reason);
            }
            if let Some((back, ahead)) = call.discovery(calendar).quirks.sliding_window {
                let served = call.now.utc().plus_days(-back)..=call.now.utc().plus_days(ahead);
                if window.is_none_or(|window| {
                    !served.contains(&window.from.utc()) || !served.contains(&window.to.utc())
                }) {
                    scan.missing(
                        calendar.id().to_owned(),
                        &format!(
                            "this service serves only about {back} days back and {ahead} ahead"
                        ),
                    );
                }
            }
            for cached in snapshot.entries.near(window) {
                scan.is_withheld |=
                    matches!(cached.schedule(call.viewer()), Err(Unreadable::NotSent));
                match cached.schedule(call.viewer()) {
                    Ok(_) if kind == Kind::Task && is_a_column_of_deck(cached.bytes()) => {}
                    Ok(schedule) if schedule.kind == kind => {
                        scan.sources.push(Rc::new(ScannedEntry {
                            calendar: Rc::clone(calendar),
                            cached: Rc::clone(cached),
                            schedule: Rc::clone(schedule),
                            is_bounded: Cell::new(false),
                        }));
                    }
                    Err(reason) if reason.may_hide(kind) => scan.missing_entry(
                        id::series(kind, calendar, &cached.name),
                        &format!("it cannot be read, because {reason}"),
                    ),
                    _ => {}
                }
            }
        }
        scan
    }

    /// For the calendars that `wanted` names, or all. Fails if every one does.
    pub async fn of(
        call: &'a Call,
        wanted: &[String],
        kind: Kind,
        window: Option<&Window>,
    ) -> Result<Self> {
        let calendars = select(call, wanted, kind)?;
        let mut scan = Self::fetch(call, &calendars, kind, window).await;
        scan.report_failures(calendars.len())?;
        Ok(scan)
    }

    pub fn report_failures(&mut self, asked: usize) -> Result<()> {
        if let Some((calendar, error)) = self.failed.first().filter(|_| self.failed.len() == asked)
        {
            return Err(ErrorKind::Dav.error(message![
                format!("No calendar could be read. {}: ", calendar.id()),
                error.message().in_account(calendar.account())
            ]));
        }
        self.note_failures();
        Ok(())
    }

    pub fn note_failures(&mut self) {
        for (calendar, error) in std::mem::take(&mut self.failed) {
            let id = calendar.id();
            self.call.note(message![
                format!("Something may be missing from {id}: it could not be read. "),
                error.message().in_account(calendar.account())
            ]);
            self.incomplete.push(id.to_owned());
        }
    }

    fn missing(&mut self, id: String, reason: &str) {
        self.call
            .note(format!("Something may be missing from {id}: {reason}."));
        self.incomplete.push(id);
    }

    fn missing_entry(&mut self, id: String, reason: &str) {
        self.note_on_entry(format!("Something may be missing from {id}: {reason}."));
        self.incomplete.push(id);
    }

    /// Only these are capped, so that they cannot crowd out a note on a whole calendar.
    fn note_on_entry(&mut self, note: String) {
        match self.notes_on_entries {
            ..MAX_NOTES_ON_ENTRIES => self.call.note(note),
            MAX_NOTES_ON_ENTRIES => self
                .call
                .note("More entries have problems like these, and are not named."),
            _ => {}
        }
        self.notes_on_entries += 1;
    }

    pub fn share_of_steps(&self) -> i64 {
        let series = self
            .sources
            .iter()
            .filter(|source| source.schedule.recurs())
            .count()
            .max(1);
        (STEPS_FOR_A_CALL / series as i64).clamp(MIN_STEPS, Budget::FOR_ONE_SERIES)
    }

    pub fn expand(&mut self, window: &Window) -> Result<Vec<Hit>> {
        self.expand_where(window, None::<fn(Details, &OwnAddresses) -> bool>)
    }

    /// With `wanted`, only the occurrences whose component it admits.
    pub fn expand_where(
        &mut self,
        window: &Window,
        wanted: Option<impl Fn(Details, &OwnAddresses) -> bool>,
    ) -> Result<Vec<Hit>> {
        let share = self.share_of_steps();
        let mut reserve = STEPS_FOR_A_CALL;
        let mut hits = Vec::new();
        for source in self.sources.clone() {
            let schedule = &source.schedule;
            let mut budget = Budget::new(share);
            let mut found = schedule.occurrences(window, &budget);
            let admitted: Option<Vec<_>> = match &wanted {
                Some(wanted) if !found.is_empty() || budget.ran_out() => {
                    let own = &self.call.discovery(&source.calendar).own;
                    Some(
                        source
                            .open()?
                            .all_details()
                            .into_iter()
                            .map(|part| wanted(part, own))
                            .collect(),
                    )
                }
                _ => None,
            };
            if admitted
                .as_ref()
                .is_some_and(|admitted| !admitted.contains(&true))
            {
                continue;
            }
            // A second try of its own for what is merely long, then the rest of the reserve for what may be endless.
            for steps in [Budget::FOR_ONE_SERIES / 8, Budget::FOR_ONE_SERIES] {
                let steps = steps.min(
                    reserve
                        / if steps == Budget::FOR_ONE_SERIES {
                            2
                        } else {
                            1
                        },
                );
                if budget.ran_out() && steps > budget.used() {
                    budget = Budget::new(steps);
                    found = schedule.occurrences(window, &budget);
                    reserve -= budget.used().min(steps);
                }
            }
            if budget.ran_out() || schedule.zone_ran_out() {
                self.bound(&source);
            }
            self.report_flaws(&source, window, !found.is_empty());
            found.retain(|occurrence| {
                admitted
                    .as_ref()
                    .is_none_or(|admitted| admitted[occurrence.part])
            });
            hits.extend(found.into_iter().map(|occurrence| Hit {
                source: Rc::clone(&source),
                occurrence,
            }));
        }
        Ok(hits)
    }

    /// The events that overlap the window, and those that may take time in it by travel or by a guessed zone.
    pub fn expand_with_travel(&mut self, window: &Window) -> Result<Vec<Hit>> {
        let mut hits = self.expand(window)?;
        let share = self.share_of_steps();
        for source in self.sources.clone() {
            let schedule = &source.schedule;
            let uncertainty = if schedule.has_guessed_zone() {
                GREATEST_ERROR
            } else {
                0
            };
            let travel = if schedule.has_travel { MAX_TRAVEL } else { 0 };
            let before = Window {
                from: window.from.plus(-uncertainty),
                to: window.from,
                ..window.clone()
            };
            let after = Window {
                from: window.to,
                to: window.to.plus(uncertainty + travel),
                ..window.clone()
            };
            let budget = Budget::new(share);
            let edges = [before, after]
                .into_iter()
                .filter(|edge| edge.from < edge.to);
            let near = edges.flat_map(|edge| schedule.occurrences(&edge, &budget));
            let outside = near.filter(|occurrence| !occurrence.overlaps(Kind::Event, window));
            hits.extend(outside.map(|occurrence| Hit {
                source: Rc::clone(&source),
                occurrence,
            }));
            if uncertainty > 0 && budget.ran_out() && !source.is_bounded.get() {
                self.bound(&source);
            }
        }
        Ok(hits)
    }

    /// For a listing without a window: gives the notes that expanding one would give.
    pub fn report_listed(&mut self, Hit { source, .. }: &Hit) {
        source
            .schedule
            .flaws
            .iter()
            .for_each(|&flaw| self.report_flaw(source, flaw));
    }

    pub fn bound(&mut self, source: &ScannedEntry) {
        source.is_bounded.set(true);
        self.bounded.push(source.id());
        self.incomplete.push(source.id());
    }

    fn report_flaws(&mut self, source: &ScannedEntry, window: &Window, is_listed: bool) {
        let schedule = &source.schedule;
        let has_begun = || {
            schedule
                .anchor()
                .is_none_or(|first| window.zone.start_of(first.when()) < window.to)
        };
        for &flaw in &schedule.flaws {
            let may_reach = flaw.may_hide_time()
                && (schedule.recurs() || flaw == Flaw::SeveralEntries)
                && has_begun();
            if is_listed || may_reach || schedule.is_written_in(window) {
                self.report_flaw(source, flaw);
            }
        }
    }

    pub fn report_flaw(&mut self, source: &ScannedEntry, flaw: Flaw) {
        if flaw.may_hide_time() {
            self.missing_entry(source.id(), &flaw.to_string());
        } else {
            self.note_on_entry(format!("About {}: {flaw}.", source.id()));
        }
    }
}

/// Nextcloud's Deck serves each column of a board as a task that is never done.
fn is_a_column_of_deck(entry: &[u8]) -> bool {
    memchr::memmem::find(entry, b"\nUID:deck-stack-").is_some()
}

/// The calendars that are asked about and can hold that kind, with a note on any that an empty answer would hide.
pub fn select(call: &Call, wanted: &[String], kind: Kind) -> Result<Vec<Rc<Calendar>>> {
    let (calendars, others): (Vec<_>, Vec<_>) = call
        .registry()
        .select(wanted)?
        .into_iter()
        .partition(|calendar| calendar.facts.holds(kind));
    for calendar in others.iter().filter(|_| !wanted.is_empty()) {
        call.note_usage(format!(
            "The calendar {} holds no {}s.",
            calendar.id(),
            kind.noun()
        ));
    }
    if wanted.is_empty() && calendars.is_empty() {
        let noun = kind.noun();
        let text = format!("No available calendar holds {noun}s. Call list_calendars to see why.");
        // Many accounts have no tasks, and a person who asks for their agenda need not hear of it.
        if kind == Kind::Task {
            call.note_usage(text);
        } else {
            call.note(text);
        }
    }
    gaps(call, wanted)
        .iter()
        .for_each(|gap| call.note(gap.note.clone()));
    Ok(calendars)
}

/// What may be missing beside the calendars that `wanted` selects.
pub fn gaps<'a>(call: &'a Call, wanted: &[String]) -> &'a [Gap] {
    if wanted.is_empty() { call.gaps() } else { &[] }
}
