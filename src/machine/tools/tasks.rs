//! list_tasks, and the links between tasks.

use super::listing::{Listing, PageArguments, Summary};
use super::scan::{Hit, Scan, Source};
use super::view::EntryView;
use super::window::{Reach, WindowArguments};
use crate::calendar::budget::Budget;
use crate::calendar::details::{Details, Uid};
use crate::calendar::{Kind, Occurrence};
use crate::dav::registry::Calendar;
use crate::machine::call::Call;
use crate::machine::error::{Result, fail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::rc::Rc;

/// For finding a task's earliest open occurrence, which is nearly always its first.
const STEPS_FOR_A_TASK: i64 = 50_000;
const MILLIS_FOR_PARENTS: i64 = 10_000;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    #[serde(flatten)]
    window: WindowArguments,
    #[serde(flatten)]
    page: PageArguments,
    /// Also completed and cancelled tasks
    #[serde(default)]
    include_completed: bool,
    /// Only tasks without a date. Takes no from or to
    #[serde(default)]
    undated: bool,
    /// Only open tasks that are late, however old. Takes no from or to
    #[serde(default)]
    overdue: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    tasks: Vec<EntryView>,
    #[serde(flatten)]
    summary: Summary,
}

pub async fn list(call: &Call, arguments: Arguments) -> Result<Listed> {
    let names_a_range = arguments.window.names_a_range();
    let mut listing = Listing::new(call, arguments.window, arguments.page, Reach::LISTING)?;
    let with_closed = listing.mode("closed", arguments.include_completed);
    let (only_undated, only_overdue) =
        (listing.mode("undated", arguments.undated), listing.mode("overdue", arguments.overdue));
    listing.shows_window = !only_undated && !only_overdue;
    if only_overdue && (only_undated || with_closed) {
        return fail(
            "An overdue task is open and has a date, so `overdue` cannot go with `undated` or `include_completed`. Make two calls.",
        );
    } else if names_a_range && !listing.shows_window {
        return fail("`undated` and `overdue` take no `from` or `to`. Leave those out.");
    }

    let mut scan = Scan::of(call, &listing.calendars, Kind::Task, None).await?;
    let (mut undated, mut overdue) = (Vec::new(), Vec::new());
    let mut family = Family::default();
    for source in scan.sources.clone() {
        let (entry, budget) = (source.open()?, Budget::new(STEPS_FOR_A_TASK));
        family.add(&source, Details(entry.part_of(&source.schedule.whole())));
        let earliest = entry.open_occurrences(&budget).next();
        let hit = |occurrence| Hit { source: Rc::clone(&source), occurrence };
        let whole = source.schedule.whole();
        if whole.anchor().is_none() && (with_closed || earliest.is_some()) {
            undated.push(hit(whole));
        }
        // An occurrence that was postponed may be followed by one that is late.
        let is_late =
            |occurrence: &Occurrence| occurrence.deadline(call.viewer()).is_some_and(|deadline| deadline <= call.now);
        let late = entry
            .open_occurrences(&budget)
            .find(|other| is_late(other) || !source.schedule.is_override(other))
            .filter(is_late);
        overdue.extend(late.map(hit));
        if budget.ran_out() && only_overdue {
            scan.bound(&source);
        }
    }

    let hits = match (only_undated, only_overdue) {
        (true, _) => undated,
        (_, true) => overdue,
        _ => {
            let hits = scan.expand_where(&listing.window, (!with_closed).then_some(|task: Details| task.is_open()))?;
            note_what_is_left_out(call, &listing, &undated, &overdue)?;
            hits
        }
    };
    let (tasks, summary) =
        listing.page(call, hits, scan.bounded, |hit, view| family.link(&hit.source.calendar, view))?;
    Ok(Listed { tasks, summary })
}

fn note_what_is_left_out(call: &Call, listing: &Listing, undated: &[Hit], overdue: &[Hit]) -> Result<()> {
    let mut open_undated = 0;
    for hit in undated {
        open_undated += usize::from(Details(hit.source.open()?.part_of(&hit.occurrence)).is_open());
    }
    let late = overdue.iter().filter(|hit| !hit.occurrence.overlaps(Kind::Task, &listing.window)).count();
    if open_undated > 0 {
        call.note(format!("Not listed: {open_undated} undated open tasks. Ask with undated=true."));
    }
    if late > 0 {
        call.note(format!("Not listed: {late} overdue open tasks. Ask with overdue=true."));
    }
    Ok(())
}

/// Tasks by calendar and UID, each with its id and its parent's UID.
#[derive(Default)]
pub struct Family(BTreeMap<(String, Uid), (String, Option<Uid>)>);

impl Family {
    pub async fn of(call: &Call, calendar: &Rc<Calendar>) -> Result<Self> {
        let call = call.for_at_most(MILLIS_FOR_PARENTS).quiet();
        let mut scan = Scan::fetch(&call, std::slice::from_ref(calendar), Kind::Task, None).await;
        scan.report_failures(1)?;
        let mut family = Self::default();
        for source in &scan.sources {
            family.add(source, Details(source.open()?.part_of(&source.schedule.whole())));
        }
        Ok(family)
    }

    fn add(&mut self, source: &Source, task: Details) {
        self.0.extend(task.uid().map(|uid| ((source.calendar.id().to_owned(), uid), (source.id(), task.parent()))));
    }

    fn find(&self, calendar: &Calendar, uid: &Uid) -> Option<&(String, Option<Uid>)> {
        self.0.get(&(calendar.id().to_owned(), uid.clone()))
    }

    fn link(&self, calendar: &Calendar, mut view: EntryView) -> EntryView {
        view.parent_id = view.parent.as_ref().and_then(|uid| self.find(calendar, uid)).map(|(id, _)| id.clone());
        view
    }

    /// Whether `task` is `ancestor`, or lies under it.
    pub fn descends(&self, calendar: &Calendar, task: &Uid, ancestor: &Uid) -> bool {
        let line = std::iter::successors(Some(task), |uid| self.find(calendar, uid)?.1.as_ref());
        line.take(self.0.len() + 1).any(|uid| uid == ancestor)
    }
}

/// Fills in `parent_id`. A failed look-up is only a note.
pub async fn with_parent(call: &Call, calendar: &Rc<Calendar>, view: EntryView) -> EntryView {
    if view.parent.is_none() {
        return view;
    }
    match Family::of(call, calendar).await {
        Ok(family) => family.link(calendar, view),
        Err(error) => {
            call.note(format!("This is a subtask, but its parent could not be looked up. {error}"));
            view
        }
    }
}
