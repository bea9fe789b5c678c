//! What the reader of a result must know about a feed: the age of its copy, and how far it reaches.

use super::Call;
use super::scan::Scan;
use crate::calendar::clock::{DAY, Instant};
use crate::calendar::{Kind, Window};
use crate::dav::DavError;
use crate::dav::registry::Calendar;
use crate::machine::cache::{FeedCopy, Snapshot};
use crate::machine::present::counted;
use crate::machine::source::Staleness;
use crate::message::message;
use std::rc::Rc;
use std::time::Duration;

/// A window may reach so many seconds past a feed's first or last entry without a note, as long as
/// it also has a part between them. A few weeks without an entry are usual.
const USUAL_LULL: i64 = 31 * DAY;

impl Call {
    /// Fetches a feed if that is due, and gives the number of its entries.
    pub async fn count_entries_of_feed(&self, feed: &Rc<Calendar>) -> Result<usize, DavError> {
        let snapshot = self.reader().snapshot(feed, Kind::Event, None).await?;
        self.note_staleness(feed, &snapshot);
        Ok(snapshot.entries.len())
    }

    /// Adds a note if the snapshot is a stale copy of a feed, and gives its staleness.
    pub(super) fn note_staleness(
        &self,
        calendar: &Calendar,
        snapshot: &Snapshot,
    ) -> Option<Staleness> {
        let staleness = self.reader().staleness(calendar, snapshot)?;
        let (id, age) = (calendar.id(), in_words(staleness.age));
        let consequence = if staleness.makes_incomplete() {
            format!("Something may be missing from {id}: it is shown as it was {age} ago. ")
        } else {
            format!("{id} is shown as it was {age} ago. ")
        };
        let cause = staleness.cause.message().in_account(calendar.account());
        self.note(message![consequence, cause]);
        Some(staleness)
    }
}

impl Scan<'_> {
    /// Notes each reason why a feed's snapshot may not be all that its calendar has in the window.
    pub(super) fn note_limits_of_feed(
        &mut self,
        calendar: &Calendar,
        snapshot: &Snapshot,
        kind: Kind,
        window: Option<&Window>,
    ) {
        let Some(copy) = &snapshot.feed else { return };
        let (call, id) = (self.call, calendar.id());
        let staleness = call.note_staleness(calendar, snapshot);
        if staleness.is_some_and(|staleness| staleness.makes_incomplete()) {
            self.incomplete.push(id.to_owned());
        }
        if self.asks_for_changes && copy.lacks_change_times {
            call.note(format!(
                "{id} has entries that do not say when they were changed. `changed_since` may leave \
                 those out."
            ));
        }
        if copy.has_messages {
            call.note(format!(
                "{id} also holds messages about meetings, such as replies or cancellations. They \
                 are left out."
            ));
        }
        if let Some(line) = copy.lines_left_out.first() {
            call.note(format!(
                "{id} has entries that share their UID and their title or time. Only the latest \
                 of each is shown and counted as busy, which leaves out {}, first at line {line} \
                 of its file.",
                counted(copy.lines_left_out.len(), "other")
            ));
        }
        let Some(window) = window.filter(|_| kind == Kind::Event) else {
            return;
        };
        if !copy.stated_spans.is_empty() {
            self.note_stated_spans(calendar, copy, window);
        } else if snapshot.entries.is_empty() {
            call.note(format!("The feed {id} is empty."));
        } else {
            note_reach(call, id, copy, window);
        }
    }

    /// A feed of busy time says for which spans it speaks, so outside them nothing is known.
    fn note_stated_spans(&mut self, calendar: &Calendar, copy: &FeedCopy, window: &Window) {
        let contains_it = |&(start, end): &(i64, i64)| start <= window.from.0 && window.to.0 <= end;
        if copy.stated_spans.iter().any(contains_it) {
            return;
        }
        let distance =
            |(start, end): &&(i64, i64)| (start - window.from.0).max(window.from.0 - end);
        if let Some(&(start, end)) = copy.stated_spans.iter().min_by_key(distance) {
            let [start, end] = [start, end].map(|time| self.call.viewer().iso(Instant(time)));
            let reason = format!("it gives busy time only from {start} to {end}");
            self.missing_from_calendar(calendar, &reason);
        }
    }
}

/// Notes a window that lies beyond the feed's entries. Publishers leave out what is some months
/// away, and nothing in a feed says so.
fn note_reach(call: &Call, id: &str, copy: &FeedCopy, window: &Window) {
    let (from, to) = (window.from.0, window.to.0);
    let date = |time| Instant(time).utc().iso_date();
    let doubt = "A feed may cover only some months, so it may lack";
    // The ends are wall times, and so may be a day off.
    if let Some(first) = copy.first
        && (to < first - DAY || from < first - USUAL_LULL)
    {
        let first = date(first);
        call.note(format!(
            "{id} seems to begin on {first}. {doubt} earlier entries."
        ));
    }
    if let Some(last) = copy.last
        && (from > last + DAY || to > last + USUAL_LULL)
    {
        let last = date(last);
        call.note(format!(
            "{id} seems to end on {last}. {doubt} later entries, and time after that may not be \
             free."
        ));
    }
}

/// Puts an age in words, rounded down.
fn in_words(age: Duration) -> String {
    let minutes = usize::try_from(age.as_secs() / 60).unwrap_or(usize::MAX);
    match minutes {
        ..120 => counted(minutes, "minute"),
        120..2_880 => counted(minutes / 60, "hour"),
        _ => counted(minutes / 1_440, "day"),
    }
}
