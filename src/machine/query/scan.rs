//! Reading the entries of several calendars, and accounting for whatever could not be read.

use super::Call;
use super::listing::Listing;
use super::not_busy::NotBusy;
use super::scanned_entry::ScannedEntry;
use super::twins;
use crate::calendar::clock::When;
use crate::calendar::{Flaw, Kind, Unreadable, Window};
use crate::dav::reference::Ref;
use crate::dav::registry::Calendar;
use crate::dav::{DavError, id};
use crate::machine::account::Gap;
use crate::machine::cache::Snapshot;
use crate::machine::error::{ErrorKind, Result};
use crate::message::message;
use std::rc::Rc;

/// How many single entries get a note. The cap keeps them from crowding out a note on a calendar.
const MAX_NOTES_ON_ENTRIES: usize = 25;

/// The entries of one kind in some calendars. It adds a note to its call for all that it misses.
pub struct Scan<'a> {
    pub(super) call: &'a Call,
    /// Whether notes name an entry by its ref, as short rows do, rather than by its id.
    names_by_ref: bool,
    notes_on_entries: usize,
    /// Whether the listing keeps only the entries that were changed since some time.
    pub(super) asks_for_changes: bool,
    /// The calendars that could be read.
    pub read: Vec<Rc<Calendar>>,
    /// The entries, by calendar and then by name. Those far from the scan's window are left out.
    pub sources: Vec<Rc<ScannedEntry>>,
    /// The ids of the calendars and entries of which the answer may be missing something.
    pub incomplete: Vec<String>,
    /// The ids of the series whose expansion ran out of steps.
    pub bounded: Vec<String>,
    /// The calendars that could not be read, and have not been reported yet.
    pub failed: Vec<(Rc<Calendar>, DavError)>,
    /// Whether a server has entries that it did not send.
    pub is_withheld: bool,
}

/// Reading the calendars.
impl<'a> Scan<'a> {
    /// Reads the calendars of a listing. It fails if all of them fail.
    pub async fn of(
        call: &'a Call,
        listing: &Listing,
        kind: Kind,
        window: Option<&Window>,
    ) -> Result<Self> {
        let calendars = select(call, &listing.calendars, kind)?;
        let mut scan = Self::empty_for(call, listing);
        scan.add_calendars(&calendars, kind, window).await;
        scan.report_failures(calendars.len())?;
        Ok(scan)
    }

    /// Reads these calendars. One that fails is kept in `failed`, for the caller to report.
    pub async fn fetch(
        call: &'a Call,
        calendars: &[Rc<Calendar>],
        kind: Kind,
        window: Option<&Window>,
    ) -> Self {
        let mut scan = Self::over(call, Vec::new());
        scan.add_calendars(calendars, kind, window).await;
        scan
    }

    /// A scan that has read nothing yet, and whose notes name entries as that listing does.
    pub fn empty_for(call: &'a Call, listing: &Listing) -> Self {
        Self {
            names_by_ref: listing.is_agenda(),
            asks_for_changes: listing.filter.changed_since.is_some(),
            ..Self::over(call, Vec::new())
        }
    }

    /// Reads these calendars into the scan, as [`Scan::fetch`] does.
    pub async fn add_calendars(
        &mut self,
        calendars: &[Rc<Calendar>],
        kind: Kind,
        window: Option<&Window>,
    ) {
        let reader = self.call.reader();
        let span = window.map(|window| window.from..window.to);
        let read =
            async |calendar: &Rc<Calendar>| reader.snapshot(calendar, kind, span.clone()).await;
        let snapshots = reader.for_each(calendars, read).await;
        for (calendar, snapshot) in calendars.iter().zip(snapshots) {
            match snapshot.or_else(|error| reader.last_copy(calendar).ok_or(error)) {
                Ok(snapshot) => {
                    self.note_limits(calendar, &snapshot, window);
                    self.note_limits_of_feed(calendar, &snapshot, kind, window);
                    self.add_entries(calendar, &snapshot, kind, window);
                    self.read.push(Rc::clone(calendar));
                }
                Err(error) => self.failed.push((Rc::clone(calendar), error)),
            }
        }
        let is_not_busy = |calendar: &Calendar| NotBusy::of(self.call).lists(calendar);
        twins::drop_repeats(self.call, &self.read, &mut self.sources, is_not_busy);
    }

