//! The tasks of a picture: those that are due in its period, and those that are late from before it.

use crate::calendar::Kind;
use crate::calendar::budget::Budget;
use crate::dav::registry::Calendar;
use crate::machine::error::Result;
use crate::machine::present::rows::TaskRow;
use crate::machine::query::Call;
use crate::machine::query::hit::Hit;
use crate::machine::query::listing::Listing;
use crate::machine::query::scan::Scan;
use crate::machine::tools::read::tasks::{Progress, STEPS_FOR_A_TASK};
use std::rc::Rc;

/// A result's limit is divided by this to give the room for the due tasks.
const PARTS_FOR_DUE: usize = 4;
/// A result's limit is divided by this to give the room for the overdue tasks.
const PARTS_FOR_OVERDUE: usize = 10;
const MAX_OVERDUE_ROWS: usize = 20;

/// The open tasks that are due in the period.
#[derive(Default)]
pub struct DueTasks {
    pub rows: Vec<TaskRow>,
    /// Whether some could not be read, or did not fit.
    pub lacks_some: bool,
    /// The calendars whose tasks could be read.
    pub read: Vec<Rc<Calendar>>,
}

/// The open tasks that were due before the period.
#[derive(Default)]
pub struct OverdueTasks {
    /// The oldest of them.
    pub rows: Vec<TaskRow>,
    pub count: usize,
}

/// Those of the listing's calendars that can hold tasks.
///
/// One whose `events` could not be read is left out. It has its note already, and a server that
/// hangs would be waited for once more.
pub fn calendars(call: &Call, listing: &Listing, events: &Scan) -> Result<Vec<Rc<Calendar>>> {
    let has_failed = |calendar: &Rc<Calendar>| {
        let was_read = events.read.iter().any(|read| read.id() == calendar.id());
        calendar.facts.holds(Kind::Event) && !was_read
    };
    let mut calendars = call.registry().select(&listing.calendars)?;
    calendars.retain(|calendar| calendar.facts.holds(Kind::Task) && !has_failed(calendar));
    Ok(calendars)
}

pub async fn due(call: &Call, listing: &Listing, calendars: &[Rc<Calendar>]) -> Result<DueTasks> {
    let window = &listing.window;
    let mut scan = Scan::empty_for(call, listing);
    scan.add_calendars(calendars, Kind::Task, Some(window))
        .await;
    scan.note_failures();
    let mut hits = scan.expand_where(window, &|task, _| task.is_open())?;
    hits.retain(|hit| {
        let due = hit.occurrence.end.map(|due| window.zone.start_of(due));
        due.is_some_and(|due| (window.from..window.to).contains(&due))
    });
    let for_tasks = call.with_share_of_limit(PARTS_FOR_DUE);
    let rows = rows_of(&for_tasks, listing, &scan, &hits)?;
    let (shown, all) = (rows.len(), hits.len());
    if shown < all {
        call.note(format!(
            "Only {shown} of {all} due tasks are shown. list_tasks has all."
        ));
    }
    Ok(DueTasks {
        rows,
        lacks_some: shown < all || !scan.incomplete.is_empty(),
        read: scan.read,
    })
}

/// Finds the overdue tasks if the period includes the present, as only then are they a concern.
pub async fn overdue(
    call: &Call,
    listing: &Listing,
    calendars: &[Rc<Calendar>],
) -> Result<OverdueTasks> {
    let window = &listing.window;
    if !(window.from..window.to).contains(&call.now) {
        return Ok(OverdueTasks::default());
    }
    // A fault in another period says nothing about this one, so it gets no note.
    let call = &call.clone().quiet();
    let scan = Scan::fetch(call, calendars, Kind::Task, None).await;
    let steps = scan.share_of_steps().min(STEPS_FOR_A_TASK);
    let mut hits = Vec::new();
    for source in &scan.sources {
        let late = Progress::of(call, &source.open()?, &Budget::new(steps)).late;
        if let Some(late) = late
            && let Some(due) = late.end
            && window.zone.start_of(due) < window.from
        {
            hits.push(Hit::new(source, late));
        }
    }
    let mut rows = rows_of(call, listing, &scan, &hits)?;
    rows.truncate(MAX_OVERDUE_ROWS);
    rows.truncate(call.count_fitting(&rows, PARTS_FOR_OVERDUE));
    Ok(OverdueTasks {
        rows,
        count: hits.len(),
    })
}

/// Makes rows for as many of the hits as fit on a page.
fn rows_of(call: &Call, listing: &Listing, scan: &Scan, hits: &[Hit]) -> Result<Vec<TaskRow>> {
    let mut known = call.known_calendars();
    let shape = |hit: &Hit, view| {
        let mut row = TaskRow::new(&hit.occurrence, view, hit.short_ref(), &listing.display);
        row.calendar = Some(known.name_in_rows(&hit.source.calendar));
        row
    };
    let (rows, _) = listing.page(call, scan, hits, shape)?;
    Ok(rows)
}