    /// A scan of entries that have been read already, whose notes go to that call.
    pub fn over(call: &'a Call, sources: Vec<Rc<ScannedEntry>>) -> Self {
        Self {
            call,
            names_by_ref: false,
            notes_on_entries: 0,
            asks_for_changes: false,
            read: Vec::new(),
            sources,
            incomplete: Vec::new(),
            bounded: Vec::new(),
            failed: Vec::new(),
            is_withheld: false,
        }
    }

    /// Notes each reason why the snapshot may not be all that the calendar has in the window.
    fn note_limits(&mut self, calendar: &Calendar, snapshot: &Snapshot, window: Option<&Window>) {
        if snapshot.has_strays {
            let reason = "the server listed entries at addresses outside it, which were not read";
            self.missing_from_calendar(calendar, reason);
        }
        if snapshot.has_gaps {
            self.is_withheld = true;
            let reason = "the server cuts its lists short. A shorter window may be whole";
            self.missing_from_calendar(calendar, reason);
        }
        if calendar.facts.is_subscribed && snapshot.entries.is_empty() {
            let reason = "it is a subscription, and the server gives no entries for it. It may \
                          keep only the address";
            self.missing_from_calendar(calendar, reason);
        }
        if let Some((back, ahead)) = self.call.discovery(calendar).quirks.sliding_window {
            let now = self.call.now.utc();
            let served = now.plus_days(-back)..=now.plus_days(ahead);
            let is_served = window.is_some_and(|window| {
                served.contains(&window.from.utc()) && served.contains(&window.to.utc())
            });
            if !is_served {
                let reason =
                    format!("this service serves only about {back} days back and {ahead} ahead");
                self.missing_from_calendar(calendar, &reason);
            }
        }
    }

    /// Adds the snapshot's entries of that kind, and notes those that cannot be read.
    fn add_entries(
        &mut self,
        calendar: &Rc<Calendar>,
        snapshot: &Snapshot,
        kind: Kind,
        window: Option<&Window>,
    ) {
        for cached in snapshot.entries.near(window) {
            match cached.schedule(self.call.viewer()) {
                Ok(_) if kind == Kind::Task && is_a_column_of_deck(cached.bytes()) => {}
                Ok(schedule) if schedule.kind == kind => {
                    let source = ScannedEntry::new(calendar, cached, schedule);
                    self.sources.push(Rc::new(source));
                }
                Ok(_) => {}
                Err(reason) => {
                    self.is_withheld |= matches!(reason, Unreadable::NotSent);
                    if reason.may_hide(kind) {
                        let id = id::series(kind, calendar, &cached.name);
                        let name = self
                            .name_in_notes(&id, Ref::format(kind, calendar, &cached.name, None));
                        self.missing_from_entry(
                            id,
                            &name,
                            &format!("it cannot be read, because {reason}"),
                        );
                    }
                }
            }
        }
    }
}

/// Telling the reader what is missing or doubtful.
impl Scan<'_> {
    /// Notes the calendars that have failed. It is an error if that is all of the `asked` ones.
    pub fn report_failures(&mut self, asked: usize) -> Result<()> {
        if self.failed.len() == asked
            && let Some((calendar, error)) = self.failed.first()
        {
            return Err(ErrorKind::Dav.error(message![
                format!("No calendar could be read. {}: ", calendar.id()),
                error.message().in_account(calendar.account())
            ]));
        }
        self.note_failures();
        Ok(())
    }

    /// Notes the calendars that have failed, and counts them as incomplete.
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

    /// Whether nothing is known to be missing from the calendars that `wanted` names.
    pub fn is_complete(&self, wanted: &[String]) -> bool {
        self.incomplete.is_empty() && gaps(self.call, wanted).is_empty()
    }

    /// Records that the expansion of a series has run out of steps.
    pub fn mark_bounded(&mut self, source: &ScannedEntry) {
        source.is_bounded.set(true);
        self.bounded.push(source.id());
        self.incomplete.push(source.id());
    }

    /// Notes all flaws of an entry whose occurrence at that slot is shown. A listing that does not
    /// expand a window calls this for each of its hits.
    pub fn report_all_flaws(&mut self, source: &ScannedEntry, slot: Option<When>) {
        for &flaw in &source.schedule.flaws {
            self.report_flaw(source, slot, flaw);
        }
    }

    /// Notes one flaw of an entry. `slot` is that of an occurrence which is shown, if there is one,
    /// so that the note can have the very ref that a row has.
    pub fn report_flaw(&mut self, source: &ScannedEntry, slot: Option<When>, flaw: Flaw) {
        let id = source.id();
        let name = self.name_in_notes(&id, source.short_ref(slot));
        if flaw.may_hide_time() {
            self.missing_from_entry(id, &name, &flaw.to_string());
        } else {
            self.note_on_entry(format!("About {name}: {flaw}."));
        }
    }

    fn name_in_notes(&self, id: &str, short_ref: String) -> String {
        if self.names_by_ref {
            short_ref
        } else {
            id.to_owned()
        }
    }

    pub(super) fn missing_from_calendar(&mut self, calendar: &Calendar, reason: &str) {
        let id = calendar.id();
        self.call
            .note(format!("Something may be missing from {id}: {reason}."));
        self.incomplete.push(id.to_owned());
    }

    fn missing_from_entry(&mut self, id: String, name: &str, reason: &str) {
        self.note_on_entry(format!("Something may be missing from {name}: {reason}."));
        self.incomplete.push(id);
    }

    fn note_on_entry(&mut self, note: String) {
        const TOO_MANY: &str = "More entries have problems like these, and are not named.";
        if self.notes_on_entries < MAX_NOTES_ON_ENTRIES {
            self.call.note(note);
        } else if self.notes_on_entries == MAX_NOTES_ON_ENTRIES {
            self.call.note(TOO_MANY);
        }
        self.notes_on_entries += 1;
    }
}

/// Whether the entry is a column of a board in Nextcloud's Deck, which serves each column as a task
/// that is never done.
fn is_a_column_of_deck(entry: &[u8]) -> bool {
    memchr::memmem::find(entry, b"\nUID:deck-stack-").is_some()
}

/// Picks the calendars that `wanted` names, or the usual ones, that can hold that kind of entry.
///
/// It notes whatever would make an empty answer misleading.
pub fn select(call: &Call, wanted: &[String], kind: Kind) -> Result<Vec<Rc<Calendar>>> {
    let (mut calendars, noun) = (Vec::new(), kind.noun());
    for calendar in call.registry().select(wanted)? {
        if calendar.facts.holds(kind) {
            calendars.push(calendar);
        } else if !wanted.is_empty() {
            call.note_usage(format!("The calendar {} holds no {noun}s.", calendar.id()));
        }
    }
    if wanted.is_empty() && calendars.is_empty() {
        let text = format!("No available calendar holds {noun}s. Call list_calendars to see why.");
        // Many accounts have no tasks, and a person who asks for their agenda need not hear of it.
        if kind == Kind::Task {
            call.note_usage(text);
        } else {
            call.note(text);
        }
    }
    for gap in gaps(call, wanted) {
        call.note(gap.note.clone());
    }
    Ok(calendars)
}

/// The reasons why calendars may be missing from those that `wanted` selects. There are none if it
/// names its calendars, since each name has then been found.
pub fn gaps<'a>(call: &'a Call, wanted: &[String]) -> &'a [Gap] {
    if wanted.is_empty() { call.gaps() } else { &[] }
}
